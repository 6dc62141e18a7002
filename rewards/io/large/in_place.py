"""A step table that is read where it lies: its columns may be renamed and scaled, but its rows are steps as they are.

This is a short cut, taken only where `shaped` would leave every row and id alone, or put an owner before the ids.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count, takewhile
from typing import NamedTuple

import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.core.notes import Note
from rewards.core.run.columns import UNEXPLAINED_COLUMN, is_text
from rewards.core.run.layout import RepeatedStep
from rewards.core.run.parts import disk_cache
from rewards.core.run.parts.pieces import Shape
from rewards.core.run.parts.steps import PartSteps, distinct_rows
from rewards.core.run.parts.workers import Workers
from rewards.core.run.units import Unit
from rewards.io.large.stored import NeedsMemory, StoredTable
from rewards.io.options import Options
from rewards.io.readers.column_roles import endings_of, with_usual_names
from rewards.io.readers.episode_ids import id_owners, possible_owners
from rewards.io.readers.long_rows import with_parts_as_columns
from rewards.io.readers.step_table import shaped
from rewards.io.readers.vector_rewards import reward_stems, split_vector_reward, wrapped_parts
from rewards.io.readers.vector_steps import env_column
from rewards.io.tables.array_notes import array_dimensions, float_type
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.texts import with_chats_as_text
from rewards.io.tables.tidying import named_columns

_AUTORESET_NOTES = ("autoreset-rows", "maybe-autoreset")


class _Origin(NamedTuple):
    """A column of the files, or one element of its lists."""

    column: str
    element: int | None = None


def steps_in_place(
    stored: StoredTable, head: pa.Table, options: Options, workers: Workers
) -> tuple[PartSteps, list[Note]]:
    """The steps as `shaped` would give them, and notes. `head` is the table's first rows.

    Raises `NeedsMemory` if that is in doubt, and another `RewardError` if the rows don't make episodes as they are.
    """
    refuse_long(head, options)
    split = Sheet(split_vector_reward(head))
    origins = _origins(stored.schema, split)
    renamed, notes = renamed_row(list(origins), split.table.schema, options)
    if "episode" not in renamed.table.column_names:
        raise NeedsMemory("it has no episode column")
    if set(wrapped_parts(head)) - reward_stems(head.column_names).keys():
        raise NeedsMemory("parts of its reward are arrays of one number")
    if stored.spellings:
        raise NeedsMemory("its files spell their columns in different ways")
    if with_chats_as_text(head).schema != head.schema:
        raise NeedsMemory("it has columns of chat messages")
    if _may_have_resets(stored, head, renamed, options):
        raise NeedsMemory("it may have autoreset rows. If it has none: --read autoreset=same-step")
    expected, head_notes = shaped(Sheet(head), options)
    if set(expected.column_names) - {*renamed.table.column_names, "finished"}:
        raise NeedsMemory("it has columns of printed lists")

    shape = _shape(stored, renamed, origins, split.units(options))
    steps = _with_unique_ids(stored, shape, possible_owners(renamed, options), options, workers, notes)
    if len(expected) != len(head) or not {note.code for note in head_notes} <= {note.code for note in notes}:
        raise NeedsMemory("its rows are not steps as they stand")
    starts_with_single_rows = len(expected["episode"].unique()) == len(head)
    if (starts_with_single_rows or options.get("rows") == "episodes") and steps.layout.count < len(steps):
        raise NeedsMemory("its rows may be whole episodes whose ids start again")
    if "step" not in shape.sources and not steps.index.are_episodes_unbroken:
        raise NeedsMemory("it has no step column, and an episode's rows are apart")
    return steps, notes


def refuse_long(table: pa.Table, options: Options) -> None:
    """Raise `NeedsMemory` if several rows have to be made one."""
    if len(with_parts_as_columns(Sheet(table), options).table) < len(table):
        raise NeedsMemory("it has a row for each part of the reward")


def steps_as_written(stored: StoredTable, workers: Workers) -> PartSteps:
    """The steps of files that hold what `shaped` gave."""
    names = stored.schema.names
    shape = _shape(stored, _names_as_a_row(names), {name: _Origin(name) for name in names}, {})
    return PartSteps(stored.pieces, replace(shape, endings=()), workers)


def _shape(stored: StoredTable, renamed: Sheet, origins: Mapping[str, _Origin], units: Mapping[str, Unit]) -> Shape:
    """`renamed` has a column for each of the run's, which holds its key in `origins` and `units`."""
    keys: dict[str, str] = renamed.table.to_pylist()[0]
    sources = {name: origins[key].column for name, key in keys.items()}
    elements = {name: element for name, key in keys.items() if (element := origins[key].element) is not None}
    factors = {name: units[key] for name, key in keys.items() if key in units}
    ids = {"episode", "agent", "group"}
    if stored.separate:
        ids.add("batch")  # it gets its log's label in front, as the others do
    kinds = {}
    for name, source in sources.items():
        if name in ids:
            kinds[name] = pa.string()
        elif name in elements:
            kinds[name] = pa.float64()
        elif name in factors:
            kinds[name] = float_type(array_dimensions(stored.schema.field(source).type))
        else:
            kinds[name] = stored.schema.field(source).type
    endings = tuple(endings_of(renamed))
    if endings:
        kinds.setdefault("finished", pa.bool_())
    kinds.setdefault("step", pa.int64())
    if stored.separate:
        kinds["file"] = pa.string()
    return Shape(pa.schema(kinds), sources, factors, endings, stored.separate, elements=elements)


def renamed_row(names: list[str], schema: pa.Schema, options: Options) -> tuple[Sheet, list[Note]]:
    """A row that holds each column's own name under its usual one, and notes. A role may depend on a column's type."""
    texts = {field.name for field in schema if is_text(field.type) or pa.types.is_temporal(field.type)}
    places = pa.table({name: [str(place) if name in texts else place] for place, name in enumerate(names)})
    renamed, notes = with_usual_names(Sheet(places), options)
    return Sheet(pa.table({name: [names[int(place)]] for name, place in renamed.table.to_pylist()[0].items()})), notes


def _names_as_a_row(names: list[str]) -> Sheet:
    """A row that holds each column's name, and so shows where renaming takes the column."""
    return Sheet(pa.table({name: [name] for name in names}))


def _with_unique_ids(
    stored: StoredTable, shape: Shape, candidates: list[str], options: Options, workers: Workers, notes: list[Note]
) -> PartSteps:
    """The steps, with those of `candidates` for which the episode ids start again put in front of them."""
    if "step" in shape.sources or not candidates:
        try:
            return PartSteps(stored.pieces, shape, workers)
        except RepeatedStep:
            if not candidates:
                raise
    ids = distinct_rows(stored.pieces, shape, workers, [*shape.keys, *candidates])
    owners = id_owners(Sheet(ids), options, notes)
    for name in [*owners, "episode"] if owners else []:
        kind = stored.schema.field(shape.sources[name]).type
        if not (is_text(kind) or (pa.types.is_integer(kind) and not ids[name].null_count)):
            raise NeedsMemory("its episode ids start again")  # Arrow writes flags and floats in another way
    return PartSteps(stored.pieces, replace(shape, owners=tuple(owners)), workers)


def _may_have_resets(stored: StoredTable, head: pa.Table, renamed: Sheet, options: Options) -> bool:
    """A row that follows an episode's end and is paid shows that there are none. The first such rows are looked at."""
    is_searched = env_column(renamed, options) or "autoreset" in options
    if not is_searched or not endings_of(renamed) or "agent" in renamed.table.column_names:
        return False
    if "autoreset" in options:
        return options["autoreset"] == "next-step"

    def search() -> pa.Table:
        verdicts = (_are_first_rows_unpaid(rows, options) for rows in chain([head], map(stored.read, stored.pieces)))
        return pa.table({"may": [next((verdict for verdict in verdicts if verdict is not None), True)]})

    return bool(stored.cache.kept(disk_cache.digest("resets", sorted(options.items())), search)[0][0].as_py())


def _are_first_rows_unpaid(rows: pa.Table, options: Options) -> bool | None:
    """Whether each row that follows an episode's end pays nothing; None if no row does."""
    try:
        if len(shaped(Sheet(rows), {**options, "autoreset": "next-step"})[0]) == len(rows):
            return None
        return any(note.code in _AUTORESET_NOTES for note in shaped(Sheet(rows), options)[1])
    except RewardError:
        return None


def _origins(schema: pa.Schema, split: Sheet) -> dict[str, _Origin]:
    """Where the files hold each column. `split` has the parts of a vector reward."""
    stored = named_columns(_names_as_a_row(schema.names).table).to_pylist()[0]
    origins = {name: _Origin(column) for name, column in stored.items() if name != UNEXPLAINED_COLUMN}
    for name, stem in reward_stems(list(stored)).items():
        if array_dimensions(schema.field(stored[name]).type) == 1:
            del origins[name]
            parts = takewhile(split.table.column_names.__contains__, (f"{stem}_{number}" for number in count()))
            for position, part in enumerate(list(parts) or [stem]):
                origins[part] = _Origin(stored[name], position)
    return origins
