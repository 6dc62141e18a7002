"""An id of its own for each episode of a table, where the file's are blank, unusual or start again.

Ids that start again for each group, policy, seed or environment get their owner's name in front (greedy/0). Those of
runs that were appended to one file get the run's number (run2/0). So do those of a resumed job, whose broken-off try
stays an episode.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.formula.arrays import Flags
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers
from rewards.core.run.layout import Layout
from rewards.io.infer import names
from rewards.io.options import Options
from rewards.io.readers.counters import COUNTERS, counts_steps, ids_as_numbers, is_whole
from rewards.io.readers.owners import OWNERS, grid_columns, owner_columns, streams_of
from rewards.io.readers.vector_steps import env_column
from rewards.io.tables.sheet import Sheet, plain, with_column

_MOST_RESUMPTIONS = 50
_UNUSUAL_END_FLAGS = ("terminal", "is_terminal", "is_last", "game_over", "episode_done", "episode_end", "end")


def with_ids_filled(sheet: Sheet, options: Options, notes: list[Note]) -> Sheet:
    """Where an id is written only in its first row, as in merged cells, the blanks below it get it too."""
    table = sheet.table
    if "episode" not in table.column_names or not table["episode"].null_count:
        return sheet
    is_written = table["episode"].is_valid().to_numpy()
    if not is_written[0] or pa.types.is_nested(table["episode"].type):
        return sheet
    filled = ["episode"]
    for name in possible_owners(sheet, options):
        has_value = table[name].is_valid().to_numpy()
        filled += [name] if has_value[0] and not has_value[~is_written].any() else []
    if {"step", "agent"} <= set(table.column_names):
        inner = [name for name in ("step", "agent") if table[name].null_count]
        filled += [name for name in inner if table[name].is_valid().to_numpy()[is_written].all()][:1]
    for name in filled:
        table = with_column(table, name, pc.fill_null_forward(table[name].combine_chunks()))
    if not _are_blanks_repeats(table, is_written, filled):
        return sheet
    text = f"A blank in {listed(map(quoted, filled))} is taken to repeat the cell above it, as merged cells do."
    notes.append(Note("ids-filled", text))
    return Sheet(table)


def _are_blanks_repeats(table: pa.Table, is_written: Flags, filled: list[str]) -> bool:
    """Whether no id is written twice running, and each row without one is a further step. `table` is filled in."""
    ids = table.select([name for name in filled if name not in ("step", "agent")]).to_pandas()[is_written]
    if (ids == ids.shift()).all(axis=1).any():
        return False
    if "step" not in table.column_names:
        return "reward" in table.column_names and not table["reward"].null_count and is_written.mean() <= 0.5
    moves = np.diff(as_numbers(table["step"], "step"))[~is_written[1:]]
    return bool(np.isfinite(moves).all() and ("agent" in table.column_names or (moves > 0).all()))


def with_unique_episodes(sheet: Sheet, ended: Flags, options: Options, notes: list[Note]) -> pa.Table:
    """The table with the value of each of `id_owners` in front of its episode ids. `ended` flags episodes' ends."""
    table = sheet.table
    keys = [key for key in ("episode", "agent") if key in table.column_names]
    if _are_ids_unique(table, keys, ended):
        return table
    has_steps = "step" in table.column_names
    rows = table.select([*keys, "step"] if has_steps else keys).to_pandas()
    if rows.isna().any(axis=None):
        return table  # the run will name the row
    if not has_steps or rows.duplicated().any():
        for column in id_owners(sheet, options, notes):
            rows["episode"] = table[column].to_pandas().astype(str).fillna("") + "/" + rows["episode"].astype(str)
    if not has_steps or rows.duplicated().any():
        rows = _with_runs_apart(rows, ended, notes)
    if has_steps and rows.duplicated().any():
        rows = _with_resumptions_apart(rows, notes)
    repeats_a_step = has_steps and rows.duplicated().any()
    if "agent" not in keys and not repeats_a_step:  # an agent may be flagged dead and be revived
        _refuse_steps_after_end(rows.assign(ended=ended))
    return with_column(table, "episode", pa.array(rows["episode"]))


def possible_owners(sheet: Sheet, options: Options) -> list[str]:
    """The columns for each of whose values the episode ids might start again."""
    columns = [*(sheet.column([name]) for name in ("group", "policy", "seed", *OWNERS)), env_column(sheet, options)]
    return list(dict.fromkeys(filter(None, columns)))


def id_owners(sheet: Sheet, options: Options, notes: list[Note]) -> list[str]:
    """The columns that differ within an episode id, even after those before them are put in front of it."""
    table = sheet.table
    keys = [table[key].to_pandas() for key in ("episode", "agent") if key in table.column_names]
    is_one_stretch_each = "step" not in table.column_names and (keys[0] != keys[0].shift()).sum() == keys[0].nunique()
    owners = []
    for column in possible_owners(sheet, options):
        values = table[column].to_pandas().astype(str)
        if plain(column) in map(plain, OWNERS) and is_one_stretch_each:
            continue  # it may change within an episode, as the player does
        if (values.groupby(keys).nunique() > 1).any():
            owners.append(column)
            keys.append(values.fillna(""))
            notes.append(_ids_restart(column))
    return owners


def _with_runs_apart(rows: pd.DataFrame, ended: Flags, notes: list[Note]) -> pd.DataFrame:
    """Where the first id comes again after whole episodes, another run was appended. Interleaved rows are left."""
    codes = pd.Series(pd.factorize(rows["episode"])[0])
    starts = codes.diff() != 0
    if "step" in rows and "agent" not in rows and pd.api.types.is_numeric_dtype(rows["step"]):
        starts |= rows["step"].diff() < 0
    runs = (starts & (codes == 0)).cumsum() - 1
    stretches = pd.DataFrame({"run": runs, "id": codes})[starts]
    if not runs.iloc[-1] or starts.mean() > 0.5 or stretches.duplicated().any():
        return rows
    if starts[runs > 0].sum() == 1 and ("step" in rows or ended.any()):  # one id used twice, which is refused
        return rows
    if "step" in rows and rows.assign(run=runs).duplicated().any():
        return rows
    if "agent" in rows and rows["agent"].groupby(runs).first().nunique() > 1:  # one agent's episodes after another's
        return rows
    if "step" in rows and rows["step"].groupby(runs).first().nunique() > 1:
        return rows
    return rows.assign(episode=_in_runs(rows["episode"].astype(str), runs, notes))


def _with_resumptions_apart(rows: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """A job that is resumed starts an episode again from its first step. Other repeats are left, to be refused."""
    runs = pd.Series(0, index=rows.index)
    start = 0
    for _ in range(min(_MOST_RESUMPTIONS, max(1, rows["episode"].nunique() // 2)) + 1):
        repeats = rows[start:].duplicated().to_numpy()
        if not repeats.any():
            break
        first = int(repeats.argmax())
        if repeats[first : first + 2].sum() < 2:  # one stray row
            return rows
        start += first
        runs.iloc[start:] += 1
    else:
        return rows
    steps = rows["step"]
    if (
        steps.groupby([runs, rows["episode"]]).transform("min") != steps.groupby(rows["episode"]).transform("min")
    ).any():
        return rows
    return rows.assign(episode=_in_runs(rows["episode"].astype(str), runs, notes))


def _are_ids_unique(table: pa.Table, keys: list[str], ended: Flags) -> bool:
    """A quick test: whether steps are numbered, none twice, and only an episode's last is flagged as its end."""
    ids = [table[key] for key in keys]
    if "step" not in table.column_names or any(column.null_count or pa.types.is_nested(column.type) for column in ids):
        return False
    try:
        return not (ended & ~Layout.of(ids, as_numbers(table["step"], "step")).last).any()
    except (RewardError, pa.ArrowException):
        return False


def _refuse_steps_after_end(rows: pd.DataFrame) -> None:
    in_order = rows.sort_values("step", kind="stable") if "step" in rows else rows
    resumed = in_order.groupby("episode")["ended"].cummax() & ~in_order["ended"]
    if resumed.any():
        row = resumed.index[resumed][0]
        raise RewardError(
            f"episode {rows['episode'][row]} goes on in data row {row + 1}, after a done flag has ended it. "
            "Every episode needs its own id.",
            code="bad-value",
        )


def with_an_id_a_row(sheet: Sheet, notes: list[Note]) -> pa.Table:
    """For rows that are episodes. Ids that come again get their owner's name in front, or else their run's number."""
    table = sheet.table
    if "episode" not in table.column_names:
        return table.add_column(0, "episode", pa.array(np.arange(len(table))))
    keys = table.select([key for key in ("episode", "agent") if key in table.column_names]).to_pandas()
    if not keys.duplicated().any() or keys["episode"].isna().any():  # the run will name a row that has no id
        return table
    ids = keys["episode"].astype(str)
    owners = owner_columns(sheet) or grid_columns(table)[:1]
    for owner in owners:
        if owner != "agent" and keys.assign(episode=ids).duplicated().any():
            ids = table[owner].to_pandas().astype(str).fillna("") + "/" + ids
            notes.append(_ids_restart(owner))
    if keys.assign(episode=ids).duplicated().any():
        streams = streams_of(table, owners)
        restarts = ids_as_numbers(keys["episode"]).groupby(streams, dropna=False).diff() <= 0
        ids = _in_runs(ids, restarts.astype(int).groupby(streams, dropna=False).cumsum(), notes)
    return with_column(table, "episode", pa.array(ids))


def _ids_restart(owner: str) -> Note:
    """That ids have a column's value put in front."""
    return Note("ids-restart", f"Episode ids start again for each {owner}, so its value is put in front of them.")


def _in_runs(ids: "pd.Series[str]", runs: "pd.Series[int]", notes: list[Note]) -> "pd.Series[str]":
    """Ids with the number of their run in front. `runs` counts from 0."""
    text = (
        f"Episode ids start again, as when runs are appended to one file, so each has its run in front: run1 to "
        f"run{runs.max() + 1}."
    )
    notes.append(Note("ids-restart", text))
    return "run" + (runs + 1).astype(str) + "/" + ids


def with_unusual_ids(sheet: Sheet, notes: list[Note]) -> Sheet:
    """For a table without ids or done flags: episodes from a column such as `game`, `terminal` or a restarting `t`."""
    table = sheet.table
    for name in table.column_names:
        is_id = names.is_episode_id(name)
        if not (is_id or plain(name) in map(plain, (*COUNTERS, *_UNUSUAL_END_FLAGS))) or not is_whole(table[name]):
            continue
        values = as_numbers(table[name], name)
        if is_id:
            episodes = table[name]
        elif plain(name) in map(plain, _UNUSUAL_END_FLAGS) and values.max() == 1:
            episodes = pa.array(np.r_[0, np.cumsum(values[:-1] != 0)])
        elif counts_steps(table[name]):
            episodes = pa.array(np.r_[0, np.cumsum(np.diff(values) != 1)])
        else:
            continue
        if len(episodes.unique()) > 1:
            notes.append(Note("column-assumed", f"The column {quoted(name)} is taken to tell the episodes apart."))
            return Sheet(table.add_column(0, "episode", episodes))
    return sheet
