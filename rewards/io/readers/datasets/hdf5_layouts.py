"""An HDF5 file, whose groups tell whose layout it has."""

from typing import Any

from rewards.core.errors import RewardError, listed
from rewards.io.building import Log
from rewards.io.hdf5 import open_hdf5
from rewards.io.options import Options
from rewards.io.reader import Reader, Source
from rewards.io.readers.datasets import d4rl, minari, robomimic
from rewards.io.readers.datasets.steps import Arrays, LeftOut, arrays_in, dataset_log
from rewards.io.readers.step_table import read_step_table
from rewards.io.tables.arrays_file import sheet_of_arrays
from rewards.io.tables.file_bytes import has_signature
from rewards.io.tables.sheet import Sheet


def _read(source: Source, options: Options) -> Log:
    with open_hdf5(source.path) as file:
        kind, sheet = _sheet(file, source, options)
    if kind is None:
        return read_step_table(sheet, options, source.name)
    return dataset_log(sheet, options, source.name, kind)


def _sheet(file: Any, source: Source, options: Options) -> tuple[str | None, Sheet]:
    """The layout's name, or None for someone's own arrays, and the steps."""
    if minari.is_layout_of(file):
        return "Minari", minari.sheet_of_hdf5(file, minari.metadata_in(source.path.parent, source))
    if robomimic.is_layout_of(file):
        return "robomimic", robomimic.sheet_of(file)
    arrays = arrays_in(file)
    if d4rl.is_layout_of(arrays):
        return "D4RL", d4rl.sheet_of(arrays, options)
    return None, _own_arrays(arrays, options)


def _own_arrays(arrays: Arrays, options: Options) -> Sheet:
    """As in an npz file."""
    reward = next((name for name in (options.get("reward"), "rewards", "reward") if name in arrays), None)
    if reward is None or not arrays[reward].shape:
        raise RewardError(
            "this HDF5 file is not a Minari dataset (episode_N groups), a robomimic one (data/demo_N) or arrays with "
            f"`rewards`, as D4RL has. It holds: {listed(arrays) or 'no arrays'}. If one of those is the reward: "
            "--read reward=NAME.",
            code="unreadable",
        )
    left_out = LeftOut()
    steps = len(arrays[reward])
    found = {name: left_out.values(name, arrays[name], steps) for name in (reward, *arrays)}
    sheet = sheet_of_arrays({name: values for name, values in found.items() if values is not None})
    return Sheet(sheet.table, notes=sheet.notes + left_out.notes())


HDF5 = Reader(
    "HDF5",
    matches=lambda source: has_signature(source.path, b"\x89HDF"),
    read=_read,
    scope="file",
    settings=d4rl.SETTINGS,
    suffixes=(".hdf5", ".h5"),
    companions=(minari.METADATA, "namespace_metadata.json"),
    about="Minari, D4RL, robomimic and other HDF5 files with a `reward` array (extra `minari`)",
)
