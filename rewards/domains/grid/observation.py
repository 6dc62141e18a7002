"""An agent's observation: its surroundings, its own state, and the way to what matters. All in -1 to 1."""

import numpy as np
from numpy.typing import NDArray

from rewards.domains.grid import factions, hunger, movement
from rewards.domains.grid.belongings import medicine
from rewards.domains.grid.catalog import ITEMS
from rewards.domains.grid.geometry import Cell, distance
from rewards.domains.grid.state import BLOCKING, Agent, World

REACH = 3  # the 7 × 7 cells around it, which is inside every view
CHANNELS = ("blocked", "unvisited", "food", "loot", "monster", "enemy", "ally")
SIZE = len(CHANNELS) * (2 * REACH + 1) ** 2 + 15 + 2 * 4


def observe(world: World, agent: Agent) -> NDArray[np.float32]:
    row, column = agent.cell
    near = [(row + down, column + right) for down in range(-REACH, REACH + 1) for right in range(-REACH, REACH + 1)]
    blocked = [world.tiles.get(cell, "wall") in BLOCKING for cell in near]
    food, loot = hunger.food_cells(world), [*world.ground, *(it for it in world.chests if it not in world.opened)]
    enemies = [other.cell for other in world.enemies(agent)]
    allies = [other.cell for other in world.living if agent.is_ally(other)]
    values: list[float] = [
        *blocked,
        *(not it and cell not in agent.visited for it, cell in zip(blocked, near, strict=True)),
    ]
    for cells in map(set, (food, loot, [monster.cell for monster in world.monsters], enemies, allies)):
        values += [cell in cells for cell in near]
    first = ITEMS[agent.inventory[0]] if agent.inventory else None
    values += [
        *(agent.alive, agent.hp / agent.profile.hp, agent.hunger / agent.profile.hunger),
        *(agent.profile_name == "orc", world.step / world.settings.max_steps, movement.load_ratio(agent) / 2),
        *(len(agent.inventory) / 10, agent.treasure / 10, any(ITEMS[item].food for item in agent.inventory)),
        *(medicine(agent) is not None, bool(first and first.slot), bool(first and first.damage)),
        *(agent.faction >= 0, world.leads(agent), factions.live_invite(world, agent) is not None),
    ]
    for targets in (food, loot, enemies, allies):
        values += _way(agent, targets)
    return np.array(values, dtype=np.float32).clip(-1, 1)


def _way(agent: Agent, cells: list[Cell]) -> list[float]:
    """Down and right to the nearest of `cells` that is in view, as shares of the view; zeros if none is."""
    reach = agent.view // 2
    offsets = [(row - agent.cell[0], column - agent.cell[1]) for row, column in cells]
    visible = [offset for offset in offsets if max(map(abs, offset)) <= reach]
    return [part / reach for part in min(visible, key=lambda offset: distance(offset, (0, 0)), default=(0, 0))]
