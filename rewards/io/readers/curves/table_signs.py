"""Whether a table's rows are points on a training curve, and not steps or episodes.

A table is curves when it has a training axis and its reward is a mean: by a trainer's name for it, by a word such as
`mean`, by a `reward_std` beside it, or because the axis counts iterations. It is not if it has actions or done flags, a
plain reward for each episode, or many rows for one iteration.

A trainer's history is curves too: a reward, nothing of an episode, and two kinds of an optimiser's figures, such as a
loss and a learning rate.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.formula.arrays import Flags
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.io.infer.names import (
    END_FLAGS,
    EPISODE_COLUMNS,
    REWARD_NAME,
    is_length,
    is_running_reward,
    is_statistic,
    words,
)
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.readers.curves.names import (
    AXES,
    AxisKind,
    as_part,
    axis_in,
    axis_title,
    is_evaluation,
    is_mean,
    is_reward_curve,
    is_trainers_total,
    only_reward,
    total_rank,
)
from rewards.io.readers.curves.table_histories import (
    DOWNLOAD_COLUMNS,
    RUN_COLUMNS,
    SPLIT_COLUMNS,
    axis_column,
    is_chart,
    is_trainers_state,
    numbers_of,
    run_columns_of,
    series_column,
    texts_of,
    with_episodes_counted,
)
from rewards.io.readers.curves.updates import mean_of_batches, optimiser_figures, shows_episodes
from rewards.io.readers.unnamed_reward import unnamed_curve
from rewards.io.tables.sheet import Sheet, plain

_ENDINGS = [name for name in END_FLAGS if name.endswith(("done", "dones", "ed"))]  # a trainer counts its `timeouts`
_OF_STEPS = (*_ENDINGS, "action", "obs", "observation", "completion", "prompt", "group")
_REWARD_FUNCTION = re.compile(r"reward_(func|function|fn)$")  # with no completion beside it, a batch's mean
_TELLING_ROWS = 20_000  # that are enough to tell what a row is


def names_show_curves(source: Source) -> bool:
    """Whether the columns say that a row is an iteration: a training axis, and a reward that is a mean."""
    sheet = source.sheet
    if is_trainers_state(sheet) or sheet.has(*DOWNLOAD_COLUMNS) or is_chart(sheet):
        return True
    axes = axis_in(sheet.table.column_names)
    if not axes:
        return False
    if name_column := series_column(sheet):
        series = set(texts_of(sheet, name_column))
        is_history = bool(optimiser_figures(series)) and not sheet.column(EPISODE_COLUMNS)
        return sheet.has("key", "run_id") or is_history or _name_means(series, {"step"})
    names = sheet.table.column_names
    kinds: set[AxisKind] = {"tracker" if name == "_step" else AXES[plain(name)][1] for name in axes}
    if "trainer" in kinds and not sheet.column(_OF_STEPS):
        return True
    if any("/" in name and is_trainers_total(name) for name in names) or sheet.has(
        "training_iteration", "time_total_s"
    ):
        return True
    episode = sheet.column(EPISODE_COLUMNS)
    has_own_total = any(total_rank(name) is not None and not is_mean(name) and "/" not in name for name in names)
    signs_of_steps = [name for name in _OF_STEPS if has_own_total or name != "prompt"]  # a batch's, beside its mean
    if sheet.column(signs_of_steps) or (episode and has_own_total) or not _name_means(names, kinds):
        return False
    return _has_a_row_a_place(with_episodes_counted(Sheet(sheet.table[:_TELLING_ROWS])), episode)


def _name_means(names: Iterable[str], kinds: set[AxisKind]) -> bool:
    """Whether series of such names, over such axes, are means over training and not single steps' rewards."""
    names = list(names)
    totals = [name for name in names if total_rank(name) is not None]
    families = {part.family for name in names if (part := as_part(name))}
    if families - {"grouped", "loose"} or any(map(is_trainers_total, totals)):
        return True
    if any(_REWARD_FUNCTION.search(name) for name in names):
        return True
    if "tracker" in kinds or kinds == {"iteration"}:
        return bool(totals or only_reward(names)) or "grouped" in families
    bare = [name for name in totals if not is_mean(name) and not {"train", "eval", "charts"} & set(words(name))]
    spreads = {plain(name) for name in names}
    return bool(totals) and all(f"{plain(name).removesuffix('latest')}std" in spreads for name in bare)


def _has_a_row_a_place(sheet: Sheet, episode: str | None) -> bool:
    """False where most rows share their iteration or episode with another, as steps and sampled episodes do."""
    axis = episode or axis_column(sheet)
    if axis is None or not is_numeric(sheet.table[axis].type):
        return False
    rewards = [name for name in sheet.table.column_names if is_reward_curve(name)]
    lead = min(rewards, key=lambda name: (is_evaluation(name), total_rank(name) is None))
    moves = _moves(sheet, axis, sheet.table[lead].is_valid().to_numpy())
    is_of_means = is_mean(lead) or is_trainers_total(lead)
    return bool((moves > 0).sum() >= (moves <= 0).sum() * (2 if is_of_means else 10))


def _moves(sheet: Sheet, axis: str, kept: Flags) -> "pd.Series[float]":
    """How far the axis goes from each of the `kept` rows to the next of the same run and split."""
    places, split = numbers_of(sheet, axis), sheet.column(SPLIT_COLUMNS)
    keys = {column: texts_of(sheet, column) for column in [*run_columns_of(sheet, places, [split]), split] if column}
    rows = pd.DataFrame({" at": places} | keys)[kept]
    return (rows.groupby(list(keys))[" at"].diff() if keys else rows[" at"].diff()).dropna()


def update_figures(sheet: Sheet, options: Options) -> list[str]:
    """What the table has of an optimiser's figures, if it has a reward and nothing of an episode."""
    names = sheet.table.column_names
    if "episode" in options or _has_episodes(sheet):
        return []
    has_reward = any(REWARD_NAME.search(name) or total_rank(name) is not None for name in names)
    if not (has_reward or options.keys() & {"reward", "terms"}):
        return []
    axis = next(iter(axis_in(names)), None)
    return optimiser_figures(name for name in names if name != axis)


def _has_episodes(sheet: Sheet) -> bool:
    """Whether any column is one of an episode or of its steps."""
    return bool(sheet.column((*_OF_STEPS, *EPISODE_COLUMNS))) or any(map(shows_episodes, sheet.table.column_names))


def axis_rises(sheet: Sheet, options: Options) -> bool:
    """Whether there is a training axis, and each run's rewards lie further and further along it."""
    sheet = Sheet(sheet.table[:_TELLING_ROWS])
    axis = sheet.column((), options.get("step")) or axis_column(sheet)
    if axis is None or not is_numeric(sheet.table[axis].type):
        return False
    rewards = [name for name in sheet.table.column_names if REWARD_NAME.search(name) and not is_evaluation(name)]
    has_reward = np.any([sheet.table[name].is_valid().to_numpy() for name in rewards or [axis]], axis=0)
    return bool((_moves(sheet, axis, has_reward) > 0).all())


def claims_table(source: Source, options: Options) -> bool | None:
    """A table that may be a trainer's history is not left to be summed as steps: `progress` opens it, or asks."""
    if "rows" in options:
        return options["rows"] == "iterations"
    sheet = source.sheet
    if is_sampled_by_the_clock(sheet, options) or unnamed_curve(sheet, options, source.name):
        return True
    if is_only_a_mean(sheet, options) or _is_of_batches(sheet):
        return True
    figures = [] if _steps_start_again(sheet) else update_figures(sheet, options)
    if [plain(name) for name in figures] == ["entropy"]:  # which an environment may have too
        return None
    if not axis_in(sheet.table.column_names) and "step" not in options:  # a loop over episodes logs a loss too
        return len(figures) > 2 or None
    return len(figures) > 1 or (bool(figures) and axis_rises(sheet, options)) or None


def _is_of_batches(sheet: Sheet) -> bool:
    """With episodes or done flags, a list beside its mean is a step's, as of several agents."""
    return not sheet.column((*_ENDINGS, *EPISODE_COLUMNS, "action", "actions")) and bool(mean_of_batches(sheet))


def _steps_start_again(sheet: Sheet) -> bool:
    """Whether `step` counts by one and starts again more than once, with no run's name to account for that."""
    step = sheet.column(["step", "timestep"])
    if step is None or not is_numeric(sheet.table[step].type) or sheet.column((*RUN_COLUMNS, *SPLIT_COLUMNS)):
        return False
    steps = as_numbers(sheet.table[step][:_TELLING_ROWS], step)
    starts = steps[1:][np.diff(steps) != 1]
    return 1 < len(starts) <= len(steps) / 2 and steps[0] <= 1 and bool((starts == steps[0]).all())


def is_only_a_mean(sheet: Sheet, options: Options) -> bool:
    """Whether the reward is logged only as a mean, along a count of episodes or with nothing that names the rows."""
    names, episode = sheet.table.column_names, sheet.column(EPISODE_COLUMNS)
    totals = [name for name in names if total_rank(name) is not None]
    if not (totals and all(map(is_mean, totals))) or options.keys() & {"reward", "terms"}:
        return False
    if sheet.column(_OF_STEPS) or any(map(is_running_reward, names)):
        return False
    if episode is None:  # a sweep or a summary has settings or labels too
        is_measured = (is_statistic(name) or (optimiser_figures([name]) and "loss" in words(name)) for name in names)
        return len(sheet.table) > 2 and (all(is_measured) or _is_numbered(sheet))
    counts = with_episodes_counted(Sheet(sheet.table.select([episode])[:_TELLING_ROWS])).table[episode]
    moves = np.diff(as_numbers(counts, episode)) if is_numeric(counts.type) else np.zeros(0)
    return len(moves) > 1 and bool((moves > 0).all())


def _is_numbered(sheet: Sheet) -> bool:
    """Whether the first column goes up evenly, as a `batch` or a `checkpoint` does, and is no run's number or axis."""
    first = sheet.table.schema.field(0)
    if not pa.types.is_integer(first.type) or plain(first.name) in {*map(plain, RUN_COLUMNS), *AXES}:
        return False
    moves = np.diff(as_numbers(sheet.table[first.name][:_TELLING_ROWS], first.name))
    return bool(moves[0] > 0 and (moves == moves[0]).all())


def is_sampled_by_the_clock(sheet: Sheet, options: Options) -> bool:
    """Whether a `reward` comes along a training axis that skips steps, with nothing of an episode beside it."""
    names = sheet.table.column_names
    if not sheet.has("reward") or options.keys() & {"episode", "step", "reward"} or not axis_in(names):
        return False
    if _has_episodes(sheet):
        return False
    clock = sheet.table[axis_in(names)[0]][:_TELLING_ROWS]
    moves = np.diff(as_numbers(clock, "")) if is_numeric(clock.type) else np.zeros(0)
    if len(moves) < 2:
        return False
    is_even = moves[0] > 1 and (moves == moves[0]).mean() >= 0.8
    may_be_lengths = is_length(axis_in(names)[0]) and len(moves) < 6  # a few may rise by chance
    return bool(is_even or ((moves > 1).all() and not may_be_lengths))


def could_be_steps(sheet: Sheet) -> bool:
    """Whether nothing but the reward's name tells it from steps: no trainer's name, and `step` goes up by one."""
    names, axis = sheet.table.column_names, axis_column(sheet)
    if axis is None or axis_title(axis) != "Step" or axis == "_step" or is_trainers_state(sheet):
        return False
    is_of_trainer = sheet.has("value") or is_chart(sheet) or any("/" in name for name in names)
    return not is_of_trainer and bool((np.diff(numbers_of(sheet, axis)) <= 1).all())
