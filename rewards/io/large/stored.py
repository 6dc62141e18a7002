"""The Parquet files of a step table, as the two ways to keep it on disk see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, located
from rewards.core.notes import Note
from rewards.core.run.columns import flat_columns, is_text
from rewards.core.run.parquet import open_parquet
from rewards.core.run.parts.disk_cache import DiskCache
from rewards.core.run.parts.pieces import Piece
from rewards.io.tables.cells.dicts import DICT_NAMES
from rewards.io.tables.tidying import named_columns


class NeedsMemory(RewardError):
    """This log can only be read whole. The message says why."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, code="unsupported")

    @property
    def note(self) -> Note:
        return Note("held-in-memory", f"The log is held in memory, since {self}.")


@dataclass(frozen=True)
class StoredTable:
    """One table in pieces. If they are `separate` logs, their labels tell them apart."""

    pieces: Sequence[Piece]
    schema: pa.Schema  # of all the files together, under the names that they use
    separate: bool
    spellings: Mapping[str, str]  # a column's name in `schema`, by another that some file has for it

    @cached_property
    def cache(self) -> DiskCache:
        """For what is worked out from these files as they are, however the user spelt their paths."""
        return DiskCache([replace(piece, shown="") for piece in self.pieces], self.separate)

    def conformed(self, table: pa.Table) -> pa.Table:
        """Rows of one file with the columns and types of them all, less the columns that have no name."""
        table = table.rename_columns([self.spellings.get(name, name) for name in table.column_names])
        own = set(table.column_names)
        columns = [
            table[field.name].cast(field.type, safe=False) if field.name in own else pa.nulls(len(table), field.type)
            for field in self.schema
        ]
        return named_columns(pa.table(columns, self.schema.names))

    def read(self, piece: Piece) -> pa.Table:
        """All of a piece, `conformed`."""
        return self.conformed(piece.with_partition(_read(piece)))

    def has_printed_dicts(self) -> bool:
        """Whether any cell may be one that, read whole, would become columns."""
        names = [field.name for field in self.schema if is_text(field.type) and DICT_NAMES.search(field.name)]
        names += [other for other, name in self.spellings.items() if name in names]

        def search() -> pa.Table:
            tables = (_read(piece, names) for piece in self.pieces)
            texts = (column for table in tables for column in table.columns if is_text(column.type))
            return pa.table({"found": [any(pc.any(pc.match_substring_regex(it, r"^\s*\{")).as_py() for it in texts)]})

        return bool(names) and bool(self.cache.kept("dicts", search)[0][0].as_py())


def _read(piece: Piece, columns: list[str] | None = None) -> pa.Table:
    """Some columns, where the file has them. A struct's field is named with slashes."""
    with located(piece.shown), open_parquet(piece.path) as parquet:
        paths = None if columns is None else [path for name in columns for path in {name, name.replace("/", ".")}]
        return flat_columns(parquet.read_row_groups(piece.groups, paths))
