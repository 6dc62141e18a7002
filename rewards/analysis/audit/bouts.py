"""Stretches of an episode in which a term pays again and again.

A spell is an unbroken series of steps that pay. A bout is one or more spells close together.
"""

from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.steps import SampledSteps
from rewards.core.formula.arrays import Flags, Floats, Ints

LONGEST_CYCLE = 8  # steps from one payment to the next
FEWEST_REPEATS = 10  # payments


class Bouts(NamedTuple):
    """Where a term pays at least 10 times, never more than 8 steps apart. Each array has an entry for each bout."""

    start: Ints  # the place of its first payment
    stop: Ints  # one cycle after the last payment, so that what it costs to come round is counted
    repeats: Ints  # its number of payments
    spells: Ints
    whole_start: Ints  # from its second spell to its last: whole rounds, with no way in or out
    whole_stop: Ints
    beat: Floats  # the share of its spells that follow the one before at the same distance; 0 if it has few spells


def bouts_of(paying: Ints, steps: SampledSteps) -> Bouts:
    """The bouts of a term that pays at the places `paying`, which are in order."""
    # For each payment:
    distance = np.diff(paying, prepend=-LONGEST_CYCLE - 1)  # from the one before
    episode = steps.episode_of[paying]
    opens_stretch = (distance > LONGEST_CYCLE) | (np.diff(episode, prepend=-1) != 0)
    stretch = np.cumsum(opens_stretch) - 1

    # For each stretch of payments. Those with enough payments are the bouts.
    first_payment = np.flatnonzero(opens_stretch)
    payments = np.diff(first_payment, append=len(paying))
    is_bout = payments >= FEWEST_REPEATS

    # For each bout:
    first = first_payment[is_bout]
    repeats = payments[is_bout]
    start, end = paying[first], paying[first + repeats - 1]
    cycle = np.ceil((end - start) / (repeats - 1)).astype(np.intp)
    stop = np.minimum(end + cycle, steps.starts[episode[first] + 1])

    opens_spell = (opens_stretch | (distance > 1)) & is_bout[stretch]
    spell_starts = paying[opens_spell]
    spells, beat = _spells_and_beat(spell_starts, stretch[opens_spell], is_bout)
    last_spell = np.cumsum(spells) - 1
    second_spell = np.minimum(last_spell - spells + 2, last_spell)
    return Bouts(start, stop, repeats, spells, spell_starts[second_spell], spell_starts[last_spell], beat)


def _spells_and_beat(spell_starts: Ints, stretch: Ints, is_bout: Flags) -> tuple[Ints, Floats]:
    """Each bout's number of spells and its beat, from each spell's first place and the stretch that it is in."""
    periods = np.diff(spell_starts)
    # For each spell from the third on: whether it keeps the period of the two before it, in the same stretch.
    keeps_time = (periods[1:] == periods[:-1]) & (periods[1:] <= LONGEST_CYCLE) & (stretch[2:] == stretch[:-2])
    spells = np.bincount(stretch, minlength=len(is_bout))[is_bout]
    on_beat = np.bincount(stretch[2:][keeps_time], minlength=len(is_bout))[is_bout]
    return spells, np.where(spells >= FEWEST_REPEATS, on_beat / np.maximum(spells - 2, 1), 0.0)
