"""The ranked episodes split by a label, and exact means for each set that cost little on every slider move."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rewards.analysis.fairness import critical_t
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores


@dataclass(frozen=True, eq=False)
class LabelSets:
    """A set of episodes for each value of a label, such as one for each policy."""

    names: list[str]  # the label's values, in order of first appearance
    codes: Ints  # for each episode, an index into `names`; one that is not ranked is in a set after the last
    sizes: Ints  # episodes in each set

    def means(self, values: Floats) -> Floats:
        """Each set's mean of `values`, which has one for each episode. Missing values are left out."""
        known = np.isfinite(values)
        sums = np.bincount(self.codes, np.where(known, values, 0))
        counts = np.bincount(self.codes, known)
        with np.errstate(invalid="ignore"):
            return (sums / counts)[: len(self.names)]

    @cached_property
    def student(self) -> Floats:
        """For each set, the standard errors from its mean to an end of a 95% interval. NaN for a set of one."""
        return critical_t(self.sizes - 1)

    def margins(self, values: Floats) -> Floats:
        """Half of the width of the 95% interval of each set's mean of `values`."""
        residuals = values - np.append(self.means(values), np.nan)[self.codes]
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(self.student * np.sqrt(self.means(residuals**2) / (self.sizes - 1)))

    def is_settled(self, values: Floats, first: int, second: int) -> bool:
        """Whether two sets' means of `values` are further apart than chance would put them."""
        means, margins = self.means(values), self.margins(values)
        return bool(abs(means[first] - means[second]) > np.hypot(margins[first], margins[second]))

    def has_clear_leader(self, values: Floats) -> bool:
        """Whether the highest mean of `values` is settled against every other."""
        means, margins = self.means(values), self.margins(values)
        best = int(means.argmax())
        return int((means[best] - means > np.hypot(margins[best], margins)).sum()) == len(means) - 1

    def feature_means(self, scores: Scores) -> Floats:
        """Sets × features. Times `scores.coefficients`, it gives each set's mean return."""

        def compute() -> Floats:
            sums = [np.bincount(self.codes, feature)[: len(self.names)] for feature in scores.matrix.T]
            return np.reshape(sums, (-1, len(self.names))).T / self.sizes[:, None]

        return scores.run.cached(("feature means", self, scores.matrix_key), compute, lambda means: means.nbytes)


def label_sets(run: Run, label: str) -> LabelSets:
    """The run's ranked episodes split by the values of `label`. It is cached on the run."""

    def split() -> LabelSets:
        ranked_codes, names = pd.factorize(run.groupings[label][run.ranked])
        codes = np.full(run.layout.count, len(names))
        codes[run.ranked] = ranked_codes
        return LabelSets(names.tolist(), codes, np.bincount(ranked_codes))

    return run.cached(("label sets", label), split, lambda sets: sets.codes.nbytes)
