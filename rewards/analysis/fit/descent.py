"""Knobs under which returns follow an outcome's order.

Only the order of the outcome is used. The loss is Bradley and Terry's, over pairs of a better and a worse episode,
with a fitted sharpness (the inverse of a temperature):

    loss = the mean of log(1 + exp(-lead)),   where lead = sharpness · (the better's return - the worse's)
    cost = log(loss) + stiffness · (the scale's slip)² + charge · Σ log(1 + |value - start| / unit)

A first pass, with no charge, finds the best order. Then each knob goes back to where it was unless its move pays
for its charge. The logarithm in the charge lets a weight that was far off go far, and that of the loss makes a
near-perfect order worth perfecting.

The steps are Gauss-Newton, since terms are correlated and of very unlike sizes. Each is a quadratic program
within the limits, which SciPy's NNLS solves.
"""

from __future__ import annotations

import math

import numpy as np

from rewards.analysis.fit.order import Solution
from rewards.analysis.fit.space import Hold, Space
from rewards.analysis.ranking import ranks
from rewards.core.formula.arrays import Floats, Ints

MOST_PAIRS = 5000
MOST_KNOBS = 200  # those that spread the returns most; a step's work grows with the cube of their number
_CHARGE = 2.5  # in log-likelihood, so that fewer episodes move fewer knobs
_COUNTED = (50, 200)  # episodes; with more, ever smaller gains would be worth a change
_LEAST_LOSS = 1e-3  # an order that is this good needs no more change
_STIFFNESS = 100.0  # how firmly the scale is held


def follow(space: Space, matrix: Floats, outcome: Floats, hold: Hold, rows: Floats, granting: Solution) -> Floats:
    """Knobs under which the episodes of `matrix` are paid in the order of `outcome`, as far as can be.

    The search starts from `granting`, and keeps the preferences `rows` at about the margins that it found.
    """
    better, worse = ordered_pairs(outcome)
    if not len(better) or not space.names:
        return granting.values
    descent = _Descent(space, matrix, better, worse, hold, rows / granting.margins[:, None], granting.values)
    largest = np.argsort(-space.units * space.spreads)[:MOST_KNOBS]
    # Weights first: where one can do what a whole table of tier values could, that is the smaller change.
    if not space.is_weight.all():
        descent.descend(largest[space.is_weight[largest]], steps=15)
    descent.descend(largest, steps=30)
    descent.charge = _CHARGE / float(np.clip(len(matrix), *_COUNTED))
    for steps in (6, 4):
        descent.descend(np.flatnonzero(descent.values != space.start), steps)
        descent.prune()
    return descent.values


def ordered_pairs(outcome: Floats, most: int = MOST_PAIRS) -> tuple[Ints, Ints]:
    """Episodes with a better and a worse outcome: all such pairs, or an even draw of them, sorted by the better."""
    # The pairs are numbered without being listed: first those that episode 0 wins, then those of episode 1…
    beats = ranks(-outcome) - 1  # how many episodes each one beats
    ends = np.cumsum(beats)
    starts = ends - beats
    pair_count = ends[-1]
    drawn = np.sort(np.random.default_rng(0).choice(pair_count, min(pair_count, most), replace=False))
    better = np.searchsorted(ends, drawn, side="right")
    worst_first = np.argsort(beats, kind="stable")
    return better, worst_first[drawn - starts[better]]


class _Descent:
    """A search that stands at the knobs `values` and a `sharpness`. `rows` are preferences whose leads should be 1."""

    def __init__(
        self, space: Space, matrix: Floats, better: Ints, worse: Ints, hold: Hold, rows: Floats, values: Floats
    ) -> None:
        self.space = space
        self.matrix = matrix - matrix.mean(axis=0)
        self.better, self.worse = better, worse
        self.hold = hold
        self.rows = rows
        self.values = values
        self.sharpness = 1 / space.spread
        self.charge = 0.0

    def descend(self, moving: Ints, steps: int) -> None:
        """Move the knobs at the indices `moving` for up to `steps` steps, or until the cost hardly falls."""
        if not len(moving):
            return
        cost = self._cost(self.values, self.sharpness)
        for _ in range(steps):
            before = cost
            cost = self._line_search(moving, self._step(moving), before)
            least_gain = 2e-3 if self.charge or cost < -1 else 2e-4
            if before - cost < least_gain:
                return

    def prune(self) -> None:
        """Turn off each knob that is as good as off, and put back each whose move is not worth its charge."""
        space = self.space
        stiffness = _STIFFNESS / 10
        cost = self._cost(self.values, self.sharpness, stiffness)
        least_room = np.minimum(self._room(self.values), 0) - 0.01
        faint = np.flatnonzero(np.abs(self.values) < 0.05 * np.abs(space.start)).tolist()
        off = np.clip(0.0, space.low, space.high)
        # Each trial is some knobs, where they would go, and how much the cost may rise for it, in charges.
        trials: list[tuple[list[int], Floats, float]] = [
            *(([knob], off, 0.1) for knob in faint),
            (np.flatnonzero(~space.is_weight).tolist(), space.start, 0.5),  # together, as tiers must keep their order
            *(([knob], space.start, 0.5) for knob in range(len(space.names))),
        ]
        for knobs, targets, allowed_rise in trials:
            values = self.values.copy()
            values[knobs] = targets[knobs]
            if (values != self.values).any() and (self._room(values) >= least_room).all():
                trial_cost = self._cost(values, self.sharpness, stiffness)
                if trial_cost < cost + allowed_rise * self.charge:
                    cost = trial_cost
                    self.values = values

    def _cost(self, values: Floats, sharpness: float, stiffness: float = _STIFFNESS) -> float:
        change = np.log1p(np.abs(values - self.space.start) / self.space.units).sum()
        loss = _loss(self._leads(sharpness * (self.matrix @ self.space.model.at(values))))
        return math.log(loss) + stiffness * self._slip(values) ** 2 + self.charge * float(change)

    def _leads(self, returns: Floats) -> Floats:
        """For each pair, the better episode's return less the worse one's."""
        return np.asarray(returns.take(self.better) - returns.take(self.worse))

    def _slip(self, values: Floats) -> float:
        """How far the scale is above what the hold allows, or if negative below it."""
        ratio = self.space.scale_ratio(values)
        return ratio - min(max(ratio, 1 / self.hold.scale), self.hold.scale)

    def _room(self, values: Floats) -> Floats:
        """What must stay at or above zero: each preference's lead over its margin, then the held tiers' rises."""
        rises = self.space.rises(values) if self.hold.tiers else np.zeros(0)
        return np.concatenate([self.rows @ self.space.model.at(values) - 1, rises])

    def _line_search(self, moving: Ints, step: Floats, cost: float) -> float:
        """Take the first of `step`, half of it, a quarter… that lowers `cost`, if any does. Gives the cost after."""
        space = self.space
        for share in 0.5 ** np.arange(8):
            values = self.values.copy()
            values[moving] += share * step[:-1]
            # Products of knobs bend the scale more than the step foresaw. Weights that have moved make up for it.
            growth = max(0.5, 1 + self._slip(values) - (1 - share) * self._slip(self.values))
            values = np.where(space.is_weight & (values != space.start), values / growth, values)
            values = np.clip(values, space.low, space.high)
            sharpness = self.sharpness * (1 + share * step[-1]) * growth
            trial_cost = self._cost(values, sharpness)
            if trial_cost < cost:
                self.values, self.sharpness = values, sharpness
                return trial_cost
        return cost

    def _step(self, moving: Ints) -> Floats:
        """The Gauss-Newton step: the change to each of the `moving` knobs, and last the relative one to the sharpness.

        It is solved for in variables that each move the returns about as much as they are spread. One more of a
        variable is `stride` more of its knob.
        """
        space = self.space
        space.programs += 1
        coefficients = space.model.at(self.values)
        slopes = space.model.slopes(self.values)[:, moving]
        spread = float((self.matrix @ coefficients).std()) or space.spread
        stride = spread / np.maximum(space.spreads, 1e-3 * space.effects)[moving]
        effects = self.sharpness * (self.matrix @ np.column_stack([slopes * stride, coefficients]))
        gradient, curvature = self._loss_derivatives(effects)

        slip = self._slip(self.values)
        if space.start_scale and (self.hold.scale == 1 or slip):
            slip_slopes = np.append(space.scale_gradient(self.values)[moving] * stride / space.start_scale, 0.0)
            gradient += 2 * _STIFFNESS * slip * slip_slopes
            curvature += 2 * _STIFFNESS * np.outer(slip_slopes, slip_slopes)

        # The charge is met by the parabola that touches it here and has its least at no change.
        change = (self.values - space.start)[moving]
        units = space.units[moving]
        springs = self.charge / (units + np.abs(change)) / np.maximum(np.abs(change), 1e-3 * units)
        gradient[:-1] += springs * change * stride
        # The two small terms damp the step, and keep the curvature positive definite.
        curvature += np.diag(np.append(springs * stride**2, 0.0) + 1e-4 + 1e-8 * curvature.diagonal())

        step = _quadratic_program(curvature, gradient, *self._step_limits(moving, slopes, stride))
        return np.append(step[:-1] * stride, step[-1])

    def _loss_derivatives(self, effects: Floats) -> tuple[Floats, Floats]:
        """The gradient of log(loss), and its Gauss-Newton curvature.

        `effects` is episodes × variables: how fast each sharpened return changes with each. The last variable is the
        relative change in sharpness, so its column is those returns themselves.
        """
        from scipy.sparse import csr_array

        count = len(self.matrix)
        leads = self._leads(effects[:, -1])
        chance_wrong = 1 / (1 + np.exp(np.clip(leads, -30, 30)))
        total_loss = len(leads) * _loss(leads)
        by_episode = np.bincount(self.worse, chance_wrong, count) - np.bincount(self.better, chance_wrong, count)
        gradient = by_episode @ effects / total_loss
        # The pairs' curvature is a graph's Laplacian, so there is no need for a row of effects for each pair.
        weights = chance_wrong * (1 - chance_wrong) / total_loss
        links = csr_array((weights, self.worse, np.searchsorted(self.better, np.arange(count + 1))), (count, count))
        degrees = np.bincount(self.better, weights, count) + np.bincount(self.worse, weights, count)
        half = effects.T @ (degrees[:, None] / 2 * effects - links @ effects)
        return gradient, half + half.T

    def _step_limits(self, moving: Ints, slopes: Floats, stride: Floats) -> tuple[Floats, Floats]:
        """Normals and levels, with `normals @ step >= levels` for a step that may be taken.

        Such a step takes no more room than there is, keeps each knob within its limits, and changes the sharpness by
        a factor between 0.5 and 4.
        """
        space = self.space
        room_slopes = self.rows @ slopes
        if self.hold.tiers:
            room_slopes = np.vstack([room_slopes, space.stairs[:, moving]])
        room_normals = np.column_stack([room_slopes * stride, np.zeros(len(room_slopes))])
        low = np.append((space.low - self.values)[moving] / stride, -0.5)
        high = np.append((space.high - self.values)[moving] / stride, 3)
        axes = np.eye(len(low))
        normals = np.vstack([room_normals, axes, -axes])
        levels = np.concatenate([np.minimum(-self._room(self.values), 0), low, -high])
        finite = np.isfinite(levels)
        return normals[finite], levels[finite]


def _loss(leads: Floats) -> float:
    """The mean of log(1 + exp(-lead)), in a form that can't overflow, plus `_LEAST_LOSS`."""
    total = np.log(1 + np.exp(-np.minimum(np.abs(leads), 30))).sum() - np.minimum(leads, 0).sum()
    return float(total) / len(leads) + _LEAST_LOSS


def _quadratic_program(curvature: Floats, gradient: Floats, normals: Floats, levels: Floats) -> Floats:
    """The x with the least x·curvature·x / 2 + gradient·x among those with normals·x >= levels, as x = 0 must be.

    In coordinates where the curvature is the identity this is Lawson and Hanson's least-distance problem.
    """
    from scipy.optimize import nnls

    try:
        whiten = np.linalg.inv(np.linalg.cholesky(curvature)).T
        unconstrained = -whiten @ (gradient @ whiten)
        constraints = np.column_stack([normals @ whiten, levels - normals @ unconstrained])
        constraints /= np.maximum(np.linalg.norm(constraints, axis=1, keepdims=True), 1e-300)
        target = np.append(np.zeros(len(unconstrained)), 1.0)
        multipliers, _ = nnls(constraints.T, target, maxiter=20 * len(constraints))
    except (RuntimeError, np.linalg.LinAlgError):  # no step is safe: the search ends where it stands
        return np.zeros(len(gradient))
    residual = multipliers @ constraints - target
    feasible = residual[-1] < -1e-14
    if not feasible:
        return 0 * unconstrained
    return np.asarray(unconstrained - whiten @ residual[:-1] / residual[-1])
