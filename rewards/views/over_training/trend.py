"""A run along training, as Tune and Breakdown draw it: exact means at each point."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.analysis.names import noun
from rewards.analysis.over_training.lengths import episode_lengths
from rewards.analysis.over_training.order import NO_ORDER, TrainingOrder, order_choices, training_order
from rewards.analysis.over_training.points import TrainingPoints, training_points
from rewards.analysis.training_curves import SideCurve, axis_of, side_curves
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.views.data import Params, last_value
from rewards.views.drag import following
from rewards.views.training import line_colors, thinned

MOST_LOGGED_POINTS = 200


@dataclass(frozen=True)
class Trend:
    """Each array has a row for each point."""

    order: TrainingOrder
    points: TrainingPoints
    features: Floats  # times the scores' coefficients, the mean returns
    outcome: Floats | None
    length: Floats | None
    length_unit: str
    logged: list[SideCurve]  # the log's own curves on the same axis, of a split that has no episodes here
    colors: dict[str, str]  # of the training runs
    caveats: list[str]

    @classmethod
    def of(cls, scores: Scores, along: str | None, chosen: Flags | None = None) -> Trend | None:
        """The `chosen` episodes, by default all that count, `along` one of `choices`. None if none has a place."""
        run = scores.run
        order = training_order(run, along)
        if order is None or not (points := training_points(run, order, chosen)).tracks:
            return None
        outcome = None if scores.outcome is None else points.sets.means(scores.outcome.to_numpy())
        lengths = episode_lengths(run)
        splits = {track.split for track in points.tracks}
        sides = [] if run.lines or order.title != axis_of(run) else side_curves(scores)
        caveats = []
        if points.left_out:
            caveats.append(f"Left out of the lines, for want of a place: {counted(points.left_out, noun(run))}.")
        return cls(
            order,
            points,
            following.means(scores, points.sets),
            outcome if outcome is not None and np.isfinite(outcome).any() else None,
            points.sets.means(lengths.values) if lengths else None,
            lengths.unit if lengths else "",
            [side for side in sides if side.split not in splits],
            line_colors(order.lines, len(scores.spec.program.buckets)),
            caveats,
        )

    @property
    def place_names(self) -> list[str]:
        """Each point's place in words, or the places that it spans."""
        place = self.order.place
        spans = zip(self.points.first.tolist(), self.points.last.tolist(), strict=True)
        return [place(first) if first == last else f"{place(first)} to {place(last)}" for first, last in spans]


def choices(run: Run) -> dict[str, str]:
    """What the user can draw the run along, with "nothing" among it. Empty if there is nothing to choose."""
    return {NO_ORDER: "Nothing", **order_choices(run)} if order_choices(run) and not run.lines else {}


def chosen_in(run: Run, view: Params) -> str:
    """The choice that a page's view holds, or else the run's own order."""
    wanted = last_value(view, "along")
    order = training_order(run, wanted if wanted in choices(run) else None)
    return order.key if order else NO_ORDER


def bulk(trend: Trend, baseline: Scores) -> dict[str, Any]:
    """The data of web/trend/trend_chart.js."""
    points, order = trend.points, trend.order
    logged = []
    for side in trend.logged:
        kept = thinned(len(side.at), MOST_LOGGED_POINTS)
        logged.append({"split": side.split, "at": side.at[kept], "values": side.logged[kept]})
    tracks = [
        {"run": run, "split": split, "color": trend.colors[run], "start": rows.start, "stop": rows.stop}
        for run, split, rows in points.tracks
    ]
    return {
        "axis": order.title,
        "ticks": list(order.names.items()) if order.is_ordinal else None,
        "tracks": tracks,
        "at": points.at,
        "places": trend.place_names,
        "sizes": points.sets.sizes,
        "matrix": trend.features,
        "baseReturns": points.sets.feature_means(baseline) @ baseline.coefficients,
        "outcome": trend.outcome,
        "length": trend.length,
        "lengthUnit": trend.length_unit,
        "logged": logged,
    }
