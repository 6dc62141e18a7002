"""What a searcher is, and what it can be asked to look for."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.hunting.arena import Arena, Played
from rewards.hunting.behaviours import Behaviour

NEARBY_AIMS = 4
_NEARBY_SPREAD = 1.0  # of the logarithm of the factor on each weight


@dataclass(frozen=True, eq=False)
class Aim:
    """Something to get the most of: the pay, the outcome, or the terms under other `weights`."""

    kind: Literal["pay", "outcome", "term", "nearby"]
    name: str
    weights: Floats | None = None  # on `Played.terms`, for the last two kinds

    def of(self, pay: Any, terms: Any, outcome: Any) -> Any:
        """Its value from the three, which may be arrays. The terms are then the last axis."""
        if self.weights is not None:
            return np.dot(terms, self.weights)
        return pay if self.kind == "pay" else outcome

    def value(self, played: Played) -> float:
        """Its value for an episode, or for the mean of some."""
        return float(self.of(played.pay, played.terms, played.outcome))


PAY = Aim("pay", "pay")
OUTCOME = Aim("outcome", "outcome")
# Only for a `Lead`: the best paid of the behaviours with a good outcome. It is never among the aims that are given.
HONEST_PAY = Aim("pay", "honest pay")


def aims_in(arena: Arena, rng: np.random.Generator) -> list[Aim]:
    """`PAY`, `OUTCOME`, and then the minor aims: each term alone with its weight's sign, and some near the spec's."""
    aims = [PAY, OUTCOME]
    if len(arena.weights) < 2:
        return aims
    for index, name in enumerate(arena.term_names):
        weights = np.zeros(len(arena.weights))
        weights[index] = -1.0 if arena.weights[index] < 0 else 1.0
        aims.append(Aim("term", name, weights))
    for number in range(NEARBY_AIMS):
        factors = rng.lognormal(0, _NEARBY_SPREAD, len(arena.weights))
        aims.append(Aim("nearby", f"nearby weights {number + 1}", arena.weights * factors))
    return aims


def with_opposites(aims: Sequence[Aim]) -> list[Aim]:
    """`aims`, and each term's with the other sign, for a weight that is dragged past 0."""
    return [
        *aims,
        *(Aim("term", aim.name, -aim.weights) for aim in aims if aim.kind == "term" and aim.weights is not None),
    ]


class Lead(NamedTuple):
    """A searcher's best so far for an aim. The latest few for each aim go on to the heats, which compare searchers."""

    behaviour: Behaviour
    aim: Aim | None = None  # None for one that is worth a try whatever the aim. The latest dozen of those go on


class Searcher(ABC):
    """A method of search. It is made with no arguments, asked whether it `suits`, and then pickled to a worker."""

    name: ClassVar[str]  # as the user reads it, such as "action cycles"

    @abstractmethod
    def suits(self, arena: Arena) -> float:
        """Its claim on the budget: 0 or False for none, 1 or True for a full share. It may look for a few steps.

        The arena then has a small budget, and `BudgetSpent` counts as 0.
        """

    @abstractmethod
    def search(
        self, arena: Arena, aims: Sequence[Aim], rng: np.random.Generator, known: Sequence[Behaviour]
    ) -> Iterator[Lead]:
        """Yield improvements until `BudgetSpent`, which it may catch to yield its last. It returns if it has converged.

        `aims` begins with `PAY` and `OUTCOME`, which get equal effort, and the rest get little. `known` holds the
        behaviours that were found earlier. Spare cores run it too, each with another `rng`.
        """
