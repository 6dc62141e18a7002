"""An environment's values as signals, named alike in a recording and when a spec is paid.

A signal is a number, a text, or an array of one or two dimensions. Arrays are copied, since an environment may reuse
its buffers. Nothing here raises over a value: what is no signal goes to `drop`, with its name and the reason.

A Discrete space gives a number. A Tuple gives an array, or observation_0 and observation_1 if its members differ. A
Dict gives observation/KEY.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewards.core.run.columns import leaf
from rewards.core.run.transitions import TRANSITION
from rewards.core.run.values import MAX_ELEMENTS
from rewards.io.tables.arrays_file import MAX_WIDTH

OBSERVATION, ACTION, NEXT_OBSERVATION, *FLAGS = TRANSITION

Drop = Callable[[str, str], None]

# The usual types of value that are kept as they are. Looking a type up here is faster than `isinstance`.
_SCALAR_TYPES = frozenset({float, int, bool, str, type(None), np.float64, np.float32, np.int64, np.int32, np.bool_})
are_scalar_types = _SCALAR_TYPES.issuperset  # true of the types of a dict's values if it needs no flattening
_DEEPEST = 8  # of dicts within dicts, which may hold themselves


def flatten(info: Mapping[Any, Any] | None, drop: Drop) -> dict[str, Any]:
    """The signals in `info` by their path. An array of one element counts as a number.

    >>> info = {"speed": np.ones(1), "costs": {"fuel": 1}, "position": (3, 4), "image": np.zeros((8, 8, 3))}
    >>> flatten(info, drop=print)
    image it has the shape 8 × 8 × 3, and an array may have 2 dimensions and 1,024 numbers
    {'speed': 1.0, 'costs/fuel': 1, 'position': array([3, 4])}
    """
    flat: dict[str, Any] = {}
    try:
        for key, value in (info if type(info) is dict else dict(() if info is None else info)).items():
            if type(value) in _SCALAR_TYPES:
                flat[str(key)] = value
            elif type(value) is np.ndarray and _is_kept_whole(value):
                flat[str(key)] = value.copy()
            else:
                _gather(str(key), value, flat, drop, keeps_shape=False)
    except Exception:
        drop("info", f"a value of type {type(info).__name__} can't be read as a dict")
    return flat


def as_reward(reward: Any, drop: Drop) -> float | NDArray[np.float64] | None:
    """A number, or a copy of a vector of several. None for None, and for anything else.

    >>> as_reward(np.array([1]), print), as_reward([1, 2], print)
    (1.0, array([1., 2.]))
    """
    if reward is None:
        return None
    with suppress(Exception):
        if type(reward) in _SCALAR_TYPES or isinstance(reward, Real):
            return float(reward)
        vector = as_array(reward).reshape(-1)
        if vector.dtype.kind != "c" and 0 < vector.size <= MAX_ELEMENTS:
            vector = vector.astype(np.float64)
            return vector if vector.size > 1 else float(vector[0])
    drop("reward", "it should be a number or a vector. Put its parts in `info`, and give each agent a step of its own")
    return None


def snapshot(name: str, value: Any, drop: Drop) -> Any:
    """An observation or action as a signal, or as a dict of signals by path if it has parts. None if nothing is left.

    >>> snapshot("action", {"arm": [0.5], "grip": 1}, drop=print)
    {'action/arm': array([0.5]), 'action/grip': 1}
    """
    if type(value) in _SCALAR_TYPES:
        return value
    flat: dict[str, Any] = {}
    _gather(name, value, flat, drop, keeps_shape=True)
    return flat.get(name, flat or None)


def outranked_by(key: str) -> str | None:
    """The name in TRANSITION that a key of `info` takes from the environment's own value, if any.

    >>> [outranked_by(key) for key in ("action", "policy/action", "action/arm", "action_cost")]
    ['action', 'action', 'action', None]
    """
    return next((name for name in (leaf(key), key.partition("/")[0]) if name in TRANSITION), None)


def why_too_large(shape: tuple[int, ...]) -> str | None:
    """Why an array of this shape is no signal. None if it is one."""
    if (len(shape) <= 2 and math.prod(shape) <= MAX_ELEMENTS) or math.prod(shape) <= 1:
        return None
    written = " × ".join(f"{length:,}" for length in shape)
    return f"it has the shape {written}, and an array may have 2 dimensions and {MAX_ELEMENTS:,} numbers"


def as_array(value: Any) -> NDArray[Any]:
    """A copy of an array, a list or a tensor, on whichever device and of whichever precision, as a NumPy array."""
    if hasattr(value, "detach"):
        value = widened(value.detach()).cpu().numpy()
    elif hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):  # CuPy
        value = value.get()
    elif isinstance(value, list | tuple) and any(hasattr(item, "detach") for item in value):
        value = [as_array(item) for item in value]
    array = np.array(value)
    return array.astype(np.float32) if array.dtype.type.__name__ == "bfloat16" else array  # JAX's


def as_flag(value: Any) -> bool:
    """An end flag as a bool. An array of them, one for each agent say, holds if all do."""
    try:
        return bool(value)
    except Exception:
        return hasattr(value, "all") and bool(value.all())


def widened(tensor: Any) -> Any:
    """A torch tensor in a precision that NumPy has too."""
    return tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor


def _gather(name: str, value: Any, flat: dict[str, Any], drop: Drop, keeps_shape: bool, depth: int = 0) -> None:
    """Put the signals of `value` in `flat`."""
    try:
        if type(value) in _SCALAR_TYPES or isinstance(value, str | np.bool_):
            flat[name] = value
        elif type(value) is np.ndarray and _is_kept_whole(value):
            flat[name] = value.copy()
        elif isinstance(value, Real | Decimal):
            flat[name] = float(value)
        elif depth == _DEEPEST:
            drop(name, "it is nested too deeply")
        elif isinstance(value, Mapping):
            for key, member in value.items():
                _gather(f"{name}/{key}", member, flat, drop, keeps_shape, depth + 1)
        elif isinstance(value, tuple) and len(value) <= MAX_WIDTH and not _is_regular(value):
            for index, member in enumerate(value):
                _gather(f"{name}_{index}", member, flat, drop, keeps_shape, depth + 1)
        elif isinstance(value, list | tuple) or hasattr(value, "shape"):
            _gather_array(name, value, flat, drop, keeps_shape)
        else:
            drop(name, f"a value of type {type(value).__name__} is no number, text or array")
    except Exception as error:
        drop(name, f"it can't be read as numbers ({type(error).__name__})")


def _gather_array(name: str, value: Any, flat: dict[str, Any], drop: Drop, keeps_shape: bool) -> None:
    # The size is looked at first, so that a picture is never copied.
    reason = why_too_large(tuple(value.shape) if hasattr(value, "shape") else (len(value),))
    if reason:
        drop(name, reason)
        return
    array = as_array(value)
    if reason := why_too_large(array.shape):
        drop(name, reason)
    elif array.size == 1 and array.dtype.kind == "U":
        flat[name] = array.item()
    elif array.dtype.kind not in "biuf":
        drop(name, "it holds something other than real numbers")
    elif array.size == 1 and not (keeps_shape and array.ndim in (1, 2)):
        flat[name] = array.item()
    elif array.size:
        flat[name] = array


def _is_kept_whole(array: NDArray[Any]) -> bool:
    """A quick test that the usual array passes."""
    return 1 < array.size <= MAX_ELEMENTS and array.ndim <= 2 and array.dtype.kind in "biuf"


def _is_regular(members: tuple[Any, ...]) -> bool:
    """Whether a tuple is an array: its members are all numbers, or all vectors of one length."""
    if any(isinstance(member, str | Mapping | None) for member in members):
        return False
    shapes = {(len(item),) if isinstance(item, list | tuple) else getattr(item, "shape", ()) for item in members}
    return len(shapes) <= 1 and all(len(shape) <= 1 for shape in shapes)
