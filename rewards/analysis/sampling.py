"""Choose some of a large run's episodes."""

from collections.abc import Mapping, Sequence

import numpy as np

from rewards.analysis.contents import calls_in, elements_of
from rewards.core.formula.arrays import Floats, Ints, evaluate
from rewards.core.formula.nodes import Node
from rewards.core.run.run import CHART_STEPS, Run

_CHART_ELEMENTS = 16 * CHART_STEPS


def charted(run: Run, roots: Sequence[Node]) -> Run:
    """The steps in memory from which to draw a histogram of some formulas' values."""
    if calls_in(roots):
        return run.sample()  # for which the functions' results are kept already
    widest = max((elements_of(root, run) for root in roots), default=1)
    return run.sample(min(CHART_STEPS, _CHART_ELEMENTS // max(widest, 1)))


def picked_values(run: Run, roots: Sequence[Node], knobs: Mapping[str, float]) -> list[Floats]:
    """Each formula's values on the steps of the picked episodes, of a run in memory."""
    rows = slice(None) if run.where is None else run.layout.spread(run.picked)
    return [values[rows] for values in evaluate(roots, knobs, run.rows())]


def some_of(episodes: Ints, most: int) -> Ints:
    """All of the positions `episodes`, or `most` of them chosen at random and sorted; the same ones every time."""
    if len(episodes) <= most:
        return episodes
    return np.sort(np.random.default_rng(0).choice(episodes, most, replace=False))
