"""Slider ranges. They come from the spec as it was opened, so that they hold still while knobs move."""

import math

from rewards.analysis.names import function_knobs
from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.schema import Param, Term
from rewards.core.spec.spec import Spec

_NOTCHES = 500  # at most
Span = tuple[float, float]  # the low end and the high


def slider_ranges(spec: Spec, original: Spec) -> dict[str, dict[str, float]]:
    """The "min", "max" and "step" of each of `spec`'s knobs. `original` is the spec as it was opened."""
    spans = {"discount": (min(0.9, original.knobs["discount"]), 1.0)}
    definitions: dict[str, Term | Param] = {**spec.model.terms, **spec.model.params}
    for name, definition in definitions.items():
        spans[name] = _knob_span(definition, original.knobs.get(name))
    for table in spec.model.tiers:
        thresholds, values = table_spans(original if table in original.model.tiers else spec, table)
        spans[otherwise_knob(table)] = values
        for row in spec.model.tiers[table].rows:
            spans[row_knob(table, row.id, "threshold")] = thresholds
            spans[row_knob(table, row.id, "value")] = values
    ranges = {name: _notched(*span) for name, span in spans.items()}
    for name, knob in function_knobs(spec).items():
        ranges[name] = _argument_range(original.knobs.get(name, knob.default), is_count=knob.is_count)
    return ranges


def _argument_range(opened_at: float, *, is_count: bool) -> dict[str, float]:
    """As a param's, but one notch short of zero, since a function may well divide by its argument."""
    notched = _notched(*_knob_span(Param(value=opened_at), None))
    if is_count:
        notched["step"] = 1.0
    if opened_at > 0:
        notched["min"] = notched["step"]
    elif opened_at < 0:
        notched["max"] = -notched["step"]
    return notched


def table_spans(spec: Spec, table: str) -> tuple[Span, Span]:
    """The ranges of a table's thresholds and of its values, with room to move."""
    rows = spec.rows(table)
    values = [0.0, spec.knobs[otherwise_knob(table)], *(row.value for row in rows)]
    return _padded([row.threshold for row in rows] or [0.0]), _padded(values)


def _knob_span(definition: Term | Param, opened_at: float | None) -> Span:
    """From zero to about three times the value, or both ways from a value of zero, unless the spec gives an end.

    `opened_at` is None for a knob that has been added since the spec was opened.
    """
    value = opened_at
    if value is None:
        value = definition.weight if isinstance(definition, Term) else definition.value
    reach = _round_up(3 * abs(value)) if value else 1.0
    low = 0.0 if value > 0 else -reach
    high = 0.0 if value < 0 else reach
    if definition.min is not None:
        low = definition.min
    if definition.max is not None:
        high = definition.max
    if low < high:
        return low, high
    return (low, low + reach) if definition.max is None else (high - reach, high)


def _padded(numbers: list[float]) -> Span:
    low, high = min(numbers), max(numbers)
    room = (high - low) / 4 or abs(high) or 1.0
    return low - room, high + room


def _round_up(size: float) -> float:
    """The next of 1, 2, 5, 10…"""
    size = min(max(size, 1e-300), 1e300)
    power = 10.0 ** math.floor(math.log10(size))
    candidates = (digit * power for digit in (1, 2, 5, 10))
    rounded = next(candidate for candidate in candidates if candidate >= size * (1 - 1e-9))
    return float(f"{rounded:.1g}")


def _notched(low: float, high: float) -> dict[str, float]:
    """A round step, and ends that are moved outwards to multiples of it."""
    low, high = max(low, -1e300), min(high, 1e300)
    step = _round_up((high - low or 1.0) / _NOTCHES)
    first = math.floor(low / step + 1e-6) * step
    last = math.ceil(high / step - 1e-6) * step
    return {"min": float(f"{first:.12g}"), "max": float(f"{last:.12g}"), "step": step}
