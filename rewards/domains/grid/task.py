"""Training in the grid world, where one policy plays every agent."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.grid.env import GridEnv
from rewards.domains.grid.film import Film, film_of, snapshot_of
from rewards.domains.grid.recording import Recording
from rewards.domains.grid.simulate import SAMPLE, map_name
from rewards.training.tasks.base import SHOWN_SEED, EnvInstance, Labels, Observations, Recipe, Task, Transition


class GridTask(Task):
    recipe = Recipe(
        4, 100, 8, 6, gamma=0.95, episodes=8, learning_rate=1e-3, entropy=0.01, width=128, scale_observations=False
    )

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        super().__init__(name, settings)
        self.check_settings([it.name for it in fields(SAMPLE) if isinstance(getattr(SAMPLE, it.name), int | float)])
        self.rules, self.recording = replace(SAMPLE, **settings), Recording()

    def stage(self, spec: Spec) -> EnvInstance:
        return _Dungeon(GridEnv(spec, self.rules), self)

    def take_run(self, spec: Spec, labels: Sequence[str]) -> Run:
        recording, self.recording = self.recording, Recording()
        return recording.run(spec, labels, name=self.name)


class _Dungeon(EnvInstance):
    def __init__(self, env: GridEnv, task: GridTask) -> None:
        self.env, self.task, self.names = env, task, env.possible_agents
        self.seats = len(self.names)
        self.observation_space = env.observation_space(self.names[0])
        self.action_space = env.action_space(self.names[0])
        self.film: Film | None = None

    def start(self, seed: int | None) -> Observations:
        return list(self.env.reset(seed)[0].values())

    def show(self, number: int) -> Observations:
        observations, _ = self.env.reset(options={"map": map_name(SHOWN_SEED, number)})
        self.film = film_of(self.env.world)
        return list(observations.values())

    def step(self, actions: Sequence[Any]) -> list[Transition]:
        observations, rewards, terminated, truncated, infos = self.env.step(
            dict(zip(self.names, map(int, actions), strict=True))
        )
        if self.film:
            self.film.add({agent.id: agent.turn for agent in self.env.world.agents}, snapshot_of(self.env.world))
        moves = []
        for name, info in infos.items():
            del info["events"]
            buckets = info.pop("reward_components")
            moves.append(
                Transition(observations[name], rewards[name], terminated[name], truncated[name], buckets, info)
            )
        return moves

    def keep(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> None:
        assert self.film
        rows = [
            {name: {"reward": move.reward, **move.signals} for name, move in zip(self.names, moves, strict=True)}
            for moves in steps
        ]
        self.task.recording.add(episode, rows, self.film, dict.fromkeys(self.names, labels))
