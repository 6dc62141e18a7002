"""What each row of a shaped table was paid: an episode's return, or a step's own reward.

A large log of running totals or of whole episodes is held in memory. Past `_MOST_CELLS`, an episode's row counts as one
step, and a log whose reward has to be worked out is refused.
"""

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, counted
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.core.run.steps import Steps, TableSteps
from rewards.io.options import Options
from rewards.io.readers.column_roles import (
    ROLES,
    possible_terms,
    reward_aliases,
)
from rewards.io.readers.episode_table import (
    as_episodes,
    columns_of_runs,
    names_several_runs,
    return_column,
)
from rewards.io.readers.row_kinds import (
    are_whole_episodes,
)
from rewards.io.readers.step_rewards import notes_on_running_look, total_of, with_step_rewards
from rewards.io.tables.sheet import Sheet, without_columns

_MOST_CELLS = 200_000_000  # of a log on disk whose rewards have to be worked out in memory
_ONE_STEP_EACH = Note("one-step-each", "The log is too large to hold in memory, so each episode counts as one step.")


def with_own_rewards(run: Run, file_sheet: Sheet, options: Options, notes: list[Note]) -> tuple[Steps, str | None]:
    """The steps with what each row was paid as `reward`, and the column that this was worked out from, if any."""
    called = None
    if "reward" in run.columns:
        chosen = None if names_several_runs(file_sheet, options) else options.get("reward")
        called = file_sheet.column([chosen] if chosen else reward_aliases(file_sheet)) or "reward"
    sample = run.sample()
    are_episodes = run.one_step and _are_episodes(sample, file_sheet, options)
    if are_episodes and called and not _fits_in_memory(run):
        notes.append(_ONE_STEP_EACH)
    elif are_episodes:
        table = _in_memory(run).steps
        if not file_sheet.has("finished"):  # a flag here tells how an episode ended, and not whether it did
            table = without_columns(table, ["finished"])
        run = sample = Run(as_episodes(table, called, options, notes), name=run.name)
        if "reward" in run.columns:
            return run.store, called or return_column(table)
    signals = possible_terms(sample, file_sheet)
    total = total_of(sample, called, signals, options)
    if total is None:
        if called and not options.keys() & {"running", "terms"}:
            notes += notes_on_running_look(sample, called, signals)
        return run.store, None
    if not run.in_memory:
        run = _in_memory(run)
        total = total_of(run, called, signals, options) or total
    source = called or total.column
    _, taken_as_reward = file_sheet.with_roles({"reward": [source]}, {})  # which it is not, after all
    notes[:] = [note for note in notes if note not in taken_as_reward]
    return TableSteps(with_step_rewards(run, total, source, notes, signals)), source


def _are_episodes(sample: Run, file_sheet: Sheet, options: Options) -> bool:
    """An episode whose only row is numbered as its first step has just that step."""
    is_numbered = file_sheet.column(ROLES["step"], options.get("step")) and np.max(sample.steps["step"]) <= 1
    if columns_of_runs(sample.steps, options):
        return True
    return ("rows" in options or not is_numbered) and are_whole_episodes(sample.steps, file_sheet, options)


def _fits_in_memory(run: Run) -> bool:
    return run.in_memory or len(run.store) * len(run.columns) <= _MOST_CELLS


def _in_memory(run: Run) -> Run:
    if run.in_memory:
        return run
    if not _fits_in_memory(run):
        raise RewardError(
            f"its {counted(len(run.store), 'row')} are too many for a log of whole episodes or of running totals. "
            "Log each step's own reward, or take the rows as they are: --read rows=steps --read running=no.",
            code="too-large",
        )
    return Run(pa.concat_tables(run.store.tables()), name=run.name)
