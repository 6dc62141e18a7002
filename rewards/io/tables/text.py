"""CSV, JSON or JSON Lines as a sheet, with its cells turned into numbers and flags."""

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import pyarrow as pa

from rewards.core.errors import RewardError, quoted
from rewards.core.notes import Note
from rewards.core.run.columns import is_text
from rewards.io.infer import names
from rewards.io.options import Options
from rewards.io.reader import Source, readers
from rewards.io.tables.array_notes import other_lengths_notes
from rewards.io.tables.cells.column_types import ColumnTypes, which_mark
from rewards.io.tables.cells.dicts import with_dicts_expanded
from rewards.io.tables.cells.readings import BadCells, CellType, are_plain_numbers, bad_cell_notes
from rewards.io.tables.delimited import (
    Header,
    cut_line,
    has_bare_returns,
    header_notes,
    header_of,
    read_rows,
    with_short_rows_filled,
    without_remarks,
)
from rewards.io.tables.json_shapes import WANDB_LIMITS, flat_records, rows_of
from rewards.io.tables.loose.json_results import as_records
from rewards.io.tables.records import check_width, cut_record, parse_json, table_of
from rewards.io.tables.sheet import Sheet, plain
from rewards.io.tables.texts import COMPLETIONS, PROMPTS, holds_completions, is_answer
from rewards.io.tables.tidying import check_rows, data_rows, named_columns, without_summary

# Also after a comment or a code fence, so that the message is about JSON.
_JSON_START = re.compile(r'\s*+((//|#|```).*+\s*+)?(\{|\[\s*+([{\[\]"\d]|-\d|$))', re.MULTILINE)


class TextBlock(NamedTuple):
    """What was made of some rows, apart from the rows themselves."""

    rows: int
    readings: dict[str, CellType | None]  # of each column that was text
    as_stored: frozenset[str]  # the others, which JSON gave as numbers or flags
    bad: dict[str, BadCells]


class TextTable:
    """Reads a text file, as one block or as several that end with a row, the first block first.

    A column's type is that of all its cells, so a block that `is_outdated` by later ones has to be read again.
    The columns `as_text` are not converted. `is_dataset` says that the file holds what a verifier reads, and is no log.
    """

    def __init__(self, options: Options, *, as_text: Collection[str] = (), is_dataset: bool = False) -> None:
        self._options = options
        self._as_text = [*as_text, *(options[key] for key in ("episode", "agent") if key in options)]
        self._is_dataset = is_dataset
        self._header: Header | None = None  # of a delimited file
        self._has_bare_returns = False
        self._keeps_lists = is_dataset
        self._types: ColumnTypes | None = None
        self._json_texts: set[str] = set()  # the columns in which some record has more than a number or a flag
        self._beside: dict[str, Any] = {}
        self._notes: tuple[Note, ...] = ()
        self._closing_notes: dict[str, Note] = {}  # by code, as the last block may be read twice
        self._is_step_table = False

    def read(self, text: str, skipped: int = 0, *, is_last: bool = True) -> tuple[pa.Table, TextBlock]:
        """The rows of the block that starts after `skipped` lines of the file."""
        if not skipped and not is_json(text):
            self._has_bare_returns = has_bare_returns(text)
            text = self._with_line_feeds(text)
            self._header = header_of(text)
            check_width(len(self._header.names))
            self._notes = header_notes(self._header)
            skipped, text = text.count("\n", 0, self._header.end), text[self._header.end :]
            if is_last and not text.strip():
                raise RewardError("the file has a header but no rows.", code="missing-data")
        text = self._with_line_feeds(text)
        if is_last and not self._is_dataset:
            text = self._without_cut_line(text, skipped)
        if self._header:
            text = text if self._is_dataset else self._without_remarks(text, self._header)
            table = self.data_of(self._rows(text, self._header, skipped), is_last=is_last)
        else:
            table = self._records(text, skipped, is_last=is_last)
        return self.typed(table, self._header.separator if self._header else None)

    def data_of(self, texts: pa.Table, *, is_last: bool = True) -> pa.Table:
        """The rows and columns of some cells that hold data. A closing row's label may be in a column with no name."""
        if is_last:
            texts, notes = without_summary(texts)
            self._closing_notes |= {note.code: note for note in notes}
        return data_rows(named_columns(texts))

    def typed(self, table: pa.Table, separator: str | None) -> tuple[pa.Table, TextBlock]:
        """Rows that are in columns already, with their text converted. `separator` is as for `ColumnTypes`."""
        self._types = self._types or ColumnTypes(separator, self._options.get("decimal"))
        ids = self._id_columns(table)
        exact: set[str] = set()
        if self._is_dataset or holds_completions(table.column_names):
            ids |= _answers(table, is_delimited=separator is not None)
            exact = {name for name in table.column_names if name.lower() in (*PROMPTS, *COMPLETIONS)}
        typed = self._types.typed(table, ids, exact)
        expanded, bad_dicts = with_dicts_expanded(typed.table)
        as_stored = frozenset(table.column_names).difference(typed.readings)
        return expanded, TextBlock(len(table), typed.readings, as_stored, typed.bad | bad_dicts)

    def is_outdated(self, block: TextBlock) -> bool:
        """Whether the blocks that came after it have changed the type of one of its columns."""
        assert self._types is not None
        return self._types.readings(block.readings) != block.readings or bool(block.as_stored & self._json_texts)

    def sheet(self, table: pa.Table, blocks: Iterable[TextBlock]) -> Sheet:
        """The file's sheet, once all its `blocks` are read. `table` has its columns, and some or all of its rows."""
        bad: dict[str, BadCells] = {}
        rows = 0
        for block in blocks:
            for name, cells in block.bad.items():
                first = bad.get(name, BadCells(rows + cells.row, cells.text, 0))
                bad[name] = first._replace(number=first.number + cells.number)
            rows += block.rows
        check_rows(rows)
        assert self._types is not None
        undecided = self._types.undecided()
        is_paid = self._is_step_table and any(map(names.REWARD_NAME.search, table.column_names))
        for name, value in undecided.items():
            if not is_paid or _may_be_needed(name):
                raise which_mark(name, value).error()
        return Sheet(
            table,
            self._beside,
            comment=self._header.comment if self._header else "",
            written_lists=tuple(field.name for field in table.schema if pa.types.is_list(field.type)),
            notes=(*self._notes, *self._closing_notes.values(), *bad_cell_notes(bad)),
            undecided=undecided,
        )

    def _without_cut_line(self, text: str, skipped: int) -> str:
        """A log that is still being written may end in half a row."""
        cut = cut_line(text, self._header) if self._header else cut_record(text)
        if cut:
            line = skipped + text.count("\n") + 1
            said = (
                f"Line {line:,}, the last, is cut short and is left out: {quoted(cut)}. Its episode may be unfinished."
            )
            self._closing_notes["file-damaged"] = Note("file-damaged", said)
        return text.removesuffix(cut)

    def _rows(self, text: str, header: Header, skipped: int) -> pa.Table:
        try:
            return read_rows(text, header, skipped)
        except RewardError:
            filled, first = with_short_rows_filled(text, header)
            if self._is_dataset or not first:
                raise
        said = f"Rows with too few cells, such as {quoted(first)}, are taken to lack the last ones."
        self._closing_notes.setdefault("short-rows", Note("short-rows", said))
        return read_rows(filled, header, skipped)

    def _without_remarks(self, text: str, header: Header) -> str:
        text, remarks = without_remarks(text, header)
        if remarks:
            said = f"Lines of text that are no rows are left out, such as {quoted(remarks[0])}."
            self._closing_notes.setdefault("remarks", Note("remarks", said))
        return text

    def _with_line_feeds(self, text: str) -> str:
        return re.sub(r"\r\n?", "\n", text) if self._has_bare_returns else text

    def _records(self, text: str, skipped: int, *, is_last: bool) -> pa.Table:
        """The first block shows how the JSON is laid out. A file has more only if it has a row a line."""
        values = parse_json(text, skipped)
        if skipped:
            rows = flat_records(values, skipped)
        else:
            values, notes = (values, ()) if self._is_dataset else as_records(values, self._options, is_whole=is_last)
            rows, self._beside, left_out = rows_of(values)
            check_rows(len(rows))
            self._notes = other_lengths_notes(left_out) + _cut_short_notes(values[0]) + notes
            self._keeps_lists |= holds_completions(rows[0])
        table = table_of(rows, keeps_lists=self._keeps_lists, as_text=self._json_texts)
        self._json_texts.update(field.name.strip() for field in table.schema if is_text(field.type))
        return named_columns(table) if rows else table

    def _id_columns(self, table: pa.Table) -> set[str]:
        """The columns that hold ids or texts, in which '007' and '7' differ."""
        wanted = list(self._as_text)
        source = Source(parsed=Sheet(table, self._beside, comment=self._header.comment if self._header else ""))
        matching = [reader for reader in readers("table") if len(table) and reader.matches(source)]
        wanted += [name for reader in matching for name in reader.text_columns]
        self._is_step_table |= not self._is_dataset and len(matching) == 1  # which takes any table that is left
        spellings = set(map(plain, wanted))
        return {name for name in table.column_names if plain(name) in spellings}


def is_json(text: str) -> bool:
    """Whether a text starts as JSON or JSON Lines does."""
    return bool(_JSON_START.match(text))


def sheet_of_text(text: str, options: Options, *, as_text: Collection[str] = (), is_dataset: bool = False) -> Sheet:
    """The sheet of a file's whole text. The keywords are those of `TextTable`."""
    file = TextTable(options, as_text=as_text, is_dataset=is_dataset)
    table, block = file.read(text)
    return file.sheet(table, [block])


def sheet_of_cells(
    texts: pa.Table, options: Options, *, as_text: Collection[str] = (), is_dataset: bool = False
) -> Sheet:
    """The sheet of cells that are all text, as a CSV file's are. The keywords are those of `TextTable`."""
    file = TextTable(options, as_text=as_text, is_dataset=is_dataset)
    table, block = file.typed(file.data_of(texts), separator=",")
    return file.sheet(table, [block])


def _may_be_needed(column: str) -> bool:
    """Whether a column of a step table is named like a reward, or like what orders or counts the steps."""
    is_reward = names.REWARD_NAME.search(column) or names.is_total(column) or names.may_be_total(column)
    return bool(is_reward) or "step" in column.lower() or names.is_length(column)


def _cut_short_notes(whole: Any) -> tuple[Note, ...]:
    """W&B's tables are as pandas writes them with orient="split", but have no index."""
    is_wandb = isinstance(whole, dict) and "columns" in whole and "index" not in whole
    if not (is_wandb and isinstance(rows := whole.get("data"), list) and len(rows) in WANDB_LIMITS):
        return ()
    return (
        Note("maybe-cut-short", f"It has exactly {len(rows):,} rows, where W&B cuts a table. Rows may be missing."),
    )


def _answers(table: pa.Table, is_delimited: bool) -> set[str]:
    """The answers that are texts. JSON tells "42" from 42, and in a CSV file it is taken for a number."""
    answers = [name for name in table.column_names if is_answer(name) and is_text(table[name].type)]
    return {name for name in answers if not (is_delimited and are_plain_numbers(table[name]))}
