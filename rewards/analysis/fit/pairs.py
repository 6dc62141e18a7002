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
from rewards.analysis.fit.preferences import Names, differences, preferences_of
from rewards.analysis.fit.space import Space
from rewards.core.formula.arrays import Floats, Ints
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
    verdicts = preferences_of(scores.run, prefer)
    belief = _Belief(space_for(scores, verdicts, lock), scores.coefficients)
    for row in differences(verdicts, scores.matrix):
        belief.learn(row)

    asked = {frozenset(pair) for pair in seen}
    pairs = np.array([pair for pair in _candidates(scores.run).tolist() if frozenset(pair) not in asked], dtype=np.intp)
    if not len(pairs):
        return None
    information = belief.information(scores.matrix[pairs[:, 0]] - scores.matrix[pairs[:, 1]])
    if not np.isfinite(information.max()):
        return None
    first, second = pairs[information.argmax()].tolist()
    return first, second


class _Belief:
    """A Gaussian over how far each knob should move from its start, in the space's units.

    A row is one episode's features less another's. Its lead, in standard deviations of the returns, is taken to be
    `row @ coefficients + row @ slopes @ move`. A verdict is the sign of that lead plus noise.
    """

    def __init__(self, space: Space, coefficients: Floats) -> None:
        self.coefficients = coefficients / space.spread
        self.slopes = space.model.slopes(space.start) * space.units / space.spread
        self.mean = np.zeros(len(space.names))
        self.covariance = np.eye(len(space.names))

    def learn(self, row: Floats) -> None:
        """Take in the verdict that a row's lead is positive, by matching the posterior's mean and covariance."""
        from scipy.special import log_ndtr

        effects = row @ self.slopes
        covariance_with_lead = self.covariance @ effects
        std = math.sqrt(effects @ covariance_with_lead + _NOISE**2)
        z = float(row @ self.coefficients + effects @ self.mean) / std
        surprise = math.exp(-(z**2) / 2 - log_ndtr(z)) / math.sqrt(2 * math.pi)  # the normal's pdf(z) / cdf(z)
        self.mean += covariance_with_lead * surprise / std
        shrink = min(1.0, surprise * (surprise + z))
        self.covariance -= np.outer(covariance_with_lead, covariance_with_lead) * shrink / std**2

    def information(self, rows: Floats) -> Floats:
        """The bits that a verdict on each row would tell about the knobs; -inf for one that they don't affect.

        That is the verdict's entropy, less the entropy that it would have on average if the knobs were known.
        """
        from scipy.special import ndtr, xlogy

        # The leads' means and variances, in units of the noise.
        effects = rows @ self.slopes
        leads = (rows @ self.coefficients + effects @ self.mean) / _NOISE
        variances = ((effects @ self.covariance) * effects).sum(axis=1) / _NOISE**2
        chance = ndtr(leads / np.sqrt(variances + 1))
        entropy = -(xlogy(chance, chance) + xlogy(1 - chance, 1 - chance)) / math.log(2)
        entropy_if_known = np.sqrt(_WIDTH / (variances + _WIDTH)) * np.exp(-(leads**2) / (2 * (variances + _WIDTH)))
        return np.where(variances > 1e-12, entropy - entropy_if_known, -np.inf)


def _candidates(run: Run) -> Ints:
    """Random pairs of ranked results, as rows of two positions.

    Both are from one group, unless no group has two. They are from different episodes, unless no pair is.
    """
    ranked = np.flatnonzero(run.ranked)
    group = np.zeros(len(ranked), dtype=np.intp)
    if run.groups is not None and len(np.unique(run.groups[0][ranked])) < len(ranked):
        group = run.groups[0][ranked]
    by_group = np.argsort(group, kind="stable")
    ranked, group = ranked[by_group], group[by_group]

    random = np.random.default_rng(0)
    first = random.integers(len(ranked), size=CANDIDATES)
    group_start = np.searchsorted(group, group[first])
    group_stop = np.searchsorted(group, group[first], "right")
    second = random.integers(group_start, group_stop)
    pairs = ranked[np.column_stack([first, second])]
    episodes = np.asarray(run.index[pairs.ravel()].get_level_values("episode")).reshape(-1, 2)
    across_episodes = episodes[:, 0] != episodes[:, 1]
    return np.asarray(pairs[across_episodes] if across_episodes.any() else pairs[first != second])
