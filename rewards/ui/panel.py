"""The knob panel that the mixer and the player share, as data for the browser."""

from typing import Any

import numpy as np

from rewards.analysis.names import knob_labels, readable, table_label, term_label
from rewards.analysis.shares import activities
from rewards.core.program import otherwise_knob
from rewards.core.schema import ADJUSTMENT, UNEXPLAINED, Param, Term
from rewards.core.scoring import Scores
from rewards.core.spec import Spec
from rewards.ui.colors import bucket_colors
from rewards.ui.ranges import slider_ranges
from rewards.ui.tier_view import table_view

_FIXED_PARTS = {
    ADJUSTMENT: "What the total changes about the sum of the buckets.",
    UNEXPLAINED: "The part of the logged reward that no term accounts for. No slider changes it.",
}


def payload(scores: Scores, baseline: Scores, original: Spec, episodes: list[int] | None = None) -> dict[str, Any]:
    """With `episodes`, the panel counts those alone and leaves out the terms that never fire in them."""
    spec, colors = scores.spec, bucket_colors(scores, baseline)
    buckets = list(dict.fromkeys(scores.term_buckets.values()))
    chosen = slice(None) if episodes is None else episodes
    found = activities(scores)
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
    earlier = {name for name, it in activities(baseline).items() if it.fired[chosen].any()}
    shown = [term["name"] for term in terms if episodes is None or term["fired"] or term["name"] in earlier]
    ranges, labels = slider_ranges(spec, original), knob_labels(spec)
    described: dict[str, Term | Param] = {**spec.model.terms, **spec.model.params}
    knobs = {
        name: {
            "label": labels[name],
            "about": described[name].about if name in described else None,
            "value": value,
            "base": baseline.spec.knobs.get(name),
            "live": name not in scores.plan.fixed_knobs,
            "locked": name in described and described[name].locked,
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
        "bounds": spec.bounds,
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
    sections: dict[str, dict[str, Any]] = {}
    for index, (name, bucket) in enumerate(scores.term_buckets.items()):
        if name in shown:
            section = sections.setdefault(bucket, {"bucket": buckets.index(bucket), "terms": [], "tables": []})
            used = uses.get(name, frozenset())
            own = [param for param in params if param in used]
            section["terms"].append({"term": index, "params": own})
            section["tables"] += [table for table in tables if otherwise_knob(table) in used]
            params = {param: None for param in params if param not in own}
            tables = {table: None for table in tables if table not in section["tables"]}
    rest = {"bucket": None, "terms": [], "params": [*params, "discount"], "tables": list(tables)}
    return [*sections.values(), rest]
