"""The weights of a total that is known to be a weighted sum, where only one set of them gives it."""

from collections.abc import Mapping

import numpy as np

from rewards.core.formula.arrays import Floats


@np.errstate(all="ignore")
def only_exact_weights(columns: Mapping[str, Floats], total: Floats, spare: int) -> dict[str, float] | None:
    """The weights, less those of 0, with which the columns add up to `total`; None unless there is just one such set.

    A blank counts as 0. There must be `spare` more distinct rows than weights.

    >>> only_exact_weights({"a": np.array([1.0, 0, 1]), "b": np.array([0.0, 1, 1])}, np.array([2, 0.5, 2.5]), 1)
    {'a': 2.0, 'b': 0.5}
    """
    known = np.isfinite(total)
    filled = {name: np.where(np.isfinite(values), values, 0)[known] for name, values in columns.items()}
    filled = {name: values for name, values in filled.items() if values.any()}
    if not filled:
        return None
    matrix = np.column_stack(list(filled.values()))
    sizes = np.abs(matrix).max(axis=0)
    solution, _, rank, _ = np.linalg.lstsq(matrix / sizes, total[known], rcond=1e-8)
    if rank < len(filled) or len(np.unique(matrix, axis=0)) < len(filled) + spare:
        return None
    solution[np.abs(solution) < 1e-6 * np.abs(solution).max()] = 0
    for digits in (5, 12):
        weights = np.array([float(f"{weight:.{digits}g}") for weight in solution / sizes])
        if np.allclose(matrix @ weights, total[known], rtol=1e-7, atol=1e-9):
            return {name: weight for name, weight in zip(filled, weights.tolist(), strict=True) if weight} or None
    return None
