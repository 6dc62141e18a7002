"""The training runs in a table of curves: a column a series, a row a point, or a tracker's export of a chart.

Columns such as `run` or `seed` tell runs apart, and `split` or `phase` marks evaluation.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import listed
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.columns import as_numbers, is_numeric, is_text
from rewards.io.infer.names import EPISODE_COLUMNS
from rewards.io.options import Options, term_columns
from rewards.io.readers.curves.names import as_part, axis_in, axis_title, is_evaluation, is_reward_curve, total_rank
from rewards.io.readers.curves.series import History, Series
from rewards.io.tables.sheet import Sheet, plain, with_column

RUN_COLUMNS = (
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
SPLIT_COLUMNS = ("split", "phase", "mode")
_NAME_COLUMNS = ("key", "metric", "tag", "metric_name", "name")
DOWNLOAD_COLUMNS = ("Wall time", "Step", "Value")  # TensorBoard's, of one curve
_DOWNLOAD_NAME = re.compile(r"run[-_](.*?)[-_,]tag[-_](.+?)( ?\(\d+\))?\.\w+")
_CHART_COLUMN = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")  # in W&B's export of a chart


def histories_in(sheet: Sheet, options: Options, file_name: str = "") -> list[History]:
    """The training runs in a table, whichever way it is laid out."""
    if sheet.has(*DOWNLOAD_COLUMNS):
        places, values = (numbers_of(sheet, str(sheet.column([name]))) for name in DOWNLOAD_COLUMNS[1:])
        histories = [downloaded_history(places, values, file_name)]
    elif is_chart(sheet):
        histories = _of_chart(sheet, options)
    else:
        histories = _of_rows(with_episodes_counted(sheet), options)
    return [replace(history, notes=[*history.notes, *sheet.notes]) for history in histories]


def downloaded_history(places: Floats, values: Floats, file_name: str) -> History:
    """One curve from TensorBoard's download link. Only the file's name may tell what it is."""
    series = Series(places, values, np.arange(len(places))).where(np.isfinite(places))
    if named := _DOWNLOAD_NAME.fullmatch(file_name):  # in which each slash has become an underscore
        tag = re.sub(r"^.*(Episode_Reward)_|^(Episode)_(?=rew_)", r"\1\2/", named[2])
        return History({tag: series}, named[1])
    text = "The file holds one curve and doesn't say of what. It is taken as the reward."
    return History({"reward": series}, file_name, notes=[Note("curve-unnamed", text)])


def with_episodes_counted(sheet: Sheet) -> Sheet:
    """A text file's episodes are read as ids. Here they are a count of those that were trained on."""
    column = sheet.column(EPISODE_COLUMNS)
    if column is None or not is_text(sheet.table[column].type):
        return sheet
    try:
        return replace(sheet, table=with_column(sheet.table, column, sheet.table[column].cast(pa.float64())))
    except pa.ArrowInvalid:
        return sheet


def is_chart(sheet: Sheet) -> bool:
    names = set(sheet.table.column_names)
    return any(" - " in name and f"{name}__MIN" in names for name in names)


def _of_chart(sheet: Sheet, options: Options) -> list[History]:
    """W&B writes the x axis, and then the columns 'RUN - METRIC', each with a __MIN and a __MAX."""
    names = sheet.table.column_names
    axis = sheet.column((), options.get("step")) or next((name for name in names if " - " not in name), None)
    if axis is None:
        raise ask("the chart has no column for its x axis. Which is it?", "step", names, sheet.table).error()
    places = numbers_of(sheet, axis)
    by_run: dict[str, dict[str, Series]] = {}
    for column in names:
        named = _CHART_COLUMN.fullmatch(column)
        if named and not named[3] and column != axis and named[2] != "_step":
            by_run.setdefault(named[1], {})[named[2]] = _series(sheet, column, places, np.arange(len(places)))
    note = Note("chart-export", "W&B may thin a chart's points. Its __MIN and __MAX columns are left out.")
    return [History(series, run, axis_title(axis), [note]) for run, series in by_run.items()]


def _of_rows(sheet: Sheet, options: Options) -> list[History]:
    """A row has a place on the axis, and either a column for each series, or one series' name and value."""
    axis = sheet.column((), options.get("step")) or axis_column(sheet)
    places = numbers_of(sheet, axis) if axis else np.arange(len(sheet.table), dtype=float)
    name_column = series_column(sheet)
    split = sheet.column(SPLIT_COLUMNS)
    run_columns = run_columns_of(sheet, places, [split, name_column])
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
        frame["prefix"] = ["eval/" if is_evaluation(text) else "" for text in texts_of(sheet, split)]
    if name_column:
        frame["name"] = texts_of(sheet, name_column)
    by_run: dict[str, dict[str, Series]] = {}
    for (run, prefix, name), rows in frame.groupby(["run", "prefix", "name"], sort=False):
        part = Sheet(sheet.table.select(columns).take(rows.index.to_numpy())) if len(rows) < len(frame) else sheet
        for column in columns:
            series = _series(part, column, places[rows.index], rows.index.to_numpy(), keeps_blanks=bool(name_column))
            if len(series.at):
                by_run.setdefault(str(run), {})[f"{prefix}{name or column}"] = series
    title = "Training step" if is_trainers_state(sheet) else axis_title(axis)
    return [History(series, run, title, notes) for run, series in by_run.items()]


def axis_column(sheet: Sheet) -> str | None:
    """The best axis among those that have a value on most rows of the reward, or failing one the episode's number."""
    has_reward = _rows_with_reward(sheet, {})
    candidates = [*axis_in(sheet.table.column_names), *filter(None, [sheet.column(EPISODE_COLUMNS)])]
    rising = []
    for name in candidates:
        if is_numeric(sheet.table[name].type):
            places = numbers_of(sheet, name)[has_reward if has_reward.any() else slice(None)]
            if np.isfinite(places).all() and (len(places) < 2 or _rises(places)):
                return name
            if _rises(places[np.isfinite(places)]):
                rising.append(name)
    return next(iter(rising or axis_in(sheet.table.column_names)), None)


def _chosen_columns(options: Options) -> set[str]:
    """The `plain` names of those that the user calls the reward or its terms."""
    return {plain(name) for name in (*term_columns(options), options.get("reward", ""))}


def _rows_with_reward(sheet: Sheet, options: Options) -> Flags:
    chosen = _chosen_columns(options)
    has_reward = np.zeros(len(sheet.table), dtype=bool)
    for name in sheet.table.column_names:
        if plain(name) in chosen or is_reward_curve(name):
            has_reward |= sheet.table[name].is_valid().to_numpy()
    return has_reward


def _rises(places: Floats) -> bool:
    """Whether it goes up more than twice as often as down, which a length or a constant does not."""
    moves = np.diff(places)
    return bool((moves > 0).sum() > 2 * (moves < 0).sum())


def series_column(sheet: Sheet) -> str | None:
    """In a table with a row for each point, as MLflow's export is, the column that names the point's series."""
    column = sheet.column(_NAME_COLUMNS) if sheet.has("value") else None
    return column if column and is_text(sheet.table[column].type) else None


def run_columns_of(sheet: Sheet, places: Floats, others: list[str | None]) -> list[str]:
    """The columns that tell training runs apart: as many as lessen the number of rows that share a place."""
    named = [column for alias in RUN_COLUMNS if (column := sheet.column([alias]))]
    texts = [field.name for field in sheet.table.schema if is_text(field.type)]
    texts = [name for name in texts if not pc.all(pc.starts_with(sheet.table[name], "[")).as_py()]  # a batch's lists
    rows = pd.DataFrame({" at": places} | {column: texts_of(sheet, column) for column in others if column})
    found: list[str] = []
    for column in dict.fromkeys([*named, *texts]):
        repeats = rows.duplicated().sum()
        if column in others or (not repeats and column not in named):
            continue
        wider = rows.assign(**{column: texts_of(sheet, column)})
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
        [text if is_text(sheet.table[column].type) else f"{column} {text}" for text in texts_of(sheet, column)]
        for column in columns
    ]
    return [", ".join(row) for row in zip(*cells, strict=True)] if columns else ""


def _numeric_columns(sheet: Sheet, keys: set[str | None], options: Options, notes: list[Note]) -> list[str]:
    """Text in a column of the reward is an error. Other columns that are not numbers are named and left out."""
    chosen = _chosen_columns(options)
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
    return Series(places, numbers_of(sheet, column), order).where(is_logged)


def numbers_of(sheet: Sheet, column: str) -> Floats:
    return as_numbers(sheet.table[column], column)


def texts_of(sheet: Sheet, column: str) -> list[str]:
    return ["" if cell is None else str(cell) for cell in sheet.table[column].to_pylist()]


def is_trainers_state(sheet: Sheet) -> bool:
    return "global_step" in sheet.beside and "max_steps" in sheet.beside
