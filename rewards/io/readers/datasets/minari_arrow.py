"""Minari's Arrow and Parquet storages: `data/N/part-0.arrow` for each episode, with a last row that is no step."""

import json
import math
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, located
from rewards.core.run.columns import is_text
from rewards.core.run.parquet import read_parquet
from rewards.io.building import Log
from rewards.io.options import Options
from rewards.io.reader import Reader, Source, refusal
from rewards.io.readers.datasets.minari import METADATA, StoredEpisode, metadata_in, sheet_of
from rewards.io.readers.datasets.steps import Arrays, dataset_log
from rewards.io.tables.array_notes import Shapes

_PART = re.compile(r"[0-9]{1,15}/part-[0-9]+\.(arrow|parquet)")
_PADDED = ("actions", "rewards", "terminations", "truncations")  # to the length of the observations


def _is_part(path: Path) -> bool:
    return bool(_PART.fullmatch(f"{path.parent.name}/{path.name}")) and path.with_name(METADATA).is_file()


def _parts_in(folder: Path) -> Iterator[Path]:
    """The episodes' files, of a dataset's folder or of its `data`."""
    for data in (folder, folder / "data"):
        if (data / METADATA).is_file():
            yield from (
                path for path in data.glob("[0-9]*/part-*") if _PART.fullmatch(path.relative_to(data).as_posix())
            )


def _read_folder(source: Source, options: Options) -> Log:
    return _log(list(_parts_in(source.path)), source, options, is_whole=True)


def _read_parts(source: Source, options: Options) -> Log:
    parts = [path for path in source.files if _is_part(path)]
    with located(os.path.commonpath(list(source.files.values()))):
        if len({path.parent.parent for path in parts}) > 1:
            raise RewardError("there are several Minari datasets here. Name the folder of each.", code="ambiguous")
        return _log(parts, source, options, is_whole=len(parts) > 1)


def _log(parts: list[Path], source: Source, options: Options, *, is_whole: bool) -> Log:
    metadata = metadata_in(parts[0].parent.parent, source)
    if not is_whole:
        metadata.pop("total_steps", None)
    shapes = _shapes(metadata)
    in_order = sorted(parts, key=lambda path: int(path.parent.name))
    if len({path.parent for path in parts}) < len(parts):
        raise RewardError("an episode's folder holds several part files, and Minari writes one.", code="unreadable")
    sheet = sheet_of((_episode(path, shapes, source) for path in in_order), metadata)
    return dataset_log(sheet, options, source.name, "Minari")


def _episode(path: Path, shapes: Shapes, source: Source) -> StoredEpisode:
    with located(f"{path.parent.name}/{path.name}"):
        try:
            table = read_parquet(path) if path.suffix == ".parquet" else _read_arrow(path)
            table.validate(full=True)
            arrays: Arrays = {}
            for field, column in zip(table.schema, table.columns, strict=True):
                arrays |= _arrays(field.name, field, column.combine_chunks(), shapes)
        except RewardError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise RewardError(f"the file is cut short or damaged ({str(error).strip()}).", code="unreadable") from None
    with located(path.parent.name):
        stated = metadata_in(path.parent, source)
    unpadded = {name: array[:-1] if name.partition("/")[0] in _PADDED else array for name, array in arrays.items()}
    return StoredEpisode(int(path.parent.name), unpadded, stated.get("rewards_sum"))


def _read_arrow(path: Path) -> pa.Table:
    with pa.OSFile(os.fsencode(path)) as file:
        return pa.ipc.open_file(file).read_all()


def _arrays(name: str, field: pa.Field, column: pa.Array, shapes: Shapes) -> Arrays:
    """A column as arrays under the paths that the HDF5 storage gives them. It has each step's value flattened."""
    if pa.types.is_struct(field.type):
        found: Arrays = {}
        for inner, values in zip(field.type, column.flatten(), strict=True):
            found |= _arrays(f"{name}/{inner.name}", inner, values, shapes)
        return found
    if is_text(field.type):
        return {name: np.array(column.fill_null("").to_pylist(), dtype=str)}
    if pa.types.is_list(field.type) and len(widths := column.value_lengths().unique()) == 1 and not column.null_count:
        column = column.cast(pa.list_(field.type.value_type, widths[0].as_py()))
    if not pa.types.is_fixed_size_list(column.type):
        return {name: column.to_numpy(zero_copy_only=False)}
    shape = shapes.get(name, ())
    if b"shape" in (field.metadata or {}):
        shape = tuple(int(size) for size in field.metadata[b"shape"].split(b",") if size)
    elif name not in shapes or math.prod(shape) != column.type.list_size:
        shape = (column.type.list_size,)
    return {name: column.flatten().to_numpy(zero_copy_only=False).reshape(len(column), *shape)}


def _shapes(metadata: Mapping[str, Any]) -> Shapes:
    """The shape of each observation and action, from the dataset's spaces."""

    def of_space(name: str, space: Any) -> Shapes:
        inner = space.get("subspaces")
        if inner is None:
            return {name: tuple(map(int, space["shape"]))} if "shape" in space else {}
        keyed = inner.items() if isinstance(inner, dict) else enumerate(inner)
        return {path: shape for key, sub in keyed for path, shape in of_space(f"{name}/{key}", sub).items()}

    shapes: Shapes = {}
    for name, key in (("observations", "observation_space"), ("actions", "action_space")):
        try:
            shapes |= of_space(name, json.loads(metadata.get(key) or "{}"))
        except (ValueError, AttributeError, TypeError, OverflowError, RecursionError) as error:
            raise RewardError(f"the {key} in {METADATA} is damaged ({error}).", code="unreadable") from None
    return shapes


def _is_lone_episode(source: Source) -> bool:
    """Whether a table is one episode's: it ends on the row before its last, which is blank."""
    table = source.sheet.table
    if not set(_PADDED[1:]) <= set(table.column_names) or len(table) < 2:
        return False
    if not {name.partition("/")[0] for name in table.column_names} <= {*_PADDED, "observations", "infos"}:
        return False
    before, last = table.select(_PADDED[1:])[-2:].to_pylist()
    return not any(last.values()) and True in (before["terminations"], before["truncations"])


MINARI_FOLDER = Reader(
    "Minari's folder",
    lambda source: any(_parts_in(source.path)),
    _read_folder,
    scope="folder",
    about="Minari in Arrow or Parquet: the dataset's folder",
)
MINARI_EPISODES = Reader(
    "Minari's episodes", lambda source: _is_part(source.path), _read_parts, scope="file", joins_files=True
)
MINARI_LONE_EPISODE = refusal(
    "a Minari episode",
    _is_lone_episode,
    "this looks like one episode of a Minari dataset, whose rows are not steps. Open the dataset's folder, or a zip "
    "of it. If it is a table of steps: --read reward=rewards.",
    declined_by=("reward",),
)
