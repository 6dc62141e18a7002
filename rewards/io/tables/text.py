"""CSV, JSON or JSON Lines as a sheet, with its cells turned into numbers and flags."""

import re
from collections.abc import Collection
from dataclasses import replace

import pyarrow as pa

from rewards.core.run.columns import is_text
from rewards.io.options import Options
from rewards.io.reader import Source, readers
from rewards.io.tables.array_notes import other_lengths_notes
from rewards.io.tables.cells import are_plain_numbers, decimal_mark, typed
from rewards.io.tables.delimited import read_delimited
from rewards.io.tables.dict_cells import with_dicts_expanded
from rewards.io.tables.list_cells import with_lists_parsed
from rewards.io.tables.records import check_width, read_records
from rewards.io.tables.sheet import Sheet, plain, without_clutter
from rewards.io.tables.texts import COMPLETIONS, PROMPTS, holds_completions, is_answer

# Also after a comment or a code fence, so that the message is about JSON.
_JSON_START = re.compile(r'\s*((//|#|```).*\s*)?^\s*(\{|\[\s*([{\[\]"\d]|$))', re.MULTILINE)
_COMMENT = re.compile(r"#.*")


def is_json(text: str) -> bool:
    """Whether a text starts as JSON or JSON Lines does."""
    return bool(_JSON_START.match(text))


def sheet_of_text(
    text: str, options: Options, skipped: int = 0, *, as_text: Collection[str] = (), is_dataset: bool = False
) -> Sheet:
    """The sheet of a file's text, or of a block of it. `skipped` lines of the file came before its rows.

    The columns `as_text` are not converted. `is_dataset` says that it holds what a verifier reads, and is no log.
    """
    separator = None
    if is_json(text):
        table, beside, left_out = read_records(text, skipped, is_dataset=is_dataset)
        untyped = Sheet(without_clutter(table), beside, notes=other_lengths_notes(left_out))
    else:
        table, separator = read_delimited(text, skipped)
        check_width(table.num_columns)
        comment = _COMMENT.match(text)
        untyped = Sheet(without_clutter(table), comment=comment[0] if comment else "")
    table = untyped.table
    texts = _text_columns(untyped, options, as_text)
    exact: set[str] = set()
    if is_dataset or holds_completions(table.column_names):
        texts |= _answers(table, is_delimited=separator is not None)
        exact = {name for name in table.column_names if name.lower() in (*PROMPTS, *COMPLETIONS)}
    table = with_dicts_expanded(typed(with_lists_parsed(table, texts | exact), options, separator, texts, exact))
    written_lists = tuple(field.name for field in table.schema if pa.types.is_list(field.type))
    return replace(untyped, table=table, written_lists=written_lists)


def _answers(table: pa.Table, is_delimited: bool) -> set[str]:
    """The answers that are texts. JSON tells "42" from 42, and in a CSV file it is taken for a number."""
    names = [name for name in table.column_names if is_answer(name) and is_text(table[name].type)]
    return {name for name in names if not (is_delimited and are_plain_numbers(table[name]))}


def decimal_mark_of(text: str, skipped: int) -> str | None:
    """The decimal mark of delimited text, "point" or "comma". None if no number depends on it."""
    table, separator = read_delimited(text, skipped)
    return decimal_mark(without_clutter(table), separator)


def _text_columns(untyped: Sheet, options: Options, as_text: Collection[str]) -> set[str]:
    """The columns that hold ids or texts, in which '007' and '7' differ."""
    wanted = [*as_text, *(options[key] for key in ("episode", "agent") if key in options)]
    for reader in readers("table"):
        if reader.text_columns and reader.matches(Source(parsed=untyped)):
            wanted += reader.text_columns
    spellings = set(map(plain, wanted))
    return {name for name in untyped.table.column_names if plain(name) in spellings}
