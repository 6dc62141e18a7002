"""Where a key is written in a spec's text, for a message."""

import tomllib
from bisect import bisect_left
from contextlib import suppress
from functools import lru_cache
from typing import Any

from rewards.core.spec.schema import Key

_LONGEST_SEARCHED = 300_000  # characters


def key_place(source: str, text: str, key: Key) -> str:
    """As in 'walk.toml, line 9, tiers.pace.rows[2].value'. Rows count from 1."""
    line = _line_of(text, key)
    path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")
    return ", ".join(filter(None, [source, f"line {line}" if line else "", path]))


@lru_cache(maxsize=256)
def _line_of(text: str, key: Key) -> int | None:
    """The line of `text` on which `key`, or its nearest parent, is written.

    TOML parsers keep no positions, so this looks for the shortest run of lines that holds the key. That parses the
    text many times, so a very long one gets no line.
    """
    if len(text) > _LONGEST_SEARCHED:
        return None
    lines = text.split("\n")
    wanted = _depth_held(lines, key)
    if not wanted:
        return None
    return bisect_left(range(len(lines)), wanted, lo=1, key=lambda count: _depth_held(lines[:count], key))


def _depth_held(lines: list[str], key: Key) -> int:
    """How many leading parts of `key` these first lines of a file hold."""
    value: Any = _parsed_start(lines)
    for depth, part in enumerate(key):
        try:
            value = value[part]
        except (LookupError, TypeError):
            return depth
    return len(key)


def _parsed_start(lines: list[str]) -> dict[str, Any]:
    """The first lines of a file as TOML, though they may end inside an array or a string."""
    steps_back = min(20, 1 + _LONGEST_SEARCHED // (1 + sum(map(len, lines))))
    for end in range(len(lines), max(len(lines) - steps_back, 0), -1):  # step back out of a multi-line string
        for closing in ("", "]"):
            with suppress(tomllib.TOMLDecodeError):
                return tomllib.loads("\n".join([*lines[:end], closing]))
    return {}
