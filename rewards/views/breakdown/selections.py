"""Some of a run's episodes, and their exact means. Both are cached, so a second look costs little on any run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rewards.analysis.label_sets import LabelSets
from rewards.analysis.names import readable
from rewards.analysis.ranking import standing
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.views.drag import following


@dataclass(frozen=True, eq=False)
class EpisodeSubset:
    """Some episodes of `run`. Selections of one run with equal keys have the same episodes."""

    run: Run
    key: Hashable
    flags: Flags

    @classmethod
    def ranked(cls, run: Run) -> EpisodeSubset:
        """All the episodes that count."""
        return cls._cached(run, (), lambda: run.ranked)

    @classmethod
    def at(cls, run: Run, position: int) -> EpisodeSubset:
        """One episode."""
        flags = np.zeros(run.layout.count, dtype=bool)
        flags[position] = True
        return cls(run, position, flags)

    @classmethod
    def _cached(cls, run: Run, key: Hashable, flags: Callable[[], Flags]) -> EpisodeSubset:
        # A flag, a position and a code for each episode.
        return run.cached(("selection", key), lambda: cls(run, key, flags()), lambda made: 17 * len(made.flags))

    def having(self, label: str, values: Sequence[str]) -> EpisodeSubset:
        """Those of these episodes whose `label` is one of `values`."""

        def flags() -> Flags:
            codes, names = label_codes(self.run, label)
            return np.asarray(self.flags & names.isin(values)[codes])

        return self._cached(self.run, (self.key, label, frozenset(values)), flags)

    @cached_property
    def positions(self) -> Ints:
        return np.flatnonzero(self.flags)

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def _as_one_set(self) -> LabelSets:
        return LabelSets(["selected"], (~self.flags).astype(np.intp), np.array([len(self)]))

    def mean(self, scores: Scores) -> Floats:
        """The mean of these episodes' features, as a matrix of one row that follows a drag."""
        if len(self) == 1:
            return following.episodes(scores, self.positions)
        return following.means(scores, self._as_one_set)

    def best_first(self, scores: Scores) -> Ints:
        """The positions, best paid first."""
        order, _ = standing(scores)
        return order[self.flags[order]]


def label_codes(run: Run, label: str) -> tuple[Ints, pd.Index[str]]:
    """For each episode, an index into the label's values; and those, in order of first appearance."""

    def factorize() -> tuple[Ints, pd.Index[str]]:
        codes, names = pd.factorize(run.groupings[label])
        return codes, pd.Index(names)

    return run.cached(("label codes", label), factorize, lambda found: found[0].nbytes + found[1].nbytes)


def named(values: Sequence[str]) -> dict[str, str]:
    """The text to show for each of a label's values: its readable form, unless another would then look the same."""
    texts = {value: readable(value) for value in values}
    uses = Counter(texts.values())
    return {value: text if uses[text] == 1 else value for value, text in texts.items()}
