"""The ways that JSON holds a table, each turned into one record a row.

- A record a step: a list, JSON Lines, or {"steps": [...]}.
- Columns: {"reward": [1, 2], ...}, pandas' `to_json` with the default orient, index, split or table, or W&B's table.
- A record an episode, with a list of steps or a list for each field. Its other fields go on each of its steps.

A list of rewards is one step's vector if the record has a single `step`, or shares its episode id with other records.
"""

import re
from typing import Any

from rewards.core.errors import RewardError, quoted
from rewards.io.tables.records import check_width

Record = dict[str, Any]

BARE_COLUMN = "0"  # the name of numbers that come with none, as in pandas
_ROW_KEYS = ("trades", "steps", "rows", "records", "data", "episodes")
_STEP_LISTS = ("steps", "transitions", "timesteps")
_OTHER_STEP_LISTS = ("history", "trajectory", "rollout", "turns")  # if their items have a reward
_OF_AN_EPISODE = re.compile(r"return|score|length|(n_?|num_?)?steps|episode_(return|reward|length)", re.IGNORECASE)
_EPISODE = re.compile(r"ep|episode_?(id|index|idx|number)?", re.IGNORECASE)
_STEP = re.compile(r"timestep|(global_?)?step(_?(id|index|idx))?", re.IGNORECASE)
_ENDING = re.compile(r"terminated|truncated|dones?|terminations|truncations", re.IGNORECASE)
_REWARD = re.compile(r"rew|penalt|bonus|(^|[/.])r_", re.IGNORECASE)
_INDEX = re.compile(r"[-(\[]?\d|\(")  # a number, a date or a tuple, as pandas writes an index
_WIDEST_VECTOR = 32  # a longer list of rewards is taken for an episode's
WANDB_LIMITS = (10_000, 200_000)  # the rows of a table among a run's files, and in an artifact


def flat(record: Record, prefix: str = "") -> Record:
    """`record` with nested objects' fields as 'outer/inner', to a depth of 20, and `prefix` before every key.

    >>> flat({"step": 3, "info": {"speed": 1.5}})
    {'step': 3, 'info/speed': 1.5}
    """
    fields: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count("/") < 20:
            fields |= flat(value, f"{prefix}{key}/")
        else:
            fields[f"{prefix}{key}"] = value
    return fields


def rows_of(values: list[Any]) -> tuple[list[Record], Record, list[str]]:
    """Flat rows from a file's top-level values, the fields beside them in an outer object, and the lists left out."""
    outer: list[Record] = []
    beside: Record = {}
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
        if len(values) == 1 and _is_a_run_of_rewards(values[0]):
            return rows_of(values)
    elif len(values) == 1 and isinstance(values[0], dict):
        whole = values[0]
        values, beside = _unwrapped(whole)
        if not beside and _reward_lists(flat(whole)) and _pandas_records(whole) is None:
            outer = [flat(whole)]  # the object is one episode
    if not values:
        raise RewardError("there are no rows.", code="missing-data")
    if all(value is None or isinstance(value, int | float) for value in values):
        return [{BARE_COLUMN: value} for value in values], {}, []
    records = flat_records(values)
    if not _are_episodes(records):
        return records, beside, _lists_left_out(outer, records)
    rows = _steps_of(records)
    return rows, beside, _lists_left_out(records, rows)


def flat_records(values: list[Any], before: int = 0) -> list[Record]:
    """Values that are a row each. So many records came `before` them, which matters only to messages."""
    return [_record(value, number) for number, value in enumerate(values, before + 1)]


def _is_a_run_of_rewards(value: Any) -> bool:
    """Whether it is an object whose only list is of rewards, which may be its episodes' as well as its steps'."""
    if not isinstance(value, dict) or any(map(_EPISODE.fullmatch, value)):
        return False
    lists = [key for key, item in value.items() if isinstance(item, list)]
    return lists == ["rewards"] and len(value["rewards"]) > _WIDEST_VECTOR


def _lists_left_out(episodes: list[Record], rows: list[Record]) -> list[str]:
    """The episodes' lists of numbers or arrays that no row has an entry of."""
    lists = dict.fromkeys(
        key
        for episode in episodes
        for key, value in episode.items()
        if isinstance(value, list) and value and isinstance(value[0], int | float | list)
    )
    has_rewards = any("reward" in row for row in rows)  # which a list of them only repeats
    return [key for key in lists if not any(key in row for row in rows) and not (has_rewards and key == "rewards")]


def _record(value: Any, number: int) -> Record:
    if not isinstance(value, dict):
        message = f"record {number} should be an object with named fields, not {quoted(value)}."
        raise RewardError(message, code="unreadable")
    return flat(value)


def _unwrapped(whole: Record) -> tuple[list[Any], Record]:
    """The records in a file that is one object, and its other fields."""
    from_pandas = _pandas_records(whole)
    if from_pandas is not None:
        return from_pandas, {}
    outer = flat(whole)
    record_lists = [key for key, value in outer.items() if _is_list_of_objects(value)]
    named_as_rows = [key for key in record_lists if key.lower().rsplit("/", 1)[-1] in _ROW_KEYS]
    if not named_as_rows and not _has_single(outer, _STEP) and (rewards := _reward_lists(outer)):
        return _zipped(outer, rewards[0], "the object"), {}  # one episode
    if not record_lists and len(outer) > 1 and all(isinstance(value, list) for value in outer.values()):
        return _zipped(outer, next(iter(outer)), "the object", all_needed=True), {}  # a list for each column
    candidates = named_as_rows or [key for key in record_lists if outer[key]]
    if not candidates:
        return [whole], {}
    if len(candidates) > 1:
        message = f"both {quoted(candidates[0])} and {quoted(candidates[1])} could be the rows. Keep one."
        raise RewardError(message, code="ambiguous")
    records = outer.pop(candidates[0])
    return records, outer


def _pandas_records(whole: Record) -> list[Record] | None:
    """The rows of what `DataFrame.to_json` writes with orient "split", "index" or "columns"; None for other objects."""
    names, data = whole.get("columns"), whole.get("data")
    if isinstance(names, list) and isinstance(data, list) and not _is_list_of_objects(data):
        return _named_rows([str(name) for name in names], data)
    if whole and all(isinstance(value, dict) for value in whole.values()):
        if all(map(_INDEX.match, whole)):
            return list(whole.values())
        index = dict.fromkeys(key for column in whole.values() for key in column)
        if index and all(map(_INDEX.match, index)):
            check_width(len(whole))
            return [{name: column.get(key) for name, column in whole.items()} for key in index]
    return None


def _named_rows(names: list[str], rows: list[Any]) -> list[Record]:
    check_width(len(names))
    for position, name in enumerate(names):
        if name in names[:position]:
            raise RewardError(f"two columns are named {quoted(name)}. Rename one.", code="ambiguous")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(names):
            message = f"row {number} of 'data' should be a list of {len(names)} values, as 'columns' is."
            raise RewardError(message, code="unreadable")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _has_single(record: Record, name: re.Pattern[str]) -> bool:
    """Whether a field of such a name holds one value, and not a list."""
    return any(name.fullmatch(key) and not isinstance(value, list) for key, value in record.items())


def _reward_lists(record: Record) -> list[str]:
    """The fields that list rewards, with the total, which has the shortest name, first."""
    keys = (key for key, value in record.items() if isinstance(value, list) and _REWARD.search(key))
    return sorted((key for key in keys if not any(isinstance(item, str) for item in record[key])), key=len)


def _step_list(record: Record) -> str | None:
    """The field that lists an object for each step, if there is one."""
    lists = [key for key, value in record.items() if value and _is_list_of_objects(value)]
    named = [key for key in _STEP_LISTS if key in lists]
    return next(iter(named or [key for key in lists if _is_paid_step(key, record[key][0])]), None)


def _is_paid_step(list_name: str, item: Record) -> bool:
    return "reward" in item and (list_name in _OTHER_STEP_LISTS or _has_single(item, _STEP))


def _are_episodes(records: list[Record]) -> bool:
    """A list of rewards is one step's vector, unless the records show that it runs along an episode."""
    if any(map(_step_list, records)):
        return True
    first = records[0]
    rewards = _reward_lists(first)
    if not rewards or _has_single(first, _STEP):
        return False
    total = rewards[0]
    if total.lower().endswith("vector_reward"):
        return False
    listed = [key for key, value in first.items() if isinstance(value, list)]
    if any(_STEP.fullmatch(key) or _ENDING.fullmatch(key) for key in listed):
        return True
    if "reward" in first and "reward" not in rewards:
        return False
    has_parts = any(len(first[key]) == len(first[total]) for key in rewards[1:])
    episode_key = next(filter(_EPISODE.fullmatch, first), None)
    if episode_key:
        episode_ids = {str(record.get(episode_key)) for record in records}
        return has_parts or len(episode_ids) == len(records)
    if _has_single(first, _OF_AN_EPISODE):
        return True
    if _has_single(first, _ENDING):
        return False
    lengths = {len(record[total]) for record in records if isinstance(record.get(total), list)}
    return has_parts or len(lengths) > 1 or max(lengths) > _WIDEST_VECTOR


def _steps_of(episodes: list[Record]) -> list[Record]:
    """The steps of records that are whole episodes, with an `episode` and a `step` where they have none."""
    ids = {str(episode["id"]) for episode in episodes if episode.get("id") is not None}
    has_own_ids = len(ids) == len(episodes)
    rows = []
    for position, episode in enumerate(episodes):
        steps = _steps_in(episode, f"record {position + 1}")
        names = {name for step in steps for name in step}
        keys: Record = {}
        if not any(map(_EPISODE.fullmatch, names)):
            keys["episode"] = episode["id"] if has_own_ids else position
        # With agents, several rows may be one step.
        if any(_STEP.fullmatch(name) or name.lower().startswith("agent") for name in names):
            rows += [keys | step for step in steps]
        else:
            rows += [keys | {"step": number} | step for number, step in enumerate(steps)]
    return rows


def _steps_in(episode: Record, place: str) -> list[Record]:
    if key := _step_list(episode):
        return _with_shared([flat(step) for step in episode[key]], episode)
    if rewards := _reward_lists(episode):
        return _zipped(episode, rewards[0], place)
    raise RewardError(f"{place} has no steps, where other records are whole episodes.", code="missing-data")


def _zipped(record: Record, lead: str, place: str, *, all_needed: bool = False) -> list[Record]:
    """A step for each item in the list `lead`, with the items of the record's other lists.

    Lists of another length, such as observations, are left out unless the run depends on them.
    """
    length = len(record[lead])
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    for key, values in lists.items():
        needed = all_needed or _REWARD.search(key) or any(name.fullmatch(key) for name in (_EPISODE, _STEP, _ENDING))
        if needed and len(values) != length:
            raise RewardError(
                f"in {place}, {quoted(key)} is {len(values):,} long, but {quoted(lead)} is {length:,}. "
                "Each needs one value a step.",
                code="unreadable",
            )
    columns = {key: values for key, values in lists.items() if len(values) == length}
    steps = [flat({key: values[step] for key, values in columns.items()}) for step in range(length)]
    return _with_shared(steps, record)


def _with_shared(steps: list[Record], episode: Record) -> list[Record]:
    """An episode's fields go on each step, and its ending on the last. Its totals are no step's reward."""
    on_last = {key: value for key, value in episode.items() if not isinstance(value, list) and not _REWARD.search(key)}
    on_others = on_last | {key: False for key in on_last if _ENDING.fullmatch(key)}
    return [(on_others if number < len(steps) else on_last) | step for number, step in enumerate(steps, 1)]
