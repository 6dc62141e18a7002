"""An environment's settings, from what a user types in a field or gives to --env-arg. They are data, and never run."""

import ast
import json
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from rewards.core.errors import RewardError, quoted

_FLAG = "--env-arg"
_WORDS = {"True": True, "False": False, "None": None}
_QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'"""
_KEY = re.compile(r"(\w+)\s*=\s*(?=[\[{(])")  # of a value in brackets
_SPACED = re.compile(r"^(\w+)(?:\s+=\s*|=\s+(?!\w+\s*=))")  # a key, with spaces around its sign
_PIECE = re.compile(rf"{_QUOTED}|.", re.S)
_WORD = re.compile(
    rf"""(?:{_QUOTED}|\\.|(?!,\s*(?:\w+\s*=|$))[^\s"'])+"""
)  # a comma ends it if another setting follows


def settings_from(words: Iterable[str]) -> dict[str, Any]:
    """From KEY=VALUE words. A value is read as JSON or as a Python literal if it can be, and is otherwise text.

    >>> settings_from(["gravity=-9.8", "windy=True", "mode=easy", "desc=['SF', 'FG']"])
    {'gravity': -9.8, 'windy': True, 'mode': 'easy', 'desc': ['SF', 'FG']}
    """
    settings = {}
    for word in words:
        key, equals, text = (part.strip() for part in word.partition("="))
        if not equals or not key:
            raise RewardError(f"{quoted(word)} should be written KEY=VALUE.", code="bad-value")
        settings[key] = _value(key, text)
    return settings


def settings_in(line: str) -> dict[str, Any]:
    """From one line, with spaces or commas between. A list or a dict needs no quotes around it.

    >>> settings_in('desc=["SF", "FG"], is_slippery=false')
    {'desc': ['SF', 'FG'], 'is_slippery': False}
    """
    words = []
    while line := line.strip().lstrip(",").lstrip():
        line = _SPACED.sub(r"\1=", line)
        if key := _KEY.match(line):
            end = _closing(line, key.end(), key[1])
            words.append(line[:end])
        elif word := _WORD.match(line):
            end = word.end()
            words += _unquoted(word[0])
        else:
            raise RewardError("a quote in the arguments is not closed.", code="bad-value")
        line = line[end:]
    return settings_from(word for word in words if word != _FLAG)


def as_typed(settings: Mapping[str, Any]) -> str:
    """A line that `settings_in` reads back.

    >>> as_typed({"size": [4, 4], "windy": True})
    'size=[4, 4] windy=true'
    """
    words = ((f"{key}={json.dumps(value)}", isinstance(value, str)) for key, value in settings.items())
    return " ".join(shlex.quote(word) if is_text else word for word, is_text in words)


def _unquoted(word: str) -> list[str]:
    try:
        return shlex.split(word)
    except ValueError:
        raise RewardError(f"{quoted(word)} ends in a backslash.", code="bad-value") from None


def _closing(line: str, start: int, key: str) -> int:
    """The place after the bracket that closes the one at `start`."""
    depth = 0
    for piece in _PIECE.finditer(line, start):
        depth += (piece[0] in "[{(") - (piece[0] in "]})")
        if not depth:
            return piece.end()
    raise RewardError(f"a bracket in the argument {quoted(key)} is not closed.", code="bad-value")


def _value(key: str, text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if not text.startswith(("[", "{", "(")):
            return text
    try:
        return _as_json(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if text.startswith("("):
            return text
    cause = (
        f"the argument {quoted(key)} is {quoted(text)}, which is no list or dict of plain values. Texts and keys in "
        f"""one need quotes. A shell takes those away, so there put single quotes around it all: '{key}=["a", "b"]'."""
    )
    raise RewardError(cause, code="bad-value")


def _as_json(value: Any) -> Any:
    """Settings reach other processes as JSON, so a tuple becomes a list. Raises on what that would change more."""
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, str | int | float | None):
        return value
    raise TypeError(type(value))
