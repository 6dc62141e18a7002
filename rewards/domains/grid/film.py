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

Snapshot = dict[str, dict[str, Any]]  # all of one frame: for each layer, its values by key


def cell_key(cell: Cell) -> str:
    """A cell as a key of a layer."""
    return f"{cell[0]},{cell[1]}"


class Film:
    """Builds an episode's frames in `data`, in the form above. `opening` is frame 0."""

    def __init__(self, tiles: list[list[str]], profiles: Mapping[str, str], opening: Snapshot) -> None:
        self.data: dict[str, Any] = {"tiles": tiles, "profiles": dict(profiles), "tracks": {}, "events": []}
        self._last: Snapshot = {}
        self._keep_changes(opening)

    def add(self, turns: Mapping[str, Turn], snapshot: Snapshot) -> None:
        """Add a step: each agent's turn, and the frame that they led to."""
        self.data["events"].append({name: turn.events for name, turn in turns.items() if turn.events})
        self._keep_changes(snapshot)

    def _keep_changes(self, snapshot: Snapshot) -> None:
        frame = len(self.data["events"])
        for layer, values in snapshot.items():
            before = self._last.get(layer, {})
            tracks = self.data["tracks"].setdefault(layer, {})
            for key in values | before:
                if values.get(key) != before.get(key):
                    tracks.setdefault(key, []).append((frame, values.get(key)))
        self._last = snapshot


def standings(world: World) -> dict[str, Standing]:
    """How each agent stands, by its id."""
    return {
        agent.id: Standing(
            *agent.cell,
            agent.hp,
            agent.profile.hp,
            agent.hunger,
            agent.profile.hunger,
            agent.faction,
            world.leads(agent),
            agent.alive,
            agent.view,
            agent.treasure if agent.alive else 0,
        )
        for agent in world.agents
    }


def snapshot_of(world: World) -> Snapshot:
    """The world's present frame. Later steps don't change it."""
    return {
        "agents": standings(world),
        "bags": {agent.id: (tuple(agent.inventory), tuple(agent.equipped)) for agent in world.agents},
        "monsters": {
            monster.id: (*monster.cell, monster.hp, MONSTERS[monster.kind].hp, monster.kind)
            for monster in world.monsters
        },
        "chests": {cell_key(cell): cell in world.opened for cell in world.chests},
        "items": {cell_key(cell): tuple(items) for cell, items in world.ground.items()},
        "tiles": {cell_key(cell): (world.tiles[cell], True) for cell in world.uses if not world.uses_left(cell)},
    }


def film_of(world: World) -> Film:
    """A new film that opens on the world as it is."""
    rows, columns = world.shape
    tiles = [[world.tiles[row, column] for column in range(columns)] for row in range(rows)]
    return Film(tiles, {agent.id: agent.profile_name for agent in world.agents}, snapshot_of(world))
