"""A file's table, flat and tidied, and the ways to find its columns however they are spelled."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, listed, quoted, suggest
from rewards.core.notes import Note
from rewards.core.run.columns import UNEXPLAINED_COLUMN, flat_columns
from rewards.core.run.units import Unit, in_unit
from rewards.io.options import Options, each, number
from rewards.io.tables.cells import bad_cell_notes
from rewards.io.tables.dict_cells import with_dicts_expanded
from rewards.io.tables.json_shapes import BARE_COLUMN
from rewards.io.tables.texts import holds_completions

_FILLERS = pa.array(["", "-", "--", "---", "–", "—"])
_LAST_ROWS = 40
_MOST_LABEL_WORDS = 4
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_NUMBER_OR_DATE = re.compile(r"((ep|episode|trial|game|step)[ _#-]?|[-+(])?\d[\d\sTZe.,:/+)-]*", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?<![a-z])((sub)?totals?|sum|summary|overall|all|means?|averages?|avg|median|min(imum)?|max(imum)?|best|worst"
    r"|std|stde?v|stddev|sd|sem|stderr|standard|var|variance|ci|iqr|range|count|summe|gesamt|mittelwert|moyenne|promedio|media)"
    r"(?![a-z])|^\d+%$",
    re.IGNORECASE,
)
_TWICE = ("time", "price")  # a broker's list has each for the opening and the closing. pandas adds .1 too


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


def tidied(table: pa.Table) -> Sheet:
    """The sheet of a table whose columns have types already. Structs and printed dicts become a column a field."""
    sheet = without_clutter(Sheet(flat_columns(table)))
    expanded, bad = with_dicts_expanded(sheet.table)
    return Sheet(expanded, notes=sheet.notes + bad_cell_notes(bad))


def without_clutter(sheet: Sheet) -> Sheet:
    """Without blank or dashed rows, repeated headers, closing summaries or unnamed columns. No name is used twice."""
    table = named_columns(sheet.table)
    notes: tuple[Note, ...] = ()
    if all(pa.types.is_string(column.type) for column in table.columns):
        table, notes = without_summary(data_rows(table))
    check_rows(len(table))
    return replace(sheet, table=table, notes=sheet.notes + notes)


def check_rows(count: int) -> None:
    """Raise if there are none."""
    if not count:
        raise RewardError("there are no rows.", code="missing-data")


def named_columns(table: pa.Table) -> pa.Table:
    """The columns that have a name, without the spaces around it. Raises if two have the same, or none has any."""
    names = [name.strip() for name in table.column_names]
    names = [f"{name}.1" if name.lower() in _TWICE and name in names[:at] else name for at, name in enumerate(names)]
    named = [index for index, name in enumerate(names) if name and not re.fullmatch(r"Unnamed: \d+", name)]
    table = table.rename_columns(names).select(named)
    seen = set()
    for name in table.column_names:
        if name in seen:
            raise RewardError(f"two columns are named {quoted(name)}. Rename one.", code="ambiguous")
        seen.add(name)
    check_rows(len(named))
    return table


def data_rows(texts: pa.Table) -> pa.Table:
    """A table of text without its blank or dashed rows, and those that repeat the header."""
    is_blank, is_header = pa.scalar(True), pa.scalar(texts.column_names != [BARE_COLUMN])
    for name in texts.column_names:
        cells = pc.utf8_trim_whitespace(pc.fill_null(texts[name], ""))
        is_blank = pc.and_(is_blank, pc.is_in(cells, _FILLERS))
        is_header = pc.and_(is_header, pc.equal(cells, name))
        if not pc.any(pc.or_(is_blank, is_header)).as_py():
            return texts
    return texts.filter(pc.invert(pc.or_(is_blank, is_header)))


def without_summary(texts: pa.Table) -> tuple[pa.Table, tuple[Note, ...]]:
    """A table of text without its closing rows, and a note that names them.

    Where the rows above have names in the column of such a row's label, "max" may be one more,
    and only a closing "Total" is left out.
    """
    columns = (map(_bare, column[-_LAST_ROWS:].to_pylist()) for column in texts.columns)
    rows = list(zip(*columns, strict=True))
    labels: list[str] = []
    places = set()
    kept = len(rows)
    while kept:
        place, label = _label_of(rows[kept - 1], texts.column_names)
        if label and (len(label.split()) > _MOST_LABEL_WORDS or not _SUMMARY.search(label)):
            break
        kept -= 1
        if label:
            labels.insert(0, label)
            places.add(place)
    above = [row[place] for row in rows[:kept] for place in places]
    if holds_completions(texts.column_names) or not _stand_out(labels, above):
        kept = max((number for number, row in enumerate(rows) if any(row)), default=0)
        labels = [row[0] for row in rows[kept : kept + 1] if _TOTAL.fullmatch(row[0]) and row[0] not in above]
    if not labels:
        return texts, ()
    text = f"Left out, as a summary at the foot of the table: {listed(map(quoted, labels), 12)}."
    return texts[: len(texts) - len(rows) + kept], (Note("summary-rows", text),)


def _label_of(row: tuple[str, ...], names: list[str]) -> tuple[int, str]:
    """A summary's word in place of the episode, or else the row's first cell that is not blank. And its place."""
    filled = [(place, cell) for place, cell in enumerate(row) if cell]
    as_id = [(place, cell) for place, cell in filled if plain(names[place]) == "episode" and _SUMMARY.search(cell)]
    return (*as_id, *filled, (0, ""))[0]


def _bare(cell: str | None) -> str:
    """Without the spaces around it. A rule of dashes is blank."""
    return cell.strip() if cell and cell.strip(" -–—") else ""


def _stand_out(labels: list[str], above: list[str]) -> bool:
    """Whether labels stand under numbers or dates. Under blanks they may be remarks, unless each is only the word."""
    if len(set(labels)) < len(labels):  # a name that several rows share
        return False
    if filled := [cell for cell in above if cell]:
        return all(map(_NUMBER_OR_DATE.fullmatch, filled[-3:]))
    return bool(above) and all(_SUMMARY.fullmatch(label.rstrip(":")) for label in labels)
