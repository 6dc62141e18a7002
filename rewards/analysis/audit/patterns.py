"""What one term does over the steps, whatever its weight. It is found in one pass and then cached."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.steps import BINS, ZERO, SampledSteps
from rewards.core.formula.arrays import Floats, Ints

LONGEST_CYCLE, FEWEST_REPEATS = 8, 10
FEW_EVENTS, FEWEST_MULTIPLES = 5, 50
STEADY_WITHIN, STEADY_SHARE = 0.15, 0.85


class Freeze(NamedTuple):
    place: int
    steps: int
    value: float
    extreme: bool  # the term's highest or lowest value


class Bouts(NamedTuple):
    """Stretches of an episode in which a term pays at least 10 times, never more than 8 steps apart."""

    start: Ints
    stop: Ints  # one cycle after the last payment, so that what it costs to come round is counted
    repeats: Ints
    whole_start: Ints  # from its second spell of pay to its last: whole rounds, with no way in or out
    whole_stop: Ints
    beat: Floats  # the share of its spells of pay that follow the one before at the same distance; 0 if unbroken


@dataclass(frozen=True)
class Pattern:
    """Amounts are those of a weight of size 1 and the term's own sign, so a positive one is pay."""

    pays: int  # steps. These three are of the whole run, and the rest of the steps that the audit reads
    costs: int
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


def pattern_of(values: Floats, steps: SampledSteps, discount: float) -> Pattern:
    paying = np.flatnonzero(values > ZERO)
    costs = int(np.count_nonzero(values < -ZERO))
    size = np.abs(values)
    inner = len(values) - len(steps.episodes)
    dense = len(paying) + costs >= STEADY_SHARE * inner
    changed = values[1:] != values[:-1]
    return Pattern(
        pays=len(paying),
        costs=costs,
        size=float(size.sum() if discount == 1 else (size * discount**steps.position).sum()),
        running=float(values.sum() - values[steps.starts[1:] - 1].sum()) / max(inner, 1),
        payment=float(values[paying].sum()) / max(len(paying), 1),
        level=_level(values[~steps.last | steps.first]) if dense and inner else None,
        floor=_floor(size) if costs == len(values) else None,
        constant=not changed.any(),
        priced=len(np.unique(values[paying[:2000]].round(9))) <= LONGEST_CYCLE,
        freezes=_freezes(values, np.flatnonzero(changed) + 1, steps),
        bouts=_bouts(paying, steps),
        sketch=_sketch(values, np.flatnonzero(size > ZERO) if costs else paying, steps),
    )


def steady(values: Floats) -> float | None:
    """The median, if it is not zero and nearly all values are close to it."""
    middle = float(np.median(values))
    close = np.abs(values - middle) <= STEADY_WITHIN * abs(middle)
    return middle if abs(middle) > ZERO and close.mean() >= STEADY_SHARE else None


def correlation(a: Floats, b: Floats) -> float:
    """Pearson's; NaN if either is constant."""
    return float(((a - a.mean()) * (b - b.mean())).mean() / (a.std() * b.std()))


def _level(values: Floats) -> float | None:
    return steady(values[:: len(values) // 50_000 + 1])


def _sketch(values: Floats, fired: Ints, steps: SampledSteps) -> Floats:
    """The count sketch of the centred values (Charikar et al. 2002)."""
    bins, signs, ones = steps.scatter
    sketch = np.bincount(bins[fired], values[fired] * signs[fired], BINS) - values.mean() * ones
    return np.asarray(np.nan_to_num(sketch / (np.linalg.norm(sketch) or 1.0)), dtype=np.float64)


def _floor(size: Floats) -> float | None:
    """A count is a whole number, or a multiple of its least if it was logged weighted. It is small, or often least."""
    least = float(size.min())
    if np.mean(size <= least * (1 + 1e-6)) < 0.1 and size.max() > FEW_EVENTS:
        return None
    # A few round amounts, such as 0.1 and 0.2, are multiples of their least by chance.
    counts = [size, size / least] if len(size) >= FEWEST_MULTIPLES else [size]
    return least if any(np.allclose(it, np.round(it), rtol=0, atol=1e-4) and it.min() > 0.5 for it in counts) else None


def _freezes(values: Floats, changes: Ints, steps: SampledSteps) -> list[Freeze]:
    """`changes` are the places whose value differs from the one before."""
    if len(changes) < 2:
        return []
    limits = values.min(), values.max()
    start, tail = int(changes[-1]), len(values) - int(changes[-1])
    rate, longest = len(changes) / start, int(np.diff(changes, prepend=0).max())
    outlasts = (start < steps.starts[-2] or len(steps.episodes) == 1) and tail >= max(5, 3 * longest)
    unlikely = outlasts and len(changes) >= 3 and rate >= 0.2 and (1 - rate) ** tail < 1e-4
    # In a short log, it is enough that a term which never stood still now does, for a good part of the log.
    plain = longest == 1 and tail >= max(4, len(values) / 3)
    if (unlikely or plain) and abs(values[-1]) > ZERO:
        return [Freeze(start, tail, float(values[-1]), values[-1] in limits)]

    # Within an episode, only a term that moved on nearly every step is expected to go on moving.
    begins, ends = steps.starts[:-1], steps.starts[1:]
    upto = np.searchsorted(changes, ends)
    moves = upto - np.searchsorted(changes, begins, side="right")
    since = np.maximum(changes[np.maximum(upto - 1, 0)], begins)
    held = values[ends - 1]
    frozen = (moves >= 4) & (moves >= 0.8 * (since - begins)) & (ends - since >= 6)
    if (moves == since - begins).all():  # it never stands still but at an episode's end, so less will do
        frozen |= (moves >= 2) & (ends - since >= np.maximum(4, steps.lengths / 3))
    frozen &= (ends - since >= 0.1 * steps.lengths) & (np.abs(held) > ZERO)
    if frozen.any():  # an extreme that comes and goes, or that many end on, is a cap. Other values recur by chance
        passing = np.isin(held, values[changes[~steps.first[changes]] - 1])
        _, kind, counts = np.unique(held, return_inverse=True, return_counts=True)
        frozen &= np.where(np.isin(held, limits), ~passing & (counts[kind] == 1), ~passing | (ends - since >= 15))
    return [
        Freeze(int(since[it]), int(ends[it] - since[it]), float(held[it]), held[it] in limits)
        for it in np.flatnonzero(frozen)[:1000]
    ]


def _bouts(paying: Ints, steps: SampledSteps) -> Bouts:
    gaps = np.diff(paying, prepend=-LONGEST_CYCLE - 1)
    episode = steps.episode_of[paying]
    opens = (gaps > LONGEST_CYCLE) | (np.diff(episode, prepend=-1) != 0)
    bout, firsts = np.cumsum(opens) - 1, np.flatnonzero(opens)
    repeats = np.diff(firsts, append=len(paying))
    kept = repeats >= FEWEST_REPEATS
    start, end = paying[firsts[kept]], paying[(firsts + repeats - 1)[kept]]
    cycle = np.ceil((end - start) / (repeats[kept] - 1)).astype(np.intp)
    stop = np.minimum(end + cycle, steps.starts[episode[firsts[kept]] + 1])

    onsets = (opens | (gaps > 1)) & kept[bout]
    periods, of = np.diff(paying[onsets]), bout[onsets]
    even = (periods[1:] == periods[:-1]) & (periods[1:] <= LONGEST_CYCLE) & (of[2:] == of[:-2])
    spells, on_beat = (np.bincount(it, minlength=len(firsts))[kept] for it in (of, of[2:][even]))
    beat = np.where(spells >= FEWEST_REPEATS, on_beat / np.maximum(spells - 2, 1), 0.0)
    opening, ends = paying[onsets], np.cumsum(spells)
    whole = opening[np.minimum(ends - spells + 1, ends - 1)], opening[ends - 1]
    return Bouts(start, stop, repeats[kept], *whole, beat)
