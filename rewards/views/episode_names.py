"""What lists and titles call an episode."""

from collections.abc import Sequence

from rewards.analysis.names import readable
from rewards.core.formula.arrays import Ints
from rewards.core.run.run import Run


def episode_name(run: Run, position: int) -> str:
    """The episode's id, then whichever it has of an agent, a group and a policy: "Episode 3 · group 1 · Greedy"."""
    return episode_names(run, [position])[0]


def episode_names(run: Run, positions: Sequence[int] | Ints) -> list[str]:
    """`episode_name` for each of `positions`, with one look-up of their policies."""
    policies = run.episodes["policy"].array[positions].tolist() if "policy" in run.labels else [None] * len(positions)
    names = []
    for position, policy in zip(positions, policies, strict=True):
        episode, agent = run.ids[position]
        parts = [f"Episode {episode}"]
        if agent is not None:
            parts.append(readable(agent))
        if run.groups is not None:
            group_of, group_names = run.groups
            if group_of[position] >= 0:
                parts.append(f"group {group_names[group_of[position]]}")
        if policy not in (None, episode, agent):
            parts.append(readable(policy))
        names.append(" · ".join(parts))
    return names
