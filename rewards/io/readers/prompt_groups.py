"""A table without ids in which each row has a prompt and its completion, as episodes in groups."""

import pyarrow as pa

from rewards.analysis.over_training.place_names import counter_named
from rewards.core.errors import quoted
from rewards.core.notes import Note
from rewards.core.run.columns import is_numeric, is_text
from rewards.io.tables.sheet import Sheet

_TRAINING_STEP = "train_step"


def prompt_column(sheet: Sheet) -> str | None:
    """The column of prompts, if the table has their completions too, and no number of a turn."""
    prompt, completion = sheet.column(["prompt"]), sheet.column(["completion", "response"])
    if not prompt or not completion or sheet.column(["turn", "turn_id", "turn_index"]):
        return None
    return prompt if all(is_text(sheet.table[name].type) for name in (prompt, completion)) else None


def as_completions(sheet: Sheet, notes: list[Note]) -> Sheet | None:
    """The sheet with a group for each prompt at each place in training. None if its rows are no completions.

    A `step` is taken to count training only if it never falls, and has a prompt answered more than once on average.
    """
    table, prompt = sheet.table, prompt_column(sheet)
    if prompt is None or len(table) < 2:
        return None
    counters = [name for name in table.column_names if counter_named(name) or name == "step"]
    keys = [prompt, *(name for name in counters if is_numeric(table[name].type))]
    groups = table.select(keys).to_pandas().groupby(keys, sort=False).ngroup().astype("Int64")
    if "step" in table.column_names:
        counts_training = table["step"].to_pandas().is_monotonic_increasing and 2 * groups.nunique() <= len(table)
        if not counts_training or _TRAINING_STEP in table.column_names:
            return None
        table = table.rename_columns({"step": _TRAINING_STEP})
    text = "Each row is taken as a completion"
    if groups.dropna().duplicated().any():
        table = table.append_column("group", pa.array(groups).cast(pa.string()))
        text += f", grouped by {' and '.join(map(quoted, keys))}"
    notes.append(Note("rows-assumed", f"{text}. If the rows are the turns of one conversation: --read rows=steps."))
    return Sheet(table)
