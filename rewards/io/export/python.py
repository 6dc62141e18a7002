"""Any spec as a stand-alone Python module. It needs only NumPy, and its formulas read as the spec's do."""

import ast
import re
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from rewards.core.spec.program import otherwise_knob
from rewards.core.spec.schema import Signal
from rewards.core.spec.spec import Spec

_RUNTIME = (Path(__file__).parent / "runtime.py.txt").read_text(encoding="utf-8")
_TAKEN = {
    *re.findall(r"^(?:def|class) (\w+)", _RUNTIME, re.MULTILINE),
    *("exp", "log", "sqrt", "tanh", "not_", "clip", "abs", "minimum", "maximum", "float", "sum"),
    *("signals", "state", "memory", "terms", "active", "agent", "total"),
    *("MISSING", "WEIGHTS", "PARAMS", "TIERS", "BUCKETS"),
}
_HEAD = '''"""A reward exported from Reward Desk.

    state = {}  # keep it for the whole run; only prev, first and zscore need it
    value = reward(signals, state, last=terminated or truncated)

`signals` is a flat dict of this step's measurements. A step with last=True ends that agent's episode.
"""

import math
import operator

import numpy as np
'''


def source(spec: Spec) -> str:
    model, knobs, writer = spec.model, spec.knobs, _Writer(spec)
    body = []
    for term in spec.program.terms:
        fields = model.terms[term.name]
        if term.muted:
            body.append(f"terms[{term.name!r}] = 0.0  # muted")
            continue
        if fields.when:
            body.append(f"active = holds({writer.code(fields.when, 'True')})")
        value = writer.code(fields.formula, "active" if fields.when else "True")
        body.append(f"terms[{term.name!r}] = paid(WEIGHTS[{term.name!r}], {value}{', active' * bool(fields.when)})")
    if spec.program.total() is not None:
        body.append("buckets = {name: Number(sum(terms[it] for it in members)) for name, members in BUCKETS.items()}")
        body.append("total = Number(sum(buckets.values()))")
        body.append(f"terms['adjustment'] = paid(1, {writer.code(model.total, 'True')}) - float(total)")
    tiers = {
        name: ([(it.op, it.threshold, it.value) for it in spec.rows(name)], knobs[otherwise_knob(name)])
        for name in model.tiers
    }
    tables: dict[str, dict[str, Any]] = {
        "WEIGHTS": {name: knobs[name] for name in model.terms},
        "PARAMS": {name: knobs[name] for name in (*model.params, "discount")},
        "TIERS": tiers,
        "BUCKETS": {it: [term.name for term in spec.program.terms if term.bucket == it] for it in spec.program.buckets},
    }
    constants = "\n".join(
        f"{name} = {{\n" + "".join(f"    {k!r}: {_literal(v)},\n" for k, v in it.items()) + "}"
        for name, it in tables.items()
    )
    lines = [
        "state = {} if state is None else state",
        "first, last = Number(('episode', agent) not in state), Number(last)",
        "memory = state.setdefault(('episode', agent), {})",
        *writer.locals.values(),
        "",
        "terms = {}",
        *body,
        "if last:",
        "    del state['episode', agent]",
        "return terms",
    ]
    indented = "\n".join(f"    {line}".rstrip() for line in lines)
    return (
        f"{_HEAD}\nNAME = {spec.name!r}\n{constants}\n\n\n"
        "def reward(signals, state=None, last=False, agent=None):\n"
        "    return sum(reward_terms(signals, state, last, agent).values())\n\n\n"
        f"def reward_terms(signals, state=None, last=False, agent=None):\n{indented}\n\n\n"
        f"# What follows gives the formulas the meaning that they have in Reward Desk.\n\n\n{_RUNTIME}"
    )


def _literal(value: object) -> str:
    if isinstance(value, tuple):  # a tier table, with a line for each row
        return (
            "(\n        [\n"
            + "".join(f"            {row!r},\n" for row in value[0])
            + f"        ],\n        {value[1]!r},\n    )"
        )
    return repr(value)


class _Writer(ast.NodeTransformer):
    """Rewrites a formula as Python, and gathers the lines that define the names in it."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.counted, self.keys = spec, "True", count()
        self.locals: dict[str, str] = {}
        self.optional = {column.name for column in spec.program.optional}

    def code(self, formula: str, counted: str) -> str:
        self.counted = counted
        return ast.unparse(self.visit(_tree(formula)))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        name, model = node.id, self.spec.model
        if name in ("first", "last", "sum"):
            return _tree("total" if name == "sum" else name)
        local = name + "_" * (name in _TAKEN or name.endswith("_"))
        signal = model.signals.get(name, Signal())
        if signal.formula is not None:
            if self.has_zscore(signal.formula):  # it runs over each term's own steps, so it can't be shared
                return self.visit(_tree(signal.formula))  # type: ignore[no-any-return]
            if local not in self.locals:
                self.locals[local] = f"{local} = Number({ast.unparse(self.visit(_tree(signal.formula)))})"
        elif name in model.params or name == "discount":
            self.locals.setdefault(local, f"{local} = Number(PARAMS[{name!r}])")
        else:
            column = signal.column or name
            default = f", {signal.default!r}" if signal.default is not None else ", MISSING" * (column in self.optional)
            self.locals.setdefault(local, f"{local} = read(signals, {column!r}{default})")
        return _tree(local)

    def has_zscore(self, formula: str) -> bool:
        names = [it.id for it in ast.walk(_tree(formula)) if isinstance(it, ast.Name)]
        derived = (it.formula for name in names if (it := self.spec.model.signals.get(name)) and it.formula)
        return "zscore" in names or any(map(self.has_zscore, derived))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        is_weight = ast.unparse(node.value) == "weights"
        return _tree(f"Number(WEIGHTS[{node.attr!r}])" if is_weight else f"buckets[{node.attr!r}]")

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        left, right = self.visit(node.left), self.visit(node.right)
        bare = not any(isinstance(it, ast.Name) for side in (left, right) for it in ast.walk(side))
        return ast.BinOp(_call("Number", left) if bare else left, node.op, right)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return _call("all_of" if isinstance(node.op, ast.And) else "any_of", *map(self.visit, node.values))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        operand = self.visit(node.operand)
        return _call("not_", operand) if isinstance(node.op, ast.Not) else ast.UnaryOp(node.op, operand)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        return _call("where", *map(self.visit, (node.test, node.body, node.orelse)))

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        pairs = zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
        tests = [ast.Compare(self.visit(a), [op], [self.visit(b)]) for op, (a, b) in pairs]
        return tests[0] if len(tests) == 1 else _call("all_of", *tests)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name, args = ast.unparse(node.func), [self.visit(arg) for arg in node.args]
        signal = self.spec.model.signals.get(ast.unparse(node.args[0]))
        if name == "has" and signal and signal.default is not None:  # a default stands in, but is not present
            return _tree(f"has(read(signals, {signal.column or ast.unparse(node.args[0])!r}, MISSING))")
        if name in self.spec.model.tiers:
            return _call("tier", ast.Constant(name), *args)
        if name == "prev":
            return _call("prev", _tree("memory"), ast.Constant(next(self.keys)), *args)
        if name == "zscore":
            return _call("zscore", _tree("state"), ast.Constant(next(self.keys)), *args, _tree(self.counted))
        return _call({"min": "minimum", "max": "maximum"}.get(name, name), *args)


def _tree(formula: str) -> ast.expr:
    return ast.parse(" ".join(formula.split()), mode="eval").body


def _call(name: str, *args: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(args), [])
