"""The most that a spec can pay for one step, and its named bands of returns."""

import math
from typing import Any

from rewards.analysis.names import readable
from rewards.core.scoring.scoring import Scores
from rewards.views.live import bounds


def bands(scores: Scores) -> list[tuple[str, float | None]]:
    """The spec's named bands of returns, from the lowest up, each with the return at which it starts."""
    ordered = sorted(scores.spec.model.bands.items(), key=lambda band: band[1])
    return [(readable(name), start if math.isfinite(start) else None) for name, start in ordered]


def ceiling(scores: Scores) -> dict[str, Any] | None:
    """The highest return that the spec can pay, each term's bounds, and the bands. None if there is none of them.

    Bounds are per step, so they bound a return only where an episode is one step.
    """
    spec = scores.spec
    top = spec.bounds[1] if scores.run.one_step else None
    if top is None and not spec.model.bands:
        return None
    limits = spec.program.term_bounds(spec.knobs) if top is not None and spec.program.total() is None else {}
    return {
        "top": top,
        "terms": [(name, *ends) for name, ends in limits.items()],
        "outline": None if top is None else bounds.outline(spec),
        "bands": bands(scores),
    }
