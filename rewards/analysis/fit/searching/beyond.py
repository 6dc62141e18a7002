"""A fit beyond the live knobs: choose the episodes to search on, search, and check the answer on the whole run."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from rewards.analysis.fit import held_out
from rewards.analysis.fit.knobs import Movable
from rewards.analysis.fit.preferences import Preference, differences, sides_of
from rewards.analysis.fit.searching.axis import KnobAxis
from rewards.analysis.fit.searching.goal import Goal
from rewards.analysis.fit.searching.search import FEWEST_TRIED, MOST_WORK, SCAN_WORK, KnobSearch, Reached, scan_operands
from rewards.analysis.fit.searching.trials import KnobTrials, operands_above
from rewards.analysis.fit.settling import Settled
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.scoring import Scores, score

MOST_STEPS = 200_000
_MOST_EPISODES, _MOST_CURVED_EPISODES = 2000, 600
_CURVED_WORK = 12_000_000  # of one trial of all the weights
_LONGEST = 10  # times as many steps, where the fewest episodes that will do have more than `MOST_STEPS`
_FOLD_WORK = MOST_WORK / 2  # a search that took more is not repeated for each fold
_CORRECTIONS = 3


def sample_for(scores: Scores, knobs: Movable, wishes: Sequence[Preference], outcomes: Floats | None) -> Ints | None:
    """The positions of as many whole episodes as a search can afford. None if even the fewest are too long.

    Episodes that a wish names are always among them. The rest are drawn in turn from each policy that one names,
    and from those with an outcome.
    """
    run = scores.run
    most_episodes = _MOST_CURVED_EPISODES if knobs.curved else _MOST_EPISODES
    most_steps = np.inf
    if operands_above(scores, [*knobs.curved, *knobs.shapes]):
        most_steps = min(MOST_STEPS, _CURVED_WORK / max(operands_above(scores, knobs.curved), 1))
        most_steps = min(most_steps, SCAN_WORK / FEWEST_TRIED / max(scan_operands(scores, knobs.shapes), 1))

    random = np.random.default_rng(0)
    turn = np.full(run.layout.count, np.inf)  # when each episode is drawn
    others = np.flatnonzero(run.ranked if outcomes is None else np.isfinite(outcomes))
    for members in (others, *(side.positions for side in sides_of(wishes) if side.is_policy)):
        turn[members] = np.minimum(turn[members], random.permutation(len(members)))
    for side in sides_of(wishes):
        if not side.is_policy:
            turn[side.positions] = -1
    drawn = np.argsort(turn, kind="stable")[: np.isfinite(turn).sum()]
    steps = np.cumsum(run.layout.lengths[drawn])
    fewest = int((turn < held_out.FEWEST).sum())
    if steps[fewest - 1] > _LONGEST * MOST_STEPS and most_steps < np.inf:
        return None
    return np.sort(drawn[: max(fewest, min(most_episodes, int(np.searchsorted(steps, most_steps, "right"))))])


class Beyond:
    """Searches on the episodes at `positions` for knobs that grant `wishes` and follow `outcomes`.

    `by_weights` is the answer of an earlier search for the weights alone, which took `earlier_work`.

    | attribute | holds |
    |---|---|
    | `reached` | the answer on those episodes |
    | `work` | what it took, with the earlier search |
    | `was_cut_short` | whether the search ran out of work |
    | `can_hold_out` | whether it was quick enough to repeat for each fold |
    """

    def __init__(
        self,
        scores: Scores,
        knobs: Movable,
        lock: Collection[str],
        positions: Ints,
        wishes: Sequence[Preference],
        outcomes: Floats | None,
        by_weights: Settled | None = None,
        earlier_work: float = 0.0,
    ) -> None:
        self.scores, self.positions = scores, positions
        self._knobs, self._lock, self._wishes = knobs, lock, wishes
        self._trials = KnobTrials(scores, [*knobs.curved, *knobs.shapes], positions)
        self._axis = KnobAxis.maker(self._trials)
        sampled = self._on_sample(wishes)
        # A policy's mean on a sample is off by far more than a wish's margin. Most of that error can be known.
        corrections = differences(wishes, scores.matrix) - differences(sampled, scores.matrix[positions])
        outcome = None if outcomes is None else outcomes[positions]
        self._goal = Goal(sampled, outcome, corrections if corrections.any() else None)
        self._search = self._search_for(self._goal)
        self.reached = self._search.run(by_weights)
        self.work = self._search.work + earlier_work
        self.was_cut_short = self._search.is_spent()
        self.can_hold_out = self.reached.is_alone or self.work <= _FOLD_WORK

    def curved_answer(self, explain: int) -> Reached:
        """`reached` with its conflicts cut down, and solved again while a wish holds on the sample but not on all."""
        search, reached = self._search_for(self._goal), self.reached
        if reached.settled.conflicts:
            explained = search.solved(reached.moved, curved=True, explain=explain)
            reached = max(explained, reached, key=lambda it: len(it.settled.kept))
        for _ in range(0 if self._goal.corrections is None else _CORRECTIONS):
            fitted = score(self.scores.run, self.scores.spec.set(reached.knobs))
            leads = differences(self._wishes, fitted.matrix) @ fitted.coefficients
            if (leads[reached.settled.kept] > TOLERANCE).all():
                break
            errors = leads - differences(self._goal.wishes, reached.returns[:, None])[:, 0]
            reached = search.solved(reached.moved, curved=True, explain=explain, errors=errors)
        return reached

    def estimate(self, fitted: Scores, implied: Sequence[Preference]) -> held_out.Estimate | None:
        """The held-out alignment of the whole search, which is run again for each fold. `implied` as for wishes."""
        goal = self._goal
        if goal.outcome is None:
            return held_out.of_preferences(
                goal.wishes, self._on_sample(implied), lambda wishes: self._search_for(Goal(wishes, None)).run().returns
            )

        def returns_without(held: Flags) -> Floats:
            hidden = np.zeros(len(self.positions), dtype=bool)
            hidden[goal.known[held]] = True
            search = self._search_for(goal.without(hidden))
            alone = search.alone() if self.reached.is_alone else None
            return (alone or search.run()).returns[goal.known]

        known = self.positions[goal.known]
        returns = fitted.matrix[known] @ fitted.coefficients
        return held_out.of_outcome(self.scores.run, known, goal.outcome[goal.known], returns, returns_without)

    def _search_for(self, goal: Goal) -> KnobSearch:
        return KnobSearch(self._trials, self._axis, self._knobs, self._lock, goal)

    def _on_sample(self, wishes: Sequence[Preference]) -> list[Preference]:
        """The same wishes, with each side's positions among the sample's."""
        sides = {
            side: replace(side, positions=np.flatnonzero(np.isin(self.positions, side.positions)))
            for side in sides_of(wishes)
        }
        return [Preference(sides[wish.better], sides[wish.worse]) for wish in wishes]
