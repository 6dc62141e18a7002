"""Split a reward into a sum of products: coefficient(knobs) × feature(signals).

Features are summed per episode once. After that, moving a knob that is only in coefficients costs one
matrix-vector product, which the browser can do on every frame of a drag.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product as combinations

import numpy as np

from rewards.core.formula.arrays import Floats, constant
from rewards.core.formula.nodes import ONE, ZERO, Node, add, const, every, knob, mul, node, only
from rewards.core.spec.program import Program
from rewards.core.spec.schema import ADJUSTMENT

MAX_PRODUCTS = 4096  # a larger expansion stays one feature, which is slower but just as right
_MINUS = const(-1)


@dataclass(frozen=True)
class Product:
    factors: tuple[Node, ...] = ()  # the same on every row, and not polynomial in the knobs they name
    knobs: tuple[str, ...] = ()
    feature: Node = ONE

    def times(self, other: Product) -> Product:
        return Product(self.factors + other.factors, self.knobs + other.knobs, mul(self.feature, other.feature))

    def on(self, feature: Node) -> Product:
        return Product(self.factors, self.knobs, feature)

    def as_node(self) -> Node:
        return mul(*self.factors, *map(knob, self.knobs), self.feature)


@dataclass(frozen=True, eq=False)
class Part:
    """A term, or the adjustment that `total` makes."""

    name: str
    bucket: str
    products: tuple[Product, ...]
    missing: Node  # the rows where it has no value and counts as 0

    @cached_property
    def features(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(product.feature for product in self.products))


@dataclass(frozen=True, eq=False)
class ScoringPlan:
    """A reward's parts. Its matrix has one column for each feature of each part, in order."""

    parts: tuple[Part, ...]

    @cached_property
    def column_parts(self) -> list[int]:
        return [index for index, part in enumerate(self.parts) for _ in part.features]

    @cached_property
    def products(self) -> list[tuple[int, Product]]:
        """Every product, with its feature's column."""
        columns: dict[tuple[Part, Node], int] = {}
        return [
            (columns.setdefault((part, product.feature), len(columns)), product)
            for part in self.parts
            for product in part.products
        ]

    @cached_property
    def feature_knobs(self) -> tuple[str, ...]:
        """The knobs whose move means going back to the steps."""
        roots = (root for part in self.parts for root in (*part.features, part.missing))
        return tuple(sorted({"discount"}.union(*(root.knobs for root in roots))))

    @cached_property
    def fixed_knobs(self) -> frozenset[str]:
        """The knobs that are not live."""
        factors = (factor for _, product in self.products for factor in product.factors)
        return frozenset(self.feature_knobs).union(*(factor.knobs for factor in factors))

    def monomials(self, knobs: Mapping[str, float]) -> list[tuple[int, float, list[str]]]:
        """Each product as its column, a constant and the live knobs to multiply that by."""
        return [
            (
                column,
                _scale(product, knobs) * math.prod(knobs[it] for it in product.knobs if it in self.fixed_knobs),
                [name for name in product.knobs if name not in self.fixed_knobs],
            )
            for column, product in self.products
        ]

    def coefficients(self, knobs: Mapping[str, float]) -> Floats:
        result = [0.0] * len(self.column_parts)
        for column, product in self.products:
            result[column] += _scale(product, knobs) * math.prod(knobs[name] for name in product.knobs)
        return np.array(result)


def plan_for(program: Program, knobs: Mapping[str, float]) -> ScoringPlan:
    plan = _plan(program, split=True)
    # With a knob at a pole, as in x / k at k = 0, only the rows can tell which values are missing.
    finite = all(math.isfinite(_scale(product, knobs)) for _, product in plan.products if product.factors)
    return plan if finite else _plan(program, split=False)


def _scale(product: Product, knobs: Mapping[str, float]) -> float:
    return math.prod(constant(factor, knobs) for factor in product.factors)


def _plan(program: Program, *, split: bool) -> ScoringPlan:
    plan = program.cache.get(("plan", split))
    if isinstance(plan, ScoringPlan):
        return plan
    expand = _Splitter().split if split else lambda item: [Product(feature=item)]
    parts = []
    for term in program.terms:
        products, missing = ([], ZERO) if term.muted else _masked(expand(term.formula), term.when, term.active)
        weighted = tuple(Product(knobs=(term.name,)).times(product) for product in products)
        parts.append(Part(term.name, term.bucket, weighted, missing))
    total = program.total({part.name: add(*(it.as_node() for it in part.products)) for part in parts})
    if total is not None:
        products, missing = _masked(expand(total), ONE, ONE)
        products += [Product((_MINUS,)).times(product) for part in parts for product in part.products]
        parts.append(Part(ADJUSTMENT, ADJUSTMENT, tuple(products), missing))
    plan = program.cache["plan", split] = ScoringPlan(tuple(parts))
    return plan


def _masked(products: list[Product], when: Node, active: Node) -> tuple[list[Product], Node]:
    """Zero the products together wherever the term is inactive or one of them has no value."""
    features = dict.fromkeys(product.feature for product in products if product.feature is not ONE)
    whole = every(*(node("finite", feature) for feature in features))
    valid = every(active, whole)
    missing = node("or", node("not", node("finite", when)), every(active, node("not", whole)))
    return [product.on(only(valid, product.feature)) for product in products], missing


class _Splitter:
    def __init__(self) -> None:
        self.done: dict[Node, list[Product]] = {}

    def split(self, item: Node) -> list[Product]:
        if item not in self.done:
            products = self.expand(item) if item.knobs else None
            if products is None or not self.small(products):
                products = [Product(feature=item) if item.varies else Product(factors=(item,))]
            self.done[item] = products
        return self.done[item]

    @staticmethod
    def small(products: list[Product]) -> bool:
        return len(products) <= MAX_PRODUCTS and all(len(it.knobs) + len(it.factors) <= 32 for it in products)

    def expand(self, item: Node) -> list[Product] | None:
        args = item.args
        match item.op:
            case "knob":
                return [Product(knobs=(item.data,))]
            case "add":
                return [product for arg in args for product in self.split(arg)]
            case "neg":
                return self.multiply([_MINUS, *args])
            case "mul":
                return self.multiply(list(args))
            case "div" if args[1].varies:
                return [it.on(node("div", it.feature, args[1])) for it in self.split(args[0])]
            case "div":
                return [it.times(Product((node("div", ONE, args[1]),))) for it in self.split(args[0])]
            # Not (x - k) ** 2: multiplied out, it would lose its precision when x is large and near k.
            case "pow" if args[1].op == "const" and args[1].data in (1, 2, 3, 4) and not args[0].varies:
                return self.multiply([args[0]] * int(args[1].data))
            case "where" if args[1].knobs or args[2].knobs:
                taken = [it.on(node("where", args[0], it.feature, ZERO)) for it in self.split(args[1])]
                return taken + [it.on(node("where", args[0], ZERO, it.feature)) for it in self.split(args[2])]
            case "pick":
                matched = (node("eq", args[0], const(row)) for row in range(len(args) - 1))
                return [Product((), (value.data,), it) for value, it in zip(args[1:], matched, strict=True)]
        return None

    def multiply(self, factors: list[Node]) -> list[Product] | None:
        result = [Product()]
        for factor in map(self.split, factors):
            if len(result) * len(factor) > MAX_PRODUCTS:
                return None
            result = [left.times(right) for left, right in combinations(result, factor)]
            if not self.small(result):
                return None
        return result
