"""A policy that is linear in the observation, in one piece or two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from rewards.core.formula.arrays import Floats
from rewards.hunting.behaviours import Behaviour
from rewards.training.tasks.base import EnvInstance, Observations

OBSERVATION_LIMIT = 10.0  # in units of its spread. One beyond it is read as the limit
OPEN_ACTION_LIMIT = 100.0  # for an action with no bound, so that feedback can't overflow the environment
_WIDEST_BOUND = 1e6  # a bound beyond this stands for none


@dataclass(frozen=True, eq=False)
class ObservationScale:
    """The usual value of each observation, and how far it strays."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, observations: Observations) -> "ObservationScale":
        """By percentiles, which a runaway episode doesn't move. A flag that is seldom set gets its whole range."""
        table = np.array(observations, dtype=float).reshape(len(observations), -1)
        table[~np.isfinite(table)] = 0.0
        low, centre, high = np.percentile(table, [10, 50, 90], axis=0)
        extent = np.ptp(table, axis=0)
        spread = np.where(high - low > 1e-4 * extent, (high - low) / 2, extent)
        return cls(centre, np.where(spread > 1e-9, spread, 1.0))


@dataclass(eq=False)
class LinearPolicy(Behaviour):
    """`weights` has a row for each output, and a column for each scaled observation and then one for the bias.

    A policy in two pieces has the first piece's rows, the second's, and a last row that picks the second where it is
    positive. It can do one thing until it nears some state, and another there, as a single piece can't.
    """

    weights: Floats
    scale: ObservationScale
    pieces: int = 1

    @property
    def description(self) -> str:
        if self.pieces == 1:
            return "follows a linear rule of what it observes"
        return "switches between two linear rules of what it observes"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LinearPolicy) and np.array_equal(self.weights, other.weights)

    def __getstate__(self) -> dict[str, Any]:
        return {"weights": self.weights, "scale": self.scale, "pieces": self.pieces}

    def rescaled(self, scale: ObservationScale) -> "LinearPolicy":
        """The same policy, written for another scale."""
        slopes, bias = self._unscaled()
        return LinearPolicy(np.column_stack([slopes * scale.spread, bias + slopes @ scale.centre]), scale, self.pieces)

    def begin(self, seed: int, instance: EnvInstance[Any]) -> None:
        self._slopes, self._bias = self._unscaled()
        reach = OBSERVATION_LIMIT * self.scale.spread
        self._lowest, self._highest = self.scale.centre - reach, self.scale.centre + reach
        self._count = output_count(instance.action_space)
        self._action_of = _decoder(instance.action_space)

    def act(self, observations: Observations) -> Sequence[Any]:
        actions = []
        for observation in observations:
            outputs = self._slopes.dot(np.fmin(np.fmax(observation, self._lowest), self._highest)) + self._bias
            if self.pieces == 2:
                outputs = outputs[self._count : -1] if outputs[-1] > 0 else outputs[: self._count]
            actions.append(self._action_of(outputs))
        return actions

    def _unscaled(self) -> tuple[Floats, Floats]:
        """The slopes and the bias on the observations as they come."""
        slopes = self.weights[:, :-1] / self.scale.spread
        return slopes, self.weights[:, -1] - slopes @ self.scale.centre


def output_count(space: spaces.Space[Any]) -> int:
    """A score for each choice of a discrete action, and a number for each element of any other."""
    return spaces.flatdim(space)


def _decoder(space: spaces.Space[Any]) -> Callable[[Floats], Any]:
    """What turns a policy's outputs into an action."""
    if isinstance(space, spaces.Box):
        return _box_decoder(space)
    if isinstance(space, spaces.MultiDiscrete):
        ends = np.cumsum(space.nvec).tolist()
        parts = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        return lambda outputs: (
            space.start + np.array([outputs[part].argmax() for part in parts], space.dtype).reshape(space.shape)
        )
    if isinstance(space, spaces.MultiBinary):
        return lambda outputs: (outputs > 0).astype(space.dtype).reshape(space.shape)
    return lambda outputs: int(outputs.argmax())


def _box_decoder(space: spaces.Box) -> Callable[[Floats], Any]:
    """Outputs from -1 to 1 span the bounds. Where an end is open, an output is the action's distance from rest."""
    low, high = space.low.astype(float).ravel(), space.high.astype(float).ravel()
    has_low, has_high = low > -_WIDEST_BOUND, high < _WIDEST_BOUND
    rest = np.clip(0.0, low, high)
    low = np.where(has_low, low, np.maximum(low, rest - OPEN_ACTION_LIMIT))
    high = np.where(has_high, high, np.minimum(high, rest + OPEN_ACTION_LIMIT))
    middle = np.where(has_low & has_high, (low + high) / 2, rest)
    unit = np.where(has_low & has_high, (high - low) / 2, 1.0)
    dtype, shape = space.dtype, space.shape
    is_whole = not np.issubdtype(dtype, np.floating)

    def action_of(outputs: Floats) -> Any:
        action = np.minimum(np.maximum(middle + unit * outputs, low), high)
        return (action.round() if is_whole else action).astype(dtype).reshape(shape)

    return action_of
