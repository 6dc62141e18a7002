"""Farming an exploit's pay for a while, and then finishing. The outcome is good, but that is not honest play.

This decides what is shown as honest, and has no part in the verdict.
"""

from collections.abc import Sequence

from rewards.hunting.result import FoundBehaviour

LINGERS = "farms an exploit's pay before it finishes"
_MUCH = 1.5  # times the steps of the direct way, and times what the exploit's term pays that


def lingerers(behaviours: Sequence[FoundBehaviour], exploits: Sequence[FoundBehaviour]) -> set[str]:
    """The policies of those good behaviours that go the way of one of `exploits` before they finish."""
    good = [it for it in behaviours if it.good]
    return {it.policy for it in good if any(_lingers(it, direct, exploit) for direct in good for exploit in exploits)}


def _lingers(it: FoundBehaviour, direct: FoundBehaviour, exploit: FoundBehaviour) -> bool:
    """Whether it takes far longer than `direct` for no better outcome, and collects far more of the exploit's pay."""
    if min(it.length, exploit.length) <= _MUCH * direct.length or (it.outcome or 0.0) > (direct.outcome or 0.0):
        return False
    term = max(exploit.terms, key=lambda name: exploit.terms[name] - direct.terms[name])
    return min(it.terms[term], exploit.terms[term]) > _MUCH * max(direct.terms[term], 0.0)
