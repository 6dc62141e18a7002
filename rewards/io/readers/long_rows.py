"""A long table, which has a row for each part of each step's reward, as one with a column for each part.

Its columns are such as `episode, step, component, reward`. It is held in memory, whatever its size.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import listed, quoted
from rewards.core.formula.arrays import Ints
from rewards.core.questions import Choice, ask
from rewards.core.run.columns import is_numeric, is_text
from rewards.io.infer import names
from rewards.io.options import Options
from rewards.io.readers.column_roles import ROLES
from rewards.io.readers.episode_ids import possible_owners
from rewards.io.tables.records import check_width
from rewards.io.tables.sheet import Sheet

_PART_WORDS = frozenset({"component", "components", "term", "terms", "part", "objective"})
_NAME_WORDS = frozenset({"name", "type", "kind", "source", "key", "variable", "metric"})
_VALUES = ("value", "amount", "reward_value")


def with_parts_as_columns(sheet: Sheet, options: Options) -> Sheet:
    """`sheet` itself unless it is long: a column names parts, and it alone tells apart the rows of a step."""
    table = sheet.table
    roles = [sheet.column(ROLES[role]) for role in ("episode", "step") if role not in options]
    chosen = [sheet.column([options[role]]) for role in (*ROLES, "env") if role in options and role != "reward"]
    value = sheet.column([options["reward"]] if "reward" in options else [*_VALUES, *ROLES["reward"]])
    if not value or not is_numeric(table[value].type) or not any([*roles, *chosen]):
        return sheet
    part = next((name for name in table.column_names if name not in chosen and _names_parts(table, name, value)), None)
    if not part:
        return sheet
    others = [sheet.column(ROLES[role]) for role in ("agent", "group", "policy")]
    keys = list(dict.fromkeys(filter(None, [*roles, *chosen, *others, *possible_owners(sheet, options)])))
    if part in keys or any(pa.types.is_nested(table[key].type) for key in keys):
        return sheet
    steps = table.select(keys).to_pandas().groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    codes, parts = pd.factorize(table[part].to_pandas())
    if steps.max() + 1 == len(table) or pd.Index(steps * len(parts) + codes).has_duplicates:
        return sheet
    are_apart = np.count_nonzero(np.diff(codes)) == len(parts) - 1
    is_vague = _PART_WORDS.isdisjoint(names.words(part)) and names.is_total(value) and _is_of_reward(part)
    if are_apart and is_vague and "terms" not in options:
        text = (
            f"The rows of each {quoted(part)} come one after another. Is each a run of its own? "
            f"If they are the parts of one reward, give the setting terms={','.join(parts[:20])}."
        )
        raise ask(text, "policy", [Choice(part, "a run of its own")], table).error()
    check_width(len(parts))
    return _widened(sheet, part, value, steps)


def _names_parts(table: pa.Table, column: str, value: str) -> bool:
    if not is_text(table[column].type) or table[column].null_count:
        return False
    if _is_of_reward(column) or (not names.REWARD_NAME.search(value) and set(names.words(column)) <= _NAME_WORDS):
        return True
    cells = table[column][:1000].to_pylist()
    return all(" " not in cell and names.REWARD_NAME.match(cell) for cell in cells)


def _is_of_reward(column: str) -> bool:
    """Whether a column is named like `component` or `reward_type`."""
    words = set(names.words(column))
    says_so = words & _PART_WORDS or (words & names.REWARD_WORDS and words & _NAME_WORDS)
    return bool(says_so) and words <= _PART_WORDS | _NAME_WORDS | names.REWARD_WORDS


def _widened(sheet: Sheet, part: str, value: str, steps: Ints) -> Sheet:
    """`steps` has each row's number in the wide table."""
    table = sheet.table
    firsts = np.unique(steps, return_index=True)[1]
    rest = [name for name in table.column_names if name not in (part, value)]
    columns = {name: table[name].take(firsts) for name in rest}
    varying = [name for name in rest if not _are_alike(columns[name].take(steps), table[name])]
    columns = {name: column for name, column in columns.items() if name not in varying}
    is_paid = _is_of_reward(part) or names.REWARD_NAME.search(value)
    for name in table[part].unique().to_pylist():
        rows = np.full(len(firsts), -1)
        own = np.flatnonzero(pc.equal(table[part], name).to_numpy())
        rows[steps[own]] = own
        column = f"reward/{name}" if is_paid and not names.REWARD_NAME.search(name) else name
        while column in columns:
            column = f"{part}/{column}"
        columns[column] = table[value].take(pa.array(rows, mask=rows < 0))
    text = f"There is a row for each {quoted(part)}, so each is made a column that holds its {quoted(value)}."
    if varying:
        text += f" Left out, as they differ from one {quoted(part)} to the next: {listed(varying)}."
    note = ask(f"{text} Is each an agent or a policy instead?", "agent", [Choice(part, "an agent")]).note("long-table")
    note = note._replace(text=f"{note.text} For policies: --read policy={part}.")
    return replace(sheet, table=pa.table(columns), notes=(*sheet.notes, note))


def _are_alike(one: pa.ChunkedArray, other: pa.ChunkedArray) -> bool:
    return bool(one.equals(other) or (pa.types.is_floating(one.type) and one.to_pandas().equals(other.to_pandas())))
