"""Which of a table's columns is the episode, the step, the reward and so on, by their names alone."""

import re

import pyarrow as pa

from rewards.core.errors import quoted
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.columns import is_text, leaf
from rewards.core.run.run import Run
from rewards.core.run.transitions import is_transition
from rewards.io.infer import names
from rewards.io.libraries import libraries
from rewards.io.options import Options
from rewards.io.readers.episode_table import names_several_runs
from rewards.io.tables.sheet import Sheet

# The names that a column of each role may have.
ROLES = {
    "episode": names.EPISODE_COLUMNS,
    "step": ("step", "timestep", "step_id", "step_index", "step_idx"),
    "agent": ("agent", "agent_id"),
    "group": ("group", "group_id"),
    "policy": ("policy", "policy_name", "policy_id"),
    "reward": (
        *("reward", "rewards", "rew", "step_reward", "total_reward", "reward_total", "logged", "immediate_reward"),
        *("recompensa", "récompense", "recompense", "ricompensa", "belohnung", "награда", "奖励", "報酬", "보상"),
        *("总奖励", "回合奖励", "gesamtbelohnung", "recompensa_total"),
    ),
}
_UNNAMED = "0"  # the column of a bare list of numbers


def with_usual_names(sheet: Sheet, options: Options) -> tuple[Sheet, list[Note]]:
    """The sheet with its key columns, and libraries' terms, under their usual names."""
    roles = {**ROLES, "reward": reward_aliases(sheet)}
    if names_several_runs(sheet, options):
        del roles["reward"]
    table = _in_library_case(sheet.table)
    if options.get("agent") == "none" and "none" not in table.column_names:
        del roles["agent"]
        table = table.rename_columns(["agent_column" if name == "agent" else name for name in table.column_names])
    notes = []
    step = None if "step" in options else Sheet(table).column(ROLES["step"])
    if step and (is_text(table[step].type) or pa.types.is_temporal(table[step].type)):
        del roles["step"]
        table = table.rename_columns(["step_column" if name == "step" else name for name in table.column_names])
        notes.append(Note("column-assumed", f"{quoted(step)} holds no numbers, so steps are in the order of the rows."))
    sheet, assumed = Sheet(table).with_roles(roles, options)
    return sheet, [*notes, *assumed]


def reward_aliases(sheet: Sheet) -> tuple[str, ...]:
    """The usual names, and then the table's only one that can mean nothing else, such as `train/reward`."""
    columns = sheet.table.column_names
    if columns == [_UNNAMED]:
        return (_UNNAMED,)
    totals = [name for name in columns if names.is_total(name)]
    if len(totals) != 1 or names.names_a_return(totals[0]):
        return ROLES["reward"]
    if "discounted" in names.words(totals[0]) and any(map(names.is_part, columns)):
        return ROLES["reward"]
    is_plain = names.REWARD_NAME.search(totals[0]) or "rwd" in names.words(totals[0])
    is_by_an_action = sheet.column(["a", "action"])  # without one, r may be a radius
    return (*ROLES["reward"], *totals) if is_plain or is_by_an_action else ROLES["reward"]


def endings_of(sheet: Sheet) -> list[str]:
    """The columns that flag the end of an episode."""
    return [column for alias in names.END_FLAGS if (column := sheet.column([alias]))]


def possible_terms(run: Run, file_sheet: Sheet) -> list[str]:
    """The signals that may be taken for terms."""
    endings = endings_of(Sheet(pa.Table.from_batches([], run.store.schema)))
    return [column for column in run.signals if column not in endings and may_be_inferred(column, file_sheet)]


def may_be_inferred(column: str, file_sheet: Sheet) -> bool:
    """Whether a column may be taken for a term or a label without the user's word."""
    return not is_transition(column) and column not in file_sheet.never_terms


def _in_library_case(table: pa.Table) -> pa.Table:
    """Libraries' terms are recognised, and exported, by name. A spreadsheet may have changed its letter case."""
    terms = {term for library in libraries() for term in library.terms}
    renamed = [name.lower() if leaf(name).lower() in terms else name for name in table.column_names]
    return table.rename_columns(renamed) if len(set(renamed)) == len(renamed) else table


def refuse_positions_as_agents(sheet: Sheet, options: Options) -> None:
    """A grid world's log may call the agent's place `agent`."""
    table = sheet.table
    if "agent" in options or "agent" not in table.column_names or not is_text(table["agent"].type):
        return
    if re.fullmatch(r"[(\[][-\d., ]+[)\]]", first := str(table["agent"][0])):
        text = f"The column 'agent' holds {quoted(first)}, which looks like a position. Does it name the agent?"
        raise ask(text, "agent", {"none": "no, there is one agent", "agent": "yes"}, table).error()
