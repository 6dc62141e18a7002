"""Fit a reward to an outcome, to preferences, or to both: its live knobs first, and others if those fall short."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from rewards.analysis.fit import held_out, words
from rewards.analysis.fit.knobs import movable
from rewards.analysis.fit.preferences import Names, Preference, preferences_of
from rewards.analysis.fit.result import Alignment, Fit
from rewards.analysis.fit.stages import MOST_EPISODES, FitQuestion, tau_of
from rewards.analysis.ranking import alignment_ceiling, ranks
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Reward

MOST_PLACES = 200  # apart in an order, for a pair to count towards its alignment


def fit(
    run: Run,
    spec: Reward | None = None,
    *,
    outcome: str | None = None,
    prefer: Iterable[Sequence[Names]] = (),
    lock: Iterable[str] = (),
) -> Fit:
    """The smallest change to the knobs of `spec`, by default the run's own, that ranks `run` as wanted.

    Each entry of `prefer` is an order, best first, of policies or else episodes: `("explorer", "farmer")`.
    A place in it may be a list of names. With `outcome`, returns follow that column as far as `prefer` allows;
    with neither, they follow the spec's outcome. `lock` names knobs to leave alone.

    Thresholds and params with a range move only if the weights alone fall short.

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
    question = FitQuestion(scores, stated, all_pairs, outcomes, [lock] if isinstance(lock, str) else list(lock))
    knobs = movable(scores, question.lock)

    answer, search_notes = question.answer(knobs)
    fitted, settled = answer.fitted, answer.settled
    changes = {name: (scores.spec.knobs[name], value) for name, value in {**answer.moved, **settled.knobs}.items()}
    # A reward that needs no change may have been fitted to these very episodes, so none of them is held out.
    aligned = _alignments(scores, fitted, outcomes, all_pairs, answer.estimate() if changes else None)
    conflicting = [[stated[index] for index in conflict] for conflict in settled.conflicts]
    can_move = bool(settled.space.names or knobs.shapes)
    notes = words.conflict_notes(conflicting, len(settled.kept), len(stated), can_move=can_move)
    if outcomes is not None:
        notes += words.outcome_notes(fitted, outcomes, aligned, MOST_EPISODES, can_move=can_move)
    if settled.could_grant_more(stated) or (outcomes is not None and words.is_poor(aligned)):
        notes += words.shortfall_notes(
            knobs, was_cut_short=not {words.CUT_SHORT, words.TOO_LONG}.isdisjoint(search_notes)
        )
    notes += [*search_notes, *words.change_notes(settled.space, settled.values)]
    if changes:
        notes += words.held_out_notes(aligned, is_withheld=answer.is_withheld)
    named = [[(pair.better.name, pair.worse.name) for pair in conflict] for conflict in conflicting]
    return Fit(fitted.spec, changes, aligned, named, words.with_lock_advice(notes, knobs))


def check_fittable(scores: Scores) -> None:
    """Raise a `RewardError` that says why, unless there are episodes to rank and a knob that a fit can move."""
    if scores.run.row_kind == "iteration":
        raise RewardError(
            f"{scores.run.name} has training iterations, not episodes, so there is nothing to rank.", code="unsupported"
        )
    if not movable(scores, unlock=True).names:
        raise RewardError(words.no_knobs(scores.spec), code="unsupported", place=scores.spec.source)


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


def _alignments(
    before: Scores,
    after: Scores,
    outcomes: Floats | None,
    preferences: Sequence[Preference],
    estimate: held_out.Estimate | None,
) -> Alignment:
    """How well each of two scorings follows `outcomes`, or with none `preferences`."""

    taus = tau_of(before, outcomes, preferences), tau_of(after, outcomes, preferences)
    ceiling = None if outcomes is None else alignment_ceiling(after.returns, outcomes)
    if estimate is None:
        return Alignment(*taus, held_out=None, interval=None, ceiling=ceiling)
    return Alignment(*taus, estimate.value, (estimate.low, estimate.high), ceiling)
