"""Estimating the chance of each edge.

Most small environments have few distinct chances, such as a slip of 1/3 everywhere. Counted apart, each pair gets an
error of its own, and a solver prefers whichever pair was lucky to a prize some steps away. So edges whose counts
agree share one estimate, which is far more exact and favours none of them.
"""

from typing import NamedTuple

import numpy as np

from rewards.core.formula.arrays import Floats, Ints

ALONE = -1  # in place of a level, for an edge that has only its own count
_MOST_LEVELS = 8
_LEAST_EDGES = 10  # that share a level
_LEAST_TRIES = 20  # of an edge's pair, for it to help in finding the levels
_AGREES = 4.0  # standard errors
_ROUNDING = 0.02  # by which a pair's shared chances may miss 1


class Chances(NamedTuple):
    """An entry for each edge."""

    values: Floats
    tries: Floats  # that the estimate rests on
    levels: Ints  # which of the shared estimates it is, or `ALONE`


def estimate_chances(pairs: Ints, counts: Floats) -> Chances:
    """Given each edge's pair and count. A pair's chances add up to 1."""
    tries = np.bincount(pairs, counts).astype(float)[pairs]
    is_chancy = counts < tries
    sampled = is_chancy & (tries >= _LEAST_TRIES)
    shared, shared_tries = _levels(counts[sampled], tries[sampled])
    if not len(shared):
        return Chances(counts / tries, tries, np.full(len(pairs), ALONE))
    agrees = np.abs(_errors(counts, tries, shared[:, None])) <= _AGREES
    levels = agrees.argmax(axis=0)
    is_clear = is_chancy & (agrees.sum(axis=0) == 1)
    totals = np.bincount(pairs, shared[levels])[pairs]
    shares = (np.bincount(pairs, ~is_clear)[pairs] == 0) & (np.abs(totals - 1) <= _ROUNDING)
    return Chances(
        np.where(shares, shared[levels] / totals, counts / tries),
        np.where(shares, shared_tries[levels], tries),
        np.where(shares, levels, ALONE),
    )


def _levels(counts: Floats, tries: Floats) -> tuple[Floats, Floats]:
    """The chances that many edges agree on, with no more scatter than sampling explains, and the tries behind each."""
    chances, totals = [], []
    for _ in range(_MOST_LEVELS):
        if len(counts) < _LEAST_EDGES:
            break
        guesses = np.quantile(counts / tries, np.linspace(0.02, 0.98, 25))
        chance = guesses[(np.abs(_errors(counts, tries, guesses[:, None])) <= 1.5).sum(axis=1).argmax()]
        for _ in range(3):
            members = np.abs(_errors(counts, tries, chance)) <= _AGREES
            if members.any():
                chance = counts[members].sum() / tries[members].sum()
        if members.sum() < _LEAST_EDGES:
            break
        scatter = np.mean(_errors(counts[members], tries[members], chance) ** 2)  # a chi-square over its freedom
        if scatter <= 1 + _AGREES * np.sqrt(2 / members.sum()):
            chances.append(chance)
            totals.append(tries[members].sum())
        counts, tries = counts[~members], tries[~members]
    return np.array(chances), np.array(totals)


def _errors(counts: Floats, tries: Floats, chance: Floats) -> Floats:
    """How many standard errors each count lies from what `chance` would give."""
    return np.asarray((counts - tries * chance) / np.sqrt(tries * chance * (1 - chance)))
