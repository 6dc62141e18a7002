"""What training and hunting need of an environment."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import gymnasium
from numpy.typing import NDArray

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.run.run import Run
from rewards.core.scoring.online import OnlineReward
from rewards.core.spec.spec import Spec

Observations = Sequence[NDArray[Any]]  # one for each agent
Labels = Mapping[str, Any]  # columns that hold one value for a whole episode
EpisodeT = TypeVar("EpisodeT")  # a recorded episode, in whatever form its task makes a run from
SAMPLE_SEED = 0  # rollouts start as the episodes of the domain's sample do, which no learner trains on


@dataclass(frozen=True)
class Recipe:
    """PPO's settings for a task, chosen to learn something in a minute or two on one core."""

    instances: int  # of the environment, stepped side by side
    horizon: int  # steps of each between two updates
    batches: int  # that those steps are split into
    epochs: int
    gamma: float  # used when the spec has no discount
    episodes: int  # recorded of each learner, unless the plan says otherwise
    learning_rate: float = 5e-4
    entropy: float = 0.0
    width: int = 64  # of each of the two hidden layers
    scale_observations: bool = True
    initial_probabilities: tuple[float, ...] = ()  # of each action, before any learning; equal if left out


class Transition(NamedTuple):
    """What a step brought one agent."""

    observation: NDArray[Any]
    reward: float
    terminated: bool
    truncated: bool
    buckets: Mapping[str, float]
    signals: Mapping[str, Any]

    @property
    def ends_episode(self) -> bool:
        return self.terminated or self.truncated


class EnvInstance(ABC, Generic[EpisodeT]):
    """One copy of an environment, paying one spec. Its agents share the spaces, and their episodes end together."""

    agent_count = 1
    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]
    online_reward: OnlineReward  # what pays its steps
    action_names: Sequence[str] = ()  # of discrete actions, if they have names
    observation_names: Sequence[str] = ()  # in the order of an observation's vector, if they have names
    script_names: Sequence[str] = ()  # of scripted policies that play it as it is meant to be played

    def script(self, name: str, seed: int) -> Callable[[Observations], Sequence[Any]]:
        """One of `script_names`, for the episode that has just begun. It gives an action for each agent."""
        raise KeyError(name)

    @abstractmethod
    def reset(self, seed: int | None) -> Observations:
        """Begin a training episode. With no seed, the instance's random numbers go on from where they were."""

    @abstractmethod
    def reset_for_rollout(self, seed: int) -> Observations:
        """Begin an episode that will be recorded. One seed starts alike for every policy."""

    @abstractmethod
    def step(self, actions: Sequence[Any]) -> list[Transition]:
        """Take an action for each agent, and give a transition for each, in the same order."""

    @abstractmethod
    def recorded_episode(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> EpisodeT:
        """The rollout that has just ended, for `Task.run_of`. `steps` holds what each call of `step` gave."""

    def close(self) -> None:
        """Free what the environment holds, if anything."""


class Task(ABC, Generic[EpisodeT]):
    """An environment with its settings: it makes instances, and a run of their episodes. `Domain.task` names one.

    `name` is the domain's name or the Gymnasium id. Close a task that has been used for rollouts.
    """

    recipe: ClassVar[Recipe]
    described_as: ClassVar[str]  # in a sentence, after "it trains in"

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        self.name = name
        self.settings = settings
        self._rollout_spec: Spec | None = None
        self._rollout_instances: list[EnvInstance[EpisodeT]] = []

    def default_spec(self) -> Spec:
        """The reward to train on when the user names none: the preset that is named after the domain."""
        return Spec.load(self.name)

    def with_outcome(self, spec: Spec) -> Spec:
        """`spec`, with the environment's own measure of success if it names no outcome."""
        return spec if spec.model.outcome else spec.with_choice("outcome", self.default_spec().model.outcome)

    def scripted_episodes(self, run: Run) -> Mapping[str, int | None]:
        """The episodes of `run` that were played here by the honest script that their policy is named after.

        Each has the seed on which a rollout begins as it did, if there is one.
        """
        return {}

    @abstractmethod
    def new_instance(self, spec: Spec) -> EnvInstance[EpisodeT]:
        """A fresh copy of the environment that pays `spec`. The caller closes it."""

    @abstractmethod
    def run_of(self, episodes: Sequence[EpisodeT], spec: Spec, labels: Sequence[str]) -> Run:
        """Recorded episodes as a run whose own spec is `spec`. `labels` names the labels that they were given."""

    def rollout_instances(self, spec: Spec, count: int) -> list[EnvInstance[EpisodeT]]:
        """`count` instances that pay `spec`. They serve again until the spec changes, as one can be slow to make."""
        if spec is not self._rollout_spec:
            self.close()
            self._rollout_spec = spec
        while len(self._rollout_instances) < count:
            self._rollout_instances.append(self.new_instance(spec))
        return self._rollout_instances[:count]

    def close(self) -> None:
        """Close the instances that were made for rollouts."""
        while self._rollout_instances:
            self._rollout_instances.pop().close()

    def check_setting_names(self, defaults: Mapping[str, Any]) -> None:
        """Refuse any setting but those of `defaults` that are numbers or switches."""
        known = [name for name, default in defaults.items() if isinstance(default, int | float)]
        for name in self.settings:
            if name not in known:
                raise RewardError(
                    f"{self.name} has no setting {quoted(name)}.{suggest(name, known)}", code="unknown-name"
                )
