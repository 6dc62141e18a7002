"""Training in the trading environment."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, quoted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.trading.env import TradingEnv, View
from rewards.domains.trading.policies import POLICIES
from rewards.domains.trading.simulate import open_day, origin_of, run_of_days
from rewards.domains.trading_simulator import TradingOptions
from rewards.training.tasks.base import SAMPLE_SEED, EnvInstance, Labels, Observations, Recipe, Task, Transition


class TradingTask(Task[pa.Table]):
    """Random trading days. A setting may change any number or switch of `TradingOptions`."""

    recipe = Recipe(
        instances=32,
        horizon=130,
        batches=8,
        epochs=6,
        gamma=0.99,
        episodes=28,
        # With even odds a position lasts two bars, and all that there is to learn is that trading costs the spread.
        initial_probabilities=(0.9, 0.03, 0.03, 0.015, 0.01, 0.015),
    )
    described_as = "the trading environment"

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        super().__init__(name, settings)
        self.check_setting_names(TradingOptions().model_dump())
        for key, value in settings.items():
            if not isinstance(value, int | float):
                raise RewardError(
                    f"the setting '{key}' should be a number, true or false, not {quoted(value)}.", code="bad-value"
                )

    def scripted_episodes(self, run: Run) -> Mapping[str, int | None]:
        """Those of a simulation with the same settings. A later hunt's episodes have other ids than plain numbers."""
        simulated = re.match(r"Simulated: seed (\d+),", run.origin)
        if not simulated or run.domain != self.name or not {"policy", "day"} <= set(run.episodes):
            return {}
        seed = int(simulated[1])
        if run.origin.split(". ")[0] != origin_of(TradingEnv(self.default_spec(), **self.settings), seed):
            return {}
        return {
            episode: int(day) - 1 if seed == SAMPLE_SEED else None
            for (episode, _), policy, day in zip(run.ids, run.episodes["policy"], run.episodes["day"], strict=True)
            if policy in _TradingInstance.script_names and episode.isdecimal()
        }

    def new_instance(self, spec: Spec) -> EnvInstance[pa.Table]:
        return _TradingInstance(TradingEnv(spec, **self.settings))

    def run_of(self, episodes: Sequence[pa.Table], spec: Spec, labels: Sequence[str]) -> Run:
        return run_of_days(episodes, spec, labels)


class _TradingInstance(EnvInstance[pa.Table]):
    action_names = ("hold", "buy calls", "buy puts", "trim 50%", "trim 70%", "exit")
    observation_names = View._fields
    script_names = ("momentum", "disciplined")

    def __init__(self, env: TradingEnv) -> None:
        self.env = env
        self.online_reward = env.reward
        self.observation_space = env.observation_space
        self.action_space = env.action_space
        self.day_labels: Labels = {}  # of the rollout under way

    def script(self, name: str, seed: int) -> Callable[[Observations], Sequence[Any]]:
        policy = POLICIES[name](np.random.default_rng(seed))
        return lambda observations: [policy(View(*observations[0].tolist()))]

    def reset(self, seed: int | None) -> Observations:
        observation, _ = self.env.reset(seed=seed)
        return [observation]

    def reset_for_rollout(self, seed: int) -> Observations:
        start = open_day(self.env, SAMPLE_SEED, day=seed)
        self.day_labels = start.labels
        return [start.observation]

    def step(self, actions: Sequence[Any]) -> list[Transition]:
        observation, reward, terminated, truncated, signals = self.env.step(actions[0])
        buckets = signals.pop("reward_components")
        return [Transition(observation, reward, terminated, truncated, buckets, signals)]

    def recorded_episode(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> pa.Table:
        all_labels = {**labels, **self.day_labels}
        rows = [
            {"episode": episode, "step": step, **all_labels, "reward": transition.reward, **transition.signals}
            for step, (transition,) in enumerate(steps)
        ]
        return pa.Table.from_pylist(rows)
