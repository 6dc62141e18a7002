"""A step table on disk whose rows or ids have to change, as a copy in the cache.

`shaped` decides on all the rows at once, as it does for a small log. It is shown only the columns that could be keys,
and of the rewards only whether they pay.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rewards.core import progress
from rewards.core.errors import located
from rewards.core.notes import Note
from rewards.core.questions import Choice, Question
from rewards.core.run import storage
from rewards.core.run.columns import KEYS, is_text
from rewards.core.run.parts import disk_cache
from rewards.core.run.parts.pieces import Piece
from rewards.core.run.steps import TableSteps
from rewards.io.infer.names import REWARD_NAME
from rewards.io.large.in_place import refuse_long, renamed_row
from rewards.io.large.stored import NeedsMemory, StoredTable
from rewards.io.options import Options
from rewards.io.readers.prompt_groups import prompt_column
from rewards.io.readers.step_table import shaped
from rewards.io.readers.vector_rewards import split_vector_reward
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.texts import with_chats_as_text

MOST_KEY_CELLS = 1_000_000_000
_VERSION = 3  # raise it when `shaped` would give other rows
_ROW = "__row__"
_LONGEST_KEY = 100  # bytes, on average
_MOST_SETTINGS = 32  # values of a fraction such as a learning rate, in the first rows


def reshaped(
    stored: StoredTable, head: pa.Table, options: Options, reason: str
) -> tuple[dict[Path, Piece], list[Note]]:
    """Files that hold what `shaped` gives, each with the piece that it was made from, and notes.

    `head` is the table's first rows. `reason` says why the copy is needed, for the error if there are too many rows.
    """
    name = disk_cache.digest("reshaped", _VERSION, sorted(options.items()))
    files, notes = stored.cache.kept_folder(name, _Copy(stored, head, options, reason).write)
    return {file: stored.pieces[int(file.stem)] for file in files}, [_note_of(*note) for note in notes]


class _Copy:
    """Makes the copy in two passes: one for the keys, and one that writes."""

    def __init__(self, stored: StoredTable, head: pa.Table, options: Options, reason: str) -> None:
        self._stored = stored
        self._options = options
        first_rows = self._prepared(head)
        self._columns: list[str] = first_rows.column_names
        self._arrays = _arrays_of(first_rows)
        renamed, _ = renamed_row(self._columns, first_rows.schema, options)
        self._file_names: dict[str, str] = renamed.table.to_pylist()[0]  # by the name in the run
        chosen = {Sheet(first_rows).column([options[key]]) for key in ("env", *KEYS) if key in options}
        chosen |= {self._file_names.get(role) for role in (*KEYS, "policy")}
        if not {"episode", "group"} & self._file_names.keys():
            chosen.add(prompt_column(Sheet(first_rows)))
        paid = {own for name, own in self._file_names.items() if REWARD_NAME.search(name)}
        floats = {field.name for field in first_rows.schema if pa.types.is_floating(field.type)}
        self._signs = (paid & floats) - chosen
        self._hidden = {name for name in self._columns if not _may_be_key(first_rows[name])} - chosen - self._signs
        rows = sum(piece.rows for piece in stored.pieces)
        if rows * (len(self._columns) - len(self._hidden) - len(self._signs)) > MOST_KEY_CELLS:
            raise NeedsMemory(reason)
        self._blanks = cache(partial(pa.nulls, max(piece.rows for piece in stored.pieces)))  # all share their memory

    def write(self, folder: Path) -> list[list[Any]]:
        """Write a file for each piece that has steps. Gives the notes, in a form that JSON can hold."""
        without_units = {key: value for key, value in self._options.items() if not key.startswith("unit.")}
        notes: list[Note] = []
        for _, log in groupby(enumerate(self._stored.pieces), lambda it: it[1].label):
            numbers, pieces = zip(*log, strict=True)
            keys = pa.concat_tables(map(self._keys, self._tables("Finding episodes", pieces)))
            refuse_long(keys, self._options)
            keys = keys.append_column(_ROW, pa.array(np.arange(len(keys)) + 0.5))  # fractions, so as to be no key
            keys, own_notes = shaped(Sheet(keys), without_units)
            TableSteps(keys)  # which raises, as for a small log, if a step comes twice
            notes += [note for note in own_notes if note not in notes]
            rows = keys[_ROW].to_numpy().astype(np.intp)
            start = 0
            for number, table in zip(numbers, self._tables("Writing episodes", pieces), strict=True):
                first, stop = np.searchsorted(rows, [start, start + len(table)])
                if first < stop:
                    steps = self._restored(keys[first:stop], table.take(rows[first:stop] - start))
                    path = folder / f"{number:06}.parquet"
                    pq.write_table(steps, path, storage.rows_per_group(steps), use_dictionary=False)
                start += len(table)
        return [_as_list(note) for note in notes]

    def _prepared(self, table: pa.Table) -> pa.Table:
        """What `shaped` does to each row by itself."""
        return Sheet(with_chats_as_text(split_vector_reward(table))).in_units(self._options).table

    def _tables(self, stage: str, pieces: Sequence[Piece]) -> Iterator[pa.Table]:
        for done, piece in enumerate(pieces, 1):
            table = self._stored.read(piece)
            counted_from = located(f"counting from data row {piece.first_row + 1:,}")
            with located(piece.shown), counted_from if piece.first_row else nullcontext():
                table = self._prepared(table)
            if table.column_names != self._columns or _arrays_of(table) != self._arrays:
                raise NeedsMemory("its vectors of rewards are not all of one length")
            yield table
            progress.report(stage, done, len(pieces))

    def _keys(self, table: pa.Table) -> pa.Table:
        """A piece with only what `shaped` needs of it."""
        columns = dict(zip(table.column_names, table.columns, strict=True))
        for name in self._signs:
            columns[name] = pc.sign(pc.if_else(pc.is_nan(table[name]), None, table[name])).cast(pa.int8())
        for name in self._hidden:
            kind = pa.list_(pa.null()) if pa.types.is_nested(table[name].type) else table[name].type
            columns[name] = self._blanks(kind)[: len(table)]
        return pa.table(columns)

    def _restored(self, keys: pa.Table, rows: pa.Table) -> pa.Table:
        """Shaped keys with the values that were withheld, from the same `rows` of the file."""
        withheld = {name: own for name, own in self._file_names.items() if own in self._signs or own in self._hidden}
        names = [name for name in keys.column_names if name != _ROW]
        return pa.table({name: rows[withheld[name]] if name in withheld else keys[name] for name in names})


def _arrays_of(table: pa.Table) -> list[str]:
    return [field.name for field in table.schema if pa.types.is_nested(field.type)]


def _may_be_key(column: pa.ChunkedArray) -> bool:
    """Judged by its first rows: short texts, whole numbers, and fractions that have few values, as a setting has."""
    if is_text(column.type):
        return bool(column.nbytes <= _LONGEST_KEY * len(column))
    if pa.types.is_floating(column.type):
        values = column.cast(pa.float64())
        is_whole = pc.all(pc.equal(values, pc.floor(values))).as_py()
        return bool(is_whole) or len(values.unique()) <= np.clip(len(values) // 4, 2, _MOST_SETTINGS)
    return not pa.types.is_nested(column.type) and not pa.types.is_binary(column.type)


def _as_list(note: Note) -> list[Any]:
    question = note.question
    return [note.code, note.text, question and [question.text, question.key, question.choices]]


def _note_of(code: str, text: str, asked: list[Any] | None) -> Note:
    """The reverse of `_as_list`."""
    if asked is None:
        return Note(code, text)
    question, key, choices = asked
    answers = tuple(Choice(value, label, tuple(map(tuple, also))) for value, label, also in choices)
    return Note(code, text, question=Question(question, key, answers))
