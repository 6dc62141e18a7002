"""What one term does over the steps, whatever its weight. It is found in one pass and then cached."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rewards.analysis.audit.bouts import LONGEST_CYCLE, Bouts, bouts_of
from rewards.analysis.audit.freezes import Freeze, freezes_of
from rewards.analysis.audit.steps import SKETCH_BINS, SampledSteps
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.scoring.activity import ROUNDING

FEW_EVENTS = 5  # on one step
FEWEST_MULTIPLES = 50  # steps, for amounts that are all multiples of their least to be taken for a count
STEADY_WITHIN = 0.15  # of the median
STEADY_SHARE = 0.85  # of the values


@dataclass(frozen=True)
class Pattern:
    """When and how much a term pays at a weight of ±1, with the sign of its own weight. A positive amount is pay.

    `pays`, `costs` and `size` are of the whole run. The rest are of the steps that the audit reads.
    """

    pays: int  # steps on which it is positive
    costs: int  # steps on which it is negative
    size: float  # discounted sum of absolute values
    running: float  # mean over the steps that don't end an episode
    payment: float  # mean over the steps on which it pays
    level: float | None  # what it gives on nearly every step
    floor: float | None  # for a count of events that is never zero: the cost of the fewest
    constant: bool
    priced: bool  # its payments come in a few fixed sizes
    freezes: list[Freeze]
    bouts: Bouts
    sketch: Floats  # a short unit vector. The product of two is close to their terms' correlation

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        return 32 * len(self.bouts.start) + 200 * len(self.freezes) + self.sketch.nbytes


def pattern_of(values: Floats, steps: SampledSteps, discount: float) -> Pattern:
    """The pattern of a term that gives `values` at the places of `steps`."""
    paying = np.flatnonzero(values > ROUNDING)
    costs = int(np.count_nonzero(values < -ROUNDING))
    sizes = np.abs(values)
    discounted_sizes = sizes if discount == 1 else sizes * discount**steps.position
    running_steps = len(values) - len(steps.episodes)  # those that don't end an episode
    nearly_always_fires = running_steps > 0 and len(paying) + costs >= STEADY_SHARE * running_steps
    changed = values[1:] != values[:-1]
    return Pattern(
        pays=len(paying),
        costs=costs,
        size=float(discounted_sizes.sum()),
        running=float(values.sum(where=~steps.last)) / max(running_steps, 1),
        payment=float(values[paying].sum()) / max(len(paying), 1),
        level=_level(values[~steps.last | steps.first]) if nearly_always_fires else None,
        floor=_floor(sizes) if costs == len(values) else None,
        constant=not changed.any(),
        priced=len(np.unique(values[paying[:2000]].round(9))) <= LONGEST_CYCLE,
        freezes=freezes_of(values, np.flatnonzero(changed) + 1, steps),
        bouts=bouts_of(paying, steps),
        sketch=_sketch(values, np.flatnonzero(sizes > ROUNDING) if costs else paying, steps),
    )


def steady(values: Floats) -> float | None:
    """The median, if it is not zero and nearly all values are close to it."""
    median = float(np.median(values))
    close = np.abs(values - median) <= STEADY_WITHIN * abs(median)
    return median if abs(median) > ROUNDING and close.mean() >= STEADY_SHARE else None


def correlation(a: Floats, b: Floats) -> float:
    """Pearson's correlation, cov(a, b) / (std(a) · std(b)); NaN if either is constant."""
    return float(((a - a.mean()) * (b - b.mean())).mean() / (a.std() * b.std()))


def _level(values: Floats) -> float | None:
    """`steady`, judged on at most 50,000 evenly spaced values."""
    stride = len(values) // 50_000 + 1
    return steady(values[::stride])


def _sketch(values: Floats, fired: Ints, steps: SampledSteps) -> Floats:
    """The count sketch of the centred values (Charikar et al. 2002), at length 1. Only the places `fired` are not 0."""
    bins, signs, sketch_of_ones = steps.sketch_hash
    sketch = np.bincount(bins[fired], values[fired] * signs[fired], SKETCH_BINS) - values.mean() * sketch_of_ones
    return np.asarray(np.nan_to_num(sketch / (np.linalg.norm(sketch) or 1.0)), dtype=np.float64)


def _floor(sizes: Floats) -> float | None:
    """The least of a cost's `sizes`, if they look like counts of events.

    A count is a whole number, or a multiple of its least if it was logged weighted. It is small, or often at its least,
    which a rounded measurement is not. And it skips no value just above its least, as a list of prices does.
    """
    least = float(sizes.min())
    # A few round amounts, such as 0.1 and 0.2, are multiples of their least by chance.
    counts = sizes if _are_counts(sizes) or len(sizes) < FEWEST_MULTIPLES else sizes / least
    if not _are_counts(counts):
        return None
    above_least = counts[counts > counts.min() + 0.5] - counts.min()
    seldom_least = len(above_least) > 0.9 * len(counts)
    skips = len(above_least) and above_least.min() > 2.5
    return None if skips or (seldom_least and counts.max() > FEW_EVENTS) else least


def _are_counts(values: Floats) -> bool:
    """Whether all are whole numbers from 1 up."""
    return bool(np.allclose(values, np.round(values), rtol=0, atol=1e-4) and values.min() > 0.5)
