"""The kinds of item, monster and agent, from the files in `data/`."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel


class Item(BaseModel):
    weight: float
    food: int = 0
    treasure: bool = False
    damage: tuple[int, int] | None = None
    deals: str = "blunt"
    slot: str | None = None
    stops: dict[str, int] = {}


class MonsterKind(BaseModel):
    odds: int
    hp: int
    accuracy: int
    evasion: int
    damage: tuple[int, int]
    reduction: tuple[int, int] = (0, 0)
    drop: str
    most: int = 1


class Profile(BaseModel):
    hp: int
    hunger: int
    view: int


class Race(BaseModel):
    strength: int
    dexterity: int
    reduction: tuple[int, int]
    stops: dict[str, int] = {}


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


ITEMS = {name: Item(**fields) for name, fields in _read("items").items()}
FOODS = frozenset(name for name, item in ITEMS.items() if item.food)
TREASURES = frozenset(name for name, item in ITEMS.items() if item.treasure)
MONSTERS = {name: MonsterKind(**fields) for name, fields in _read("monsters").items()}
PROFILES = {name: Profile(**fields) for name, fields in _read("peoples")["profiles"].items()}
RACES = {name: Race(**fields) for name, fields in _read("peoples")["races"].items()}
