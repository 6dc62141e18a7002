"""An environment's `info` as flat signals, named alike in a recording and when a spec is paid."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from rewards.io.tables.arrays_file import MAX_WIDTH

# The usual types of value that are kept as they are. Looking a type up here is faster than `isinstance`.
_SCALAR_TYPES = frozenset({float, int, bool, str, type(None), np.float64, np.float32, np.int64, np.int32, np.bool_})
are_scalar_types = _SCALAR_TYPES.issuperset  # true of the types of a dict's values if it needs no flattening


def flatten(info: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """The scalars in `info` by their path, and its short vectors by position. Anything else is left out.

    It copies, since an environment may reuse its buffers.

    >>> flatten({"speed": 2.0, "costs": {"fuel": 1}, "position": np.array([3, 4]), "image": np.zeros((8, 8))})
    {'speed': 2.0, 'costs/fuel': 1, 'position_0': 3, 'position_1': 4}
    """
    flat: dict[str, Any] = {}
    for key, value in info.items():
        if type(value) in _SCALAR_TYPES or isinstance(value, np.number | np.bool_ | int | float | str):
            flat[f"{prefix}{key}"] = value
        elif isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}/")
        elif isinstance(value, list | tuple):
            if len(value) <= MAX_WIDTH and all(isinstance(item, Real | np.bool_) for item in value):
                flat |= {f"{prefix}{key}_{index}": item for index, item in enumerate(value)}
        elif hasattr(value, "shape") and np.prod(value.shape) == 1:
            flat[f"{prefix}{key}"] = value.item()
        elif isinstance(value, np.ndarray) and value.ndim == 1:
            is_short_and_numeric = len(value) <= MAX_WIDTH and value.dtype.kind in "biuf"
            if is_short_and_numeric:
                flat |= {f"{prefix}{key}_{index}": item for index, item in enumerate(value.tolist())}
    return flat
