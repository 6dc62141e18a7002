"""Split a reward into a sum of products: coefficient(knobs) × feature(signals).

Features are summed per episode once. After that, moving a knob that is only in coefficients costs one
matrix-vector product, which the browser can do on every frame of a drag.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rewards.core.formula.arrays import Floats, constant
from rewards.core.formula.nodes import ONE, ZERO, Node, add, const, every, knob, mul, node, only
from rewards.core.spec.program import Program
from rewards.core.spec.schema import ADJUSTMENT

MAX_PRODUCTS = 4096  # a larger expansion stays one feature, which is slower but just as right
_MAX_IN_ALL = 50_000  # products made for a whole reward. What comes after them stays whole
_MAX_FEATURE_DEPTH = 200  # each factor of a product puts its feature a level deeper
_MAX_MULTIPLIERS = 32  # knobs and factors in one product
_MINUS = const(-1)


@dataclass(frozen=True)
class Product:
    """factors × knobs × feature. Only the feature differs from row to row."""

    factors: tuple[Node, ...] = ()  # the same on every row, and not polynomial in the knobs they name
    knobs: tuple[str, ...] = ()
    feature: Node = ONE

    def times(self, other: Product) -> Product:
        return Product(self.factors + other.factors, self.knobs + other.knobs, mul(self.feature, other.feature))

    def with_feature(self, feature: Node) -> Product:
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
        """For each column, the index of its part."""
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
        """The knobs that are not live: the reward is not a polynomial in them, so the browser can't move them alone."""
        factors = (factor for _, product in self.products for factor in product.factors)
        return frozenset(self.feature_knobs).union(*(factor.knobs for factor in factors))

    def monomials(self, knobs: Mapping[str, float]) -> list[tuple[int, float, list[str]]]:
        """Each product as its column, a constant and the live knobs to multiply that by."""
        result = []
        for column, product in self.products:
            fixed = math.prod(knobs[name] for name in product.knobs if name in self.fixed_knobs)
            live = [name for name in product.knobs if name not in self.fixed_knobs]
            result.append((column, _scale(product, knobs) * fixed, live))
        return result

    def coefficients(self, knobs: Mapping[str, float]) -> Floats:
        """What to multiply each column by, at these knob values."""
        result = [0.0] * len(self.column_parts)
        for column, product in self.products:
            result[column] += _scale(product, knobs) * math.prod(knobs[name] for name in product.knobs)
        return np.array(result)


def plan_for(program: Program, knobs: Mapping[str, float]) -> ScoringPlan:
    """The program as parts and products. It is kept on the program, and holds for nearly all knob values."""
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
    expand = _Splitter().whole if split else _unsplit
    parts = []
    for term in program.terms:
        if term.muted:
            parts.append(Part(term.name, term.bucket, (), ZERO))
            continue
        products, missing = _masked(expand(term.formula), term.when, term.active)
        weighted = tuple(Product(knobs=(term.name,)).times(product) for product in products)
        parts.append(Part(term.name, term.bucket, weighted, missing))
    total = program.total({part.name: add(*map(Product.as_node, part.products)) for part in parts})
    if total is not None:
        # The adjustment is the total less every term.
        products, missing = _masked(expand(total), ONE, ONE)
        products += [Product((_MINUS,)).times(product) for part in parts for product in part.products]
        parts.append(Part(ADJUSTMENT, ADJUSTMENT, tuple(products), missing))
    plan = program.cache["plan", split] = ScoringPlan(tuple(parts))
    return plan


def _unsplit(item: Node) -> list[Product]:
    return [Product(feature=item)]


def _masked(products: list[Product], when: Node, active: Node) -> tuple[list[Product], Node]:
    """Zero the products together wherever the term is inactive or one of them has no value. Also `Part.missing`."""
    features = dict.fromkeys(product.feature for product in products if product.feature is not ONE)
    complete = every(*(node("finite", feature) for feature in features))
    valid = every(active, complete)
    missing = node("or", node("not", node("finite", when)), every(active, node("not", complete)))
    return [product.with_feature(only(valid, product.feature)) for product in products], missing


class _Splitter:
    """Multiplies expressions out, by the laws of arithmetic and of branches.

    It needs no rule for a function: a call is one feature, or one factor if it reads no row.
    """

    def __init__(self) -> None:
        self.done: dict[Node, list[Product]] = {}
        self.made = 0  # products, counting those on the way to others

    def whole(self, root: Node) -> list[Product]:
        """`split` for a term or the total, which gets copies of its own of the products that it shares."""
        products = self.split(root)
        self.made += len(products)
        return products if self.made <= _MAX_IN_ALL or len(products) == 1 else _as_one(root)

    def split(self, item: Node) -> list[Product]:
        """Products that add up to `item`."""
        if item not in self.done:
            products = self.expand(item) if item.knobs and self.made <= _MAX_IN_ALL else None
            self.made += len(products or ())
            if products is None or not _is_small(products):
                products = _as_one(item)
            self.done[item] = products
        return self.done[item]

    def expand(self, item: Node) -> list[Product] | None:
        """None if no law applies."""
        match item.op, item.args:
            case "knob", ():
                return [Product(knobs=(item.data,))]
            case "add", operands:
                return [product for operand in operands for product in self.split(operand)]
            case "neg", (operand,):
                return self.multiply([_MINUS, operand])
            case "mul", operands:
                return self.multiply(operands)
            case "div", (dividend, divisor) if divisor.varies:
                return self.with_features(dividend, lambda feature: node("div", feature, divisor))
            case "div", (dividend, divisor):
                inverse = Product(factors=(node("div", ONE, divisor),))
                return [product.times(inverse) for product in self.split(dividend)]
            # Not (x - k) ** 2: multiplied out, it would lose its precision when x is large and near k.
            case "pow", (base, Node(op="const", data=1 | 2 | 3 | 4 as exponent)) if not base.varies:
                return self.multiply([base for _ in range(int(exponent))])
            case "where", (test, a, b) if a.knobs or b.knobs:
                if_true = self.with_features(a, lambda feature: node("where", test, feature, ZERO))
                if_false = self.with_features(b, lambda feature: node("where", test, ZERO, feature))
                return if_true + if_false
            case "pick", (index, *values):
                return [
                    Product(knobs=(value.data,), feature=node("eq", index, const(row)))
                    for row, value in enumerate(values)
                ]
        return None

    def with_features(self, item: Node, change: Callable[[Node], Node]) -> list[Product]:
        return [product.with_feature(change(product.feature)) for product in self.split(item)]

    def multiply(self, factors: Sequence[Node]) -> list[Product] | None:
        """None if the result would be too large."""
        result = [Product()]
        for factor in map(self.split, factors):
            if len(result) * len(factor) > MAX_PRODUCTS or self.made > _MAX_IN_ALL:
                return None
            result = [left.times(right) for left in result for right in factor]
            self.made += len(result) - 1
            if not _is_small(result):
                return None
        return result


def _as_one(item: Node) -> list[Product]:
    return [Product(feature=item) if item.varies else Product(factors=(item,))]


def _is_small(products: list[Product]) -> bool:
    if len(products) > MAX_PRODUCTS:
        return False
    return all(
        len(product.knobs) + len(product.factors) <= _MAX_MULTIPLIERS and product.feature.depth <= _MAX_FEATURE_DEPTH
        for product in products
    )
