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
from rewards.core.formula.arrays import constant
from rewards.core.formula.nodes import Node, node, walk
from rewards.core.formula.stateful import EpisodeState
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec

_REQUIRED = object()  # stands in for an absent signal that has no default, and is not a number
_FIRST_AND_LAST = (node("first"), node("last"))
_MOST_PLANS = 4096


@dataclass(slots=True)
class Payment:
    """One step's reward. The buckets add up to it."""

    reward: float
    buckets: dict[str, float]
    _values: list[float] = field(repr=False)
    _slots: Mapping[str, int] = field(repr=False)

    @property
    def terms(self) -> dict[str, float]:
        """What each term paid, and the adjustment if the spec has a `total`."""
        terms = {name: self._values[slot] + 0.0 for name, slot in self._slots.items()}  # 0.0, never -0.0
        if ADJUSTMENT in self.buckets:
            terms[ADJUSTMENT] = self.buckets[ADJUSTMENT]
        return terms


class _Instruction(NamedTuple):
    """How to compute one node. Every node has a slot in a list of values."""

    slot: int
    operation: Callable[..., float]
    operands: Callable[[list[float]], Sequence[float]]  # picks them from the values
    looks_back: bool  # its operands are those of the step before
    item: Node


class OnlineReward:
    """Pays each step from its signals. Running z-scores carry over from one episode to the next.

    >>> reward = OnlineReward(Spec.parse('terms.gain = { weight = 2, formula = "x - prev(x)" }'))
    >>> [reward.pay({"x": x}).reward for x in (1, 4)]  # 2 × (1 - 1), and 2 × (4 - 1)
    [0.0, 6.0]
    """

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        program = spec.program
        total = program.total()
        roots = [term.value for term in program.terms]
        graph = walk(roots if total is None else [*roots, total])
        self._signals = [item for item in graph if item.op in ("signal", "present")]
        self._names = [item.data.name for item in self._signals]
        self._absent = [self._when_absent(item) for item in self._signals]

        # The inputs take the first slots.
        nodes = list(dict.fromkeys([*_FIRST_AND_LAST, *self._signals, *graph]))
        slots = {item: slot for slot, item in enumerate(nodes)}
        self._input_count = len(_FIRST_AND_LAST) + len(self._signals)
        self._constants = [math.nan if item.varies else constant(item, spec.knobs) for item in nodes]
        self._instructions = [
            _instruction(item, slots) for item in nodes if item.varies and (item.args or item.op == "present")
        ]
        self._dependents, self._always = _dependents(nodes, self._instructions)
        self._plans: dict[bytes, list[_Instruction]] = {}

        self._terms = {term.name: slots[term.value] for term in program.terms}
        self._buckets = [
            (bucket, _getter([slots[term.value] for term in program.terms if term.bucket == bucket]))
            for bucket in program.buckets
        ]
        self._total = None if total is None else slots[total]
        self._before: dict[Hashable, tuple[Any, list[float]]] = {}  # each agent's last inputs, as bits, and values

    def reset(self) -> None:
        """Start an episode."""
        self._before.clear()

    def pay(self, signals: Mapping[str, Any], *, last: bool = False, agent: Hashable = None) -> Payment:
        """One step's undiscounted reward for `agent`, from its signals by column name.

        `last` says that the step ends the episode. A signal that is absent without a default, or is not a number,
        raises `RewardError`.
        """
        earlier = self._before.get(agent)
        first = earlier is None
        try:
            inputs = np.array([first, last, *map(signals.get, self._names, self._absent)], np.float64)
        except (TypeError, ValueError):  # read them one by one, to name the one at fault
            inputs = np.array([first, last, *(self._read(item, signals) for item in self._signals)], np.float64)
        bits = inputs.view(np.int64)  # so that a NaN equals itself, and 0 differs from -0
        if earlier is None:
            plan = self._instructions
            values = before = self._constants.copy()  # a first step looks back on itself
        else:
            earlier_bits, before = earlier
            plan = self._plan((bits != earlier_bits).tobytes())
            values = before.copy()
        values[: self._input_count] = inputs.tolist()
        for slot, operation, operands, looks_back, item in plan:
            try:
                values[slot] = operation(*operands(before if looks_back else values))
            except (ArithmeticError, ValueError):  # as for 1 / 0 or log(0), which have IEEE answers
                values[slot] = _by_array(item, *operands(values))
        self._before[agent] = bits, values

        buckets = {bucket: sum(members(values), 0.0) for bucket, members in self._buckets}
        reward = sum(buckets.values())
        if self._total is not None:
            total = values[self._total] if math.isfinite(values[self._total]) else 0.0
            buckets[ADJUSTMENT] = total - reward
            reward = total
        return Payment(reward, buckets, values, self._terms)

    def _plan(self, changed: bytes) -> list[_Instruction]:
        """What to recompute, in order, given a flag for each input."""
        plan = self._plans.get(changed)
        if plan is None:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            stale = self._always.union(*compress(self._dependents, changed))
            plan = self._plans[changed] = [self._instructions[index] for index in sorted(stale)]
        return plan

    def _when_absent(self, item: Node) -> object:
        """What stands in for a signal that a step lacks."""
        if item.op == "present":
            return math.nan
        if item.data.default is not None:
            return item.data.default
        return math.nan if item.data in self.spec.program.optional else _REQUIRED

    def _read(self, item: Node, signals: Mapping[str, Any]) -> float:
        name = item.data.name
        raw = signals.get(name, self._when_absent(item))
        try:
            return math.nan if raw is None else float(raw)
        except (TypeError, ValueError):
            place = self.spec.place(self.spec.program.uses[item.data])
            if raw is _REQUIRED:
                cause = f"there is no signal '{name}'.{suggest(name, signals)}"
                raise RewardError(cause, code="missing-data", place=place) from None
            cause = f"the signal '{name}' should be a number, not {quoted(raw)}."
            raise RewardError(cause, code="bad-value", place=place) from None


def episode_buckets(steps: Sequence[Mapping[str, float]], spec: Spec) -> dict[str, float]:
    """An episode's discounted sum of each bucket, from the buckets of its payments."""
    paid = np.array([tuple(step.values()) for step in steps])
    discounts = spec.knobs["discount"] ** np.arange(len(steps))
    return dict(zip(steps[0], (discounts @ paid).tolist(), strict=True))


def _instruction(item: Node, slots: Mapping[Node, int]) -> _Instruction:
    operands = item.args or [item]  # a `present` node is read as its signal, and then tested in its own slot
    getter = _getter([slots[operand] for operand in operands])
    return _Instruction(slots[item], _operation(item), getter, isinstance(item.definition.state, EpisodeState), item)


def _operation(item: Node) -> Callable[..., float]:
    """The quickest form of a node's operation on Python floats."""
    op = item.definition
    if op.state is not None:
        return op.state.online()
    if op.scalar_pair is not None and len(item.args) == 2:
        return op.scalar_pair
    if op.scalar is not None:
        return op.with_data(op.scalar, item.data)
    return partial(_by_array, item)


def _by_array(item: Node, *operands: float) -> float:
    with np.errstate(all="ignore"):
        return float(item.definition.apply(map(np.float64, operands), item.data))


def _dependents(nodes: list[Node], instructions: list[_Instruction]) -> tuple[list[set[int]], set[int]]:
    """For each node the instructions that depend on it, and those to carry out whatever has changed, by index."""
    dependents: dict[Node, set[int]] = {item: set() for item in nodes}
    for index in reversed(range(len(instructions))):
        item = instructions[index].item
        dependents[item].add(index)
        for arg in item.args:
            dependents[arg] |= dependents[item]
    # A state moves on at every step, and a `present` node's slot is overwritten by its input.
    never_current = (item for item in nodes if item.definition.state or item.op == "present")
    always = set[int]().union(*(dependents[item] for item in never_current))
    return list(dependents.values()), always


def _getter(slots: list[int]) -> Callable[[list[float]], Sequence[float]]:
    """A function that picks the values in `slots`, as a sequence even if there is one."""
    if len(slots) > 1:
        return operator.itemgetter(*slots)
    return operator.itemgetter(slice(slots[0], slots[0] + 1))
