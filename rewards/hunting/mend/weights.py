"""Mend's fit: the smallest change that puts a good behaviour above every exploit so far, with room to spare.

Fit alone grants a wish narrowly, and the next hunt would find the same exploit done a little better. So each term
that favours an exploit is counted several times over.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewards.analysis.fit import order
from rewards.analysis.fit.settling import changes_of, rounded
from rewards.analysis.fit.space import Hold, Space
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.scoring import Scores
from rewards.hunting.mend_result import Changes

# Most of what an exploit is paid is meant to go. Holding the scale would hand that pay to other terms.
_HOLDS = (Hold(scale=np.inf), Hold(tiers=False, scale=np.inf))
_LEAST_ROOM = 1.1


@dataclass(frozen=True)
class PoorBehaviour:
    """A behaviour without a good outcome, as the fit sees it."""

    features: Floats  # its mean row of `Scores.matrix`
    is_exploit: bool = False


def mended_knobs(
    scores: Scores,
    good: Sequence[Floats],
    poor: Sequence[PoorBehaviour],
    room: float,
    laps: Sequence[Floats] = (),
) -> Changes | None:
    """The changes to the spec of `scores` that put one of `good` above each exploit in `poor`. None if none can.

    `good` holds mean rows of features, the most wanted first. It should still win if the terms that favour an exploit
    favoured it `room` times as much, and it should be above the rest of `poor` too. Those two give way if they must.
    Locks, ranges and signs are kept, and the lead is never zero, so neither is the reward.

    Each of `laps`, the features of one round of a loop, must lose pay.
    """
    features = np.reshape([behaviour.features for behaviour in poor], (-1, len(good[0])))
    is_exploit = np.array([behaviour.is_exploit for behaviour in poor], dtype=bool)
    costs = -np.unique(np.reshape(laps, (-1, len(good[0]))), axis=0)
    space = Space(scores, np.vstack([good, features]))
    if not space.names:
        return None
    lap_rows, lap_margins = _wishes(scores, space, costs, np.ones(len(costs), dtype=bool), _LEAST_ROOM)
    everyone = np.ones(len(poor), dtype=bool)
    for wanted in (everyone,) if is_exploit.all() else (everyone, is_exploit):
        for factor in (room, _LEAST_ROOM, 1.0):
            for champion in good:
                rows, margins = _wishes(scores, space, champion - features[wanted], is_exploit[wanted], factor)
                values = _granting(space, np.vstack([rows, lap_rows]), np.concatenate([margins, lap_margins]))
                if values is not None:
                    return changes_of(space, values)
    return None


def unpaid_knobs(
    scores: Scores, good: Sequence[Floats], poor: Sequence[PoorBehaviour], laps: Sequence[Floats]
) -> Changes | None:
    """The changes that zero each term that pays for `laps`. Where steps cost nothing, a loop can only break even.

    None if a lock or a range forbids that, or if none of `good` would then be above all of `poor`.
    """
    space = Space(scores, np.vstack([*good, *laps, 0 * laps[0]]))  # it holds only knobs that tell rows apart
    most_paid = scores.terms_of(np.array(laps)).max(axis=0)
    paying = [term for term, paid in zip(scores.term_buckets, most_paid, strict=True) if paid > TOLERANCE]
    values = np.clip(np.where(np.isin(space.names, paying), 0.0, space.start), space.low, space.high)
    coefficients = space.model.at(values)
    best = max(np.array(good) @ coefficients)
    is_on_top = all(best > it.features @ coefficients + TOLERANCE for it in poor)
    return changes_of(space, values) if is_on_top and max(np.array(laps) @ coefficients) <= TOLERANCE else None


def _wishes(scores: Scores, space: Space, leads: Floats, is_exploit: Flags, room: float) -> tuple[Floats, Floats]:
    """Fit's rows and their margins, from the good behaviour's features less each other's."""
    terms = np.asarray(scores.column_terms)
    # By whole terms, since the features of one may cancel, as those of potential-based shaping do.
    by_term = (leads * scores.coefficients) @ (terms[:, None] == np.arange(terms.max() + 1))
    is_ahead = by_term.sum(axis=1) > TOLERANCE
    needs_room = is_exploit | ~is_ahead
    rows = np.where(needs_room[:, None] & (by_term < 0)[:, terms], room * leads, leads)

    in_favour = np.maximum(by_term, 0).sum(axis=1)
    margins = order.MARGIN * np.where(in_favour > TOLERANCE, in_favour, space.spread)
    margins = np.where(needs_room, margins, np.clip(by_term.sum(axis=1), margins / 100, margins))
    return rows, np.maximum(margins, 1e3 * TOLERANCE)


def _granting(space: Space, rows: Floats, margins: Floats) -> Floats | None:
    """The nearest knobs that give each row its margin, or half of the widest that can be had, in few digits."""
    solution = next(filter(None, (order.under_hold(space, rows, margins, hold) for hold in _HOLDS)), None)
    if solution is None:
        return None
    least = solution.margins / 2
    return rounded(space, solution.values, lambda values: bool((rows @ space.model.at(values) > least).all()))
