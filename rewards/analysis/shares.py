"""How much each term matters."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Flags, Floats
from rewards.core.formula.nodes import add, const, node, only
from rewards.core.run.reduction import Query
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED

_NOTHING = const(1e-12)


@dataclass(frozen=True)
class Activity:
    """A term's doings in each episode, before its weight."""

    fired: Floats  # steps on which it is not zero
    size: Floats  # discounted sum of its absolute value


def activities(scores: Scores) -> dict[str, Activity]:
    program = scores.spec.program
    roots = {term.name: term.unweighted for term in program.terms}
    total = program.total()
    if total is not None:
        plain = add(*(term.value for term in program.terms))
        roots[ADJUSTMENT] = add(only(node("finite", total), total), node("neg", plain))
    if scores.unexplained is not None:
        roots[UNEXPLAINED] = scores.unexplained
    sizes = [node("abs", root) for root in roots.values()]
    queries = [it for size in sizes for it in (Query("count", node("gt", size, _NOTHING)), Query("sum", size))]
    found = scores.run.reduce(queries, scores.spec.knobs)
    return dict(zip(roots, map(Activity, found[::2], found[1::2]), strict=True))


def shares(scores: Scores, chosen: Flags | None = None) -> pd.DataFrame:
    """Per term, over the chosen episodes: steps `fired`, and shares of `absolute` reward and of `variance`.

    The variance share is cov(term, return) / var(return). These add up to 1, and a term that works against
    the others has a negative one. A share is NaN where there is nothing to share out.
    """
    keep = np.ones(len(scores.returns), dtype=bool) if chosen is None else chosen
    spec, found = scores.spec, activities(scores)
    weights = {
        name: 0.0 if bucket in spec.model.mute else abs(spec.knobs.get(name, 1.0))
        for name, bucket in scores.term_buckets.items()
    }
    absolute = np.array([weight * found[name].size[keep].sum() for name, weight in weights.items()])
    terms = scores.terms.to_numpy()[keep]
    centred = terms - terms.mean(axis=0)
    spread = centred.sum(axis=1)
    flat = float(np.ptp(spread)) <= 1e-9
    columns = {
        "fired": [int(found[name].fired[keep].sum()) for name in weights],
        "absolute": absolute / absolute.sum() if absolute.any() else np.nan,
        "variance": np.nan if flat else centred.T @ spread / (spread @ spread),
    }
    return pd.DataFrame(columns, index=list(weights))
