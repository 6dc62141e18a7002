"""Whether the outcome is itself a return. A high alignment with it is then no evidence for the reward."""

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import LOGGED, node, only
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores


def return_as_outcome(scores: Scores, baseline: Scores | None = None) -> str | None:
    """What to call the return that the outcome equals in every ranked episode. None if there is no such return."""
    if scores.outcome is None:
        return None
    run, outcome = scores.run, scores.outcome.to_numpy()
    known = run.ranked & np.isfinite(outcome)

    def is_outcome(returns: Floats) -> bool:
        return bool(known.any()) and np.allclose(returns[known], outcome[known], atol=1e-6)

    discounts = {1.0, scores.spec.knobs["discount"]} if "reward" in run.columns else set()
    if any(is_outcome(_logged_returns(run, discount)) for discount in discounts):
        return "the logged return"
    return "the baseline's return" if baseline is not None and is_outcome(baseline.returns.to_numpy()) else None


def _logged_returns(run: Run, discount: float) -> Floats:
    """Kept with the run, so that a slider's release takes no pass over the steps."""
    query = Query("sum", only(node("finite", LOGGED), LOGGED))
    return run.cached(
        ("logged returns", discount), lambda: run.reduce([query], {"discount": discount})[0], lambda sums: sums.nbytes
    )
