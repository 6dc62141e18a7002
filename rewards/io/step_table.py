"""A table with one row per step, as a run whose spec is inferred from its logged reward."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.reconcile import reconciled
from rewards.core.run import KEYS, Run, as_numbers, is_numeric
from rewards.io.inferred_spec import REWARD_NAME, infer_spec
from rewards.io.options import Options
from rewards.io.tables import Sheet, plain

_ROLES = {
    "episode": ("episode", "episode_id", "ep", "episode_index", "episode_idx", "episode_number"),
    "step": ("step", "timestep", "step_id", "step_index", "step_idx"),
    "agent": ("agent", "agent_id"),
    "group": ("group", "group_id"),
    "policy": ("policy", "policy_name", "policy_id"),
    "reward": ("reward", "rewards", "rew", "step_reward", "total_reward", "reward_total"),
}
_ENDINGS = ("terminated", "truncated", "done", "terminations", "truncations", "dones")
_OUTCOMES = ("outcome", "success", "is_success", "info/success", "info/is_success")


def read_step_table(sheet: Sheet, options: Options, name: str) -> Run:
    sheet, notes = sheet.with_roles(_ROLES, options)
    table = sheet.table
    endings = [column for alias in _ENDINGS if (column := sheet.column([alias]))]
    ended = np.zeros(len(table), dtype=bool)
    for column in endings:
        ended |= np.nan_to_num(as_numbers(table[column], column)) != 0
    if endings and "finished" not in table.column_names:
        table = table.append_column("finished", pa.array(ended))
    if "episode" not in table.column_names:
        table = table.add_column(0, "episode", pa.array(_episodes(sheet, ended, notes)))
    else:
        table = _with_unique_episodes(Sheet(table), ended, notes)
    origin = f"Step table: {counted(len(table), 'row')}"
    run = Run(table, name=name)
    labels = _labels(run)
    outcome = sheet.column(_OUTCOMES, options.get("outcome"))
    if outcome and "outcome" not in options and not is_numeric(table[outcome].type):
        outcome = None
    elif outcome:
        as_numbers(table[outcome], outcome)
    run = Run(run.steps, labels=labels, outcomes=[outcome] if outcome else [], name=name, origin=origin, notes=notes)
    if "reward" not in table.column_names:
        return run
    for column in run.columns:
        if column not in (*KEYS, *labels) and (fault := _stray_text(run, column)):
            run.notes = (*run.notes, fault)
    if "terms" in options:
        candidates = [sheet.column((), part.strip()) or "" for part in options["terms"].split(",")]
    else:
        candidates = [column for column in run.signals if column not in endings]
    return reconciled(run, *infer_spec(run, candidates, outcome, chosen="terms" in options))


def _episodes(sheet: Sheet, ended: np.ndarray, notes: list[str]) -> np.ndarray:
    """Episode numbers for a table that has none: one ends at a done flag, or where the step count restarts."""
    table = sheet.table
    if "group" in table.column_names and "step" not in table.column_names and not ended.any():
        return np.arange(len(table))  # each row is one sample of its group
    mixed = sheet.column(("env_id", "env", "env_index", "env_idx"))
    if mixed and pc.count_distinct(table[mixed]).as_py() > 1:
        raise RewardError(
            f"the rows come from several environments ({quoted(mixed)}) and there is no episode column. "
            "Add one that gives every episode its own id."
        )
    starts = np.append(False, ended[:-1])
    if "step" in table.column_names:
        change = np.diff(as_numbers(table["step"], "step"), prepend=-np.inf)
        starts = change < 0 if "agent" in table.column_names else starts | (change < 0)
    elif "agent" in table.column_names and starts.any():
        raise RewardError("with several agents, the table needs an episode or a step column.")
    episodes = np.cumsum(starts)
    if episodes[-1]:
        notes.append(f"There is no episode column: done flags and step counts give {episodes[-1] + 1:,} episodes.")
    return episodes


def _with_unique_episodes(sheet: Sheet, ended: np.ndarray, notes: list[str]) -> pa.Table:
    """Ids that start again for each policy or seed get its name in front. Other reuse of an id is refused."""
    table = sheet.table
    keys = [key for key in ("episode", "agent") if key in table.column_names]
    rows = table.select([*keys, *(["step"] if "step" in table.column_names else [])]).to_pandas()
    if rows.isna().any(axis=None):
        return table  # the run will name the row
    repeats = "step" not in rows or rows.duplicated().any()
    for column in filter(None, (sheet.column([name]) for name in ("policy", "seed")) if repeats else ()):
        values = table[column].to_pandas().astype(str)
        if (values.groupby([rows[key] for key in keys]).nunique() > 1).any():
            rows["episode"] = values.fillna("") + "/" + rows["episode"].astype(str)
            notes.append(f"Episode ids start again for each {column}, so its value is put in front of them.")
    if "agent" not in keys and not (
        "step" in rows and rows.duplicated().any()
    ):  # an agent may be flagged dead and be revived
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
    if not pa.types.is_string(values.type):
        return None
    numeric = pc.mean(pc.match_substring_regex(values, r"^[-+]?[\d.,]*\d([eE][-+]?\d+)?$")).as_py() or 0
    try:
        if numeric > 0.5:
            as_numbers(values, column)
    except RewardError as error:
        if REWARD_NAME.search(column):
            raise
        return f"One column can't be a term: {error}"
    return None
