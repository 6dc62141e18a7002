"""The data of web/curves_chart.js: a line for each training run, and the curves beside them."""

from typing import Any

import numpy as np

from rewards.analysis.training_curves import axis_of, places_of, side_curves
from rewards.core.formula.arrays import Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.views.colors import PALETTE

MOST_SIDE_POINTS = 5000  # of all the side curves together


def thinned(count: int, most: int) -> Ints:
    """Up to `most` of `count` positions, evenly spaced, with the first and the last among them."""
    return np.unique(np.linspace(0, count - 1, min(count, max(most, 2))).round().astype(np.intp))


def charted_rows(run: Run, most: int) -> Ints:
    """About `most` rows of a run of iterations at most, with each line's share of them."""
    total = int(run.picked.sum())
    return np.concatenate([rows[thinned(len(rows), most * len(rows) // total)] for rows in run.picked_lines.values()])


def line_colors(names: list[str], buckets: int) -> dict[str, str]:
    """A colour for each training run, starting after those that the buckets have."""
    return {name: PALETTE[index % len(PALETTE)] for index, name in enumerate(dict.fromkeys(names), buckets)}


def bulk(scores: Scores, shown: Ints) -> dict[str, Any] | None:
    """None for a run without curves. `shown` are the rows that the browser has, a line after another."""
    run = scores.run
    sides = side_curves(scores)
    if not run.lines and not sides:
        return None
    colors = line_colors([*run.lines, *(side.run for side in sides)], len(scores.spec.program.buckets))
    lines, start = [], 0
    for name, rows in run.picked_lines.items():
        count = int(np.isin(rows, shown).sum())
        lines.append({"run": name, "color": colors[name], "start": start, "stop": start + count})
        start += count
    beside = []
    for side in sides:
        kept = thinned(len(side.at), MOST_SIDE_POINTS // len(sides))
        matrix = None if side.matrix is None else side.matrix[kept]
        points = {"at": side.at[kept], "logged": side.logged[kept], "matrix": matrix}
        beside.append({"run": side.run, "color": colors[side.run], "split": side.split, **points})
    return {
        "axis": axis_of(run),
        "split": run.training.split if run.training else "training",
        "at": places_of(run)[shown] if lines else [],
        "lines": lines,
        "beside": beside,
    }
