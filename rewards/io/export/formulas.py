"""A spec's graphs as Python that reads as its formulas do.

The code is built as a syntax tree. Users' text enters it only as string constants, and as names that are checked here.
"""

import ast
import keyword
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import count

from rewards.core.formula.nodes import ONE, ZERO, Column, Node, node, walk
from rewards.core.formula.ops import Reach
from rewards.core.formula.shapes import TEXT, Index, Shape, Span
from rewards.core.formula.stateful import EpisodeState, RunState
from rewards.core.run.run import Run
from rewards.core.spec.program import CompiledTerm, tier_table
from rewards.core.spec.schema import Key
from rewards.core.spec.spec import Spec
from rewards.io.export.functions import optional_arguments
from rewards.io.export.support import defined_names, function_name
from rewards.io.export.units import units

# What the code around the formulas provides or uses, so that a signal or param of that name needs another.
_OWN_NAMES = {
    *("abs", "float", "sum", "signals", "state", "memory", "first", "last", "more", "agent"),
    *("terms", "active", "buckets", "total", "WEIGHTS", "PARAMS", "TIERS", "BUCKETS", "UNITS", "CODE", "FUNCTIONS"),
}
# Of an expression, in nodes of Python's syntax tree, times the places where it is used. A larger one gets a name, which
# keeps the code in proportion to the spec, and shallow enough for Python to compile.
_LARGEST = 200


class FormulaWriter:
    """Writes graphs as Python expressions, and gathers the statements that must run before them.

    `inputs` read the signals and params, and go first. `lines` follow; add your own to it as you go, to keep the order.
    The code expects flat `signals`, `state`, `memory`, `first` and `last`, and in `total` also `buckets` and `total`.

    The graph has no names for signals. So each method takes `names`: the signals that the formula in hand mentions,
    by their nodes.
    """

    def __init__(
        self,
        spec: Spec,
        run: Run | None = None,
        reserved: Iterable[str] = (),
        shapes: Mapping[str, Shape] | None = None,
    ) -> None:
        """`reserved` are names to keep clear of. An array that is in `shapes` keeps its shape where it is blank."""
        self.program = program = spec.program
        self.inputs: list[str] = []
        self.lines: list[str] = []
        self._units = units(spec, run)
        self._run = run
        self._shapes = shapes or {}
        self._optional = {column.name for column in program.optional}
        self._taken = {*_OWN_NAMES, *defined_names(), *reserved}
        self._variables: dict[Hashable, str] = {}  # for signals and params by their names, and for parts by their nodes
        self._mentioned: dict[Key, dict[Node, str]] = {}
        self._state_keys = count()  # each call of a function with a state has its own
        self._part_numbers = count(1)
        roots = [*(root for term in program.terms for root in (term.when, term.formula)), program.total_formula or ONE]
        self._uses = Counter([*roots, *(arg for item in walk(roots) for arg in item.args)])

    def payment(self, term: CompiledTerm, weight: str) -> str:
        """What an unmuted term pays, given the code of its weight."""
        if term.when is ONE:
            return f"paid({weight}, {self.code(('terms', term.name, 'formula'), term.formula)})"
        self.lines.append(f"active = holds({self.code(('terms', term.name, 'when'), term.when)})")
        return f"paid({weight}, {self.code(('terms', term.name, 'formula'), term.formula)}, active)"

    def code(self, key: Key, root: Node) -> str:
        """The formula at `key` of the spec, whose graph is `root`. A term's own needs `active` if it has a `when`."""
        return ast.unparse(self.expression(root, self._names_in(key)))

    def expression(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        """Any node."""
        if item in names:
            return self._declared_signal(names[item])
        if item in self._variables:
            return ast.Name(self._variables[item])
        if item.op == "call":
            result = self._user_call(item, names)
            return self._part(item, result) if self._uses[item] > 1 else result  # it may be slow
        if not item.args:
            return self._leaf(item, names)
        if table := tier_table(item):
            result = call_of("tier", ast.Constant(table), self.expression(item.args[0].args[0], names))
        elif item.op == "index":
            result = ast.Subscript(_as_value(self.expression(item.args[0], names)), _subscript(item.data))
        elif function := function_name(item.definition):
            result = self._function(function, item, names)
        else:
            result = self._operator(item, names)
        return self._part(item, result) if _size(result) * self._uses[item] > _LARGEST else result

    def _names_in(self, key: Key) -> dict[Node, str]:
        if key not in self._mentioned:
            names = self._mentioned[key] = {}
            for name in self.program.mentions.get(key, ()):
                signal = self.program.signals[name]
                if signal.reach is Reach.RUN:  # it runs over each term's own steps, so it is written out, not shared
                    names |= self._names_in_signal(name)
                else:
                    names[signal] = name
        return self._mentioned[key]

    def _names_in_signal(self, name: str) -> dict[Node, str]:
        parts = (self._names_in(("signals", name, part)) for part in ("formula", "text", "pair"))
        return {signal: mentioned for names in parts for signal, mentioned in names.items()}

    def _leaf(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        match item.op, item.data:
            case "const", value:
                return ast.Constant(int(value) if value.is_integer() and value < 1e15 else value)
            case "text", text:
                return ast.Constant(text)
            case "knob", name if name in self.program.model.terms:
                return call_of("Number", _entry("WEIGHTS", name))
            case "knob", name:
                return self._input(("param", name), name, f"Number(PARAMS[{name!r}])")
            case "signal", column:
                return self._input(column, column.name, self._reading(column))
            case "present", column if column.default is None:
                return call_of("has", self.expression(node("signal", data=column), names))
            case "present", column:  # a default stands in, but is not present
                return call_of("has", ast.parse(self._reading(Column(column.name)), mode="eval").body)
            case "bucket", None:
                return ast.Name("total")
            case "bucket", name:
                return _entry("buckets", name)
        assert item.op in ("first", "last"), f"there is no way to export {item}"
        return ast.Name(item.op)

    def _declared_signal(self, name: str) -> ast.expr:
        root = self.program.signals[name]
        if self.program.model.signals[name].is_recorded:
            return self._input(name, name, self._reading(root.data))
        if name not in self._variables:
            value = _as_value(self.expression(root, self._names_in_signal(name)))
            self.lines.append(f"{self._variable(name, name)} = {ast.unparse(value)}")
        return ast.Name(self._variables[name])

    def _reading(self, column: Column) -> str:
        has_unit = any(column.name in (scaled, scaled.rpartition("_")[0]) for scaled in self._units)
        arguments = ["signals", repr(column.name)]
        if column.default is not None:
            arguments.append(repr(column.default))
        elif column.name in self._optional:
            arguments.append("MISSING")
        reading = f"{'read_in_units' if has_unit else 'read'}({', '.join(arguments)})"
        return f"in_shape({reading}, {self._shapes[column.name]!r})" if column.name in self._shapes else reading

    def _input(self, key: Hashable, name: str, value: str) -> ast.expr:
        """The variable for a signal or param, which is defined as `value` on first use."""
        if key not in self._variables:
            self.inputs.append(f"{self._variable(key, name)} = {value}")
        return ast.Name(self._variables[key])

    def _part(self, item: Node, value: ast.expr) -> ast.expr:
        """A variable in place of an expression that is too large."""
        variable = self._variable(item, f"part_{next(self._part_numbers)}")
        self.lines.append(f"{variable} = {ast.unparse(_as_value(value))}")
        return ast.Name(variable)

    def _variable(self, key: Hashable, wanted: str) -> str:
        """A new variable, named as like `wanted` as is safe."""
        name = re.sub(r"^(?=\d|__|$)", "x", re.sub(r"\W", "_", wanted, flags=re.ASCII))
        while name in self._taken or keyword.iskeyword(name):
            name += "_"
        self._taken.add(name)
        self._variables[key] = name
        return name

    def _function(self, function: str, item: Node, names: Mapping[Node, str]) -> ast.expr:
        state = item.definition.state
        if isinstance(state, RunState):
            *given, counted = item.args
            args = [self.expression(arg, names) for arg in given]
            active = ast.Constant(True) if counted is ONE else ast.Name("active")
            return call_of(function, ast.Name("state"), ast.Constant(next(self._state_keys)), *args, active)
        args = [self.expression(arg, names) for arg in item.args]
        if item.op == "model":
            return call_of(function, ast.Constant(item.data.name), ast.Constant(item.data.label), *args)
        if item.definition.takes_pattern:
            return call_of(function, *args, ast.Constant(item.data))
        if isinstance(state, EpisodeState):
            return call_of(function, ast.Name("memory"), ast.Constant(next(self._state_keys)), *args)
        return call_of(function, *args)

    def _user_call(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        """It gets a dict of the arguments that vary from step to step, and one of those that are fixed."""
        varying: dict[str, ast.expr] = {}
        fixed: dict[str, ast.expr] = {}
        for name, arg in zip(item.data.keywords, item.args, strict=True):
            (varying if arg.varies else fixed)[name] = self.expression(arg, names)
        for name in optional_arguments(item, self._run):
            varying[name] = call_of("read", ast.Name("signals"), ast.Constant(name), ast.Name("MISSING"))
        given = [ast.Constant(item.data.name), _dict(varying), _dict(fixed)]
        convention = item.data.function.convention
        if convention == "arrays":
            key = ast.Constant(next(self._state_keys))
            return call_of("on_episode", ast.Name("memory"), key, ast.Name("last"), *given)
        return call_of(f"as_{convention}_does", ast.Name("signals"), *given)

    def _operator(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        """Python's own operators. Its plain numbers raise at 1 / 0 and have no -0, so one operand must be a value."""
        assert item.definition.syntax is not None, f"there is no way to export {item}"
        syntax = item.definition.syntax()
        first, *rest = item.args
        result = self.expression(first, names)
        if isinstance(syntax, ast.unaryop):
            may_be_zero = first is ZERO or first.op != "const"
            return ast.UnaryOp(syntax, _as_value(result) if may_be_zero else result)
        size, is_cut = _size(result), False
        for operand in rest:
            is_subtracted = item.op == "add" and operand.op == "neg" and operand not in names
            right = self.expression(operand.args[0] if is_subtracted else operand, names)
            if _is_plain(right):
                result = _as_value(result)
            if isinstance(syntax, ast.cmpop):
                return ast.Compare(result, [syntax], [right])
            assert isinstance(syntax, ast.operator)
            if size > _LARGEST:
                result, size, is_cut = self._part(item, result), 0, True
            result = ast.BinOp(result, ast.Sub() if is_subtracted else syntax, right)
            size += _size(right) + 2
        return self._part(item, result) if is_cut else result


def _subscript(index: Index) -> ast.expr:
    """What goes between the square brackets."""

    def entry(axis: int | Span | tuple[int, ...]) -> ast.expr:
        if isinstance(axis, Span):
            return ast.Slice(*(None if end is None else ast.Constant(end) for end in axis))
        return ast.Constant(axis) if isinstance(axis, int) else ast.List([ast.Constant(place) for place in axis])

    return entry(index[0]) if len(index) == 1 else ast.Tuple([entry(axis) for axis in index])


def _is_plain(tree: ast.expr) -> bool:
    """Whether it gives one of Python's own numbers or strings."""
    match tree:
        case ast.UnaryOp(operand=operand) | ast.Call(func=ast.Name(id="abs"), args=[operand]):
            return _is_plain(operand)
    return isinstance(tree, ast.Constant)


def _as_value(tree: ast.expr) -> ast.expr:
    """`tree`, sure to give a Number, a Text or an Array."""
    if not _is_plain(tree):
        return tree
    return call_of("Text" if isinstance(tree, ast.Constant) and isinstance(tree.value, str) else "Number", tree)


def _size(tree: ast.expr) -> int:
    return sum(1 for _ in ast.walk(tree))


def call_of(name: str, *args: ast.expr) -> ast.expr:
    """The syntax of `name(*args)`."""
    return ast.Call(ast.Name(name), list(args), [])


def _dict(entries: Mapping[str, ast.expr]) -> ast.expr:
    return ast.Dict([ast.Constant(key) for key in entries], list(entries.values()))


def _entry(name: str, key: str) -> ast.expr:
    return ast.Subscript(ast.Name(name), ast.Constant(key))


def array_shapes(spec: Spec, run: Run | None) -> dict[str, Shape]:
    """Those of the arrays that the reward reads, as the run has them."""
    shapes = {column.name: run.store.shape_of(column.name) for column in spec.program.uses} if run else {}
    return {name: shape for name, shape in shapes.items() if shape and shape != TEXT}
