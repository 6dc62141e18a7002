"""Moving, waiting and load."""

from rewards.domains.grid import hunger, senses
from rewards.domains.grid.catalog import ITEMS
from rewards.domains.grid.geometry import distance, neighbours
from rewards.domains.grid.skills import practise
from rewards.domains.grid.state import Agent, World

RECENT_LANDINGS = 6
PATIENCE = 3  # waits before they count as a loop


def load_ratio(agent: Agent) -> float:
    capacity = 8 + 1.3 * agent.race.strength + 0.8 * agent.skills["athletics"]
    return sum(ITEMS[item].weight for item in (*agent.inventory, *agent.equipped)) / capacity


def move(world: World, agent: Agent, direction: int) -> None:
    note, old, new = agent.turn.note, agent.cell, neighbours(agent.cell)[direction]
    if not world.free([new]):
        note("bumped")
        return
    agent.cell, agent.waits = new, 0
    note("moved", item=("north", "south", "west", "east")[direction])
    if food := hunger.food_cells(world):
        before, after = (min(distance(cell, source) for source in food) for cell in (old, new))
        if before != after:
            note("food_nearer" if after < before else "food_farther")
    if new not in agent.visited:
        agent.visited.add(new)
        note("first_visit")
    if agent.landings[-2:-1] == [new]:
        note("stuttered")
    if agent.landings.count(new) >= 2:
        note("revisited")
    agent.landings = [*agent.landings, new][-RECENT_LANDINGS:]
    practise(agent, "athletics", 1)
    practise(agent, "exploration", 1)


def wait(world: World, agent: Agent) -> None:
    agent.waits += 1
    agent.turn.note("waited")
    if not senses.sees_enemy(world, agent) and agent.hunger >= agent.profile.hunger / 2:
        agent.turn.note("idled")
    if agent.waits > PATIENCE:
        agent.turn.note("wait_looped")
