"""What Tune adds for one-step episodes and for groups: the ceiling, flat groups, sign changes and fairness."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rewards.analysis import group_health
from rewards.analysis.fairness import difference, estimate
from rewards.analysis.names import readable
from rewards.core.formula.bounds import term_bounds
from rewards.core.formula.nodes import signal
from rewards.core.notes import CAVEAT
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.ui.pickers import episode_name

RULES = {"none": "Minus the group's mean", "group": "Scaled by group", "batch": "Scaled by batch", "gdpo": "GDPO"}
MOST_GROUPS, MOST_FLIPS = 300, 30


def caveats(run: Run) -> list[str]:
    """What must stand beside a run's texts and detector scores."""
    return [note.text for note in run.coded_notes if note.code == CAVEAT]


def bands(scores: Scores) -> list[tuple[str, float | None]]:
    """From the lowest up, each with the return at which it starts."""
    ordered = sorted(scores.spec.model.bands.items(), key=lambda band: band[1])
    return [(readable(name), start if math.isfinite(start) else None) for name, start in ordered]


def ceiling(scores: Scores) -> dict[str, Any] | None:
    """Bounds are per step, so they bound a return only where an episode is one step."""
    spec = scores.spec
    top = spec.bounds[1] if scores.run.one_step else None
    if top is None and not spec.model.bands:
        return None
    # With these, the browser can move the ceiling with a weight. A `total` leaves that to Python.
    limits = term_bounds(spec.program, spec.knobs) if top is not None and spec.program.total() is None else {}
    return {"top": top, "terms": [(name, *ends) for name, ends in limits.items()], "bands": bands(scores)}


def groups(scores: Scores, baseline: Scores) -> dict[str, Any] | None:
    found, before = scores.grouped, baseline.grouped
    if found is None or before is None:
        return None
    run = scores.run
    table = group_health.spreads(scores, found).assign(number=range(len(found.names))).dropna(subset="low")
    table = table.iloc[np.argsort(table["high"] - table["low"], kind="stable")]
    shown = table.iloc[np.unique(np.linspace(0, len(table) - 1, min(len(table), MOST_GROUPS)).astype(int))]
    member = dict(zip(found.group_of.tolist(), run.ids, strict=True))
    flips, was, now = (
        group_health.sign_changes(before, found),
        np.nan_to_num(before.values),
        np.nan_to_num(found.values),
    )
    order = np.argsort(-now, kind="stable")
    listed = flips if len(flips) else order[found.counted[order]]
    return {
        "rule": found.rule,
        "rules": list(RULES.items()),
        "count": len(found.names),
        "flat": len(found.names) - int((table["state"] != "flat").sum()),
        "nearlyFlat": int((table["state"] == "nearly flat").sum()),
        "spreads": [
            {
                "name": name,
                "id": member[row["number"]],
                **{key: row[key] for key in ("size", "low", "high", "mean", "state")},
            }
            for name, row in shown.to_dict("index").items()
        ],
        "flips": len(flips),
        "episodes": int(found.counted.sum()),
        "ungrouped": int((found.group_of < 0).sum()),
        "pushes": [
            {
                "id": run.ids[it],
                "name": episode_name(run, it).replace("Episode", "Ep.", 1),
                "was": was[it],
                "now": now[it],
            }
            for it in listed[:MOST_FLIPS]
        ],
    }


def fairness(scores: Scores, baseline: Scores) -> dict[str, Any] | None:
    """Detector scores and rewards for ESL texts against the rest, where a run has both kinds."""
    run = scores.run
    if not {"is_esl", "p_ai"} <= set(run.signals):
        return None
    flags, detector = run.reduce([Query("end", signal(name)) for name in ("is_esl", "p_ai")], {})
    sides = {"ESL": flags == 1, "Other": flags != 1}
    if not all(side.any() for side in sides.values()):
        return None
    own = np.arange(len(flags))
    clusters = own if run.groups is None else np.where(run.groups[0] < 0, -1 - own, run.groups[0])
    measures = {
        "Detector score": (detector, detector),
        "Reward": (scores.returns.to_numpy(), baseline.returns.to_numpy()),
    }
    means = [
        {"measure": measure, "side": side, **found._asdict(), "was": float(np.nanmean(was[rows]))}
        for measure, (now, was) in measures.items()
        for side, rows in sides.items()
        if (found := estimate(now[rows], clusters[rows]))
    ]
    gap, earlier = (difference(np.asarray(it.returns, float), sides["ESL"], clusters) for it in (scores, baseline))
    return {"means": means, "gap": {**gap._asdict(), "was": earlier.mean}}
