"""The steps that the audit reads: those of `run.sample()`, one episode after another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rewards.analysis.audit.finding import Evidence, step_number
from rewards.analysis.contents import needs_whole_run
from rewards.core.formula.arrays import Flags, Floats, Ints, evaluate
from rewards.core.formula.nodes import Node
from rewards.core.run.run import Run

MOST_EVIDENCE = 3  # steps shown for one finding
SKETCH_BINS = 128


@dataclass(frozen=True, eq=False)
class SampledSteps:
    """Some whole episodes of a run, as `Rows` that formulas can be evaluated on.

    A place is an index into the arrays that `values` gives. Each episode's places are consecutive, even where the
    run's rows interleave. Columns are read past the run's cache, so that an audit does not push out what the sliders
    need.
    """

    run: Run
    episodes: Ints  # their positions in the run, ascending

    @classmethod
    def of(cls, run: Run) -> SampledSteps:
        """All of a run's picked episodes."""
        return cls(run, np.flatnonzero(run.picked))

    def thinned(self, most: int) -> SampledSteps:
        """Randomly chosen episodes with about `most` steps in all; the same ones every time."""
        if len(self) <= most:
            return self
        shuffled = np.random.default_rng(0).permutation(len(self.episodes))
        count = int(np.searchsorted(np.cumsum(self.lengths[shuffled]), most)) + 1
        return SampledSteps(self.run, self.episodes[np.sort(shuffled[:count])])

    def values(self, roots: Sequence[Node], knobs: Mapping[str, float]) -> Iterator[Floats]:
        """For each of the formulas `roots`, its one number at every place."""
        return (values.reshape(len(self)) for values in self.elements(roots, knobs))

    def elements(self, roots: Sequence[Node], knobs: Mapping[str, float]) -> Iterator[Floats]:
        """For each of the formulas `roots`, its number or array at every place, as places × elements."""
        if needs_whole_run(roots):
            rows = slice(None) if self.in_run_order else self.rows
            return (values[rows].reshape(len(self), -1) for values in evaluate(roots, knobs, self.run.rows()))
        return (values.reshape(len(self), -1) for values in evaluate(roots, knobs, self))

    def value(self, root: Node, knobs: Mapping[str, float]) -> Floats:
        """One formula's value at every place."""
        return next(self.values([root], knobs))

    def at(self, place: int) -> Evidence:
        """The episode, agent and step at a place."""
        row = int(self.rows[place])
        ids = {key: self.run.steps[key][row].as_py() for key in self.run.keys}
        return Evidence(ids["episode"], ids.get("agent"), step_number(self.run.steps["step"][row].as_py()))

    def strongest(self, strength: Floats | Flags) -> list[Evidence]:
        """The few steps where `strength`, given for every place, is highest and above zero; no two from one episode."""
        values = np.nan_to_num(np.asarray(strength, dtype=np.float64))
        peaks = np.maximum.reduceat(values, self.starts[:-1])
        evidence = []
        for episode in np.argsort(-peaks, kind="stable")[:MOST_EVIDENCE]:
            if peaks[episode] > 0:
                start, stop = self.starts[episode], self.starts[episode + 1]
                evidence.append(self.at(start + values[start:stop].argmax()))
        return evidence

    @cached_property
    def lengths(self) -> Ints:
        """Each episode's number of steps."""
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
        """For each place, how many steps of its episode came before."""
        return np.asarray(np.arange(len(self)) - self.starts[self.episode_of])

    @cached_property
    def rows(self) -> Ints:
        """For each place, its row in the run's table."""
        layout = self.run.layout
        return np.asarray(layout.order[layout.starts[self.episodes][self.episode_of] + self.position])

    @cached_property
    def in_run_order(self) -> bool:
        """Whether the places are all of the run's rows, as they stand."""
        return np.array_equal(self.rows, np.arange(len(self.run.steps)))

    @cached_property
    def first(self) -> Flags:
        return np.asarray(self.position == 0)

    @cached_property
    def last(self) -> Flags:
        return np.roll(self.first, -1)

    @cached_property
    def previous(self) -> Ints:
        """For each place, the one before it; itself at the start of an episode."""
        return np.arange(len(self)) - ~self.first

    @cached_property
    def sketch_hash(self) -> tuple[Ints, Floats, Floats]:
        """For count sketches: a random bin for each place, a random sign for each, and each bin's sum of signs."""
        drawn = np.random.default_rng(0).integers(2 * SKETCH_BINS, size=len(self))
        bins = drawn // 2
        signs = drawn % 2 * 2.0 - 1
        return bins, signs, np.asarray(np.bincount(bins, signs, SKETCH_BINS), dtype=np.float64)

    def numbers(self, column: str) -> Floats | None:
        """A recorded column at every place; None if the run lacks it."""
        values = self.run.numbers(column)
        if values is None or self.in_run_order:
            return values
        return values[self.rows]

    def stored(self, name: str) -> Any:
        """A signal of any kind at every place; None if the run lacks it."""
        values = self.run.rows().stored(name)
        if values is None or self.in_run_order:
            return values
        return values[self.rows] if isinstance(values, np.ndarray) else values.take(self.rows)

    def called(self, item: Node, knobs: Mapping[str, float]) -> Floats:
        """A call of a user's function at every place."""
        return self.run.store.called(item, knobs).values[self.rows]

    @property
    def shuffled(self) -> None:
        return None

    def __len__(self) -> int:
        return int(self.starts[-1])
