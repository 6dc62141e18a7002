"""Recover a trainer's reward weights and advantage rule from the advantages that it stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.scoring.advantages import EPSILON, UNSCALED

TOLERANCE = 1e-4  # advantages are stored in single precision
_NEAR = 0.02  # weights that differ by a smaller share count as the same

Weights = dict[str, float]  # by column
Model = Callable[[Weights, str], Floats]  # weights and a rule, to advantages


@dataclass(frozen=True)
class Recovered:
    """Weights, and an advantage rule, that together give the stored advantages."""

    weights: Weights
    rule: str
    scale_from: str | None  # what proves their overall size. None if only their ratios are proved


@dataclass(frozen=True)
class AdvantageFit:
    """The stored advantages of some whole groups, and the columns that may have been paid."""

    table: pd.DataFrame
    groups: Ints
    stored: Floats
    model: Model

    def confirm(self, weights: Weights, rules: Sequence[str], source: str) -> list[Recovered]:
        """`weights`, which come from `source`, with each of `rules` under which they give the stored advantages."""
        return [Recovered(weights, rule, source) for rule in rules if self._fits(weights, rule)]

    def recover(self, rules: Sequence[str], rescale: Callable[[Weights], tuple[float, str] | None]) -> list[Recovered]:
        """Each of `rules` for which some weights give the stored advantages, those with the plainest weights first.

        `rescale` gives the factor that other evidence puts on some weights, and its name, if there is any.
        """
        # GDPO normalises each column in its group before weighting it. The other rules weight the columns as they are.
        plain = _ratios(self.table, self.groups, self.stored, normalised=False)
        found: list[Recovered] = []
        for rule in rules:
            if rule == "gdpo":
                ratios = _ratios(self.table, self.groups, self.stored, normalised=True)
            else:
                ratios = plain or (self._regressed() if rule in UNSCALED else {})
            if ratios and (recovered := self._sized(ratios, rule, rescale(ratios))):
                found.append(recovered)
        return sorted(found, key=lambda recovered: sum(map(_digits, recovered.weights.values())))

    def _sized(self, ratios: Weights, rule: str, evidence: tuple[float, str] | None) -> Recovered | None:
        if evidence:
            factor, source = evidence
        elif rule in UNSCALED:  # these advantages are not divided by anything, so they show the size
            advantages = self.model(ratios, rule)
            factor, source = float(self.stored @ advantages / (advantages @ advantages)), "the advantages"
        else:
            return self._traced(ratios, rule)
        weights = next(self._rounded(ratios, [factor], rule), None)
        return Recovered(weights, rule, source) if weights else None

    def _traced(self, ratios: Weights, rule: str) -> Recovered | None:
        """Dividing by the spread hides the size, but for the trace left by the `EPSILON` that is added to the spread.

        Where the file has too few digits to show that, TRL's default of 1 is preferred for one of the weights.
        """
        from scipy.optimize import minimize_scalar

        def error(weights: Weights, factor: float = 1) -> float:
            scaled = {name: weight * factor for name, weight in weights.items()}
            return float(np.abs(self.model(scaled, rule) - self.stored).sum())

        if min(error(ratios, size) for size in (0.01, 1)) > 0.1 * np.abs(self.stored).sum():
            return None
        traced = 10 ** float(minimize_scalar(lambda it: error(ratios, 10**it), bounds=(-3, 3), method="bounded").x)
        for weights in self._rounded(ratios, [traced], rule):
            if 2 * error(weights) < min(error(weights, 1 - _NEAR), error(weights, 1 + _NEAR)):
                return Recovered(weights, rule, "the advantages' last digits")
        with_a_one = min((1 / abs(ratio) for ratio in ratios.values()), key=lambda size: abs(np.log(size / traced)))
        closest = next(self._rounded(ratios, [with_a_one, traced], rule), None)
        return Recovered(closest, rule, None) if closest else None

    def _rounded(self, ratios: Weights, sizes: list[float], rule: str) -> Iterator[Weights]:
        """`ratios` times one of `sizes`, in each rounding that gives the stored advantages, the shortest first."""
        for digits in range(1, 7):
            for size in filter(None, sizes):
                weights = {name: float(f"{ratio * size:.{digits}g}") for name, ratio in ratios.items()}
                hardly_rounded = all(abs(weights[name] / (ratios[name] * size) - 1) < _NEAR for name in ratios)
                if hardly_rounded and self._fits(weights, rule):
                    yield weights

    def _fits(self, weights: Weights, rule: str) -> bool:
        # In a flat group the trainer divides its own rounding by `EPSILON`, so there it may be further off.
        advantages = self.model(weights, rule)
        allowed = np.where(advantages == 0, 100 * TOLERANCE, TOLERANCE)
        return bool((np.abs(advantages - self.stored) <= allowed).all())

    def _regressed(self) -> Weights:
        """Advantages that are divided by nothing are linear in the columns, even in groups of two."""
        table = _centred(self.table.fillna(0.0), self.groups)
        table = table.loc[:, table.abs().max() > 1e-9]
        if table.empty or len(table) - len(set(self.groups)) <= table.shape[1]:
            return {}
        weights, _, rank, _ = np.linalg.lstsq(table.to_numpy(), self.stored, rcond=1e-6)
        if rank < table.shape[1]:
            return {}
        return {name: float(weight) for name, weight in zip(table.columns, weights, strict=True) if abs(weight) > 1e-5}


def _digits(weight: float) -> int:
    """How many significant digits a weight is written with."""
    return len(f"{abs(weight):.6e}".partition("e")[0].replace(".", "").rstrip("0"))


def _ratios(table: pd.DataFrame, groups: Ints, stored: Floats, *, normalised: bool) -> Weights:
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
    largest = max(map(abs, weights.values()), default=1)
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
