"""Edits to a spec's TOML text that keep its comments and layout."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array

from rewards.core.spec.schema import Key, TierRow

_BETWEEN_ITEMS = re.compile(r"(?:[\s,]|#[^\n]*)*")
_COMMENT = re.compile(r"#[^\r\n]*")


def with_values(text: str, values: Mapping[Key, Any]) -> str:
    """`text` with each key set to its value; None removes the key."""
    document = tomlkit.parse(text)
    for key, value in values.items():
        parent: Any = document
        # A param may be written as a bare number instead of { value = … }.
        bare = key[0] == "params" and not isinstance(parent["params"][key[1]], Mapping)
        *path, last = key[:-1] if bare else key
        for part in path:
            parent = parent[part]
        if value is None:
            parent.pop(last, None)
        else:
            parent[last] = value
    return tomlkit.dumps(document)


def with_entries(text: str, entries: Mapping[tuple[str, str], Mapping[str, Any] | None]) -> str:
    """`text` with terms, params, tier tables or signals replaced, added or removed. Unchanged keys keep comments."""
    for (section, name), fields in entries.items():
        document: Any = tomlkit.parse(text)
        old = document.get(section, {}).get(name)
        if fields is None:
            document.get(section, {}).pop(name, None)
        elif isinstance(old, Mapping):
            for key in [it for it in old if it not in fields]:
                del document[section][name][key]
            document[section][name].update({key: value for key, value in fields.items() if old.get(key) != value})
        else:
            document.setdefault(section, tomlkit.table(is_super_table=True))[name] = dict(fields)
        text = tomlkit.dumps(document)
    return text


def with_rows(text: str, table: str, rows: Sequence[TierRow]) -> str:
    """`text` with a tier table's rows replaced. A row that keeps its id keeps its comments."""
    document: Any = tomlkit.parse(text)
    old = document["tiers"][table]["rows"]
    by_id = {str(item["id"]): item for item in old}
    as_tables = isinstance(old, AoT) and bool(rows)
    items: list[Any] = []
    for row in rows:
        item = by_id.get(row.id)
        if item is None:
            item = tomlkit.table() if as_tables else tomlkit.inline_table()
        item.update({key: value for key, value in row.model_dump().items() if item.get(key) != value})
        items.append(item)
    document["tiers"][table]["rows"] = AoT(items) if as_tables else _inline_rows(old, items)
    return tomlkit.dumps(document)


def _inline_rows(old: Array | AoT, items: list[Any]) -> Array:
    above: dict[str | None, list[str]] = {}
    beside: dict[str | None, str] = {}
    lines = ["["]
    if isinstance(old, Array):
        source, position, previous = old.as_string(), 1, None
        for item in [*old, None]:
            between = _BETWEEN_ITEMS.match(source, position)
            assert between is not None
            same_line, _, later = between.group().partition("\n")
            beside[previous] = "".join(f"  {comment}" for comment in _COMMENT.findall(same_line))
            previous = None if item is None else str(item["id"])
            above[previous] = _COMMENT.findall(later)
            position = between.end() + (0 if item is None else len(item.as_string()))
        lines[0] += beside[None]
    for item in items:
        lines += [f"  {comment}" for comment in above.get(item["id"], [])]
        lines.append(f"  {item.as_string()},{beside.get(item['id'], '')}")
    lines += [f"  {comment}" for comment in above.get(None, [])]
    return tomlkit.array("\n".join([*lines, "]"]))


@lru_cache(maxsize=256)
def line_of(text: str, key: Key) -> int | None:
    """The line of `text` on which `key`, or its nearest parent, is written.

    TOML parsers keep no positions, so this looks for the shortest run of lines that holds the key.
    """
    lines = text.split("\n")

    def depth(count: int) -> int:
        for end in range(count, max(count - 20, 0), -1):  # step back out of a multi-line string
            for closing in ("", "]"):
                try:
                    value: Any = tomllib.loads("\n".join([*lines[:end], closing]))
                except tomllib.TOMLDecodeError:
                    continue
                for found, part in enumerate(key):
                    try:
                        value = value[part]
                    except (LookupError, TypeError):
                        return found
                return len(key)
        return 0

    wanted, low, high = depth(len(lines)), 1, len(lines)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if depth(middle) >= wanted else (middle + 1, high)
    return low if wanted else None
