"""Tables with a row for each training iteration: trainers' progress files and states, and trackers' exports.

A table is curves when it has a training axis and its reward is a mean: by a trainer's name for it, by a word such as
`mean`, by a `reward_std` beside it, or because the axis counts iterations. It is not if it has actions or done flags, a
plain reward for each episode, or many rows for one iteration.

A trainer's history is curves too: a reward, nothing of an episode, and two kinds of an optimiser's figures, such as a
loss and a learning rate. Columns such as `run` or `seed` tell runs apart, and `split` or `phase` marks evaluation.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import listed, quoted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.notes import Note
from rewards.core.questions import Choice, ask
from rewards.core.run.columns import as_numbers, is_numeric, is_text
from rewards.io.building import Log
from rewards.io.infer.names import (
    END_FLAGS,
    EPISODE_COLUMNS,
    REWARD_NAME,
    is_length,
    is_running_reward,
    is_statistic,
    words,
)
from rewards.io.options import Options, term_columns
from rewards.io.reader import Reader, ReaderSetting, Source
from rewards.io.readers.curves.iterations import curves_log
from rewards.io.readers.curves.names import (
    AXES,
    AxisKind,
    as_part,
    is_evaluation,
    is_mean,
    is_trainers_total,
    only_reward,
    total_rank,
)
from rewards.io.readers.curves.series import History, Series
from rewards.io.readers.curves.updates import mean_of_batches, optimiser_figures, shows_episodes, with_batches_averaged
from rewards.io.readers.row_kinds import what_a_row_is, whether_updates
from rewards.io.readers.unnamed_reward import unnamed_curve
from rewards.io.tables.sheet import Sheet, plain, with_column

_RUN_COLUMNS = (
    "run",
    "run_name",
    "run_id",
    "run_uuid",
    "trial_id",
    "experiment",
    "algorithm",
    "algo",
    "method",
    "seed",
)
_SPLIT_COLUMNS = ("split", "phase", "mode")
_NAME_COLUMNS = ("key", "metric", "tag", "metric_name", "name")
_ENDINGS = [name for name in END_FLAGS if name.endswith(("done", "dones", "ed"))]  # a trainer counts its `timeouts`
_OF_STEPS = (*_ENDINGS, "action", "obs", "observation", "completion", "prompt", "group")
_DOWNLOAD = ("Wall time", "Step", "Value")  # TensorBoard's, of one curve
_DOWNLOAD_NAME = re.compile(r"run[-_](.*?)[-_,]tag[-_](.+?)( ?\(\d+\))?\.\w+")
_REWARD_FUNCTION = re.compile(r"reward_(func|function|fn)$")  # with no completion beside it, a batch's mean
_TELLING_ROWS = 20_000  # that are enough to tell what a row is
_CHART_COLUMN = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")  # in W&B's export of a chart


def histories_in(sheet: Sheet, options: Options, file_name: str = "") -> list[History]:
    """The training runs in a table, whichever way it is laid out."""
    if sheet.has(*_DOWNLOAD):
        places, values = (_numbers(sheet, str(sheet.column([name]))) for name in _DOWNLOAD[1:])
        histories = [downloaded_history(places, values, file_name)]
    elif _is_chart(sheet):
        histories = _of_chart(sheet, options)
    else:
        histories = _of_rows(_with_episodes_counted(sheet), options)
    return [replace(history, notes=[*history.notes, *sheet.notes]) for history in histories]


def downloaded_history(places: Floats, values: Floats, file_name: str) -> History:
    """One curve from TensorBoard's download link. Only the file's name may tell what it is."""
    series = Series(places, values, np.arange(len(places))).where(np.isfinite(places))
    if named := _DOWNLOAD_NAME.fullmatch(file_name):  # in which each slash has become an underscore
        tag = re.sub(r"^.*(Episode_Reward)_|^(Episode)_(?=rew_)", r"\1\2/", named[2])
        return History({tag: series}, named[1])
    text = "The file holds one curve and doesn't say of what. It is taken as the reward."
    return History({"reward": series}, file_name, notes=[Note("curve-unnamed", text)])


def axis_in(names: Iterable[str]) -> list[str]:
    """Those of `names` that may be the training axis, the best first."""
    preference = list(AXES)
    return sorted((name for name in names if plain(name) in AXES), key=lambda name: preference.index(plain(name)))


def axis_title(name: str | None) -> str:
    """What a chart calls the axis that is logged under `name`."""
    if name is None:
        return "Row"
    return AXES[plain(name)][0] if plain(name) in AXES else name


def _with_episodes_counted(sheet: Sheet) -> Sheet:
    """A text file's episodes are read as ids. Here they are a count of those that were trained on."""
    column = sheet.column(EPISODE_COLUMNS)
    if column is None or not is_text(sheet.table[column].type):
        return sheet
    try:
        return replace(sheet, table=with_column(sheet.table, column, sheet.table[column].cast(pa.float64())))
    except pa.ArrowInvalid:
        return sheet


def _is_chart(sheet: Sheet) -> bool:
    names = set(sheet.table.column_names)
    return any(" - " in name and f"{name}__MIN" in names for name in names)


def _of_chart(sheet: Sheet, options: Options) -> list[History]:
    """W&B writes the x axis, and then the columns 'RUN - METRIC', each with a __MIN and a __MAX."""
    names = sheet.table.column_names
    axis = sheet.column((), options.get("step")) or next((name for name in names if " - " not in name), None)
    if axis is None:
        raise ask("the chart has no column for its x axis. Which is it?", "step", names, sheet.table).error()
    places = _numbers(sheet, axis)
    by_run: dict[str, dict[str, Series]] = {}
    for column in names:
        named = _CHART_COLUMN.fullmatch(column)
        if named and not named[3] and column != axis and named[2] != "_step":
            by_run.setdefault(named[1], {})[named[2]] = _series(sheet, column, places, np.arange(len(places)))
    note = Note("chart-export", "W&B may thin a chart's points. Its __MIN and __MAX columns are left out.")
    return [History(series, run, axis_title(axis), [note]) for run, series in by_run.items()]


def _of_rows(sheet: Sheet, options: Options) -> list[History]:
    """A row has a place on the axis, and either a column for each series, or one series' name and value."""
    axis = sheet.column((), options.get("step")) or _axis_of(sheet)
    places = _numbers(sheet, axis) if axis else np.arange(len(sheet.table), dtype=float)
    name_column = _name_column(sheet)
    split = sheet.column(_SPLIT_COLUMNS)
    run_columns = _run_columns(sheet, places, [split, name_column])
    notes = []
    if unplaced := int((~np.isfinite(places)).sum()):
        notes.append(Note("rows-left-out", f"Left out, as they have no {axis}: {unplaced:,} of {len(places):,} rows."))

    has_reward = _rows_with_reward(sheet, options)
    if has_reward.any() and not has_reward.all():
        text = f"Left out, as they have no reward: {(~has_reward).sum():,} of {len(places):,} rows."
        notes.append(Note("rows-left-out", text))

    keys = {axis, split, *run_columns}
    columns = [str(sheet.column(["value"]))] if name_column else _numeric_columns(sheet, keys, options, notes)
    frame = pd.DataFrame({"run": _run_names(sheet, run_columns), "prefix": "", "name": ""}, index=range(len(places)))
    if split:
        frame["prefix"] = ["eval/" if is_evaluation(text) else "" for text in _texts(sheet, split)]
    if name_column:
        frame["name"] = _texts(sheet, name_column)
    by_run: dict[str, dict[str, Series]] = {}
    for (run, prefix, name), rows in frame.groupby(["run", "prefix", "name"], sort=False):
        part = Sheet(sheet.table.select(columns).take(rows.index.to_numpy())) if len(rows) < len(frame) else sheet
        for column in columns:
            series = _series(part, column, places[rows.index], rows.index.to_numpy(), keeps_blanks=bool(name_column))
            if len(series.at):
                by_run.setdefault(str(run), {})[f"{prefix}{name or column}"] = series
    title = "Training step" if _is_trainers_state(sheet) else axis_title(axis)
    return [History(series, run, title, notes) for run, series in by_run.items()]


def _axis_of(sheet: Sheet) -> str | None:
    """The best axis among those that have a value on most rows of the reward, or failing one the episode's number."""
    has_reward = _rows_with_reward(sheet, {})
    candidates = [*axis_in(sheet.table.column_names), *filter(None, [sheet.column(EPISODE_COLUMNS)])]
    rising = []
    for name in candidates:
        if is_numeric(sheet.table[name].type):
            places = _numbers(sheet, name)[has_reward if has_reward.any() else slice(None)]
            if np.isfinite(places).all() and (len(places) < 2 or _rises(places)):
                return name
            if _rises(places[np.isfinite(places)]):
                rising.append(name)
    return next(iter(rising or axis_in(sheet.table.column_names)), None)


def _rows_with_reward(sheet: Sheet, options: Options) -> Flags:
    chosen = {plain(name) for name in (*term_columns(options), options.get("reward", ""))}
    has_reward = np.zeros(len(sheet.table), dtype=bool)
    for name in sheet.table.column_names:
        if plain(name) in chosen or total_rank(name) is not None or as_part(name):
            has_reward |= sheet.table[name].is_valid().to_numpy()
    return has_reward


def _rises(places: Floats) -> bool:
    """Whether it goes up more than twice as often as down, which a length or a constant does not."""
    moves = np.diff(places)
    return bool((moves > 0).sum() > 2 * (moves < 0).sum())


def _name_column(sheet: Sheet) -> str | None:
    """In a table with a row for each point, as MLflow's export is, the column that names the point's series."""
    column = sheet.column(_NAME_COLUMNS) if sheet.has("value") else None
    return column if column and is_text(sheet.table[column].type) else None


def _run_columns(sheet: Sheet, places: Floats, others: list[str | None]) -> list[str]:
    """The columns that tell training runs apart: as many as lessen the number of rows that share a place."""
    named = [column for alias in _RUN_COLUMNS if (column := sheet.column([alias]))]
    texts = [field.name for field in sheet.table.schema if is_text(field.type)]
    texts = [name for name in texts if not pc.all(pc.starts_with(sheet.table[name], "[")).as_py()]  # a batch's lists
    rows = pd.DataFrame({" at": places} | {column: _texts(sheet, column) for column in others if column})
    found: list[str] = []
    for column in dict.fromkeys([*named, *texts]):
        repeats = rows.duplicated().sum()
        if column in others or (not repeats and column not in named):
            continue
        wider = rows.assign(**{column: _texts(sheet, column)})
        kinds = wider[column].nunique()
        is_a_name = column in named and is_text(sheet.table[column].type) and not found and kinds < len(rows)
        most = len(rows) if plain(column).startswith("run") else len(rows) / 2
        if 1 < kinds <= most and (is_a_name or wider.duplicated().sum() < repeats):
            rows = wider
            found.append(column)
    return found


def _run_names(sheet: Sheet, columns: list[str]) -> list[str] | str:
    """For each row. A bare number says what it is, as in 'seed 3'."""
    cells = [
        [text if is_text(sheet.table[column].type) else f"{column} {text}" for text in _texts(sheet, column)]
        for column in columns
    ]
    return [", ".join(row) for row in zip(*cells, strict=True)] if columns else ""


def _numeric_columns(sheet: Sheet, keys: set[str | None], options: Options, notes: list[Note]) -> list[str]:
    """Text in a column of the reward is an error. Other columns that are not numbers are named and left out."""
    chosen = {plain(name) for name in (*term_columns(options), options.get("reward", ""))}
    columns, left_out = [], []
    for field in sheet.table.schema:
        if field.name in keys:
            continue
        part = as_part(field.name)
        is_needed = plain(field.name) in chosen or (part and part.family != "loose" and "terms" not in options)
        is_needed = is_needed or (total_rank(field.name) is not None and "reward" not in options)
        if is_numeric(field.type) or (is_needed and _has_numbers(sheet.table[field.name])):
            columns.append(field.name)
        else:
            left_out.append(field.name)
    if left_out:
        notes.append(Note("columns-left-out", f"Left out, as they are not curves of numbers: {listed(left_out)}."))
    return columns


def _has_numbers(values: pa.ChunkedArray) -> bool:
    return is_text(values.type) and bool(pd.to_numeric(values.to_pandas(), errors="coerce").notna().any())


def _series(sheet: Sheet, column: str, places: Floats, order: Ints, *, keeps_blanks: bool = False) -> Series:
    """A blank cell is a step at which it was not logged, unless it is kept as a missing value."""
    is_logged = (sheet.table[column].is_valid().to_numpy() | keeps_blanks) & np.isfinite(places)
    return Series(places, _numbers(sheet, column), order).where(is_logged)


def _numbers(sheet: Sheet, column: str) -> Floats:
    return as_numbers(sheet.table[column], column)


def _texts(sheet: Sheet, column: str) -> list[str]:
    return ["" if cell is None else str(cell) for cell in sheet.table[column].to_pylist()]


def _is_trainers_state(sheet: Sheet) -> bool:
    return "global_step" in sheet.beside and "max_steps" in sheet.beside


def _matches(source: Source) -> bool:
    """Whether the columns say that a row is an iteration: a training axis, and a reward that is a mean."""
    sheet = source.sheet
    if _is_trainers_state(sheet) or sheet.has(*_DOWNLOAD) or _is_chart(sheet):
        return True
    axes = axis_in(sheet.table.column_names)
    if not axes:
        return False
    if name_column := _name_column(sheet):
        series = set(_texts(sheet, name_column))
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
    return _has_a_row_a_place(_with_episodes_counted(Sheet(sheet.table[:_TELLING_ROWS])), episode)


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
    axis = episode or _axis_of(sheet)
    if axis is None or not is_numeric(sheet.table[axis].type):
        return False
    rewards = [name for name in sheet.table.column_names if total_rank(name) is not None or as_part(name)]
    lead = min(rewards, key=lambda name: (is_evaluation(name), total_rank(name) is None))
    moves = _moves(sheet, axis, sheet.table[lead].is_valid().to_numpy())
    is_of_means = is_mean(lead) or is_trainers_total(lead)
    return bool((moves > 0).sum() >= (moves <= 0).sum() * (2 if is_of_means else 10))


def _moves(sheet: Sheet, axis: str, kept: Flags) -> "pd.Series[float]":
    """How far the axis goes from each of the `kept` rows to the next of the same run and split."""
    places, split = _numbers(sheet, axis), sheet.column(_SPLIT_COLUMNS)
    keys = {column: _texts(sheet, column) for column in [*_run_columns(sheet, places, [split]), split] if column}
    rows = pd.DataFrame({" at": places} | keys)[kept]
    return (rows.groupby(list(keys))[" at"].diff() if keys else rows[" at"].diff()).dropna()


def _update_figures(sheet: Sheet, options: Options) -> list[str]:
    """What the table has of an optimiser's figures, if it has a reward and nothing of an episode."""
    names = sheet.table.column_names
    if sheet.column((*_OF_STEPS, *EPISODE_COLUMNS)) or "episode" in options or any(map(shows_episodes, names)):
        return []
    has_reward = any(REWARD_NAME.search(name) or total_rank(name) is not None for name in names)
    if not (has_reward or options.keys() & {"reward", "terms"}):
        return []
    axis = next(iter(axis_in(names)), None)
    return optimiser_figures(name for name in names if name != axis)


def _axis_rises(sheet: Sheet, options: Options) -> bool:
    """Whether there is a training axis, and each run's rewards lie further and further along it."""
    sheet = Sheet(sheet.table[:_TELLING_ROWS])
    axis = sheet.column((), options.get("step")) or _axis_of(sheet)
    if axis is None or not is_numeric(sheet.table[axis].type):
        return False
    rewards = [name for name in sheet.table.column_names if REWARD_NAME.search(name) and not is_evaluation(name)]
    has_reward = np.any([sheet.table[name].is_valid().to_numpy() for name in rewards or [axis]], axis=0)
    return bool((_moves(sheet, axis, has_reward) > 0).all())


def _claims(source: Source, options: Options) -> bool | None:
    """A table that may be a trainer's history is not left to be summed as steps: `_read` opens it, or asks."""
    if "rows" in options:
        return options["rows"] == "iterations"
    sheet = source.sheet
    if _is_sampled_by_the_clock(sheet, options) or unnamed_curve(sheet, options, source.name):
        return True
    if _is_only_a_mean(sheet, options) or _is_of_batches(sheet):
        return True
    figures = [] if _steps_start_again(sheet) else _update_figures(sheet, options)
    if [plain(name) for name in figures] == ["entropy"]:  # which an environment may have too
        return None
    if not axis_in(sheet.table.column_names) and "step" not in options:  # a loop over episodes logs a loss too
        return len(figures) > 2 or None
    return len(figures) > 1 or (bool(figures) and _axis_rises(sheet, options)) or None


def _is_of_batches(sheet: Sheet) -> bool:
    """With episodes or done flags, a list beside its mean is a step's, as of several agents."""
    return not sheet.column((*_ENDINGS, *EPISODE_COLUMNS, "action", "actions")) and bool(mean_of_batches(sheet))


def _steps_start_again(sheet: Sheet) -> bool:
    """Whether `step` counts by one and starts again more than once, with no run's name to account for that."""
    step = sheet.column(["step", "timestep"])
    if step is None or not is_numeric(sheet.table[step].type) or sheet.column((*_RUN_COLUMNS, *_SPLIT_COLUMNS)):
        return False
    steps = as_numbers(sheet.table[step][:_TELLING_ROWS], step)
    starts = steps[1:][np.diff(steps) != 1]
    return 1 < len(starts) <= len(steps) / 2 and steps[0] <= 1 and bool((starts == steps[0]).all())


def _is_only_a_mean(sheet: Sheet, options: Options) -> bool:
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
    counts = _with_episodes_counted(Sheet(sheet.table.select([episode])[:_TELLING_ROWS])).table[episode]
    moves = np.diff(as_numbers(counts, episode)) if is_numeric(counts.type) else np.zeros(0)
    return len(moves) > 1 and bool((moves > 0).all())


def _is_numbered(sheet: Sheet) -> bool:
    """Whether the first column goes up evenly, as a `batch` or a `checkpoint` does, and is no run's number or axis."""
    first = sheet.table.schema.field(0)
    if not pa.types.is_integer(first.type) or plain(first.name) in {*map(plain, _RUN_COLUMNS), *AXES}:
        return False
    moves = np.diff(as_numbers(sheet.table[first.name][:_TELLING_ROWS], first.name))
    return bool(moves[0] > 0 and (moves == moves[0]).all())


def _is_sampled_by_the_clock(sheet: Sheet, options: Options) -> bool:
    """Whether a `reward` comes along a training axis that skips steps, with nothing of an episode beside it."""
    names = sheet.table.column_names
    if not sheet.has("reward") or options.keys() & {"episode", "step", "reward"} or not axis_in(names):
        return False
    if sheet.column((*_OF_STEPS, *EPISODE_COLUMNS)) or any(map(shows_episodes, names)):
        return False
    clock = sheet.table[axis_in(names)[0]][:_TELLING_ROWS]
    moves = np.diff(as_numbers(clock, "")) if is_numeric(clock.type) else np.zeros(0)
    if len(moves) < 2:
        return False
    is_even = moves[0] > 1 and (moves == moves[0]).mean() >= 0.8
    may_be_lengths = is_length(axis_in(names)[0]) and len(moves) < 6  # a few may rise by chance
    return bool(is_even or ((moves > 1).all() and not may_be_lengths))


def _doubt_of_history(sheet: Sheet, options: Options) -> Note | None:
    """It takes two kinds of figure, since a learner may log its loss at each step, as it does its epsilon.

    With fewer, a curve still shows each row as it was logged, if there is an axis to draw it along.
    """
    figures = _update_figures(sheet, options)
    question = whether_updates(figures[0], sheet.table)
    if not _axis_rises(sheet, options):
        raise question.error()
    if len(figures) > 1 and not sheet.column(["epsilon", "eps"]):
        return None
    text = f"Each row is drawn as a point on a curve, and none is summed. {question.text}"
    return replace(question, text=text, preview=None).note("rows-assumed")


def _unnamed_log(source: Source, options: Options, columns: Options) -> Log:
    """`columns` says which is the `step` and which the `reward`."""
    step, reward = columns["step"], columns["reward"]
    table = source.sheet.table.rename_columns({reward: "reward"} | ({step: "step"} if step.isdecimal() else {}))
    along = {**options, "step": "step" if step.isdecimal() else step}
    log = curves_log(histories_in(replace(source.sheet, table=table), along), options, source.name, "Training curves")
    text = f"No column is named as the reward, so {quoted(reward)} is taken for it, along {quoted(step)}."
    if "rows" in options:
        return log.with_closing_note(Note("column-assumed", text))
    as_return = Choice("episodes", "no, a whole episode", (("reward", reward),))
    return log.with_closing_note(ask(f"{text} Is a row a point on a curve?", "rows", [as_return]).note("rows-assumed"))


def _read(source: Source, options: Options) -> Log:
    sheet = with_batches_averaged(source.sheet)
    if sheet is not source.sheet:
        return curves_log(histories_in(sheet, options, source.name), options, source.name, "Training curves")
    if columns := unnamed_curve(sheet, options, source.name):
        return _unnamed_log(source, options, columns)
    is_by_figures = "rows" not in options and not (_matches(source) or _is_only_a_mean(sheet, options))
    is_by_the_clock = is_by_figures and _is_sampled_by_the_clock(sheet, options)
    doubt = _doubt_of_history(sheet, options) if is_by_figures and not is_by_the_clock else None
    origin = "A trainer's state" if _is_trainers_state(sheet) else "Training curves"
    log = curves_log(histories_in(sheet, options, source.name), options, source.name, origin)
    if doubt:
        return log.with_closing_note(doubt)
    if is_by_the_clock:
        text = "Rewards come several steps of training apart, so each row is taken as a point on a curve."
        return log.with_closing_note(what_a_row_is(text, or_iterations=True).note("rows-assumed"))
    if "rows" not in options and not _matches(source) and _is_only_a_mean(sheet, options):
        mean = next(name for name in sheet.table.column_names if total_rank(name) is not None)
        text = (
            f"The reward is logged only as a mean, {quoted(mean)}, so a row is taken as a point on a curve. Is it one?"
        )
        as_return = Choice("episodes", f"no, an episode that returned {mean}", (("reward", mean),))
        return log.with_closing_note(ask(text, "rows", [as_return]).note("rows-assumed"))
    if "rows" in options or not _could_be_steps(sheet):
        return log
    why = "The table has an optimiser's figures" if is_by_figures else "The reward is named as a mean"
    text = f"{why}, so a row is taken as a training iteration. Is it one step of an episode?"
    return log.with_closing_note(ask(text, "rows", {"steps": "steps of an episode"}).note("rows-assumed"))


def _could_be_steps(sheet: Sheet) -> bool:
    """Whether nothing but the reward's name tells it from steps: no trainer's name, and `step` goes up by one."""
    names, axis = sheet.table.column_names, _axis_of(sheet)
    if axis is None or axis_title(axis) != "Step" or axis == "_step" or _is_trainers_state(sheet):
        return False
    is_of_trainer = sheet.has("value") or _is_chart(sheet) or any("/" in name for name in names)
    return not is_of_trainer and bool((np.diff(_numbers(sheet, axis)) <= 1).all())


PROGRESS = Reader(
    "training curves",
    _matches,
    _read,
    claims=_claims,
    settings={
        "curve": ReaderSetting("which curve gives the rows: training or evaluation", ("training", "evaluation")),
        "seconds": ReaderSetting("Isaac Lab's max_episode_length_s"),
    },
    about="A table of training curves: `progress.csv`, `trainer_state.json` or a tracker's export",
)
