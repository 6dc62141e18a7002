"""Rewards that every agent gets alike, which a team total counts once for each of them."""

import numpy as np

from rewards.analysis.ranking import alignment
from rewards.core.errors import listed
from rewards.core.run.pooling import TEAM, TEAM_MEAN, pooled
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score


def shared_reward_notes(run: Run) -> list[str]:
    if "agent" not in run.keys or run.own_spec is None:
        return []
    terms = score(run).terms
    by_episode = terms.groupby("episode")
    alike = (by_episode.max() - by_episode.min()).max() <= 1e-9
    shared = [name for name in terms.columns if alike[name] and terms[name].any() and name in run.spec.model.terms]
    if not shared or by_episode.size().max() < 2:
        return []
    total, once = (score(pooled(run, unit)).returns for unit in (TEAM, TEAM_MEAN))
    note = (
        f"Every agent gets the same {listed(shared)}, so a team total counts it once for each agent, "
        "and a team mean once."
    )
    if not np.isclose(alignment(total, once) or 1, 1):
        note += (
            f" They rank episodes differently: {total.idxmax()} has the best total, and {once.idxmax()} the best mean."
        )
    return [note]
