"""Fit a reward's live knobs to an outcome, to preferences, or to both."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rewards.analysis.fit import held_out, order, words
from rewards.analysis.fit.outcome import FEW, OutcomeProblem
from rewards.analysis.fit.preferences import Names, Preference, differences, preferences_of, sides_of
from rewards.analysis.fit.result import Alignment, Fit
from rewards.analysis.fit.space import Space
from rewards.analysis.live import live_knobs
from rewards.analysis.ranking import MOST_COMPARED, alignment, alignment_ceiling, ranks
from rewards.analysis.sampling import some_of
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Reward

MOST_EPISODES = 2 * MOST_COMPARED  # the solver sees a sample of a larger run; alignments use all of it
MOST_PLACES = 200  # apart in an order, for a pair to count towards its alignment


def fit(
    run: Run,
    spec: Reward | None = None,
    *,
    outcome: str | None = None,
    prefer: Iterable[Sequence[Names]] = (),
    lock: Iterable[str] = (),
) -> Fit:
    """The smallest change to the live knobs of `spec`, by default the run's own, that ranks `run` as wanted.

    Each entry of `prefer` is an order, best first, of policies or else episodes: `("explorer", "farmer")`.
    A place in it may be a list of names. With `outcome`, returns follow that column as far as `prefer` allows;
    with neither, they follow the spec's outcome. `lock` names knobs to leave alone.

    Here a coin pays 1 and a gem 3, but the episode with the coin should win. The returns' standard deviation is 1,
    and a preference is given a lead of 0.05 of that. With the gem's weight locked, the coin's goes to 3 + 0.05:

    >>> import pandas as pd, rewards
    >>> run = rewards.Run(pd.DataFrame({"episode": ["a", "b"], "coins": [1, 0], "gems": [0, 1]}))
    >>> spec = rewards.Spec.parse('''
    ... terms.coin = { formula = "coins", weight = 1 }
    ... terms.gem = { formula = "gems", weight = 3 }
    ... ''')
    >>> fitted = rewards.fit(run, spec, prefer=[("a", "b")], lock=["gem"])
    >>> fitted.changes
    {'coin': (1.0, 3.05)}
    >>> fitted.alignment.before, fitted.alignment.after
    (-1.0, 1.0)
    """
    if not isinstance(run, Run):
        raise RewardError(f"fit() takes a run, not {quoted(run)}. Open one with rewards.load().", code="bad-value")
    scores = score(run, spec)
    check_fittable(scores)
    prefer = list(prefer)
    # Neighbours are enough to solve for, but an order is judged on all of its pairs.
    stated = preferences_of(run, prefer)
    all_pairs = preferences_of(run, prefer, MOST_PLACES)
    outcomes = outcome_values(scores, outcome) if outcome is not None or not stated else None
    space = space_for(scores, stated, [lock] if isinstance(lock, str) else list(lock))

    rows = differences(stated, scores.matrix)
    granting, kept, conflicts = order.best_effort(space, rows, explain=words.MOST_CONFLICTS)
    if outcomes is None:
        values = rounded(space, granting.values, lambda values: order.grants_all(space, rows[kept], values))
        estimate = held_out.of_preferences(space, scores.matrix, stated, all_pairs)
    else:
        values, estimate = _fit_to_outcome(scores, space, outcomes, rows[kept], granting)

    changes = changes_of(space, values)
    fitted = score(run, scores.spec.set({name: value for name, (_, value) in changes.items()}))
    # A reward that needs no change may have been fitted to these very episodes, so none of them is held out.
    aligned = _alignments(scores, fitted, outcomes, all_pairs, estimate if changes else None)
    conflicting = [[stated[index] for index in conflict] for conflict in conflicts]
    notes = words.conflict_notes(space, conflicting, len(kept), len(stated))
    if outcomes is not None:
        notes += words.outcome_notes(fitted, space, outcomes, aligned, MOST_EPISODES)
    notes += words.change_notes(space, values, aligned)
    named = [[(pair.better.name, pair.worse.name) for pair in conflict] for conflict in conflicting]
    return Fit(fitted.spec, changes, aligned, named, notes)


def check_fittable(scores: Scores) -> None:
    """Raise a `RewardError` that says why, unless there are episodes to rank and a live knob to move."""
    if scores.run.row_kind == "iteration":
        raise RewardError(
            f"{scores.run.name} has training iterations, not episodes, so there is nothing to rank.", code="unsupported"
        )
    if not live_knobs(scores):
        raise RewardError(words.no_live_knobs(scores.spec), code="unsupported", place=scores.spec.source)


def space_for(scores: Scores, preferences: Sequence[Preference], lock: Sequence[str]) -> Space:
    """What a fit may change, measured on the ranked episodes and on any other that a preference names."""
    ranked = some_of(np.flatnonzero(scores.run.ranked), 5 * MOST_EPISODES)
    named = [side.positions for side in sides_of(preferences) if not side.is_policy]
    positions = np.unique(np.concatenate([ranked, *named]))
    return Space(scores, scores.matrix[positions], lock)


def outcome_values(scores: Scores, name: str | None) -> Floats:
    """Each episode's value of the outcome `name`, by default the spec's; NaN for one that has none or is not ranked.

    It raises a `RewardError` if there is no such outcome, or if it gives no order.
    """
    run, spec = scores.run, scores.spec
    if name is None:
        name = spec.model.outcome
    known = [*run.outcomes, *run.signals]
    if name is None:
        raise RewardError(
            f"{spec.source} names no outcome. Say what to fit to: --outcome NAME, or --prefer A B.{suggest('', known)}",
            code="missing-data",
        )
    if name != spec.model.outcome:
        scores = score(run, spec.with_choice("outcome", name))
    if scores.outcome is None:
        raise RewardError(
            f"{run.name} has no column of numbers {quoted(name)} to be the outcome.{suggest(name, known)}",
            code="unknown-name",
        )
    values = np.where(run.ranked, scores.outcome.to_numpy(dtype=np.float64), np.nan)
    present = values[np.isfinite(values)]
    if len(present) < 2 or ranks(present).max() == 1:
        cause = "is known for fewer than two episodes" if len(present) < 2 else "is the same in every episode"
        raise RewardError(
            f"the outcome {quoted(name)} {cause} that can be ranked, so it gives no order.",
            code="missing-data",
            place=run.name,
        )
    return values


def _fit_to_outcome(
    scores: Scores, space: Space, outcomes: Floats, rows: Floats, granting: order.Solution
) -> tuple[Floats, held_out.Estimate | None]:
    """The knobs that follow `outcomes` best while the preferences `rows` hold, and their held-out alignment."""
    positions = some_of(np.flatnonzero(np.isfinite(outcomes)), MOST_EPISODES)
    problem = OutcomeProblem(space, scores.matrix[positions], outcomes[positions], rows, granting)
    hold, unrounded = problem.best()
    least_alignment = problem.alignment(unrounded)
    if len(positions) > FEW:  # with many episodes, rounding may cost a little
        least_alignment = max(least_alignment - 0.001, problem.alignment(granting.values))

    def still_good(values: Floats) -> bool:
        return order.grants_all(space, rows, values) and problem.alignment(values) >= least_alignment

    def returns_without(held: Flags) -> Floats:
        return problem.returns(problem.without(held).solve(hold))

    values = rounded(space, unrounded, still_good)
    return values, held_out.of_outcome(scores.run, positions, problem.outcome, problem.returns(values), returns_without)


def rounded(space: Space, values: Floats, still_good: Callable[[Floats], bool]) -> Floats:
    """`values` with as few digits as are still good. A knob that is all but at zero, or at its start, is put there."""
    for digits in (3, 4, 6, 9):
        negligible = 10.0**-digits * space.units
        short = np.array([float(f"{value:.{digits}g}") for value in values])
        short = np.where(np.abs(values) < negligible**2 / space.units, 0.0, short)
        short = np.where(np.abs(values - space.start) < negligible, space.start, short)
        short = np.clip(short, space.low, space.high)
        if still_good(short):
            return np.asarray(short)
    return values


def changes_of(space: Space, values: Floats) -> dict[str, tuple[float, float]]:
    """Each knob that moved, from and to. The first is the one whose move changes returns most."""
    impact = np.abs(values - space.start) * space.spreads
    moved = sorted(np.flatnonzero(values != space.start), key=lambda knob: -impact[knob])
    return {space.names[knob]: (float(space.start[knob]), float(values[knob])) for knob in moved}


def _alignments(
    before: Scores,
    after: Scores,
    outcomes: Floats | None,
    preferences: Sequence[Preference],
    estimate: held_out.Estimate | None,
) -> Alignment:
    """How well each of two scorings follows `outcomes`, or with none `preferences`."""
    rows = differences(preferences, before.matrix)

    def tau(scores: Scores) -> float | None:
        if outcomes is None:
            return float(held_out.agreement(rows @ scores.coefficients))
        return alignment(scores.returns, outcomes)

    ceiling = None if outcomes is None else alignment_ceiling(after.returns, outcomes)
    if estimate is None:
        return Alignment(tau(before), tau(after), held_out=None, interval=None, ceiling=ceiling)
    return Alignment(tau(before), tau(after), estimate.value, (estimate.low, estimate.high), ceiling)
