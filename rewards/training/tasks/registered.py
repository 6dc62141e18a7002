"""Training in any registered Gymnasium environment whose `info` holds the spec's signals."""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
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
from rewards.training.plan import BUILT_IN
from rewards.training.tasks.base import EnvInstance, Labels, Observations, Recipe, Task, Transition

OWN_REWARD = "info/reward"  # the column for what the environment itself would have paid
STEP_LIMIT = 2000  # for an environment that is registered without one
PROBE_STEPS = 500  # of random actions, to infer a spec from
_WHOLE = '[terms.reward]\nformula = "reward"\n'
_ACTIONS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class RegisteredTask(Task):
    recipe = Recipe(8, 128, 8, 10, gamma=0.99, episodes=8)

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        super().__init__(name, settings)
        self._episodes: list[pa.Table] = []

    def default_spec(self) -> Spec:
        """The environment's own reward, split into terms as a log of it would be, if they add up to it."""
        bare = self._make()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "probe"
            with closing(Recorder(path).wrap(bare)) as env, _blamed(self.name):
                env.reset(seed=0)
                env.action_space.seed(0)
                for _ in range(PROBE_STEPS):
                    if any(env.step(env.action_space.sample())[2:4]):
                        env.reset()
            probe = load(path)
        text = probe.spec.to_toml() if probe.unexplained is None else _WHOLE
        return Spec.parse(text, self.name).with_choice("name", self.name)

    def stage(self, spec: Spec) -> EnvInstance:
        return _Copy(self.name, self._make(), spec, self._episodes)

    def take_run(self, spec: Spec, labels: Sequence[str]) -> Run:
        steps, self._episodes[:] = stacked(self._episodes).combine_chunks(), []
        if reads_reward(spec):  # then `reward` must go on meaning the environment's own
            steps = steps.drop_columns(["reward"])
        return Run(steps, spec, labels=labels, name=self.name)

    def _make(self) -> gymnasium.Env[Any, Any]:
        if ":" in self.name and "" not in sys.path:
            sys.path.append("")  # so that MODULE:ID finds a module in the working folder
        if self.name not in gymnasium.registry and Path(self.name).exists():
            raise RewardError(
                f"{self.name} is a file or folder, and training needs the environment that it came from. "
                "Give its Gymnasium id."
            )
        with _blamed(self.name):
            try:
                env = gymnasium.make(self.name, **self.settings)
            except gymnasium.error.UnregisteredEnv:
                hint = suggest(self.name.rpartition(":")[2], [*BUILT_IN, *gymnasium.registry])
                raise RewardError(
                    f"{self.name}: there is no such environment.{hint} If a module registers it, write MODULE:ID."
                ) from None
        if not isinstance(env.action_space, _ACTIONS):
            raise RewardError(f"{self.name}: PPO can't choose from a {type(env.action_space).__name__} of actions.")
        if not env.observation_space.is_np_flattenable:
            raise RewardError(f"{self.name}: its observations can't be made into a vector of numbers.")
        return env if env.spec and env.spec.max_episode_steps else TimeLimit(env, STEP_LIMIT)


def reads_reward(spec: Spec) -> bool:
    return any(column.name == "reward" for column in spec.program.uses)


class _Copy(EnvInstance):
    def __init__(self, name: str, env: gymnasium.Env[Any, Any], spec: Spec, kept: list[pa.Table]) -> None:
        flat = isinstance(env.observation_space, spaces.Box) and len(env.observation_space.shape) == 1
        self.name, self.kept = name, kept
        self.env = SpecReward(env if flat else FlattenObservation(env), spec)
        self.observation_space = spaces.Box(-np.inf, np.inf, self.env.observation_space.shape, np.float32)
        self.action_space, self.first_action = env.action_space, None
        if isinstance(env.action_space, spaces.Discrete):  # PPO counts from 0
            self.action_space, self.first_action = spaces.Discrete(int(env.action_space.n)), int(env.action_space.start)

    def start(self, seed: int | None) -> Observations:
        with _blamed(self.name):
            return [self.env.reset(seed=seed)[0]]

    def show(self, number: int) -> Observations:
        return self.start(number)

    def step(self, actions: Sequence[Any]) -> list[Transition]:
        action = actions[0] if self.first_action is None else self.first_action + int(actions[0])
        with _blamed(self.name):
            observation, reward, terminated, truncated, info = self.env.step(action)
        buckets = info["reward_components"]
        return [Transition(observation, reward, bool(terminated), bool(truncated), buckets, self.env.signals)]

    def keep(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> None:
        moves = [move for (move,) in steps]
        own = {"episode": episode, **labels, "finished": True}
        columns = {name: pa.repeat(value, len(moves)) for name, value in own.items()}
        columns |= {"step": pa.array(range(len(moves))), "reward": pa.array([move.reward for move in moves])}
        for key in dict.fromkeys(key for move in moves for key in move.signals if key != "step"):
            values = [move.signals.get(key) for move in moves]
            if not any(isinstance(value, str) for value in values):
                columns[f"info/{key}" if key in columns or key in KEYS else key] = pa.array(np.array(values, float))
        self.kept.append(pa.table(columns))

    def close(self) -> None:
        self.env.close()


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    """The environment is the user's input, so whatever it raises is told as bad input."""
    try:
        yield
    except RewardError:
        raise
    except Exception as error:
        raise RewardError(f"{name}: the environment raised {type(error).__name__}: {error}") from None
