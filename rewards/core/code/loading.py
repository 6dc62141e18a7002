"""Load the file that `--code` names, and find its reward functions."""

import ast
import hashlib
import os
import sys
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from rewards.core.code.fingerprint import fingerprint, is_library
from rewards.core.code.importing import FreshImports
from rewards.core.code.running import FAULTS, in_words, place_of, user_code
from rewards.core.code.signature import REQUIRED, Signature, layers, signature_of
from rewards.core.code.supplied import Code, checked_weights, describe
from rewards.core.errors import RewardError, located
from rewards.core.files import Stamp
from rewards.core.formula.ops import FUNCTIONS

_COMPLETIONS = frozenset({"completions", "completion_ids", "solution_str"})


class CodeError(RewardError):
    """A file did not load. `files` are those that were read, as `Code.files`: a change to one may mend it."""

    def __init__(self, *args: object, **details: Any) -> None:
        super().__init__(*args, **details)
        self.files: dict[Path, Stamp] = {}


def load_code(path: str | os.PathLike[str]) -> Code:
    """Run a Python file, and gather its functions. Each call reads it afresh, with the user's modules that it imports.

    >>> _ = Path("walk.py").write_text("def pace(speed, limit=3): return speed.clip(max=limit)")
    >>> load_code("walk.py").functions["pace"].defaults
    {'limit': 3.0}
    """
    name = os.fspath(path)
    file = Path(name).expanduser().resolve()
    with located(name):
        if not file.exists():
            raise RewardError("there is no such file.", code="not-found")
        if file.suffix != ".py" or not file.is_file():
            raise RewardError("code must be a Python file, whose name ends in .py.", code="bad-value")
    with user_code(), FreshImports(file) as imports:
        try:
            module = _run(imports, name)
            with located(name):
                return _gathered(module, imports, name)
        except RewardError as error:
            failed = CodeError(error.cause, code=error.code, place=error.place)
            failed.files = imports.files
            raise failed from error.__cause__


def _run(imports: FreshImports, name: str) -> ModuleType:
    try:
        return imports.run()
    except FAULTS as error:
        cause = f"it can't be loaded: {in_words(error)}{_hint(error, imports.path.parent)}"
        raise RewardError(cause, code="bad-code", place=place_of(error, str(imports.path)) or name) from error


def _hint(error: BaseException, folder: Path) -> str:
    if isinstance(error, SystemExit):
        return ' Put what only a script should do under `if __name__ == "__main__":`.'
    module = (error.name or "").partition(".")[0] if isinstance(error, ImportError) else ""
    taken = module in sys.modules and is_library(getattr(sys.modules[module], "__file__", None))
    if taken and ((folder / module).is_dir() or (folder / f"{module}.py").exists()):
        return f" The name '{module}' is taken by an installed module. Import yours with `from .{module} import …`."
    return ""


def _gathered(module: ModuleType, imports: FreshImports, name: str) -> Code:
    """Formulas may call the file's functions and the rewards that it imports. Only its own are terms by default."""
    callables = {key: value for key, value in vars(module).items() if _is_callable(key, value)}
    assigned = _assigned_names(ast.parse(imports.sources[imports.path]))
    own = [key for key, value in callables.items() if key in assigned and _is_own(value, imports.path)]
    if has_weights := "WEIGHTS" in vars(module):
        weights = checked_weights(module.WEIGHTS, "WEIGHTS")
    else:
        first_names = {id(callables[key]): key for key in reversed(own) if not key.startswith("_")}
        public = {key: callables[key] for key in own if key in first_names.values() and not _is_script_part(key)}
        helpers = _helpers({key: callables[key] for key in own})
        weights = {key: 1.0 for key in public if key not in helpers}
    others = [key for key, value in callables.items() if key not in FUNCTIONS and _may_be_reward(value)]
    names = dict.fromkeys([*weights, *(key for key in (*own, *others) if not key.startswith("_"))])
    sources = hashlib.sha256(repr(list(imports.sources.values())).encode()).hexdigest()
    functions = {
        key: describe(key, callables[key], path=imports.path, sources=sources)
        for key in names
        if key in callables and (key in weights or signature_of(callables[key]))
    }
    return Code(name, functions, weights, imports.path, imports.files, has_weights)


def _is_callable(name: str, value: object) -> bool:
    return callable(value) and not isinstance(value, type) and not name.startswith("__")


def _is_script_part(name: str) -> bool:
    return name == "main" or name.startswith("test_")


def _helpers(functions: dict[str, Any]) -> set[str]:
    """In a file for TRL or verl, the functions that make a reward, that another calls, or that read nothing of a run.

    One for TRL is never a helper.
    """
    signatures = {name: signature for name, value in functions.items() if (signature := signature_of(value))}
    for_arrays = [name for name, signature in signatures.items() if signature.convention == "arrays"]
    factories = {name for name in for_arrays if _defines_a_reward(functions[name])}
    if len(for_arrays) == len(signatures):
        return factories
    reached = {
        inner for value in functions.values() for inner in fingerprint(value).reached if not _is_among(value, {inner})
    }
    called = {
        name
        for name, signature in signatures.items()
        if signature.convention != "trl" and _is_among(functions[name], reached)
    }
    return factories | called | {name for name in for_arrays if not _takes_signals(signatures[name])}


def _takes_signals(signature: Signature) -> bool:
    return any(argument.default is REQUIRED or argument.default is None for argument in signature.arguments)


def _is_among(value: Any, functions: set[FunctionType]) -> bool:
    return any(isinstance(layer, FunctionType) and layer in functions for layer in layers(value))


def _defines_a_reward(value: Any) -> bool:
    constants = value.__code__.co_consts if isinstance(value, FunctionType) else ()
    inner = [code for code in constants if isinstance(code, CodeType)]
    return any(not _COMPLETIONS.isdisjoint(code.co_varnames[: code.co_argcount]) for code in inner)


def _assigned_names(tree: ast.AST) -> set[str]:
    """The names that a module binds by `def` or `=`, and so not by importing."""
    names = set()
    for child in ast.iter_child_nodes(tree):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            names.add(child.name)
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            names.add(child.id)
        elif not isinstance(child, ast.ClassDef):
            names |= _assigned_names(child)
    return names


def _is_own(value: Any, path: Path) -> bool:
    """Whether a callable that the file assigns is a reward of its making, and not a model, a tokenizer or an alias."""
    if _takes_completions(value) or type(value).__name__ == "ScriptFunction":
        return True
    is_function = isinstance(value, FunctionType | partial | np.vectorize) or hasattr(value, "__wrapped__")
    functions = [layer for layer in layers(value) if isinstance(layer, FunctionType)]
    if not is_function or all(is_library(function.__code__.co_filename) for function in functions):
        return False
    is_alias = isinstance(value, FunctionType) and not value.__closure__ and value.__code__.co_filename != str(path)
    return not is_alias


def _takes_completions(value: Any) -> bool:
    signature = signature_of(value)
    names = {argument.name for argument in signature.arguments} if signature else set()
    return not names.isdisjoint(_COMPLETIONS)


def _may_be_reward(value: Any) -> bool:
    functions = [layer for layer in layers(value) if isinstance(layer, FunctionType)]
    return _takes_completions(value) or any(not is_library(function.__code__.co_filename) for function in functions)
