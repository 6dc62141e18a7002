"""Any supported file as one flat table, chosen by its content."""

import gzip
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.files import decode
from rewards.core.run.columns import UNEXPLAINED_COLUMN, as_numbers, flat_columns
from rewards.core.run.storage import read_parquet
from rewards.io.options import Options, each, number
from rewards.io.tables.arrays_file import read_npz
from rewards.io.tables.cells import decimal_mark, typed
from rewards.io.tables.delimited import read_delimited
from rewards.io.tables.dict_cells import with_dicts_expanded
from rewards.io.tables.records import check_width, read_records

MAX_TEXT_BYTES = 2**30
_IDS = (
    "episode",
    "episode_id",
    "agent",
    "agent_id",
    "group",
    "original",
    "completion",
    "prompt",
)  # '007' and '7' are different ids
_FILLERS = pa.array(["", "-", "–", "—"])
_VERL_TEXTS = ("input", "output", "gts")
# Also after a comment or a code fence, so that the message is about JSON.
_MONITOR_HEADER = re.compile(r'#\{.*"env_id": "([^"\\]+)"')
_JSON_START = re.compile(r'\s*((//|#|```).*\s*)?^\s*(\{|\[\s*([{\[\]"\d]|$))', re.MULTILINE)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation: 'Entry Time', 'entry_time' and 'EntryTime' agree."""
    return re.sub(r"[\W_]", "", name.lower().replace("%", "pct").replace("&", "n"))


@dataclass(frozen=True)
class Sheet:
    table: pa.Table
    beside: dict[str, Any] = field(default_factory=dict)  # a JSON file's other fields

    def column(self, aliases: Iterable[str], chosen: str | None = None) -> str | None:
        """The column that the user chose, or else the first that goes by one of `aliases`."""
        names: list[str] = self.table.column_names
        if chosen in names:
            return chosen
        for alias in [chosen] if chosen else aliases:
            for name in [alias] * (alias in names) + names:
                if plain(name) == plain(alias):
                    return name
        if chosen:
            raise RewardError(f"there is no column {quoted(chosen)}.{suggest(chosen, names)}")
        return None

    def in_units(self, options: Options) -> "Sheet":
        """The sheet with each column that has a `unit.COLUMN` setting multiplied by it."""
        table = self.table
        for name, factor in each(options, "unit").items():
            column = str(self.column((), name))
            values = as_numbers(table[column], column) * number(factor, f"the unit of {quoted(name)}")
            table = table.set_column(table.column_names.index(column), column, pa.array(values))
        return Sheet(table, self.beside)

    def with_roles(self, roles: Mapping[str, Iterable[str]], options: Options) -> tuple["Sheet", list[str]]:
        """The sheet with each column that plays one of `roles` under that name, and notes on what was assumed."""
        names = {name: name for name in self.table.column_names}
        notes = []
        for role, aliases in roles.items():
            column = self.column(aliases, options.get(role))
            if column and column != role and names[column] == column:
                if names.get(role) == role:
                    names[role] = f"{role}_column"
                names[column] = role
                if role not in options and plain(column) != plain(role):
                    notes.append(f"The column {quoted(column)} is taken as the {role}.")
        table = self.table.rename_columns(list(names.values()))
        return Sheet(table.drop_columns([UNEXPLAINED_COLUMN] if UNEXPLAINED_COLUMN in names else [])), notes


def read_text(path: Path, most: int | None = None) -> str:
    """A file's text, unpacked if it is gzipped. With `most`, only about that many bytes of its start."""
    data = _read_bytes(path, most)
    if most:
        return data.replace(b"\0", b"").decode(errors="ignore")
    text = decode(data)
    if not text.strip():
        raise RewardError("the file is empty.")
    return text


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _read_bytes(path: Path, most: int | None = None) -> bytes:
    too_large = RewardError(
        "a file of this kind may hold up to 1 GiB. A step table in UTF-8 CSV, JSON Lines or Parquet has no limit."
    )
    if not most and path.stat().st_size > MAX_TEXT_BYTES:
        raise too_large
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            data = bytearray(file.read(most or 0))
            while not most and (chunk := file.read(2**24)):
                data += chunk
                if len(data) > MAX_TEXT_BYTES:
                    raise too_large
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise RewardError("the gzip file is cut short or damaged.") from None
    return bytes(data)


def read_sheet(path: Path, options: Options) -> Sheet:
    start = _read_bytes(path, 4)
    if start in (b"PAR1", b"PK\x03\x04") and is_gzipped(path):
        with TemporaryDirectory() as folder:
            (unpacked := Path(folder) / path.name).write_bytes(_read_bytes(path))
            return read_sheet(unpacked, options)
    if start == b"PAR1":
        return tidied(read_parquet(path))
    if start == b"PK\x03\x04":
        return Sheet(_tidy(read_npz(path)))
    return sheet_of_text(read_text(path), options)


def is_json(text: str) -> bool:
    return bool(_JSON_START.match(text))


def sheet_of_text(text: str, options: Options, skipped: int = 0) -> Sheet:
    """`skipped` lines of the file came before the rows of `text`."""
    separator, beside = None, dict[str, Any]()
    if is_json(text):
        table, beside = read_records(text, skipped)
    else:
        table, separator = read_delimited(text, skipped)
        check_width(table.num_columns)
        if header := _MONITOR_HEADER.match(text):
            beside["env_id"] = header[1]
    table = _tidy(table)
    wanted = {plain(name) for name in (*_IDS, options.get("episode", "episode"), options.get("agent", "agent"))}
    if {"input", "output", "score"} <= set(map(plain, table.column_names)):
        wanted |= set(_VERL_TEXTS)
    table = typed(table, options, separator, {name for name in table.column_names if plain(name) in wanted})
    return Sheet(with_dicts_expanded(table), beside)


def decimal_mark_of(text: str, skipped: int) -> str | None:
    table, separator = read_delimited(text, skipped)
    return decimal_mark(_tidy(table), separator)


def sheet_of(frame: pd.DataFrame) -> Sheet:
    try:
        table = pa.Table.from_pandas(frame.reset_index(drop=not any(frame.index.names)), preserve_index=False)
    except (pa.ArrowException, ValueError) as error:
        raise RewardError(f"its columns can't be read ({error}).") from None
    return tidied(table)


def tidied(table: pa.Table) -> Sheet:
    return Sheet(with_dicts_expanded(_tidy(flat_columns(table))))


def _tidy(table: pa.Table) -> pa.Table:
    """Without blank or dashed rows, repeated headers, a closing "Total" or unnamed columns. No name is used twice."""
    names = [name.strip() for name in table.column_names]
    kept = [index for index, name in enumerate(names) if name and not re.fullmatch(r"Unnamed: \d+", name)]
    table = table.rename_columns(names).select(kept)
    seen = set()
    for name in table.column_names:
        if name in seen:
            raise RewardError(f"two columns are named {quoted(name)}. Rename one.")
        seen.add(name)
    if seen and all(pa.types.is_string(column.type) for column in table.columns):
        blank = header = pa.scalar(True)
        for name in table.column_names:
            cells = pc.utf8_trim_whitespace(pc.fill_null(table[name], ""))
            blank, header = pc.and_(blank, pc.is_in(cells, _FILLERS)), pc.and_(header, pc.equal(cells, name))
        table = table.filter(pc.invert(pc.or_(blank, header)))
        if len(table) > 1 and re.fullmatch(r"(grand )?totals?:?", str(table[0][-1]).strip().lower()):
            table = table[:-1]
    if not len(table) or not seen:
        raise RewardError("there are no rows.")
    return table
