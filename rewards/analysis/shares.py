"""How much each term matters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.analysis.sampling import picked_values
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.run.pooling import PooledRun
from rewards.core.run.run import Run
from rewards.core.scoring.activity import ROUNDING, ActivityQueries, unweighted_parts
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec


@dataclass(frozen=True)
class Activity:
    """How often and how much a term pays or costs in each episode, before its weight."""

    fired: Floats  # steps on which it is not zero
    size: Floats  # discounted sum of its absolute value


class TotalActivity(NamedTuple):
    """`Activity` added up over some episodes."""

    fired: int
    size: float


def total_activities(scores: Scores, chosen: Flags | list[int]) -> dict[str, TotalActivity]:
    """`activities` added up over the chosen episodes. If those are all of a run on disk, none is looked up."""
    run, knobs = scores.run, scores.spec.knobs
    is_whole = isinstance(chosen, np.ndarray) and chosen.dtype == bool and chosen.all()
    if is_whole and not run.in_memory and not isinstance(run, PooledRun) and knobs["discount"] == 1:
        roots = unweighted_parts(scores.spec.program, scores.unexplained)
        asked = map(ActivityQueries.of, roots.values())
        answers = run.reduce([query for it in asked for query in (it.positive, it.negative, it.whole_size)], knobs)
        sums = np.reshape([answer[0] for answer in answers], (-1, 3)).tolist()
        return {name: TotalActivity(int(up + down), size) for name, (up, down, size) in zip(roots, sums, strict=True)}
    return {
        name: TotalActivity(int(activity.fired[chosen].sum()), float(activity.size[chosen].sum()))
        for name, activity in activities(scores).items()
    }


def activities(scores: Scores) -> dict[str, Activity]:
    """The activity of each term by name, and of the adjustment and the unexplained reward where there are any."""
    roots = unweighted_parts(scores.spec.program, scores.unexplained)
    queries = [query for asked in map(ActivityQueries.of, roots.values()) for query in (asked.fired, asked.size)]
    answers = scores.run.reduce(queries, scores.spec.knobs)
    return dict(zip(roots, map(Activity, answers[::2], answers[1::2]), strict=True))


def payments(run: Run, spec: Spec, name: str) -> Floats:
    """What a term pays on each step that `activities` counts for it, of a run in memory. At a weight of 0, none."""
    term = next(term for term in spec.program.terms if term.name == name)
    amounts = picked_values(run, [term.unweighted], spec.knobs)[0]
    fired = (np.abs(amounts) > ROUNDING) & (spec.knobs[name] != 0)
    return np.asarray(spec.knobs[name] * amounts[fired])


def shares(scores: Scores, chosen: Flags | None = None) -> pd.DataFrame:
    """Per term, over the chosen episodes: steps `fired`, and shares of `absolute` reward and of `variance`.

    The variance share is cov(term, return) / var(return). These add up to 1, and a term that works against
    the others has a negative one. A share is NaN where there is nothing to share out.
    """
    if chosen is None:
        chosen = scores.run.picked
    spec = scores.spec
    activity = total_activities(scores, chosen)
    weights = {
        name: 0.0 if bucket in spec.model.mute else abs(spec.knobs.get(name, 1.0))
        for name, bucket in scores.term_buckets.items()
    }
    absolute = np.array([weight * activity[name].size for name, weight in weights.items()])
    columns = {
        "fired": [activity[name].fired for name in weights],
        "absolute": absolute / absolute.sum() if absolute.any() else np.nan,
        "variance": _variance_shares(scores.terms.to_numpy()[chosen]),
    }
    return pd.DataFrame(columns, index=list(weights))


def _variance_shares(terms: Floats) -> Floats | float:
    """cov(term, return) / var(return) for each column of episodes × terms. NaN if all returns are equal."""
    centred_terms = terms - terms.mean(axis=0)
    centred_returns = centred_terms.sum(axis=1)
    if float(np.ptp(centred_returns)) <= 1e-9:
        return np.nan
    return np.asarray(centred_terms.T @ centred_returns / (centred_returns @ centred_returns))
