"""Where a Gymnasium id that nothing has registered yet may come from. Files are read as text, and none is imported."""

import ast
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import gymnasium

from rewards.core.errors import suggest
from rewards.training.catalog import trainable_domains

_MOST_FILES = 300
_MOST_BYTES = 500_000
_PATTERNS = ("*.py", "*/__init__.py", "*/*.py")


def needs_a_module(env: str) -> bool:
    """Whether `env` names no module, and no environment that this process knows.

    >>> needs_a_module("CartPole"), needs_a_module("Maze-v0"), needs_a_module("mazes:Maze-v0")
    (False, True, False)
    """
    known = (name for it in gymnasium.registry for name in (it, it.rpartition("-v")[0]))
    return ":" not in env and env not in trainable_domains() and env not in known


def with_its_module(env: str) -> str | None:
    """MODULE:ID, if a module under the working folder registers this id."""
    for path in islice(chain.from_iterable(sorted(Path().glob(it)) for it in _PATTERNS), _MOST_FILES):
        names = (path.parent if path.stem == "__init__" else path.with_suffix("")).parts
        if names and all(name.isidentifier() for name in names) and _registers(path, env):
            return f"{'.'.join(names)}:{env}"
    return None


def what_to_type(env: str, typed: str | None) -> str:
    """Sentences for an id that is not registered. `typed` is what `with_its_module` gave for it."""
    if typed:
        return f"Write {typed}, which first runs the module that registers it."
    hint = suggest(env, [*trainable_domains(), *gymnasium.registry])
    return (
        f"{hint} If a module registers it, write MODULE:{env}. "
        "The module must be installed, or be in the folder where you started Reward Desk."
    ).strip()


def _registers(path: Path, env: str) -> bool:
    """Whether the file calls `register` with this id."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        if path.is_file() and path.stat().st_size <= _MOST_BYTES and b"register" in (source := path.read_bytes()):
            return any(_is_registration(node, env) for node in ast.walk(ast.parse(source)))
    return False


def _is_registration(node: ast.AST, env: str) -> bool:
    if not isinstance(node, ast.Call) or ast.unparse(node.func).rpartition(".")[2] != "register":
        return False
    ids = [*node.args[:1], *(it.value for it in node.keywords if it.arg == "id")]
    return any(isinstance(it, ast.Constant) and it.value == env for it in ids)
