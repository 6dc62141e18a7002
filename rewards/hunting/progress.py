"""What a hunt reports as it goes."""

from collections.abc import Callable

from pydantic import BaseModel

from rewards.hunting.mend_result import MendRound


class HuntUpdate(BaseModel):
    """How far a hunt has come."""

    activity: str = "Starting"  # as the user is shown it
    done: float = 0.0  # of the whole, from 0 to 1
    steps: int = 0  # of the environment, so far
    rounds: list[MendRound] = []  # of Mend, those that are over
    error: str | None = None  # only from a worker, as its last update


OnProgress = Callable[[HuntUpdate], object]
ShouldStop = Callable[[], bool]


def ignore_progress(update: HuntUpdate) -> None:
    """The default `OnProgress`."""


def never_stop() -> bool:
    """The default `ShouldStop`."""
    return False
