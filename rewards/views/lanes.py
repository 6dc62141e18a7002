"""What a replay's scene is made of: charts stacked on the player's timeline."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

from rewards.core.formula.arrays import Floats


class Symbol(TypedDict):
    label: str
    shape: Literal["up", "down", "circle", "diamond", "square", "band"]
    color: str


@dataclass(frozen=True)
class Line:
    label: str
    values: Floats


@dataclass(frozen=True)
class Lane:
    label: str
    lines: list[Line]
    unit: Literal["", "$", "%"] = ""
    height: float = 1.0
    filled: bool = False
    marks: list[tuple[int, int, str]] = field(default_factory=list)  # step, line, and a key of the legend
    spans: list[tuple[int, int, str]] = field(default_factory=list)  # first step, last step, colour


@dataclass(frozen=True)
class ReplayScene:
    lanes: list[Lane]
    legend: dict[str, Symbol] = field(default_factory=dict)
    events: dict[int, str] = field(default_factory=dict)  # what happened on a step, in words
    clock: list[str] = field(default_factory=list)  # each step's time, if it has one
