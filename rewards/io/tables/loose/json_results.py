"""JSON in which a script gathered its results, by episode, by run or as lists of returns, turned into plain records.

Of records that only list rewards, each is a run's returns if it names an algorithm or lists lengths too, if the list is
named like `returns`, or if all are equally long and have a seed or a mean. Otherwise each is an episode's steps.
"""

import re
from typing import Any

from rewards.core.errors import listed, quoted
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.io.infer import names
from rewards.io.options import Options
from rewards.io.tables.array_notes import other_lengths_notes
from rewards.io.tables.json_shapes import Record, flat
from rewards.io.tables.loose.events import without_events

Reshaped = tuple[list[Any], tuple[Note, ...]]

_NUMBERED = re.compile(r"(?:(episode|ep|game|trial|step)[ _-]?)?(\d+)", re.IGNORECASE)
_AS_TEXT = re.compile(r"[-+]?\.?\d[-+.\de]*|n/?a|nan", re.IGNORECASE)
_EVALUATION = frozenset({"eval", "evals", "evaluation", "evaluations", "test", "val", "validation"})
_OF_STEPS = frozenset({"action", "actions", "obs", "observation", "observations", "state", "states", "step"})
_OF_A_COMPLETION = frozenset({"prompt", "completion", "question", "response"})
_OF_A_RUN = ("algorithm", "algo", "method", "run", "run_id", "run_name", "experiment")
_SETTINGS = ("seed", "lr", "learning_rate", "alpha", "gamma")  # which a sweep varies from run to run
_MOST_COLUMNS = 12  # of rows that are bare lists


def as_records(values: list[Any], options: Options, *, is_whole: bool) -> Reshaped:
    """A file's top-level values in a shape that `rows_of` takes, and notes. Other shapes are left as they are."""
    if not is_whole or not values:
        return values, ()
    if len(values) == 1 and isinstance(whole := values[0], dict):
        return (
            _numbered(whole) or _named_runs(whole) or _by_name(whole, options) or _listed_returns(whole) or (values, ())
        )
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if len(items) > 1 and all(isinstance(item, dict) for item in items):
        return _runs_with_lists(items, options) or without_events(items) or (values, ())
    widths = {len(item) if _is_numbers(item) else 0 for item in items}
    if len(items) > 1 and len(widths) == 1 and 0 < min(widths) <= _MOST_COLUMNS:
        return [[{str(at): cell for at, cell in enumerate(item)} for item in items]], ()
    return values, ()


def _is_numbers(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_number, value))


def _is_number(value: Any) -> bool:
    """Or a missing one, or either as text."""
    return (
        bool(_AS_TEXT.fullmatch(value)) if isinstance(value, str) else value is None or isinstance(value, int | float)
    )


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _is_evaluation(name: str) -> bool:
    return not _EVALUATION.isdisjoint(names.words(name))


def _numbered(whole: Record) -> Reshaped | None:
    """As in {"episode_1": {...}, "episode_2": {...}}, or {"1": 12.5, "2": 7.0}."""
    keys = [found for key in whole if (found := _NUMBERED.fullmatch(key))]
    if len(keys) < max(len(whole), 2):
        return None
    counter = "step" if (keys[0][1] or "").lower() == "step" else "episode"
    if all(isinstance(value, int | float) for value in whole.values()):
        if not keys[0][1]:
            return [[{"0": int(key), "1": value} for key, value in whole.items()]], ()
        note = Note("column-assumed", f"The number under each {counter} is taken as its reward.")
        return [[{counter: int(key[2]), "reward": whole[key[0]]} for key in keys]], (note,)
    if keys[0][1] and all(isinstance(value, dict) for value in whole.values()):
        return [[{counter: int(key[2])} | whole[key[0]] for key in keys]], ()
    return None


def _named_runs(whole: Record) -> Reshaped | None:
    """As in {"baseline": [...], "trained": [...]}, where each list has records of episodes with the same reward."""
    lists = {key: value for key, value in whole.items() if _is_records(value)}
    totals = [set(filter(names.is_total, value[0])) for value in lists.values()]
    if len(lists) < 2 or not set.intersection(*totals) or "steps" in lists or "episodes" in lists:
        return None
    trained = [key for key in lists if not _is_evaluation(key)]
    if len(trained) == 1:
        others = listed(quoted(key) for key in lists if key not in trained)
        note = Note("rows-left-out", f"The rows are those of {quoted(trained[0])}. Left out: {others}.")
        return [lists[trained[0]]], (note,)
    if len({frozenset(value[0]) for value in lists.values()}) > 1 or "policy" in next(iter(lists.values()))[0]:
        return None
    note = Note("columns-are-runs", f"Each of these lists is taken as a policy's: {listed(lists)}.")
    return [[{"policy": key} | record for key, records in lists.items() for record in records]], (note,)


def _by_name(whole: Record, options: Options) -> Reshaped | None:
    """As in {"task1": {"score": 3}, "task2": {"score": 5}}, or {"dqn": {"returns": [...]}, "ppo": {...}}."""
    parts = list(whole.values())
    if len(parts) < 2 or not all(isinstance(part, dict) and "name" not in part for part in parts):
        return None
    totals = [key for key in parts[0] if names.is_total(key) and all(key in part for part in parts)]
    if not totals or any(_is_evaluation(key) or not key[:1].isalpha() for key in whole):
        return None
    if all(isinstance(part[totals[0]], int | float) for part in parts):
        if any(_is_records(value) or _is_numbers(value) for value in parts[0].values()):
            return None
        note = Note("rows-assumed", f"Each of these is taken as an episode: {listed(whole, 5)}.")
        return [[{"episode": key} | part for key, part in whole.items()]], (note,)
    if not all(_is_numbers(part[totals[0]]) for part in parts) or "run" in parts[0]:
        return None
    return _runs_with_lists([{"run": key} | part for key, part in whole.items()], options)


def _listed_returns(whole: Record) -> Reshaped | None:
    """As in {"scores": [...], "eval_scores": [...], "config": {...}}: the lists as long as that of the returns."""
    fields = flat(whole)
    lists = {key: value for key, value in fields.items() if isinstance(value, list)}
    totals = [key for key in lists if names.is_total(key.rpartition("/")[2]) and _is_numbers(lists[key])]
    totals = [key for key in totals if not _is_evaluation(key)] or totals
    if not totals or len({key.rpartition("/")[0] for key in totals}) > 1 or any(map(_is_records, lists.values())):
        return None
    nest = totals[0].removesuffix(totals[0].rpartition("/")[2])
    own = {key.removeprefix(nest): value for key, value in lists.items() if key.startswith(nest)}
    length = len(lists[totals[0]])
    others = [key for key, value in lists.items() if len(value) != length or not key.startswith(nest)]
    if _shows_steps([*own, *fields]) or any(map(_has_to_fit, others)) or "/" in "".join(own):
        return None
    is_plain = names.REWARD_NAME.search(totals[0]) and not nest and not any(map(names.REWARD_NAME.search, others))
    columns = {key: value for key, value in own.items() if len(value) == length}
    if _counts_episodes(fields, length) and not any(map(names.is_episode_id, columns)):
        columns = {"episode": list(range(length))} | columns
    elif is_plain:  # which `rows_of` reads, with the fields beside it
        return None
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [rows], other_lengths_notes([key for key in others if lists[key]])


def _counts_episodes(fields: Record, count: int) -> bool:
    """Whether a field such as `n_episodes` says that there are so many."""
    counts = (key.rpartition("/")[2] for key, value in fields.items() if value == count)
    return count > 1 and any("episodes" in names.words(key) and not names.telling_words(key) for key in counts)


def _has_to_fit(name: str) -> bool:
    """Whether a list can't be left out for being of another length than the reward's."""
    return not _is_evaluation(name) and (names.is_part(name) or names.is_total(name) or names.is_episode_id(name))


def _shows_steps(fields: list[str]) -> bool:
    return not {*_OF_STEPS, *names.END_FLAGS}.isdisjoint(name.lower() for name in fields)


def _runs_with_lists(records: list[Record], options: Options) -> Reshaped | None:
    """Records that each list rewards, with nothing to show whether those are an episode's steps or a run's episodes."""
    first = records[0]
    totals = [key for key, value in first.items() if names.is_total(key) and _is_numbers(value)]
    if not totals or _shows_steps(list(first)) or not all(_is_numbers(it.get(totals[0])) for it in records):
        return None
    singles = [key for key, value in first.items() if not isinstance(value, list)]
    if any(names.is_episode_id(key) or names.is_total(key) or names.is_length(key) for key in singles):
        return None
    is_one_episode = "step" in names.words(totals[0]) or not _OF_A_COMPLETION.isdisjoint(map(str.lower, first))
    if is_one_episode and not names.REWARD_NAME.search(totals[0]):
        return None  # scores that stay a column of lists
    owner = next((key for key in _OF_A_RUN if key in singles), None)
    is_named_so = not {*names.EPISODE_WORDS, "returns", "scores"}.isdisjoint(names.words(totals[0]))
    of_runs = is_named_so or bool(owner and len({str(it.get(owner)) for it in records}) == len(records))
    are_as_long = len({len(it[totals[0]]) for it in records}) == 1
    if any(map(names.is_part, first)) or (are_as_long and len(first[totals[0]]) < 10 and not of_runs):
        return None  # a step's vector
    varied = [key for key in singles if len({str(it.get(key)) for it in records}) > 1]
    of_runs |= are_as_long and any(key in _SETTINGS or names.is_statistic(key) for key in varied)
    of_runs |= any(names.is_length(key) and _is_numbers(value) for key, value in first.items())
    meanings = {"episodes": "an episode's return", "steps": "a step's reward"}
    kind = options.get("rows", "episodes" if of_runs and not is_one_episode else "steps")
    text = f"Each number in a record's {quoted(totals[0])} is taken as {meanings.get(kind)}. What is it?"
    notes = () if "rows" in options else (ask(text, "rows", meanings).note("listed-rewards"),)
    if kind != "episodes":
        return [[{"episode": at} | it for at, it in enumerate(records)] if of_runs else records], notes
    rows = []
    for position, record in enumerate(records, 1):
        fields, length = flat(record), len(record[totals[0]])
        lists = {key: value for key, value in fields.items() if isinstance(value, list) and len(value) == length}
        shared = {
            key: it for key, it in fields.items() if not isinstance(it, list) and not names.REWARD_NAME.search(key)
        }
        run = {} if owner else {"run": position}
        rows += [run | {"episode": at} | shared | {key: it[at] for key, it in lists.items()} for at in range(length)]
    return [rows], notes
