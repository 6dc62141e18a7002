"""Why one episode or policy outranks another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from rewards.core.formula.tiers import TOLERANCE


@dataclass(frozen=True)
class Explanation:
    """The few terms that decide a comparison."""

    lead: float  # the winner's return minus the loser's
    reasons: list[str]  # the fewest terms that outweigh everything against the winner
    against: list[str]  # the fewest terms against it that make all of those reasons necessary


def explain(differences: Mapping[str, float]) -> Explanation:
    """The minimal sufficient explanation (Juozapaitis et al. 2019), from the winner's lead in each term.

    The loss of 4 takes both 3 and 2 to outweigh, and the 1 is not needed:

    >>> explain({"coins": 3.0, "gems": 2.0, "keys": 1.0, "crashes": -4.0})
    Explanation(lead=2.0, reasons=['coins', 'gems'], against=['crashes'])
    """
    gains = {name: value for name, value in differences.items() if value > TOLERANCE}
    losses = {name: -value for name, value in differences.items() if value < -TOLERANCE}
    reasons = _fewest(gains, sum(losses.values()))
    all_but_last = sum(gains[name] for name in reasons[:-1])
    return Explanation(sum(differences.values()), reasons, _fewest(losses, all_but_last))


def _fewest(sizes: Mapping[str, float], target: float) -> list[str]:
    """The largest entries until they exceed `target`; all of them if they only reach it."""
    chosen = []
    total = 0.0
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        if total > target + TOLERANCE:
            break
        chosen.append(name)
        total += sizes[name]
    return chosen
