"""Run an exported torch module on recorded episodes, as a batched simulator would."""

from types import ModuleType

import numpy as np

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.run import Run


def pay_in_batches(module: ModuleType, sample: Run, *, in_run_order: bool) -> dict[str, Floats]:
    """What each term pays on each row of `sample`, with an environment for each episode, or just one in run order."""
    import torch

    rows = np.arange(len(sample.store))[:, None] if in_run_order else _side_by_side(sample)
    columns = {"": torch.zeros(len(sample.store), dtype=torch.float64)}  # the precision, if no signal is read
    for column in module.SIGNALS:
        if (values := sample.values(column)) is not None:
            columns[column] = torch.tensor(values, dtype=torch.float64)
    first, last = torch.tensor(sample.layout.first), torch.tensor(sample.layout.last)

    state: dict[object, object] = {}
    paid: dict[str, Floats] = {}
    for batch in rows:
        signals = {column: values[batch] for column, values in columns.items()}
        for term, amounts in module.reward_terms(signals, state, first[batch], last[batch]).items():
            paid.setdefault(term, np.zeros(len(sample.store)))[batch] = amounts.numpy()
    return paid


def _side_by_side(sample: Run) -> Ints:
    """The row for each step and environment. One whose episode has ended plays the next, so resets are staggered."""
    steps = np.arange(sample.layout.lengths.max())[:, None]
    rows: Ints = (sample.layout.first_rows + steps) % len(sample.store)
    return rows
