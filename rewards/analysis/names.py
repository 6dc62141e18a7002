"""Readable names for the things in a spec."""

from rewards.core.run.pooling import PooledRun
from rewards.core.run.run import Run
from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.schema import TierRow
from rewards.core.spec.spec import Spec

SIGNS = {">=": "≥", ">": ">", "<=": "≤", "<": "<", "==": "="}


def readable(name: str) -> str:
    """'invalid_exit' as 'Invalid exit'."""
    words = name.replace("_", " ").strip() or name
    return words[:1].upper() + words[1:]


def number(value: float, digits: int = 6) -> str:
    return f"{value + 0.0:,.{digits}g}".replace("-", "−")


def amount(value: float) -> str:
    """A reward to about three figures, without an exponent unless it is tiny."""
    size = abs(value)
    if size < 1e-12:
        return "0"
    text = (
        f"{value:,.0f}"
        if size >= 1000
        else f"{value:.1f}"
        if size >= 100
        else f"{value:.2f}"
        if size >= 1
        else f"{value:.3g}"
    )
    return text.replace("-", "−")


def noun(run: Run) -> str:
    """What one of a run's results is called."""
    if isinstance(run, PooledRun):
        return f"{run.unit.removesuffix('_mean')} result"
    return "agent result" if "agent" in run.keys else "episode"


def term_label(spec: Spec, name: str) -> str:
    term = spec.model.terms.get(name)
    return (term and term.label) or readable(name)


def signal_label(spec: Spec, name: str) -> str:
    signal = spec.model.signals.get(name)
    return (signal and signal.label) or readable(name)


def table_label(spec: Spec, name: str) -> str:
    return spec.model.tiers[name].label or readable(name)


def row_label(row: TierRow) -> str:
    return f"{SIGNS[row.op]} {number(row.threshold)}"


def knob_labels(spec: Spec) -> dict[str, str]:
    labels = {name: term_label(spec, name) for name in spec.model.terms}
    labels |= {name: param.label or readable(name) for name, param in spec.model.params.items()}
    for table in spec.model.tiers:
        for row in spec.rows(table):
            labels[row_knob(table, row.id, "threshold")] = f"Threshold of tier {row_label(row)}"
            labels[row_knob(table, row.id, "value")] = f"Value of tier {row_label(row)}"
        labels[otherwise_knob(table)] = "Value when no tier matches"
    return labels | {"discount": "Discount"}
