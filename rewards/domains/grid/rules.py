"""One step of the world, in order. It records events and measurements, and pays nothing."""

from collections.abc import Callable, Mapping
from functools import partial

from rewards.domains.grid import belongings, combat, factions, hunger, monsters, movement, senses, teamwork
from rewards.domains.grid.events import Turn
from rewards.domains.grid.state import Agent, GridAction, World


def _interact(world: World, agent: Agent) -> None:
    if not factions.interact(world, agent):
        belongings.use_tile(world, agent)


_ACTIONS: dict[int, Callable[[World, Agent], None]] = {
    **{direction: partial(movement.move, direction=direction) for direction in range(4)},
    GridAction.WAIT: movement.wait,
    GridAction.LOOT: belongings.loot,
    GridAction.EAT: hunger.eat,
    GridAction.PICKUP: belongings.loot,
    GridAction.EQUIP: belongings.equip,
    GridAction.USE: belongings.use,
    GridAction.INTERACT: _interact,
    GridAction.ATTACK: combat.attack,
    GridAction.GIVE: teamwork.give,
    GridAction.TRADE: teamwork.trade,
    GridAction.REVIVE: teamwork.revive,
    GridAction.GUARD: teamwork.guard,
    GridAction.LEAVE_FACTION: factions.leave,
    GridAction.ACCEPT_INVITE: factions.accept,
}


def advance(world: World, actions: Mapping[str, int]) -> None:
    """Living agents act in order, then monsters. A missing action is a wait."""
    chosen = {agent: GridAction(int(actions.get(agent.id, GridAction.WAIT))) for agent in world.agents}
    world.guards.clear()
    bearings = {agent: senses.bearings(world, agent) for agent in world.agents}
    for agent in world.agents:
        agent.turn = Turn(athletics=agent.skills["athletics"], medic=agent.skills["medic"])
    for agent in world.agents:
        if agent.alive:
            _take_turn(world, agent, chosen[agent], bearings[agent])
    for monster in world.monsters:
        monsters.act(world, monster)
    teamwork.note_proximity(world)
    world.step += 1
    for agent in world.agents:
        agent.turn.flagged_dead = not agent.alive
    _check_end(world)


def _take_turn(world: World, agent: Agent, action: GridAction, before: senses.Bearings) -> None:
    """Act, grow hungry and look around. `before` is from the start of the step."""
    turn = agent.turn
    turn.action = int(action)
    turn.acted = True
    turn.hunger_before = agent.hunger
    turn.load_ratio = round(movement.load_ratio(agent), 9)
    if world.settings.combat_training:
        foes = [other for other in world.beside(agent.cell) if not agent.is_ally(other)]
        if foes or world.monsters_beside(agent.cell):
            turn.add_event("engaged" if action is GridAction.ATTACK else "passed_attack")
    _ACTIONS[action](world, agent)
    hunger.tick(world, agent)
    senses.look(world, agent, before)
    turn.steps_without_discovery = agent.steps_without_discovery
    if agent.hp <= 0:
        agent.alive = False
        turn.add_event("starved")


def _check_end(world: World) -> None:
    """End the episode at the step limit or when one agent is left. An agent that started alone plays until it dies."""
    timed_out = world.step >= world.settings.max_steps
    survivors_at_end = 1 if len(world.agents) > 1 else 0
    decided = len(world.living) <= survivors_at_end
    world.over = decided or timed_out
    if not world.over:
        return
    contact = world.fought or any(agent.has_sighted for agent in world.agents)
    for agent in world.agents:
        if decided and agent.alive:
            agent.turn.add_event("won")
        agent.turn.add_event("fought" if world.fought else "no_combat")
        if timed_out:
            agent.turn.add_event("timed_out")
        if timed_out and not contact:
            agent.turn.add_event("no_contact")
