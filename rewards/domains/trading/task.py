"""Training in the trading environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from rewards.core.errors import RewardError, quoted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.trading import TradingEnv
from rewards.domains.trading.simulate import open_day, run_of
from rewards.training.tasks.base import SHOWN_SEED, EnvInstance, Labels, Observations, Recipe, Task, Transition


class TradingTask(Task):
    # With even odds a position lasts two bars, and all that there is to learn is that trading costs the spread.
    recipe = Recipe(32, 130, 8, 6, gamma=0.99, episodes=28, first_odds=(0.9, 0.03, 0.03, 0.015, 0.01, 0.015))

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        super().__init__(name, settings)
        self.check_settings(("capital", "spread", "hard_stop"))
        for key, value in settings.items():
            if not isinstance(value, int | float):
                raise RewardError(f"the setting '{key}' should be a number, true or false, not {quoted(value)}.")
        self._days: list[pa.Table] = []

    def stage(self, spec: Spec) -> EnvInstance:
        return _Day(TradingEnv(spec, **self.settings), self._days)

    def take_run(self, spec: Spec, labels: Sequence[str]) -> Run:
        days, self._days[:] = list(self._days), []
        return run_of(days, spec, labels)


class _Day(EnvInstance):
    def __init__(self, env: TradingEnv, kept: list[pa.Table]) -> None:
        self.env, self.kept = env, kept
        self.observation_space, self.action_space = env.observation_space, env.action_space

    def start(self, seed: int | None) -> Observations:
        return [self.env.reset(seed=seed)[0]]

    def show(self, number: int) -> Observations:
        observation, self.about, _ = open_day(self.env, SHOWN_SEED, number)
        return [observation]

    def step(self, actions: Sequence[Any]) -> list[Transition]:
        observation, reward, terminated, truncated, info = self.env.step(actions[0])
        return [Transition(observation, reward, terminated, truncated, info.pop("reward_components"), info)]

    def keep(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> None:
        rows = [
            {"episode": episode, "step": step, **labels, **self.about, "reward": move.reward, **move.signals}
            for step, (move,) in enumerate(steps)
        ]
        self.kept.append(pa.Table.from_pylist(rows))
