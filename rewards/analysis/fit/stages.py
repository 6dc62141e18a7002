"""The stages of a fit: the live knobs, then the curved ones too, then thresholds and params too.

A stage is tried only while the goal is not reached, and its answer is taken only if it is better on the whole run.

The goal is that every wish is granted, and that 99.5% of the pairs of episodes with different outcomes are in order, or
all of them on up to 40 episodes. Each stage may also move the knobs of those before it. One that runs out of work
does not keep the next from being tried.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from rewards.analysis.fit import held_out, order, words
from rewards.analysis.fit.knobs import Movable
from rewards.analysis.fit.preferences import Preference, differences, sides_of
from rewards.analysis.fit.searching.beyond import Beyond, sample_for
from rewards.analysis.fit.searching.goal import Goal
from rewards.analysis.fit.settling import Settled, settle
from rewards.analysis.fit.space import Space
from rewards.analysis.ranking import MOST_COMPARED, alignment
from rewards.analysis.sampling import some_of
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.scoring import Scores, score

MOST_EPISODES = 2 * MOST_COMPARED  # the solver sees a sample of a larger run; alignments use all of it


@dataclass(frozen=True)
class Answer:
    """The thresholds and params `moved`, the other knobs as `settled`, and the whole run's scores under them all."""

    moved: dict[str, float]
    settled: Settled
    fitted: Scores
    estimate: Callable[[], held_out.Estimate | None]  # of the way in which it was found, worked out on first use
    is_withheld: bool = False  # whether that would take too long, so that it gives None


@dataclass(frozen=True)
class FitQuestion:
    """What `fit` is asked. `implied` holds all the pairs of the `stated` orders."""

    scores: Scores
    stated: list[Preference]
    implied: list[Preference]
    outcomes: Floats | None
    lock: list[str]

    def answer(self, knobs: Movable) -> tuple[Answer, list[str]]:
        """The answer of the first stage that reaches the goal, or else the best. Also notes on the searches."""
        live = best = self._by_live_knobs({})
        notes: list[str] = []
        search: Beyond | None = None
        was_cut_short = False
        stages = [replace(knobs, shapes=[])] if knobs.curved else []
        for stage in [*stages, knobs] if knobs.shapes else stages:
            if self._is_met_by(best):
                break
            positions = sample_for(self.scores, stage, self.stated, self.outcomes)
            if positions is None:
                return best, [words.TOO_LONG]
            by_weights, work = (best.settled, search.work) if search else (None, 0.0)
            search = Beyond(self.scores, stage, self.lock, positions, self.stated, self.outcomes, by_weights, work)
            was_cut_short |= search.was_cut_short
            ranked = self.scores.run.ranked if self.outcomes is None else np.isfinite(self.outcomes)
            notes = words.search_notes(int(ranked[positions].sum()), int(ranked.sum()), was_cut_short=was_cut_short)
            found = self._found_by(search, live) if by_weights is None or search.reached.moved else None
            if found is None:
                continue
            gains = self._merit(found) > self._merit(best)
            if gains and found.moved and self._is_noise(found, best):
                notes.append(words.noise_note(found.moved))
            elif gains or (
                not found.moved and not best.settled.space.names and self._merit(found) == self._merit(best)
            ):
                best = found  # with no live knob, even an answer that gains nothing knows the conflicts better
        if was_cut_short and best.moved and self._is_met_by(best):
            notes.remove(words.CUT_SHORT)
        return best, notes

    @property
    def _positions(self) -> Ints:
        """The episodes on which the live knobs are fitted to the outcome."""
        known = np.zeros(0, dtype=np.intp) if self.outcomes is None else np.flatnonzero(np.isfinite(self.outcomes))
        return some_of(known, MOST_EPISODES)

    def _by_live_knobs(self, moved: dict[str, float], start_scale: float | None = None) -> Answer:
        """The answer in which only live knobs move, besides the thresholds and params that are already `moved`."""
        scores = self._under(moved) if moved else self.scores
        space = space_for(scores, self.stated, self.lock, start_scale)
        rows, positions = differences(self.stated, scores.matrix), self._positions
        outcome = None if self.outcomes is None else self.outcomes[positions]
        settled = settle(space, rows, scores.matrix[positions], outcome, explain=words.MOST_CONFLICTS)
        fitted = self._under({**moved, **settled.knobs})
        return Answer(moved, settled, fitted, cache(partial(self._live_estimate, settled)))

    def _found_by(self, search: Beyond, live: Answer) -> Answer | None:
        """What a search found, on the whole run. None if that is `live`."""
        moved = dict(search.reached.moved)
        if search.reached.is_curved:
            settled = search.curved_answer(words.MOST_CONFLICTS).settled
            fitted = self._under({**moved, **settled.knobs})
            settled = self._checked(settled, fitted)
        elif moved:
            fitted = self._under(moved)
            settled = self._checked(search.reached.settled, fitted)
            if settled.conflicts or not search.reached.is_alone:
                on_all = self._by_live_knobs(moved, live.settled.space.start_scale)
                settled, fitted = on_all.settled, on_all.fitted
        else:
            return None
        if not search.can_hold_out:
            return Answer(moved, settled, fitted, lambda: None, is_withheld=True)
        return Answer(moved, settled, fitted, cache(partial(search.estimate, fitted, self.implied)))

    def _is_met_by(self, answer: Answer) -> bool:
        """Whether it reaches the goal: every wish is granted, and the outcome is followed all but perfectly."""
        positions, fitted = self._positions, answer.fitted
        goal = Goal((), None if self.outcomes is None else self.outcomes[positions])
        is_followed = goal.is_followed(fitted.matrix[positions] @ fitted.coefficients)
        return is_followed and not answer.settled.could_grant_more(self.stated)

    def _merit(self, answer: Answer) -> tuple[int, float]:
        """On the whole run: the wishes granted, and then the alignment with the outcome."""
        tau = None if self.outcomes is None else alignment(answer.fitted.returns, self.outcomes)
        return len(answer.settled.kept), tau or 0.0

    def _is_noise(self, found: Answer, before: Answer) -> bool:
        """Whether `found` does no better on held-out episodes. A threshold can pick single episodes out.

        A wish about single episodes asks for just that, so it is not put to this test.
        """
        is_for_wishes = len(found.settled.kept) > len(before.settled.kept)
        if is_for_wishes and (self.outcomes is not None or not all(wish.of_policies for wish in self.stated)):
            return False
        if (estimate := found.estimate()) is None:
            return False
        seen = tau_of(before.fitted, self.outcomes, self.implied) or 0.0
        if self.outcomes is not None and estimate.value > seen:  # held out, `before` could only do worse
            return False
        rival = before.estimate() if before.settled.knobs else None
        return estimate.value <= (rival.value if rival else seen)

    def _live_estimate(self, settled: Settled) -> held_out.Estimate | None:
        matrix, space, problem = self.scores.matrix, settled.space, settled.problem
        if problem is None:

            def returns_under(wishes: list[Preference]) -> Floats:
                return matrix @ space.model.at(order.best_effort(space, differences(wishes, matrix))[0].values)

            return held_out.of_preferences(self.stated, self.implied, returns_under)

        def returns_without(held: Flags) -> Floats:
            return problem.returns(problem.without(held).solve(settled.hold))

        returns = problem.returns(settled.values)
        return held_out.of_outcome(self.scores.run, self._positions, problem.outcome, returns, returns_without)

    def _under(self, knobs: dict[str, float]) -> Scores:
        return score(self.scores.run, self.scores.spec.set(knobs))

    def _checked(self, settled: Settled, fitted: Scores) -> Settled:
        """`settled`, in which a wish that holds on a sample but not on the whole run is a conflict of its own."""
        leads = differences(self.stated, fitted.matrix) @ fitted.coefficients
        lost = [index for index in settled.kept if leads[index] <= TOLERANCE]
        kept = [index for index in settled.kept if index not in lost]
        return replace(settled, kept=kept, conflicts=[*settled.conflicts, *([index] for index in lost)])


def space_for(
    scores: Scores, preferences: Sequence[Preference], lock: Sequence[str], start_scale: float | None = None
) -> Space:
    """What a fit may change, measured on the ranked episodes and on any other that a preference names."""
    ranked = some_of(np.flatnonzero(scores.run.ranked), 5 * MOST_EPISODES)
    named = [side.positions for side in sides_of(preferences) if not side.is_policy]
    positions = np.unique(np.concatenate([ranked, *named]))
    return Space(scores, scores.matrix[positions], lock, start_scale=start_scale)


def tau_of(scores: Scores, outcomes: Floats | None, preferences: Sequence[Preference]) -> float | None:
    """How well some scores follow `outcomes`, or with none `preferences`."""
    if outcomes is None:
        return float(held_out.agreement(differences(preferences, scores.matrix) @ scores.coefficients))
    return alignment(scores.returns, outcomes)
