"""An agent's observation: its surroundings, its own state, and the way to what matters. All in -1 to 1."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from rewards.domains.grid import factions, hunger, movement
from rewards.domains.grid.belongings import medicine
from rewards.domains.grid.catalog import FOODS, ITEMS
from rewards.domains.grid.geometry import Cell
from rewards.domains.grid.state import BLOCKING, Agent, World

REACH = 3  # the 7 × 7 cells around it, which is inside every view
CHANNELS = ("blocked", "unvisited", "food", "loot", "monster", "enemy", "ally")
AREA = (2 * REACH + 1) ** 2
SURROUNDINGS = len(CHANNELS) * AREA
SIZE = SURROUNDINGS + 15 + 2 * 4  # then its own state, and the way to the nearest food, loot, enemy and ally
_OFFSETS = range(-REACH, REACH + 1)
NAMES = (
    *(f"{channel} at ({down}, {right})" for channel in CHANNELS for down in _OFFSETS for right in _OFFSETS),
    *("alive", "health", "fullness", "being the orc", "time gone", "load", "items held", "treasure", "having food"),
    *("having medicine", "armour being next", "a weapon being next", "being in a faction", "leading", "being invited"),
    *(f"the way {way} to {thing}" for thing in ("food", "loot", "an enemy", "an ally") for way in ("south", "east")),
)


class Observer:
    """Observes one world. It keeps what never changes: the terrain around each cell."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._terrain: dict[Cell, tuple[dict[Cell, int], bytes]] = {}

    def observe(self) -> NDArray[np.float32]:
        """A row of `SIZE` numbers for each agent."""
        world = self.world
        food = hunger.food_cells(world)
        loot = [*world.ground, *(cell for cell in world.chests if cell not in world.opened)]
        monsters = [monster.cell for monster in world.monsters]
        flags = bytearray()
        numbers: list[float] = []
        for agent in world.agents:
            enemies = [other.cell for other in world.enemies(agent)]
            allies = [other.cell for other in world.living if agent.is_ally(other)] if agent.faction >= 0 else []
            flags += self._surroundings(agent, (food, loot, monsters, enemies, allies))
            numbers += self._own_state(agent)
            for targets in (food, loot, enemies, allies):
                numbers += _way_to_nearest(agent.cell, agent.view // 2, targets)
        rows = np.empty((len(world.agents), SIZE), np.float32)
        rows[:, :SURROUNDINGS] = np.frombuffer(flags, np.uint8).reshape(len(rows), -1)
        rows[:, SURROUNDINGS:] = np.array(numbers, np.float32).clip(-1, 1).reshape(len(rows), -1)
        return rows

    def _surroundings(self, agent: Agent, things: tuple[list[Cell], ...]) -> bytearray:
        """A byte for each channel and near cell. `things` has the cells of each channel from "food" on."""
        places, terrain = self._terrain.get(agent.cell) or self._survey(agent.cell)
        flags = bytearray(terrain)
        for cell in places.keys() & agent.visited:
            flags[AREA + places[cell]] = 0  # in the channel "unvisited"
        for channel, cells in enumerate(things, 2):
            for cell in cells:
                if cell in places:
                    flags[channel * AREA + places[cell]] = 1
        return flags

    def _survey(self, centre: Cell) -> tuple[dict[Cell, int], bytes]:
        """Each near cell's place in a channel, and the channels of an empty world in which nothing was visited."""
        rows = range(centre[0] - REACH, centre[0] + REACH + 1)
        columns = range(centre[1] - REACH, centre[1] + REACH + 1)
        places = {cell: place for place, cell in enumerate(product(rows, columns))}
        blocked = [self.world.tiles.get(cell, "wall") in BLOCKING for cell in places]
        unvisited = [not is_blocked for is_blocked in blocked]
        self._terrain[centre] = places, bytes(blocked + unvisited).ljust(SURROUNDINGS, b"\0")
        return self._terrain[centre]

    def _own_state(self, agent: Agent) -> list[float]:
        world = self.world
        next_item = ITEMS[agent.inventory[0]] if agent.inventory else None  # the one that it would equip
        return [
            agent.alive,
            agent.hp / agent.profile.hp,
            agent.hunger / agent.profile.hunger,
            agent.profile_name == "orc",
            world.step / world.settings.max_steps,
            movement.load_ratio(agent) / 2,
            len(agent.inventory) / 10,
            agent.treasure / 10,
            not FOODS.isdisjoint(agent.inventory),
            medicine(agent) is not None,
            next_item is not None and next_item.slot is not None,
            next_item is not None and next_item.damage is not None,
            agent.faction >= 0,
            world.leads(agent),
            factions.live_invite(world, agent) is not None,
        ]


def _way_to_nearest(start: Cell, reach: int, cells: list[Cell]) -> tuple[float, float]:
    """Down and right to the nearest of `cells` that is in view, as shares of the view's `reach`; zeros if none is."""
    start_row, start_column = start
    nearest = 2 * reach + 1  # farther than any cell in view
    way = (0, 0)
    for row, column in cells:
        rows_away, columns_away = abs(row - start_row), abs(column - start_column)
        if rows_away + columns_away < nearest and rows_away <= reach and columns_away <= reach:
            nearest = rows_away + columns_away
            way = (row - start_row, column - start_column)
    return way[0] / reach, way[1] / reach
