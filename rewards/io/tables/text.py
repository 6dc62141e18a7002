"""CSV, JSON or JSON Lines as a sheet, with its cells turned into numbers and flags."""

import re
from dataclasses import replace

from rewards.io.options import Options
from rewards.io.reader import Source, readers
from rewards.io.tables.cells import decimal_mark, typed
from rewards.io.tables.delimited import read_delimited
from rewards.io.tables.dict_cells import with_dicts_expanded
from rewards.io.tables.records import check_width, read_records
from rewards.io.tables.sheet import Sheet, plain, without_clutter

# Also after a comment or a code fence, so that the message is about JSON.
_JSON_START = re.compile(r'\s*((//|#|```).*\s*)?^\s*(\{|\[\s*([{\[\]"\d]|$))', re.MULTILINE)
_COMMENT = re.compile(r"#.*")


def is_json(text: str) -> bool:
    """Whether a text starts as JSON or JSON Lines does."""
    return bool(_JSON_START.match(text))


def sheet_of_text(text: str, options: Options, skipped: int = 0) -> Sheet:
    """The sheet of a file's text, or of a block of it. `skipped` lines of the file came before its rows."""
    separator = None
    if is_json(text):
        table, beside = read_records(text, skipped)
        untyped = Sheet(without_clutter(table), beside)
    else:
        table, separator = read_delimited(text, skipped)
        check_width(table.num_columns)
        comment = _COMMENT.match(text)
        untyped = Sheet(without_clutter(table), comment=comment[0] if comment else "")
    table = typed(untyped.table, options, separator, _text_columns(untyped, options))
    return replace(untyped, table=with_dicts_expanded(table))


def decimal_mark_of(text: str, skipped: int) -> str | None:
    """The decimal mark of delimited text, "point" or "comma". None if no number depends on it."""
    table, separator = read_delimited(text, skipped)
    return decimal_mark(without_clutter(table), separator)


def _text_columns(untyped: Sheet, options: Options) -> set[str]:
    """The columns that hold ids or texts, in which '007' and '7' differ."""
    wanted = [options[key] for key in ("episode", "agent") if key in options]
    for reader in readers("table"):
        if reader.text_columns and reader.matches(Source(parsed=untyped)):
            wanted += reader.text_columns
    spellings = set(map(plain, wanted))
    return {name for name in untyped.table.column_names if plain(name) in spellings}
