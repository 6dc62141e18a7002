"""What the logs of language-model trainers share: a completion a row, each an episode, in groups."""

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.code.chats import chat_text
from rewards.core.errors import RewardError, counted
from rewards.core.formula.arrays import Ints
from rewards.core.run.columns import as_numbers, is_numeric, is_text
from rewards.core.run.run import Run
from rewards.core.scoring.match.own import is_lump, unexplained_by
from rewards.core.spec.spec import Spec
from rewards.io.building import Inferred, with_fixed_keys
from rewards.io.infer.inferred_spec import infer_spec
from rewards.io.infer.names import REWARD_NAME
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.tables.array_notes import column_notes
from rewards.io.tables.cells.readings import is_mostly_numbers
from rewards.io.tables.sheet import Sheet, with_column, without_columns


def completions_table(sheet: Sheet, roles: dict[str, list[str]], options: Options) -> pa.Table:
    """The sheet's numbers, texts and lists under the names of `roles`, with a batch column, and chats as plain text."""
    renamed, _ = sheet.in_units(options).with_roles(roles, {})
    table = renamed.table
    if "batch" not in table.column_names:
        table = table.append_column("batch", pa.array(np.zeros(len(table), dtype=int)))
    for name in filter(REWARD_NAME.search, table.column_names):
        if name != "reward" and is_mostly_numbers(table[name]):
            as_numbers(table[name], name)  # raises at the cell that spoils it
    if (blank := np.flatnonzero(~np.isfinite(as_numbers(table["batch"], "step")))).size:
        raise RewardError(f"data row {blank[0] + 1} has no step.", code="missing-data")
    for name in ("prompt", "completion"):
        table = with_column(table, name, pa.array([chat_text(cell) for cell in table[name].to_pylist()], pa.string()))
    return table.select([field.name for field in table.schema if _is_usable(field.type)])


def _is_usable(kind: pa.DataType) -> bool:
    """Whether a reward could read a column of this type."""
    if pa.types.is_nested(kind):
        return all(_is_usable(kind.field(index).type) for index in range(kind.num_fields))
    return is_numeric(kind) or is_text(kind)


def prompt_numbers(table: pa.Table) -> Ints:
    """For each row, a number that it shares with those of the same batch and prompt."""
    keys = pd.MultiIndex.from_arrays([table["batch"].to_pandas(), table["prompt"].to_pandas()])
    return keys.factorize()[0]


def completions_run(table: pa.Table, groups: Ints, source: Source, trainer: str) -> Run:
    """A run with no spec, in which each row of `completions_table` is an episode of its group, or of none for -1."""
    table = without_columns(table, ["episode", "group"])
    table = table.append_column("episode", pa.array(np.arange(len(table))))
    if (groups >= 0).any():
        table = table.append_column(
            "group", pa.array([str(group) if group >= 0 else None for group in groups.tolist()])
        )
    origin = f"{trainer}: {counted(len(table), 'completion')}"
    run = Run(table, labels=["batch"], name=source.name, origin=origin, notes=column_notes(table))
    return with_fixed_keys(run, source.sheet.table.column_names)


def is_exact(run: Run, spec: Spec) -> bool:
    """Whether a spec has parts, and they add up to the run's logged reward."""
    return not is_lump(spec) and unexplained_by(run, spec) is None


def parts_of_total(run: Run, candidates: list[str], options: Options) -> Inferred:
    """The spec of completions that have a total. What the rows without a blank prove holds for the others too."""
    inferred = infer_spec(run, candidates, options.get("outcome"), options, timed=False)
    present = [np.isfinite(np.asarray(run.numbers(name))) for name in candidates]
    filled = np.all([rows for rows in present if rows.mean() > 0.5], axis=0)
    if filled.all() or not filled.any() or is_exact(run, inferred.spec):
        return inferred
    complete = run.replace(steps=run.steps.filter(filled))
    if not np.isfinite(np.asarray(complete.numbers("reward"))).any():
        return inferred
    on_complete = infer_spec(complete, candidates, options.get("outcome"), options, timed=False)
    return on_complete if is_exact(complete, on_complete.spec) else inferred
