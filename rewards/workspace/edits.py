"""A reward's edits, one by one. They are kept as the URL parameters that `drafts.edits_of` gives."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from rewards.core.errors import quoted
from rewards.views.data import Params

# A parameter, then what the edit is of, as in ("set", "exit"). Two edits with one key are of the same thing.
EditKey = tuple[str, ...]
Edits = dict[EditKey, str]
_EMPTY = (("mute", ""), ("audit", "{}"))  # how a list is spelt once all is taken out of it


def keyed(params: Mapping[str, list[str]]) -> Edits:
    """Each edit under its key. Of two with one key, the last counts. What is malformed gets a key of its own.

    >>> keyed({"set": ["exit=2.0", "exit=3.0"], "mute": ["risk"]})
    {('set', 'exit'): 'exit=3.0', ('mute', 'risk'): 'risk'}
    """
    edits: Edits = {}
    for parameter, texts in params.items():
        for text in texts[-1:] if parameter == "audit" else texts:
            edits |= {(parameter, *subject): part for subject, part in _parts(parameter, text)}
    return edits


def spelt(edits: Edits) -> Params:
    """The parameters that `keyed` makes `edits` from."""
    params: Params = {}
    audit: dict[str, list[Any]] = {}
    for key, text in edits.items():
        if _is_audit_entry(key):
            audit.setdefault(key[1], []).append(json.loads(text))
        else:
            params.setdefault(key[0], []).append(text)
    if audit:
        params["audit"] = [_compact(audit)]
    return params


def entries(params: Mapping[str, list[str]], lists: Params) -> Edits:
    """As `keyed`, with an entry for everything in the reward's own `lists` that the edits leave there."""
    return {key: text for key, text in keyed(lists | dict(params)).items() if key not in _EMPTY}


def edits_from(found: Edits, lists: Params) -> Params:
    """The parameters that `entries` makes `found` from."""
    params = spelt(found)
    for parameter, empty in _EMPTY:
        whole = params.pop(parameter, [empty])
        if entries({parameter: whole}, {}) != entries({parameter: lists.get(parameter, [])}, {}):
            params[parameter] = whole
    return params


def subject_of(key: EditKey) -> str:
    """What an edit is of, for a message."""
    match key:
        case ("set", name):
            return quoted(name)
        case ("mute", bucket):
            return f"the muting of {quoted(bucket)}"
        case ("rows", table):
            return f"the rows of {quoted(table)}"
        case ("define", _, name):
            return f"the definition of {quoted(name)}"
        case ("audit", _, entry):
            return f"the audit's entry {entry[:200]}"
        case (parameter, malformed):
            return f"{parameter}={quoted(malformed)}"
    return "the advantage rule" if key == ("advantage",) else f"the {key[0]}"


def parsed(text: str) -> Any:
    """None for what is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=int)  # `int` refuses NaN and Infinity
    return None


def _parts(parameter: str, text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """The edits in one value of a parameter, each after what it is of."""
    match parameter, parsed(text) if parameter in ("define", "audit") else None:
        case "set", _:
            yield (text.rpartition("=")[0].strip() or text,), text
        case "rows", _:
            yield (text.partition(":")[0],), text
        case "define", [str(section), str(name), _]:
            yield (section, name), text
        case "audit", dict(table) if all(isinstance(it, list) for it in table.values()) and any(table.values()):
            for field, listed in table.items():
                for entry in map(_compact, listed):
                    yield (field, entry), entry
        case "outcome" | "advantage", _:
            yield (), text
        case _:
            yield (text,), text


def _is_audit_entry(key: EditKey) -> bool:
    return key[0] == "audit" and len(key) == 3


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
