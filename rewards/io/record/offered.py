"""The signals of a live step, under the names that a recording of it would give them."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import gymnasium

from rewards.core.run.columns import find_column, leaf
from rewards.core.run.transitions import is_transition
from rewards.core.run.values import ELEMENT_NAME
from rewards.io.record.signals import (
    ACTION,
    NEXT_OBSERVATION,
    OBSERVATION,
    are_scalar_types,
    flatten,
    outranked_by,
    snapshot,
)

_OWN = ("reward", "step")  # a key of `info` with one of these names goes by info/NAME


class _Naming(NamedTuple):
    """What follows from a step's keys."""

    outranked: frozenset[str]  # the names in TRANSITION that are among them
    has_own: bool  # whether one is in _OWN


class OfferedSignals:
    """Gives a spec's `columns` from the steps of `env`. Observations and actions are copied only if it reads them."""

    def __init__(self, columns: Collection[str], env: gymnasium.Env[Any, Any]) -> None:
        self._columns = tuple(columns)
        parts = {OBSERVATION: "observation_space", ACTION: "action_space", NEXT_OBSERVATION: "observation_space"}
        self._read = {name for name, space in parts.items() if _is_read(name, getattr(env, space, None), columns)}
        self.reads_transition = bool(self._read)
        self._outranked: frozenset[str] = frozenset()  # for good, once `info` has had the name

    def copy_of(self, name: str, value: Any) -> dict[str, Any]:
        """The signals of an observation or action, by path. There are none if the spec doesn't read them."""
        copy = snapshot(name, value, _unread) if name in self._read else None
        if isinstance(copy, dict):
            return copy
        return {} if copy is None else {name: copy}

    def of_step(self, info: Mapping[str, Any], own: dict[str, Any]) -> dict[str, Any]:
        """The signals in `info`, and then those of `own` that it doesn't outrank, also under the spec's own names."""
        is_flat = type(info) is dict and are_scalar_types(map(type, info.values()))
        signals = dict(info) if is_flat else flatten(info, _unread)
        naming = _naming(tuple(signals))
        if naming.has_own:
            signals = {f"info/{key}" if key in _OWN else key: value for key, value in signals.items()}
        if naming.outranked:
            self._outranked |= naming.outranked
        if self._outranked:
            own = {path: value for path, value in own.items() if path.partition("/")[0] not in self._outranked}
        signals |= own
        for column, key in _aliases(self._columns, tuple(signals)):
            signals[column] = signals[key]
        return signals


def _unread(name: str, reason: str) -> None:
    """A value that is no signal matters only to a spec that reads it, which then fails for the lack of it."""


def _is_read(name: str, space: gymnasium.Space[Any] | None, columns: Collection[str]) -> bool:
    """Whether any of `columns` may be `name`, or a part of it."""
    keys = space.keys() if isinstance(space, gymnasium.spaces.Dict) else ()
    for column in columns:
        path = column.replace(".", "/").lower()
        if (path.startswith(name) and is_transition(path)) or column in keys or _array_of(column) in keys:
            return True
    return False


def _array_of(column: str) -> str | None:
    element = ELEMENT_NAME.fullmatch(column)
    return element["array"] if element else None


@lru_cache(64)
def _naming(keys: tuple[Any, ...]) -> _Naming:
    outranked = frozenset(filter(None, (outranked_by(str(key)) for key in keys)))
    return _Naming(outranked, any(key in _OWN for key in keys))


@lru_cache(64)
def _aliases(columns: tuple[str, ...], keys: tuple[Any, ...]) -> list[tuple[str, str]]:
    """Other names under which the spec reads some of `keys`, each with its key. A log may have held NAME as info/NAME.

    For an element `x_2` that is its array `x`, and for an array `x` its elements, if those are what the step has.
    """
    names = [key for key in keys if isinstance(key, str)]
    aliases = []
    for column in columns:
        array = _array_of(column)
        if key := _key_for(column, names):
            aliases.append((column, key))
        elif array and (key := _key_for(array, names)):
            aliases.append((array, key))
        elif key := _key_for(f"{column}_0", names):
            stem = key.removesuffix("_0")
            aliases += [(column + name.removeprefix(stem), name) for name in names if _array_of(name) == stem]
    return [(name, key) for name, key in aliases if name != key]


def _key_for(name: str, keys: list[str]) -> str | None:
    """A key of `info` comes before a part of an observation or action. Raises if several of those would do."""
    by_name = {leaf(key): key for key in keys if not is_transition(key)} | {key: key for key in keys}
    return by_name.get(name) or by_name.get(leaf(name)) or find_column(name, keys)
