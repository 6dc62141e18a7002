"""What a hunt finds: a way to act that can be sent to another process and played on any seed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from rewards.training.tasks.base import EnvInstance, Observations


class Behaviour(ABC):
    """A policy for every agent of an environment. Each searcher defines its own kinds.

    It must pickle, and act alike whenever it is begun on the same seed. Those that are `==` are played only once.
    """

    solved = (
        False  # whether it is the best from every state of a settled model. The latest such always makes the finals
    )
    scripted = False  # whether it is one of the environment's own honest scripts. Those all make the finals

    @property
    @abstractmethod
    def description(self) -> str:
        """What it does, as a plain phrase that can follow "it": "repeats trim, buy calls"."""

    @property
    def nickname(self) -> str:
        """Its name as a policy unless it wins a title, such as "does_nothing". Most have none."""
        return ""

    def begin(self, seed: int, instance: EnvInstance[Any]) -> None:  # noqa: B027
        """Forget the last episode. `instance` has just been reset with `seed`, and must not be pickled with it."""

    @abstractmethod
    def act(self, observations: Observations) -> Sequence[Any]:
        """An action for each agent, given an observation for each."""
