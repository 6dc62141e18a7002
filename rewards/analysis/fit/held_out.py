"""How well a fit does on what it has not seen: cross-validation, with a 95% interval.

| fitted to | held out | interval |
|---|---|---|
| an outcome | episodes, with a group or an episode's agents together | Wilson's, at tau's estimated variance |
| policies | a fifth of each policy's episodes | by drawing each policy's mean within its standard error |
| pairs | pairs | Jeffreys' |

The figure means nothing if the starting reward was itself fitted on the same episodes or pairs. The page withholds it
after an accepted fit, but the command can't tell.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from rewards.analysis.fit.preferences import Preference, Side, differences, sides_of
from rewards.analysis.ranking import alignment, concordance, ranks
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.run import Run

FOLDS = 5
FEWEST = 4  # episodes of a policy, or judged pairs, below which none are held out
_Z = 1.96  # standard errors to either end of a 95% interval
_DRAWS = 2000


@dataclass(frozen=True)
class Estimate:
    """A held-out alignment, with the ends of its 95% interval."""

    value: float
    low: float
    high: float


def agreement(leads: Floats) -> Floats:
    """Tau-b between preferences and returns, from each preference's lead on the last axis.

    It is (granted - reversed) / sqrt(untied · all), and 0 if all are tied.
    """
    signs = np.where(np.abs(leads) > TOLERANCE, np.sign(leads), 0.0)
    untied = np.maximum(np.abs(signs).sum(axis=-1), 1)
    return np.asarray(signs.sum(axis=-1) / np.sqrt(untied * signs.shape[-1]))


def of_outcome(
    run: Run, positions: Ints, outcome: Floats, returns: Floats, returns_without: Callable[[Flags], Floats]
) -> Estimate | None:
    """The alignment of the fitted `returns`, less what is lost within each fold under a fit to the other folds.

    That is steadier than the folds' own alignments, which rest on a fifth of the pairs. None with too few episodes.
    The arrays are of the episodes at `positions`. `returns_without(held)` gives all their returns under a fit to
    those that are not `held`.
    """
    fold_of, unit_of = _folds(run, positions)
    unseen_parts, unit_parts = [], []
    seen_sum = 0.0
    untied_pairs = 0
    for fold in range(FOLDS):
        held = fold_of == fold
        wanted = ranks(outcome[held])
        if len(np.unique(wanted)) > 1 and len(np.unique(outcome[~held])) > 1:
            unseen_parts.append(concordance(ranks(returns_without(held)[held]), wanted))
            seen_sum += concordance(ranks(returns[held]), wanted).sum()
            unit_parts.append(unit_of[held])
            untied_pairs += int((wanted - 1).sum())
    if untied_pairs < FEWEST:
        return None
    unseen = np.concatenate(unseen_parts)  # each held-out episode's concordance
    unseen_tau = float(np.clip(unseen.mean(), -1, 1))
    optimism = max(seen_sum / len(unseen) - unseen_tau, 0)
    value = float(np.clip((alignment(returns, outcome) or 0.0) - optimism, -1, 1))
    trials = _effective_trials(unseen, unseen_tau, np.concatenate(unit_parts), untied_pairs)
    return Estimate(value, *_wilson(value, trials))


def of_preferences(
    stated: Sequence[Preference], implied: Sequence[Preference], returns_under: Callable[[list[Preference]], Floats]
) -> Estimate | None:
    """The alignment with preferences. None with too few episodes or pairs.

    `returns_under(wishes)` gives every episode's return under a fit to those wishes.
    Policies are judged on episodes that the fit did not see, and pairs of episodes by a fit to other pairs.
    `implied` pairs of episodes don't count, since the `stated` ones would give them away.
    """
    preferences = list(dict.fromkeys([*stated, *(pair for pair in implied if pair.of_policies)]))
    policy_pairs = {index: pair for index, pair in enumerate(preferences) if pair.of_policies}
    episode_pairs = [index for index in range(len(preferences)) if index not in policy_pairs]
    policies = sides_of(list(policy_pairs.values()))
    if any(len(policy.positions) < FEWEST for policy in policies) or 0 < len(episode_pairs) < FEWEST:
        return None
    random = np.random.default_rng(0)
    fold_of_pair = random.permutation(len(preferences)) % FOLDS
    fold_of_pair[list(policy_pairs)] = -1  # never held out; some of their episodes are
    fold_of_episode = {policy: random.permutation(len(policy.positions)) % FOLDS for policy in policies}
    is_stated = np.arange(len(preferences)) < len(stated)

    leads = np.zeros(len(preferences))
    unseen_returns = {policy: np.zeros(len(policy.positions)) for policy in policies}
    for fold in range(FOLDS):
        held = {policy: fold_of_episode[policy] == fold for policy in policies}
        seen = {policy: replace(policy, positions=policy.positions[~held[policy]]) for policy in policies}
        wishes = [Preference(seen[it.better], seen[it.worse]) if it.of_policies else it for it in preferences]
        held_pairs = fold_of_pair == fold
        returns = returns_under(list(compress(wishes, is_stated & ~held_pairs)))
        leads[held_pairs] = differences(list(compress(preferences, held_pairs)), returns[:, None])[:, 0]
        for policy in policies:
            unseen_returns[policy][held[policy]] = returns[policy.positions[held[policy]]]
    for index, pair in policy_pairs.items():
        leads[index] = unseen_returns[pair.better].mean() - unseen_returns[pair.worse].mean()

    value = float(agreement(leads))
    simulated = _simulated_agreement(random, list(policy_pairs.values()), unseen_returns, leads[episode_pairs])
    low, high = np.quantile(simulated, [0.025, 0.975])
    return Estimate(value, min(float(low), value), max(float(high), value))


def _simulated_agreement(
    random: np.random.Generator, policy_pairs: list[Preference], returns: dict[Side, Floats], episode_leads: Floats
) -> Floats:
    """Draws of what the agreement might have been, given each policy's `returns` and the leads of pairs of episodes.

    Each policy's mean is drawn within its standard error. The share of pairs of episodes that are right is drawn
    from its posterior under Jeffreys' prior.
    """
    means = {
        policy: random.normal(paid.mean(), paid.std(ddof=1) / len(paid) ** 0.5, _DRAWS)
        for policy, paid in returns.items()
    }
    judged = len(episode_leads)
    right = float((np.sign(episode_leads) + 1).sum() / 2)  # a tie counts half
    right_less_wrong = judged * (2 * random.beta(right + 0.5, judged - right + 0.5, _DRAWS) - 1)
    for pair in policy_pairs:
        right_less_wrong += agreement((means[pair.better] - means[pair.worse])[:, None])
    return right_less_wrong / (judged + len(policy_pairs))


def _folds(run: Run, positions: Ints) -> tuple[Ints, Ints]:
    """For each of the results at `positions`: its fold, and its unit, whose results are held out together.

    A unit is a group if there are enough to fill the folds, or else an episode with all its agents, or else one result.
    """
    keys = []
    if run.groups:
        keys.append(run.groups[0][positions])
    if "agent" in run.keys:
        keys.append(np.asarray(run.index[positions].get_level_values("episode")))
    codes = (pd.factorize(key)[0] for key in keys)
    unit_of = next((units for units in codes if units.max() + 1 >= FOLDS), np.arange(len(positions)))
    fold_count = max(1, min(FOLDS, len(positions) // 3))
    fold_of_unit = np.random.default_rng(0).permutation(int(unit_of.max()) + 1) % fold_count
    return fold_of_unit[unit_of], unit_of


def _effective_trials(concordances: Floats, tau: float, unit_of: Ints, pairs: int) -> float:
    """How many independent pairs would give `tau` the variance that it has: (1 - tau²) / variance, up to `pairs`.

    The variance is that of the mean of the episodes' `concordances`, with each unit taken as one draw.
    """
    residuals = np.bincount(unit_of, concordances - tau)
    # Tau is a mean over pairs, so its variance is four times that of a mean over episodes.
    variance = 4 * float((residuals**2).sum()) / len(concordances) ** 2
    if variance > 1e-12 and abs(tau) < 1:
        return min((1 - tau**2) / variance, pairs)
    return len(concordances) / 2


def _wilson(tau: float, trials: float) -> tuple[float, float]:
    """Wilson's interval for the share of `trials` pairs that are in order, as alignments."""
    shrink = 1 + _Z**2 / trials
    half_width = _Z * math.sqrt((1 - tau**2) / trials + (_Z / trials) ** 2)
    low = max(-1.0, (tau - half_width) / shrink)
    high = min(1.0, (tau + half_width) / shrink)
    return min(tau, low), max(tau, high)
