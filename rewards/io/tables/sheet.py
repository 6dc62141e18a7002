"""A file's table, flat and tidied, and the ways to find its columns however they are spelled."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.notes import Note
from rewards.core.run.columns import UNEXPLAINED_COLUMN, as_numbers, flat_columns
from rewards.io.options import Options, each, number
from rewards.io.tables.dict_cells import with_dicts_expanded

_FILLERS = pa.array(["", "-", "–", "—"])


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation: 'Entry Time', 'entry_time' and 'EntryTime' agree."""
    return re.sub(r"[\W_]", "", name.lower().replace("%", "pct").replace("&", "n"))


@dataclass(frozen=True)
class Sheet:
    """A table with no nested or doubly named column, and what else its file says."""

    table: pa.Table
    beside: dict[str, Any] = field(default_factory=dict)  # a JSON file's other fields, or a dataset's metadata
    comment: str = ""  # a CSV file's first line, if it starts with '#'

    def column(self, aliases: Iterable[str], chosen: str | None = None) -> str | None:
        """The column that the user chose, or else the first that goes by one of `aliases`.

        >>> Sheet(pa.table({"Episode ID": [0]})).column(["episode", "episode_id"])
        'Episode ID'
        """
        names: list[str] = self.table.column_names
        for alias in [chosen] if chosen else aliases:
            if alias in names:
                return alias
            for name in names:
                if plain(name) == plain(alias):
                    return name
        if chosen:
            raise RewardError(f"there is no column {quoted(chosen)}.{suggest(chosen, names)}", code="unknown-name")
        return None

    def has(self, *names: str) -> bool:
        """Whether there is a column for each of `names`, however it is spelled."""
        return all(self.column([name]) for name in names)

    def in_units(self, options: Options) -> "Sheet":
        """The sheet with each column that has a `unit.COLUMN` setting multiplied by it."""
        table = self.table
        for name, factor in each(options, "unit").items():
            column = str(self.column((), name))
            values = as_numbers(table[column], column) * number(factor, f"the unit of {quoted(name)}")
            table = with_column(table, column, pa.array(values))
        return replace(self, table=table)

    def with_roles(self, roles: Mapping[str, Iterable[str]], options: Options) -> tuple["Sheet", list[Note]]:
        """The table with each column that plays one of `roles` under that name, and notes on what was assumed.

        `roles` has each role's aliases, and `options` may choose a column for it. Another column that has the role's
        name becomes ROLE_column.
        """
        new_names = {name: name for name in self.table.column_names}
        notes = []
        for role, aliases in roles.items():
            column = self.column(aliases, options.get(role))
            if not column or column == role or new_names[column] != column:
                continue
            if new_names.get(role) == role:
                new_names[role] = f"{role}_column"
            new_names[column] = role
            if role not in options and plain(column) != plain(role):
                notes.append(Note("column-assumed", f"The column {quoted(column)} is taken as the {role}."))
        table = self.table.rename_columns(list(new_names.values()))
        return Sheet(without_columns(table, [UNEXPLAINED_COLUMN])), notes


def with_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    """`table` with other values in its column `name`."""
    return table.set_column(table.column_names.index(name), name, values)


def without_columns(table: pa.Table, names: Iterable[str]) -> pa.Table:
    """`table` without those of `names` that it has."""
    return table.drop_columns([name for name in names if name in table.column_names])


def sheet_of(frame: pd.DataFrame) -> Sheet:
    """A DataFrame's sheet. An index that has a name becomes a column."""
    try:
        own = frame.reset_index(drop=not any(frame.index.names)).copy()  # Arrow would share the caller's memory
        table = pa.Table.from_pandas(own, preserve_index=False)
    except (pa.ArrowException, ValueError) as error:
        raise RewardError(f"its columns can't be read ({error}).", code="unreadable") from None
    return tidied(table)


def tidied(table: pa.Table) -> Sheet:
    """The sheet of a table whose columns have types already. Structs and printed dicts become a column a field."""
    return Sheet(with_dicts_expanded(without_clutter(flat_columns(table))))


def without_clutter(table: pa.Table) -> pa.Table:
    """Without blank or dashed rows, repeated headers, a closing "Total" or unnamed columns. No name is used twice."""
    names = [name.strip() for name in table.column_names]
    named = [index for index, name in enumerate(names) if name and not re.fullmatch(r"Unnamed: \d+", name)]
    table = table.rename_columns(names).select(named)
    seen = set()
    for name in table.column_names:
        if name in seen:
            raise RewardError(f"two columns are named {quoted(name)}. Rename one.", code="ambiguous")
        seen.add(name)
    if named and all(pa.types.is_string(column.type) for column in table.columns):
        table = _data_rows(table)
    if not named or not len(table):
        raise RewardError("there are no rows.", code="missing-data")
    return table


def _data_rows(texts: pa.Table) -> pa.Table:
    is_blank = is_header = pa.scalar(True)
    for name in texts.column_names:
        cells = pc.utf8_trim_whitespace(pc.fill_null(texts[name], ""))
        is_blank = pc.and_(is_blank, pc.is_in(cells, _FILLERS))
        is_header = pc.and_(is_header, pc.equal(cells, name))
    rows = texts.filter(pc.invert(pc.or_(is_blank, is_header)))
    if len(rows) > 1 and re.fullmatch(r"(grand )?totals?:?", str(rows[0][-1]).strip().lower()):
        return rows[:-1]
    return rows
