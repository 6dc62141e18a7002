"""Episodes for a table that has no ids for them: from done flags, for one environment or several interleaved."""

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted, listed, quoted
from rewards.core.formula.arrays import Flags
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.io.infer.inferred_spec import REWARD_NAME
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet

_CLOCKS = ("global_step", "global_steps", "total_steps", "total_timesteps", "num_timesteps", "env_steps")


def env_column(sheet: Sheet, options: Options) -> str | None:
    if options.get("env") == "none" and "none" not in sheet.table.column_names:
        return None
    return sheet.column(("env_id", "env", "env_index", "env_idx"), options.get("env"))


def with_env_found(sheet: Sheet, ended: Flags, options: Options, notes: list[str]) -> Options:
    """`options` with `env` set, where a step count that repeats shows interleaved environments."""
    table, names = sheet.table, sheet.table.column_names
    if "env" in options or env_column(sheet, options) or {"agent", "group"} & set(names):
        return options
    clocks = [it for it in (sheet.column(_CLOCKS), sheet.column(["step"])) if it and is_numeric(table[it].type)]
    ticks = [as_numbers(table[it], it) for it in clocks]
    if not clocks or not all(((it[1:] == it[:-1]) & ~ended[:-1]).any() for it in ticks):
        return options
    if "episode" in names and not table.select(["episode", clocks[-1]]).to_pandas().duplicated().any():
        return options
    clock, tick = clocks[0], ticks[0]
    # A step count within episodes drifts apart once one has ended, so only the rows before that show who is who.
    rows = len(tick) if clock != "step" or not ended.any() else int(ended.argmax()) + 1
    if (np.diff(tick[:rows]) == 0).sum() < (rows - 1) / 3 or (clock == "step" and tick[0] != tick[1]):
        return options
    turns = np.r_[0, np.cumsum(np.diff(tick[:rows]) != 0)]
    width, found = np.bincount(turns).max(), {}
    for name in names:
        kind = table[name].type
        whole = (pa.types.is_integer(kind) or pa.types.is_string(kind)) and not table[name].null_count
        if whole and name not in ("episode", *clocks) and not REWARD_NAME.search(name):
            codes = table[name].to_pandas().factorize()[0]
            if codes.max() + 1 == width > 1 and len(np.unique(turns * width + codes[:rows])) == rows:
                found[name] = codes
    if found and all(np.array_equal(it, next(iter(found.values()))) for it in found.values()):
        env = next(iter(found))
        notes.append(f"{quoted(clock)} repeats, so {quoted(env)} is taken as the environment, of {width} interleaved.")
        return {**options, "env": env}
    if clock == "step" and "episode" in names:
        return options  # the run will name the step that comes twice
    row = int(np.argmax(np.diff(tick) == 0)) + 2
    doubt = f"any of {listed(found)} could tell them apart" if found else "no column tells them apart"
    raise RewardError(
        f"{quoted(clock)} repeats in data row {row}, as it does for interleaved environments, and {doubt}. "
        "Log each row's environment and name it with --read env=COLUMN, or say that there is one: --read env=none."
    )


def autoreset_rows(sheet: Sheet, ended: Flags, options: Options, notes: list[str]) -> Flags:
    """For a table that has episode ids. It is searched only if it shows a vector environment, or the user says so."""
    env = env_column(sheet, options)
    if "agent" in sheet.table.column_names or not (env or "autoreset" in options):
        return np.zeros(len(ended), dtype=bool)
    lane = sheet.table[env].to_pandas() if env else pd.Series(np.zeros(len(ended)))
    return _resets(sheet.table, _follows(ended, [lane]) & ~ended, options, notes)


def with_episodes(sheet: Sheet, ended: Flags, options: Options, notes: list[str]) -> pa.Table:
    table, names = sheet.table, sheet.table.column_names
    if "group" in names and "step" not in names and not ended.any():
        return table.add_column(0, "episode", pa.array(np.arange(len(table))))  # each row is one sample of its group
    env = env_column(sheet, options)
    lanes = [table[name].to_pandas() for name in (env, "agent") if name in names] or [np.zeros(len(table))]
    if env and 0 < table[env].null_count < len(table):
        raise RewardError(f"data row {lanes[0].isna().argmax() + 1} has no {env}.")
    after_end = _follows(ended, lanes)
    restarts = np.zeros(len(table), dtype=bool)
    if "step" in names:
        restarts = (pd.Series(as_numbers(table["step"], "step")).groupby(lanes, dropna=False).diff() < 0).to_numpy()
    elif "agent" in names and ended.any():
        raise RewardError("with several agents, the table needs an episode or a step column.")
    # An agent stays flagged while it is dead, so with agents only the step count shows a new episode.
    starts = restarts if "agent" in names else after_end | restarts
    kept = ~_resets(table, after_end & ~ended & ("agent" not in names), options, notes)
    count = pd.Series(starts & ~(restarts & ~after_end & _follows(~kept, lanes))).groupby(lanes, dropna=False).cumsum()
    keys = pd.MultiIndex.from_arrays([lanes[0], count]) if env else pd.Index(count)
    episodes = keys[kept].factorize()[0]
    if episodes.max():
        notes.append(f"There is no episode column: done flags and step counts give {episodes.max() + 1:,} episodes.")
    return table.filter(kept).add_column(0, "episode", pa.array(episodes))


def _follows(rows: Flags, lanes: list[pd.Series]) -> Flags:
    return pd.Series(rows).groupby(lanes, dropna=False).shift(fill_value=False).to_numpy(dtype=bool)


def _resets(table: pa.Table, candidates: Flags, options: Options, notes: list[str]) -> Flags:
    """With next-step autoreset, the row after an episode's last is only the reset. It is no step of any episode."""
    mode, none = options.get("autoreset"), np.zeros(len(table), dtype=bool)
    if not candidates.any() or mode == "same-step":
        return none
    if mode is None:
        paid = [it for it in table.column_names if REWARD_NAME.search(it) and is_numeric(table[it].type)]
        values = np.array([as_numbers(table[name], name) for name in paid]).reshape(len(paid), len(table))
        empty, blank = ~np.nan_to_num(values).any(axis=0), np.isnan(values).any(axis=0)
        if not paid or not empty[candidates].all():
            return none
        # Where most steps pay nothing, an unpaid first step is no sign of a reset.
        by_chance = empty[~candidates].mean() ** candidates.sum() > 0.05
        if by_chance and not (blank[candidates].all() and not blank[~candidates].any()):
            notes.append(
                "The row after each episode's end pays nothing, and is kept as a step. If it is only a vector "
                "environment's reset: --read autoreset=next-step."
            )
            return none
    notes.append(f"Left out as autoreset rows, which belong to no episode: {counted(int(candidates.sum()), 'row')}.")
    return candidates
