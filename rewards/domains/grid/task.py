"""Training in the grid world, where one policy plays every agent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.grid.env import GridEnv
from rewards.domains.grid.film import Film, film_of, snapshot_of
from rewards.domains.grid.observation import NAMES
from rewards.domains.grid.policies import POLICIES
from rewards.domains.grid.recording import Recording, Rows
from rewards.domains.grid.settings import SAMPLE
from rewards.domains.grid.simulate import map_name
from rewards.domains.grid.state import GridAction
from rewards.training.tasks.base import SAMPLE_SEED, EnvInstance, Labels, Observations, Recipe, Task, Transition


class _GridEpisode(NamedTuple):
    id: str
    steps: list[Rows]
    film: Film
    labels: Rows  # by agent


class GridTask(Task[_GridEpisode]):
    """The world of the sample. A setting may change any number or switch of `Settings`."""

    recipe = Recipe(
        instances=4,
        horizon=100,
        batches=8,
        epochs=6,
        gamma=0.95,
        episodes=8,
        learning_rate=1e-3,
        entropy=0.01,
        width=128,
        scale_observations=False,
    )
    described_as = "the grid world"

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        super().__init__(name, settings)
        self.check_setting_names(vars(SAMPLE))
        self._world_settings = replace(SAMPLE, **settings)

    def new_instance(self, spec: Spec) -> EnvInstance[_GridEpisode]:
        return _GridInstance(GridEnv(spec, self._world_settings))

    def run_of(self, episodes: Sequence[_GridEpisode], spec: Spec, labels: Sequence[str]) -> Run:
        recording = Recording()
        for episode in episodes:
            recording.add(episode.id, episode.steps, episode.film, episode.labels)
        return recording.run(spec, labels, name=self.name)


class _GridInstance(EnvInstance[_GridEpisode]):
    action_names = tuple(action.name.lower().replace("_", " ") for action in GridAction)
    observation_names = NAMES
    script_names = ("hoarder", "explorer", "squad", "fighter")

    def __init__(self, env: GridEnv) -> None:
        self.env = env
        self.online_reward = env.reward
        self.agents = env.possible_agents
        self.agent_count = len(self.agents)
        self.observation_space = env.observation_space(self.agents[0])
        self.action_space = env.action_space(self.agents[0])
        self.film: Film | None = None  # only a rollout is filmed

    def script(self, name: str, seed: int) -> Callable[[Observations], Sequence[Any]]:
        world, rng = self.env.world, Random(f"script {seed}")
        scripts = [POLICIES[name](world, agent, world.agents, rng) for agent in world.agents]
        return lambda _: [script.act() if script.me.alive else GridAction.WAIT for script in scripts]

    def reset(self, seed: int | None) -> Observations:
        observations, _ = self.env.reset(seed)
        return list(observations.values())

    def reset_for_rollout(self, seed: int) -> Observations:
        observations, _ = self.env.reset(options={"map": map_name(SAMPLE_SEED, seed)})
        self.film = film_of(self.env.world)
        return list(observations.values())

    def step(self, actions: Sequence[Any]) -> list[Transition]:
        action_of = dict(zip(self.agents, map(int, actions), strict=True))
        observations, rewards, terminated, truncated, infos = self.env.step(action_of)
        if self.film:
            self.film.add({agent.id: agent.turn for agent in self.env.world.agents}, snapshot_of(self.env.world))
        transitions = []
        for name, signals in infos.items():
            del signals["events"]
            buckets = signals.pop("reward_components")
            transitions.append(
                Transition(observations[name], rewards[name], terminated[name], truncated[name], buckets, signals)
            )
        return transitions

    def recorded_episode(self, episode: str, labels: Labels, steps: list[list[Transition]]) -> _GridEpisode:
        assert self.film
        rows = [self._rows(transitions) for transitions in steps]
        return _GridEpisode(episode, rows, self.film, dict.fromkeys(self.agents, labels))

    def _rows(self, transitions: list[Transition]) -> Rows:
        return {
            name: {"reward": transition.reward, **transition.signals}
            for name, transition in zip(self.agents, transitions, strict=True)
        }
