"""TensorBoard's event files: a series for each scalar tag."""

import struct
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from rewards.core.errors import RewardError, listed
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.run.training import ANY_AXIS
from rewards.io.readers.curves.formats.damage import BrokenRecord
from rewards.io.readers.curves.series import History, Series, series_of

_HEADER = struct.Struct("<QI")  # the data's length, and the checksum of that. The data's own checksum follows it
_NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 9, 10, 19}  # in types.proto: floats, integers and flags
# What a trainer's steps count, by the start of a tag that only it writes.
_AXES = {
    "Train/mean_": "Iteration",
    "Training/mean_": "Iteration",
    "rewards/iter": "Iteration",
    "rollout/ep_": "Environment steps",
    "ray/tune/agent_timesteps_total": "Environment steps",
    "charts/episodic_": "Environment steps",
    "eval/episode_reward": "Environment steps",
    "train/global_step": "Training step",
}


def is_events(start: bytes, name: str) -> bool:
    """Whether a file that starts so is an event file. A damaged one is told by its name."""
    return b"brain.Event" in start or name.startswith("events.out.tfevents.")


def read_events(path: Path) -> History:
    """The scalars of one file, as far as it is sound."""
    points: list[tuple[str, float, float]] = []
    times: dict[str, list[float]] = {}
    others: dict[str, None] = {}
    notes = []
    try:
        for event in _events(path):
            for value in event.summary.value:
                if (scalar := _scalar(value)) is None:
                    others[value.tag] = None
                else:
                    points.append((value.tag, event.step, scalar))
                    times.setdefault(value.tag, []).append(event.wall_time)
    except BrokenRecord as broken:
        notes.append(broken.note(path, points[-1][1] if points else None))
    series = series_of(points)
    if repeats := [tag for tag in series if _is_on_another_axis(tag, series)]:
        notes.append(Note("curves-left-out", f"Left out, as repeats over another axis: {listed(repeats)}."))
    if others:
        notes.append(Note("curves-left-out", f"Left out, as they are not scalars: {listed(others, 5)}."))
    axis = next((axis for start, axis in _AXES.items() if any(tag.startswith(start) for tag in series)), ANY_AXIS)
    kept = {tag: one for tag, one in series.items() if tag not in repeats}
    return History(kept, axis=axis, notes=notes, times={tag: np.array(times[tag]) for tag in kept})


def grouped_scalar(path: Path, writers: Collection[Path]) -> tuple[Path, str] | None:
    """For a file of add_scalars(TAG, {KEY: value}): which of the folders `writers` it belongs to, and TAG/KEY.

    Each key gets a folder in the writer's own, TAG_KEY from PyTorch and TAG/KEY from tensorboardX, and in it only TAG.
    """
    writer = next((above for above in path.parent.parents if above in writers), None)
    if writer is None:
        return None
    below, name = path.parent.relative_to(writer).as_posix(), None
    with suppress(BrokenRecord, OSError):  # reading it will say so
        for tag in (value.tag for event in _events(path) for value in event.summary.value):
            if not below.startswith((f"{tag.replace('/', '_')}_", f"{tag}/")):
                return None
            name = f"{tag}/{below[len(tag) + 1 :]}"
    return (writer, name) if name else None


def side_by_side(histories: Sequence[History]) -> History:
    """Event files that were written at the same time as one history, with its points in the order of the clock."""
    pieces: dict[str, list[tuple[Floats, Floats, Floats]]] = {}
    for history in histories:
        for name, one in history.series.items():
            pieces.setdefault(name, []).append((one.at, one.values, history.times[name]))
    joined = {name: [np.concatenate(column) for column in zip(*parts, strict=True)] for name, parts in pieces.items()}
    clocks = [np.fmax.accumulate(times) for _, _, times in joined.values()]
    ranks = np.concatenate(clocks).argsort(kind="stable").argsort()
    orders = np.split(ranks, np.cumsum([len(clock) for clock in clocks]))
    series = {
        name: Series(at, values, order) for (name, (at, values, _)), order in zip(joined.items(), orders, strict=False)
    }
    axis = next((history.axis for history in histories if history.axis != ANY_AXIS), ANY_AXIS)
    return History(series, axis=axis, notes=[note for history in histories for note in history.notes])


def _is_on_another_axis(tag: str, tags: dict[str, Any]) -> bool:
    """rsl_rl and rl_games write some curves again, over seconds and over frames."""
    stem, _, ending = tag.rpartition("/")
    is_repeated = stem in tags or f"{stem}/iter" in tags
    return is_repeated and (ending == "time" or (ending in ("step", "frame") and f"{stem}/iter" in tags))


def _scalar(value: Any) -> float | None:
    """TensorFlow 2, and PyTorch with new_style, write a scalar as a tensor."""
    if value.HasField("simple_value"):
        return float(value.simple_value)
    tensor = value.tensor
    if tensor.dtype not in _NUMBER_TYPES or any(axis.size != 1 for axis in tensor.tensor_shape.dim):
        return None
    from tensorboard.util.tensor_util import make_ndarray

    try:
        return float(make_ndarray(tensor).item())
    except (ValueError, TypeError, OverflowError):
        return None


def _events(path: Path) -> Iterator[Any]:
    """TensorBoard's own loader stops at damage without a word, and computes checksums in Python."""
    try:
        from google_crc32c import value as crc32c
        from tensorboard.compat.proto.event_pb2 import Event
    except ImportError:
        raise RewardError(
            "reading it needs TensorBoard. In the Reward Desk folder, run: pip install '.[tensorboard]'.",
            code="missing-extra",
        ) from None
    from google.protobuf.message import DecodeError

    def masked(data: bytes) -> int:
        crc: int = crc32c(data)
        return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF

    size, offset = path.stat().st_size, 0
    with path.open("rb") as file:
        while offset < size:
            header = file.read(_HEADER.size)
            if len(header) < _HEADER.size:
                raise BrokenRecord(offset, is_cut_short=True)
            length, checksum = _HEADER.unpack(header)
            if masked(header[:8]) != checksum:
                raise BrokenRecord(offset)
            end = offset + _HEADER.size + length + 4
            if end > size:
                raise BrokenRecord(offset, is_cut_short=True)
            data = file.read(length)
            if masked(data) != int.from_bytes(file.read(4), "little"):
                raise BrokenRecord(offset)
            try:
                yield Event.FromString(data)
            except DecodeError:
                raise BrokenRecord(offset) from None
            offset = end
