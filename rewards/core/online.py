"""Pay a spec one step at a time, as an environment does. It agrees with `score` on the recording."""

import math
import operator
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.core.arrays import OPERATIONS, ZSCORE_EPSILON, constant
from rewards.core.errors import RewardError, suggest
from rewards.core.nodes import Node, walk
from rewards.core.schema import ADJUSTMENT
from rewards.core.spec import Spec
from rewards.core.tiers import first_match

_NAN = math.nan


def _known(function: Callable[..., float]) -> Callable[..., float]:
    return lambda *args: _NAN if any(map(math.isnan, args)) else float(function(*args))


def _logic(decisive: bool) -> Callable[..., float]:
    def apply(*args: float) -> float:
        result = float(not decisive)
        for arg in args:
            if arg != arg:
                result = _NAN
            elif bool(arg) is decisive:
                return float(decisive)
        return result

    return apply


# Plain-float twins of the array operations, which take microseconds on one number.
# Where Python raises (1 / 0, log(0)), the array operation supplies the IEEE answer.
_SCALAR: dict[str, Callable[..., float]] = {
    "add": lambda *args: sum(args),
    "mul": lambda *args: math.prod(args),
    "neg": operator.neg,
    "div": operator.truediv,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "pow": _known(math.pow),
    "abs": abs,
    "min": _known(min),
    "max": _known(max),
    "clip": _known(lambda x, low, high: min(max(x, low), high)),
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "tanh")},
    **{name: _known(getattr(operator, name)) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
    "and": _logic(False),
    "or": _logic(True),
    "not": lambda x: _NAN if x != x else float(not x),
    "where": lambda test, a, b: _NAN if test != test else a if test else b,
    "finite": lambda x: float(math.isfinite(x)),
    "true": lambda x: float(math.isfinite(x) and x != 0),
    "pick": lambda index, *choices: _NAN if index != index else choices[int(index)],
}


@dataclass(frozen=True)
class Payment:
    """One step's reward. The buckets add up to it."""

    reward: float
    buckets: dict[str, float]
    terms: dict[str, float]


class _RunningZScore:
    def __init__(self) -> None:
        self.count, self.mean, self.squares = 0, 0.0, 0.0

    def __call__(self, x: float, counted: float) -> float:
        if not counted or not math.isfinite(x):
            return _NAN
        self.count += 1
        delta = x - self.mean
        self.mean += delta / self.count
        self.squares += delta * (x - self.mean)
        std = math.sqrt(self.squares / self.count)
        return x if std <= ZSCORE_EPSILON else (x - self.mean) / (std + ZSCORE_EPSILON)


class OnlineReward:
    """Pays each step from its signals. Running z-scores carry over from one episode to the next."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        total = spec.program.total()
        nodes = walk([*(term.value for term in spec.program.terms), *([total] if total else [])])
        slots = {item: index for index, item in enumerate(nodes)}
        self._constants = [_NAN if item.varies else constant(item, spec.knobs) for item in nodes]
        self._steps = [
            (slots[item], item, _operation(item), [slots[arg] for arg in item.args]) for item in nodes if item.varies
        ]
        self._terms = [(term.name, term.bucket, slots[term.value]) for term in spec.program.terms]
        self._total = None if total is None else slots[total]
        self._before: dict[Hashable, list[float]] = {}

    def reset(self) -> None:
        """Start an episode."""
        self._before.clear()

    def pay(self, signals: Mapping[str, Any], *, last: bool = False, agent: Hashable = None) -> Payment:
        values = self._constants.copy()
        before = self._before.get(agent)
        for slot, item, operation, args in self._steps:
            if operation is not None:
                operands = [values[arg] for arg in args]
                try:
                    values[slot] = operation(*operands)
                except (ArithmeticError, ValueError):
                    with np.errstate(all="ignore"):
                        values[slot] = float(OPERATIONS[item.op](*operands))
            elif item.op == "prev":
                values[slot] = (before or values)[args[0]]
            elif item.op in ("first", "last"):
                values[slot] = float(last if item.op == "last" else before is None)
            else:
                values[slot] = self._read(item, signals)
        self._before[agent] = values

        terms, buckets = {}, dict.fromkeys(self.spec.program.buckets, 0.0)
        for name, bucket, slot in self._terms:
            terms[name] = values[slot] + 0.0
            buckets[bucket] += values[slot]
        reward = sum(buckets.values())
        if self._total is not None:
            total = values[self._total] if math.isfinite(values[self._total]) else 0.0
            terms[ADJUSTMENT] = buckets[ADJUSTMENT] = total - reward
            reward = total
        return Payment(reward, buckets, terms)

    def _read(self, item: Node, signals: Mapping[str, Any]) -> float:
        column = item.data
        raw = signals.get(column.name)
        value = _NAN if raw is None else float(raw)
        if item.op == "present":
            return float(math.isfinite(value))
        if column.name in signals:
            return value
        if column.default is None and column not in self.spec.program.optional:
            place = self.spec.place(self.spec.program.uses[column])
            raise RewardError(f"{place}: there is no signal '{column.name}'.{suggest(column.name, signals)}")
        return _NAN if column.default is None else float(column.default)


def _operation(item: Node) -> Callable[..., float] | None:
    if item.op == "zscore":
        return _RunningZScore()
    if item.op == "row":
        return lambda x, *thresholds: _NAN if x != x else first_match(x, item.data, thresholds)
    return _SCALAR.get(item.op)
