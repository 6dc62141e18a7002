"""A table with one row per step, as a run whose spec is inferred from its logged reward."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.analysis.sharing import shared_reward_notes
from rewards.core.errors import RewardError, counted
from rewards.core.reconcile import reconciled
from rewards.core.run import KEYS, Run, as_numbers, is_numeric, leaf
from rewards.core.spec import Spec
from rewards.io.arrays_file import split_vector_reward
from rewards.io.cells import is_mostly_numbers
from rewards.io.highway import HIGHWAY_TERMS, highway_spec
from rewards.io.inferred_spec import REWARD_NAME, SPREAD, infer_spec, objectives_spec
from rewards.io.options import Options
from rewards.io.spec_writer import MUJOCO
from rewards.io.tables import Sheet, plain
from rewards.io.vector_steps import autoreset_rows, env_column, with_env_found, with_episodes

_ROLES = {
    "episode": ("episode", "episode_id", "ep", "episode_index", "episode_idx", "episode_number"),
    "step": ("step", "timestep", "step_id", "step_index", "step_idx"),
    "agent": ("agent", "agent_id"),
    "group": ("group", "group_id"),
    "policy": ("policy", "policy_name", "policy_id"),
    "reward": ("reward", "rewards", "rew", "step_reward", "total_reward", "reward_total", "logged"),
}
_ENDINGS = ("terminated", "truncated", "done", "terminations", "truncations", "dones")
_OUTCOMES = ("outcome", "success", "is_success", "info/success", "info/is_success")


def read_step_table(sheet: Sheet, options: Options, name: str) -> Run:
    source, file_columns = sheet.beside, sheet.table.column_names
    sheet, notes = (
        Sheet(split_vector_reward(_in_library_case(sheet.table))).in_units(options).with_roles(_ROLES, options)
    )
    table = sheet.table
    endings = [column for alias in _ENDINGS if (column := sheet.column([alias]))]
    ended = np.zeros(len(table), dtype=bool)
    for column in endings:
        ended |= np.nan_to_num(as_numbers(table[column], column)) != 0
    if endings and "finished" not in table.column_names:
        table = table.append_column("finished", pa.array(ended))
    lanes = with_env_found(Sheet(table), ended, options, notes)
    if "episode" in table.column_names:
        kept = ~autoreset_rows(Sheet(table), ended, lanes, notes)
        table = _with_unique_episodes(Sheet(table.filter(kept) if not kept.all() else table), ended[kept], lanes, notes)
    else:
        table = with_episodes(Sheet(table), ended, lanes, notes)
    outcome = sheet.column(_OUTCOMES, options.get("outcome"))
    if outcome and "outcome" not in options and not is_numeric(table[outcome].type):
        outcome = None
    elif outcome:
        as_numbers(table[outcome], outcome)
    run = Run(table, name=name)
    details: dict[str, Any] = {"labels": _labels(run), "outcomes": [outcome] if outcome else [], "name": name}
    run = Run(run.steps, **details, origin=f"Step table: {counted(len(table), 'row')}")
    if unfinished := int((~run.ranked).sum()):
        notes.append(f"Cut off before its end, and so not ranked in the dashboard: {counted(unfinished, 'episode')}.")
    run.notes = tuple(notes)
    found = _spec(run, [it for it in run.signals if it not in endings], outcome, options, source)
    run = run if found is None else reconciled(run, *found)
    run.notes = (*run.notes, *shared_reward_notes(run))
    run.file_columns = file_columns
    return run


def _spec(
    run: Run, signals: list[str], outcome: str | None, options: Options, source: dict[str, Any]
) -> tuple[Spec, list[str]] | None:
    """`source` may tell the environment's id and the weights that it had."""
    if "reward" not in run.columns:
        return objectives_spec(run, outcome, options)
    for column in run.columns:
        if column not in (*KEYS, *run.labels) and (fault := _stray_text(run, column)):
            run.notes = (*run.notes, fault)
    if "terms" not in options and (highway := highway_spec(run, options, outcome)):
        return highway
    trainer = {"env": source["env_id"]} if isinstance(source.get("env_id"), str) else None
    return infer_spec(run, signals, outcome, options, trainer=trainer, known=source.get("recorded_with"))


def _in_library_case(table: pa.Table) -> pa.Table:
    """Libraries' terms are recognised, and exported, by name. A spreadsheet may have changed its letter case."""
    known, names = {*HIGHWAY_TERMS, *MUJOCO, *SPREAD}, table.column_names
    lowered = [it.lower() if leaf(it).lower() in known else it for it in names]
    return table.rename_columns(lowered) if len(set(lowered)) == len(names) else table


def _with_unique_episodes(sheet: Sheet, ended: np.ndarray, options: Options, notes: list[str]) -> pa.Table:
    """Ids that start again for each group, policy, seed or environment get its name in front."""
    table = sheet.table
    keys = [key for key in ("episode", "agent") if key in table.column_names]
    rows = table.select([*keys, *(["step"] if "step" in table.column_names else [])]).to_pandas()
    if rows.isna().any(axis=None):
        return table  # the run will name the row
    repeats = "step" not in rows or rows.duplicated().any()
    owners = [*(sheet.column([name]) for name in ("group", "policy", "seed")), env_column(sheet, options)]
    for column in filter(None, owners if repeats else ()):
        values = table[column].to_pandas().astype(str)
        if (values.groupby([rows[key] for key in keys]).nunique() > 1).any():
            rows["episode"] = values.fillna("") + "/" + rows["episode"].astype(str)
            notes.append(f"Episode ids start again for each {column}, so its value is put in front of them.")
    # An agent may be flagged dead and be revived.
    if "agent" not in keys and not ("step" in rows and rows.duplicated().any()):
        in_order = (
            rows.assign(ended=ended).sort_values("step", kind="stable") if "step" in rows else rows.assign(ended=ended)
        )
        resumed = in_order.groupby("episode")["ended"].cummax() & ~in_order["ended"]
        for row in resumed.index[resumed][:1]:
            raise RewardError(
                f"episode {rows['episode'][row]} goes on in data row {row + 1}, after a done flag has ended it. "
                "Every episode needs its own id."
            )
    return table.set_column(table.column_names.index("episode"), "episode", pa.array(rows["episode"]))


def _labels(run: Run) -> list[str]:
    """The policy, the seed, and any short text that stays the same within each episode."""
    labels: list[str] = []
    for name in run.columns:
        column = run.steps[name]
        if name == "policy":
            labels.insert(0, name)
        elif name not in KEYS and (plain(name) == "seed" or pa.types.is_string(column.type)):
            codes = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
            longest = pc.max(pc.utf8_length(codes.dictionary.cast(pa.string()))).as_py() or 0
            indices = codes.indices.to_numpy()
            if (
                longest <= 60
                and name not in ("completion", "prompt")
                and (indices == indices[run.layout.previous]).all()
            ):
                labels.append(name)
    return [name for name in labels if name not in ("reward", "finished", "steps")]


def _stray_text(run: Run, column: str) -> str | None:
    """A note on a column of numbers that a few cells of text keep from being a signal."""
    values = run.steps[column]
    try:
        if is_mostly_numbers(values):
            as_numbers(values, column)
    except RewardError as error:
        if REWARD_NAME.search(column):
            raise
        return f"One column can't be a term: {error}"
    return None
