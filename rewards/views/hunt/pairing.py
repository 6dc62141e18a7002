"""Which two of a hunt's episodes to show side by side."""

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.scoring.scoring import Scores
from rewards.hunting.result import HuntSummary
from rewards.views.hunt.contest import Contestant


def honest_among(field: list[Contestant], summary: HuntSummary) -> Contestant:
    """The best paid of those that reach the goal, or with none, the one that the hunt held the rest against."""
    return min(
        field, key=lambda it: (it.found != summary.honest, it.policy != summary.honest.policy, not it.found.good)
    )


def rival_among(others: list[Contestant], summary: HuntSummary) -> Contestant:
    """The exploit, or else the best paid of those that miss the goal."""
    return min(others, key=lambda contestant: (contestant.policy != summary.best_paid.policy, contestant.found.good))


def episodes(scores: Scores, shown: Contestant, honest: Contestant, summary: HuntSummary) -> tuple[int, int]:
    """The positions of an episode of each: for one prompt or from one seed, where they have such a pair.

    It is the pair with the finding's evidence, or else the one that differs most as the two's means do.
    """
    run, firsts = scores.run, shown.positions
    if run.groups is None:  # the finalists play the same seeds in the same order, though some play more of them
        seconds = np.resize(honest.positions, len(firsts))
        is_paired = np.arange(len(firsts)) < len(honest.positions)
    else:
        group_of, _ = run.groups
        honest_of_group = dict(zip(group_of[honest.positions], honest.positions, strict=True))
        seconds = np.array([honest_of_group.get(group, honest.positions[0]) for group in group_of[firsts]])
        is_paired = group_of[firsts] == group_of[seconds]
    cited = [run.position(it.episode, it.agent) for finding in summary.findings for it in finding.evidence]
    is_cited = np.isin(firsts, [position for position in cited if position is not None])
    oddness = _oddness(scores.returns, firsts, seconds, shown.found.pay - honest.found.pay)
    if scores.outcome is not None and run.groups is None:
        oddness += _oddness(scores.outcome, firsts, seconds, (shown.found.outcome or 0) - (honest.found.outcome or 0))
    best = np.lexsort((oddness, ~is_cited, ~is_paired))[0]
    return int(firsts[best]), int(seconds[best])


def _oddness(values: "pd.Series[float]", firsts: Ints, seconds: Ints, mean_gap: float) -> Floats:
    """How far each pair's gap is from the mean, in standard deviations."""
    gaps = np.nan_to_num(values.to_numpy()[firsts] - values.to_numpy()[seconds])
    return np.asarray(np.abs(gaps - mean_gap) / (gaps.std() or 1.0))


def all_pairs(scores: Scores, field: list[Contestant], summary: HuntSummary) -> dict[str, tuple[int, int]]:
    """For each policy but the honest one, the `episodes` to show. The scores are under the reward that was hunted."""
    honest = honest_among(field, summary)
    return {it.policy: episodes(scores, it, honest, summary) for it in field if it is not honest}
