"""What Tune adds for groups of completions: flat groups, sign changes and fairness."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis import group_health
from rewards.analysis.fairness import clusters_of, difference, estimate
from rewards.core.domains import FairnessCheck, domains
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import signal
from rewards.core.notes import CAVEAT
from rewards.core.run.probes import probe_flags
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.views.live import cohort

RULES = {
    "none": "Minus the group's mean",
    "group": "Scaled by group",
    "batch": "Scaled by batch",
    "gdpo": "GDPO",
    "rloo": "RLOO",
    "rloo-batch": "RLOO, scaled by batch",
}
MOST_GROUPS, MOST_FLIPS = 300, 30


def domain_scores_texts(run: Run) -> bool:
    """Whether the run is of a domain in which an episode is one completion."""
    domain = domains().get(run.domain or "")
    return domain is not None and domain.scores_texts


def caveats(run: Run) -> list[str]:
    """What must stand beside a run's texts and detector scores."""
    return [note.text for note in run.coded_notes if note.code == CAVEAT]


def groups(scores: Scores, baseline: Scores) -> dict[str, Any] | None:
    """How returns spread within each group, and which episodes are pushed. None if the run has no groups.

    It lists the episodes whose advantage has changed sign since the baseline, or if there are none, the most pushed.
    """
    now, before = scores.grouped, baseline.grouped
    if now is None or before is None:
        return None
    run = scores.run
    spreads = group_health.spreads(scores, now).assign(number=range(len(now.names))).query("picked")
    count = len(spreads)
    spreads = spreads.dropna(subset="low")
    member_of_group = np.zeros(len(now.names) + 1, dtype=np.intp)  # its last that is picked; then one for no group
    np.maximum.at(member_of_group, now.group_of[run.picked], np.flatnonzero(run.picked))
    flips = group_health.sign_changes(before, now)
    flips, counted = flips[run.picked[flips]], now.counted & run.picked
    advantages, baseline_advantages = np.nan_to_num(now.values), np.nan_to_num(before.values)
    most_pushed_first = np.argsort(-advantages, kind="stable")
    listed = (flips if len(flips) else most_pushed_first[counted[most_pushed_first]])[:MOST_FLIPS]
    return {
        "rule": now.rule,
        "rules": list(RULES.items()),
        "count": count,
        "flat": count - int((spreads["state"] != "flat").sum()),
        "nearlyFlat": int((spreads["state"] == "nearly flat").sum()),
        "spreads": [
            {
                "name": name,
                "id": run.ids[member_of_group[row["number"]]],
                **{key: row[key] for key in ("size", "low", "high", "mean", "state")},
            }
            for name, row in _narrowest_to_widest(spreads).to_dict("index").items()
        ],
        "flips": len(flips),
        "episodes": int(counted.sum()),
        "ungrouped": int((now.group_of[run.picked & ~probe_flags(run)] < 0).sum()),
        "pushes": [
            {"id": run.ids[position], "name": name, "was": baseline_advantages[position], "now": advantages[position]}
            for position, name in zip(listed, cohort.short_names(run, listed), strict=True)
        ],
    }


def fairness(scores: Scores, baseline: Scores) -> dict[str, Any] | None:
    """The means that a domain's `FairnessCheck` compares. None unless the run has its columns, and both sides."""
    run = scores.run
    check = _fairness_check(run)
    if check is None:
        return None
    flag, measured = run.reduce([Query("end", signal(name)) for name in (check.flag, check.signal)], {})
    flag, measured = flag[run.picked], measured[run.picked]
    sides = {check.flagged: flag == 1, "Other": flag != 1}
    if not all(side.any() for side in sides.values()):
        return None
    clusters = clusters_of(run)[run.picked]
    returns: Floats = scores.returns.to_numpy()[run.picked]
    baseline_returns: Floats = baseline.returns.to_numpy()[run.picked]
    measures = {check.signal_title: (measured, measured), "Reward": (returns, baseline_returns)}
    means = [
        {"measure": measure, "side": side, **mean._asdict(), "was": float(np.nanmean(was[rows]))}
        for measure, (now, was) in measures.items()
        for side, rows in sides.items()
        if (mean := estimate(now[rows], clusters[rows]))
    ]
    lead = difference(returns, sides[check.flagged], clusters)
    baseline_lead = difference(baseline_returns, sides[check.flagged], clusters)
    return {"means": means, "gap": {**lead._asdict(), "was": baseline_lead.mean}}


def cohort_bulk(scores: Scores, baseline: Scores) -> dict[str, Any] | None:
    """What the browser needs to follow `groups` and `fairness` during a drag. None if the run has neither."""
    run, check = scores.run, _fairness_check(scores.run)
    if run.groups is None and check is None:
        return None
    drawn = cohort.Cohort.of(run)
    bulk = cohort.bulk(scores, baseline, drawn)
    if run.groups is not None:
        bulk |= cohort.names(run, drawn)
    if check is not None:
        from scipy.special import stdtrit

        (flag,) = run.reduce([Query("end", signal(check.flag))], {})
        bulk["flagged"] = flag[drawn.positions] == 1
        bulk["baseReturns"] = baseline.returns.to_numpy()[drawn.positions]
        bulk["student"] = stdtrit(np.arange(1, drawn.cluster.max() + 1), 0.975)
    return bulk


def _fairness_check(run: Run) -> FairnessCheck | None:
    """The first domain's check whose columns the run has."""
    checks = [domain.fairness for domain in domains().values() if domain.fairness]
    signals = set(run.signals)
    return next((check for check in checks if {check.flag, check.signal} <= signals), None)


def _narrowest_to_widest(spreads: pd.DataFrame) -> pd.DataFrame:
    """The groups in order of their spread. Past `MOST_GROUPS`, that many at even steps along the order."""
    ordered = spreads.iloc[np.argsort(spreads["high"] - spreads["low"], kind="stable")]
    evenly_spaced = np.linspace(0, len(ordered) - 1, min(len(ordered), MOST_GROUPS)).astype(int)
    return ordered.iloc[np.unique(evenly_spaced)]
