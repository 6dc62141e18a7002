"""The rows of some environments, out of arrays and tensors whose first axis is the environment.

Each recorded row takes some tens of microseconds. A value that all environments share, such as one in Isaac Lab's
extras["log"], is never inferred as a term.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.io.infer.names import REWARD_NAME
from rewards.io.record.signals import Drop, as_array, why_too_large, widened

_DEEPEST = 8


@dataclass(slots=True)
class _Rows:
    """A value for each chosen environment."""

    values: Any


class Selection:
    """Some of a batch's `count` environments.

    Their rows are picked on each tensor's own device, and cross to the CPU in one copy for each device. So a step
    waits for a GPU once, however many signals it has. `shared` gathers the paths of values that all environments share.
    """

    def __init__(self, count: int, chosen: Sequence[int], drop: Drop) -> None:
        self.count = count
        self.chosen = list(chosen)
        self.shared: set[str] = set()
        self._drop = drop
        self._indices: dict[Any, Any] = {}  # `chosen` as a tensor, by device

    def rows(self, batches: Sequence[tuple[str, Any]]) -> list[list[Any]]:
        """For each chosen environment, its share of each of `batches`, which are named for messages.

        A batch is an array, a tensor or a list, or a dict or tuple of them. A lone number or text goes to every row.

        >>> Selection(3, [0, 2], print).rows([("reward", np.array([1, 2, 3])), ("", {"log": {"level": 5}})])
        [[1, {'log': {'level': 5}}], [3, {'log': {'level': 5}}]]
        """
        tensors: dict[Any, list[_Rows]] = {}  # by device
        picked = [self._pick(name, batch, tensors, 0) for name, batch in batches]
        for on_device in tensors.values():
            _fetch(on_device)
        return [[_row(tree, position) for tree in picked] for position in range(len(self.chosen))]

    def _pick(self, path: str, value: Any, tensors: dict[Any, list[_Rows]], depth: int) -> Any:
        """`value` with `_Rows` for its leaves. Those that hold a tensor are added to `tensors`."""
        try:
            if isinstance(value, Mapping) and depth < _DEEPEST:
                prefix = f"{path}/" if path else ""
                return {key: self._pick(f"{prefix}{key}", item, tensors, depth + 1) for key, item in value.items()}
            if _is_tuple_of_batches(value):
                return tuple(self._pick(f"{path}_{at}", item, tensors, depth + 1) for at, item in enumerate(value))
            if isinstance(value, list | tuple) and len(value) == self.count:
                return _Rows([value[index] for index in self.chosen])
            if isinstance(value, list | tuple):
                self._drop(path, self._why_no_batch(len(value)))
                return None
            if hasattr(value, "shape"):
                return self._pick_array(path, value, tensors)
        except Exception as error:
            self._drop(path, f"it can't be read as numbers ({type(error).__name__})")
            return None
        if value is not None:
            self.shared.add(path)
        return value

    def _pick_array(self, path: str, value: Any, tensors: dict[Any, list[_Rows]]) -> _Rows | None:
        first_axis = value.shape[0] if len(value.shape) else None
        if first_axis not in (self.count, 1, None):
            self._drop(path, self._why_no_batch(first_axis))
            return None
        if reason := why_too_large(tuple(value.shape[1:])):
            self._drop(path, reason)
            return None
        is_shared = first_axis != self.count
        if is_shared:
            self.shared.add(path)
            value = value if first_axis else value.reshape(1)
        if not hasattr(value, "detach"):
            return _Rows(_listed(as_array(value[np.array([0] * len(self.chosen) if is_shared else self.chosen)])))
        tensor = value.detach()
        tensor = tensor.expand(self.count, *tensor.shape[1:]).index_select(0, self._indices_on(tensor.device))
        rows = _Rows(widened(tensor))
        tensors.setdefault(tensor.device, []).append(rows)
        return rows

    def _indices_on(self, device: Any) -> Any:
        if device not in self._indices:
            import torch  # the caller has loaded it

            self._indices[device] = torch.tensor(self.chosen, device=device)
        return self._indices[device]

    def _why_no_batch(self, length: int | None) -> str:
        return f"its first axis has {length:,} entries, not one for each of the {self.count:,} environments"


def row_of(batch: Any, index: int) -> Any:
    """One environment's share of a vector environment's observations or actions."""
    if isinstance(batch, np.ndarray):
        return batch[index]
    if isinstance(batch, Mapping):
        return {key: row_of(member, index) for key, member in batch.items()}
    if _is_tuple_of_batches(batch):
        return tuple(row_of(member, index) for member in batch)
    return None if batch is None else batch[index]


def with_lone_elements(signals: Any) -> Any:
    """A row's signals, with an array `x` of one element as `x_0`. As `x` it would be a number, and lose its axis.

    The reward's parts are numbers all the same, and keep their names.

    >>> with_lone_elements({"height": np.array([0.5]), "speed": 2.0, "rew_speed": np.array([1.0])})
    {'height_0': 0.5, 'speed': 2.0, 'rew_speed': array([1.])}
    """
    if type(signals) is not dict:
        return signals
    kept = {}
    for name, value in signals.items():
        if type(value) not in (dict, np.ndarray) or REWARD_NAME.search(str(name)):
            kept[name] = value
        elif type(value) is np.ndarray and value.shape == (1,):
            kept[f"{name}_0"] = value.item()
        else:
            kept[name] = with_lone_elements(value)
    return kept


def _is_tuple_of_batches(value: Any) -> bool:
    """A Tuple space is batched as a tuple of arrays, and a Text space as a tuple of texts."""
    return isinstance(value, tuple) and all(
        isinstance(member, Mapping | tuple) or len(getattr(member, "shape", ())) for member in value
    )


def _fetch(on_device: list[_Rows]) -> None:
    """Put NumPy's values in place of tensors on one device, with a single copy of all their bytes."""
    import torch

    tensors = [rows.values for rows in on_device]
    data = torch.cat([tensor.reshape(-1).view(torch.uint8) for tensor in tensors]).cpu().numpy()
    start = 0
    for rows, tensor in zip(on_device, tensors, strict=True):
        dtype = np.dtype(str(tensor.dtype).removeprefix("torch."))
        rows.values = _listed(np.frombuffer(data, dtype, tensor.numel(), start).reshape(tensor.shape))
        start += tensor.nbytes


def _listed(rows: np.ndarray[Any, Any]) -> Any:
    return rows.tolist() if rows.ndim == 1 else rows


def _row(tree: Any, position: int) -> Any:
    if type(tree) is _Rows:
        return tree.values[position]
    if type(tree) is dict:
        return {key: _row(member, position) for key, member in tree.items()}
    return tuple(_row(member, position) for member in tree) if type(tree) is tuple else tree
