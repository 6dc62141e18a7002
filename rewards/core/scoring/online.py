"""Pay a spec one step at a time, as an environment does. It agrees with `score` on the recording.

Most signals are the same from one step to the next, so a step starts from the values of the one before and
recomputes only what lies above a signal that changed.
"""

import math
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import OPERATIONS, ZSCORE_EPSILON, constant
from rewards.core.formula.nodes import Node, node, walk
from rewards.core.formula.tiers import first_match
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec

_NAN = math.nan
_REQUIRED = object()  # stands in for an absent signal that has no default, and is not a number
_ENDS = (node("first"), node("last"))
_MOST_PLANS = 4096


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
    "prev": lambda x: x,  # of the step before
}
_PAIRS: dict[str, Callable[..., float]] = {"add": operator.add, "mul": operator.mul}


@dataclass(slots=True)
class Payment:
    """One step's reward. The buckets add up to it."""

    reward: float
    buckets: dict[str, float]
    _values: list[float] = field(repr=False)
    _slots: Mapping[str, int] = field(repr=False)

    @property
    def terms(self) -> dict[str, float]:
        terms = {name: self._values[slot] + 0.0 for name, slot in self._slots.items()}
        return terms | ({ADJUSTMENT: self.buckets[ADJUSTMENT]} if ADJUSTMENT in self.buckets else {})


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


class _Step(NamedTuple):
    slot: int
    op: str
    operation: Callable[..., float]
    operands: Callable[[list[float]], Sequence[float]]


class OnlineReward:
    """Pays each step from its signals. Running z-scores carry over from one episode to the next."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        program = spec.program
        total = program.total()
        graph = walk([*(term.value for term in program.terms), *([total] if total else [])])
        self._signals = [item for item in graph if item.op in ("signal", "present")]
        self._names = [item.data.name for item in self._signals]
        self._absent = [self._when_absent(item) for item in self._signals]
        nodes = list(dict.fromkeys([*_ENDS, *self._signals, *graph]))
        slots = {item: index for index, item in enumerate(nodes)}
        self._constants = [_NAN if item.varies else constant(item, spec.knobs) for item in nodes]
        # A `present` node is read as its signal, and then tested where it lies.
        self._steps = [
            _Step(slots[item], item.op, _operation(item), _getter([slots[arg] for arg in item.args or [item]]))
            for item in nodes
            if item.varies and (item.args or item.op == "present")
        ]
        self._inputs = len(_ENDS) + len(self._signals)
        self._above, self._always = _dependents(nodes, self._steps)
        self._plans: dict[bytes, list[_Step]] = {}
        self._terms = {term.name: slots[term.value] for term in program.terms}
        self._buckets = [
            (bucket, _getter([slots[term.value] for term in program.terms if term.bucket == bucket]))
            for bucket in program.buckets
        ]
        self._total = None if total is None else slots[total]
        self._before: dict[Hashable, tuple[Any, list[float]]] = {}

    def reset(self) -> None:
        """Start an episode."""
        self._before.clear()

    def pay(self, signals: Mapping[str, Any], *, last: bool = False, agent: Hashable = None) -> Payment:
        earlier = self._before.get(agent)
        try:
            inputs = np.array([earlier is None, last, *map(signals.get, self._names, self._absent)], np.float64)
        except (TypeError, ValueError):
            inputs = np.array([earlier is None, last, *(self._read(it, signals) for it in self._signals)], np.float64)
        bits = inputs.view(np.int64)  # so that a NaN equals itself, and 0 differs from -0
        if earlier is None:
            steps, values = self._steps, self._constants.copy()
            before = values
        else:
            before = earlier[1]
            steps, values = self._plan((bits != earlier[0]).tobytes()), before.copy()
        values[: self._inputs] = inputs.tolist()
        for slot, op, operation, operands in steps:
            try:
                values[slot] = operation(*operands(before if op == "prev" else values))
            except (ArithmeticError, ValueError):
                with np.errstate(all="ignore"):
                    values[slot] = float(OPERATIONS[op](*operands(values)))
        self._before[agent] = bits, values

        buckets = {bucket: sum(members(values), 0.0) for bucket, members in self._buckets}
        reward = sum(buckets.values())
        if self._total is not None:
            total = values[self._total] if math.isfinite(values[self._total]) else 0.0
            buckets[ADJUSTMENT], reward = total - reward, total
        return Payment(reward, buckets, values, self._terms)

    def _plan(self, changed: bytes) -> list[_Step]:
        """What to recompute, in order, given a flag for each input."""
        plan = self._plans.get(changed)
        if plan is None:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            stale = self._always.union(*compress(self._above, changed))
            plan = self._plans[changed] = [self._steps[index] for index in sorted(stale)]
        return plan

    def _when_absent(self, item: Node) -> object:
        if item.op == "present" or (item.data.default is None and item.data in self.spec.program.optional):
            return _NAN
        return _REQUIRED if item.data.default is None else item.data.default

    def _read(self, item: Node, signals: Mapping[str, Any]) -> float:
        name = item.data.name
        raw = signals.get(name, self._when_absent(item))
        try:
            return _NAN if raw is None else float(raw)
        except (TypeError, ValueError):
            cause = f"the signal '{name}' should be a number, not {quoted(raw)}."
            if raw is _REQUIRED:
                cause = f"there is no signal '{name}'.{suggest(name, signals)}"
            raise RewardError(f"{self.spec.place(self.spec.program.uses[item.data])}: {cause}") from None


def episode_buckets(steps: Sequence[Mapping[str, float]], spec: Spec) -> dict[str, float]:
    """An episode's discounted sum of each bucket, from the buckets of its payments."""
    paid = np.array([tuple(step.values()) for step in steps])
    return dict(zip(steps[0], (spec.knobs["discount"] ** np.arange(len(steps)) @ paid).tolist(), strict=True))


def _dependents(nodes: list[Node], steps: list[_Step]) -> tuple[list[set[int]], set[int]]:
    """For each node the steps that depend on it, and the steps that must be taken whatever has changed."""
    above: dict[Node, set[int]] = {item: set() for item in nodes}
    for index, step in reversed(list(enumerate(steps))):
        item = nodes[step.slot]
        above[item].add(index)
        for arg in item.args:
            above[arg] |= above[item]
    always = set[int]().union(*(above[item] for item in nodes if item.op in ("prev", "zscore", "present")))
    return list(above.values()), always


def _getter(slots: list[int]) -> Callable[[list[float]], Sequence[float]]:
    return operator.itemgetter(*slots) if len(slots) > 1 else operator.itemgetter(slice(slots[0], slots[0] + 1))


def _row(ops: Sequence[str], x: float, *thresholds: float) -> float:
    return _NAN if x != x else first_match(x, ops, thresholds)


def _operation(item: Node) -> Callable[..., float]:
    if item.op == "zscore":
        return _RunningZScore()
    if item.op == "row":
        return partial(_row, item.data)
    if len(item.args) == 2 and item.op in _PAIRS:
        return _PAIRS[item.op]
    return _SCALAR["finite" if item.op == "present" else item.op]
