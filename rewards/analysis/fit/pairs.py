"""Which two episodes to ask about next: the pair whose verdict says most about the knobs.

What is known about the knobs is a Gaussian around their present values, each as uncertain as it is large, and
updated by every verdict (assumed-density filtering of a probit model). The pair offered has the greatest mutual
information with it: the knobs could well rank it either way, and not because its two episodes are alike.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from rewards.analysis.fit.fitting import space_for
from rewards.analysis.fit.preferences import Names, differences, wishes_of
from rewards.core.formula.arrays import Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores

CANDIDATES = 3000
_NOISE = 0.1  # of a verdict, in standard deviations of the returns
_WIDTH = math.pi * math.log(2) / 2  # the entropy of a probit verdict is close to a Gaussian of this variance


def next_pair(
    scores: Scores,
    prefer: Sequence[Sequence[Names]] = (),
    seen: Collection[tuple[int, int]] = (),
    lock: Sequence[str] = (),
) -> tuple[int, int] | None:
    """The positions of two episodes, given the verdicts `prefer`. None if every pair worth asking is in `seen`."""
    from scipy.special import log_ndtr, ndtr, xlogy

    wishes = wishes_of(scores.run, prefer)
    space = space_for(scores, wishes, lock)
    slopes = space.model.slopes(space.start) * space.units / space.spread
    level, noise = scores.coefficients / space.spread, _NOISE**2
    mean, doubt = np.zeros(len(space.names)), np.eye(len(space.names))
    for row in differences(wishes, scores.matrix):
        reach = doubt @ (row @ slopes)
        spread = math.sqrt(row @ slopes @ reach + noise)
        lead = (row @ level + row @ slopes @ mean) / spread
        surprise = math.exp(-(lead**2) / 2 - log_ndtr(lead)) / math.sqrt(2 * math.pi)
        mean += reach * surprise / spread
        doubt -= np.outer(reach, reach) * min(1.0, surprise * (surprise + lead)) / spread**2

    asked = {frozenset(pair) for pair in seen}
    pairs = np.array([it for it in _candidates(scores.run).tolist() if frozenset(it) not in asked], dtype=np.intp)
    if not len(pairs):
        return None
    rows = scores.matrix[pairs[:, 0]] - scores.matrix[pairs[:, 1]]
    effects = rows @ slopes
    leads, variances = (rows @ level + effects @ mean) / _NOISE, ((effects @ doubt) * effects).sum(axis=1) / noise
    chance = ndtr(leads / np.sqrt(variances + 1))
    entropy = -(xlogy(chance, chance) + xlogy(1 - chance, 1 - chance)) / math.log(2)
    expected = np.sqrt(_WIDTH / (variances + _WIDTH)) * np.exp(-(leads**2) / (2 * (variances + _WIDTH)))
    information = np.where(variances > 1e-12, entropy - expected, -np.inf)
    first, second = pairs[information.argmax()].tolist()
    return (first, second) if np.isfinite(information.max()) else None


def _candidates(run: Run) -> Ints:
    """Pairs of ranked results in random order: from one group if there are groups, never from one episode."""
    random, ranked = np.random.default_rng(0), np.flatnonzero(run.ranked)
    group = np.zeros(len(ranked), dtype=np.intp) if run.groups is None else run.groups[0][ranked]
    group = group * (len(np.unique(group)) < len(group))
    order = np.argsort(group, kind="stable")
    ranked, group = ranked[order], group[order]
    first = random.integers(len(ranked), size=CANDIDATES)
    second = random.integers(np.searchsorted(group, group[first]), np.searchsorted(group, group[first], "right"))
    pairs = ranked[np.column_stack([first, second])]
    episodes = np.asarray(run.index[pairs.ravel()].get_level_values("episode")).reshape(-1, 2)
    apart = episodes[:, 0] != episodes[:, 1]
    return np.asarray(pairs[apart if apart.any() else first != second])
