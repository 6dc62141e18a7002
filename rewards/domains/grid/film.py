"""An episode's replay frames. Only what changes is kept, so a frame costs a few bytes.

    {"tiles": [[name]], "profiles": {agent: name},
     "tracks": {layer: {key: [[frame, value], …]}},      frame 0 is the reset; a value of null means gone
     "events": [{agent: [[kind, other, item, amount]]}]}  one entry a step

| layer | key | value |
|---|---|---|
| agents | id | a `Standing` |
| bags | agent id | [inventory, equipped] |
| monsters | id | [row, column, hp, full hp, kind] |
| chests | "row,column" | whether it is open |
| items | "row,column" | names on the ground |
| tiles | "row,column" | [name, whether it is used up], where that differs from the start |
| things | any | [row, column, name] of anything else |
"""

from collections.abc import Mapping
from typing import Any

from rewards.domains.grid.catalog import MONSTERS
from rewards.domains.grid.events import Standing, Turn
from rewards.domains.grid.geometry import Cell
from rewards.domains.grid.state import World

Snapshot = dict[str, dict[str, Any]]


def cell_key(cell: Cell) -> str:
    return f"{cell[0]},{cell[1]}"


class Film:
    def __init__(self, tiles: list[list[str]], profiles: Mapping[str, str], opening: Snapshot) -> None:
        self.data: dict[str, Any] = {"tiles": tiles, "profiles": dict(profiles), "tracks": {}, "events": []}
        self._last: Snapshot = {}
        self._shoot(opening)

    def add(self, turns: Mapping[str, Turn], snapshot: Snapshot) -> None:
        self.data["events"].append({name: turn.events for name, turn in turns.items() if turn.events})
        self._shoot(snapshot)

    def _shoot(self, snapshot: Snapshot) -> None:
        for layer, values in snapshot.items():
            before, tracks = self._last.get(layer, {}), self.data["tracks"].setdefault(layer, {})
            for key in values | before:
                if values.get(key) != before.get(key):
                    tracks.setdefault(key, []).append((len(self.data["events"]), values.get(key)))
        self._last = snapshot


def standings(world: World) -> dict[str, Standing]:
    return {
        it.id: Standing(
            *(*it.cell, it.hp, it.profile.hp, it.hunger, it.profile.hunger),
            *(it.faction, world.leads(it), it.alive, it.view, it.treasure * it.alive),
        )
        for it in world.agents
    }


def snapshot_of(world: World) -> Snapshot:
    return {
        "agents": standings(world),
        "bags": {it.id: (tuple(it.inventory), tuple(it.equipped)) for it in world.agents},
        "monsters": {it.id: (*it.cell, it.hp, MONSTERS[it.kind].hp, it.kind) for it in world.monsters},
        "chests": {cell_key(cell): cell in world.opened for cell in world.chests},
        "items": {cell_key(cell): tuple(items) for cell, items in world.ground.items()},
        "tiles": {cell_key(cell): (world.tiles[cell], True) for cell in world.uses if not world.uses_left(cell)},
    }


def film_of(world: World) -> Film:
    rows, columns = world.shape
    tiles = [[world.tiles[row, column] for column in range(columns)] for row in range(rows)]
    return Film(tiles, {agent.id: agent.profile_name for agent in world.agents}, snapshot_of(world))
