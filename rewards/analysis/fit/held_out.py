"""How well a fit does on what it has not seen: cross-validation, with a 95% interval."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rewards.analysis.fit.order import best_effort
from rewards.analysis.fit.preferences import Preference, differences, sides_of
from rewards.analysis.fit.space import Space
from rewards.analysis.ranking import alignment, concordance, ranks
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.run import Run

FOLDS = 5
FEWEST = 4  # episodes of a policy, or judged pairs, below which none are held out
_Z = 1.96
_DRAWS = 2000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def agreement(leads: Floats) -> Floats:
    """Tau-b between wishes and returns, from each wish's lead on the last axis. It is 0 if all are tied."""
    signs = np.where(np.abs(leads) > TOLERANCE, np.sign(leads), 0.0)
    return np.asarray(signs.sum(axis=-1) / np.sqrt(np.maximum(np.abs(signs).sum(axis=-1), 1) * signs.shape[-1]))


def of_outcome(
    run: Run, positions: Ints, outcome: Floats, returns: Floats, returns_without: Callable[[Flags], Floats]
) -> Estimate | None:
    """The alignment of the fitted `returns`, less what is lost within each fold under a fit to the other folds.

    That is steadier than the folds' own alignments, which rest on a fifth of the pairs. None with too few episodes.
    """
    fold, unit = _folds(run, positions)
    parts, units, pairs, seen = [], [], 0, 0.0
    for held in (fold == number for number in range(FOLDS)):
        wanted = ranks(outcome[held])
        if len(np.unique(wanted)) > 1 and len(np.unique(outcome[~held])) > 1:
            parts.append(concordance(ranks(returns_without(held)[held]), wanted))
            seen += concordance(ranks(returns[held]), wanted).sum()
            units.append(unit[held])
            pairs += int((wanted - 1).sum())
    if pairs < FEWEST:
        return None
    shares = np.concatenate(parts)
    value = float(np.clip(shares.mean(), -1, 1))
    # Tau is a mean over pairs, so its variance is four times that of a mean over episodes.
    variance = 4 * float((np.bincount(np.concatenate(units), shares - value) ** 2).sum()) / len(shares) ** 2
    trials = min((1 - value**2) / variance, pairs) if variance > 1e-12 and abs(value) < 1 else len(shares) / 2
    whole = alignment(returns, outcome) or 0.0
    value = float(np.clip(whole - max(seen / len(shares) - value, 0), -1, 1))
    return Estimate(value, *_wilson(value, trials))


def of_wishes(
    space: Space, matrix: Floats, stated: Sequence[Preference], implied: Sequence[Preference]
) -> Estimate | None:
    """Policies are judged on episodes that the fit did not see, and pairs of episodes by a fit to other pairs.

    Implied pairs of episodes don't count, since the stated ones would give them away.
    """
    random = np.random.default_rng(0)
    wishes = list(dict.fromkeys([*stated, *(wish for wish in implied if wish.of_policies)]))
    general, is_stated = np.array([wish.of_policies for wish in wishes]), np.arange(len(wishes)) < len(stated)
    sides = sides_of([wish for wish, it in zip(wishes, general, strict=True) if it])
    judged = int((~general).sum())
    if any(len(side.positions) < FEWEST for side in sides) or 0 < judged < FEWEST:
        return None
    rows = differences(wishes, matrix)
    wish_fold = np.where(general, -1, random.permutation(len(wishes)) % FOLDS)
    side_fold = {side: random.permutation(len(side.positions)) % FOLDS for side in sides}
    leads, unseen = np.zeros(len(wishes)), {side: np.zeros(len(side.positions)) for side in sides}
    for number in range(FOLDS):
        means = {side: matrix[side.positions[side_fold[side] != number]].mean(axis=0) for side in sides}
        for index in np.flatnonzero(general).tolist():
            rows[index] = means[wishes[index].better] - means[wishes[index].worse]
        coefficients = space.model.at(best_effort(space, rows[is_stated & (wish_fold != number)])[0].values)
        leads[wish_fold == number] = rows[wish_fold == number] @ coefficients
        for side in sides:
            held = side_fold[side] == number
            unseen[side][held] = matrix[side.positions[held]] @ coefficients
    # The interval is by simulation: each policy's mean within its standard error, and the share of pairs right.
    drawn = {side: random.normal(it.mean(), it.std(ddof=1) / len(it) ** 0.5, _DRAWS) for side, it in unseen.items()}
    right = float((np.sign(leads[~general]) + 1).sum() / 2)
    draws = judged * (2 * random.beta(right + 0.5, judged - right + 0.5, _DRAWS) - 1)
    for index in np.flatnonzero(general).tolist():
        better, worse = wishes[index].sides
        leads[index] = unseen[better].mean() - unseen[worse].mean()
        draws += agreement((drawn[better] - drawn[worse])[:, None])
    value, (low, high) = float(agreement(leads)), np.quantile(draws / len(wishes), [0.025, 0.975])
    return Estimate(value, min(float(low), value), max(float(high), value))


def _folds(run: Run, positions: Ints) -> tuple[Ints, Ints]:
    """Each result's fold, and its unit: the group or episode whose results are held out together."""
    unit = np.arange(len(positions))
    together = [run.groups[0][positions]] if run.groups else []
    together += [np.asarray(run.index[positions].get_level_values("episode"))] * ("agent" in run.keys)
    for key in reversed(together):
        codes = pd.factorize(key)[0]
        unit = codes if codes.max() + 1 >= FOLDS else unit
    count = int(unit.max()) + 1
    return np.random.default_rng(0).permutation(count)[unit] % max(1, min(FOLDS, len(positions) // 3)), unit


def _wilson(tau: float, trials: float) -> tuple[float, float]:
    """Wilson's interval for the share of pairs in order, as alignments."""
    shrink = 1 + _Z**2 / trials
    reach = _Z * math.sqrt((1 - tau**2) / trials + (_Z / trials) ** 2)
    return min(tau, max(-1.0, (tau - reach) / shrink)), max(tau, min(1.0, (tau + reach) / shrink))
