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
    """Weights by column, and an advantage rule, that together give the stored advantages."""

    weights: dict[str, float]
    rule: str
    scaled: bool  # whether their overall size is known too, and not only their ratios


def recover(
    table: pd.DataFrame, groups: Ints, stored: Floats, model: Model, rescale: Callable[[dict[str, float]], float | None]
) -> Recovered | None:
    """The weights and rule with which `model` gives the `stored` advantages; None if there are none.

    `table` has the candidate columns, and `groups` each row's group. `rescale` gives the factor that other evidence
    puts on some weights, if there is any.
    """
    # GDPO normalises each column within its group before weighting it. The other rules weight the columns as they are.
    for rules, normalised in ((("group", "none", "batch"), False), (("gdpo",), True)):
        ratios = _ratios(table, groups, stored, normalised=normalised)
        if not ratios:
            continue
        for rule in rules:
            factor = rescale(ratios)
            if rule == "none":  # these advantages are not divided by anything, so they show the size
                advantages = model(ratios, rule)
                factor = float(stored @ advantages / (advantages @ advantages))
            sizes = [factor] if factor else _likely_sizes(ratios, model, rule, stored)
            weights = _shortest_weights(ratios, sizes, model, rule, stored)
            if weights is not None:
                return Recovered(weights, rule, scaled=factor is not None)
    return None


def _ratios(table: pd.DataFrame, groups: Ints, stored: Floats, *, normalised: bool) -> dict[str, float]:
    """In each group the weighted sum, less its mean, is a multiple of the advantages. Solve that for the weights.

    The largest comes out as 1 or -1. The result is empty unless there is just one solution.
    """
    if normalised:
        table = _centred(table, groups) / (table.groupby(groups).transform("std") + EPSILON)
    usable = (stored != 0) | table.notna().all(axis=1).to_numpy()  # an unscorable completion says nothing
    groups = groups[usable]
    table = _centred(table[usable].fillna(0.0), groups)
    target = pd.Series(stored[usable], table.index)
    target = target - target.groupby(groups).transform("mean")
    norms = np.sqrt((table**2).sum())
    table = (table / norms).loc[:, norms > 1e-9]
    direction = _null_direction(_without_multiples_of(target, table, groups))
    if direction is None:
        return {}
    direction = direction * np.sign(target @ table.to_numpy() @ direction)
    weights = {
        name: value / norms[name] for name, value in zip(table.columns, direction, strict=True) if abs(value) > 1e-4
    }
    largest = max(map(abs, weights.values()))
    return {name: float(value / largest) for name, value in weights.items()}


def _centred(table: pd.DataFrame, groups: Ints) -> pd.DataFrame:
    return table - table.groupby(groups).transform("mean")


def _without_multiples_of(target: "pd.Series[float]", table: pd.DataFrame, groups: Ints) -> pd.DataFrame:
    """What is left of each column when, in each group, its projection on `target` is taken out."""
    unit = (target / np.sqrt((target**2).groupby(groups).transform("sum"))).fillna(0.0)
    along = table.mul(unit, axis=0).groupby(groups).transform("sum")
    return table - along.mul(unit, axis=0)


def _null_direction(table: pd.DataFrame) -> Floats | None:
    """The unit vector of weights with which the columns cancel, if there is just one, up to its sign."""
    rows, columns = table.shape
    if columns == 0 or rows < columns:
        return None
    _, singular, directions = np.linalg.svd(table.to_numpy(), full_matrices=False)
    nothing_fits = singular[-1] > 1e-3
    too_much_fits = len(singular) > 1 and singular[-2] < 1e-3  # as in groups of two
    if nothing_fits or too_much_fits:
        return None
    return np.asarray(directions[-1])


def _likely_sizes(ratios: dict[str, float], model: Model, rule: str, stored: Floats) -> list[float]:
    """Two factors to try on `ratios`, the likelier first.

    Dividing by the spread hides the size, but for the trace left by the `EPSILON` that is added to the spread.
    TRL's default weight is 1, so first comes the size nearest to that trace at which some weight is 1 or -1.
    """
    from scipy.optimize import minimize_scalar

    def error(exponent: float) -> float:
        weights = {name: ratio * 10**exponent for name, ratio in ratios.items()}
        return float(np.abs(model(weights, rule) - stored).sum())

    traced = 10 ** float(minimize_scalar(error, bounds=(-3, 3), method="bounded").x)
    with_a_weight_of_one = [1 / abs(ratio) for ratio in ratios.values()]
    return [min(with_a_weight_of_one, key=lambda size: abs(np.log(size / traced))), traced]


def _shortest_weights(
    ratios: dict[str, float], sizes: list[float], model: Model, rule: str, stored: Floats
) -> dict[str, float] | None:
    """`ratios` times one of `sizes`, with the fewest digits that give the stored advantages; None if none do."""
    for digits in range(1, 7):
        for size in sizes:
            weights = {name: float(f"{ratio * size:.{digits}g}") for name, ratio in ratios.items()}
            hardly_rounded = all(abs(weights[name] / (ratios[name] * size) - 1) < 0.02 for name in ratios)
            if hardly_rounded and np.abs(model(weights, rule) - stored).max() <= TOLERANCE:
                return weights
    return None
