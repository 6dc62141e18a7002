"""The ranked episodes split by a label, and exact means for each set that cost little on every slider move."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores


@dataclass(frozen=True, eq=False)
class LabelSets:
    names: list[str]  # in order of first appearance
    codes: Ints  # for each episode; one that is not ranked is in a set after the last
    sizes: Ints

    def means(self, values: Floats) -> Floats:
        """Of the values that are present."""
        known, count = np.isfinite(values), len(self.names)
        with np.errstate(invalid="ignore"):
            means = np.bincount(self.codes, np.where(known, values, 0)) / np.bincount(self.codes, known)
        return means[:count]

    def feature_means(self, scores: Scores) -> Floats:
        """Sets × features. Times `scores.coefficients`, it gives each set's mean return."""

        def compute() -> Floats:
            sums = [np.bincount(self.codes, column)[: len(self.names)] for column in scores.matrix.T]
            return np.reshape(sums, (-1, len(self.names))).T / self.sizes[:, None]

        return scores.run.cached(("feature means", self, scores.matrix_key), compute, lambda it: it.nbytes)


def label_sets(run: Run, label: str) -> LabelSets:
    def split() -> LabelSets:
        found, names = pd.factorize(run.groupings[label][run.ranked])
        codes = np.full(run.layout.count, len(names))
        codes[run.ranked] = found
        return LabelSets(names.tolist(), codes, np.bincount(found))

    return run.cached(("label sets", label), split, lambda it: it.codes.nbytes)
