"""A table with a row for each episode: which column is the return, and which the length.

The return is named like `reward`, `return` or `episode_reward`, or failing those `score` or `cumulative_reward`. A
`reward` that is another column's mean per step or running total gives way to it. A row without a return is left out.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import counted, listed, quoted
from rewards.core.notes import NO_REWARD, Note
from rewards.core.questions import Choice, ask
from rewards.core.run.columns import KEYS, LENGTH, as_ids, as_numbers, is_numeric
from rewards.core.run.run import Run
from rewards.io.infer import names
from rewards.io.infer.inferred_spec import parts_without_total
from rewards.io.options import Options
from rewards.io.tables.cells.readings import is_mostly_numbers
from rewards.io.tables.sheet import Sheet, with_column, without_columns

EACH = "each"  # as the setting `reward`: every column of numbers holds the returns of a run
_WHOLE_EPISODES = "a whole episode, so there are no steps to replay, and the discount does nothing."
_RUN_NAME = re.compile(
    r"(seed|run|trial|rep|repeat|agent)\d+|random|baseline|(un)?trained|before|after|greedy|reinforce|actorcritic|montecarlo|rainbow|"
    r"(double|dueling|expected|d)?(dqn|qlearning|sarsa)|(ma|i)?(ppo|a2c|a3c|sac|td3|ddpg|trpo|vpg)\d*"
)
_RUNNING = {"no": "each row's own reward", "log": "a sum over all the rows so far"}


def names_several_runs(sheet: Sheet, options: Options) -> bool:
    """Whether the setting `reward` says that several columns each hold a run's returns."""
    chosen = options.get("reward", "")
    return (chosen == EACH or "," in chosen) and not sheet.column([chosen])


def value_columns(table: pa.Table) -> list[str]:
    """The columns of numbers that could be returns."""
    other = {*KEYS, "finished", "seed", "index", "epsilon", "time", "loss"}
    numbers = (field.name for field in table.schema if is_numeric(field.type) and not pa.types.is_boolean(field.type))
    return [name for name in numbers if name.lower() not in other and not names.is_never_a_term(name)]


def columns_of_runs(table: pa.Table, options: Options) -> list[str]:
    """The columns that each hold a run's returns: those that the user named, or all if all are named like runs."""
    sheet = Sheet(table)
    if names_several_runs(sheet, options):
        if options["reward"] == EACH:
            return value_columns(table)
        return [str(sheet.column((), name.strip())) for name in options["reward"].split(",") if name.strip()]
    if "reward" in table.column_names or "terms" in options or options.get("rows") == "steps":
        return []
    columns = value_columns(table)
    return columns if len(columns) > 1 and all(map(_names_a_run, columns)) else []


def as_episodes(table: pa.Table, called: str | None, options: Options, notes: list[Note]) -> pa.Table:
    """The table with its returns as `reward` and its lengths as LENGTH. `called` is the file's name for `reward`."""
    doubts = [] if "rows" in options else _notes_on_skipped_ids(table)
    notes += [Note("rows-are-episodes", f"A row is {'taken as ' if doubts else ''}{_WHOLE_EPISODES}"), *doubts]
    table = _with_lengths(table, notes)
    if runs := columns_of_runs(table, options):
        return _with_a_row_for_each_run(table, runs, notes)
    if called is None and (called := return_column(table)):
        if called.lower() != "return":
            notes.append(Note("column-assumed", f"The column {quoted(called)} is taken as the return."))
        if "score" in names.words(called) and (others := _means_of_the_reward(table)):
            notes.append(ask("Is the reward another column?", "reward", others).note("other-returns"))
        table = table.append_column("reward", table[called])
    if called is None:
        return table
    as_numbers(table["reward"], called)  # raises at a cell that is no number
    if "reward" not in options and (summed := _summed_by_reward(table)):
        notes.append(Note("running-total", f"{quoted(called)} is the running total of {quoted(summed)}, the return."))
        table, called = with_column(table, "reward", table[summed]), summed
    elif "reward" not in options and (whole := _averaged_by_reward(table)):
        notes.append(Note("column-assumed", f"{quoted(called)} is the mean per step of {quoted(whole)}, the return."))
        table, called = with_column(table, "reward", table[whole]), whole
    table = _without_running_total(_without_blank_returns(table, notes), called, options, notes)
    if "reward" not in options:
        notes += _notes_on_rivals(table, called)
    return table


def notes_without_total(run: Run, signals: list[str], preview: pa.Table) -> list[Note]:
    """For a log with no reward column: which is it? Parts stand in for one, unless they could be runs' returns."""
    may_be_runs = run.one_step and len(run.store) > 1 and "group" not in run.columns and len(value_columns(preview)) > 1
    each = [Choice(EACH, "each column is a run's returns")] if may_be_runs else []
    parts = parts_without_total(signals)
    if len(parts) > 1 and len(run.store) == 1:
        text = f"The file has one record, and may be a summary. These are added up as its reward: {listed(parts)}."
        named = [name for name in signals if not names.REWARD_WORDS.isdisjoint(names.words(name))]
        return [ask(f"{text} Is one figure the reward instead?", "reward", named or parts).note("parts-or-summary")]
    if parts:
        text = f"These are added up as the parts of one reward: {listed(parts)}. Is each a run's returns instead?"
        choice = Choice(",".join(parts), each[0].label) if each and len(parts) > 1 else None
        return [ask(text, "reward", [choice]).note("parts-or-runs")] if choice else []
    columns = sorted(set(signals) & set(preview.column_names), key=preview.column_names.index)
    of_rewards = [name for name in columns if {*names.REWARD_WORDS, "total"} & set(names.words(name))]
    if of_rewards and all(map(names.is_statistic, of_rewards)) and (run.one_step or run.layout.count == 1):
        text = f"The log has only statistics of the reward: {listed(of_rewards)}. What is a row?"
        mean_as_return = Choice("episodes", f"an episode that returned {of_rewards[0]}", (("reward", of_rewards[0]),))
        choices = [Choice("iterations", "a point on a training curve"), mean_as_return]
        return [ask(text, "rows", choices).note(NO_REWARD)]
    offered = [*map(Choice, dict.fromkeys([*of_rewards, *columns])), *each]
    return [ask("Which column is the reward?", "reward", offered).note(NO_REWARD)] if offered else []


def _means_of_the_reward(table: pa.Table) -> list[str]:
    return [name for name in table.column_names if names.is_statistic(name) and "reward" in names.words(name)]


def _notes_on_skipped_ids(table: pa.Table) -> list[Note]:
    """An id may have its run in front, as in run2/40, and may come once for each agent."""
    ids = pc.unique(as_ids(table["episode"]))
    runs = pc.replace_substring_regex(ids, "[^/]*$", "").to_pandas()
    numbers = pd.to_numeric(pc.replace_substring_regex(ids, "^.*/", "").to_pandas(), errors="coerce")
    moves = numbers.groupby(runs).diff()
    stride = moves.median() if moves.count() > 1 else 0
    if not stride > 1:
        return []
    text = f"There is a row for about one episode in {stride:,.0f}. Is each a mean over several?"
    return [ask(text, "rows", {"iterations": "yes, a point on a curve", "episodes": "no"}).note("skipped-episodes")]


def _names_a_run(name: str) -> bool:
    """As `seed_1`, `PPO` and `dqn_reward` do."""
    words = [word for word in names.words(name) if word not in {*names.REWARD_WORDS, "total", "episode"}]
    return bool(_RUN_NAME.fullmatch("".join(words)) or (_RUN_NAME.fullmatch("".join(words[:1])) and "seed" in words))


def _with_lengths(table: pa.Table, notes: list[Note]) -> pa.Table:
    """A column that only rises is the training's clock, unless its name is plain or it has few rows."""
    if LENGTH in table.column_names and is_numeric(table[LENGTH].type):
        return table
    table = without_columns(table, [LENGTH])
    columns = [name for name in table.column_names if names.is_length(name) and not names.is_statistic(name)]
    for name in [*sorted(columns, key=_doubts_as_length), "step"]:
        words = set(names.words(name))
        if name not in table.column_names or not is_numeric(table[name].type) or words & {"duration", "global"}:
            continue
        values = np.nan_to_num(as_numbers(table[name], name))
        moves = np.diff(values)
        is_plain = bool(words & {*names.EPISODE_WORDS, "length", "len", "l"})
        is_clock = (moves > 0).mean() > 0.9 if len(moves) > 5 else (moves > 0).all() and name != "steps"
        if values.max() > 1 and not (values % 1).any() and (is_plain or not is_clock):
            return table.append_column(LENGTH, table[name])
    notes.append(Note("no-lengths", "The log does not say how long its episodes were."))
    return table.append_column(LENGTH, pa.nulls(len(table), pa.int64()))


def _doubts_as_length(name: str) -> tuple[bool, bool]:
    """Beside `steps`, a bare `length` may be a snake's."""
    words = names.words(name)
    return names.EPISODE_WORDS.isdisjoint(words), "steps" not in words


def return_column(table: pa.Table) -> str | None:
    """The one column that is best named like a return. A score is one only if nothing else is."""

    def doubts(name: str) -> tuple[bool, ...]:
        words = set(names.words(name))
        return bool(words & {"score", "scores"}), bool(words & {"eval", "evaluation", "test", "discounted"})

    columns = [name for name in table.column_names if _may_hold_numbers(table[name], name)]
    totals = [name for name in columns if names.is_total(name)]
    if any(map(names.is_part, columns)):  # a score may be the game's own, and parts are seldom discounted
        totals = [name for name in totals if not doubts(name)[0] and "discounted" not in names.words(name)]
    if not totals:  # the sum over an episode is often called cumulative
        totals = [name for name in columns if names.is_running_reward(name) and "running" not in names.words(name)]
        totals = [name for name in totals if not _gains_the_parts(table, name)]
    best = [name for name in totals if doubts(name) == min(map(doubts, totals))]
    return best[0] if len(best) == 1 else None


def _gains_the_parts(table: pa.Table, name: str) -> bool:
    """Whether a column grows by the sum of the parts on most rows, and so runs across the episodes."""
    parts = [as_numbers(table[part], part) for part in value_columns(table) if names.is_part(part)]
    if not parts or len(table) < 2:
        return False
    gains = np.diff(as_numbers(table[name], name))
    return bool(np.isclose(gains, np.nansum(parts, axis=0)[1:], rtol=1e-3, atol=0.02).mean() > 0.5)


def _may_hold_numbers(column: pa.ChunkedArray, name: str) -> bool:
    is_text = pa.types.is_string(column.type) and names.may_be_total(name)
    return is_numeric(column.type) or (is_text and is_mostly_numbers(column))


def _without_blank_returns(table: pa.Table, notes: list[Note]) -> pa.Table:
    has_return = pc.invert(pc.is_null(table["reward"], nan_is_null=True))
    kept = table.filter(has_return)
    if len(kept) in (0, len(table)):
        return table
    first = pc.index(has_return, False).as_py()
    count = counted(len(table) - len(kept), "row")
    notes.append(Note("blank-returns", f"Left out for having no return: {count}, from data row {first + 1} on."))
    return kept


def _summed_by_reward(table: pa.Table) -> str | None:
    """The column named like a return of which `reward` is the sum so far, if there is one."""
    so_far = as_numbers(table["reward"], "reward")
    for name in filter(names.is_total, value_columns(table)):
        values = as_numbers(table[name], name)
        if not np.allclose(values, so_far) and np.allclose(np.cumsum(values), so_far, rtol=1e-3, atol=0.1):
            return name
    return None


def _averaged_by_reward(table: pa.Table) -> str | None:
    """The column named like a return that gives `reward` when it is divided by the length, if there is one."""
    means, lengths = as_numbers(table["reward"], "reward"), np.maximum(as_numbers(table[LENGTH], LENGTH), 1)
    if not np.ptp(np.nan_to_num(lengths)):  # with one length, any multiple would do
        return None
    for name in filter(names.is_total, value_columns(table)):
        values = as_numbers(table[name], name)
        close = min(0.006, 0.05 * np.abs(np.nan_to_num(means)).mean())  # as with two decimals
        is_mean = np.allclose(values / lengths, means, rtol=1e-3, atol=close, equal_nan=True)
        if is_mean and not np.allclose(values, means, equal_nan=True):
            return name
    return None


def _without_running_total(table: pa.Table, called: str, options: Options, notes: list[Note]) -> pa.Table:
    """A total that hardly moves from row to row, or only one way, may be a sum over all episodes so far."""
    returns = as_numbers(table["reward"], called)
    moves = np.diff(returns)
    running = options.get("running")
    if running is None and (names.is_running_total(called) or "total" in names.words(called)) and len(moves) > 2:
        is_one_way = bool((moves > 0).all() or (moves < 0).all())
        is_smooth = len(moves) > 20 and np.abs(moves).mean() < 0.1 * returns.std()
        if (is_one_way and len(moves) > 6) or (names.is_running_total(called) and (is_one_way or is_smooth)):
            text = f"{quoted(called)} moves as a sum over all episodes so far would. What does it hold?"
            raise ask(text, "running", _RUNNING, without_columns(table, [LENGTH])).error()
    if running != "log":
        return table
    notes.append(Note("running-total", f"Each return is what {quoted(called)} has gained since the row before."))
    return with_column(table, "reward", pa.array(np.diff(returns, prepend=0)))


def _notes_on_rivals(table: pa.Table, called: str) -> list[Note]:
    """On other columns that are named like the return, and are neither a copy of it nor its running total."""
    returns = as_numbers(table["reward"], called)

    def differs(name: str) -> bool:
        values = as_numbers(table[name], name)
        return not np.allclose(values, returns, equal_nan=True) and not np.allclose(
            values, np.cumsum(returns), rtol=1e-3, atol=0.1
        )

    totals = [name for name in value_columns(table) if names.is_total(name) and "score" not in names.words(name)]
    rivals = [name for name in totals if differs(name)]
    if not rivals:
        return []
    text = f"The return is taken from {quoted(called)}. Is it another column?"
    return [ask(text, "reward", rivals).note("other-returns")]


def _with_a_row_for_each_run(table: pa.Table, runs: list[str], notes: list[Note]) -> pa.Table:
    """The columns one under another, each as a policy. A blank is an episode that its run did not reach."""
    shared = without_columns(table, [*runs, "reward"])
    label = "run" if "policy" in shared.column_names else "policy"
    shared = without_columns(shared, [label])
    parts = []
    for name in runs:
        returns = as_numbers(table[name], name)
        rows = with_column(shared, "episode", pc.binary_join_element_wise(name, as_ids(shared["episode"]), "/"))
        rows = rows.append_column(label, pa.repeat(name, len(rows))).append_column("reward", pa.array(returns))
        parts.append(rows.filter(~np.isnan(returns)))
    notes.append(Note("columns-are-runs", f"Each of these columns is taken as the returns of a run: {listed(runs)}."))
    return pa.concat_tables(parts)
