"""Compare what two things pay on every step, without going back to the steps when only a weight has moved.

A payment is a sum of coefficient × feature. Two payments are compared in three ways, the cheapest first: the
features that they share cancel; what is left must add up to nothing in each episode, whose sums are cached; and
only if it does are the steps read.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rewards.core.cache import Cache
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import Node, add, const, mul, node, only, signal, with_knobs
from rewards.core.run.columns import HUNTED_KEY
from rewards.core.run.pooling import PooledRun
from rewards.core.run.reduction import Query
from rewards.core.scoring.match.own import first_rewards, rounding_unit
from rewards.core.scoring.products import plan_for
from rewards.core.spec.spec import Spec

if TYPE_CHECKING:
    from rewards.core.scoring.scoring import Scores

Payment = dict[Node, float]  # each feature, with a coefficient that is not 0
# Of the sizes being compared. Signals are often logged in float32, and a difference or an exponent magnifies that.
TOLERANCE = 1e-5
_FIRST_EPISODES = 1000  # which settle most comparisons, however many the run has
_PLAINLY_APART = 100 * TOLERANCE
_FEWEST_ROUNDED_VALUES = 20  # a reward of fewer distinct values is made of round constants, and was not rounded


def column_payment(column: str) -> Payment:
    """A column's values, with 0 where one is missing."""
    return {only(node("finite", signal(column)), signal(column)): 1.0}


def payments_of(spec: Spec, knobs: Mapping[str, float]) -> dict[str, Payment]:
    """What each term of `spec`, and its adjustment, pays. The features hold when they are evaluated under `knobs`."""
    plan = plan_for(spec.program, spec.knobs)
    coefficients = iter(plan.coefficients(spec.knobs).tolist())

    def portable(feature: Node) -> Node:
        same_knobs = all(knobs.get(name) == spec.knobs[name] for name in feature.knobs)
        return feature if same_knobs else with_knobs(feature, spec.knobs)

    return {
        part.name: added([{portable(feature): next(coefficients)} for feature in part.features]) for part in plan.parts
    }


def added(payments: Iterable[Payment]) -> Payment:
    """Their sum."""
    total: Payment = {}
    for payment in payments:
        for feature, coefficient in payment.items():
            total[feature] = total.get(feature, 0.0) + coefficient
    return {feature: coefficient for feature, coefficient in total.items() if coefficient}


def scaled(payment: Payment, factor: float) -> Payment:
    """It is rounded, so that one payment reached by two routes gives one cache key."""
    return {feature: float(f"{coefficient * factor:.10g}") for feature, coefficient in payment.items()}


def difference(paid: Payment, logged: Payment) -> Payment:
    """`paid` less `logged`, without the features that both have at one coefficient."""
    left = added([paid, {feature: -coefficient for feature, coefficient in logged.items()}])
    return {feature: value for feature, value in left.items() if abs(value) > 1e-9 * abs(logged.get(feature, 0.0))}


class PaymentSums:
    """Sums and comparisons of payments on the run of some scores, under those scores' knobs and discount."""

    def __init__(self, scores: Scores) -> None:
        self.run = scores.run
        self._knobs = scores.spec.knobs
        self.findings = self.run.cached("match findings", lambda: Cache(entries=8192, budget=64 * 2**20), lambda _: 0)
        features = [feature for part in scores.plan.parts for feature in part.features]
        self._sums: dict[Node, Floats] = dict(zip(features, scores.matrix.T, strict=False))

    def key(self, *payments: Payment) -> Hashable:
        """What to keep a finding about these payments under, in `findings`."""
        knobs = {"discount"}.union(*(feature.knobs for payment in payments for feature in payment))
        return *(tuple(payment.items()) for payment in payments), *(self._knobs[name] for name in sorted(knobs))

    def fetch(self, payments: Iterable[Payment]) -> None:
        """Sum all their features in one pass, where `of` would take a pass for each payment."""
        wanted = list({feature: None for payment in payments for feature in payment if feature not in self._sums})
        if wanted:
            answers = self.run.reduce([Query("sum", feature) for feature in wanted], self._knobs)
            self._sums.update(zip(wanted, answers, strict=True))

    def of(self, payment: Payment) -> Floats:
        """What it pays each episode."""
        self.fetch([payment])
        total = np.zeros(self.run.layout.count)
        for feature, coefficient in payment.items():
            total += coefficient * self._sums[feature]
        return total

    def measured_on(self, paid: Floats, logged: Floats) -> Ints | slice:
        """The episodes on which to say how far two differ: the log's, unless only those that a hunt added do."""
        if HUNTED_KEY not in self.run.columns:
            return slice(None)
        is_hunted = np.asarray(self.run.store.ends([HUNTED_KEY])[0].is_valid())
        if isinstance(self.run, PooledRun):
            is_hunted = np.bincount(self.run.pool_of, is_hunted) > 0
        recorded = np.flatnonzero(~is_hunted)
        return slice(None) if np.allclose(paid[recorded], logged[recorded], TOLERANCE) else recorded

    def same_in_episodes(self, paid: Payment, logged: Payment) -> bool:
        """Whether the two pay each episode the same."""
        gap = difference(paid, logged)
        if not gap:
            return True
        self.fetch([gap])
        first = np.array([coefficient * self._sums[feature][:_FIRST_EPISODES] for feature, coefficient in gap.items()])
        rounding = self._rounding(paid, logged) * self.run.layout.lengths
        if np.abs(first.sum(axis=0)).sum() > _PLAINLY_APART * np.abs(first).sum() + rounding[:_FIRST_EPISODES].sum():
            return False
        sizes = self._sizes(gap)
        allowed = TOLERANCE * (sizes + sizes.mean()) + rounding
        return bool((np.abs(self.of(gap)) <= allowed).all())

    def same_on_steps(self, pairs: Sequence[tuple[Payment, Payment]]) -> list[bool]:
        """For each (paid, logged), whether the two pay the same on every step."""
        same = [self.same_in_episodes(*pair) for pair in pairs]
        gaps = {index: difference(*pair) for index, pair in enumerate(pairs) if same[index]}
        silent = self._silent([feature for gap in gaps.values() for feature in gap])
        checks = {}
        for index, gap in gaps.items():
            firing = {feature: coefficient for feature, coefficient in gap.items() if feature not in silent}
            if len(firing) > 1:
                checks[index] = Query("peak", self._misses(firing, self._rounding(*pairs[index])))
            elif firing:  # nothing is there to cancel it
                same[index] = False
        for index, (steps_missed, _, _) in zip(checks, self.run.reduce([*checks.values()], self._knobs), strict=True):
            same[index] = not steps_missed
        return same

    def _sizes(self, payment: Payment) -> Floats:
        """For each episode, the sum of the sizes of what the payment's features pay it."""
        self.fetch([payment])
        return np.asarray(sum(np.abs(coefficient * self._sums[feature]) for feature, coefficient in payment.items()))

    def _silent(self, features: list[Node]) -> set[Node]:
        """Those that are 0 on every step."""
        doubtful = [feature for feature in dict.fromkeys(features) if not self._sums[feature].any()]
        answers = self.run.reduce([Query("peak", node("abs", feature)) for feature in doubtful], self._knobs)
        return {feature for feature, (size, _, _) in zip(doubtful, answers, strict=True) if not size}

    def _misses(self, gap: Payment, rounding: float) -> Node:
        """1 on the steps where `gap` is not nothing."""
        amounts = [mul(const(coefficient), feature) for feature, coefficient in gap.items()]
        usual_size = float(self._sizes(gap).sum()) / len(self.run.store)
        size = add(const(float(f"{usual_size:.2g}")), *(node("abs", amount) for amount in amounts))
        allowed = add(mul(const(TOLERANCE), size), const(rounding))
        return node("true", node("gt", node("abs", add(*amounts)), allowed))

    def _rounding(self, paid: Payment, logged: Payment) -> float:
        """How far apart the two can be on a step because the file rounded what only `logged` reads."""
        weights = sum(abs(coefficient) for feature, coefficient in logged.items() if feature not in paid)
        return weights * self._unit * 0.501 if weights else 0.0

    @cached_property
    def _unit(self) -> float:
        def unit() -> float:
            rewards = first_rewards(self.run)
            return rounding_unit(rewards) if len(np.unique(rewards)) >= _FEWEST_ROUNDED_VALUES else 0.0

        return self.run.cached("rounding unit", unit, lambda _: 0) if "reward" in self.run.columns else 0.0
