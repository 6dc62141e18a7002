"""Food, hunger and starvation."""

from rewards.domains.grid.catalog import FOODS, ITEMS
from rewards.domains.grid.geometry import Cell
from rewards.domains.grid.state import Agent, World


def food_cells(world: World) -> list[Cell]:
    """Live caches, food on the ground, and closed chests that hold some."""
    caches = [cell for cell in world.caches if cell not in world.uses or world.uses_left(cell)]
    on_ground = [cell for cell, items in world.ground.items() if not FOODS.isdisjoint(items)]
    in_chests = [
        cell for cell, items in world.chests.items() if cell not in world.opened and not FOODS.isdisjoint(items)
    ]
    return caches + on_ground + in_chests


def eat(_: World, agent: Agent) -> None:
    """The most filling food goes first."""
    item = max(agent.inventory, key=lambda name: ITEMS[name].food, default=None)
    if item is None or not ITEMS[item].food:
        agent.turn.add_event("eat_failed")
        return
    agent.inventory.remove(item)
    gained = min(ITEMS[item].food, agent.profile.hunger - agent.hunger)
    agent.hunger += gained
    agent.turn.add_event("ate", item=item, amount=gained)


def tick(world: World, agent: Agent) -> None:
    """Every `hunger_every` steps the hunger meter falls by 1. When it is empty, that costs 1 HP."""
    every = world.settings.hunger_every
    if every and (world.step + 1) % every == 0:
        agent.hunger = max(0, agent.hunger - 1)
        if agent.hunger == 0:
            agent.hp -= 1
            agent.turn.add_event("starving")
    agent.turn.hunger_ratio = agent.hunger / agent.profile.hunger
