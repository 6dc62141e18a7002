"""Knobs under which returns follow an outcome's order.

Only the order of the outcome is used. The loss is Bradley and Terry's, over pairs of episodes, with a fitted
temperature. A first pass finds the best order. Then each knob is charged log(1 + its relative change), and
goes back to where it was unless its move pays for that. The logarithm lets a weight that was far off go far.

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
_STIFFNESS = 100.0  # how firmly the scale is held.


def follow(space: Space, matrix: Floats, outcome: Floats, hold: Hold, rows: Floats, wished: Solution) -> Floats:
    """Knobs for the episodes of `matrix`, which keep `rows` at about the margins that `wished` found."""
    better, worse = _pairs(outcome)
    if not len(better) or not space.names:
        return wished.values
    search = _Search(space, matrix, better, worse, hold, rows / wished.margins[:, None], wished.values)
    largest = np.argsort(-space.units * space.spreads)[:MOST_KNOBS]
    # Weights first: where one can do what a whole table of tier values could, that is the smaller change.
    if not space.is_weight.all():
        search.descend(largest[space.is_weight[largest]], steps=15)
    search.descend(largest, steps=30)
    search.charge = _CHARGE / float(np.clip(len(matrix), *_COUNTED))
    for steps in (6, 4):
        search.descend(np.flatnonzero(search.values != space.start), steps)
        search.prune()
    return search.values


def _pairs(outcome: Floats) -> tuple[Ints, Ints]:
    """Episodes with a better and a worse outcome: all such pairs, or an even draw of them, sorted by the better."""
    rank = ranks(-outcome)
    ends = np.cumsum(rank - 1)
    drawn = np.sort(np.random.default_rng(0).choice(ends[-1], min(ends[-1], MOST_PAIRS), replace=False))
    better = np.searchsorted(ends, drawn, side="right")
    return better, np.argsort(rank, kind="stable")[drawn - (ends - rank + 1)[better]]


class _Search:
    def __init__(
        self, space: Space, matrix: Floats, better: Ints, worse: Ints, hold: Hold, rows: Floats, values: Floats
    ) -> None:
        self.space, self.better, self.worse, self.hold, self.rows = space, better, worse, hold, rows
        self.matrix = matrix - matrix.mean(axis=0)
        self.values, self.sharpness = values, 1 / space.spread
        self.charge = 0.0

    def cost(self, values: Floats, sharpness: float, stiffness: float = _STIFFNESS) -> float:
        """The loss counts by its logarithm, which makes a near-perfect order worth perfecting."""
        change = np.log1p(np.abs(values - self.space.start) / self.space.units).sum()
        loss = _loss(self.leads(sharpness * (self.matrix @ self.space.model.at(values))))
        return math.log(loss) + stiffness * self.slip(values) ** 2 + self.charge * float(change)

    def leads(self, returns: Floats) -> Floats:
        return np.asarray(returns.take(self.better) - returns.take(self.worse))

    def slip(self, values: Floats) -> float:
        """How far the scale is from where it may be."""
        ratio = self.space.scale(values) / self.space.start_scale if self.space.start_scale else 1.0
        return ratio - min(max(ratio, 1 / self.hold.scale), self.hold.scale)

    def room(self, values: Floats) -> Floats:
        """What must stay at or above zero: the wishes' margins and the tiers' order."""
        rises = self.space.rises(values) if self.hold.tiers else np.zeros(0)
        return np.concatenate([self.rows @ self.space.model.at(values) - 1, rises])

    def descend(self, moving: Ints, steps: int) -> None:
        space, best = self.space, self.cost(self.values, self.sharpness)
        for _ in range(steps * bool(len(moving))):
            step, before = self.step(moving), best
            for share in 0.5 ** np.arange(8):
                values = self.values.copy()
                values[moving] += share * step[:-1]
                # Products of knobs bend the scale more than the step foresaw. Weights that have moved make up for it.
                growth = max(0.5, 1 + self.slip(values) - (1 - share) * self.slip(self.values))
                values = np.where(space.is_weight & (values != space.start), values / growth, values)
                values, sharpness = (
                    np.clip(values, space.low, space.high),
                    self.sharpness * (1 + share * step[-1]) * growth,
                )
                if (worth := self.cost(values, sharpness)) < best:
                    best, self.values, self.sharpness = worth, values, sharpness
                    break
            if before - best < (2e-3 if self.charge or best < -1 else 2e-4):
                return

    def step(self, moving: Ints) -> Floats:
        """The change to the `moving` knobs, and last the relative one to the sharpness, that the curvature suggests."""
        from scipy.sparse import csr_array

        space, values, count = self.space, self.values, len(self.matrix)
        slopes = space.model.slopes(values)[:, moving]
        # Each variable is in units that move the returns about as much as they are spread.
        spread = float((self.matrix @ space.model.at(values)).std()) or space.spread
        size = spread / np.maximum(space.spreads, 1e-3 * space.effects)[moving]
        effects = self.sharpness * (self.matrix @ np.column_stack([slopes * size, space.model.at(values)]))
        leads = self.leads(effects[:, -1])
        wrong = 1 / (1 + np.exp(np.clip(leads, -30, 30)))
        total = len(leads) * _loss(leads)
        gradient = (np.bincount(self.worse, wrong, count) - np.bincount(self.better, wrong, count)) @ effects / total
        # The pairs' curvature is a graph's Laplacian, so there is no need for a row of effects for each pair.
        bend = wrong * (1 - wrong) / total
        links = csr_array((bend, self.worse, np.searchsorted(self.better, np.arange(count + 1))), (count, count))
        degrees = np.bincount(self.better, bend, count) + np.bincount(self.worse, bend, count)
        half = effects.T @ (degrees[:, None] / 2 * effects - links @ effects)
        curvature = half + half.T

        if space.start_scale and (self.hold.scale == 1 or self.slip(values)):
            pull = np.append(space.scale_gradient(values)[moving] * size / space.start_scale, 0.0)
            gradient += 2 * _STIFFNESS * self.slip(values) * pull
            curvature += 2 * _STIFFNESS * np.outer(pull, pull)
        # The charge is met by the parabola that touches it here and has its least at no change.
        change, units = (values - space.start)[moving], space.units[moving]
        springs = self.charge / (units + np.abs(change)) / np.maximum(np.abs(change), 1e-3 * units)
        gradient[:-1] += springs * change * size
        curvature += np.diag(np.append(springs * size**2, 0.0) + 1e-4 + 1e-8 * curvature.diagonal())

        limits = np.vstack([self.rows @ slopes, space.stairs[:, moving] if self.hold.tiers else slopes[:0]]) * size
        low, high = (np.append((it - values)[moving] / size, end) for it, end in ((space.low, -0.5), (space.high, 3)))
        box = np.eye(len(gradient))
        normals = np.vstack([np.column_stack([limits, np.zeros(len(limits))]), box, -box])
        levels = np.concatenate([np.minimum(-self.room(values), 0), low, -high])
        finite = np.isfinite(levels)
        step = _quadratic_program(curvature, gradient, normals[finite], levels[finite])
        return np.append(step[:-1] * size, step[-1])

    def prune(self) -> None:
        """Turn off each knob that is as good as off, and put back each whose move is not worth its charge."""
        space, best = self.space, self.cost(self.values, self.sharpness, _STIFFNESS / 10)
        faint = np.abs(self.values) < 0.05 * np.abs(space.start)
        floor = np.minimum(self.room(self.values), 0) - 0.01
        zeros = np.clip(0.0, space.low, space.high)
        trials: list[tuple[list[int], Floats, float]] = [
            *(([knob], zeros, 0.1) for knob in np.flatnonzero(faint).tolist()),
            (np.flatnonzero(~space.is_weight).tolist(), space.start, 0.5),  # together, as tiers must keep their order
            *(([knob], space.start, 0.5) for knob in range(len(zeros))),
        ]
        for knobs, targets, slack in trials:
            values = self.values.copy()
            values[knobs] = targets[knobs]
            if (values != self.values).any() and (self.room(values) >= floor).all():
                worth = self.cost(values, self.sharpness, _STIFFNESS / 10)
                if worth < best + slack * self.charge:
                    best, self.values = worth, values


def _loss(leads: Floats) -> float:
    """The mean of log(1 + exp(-lead))."""
    total = np.log(1 + np.exp(-np.minimum(np.abs(leads), 30))).sum() - np.minimum(leads, 0).sum()
    return float(total) / len(leads) + _LEAST_LOSS


def _quadratic_program(curvature: Floats, gradient: Floats, normals: Floats, levels: Floats) -> Floats:
    """The least of x·curvature·x / 2 + gradient·x with normals·x >= levels, which x = 0 must satisfy.

    In coordinates where the curvature is the identity this is Lawson and Hanson's least-distance problem.
    """
    from scipy.optimize import nnls

    try:
        whiten = np.linalg.inv(np.linalg.cholesky(curvature)).T
        free = -whiten @ (gradient @ whiten)
        table = np.column_stack([normals @ whiten, levels - normals @ free])
        table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-300)
        target = np.append(np.zeros(len(free)), 1.0)
        residual = nnls(table.T, target, maxiter=20 * len(table))[0] @ table - target
    except (RuntimeError, np.linalg.LinAlgError):  # no step is safe: the search ends where it stands
        return np.zeros(len(gradient))
    return np.asarray(free - whiten @ residual[:-1] / residual[-1] if residual[-1] < -1e-14 else 0 * free)
