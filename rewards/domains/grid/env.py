"""The grid world as a PettingZoo parallel environment."""

from collections.abc import Mapping
from random import Random
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.scoring.online import OnlineReward
from rewards.core.spec.spec import Spec
from rewards.domains.grid import observation
from rewards.domains.grid.mapgen import new_world
from rewards.domains.grid.referee import Referee
from rewards.domains.grid.settings import Settings
from rewards.domains.grid.state import GridAction, World

Observations = dict[str, NDArray[np.float32]]
Infos = dict[str, dict[str, Any]]
_ACTIONS = len(GridAction)


class GridEnv(ParallelEnv):  # type: ignore[misc]
    """Agents explore a dungeon, eat, loot, fight and form factions.

    Actions: 0 to 3 north, south, west, east; 4 wait, which a missing action means; 5 or 7 loot; 6 eat; 8 equip the
    first item; 9 heal; 10 join, found or invite to a faction, or else use the tile; 11 attack a neighbour; 12 to 15
    give, trade, revive, guard, each for the lowest-numbered adjacent ally; 16 leave a faction; 17 accept an invitation.

    Observations: see `reset`. Agent 1 has the orc profile, and the others the human one.

    Reward: whatever `reward` (a spec, a preset's name or a file) pays for the step's signals, which are in each
    agent's `info` with its `events`. `info[agent]["reward_components"]` holds the buckets, which add up to it.

    Episode end: when at most one agent is alive, or at the step limit. A dead agent stays in `agents` until
    then, with its actions ignored, because an ally may revive it and PettingZoo lets no agent come back.

    >>> env = GridEnv("grid", Settings(agents=2))
    >>> observations, infos = env.reset(seed=0)
    >>> observations, rewards, terminated, truncated, infos = env.step({"agent_0": GridAction.INTERACT})
    >>> infos["agent_0"]["created"], infos["agent_1"]["waited"]  # one founded a faction, and one had no action
    (1, 1)
    >>> abs(sum(infos["agent_0"]["reward_components"].values()) - rewards["agent_0"]) < 1e-12
    True
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "reward_desk_grid_v0", "render_modes": []}
    render_mode = None

    def __init__(self, reward: Spec | str = "grid", settings: Settings | None = None) -> None:
        self.reward = OnlineReward(reward if isinstance(reward, Spec) else Spec.load(reward))
        self.settings = settings or Settings()
        self.possible_agents = [f"agent_{number}" for number in range(self.settings.agents)]
        self.agents: list[str] = []
        self.action_spaces = {name: gymnasium.spaces.Discrete(_ACTIONS) for name in self.possible_agents}
        self.observation_spaces = {
            name: gymnasium.spaces.Box(-1, 1, (observation.SIZE,), np.float32) for name in self.possible_agents
        }
        self._rng = Random()

    @property
    def world(self) -> World:
        """The state of the episode under way."""
        return self._referee.world

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        """Start an episode in a new world. `options={"map": text}` gives the map of that name, and seeds its dice.

        An observation has 7 channels of 7 × 7 cells, 15 numbers of the agent's own, and 4 directions of 2 numbers:

        >>> observations, infos = GridEnv(settings=Settings(agents=2)).reset(options={"map": "0 map 3"})
        >>> {agent: values.shape for agent, values in observations.items()}  # 343 + 15 + 8
        {'agent_0': (366,), 'agent_1': (366,)}
        """
        if options and "map" in options:
            self._rng = Random(str(options["map"]))
        elif seed is not None:
            self._rng = Random(int(seed))
        self._referee = Referee(new_world(self.settings, self._rng), self.reward)
        self._observer = observation.Observer(self.world)
        self.agents = list(self.possible_agents)
        return self._observe(), {name: {} for name in self.agents}

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play one step. An agent with no entry in `actions` waits. Each of the five results is by agent.

        >>> env = GridEnv(settings=Settings(agents=2, max_steps=1))
        >>> _ = env.reset(seed=0)
        >>> observations, rewards, terminated, truncated, infos = env.step({})
        >>> truncated, env.agents  # the step limit is reached
        ({'agent_0': True, 'agent_1': True}, [])
        """
        if not self.agents:
            raise gymnasium.error.ResetNeeded("Call reset() to start an episode.")
        self._check(actions)
        results = self._referee.step(actions)
        world = self.world
        rewards, terminated, truncated, infos = {}, {}, {}, {}
        for agent in world.agents:
            signals, payment = results[agent.id]
            rewards[agent.id] = payment.reward
            truncated[agent.id] = bool(signals["timed_out"] and agent.alive and not signals["won"])
            terminated[agent.id] = world.over and not truncated[agent.id]
            signals.update(events=[event.kind for event in agent.turn.events], reward_components=payment.buckets)
            infos[agent.id] = signals
        if world.over:
            self.agents = []
        return self._observe(), rewards, terminated, truncated, infos

    def _check(self, actions: Mapping[str, int]) -> None:
        if not isinstance(actions, Mapping):
            raise RewardError(f"actions should be a dict by agent, not {quoted(actions)}.", code="bad-value")
        for name, action in actions.items():
            if name not in self.action_spaces:
                raise RewardError(
                    f"there is no agent {name!r}.{suggest(str(name), self.possible_agents)}", code="unknown-name"
                )
            plainly_valid = type(action) is int and 0 <= action < _ACTIONS  # far quicker than asking the space
            if not plainly_valid and action not in self.action_spaces[name]:
                raise RewardError(
                    f"{name}'s action should be a whole number from 0 to 17, not {action!r}.", code="bad-value"
                )

    def _observe(self) -> Observations:
        return dict(zip(self.possible_agents, self._observer.observe(), strict=True))
