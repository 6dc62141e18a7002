"""Observations and actions, held until they are written. Most are arrays of one shape, which are held as bytes.

Bytes take a fraction of the time that arrays do, both to copy on each step and to join into a column.
"""

from collections.abc import Sequence
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewards.io.record.signals import Drop, snapshot


class Packer:
    """Copies the values of the signal `name`. The first array that it gets sets the usual shape and type."""

    def __init__(self, name: str, drop: Drop, is_kept: bool) -> None:
        self.name = name
        self._drop = drop
        self.is_kept = is_kept
        self._dtype: np.dtype[Any] | None = None
        self._shape: tuple[int, ...] = ()

    def pack(self, value: Any) -> Any:
        """A copy of `value`, for `unpack`: its bytes if it is a usual array, and else its `snapshot`."""
        if type(value) is np.ndarray and value.dtype is self._dtype and value.shape == self._shape:
            return value.tobytes()
        copy = snapshot(self.name, value, self._drop) if self.is_kept else None
        if type(copy) is not np.ndarray:
            return copy
        if self._dtype is None:
            self._dtype, self._shape = copy.dtype, copy.shape
        return copy.tobytes() if (copy.dtype, copy.shape) == (self._dtype, self._shape) else copy

    def unpack(self, packed: Sequence[Any], kinds: set[type]) -> NDArray[Any] | Sequence[Any]:
        """One array with a row for each of `packed` if all are usual, else their snapshots. `kinds` is their types."""
        if kinds == {bytes, NoneType} and self._dtype is not None and self._dtype.kind == "f":
            missing = np.full(self._shape, np.nan, self._dtype).tobytes()
            packed, kinds = [item or missing for item in packed], {bytes}
        if kinds == {bytes}:
            return np.frombuffer(b"".join(packed), self._dtype).reshape(len(packed), *self._shape)
        if bytes not in kinds:
            return packed
        return [
            np.frombuffer(item, self._dtype).reshape(self._shape) if type(item) is bytes else item for item in packed
        ]
