"""Recover a GRPO trainer's reward weights and advantage rule from the advantages that it stored."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.scoring.advantages import EPSILON

TOLERANCE = 1e-4  # advantages are stored in single precision
Model = Callable[[dict[str, float], str], Floats]  # weights and a rule, to advantages


@dataclass(frozen=True)
class Recovered:
    weights: dict[str, float]
    rule: str
    scaled: bool  # whether their overall size is known too, and not only their ratios


def recover(
    table: pd.DataFrame, groups: Ints, stored: Floats, model: Model, rescale: Callable[[dict[str, float]], float | None]
) -> Recovered | None:
    """`table` has the candidate columns. `rescale` gives the factor that other evidence puts on some weights."""
    for rules, normalised in ((("group", "none", "batch"), False), (("gdpo",), True)):
        ratios = _ratios(table, groups, stored, normalised=normalised)
        for rule in rules if ratios else ():
            factor = rescale(ratios)
            if rule == "none":
                factor = float(stored @ (paid := model(ratios, rule)) / (paid @ paid))
            sizes = [factor] if factor else _likely_sizes(ratios, lambda it, rule=rule: model(it, rule), stored)  # type: ignore[misc]
            for digits in range(1, 7):
                for size in sizes:
                    weights = {name: float(f"{value * size:.{digits}g}") for name, value in ratios.items()}
                    close = all(abs(weights[name] / (ratios[name] * size) - 1) < 0.02 for name in ratios)
                    if close and np.abs(model(weights, rule) - stored).max() <= TOLERANCE:
                        return Recovered(weights, rule, factor is not None)
    return None


def _ratios(table: pd.DataFrame, groups: Ints, stored: Floats, *, normalised: bool) -> dict[str, float]:
    """In each group the weighted sum, less its mean, is a multiple of the advantages. Solve that for the weights."""
    if normalised:
        by_group = table.groupby(groups)
        table = (table - by_group.transform("mean")) / (by_group.transform("std") + EPSILON)
    usable = (stored != 0) | table.notna().all(axis=1).to_numpy()  # an unscorable completion says nothing
    table, groups = table[usable].fillna(0.0), groups[usable]
    target = pd.Series(stored[usable], table.index)
    table, target = table - table.groupby(groups).transform("mean"), target - target.groupby(groups).transform("mean")
    size = np.sqrt((table**2).sum())
    table = (table / size).loc[:, size > 1e-9]
    unit = (target / np.sqrt((target**2).groupby(groups).transform("sum"))).fillna(0.0)
    rest = table - table.mul(unit, axis=0).groupby(groups).transform("sum").mul(unit, axis=0)
    if not rest.shape[1] or len(rest) < rest.shape[1]:
        return {}
    _, singular, directions = np.linalg.svd(rest.to_numpy(), full_matrices=False)
    if singular[-1] > 1e-3 or (len(singular) > 1 and singular[-2] < 1e-3):
        return {}  # nothing fits, or too much does, as in groups of two
    direction = directions[-1] * np.sign(target @ table.to_numpy() @ directions[-1])
    weights = {
        name: value / size[name] for name, value in zip(table.columns, direction, strict=True) if abs(value) > 1e-4
    }
    largest = max(map(abs, weights.values()))
    return {name: float(value / largest) for name, value in weights.items()}


def _likely_sizes(ratios: dict[str, float], model: Callable[[dict[str, float]], Floats], stored: Floats) -> list[float]:
    """Scaling hides the size, but for the trace that the 1e-4 leaves. TRL's default weight is 1, so try that first."""
    from scipy.optimize import minimize_scalar

    def miss(exponent: float) -> float:
        return float(np.abs(model({name: it * 10**exponent for name, it in ratios.items()}) - stored).sum())

    traced = 10 ** float(minimize_scalar(miss, bounds=(-3, 3), method="bounded").x)
    ones = sorted((1 / abs(it) for it in ratios.values()), key=lambda size: abs(np.log(size / traced)))
    return [ones[0], traced]
