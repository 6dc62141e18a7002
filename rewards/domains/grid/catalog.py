"""The kinds of item, monster and agent, from the files in `data/`."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel


class Item(BaseModel):
    """Something to carry. One with `damage` is a weapon, and one with a `slot` is armour."""

    weight: float
    food: int = 0  # hunger points that eating it restores
    treasure: bool = False
    damage: tuple[int, int] | None = None  # the lowest and highest roll
    deals: str = "blunt"  # the type of its damage: blunt, pierce or slash
    slot: str | None = None  # the part of the body that it is worn on
    stops: dict[str, int] = {}  # damage taken off a blow to that part, by type


class MonsterKind(BaseModel):
    """The statistics of a species. A pair of numbers is the lowest and highest roll."""

    odds: int  # its share of spawns, in percent
    hp: int
    accuracy: int
    evasion: int
    damage: tuple[int, int]
    reduction: tuple[int, int] = (0, 0)  # taken off each blow that it gets
    drop: str  # the item that a kill leaves
    most: int = 1  # of that item


class Profile(BaseModel):
    """An agent's body: its full HP, its full hunger meter, and the side of its view in cells."""

    hp: int
    hunger: int
    view: int


class Race(BaseModel):
    """An agent's fighting statistics."""

    strength: int
    dexterity: int
    reduction: tuple[int, int]  # the lowest and highest roll that is taken off each blow
    stops: dict[str, int] = {}  # more that is taken off, by type of damage


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


ITEMS = {name: Item(**fields) for name, fields in _read("items").items()}
FOODS = frozenset(name for name, item in ITEMS.items() if item.food)
TREASURES = frozenset(name for name, item in ITEMS.items() if item.treasure)
MONSTERS = {name: MonsterKind(**fields) for name, fields in _read("monsters").items()}
PROFILES = {name: Profile(**fields) for name, fields in _read("peoples")["profiles"].items()}
RACES = {name: Race(**fields) for name, fields in _read("peoples")["races"].items()}
