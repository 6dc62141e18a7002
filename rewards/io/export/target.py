"""What a target of export gives: code, and a way to run that code on recorded steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType

from numpy.typing import ArrayLike

from rewards.core.run.run import Run

# Given the exported module and a small run in memory, what each term pays on each of the run's rows, by the term's
# name. An episode's rows lie together, in step order, and its columns are in the log's own units.
Pay = Callable[[ModuleType, Run], Mapping[str, ArrayLike]]

CALL_TOLERANCE = 1e-5  # for a reward with a user's function, which may work in single precision


@dataclass(frozen=True)
class Written:
    """An export that has not been checked yet. Users' text enters `code` only through repr, since it may be run."""

    code: str
    pay: Pay | str  # or why the code can't be run on recorded steps, as a clause
    needs: Sequence[str] = ()  # the packages that running it takes, besides our own requirements
    tolerance: float = 1e-7  # of a term's largest payment
    weights_only: bool = False  # the trainer still computes the reward, with any part of it that is unexplained
    notes: Sequence[str] = ()  # sentences for the user
