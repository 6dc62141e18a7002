"""Columns that are named like parts of a reward, but follow from the other parts and so pay nothing further.

These are left out of a log with no total: another form of a part, as reward_dist_raw is beside reward_dist; a weighted
sum of several parts; a multiple of one under a total's name; and the parts' running total or sum to go, discounted or
not. Any other multiple of a part is added, as a time cost is beside an alive bonus.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.run.layout import Layout
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import SINGLE_PRECISION
from rewards.io.infer import names

_MOST_PARTS = 200  # whose values are compared
_MOST_CELLS = 200_000
_SPARE_ROWS = 2  # distinct ones, beyond the number of weights


class Derived(NamedTuple):
    """How a column follows from its `sources`."""

    how: Literal["another form", "a multiple", "a sum", "the running total", "the sum to go"]
    sources: list[str]


def derived_parts(run: Run, parts: list[str]) -> dict[str, Derived]:
    """Those of `parts` that follow from others, by their names or their values."""
    found = _other_forms(parts)
    parts = [name for name in parts if name not in found]
    if not 1 < len(parts) <= _MOST_PARTS:
        return found
    run = run.sample(_MOST_CELLS // len(parts))
    columns = _Columns(run, parts)
    found |= columns.drop_sums()
    return found | ({} if run.one_step else columns.drop_sums_over_time(run.layout))


def moves_like_a_running_total(values: Floats, layout: Layout, *, may_wander: bool = False) -> bool:
    """Whether it starts small in each episode, and builds up in small moves: mostly one way, unless it `may_wander`."""
    values = np.nan_to_num(values, posinf=0, neginf=0)
    moves = values - values[layout.previous]
    travelled = np.abs(moves).sum()
    return bool(
        np.count_nonzero(moves) > 5
        and np.abs(values[layout.last]).sum() >= 3 * np.abs(values[layout.first]).sum()
        and (may_wander or np.abs(layout.sums(moves)).sum() >= 0.8 * travelled)
        and travelled < 0.4 * np.abs(values).sum()
    )


def _other_forms(parts: list[str]) -> dict[str, Derived]:
    """Of one part under several names, the form that is likeliest to have been paid stays."""
    by_stem = defaultdict(list)
    for name in parts:
        if stem := names.stem_of_part(name):
            by_stem[stem].append(name)
    found: dict[str, Derived] = {}
    for forms in by_stem.values():
        paid = min(forms, key=names.distance_from_paid)
        further = [name for name in forms if names.distance_from_paid(name) > names.distance_from_paid(paid)]
        found |= {name: Derived("another form", [paid]) for name in further}
    return found


class _Columns:
    """Parts' values, of which those in `kept` are not known to follow from others. A column goes by its index."""

    def __init__(self, run: Run, parts: list[str]) -> None:
        self.names = parts
        values = np.array([run.numbers(name) for name in parts], dtype=np.float64)
        self.x = np.nan_to_num(values, posinf=0, neginf=0).clip(-1e100, 1e100)
        self.products = self.x @ self.x.T
        self.norms = np.sqrt(np.diag(self.products))
        self.units = np.array([_last_place(line) for line in self.x])
        self.kept: list[int] = []

    def drop_sums(self) -> dict[str, Derived]:
        """Keep each column in turn. Where it is a weighted sum of those before it, one of them all has to go."""
        found = {}
        for column in np.flatnonzero(self.norms).tolist():
            weights = self._weights(self.x[column], self.units[column], self.kept)
            self.kept.append(column)
            relation = {**weights, column: -1.0}
            if weights and (total := self._total_in(relation)) is not None:
                self.kept.remove(total)
                sources = [self.names[other] for other in relation if other != total]
                found[self.names[total]] = Derived("a sum" if len(sources) > 1 else "a multiple", sources)
        return found

    def drop_sums_over_time(self, layout: Layout) -> dict[str, Derived]:
        """Such a sum is some parts, plus its own value on the step before or after, which may be discounted."""
        found = {}
        for column in list(self.kept):
            for derived, beside in _neighbours(self.x[column], layout):
                weights = self._weights(beside, self.units[column], self.kept)
                own = weights.pop(column, 0.0)
                varies = any(np.ptp(self.x[other]) for other in weights)  # any count of steps is a constant's sum
                if varies and 0.99 < own < 2.01 and np.allclose(np.abs(list(weights.values())), own, rtol=0.02):
                    found[self.names[column]] = derived._replace(sources=[self.names[other] for other in weights])
                    self.kept.remove(column)
                    break
        return found

    def _weights(self, target: Floats, unit: float, among: list[int]) -> dict[int, float]:
        """Those that give `target` on every row, to within rounding. Empty if there are none, or it may be chance."""
        if not among or not target.any():
            return {}
        products, size = self.x @ target, np.linalg.norm(target)
        for _ in range(2):  # the second time, without the columns that only fit the rounding
            norms, used = self.norms[among], among
            gram = self.products[np.ix_(used, used)] / np.outer(norms, norms)
            shares = np.linalg.solve(gram + 1e-13 * np.eye(len(used)), products[used] / norms)
            if size**2 - shares @ (products[used] / norms) > (0.02 * size) ** 2:
                return {}
            weights = shares / norms
            noise = 2 * (unit + np.abs(weights) @ self.units[used]) + 1e-7 * size
            among = [column for column, share in zip(used, shares, strict=True) if abs(share) > noise] or used
        x = self.x[used]
        rounding = 0.6 * (unit + np.abs(weights) @ self.units[used])
        allowed = rounding + 4 * SINGLE_PRECISION * (np.abs(target) + np.abs(weights) @ np.abs(x))
        errors = np.abs(target - weights @ x)
        if (errors > allowed).any() or np.linalg.norm(errors) > 0.05 * np.linalg.norm(target - target.mean()):
            return {}
        is_proved = np.unique(x[:, x.any(axis=0)], axis=1).shape[1] >= len(used) + _SPARE_ROWS
        return dict(zip(used, weights.tolist(), strict=True)) if is_proved else {}

    def _total_in(self, relation: dict[int, float]) -> int | None:
        """Which column is the sum of the others. A constant fits any offset, so it counts only in an even sum."""
        likeness = {it: self._likeness_to_total(it, relation) for it in relation if np.ptp(self.x[it])}
        total = max(likeness, key=likeness.__getitem__)
        _, is_even, *_ = likeness[total]
        return total if is_even or len(likeness) == len(relation) else None

    def _likeness_to_total(self, column: int, relation: dict[int, float]) -> tuple[bool, bool, bool, int]:
        """By its name; by the others having one weight in it, but for a penalty's sign; and by coming last."""
        others = {other: -weight / relation[column] for other, weight in relation.items() if other != column}
        sizes = np.abs(list(others.values()))
        is_even = bool(np.allclose(sizes, sizes[0], rtol=0.02))
        adds_up = all(
            (weight < 0) == (names.is_cost(self.names[other]) and self.x[other].min() >= 0)
            for other, weight in others.items()
        )
        return names.may_be_total(self.names[column]), is_even, adds_up, column


def _neighbours(values: Floats, layout: Layout) -> Iterator[tuple[Derived, Floats]]:
    """Each row's value on the step before, in the episode and in the log, and on the step after. 0 if there is none."""
    later = np.flatnonzero(~layout.first)
    before, after = np.zeros_like(values), np.zeros_like(values)
    before[later] = values[layout.previous[later]]
    after[layout.previous[later]] = values[later]
    yield Derived("the running total", []), before
    yield Derived("the running total", []), np.concatenate([[0], values[:-1]])
    yield Derived("the sum to go", []), after


def _last_place(values: Floats) -> float:
    """That of numbers written with 2 to 8 decimals. Others are taken as exact."""
    decimals = next((count for count in range(1, 9) if np.array_equal(np.round(values, count), values)), 1)
    return 0.0 if decimals == 1 else 10.0**-decimals
