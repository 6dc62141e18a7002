"""What training needs of an environment."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
from numpy.typing import NDArray

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec

Observations = Sequence[NDArray[Any]]
Labels = Mapping[str, Any]
SHOWN_SEED = 0  # rollouts are on the days and maps of the samples, which no learner trains on


@dataclass(frozen=True)
class Recipe:
    """PPO's settings for a task, chosen to learn something in a minute or two on one core."""

    copies: int  # of the environment, stepped side by side
    horizon: int  # steps of each between two updates
    batches: int  # that those steps are split into
    epochs: int
    gamma: float  # used when the spec has no discount
    episodes: int  # recorded of each learner, unless the plan says otherwise
    learning_rate: float = 5e-4
    entropy: float = 0.0
    width: int = 64
    scale_observations: bool = True
    first_odds: tuple[float, ...] = ()  # of each action, before any learning; even if left out


class Transition(NamedTuple):
    """What a step brought one agent."""

    observation: NDArray[Any]
    reward: float
    terminated: bool
    truncated: bool
    buckets: Mapping[str, float]
    signals: Mapping[str, Any]


class EnvInstance(ABC):
    """One copy of an environment, paying one spec, with a seat for each agent. All seats end together."""

    seats = 1
    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]

    @abstractmethod
    def start(self, seed: int | None) -> Observations:
        """Begin a training episode."""

    @abstractmethod
    def show(self, number: int) -> Observations:
        """Begin the rollout of this number, which starts alike for every policy."""

    @abstractmethod
    def step(self, actions: Sequence[Any]) -> list[Transition]: ...

    @abstractmethod
    def keep(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> None:
        """Hand the rollout that has just ended to the task."""

    def close(self) -> None:  # noqa: B027
        """Free what the environment holds, if anything."""


class Task(ABC):
    recipe: Recipe

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        self.name, self.settings = name, settings

    def default_spec(self) -> Spec:
        return Spec.load(self.name)

    @abstractmethod
    def stage(self, spec: Spec) -> EnvInstance: ...

    @abstractmethod
    def take_run(self, spec: Spec, labels: Sequence[str]) -> Run:
        """The rollouts kept since the last call."""

    def check_settings(self, known: Collection[str]) -> None:
        for key in self.settings:
            if key not in known:
                raise RewardError(f"{self.name} has no setting {quoted(key)}.{suggest(key, known)}")
