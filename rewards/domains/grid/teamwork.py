"""What allies do for one another. An action past the pair limit still happens, and is recorded as refused."""

from rewards.domains.grid.belongings import medicine
from rewards.domains.grid.geometry import distance
from rewards.domains.grid.state import Agent, World


def give(world: World, agent: Agent) -> None:
    allies = world.allies_beside(agent)
    if not allies or not agent.inventory:
        agent.turn.note("team_failed", item="give")
        return
    allies[0].inventory.append(agent.inventory.pop(0))
    _record(world, "gave", agent, allies[0], allies[0].inventory[-1])


def trade(world: World, agent: Agent) -> None:
    allies = world.allies_beside(agent)
    if not allies or not agent.inventory or not allies[0].inventory:
        agent.turn.note("team_failed", item="trade")
        return
    mine, theirs = agent.inventory.pop(0), allies[0].inventory.pop(0)
    agent.inventory.append(theirs)
    allies[0].inventory.append(mine)
    _record(world, "traded", agent, allies[0], f"{mine} for {theirs}")


def guard(world: World, agent: Agent) -> None:
    allies = world.allies_beside(agent)
    if not allies:
        agent.turn.note("team_failed", item="guard")
        return
    world.guards[allies[0]] = agent
    _record(world, "guarded", agent, allies[0])


def revive(world: World, agent: Agent) -> None:
    """The ally gets up with half of its HP and a quarter of its hunger meter, if no one stands on it."""
    fallen = [it for it in world.agents if agent.is_ally(it) and not it.alive and distance(it.cell, agent.cell) == 1]
    ally, item = next((it for it in fallen if it.cell not in world.bodies), None), medicine(agent)
    if ally is None or item is None:
        agent.turn.note("revive_failed")
        return
    agent.inventory.remove(item)
    ally.alive, ally.hp, ally.hunger = True, ally.profile.hp // 2, ally.profile.hunger // 4
    ally.turn.note("was_revived", agent.id)
    _record(world, "revived", agent, ally, item)


def note_proximity(world: World) -> None:
    """A pair shares one payout a step, so the lower-numbered agent gets it and the other is refused."""
    for agent in world.living:
        for ally in world.allies_beside(agent)[:1]:
            _record(world, "near_ally", agent, ally)


def _record(world: World, kind: str, agent: Agent, ally: Agent, item: str | None = None) -> None:
    rules = world.settings
    cap, gap = (rules.proximity_cap, rules.proximity_gap) if kind == "near_ally" else (rules.pair_cap, rules.pair_gap)
    steps = world.payouts.setdefault((kind, frozenset((agent, ally))), [])
    if (cap and len(steps) >= cap) or (steps and world.step - steps[-1] < gap):
        agent.turn.note(f"{kind}_refused", ally.id, item)
    else:
        steps.append(world.step)
        agent.turn.note(kind, ally.id, item)
