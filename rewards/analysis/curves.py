"""A term's response to its one signal, and where the run's values of that signal lie."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from rewards.analysis.contents import calls_in
from rewards.analysis.sampling import charted
from rewards.core.formula.arrays import Flags, Floats, Ints, evaluate_numbers, settled
from rewards.core.formula.nodes import PI, Column, Node, columns_named, const, substitute, walk
from rewards.core.formula.ops import Reach
from rewards.core.run.run import Run
from rewards.core.spec.program import CompiledTerm, tier_table
from rewards.core.spec.spec import Spec

BINS = 40  # of the histogram
POINTS = 121  # of the curve


@dataclass(frozen=True)
class Curve:
    """What a term gives, `y`, for each value `x` of a signal."""

    signal: str
    held: tuple[str, ...]  # flags that the term also reads, taken as 1
    settled: bool  # a running z-score is drawn as it stands at the end of the run
    x: Floats  # evenly spaced, but for a point moved onto a peak or a trough
    y: Floats  # before the weight; NaN where the term has no value
    histogram: Ints  # over the range of x, with what lies beyond in the end bins


def response_curve(run: Run, spec: Spec, term: CompiledTerm, x: Floats | None = None) -> Curve | None:
    """The curve of `term` over the range of `x`, by default that of the run's values. It is cached on the run.

    None unless the formula is a function of one number with more than two values: not of an array or a text, nor one
    of the user's own. A tier has its staircase instead.
    """
    knobs = tuple(spec.knobs[name] for name in sorted(term.formula.knobs | term.when.knobs))
    span = None if x is None else (x[0], x[-1])
    key = "curve", term.formula, term.when, knobs
    curve = run.cached((*key, span), lambda: _curve(run, spec, term, span), lambda _: 4096)
    if curve is not None and span is None:  # a baseline with the same term asks for this very range next
        run.cached((*key, (curve.x[0], curve.x[-1])), lambda: curve, lambda _: 0)
    return curve


def _curve(run: Run, spec: Spec, term: CompiledTerm, span: tuple[float, float] | None) -> Curve | None:
    columns = columns_named([term.formula])
    if calls_in([term.formula]) or any(run.store.shape_of(column.name) for column in columns):
        return None
    run = charted(run, [term.active])
    formula = settled(term.formula, spec.knobs, run.rows())
    is_settled = formula is not term.formula
    if not run.store.has_signal(PI.data.name):
        formula = substitute(formula, {PI: const(math.pi)})
    items = walk([formula])
    if formula.reach > Reach.STEP or any(tier_table(item) for item in items):
        return None
    seen = _values_seen([item for item in items if item.op == "signal"], term.active, run, spec.knobs)
    graded = [column for column, values in seen.items() if ((values != 0) & (values != 1)).any()]  # not flags
    if len(graded) != 1:
        return None
    (swept,) = graded
    values = seen[swept]
    has_third_value = ((values > values.min()) & (values < values.max())).any()
    if not has_third_value:
        return None

    def response(inputs: Floats) -> Floats:
        outputs = next(evaluate_numbers([formula], spec.knobs, _Sweep(swept, inputs)))
        return np.where(np.isfinite(outputs), outputs, np.nan)

    low, high = _range_without_outliers(values)
    start, stop = span or (low, high)
    x = _through_peaks(np.linspace(start, stop, POINTS), response)
    histogram, _ = np.histogram(np.clip(values, low, high), BINS, (low, high))
    held = tuple(column.name for column in seen if column != swept)
    return Curve(swept.name, held, is_settled, x, response(x), histogram)


def _values_seen(signals: list[Node], active: Node, run: Run, knobs: Mapping[str, float]) -> dict[Column, Floats]:
    """Each signal's finite values on the steps where `active` holds."""
    is_active, *columns = evaluate_numbers([active, *signals], knobs, run.rows())
    return {
        signal.data: values[(is_active != 0) & np.isfinite(values)]
        for signal, values in zip(signals, columns, strict=True)
    }


def _through_peaks(x: Floats, response: Callable[[Floats], Floats]) -> Floats:
    """`x` with its highest and lowest points moved onto the extremes beside them, which even steps would miss."""
    sampled = response(x)
    x = x.copy()
    for sign in (1, -1):
        heights = np.where(np.isnan(sampled), -np.inf, sign * sampled)
        top = int(heights.argmax())
        if not 0 < top < len(x) - 1 or not np.isfinite(heights[top - 1 : top + 2]).all():
            continue
        peak, peak_height = _zoom_in(response, sign, x[top], x[top + 1] - x[top])
        last_rise = heights[top] - min(heights[top - 1], heights[top + 1])
        if 0 < peak_height - heights[top] <= last_rise:  # a steeper one is a pole
            x[top] = peak
    return x


def _zoom_in(response: Callable[[Floats], Floats], sign: int, centre: float, radius: float) -> tuple[float, float]:
    """Where `sign * response` is highest within about `radius` of `centre`, and its height there."""
    for _ in range(5):
        near = np.linspace(centre - radius, centre + radius, 101)
        heights = np.nan_to_num(sign * response(near), nan=-np.inf)
        centre = near[heights.argmax()]
        radius /= 50
    return centre, heights.max()


def _range_without_outliers(values: Floats) -> tuple[float, float]:
    """The values' range, without outliers that would squeeze the rest into one bin. It is never empty."""
    lowest, first_decile, last_decile, highest = np.quantile(values, [0, 0.1, 0.9, 1]).tolist()
    reach = (last_decile - first_decile) or highest - lowest
    low = max(lowest, first_decile - reach)
    high = min(highest, last_decile + reach)
    return low, max(high, low + 1e-9 * max(1, abs(low)))


@dataclass(frozen=True)
class _Sweep:
    """Rows on which one signal runs over `x` and every other is 1. Each row is an episode of its own."""

    column: Column
    x: Floats

    def __len__(self) -> int:
        return len(self.x)

    def numbers(self, column: str) -> Floats:
        return self.x if column == self.column.name else np.ones(len(self.x))

    def stored(self, name: str) -> Floats:
        return self.numbers(name)

    def called(self, item: Node, knobs: Mapping[str, float]) -> Floats:
        raise NotImplementedError("a user's function reads whole episodes, so it has no curve")

    @property
    def starts(self) -> Ints:
        return np.arange(len(self.x) + 1)

    @property
    def shuffled(self) -> None:
        return None

    @property
    def previous(self) -> Ints:
        return np.arange(len(self.x))

    @property
    def first(self) -> Flags:
        return np.ones(len(self.x), dtype=bool)

    last = first
