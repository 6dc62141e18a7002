"""A table as it was saved, made a sheet: flat, and without the rows and columns that hold no data."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.notes import Note
from rewards.core.run.columns import flat_columns
from rewards.io.tables.cells.dicts import with_dicts_expanded
from rewards.io.tables.cells.readings import bad_cell_notes
from rewards.io.tables.json_shapes import BARE_COLUMN
from rewards.io.tables.sheet import Sheet, plain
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
