"""Weights that are not live, as under a clip or highway-env's normalisation, in the form that the solvers take.

The solvers want returns as `matrix @ model.at(values)`. Here the model gives the returns themselves, from the steps,
and the matrix is the identity. A last coefficient is always 1, for constants. The slopes are finite differences, and
the solvers linearise again as they go, as they do for products of knobs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from cachetools import LRUCache

from rewards.analysis.fit.searching.trials import Knobs, KnobTrials
from rewards.analysis.fit.space import Space, limits_of
from rewards.core.formula.arrays import Floats

_NUDGE = 1e-4  # of a knob's unit, for a slope
_FAR_STARTS = 32
_TURNED_OFF = 0.15  # the chance of each knob, in a far start
_FAR = 1.0  # a far start has each knob within this many powers of ten


class CurvedSpace(Space):
    """The knobs `names`, on the episodes of `trials` and with the thresholds `moved`.

    Once `is_spent()`, slopes are not worked out again, which soon ends a search.
    """

    is_curved = True

    def __init__(
        self,
        trials: KnobTrials,
        names: Sequence[str],
        moved: Knobs,
        start_scale: float | None,
        is_spent: Callable[[], bool],
    ) -> None:
        spec = trials.scores.spec
        knobs = {**trials.start, **moved}
        self._choose(spec, list(names), *_effects(trials, knobs, names))
        self.model = self._parts = _Parts(trials, knobs, self, is_spent)
        self._measure(spec, self.model.at(self.start)[:-1], start_scale)
        self.anchored = True  # the scale may well affect the order

    def scale(self, values: Floats) -> float:
        return float(np.abs(self._parts.of(values)).mean(axis=0).sum())

    def scale_gradient(self, values: Floats) -> Floats:
        return self._parts.derivatives(values)[1]

    def is_spent(self) -> bool:
        return self._parts.is_spent()

    def far_starts(self) -> list[Floats]:
        """Under a clip that every step reaches, all slopes are zero. These are spread widely, at about the scale."""
        return self._far_starts

    @cached_property
    def _far_starts(self) -> list[Floats]:
        random = np.random.default_rng(0)
        starts = []
        for _ in range(_FAR_STARTS):
            if not self._parts.is_spent():
                signs = np.where(self.start != 0, np.sign(self.start), random.choice([-1, 1], len(self.start)))
                values = signs * self.units * 10 ** random.uniform(-_FAR, _FAR, len(self.start))
                values *= random.uniform(size=len(values)) > _TURNED_OFF
                starts.append(self.rescaled(np.clip(values, self.low, self.high)))
        return starts


class _Parts:
    """A `Model` whose coefficients are the episodes' returns, and then 1."""

    degree = 2  # any but 1 tells a solver that its linear view is not exact

    def __init__(self, trials: KnobTrials, knobs: Knobs, space: Space, is_spent: Callable[[], bool]) -> None:
        self.is_spent = is_spent
        self._trials, self._knobs, self._space = trials, knobs, space
        self._known: LRUCache[bytes, Floats] = LRUCache(2 * _FAR_STARTS)
        self._latest: tuple[bytes, tuple[Floats, Floats]] | None = None

    def of(self, values: Floats) -> Floats:
        """Episodes × parts: what each term pays, and the adjustment."""
        key = values.tobytes()
        if key not in self._known:
            knobs = self._with(values)
            self._known[key] = _paid(self._trials, self._trials.matrix(knobs), knobs)
        return self._known[key]

    def at(self, values: Floats) -> Floats:
        return np.append(self.of(values).sum(axis=1), 1.0)

    def slopes(self, values: Floats) -> Floats:
        return self.derivatives(values)[0]

    def gradient(self, values: Floats, by_column: Floats) -> Floats:
        return by_column @ self.slopes(values)

    def derivatives(self, values: Floats) -> tuple[Floats, Floats]:
        """How fast each return changes with each knob, and how fast the scale does. Each knob is nudged inwards."""
        key = values.tobytes()
        if self._latest is None or (self._latest[0] != key and not self.is_spent()):
            space, knobs, here = self._space, self._with(values), self.of(values)
            nudges = _NUDGE * np.maximum(space.units, np.abs(values))
            nudges = np.where(values + nudges > space.high, -nudges, nudges)
            slopes, scale_slopes = np.zeros((len(here) + 1, len(values))), np.zeros(len(values))
            for index, (name, line) in enumerate(zip(space.names, self._trials.lines(knobs, space.names), strict=True)):
                value = knobs[name] + nudges[index]
                there = _paid(self._trials, line(value), {**knobs, name: value})
                slopes[:-1, index] = (there - here).sum(axis=1)
                scale_slopes[index] = (np.abs(there) - np.abs(here)).mean(axis=0).sum()
            self._latest = key, (slopes / nudges, scale_slopes / nudges)
        return self._latest[1]

    def _with(self, values: Floats) -> dict[str, float]:
        return {**self._knobs, **dict(zip(self._space.names, values.tolist(), strict=True))}


def _paid(trials: KnobTrials, matrix: Floats | None, knobs: Knobs) -> Floats:
    """Episodes × parts. Knobs under which the reward has no value pay nothing, so no solver keeps them."""
    parts = np.asarray(trials.scores.column_terms)
    paid = np.zeros((len(trials.positions), len(trials.scores.term_buckets)))
    coefficients = trials.coefficients(knobs)
    if matrix is not None and np.isfinite(coefficients).all():
        present, firsts = np.unique(parts, return_index=True)
        paid[:, present] = np.add.reduceat(matrix * coefficients, firsts, axis=1)
        trials.work += 5 * matrix.size + 50_000
    return paid


def _effects(trials: KnobTrials, knobs: Knobs, names: Sequence[str]) -> tuple[Floats, Floats, Floats]:
    """What one more of each knob adds to a return, over a long stride: its mean size, its spread and its mean.

    Where the total hides that, as a clip may, it is what the knob adds to the terms.
    """
    spec = trials.scores.spec
    terms = len(spec.model.terms)
    here = _paid(trials, trials.matrix(knobs), knobs)
    effects = np.zeros((len(here), len(names)))
    for index, (name, line) in enumerate(zip(names, trials.lines(knobs, names), strict=True)):
        stride = -knobs[name] / 2 or (1.0 if limits_of(spec, name)[1] > 0 else -1.0)
        value = knobs[name] + stride
        change = (_paid(trials, line(value), {**knobs, name: value}) - here) / stride
        effects[:, index] = max(change.sum(axis=1), change[:, :terms].sum(axis=1), key=np.std)
    effects[:, effects.std(axis=0) <= 1e-10 * np.abs(here).max(initial=0)] = 0  # rounding error
    return np.abs(effects).mean(axis=0), effects.std(axis=0), effects.mean(axis=0)
