"""Episodes for a table that has no ids for them: from done flags, for one environment or several interleaved.

Throughout, `ended` flags the rows that end an episode, and what is assumed is appended to `notes`. A stream is the
rows of one environment, or of one agent in it.

Where a step count repeats, the column that tells those rows apart is the environment, and without one the log is
refused. If the row after every episode's end pays nothing, it is an autoreset row and is left out, unless so many steps
pay nothing that this could be chance.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted, listed, quoted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.core.run.transitions import is_transition
from rewards.io.infer.names import REWARD_NAME
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet

_CLOCKS = ("global_step", "global_steps", "total_steps", "total_timesteps", "num_timesteps", "env_steps")
_MAYBE_RESETS = Note(
    "maybe-autoreset",
    "The row after each episode's end pays nothing, and is kept as a step. If it is only a vector "
    "environment's reset: --read autoreset=next-step.",
)


def env_column(sheet: Sheet, options: Options) -> str | None:
    """The column that tells parallel environments apart, if there is one."""
    if options.get("env") == "none" and "none" not in sheet.table.column_names:
        return None
    return sheet.column(("env_id", "env", "env_index", "env_idx"), options.get("env"))


def with_env_found(sheet: Sheet, ended: Flags, options: Options, notes: list[Note]) -> Options:
    """`options` with `env` set, where a step count that repeats shows interleaved environments."""
    table = sheet.table
    if "env" in options or env_column(sheet, options) or {"agent", "group"} & set(table.column_names):
        return options
    clocks = [name for name in (sheet.column(_CLOCKS), sheet.column(["step"])) if name and is_numeric(table[name].type)]
    if not _clocks_repeat(table, clocks, ended):
        return options
    clock = clocks[0]
    ticks = as_numbers(table[clock], clock)
    # A step count within episodes drifts apart once one has ended, so only the rows before that show who is who.
    in_step = ticks[: int(ended.argmax()) + 1] if clock == "step" and ended.any() else ticks
    if (np.diff(in_step) == 0).sum() < (len(in_step) - 1) / 3 or (clock == "step" and ticks[0] != ticks[1]):
        return options

    candidates, count = _columns_that_tell_apart(table, in_step, clocks)
    env = next(iter(candidates), None)
    if env is not None and all(np.array_equal(codes, candidates[env]) for codes in candidates.values()):
        text = f"{quoted(clock)} repeats, so {quoted(env)} is taken as the environment, of {count} interleaved."
        notes.append(Note("column-assumed", text))
        return {**options, "env": env}
    if clock == "step" and "episode" in table.column_names:
        return options  # the run will name the step that comes twice
    row = int(np.argmax(np.diff(ticks) == 0)) + 2
    doubt = f"any of {listed(candidates)} could tell them apart" if candidates else "no column tells them apart"
    raise RewardError(
        f"{quoted(clock)} repeats in data row {row}, as it does for interleaved environments, and {doubt}. "
        "Log each row's environment and name it with --read env=COLUMN, or say that there is one: --read env=none.",
        code="ambiguous",
    )


def autoreset_rows(sheet: Sheet, ended: Flags, options: Options, notes: list[Note]) -> Flags:
    """The rows that are only resets, in a table that has episode ids.

    It is searched only if it shows a vector environment, or the user says so.
    """
    env = env_column(sheet, options)
    if "agent" in sheet.table.column_names or not (env or "autoreset" in options):
        return np.zeros(len(ended), dtype=bool)
    stream = sheet.table[env].to_pandas() if env else pd.Series(np.zeros(len(ended)))
    return _resets(sheet.table, _follows(ended, [stream]) & ~ended, options, notes)


def with_episodes(sheet: Sheet, ended: Flags, options: Options, notes: list[Note]) -> pa.Table:
    """The table with an `episode` column, and without autoreset rows."""
    table = sheet.table
    names = table.column_names
    if "group" in names and "step" not in names and not ended.any():
        return table.add_column(0, "episode", pa.array(np.arange(len(table))))  # each row is one sample of its group
    env = env_column(sheet, options)
    has_agents = "agent" in names
    streams = [table[name].to_pandas() for name in (env, "agent") if name in names] or [np.zeros(len(table))]
    if env and 0 < table[env].null_count < len(table):
        raise RewardError(f"data row {streams[0].isna().argmax() + 1} has no {env}.", code="missing-data")

    after_end = _follows(ended, streams)
    if "step" in names:
        steps = pd.Series(as_numbers(table["step"], "step"))
        restarts = (steps.groupby(streams, dropna=False).diff() < 0).to_numpy()
    elif has_agents and ended.any():
        raise RewardError("with several agents, the table needs an episode or a step column.", code="missing-data")
    else:
        restarts = np.zeros(len(table), dtype=bool)
    if has_agents:  # an agent stays flagged while it is dead, so only the step count shows a new episode
        starts = restarts
        is_reset = np.zeros(len(table), dtype=bool)
    else:
        starts = after_end | restarts
        is_reset = _resets(table, after_end & ~ended, options, notes)

    started_by_reset = restarts & ~after_end & _follows(is_reset, streams)
    ordinals = pd.Series(starts & ~started_by_reset).groupby(streams, dropna=False).cumsum()
    keys = pd.MultiIndex.from_arrays([streams[0], ordinals]) if env else pd.Index(ordinals)
    episodes = keys[~is_reset].factorize()[0]
    if episodes.max():
        text = f"There is no episode column: done flags and step counts give {episodes.max() + 1:,} episodes."
        notes.append(Note("episodes-derived", text))
    return table.filter(~is_reset).add_column(0, "episode", pa.array(episodes))


def _clocks_repeat(table: pa.Table, clocks: list[str], ended: Flags) -> bool:
    """Whether each step count stands still somewhere within an episode, in a way that episode ids don't explain."""
    if not clocks:
        return False
    for clock in clocks:
        ticks = as_numbers(table[clock], clock)
        if not ((ticks[1:] == ticks[:-1]) & ~ended[:-1]).any():
            return False
    if "episode" not in table.column_names:
        return True
    return bool(table.select(["episode", clocks[-1]]).to_pandas().duplicated().any())


def _columns_that_tell_apart(table: pa.Table, ticks: Floats, clocks: list[str]) -> tuple[dict[str, Ints], int]:
    """The columns that differ among the rows of each tick, with their values as codes, and how many rows share one."""
    turns = np.r_[0, np.cumsum(np.diff(ticks) != 0)]
    count = int(np.bincount(turns).max())
    found = {}
    for name in table.column_names:
        column = table[name]
        holds_ids = (pa.types.is_integer(column.type) or pa.types.is_string(column.type)) and not column.null_count
        if not holds_ids or name in ("episode", *clocks) or REWARD_NAME.search(name) or is_transition(name):
            continue
        codes = column.to_pandas().factorize()[0]
        if codes.max() + 1 == count > 1 and len(np.unique(turns * count + codes[: len(ticks)])) == len(ticks):
            found[name] = codes
    return found, count


def _follows(rows: Flags, streams: list[pd.Series]) -> Flags:
    """The rows that come next after one of `rows` in their stream."""
    return pd.Series(rows).groupby(streams, dropna=False).shift(fill_value=False).to_numpy(dtype=bool)


def _resets(table: pa.Table, candidates: Flags, options: Options, notes: list[Note]) -> Flags:
    """With next-step autoreset, the row after an episode's last is only the reset. It is no step of any episode."""
    mode = options.get("autoreset")
    if not candidates.any() or mode == "same-step" or (mode is None and not _seem_resets(table, candidates, notes)):
        return np.zeros(len(table), dtype=bool)
    text = f"Left out as autoreset rows, which belong to no episode: {counted(int(candidates.sum()), 'row')}."
    notes.append(Note("autoreset-rows", text))
    return candidates


def _seem_resets(table: pa.Table, candidates: Flags, notes: list[Note]) -> bool:
    """Whether all of `candidates` pay nothing, and that is no chance."""
    paid = [name for name in table.column_names if REWARD_NAME.search(name) and is_numeric(table[name].type)]
    if not paid:
        return False
    values = np.array([as_numbers(table[name], name) for name in paid])
    is_unpaid = ~np.nan_to_num(values).any(axis=0)
    if not is_unpaid[candidates].all():
        return False
    # Where most steps pay nothing, an unpaid first step is no sign of a reset.
    could_be_chance = is_unpaid[~candidates].mean() ** candidates.sum() > 0.05
    is_blank = np.isnan(values).any(axis=0)
    if could_be_chance and not np.array_equal(is_blank, candidates):
        notes.append(_MAYBE_RESETS)
        return False
    return True
