"""Rewards that every agent gets alike, which a team total counts once for each of them."""

import numpy as np

from rewards.analysis.ranking import alignment
from rewards.core.errors import listed
from rewards.core.notes import Note
from rewards.core.run.pooling import TEAM, TEAM_MEAN, pooled
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score


def shared_reward_notes(run: Run) -> list[Note]:
    """A note on the terms of the run's own spec that pay all agents of an episode the same, if there are any."""
    if "agent" not in run.keys or run.own_spec is None:
        return []
    terms = score(run).terms
    by_episode = terms.groupby("episode")
    alike = (by_episode.max() - by_episode.min()).max() <= 1e-9
    shared = [name for name in terms.columns if alike[name] and terms[name].any() and name in run.spec.model.terms]
    if not shared or by_episode.size().max() < 2:
        return []
    totals = score(pooled(run, TEAM)).returns
    means = score(pooled(run, TEAM_MEAN)).returns
    text = (
        f"Every agent gets the same {listed(shared)}, so a team total counts it once for each agent, "
        "and a team mean once."
    )
    if not np.isclose(alignment(totals, means) or 1, 1):
        text += (
            f" They rank episodes differently: {totals.idxmax()} has the best total, "
            f"and {means.idxmax()} the best mean."
        )
    return [Note("shared-reward", text)]
