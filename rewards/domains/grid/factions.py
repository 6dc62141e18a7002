"""Founding, inviting, joining and leaving."""

from rewards.domains.grid.geometry import distance
from rewards.domains.grid.state import Agent, Invite, World

INVITE_STEPS = 5  # for which an invitation stands


def interact(world: World, agent: Agent) -> bool:
    """The faction side of the interact action. False if there is none, so that the tile is used instead.

    An agent without a faction joins its inviter's or founds one. A leader invites its first neighbour.
    """
    if agent.faction < 0:
        invite = _invite_from_neighbour(world, agent)
        if invite:
            _join(world, agent, invite)
        else:
            _found(world, agent)
        return True
    others = world.beside(agent.cell)
    if not world.leads(agent) or not others or agent.is_ally(others[0]):
        return False
    world.invites[others[0]] = Invite(agent.faction, agent, world.step)
    agent.turn.add_event("invited", others[0].id)
    return True


def live_invite(world: World, agent: Agent) -> Invite | None:
    """The agent's invitation, unless it has run out, or the inviter has died or left that faction."""
    invite = world.invites.get(agent)
    if invite is None or world.step - invite.step > INVITE_STEPS:
        return None
    return invite if invite.inviter.alive and invite.inviter.faction == invite.faction else None


def accept(world: World, agent: Agent) -> None:
    """Join a faction. The agent must have none, and stand beside its inviter."""
    invite = _invite_from_neighbour(world, agent)
    if agent.faction < 0 and invite:
        _join(world, agent, invite)
    else:
        agent.turn.add_event("faction_invalid")


def leave(world: World, agent: Agent) -> None:
    """A leader hands over to the lowest-numbered living member. A dead leader is never replaced."""
    if agent.faction < 0:
        agent.turn.add_event("faction_invalid")
        return
    agent.turn.add_event("left")
    if world.leads(agent):
        heir = next((other for other in world.living if agent.is_ally(other)), None)
        del world.leaders[agent.faction]
        if heir:
            world.leaders[agent.faction] = heir
        agent.turn.add_event("stepped_down", heir.id if heir else None)
    agent.faction = -1


def _invite_from_neighbour(world: World, agent: Agent) -> Invite | None:
    invite = live_invite(world, agent)
    return invite if invite and distance(invite.inviter.cell, agent.cell) == 1 else None


def _found(world: World, agent: Agent) -> None:
    world.factions_founded += 1
    agent.faction = world.factions_founded
    world.leaders[agent.faction] = agent
    agent.turn.add_event("created")


def _join(world: World, agent: Agent, invite: Invite) -> None:
    del world.invites[agent]
    agent.faction = invite.faction
    agent.turn.add_event("joined", invite.inviter.id)
    if not agent.has_joined:
        agent.has_joined = True
        agent.turn.add_event("first_join")
        invite.inviter.turn.add_event("recruited", agent.id)
