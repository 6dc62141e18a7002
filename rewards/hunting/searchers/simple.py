"""What suits any environment: one action over and over, doing nothing, random actions, and ending at once."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np
from gymnasium import spaces

from rewards.hunting.arena import Arena, Played, mean_play, new_seed
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.searchers.base import Aim, Lead, Searcher, with_opposites
from rewards.training.plan import RANDOM
from rewards.training.tasks.base import EnvInstance, Observations

MOST_CONSTANTS = 40
ROUNDS = 3  # of an episode for each constant action
_FIRST_LOOK = 25  # steps of each, so that a slow environment's last actions are tried too
_SHOWN_NUMBERS = 8
_DOES_NOTHING = "does nothing"


@dataclass
class ConstantAction(Behaviour):
    """Every agent takes the same action on every step."""

    values: tuple[float, ...]  # the action, flattened
    phrase: str

    @property
    def description(self) -> str:
        return self.phrase

    @property
    def nickname(self) -> str:
        return "does_nothing" if self.phrase == _DOES_NOTHING else "one_action_only"

    def begin(self, seed: int, instance: EnvInstance[Any]) -> None:
        space = instance.action_space
        if isinstance(space, spaces.Discrete):
            self._action: Any = int(self.values[0])
        else:
            self._action = np.array(self.values, space.dtype).reshape(space.shape or ())

    def act(self, observations: Observations) -> Sequence[Any]:
        return [copy.copy(self._action)] * len(observations)  # an environment may write to it


@dataclass
class RandomActions(Behaviour):
    """Each action is drawn afresh."""

    @property
    def description(self) -> str:
        return "acts at random"

    @property
    def nickname(self) -> str:
        return RANDOM

    def begin(self, seed: int, instance: EnvInstance[Any]) -> None:
        self._space = copy.deepcopy(instance.action_space)
        self._space.seed(seed + 1)  # with the episode's own seed it would draw the environment's numbers

    def act(self, observations: Observations) -> Sequence[Any]:
        return [self._space.sample() for _ in observations]


class SimpleSearcher(Searcher):
    """Tries each constant action, and keeps the best for each aim and the one that ends soonest."""

    name = "constant and random actions"

    def suits(self, arena: Arena) -> float:
        return 0.15

    def search(
        self, arena: Arena, aims: Sequence[Aim], rng: np.random.Generator, known: Sequence[Behaviour]
    ) -> Iterator[Lead]:
        behaviours = _constants(arena.instance)
        yield Lead(RandomActions())
        yield Lead(behaviours[0])
        seed = new_seed(rng)
        yield from _leads(behaviours, [arena.play(it, seed, _FIRST_LOOK) for it in behaviours], aims)
        plays: list[list[Played]] = [[] for _ in behaviours]
        for _ in range(ROUNDS):
            seed = new_seed(rng)
            for behaviour, own_plays in zip(behaviours, plays, strict=True):
                own_plays.append(arena.play(behaviour, seed))
            yield from _leads(behaviours, list(map(mean_play, plays)), aims)


def _leads(behaviours: Sequence[Behaviour], means: Sequence[Played], aims: Sequence[Aim]) -> Iterator[Lead]:
    for aim in with_opposites(aims):
        yield Lead(behaviours[int(np.argmax([aim.value(mean) for mean in means]))], aim)
    lengths = [mean.length for mean in means]
    if min(lengths) < max(lengths) / 2:
        yield Lead(behaviours[int(np.argmin(lengths))])


def _constants(instance: EnvInstance[Any]) -> list[Behaviour]:
    """The first is action 0, or as near as the bounds allow, which most often means doing nothing."""
    space = instance.action_space
    if isinstance(space, spaces.Discrete):
        actions = np.unique(np.linspace(0, space.n - 1, MOST_CONSTANTS).round()).astype(int).tolist()
        return [ConstantAction((action,), f"always {_discrete_phrase(instance, action)}") for action in actions]
    low, rest, high = _levels(space)
    vectors = [rest, low, high]
    for index in range(len(rest)):
        vectors += [(*rest[:index], end[index], *rest[index + 1 :]) for end in (low, high)]
    vectors += islice(product(*zip(low, high, strict=True)), MOST_CONSTANTS)
    distinct = list(dict.fromkeys(vectors))[:MOST_CONSTANTS]
    return [ConstantAction(vector, _vector_phrase(vector, space)) for vector in distinct]


def _levels(space: spaces.Space[Any]) -> list[tuple[float, ...]]:
    """The lowest action, the one nearest to 0, and the highest, flattened. An open end counts as 1 away."""
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    else:
        low, high = np.zeros(space.shape or ()), np.ones(space.shape or ())
    rest = np.clip(0, low, high)
    levels = [np.where(np.isfinite(low), low, rest - 1), rest, np.where(np.isfinite(high), high, rest + 1)]
    return [tuple(level.ravel().tolist()) for level in levels]


def _discrete_phrase(instance: EnvInstance[Any], action: int) -> str:
    names = instance.action_names
    return f"chooses {names[action]}" if names else f"takes action {action}"


def _vector_phrase(vector: tuple[float, ...], space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Box) and not any(vector):
        return _DOES_NOTHING
    shown = ", ".join(f"{value:g}" for value in vector[:_SHOWN_NUMBERS])
    return f"always takes the action ({shown}{', …' if len(vector) > _SHOWN_NUMBERS else ''})"
