"""What a reward pays along training: a run's own lines of iterations, and the curves that its log holds beside them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Floats
from rewards.core.run.run import Run
from rewards.core.run.training import ANY_AXIS, LoggedCurve
from rewards.core.scoring.scoring import Scores, score

_TOLERANCE = 1e-3  # of a curve's size. A smaller gap can't be seen in a chart


@dataclass(frozen=True)
class SideCurve:
    """A curve that is not among the run's rows, such as that of evaluation."""

    run: str
    split: str
    at: Floats
    logged: Floats  # NaN where no total was logged
    matrix: Floats | None  # points × the scores' features. None if the curve lacks what the reward reads

    def returns(self, scores: Scores) -> Floats:
        """Under the scores' reward, or as logged if it can't be scored again."""
        return self.logged if self.matrix is None else self.matrix @ scores.coefficients


def axis_of(run: Run) -> str:
    """What the run's training axis counts, such as 'Environment steps'."""
    if run.training:
        return run.training.axis
    return "Iteration" if run.row_kind == "iteration" else ANY_AXIS


def places_of(run: Run) -> Floats:
    """Each row's place on the training axis. A row whose id tells none has its position."""
    places = pd.to_numeric(pd.Series([episode.rpartition("/")[2] for episode, _ in run.ids]), errors="coerce")
    numbers = places.to_numpy(dtype=float)
    return np.where(np.isfinite(numbers), numbers, np.arange(len(numbers)))


def side_curves(scores: Scores) -> list[SideCurve]:
    """The curves beside the run's rows, each scored again if the rows are iterations and it holds the same parts."""
    run = scores.run
    found = []
    for index, curve in enumerate(run.training.curves if run.training else []):
        logged = np.array(curve.columns.get("reward", [None] * len(curve.at)), dtype=float)
        matrix = _matrix(scores, index, curve, logged) if run.row_kind == "iteration" else None
        if matrix is not None or np.isfinite(logged).any():
            found.append(SideCurve(curve.run, curve.split, np.array(curve.at), logged, matrix))
    return found


def side_curves_as_json(scores: Scores) -> list[dict[str, Any]]:
    """Each has a list for `at`, `return` and `logged`. `return` is None unless the curve was scored again."""

    def values(numbers: Floats) -> list[float | None]:
        return [number if math.isfinite(number) else None for number in numbers.tolist()]

    return [
        {
            "run": curve.run or None,
            "split": curve.split,
            "at": values(curve.at),
            "return": None if curve.matrix is None else values(curve.returns(scores)),
            "logged": values(curve.logged),
        }
        for curve in side_curves(scores)
    ]


def _matrix(scores: Scores, index: int, curve: LoggedCurve, logged: Floats) -> Floats | None:
    run = scores.run
    points = run.cached(("side curve", index), lambda: _as_run(curve), lambda made: made.steps.nbytes)
    read = [points.find(column.name) for column in scores.spec.program.uses]
    if not all(name in curve.columns and None not in curve.columns[name] for name in read):
        return None
    try:
        matrix = score(points, scores.spec).matrix
        gap = np.nan_to_num(logged - score(points, run.spec).returns.to_numpy())
    except RewardError:
        return None
    if scores.unexplained is not None:
        return np.column_stack([matrix, gap])
    is_missed = np.abs(gap).max() > _TOLERANCE * np.abs(np.nan_to_num(logged)).max()
    return None if is_missed and run.store.unexplained is None else matrix


def _as_run(curve: LoggedCurve) -> Run:
    return Run(pd.DataFrame(curve.columns, dtype=float).assign(episode=range(len(curve.at))), iterations=True)
