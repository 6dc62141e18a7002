"""Experience, levels and healing."""

from rewards.domains.grid.state import Agent


def heal(agent: Agent, points: int) -> int:
    """Restore up to `points` HP, and give how many that was."""
    gained = min(points, agent.profile.hp - agent.hp)
    agent.hp += gained
    return gained


def practise(agent: Agent, skill: str, points: int) -> None:
    """Gain experience. A level costs 20 + 15 × level points, and heals half of the agent's full HP."""
    agent.experience[skill] += points
    while agent.experience[skill] >= (cost := 20 + 15 * agent.skills[skill]):
        agent.experience[skill] -= cost
        agent.skills[skill] += 1
        heal(agent, agent.profile.hp // 2)
        agent.turn.add_event("levelled_up", item=skill, amount=agent.skills[skill])
