"""Search the knobs that are not live, where the live ones fall short.

For an outcome, each threshold and param is first tried alone, with the weights as given. Weights that were fitted
around a wrong threshold hide it, and a solve for them may take all the work that there is.

Returns jump as a threshold passes a recorded value and are flat in between, so there is no gradient to follow. Each
round tries every threshold and param over its whole range, by a quick `Promise`, and narrows the best down with
SciPy's DIRECT. For the most promising, the weights are then solved for from their start, with all that a fit keeps.
A move stays only if that answer is clearly better. Where no single move helps, DIRECT tries several together.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from rewards.analysis.fit.knobs import Movable
from rewards.analysis.fit.outcome import FEW, LOOSEST_SCALE, WORTH_LOOSENING
from rewards.analysis.fit.preferences import differences
from rewards.analysis.fit.searching import promise
from rewards.analysis.fit.searching.axis import MOST_TRIED, KnobAxis
from rewards.analysis.fit.searching.curved import CurvedSpace
from rewards.analysis.fit.searching.goal import Goal
from rewards.analysis.fit.searching.scan import BAD, KnobScan
from rewards.analysis.fit.searching.trials import Knobs, KnobTrials, operands_above
from rewards.analysis.fit.settling import Settled, settle
from rewards.analysis.fit.space import Hold, Space
from rewards.core.formula.arrays import Floats
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.scoring import Scores

MOST_WORK = 4e9  # of one search, as `KnobTrials.work` counts it
WORTH_A_KNOB = 0.02  # the least gain in `Goal.in_order` for which a threshold or param moves, short of the goal
_NOISE = 1.0  # it must also gain this × sqrt((1 - in_order²) / episodes), which is about 1.5 standard errors
SCAN_WORK = 8e8  # for a first look along every knob, at `FEWEST_TRIED` to `MOST_TRIED` values of each
FEWEST_TRIED = 4
_ALONE_WORK = 1.5e9  # after which no more knobs are narrowed down alone. It is on top of `MOST_WORK`
_ROUNDS = 12
_SOLVED = 2  # knobs in each round
_JOINT_KNOBS, _JOINT_TRIALS = 4, 150


@dataclass(frozen=True)
class Reached:
    """Where a search stands: the thresholds and params `moved`, the other knobs as `settled`, and the `returns`."""

    moved: Knobs
    settled: Settled
    returns: Floats
    is_alone: bool = False  # whether the weights were left as given, and not solved for

    @property
    def knobs(self) -> dict[str, float]:
        """Every knob that moved."""
        return {**self.moved, **self.settled.knobs}

    @property
    def is_curved(self) -> bool:
        return self.settled.space.is_curved


class KnobSearch:
    """A search for a `goal`, over the `knobs` of `trials`. After `run`, `work` is what it took."""

    def __init__(
        self,
        trials: KnobTrials,
        axis: Callable[[str, Knobs], KnobAxis],
        knobs: Movable,
        lock: Collection[str],
        goal: Goal,
    ) -> None:
        self.trials, self.knobs, self.lock, self.goal = trials, knobs, lock, goal
        self._axis = axis
        self._work_before = trials.work
        steps = int(trials.scores.run.layout.lengths[trials.positions].sum())
        affordable = SCAN_WORK / max(steps * scan_operands(trials.scores, knobs.shapes), 1)
        self._tried = int(np.clip(affordable, FEWEST_TRIED, MOST_TRIED))
        self._most_work = MOST_WORK
        self._start_scales: dict[bool, float] = {}

    @property
    def work(self) -> float:
        return self.trials.work - self._work_before

    def is_spent(self) -> bool:
        return self.work > self._most_work

    def run(self, by_weights: Settled | None = None) -> Reached:
        """One threshold or param if that reaches the goal, else the weights, and then more thresholds and params.

        `by_weights` is the answer of the weights alone, if that is known.
        """
        alone = self.alone()
        self._most_work = MOST_WORK + self.work
        if alone is not None and alone.moved and self._is_done(alone):
            return alone
        start = self._by_weights() if by_weights is None else self._taken_over(by_weights)
        if self._is_done(start) or not self.knobs.shapes:
            return start
        if alone is None or not alone.moved or not self._gains(alone, start, added=1):
            return self._extended(start)
        best = self._extended(self._best_of([alone.moved], start) or alone)
        # Weights can always gain a little on a noisy outcome. That is no reason to change them.
        is_needed = not self._grants_all(alone) or self._gains(best, alone, added=1)
        return best if is_needed else alone

    def alone(self) -> Reached | None:
        """The best move of one threshold or param, with all else as given. It is no move if none gains.

        None if there is no such knob, or no outcome: many rewards grant a wish, so none is the one to recover.
        """
        trials, goal, shapes = self.trials, self.goal, self.knobs.shapes
        if goal.outcome is None or not shapes:
            return None
        follows = promise.for_outcome(trials, goal, {}, [])
        grants = promise.for_wishes(trials, goal, self.lock, {}) if goal.wishes else None

        def rate(matrix: Floats, moved: Knobs, distance: float) -> float:
            return follows(matrix, moved, distance) + (grants(matrix, moved, 0.0) if grants else 0.0)

        scans = [
            KnobScan(trials, self._axis(name, trials.start), line, rate, {}, self._tried)
            for name, line in zip(shapes, trials.lines(trials.start, shapes), strict=True)
        ]
        moved, most_gain = {}, 0.0
        for scan in sorted(scans, key=lambda scan: -scan.coarse_gain):
            value = scan.narrowed(1e-6)
            if scan.gain(value) > most_gain:
                moved, most_gain = {scan.axis.name: value}, scan.gain(value)
            if self.work > _ALONE_WORK:
                break
        space, matrix = self._space(moved, curved=bool(self.knobs.curved))
        coefficients = space.model.at(space.start)
        is_granted = self._rows(space, matrix) @ coefficients > TOLERANCE
        kept, lost = np.flatnonzero(is_granted).tolist(), np.flatnonzero(~is_granted).tolist()
        settled = Settled(space, space.start, kept, [[index] for index in lost], Hold(), None)
        return Reached(moved, settled, matrix @ coefficients, is_alone=True)

    def _by_weights(self) -> Reached:
        """The live knobs alone if they reach the goal, else the curved ones too."""
        best = self.solved({}, curved=False)
        if self.knobs.curved and not self._is_done(best):
            curved = self.solved({}, curved=True)
            if not best.settled.space.names or self._gains(curved, best, added=1):
                return curved
        return best

    def _taken_over(self, settled: Settled) -> Reached:
        """Weights that were `settled` on other episodes, on these."""
        space, matrix = self._space({}, curved=settled.space.is_curved)
        knobs = {**self.trials.start, **settled.knobs}
        values = np.array([knobs[name] for name in space.names], dtype=np.float64)
        return Reached({}, replace(settled, space=space, values=values), matrix @ space.model.at(values))

    def _extended(self, best: Reached) -> Reached:
        """`best` with more moves of thresholds and params, for as long as they gain."""
        for _ in range(_ROUNDS):
            if self.is_spent() or (self._grants_all(best) and self.goal.in_order(best.returns) == 1):
                break
            better = self._best_of(self._single_moves(best), best)
            if better is None and not self._is_done(best):
                better = self._best_of(self._joint_move(best), best)
            if better is None:
                break
            best = better
        return self._pruned(best)

    def solved(self, moved: Knobs, *, curved: bool, explain: int = 0, errors: Floats | None = None) -> Reached:
        """The weights solved for from their start, with the thresholds and params `moved`.

        `errors` are what the whole run adds to each wish's lead on the sample, by default as at the start.
        """
        trials, goal = self.trials, self.goal
        space, matrix = self._space(moved, curved=curved)
        rows = self._rows(space, matrix, errors)
        outcome = None if goal.outcome is None else goal.outcome[goal.known]
        settled = settle(space, rows, matrix[goal.known], outcome, explain=explain)
        trials.work += promise.PROGRAM_WORK * space.programs
        return Reached(moved, settled, matrix @ space.model.at(settled.values))

    def _rows(self, space: Space, matrix: Floats, errors: Floats | None = None) -> Floats:
        """For each wish, the row that gives its lead from the coefficients of `space`."""
        goal = self.goal
        if not space.is_curved:
            return goal.rows(matrix)
        rows = differences(goal.wishes, matrix)  # its coefficients are the returns, and then 1
        if goal.corrections is not None:
            rows[:, -1] = goal.corrections @ self.trials.scores.coefficients if errors is None else errors
        return rows

    def _space(self, moved: Knobs, *, curved: bool) -> tuple[Space, Floats]:
        trials = self.trials
        if moved and curved not in self._start_scales:
            self._space({}, curved=curved)
        start_scale = self._start_scales.get(curved)
        space: Space
        if curved:
            space = CurvedSpace(trials, [*self.knobs.live, *self.knobs.curved], moved, start_scale, self.is_spent)
            matrix = np.eye(len(trials.positions), len(trials.positions) + 1)
        else:
            found = trials.matrix({**trials.start, **moved})
            assert found is not None
            space, matrix = Space(trials.scores, found, self.lock, moved, start_scale), found
        self._start_scales[curved] = space.start_scale
        return space, matrix

    def _grants_all(self, reached: Reached) -> bool:
        return not reached.settled.could_grant_more(self.goal.wishes)

    def _is_done(self, reached: Reached) -> bool:
        return self._grants_all(reached) and self.goal.is_followed(reached.returns)

    def _gains(self, new: Reached, old: Reached, added: int) -> bool:
        """Whether `new` is worth having in place of `old`, given that it moves `added` more thresholds and params."""
        if len(new.settled.kept) != len(old.settled.kept):
            return len(new.settled.kept) > len(old.settled.kept)
        if self.goal.outcome is None:
            return False
        count = len(self.goal.known)
        quality, before = (self.goal.in_order(it.returns) for it in (new, old))
        price = 0.0
        if added > 0:
            noise = _NOISE * math.sqrt((1 - quality**2) / count)
            price = added * (1e-3 if self._is_done(new) and not self._is_done(old) else max(WORTH_A_KNOB, noise))
        if _scale_factor(new) > _scale_factor(old):
            if count > FEW and _scale_factor(new) > LOOSEST_SCALE + 0.05:
                return False
            price += WORTH_LOOSENING if _scale_factor(old) == 1 and not new.is_alone else 0.0
        return quality > before + price

    def _best_of(self, moves: Sequence[Knobs], best: Reached) -> Reached | None:
        """The best answer under any of `moves`, if it gains on `best`. Of two that are as good, the earlier."""
        found = None
        for moved in moves:
            tried = self.solved(moved, curved=bool(self.knobs.curved))
            rivals = [best] if found is None else [best, found]
            if all(self._gains(tried, rival, len(tried.moved) - len(rival.moved)) for rival in rivals):
                found = tried
                if self._is_done(found):
                    break
        return found

    def _pruned(self, best: Reached) -> Reached:
        """`best` without each move that the later ones have made needless."""
        for name in list(best.moved)[:-1]:
            moved = {other: value for other, value in best.moved.items() if other != name}
            knobs = {**self.trials.start, **best.moved}
            is_allowed = self._axis(name, knobs).allows(self.trials.start[name])
            if is_allowed and self.trials.matrix({**self.trials.start, **moved}) is not None:
                without = self.solved(moved, curved=best.is_curved)
                if not self._gains(best, without, added=1):
                    best = without
        return best

    def _promise(self, best: Reached) -> tuple[promise.Promise, float]:
        """What ranks the trials, and by how much of it two count as equal. Wishes come first."""
        is_curved = bool(self.knobs.curved)
        if not self._grants_all(best):
            return promise.for_wishes(self.trials, self.goal, self.lock, best.knobs if is_curved else None), 0.01
        free = [] if is_curved else self.knobs.live
        slack = 1e-6 + (0.001 if len(self.goal.known) > FEW else 0.0)
        return promise.for_outcome(self.trials, self.goal, best.knobs, free), slack

    def _knobs_at(self, best: Reached) -> dict[str, float]:
        """The knobs that trials start from. A live one is in no feature, so its value makes no difference."""
        return {**self.trials.start, **best.knobs}

    def _single_moves(self, best: Reached) -> list[Knobs]:
        """The most promising moves of one more threshold or param, or of one that has moved."""
        rate, slack = self._promise(best)
        knobs = self._knobs_at(best)
        scans = []
        for name, line in zip(self.knobs.shapes, self.trials.lines(knobs, self.knobs.shapes), strict=True):
            if not self.is_spent():
                scans.append(KnobScan(self.trials, self._axis(name, knobs), line, rate, best.moved, self._tried))
        is_for_outcome = self._grants_all(best)
        moves = []
        for scan in sorted(scans, key=lambda scan: -scan.coarse_gain)[:_SOLVED]:
            is_new = scan.axis.name not in best.moved
            least = min(WORTH_A_KNOB, 1 - self.goal.in_order(best.returns)) / 2 if is_for_outcome and is_new else 1e-5
            if is_new and scan.coarse_gain < least / 2:
                continue
            value = scan.narrowed(slack)
            if value != scan.axis.value and scan.gain(value) > least:
                moves.append(self._changed({**best.moved, scan.axis.name: value}))
        return moves

    def _joint_move(self, best: Reached) -> list[Knobs]:
        """Where a few thresholds only help together, as the two ends of a band may: the most promising setting."""
        from scipy.optimize import Bounds, direct

        knobs = self._knobs_at(best)
        axes = [self._axis(name, knobs) for name in self.knobs.shapes]
        grids = {axis.name: grid for axis in axes if (grid := axis.coarse())}
        if not 2 <= len(grids) <= _JOINT_KNOBS or self.is_spent():
            return []
        rate, slack = self._promise(best)

        @cache
        def cost(values: tuple[float, ...]) -> float:
            moved = dict(best.moved)
            for name, value in zip(grids, values, strict=True):
                if not self._axis(name, {**knobs, **moved}).allows(value):
                    return BAD
                moved[name] = value
            tried = {**knobs, **moved}
            matrix = None if self.is_spent() or self.trials.is_pole(tried) else self.trials.matrix(tried)
            return BAD if matrix is None else -rate(matrix, moved, 0.0)

        def values_at(shares: Floats) -> tuple[float, ...]:
            return tuple(grid[int(share * len(grid))] for grid, share in zip(grids.values(), shares, strict=True))

        def cost_at(shares: Floats) -> float:
            return cost(values_at(shares))

        whole = Bounds(np.zeros(len(grids)), np.ones(len(grids)))
        found = direct(cost_at, whole, maxfun=_JOINT_TRIALS, locally_biased=False)
        present = self.trials.matrix(knobs)
        assert present is not None
        if -found.fun <= rate(present, best.moved, 0.0) + WORTH_A_KNOB:
            return []
        moved = {**best.moved, **dict(zip(grids, values_at(found.x), strict=True))}
        for name in grids:  # each goes as near to its start as it can, and to a round number
            (line,) = self.trials.lines({**knobs, **moved}, [name])
            scan = KnobScan(self.trials, self._axis(name, {**knobs, **moved}), line, rate, moved, self._tried)
            moved[name] = scan.narrowed(slack)
        return [self._changed(moved)]

    def _changed(self, moved: Knobs) -> Knobs:
        return {name: value for name, value in moved.items() if value != self.trials.start[name]}


def scan_operands(scores: Scores, names: Sequence[str]) -> int:
    """The work of one trial of each of the knobs `names`, for each step."""
    return sum(operands_above(scores, [name]) for name in names)


def _scale_factor(reached: Reached) -> float:
    """By what factor the scale has changed, either way. It is 1 while the scale counts as held."""
    ratio = reached.settled.space.scale_ratio(reached.settled.values)
    return 1.0 if abs(ratio - 1) <= 0.05 else max(ratio, 1 / max(ratio, 1e-12))
