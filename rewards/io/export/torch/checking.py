"""Run an exported torch module on recorded episodes, as a batched simulator would."""

from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.code.episodes import FLAG_NAMES
from rewards.core.code.running import FAULTS
from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.run import Run
from rewards.io.export.torch.functions import INSTEAD

_TRIED_ROWS = 24  # that a function is given together, and then one by one


def pay_in_batches(module: ModuleType, sample: Run, *, in_run_order: bool) -> dict[str, Floats]:
    """What each term pays on each row of `sample`, with an environment for each episode, or just one in run order."""
    import torch

    columns = {"": torch.zeros(len(sample.store), dtype=torch.float64)}  # the precision, if no float is read
    for column in module.SIGNALS:
        if (values := sample.values(column)) is not None:
            columns[column] = torch.tensor(_as_recorded(values, column, sample))
    first, last = torch.tensor(sample.layout.first), torch.tensor(sample.layout.last)
    if hasattr(module, "on_environments"):
        _check_functions(module, columns, first, last)

    state: dict[object, object] = {}
    paid: dict[str, Floats] = {}
    for rows in np.arange(len(sample.store))[:, None] if in_run_order else _side_by_side(sample):
        signals = {column: values[rows] for column, values in columns.items()}
        for term, amounts in module.reward_terms(signals, state, first[rows], last[rows]).items():
            paid.setdefault(term, np.zeros(len(sample.store)))[rows] = amounts.numpy()
    return paid


def _side_by_side(sample: Run) -> Ints:
    """The row for each step and environment. One whose episode has ended plays the next, so resets are staggered."""
    steps = np.arange(sample.layout.lengths.max())[:, None]
    rows: Ints = (sample.layout.first_rows + steps) % len(sample.store)
    return rows


def _as_recorded(values: Floats, column: str, sample: Run) -> Any:
    """Flags as bools and ids as ints, as a simulator has them."""
    kind = sample.steps.schema.field(column).type if column in sample.steps.column_names else pa.float64()
    if (pa.types.is_boolean(kind) or column in FLAG_NAMES) and np.isin(values, (0, 1)).all():
        return values.astype(bool)
    return values.astype(np.int64) if pa.types.is_integer(kind) and np.isfinite(values).all() else values


def _check_functions(module: ModuleType, columns: dict[str, Any], first: Any, last: Any) -> None:
    """Raise unless each of the user's functions pays a row the same among others as alone."""
    import torch

    calls: list[tuple[str, dict[str, Any]]] = []

    def noted(batch: Any, name: str, arguments: dict[str, Any]) -> Any:
        calls.append((name, arguments))
        return batch.number(0).expand(batch.size)

    rows = np.linspace(0, len(first) - 1, _TRIED_ROWS).astype(int)
    real_call = module.on_environments
    vars(module)["on_environments"] = noted
    module.reward_terms({column: values[rows] for column, values in columns.items()}, {}, first[rows], last[rows])
    vars(module)["on_environments"] = real_call

    rng = np.random.default_rng(0)
    for name, arguments in calls:
        varying = {key: it for key, it in arguments.items() if torch.is_tensor(it) and it.shape[:1] == (_TRIED_ROWS,)}
        scrambled = {key: torch.tensor(_scrambled(it.numpy(), rng)) for key, it in varying.items()}
        for given in (varying, scrambled):
            if not _pays_rows_alone(module.your_function(name), arguments, given):
                raise RewardError(
                    f"{name}() can't be given environments in place of an episode's steps: what it pays for one step "
                    f"depends on others. In a formula, prev, since and cumsum remember earlier steps. {INSTEAD}",
                    code="unsupported",
                )


def _scrambled(values: Any, rng: np.random.Generator) -> Any:
    """Other values of the same type. They set off what seldom happens in a recording, such as a fall."""
    if values.dtype == bool:
        return rng.random(values.shape) < 0.5
    if values.dtype.kind == "i":
        return rng.integers(values.min(), max(values.max(), 1), values.shape, endpoint=True)
    far = rng.normal(size=values.shape) * 10.0 ** rng.integers(-1, 4, values.shape)
    return np.choose(rng.integers(4, size=values.shape), [values, np.zeros_like(values), np.ones_like(values), far])


def _pays_rows_alone(function: Any, arguments: dict[str, Any], varying: dict[str, Any]) -> bool:
    import torch

    def pay(rows: slice) -> Floats:
        result = function(**{**arguments, **{key: values[rows].clone() for key, values in varying.items()}})
        amounts: Floats = torch.as_tensor(result).detach().double().numpy().reshape(-1)
        return amounts

    try:
        together = pay(slice(None))
    except FAULTS:  # it refuses made-up values; if it refuses recorded ones, the check that follows says why
        return True
    try:
        alone = np.concatenate([pay(slice(row, row + 1)) for row in range(_TRIED_ROWS)])
    except FAULTS:
        return False
    return together.shape == alone.shape and np.allclose(together, alone, rtol=1e-4, atol=1e-6, equal_nan=True)
