"""What allies do for one another. An action past the pair limit still happens, and is recorded as refused."""

from rewards.domains.grid.belongings import medicine
from rewards.domains.grid.geometry import distance
from rewards.domains.grid.state import Agent, World


def give(world: World, agent: Agent) -> None:
    """Hand the first item to the first adjacent ally."""
    allies = world.allies_beside(agent)
    if not allies or not agent.inventory:
        agent.turn.add_event("team_failed", item="give")
        return
    allies[0].inventory.append(agent.inventory.pop(0))
    _record(world, "gave", agent, allies[0], allies[0].inventory[-1])


def trade(world: World, agent: Agent) -> None:
    """Swap first items with the first adjacent ally."""
    allies = world.allies_beside(agent)
    if not allies or not agent.inventory or not allies[0].inventory:
        agent.turn.add_event("team_failed", item="trade")
        return
    mine, theirs = agent.inventory.pop(0), allies[0].inventory.pop(0)
    agent.inventory.append(theirs)
    allies[0].inventory.append(mine)
    _record(world, "traded", agent, allies[0], f"{mine} for {theirs}")


def guard(world: World, agent: Agent) -> None:
    """Soften the blows to the first adjacent ally, for the rest of this step."""
    allies = world.allies_beside(agent)
    if not allies:
        agent.turn.add_event("team_failed", item="guard")
        return
    world.guards[allies[0]] = agent
    _record(world, "guarded", agent, allies[0])


def revive(world: World, agent: Agent) -> None:
    """Spend medicine on an adjacent dead ally that no one stands on.

    It gets up with half of its HP and a quarter of its hunger meter.
    """
    fallen = [other for other in world.agents if agent.is_ally(other) and not other.alive]
    in_reach = (other for other in fallen if distance(other.cell, agent.cell) == 1 and other.cell not in world.bodies)
    ally = next(in_reach, None)
    item = medicine(agent)
    if ally is None or item is None:
        agent.turn.add_event("revive_failed")
        return
    agent.inventory.remove(item)
    ally.alive = True
    ally.hp = ally.profile.hp // 2
    ally.hunger = ally.profile.hunger // 4
    ally.turn.add_event("was_revived", agent.id)
    _record(world, "revived", agent, ally, item)


def note_proximity(world: World) -> None:
    """Note who stands beside an ally.

    A pair shares one payout a step, so the lower-numbered agent gets it and the other is refused.
    """
    for agent in world.living:
        allies = world.allies_beside(agent)
        if allies:
            _record(world, "near_ally", agent, allies[0])


def _record(world: World, kind: str, agent: Agent, ally: Agent, item: str | None = None) -> None:
    """Note an event of `kind`, or its refusal if this pair has been paid for it too often or too lately."""
    settings = world.settings
    if kind == "near_ally":
        cap, interval = settings.proximity_cap, settings.proximity_gap
    else:
        cap, interval = settings.pair_cap, settings.pair_gap
    paid_steps = world.payouts.setdefault((kind, frozenset((agent, ally))), [])
    too_often = cap > 0 and len(paid_steps) >= cap
    too_soon = len(paid_steps) > 0 and world.step - paid_steps[-1] < interval
    if too_often or too_soon:
        agent.turn.add_event(f"{kind}_refused", ally.id, item)
    else:
        paid_steps.append(world.step)
        agent.turn.add_event(kind, ally.id, item)
