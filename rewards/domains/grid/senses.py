"""What an agent sees: a square window with no occlusion."""

from typing import NamedTuple

from rewards.domains.grid.geometry import window
from rewards.domains.grid.state import Agent, World


class Bearings(NamedTuple):
    """Where an agent's enemies are."""

    enemy_distance: int | None  # to the nearest, in view or not; None if it has none
    sees_enemy: bool


def sees_enemy(world: World, agent: Agent) -> bool:
    """Whether an enemy is in the agent's view."""
    return bearings(world, agent).sees_enemy


def bearings(world: World, agent: Agent) -> Bearings:
    """The agent's bearings as the world stands. A dead agent knows of no enemy."""
    if not agent.alive:
        return Bearings(None, False)
    row, column = agent.cell
    reach = agent.view // 2
    nearest = None
    in_view = False
    for enemy in world.enemies(agent):
        rows_away, columns_away = abs(enemy.cell[0] - row), abs(enemy.cell[1] - column)
        if rows_away <= reach and columns_away <= reach:
            in_view = True
        if nearest is None or rows_away + columns_away < nearest:
            nearest = rows_away + columns_away
    return Bearings(nearest, in_view)


def open_eyes(world: World) -> None:
    """The opening view is no discovery, and an enemy in it is no first sighting."""
    for agent in world.agents:
        agent.seen = window(agent.cell, agent.view, world.shape)
        agent.has_sighted = sees_enemy(world, agent)


def look(world: World, agent: Agent, before: Bearings) -> None:
    """Note what the agent sees just after its own action. `before` is from the start of the step."""
    agent.steps_without_discovery += 1
    if len(agent.seen) < len(world.tiles):
        _discover(world, agent)
    _watch_enemies(world, agent, before)


def _discover(world: World, agent: Agent) -> None:
    revealed = window(agent.cell, agent.view, world.shape) - agent.seen
    if revealed:
        agent.seen |= revealed
        agent.steps_without_discovery = 0
        agent.turn.add_event("revealed", amount=len(revealed))
    moved = any(event.kind == "moved" for event in agent.turn.events)
    if moved and not window(agent.cell, agent.view, world.shape, border=1) <= agent.seen:
        agent.turn.add_event("frontier")  # unseen cells border its view


def _watch_enemies(world: World, agent: Agent, before: Bearings) -> None:
    add_event = agent.turn.add_event
    now = bearings(world, agent)
    if now.sees_enemy:
        add_event("enemy_in_view")
        if not agent.has_sighted:
            agent.has_sighted = True
            add_event("first_sighting")
    elif before.sees_enemy:
        add_event("sight_lost")
    if before.enemy_distance is not None and now.enemy_distance is not None:
        closed = before.enemy_distance - now.enemy_distance  # below 0 if it is farther away
        if closed:
            add_event("closed_in", amount=closed)
