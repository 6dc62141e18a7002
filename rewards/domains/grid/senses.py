"""What an agent sees: a square window with no occlusion."""

from typing import NamedTuple

from rewards.domains.grid.geometry import window
from rewards.domains.grid.state import Agent, World


class Bearings(NamedTuple):
    enemy_distance: int | None
    sees_enemy: bool


def sees_enemy(world: World, agent: Agent) -> bool:
    return bearings(world, agent).sees_enemy


def bearings(world: World, agent: Agent) -> Bearings:
    (row, column), reach = agent.cell, agent.view // 2
    nearest, seen = None, False
    for enemy in world.enemies(agent) if agent.alive else ():
        down, right = abs(enemy.cell[0] - row), abs(enemy.cell[1] - column)
        seen = seen or (down <= reach and right <= reach)
        if nearest is None or down + right < nearest:
            nearest = down + right
    return Bearings(nearest, seen)


def open_eyes(world: World) -> None:
    """The opening view is no discovery, and an enemy in it is no first sighting."""
    for agent in world.agents:
        agent.seen = window(agent.cell, agent.view, world.shape)
        agent.has_sighted = sees_enemy(world, agent)


def look(world: World, agent: Agent, before: Bearings) -> None:
    """Just after the agent's own action. `before` is from the start of the step."""
    note = agent.turn.note
    unseen = len(agent.seen) < len(world.tiles)
    new = window(agent.cell, agent.view, world.shape) - agent.seen if unseen else set()
    agent.seen |= new
    agent.steps_without_discovery = 0 if new else agent.steps_without_discovery + 1
    if new:
        note("revealed", amount=len(new))
    moved = unseen and any(event.kind == "moved" for event in agent.turn.events)
    if moved and not window(agent.cell, agent.view, world.shape, border=1) <= agent.seen:
        note("frontier")
    now = bearings(world, agent)
    if now.sees_enemy:
        note("enemy_in_view")
        if not agent.has_sighted:
            agent.has_sighted = True
            note("first_sighting")
    elif before.sees_enemy:
        note("sight_lost")
    if before.enemy_distance is not None and now.enemy_distance not in (None, before.enemy_distance):
        note("closed_in", amount=before.enemy_distance - (now.enemy_distance or 0))
