"""Edits to a spec's TOML text that keep its comments and layout."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array

from rewards.core.spec.schema import Key, TierRow

_BETWEEN_ITEMS = re.compile(r"(?:[\s,]|#[^\n]*)*")
_COMMENT = re.compile(r"#[^\r\n]*")


def with_values(text: str, values: Mapping[Key, Any]) -> str:
    """`text` with each key set to its value; None removes the key."""
    ending = "" if text.endswith("\n") else "\n"  # without one, tomlkit writes a new key on the last line
    document = tomlkit.parse(text + ending)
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
    return tomlkit.dumps(document).removesuffix(ending)


def with_functions(text: str, names: Iterable[str]) -> str:
    """`text` with an empty table under [functions] for each of `names`."""
    for name in names:
        text = _with_new_entry(text, "functions", name, {})
    return text


def _with_new_entry(text: str, section: str, name: str, fields: Mapping[str, Any]) -> str:
    """After the section's other entries; or at the end, if those are written as `section.name.key = …`."""
    document = tomlkit.parse(text if text.endswith("\n") else text + "\n")
    if any(key and key.key == section and key.is_dotted() for key, _ in document.body):
        return f"{text.rstrip()}\n\n{tomlkit.dumps({section: {name: dict(fields)}})}"
    document.setdefault(section, tomlkit.table(is_super_table=True))[name] = dict(fields)
    return tomlkit.dumps(document)


def with_entries(text: str, entries: Mapping[tuple[str, str], Mapping[str, Any] | None]) -> str:
    """`text` with terms, params, tier tables or signals replaced, added or removed. Unchanged keys keep comments."""
    for (section, name), fields in entries.items():
        document: Any = tomlkit.parse(text)
        old = document.get(section, {}).get(name)
        if fields is None:
            document.get(section, {}).pop(name, None)
        elif isinstance(old, Mapping):
            for key in [key for key in old if key not in fields]:
                del document[section][name][key]
            document[section][name].update({key: value for key, value in fields.items() if old.get(key) != value})
        elif old is not None:  # a param that was a bare number. A [table] there would take in the keys below it
            inline = tomlkit.inline_table()
            inline.update(fields)
            document[section][name] = fields["value"] if fields.keys() == {"value"} else inline
        else:
            document = tomlkit.parse(_with_new_entry(text, section, name, fields))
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
    """`items` as an array with one to a line, each with the comments that it had in `old`."""
    above, beside = _comments_in(old) if isinstance(old, Array) else ({}, {})
    lines = [f"[{beside.get(None, '')}"]
    for item in items:
        lines += [f"  {comment}" for comment in above.get(item["id"], [])]
        lines.append(f"  {item.as_string()},{beside.get(item['id'], '')}")
    lines += [f"  {comment}" for comment in above.get(None, [])]
    return tomlkit.array("\n".join([*lines, "]"]))


def _comments_in(rows: Array) -> tuple[dict[str | None, list[str]], dict[str | None, str]]:
    """By row id, the comments above each row and those beside it.

    Under None are those above the closing bracket, and those beside the opening one.
    """
    above: dict[str | None, list[str]] = {}
    beside: dict[str | None, str] = {}
    source = rows.as_string()
    position = 1  # past the opening bracket
    previous_id = None
    for row in [*rows, None]:
        row_id = None if row is None else str(row["id"])
        between = _BETWEEN_ITEMS.match(source, position)
        assert between is not None
        same_line, _, later_lines = between.group().partition("\n")
        beside[previous_id] = "".join(f"  {comment}" for comment in _COMMENT.findall(same_line))
        above[row_id] = _COMMENT.findall(later_lines)
        previous_id = row_id
        position = between.end() + (0 if row is None else len(row.as_string()))
    return above, beside
