"""Pay a spec one step at a time, as an environment does. It agrees with `score` on the recording.

Most signals are the same from one step to the next, so a step starts from the values of the one before and
recomputes only what lies above a signal that changed. Numbers are Python floats, and arrays and texts are NumPy's.
"""

import math
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import fixed_value
from rewards.core.formula.inference import Inference
from rewards.core.formula.nodes import Node, node, walk
from rewards.core.formula.shapes import TEXT, Shape
from rewards.core.formula.stateful import EpisodeState, RunState
from rewards.core.scoring.call_checks import paid_calls
from rewards.core.scoring.online_calls import OnlineCall, OnlineStep
from rewards.core.scoring.shapes import paid_formulas
from rewards.core.scoring.step_signals import StepReader, shape_read
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec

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
    operation: Callable[..., Any]
    operands: Callable[[list[Any]], Sequence[Any]]  # picks them from the values
    remembered: int | None  # the slot that it is also given as it was on the step before, after the flag `first`
    item: Node


class OnlineReward:
    """Pays each step from its signals. Running z-scores carry over from one episode to the next.

    >>> reward = OnlineReward(Spec.parse('terms.gain = { weight = 2, formula = "x - prev(x)" }'))
    >>> [reward.pay({"x": x}).reward for x in (1, 4)]  # 2 × (1 - 1), and 2 × (4 - 1)
    [0.0, 6.0]
    """

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.watch(())

    def watch(self, watched: Sequence[Node]) -> None:
        """Start afresh, and compute these formulas too, for `watched`. Steps may lack the signals only they read."""
        spec = self.spec
        program = spec.program
        total = program.total()
        roots = [term.value for term in program.terms]
        graph = walk([*roots, *watched] if total is None else [*roots, total, *watched])
        self._reader = StepReader(spec, graph)
        calls = [*paid_calls(spec), *(item for item in walk(watched) if item.op == "call")]
        self._calls = {item: OnlineCall(item, spec.knobs) for item in calls}
        self._step = OnlineStep({}, False, None)  # the one being paid, if there are calls

        # The inputs take the first slots.
        self._nodes = list(dict.fromkeys([*_FIRST_AND_LAST, *self._reader.leaves, *graph]))
        slots = self._slots = {item: slot for slot, item in enumerate(self._nodes)}
        self._input_count = len(_FIRST_AND_LAST) + len(self._reader.leaves)
        self._constants = [math.nan if item.varies else _held(fixed_value(item, spec.knobs)) for item in self._nodes]
        self._computed = [item for item in self._nodes if item.varies and (item.args or item.op in ("present", "call"))]
        self._dependents, self._always = _dependents(self._nodes, self._computed)
        states = {item: item.definition.state for item in self._computed}
        self._statistics = {item: state.online() for item, state in states.items() if isinstance(state, RunState)}
        self._shapes: dict[str, Shape] = {}  # of the signals that have had a value
        self._unseen = self._reader.shaped  # others whose shapes matter, by their place among the leaves
        self._arrays: dict[int, tuple[int, ...]] = {}  # the shapes of those that are arrays, by that place
        self._has_others = False  # whether any is an array or a text
        self._instructions: list[_Instruction] | None = None  # they depend on the shapes
        self._plans: dict[bytes, list[_Instruction]] = {}

        self._terms = {term.name: slots[term.value] for term in program.terms}
        self._buckets = [
            (bucket, _getter([slots[term.value] for term in program.terms if term.bucket == bucket]))
            for bucket in program.buckets
        ]
        self._total = None if total is None else slots[total]
        self._paid = [slots[root] for root in (*roots, total) if root is not None]
        self._paid_as_arrays: list[int] = []  # those of them that are arrays of one element
        self._watched = _getter([slots[item] for item in watched] or [0])
        self._before: dict[Hashable, tuple[Any, list[Any]]] = {}  # each agent's last numbers, as bits, and values

    def reset(self) -> None:
        """Start an episode."""
        self._before.clear()
        for call in self._calls.values():
            call.reset()

    def pay(self, signals: Mapping[str, Any], *, last: bool = False, agent: Hashable = None) -> Payment:
        """One step's undiscounted reward for `agent`, from its signals by column name.

        `last` says that the step ends the episode. A signal that is absent without a default, or that doesn't fit the
        formulas, raises `RewardError`.
        """
        earlier = self._before.get(agent)
        if self._calls:
            self._step = OnlineStep(signals, last, agent)
        numbers, others = self._reader.read(signals)
        inputs = np.array([earlier is None, last, *numbers], np.float64)
        if self._instructions is None or others or self._unseen:
            self._follow_shapes(inputs[len(_FIRST_AND_LAST) :], others)
        assert self._instructions is not None
        bits = inputs.view(np.int64)  # so that a NaN equals itself, and 0 differs from -0
        if earlier is None:
            values = before = self._constants.copy()  # a first step looks back on itself
        else:
            earlier_bits, before = earlier
            values = before.copy()
        values[: self._input_count] = inputs.tolist()
        for place, shape in self._arrays.items():  # on a step that lacks one, its stand-in fills it
            if place not in others:
                others[place] = np.full((*shape, 1), inputs[len(_FIRST_AND_LAST) + place])
        for place, value in others.items():
            values[len(_FIRST_AND_LAST) + place] = value
        if earlier is None or self._has_others:  # arrays and texts are not compared with those of the step before
            plan = self._instructions
        else:
            plan = self._plan((bits != earlier_bits).tobytes())
        for slot, operation, operands, remembered, item in plan:
            if remembered is not None:
                values[slot] = operation(values[0], before[remembered], *operands(values))
                continue
            try:
                values[slot] = operation(*operands(values))
            except (ArithmeticError, ValueError) as error:  # as for 1 / 0 or log(0), which have IEEE answers
                if isinstance(error, RewardError):
                    raise
                values[slot] = _by_array(item, *operands(values))
        self._before[agent] = bits, values
        if self._paid_as_arrays:
            values = values.copy()
            for slot in self._paid_as_arrays:
                values[slot] = np.asarray(values[slot]).item()

        buckets = {bucket: sum(members(values), 0.0) for bucket, members in self._buckets}
        reward = sum(buckets.values())
        if self._total is not None:
            total = values[self._total] if math.isfinite(values[self._total]) else 0.0
            buckets[ADJUSTMENT] = total - reward
            reward = total
        return Payment(reward, buckets, values, self._terms)

    def watched(self) -> list[Sequence[Any]]:
        """The values of the formulas given to `watch`, on each agent's latest step, in the order of their first."""
        if not self._has_others:
            return [self._watched(values) for _, values in self._before.values()]
        return [tuple(map(_only_element, self._watched(values))) for _, values in self._before.values()]

    def _plan(self, changed: bytes) -> list[_Instruction]:
        """What to recompute, in order, given a flag for each input."""
        plan = self._plans.get(changed)
        if plan is None:
            assert self._instructions is not None
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            stale = self._always.union(*compress(self._dependents, changed))
            plan = self._plans[changed] = [self._instructions[index] for index in sorted(stale)]
        return plan

    def _follow_shapes(self, numbers: Any, others: Mapping[int, Any]) -> None:
        """Check the formulas and choose the instructions again if a signal has its first value, or another shape."""
        leaves = self._reader.leaves
        seen: dict[int, Shape] = {place: shape_read(value) for place, value in others.items()}
        seen |= {place: () for place in self._unseen if _is_given(leaves[place], numbers[place])}
        shapes = self._shapes | {leaves[place].data.name: shape for place, shape in seen.items()}
        if self._instructions is not None and shapes == self._shapes:
            return
        inference = Inference(lambda column: shapes.get(column.name))
        for key, root in paid_formulas(self.spec.program):
            try:
                inference.check_number(root)
            except RewardError as error:
                raise RewardError(str(error), code=error.code, place=self.spec.place(key)) from None
        self._shapes = shapes
        self._unseen = [place for place in self._unseen if leaves[place].data.name not in shapes]
        by_place = {place: shapes.get(leaf.data.name) for place, leaf in enumerate(leaves)}
        self._arrays = {place: shape for place, shape in by_place.items() if shape and shape != TEXT}
        self._has_others = any(shapes.values())
        self._instructions = [self._instruction(item, inference) for item in self._computed]
        self._paid_as_arrays = [slot for slot in self._paid if inference.shape(self._nodes[slot])]
        self._plans.clear()

    def _instruction(self, item: Node, inference: Inference) -> _Instruction:
        slot = self._slots[item]
        operands = item.args or [item]  # a `present` node is read as its signal, and then tested in its own slot
        getter = _getter([self._slots[operand] for operand in operands])
        if item.op == "call":
            return _Instruction(slot, partial(self._called, item), getter, None, item)
        state = item.definition.state
        if isinstance(state, EpisodeState):
            remembered = slot if state.remembers_result else self._slots[item.args[0]]
            needs_numpy = state.remembers_result or inference.shape(item)
            return _Instruction(
                slot, partial(_by_state, state) if needs_numpy else state.step, getter, remembered, item
            )
        if item.op == "present" and self._shapes.get(item.data.name):
            return _Instruction(slot, partial(_by_array, node("finite", item)), getter, None, item)
        if any(map(inference.shape, item.args)):
            return _Instruction(slot, partial(_by_array, item), getter, None, item)
        return _Instruction(slot, self._statistics.get(item) or _on_floats(item), getter, None, item)

    def _called(self, item: Node, *operands: Any) -> float:
        return self._calls[item].value(self._step, dict(zip(item.data.keywords, operands, strict=False)))


def episode_buckets(steps: Sequence[Mapping[str, float]], spec: Spec) -> dict[str, float]:
    """An episode's discounted sum of each bucket, from the buckets of its payments."""
    paid = np.array([tuple(step.values()) for step in steps])
    discounts = spec.knobs["discount"] ** np.arange(len(steps))
    return dict(zip(steps[0], (discounts @ paid).tolist(), strict=True))


def _only_element(value: Any) -> Any:
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def _is_given(leaf: Node, number: float) -> bool:
    """Whether a signal is known to be a number. A missing value or a default may stand for an array too."""
    return number == number and number != leaf.data.default


def _on_floats(item: Node) -> Callable[..., Any]:
    """The quickest form of a node's operation on Python floats."""
    op = item.definition
    if op.scalar_pair is not None and len(item.args) == 2:
        return op.scalar_pair
    if op.scalar is not None:
        return op.with_data(op.scalar, item.data)
    return partial(_by_array, item)


def _by_array(item: Node, *operands: Any) -> Any:
    with np.errstate(all="ignore"):
        return _held(item.definition.apply(map(np.asarray, operands), item.data))


def _by_state(state: EpisodeState, first: float, before: Any, *operands: Any) -> Any:
    with np.errstate(all="ignore"):
        result = np.asarray(state.step(first, before, *operands))
    # An array has no shape on the steps before its first value.
    return _held(np.broadcast_arrays(result, *operands)[0])


def _held(value: Any) -> Any:
    """The result of an array form as a slot holds it: a number as a float."""
    return float(value.item()) if value.ndim < 2 and value.dtype != object else value


def _dependents(nodes: list[Node], computed: list[Node]) -> tuple[list[set[int]], set[int]]:
    """For each node the instructions that depend on it, and those to carry out whatever has changed, by index."""
    dependents: dict[Node, set[int]] = {item: set() for item in nodes}
    for index in reversed(range(len(computed))):
        item = computed[index]
        dependents[item].add(index)
        for arg in item.args:
            dependents[arg] |= dependents[item]
    # A state and a call move on at every step, and a `present` node's slot is overwritten by its input.
    never_current = (item for item in nodes if item.definition.state or item.op in ("present", "call"))
    always = set[int]().union(*(dependents[item] for item in never_current))
    return list(dependents.values()), always


def _getter(slots: list[int]) -> Callable[[list[float]], Sequence[float]]:
    """A function that picks the values in `slots`, as a sequence even if there is one."""
    if len(slots) > 1:
        return operator.itemgetter(*slots)
    return operator.itemgetter(slice(slots[0], slots[0] + 1))
