"""The reward of a table that doesn't name it: a `total`, a prompt's mean score, or a column with no header.

Numbers with no header are the columns 0, 1 and so on. They open without a question only in a file named like
reward_log.csv: as episodes if there is one column or the first counts the rows, and as a curve if the others are
clocks.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from rewards.core.errors import quoted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.questions import Choice, ask
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.io.infer import names
from rewards.io.infer.inferred_spec import parts_without_total
from rewards.io.options import Options
from rewards.io.readers.column_roles import ROLES, reward_aliases
from rewards.io.readers.curves.names import AXES, is_mean, total_rank
from rewards.io.readers.episode_table import value_columns
from rewards.io.readers.row_kinds import what_a_row_is
from rewards.io.tables.json_shapes import BARE_COLUMN
from rewards.io.tables.sheet import Sheet

_FEWEST_ROWS = 5  # in which a counter or a sum is no chance
_MOST_COLUMNS = 12


def with_reward_found(sheet: Sheet, options: Options, file_name: str) -> tuple[Sheet, Options]:
    """Where the values, or they and the file's name, leave one column. Otherwise both as they are, and it is asked."""
    if options.keys() & {"reward", "terms"}:
        return sheet, options
    if mean := _mean_for_each_prompt(sheet, options):
        note = Note("column-assumed", f"Each row is taken as a completion, and {quoted(mean)} as its reward.")
        return replace(sheet, notes=(*sheet.notes, note)), {**options, "reward": mean, "group": "prompt"}
    file_words, is_of_rewards = set(names.words(file_name)), _is_of_rewards(file_name)
    if sheet.table.column_names == [BARE_COLUMN] and is_of_rewards and "rows" not in options:
        return _as_returns(sheet, options, file_words)
    if len(sheet.table) < _FEWEST_ROWS:
        return sheet, options
    if all(name.isdecimal() for name in sheet.table.column_names):
        is_open = options.keys().isdisjoint(ROLES) and 1 < sheet.table.num_columns <= _MOST_COLUMNS
        return _with_names(sheet, options, file_words) if is_open and is_of_rewards else (sheet, options)
    total = sheet.column(["total", "value"] if sheet.table.num_columns <= 2 else ["total"])
    if not total or not is_numeric(sheet.table[total].type) or _names_its_reward(sheet):
        return sheet, options
    if not (is_of_rewards or _sums_the_rest(sheet.table, total)):
        return sheet, options
    note = Note("column-assumed", f"The column {quoted(total)} is taken as the reward.")
    return replace(sheet, notes=(*sheet.notes, note)), {**options, "reward": total}


def unnamed_curve(sheet: Sheet, options: Options, file_name: str) -> Options | None:
    """The `step` and `reward` of a file of rewards that names none.

    It has a `mean` along an axis. Or it has no header, and all its other columns are clocks, one of them by leaps.
    """
    table = sheet.table
    if not _is_of_rewards(file_name) or options.keys() & {*ROLES, "terms"} or len(table) < _FEWEST_ROWS:
        return None
    if mean := sheet.column(["mean", "avg", "average"]):
        axis = sheet.column([*AXES, *ROLES["episode"]])
        is_unnamed = not any(map(_is_of_rewards, table.column_names)) and not _names_its_reward(sheet)
        has_no_total = is_unnamed and not sheet.column(["total", "value"]) and is_numeric(table[mean].type)
        return {"step": axis, "reward": mean} if axis and has_no_total else None
    if not all(name.isdecimal() and is_numeric(table[name].type) for name in table.column_names):
        return None
    strides = {name: _stride(as_numbers(table[name], name)) for name in table.column_names}
    rest = [name for name, stride in strides.items() if not stride]
    clock = max(strides, key=strides.__getitem__)
    return {"step": clock, "reward": rest[0]} if len(rest) == 1 and strides[clock] > 1 else None


def _stride(values: Floats) -> float:
    """The whole number that it gains from row to row, but for starting again. 0 if there is none."""
    moves = np.diff(values)
    stride = float(np.median(moves))
    is_even = (moves == stride).mean() > 0.7 and (moves[moves != stride] < 0).all()
    return stride if stride >= 1 and is_even and not (values % 1).any() else 0


def _is_of_rewards(file_name: str) -> bool:
    return not (names.REWARD_WORDS - {"r"}).isdisjoint(names.words(file_name))


def _as_returns(sheet: Sheet, options: Options, file_words: set[str]) -> tuple[Sheet, Options]:
    """One column of numbers in a file of rewards. Taken as episodes, none of them is summed."""
    if not is_numeric(sheet.table[BARE_COLUMN].type) or file_words & {*names.EPISODE_WORDS, "returns", "scores"}:
        return sheet, options
    doubt = what_a_row_is("The rewards have nothing beside them. Each is taken as an episode's.", or_iterations=True)
    return replace(sheet, notes=(*sheet.notes, doubt.note("rows-assumed"))), {**options, "rows": "episodes"}


def _mean_for_each_prompt(sheet: Sheet, options: Options) -> str | None:
    """The only reward of rows that have a prompt and no keys, if it is a mean, as over a solution's steps or judges."""
    keys = [name for role in ("episode", "step", "group") for name in ROLES[role]]
    if not sheet.has("prompt") or sheet.column(keys) or options.keys() & {*ROLES, "rows"}:
        return None
    numbers = Sheet(sheet.table.select([field.name for field in sheet.table.schema if is_numeric(field.type)]))
    means = [name for name in numbers.table.column_names if total_rank(name) is not None and is_mean(name)]
    is_alone = len(means) == 1 and not sheet.column(reward_aliases(sheet)) and not _names_its_reward(numbers)
    return means[0] if is_alone else None


def _names_its_reward(sheet: Sheet) -> bool:
    columns = sheet.table.column_names
    has_total = any(names.is_total(name) or names.is_running_reward(name) for name in columns)
    return bool(has_total or sheet.column(reward_aliases(sheet)) or parts_without_total(columns))


def _sums_the_rest(table: pa.Table, total: str) -> bool:
    parts = [as_numbers(table[name], name) for name in value_columns(table) if name != total]
    values = as_numbers(table[total], total)
    return len(parts) > 1 and bool(np.ptp(values)) and np.allclose(np.sum(parts, axis=0), values, atol=1e-4)


def _with_names(sheet: Sheet, options: Options, file_words: set[str]) -> tuple[Sheet, Options]:
    """Numbered columns, of which the first counts the rows, or the first two count episodes and their steps."""
    table = sheet.table
    if not all(is_numeric(column.type) and not column.null_count for column in table.columns):
        return sheet, options
    columns = {name: as_numbers(table[name], name) for name in table.column_names}
    first, second, *_ = columns
    if _counts(columns[second]) and np.array_equal(np.diff(columns[first]) != 0, np.diff(columns[second]) != 1):
        roles = {first: "episode", second: "step"}
    elif _counts(columns[first]):
        of_steps = options.get("rows", "steps" if file_words & {"step", "steps"} else "") == "steps"
        roles = {first: "step" if of_steps else "episode"}
    else:
        return sheet, options
    runs = np.split(np.arange(len(table)), np.flatnonzero(np.diff(columns[first]) < 0) + 1)
    rows = max(runs, key=len)  # runs that were appended may differ in scale
    reward = _reward_among({name: values[rows] for name, values in columns.items() if name not in roles})
    if reward is None:
        return sheet, options
    taken = ", ".join(f"column {name} is taken as the {role}" for name, role in roles.items())
    text = f"By their values, {taken}, and column {reward} as the reward."
    note = Note("column-assumed", text)
    if len(roles) == 1 and "rows" not in options:
        curve = Choice("iterations", "a point on a training curve", (("reward", reward), ("step", first)))
        choices = [Choice("episodes", "a whole episode"), Choice("steps", "a step"), curve]
        note = ask(f"{text} What is a row?", "rows", choices).note("rows-assumed")
        options = {**options, "rows": f"{roles[first]}s"}
    return replace(sheet, table=table.rename_columns(roles | {reward: "reward"}), notes=(*sheet.notes, note)), options


def _counts(values: Floats) -> bool:
    """Whether it goes up by one from row to row, but for starting again."""
    is_next = np.diff(values) == 1
    return bool(is_next.mean() > 0.7 and values[0] % 1 == 0 and (values[1:][~is_next] <= 1).all())


def _reward_among(columns: dict[str, Floats]) -> str | None:
    """The column that another adds up, or else the only one that moves as rewards do, beside rates that decay."""
    for name, values in columns.items():
        others = (other for other in columns.values() if not np.array_equal(other, values))
        if any(np.allclose(np.cumsum(values), other, rtol=1e-3, atol=0.02) for other in others):
            return name
    left = [name for name, it in columns.items() if not (it[0] <= 1 and it[-1] > 0 and (np.diff(it) <= 0).all())]
    if len(left) != 1:
        return None
    values = columns[left[0]]
    return left[0] if np.abs(np.diff(values)).mean() > 0.3 * values.std() else None  # else a mean or a running total
