"""What training reports: learning curves as it goes, and each learner's result at the end."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from rewards.core.run.columns import KEYS
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec


class Point(BaseModel):
    """Means over the training episodes that one learner ended since its last point, paid by its own reward."""

    policy: str
    seed: int
    steps: int
    episodes: int
    buckets: dict[str, float]
    outcome: float | None
    length: float


class Result(BaseModel):
    """Means over one learner's rollouts, or over those of random actions, which have no seed."""

    policy: str
    seed: int | None
    steps: int
    returns: dict[str, float]  # under the reward of each trained policy
    outcome: float | None
    length: float


class Update(BaseModel):
    """News. `points` and `results` are those since the last update."""

    stage: str
    done: float  # of the stage, from 0 to 1
    steps: int = 0  # of each learner, while training
    points: list[Point] = []
    results: list[Result] = []
    error: str | None = None


class Ended(NamedTuple):
    """One agent's finished training episode."""

    buckets: dict[str, float]
    length: int
    signals: Mapping[str, Any]  # of its last step


def point_of(ended: Sequence[Ended], spec: Spec, policy: str, seed: int, steps: int) -> Point:
    return Point(
        policy=policy,
        seed=seed,
        steps=steps,
        episodes=len(ended),
        buckets={name: float(np.mean([it.buckets[name] for it in ended])) for name in ended[0].buckets},
        outcome=_mean(_outcomes(ended, spec)),
        length=float(np.mean([it.length for it in ended])),
    )


def result_of(run: Run, rewards: Mapping[str, Spec], policy: str, seed: int | None, steps: int) -> Result:
    # To a formula, `reward` means the environment's own, and never what one of these specs paid.
    run = run.with_steps(run.steps.select([it for it in run.columns if it != "reward"]), run.spec)
    return Result(
        policy=policy,
        seed=seed,
        steps=steps,
        returns={name: float(score(run, spec).returns.mean()) for name, spec in rewards.items()},
        outcome=_mean(score(run).outcome),
        length=float(run.lengths.mean()),
    )


def _outcomes(ended: Sequence[Ended], spec: Spec) -> "pd.Series[float] | None":
    if spec.program.outcome is None:
        return None
    ends = pd.DataFrame([it.signals for it in ended]).drop(columns=list(KEYS), errors="ignore")
    numbers = pd.DataFrame({name: pd.to_numeric(it, errors="coerce").astype(float) for name, it in ends.items()})
    return score(Run(numbers.assign(episode=ends.index, step=[it.length - 1 for it in ended])), spec).outcome


def _mean(values: "pd.Series[float] | None") -> float | None:
    return None if values is None or values.isna().all() else float(values.mean())
