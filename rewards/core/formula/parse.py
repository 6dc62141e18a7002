"""Parse a formula: a small subset of Python expressions, checked against an allow-list and never executed."""

import ast
import math
import warnings
from collections.abc import Collection
from itertools import pairwise
from typing import Protocol

from rewards.core.errors import RewardError, counted, quoted, suggest
from rewards.core.formula.nodes import Node, const, node
from rewards.core.formula.ops import FUNCTIONS, OPERATORS, Op
from rewards.core.formula.stateful import RunState

MAX_LENGTH = 2000
MAX_NESTING = 40

_HINTS = {ast.BitXor: " Use ** for a power.", ast.BitAnd: " Use 'and'.", ast.BitOr: " Use 'or'."}
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep. Move a part into a derived signal."


class Scope(Protocol):
    """What the names in a formula mean."""

    @property
    def tables(self) -> Collection[str]:
        """The names of the tier tables."""

    @property
    def counted(self) -> Node:
        """A flag for the steps that a running statistic counts."""

    def name(self, name: str) -> Node:
        """A bare name."""

    def member(self, family: str, name: str) -> Node:
        """`weights.NAME` or `buckets.NAME`."""

    def look_up(self, table: str, x: Node) -> Node:
        """A tier table's value for `x`."""


def parse(text: str, scope: Scope) -> Node:
    """The expression graph of `text`, with names resolved through `scope`. A fault raises `RewardError`."""
    if len(text) > MAX_LENGTH:
        raise _refusal(f"it has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    source = " ".join(text.split())
    if not source:
        raise _refusal("it is empty.")
    if "#" in source:
        raise _refusal("'#' is not allowed in a formula. Put the comment outside the quotes.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
    except (RecursionError, MemoryError):
        raise _refusal(_TOO_DEEP) from None
    except (SyntaxError, ValueError) as error:
        cause = getattr(error, "msg", str(error))
        if "nested" in cause:  # Python's "too many nested parentheses" has no type of its own
            raise _refusal(_TOO_DEEP) from None
        offset = getattr(error, "offset", None)
        place = f"at character {offset}" if offset else "at its end"
        raise _refusal(f"can't read {quoted(source)} {place}: {cause}.") from None
    return _Builder(source, scope).build(tree.body, 0)


def _refusal(cause: str) -> RewardError:
    return RewardError(cause, code="bad-formula")


def _operator(syntax: ast.AST, *args: Node) -> Node:
    return node(OPERATORS[type(syntax)].name, *args)


class _Builder:
    """Turns Python's syntax tree into nodes, and refuses whatever it has no case for."""

    def __init__(self, source: str, scope: Scope) -> None:
        self.source = source
        self.scope = scope

    def build(self, tree: ast.expr, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise _refusal(_TOO_DEEP)

        def built(*children: ast.expr) -> list[Node]:
            return [self.build(child, depth + 1) for child in children]

        match tree:
            case ast.Constant(value=bool() | int() | float() as value):
                if abs(value) > 1e308 or not math.isfinite(value):
                    raise _refusal(f"the number {self.shown(tree)} is too large.")
                return const(value)
            case ast.Name(id=name):
                return self.scope.name(name)
            case ast.Attribute(value=ast.Name(id="weights" | "buckets" as family), attr=name):
                return self.scope.member(family, name)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return node("add", *self.chain(tree, (ast.Add, ast.Sub), depth))
            case ast.BinOp(op=ast.Mult()):
                return node("mul", *self.chain(tree, (ast.Mult,), depth))
            case ast.BinOp() if type(tree.op) in OPERATORS:
                return _operator(tree.op, *built(tree.left, tree.right))
            case ast.UnaryOp(op=ast.UAdd()):
                return built(tree.operand)[0]
            case ast.UnaryOp() if type(tree.op) in OPERATORS:
                return _operator(tree.op, *built(tree.operand))
            case ast.BoolOp():
                return _operator(tree.op, *built(*tree.values))
            case ast.Compare() if all(type(syntax) in OPERATORS for syntax in tree.ops):
                pairs = pairwise(built(tree.left, *tree.comparators))
                tests = [_operator(syntax, *pair) for syntax, pair in zip(tree.ops, pairs, strict=True)]
                return tests[0] if len(tests) == 1 else node("and", *tests)
            case ast.IfExp():
                return _operator(tree, *built(tree.test, tree.body, tree.orelse))
            # A table comes first, so that a new function never changes what an older spec means.
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in self.scope.tables:
                _check_arity(name, (1, 1), len(tree.args))
                return self.scope.look_up(name, *built(*tree.args))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                if name not in FUNCTIONS:
                    hint = suggest(name, [*FUNCTIONS, *self.scope.tables])
                    raise _refusal(f"there is no function or tier table '{name}'.{hint}")
                _check_arity(name, FUNCTIONS[name].arity, len(tree.args))
                return self.call(FUNCTIONS[name], built(*tree.args))
        hint = _HINTS.get(type(tree.op), "") if isinstance(tree, ast.BinOp) else ""
        raise _refusal(f"{self.shown(tree)} is not allowed in a formula.{hint}")

    def chain(self, tree: ast.expr, operators: tuple[type, ...], depth: int) -> list[Node]:
        """The operands of `a + b - c …`, flat, so that a long sum does not count as deep nesting."""
        operands = []
        while isinstance(tree, ast.BinOp) and isinstance(tree.op, operators):
            right = self.build(tree.right, depth + 1)
            operands.append(node("neg", right) if isinstance(tree.op, ast.Sub) else right)
            tree = tree.left
        return [self.build(tree, depth + 1), *reversed(operands)]

    def call(self, function: Op, args: list[Node]) -> Node:
        if function.on_column and args[0].op == "signal":
            return node(function.on_column, data=args[0].data)
        if isinstance(function.state, RunState):
            return node(function.name, *args, self.scope.counted)
        return node(function.name, *args)

    def shown(self, tree: ast.expr) -> str:
        return quoted(ast.get_source_segment(self.source, tree))


def _check_arity(name: str, arity: tuple[int, int | None], count: int) -> None:
    fewest, most = arity
    if count >= fewest and (most is None or count <= most):
        return
    wanted = counted(fewest, "argument")
    if most is None:
        wanted += " or more"
    elif most > fewest:
        wanted = f"{fewest} to {counted(most, 'argument')}"
    raise _refusal(f"{name}() takes {wanted}, not {count}.")
