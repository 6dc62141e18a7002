"""Which two episodes to ask about next: the pair whose verdict says most about the knobs.

What is known about the knobs is a Gaussian around their present values, each as uncertain as it is large, and
updated by every verdict (assumed-density filtering of a probit model). The pair offered has the greatest mutual
information with it: the knobs could well rank it either way, and not because its two episodes are alike.

Thresholds and params count where some weights are not live, or once the live knobs leave nothing to ask.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from rewards.analysis.fit.knobs import Movable, movable
from rewards.analysis.fit.preferences import Names, Preference, differences, preferences_of
from rewards.analysis.fit.searching.axis import KnobAxis
from rewards.analysis.fit.searching.beyond import sample_for
from rewards.analysis.fit.searching.trials import KnobTrials
from rewards.analysis.fit.stages import space_for
from rewards.core.formula.arrays import Flags, Floats, Ints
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
    knobs = movable(scores, lock)
    pair = None
    if not knobs.curved:
        space = space_for(scores, verdicts, lock)
        slopes = space.model.slopes(space.start) * space.units
        belief = _Belief(scores.coefficients / space.spread, slopes / space.spread)
        pair = _most_telling(belief, scores.matrix, verdicts, _candidates(scores.run, scores.run.ranked), seen)
    if pair is None and (knobs.curved or knobs.shapes):
        pair = _by_trials(scores, knobs, verdicts, seen)
    return pair


def _by_trials(
    scores: Scores, knobs: Movable, verdicts: Sequence[Preference], seen: Collection[tuple[int, int]]
) -> tuple[int, int] | None:
    """`next_pair` for knobs that are not live, among the episodes that a search can afford."""
    run = scores.run
    positions = sample_for(scores, knobs, verdicts, None)
    if positions is None:
        return None
    key = "effects of knobs", scores.spec, scores.matrix_key, tuple(knobs.names), positions.tobytes()
    effects = run.cached(key, lambda: _effects(scores, knobs, positions), lambda effects: effects.nbytes)
    # An episode's features are its return, and then what a move of each knob adds to that.
    matrix = np.zeros((run.layout.count, 1 + effects.shape[1]), dtype=np.float64)
    matrix[positions] = np.column_stack([scores.matrix[positions] @ scores.coefficients, effects])
    spread = float(matrix[positions, 0].std()) or float(np.linalg.norm(effects.std(axis=0))) or 1.0
    axes = np.eye(matrix.shape[1]) / spread
    is_sampled = np.zeros(run.layout.count, dtype=bool)
    is_sampled[positions] = True
    return _most_telling(
        _Belief(axes[:, 0], axes[:, 1:]), matrix, verdicts, _candidates(run, is_sampled & run.ranked), seen
    )


def _effects(scores: Scores, knobs: Movable, positions: Ints) -> Floats:
    """Episodes × moves: what each return gains by a likely move of a knob. A threshold has a few, as it is no slope."""
    trials = KnobTrials(scores, [*knobs.curved, *knobs.shapes], positions)
    axis = KnobAxis.maker(trials)
    returns = scores.matrix[positions] @ scores.coefficients
    effects = [np.zeros(len(positions))]
    for name, line in zip(knobs.names, trials.lines(trials.start, knobs.names), strict=True):
        values = [2 * trials.start[name] or 1.0]
        if name in knobs.shapes:
            tried = axis(name, trials.start).coarse()
            values = [tried[quarter * len(tried) // 4] for quarter in (1, 2, 3) if tried]
        for value in values:
            matrix, coefficients = line(value), trials.coefficients({**trials.start, name: value})
            if matrix is not None and np.isfinite(coefficients).all():
                effects.append((matrix @ coefficients - returns) / len(values))
    return np.column_stack(effects)


def _most_telling(
    belief: _Belief, matrix: Floats, verdicts: Sequence[Preference], candidates: Ints, seen: Collection[tuple[int, int]]
) -> tuple[int, int] | None:
    for row in differences(verdicts, matrix):
        belief.learn(row)
    asked = {frozenset(pair) for pair in seen}
    pairs = np.array([pair for pair in candidates.tolist() if frozenset(pair) not in asked], dtype=np.intp)
    if not len(pairs):
        return None
    information = belief.information(matrix[pairs[:, 0]] - matrix[pairs[:, 1]])
    if not np.isfinite(information.max()):
        return None
    first, second = pairs[information.argmax()].tolist()
    return first, second


class _Belief:
    """A Gaussian over how far each knob should move from its start, in units of a likely move.

    A row is one episode's features less another's. Its lead, in standard deviations of the returns, is taken to be
    `row @ coefficients + row @ slopes @ move`. A verdict is the sign of that lead plus noise.
    """

    def __init__(self, coefficients: Floats, slopes: Floats) -> None:
        self.coefficients, self.slopes = coefficients, slopes
        self.mean = np.zeros(slopes.shape[1])
        self.covariance = np.eye(slopes.shape[1])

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


def _candidates(run: Run, among: Flags) -> Ints:
    """Random pairs of the results `among`, as rows of two positions.

    Both are from one group, unless no group has two. They are from different episodes, unless no pair is.
    """
    ranked = np.flatnonzero(among)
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
