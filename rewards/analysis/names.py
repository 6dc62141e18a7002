"""Readable names for the things in a spec, and numbers as they are written in a sentence."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rewards.core.run.pooling import PooledRun
from rewards.core.run.run import Run
from rewards.core.spec.calls import function_knob
from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.schema import Signal, TierRow
from rewards.core.spec.spec import Spec

SIGNS = {">=": "≥", ">": ">", "<=": "≤", "<": "<", "==": "="}
_LEAST_PLAIN, _MOST_PLAIN = 1e-4, 1e9  # the sizes that are written without an exponent


def readable(name: str) -> str:
    """'invalid_exit' as 'Invalid exit'."""
    words = name.replace("_", " ").strip() or name
    return words[:1].upper() + words[1:]


def _untied(value: float) -> float:
    """A hair further from 0, so that a half rounds that way, whatever order its sum was taken in. As in web/dom.js."""
    return value * (1 + 1e-12)


def fixed(value: float, decimals: int) -> str:
    """A number to some decimals. Here and in all that follows, a half is rounded away from 0.

    >>> fixed(8.625, 2), fixed(-1234.5, 0), fixed(-0.001, 2)
    ('8.63', '−1,235', '0.00')
    """
    return f"{_untied(value):z,.{decimals}f}".replace("-", "−")


def percent(share: float, decimals: int = 0) -> str:
    """A share of 1 in percent.

    >>> percent(0.125), percent(-0.0625, 1)
    ('13%', '−6.3%')
    """
    return f"{fixed(100 * share, decimals)}%"


def number(value: float, digits: int = 6) -> str:
    """A knob's value or a threshold, to `digits` significant figures and with a true minus sign.

    >>> number(-1234.5), number(2 / 3, 2)
    ('−1,234.5', '0.67')
    """
    if digits <= 10:  # more would show the hair
        value = _untied(value)
    return f"{value + 0.0:,.{digits}g}".replace("-", "−")  # adding 0.0 turns -0.0 into 0.0


def amount(value: float) -> str:
    """A reward to about three figures, without an exponent unless it is tiny or huge.

    >>> amount(12345.6), amount(-2.5), amount(1 / 30)
    ('12,346', '−2.50', '0.0333')
    """
    if not math.isfinite(value):
        return "–"
    size = abs(value)
    if size < 1e-12:
        return "0"
    if not _LEAST_PLAIN <= size < _MOST_PLAIN:
        figures, exponent = f"{_untied(value):.2e}".split("e")
        return f"{figures}e{int(exponent):+}".replace("-", "−")
    if size < 1:
        return number(value, 3)
    return fixed(value, 0 if size >= 1000 else 1 if size >= 100 else 2)


def amounts(values: Sequence[float], *, signed: bool = False) -> list[str]:
    """A table's column, with the same decimals throughout: enough for three figures of the largest.

    `signed` puts a plus before what is shown as more than 0.

    >>> amounts([7.0, -0.0312, math.nan]), amounts([2.0, 1250.0]), amounts([0.0, 0.0042])
    (['7.00', '−0.03', '–'], ['2', '1,250'], ['0.00000', '0.00420'])
    """
    write = column_format(values, signed=signed)
    return [write(value) for value in values]


def column_format(values: Sequence[float], *, signed: bool = False) -> Callable[[float], str]:
    """A function that writes any one number as `amounts` writes the column of `values`."""
    known = [value for value in values if math.isfinite(value)]
    largest = max(map(abs, known), default=0)
    if largest >= 1e-12 and not _LEAST_PLAIN <= largest < _MOST_PLAIN:
        return lambda value: ("+" if signed and value >= 1e-12 else "") + amount(value)
    if all(abs(value - round(value)) < 1e-12 for value in known) or largest >= 1000:
        decimals = 0
    else:
        decimals = 1 if largest >= 100 else max(2, 2 - math.floor(math.log10(largest)))

    def written(value: float) -> str:
        if not math.isfinite(value):
            return "–"
        plus = "+" if signed and round(_untied(value), decimals) > 0 else ""
        return plus + fixed(value, decimals)

    return written


def noun(run: Run) -> str:
    """What one of a run's results is called."""
    if isinstance(run, PooledRun):
        return f"{run.unit.removesuffix('_mean')} result"
    if run.row_kind == "iteration":
        return "iteration"
    return "agent result" if "agent" in run.keys else "episode"


def term_label(spec: Spec, name: str) -> str:
    """The label that the spec gives a term, or else `name` made readable. The spec need not have the term."""
    term = spec.model.terms.get(name)
    return term.label if term and term.label else readable(name)


def signal_label(spec: Spec, name: str) -> str:
    """The label that the spec gives a signal, or else `name` made readable. The spec need not declare the signal."""
    signal = spec.model.signals.get(name)
    return signal.label if signal and signal.label else column_label(name)


def column_label(name: str) -> str:
    """A column's name made readable. Hunt and Train keep what the environment itself paid as info/reward."""
    return "Environment's step reward" if name == "info/reward" else readable(name)


def signal_source(name: str, signal: Signal) -> str:
    """How a signal is got; empty for a plain column."""
    if signal.model:
        keys = signal.model_dump(include={"text", "pair", "label"}, exclude_none=True)
        return f"the model {signal.model} ({', '.join(f'{key} = {value}' for key, value in keys.items())})"
    if signal.default is not None:
        return f"{signal.column or name} (default {number(signal.default)})"
    return signal.formula or signal.column or ""


def table_label(spec: Spec, name: str) -> str:
    """The label that the spec gives one of its tier tables, or else `name` made readable."""
    return spec.model.tiers[name].label or readable(name)


def row_label(row: TierRow) -> str:
    """A tier row by its condition, such as '≥ 0.5'."""
    return f"{SIGNS[row.op]} {number(row.threshold)}"


class FunctionKnob(NamedTuple):
    """An argument of a user's function that has a number as its default."""

    function: str
    argument: str
    default: float
    is_count: bool  # its slider should stop only at whole numbers


def function_knobs(spec: Spec) -> dict[str, FunctionKnob]:
    """The knobs of the functions that a spec calls, by name.

    An int is taken for a count unless it is 0, 1 or −1, as a target or a scale is often written.
    """
    knobs = {}
    for name, values in spec.model.functions.items():
        function = spec.code.functions.get(name) if spec.code else None
        for argument, value in values.items():
            default, is_count = value, False
            if function is not None:
                written = function.arguments[argument]
                default = function.defaults[argument]
                is_count = written.annotation == "int" or (written.is_whole and abs(default) > 1)
            knobs[function_knob(name, argument)] = FunctionKnob(name, argument, default, is_count)
    return knobs


def knob_labels(spec: Spec) -> dict[str, str]:
    """What to call each of the spec's knobs, by the knob's name."""
    labels = {name: term_label(spec, name) for name in spec.model.terms}
    labels |= {name: param.label or readable(name) for name, param in spec.model.params.items()}
    for name, knob in function_knobs(spec).items():
        labels[name] = f"{term_label(spec, knob.function)}: {knob.argument.replace('_', ' ')}"
    for table in spec.model.tiers:
        for place, row in enumerate(spec.rows(table), 1):  # not by its threshold, which a slider moves
            for part in ("threshold", "value"):
                labels[row_knob(table, row.id, part)] = f"{table_label(spec, table)}, row {place}: {part}"
        labels[otherwise_knob(table)] = f"{table_label(spec, table)}, otherwise: value"
    return labels | {"discount": "Discount"}
