"""TensorBoard's event files: a series for each scalar tag."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError, listed
from rewards.core.notes import Note
from rewards.core.run.training import ANY_AXIS
from rewards.io.readers.curves.damage import BrokenRecord
from rewards.io.readers.curves.series import History, series_of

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
    others: dict[str, None] = {}
    notes = []
    try:
        for event in _events(path):
            for value in event.summary.value:
                if (scalar := _scalar(value)) is None:
                    others[value.tag] = None
                else:
                    points.append((value.tag, event.step, scalar))
    except BrokenRecord as broken:
        notes.append(broken.note(path, points[-1][1] if points else None))
    series = series_of(points)
    if repeats := [tag for tag in series if _is_on_another_axis(tag, series)]:
        notes.append(Note("curves-left-out", f"Left out, as repeats over another axis: {listed(repeats)}."))
    if others:
        notes.append(Note("curves-left-out", f"Left out, as they are not scalars: {listed(others, 5)}."))
    axis = next((axis for start, axis in _AXES.items() if any(tag.startswith(start) for tag in series)), ANY_AXIS)
    return History({tag: one for tag, one in series.items() if tag not in repeats}, axis=axis, notes=notes)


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
