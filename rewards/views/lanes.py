"""What the player draws of an episode: charts stacked on a timeline. Steps count from the first one that is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict

from rewards.core.formula.arrays import Floats

ArrayStyle = Literal["lines", "heat"]


class Symbol(TypedDict):
    """An entry of the legend."""

    label: str
    shape: Literal["up", "down", "circle", "diamond", "square", "band"]
    color: str


@dataclass(frozen=True)
class Line:
    """A value for each step. NaN leaves a break in the line."""

    label: str
    values: Floats


@dataclass(frozen=True)
class Lane:
    """One chart. Its `height` is relative to that of the others."""

    label: str
    lines: list[Line]
    unit: Literal["", "$", "%"] = ""
    height: float = 1.0
    filled: bool = False
    whole: bool = False  # its values are whole numbers, such as a discrete action, and so hold until they jump
    marks: list[tuple[int, int, str]] = field(default_factory=list)  # step, line, and a key of the legend
    spans: list[tuple[int, int, str]] = field(default_factory=list)  # first step, last step, colour


@dataclass(frozen=True)
class ArrayLane:
    """The chart of an array. The first axis of `values` is the step, and the others are `shape`."""

    label: str
    values: Floats
    shape: tuple[int, ...]
    style: ArrayStyle


@dataclass(frozen=True)
class PathChart:
    """One signal against another. The browser colours each step by what it was paid."""

    x: Line
    y: Line


@dataclass(frozen=True)
class Timeline:
    """The lanes from the top down, with their legend and the words that go with each step."""

    lanes: Sequence[Lane | ArrayLane]
    legend: dict[str, Symbol] = field(default_factory=dict)
    events: dict[int, str] = field(default_factory=dict)  # what happened on a step, in words
    clock: list[str] = field(default_factory=list)  # each step's time, if it has one
    path: PathChart | None = None  # drawn beside the lanes
