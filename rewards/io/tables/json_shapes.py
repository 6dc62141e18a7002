"""The ways that JSON holds a table, each turned into one record a row."""

import re
from typing import Any

from rewards.core.errors import RewardError, quoted

Record = dict[str, Any]

_ROW_KEYS = ("trades", "steps", "rows", "records", "data", "episodes")
_STEP_LISTS = ("steps", "transitions", "timesteps")
_EPISODE = re.compile(r"ep|episode_?(id|index|idx|number)?", re.IGNORECASE)
_STEP = re.compile(r"timestep|(global_?)?step(_?(id|index|idx))?", re.IGNORECASE)
_ENDING = re.compile(r"terminated|truncated|dones?|terminations|truncations", re.IGNORECASE)
_PAID = re.compile(r"rew|penalt|bonus|(^|[/.])r_", re.IGNORECASE)
_INDEX = re.compile(r"[-(\[]?\d|\(")  # a number, a date or a tuple, as pandas writes an index
_WIDEST_VECTOR = 32


def flat(record: Record, prefix: str = "") -> Record:
    fields: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count("/") < 20:
            fields |= flat(value, f"{prefix}{key}/")
        else:
            fields[f"{prefix}{key}"] = value
    return fields


def rows_of(values: list[Any]) -> tuple[list[Record], Record]:
    """Flat rows from a file's top-level values, and the fields that stand beside them in an outer object."""
    beside: Record = {}
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    elif len(values) == 1 and isinstance(values[0], dict):
        values, beside = _unwrapped(values[0])
    if not values:
        raise RewardError("there are no rows.")
    records = [_record(it, f"record {at + 1}") for at, it in enumerate(values)]
    return (_steps_of(records) if _are_episodes(records) else records), beside


def _record(value: Any, place: str) -> Record:
    if not isinstance(value, dict):
        raise RewardError(f"{place} should be an object with named fields, not {quoted(value)}.")
    return flat(value)


def _unwrapped(whole: Record) -> tuple[list[Any], Record]:
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list) and not _objects(whole["data"]):
        names = [str(it) for it in whole["columns"]]
        for name in (it for at, it in enumerate(names) if it in names[:at]):
            raise RewardError(f"two columns are named {quoted(name)}. Rename one.")
        for at, row in enumerate(whole["data"]):
            if not isinstance(row, list) or len(row) != len(names):
                raise RewardError(f"row {at + 1} of 'data' should be a list of {len(names)} values, as 'columns' is.")
        return [dict(zip(names, row, strict=True)) for row in whole["data"]], {}
    if whole and all(isinstance(it, dict) for it in whole.values()):
        if all(map(_INDEX.match, whole)):
            return list(whole.values()), {}
        index = dict.fromkeys(key for column in whole.values() for key in column)
        if index and all(map(_INDEX.match, index)):
            return [{name: column.get(key) for name, column in whole.items()} for key in index], {}
    outer = flat(whole)
    lists = [key for key, it in outer.items() if _objects(it)]
    named = [key for key in lists if key.lower().rsplit("/", 1)[-1] in _ROW_KEYS]
    if not named and not _has_one(outer, _STEP) and _paid_lists(outer):
        return _zipped(outer, _paid_lists(outer)[0], "the object"), {}
    if not lists and len(outer) > 1 and all(isinstance(it, list) for it in outer.values()):
        return _zipped(outer, next(iter(outer)), "the object", every=True), {}
    filled = named or [key for key in lists if outer[key]]
    if len(filled) > 1:
        raise RewardError(f"both {quoted(filled[0])} and {quoted(filled[1])} could be the rows. Keep one.")
    return (outer.pop(filled[0]), outer) if filled else ([whole], {})


def _objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(it, dict) for it in value)


def _has_one(record: Record, name: re.Pattern[str]) -> bool:
    return any(name.fullmatch(key) and not isinstance(it, list) for key, it in record.items())


def _paid_lists(record: Record) -> list[str]:
    """The fields that list rewards, with the total, which has the shortest name, first."""
    lists = (key for key, it in record.items() if isinstance(it, list) and _PAID.search(key))
    return sorted((key for key in lists if not any(isinstance(it, str) for it in record[key])), key=len)


def _step_list(record: Record) -> str | None:
    return next((key for key in _STEP_LISTS if record.get(key) and _objects(record[key])), None)


def _are_episodes(records: list[Record]) -> bool:
    """A list of rewards is one step's vector, unless the records show that it runs along an episode."""
    first = records[0]
    if any(map(_step_list, records)):
        return True
    paid = _paid_lists(first)
    if not paid or _has_one(first, _STEP) or paid[0].lower().endswith("vector_reward"):
        return False
    if any(isinstance(it, list) and (_STEP.fullmatch(key) or _ENDING.fullmatch(key)) for key, it in first.items()):
        return True
    if "reward" in first and "reward" not in paid:
        return False
    lengths = {len(it) for record in records if isinstance(it := record.get(paid[0]), list)}
    parts = sum(len(first[key]) == len(first[paid[0]]) for key in paid)
    if key := next(filter(_EPISODE.fullmatch, first), None):
        return parts > 1 or len({str(it.get(key)) for it in records}) == len(records)
    return not _has_one(first, _ENDING) and (parts > 1 or len(lengths) > 1 or max(lengths) > _WIDEST_VECTOR)


def _steps_of(episodes: list[Record]) -> list[Record]:
    rows = []
    own_ids = len({str(it["id"]) for it in episodes if it.get("id") is not None}) == len(episodes)
    for at, episode in enumerate(episodes):
        place = f"record {at + 1}"
        if key := _step_list(episode):
            steps = [flat(it) for it in episode[key]]
            steps = _with_shared(steps, episode)
        elif paid := _paid_lists(episode):
            steps = _zipped(episode, paid[0], place)
        else:
            raise RewardError(f"{place} has no steps, where other records are whole episodes.")
        names = {name for step in steps for name in step}
        named = any(map(_EPISODE.fullmatch, names))
        counted = any(_STEP.fullmatch(it) or it.lower().startswith("agent") for it in names)
        identity = {} if named else {"episode": episode["id"] if own_ids else at}
        rows += [identity | ({} if counted else {"step": count}) | step for count, step in enumerate(steps)]
    return rows


def _zipped(record: Record, lead: str, place: str, *, every: bool = False) -> list[Record]:
    """Lists of another length than `lead`, such as observations, are left out unless the run depends on them."""
    length, lists = len(record[lead]), {key: it for key, it in record.items() if isinstance(it, list)}
    for key, values in lists.items():
        needed = every or _PAID.search(key) or any(it.fullmatch(key) for it in (_EPISODE, _STEP, _ENDING))
        if needed and len(values) != length:
            raise RewardError(
                f"in {place}, {quoted(key)} is {len(values):,} long, but {quoted(lead)} is {length:,}. "
                "Each needs one value a step."
            )
    columns = {key: it for key, it in lists.items() if len(it) == length}
    return _with_shared([flat({key: it[at] for key, it in columns.items()}) for at in range(length)], record)


def _with_shared(steps: list[Record], episode: Record) -> list[Record]:
    """An episode's fields go on each step, and its ending on the last. Its totals are no step's reward."""
    own = {key: it for key, it in episode.items() if not isinstance(it, list) and not _PAID.search(key)}
    before = own | {key: False for key in own if _ENDING.fullmatch(key)}
    return [(before if at < len(steps) else own) | step for at, step in enumerate(steps, 1)]
