"""The code that an exported module carries with it, to give its formulas the meaning that they have here.

It is written in `runtime/`, apart from the plain functions, which follow from their `Op`. A module gets only the
definitions that it uses, so one without patterns needs nothing but NumPy.
"""

import ast
import builtins
import inspect
import sys
import textwrap
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rewards.core.formula.ops import FUNCTIONS, OPS, Op

_FOLDER = Path(__file__).parent / "runtime"
# Each may run only what those before it define, and outranks them. The plain functions go with "functions".
NUMPY_FILES = ("values", "reading", "functions", "texts", "models", "code", "calls")
_HEADING = "# What follows gives the formulas the meaning that they have in Reward Desk."


class _Statement(NamedTuple):
    """An import, a definition or an assignment at the top of a module."""

    code: str
    uses: frozenset[str]
    package: str | None  # that it imports from


class Support(NamedTuple):
    """What goes before some generated code, and what goes after it."""

    imports: str
    definitions: str


def function_name(op: Op) -> str | None:
    """What an exported module calls `op`. None for all that is not written as a call."""
    called = op.called or op.name
    if op.export is not None:
        return op.export
    if called not in FUNCTIONS:
        return None
    return f"{called}_" if hasattr(builtins, called) else called  # the runtime needs Python's own `sum` and `any`


def defined_names(files: Sequence[str] = NUMPY_FILES) -> set[str]:
    """Every name that `support_for` may define."""
    return set(_library(files))


def support_for(code: str, files: Sequence[str] = NUMPY_FILES) -> Support:
    """The imports and the definitions that `code` uses, directly or not, from some files of the runtime."""
    library = _library(files)
    needed: set[str] = set()
    waiting = set(_names_in(ast.parse(code)))
    while waiting := (waiting & library.keys()) - needed:
        needed |= waiting
        waiting = {used for name in waiting for used in library[name].uses}
    statements = [statement for name, statement in library.items() if name in needed]
    return Support(_imports(statements), _definitions(statements))


def own_part(module: str) -> str | None:
    """An exported module's weights and terms: what lies between its imports and its support. None without support."""
    start, heading, _ = module.partition(f"\n{_HEADING}\n")
    if not heading:
        return None
    imports = [part for part in ast.parse(start).body if isinstance(part, ast.Import | ast.ImportFrom)]
    return "\n".join(start.split("\n")[imports[-1].end_lineno if imports else 0 :]).strip()


def _imports(statements: list[_Statement]) -> str:
    """The standard library's, and then the others."""
    blocks: dict[bool, list[str]] = {True: [], False: []}
    for statement in sorted(statements, key=lambda statement: (statement.code.startswith("from"), statement.code)):
        if statement.package:
            lines = blocks[statement.package in sys.stdlib_module_names]
            source, _, name = statement.code.partition(" import ")
            if lines and lines[-1].startswith(f"{source} import "):
                lines[-1] += f", {name}"
            else:
                lines.append(statement.code)
    return "\n\n".join("\n".join(lines) for lines in blocks.values() if lines)


def _definitions(statements: list[_Statement]) -> str:
    """Those that take one line stay together."""
    text, previous = _HEADING, "\n"
    for code in (statement.code for statement in statements if not statement.package):
        text += ("\n\n\n" if "\n" in previous + code else "\n") + code
        previous = code
    return text


def _library(files: Sequence[str]) -> dict[str, _Statement]:
    """Every statement that a module may need, by the name that it defines."""
    library: dict[str, _Statement] = {}
    for file in files:
        library |= _statements((_FOLDER / f"{file}.py.txt").read_text(encoding="utf-8"))
    for op in OPS.values() if "functions" in files else ():
        if op.export is None and (name := function_name(op)):
            library |= _statements(_plain_function(op, name))
    return library


def _plain_function(op: Op, name: str) -> str:
    """A NumPy function goes by its name, and a `def` is copied."""
    assert op.array is not None
    function = op.array.__name__
    if getattr(np, function, None) is op.array:
        return f"{name} = lifted(np.{function})"
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(op.array))).body
    assert isinstance(definition, ast.FunctionDef), "an Op whose array form is a lambda needs `export`"
    definition.name = name
    definition.decorator_list = [ast.Name("lifted")]
    definition.returns = None  # the module doesn't import the names of types
    for part in ast.walk(definition):
        if isinstance(part, ast.arg):
            part.annotation = None
    return ast.unparse(definition)


@cache
def _statements(source: str) -> dict[str, _Statement]:
    lines = source.splitlines()
    statements = {}
    for statement in ast.parse(source).body:
        start, package = statement.lineno, None
        match statement:
            case ast.Import(names=[alias]):
                name, package = alias.asname or alias.name.partition(".")[0], alias.name.partition(".")[0]
            case ast.ImportFrom(module=str(module), names=[alias]):
                name, package = alias.asname or alias.name, module.partition(".")[0]
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                start = min([start, *(decorator.lineno for decorator in statement.decorator_list)])
            case ast.Assign(targets=[ast.Name(id=name)]):
                pass
            case _:
                raise AssertionError(f"each statement of the runtime defines one name: {ast.unparse(statement)}")
        statements[name] = _Statement("\n".join(lines[start - 1 : statement.end_lineno]), _names_in(statement), package)
    return statements


def _names_in(tree: ast.AST) -> frozenset[str]:
    return frozenset(part.id for part in ast.walk(tree) if isinstance(part, ast.Name))
