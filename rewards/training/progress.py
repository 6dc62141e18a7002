"""What training reports: learning curves as it goes, and each learner's result at the end.

Curves count episodes as they end, so where lengths vary the first points see only the short ones.
"""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec


class Point(BaseModel):
    """Means over the training episodes that one learner ended since its last point, paid by its own reward."""

    policy: str
    seed: int
    steps: int  # that the learner has learned from so far
    episodes: int  # that the means are over
    buckets: dict[str, float]
    outcome: float | None
    length: float


class Result(BaseModel):
    """Means over one learner's rollouts, or over those of random actions, which have no seed."""

    policy: str
    seed: int | None
    steps: int  # that the learner has learned from
    returns: dict[str, float]  # under the reward of each trained policy
    outcome: float | None
    length: float


class Phase(Enum):
    """How far a training has come. The value is what the user is shown."""

    STARTING = "Starting"
    TRAINING = "Training"
    RECORDING = "Recording"
    FAILED = "Failed"


class Update(BaseModel):
    """One report of progress. `points` and `results` are those since the last update."""

    phase: Phase
    done: float  # of the phase, from 0 to 1
    steps: int = 0  # of each learner, while training
    points: list[Point] = []
    results: list[Result] = []
    error: str | None = None


class EndedEpisode(NamedTuple):
    """One agent's finished training episode."""

    buckets: dict[str, float]
    length: int
    outcome: float  # NaN if the spec names none, or the last step gives none


def point_of(episodes: Sequence[EndedEpisode], policy: str, seed: int, steps: int) -> Point:
    """A point on a learner's curves, from one or more episodes."""
    buckets = {name: float(np.mean([episode.buckets[name] for episode in episodes])) for name in episodes[0].buckets}
    return Point(
        policy=policy,
        seed=seed,
        steps=steps,
        episodes=len(episodes),
        buckets=buckets,
        outcome=_mean(pd.Series([episode.outcome for episode in episodes])),
        length=float(np.mean([episode.length for episode in episodes])),
    )


def result_of(run: Run, rewards: Mapping[str, Spec], policy: str, seed: int | None, steps: int) -> Result:
    """The result of a policy whose rollouts are `run`, with its mean return under each of `rewards`."""
    # To a formula, `reward` means the environment's own, and never what one of these specs paid.
    run = run.with_steps(run.steps.select([name for name in run.columns if name != "reward"]), run.spec)
    return Result(
        policy=policy,
        seed=seed,
        steps=steps,
        returns={name: float(score(run, spec).returns.mean()) for name, spec in rewards.items()},
        outcome=_mean(score(run).outcome),
        length=float(run.lengths.mean()),
    )


def _mean(values: "pd.Series[float] | None") -> float | None:
    if values is None or values.isna().all():
        return None
    return float(values.mean())
