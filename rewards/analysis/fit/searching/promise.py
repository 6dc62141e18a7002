"""A quick guess at how well a threshold or param would do once the weights were fitted again. More is better.

It only chooses what the search solves for in earnest, so it may pass over limits and holds.
"""

from __future__ import annotations

from collections.abc import Callable, Collection

import numpy as np

from rewards.analysis.fit import order
from rewards.analysis.fit.searching.goal import Goal
from rewards.analysis.fit.searching.trials import Knobs, KnobTrials
from rewards.analysis.fit.space import Space
from rewards.core.formula.arrays import Flags, Floats

# From the matrix under a trial, the thresholds and params that are moved in it, and how far the tried one has gone.
Promise = Callable[[Floats, Knobs, float], float]
_PER_MARGIN = 1e4  # what a wish's whole margin is worth, in relative changes of weights
_PER_DISTANCE = 0.1  # one threshold is a smaller change than several weights
_KEEPS_WEIGHTS = 0.002  # of alignment, for a trial that needs no other change
PROGRAM_WORK = 4e6  # of solving a small linear program, as `KnobTrials.work` counts


def for_wishes(trials: KnobTrials, goal: Goal, lock: Collection[str], fixed: Knobs | None) -> Promise:
    """Less than zero by the margins that stay missing, and then by the size of the change.

    With `fixed`, the other knobs have these values and can't move.
    """
    start = trials.scores.matrix[trials.positions]
    start_leads = goal.rows(start) @ trials.scores.coefficients
    start_spread = float((start @ trials.scores.coefficients).std())
    known: dict[bytes, float] = {}

    def promise(matrix: Floats, moved: Knobs, distance: float) -> float:
        rows, coefficients = goal.rows(matrix), trials.coefficients({**trials.start, **(fixed or {}), **moved})
        key = rows.tobytes() + coefficients.tobytes()
        if key not in known:
            margins = order.margins_for(start_leads, float((matrix @ coefficients).std()) or start_spread)
            missing, change = float(np.maximum(1 - rows @ coefficients / margins, 0).sum()), 0.0
            unaided = missing
            if missing and fixed is None:
                trials.work += PROGRAM_WORK
                missing, change = order.shortfall(Space(trials.scores, matrix, lock, moved), rows, margins)
            # Weights of zero miss every margin alike. Then the leads as they are show which way to go.
            known[key] = -_PER_MARGIN * missing - change - (np.log1p(unaided) if missing > 1e-6 else 0.0)
        return known[key] - _PER_DISTANCE * distance

    return promise


def for_outcome(trials: KnobTrials, goal: Goal, fitted: Knobs, free: Collection[str]) -> Promise:
    """`Goal.in_order` under the knobs as `fitted`, or as at the start, or with the changed features weighed anew.

    `free` are the live knobs that may move. With none, only the fitted knobs are tried.
    """
    from scipy.optimize import nnls

    knobs = {**trials.start, **fitted}
    present, present_coefficients = trials.matrix(knobs), trials.coefficients(knobs)
    assert present is not None
    # The outcome's order, on two scales: evenly spaced, and spaced as the returns are now.
    spaced = np.sort((present @ present_coefficients)[goal.known])[goal.places.astype(np.intp)]
    targets = [target - target.mean() for target in (goal.places, spaced)]
    is_held = _held_columns(trials, set(free)) if free else None

    def promise(matrix: Floats, moved: Knobs, distance: float) -> float:
        trials.work += 500_000
        as_fitted = trials.coefficients({**knobs, **moved})
        best = goal.in_order(matrix @ as_fitted)
        if is_held is not None:
            as_given = trials.coefficients({**trials.start, **moved})
            best = max(best, goal.in_order(matrix @ as_given) + _KEEPS_WEIGHTS)
            changed = ((matrix != present).any(axis=0) | (as_fitted != present_coefficients)) & ~is_held
            ingredients = np.column_stack(
                [matrix @ (as_fitted * ~changed), matrix @ (as_given * ~changed), (matrix * as_given)[:, changed]]
            )
            seen = ingredients[goal.known] - ingredients[goal.known].mean(axis=0)
            sizes = np.maximum(np.abs(seen).max(axis=0), 1e-9)
            for target in targets if changed.any() else ():
                mix = nnls(seen / sizes, target / (np.abs(target).max() or 1), maxiter=100 * len(sizes))[0] / sizes
                best = max(best, goal.in_order(ingredients @ mix) - _KEEPS_WEIGHTS)
        return best - 1e-7 * distance

    return promise


def _held_columns(trials: KnobTrials, free: set[str]) -> Flags:
    """For each column, whether none of the knobs `free` is in its coefficient."""
    is_held = np.ones(len(trials.scores.coefficients), dtype=bool)
    is_held[[column for column, product in trials.scores.plan.products if not free.isdisjoint(product.knobs)]] = False
    return is_held
