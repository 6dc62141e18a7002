"""Fit a reward's live knobs to an outcome, to preferences, or to both."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rewards.analysis.fit import held_out, order, words
from rewards.analysis.fit.outcome import FEW, Goal
from rewards.analysis.fit.preferences import Names, Preference, differences, sides_of, wishes_of
from rewards.analysis.fit.result import Alignment, Fit
from rewards.analysis.fit.space import Space
from rewards.analysis.live import live_knobs
from rewards.analysis.ranking import MOST_COMPARED, alignment, ranks
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec

MOST_EPISODES = 2 * MOST_COMPARED  # the solver sees a sample of a larger run; alignments use all of it
MOST_PLACES = 200  # apart in an order, for a pair to count towards its alignment


@dataclass(frozen=True)
class _Found:
    values: Floats
    estimate: held_out.Estimate | None


def fit(
    run: Run,
    spec: Spec | str | None = None,
    *,
    outcome: str | None = None,
    prefer: Iterable[Sequence[Names]] = (),
    lock: Iterable[str] = (),
) -> Fit:
    """The smallest change to the live knobs of `spec`, by default the run's own, that ranks `run` as wanted.

    Each entry of `prefer` is an order, best first, of policies or else episodes: `("explorer", "farmer")`.
    A place in it may be a list of names. With `outcome`, returns follow that column as far as `prefer` allows;
    with neither, they follow the spec's outcome. `lock` names knobs to leave alone.
    """
    if not isinstance(run, Run):
        raise RewardError(f"fit() takes a run, not {quoted(run)}. Open one with rewards.load().")
    scores = score(run, spec)
    check_fittable(scores)
    prefer = list(prefer)
    # Neighbours are enough to solve for, but an order is judged on all of its pairs.
    wishes, pairs = wishes_of(run, prefer), wishes_of(run, prefer, MOST_PLACES)
    wanted = outcome_values(scores, outcome) if outcome is not None or not wishes else None
    space = space_for(scores, wishes, [lock] if isinstance(lock, str) else list(lock))
    rows = differences(wishes, scores.matrix)
    wished, kept, conflicts = order.best_effort(space, rows, explain=words.MOST_CONFLICTS)
    if wanted is None:
        values = _rounded(space, wished.values, lambda it: order.granted(space, rows[kept], it).all())
        found = _Found(values, held_out.of_wishes(space, scores.matrix, wishes, pairs))
    else:
        found = _follow(scores, space, wanted, rows[kept], wished)

    moved = sorted(np.flatnonzero(found.values != space.start), key=lambda it: -_moved(space, found.values)[it])
    changes = {space.names[it]: (float(space.start[it]), float(found.values[it])) for it in moved}
    fitted = score(run, scores.spec.set({name: value for name, (_, value) in changes.items()}))
    leads = differences(pairs, scores.matrix)
    before, after = (
        float(held_out.agreement(leads @ it.coefficients)) if wanted is None else alignment(it.returns, wanted)
        for it in (scores, fitted)
    )
    estimate = found.estimate
    aligned = Alignment(before, after, *((estimate.value, (estimate.low, estimate.high)) if estimate else (None, None)))
    clashes = [[wishes[it] for it in conflict] for conflict in conflicts]
    notes = [
        *words.conflict_notes(space, clashes, len(kept), len(wishes)),
        *(words.outcome_notes(fitted, space, wanted, aligned, MOST_EPISODES) if wanted is not None else []),
        *words.change_notes(space, found.values, aligned),
    ]
    named = [[(wish.better.name, wish.worse.name) for wish in clash] for clash in clashes]
    return Fit(fitted.spec, changes, aligned, named, notes)


def check_fittable(scores: Scores) -> None:
    if scores.run.row_kind == "iteration":
        raise RewardError(f"{scores.run.name} has training iterations, not episodes, so there is nothing to rank.")
    if not live_knobs(scores):
        raise RewardError(f"{scores.spec.source}: {words.no_live_knobs(scores.spec)}")


def space_for(scores: Scores, wishes: Sequence[Preference], lock: Sequence[str]) -> Space:
    """Measured on the ranked episodes, and on any other that a wish names."""
    named = [side.positions for side in sides_of(wishes) if not side.is_policy]
    positions = np.unique(np.concatenate([_sample(scores.run.ranked, 5 * MOST_EPISODES), *named]))
    return Space(scores, scores.matrix[positions], lock)


def _sample(among: Flags, most: int) -> Ints:
    positions = np.flatnonzero(among)
    return positions if len(positions) <= most else np.sort(np.random.default_rng(0).choice(positions, most, False))


def outcome_values(scores: Scores, name: str | None) -> Floats:
    """Each episode's outcome; NaN for one that has none or is not ranked."""
    run, spec = scores.run, scores.spec
    name = spec.model.outcome if name is None else name
    known = [*run.outcomes, *run.signals]
    if name is None:
        raise RewardError(
            f"{spec.source} names no outcome. Say what to fit to: --outcome NAME, or --prefer A B.{suggest('', known)}"
        )
    chosen = scores if name == spec.model.outcome else score(run, spec.with_choice("outcome", name))
    if chosen.outcome is None:
        raise RewardError(
            f"{run.name} has no column of numbers {quoted(name)} to be the outcome.{suggest(name, known)}"
        )
    values = np.where(run.ranked, chosen.outcome.to_numpy(dtype=np.float64), np.nan)
    present = values[np.isfinite(values)]
    if not len(present) or ranks(present).max() == 1:
        cause = "is the same in every episode" if present[1:].size else "is known for fewer than two episodes"
        raise RewardError(f"{run.name}: the outcome {quoted(name)} {cause} that can be ranked, so it gives no order.")
    return values


def _follow(scores: Scores, space: Space, wanted: Floats, rows: Floats, wished: order.Solution) -> _Found:
    positions = _sample(np.isfinite(wanted), MOST_EPISODES)
    goal = Goal(space, scores.matrix[positions], wanted[positions], rows, wished)
    hold, values = goal.best()
    reached = goal.alignment(values)
    least = reached if len(positions) <= FEW else max(reached - 0.001, goal.alignment(wished.values))
    values = _rounded(space, values, lambda it: order.granted(space, rows, it).all() and goal.alignment(it) >= least)

    def returns_without(held: Flags) -> Floats:
        return goal.returns(replace(goal, matrix=goal.matrix[~held], outcome=goal.outcome[~held]).solve(hold))

    estimate = held_out.of_outcome(scores.run, positions, goal.outcome, goal.returns(values), returns_without)
    return _Found(values, estimate)


def _rounded(space: Space, values: Floats, still_good: Callable[[Floats], object]) -> Floats:
    """`values` with as few digits as will do, and with the solver's dust swept off."""
    for digits in (3, 4, 6, 9):
        dust = 10.0**-digits * space.units
        short = np.array([float(f"{value:.{digits}g}") for value in values])
        short = np.where(np.abs(values) < dust**2 / space.units, 0.0, short)
        short = np.clip(np.where(np.abs(values - space.start) < dust, space.start, short), space.low, space.high)
        if still_good(short):
            return short
    return values


def _moved(space: Space, values: Floats) -> Floats:
    return np.asarray(np.abs(values - space.start) * space.spreads)
