"""The knob panel that the mixer and the player share, as data for the browser."""

import math
from collections import Counter
from typing import Any

import numpy as np

from rewards.analysis.curves import response_curve
from rewards.analysis.group_health import cancellations
from rewards.analysis.names import knob_labels, readable, signal_label, table_label, term_label
from rewards.analysis.sensitivity import Edge, Holds, order_ranges
from rewards.analysis.shares import activities
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import walk
from rewards.core.run.columns import leaf
from rewards.core.scoring.scoring import Scores
from rewards.core.scoring.signal_ranges import range_notes
from rewards.core.spec.program import CompiledTerm, otherwise_knob
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED, Param, Term
from rewards.core.spec.spec import Spec
from rewards.views.colors import bucket_colors
from rewards.views.ranges import slider_ranges
from rewards.views.tiers import table_view

_FIXED_PARTS = {
    ADJUSTMENT: "What the total changes about the sum of the buckets.",
    UNEXPLAINED: "The part of the logged reward that no term accounts for. No slider changes it.",
}


def payload(
    scores: Scores, baseline: Scores, original: Spec, episodes: list[int] | None = None, *, every_term: bool = False
) -> dict[str, Any]:
    """With `episodes`, the panel counts those alone and, unless `every_term`, leaves out the terms that never fire."""
    spec, colors = scores.spec, bucket_colors(scores, baseline)
    buckets = list(dict.fromkeys(scores.term_buckets.values()))
    chosen = slice(None) if episodes is None else episodes
    found, cautions = activities(scores), cancellations(scores, scores.grouped) if scores.grouped else {}
    terms = [
        {
            "name": name,
            "label": term_label(spec, name),
            "bucket": buckets.index(bucket),
            "fired": int(found[name].fired[chosen].sum()),
            "size": float(np.nan_to_num(found[name].size[chosen].sum())),
            **_definition(spec, name),
        }
        for name, bucket in scores.term_buckets.items()
    ]
    for term, compiled in zip(terms, spec.program.terms, strict=False):
        term["curve"] = _curve(scores, baseline, compiled)
        term["caution"] = cautions.get(compiled.name)
    earlier = {name for name, it in activities(baseline).items() if it.fired[chosen].any()}
    every_term = every_term or episodes is None
    shown = [term["name"] for term in terms if every_term or term["fired"] or term["name"] in earlier]
    ranges, labels = slider_ranges(spec, original), knob_labels(spec)
    shared = Counter(labels[name] for name in spec.model.params)
    labels |= {name: readable(name) for name in spec.model.params if shared[labels[name]] > 1}
    described: dict[str, Term | Param] = {**spec.model.terms, **spec.model.params}
    holds = order_ranges(scores) if episodes is None else {}
    knobs = {
        name: {
            "label": labels[name],
            "about": described[name].about if name in described else None,
            "value": value,
            "base": baseline.spec.knobs.get(name),
            "live": name not in scores.plan.fixed_knobs,
            "locked": name in described and described[name].locked,
            "holds": _holds(holds[name]) if name in holds else None,
            **ranges[name],
        }
        for name, value in spec.knobs.items()
    }
    return {
        "model": {"columns": scores.column_terms, "products": scores.monomials()},
        "buckets": [
            {
                "name": name,
                "label": readable(name),
                "color": colors[name],
                "muted": name in spec.model.mute,
                "mutable": name != ADJUSTMENT,
            }
            for name in buckets
        ],
        "terms": terms,
        "knobs": [{"name": name, **knob} for name, knob in knobs.items()],
        "sections": _sections(scores, buckets, shown),
        "tables": [
            {
                "name": name,
                "label": table_label(spec, name),
                **table_view(scores.run, spec, baseline.spec, original, name, episodes),
            }
            for name in spec.model.tiers
        ],
        "steps": int(scores.run.layout.lengths[chosen].sum()),
        "partial": episodes is not None,
        "bounds": spec.bounds,
        "outOfRange": [note.text for note in range_notes(scores.run, spec)],
        # Advantages and intervals come from Python, so even a live knob is sent during its drag.
        "eager": scores.grouped is not None or scores.run.domain == "text",
    }


def _holds(holds: Holds) -> list[tuple[float, str] | None]:
    """The two ends of the range in which the order of policies holds, each with what happens past it."""

    def end(edge: Edge | None) -> tuple[float, str] | None:
        return (edge.at, f"{readable(edge.rises)} overtakes {readable(edge.falls)}") if edge else None

    return [end(holds.low), end(holds.high)]


def _curve(scores: Scores, baseline: Scores, term: CompiledTerm) -> dict[str, Any] | None:
    curve = response_curve(scores.run, scores.spec, term)
    if curve is None:
        return None
    earlier = next((it for it in baseline.spec.program.terms if it.name == term.name), None)
    base = earlier and response_curve(scores.run, baseline.spec, earlier, curve.x)
    about = [f"With {signal_label(scores.spec, name)} at 1." for name in curve.held]
    about += ["The z-score as it stands at the end of the run."] * curve.settled
    rise = curve.y[-1] - curve.y[0]

    def points(values: Floats) -> list[float | None]:
        return [float(f"{it:.6g}") if math.isfinite(it) else None for it in values.tolist()]

    return {
        "label": signal_label(scores.spec, leaf(curve.signal)),
        "about": " ".join(about),
        "low": curve.x[0],
        "high": curve.x[-1],
        "y": points(curve.y),
        "base": points(base.y) if base and base.signal == curve.signal else None,
        "histogram": curve.histogram.tolist(),
        "straight": bool(np.allclose(np.diff(curve.y) * (curve.x[-1] - curve.x[0]), np.diff(curve.x) * rise)),
    }


def _definition(spec: Spec, name: str) -> dict[str, Any]:
    term = spec.model.terms.get(name)
    if term is None:
        formula = spec.model.total if name == ADJUSTMENT else None
        return {"weighted": False, "formula": formula, "when": None, "about": _FIXED_PARTS[name]}
    return {"weighted": True, "formula": term.formula, "when": term.when, "about": term.about}


def _sections(scores: Scores, buckets: list[str], shown: list[str]) -> list[dict[str, Any]]:
    """A section for each bucket. A param or table stands with the first term that uses it, or else last."""
    spec = scores.spec
    params, tables = dict.fromkeys(spec.model.params), dict.fromkeys(spec.model.tiers)
    uses = {term.name: term.formula.knobs | term.when.knobs for term in spec.program.terms}
    # A guard's threshold is in every term's `when`, and belongs with the guard: the term with the simplest one.
    written = {term.name: _formula_knobs(term) for term in spec.program.terms}
    home = {
        param: min(users, key=lambda it: (param not in written[it.name], len(it.when.knobs), it.formula.varies)).name
        for param in params
        if (users := [term for term in spec.program.terms if param in uses[term.name]])
    }
    sections: dict[str, dict[str, Any]] = {}
    for index, (name, bucket) in enumerate(scores.term_buckets.items()):
        if name in shown:
            section = sections.setdefault(bucket, {"bucket": buckets.index(bucket), "terms": [], "tables": []})
            used = uses.get(name, frozenset())
            own = [param for param in params if home.get(param) == name]
            section["terms"].append({"term": index, "params": own})
            section["tables"] += [table for table in tables if otherwise_knob(table) in used]
            params = {param: None for param in params if param not in own}
            tables = {table: None for table in tables if table not in section["tables"]}
    discounts = not scores.run.one_step or any("discount" in it for it in uses.values())
    rest = {
        "bucket": None,
        "terms": [],
        "params": [*(it for it in params if it not in home), *["discount"] * discounts],
        "tables": list(tables),
    }
    return [*sections.values(), rest]


def _formula_knobs(term: CompiledTerm) -> frozenset[str]:
    """Without those that a running z-score takes from the term's `when`, to know which steps to count."""
    counts = any(item.op == "zscore" for item in walk([term.formula]))
    return term.formula.knobs - term.when.knobs if counts else term.formula.knobs
