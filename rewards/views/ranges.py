"""Slider ranges. They come from the spec as it was opened, so that they hold still while knobs move."""

import math

from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.schema import Term
from rewards.core.spec.spec import Spec

_NOTCHES = 500  # at most


def slider_ranges(spec: Spec, original: Spec) -> dict[str, dict[str, float]]:
    spans = {"discount": (min(0.9, original.knobs["discount"]), 1.0)}
    for name, item in {**spec.model.terms, **spec.model.params}.items():
        value = original.knobs.get(name, item.weight if isinstance(item, Term) else getattr(item, "value", 1.0))
        reach = _round_up(3 * abs(value)) if value else 1.0
        low = (0.0 if value > 0 else -reach) if item.min is None else item.min
        high = (0.0 if value < 0 else reach) if item.max is None else item.max
        if low >= high:
            low, high = (low, low + reach) if item.max is None else (high - reach, high)
        spans[name] = low, high
    for table in spec.model.tiers:
        thresholds, values = table_spans(original if table in original.model.tiers else spec, table)
        spans[otherwise_knob(table)] = values
        for row in spec.model.tiers[table].rows:
            spans[row_knob(table, row.id, "threshold")] = thresholds
            spans[row_knob(table, row.id, "value")] = values
    return {name: _notched(*span) for name, span in spans.items()}


def table_spans(spec: Spec, table: str) -> tuple[tuple[float, float], tuple[float, float]]:
    """The ranges of a table's thresholds and of its values, with room to move."""
    rows = spec.rows(table)
    values = [0.0, spec.knobs[otherwise_knob(table)], *(row.value for row in rows)]
    return _padded([row.threshold for row in rows] or [0.0]), _padded(values)


def _padded(numbers: list[float]) -> tuple[float, float]:
    low, high = min(numbers), max(numbers)
    room = (high - low) / 4 or abs(high) or 1.0
    return low - room, high + room


def _round_up(size: float) -> float:
    """The next of 1, 2, 5, 10…"""
    size = min(max(size, 1e-300), 1e300)
    power = 10.0 ** math.floor(math.log10(size))
    return next(float(f"{it * power:.1g}") for it in (1, 2, 5, 10) if it * power >= size * (1 - 1e-9))


def _notched(low: float, high: float) -> dict[str, float]:
    low, high = max(low, -1e300), min(high, 1e300)
    step = _round_up((high - low or 1.0) / _NOTCHES)
    ends = math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step
    return {"min": float(f"{ends[0]:.12g}"), "max": float(f"{ends[1]:.12g}"), "step": step}
