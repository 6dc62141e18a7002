"""Any spec as a stand-alone Python module. It needs only NumPy, and its formulas read as the spec's do.

The formulas are written from the compiled graph. Users' text enters the code only through repr.
"""

import ast
import builtins
import inspect
import re
import textwrap
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from types import ModuleType

import numpy as np

from rewards.core.formula.nodes import ONE, ZERO, Column, Node, node
from rewards.core.formula.ops import FUNCTIONS, OPS, Exported, Op, Reach
from rewards.core.formula.stateful import EpisodeState, RunState
from rewards.core.run.run import Run
from rewards.core.spec.program import CompiledTerm, otherwise_knob, tier_table
from rewards.core.spec.schema import Key
from rewards.core.spec.spec import Spec
from rewards.io.export.target import Written

_RUNTIME = (Path(__file__).parent / "runtime.py.txt").read_text(encoding="utf-8")
# What `reward_terms` uses besides the operations, so that a signal or param of that name needs another.
_OWN_NAMES = {
    *re.findall(r"^(?:def|class) (\w+)", _RUNTIME, re.MULTILINE),
    *("float", "sum", "signals", "state", "memory", "terms", "active", "agent", "total"),
    *("MISSING", "WEIGHTS", "PARAMS", "TIERS", "BUCKETS"),
}
_MODULE = '''\
"""A reward exported from Reward Desk.

    state = {{}}  # keep it for the whole run; only prev, first and zscore need it
    value = reward(signals, state, last=terminated or truncated)

`signals` is a flat dict of this step's measurements. A step with last=True ends that agent's episode.
"""

import math
import operator

import numpy as np

NAME = {name!r}
{constants}


def reward(signals, state=None, last=False, agent=None):
    return sum(reward_terms(signals, state, last, agent).values())


def reward_terms(signals, state=None, last=False, agent=None):
    state = {{}} if state is None else state
    first, last = Number(('episode', agent) not in state), Number(last)
    memory = state.setdefault(('episode', agent), {{}})
{definitions}
    terms = {{}}
{payments}\
    if last:
        del state['episode', agent]
    return terms


# What follows gives the formulas the meaning that they have in Reward Desk.


{runtime}

{operations}
'''


def write(spec: Spec, run: Run | None) -> Written:
    """The module, and how to run it."""
    return Written(source(spec), _pay)


def _pay(module: ModuleType, sample: Run) -> dict[str, list[float]]:
    state: dict[object, object] = {}
    rows = zip(sample.steps.to_pylist(), sample.layout.last, strict=True)
    paid = [module.reward_terms(signals, state, last) for signals, last in rows]
    return {term: [step[term] for step in paid] for term in paid[0]}


def source(spec: Spec) -> str:
    """The text of a module whose `reward` and `reward_terms` pay what `spec` does, at its current knob values."""
    operations = {op.name: export for op in OPS.values() if (export := _export_of(op))}
    writer = _FormulaWriter(spec, operations)
    payments = [line for term in spec.program.terms for line in _term_lines(term, writer)]
    if spec.program.total_formula is not None:
        total = writer.code(("total",), spec.program.total_formula)
        payments += [
            "buckets = {name: Number(sum(terms[term] for term in members)) for name, members in BUCKETS.items()}",
            "total = Number(sum(buckets.values()))",
            f"terms['adjustment'] = paid(1, {total}) - float(total)",
        ]
    return _MODULE.format(
        name=spec.name,
        constants=_constants(spec),
        definitions=_indented([f"{name} = {value}" for name, value in writer.definitions.items()]),
        payments=_indented(payments),
        runtime=_RUNTIME,
        operations=_operations_code(operations),
    )


def _term_lines(term: CompiledTerm, writer: "_FormulaWriter") -> list[str]:
    target = f"terms[{term.name!r}]"
    if term.muted:
        return [f"{target} = 0.0  # muted"]
    lines = []
    arguments = [f"WEIGHTS[{term.name!r}]"]
    if term.when is not ONE:
        lines.append(f"active = holds({writer.code(('terms', term.name, 'when'), term.when)})")
    arguments.append(writer.code(("terms", term.name, "formula"), term.formula))
    if term.when is not ONE:
        arguments.append("active")
    return [*lines, f"{target} = paid({', '.join(arguments)})"]


def _constants(spec: Spec) -> str:
    """The dicts that hold every number, for the user to edit."""
    model, program = spec.model, spec.program
    members = {bucket: [term.name for term in program.terms if term.bucket == bucket] for bucket in program.buckets}
    dicts = {
        "WEIGHTS": {name: repr(spec.knobs[name]) for name in model.terms},
        "PARAMS": {name: repr(spec.knobs[name]) for name in (*model.params, "discount")},
        "TIERS": {name: _tier_literal(spec, name) for name in model.tiers},
        "BUCKETS": {bucket: repr(names) for bucket, names in members.items()},
    }
    blocks = []
    for name, entries in dicts.items():
        lines = _indented([f"{key!r}: {literal}," for key, literal in entries.items()])
        blocks.append(f"{name} = {{\n{lines}}}")
    return "\n".join(blocks)


def _tier_literal(spec: Spec, table: str) -> str:
    """The rows, a line each, and the value for no match."""
    rows = _indented([f"{(row.op, row.threshold, row.value)!r}," for row in spec.rows(table)])
    parts = _indented([f"[\n{rows}],", f"{spec.knobs[otherwise_knob(table)]!r},"])
    return f"(\n{parts})"


def _indented(lines: list[str]) -> str:
    return textwrap.indent("".join(f"{line}\n" for line in lines), "    ")


def _export_of(op: Op) -> Exported | None:
    """What the module calls `op`, and how it defines that. None for all that is not written as a call."""
    called = op.called or op.name
    if op.export is not None or called not in FUNCTIONS:
        return op.export
    assert op.array is not None and not op.folds, f"{called}() is not a plain function, so it needs `export`"
    name = f"{called}_" if hasattr(builtins, called) else called  # the runtime needs Python's own `sum` and `any`
    function = op.array.__name__
    if getattr(np, function, None) is op.array:
        copied, function = "", f"np.{function}"
    else:
        copied = f"{_without_annotations(inspect.getsource(op.array))}\n\n\n"
    return Exported(name, f"{copied}{name} = lifted({function})")


def _without_annotations(code: str) -> str:
    """A `def` as it stands, less the names of types, which the module doesn't import."""
    (function,) = ast.parse(textwrap.dedent(code)).body
    assert isinstance(function, ast.FunctionDef), "an Op whose array form is a lambda needs `export`"
    function.returns = None
    for part in ast.walk(function):
        if isinstance(part, ast.arg):
            part.annotation = None
    return ast.unparse(function)


def _operations_code(operations: Mapping[str, Exported]) -> str:
    """The definitions that take one line, together, and then the longer ones."""
    codes = [export.code.strip() for export in operations.values() if export.code]
    short = "\n".join(code for code in codes if "\n" not in code)
    return "\n\n\n".join([short, *(code for code in codes if "\n" in code)])


class _FormulaWriter:
    """Writes graphs as Python expressions, and gathers the `definitions` of the local names in them.

    The graph has no names for signals. So each method takes `names`: the signals that the formula in hand mentions,
    by their nodes.
    """

    def __init__(self, spec: Spec, operations: Mapping[str, Exported]) -> None:
        self.program = spec.program
        self.operations = operations
        self.taken = _OWN_NAMES | {export.name for export in operations.values()}
        self.optional = {column.name for column in spec.program.optional}
        self.state_keys = count()  # each call of a function with a state has its own
        self.definitions: dict[str, str] = {}  # each after those that it uses

    def code(self, key: Key, root: Node) -> str:
        """The formula at `key` of the spec, whose graph is `root`."""
        return ast.unparse(self.expression(root, self.names_in(key)))

    def names_in(self, key: Key) -> dict[Node, str]:
        names: dict[Node, str] = {}
        for name in self.program.mentions.get(key, ()):
            signal = self.program.signals[name]
            if signal.reach is Reach.RUN:  # it runs over each term's own steps, so it is written out, not shared
                names |= self.names_in(("signals", name, "formula"))
            else:
                names[signal] = name
        return names

    def expression(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        if item in names:
            return self.declared_signal(names[item])
        if not item.args:
            return self.leaf(item, names)
        if table := tier_table(item):
            return _call("tier", ast.Constant(table), self.expression(item.args[0].args[0], names))
        if item.op in self.operations:
            return self.call(item, names)
        return self.operator(item, names)

    def leaf(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        match item.op, item.data:
            case "const", value:
                return ast.Constant(int(value) if value.is_integer() and value < 1e15 else value)
            case "knob", name if name in self.program.model.terms:
                return _call("Number", _entry("WEIGHTS", name))
            case "knob", name:
                return self.local(name, f"Number(PARAMS[{name!r}])")
            case "signal", column:
                return self.local(column.name, self.reading(column))
            case "present", column if column.default is None:
                return _call("has", self.expression(node("signal", data=column), names))
            case "present", column:  # a default stands in, but is not present
                return _call("has", _call("read", ast.Name("signals"), ast.Constant(column.name), ast.Name("MISSING")))
            case "bucket", None:
                return ast.Name("total")
            case "bucket", name:
                return _entry("buckets", name)
        return ast.Name(item.op)  # first or last

    def declared_signal(self, name: str) -> ast.expr:
        root = self.program.signals[name]
        if self.program.model.signals[name].formula is None:
            return self.local(name, self.reading(root.data))
        if self.local_name(name) in self.definitions:
            return ast.Name(self.local_name(name))
        return self.local(name, f"Number({self.code(('signals', name, 'formula'), root)})")

    def reading(self, column: Column) -> str:
        if column.default is not None:
            return f"read(signals, {column.name!r}, {column.default!r})"
        if column.name in self.optional:
            return f"read(signals, {column.name!r}, MISSING)"
        return f"read(signals, {column.name!r})"

    def local(self, name: str, value: str) -> ast.expr:
        """The variable for a signal or param, which is defined as `value` on first use."""
        self.definitions.setdefault(self.local_name(name), value)
        return ast.Name(self.local_name(name))

    def local_name(self, name: str) -> str:
        # A name that already ends in an underscore gets another, so that `read` and `read_` stay apart.
        return f"{name}_" if name in self.taken or name.endswith("_") else name

    def call(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        function = self.operations[item.op].name
        state = item.definition.state
        if isinstance(state, RunState):
            *given, counted = item.args
            args = [self.expression(arg, names) for arg in given]
            active = ast.Constant(True) if counted is ONE else ast.Name("active")
            return _call(function, ast.Name("state"), ast.Constant(next(self.state_keys)), *args, active)
        args = [self.expression(arg, names) for arg in item.args]
        if isinstance(state, EpisodeState):
            return _call(function, ast.Name("memory"), ast.Constant(next(self.state_keys)), *args)
        return _call(function, *args)

    def operator(self, item: Node, names: Mapping[Node, str]) -> ast.expr:
        """Python's own operators. Its plain numbers raise at 1 / 0 and have no -0, so one operand must be a Number."""
        assert item.definition.syntax is not None
        syntax = item.definition.syntax()
        first, *rest = item.args
        result = self.expression(first, names)
        if isinstance(syntax, ast.unaryop):
            may_be_zero = first is ZERO or first.op != "const"
            return ast.UnaryOp(syntax, _call("Number", result) if _is_literal(first) and may_be_zero else result)
        if isinstance(syntax, ast.cmpop):
            return ast.Compare(result, [syntax], [self.expression(rest[0], names)])
        assert isinstance(syntax, ast.operator)
        if _is_literal(first) and _is_literal(rest[0]):
            result = _call("Number", result)
        for operand in rest:
            if item.op == "add" and operand.op == "neg" and operand not in names:
                result = ast.BinOp(result, ast.Sub(), self.expression(operand.args[0], names))
            else:
                result = ast.BinOp(result, syntax, self.expression(operand, names))
        return result


def _is_literal(item: Node) -> bool:
    """Whether an expression is made of numbers alone."""
    return not item.varies and not item.knobs


def _call(name: str, *args: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(args), [])


def _entry(name: str, key: str) -> ast.expr:
    return ast.Subscript(ast.Name(name), ast.Constant(key))
