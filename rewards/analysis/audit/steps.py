"""The steps that the audit reads: those of `run.sample()`, one episode after another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rewards.analysis.audit.finding import Evidence
from rewards.core.formula.arrays import Flags, Floats, Ints, evaluate
from rewards.core.formula.nodes import Node, walk
from rewards.core.run.columns import as_numbers
from rewards.core.run.run import Run

MOST_EVIDENCE = 3
BINS = 128
ZERO = 1e-12  # smaller amounts are rounding


@dataclass(frozen=True, eq=False)
class SampledSteps:
    """Some whole episodes of a run. A place is an index into the arrays that `values` gives.

    It reads columns past the run's cache, so that an audit does not push out what the sliders need.
    """

    run: Run
    episodes: Ints  # ascending

    @classmethod
    def of(cls, run: Run) -> SampledSteps:
        return cls(run, np.arange(run.layout.count))

    def thinned(self, most: int) -> SampledSteps:
        """Randomly chosen episodes with about `most` steps in all; the same ones every time."""
        if len(self) <= most:
            return self
        shuffled = np.random.default_rng(0).permutation(len(self.episodes))
        count = int(np.searchsorted(np.cumsum(self.lengths[shuffled]), most)) + 1
        return SampledSteps(self.run, self.episodes[np.sort(shuffled[:count])])

    def values(self, roots: Sequence[Node], knobs: Mapping[str, float]) -> Iterator[Floats]:
        if not self.in_run_order and any(item.op == "zscore" for item in walk(roots)):  # it runs across episodes
            return (values[self.rows] for values in evaluate(roots, knobs, self.run.rows()))
        return evaluate(roots, knobs, self)

    def value(self, root: Node, knobs: Mapping[str, float]) -> Floats:
        return next(self.values([root], knobs))

    def at(self, place: int) -> Evidence:
        row = int(self.rows[place])
        ids = {key: self.run.steps[key][row].as_py() for key in self.run.keys}
        step = float(self.run.steps["step"][row].as_py())
        return Evidence(ids["episode"], ids.get("agent"), int(step) if step.is_integer() else step)

    def strongest(self, strength: Floats | Flags) -> list[Evidence]:
        """The steps where `strength` is highest and above zero, no two from one episode."""
        values = np.nan_to_num(np.asarray(strength, dtype=np.float64))
        peaks = np.maximum.reduceat(values, self.starts[:-1])
        best = [it for it in np.argsort(-peaks, kind="stable")[:MOST_EVIDENCE] if peaks[it] > 0]
        return [self.at(self.starts[it] + values[self.starts[it] : self.starts[it + 1]].argmax()) for it in best]

    @cached_property
    def lengths(self) -> Ints:
        return self.run.layout.lengths[self.episodes]

    @cached_property
    def starts(self) -> Ints:
        """Each episode's first place, and then the number of places."""
        return np.append(0, np.cumsum(self.lengths))

    @cached_property
    def episode_of(self) -> Ints:
        """For each place, an index into `episodes`."""
        return np.repeat(np.arange(len(self.episodes)), self.lengths)

    @cached_property
    def position(self) -> Ints:
        return np.asarray(np.arange(len(self)) - self.starts[self.episode_of])

    @cached_property
    def rows(self) -> Ints:
        layout = self.run.layout
        return np.asarray(layout.order[layout.starts[self.episodes][self.episode_of] + self.position])

    @cached_property
    def in_run_order(self) -> bool:
        return np.array_equal(self.rows, np.arange(len(self.run.steps)))

    @cached_property
    def first(self) -> Flags:
        return np.asarray(self.position == 0)

    @cached_property
    def last(self) -> Flags:
        return np.roll(self.first, -1)

    @cached_property
    def previous(self) -> Ints:
        return np.arange(len(self)) - ~self.first

    @cached_property
    def scatter(self) -> tuple[Ints, Floats, Floats]:
        """A random bin and sign for each place, and each bin's sum of signs."""
        drawn = np.random.default_rng(0).integers(2 * BINS, size=len(self))
        bins, signs = drawn // 2, drawn % 2 * 2.0 - 1
        return bins, signs, np.asarray(np.bincount(bins, signs, BINS), dtype=np.float64)

    def numbers(self, column: str) -> Floats | None:
        name = self.run.find(column)
        values = None if name is None else as_numbers(self.run.steps[name], name)
        return values if values is None or self.in_run_order else values[self.rows]

    def __len__(self) -> int:
        return int(self.starts[-1])
