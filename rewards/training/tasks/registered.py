"""Training in any registered Gymnasium environment whose `info` holds the spec's signals."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pyarrow as pa
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation, TimeLimit

from rewards.core.errors import RewardError, suggest
from rewards.core.run.columns import KEYS
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.combine import stacked
from rewards.io.loader import load
from rewards.io.record.pay import SpecReward
from rewards.io.record.recorder import Recorder
from rewards.training.catalog import trainable_domains
from rewards.training.tasks.base import EnvInstance, Labels, Observations, Recipe, Task, Transition

OWN_REWARD = "info/reward"  # the column for what the environment itself would have paid
STEP_LIMIT = 2000  # for an environment that is registered without one
PROBE_STEPS = 500  # of random actions, to infer a spec from
_UNSPLIT_REWARD = '[terms.reward]\nformula = "reward"\n'
_PPO_ACTION_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class RegisteredTask(Task[pa.Table]):
    """Its name is an id, or MODULE:ID. Its settings go to `gymnasium.make`."""

    recipe = Recipe(instances=8, horizon=128, batches=8, epochs=10, gamma=0.99, episodes=8)
    described_as = "a Gymnasium environment"

    def default_spec(self) -> Spec:
        """The environment's own reward, split into terms as a log of it would be, if they add up to it."""
        probe = self._random_play()
        text = probe.spec.to_toml() if probe.unexplained is None else _UNSPLIT_REWARD
        return Spec.parse(text, self.name).with_choice("name", self.name)

    def new_instance(self, spec: Spec) -> EnvInstance[pa.Table]:
        return _RegisteredInstance(self.name, self._make_env(), spec)

    def run_of(self, episodes: Sequence[pa.Table], spec: Spec, labels: Sequence[str]) -> Run:
        steps = stacked(list(episodes)).combine_chunks()
        if reads_reward(spec):  # then `reward` must go on meaning the environment's own
            steps = steps.drop_columns(["reward"])
        return Run(steps, spec, labels=labels, name=self.name)

    def _random_play(self) -> Run:
        """A short recording of the environment under its own reward."""
        bare_env = self._make_env()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "probe"
            with closing(Recorder(path).wrap(bare_env)) as env, _as_bad_input(self.name):
                env.reset(seed=0)
                env.action_space.seed(0)
                for _ in range(PROBE_STEPS):
                    _, _, terminated, truncated, _ = env.step(env.action_space.sample())
                    if terminated or truncated:
                        env.reset()
            return load(path)

    def _make_env(self) -> gymnasium.Env[Any, Any]:
        """The environment, with a step limit, if PPO can learn in it."""
        if ":" in self.name and "" not in sys.path:
            sys.path.append("")  # so that MODULE:ID finds a module in the working folder
        if self.name not in gymnasium.registry and Path(self.name).exists():
            raise RewardError(
                f"{self.name} is a file or folder, and training needs the environment that it came from. "
                "Give its Gymnasium id.",
                code="bad-value",
            )
        with _as_bad_input(self.name):
            try:
                env = gymnasium.make(self.name, **self.settings)
            except gymnasium.error.UnregisteredEnv:
                hint = suggest(self.name.rpartition(":")[2], [*trainable_domains(), *gymnasium.registry])
                message = f"there is no such environment.{hint} If a module registers it, write MODULE:ID."
                raise RewardError(message, code="not-found", place=self.name) from None
        if not isinstance(env.action_space, _PPO_ACTION_SPACES):
            message = f"PPO can't choose from a {type(env.action_space).__name__} of actions."
            raise RewardError(message, code="unsupported", place=self.name)
        if not env.observation_space.is_np_flattenable:
            message = "its observations can't be made into a vector of numbers."
            raise RewardError(message, code="unsupported", place=self.name)
        if env.spec and env.spec.max_episode_steps:
            return env
        return TimeLimit(env, STEP_LIMIT)


def reads_reward(spec: Spec) -> bool:
    """Whether a formula of the spec uses `reward`, the environment's own."""
    return any(column.name == "reward" for column in spec.program.uses)


class _RegisteredInstance(EnvInstance[pa.Table]):
    def __init__(self, name: str, env: gymnasium.Env[Any, Any], spec: Spec) -> None:
        is_flat = isinstance(env.observation_space, spaces.Box) and len(env.observation_space.shape) == 1
        self.name = name
        self.env = SpecReward(env if is_flat else FlattenObservation(env), spec)
        self.observation_space = spaces.Box(-np.inf, np.inf, self.env.observation_space.shape, np.float32)
        self.action_space = env.action_space
        self.first_action: int | None = None
        if isinstance(env.action_space, spaces.Discrete):  # PPO counts from 0
            self.action_space = spaces.Discrete(int(env.action_space.n))
            self.first_action = int(env.action_space.start)

    def reset(self, seed: int | None) -> Observations:
        with _as_bad_input(self.name):
            observation, _ = self.env.reset(seed=seed)
        return [observation]

    def reset_for_rollout(self, seed: int) -> Observations:
        return self.reset(seed)

    def step(self, actions: Sequence[Any]) -> list[Transition]:
        action = actions[0] if self.first_action is None else self.first_action + int(actions[0])
        with _as_bad_input(self.name):
            observation, reward, terminated, truncated, info = self.env.step(action)
        buckets = info["reward_components"]
        return [Transition(observation, reward, bool(terminated), bool(truncated), buckets, self.env.signals)]

    def recorded_episode(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> pa.Table:
        """A row for each step. Signals that hold text are left out, and one whose name is taken goes under info/."""
        transitions = [transition for (transition,) in steps]
        constants = {"episode": episode, **labels, "finished": True}
        columns = {name: pa.repeat(value, len(transitions)) for name, value in constants.items()}
        columns["step"] = pa.array(range(len(transitions)))
        columns["reward"] = pa.array([transition.reward for transition in transitions])
        signal_names = dict.fromkeys(name for transition in transitions for name in transition.signals)
        signal_names.pop("step", None)
        for name in signal_names:
            values = [transition.signals.get(name) for transition in transitions]
            if any(isinstance(value, str) for value in values):
                continue
            is_taken = name in columns or name in KEYS
            columns[f"info/{name}" if is_taken else name] = pa.array(np.array(values, float))
        return pa.table(columns)

    def close(self) -> None:
        self.env.close()


@contextmanager
def _as_bad_input(name: str) -> Iterator[None]:
    """The environment is the user's input, so whatever it raises is told as bad input."""
    try:
        yield
    except RewardError:
        raise
    except Exception as error:
        message = f"the environment raised {type(error).__name__}: {error}"
        raise RewardError(message, code="bad-input", place=name) from None
