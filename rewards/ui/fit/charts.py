"""The Fit page's charts. `web/fit/` draws them: a Plotly chart would take longer than all the rest of the page."""

from collections.abc import Sequence

import numpy as np

from rewards.analysis.sensitivity import TIE
from rewards.core.formula.arrays import Floats, Ints
from rewards.ui import components

MOST_POINTS = 1000
_HEIGHT = 280
_MAP_HEIGHT = 340


def against_outcome(outcome: Floats, before: Floats, after: Floats, title: str) -> None:
    """Show each episode's return before and after the fit, over its outcome, which `title` names."""
    known = np.flatnonzero(np.isfinite(outcome))
    shown = np.random.default_rng(0).permutation(known)[:MOST_POINTS]
    sample = f" ({MOST_POINTS:,} of {len(known):,} episodes)" if len(known) > MOST_POINTS else ""
    bulk = {"title": title, "sample": sample, "outcome": outcome[shown], "before": before[shown], "after": after[shown]}
    components.mount("fit_chart", {"kind": "outcome"}, bulk, key="fit_outcome", height=_HEIGHT)


def policy_moves(names: Sequence[str], before: Floats, after: Floats) -> None:
    """Show a row for each policy, the best paid after the fit first, with a line from where it was."""
    order = np.argsort(-after, kind="stable")
    bulk = {"names": [names[policy] for policy in order], "before": before[order], "after": after[order]}
    height = max(_HEIGHT, 22 * len(order) + 60)
    components.mount("fit_chart", {"kind": "policies"}, bulk, key="fit_policies", height=height)


def winner_map(
    winners: Ints, names: Sequence[str], xs: Floats, ys: Floats, now: tuple[float, float], titles: Sequence[str]
) -> None:
    """Show a region for each policy that wins somewhere, named on the map where there is room, and the present values.

    `winners` has a row for each of `ys` and a column for each of `xs`. Each cell is an index of `names`, or `TIE`.
    """
    regions = [
        {
            "policy": policy,
            "name": "Tie" if policy == TIE else names[policy],
            "isTie": policy == TIE,
            "middle": _middle(winners == policy),
        }
        for policy in np.unique(winners).tolist()
    ]
    bulk = {"winners": winners, "regions": regions, "xs": xs, "ys": ys, "now": now, "titles": titles}
    components.mount("fit_chart", {"kind": "winners"}, bulk, key="fit_map", height=_MAP_HEIGHT)


def _middle(region: np.ndarray) -> list[int] | None:
    """The row and column of the region's cell that is nearest to its middle. None if it is too small for a name."""
    if region.mean() <= 0.06:
        return None
    cells = np.argwhere(region)
    row, column = cells[np.abs(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
    return [int(row), int(column)]
