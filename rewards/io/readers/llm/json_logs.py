"""What the readers of nested JSON logs share: their files, checked records, and rows that become a run.

In the chats of verifiers and Inspect, a tool call is a line of its message, and a separate reasoning field is left out.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
from pydantic import BaseModel, ValidationError

from rewards.core.code.chats import chat_text
from rewards.core.errors import RewardError, counted, listed, located, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.run.columns import KEYS, LENGTH, UNEXPLAINED_COLUMN, leaf
from rewards.core.run.run import Run
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE
from rewards.io.building import with_fixed_keys
from rewards.io.folders import is_hidden, natural_order
from rewards.io.infer.spec_writer import stated_weights
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.tables.array_notes import column_notes
from rewards.io.tables.file_bytes import read_text
from rewards.io.tables.json_shapes import flat
from rewards.io.tables.records import parse_json, table_of
from rewards.io.tables.sheet import Sheet

Row = dict[str, Any]
Record = TypeVar("Record", bound=BaseModel)
_RESERVED = (*KEYS, "reward", "logged", "finished", "batch", "file", LENGTH, LOGGED_ADVANTAGE, UNEXPLAINED_COLUMN)


def files_of(source: Source, files_in: Callable[[Path], list[Path]]) -> tuple[dict[Path, str | None], list[Note]]:
    """The source's files, each with the place to put before its errors, and a note on a folder's other entries."""
    if not source.path.is_dir():
        return dict(source.files), []
    folder = source.path
    files = [file for file in files_in(folder) if source.may_read(file)]
    used = {part for file in files for part in (file, *file.parents)}
    entries = [entry for inner in used if inner.is_dir() and inner.is_relative_to(folder) for entry in inner.iterdir()]
    others = sorted((entry for entry in entries if entry not in used and not is_hidden(entry.name)), key=natural_order)
    names = listed(dict.fromkeys(entry.name + "/" * entry.is_dir() for entry in others), 6)
    notes = [Note("files-left-out", f"Left out, as no part of this log: {names}.")] if others else []
    return {file: file.relative_to(folder).as_posix() for file in files}, notes


def within(place: str | None) -> AbstractContextManager[None]:
    """`located`, unless the caller names the file itself."""
    return located(place) if place else nullcontext()


def records_in(file: Path) -> Iterator[tuple[str, Any]]:
    """Each value of a file of JSON Lines or of one list, after its place. A trainer may leave a file empty."""
    values = parse_json(read_text(file)) if file.stat().st_size else []
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    return ((f"record {number}", value) for number, value in enumerate(values, 1))


def checked(kind: type[Record], value: Any, place: str) -> Record:
    """A JSON value as a record of this kind, or an error that names the first field that is wrong."""
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        if first["type"] == "missing":
            raise RewardError(f"{place} has no {quoted(field)}.", code="unreadable") from None
        wanted = "should be an object" if first["type"] == "model_type" else first["msg"].removeprefix("Input ")
        subject = f"in {place}, {quoted(field)}" if field else place
        raise RewardError(f"{subject} {wanted}, not {quoted(first['input'])}.", code="bad-value") from None


def conversation_text(value: Any) -> str:
    """`chat_text`, with a line after a message for each tool that it calls."""
    if not isinstance(value, list) or not all(isinstance(message, dict) for message in value):
        return chat_text(value)
    messages = []
    for message in value:
        calls = message.get("tool_calls")
        lines = [chat_text([message]), *map(_call_text, calls if isinstance(calls, list) else [])]
        messages.append({"role": message.get("role"), "content": "\n".join(filter(None, lines))})
    return chat_text(messages)


def _call_text(call: Any) -> str:
    return f"[tool call] {call if isinstance(call, str) else json.dumps(call, ensure_ascii=False)}"


class ColumnNames:
    """Names for the fields that a log's author chose, which may clash with each other or with the format's own.

    >>> names = ColumnNames(["prompt"])
    >>> names.of("metric", "turns"), names.of("dataset", "turns"), names.of("score", "reward")
    ('turns', 'dataset_turns', 'score_reward')
    """

    def __init__(self, fixed: Collection[str]) -> None:
        self._taken = {*_RESERVED, *fixed}
        self._columns: dict[tuple[str, str], str] = {}

    def of(self, kind: str, name: str) -> str:
        """The field's own name if that is free, or else with its `kind` in front."""
        if (kind, name) not in self._columns:
            column = name.encode(errors="replace").decode()
            while not column.strip() or column in self._taken:
                column = f"{kind}_{column}"
            self._taken.add(column)
            self._columns[kind, name] = column
        return self._columns[kind, name]

    def row(self, kind: str, fields: Mapping[str, Any]) -> Row:
        """Fields of one kind by column, with nested ones as 'outer/inner'."""
        return {self.of(kind, name): value for name, value in flat(dict(fields)).items()}

    def of_kind(self, kind: str) -> list[str]:
        return [column for (its_kind, _), column in self._columns.items() if its_kind == kind]


def run_of_rows(rows: list[Row], labels: Sequence[str], source: Source, options: Options, writer: str) -> Run:
    """A run with no spec, without the columns that are blank throughout. `writer` names the library."""
    table = table_of(rows, keeps_lists=True)
    table = table.select([name for name in table.column_names if table[name].null_count < len(table)])
    table = Sheet(table).in_units(options).table
    labels = [name for name in labels if name in table.column_names]
    outcome = Sheet(table).column((), options.get("outcome"))
    run = Run(table, labels=labels, outcomes=[outcome] if outcome else [], name=source.name, notes=column_notes(table))
    if outcome:
        run.has_numbers(outcome)
    run = run.replace(origin=f"{writer}: {counted(run.layout.count, 'episode')}")
    return with_fixed_keys(run, table.column_names)


def with_numbers(run: Run, column: str, values: Floats) -> Run:
    """The run with one more column."""
    return run.replace(steps=run.steps.append_column(column, pa.array(values)))


def given_weight(options: Options, column: str, default: float) -> float:
    """The weight that the user gave a column's term, or else `default`."""
    given = stated_weights(options)
    return given.get(column, given.get(leaf(column), default))
