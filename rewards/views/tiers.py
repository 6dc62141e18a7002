"""A tier table as a staircase over the histogram of its inputs. The browser draws it and knows no rule."""

import math
from typing import Any

import numpy as np

from rewards.analysis.tier_usage import tier_usage
from rewards.core.formula.tiers import Stair, staircase
from rewards.core.run.run import Run
from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.spec import Spec
from rewards.views.ranges import table_spans

BINS = 60


def table_view(
    run: Run, spec: Spec, baseline: Spec, original: Spec, table: str, episodes: list[int] | None
) -> dict[str, Any]:
    """The data for one table in web/tiers.js. With the positions of some `episodes`, it counts only their inputs."""
    usage = tier_usage(run, spec, table, episodes)
    reached = {stair.row for stair in _stairs(spec, table)}
    low, high, bend = _axis(spec, original if table in original.model.tiers else spec, table)
    edges = bend * np.sinh(np.linspace(math.asinh(low / bend), math.asinh(high / bend), BINS + 1))
    inputs_below = [0, *np.searchsorted(usage.inputs, edges[1:-1]), len(usage.inputs)]
    return {
        "about": spec.model.tiers[table].about,
        "axis": {"low": low, "high": high, "bend": bend},
        "histogram": np.diff(inputs_below).tolist(),
        "ghost": _ghost(baseline, table) if table in baseline.model.tiers else [],
        "rows": [
            {
                "id": row.id,
                "op": row.op,
                "threshold": row_knob(table, row.id, "threshold"),
                "value": row_knob(table, row.id, "value"),
                "count": int(count),
                "reachable": index in reached,
            }
            for index, (row, count) in enumerate(zip(spec.rows(table), usage.counts, strict=False))
        ],
        "otherwise": {"value": otherwise_knob(table), "count": int(usage.counts[-1])},
    }


def _axis(spec: Spec, original: Spec, table: str) -> tuple[float, float, float]:
    """The input axis: its two ends, and the size at which it bends.

    Thresholds tend to crowd near zero, so the axis is linear there and logarithmic further out.
    """
    (low, high), _ = table_spans(original, table)
    for row in spec.rows(table):
        if not low <= row.threshold <= high:  # one that was typed in may lie outside
            room = (max(high, row.threshold) - min(low, row.threshold)) / 20
            low = min(low, row.threshold - room)
            high = max(high, row.threshold + room)
    sizes = [abs(row.threshold) for row in original.rows(table) if row.threshold]
    bend = float(np.median(sizes)) if sizes else 1.0
    return low, high, bend


def _stairs(spec: Spec, table: str) -> list[Stair]:
    rows = spec.rows(table)
    return staircase([row.op for row in rows], [row.threshold for row in rows])


def _ghost(baseline: Spec, table: str) -> list[dict[str, float | None]]:
    """Each stair's left edge, right edge and height. An edge at infinity is None."""
    values = [*(row.value for row in baseline.rows(table)), baseline.knobs[otherwise_knob(table)]]

    def edge(at: float) -> float | None:
        return at if math.isfinite(at) else None

    return [{"from": edge(it.low), "to": edge(it.high), "value": values[it.row]} for it in _stairs(baseline, table)]
