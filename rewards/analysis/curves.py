"""A term's response to its one signal, and where the run's values of that signal lie."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from rewards.core.formula.arrays import ZSCORE_EPSILON, Flags, Floats, Ints, evaluate
from rewards.core.formula.nodes import Column, Node, add, const, node, walk
from rewards.core.run.run import CHART_STEPS, Run
from rewards.core.spec.program import CompiledTerm
from rewards.core.spec.spec import Spec

BINS, POINTS = 40, 121


@dataclass(frozen=True)
class Curve:
    signal: str
    held: tuple[str, ...]  # flags that the term also reads, taken as 1
    settled: bool  # a running z-score is drawn as it stands at the end of the run
    x: Floats  # evenly spaced, but for a point moved onto a peak or a trough
    y: Floats  # before the weight; NaN where the term has no value
    histogram: Ints  # over the range of x, with what lies beyond in the end bins


def response_curve(run: Run, spec: Spec, term: CompiledTerm, x: Floats | None = None) -> Curve | None:
    """None unless the formula is a function of one signal with more than two values. A tier has its staircase."""
    knobs = tuple(spec.knobs[name] for name in sorted(term.formula.knobs | term.when.knobs))
    key = "curve", term.formula, term.when, knobs, None if x is None else (x[0], x[-1])
    return run.cached(key, lambda: _curve(run.sample(CHART_STEPS), spec, term, x), lambda _: 4096)


def _curve(run: Run, spec: Spec, term: CompiledTerm, x: Floats | None) -> Curve | None:
    body, settled = _settle(term.formula, run, spec.knobs)
    parts = walk([body])
    if any(item.op in ("prev", "first", "last", "pick") for item in parts):
        return None
    signals = [item for item in parts if item.op == "signal"]
    active, *columns = evaluate([term.active, *signals], spec.knobs, run.rows())
    seen = {it.data: values[(active != 0) & np.isfinite(values)] for it, values in zip(signals, columns, strict=True)}
    graded = [column for column, values in seen.items() if ((values != 0) & (values != 1)).any()]
    if len(graded) != 1 or not (((values := seen[graded[0]]) > values.min()) & (values < values.max())).any():
        return None
    low, high = _span(values)

    def response(at: Floats) -> Floats:
        found = next(evaluate([body], spec.knobs, _Sweep(graded[0], at)))
        return np.where(np.isfinite(found), found, np.nan)

    start, stop = (low, high) if x is None else (x[0], x[-1])
    x = _through_peaks(np.linspace(start, stop, POINTS), response)
    histogram = np.histogram(np.clip(values, low, high), BINS, (low, high))[0]
    held = tuple(column.name for column in seen if column != graded[0])
    return Curve(graded[0].name, held, settled, x, response(x), histogram)


def _through_peaks(x: Floats, response: Callable[[Floats], Floats]) -> Floats:
    """`x` with its highest and lowest points moved onto the extremes beside them, which even steps would miss."""
    x, sampled = x.copy(), response(x)
    for sign in (1, -1):
        y = np.where(np.isnan(sampled), -np.inf, sign * sampled)
        at = int(y.argmax())
        if not 0 < at < len(x) - 1 or not np.isfinite(y[at - 1 : at + 2]).all():
            continue
        best, reach = x[at], x[at + 1] - x[at]
        for _ in range(5):
            near = np.linspace(best - reach, best + reach, 101)
            heights = np.nan_to_num(sign * response(near), nan=-np.inf)
            best, reach = near[heights.argmax()], reach / 50
        if 0 < heights.max() - y[at] <= y[at] - min(y[at - 1], y[at + 1]):  # a steeper one is a pole
            x[at] = best
    return x


def _span(values: Floats) -> tuple[float, float]:
    """The values' range, without outliers that would squeeze the rest into one bin."""
    low, first, third, high = np.quantile(values, [0, 0.1, 0.9, 1]).tolist()
    reach = (third - first) or high - low
    low, high = max(low, first - reach), min(high, third + reach)
    return low, max(high, low + 1e-9 * max(1, abs(low)))


def _settle(root: Node, run: Run, knobs: Mapping[str, float]) -> tuple[Node, bool]:
    """`root` with each running z-score replaced by its final mean and spread."""
    replaced: dict[Node, Node] = {}
    for item in walk([root]):
        args = [replaced[arg] for arg in item.args]
        replaced[item] = node(item.op, *args, data=item.data)
        if item.op == "zscore":
            x, counted = evaluate(item.args, knobs, run.rows())
            x = x[(counted != 0) & np.isfinite(x)]
            std = float(x.std()) if len(x) else 0.0
            scaled = std > ZSCORE_EPSILON and node("div", add(args[0], const(-x.mean())), const(std + ZSCORE_EPSILON))
            replaced[item] = scaled or args[0]
    return replaced[root], replaced[root] is not root


@dataclass(frozen=True)
class _Sweep:
    """Rows on which one signal runs over `x` and every other is 1."""

    column: Column
    x: Floats

    def __len__(self) -> int:
        return len(self.x)

    def numbers(self, column: str) -> Floats:
        return self.x if column == self.column.name else np.ones(len(self.x))

    @property
    def previous(self) -> Ints:
        return np.arange(len(self.x))

    @property
    def first(self) -> Flags:
        return np.ones(len(self.x), dtype=bool)

    last = first
