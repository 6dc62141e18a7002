"""Parse a formula: a small subset of Python expressions, checked against an allow-list and never executed."""

import ast
import math
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Protocol

from rewards.core.errors import RewardError, counted, quoted, suggest
from rewards.core.formula.inference import Inference
from rewards.core.formula.nodes import PI, Node, const, node, signal
from rewards.core.formula.ops import FUNCTIONS, OPERATORS, OPS
from rewards.core.formula.shapes import Span
from rewards.core.formula.stateful import RunState

MAX_LENGTH = 2000
MAX_NESTING = 40

_HINTS = {ast.BitXor: " Use ** for a power.", ast.BitAnd: " Use 'and'.", ast.BitOr: " Use 'or'."}
QUOTED = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""", re.DOTALL)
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

    def call(self, name: str, args: Sequence[Node], keywords: Mapping[str, Node]) -> Node | None:
        """A call of one of the user's own functions; None if they have none of that name."""


def parse(text: str, scope: Scope) -> Node:
    """The expression graph of `text`, with names resolved through `scope`. A fault raises `RewardError`."""
    if len(text) > MAX_LENGTH:
        raise _refusal(f"it has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    source = _on_one_line(text)
    if not source:
        raise _refusal("it is empty.")
    if "#" in QUOTED.sub("", source):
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


def _on_one_line(text: str) -> str:
    """`text` with single spaces between its words. What is in quotes keeps its meaning."""
    parts = QUOTED.split(text.strip())
    parts[::2] = [re.sub(r"\s+", " ", code) for code in parts[::2]]
    parts[1::2] = [literal.replace("\n", "\\n").replace("\r", "\\r") for literal in parts[1::2]]
    return "".join(parts)


def _refusal(cause: str) -> RewardError:
    return RewardError(cause, code="bad-formula")


def _operator(syntax: ast.AST, *args: Node) -> Node:
    return node(OPERATORS[type(syntax)].name, *args)


class _Builder:
    """Turns Python's syntax tree into nodes, and refuses whatever it has no case for."""

    def __init__(self, source: str, scope: Scope) -> None:
        self.source = source
        self.scope = scope
        self.constants = Inference(lambda _: None)

    def build(self, tree: ast.expr, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise _refusal(_TOO_DEEP)
        return self.checked(self.translate(tree, depth))

    def checked(self, item: Node) -> Node:
        """What reads no row is worked out before there is a run to check it with, so it is checked here."""
        if item.args and not item.varies:
            self.constants.shape(item)
        return item

    def translate(self, tree: ast.expr, depth: int) -> Node:
        def built(*children: ast.expr) -> list[Node]:
            return [self.build(child, depth + 1) for child in children]

        match tree:
            case ast.Constant(value=bool() | int() | float() as value):
                if abs(value) > 1e308 or not math.isfinite(value):
                    raise _refusal(f"the number {self.shown(tree)} is too large.")
                return const(value)
            case ast.Constant(value=str()):
                return node("text", data=self.text(tree))
            case ast.Name(id=name):
                found = self.scope.name(name)
                return PI if name == "pi" and found is signal("pi") else found
            case ast.List(elts=[_, *_]) | ast.Tuple(elts=[_, *_]):
                return node("stack", *built(*tree.elts))
            case ast.Subscript():
                entries = tree.slice.elts if isinstance(tree.slice, ast.Tuple) else [tree.slice]
                return node("index", *built(tree.value), data=tuple(map(self.index_entry, entries)))
            case ast.Compare(ops=[ast.In() | ast.NotIn() as syntax], comparators=[within]):
                (wanted,) = built(tree.left)
                if isinstance(within, ast.List | ast.Tuple) and within.elts:
                    tests = [self.checked(node("eq", wanted, choice)) for choice in built(*within.elts)]
                    found = tests[0] if len(tests) == 1 else node("or", *tests)
                else:
                    found = node("contains", wanted, *built(within))
                return found if isinstance(syntax, ast.In) else node("not", found)
            case ast.Attribute(value=ast.Name(id="weights" | "buckets" as family), attr=name):
                return self.scope.member(family, name)
            case ast.Attribute(value=ast.Name(id="observation" | "next_observation" | "action" | "info" as outer)):
                return signal(f"{outer}/{tree.attr}")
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
                tests = [self.checked(_operator(syntax, *pair)) for syntax, pair in zip(tree.ops, pairs, strict=True)]
                return tests[0] if len(tests) == 1 else node("and", *tests)
            case ast.IfExp():
                return _operator(tree, *built(tree.test, tree.body, tree.orelse))
            case ast.Call(func=ast.Name(id=name)):
                keywords = {keyword.arg or "**": built(keyword.value)[0] for keyword in tree.keywords}
                return self.call(name, built(*tree.args), keywords)
            case ast.Call(func=ast.Attribute(attr=name)) if name in FUNCTIONS:
                raise _refusal(f"{self.shown(tree)} is not allowed in a formula. Write {name}(…).")
        hint = _HINTS.get(type(tree.op), "") if isinstance(tree, ast.BinOp) else ""
        raise _refusal(f"{self.shown(tree)} is not allowed in a formula.{hint}")

    def chain(self, tree: ast.expr, operators: tuple[type, ...], depth: int) -> list[Node]:
        """The operands of `a + b - c …`, flat, so that a long sum does not count as deep nesting."""
        operands = []
        while isinstance(tree, ast.BinOp) and isinstance(tree.op, operators):
            right = self.build(tree.right, depth + 1)
            operands.append(self.checked(node("neg", right)) if isinstance(tree.op, ast.Sub) else right)
            tree = tree.left
        return [self.build(tree, depth + 1), *reversed(operands)]

    def call(self, name: str, args: list[Node], keywords: dict[str, Node]) -> Node:
        """The spec's tables and the user's functions come first, so that a new function of ours changes no meaning."""
        if name in self.scope.tables:
            _check_arguments(name, (1, 1), args, keywords)
            return self.scope.look_up(name, *args)
        if own := self.scope.call(name, args, keywords):
            return own
        if name not in FUNCTIONS:
            hint = suggest(name, [*FUNCTIONS, *self.scope.tables])
            raise _refusal(f"there is no function or tier table '{name}'.{hint}")
        function = FUNCTIONS[name]
        if function.alone and len(args) == 1:
            function = OPS[function.alone]
        _check_arguments(name, (2, 2) if function.takes_pattern else function.arity, args, keywords)
        if function.takes_pattern:
            return node(function.name, args[0], data=_pattern(name, args[1]))
        if function.on_column and args[0].op == "signal":
            return node(function.on_column, data=args[0].data)
        if isinstance(function.state, RunState):
            return node(function.name, *args, self.scope.counted)
        return node(function.name, *args)

    def text(self, tree: ast.Constant) -> str:
        text = str(tree.value)
        if re.search("[\ud800-\udfff]", text):
            raise _refusal(f"the text {self.shown(tree)} has half of a surrogate pair. Write the character itself.")
        return text

    def index_entry(self, tree: ast.expr) -> int | Span | tuple[int, ...]:
        if isinstance(tree, ast.List) and tree.elts:
            return tuple(map(self.whole_number, tree.elts))
        if not isinstance(tree, ast.Slice):
            return self.whole_number(tree)
        span = Span(*(None if end is None else self.whole_number(end) for end in (tree.lower, tree.upper, tree.step)))
        if span.step == 0:
            raise _refusal("a slice's step can't be 0.")
        return span

    def whole_number(self, tree: ast.expr) -> int:
        match tree:
            case ast.Constant(value=int(value)) if type(value) is int and value < 10**9:
                return value
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant()):
                return -self.whole_number(tree.operand)
        raise _refusal(f"{self.shown(tree)} is not allowed as an index. Write a whole number, a slice or a list.")

    def shown(self, tree: ast.expr) -> str:
        return quoted(ast.get_source_segment(self.source, tree))


def _pattern(function: str, given: Node) -> str:
    if given.op != "text":
        raise _refusal(f"the second argument of {function}() must be a pattern in quotes.")
    pattern = str(given.data).replace("\b", r"\b")  # in plain quotes, a word's edge was read as a backspace
    from rewards.core.formula.patterns import pattern_fault

    if fault := pattern_fault(pattern):
        raise _refusal(
            f"can't read the pattern {quoted(pattern)}: {fault}. "
            "Patterns are in RE2's syntax, which has no look-around or back-references."
        )
    return pattern


def _check_arguments(name: str, arity: tuple[int, int | None], args: list[Node], keywords: Collection[str]) -> None:
    if keywords:
        keyword = next(iter(keywords))
        hint = " It reduces the last axis of one step's array." if keyword in ("axis", "dim") else ""
        raise _refusal(f"the keyword '{keyword}' is not allowed in {name}().{hint}")
    fewest, most = arity
    count = len(args)
    if count >= fewest and (most is None or count <= most):
        return
    wanted = counted(fewest, "argument")
    if most is None:
        wanted += " or more"
    elif most > fewest:
        wanted = f"{fewest} to {counted(most, 'argument')}"
    raise _refusal(f"{name}() takes {wanted}, not {count}.")
