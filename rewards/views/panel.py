"""The knob panel that the mixer and the player share, as data for the browser."""

import math
from collections import Counter
from typing import Any

import numpy as np

from rewards.analysis.curves import response_curve
from rewards.analysis.group_health import cancellations
from rewards.analysis.names import function_knobs, knob_labels, readable, signal_label, table_label, term_label
from rewards.analysis.sensitivity import Edge, Holds, order_ranges
from rewards.analysis.shares import total_activities
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.formula.ops import Reach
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


def payload(scores: Scores, baseline: Scores, original: Spec, episodes: list[int] | None = None) -> dict[str, Any]:
    """The data for web/panel.js. `original` is the spec as it was opened, which sets the sliders' ranges.

    With the positions of some `episodes`, the panel counts those alone. Every term still has its slider.
    """
    spec, colors = scores.spec, bucket_colors(scores, baseline)
    buckets = list(dict.fromkeys(scores.term_buckets.values()))
    counted = scores.run.picked if episodes is None else episodes
    order_holds = order_ranges(scores) if episodes is None and not scores.run.lines else {}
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
        "terms": _terms(scores, baseline, buckets, counted),
        "knobs": _knobs(scores, baseline, original, order_holds),
        "sections": _sections(scores, buckets),
        "tables": [
            {
                "name": name,
                "label": table_label(spec, name),
                **table_view(scores.run, spec, baseline.spec, original, name, episodes),
            }
            for name in spec.model.tiers
        ],
        "steps": int(scores.run.layout.lengths[counted].sum()),
        "partial": episodes is not None or bool(scores.run.where),
        "bounds": spec.bounds,
        "outOfRange": [note.text for note in range_notes(scores.run, spec)],
    }


def _terms(scores: Scores, baseline: Scores, buckets: list[str], counted: Flags | list[int]) -> list[dict[str, Any]]:
    """Each term, with how often and how much it pays in the `counted` episodes."""
    spec = scores.spec
    activity = total_activities(scores, counted)
    cautions = cancellations(scores, scores.grouped) if scores.grouped else {}
    terms = [
        {
            "name": name,
            "label": term_label(spec, name),
            "bucket": buckets.index(bucket),
            "fired": activity[name].fired,
            "size": float(np.nan_to_num(activity[name].size)),
            **_definition(spec, name),
        }
        for name, bucket in scores.term_buckets.items()
    ]
    # The spec's own terms come first. The adjustment and the unexplained reward follow, and have neither of these.
    for term, compiled in zip(terms, spec.program.terms, strict=False):
        term["curve"] = _curve(scores, baseline, compiled)
        term["caution"] = cautions.get(compiled.name)
    return terms


def _knobs(scores: Scores, baseline: Scores, original: Spec, order_holds: dict[str, Holds]) -> list[dict[str, Any]]:
    """A slider for each knob."""
    spec = scores.spec
    ranges, labels = slider_ranges(spec, original), _distinct_labels(spec)
    definitions: dict[str, Term | Param] = {**spec.model.terms, **spec.model.params}
    return [
        {
            "name": name,
            "label": labels[name],
            "about": definitions[name].about if name in definitions else None,
            "value": value,
            "base": baseline.spec.knobs.get(name),
            "live": name not in scores.plan.fixed_knobs,
            "locked": name in definitions and definitions[name].locked,
            "holds": _ends(order_holds[name]) if name in order_holds else None,
            **ranges[name],
        }
        for name, value in spec.knobs.items()
    ]


def _distinct_labels(spec: Spec) -> dict[str, str]:
    """Each knob's label. Params that would share one go by their names, and an argument by its own if it can."""
    labels = knob_labels(spec)
    arguments = {name: readable(knob.argument) for name, knob in function_knobs(spec).items()}
    short_uses = Counter([*arguments.values(), *labels.values()])
    labels |= {name: label for name, label in arguments.items() if short_uses[label] == 1}
    uses = Counter(labels[name] for name in spec.model.params)
    return labels | {name: readable(name) for name in spec.model.params if uses[labels[name]] > 1}


def _ends(holds: Holds) -> list[tuple[float, str] | None]:
    """The two ends of the range in which the order of policies holds, each with what happens past it."""

    def end(edge: Edge | None) -> tuple[float, str] | None:
        return (edge.at, f"{readable(edge.rises)} overtakes {readable(edge.falls)}") if edge else None

    return [end(holds.low), end(holds.high)]


def _curve(scores: Scores, baseline: Scores, term: CompiledTerm) -> dict[str, Any] | None:
    """What the term pays across the range of its signal, now and at the baseline. None if it has no such curve."""
    curve = response_curve(scores.run, scores.spec, term)
    if curve is None:
        return None
    baseline_term = next((other for other in baseline.spec.program.terms if other.name == term.name), None)
    before = None if baseline_term is None else response_curve(scores.run, baseline.spec, baseline_term, curve.x)
    about = [f"With {signal_label(scores.spec, name)} at 1." for name in curve.held]
    if curve.settled:
        about.append("The z-score as it stands at the end of the run.")
    width, rise = curve.x[-1] - curve.x[0], curve.y[-1] - curve.y[0]
    return {
        "label": signal_label(scores.spec, leaf(curve.signal)),
        "about": " ".join(about),
        "knobs": sorted(term.formula.knobs),
        "low": curve.x[0],
        "high": curve.x[-1],
        "y": _points(curve.y),
        "base": _points(before.y) if before and before.signal == curve.signal else None,
        "histogram": curve.histogram.tolist(),
        "straight": bool(np.allclose(np.diff(curve.y) * width, np.diff(curve.x) * rise)),
    }


def _points(values: Floats) -> list[float | None]:
    """Rounded, so that they are short as JSON, which has no NaN or infinity either."""
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in values.tolist()]


def _definition(spec: Spec, name: str) -> dict[str, Any]:
    term = spec.model.terms.get(name)
    if term is None:
        formula = spec.model.total if name == ADJUSTMENT else None
        return {"weighted": False, "formula": formula, "when": None, "about": _FIXED_PARTS[name]}
    return {"weighted": True, "formula": term.formula, "when": term.when, "about": term.about}


def _sections(scores: Scores, buckets: list[str]) -> list[dict[str, Any]]:
    """A section for each bucket, then one for the rest.

    A param stands with its home term, and a table with the first term that uses it. Those that no term uses stand last.
    """
    spec = scores.spec
    knobs_of = {term.name: term.formula.knobs | term.when.knobs for term in spec.program.terms}
    homes = _param_homes(spec, knobs_of)
    unplaced_tables = list(spec.model.tiers)
    sections: dict[str, dict[str, Any]] = {}
    for index, (name, bucket) in enumerate(scores.term_buckets.items()):
        section = sections.setdefault(bucket, {"bucket": buckets.index(bucket), "terms": [], "tables": []})
        section["terms"].append({"term": index, "params": [param for param, home in homes.items() if home == name]})
        section["tables"] += [table for table in unplaced_tables if otherwise_knob(table) in knobs_of.get(name, ())]
        unplaced_tables = [table for table in unplaced_tables if table not in section["tables"]]
    other_params = [param for param in _params(spec) if param not in homes]
    if not scores.run.one_step or any("discount" in knobs for knobs in knobs_of.values()):
        other_params.append("discount")
    return [*sections.values(), {"bucket": None, "terms": [], "params": other_params, "tables": unplaced_tables}]


def _params(spec: Spec) -> list[str]:
    """The spec's params, and the knobs of the functions that it calls, which stand in the same places."""
    return [*spec.model.params, *function_knobs(spec)]


def _param_homes(spec: Spec, knobs_of: dict[str, frozenset[str]]) -> dict[str, str]:
    """For each param that some term uses, the term under which its slider stands.

    That is the first one with the param in its formula. A guard's threshold is in every term's `when`, and belongs with
    the guard: the term with the simplest one.
    """
    in_formula = {term.name: _formula_knobs(term) for term in spec.program.terms}

    def home_of(param: str, users: list[CompiledTerm]) -> str:
        def distance(term: CompiledTerm) -> tuple[bool, int, bool]:
            return param not in in_formula[term.name], len(term.when.knobs), term.formula.varies

        return min(users, key=distance).name

    homes, total = {}, spec.program.total_formula
    for param in _params(spec):
        users = [term for term in spec.program.terms if param in knobs_of[term.name]]
        normalises = total is not None and param in total.knobs and len(users) == len(spec.program.terms)
        if users and not normalises:
            homes[param] = home_of(param, users)
    return homes


def _formula_knobs(term: CompiledTerm) -> frozenset[str]:
    """Without those that a running z-score takes from the term's `when`, to know which steps to count."""
    if term.formula.reach is Reach.RUN:
        return term.formula.knobs - term.when.knobs
    return term.formula.knobs
