"""Moving, waiting and load."""

from rewards.domains.grid import hunger, senses
from rewards.domains.grid.catalog import ITEMS
from rewards.domains.grid.geometry import distance, neighbours
from rewards.domains.grid.skills import practise
from rewards.domains.grid.state import Agent, World

DIRECTIONS = ("north", "south", "west", "east")
RECENT_LANDINGS = 6  # the moves over which coming back to a cell is noticed
PATIENCE = 3  # waits before they count as a loop


def load_ratio(agent: Agent) -> float:
    """The weight that the agent carries and wears, over what it can carry."""
    capacity = 8 + 1.3 * agent.race.strength + 0.8 * agent.skills["athletics"]
    return sum(ITEMS[item].weight for item in (*agent.inventory, *agent.equipped)) / capacity


def move(world: World, agent: Agent, direction: int) -> None:
    """Step to the next cell, if it is free. `direction` is an index of `DIRECTIONS`."""
    add_event = agent.turn.add_event
    old = agent.cell
    new = neighbours(old)[direction]
    if not world.free([new]):
        add_event("bumped")
        return
    agent.cell = new
    agent.waits = 0
    add_event("moved", item=DIRECTIONS[direction])
    if food := hunger.food_cells(world):
        before = min(distance(old, source) for source in food)
        after = min(distance(new, source) for source in food)
        if before != after:
            add_event("food_nearer" if after < before else "food_farther")
    if new not in agent.visited:
        agent.visited.add(new)
        add_event("first_visit")
    if len(agent.landings) >= 2 and agent.landings[-2] == new:  # straight back to where it came from
        add_event("stuttered")
    if agent.landings.count(new) >= 2:
        add_event("revisited")
    agent.landings = [*agent.landings, new][-RECENT_LANDINGS:]
    practise(agent, "athletics", 1)
    practise(agent, "exploration", 1)


def wait(world: World, agent: Agent) -> None:
    """Stay put. That is idling if no enemy is in view and the agent is at least half fed."""
    agent.waits += 1
    agent.turn.add_event("waited")
    if not senses.sees_enemy(world, agent) and agent.hunger >= agent.profile.hunger / 2:
        agent.turn.add_event("idled")
    if agent.waits > PATIENCE:
        agent.turn.add_event("wait_looped")
