"""Parse a formula: a small subset of Python expressions, checked against an allow-list and never executed."""

import ast
import math
import warnings
from collections.abc import Collection
from itertools import pairwise
from typing import Protocol

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.nodes import Node, const, node

MAX_LENGTH = 2000
MAX_NESTING = 40

# Name: (fewest arguments, most or None).
FUNCTIONS: dict[str, tuple[int, int | None]] = {
    **dict.fromkeys(("abs", "exp", "log", "sqrt", "tanh", "prev", "zscore", "has"), (1, 1)),
    **dict.fromkeys(("min", "max"), (2, None)),
    **dict.fromkeys(("clip", "where"), (3, 3)),
}
_BINARY = {ast.Div: "div", ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow"}
_COMPARE = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
_HINTS = {ast.BitXor: " Use ** for a power.", ast.BitAnd: " Use 'and'.", ast.BitOr: " Use 'or'."}
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep. Move a part into a derived signal."


class Scope(Protocol):
    """What the names in a formula mean."""

    @property
    def tables(self) -> Collection[str]: ...

    def name(self, name: str) -> Node: ...

    def member(self, family: str, name: str) -> Node: ...

    def call(self, name: str, args: list[Node]) -> Node: ...


def parse(text: str, scope: Scope) -> Node:
    """The expression graph of `text`, with names resolved through `scope`."""
    if len(text) > MAX_LENGTH:
        raise RewardError(f"it has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    source = " ".join(text.split())
    if not source:
        raise RewardError("it is empty.")
    if "#" in source:
        raise RewardError("'#' is not allowed in a formula. Put the comment outside the quotes.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
    except (RecursionError, MemoryError):
        raise RewardError(_TOO_DEEP) from None
    except (SyntaxError, ValueError) as error:
        cause = getattr(error, "msg", str(error))
        if "nested" in cause:
            raise RewardError(_TOO_DEEP) from None
        offset = getattr(error, "offset", None)
        place = f"at character {offset}" if offset else "at its end"
        raise RewardError(f"can't read {quoted(source)} {place}: {cause}.") from None
    return _Builder(source, scope).build(tree.body, 0)


class _Builder:
    def __init__(self, source: str, scope: Scope) -> None:
        self.source, self.scope = source, scope

    def build(self, tree: ast.expr, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise RewardError(_TOO_DEEP)

        def sub(*children: ast.expr) -> list[Node]:
            return [self.build(child, depth + 1) for child in children]

        match tree:
            case ast.Constant(value=bool() | int() | float() as value):
                if abs(value) > 1e308 or not math.isfinite(value):
                    raise RewardError(f"the number {self.shown(tree)} is too large.")
                return const(value)
            case ast.Name(id=name):
                return self.scope.name(name)
            case ast.Attribute(value=ast.Name(id="weights" | "buckets" as family), attr=name):
                return self.scope.member(family, name)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return node("add", *self.chain(tree, (ast.Add, ast.Sub), depth))
            case ast.BinOp(op=ast.Mult()):
                return node("mul", *self.chain(tree, (ast.Mult,), depth))
            case ast.BinOp(op=op) if type(op) in _BINARY:
                return node(_BINARY[type(op)], *sub(tree.left, tree.right))
            case ast.UnaryOp(op=ast.UAdd()):
                return sub(tree.operand)[0]
            case ast.UnaryOp(op=ast.USub() | ast.Not() as op):
                return node("neg" if isinstance(op, ast.USub) else "not", *sub(tree.operand))
            case ast.BoolOp():
                return node("and" if isinstance(tree.op, ast.And) else "or", *sub(*tree.values))
            case ast.Compare() if all(type(op) in _COMPARE for op in tree.ops):
                pairs = pairwise(sub(tree.left, *tree.comparators))
                tests = [node(_COMPARE[type(op)], *pair) for op, pair in zip(tree.ops, pairs, strict=True)]
                return tests[0] if len(tests) == 1 else node("and", *tests)
            case ast.IfExp():
                return node("where", *sub(tree.test, tree.body, tree.orelse))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                self.check_call(name, len(tree.args))
                return self.scope.call(name, sub(*tree.args))
        hint = _HINTS.get(type(tree.op), "") if isinstance(tree, ast.BinOp) else ""
        raise RewardError(f"{self.shown(tree)} is not allowed in a formula.{hint}")

    def chain(self, tree: ast.expr, ops: tuple[type, ...], depth: int) -> list[Node]:
        """The operands of `a + b - c …`, flat, so that a long sum does not count as deep nesting."""
        operands = []
        while isinstance(tree, ast.BinOp) and isinstance(tree.op, ops):
            right = self.build(tree.right, depth + 1)
            operands.append(node("neg", right) if isinstance(tree.op, ast.Sub) else right)
            tree = tree.left
        return [self.build(tree, depth + 1), *reversed(operands)]

    def check_call(self, name: str, count: int) -> None:
        known = {**FUNCTIONS, **dict.fromkeys(self.scope.tables, (1, 1))}
        if name not in known:
            raise RewardError(f"there is no function or tier table '{name}'.{suggest(name, known)}")
        fewest, most = known[name]
        if count < fewest or count > (most or count):
            wanted = f"{fewest} argument{'s' * (fewest > 1)}{'' if most else ' or more'}"
            raise RewardError(f"{name}() takes {wanted}, not {count}.")

    def shown(self, tree: ast.expr) -> str:
        return quoted(ast.get_source_segment(self.source, tree))
