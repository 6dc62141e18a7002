"""Respell the Python export's statements for tensors, with the names of `runtime/torch.py.txt`.

There a value is a plain tensor whose last axis is the environment. So arithmetic stays as it is written, and only
what torch does differently, or can't do with Python's own numbers, is changed.
"""

import ast

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.formula.ops import OPS
from rewards.io.export.formulas import call_of
from rewards.io.export.support import defined_names, function_name

RUNTIME = ("reading", "code", "torch")
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_HOLDERS = {"signals", "memory", "state"}  # what the Python export's functions take first; here all are in `batch`
_READS = {"read", "read_in_units"}
_TAKE_NUMBERS = {"where", "minimum", "maximum", "clip", "stack", "all_of", "any_of"}  # beside at least one tensor
_SPREAD_MISSING = {np.exp, np.log, np.sqrt, np.tanh, np.sin, np.cos, np.floor}  # as torch's do by themselves


class TensorSpelling(ast.NodeTransformer):
    """Give `respelled` a `FormulaWriter`'s statements, in the order in which they run."""

    def __init__(self) -> None:
        self._optional: set[str] = set()  # the variables that rest on a signal which need not be given

    def respelled(self, statements: list[str]) -> list[str]:
        """The same statements, for every environment at once."""
        return [ast.unparse(self.visit(ast.parse(statement))) for statement in statements]

    def visit_Assign(self, tree: ast.Assign) -> ast.stmt:
        self.generic_visit(tree)
        if self._if_optional(tree.value):
            self._optional.add(ast.unparse(tree.targets[0]))
        return tree

    def visit_Compare(self, tree: ast.Compare) -> ast.expr:
        """Torch's own comparisons answer even for a missing value."""
        self.generic_visit(tree)
        return call_of("compare", tree.left, ast.Constant(_COMPARISONS[type(tree.ops[0])]), tree.comparators[0])

    def visit_BinOp(self, tree: ast.BinOp) -> ast.expr:
        self.generic_visit(tree)
        exponent = _literal(tree.right)
        if isinstance(tree.op, ast.Pow) and not (isinstance(exponent, int) and exponent):
            return call_of("power", tree.left, tree.right)  # or a missing value to the power of 0 would be 1
        if isinstance(tree.op, ast.Div | ast.FloorDiv | ast.Mod):
            tree.left = _tensor(tree.left)  # torch would take 3 / x for 3 * (1 / x), which rounds otherwise
        return tree

    def visit_Subscript(self, tree: ast.Subscript) -> ast.expr:
        """A last `:` keeps an index from reaching the environments. Torch would copy a list to the device each step."""
        self.generic_visit(tree)
        if isinstance(_literal(tree.slice), str) or isinstance(tree.slice, ast.Name):
            return tree
        parts = tree.slice.elts if isinstance(tree.slice, ast.Tuple) else [tree.slice]
        optional = self._if_optional(tree.value)
        if optional or any(isinstance(part, ast.List) or getattr(part, "step", None) for part in parts):
            return ast.Call(ast.Name("take"), [tree.value, *map(_as_argument, parts)], optional)
        return ast.Subscript(tree.value, ast.Tuple([*parts, ast.Slice()]))

    def visit_Call(self, tree: ast.Call) -> ast.expr:
        self.generic_visit(tree)
        name, args = ast.unparse(tree.func), tree.args
        if not isinstance(tree.func, ast.Name):
            return tree
        if name == "Number":
            return call_of("batch.number", *args)
        if name == "paid":
            return call_of(name, ast.Name("batch"), args[0], _tensor(args[1]), *args[2:])
        if args and isinstance(args[0], ast.Name) and args[0].id in _HOLDERS:
            values = args[2:] if args[0].id == "signals" else map(_tensor, args[2:])
            return call_of(name, ast.Name("batch"), args[1], *values)
        if name == "length":
            return ast.Call(tree.func, list(map(_tensor, args)), self._if_optional(args[0]))
        if name == "stack" and all(_is_number(arg) for arg in args):
            return call_of("batch.array", *args)
        if name == "abs" or (name in _TAKE_NUMBERS and not all(map(_is_number, args))):
            return tree
        return _function(name, list(map(_tensor, args)))

    def _if_optional(self, tree: ast.expr) -> list[ast.keyword]:
        """The keyword that lets a number stand for an array, if `tree` may be the default of one that is absent."""
        for part in ast.walk(tree):
            has_default = isinstance(part, ast.Call) and ast.unparse(part.func) in _READS and len(part.args) > 2
            if has_default or (isinstance(part, ast.Name) and part.id in self._optional):
                return [ast.keyword("optional", ast.Constant(True))]
        return []


def _function(name: str, args: list[ast.expr]) -> ast.expr:
    """A function of the runtime, or else torch's own under NumPy's name for it."""
    op = next((op for op in OPS.values() if function_name(op) == name), None)
    if op is None or name in defined_names(RUNTIME):
        return call_of(name, *args)
    if not isinstance(op.array, np.ufunc):
        raise RewardError(f"{op.name}() has no form in torch. Export it with --to python.", code="unsupported")
    function = f"torch.{op.array.__name__}"
    return call_of(function, *args) if op.array in _SPREAD_MISSING else call_of("plain", ast.Name(function), *args)


def _as_argument(part: ast.expr) -> ast.expr:
    """A part of an index, as `take` wants it."""
    if isinstance(part, ast.Slice):
        return call_of("slice", *(end or ast.Constant(None) for end in (part.lower, part.upper, part.step)))
    return ast.Tuple(part.elts) if isinstance(part, ast.List) else part


def _literal(tree: ast.expr) -> object:
    """The value of a number or a string that is written out, else None."""
    match tree:
        case ast.Constant(value=value):
            return value
        case ast.UnaryOp(operand=operand) | ast.Call(func=ast.Name(id="abs"), args=[operand]):
            return _literal(operand)  # whatever its sign, which nothing here asks
    return None


def _is_number(tree: ast.expr) -> bool:
    """Whether it gives one of Python's own numbers."""
    return type(_literal(tree)) in (int, float)


def _tensor(tree: ast.expr) -> ast.expr:
    return call_of("batch.number", tree) if _is_number(tree) else tree
