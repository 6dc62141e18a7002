"""A LeRobot dataset of version 2 or 3: frames in Parquet files, which `meta/info.json` describes.

`next.reward` is the logged reward, `next.success` the outcome, and `task` each task's text. An episode's last row is
padding if it repeats the `frame_index`, or if every episode ends by repeating its action, reward and `next.done`. If
only the last two repeat, the row is kept and a note asks.
"""

import glob
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, listed, located, quoted
from rewards.core.files import inside
from rewards.core.formula.arrays import Flags
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.columns import flat_columns, is_text
from rewards.core.run.parquet import open_parquet, read_parquet
from rewards.io.building import Log
from rewards.io.combine import stacked
from rewards.io.options import Options
from rewards.io.reader import Reader, ReaderSetting, Source, refusal
from rewards.io.readers.datasets.steps import columns_under, count_notes, dataset_log, read_metadata
from rewards.io.tables.array_notes import array_dimensions
from rewards.io.tables.sheet import Sheet, with_column, without_columns

_INFO = "meta/info.json"
_EPISODE, _FRAME, _REWARD, _DONE = "episode_index", "frame_index", "next.reward", "next.done"
_BOOKKEEPING = ("timestamp", "index", "task_index", _EPISODE, _FRAME)
_USUAL_NAMES = {_EPISODE: "episode", _FRAME: "step", _REWARD: "reward"}
_NEWEST = 3  # of the major versions


def _is_dataset(source: Source) -> bool:
    info = source.path / _INFO
    return info.is_file() and b'"codebase_version"' in info.read_bytes()


def _read_folder(source: Source, options: Options) -> Log:
    folder = source.path
    info = read_metadata(folder / _INFO)
    version = re.match(r"v?([0-9]{1,4})", str(info.get("codebase_version")))
    if version and int(version[1]) > _NEWEST:
        raise RewardError(
            f"this is version {version[1]} of LeRobot's format, and versions 2 and 3 are read.", code="newer-format"
        )
    pictures = _pictures(info)
    tables = []
    for path in _data_files(folder, info):
        with located(path.relative_to(folder).as_posix()):
            tables.append(_frames_in(path, pictures))
    table = stacked(tables)
    notes = count_notes(len(table), info.get("total_frames"), _INFO)
    return _log(_with_tasks(table, folder / "meta"), pictures, notes, options, source.name)


def _read_frames(source: Source, options: Options) -> Log:
    """Data files that were opened without their folder."""
    table = source.sheet.table
    pictures = [name.removesuffix("/bytes") for name in table.column_names if name.endswith("/bytes")]
    table = without_columns(table, ["step", *(f"{name}/{part}" for name in pictures for part in ("bytes", "path"))])
    return _log(table, pictures, source.sheet.notes, options, source.name)


def _pictures(info: Mapping[str, Any]) -> list[str]:
    features = info.get("features")
    described = features.items() if isinstance(features, dict) else ()
    return [name for name, about in described if isinstance(about, dict) and about.get("dtype") in ("image", "video")]


def _data_files(folder: Path, info: Mapping[str, Any]) -> list[Path]:
    """The files that fit the template `data_path`. The Parquet files in `meta` are no steps."""
    template = str(info.get("data_path") or "data/{chunk}/{file}.parquet")
    with located(_INFO):
        relative = inside(folder, template).relative_to(folder).as_posix()
    pattern = re.sub(r"(\{[^{}/]*\})+", "*", glob.escape(relative))
    is_searchable = pattern.endswith(".parquet") and pattern.count("*") <= 6 and len(pattern) < 200
    files = sorted(path for path in folder.glob(pattern) if path.is_file()) if is_searchable else []
    if not files:
        raise RewardError(
            f"no Parquet file fits {quoted(template, 200)}, where {_INFO} says that the frames are. "
            "Download the dataset's data folder too.",
            code="missing-data",
        )
    return files


def _frames_in(path: Path, pictures: list[str]) -> pa.Table:
    """Pictures are most of a file, and are never read."""
    try:
        with open_parquet(path) as parquet:
            table = parquet.read([name for name in dict.fromkeys(parquet.schema_arrow.names) if name not in pictures])
            table.validate(full=True)
            table = flat_columns(table)
    except UnicodeDecodeError:
        raise RewardError("the Parquet file is damaged (a name in it is no text).", code="unreadable") from None
    if len(set(table.column_names)) < table.num_columns:
        raise RewardError("two columns have one name.", code="unreadable")
    if missing := [name for name in (_EPISODE, _FRAME) if name not in table.column_names]:
        raise RewardError(f"it has no column {quoted(missing[0])}.", code="missing-data")
    return table


def _with_tasks(table: pa.Table, meta: Path) -> pa.Table:
    """With the text of each frame's task."""
    if "task_index" not in table.column_names or "task" in table.column_names:
        return table
    tasks = _tasks(meta)
    if not tasks or not pa.types.is_integer(table["task_index"].type):
        return table
    positions = pc.index_in(table["task_index"].cast(pa.int64(), safe=False), pa.array(list(tasks), pa.int64()))
    return table.append_column("task", pa.array(list(tasks.values()), pa.string()).take(positions))


def _tasks(meta: Path) -> dict[int, str]:
    """Version 3 has the texts as pandas' index, under whatever name."""
    parquet, lines = meta / "tasks.parquet", meta / "tasks.jsonl"
    path = parquet if parquet.is_file() else lines
    with located(f"meta/{path.name}"):
        try:
            if path == parquet:
                table = read_parquet(path)
                text = next((field.name for field in table.schema if is_text(field.type)), "task_index")
                pairs = list(zip(table["task_index"].to_pylist(), table[text].to_pylist(), strict=True))
            else:
                rows = map(json.loads, filter(bytes.strip, path.read_bytes().splitlines())) if path.is_file() else ()
                pairs = [(row["task_index"], row["task"]) for row in rows]
            return {int(np.int64(index)): str(task).encode(errors="replace").decode() for index, task in pairs}
        except RewardError:
            raise
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise RewardError(f"it is damaged ({error}).", code="unreadable") from None


def _log(table: pa.Table, pictures: list[str], notes: tuple[Note, ...], options: Options, name: str) -> Log:
    table = _with_single_numbers(table)
    for key in (_EPISODE, _FRAME):
        if not pa.types.is_integer(table[key].type) or table[key].null_count:
            raise RewardError(f"the column {quoted(key)} should hold a whole number on every row.", code="bad-value")
    if not len(table):
        raise RewardError("the dataset has no steps.", code="missing-data")
    table, padding_notes = _without_padding(_in_order(table), options)
    if pictures:
        notes += (Note("array-left-out", f"Left out, as pictures: {listed(pictures)}."),)

    never_terms = (*columns_under(table, ("observation", "action", *_BOOKKEEPING)), _DONE, "next.truncated")
    table = without_columns(table, ["finished"]).append_column("finished", pa.repeat(True, len(table)))
    for stored, usual in _USUAL_NAMES.items():
        if stored in table.column_names and usual not in table.column_names:
            table = table.append_column(usual, table[stored])
    sheet = Sheet(without_columns(table, [_REWARD] if "reward" in table.column_names else []))
    sheet = replace(sheet, never_terms=never_terms, notes=(*padding_notes, *notes))
    has_success = "next.success" in table.column_names
    return dataset_log(sheet, {"outcome": "next.success", **options} if has_success else options, name, "LeRobot")


def _with_single_numbers(table: pa.Table) -> pa.Table:
    """Some writers store a feature of shape (1,) as a list. Observations and actions stay as they are."""
    arrays = columns_under(table, ("observation", "action"))
    for name, column in zip(table.column_names, table.columns, strict=True):
        is_vector = name not in arrays and array_dimensions(column.type) == 1
        if is_vector and pc.list_value_length(column).unique().to_pylist() == [1]:
            table = with_column(table, name, pc.list_flatten(column))
    return table


def _in_order(table: pa.Table) -> pa.Table:
    order = pc.sort_indices(table, [(_EPISODE, "ascending"), (_FRAME, "ascending")]).to_numpy()
    return table if (order[1:] > order[:-1]).all() else table.take(order)


def _without_padding(table: pa.Table, options: Options) -> tuple[pa.Table, list[Note]]:
    """lerobot-eval ends each episode with its last observation, beside a copy of the row before, reward and all."""
    episodes = table[_EPISODE].to_numpy()
    last = np.flatnonzero(np.append(episodes[1:] != episodes[:-1], True))
    last = last[(last > 0) & (episodes[last - 1] == episodes[last])]  # of the episodes with two rows or more

    def repeats(name: str) -> Flags:
        if name not in table.column_names:
            return np.ones(len(last), dtype=bool)
        before, after = table[name].take(last - 1).to_pylist(), table[name].take(last).to_pylist()
        return np.array([one == other for one, other in zip(before, after, strict=True)], dtype=bool)

    ends_twice = _DONE in table.column_names and len(last) > 0 and all(table[_DONE].take(last - 1).to_pylist())
    pays_twice = ends_twice and repeats(_DONE).all() and repeats(_REWARD).all()
    answer = options.get("padding")
    if answer == "yes" or (answer is None and pays_twice and repeats("action").all()):
        padding = last
    else:
        padding = last[repeats(_FRAME)]
    if len(padding):
        text = (
            f"Left out: the last row of {counted(len(padding), 'episode')}, which only holds the final observation "
            "and repeats the reward before it."
        )
        return table.filter(~np.isin(np.arange(len(table)), padding)), [Note("padding-rows", text)]
    if answer is None and pays_twice and _REWARD in table.column_names:
        question = ask(
            "Every episode is done on its last two rows, which have the same reward. Both are counted. Is the last "
            "row only padding?",
            "padding",
            {"yes": "leave it out", "no": "it is a step"},
        )
        return table, [question.note("padding-in-doubt")]
    return table, []


LEROBOT_FOLDER = Reader(
    "LeRobot",
    _is_dataset,
    _read_folder,
    scope="folder",
    settings={"padding": ReaderSetting("whether the last row of each LeRobot episode is no step", ("yes", "no"))},
    about="LeRobot 2.x and 3.0: the dataset's folder, or its data files",
)
LEROBOT_FRAMES = Reader(
    "LeRobot's frames",
    lambda source: {_EPISODE, _FRAME, "timestamp"} <= set(source.sheet.table.column_names),
    _read_frames,
    declined_by=("episode", "step"),
    joins_files=True,
)
LEROBOT_INFO = refusal(
    "LeRobot's info",
    lambda source: source.sheet.has("codebase_version", "fps"),
    "this only describes a LeRobot dataset. Open the folder that holds `meta` and `data`.",
)
