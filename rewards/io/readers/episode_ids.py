"""Episode ids that start again for each group, policy, seed or environment, made unique."""

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Flags
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers
from rewards.core.run.layout import Layout
from rewards.io.options import Options
from rewards.io.readers.row_kinds import OWNERS, ids_restart, in_runs
from rewards.io.readers.vector_steps import env_column
from rewards.io.tables.sheet import Sheet, plain, with_column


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
            notes.append(ids_restart(column))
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
    return rows.assign(episode=in_runs(rows["episode"].astype(str), runs, notes))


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
