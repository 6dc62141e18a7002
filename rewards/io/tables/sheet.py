"""A file's table, flat and tidied, and the ways to find its columns however they are spelled."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.notes import Note
from rewards.core.run.columns import UNEXPLAINED_COLUMN
from rewards.core.run.units import Unit, in_unit
from rewards.io.options import Options, each, number


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation: 'Entry Time', 'entry_time' and 'EntryTime' agree."""
    return re.sub(r"[\W_]", "", name.lower().replace("%", "pct").replace("&", "n"))


@dataclass(frozen=True)
class Sheet:
    """A table with no struct or doubly named column, and what else its file says."""

    table: pa.Table
    beside: dict[str, Any] = field(default_factory=dict)  # a JSON file's other fields, or a dataset's metadata
    comment: str = ""  # the first line above a CSV file's header that starts with '#'
    written_lists: tuple[str, ...] = ()  # list columns that the file has as text
    never_terms: tuple[str, ...] = ()  # columns that the format says are no part of the reward
    notes: tuple[Note, ...] = ()  # on what the file holds and the table doesn't
    undecided: dict[str, str] = field(default_factory=dict)  # columns left as text for a number such as 1,250

    def column(self, aliases: Iterable[str], chosen: str | None = None) -> str | None:
        """The column that the user chose, or else the first that goes by one of `aliases`.

        >>> Sheet(pa.table({"Episode ID": [0]})).column(["episode", "episode_id"])
        'Episode ID'
        """
        for alias in [chosen] if chosen else aliases:
            if spellings := self._spellings.get(plain(alias)):
                return alias if alias in spellings else spellings[0]
        if chosen:
            hint = suggest(chosen, self.table.column_names)
            raise RewardError(f"there is no column {quoted(chosen)}.{hint}", code="unknown-name")
        return None

    def columns(self, aliases: Iterable[str]) -> list[str]:
        """Every column that goes by one of `aliases`, in the table's order."""
        wanted = set(map(plain, aliases))
        return [name for name in self.table.column_names if plain(name) in wanted]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The columns' names, by their `plain` form."""
        spellings: dict[str, list[str]] = {}
        for name in self.table.column_names:
            spellings.setdefault(plain(name), []).append(name)
        return spellings

    def has(self, *names: str) -> bool:
        """Whether there is a column for each of `names`, however it is spelled."""
        return all(self.column([name]) for name in names)

    def in_units(self, options: Options) -> "Sheet":
        """The sheet with each column that has a `unit.COLUMN` setting multiplied by it."""
        table = self.table
        for column, unit in self.units(options).items():
            table = with_column(table, column, in_unit(table[column], unit, column))
        return replace(self, table=table)

    def units(self, options: Options) -> dict[str, Unit]:
        """The `unit.NAME` settings by column. NAME is a column, an array of several columns, or an array's element."""
        units: dict[str, Unit] = {}
        for name, text in each(options, "unit").items():
            factor = number(text, f"the unit of {quoted(name)}")
            for column, element in self._places_of(name):
                units[column] = (*units.get(column, ()), (element, factor))
        return units

    def _places_of(self, name: str) -> list[tuple[str, int | None]]:
        """The columns that hold what is called `name`, each with the element meant, or None for all of it."""
        column = self.column([name])
        if column and not pa.types.is_nested(self.table[column].type):
            stem, _, position = column.rpartition("_")
            is_copied = stem in self.table.column_names and pa.types.is_nested(self.table[stem].type)
            return [(column, None), (stem, int(position))] if is_copied and position.isdecimal() else [(column, None)]
        element = re.compile(rf"{re.escape(column or name)}_\d+", re.IGNORECASE)
        columns = [other for other in self.table.column_names if other == column or element.fullmatch(other)]
        if columns:
            return [(other, None) for other in columns]
        stem, _, position = name.rpartition("_")
        if position.isdecimal() and (array := self.column([stem])) and pa.types.is_nested(self.table[array].type):
            return [(array, int(position))]
        return [(str(self.column((), name)), None)]  # which raises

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
        if new_names.get("prompt", "prompt") != "prompt" and "prompt" not in table.column_names:
            table = table.append_column("prompt", self.table["prompt"])  # rewards read it by this name
        return Sheet(without_columns(table, [UNEXPLAINED_COLUMN])), notes


def with_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    """`table` with other values in its column `name`."""
    return table.set_column(table.column_names.index(name), name, values)


def without_columns(table: pa.Table, names: Iterable[str]) -> pa.Table:
    """`table` without those of `names` that it has."""
    return table.drop_columns([name for name in names if name in table.column_names])
