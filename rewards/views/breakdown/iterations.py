"""Breakdown for a run of iterations: one training run's terms, over training and at its end."""

from __future__ import annotations

import numpy as np

from rewards.analysis.training_curves import axis_of, places_of
from rewards.views.breakdown import tabs
from rewards.views.breakdown.focus import Focus
from rewards.views.data import Payload
from rewards.views.drag import following
from rewards.views.over_training import trend
from rewards.views.training import thinned

MOST_POINTS = 1000


def payload(focus: Focus) -> Payload:
    """The training run that the view names as its `line`, or else the first."""
    scores, run = focus.scores, focus.run
    names = list(run.picked_lines)
    name = focus.option("line", names)
    line = run.picked_lines[name]
    shown = line[thinned(len(line), MOST_POINTS)]
    in_line = np.zeros(run.layout.count, dtype=bool)
    in_line[line] = True
    found = trend.Trend.of(scores, None, in_line)
    has_goal = found is not None and (found.outcome is not None or found.length is not None)
    menu = {"keys": ["line"], "value": [name], "options": [([line], line) for line in names], "count": len(names)}
    data = {
        "name": "The last iteration",
        "measure": "Mean reward",
        "menu": menu if len(names) > 1 else None,
        "curves": True,
        "along": None,
        "alongOptions": [],
        **tabs.outcomes(scores),
    }
    bulk = {
        "mean": following.episodes(scores, line[-1:]),
        "baseReturn": float(focus.baseline.returns.iloc[line[-1]]),
        "line": {
            "matrix": following.episodes(scores, shown),
            "at": places_of(run)[shown],
            "axis": axis_of(run),
            "count": len(line),
        },
        "trend": trend.bulk(found, focus.baseline) if found and has_goal else None,
    }
    return data, bulk
