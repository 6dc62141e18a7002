"""How the matches of a search differ from the rest: in what they are paid, and in when they came."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rewards.analysis.fairness import MeanInterval, clusters_of, difference
from rewards.analysis.over_training.order import TrainingOrder, training_order
from rewards.analysis.over_training.points import TrainingPoints, training_points
from rewards.analysis.search.finding import Matches
from rewards.core.formula.arrays import Floats
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec


class Contrast(NamedTuple):
    """The mean of a measure among the matches and among the rest."""

    measure: str  # "return" or "advantage"
    matches: float
    rest: float
    lead: MeanInterval  # of the matches


@dataclass(frozen=True, eq=False)
class ShareOverTraining:
    """The share of episodes that match, at each point along training."""

    order: TrainingOrder
    points: TrainingPoints
    shares: Floats


def contrasts(matches: Matches, spec: Spec) -> list[Contrast]:
    """For the return, and the advantage if there are groups. Empty unless both sides have an episode that can count.

    Episodes that were cut off don't. Those of one group, and the agents of one episode, are not taken as independent.
    """
    run = matches.whole
    if run.lines:
        return []
    scores = score(run, spec)
    clusters = clusters_of(run)
    found = []
    for measure, series in {"return": scores.returns, "advantage": scores.advantages}.items():
        if series is None:
            continue
        known = run.ranked & series.notna().to_numpy()
        values, is_match = np.asarray(series, dtype=np.float64)[known], matches.picked[known]
        if is_match.any() and not is_match.all():
            lead = difference(values, is_match, clusters[known])
            found.append(Contrast(measure, float(values[is_match].mean()), float(values[~is_match].mean()), lead))
    return found


def share_over_training(matches: Matches) -> ShareOverTraining | None:
    """None if the run doesn't tell the order of its training. Episodes that were cut off count too."""
    run = matches.whole
    order = training_order(run)
    if order is None:
        return None
    points = run.cached(
        ("points of every episode", order),
        lambda: training_points(run, order, run.picked),
        lambda found: found.sets.codes.nbytes,
    )
    return ShareOverTraining(order, points, points.sets.means(matches.picked.astype(np.float64)))
