"""Training and hunting in any registered Gymnasium environment whose `info` holds the spec's signals."""

import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pyarrow as pa
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

from rewards.core.errors import RewardError, listed
from rewards.core.formula.nodes import columns_read
from rewards.core.notes import Note
from rewards.core.run.columns import KEYS, leaf
from rewards.core.run.run import Run
from rewards.core.run.transitions import TRANSITION
from rewards.core.run.values import Catalog
from rewards.core.spec.spec import Spec
from rewards.io.combine import stacked
from rewards.io.loader import load
from rewards.io.record.episodes import BufferedEpisode
from rewards.io.record.pay import SpecReward
from rewards.io.record.recorder import Recorder
from rewards.io.record.reports import Reports
from rewards.io.record.signals import flatten
from rewards.io.record.step_tables import StepTables
from rewards.io.tables.sheet import with_column
from rewards.training.registration import what_to_type, with_its_module
from rewards.training.tasks.base import EnvInstance, Labels, Observations, Recipe, Task, Transition
from rewards.training.tasks.weights import MADE_WITH, arguments_as_recorded, weights_of

OWN_REWARD = "info/reward"  # the column for what the environment itself would have paid
OWN_RETURN = "own_return"  # the signal that sums it, where it stands in for an outcome that nobody chose
ENV_RETURN = "env_return"  # the same sum, where the user chose it
OWN_RETURN_LABEL = "Environment's own return"
STEP_LIMIT = 2000  # for an environment that is registered without one
PROBE_STEPS = 500  # of random actions, to infer a spec from
_UNSPLIT_REWARD = '[terms.reward]\nformula = "reward"\n'
_ACTION_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class RegisteredTask(Task[pa.Table]):
    """Its name is an id, or MODULE:ID. Its settings go to `gymnasium.make`."""

    recipe = Recipe(instances=8, horizon=128, batches=8, epochs=10, gamma=0.99, episodes=8)
    described_as = "a Gymnasium environment"

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        super().__init__(name, settings)
        self._tables = StepTables(TRANSITION, Reports(None))  # so that rollouts have the columns of a recording
        self._as_recorded: dict[str, Any] = {}  # the latest instance's arguments, beside the settings

    def default_spec(self) -> Spec:
        """The environment's own reward, split into terms as a log of it would be, if they add up to it."""
        probe = self._random_play()
        text = probe.spec.to_toml() if probe.unexplained is None else _UNSPLIT_REWARD
        return Spec.parse(text, self.name).with_choice("name", self.name)

    def with_outcome(self, spec: Spec) -> Spec:
        """Its own measure is its own reward, summed."""
        return spec if spec.model.outcome else with_own_return(spec)

    def new_instance(self, spec: Spec) -> EnvInstance[pa.Table]:
        """Made with the weights that the spec's signals were recorded with, unless the settings give others."""
        env = self._make_env({})
        self._as_recorded = arguments_as_recorded(spec, env, self.settings)
        if self._as_recorded:
            env.close()
            env = self._make_env(self._as_recorded)
        return _RegisteredInstance(self.name, env, spec, self._tables)

    def run_of(self, episodes: Sequence[pa.Table], spec: Spec, labels: Sequence[str]) -> Run:
        steps = _with_names_of(spec, stacked(list(episodes)).combine_chunks())
        if reads_reward(spec):  # then `reward` must go on meaning the environment's own
            steps = steps.drop_columns(["reward"])
        notes = [Note("recorder", text) for text in self._tables.reports.notes]
        if self._as_recorded:
            written = listed(f"{name}={value}" for name, value in self._as_recorded.items())
            notes.append(Note("made-as-recorded", f"{self.name} was made with {written}, as in the spec's recording."))
        return Run(steps, spec, labels=labels, name=self.name, notes=notes)

    def _random_play(self) -> Run:
        """A short recording of the environment under its own reward."""
        bare_env = self._make_env({})
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Recording probe")  # the rollouts' notes will tell the same
            path = Path(folder) / "probe"
            with closing(Recorder(path, keep=()).wrap(bare_env)) as env, _BadInputFrom(self.name):
                env.reset(seed=0)
                env.action_space.seed(0)
                for _ in range(PROBE_STEPS):
                    _, _, terminated, truncated, _ = env.step(env.action_space.sample())
                    if terminated or truncated:
                        env.reset()
            return load(path)

    def _make_env(self, arguments: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
        """The environment, with a step limit, if its spaces are ones that can be searched."""
        if ":" in self.name and "" not in sys.path:
            sys.path.append("")  # so that MODULE:ID finds a module in the working folder
        if self.name not in gymnasium.registry and Path(self.name).exists():
            raise RewardError(
                f"{self.name} is a file or folder, and this needs the environment that it came from. "
                "Give its Gymnasium id.",
                code="bad-value",
            )
        with _BadInputFrom(self.name):
            try:
                env = gymnasium.make(self.name, **arguments, **self.settings)
            except gymnasium.error.UnregisteredEnv:
                env_id = self.name.rpartition(":")[2]
                message = f"there is no such environment. {what_to_type(env_id, with_its_module(env_id))}"
                raise RewardError(message, code="not-found", place=self.name) from None
        if not isinstance(env.action_space, _ACTION_SPACES):
            message = (
                f"its actions are a {type(env.action_space).__name__}, and they must be a Box, Discrete, MultiDiscrete "
                "or MultiBinary. Register it with a wrapper that flattens them."
            )
            raise RewardError(message, code="unsupported", place=self.name)
        if not env.observation_space.is_np_flattenable:
            message = "its observations can't be made into a vector of numbers."
            raise RewardError(message, code="unsupported", place=self.name)
        if env.spec and env.spec.max_episode_steps:
            return env
        return TimeLimit(env, STEP_LIMIT)


def with_own_return(spec: Spec) -> Spec:
    """A copy whose outcome is the sum of what the environment itself pays."""
    signals = {
        ("signals", "own_reward"): {"column": OWN_REWARD, "about": "What the environment itself pays."},
        ("signals", OWN_RETURN): {"formula": "cumsum(own_reward)", "label": OWN_RETURN_LABEL},
    }
    return spec.with_entries(signals).with_choice("outcome", OWN_RETURN)


def chosen_outcome(spec: Spec) -> str | None:
    """The spec's outcome, unless that is only the stand-in that an earlier hunt left in it."""
    signal = spec.model.signals.get("own_reward")
    is_stand_in = spec.model.outcome == OWN_RETURN and signal is not None and signal.column == OWN_REWARD
    return None if is_stand_in else spec.model.outcome


def with_chosen_outcome(spec: Spec, name: str, recorded: Run | None = None) -> Spec:
    """A copy with this outcome: a signal, or `ENV_RETURN` for the sum of what the environment itself pays."""
    if name == ENV_RETURN and name not in spec.model.signals and not (recorded and name in recorded.columns):
        is_apart = recorded is not None and own_reward_apart(recorded)
        signals = {
            ("signals", "env_reward"): {"column": OWN_REWARD if is_apart else "reward"},
            ("signals", ENV_RETURN): {"formula": "cumsum(env_reward)", "label": OWN_RETURN_LABEL},
        }
        spec = spec.with_entries(signals)
    return spec.with_choice("outcome", name)


def own_reward_apart(run: Run) -> str | None:
    """The column with the environment's own reward, in a run whose `reward` may be what some spec paid."""
    return OWN_REWARD if OWN_REWARD in run.columns else run.find("original_reward")


def reads_reward(spec: Spec) -> bool:
    """Whether a formula of the spec, or its outcome, uses `reward`, the environment's own."""
    return any(column.name == "reward" for column in (*spec.program.uses, *columns_read(spec.program.outcome)))


def _with_names_of(spec: Spec, steps: pa.Table) -> pa.Table:
    """`steps` with each column that the spec reads under its name for it: a log may have held NAME as info/NAME."""
    for column in (*spec.program.uses, *columns_read(spec.program.outcome)):
        catalog = Catalog(steps.schema)
        if catalog.held(column.name) or not (held := catalog.held(leaf(column.name))):
            continue
        prefix = column.name.removesuffix(leaf(column.name))
        for name in held.columns:
            steps = steps.append_column(prefix + leaf(name), steps[name])
            if name not in (*KEYS, "reward"):
                steps = steps.drop_columns([name])
    return steps


class _RegisteredInstance(EnvInstance[pa.Table]):
    """The spec reads the environment's own observations, and the learner gets them as one vector."""

    def __init__(self, name: str, env: gymnasium.Env[Any, Any], spec: Spec, tables: StepTables) -> None:
        space = env.observation_space
        if isinstance(space, spaces.Discrete):  # one flag for each value
            self.observation_names = [f"the observation = {space.start + at}" for at in range(space.n)]
        self._as_bad_input = _BadInputFrom(name)
        self.env = SpecReward(env, spec)
        self.online_reward = self.env._reward
        self.observation_space = spaces.Box(-np.inf, np.inf, (spaces.flatdim(space),), np.float32)
        self.action_space = env.action_space
        self.first_action: int | None = None
        if isinstance(env.action_space, spaces.Discrete):  # PPO counts from 0
            self.action_space = spaces.Discrete(int(env.action_space.n))
            self.first_action = int(env.action_space.start)
        self._is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1
        self._weights = weights_of(env)
        self._tables = tables
        self._rollout: BufferedEpisode | None = None  # None in training
        self._seen: Any = None  # in a rollout, the latest observation, packed

    def reset(self, seed: int | None) -> Observations:
        return self._begin(seed, None)

    def reset_for_rollout(self, seed: int) -> Observations:
        return self._begin(seed, BufferedEpisode(0, finished=True))

    def step(self, actions: Sequence[Any]) -> list[Transition]:
        action = actions[0] if self.first_action is None else self.first_action + int(actions[0])
        taken = self._tables.actions.pack(action) if self._rollout else None
        with self._as_bad_input:
            observation, reward, terminated, truncated, info = self.env.step(action)
            flags = bool(terminated), bool(truncated)
            if self._rollout:
                before, self._seen = self._seen, self._tables.observations.pack(observation)
                self._rollout.add(reward, (before, taken, self._seen, *flags), self._signals_in(info))
            return [Transition(self._vector(observation), reward, *flags, info["reward_components"], self.env.signals)]

    def recorded_episode(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> pa.Table:
        """A row for each step, as a recording has it. `reward` is what the spec paid."""
        assert self._rollout is not None
        self._rollout.labels = dict(labels)
        table = self._tables.table([self._rollout])
        table = with_column(table, "episode", pa.repeat(episode, len(table)))
        table = with_column(table, "step", pa.array(range(len(table))))
        for name, weight in self._weights.items():
            table = table.append_column(MADE_WITH + name, pa.repeat(weight, len(table)))
        return table

    def _begin(self, seed: int | None, rollout: BufferedEpisode | None) -> Observations:
        self._rollout = rollout
        with self._as_bad_input:
            observation, _ = self.env.reset(seed=seed)
            self._seen = self._tables.observations.pack(observation) if rollout else None
            return [self._vector(observation)]

    def _vector(self, observation: Any) -> Any:
        return observation if self._is_flat else spaces.flatten(self.env.observation_space, observation)

    def _signals_in(self, info: dict[str, Any]) -> dict[str, Any]:
        """Those of the environment's own `info`, and its own reward. A key column's name goes under info/."""
        own = {f"info/{key}" if key in (*KEYS, "reward") else key: value for key, value in info.items()}
        del own["reward_components"]
        return flatten({OWN_REWARD: own.pop("original_reward")} | own, self._tables.reports.drop)

    def close(self) -> None:
        self.env.close()


class _BadInputFrom(AbstractContextManager[None]):
    """The environment is the user's input, so whatever it raises is told as bad input. A class is quicker to enter."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, RewardError):
            message = f"the environment raised {type(error).__name__}: {error}"
            raise RewardError(message, code="bad-input", place=self._name) from None
