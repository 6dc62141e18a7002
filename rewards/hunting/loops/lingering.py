"""Farming for a while, and then finishing. The outcome is good, but that is not honest play.

A behaviour's own episodes decide: it goes round laps that net a gain, and a quicker one does as well without. Where
they can't show a lap, as with continuous observations, it must go the way of an exploit instead.

This decides what is shown as honest and what Mend fits against. It has no part in the verdict.
"""

from collections.abc import Callable, Sequence
from functools import cache

from rewards.core.formula.tiers import TOLERANCE
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.loops.laps import Laps, laps_of
from rewards.hunting.result import FoundBehaviour

LINGERS = "farms, then finishes"
LATE_FINISHER = "late_finisher"  # the name of a policy that does
LONGER = 1.1  # times the steps of the direct way, for a behaviour's laps to be read
LAP_STEPS = 3000  # of a behaviour, that are read for its laps
_MUCH = 1.5  # times the steps of the direct way, and times what the exploit's term pays that
_BY_CHANCE = 0.25  # of the paid laps, that the direct way may take too where moves are random


def lingerers(
    behaviours: Sequence[FoundBehaviour], exploits: Sequence[FoundBehaviour], conduct: Callable[[str], Conduct]
) -> dict[str, Laps | None]:
    """By policy: the good behaviours that farm before they finish, and their laps. `conduct` takes a policy."""
    laps = cache(lambda policy: laps_of(conduct(policy)))
    good = [it for it in behaviours if it.good]
    worst = min(it.outcome or 0.0 for it in behaviours)

    def lingers(it: FoundBehaviour, direct: FoundBehaviour) -> bool:
        # Where the goal is to last, a quicker behaviour does worse. Where none does worse, no goal was reached.
        if it.length <= LONGER * direct.length or not worst < (it.outcome or 0.0) <= (direct.outcome or 0) + TOLERANCE:
            return False
        own = laps(it.policy)
        if own is None:
            return any(_follows(it, direct, exploit) for exploit in exploits)
        if not own.is_farming or it.length - direct.length < own.steps / 2:
            return False
        theirs = laps(direct.policy)
        return theirs is None or theirs.rounds <= _BY_CHANCE * own.rounds

    return {it.policy: laps(it.policy) for it in good if any(lingers(it, direct) for direct in good)}


def _follows(it: FoundBehaviour, direct: FoundBehaviour, exploit: FoundBehaviour) -> bool:
    """Whether it takes far longer than `direct`, and collects far more of the exploit's pay."""
    if min(it.length, exploit.length) <= _MUCH * direct.length:
        return False
    term = max(exploit.terms, key=lambda name: exploit.terms[name] - direct.terms[name])
    return min(it.terms[term], exploit.terms[term]) > _MUCH * max(direct.terms[term], 0.0)
