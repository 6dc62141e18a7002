"""Whether a table's rows are steps or whole episodes, from its names and its counters. Where it can't tell, it asks.

No column of fractions is read here, so that a large log is told by its keys alone.

The setting `rows` settles it. Otherwise a row is:

- a step, if an episode id is on several rows in turn, or there are done flags, step numbers or actions.
- an episode, if its id comes once, or once for each seed, algorithm, team, or appended or resumed run.
- an episode, with no id but a column such as `episode_return` or `Score`, rewards with lengths, a reward for each seed,
  or a `return` beside a policy, seed or algorithm and no date or price.
- an episode, with a note that asks, for over 20 rewards alone, rewards beside an epsilon or a time, a reward for each
  file or question, or returns at even steps of a clock.
- a step of one episode, with a note that asks, for rewards and other signals with nothing to mark an end.

A few numbers with no name, or steps that both skip and go back, are asked about before the log opens. Iterations are
told in `curves.table_signs`, and completions in `prompt_groups`.
"""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import quoted
from rewards.core.formula.arrays import Flags
from rewards.core.notes import Note
from rewards.core.questions import Question, ask
from rewards.core.run.columns import as_numbers, is_numeric, is_text, leaf
from rewards.core.run.layout import changes
from rewards.io.infer import names
from rewards.io.options import Options
from rewards.io.readers.counters import (
    COUNTERS,
    counts_steps,
    even_stride,
    ids_as_numbers,
    is_disordered,
    is_whole,
    rises,
)
from rewards.io.readers.curves.updates import optimiser_figures
from rewards.io.readers.owners import HYPERPARAMETERS, OTHER_OWNERS, OWNERS, grid_columns, owner_columns, streams_of
from rewards.io.tables.sheet import Sheet, plain

_ITERATIONS = ("iteration", "iter", "itr", "epoch", "update", "generation", "gen")
_CLOCKS = ("step", "steps", "timesteps", "global_step", "total_steps", "total_timesteps", "num_timesteps", "env_steps")
_BOOKKEEPING = frozenset(
    {"epsilon", "eps", "loss", "time", "elapsed", "seconds", "timestamp", "success", "win", "won"}
    | {"epsilons", "losses", "times", "successes", "wins", "config"}
)
_SUBJECTS = frozenset({"file", "filename", "task", "question", "query", "input", "problem", "scenario", "sample"})
_STEP_WORDS = frozenset({"action", "actions", "observation", "observations", "obs", "state", "prompt"})
_TALLIES = frozenset(
    {"distribution", "count", "counts", "freq", "frequency", "frequencies", "histogram", "visited", "diversity"}
)
_OF_ANY_LOOP = ("loss", "losses", "entropy", "lr", "learningrate", "epoch")  # and not only of a trainer's updates
_FEW_ROWS = 20  # of a column `reward` alone: too few for a training's episodes, so that a note does the asking
_NO_MARKS = "There are rewards, but no episode ids, step numbers or done flags."
_KINDS = {"episodes": "a whole episode", "steps": "a step"}


def what_a_row_is(doubt: str, table: pa.Table | None = None, *, or_iterations: bool = False) -> Question:
    """The question, after a sentence on why it is asked."""
    kinds = {**_KINDS, "iterations": "a point on a training curve"} if or_iterations else _KINDS
    return ask(f"{doubt} What is a row?", "rows", kinds, table)


def whether_updates(figure: str, table: pa.Table) -> Question:
    """The same, for a table that has one of an optimiser's figures."""
    doubt = f"There are no episode ids or done flags, and {quoted(figure)} is what a trainer logs of an update."
    return what_a_row_is(doubt, table, or_iterations=True)


def shows_steps(columns: list[str]) -> bool:
    """Whether there is a column that only a step or a completion has, such as its action.

    >>> shows_steps(["action_0"]), shows_steps(["completion"]), shows_steps(["completion_rate"])
    (True, True, False)
    >>> shows_steps(["action_counts/left"])
    False
    """
    spelt = (names.words(name) for name in columns if not names.is_statistic(name))
    firsts = (words[0] for words in spelt if words and _TALLIES.isdisjoint(words))
    return "group" in columns or "completion" in map(plain, columns) or not _STEP_WORDS.isdisjoint(firsts)


def rows_are_episodes(sheet: Sheet, file_sheet: Sheet, ended: Flags | None, options: Options) -> bool:
    """`sheet` has its columns under their usual names. `ended` is None if it has no done flags."""
    if "rows" in options:
        return options["rows"] == "episodes"
    if "group" in sheet.table.column_names or sheet.column(["completion", "prompt"]):
        return False
    if "episode" in sheet.table.column_names:
        return _ids_name_rows(sheet, file_sheet, ended)
    if shows_steps(sheet.table.column_names) or (ended is not None and not _has_lengths(sheet)):
        return False
    return _names_show_episodes(sheet, file_sheet, options)


def are_whole_episodes(table: pa.Table, file_sheet: Sheet, options: Options) -> bool:
    """For rows that each have an id of their own: whether they sum up episodes, or are episodes of a single step."""
    if "rows" in options:
        return options["rows"] == "episodes"
    columns = table.column_names
    if "group" in columns or Sheet(table).column(["completion", "prompt"]):
        return False
    if any(map(names.is_length, columns)) or (
        len(table) > 1 and any(map(_is_whole_episodes, file_sheet.table.column_names))
    ):
        return True
    is_paid = (names.may_be_total(name) or names.is_part(name) or names.is_running_reward(name) for name in columns)
    return len(table) > 1 and not shows_steps(columns) and any(is_paid)


def step_stands_still(table: pa.Table, notes: list[Note]) -> bool:
    """For a table without ids or done flags: whether each row has the same step, and so is an episode of its own."""
    if "step" not in table.column_names or len(table) < 2 or not is_whole(table["step"]):
        return False
    if len(table["step"].unique()) > 1:
        return False
    notes.append(Note("rows-assumed", f"Every row has the step {table['step'][0]}, so each is taken as an episode."))
    return True


def notes_on_bare_rewards(file_sheet: Sheet) -> list[Note]:
    """For rows that were taken as episodes: a doubt, if they come by the clock, or no column's name bears that out."""
    for name in [] if _has_lengths(file_sheet) else file_sheet.columns((*_CLOCKS, "timestep", "frame", "frames")):
        if (stride := even_stride(file_sheet.table[name])) > 1:
            doubt = f"There is a row for every {stride:,.0f} of {quoted(name)}, and each is taken as an episode."
            return [what_a_row_is(doubt, or_iterations=True).note("rows-assumed")]
    own_words = {word for name in file_sheet.table.column_names for word in names.words(name)}
    says_so = any(names.names_a_return(name) or names.is_length(name) for name in file_sheet.table.column_names)
    is_bare = sum(not _is_bookkeeping(name) for name in file_sheet.table.column_names) == 1
    if says_so or own_words & names.EPISODE_NOUNS or not (is_bare or own_words & _SUBJECTS):
        return []
    doubt = f"{_NO_MARKS} Each row is taken as an episode."
    return [what_a_row_is(doubt, or_iterations=True).note("rows-assumed")]


def notes_on_one_episode(columns: list[str]) -> list[Note]:
    """For a table without ids or done flags, whose rows were all taken as one episode.

    Step numbers prove nothing, since a trainer's updates are numbered so too.
    """
    has_returns = any(map(names.names_a_return, columns))
    is_paid = "reward" in columns or any(map(names.is_part, columns))
    if not is_paid:
        return []
    doubt = "Nothing marks where an episode ends, so all the rows are taken as the steps of one."
    if (shows_steps(columns) and not any(map(names.is_length, columns))) or has_returns:
        text = f"{doubt} If a column tells the episodes apart: --read episode=COLUMN. Is each row an episode?"
        return [ask(text, "rows", {"episodes": "each row is an episode"}).note("one-episode")]
    return [what_a_row_is(doubt, or_iterations=True).note("one-episode")]


def _ids_name_rows(sheet: Sheet, file_sheet: Sheet, ended: Flags | None) -> bool:
    """Whether ids that come more than once do so for different runs, and not for the steps of an episode."""
    table = sheet.table
    if pa.types.is_nested(table["episode"].type) or table["episode"].null_count:
        return False
    ids = table["episode"].to_pandas()
    if _is_written_by_the_clock(sheet, ids):
        doubt = "Rows are a fixed number of steps apart, and several episodes, as the means of a training curve are."
        raise what_a_row_is(doubt, file_sheet.table, or_iterations=True).error()
    if _mostly_counts_on(table):
        return False
    if ids.is_unique:
        return True
    has_totals = any(map(_is_whole_episodes, file_sheet.table.column_names))
    says_episodes = _has_lengths(sheet) or has_totals
    if _steps_within(table, ids) or shows_steps(table.column_names) or (ended is not None and not says_episodes):
        return False
    moves = ids_as_numbers(ids).groupby(streams_of(table, owner_columns(sheet)), dropna=False).diff().dropna()
    stays, falls = int((moves == 0).sum()), int((moves < 0).sum())
    if not stays and (says_episodes or falls**2 <= len(moves)):
        return True
    is_sure = (_has_lengths(sheet) and has_totals) or any(map(names.names_a_return, file_sheet.table.column_names))
    if is_sure and stays < len(moves) / 2:
        return True  # a job that is started again repeats an id
    if stays >= len(moves) * (0.5 if says_episodes else 0.1):
        is_unmarked = ended is None and "step" not in table.column_names
        grid = grid_columns(table) if is_unmarked else []
        if says_episodes and (grid or (is_unmarked and _has_a_case_a_row(table))):
            return True
        if not grid and not (_has_lengths(sheet) and is_unmarked):
            return False
        has = f"one row for each {quoted(grid[0])}" if grid else "several rows, each with a length"
        doubt = f"An episode id has {has}."
    else:
        row = int(ids.duplicated().argmax())
        doubt = f"Most rows have another episode id than the row before, but data row {row + 1} repeats {ids[row]}."
    raise what_a_row_is(doubt, file_sheet.table).error()


def _is_written_by_the_clock(sheet: Sheet, ids: "pd.Series[Any]") -> bool:
    clocks = [sheet.table[name] for name in sheet.columns(_CLOCKS) if rises(sheet.table[name])]
    strides = [np.diff(as_numbers(clock, "")) for clock in clocks]
    if not any(moves[0] > 1 and not np.ptp(moves) for moves in strides):
        return False
    moves = ids_as_numbers(ids).diff().dropna()
    return bool(moves.median() >= 1 and moves.max() > 1)


def _names_show_episodes(sheet: Sheet, file_sheet: Sheet, options: Options) -> bool:
    """For a table without ids."""
    table = sheet.table
    own_names = file_sheet.table.column_names
    if any(counts_steps(table[name]) for name in sheet.columns(("step", *COUNTERS)) if not rises(table[name])):
        return False
    counted = any(counts_steps(table[name]) for name in sheet.columns(("step", "global_step", *COUNTERS)))
    returns = [name for name in own_names if names.names_a_return(name)]
    is_paid = "reward" in table.column_names or any(map(names.is_part, own_names))
    if (is_paid or returns) and _has_lengths(sheet) and not counted:
        return True
    if returns and not counted and (plain(returns[0]) == plain(options.get("reward", "")) or not is_paid):
        is_episodic = not names.EPISODE_WORDS.isdisjoint(names.words(returns[0]))
        is_bare = all(_is_bookkeeping(name) for name in own_names if name not in returns)
        return is_episodic or is_bare or (not is_paid and _evaluates_policies(sheet, returns[0]))
    if is_paid and own_names[:2] == ["0", "1"] and not _are_named(own_names) and "step" not in table.column_names:
        raise what_a_row_is("The columns have no names.", file_sheet.table, or_iterations=True).error()
    if not is_paid or "reward" in options or len(table) == 1:
        return False
    for name in sheet.columns((*_ITERATIONS, *_CLOCKS)):
        stride = np.median(np.diff(as_numbers(table[name], name))) if is_whole(table[name]) else 0
        if is_disordered(table[name]) or stride > (0.5 if plain(name) in _ITERATIONS else 1):
            called = file_sheet.column([name, "timestep"]) or name
            doubt = f"There are no episode ids or done flags, and {quoted(called)} does not count single steps."
            raise what_a_row_is(doubt, file_sheet.table, or_iterations=True).error()
    if figures := [name for name in optimiser_figures(own_names) if plain(leaf(name)) not in _OF_ANY_LOOP]:
        raise whether_updates(figures[0], file_sheet.table).error()
    if not counted and not sheet.columns(_CLOCKS) and (_names_its_rows(table) or _has_a_case_a_row(table)):
        return True
    if own_names == ["reward"] and len(table) <= _FEW_ROWS:
        return False
    if (
        not counted
        and not sheet.columns(_CLOCKS)
        and all(_is_bookkeeping(name) for name in table.column_names if name != "reward")
    ):
        if len(table) > _FEW_ROWS or _are_named(own_names):
            return True  # which sums nothing, and `notes_on_bare_rewards` asks
        raise what_a_row_is(_NO_MARKS, file_sheet.table, or_iterations=True).error()
    return False


def _names_its_rows(table: pa.Table) -> bool:
    """Whether a column says what each reward was for, such as a file or a question, and there is no other signal."""
    others = [field for field in table.schema if field.name != "reward" and not _is_bookkeeping(field.name)]
    if not all(is_text(field.type) for field in others):
        return False
    named = [field.name for field in others if not _SUBJECTS.isdisjoint(names.words(field.name))]
    return any(2 * len(table[name].unique()) > len(table) for name in named)


def _evaluates_policies(sheet: Sheet, total: str) -> bool:
    """Whether `total` is what a policy got in an episode, and not a market's return by date or a score so far."""
    if sheet.column(("date", "datetime", "price", "close")):
        return False
    is_a_return = "score" not in total.lower() and sheet.column(("policy", "seed", "algorithm", "algo"))
    return bool(is_a_return) or _has_a_case_a_row(sheet.table)


def _has_a_case_a_row(table: pa.Table) -> bool:
    """Whether no two rows have the same task, seed and player, as in a table of evaluations. Steps would."""
    wanted = _SUBJECTS | {*OWNERS, "policy", "agent"}
    cases = [
        field.name for field in table.schema if is_text(field.type) and not wanted.isdisjoint(names.words(field.name))
    ]
    cases += [name for name in Sheet(table).columns(("seed",)) if pa.types.is_integer(table[name].type)]
    if not cases or cases == ["agent"]:
        return False
    return not table.select(list({*cases, "episode"} & set(table.column_names))).to_pandas().duplicated().any()


def _are_named(columns: list[str]) -> bool:
    """A large log's rows come with a column of the reader's own, which starts with two underscores."""
    return any(not name.isdecimal() and not name.startswith("__") for name in columns)


def _is_whole_episodes(name: str) -> bool:
    """A name that a step's reward seldom has."""
    return names.names_a_return(name) or (names.is_total(name) and "total" in names.words(name))


def _is_bookkeeping(name: str) -> bool:
    """A column that a training loop writes beside each episode's return."""
    if names.is_part(name):
        return False
    is_key = plain(name) in map(plain, (*OWNERS, *OTHER_OWNERS, *HYPERPARAMETERS, *_CLOCKS, "index"))
    return is_key or names.is_never_a_term(name) or not _BOOKKEEPING.isdisjoint(names.words(name))


def _has_lengths(sheet: Sheet) -> bool:
    """Whether a column is named like episodes' lengths, and neither counts steps nor stands still."""
    table = sheet.table
    columns = [table[name] for name in table.column_names if names.is_length(name) and not names.is_statistic(name)]
    return any(is_whole(column) and not counts_steps(column) and not rises(column) for column in columns)


def _mostly_counts_on(table: pa.Table) -> bool:
    """Whether most rows are the step after the row above. It implies `_steps_within`, and is far quicker."""
    ids = table["episode"]
    if "step" not in table.column_names or not (pa.types.is_integer(ids.type) or is_text(ids.type)):
        return False
    if not pa.types.is_signed_integer(table["step"].type) or table["step"].null_count:
        return False
    counts_on = (np.diff(table["step"].to_numpy()) == 1) & ~changes(ids)
    return bool(2 * np.count_nonzero(counts_on) >= len(table))


def _steps_within(table: pa.Table, ids: "pd.Series[Any]") -> bool:
    """Whether the rows that share an id have step numbers that follow each other, or one step number throughout."""
    if "step" not in table.column_names or not is_numeric(table["step"].type):
        return False
    steps = pd.Series(as_numbers(table["step"], "step"))
    moves = steps.groupby(ids).diff().dropna()
    return bool(steps.max() <= 1 or (moves.abs() == 1).mean() >= 0.5)
