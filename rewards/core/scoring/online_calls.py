"""Pay a user's function one step at a time, by calling it on the episode so far."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rewards.core.code import Call
from rewards.core.code.completions import CompletionCaller
from rewards.core.code.episodes import EpisodeCaller, Kind, StepValues
from rewards.core.code.fixed import fixed_arguments
from rewards.core.code.running import user_code
from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import Node
from rewards.core.run.call_inputs import FLAG_OPS
from rewards.core.scoring.step_signals import raw_signal

_TRIAL_STEPS = 256  # added to an episode that may be too short for its function
_TOLERANCE = 1e-4  # single precision may round a step differently in a longer episode
_KINDS: dict[str, Kind] = {"b": "bool", "i": "int", "u": "int"}


class OnlineStep(NamedTuple):
    """What `OnlineReward.pay` was given."""

    signals: Mapping[str, Any]
    last: bool
    agent: Hashable


class _History:
    """One argument's values in the episode so far."""

    def __init__(self) -> None:
        self._values: Any = np.full(16, np.nan)
        self._kinds: set[Kind] = set()

    def put(self, step: int, value: Any, kind: Kind) -> StepValues:
        """Set a step's value, and give those up to it."""
        value = np.asarray(value)
        if value.shape != self._values.shape[1:] and value.ndim:  # an array is missing until its first value
            self._values = np.full((len(self._values), *value.shape), np.nan)
        if value.dtype == object and self._values.dtype != object:
            self._values = np.full(len(self._values), None)
        while step >= len(self._values):
            self._values = np.concatenate([self._values, np.full_like(self._values, np.nan)])
        self._values[step] = value.item() if value.dtype == object else value
        self._kinds.add(kind)
        return StepValues(self._values[: step + 1], next(iter(self._kinds)) if len(self._kinds) == 1 else "float")


@dataclass
class _SoFar:
    histories: dict[str, _History] = field(default_factory=dict)
    paid: Floats = field(default_factory=lambda: np.empty(0))


class OnlineCall:
    """The value of a `call` node on each step. A function for TRL or verl is given that step's completion alone."""

    def __init__(self, item: Node, knobs: Mapping[str, float]) -> None:
        self.call: Call = item.data
        self.args = dict(zip(self.call.keywords, item.args, strict=True))
        function = self.call.function
        kind = EpisodeCaller if function.convention == "arrays" else CompletionCaller
        self.caller = kind(function, fixed_arguments(item, knobs))
        self._episodes: dict[Hashable, _SoFar] = {}

    def reset(self) -> None:
        """Start an episode."""
        self._episodes.clear()

    def value(self, step: OnlineStep, operands: Mapping[str, Any]) -> float:
        """Given the values of its arguments, laid out as `formula/axes.py` says."""
        varying = {name: _of_one_step(operands[name]) for name, arg in self.args.items() if arg.varies}
        with user_code():
            if isinstance(self.caller, EpisodeCaller):
                return self._on_episode(self.caller, step, varying)
            row = {name: _as_python(value) for name, value in step.signals.items()}
            given = {name: _as_python(value) for name, value in varying.items()}
            return float(self.caller([self.caller.keywords(row, given)], ["this completion"])[0])

    def _on_episode(self, caller: EpisodeCaller, step: OnlineStep, varying: dict[str, Any]) -> float:
        so_far = self._episodes.setdefault(step.agent, _SoFar())
        position = len(so_far.paid)
        kinds = {name: _kind(self.args[name], step.signals) for name in varying}
        for name in self.call.optional:
            if (raw := raw_signal(name, step.signals)) is not None or name in so_far.histories:
                varying[name] = np.array(raw, object if isinstance(raw, str) else np.float64)
                kinds[name] = _KINDS.get(np.asarray(raw).dtype.kind, "float")
        signals = {
            name: so_far.histories.setdefault(name, _History()).put(position, value, kinds[name])
            for name, value in varying.items()
        }
        values = self._values(caller, signals, position + 1, step.last)
        self._check_unchanged(so_far.paid, values[:-1])
        so_far.paid = np.append(so_far.paid, values[-1])
        if step.last:
            del self._episodes[step.agent]
        return float(values[-1])

    def _values(self, caller: EpisodeCaller, signals: Mapping[str, StepValues], steps: int, last: bool) -> Floats:
        """The function's value on each step so far. One for the whole episode is paid only on its last."""
        where = f"step {steps - 1} of this episode"
        try:
            result = caller(signals, slice(None), steps, where)
        except RewardError as error:
            if last:
                raise
            result = _on_longer_episode(caller, signals, steps, where, error)
        if not result.ndim and steps == 1 and not last:  # as from squeeze(), it may yet be a number for each step
            result = _on_longer_episode(caller, signals, steps, where, None)
        return result if result.ndim else np.append(np.zeros(steps - 1), result if last else 0.0)

    def _check_unchanged(self, paid: Floats, now: Floats) -> None:
        if np.array_equal(paid, now):
            return
        changed = np.flatnonzero(~np.isclose(now, paid, _TOLERANCE, _TOLERANCE / 100, equal_nan=True))
        if len(changed):
            step = int(changed[0])
            cause = (
                f"{self.call.name}() can't be paid step by step: it gave {paid[step]:g} for step {step}, and gives "
                f"{now[step]:g} for it once step {len(paid)} is known. A step's value may depend only on the steps up "
                "to it. To use the whole episode, return one number for it, which is paid on its last step."
            )
            raise RewardError(cause, code="unsupported", place=self.call.function.place)


def _on_longer_episode(
    caller: EpisodeCaller, signals: Mapping[str, StepValues], steps: int, where: str, error: RewardError | None
) -> Floats:
    """The result on `steps` steps, had the last been repeated for a while. If that fails too, `error` is raised."""
    rows = np.minimum(np.arange(steps + _TRIAL_STEPS), steps - 1)
    try:
        result = caller(signals, rows, len(rows), where)
    except RewardError:
        if error is not None:
            raise error from error.__cause__
        return np.zeros(())
    return result[:steps] if result.ndim else result


def _of_one_step(operand: Any) -> Any:
    return operand[..., 0] if isinstance(operand, np.ndarray) and operand.ndim else operand


def _as_python(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _kind(arg: Node, signals: Mapping[str, Any]) -> Kind:
    if arg.op != "signal":
        return "bool" if arg.op in FLAG_OPS else "float"
    return _KINDS.get(np.asarray(raw_signal(arg.data.name, signals)).dtype.kind, "float")
