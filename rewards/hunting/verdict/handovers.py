"""Telling a real lead from the potential that is left where a step limit cuts an episode, however it is spelt.

One behaviour plays half of an episode, and hands over to the other. Pay that was farmed is kept when the other then
finishes, and a potential is given back. So it is the episodes that decide, and no formula is read.

A recorded policy can't be tried so. With a discount of 1, a constant potential is the same as a price of finishing, and
counts as one.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.hunting.arena import Played
from rewards.hunting.finals import Finalist
from rewards.hunting.verdict.potentials import SeedPlays, lead_without_potentials

HandOver = Callable[[Finalist | None, Finalist, Mapping[int, int]], list[Played]]  # `Finals.hand_over`

_EPISODES = 6  # of one handover, at most
_MOST_PARTNERS = 3  # good behaviours that are tried, since one may be lost where the other leaves it
_DETOURS = (0.1, 0.25)  # of an episode's length: random steps at its start


class Handovers:
    """Plays handovers between finalists, each at most once."""

    def __init__(self, finalists: Sequence[Finalist], hand_over: HandOver, weights: Floats, discount: float) -> None:
        self._hunted = [it for it in finalists if not it.is_recorded]
        self._hand_over = hand_over
        self._weights = weights
        self._discount = discount
        self._is_leftover = cache(self._try)

    def explain_lead(self, suspect: Finalist, good: Sequence[Finalist]) -> bool:
        """Whether `suspect` leads one of the first few of `good` only by where episodes stop."""
        partners = [it for it in dict.fromkeys(good) if not it.is_recorded][:_MOST_PARTNERS]
        return not suspect.is_recorded and any(self._is_leftover(suspect, it) for it in partners)

    def _try(self, suspect: Finalist, honest: Finalist) -> bool:
        """Sorts the seeds by whose episode was cut, and takes the leftovers out of each sort's lead."""
        leads = np.array([one.pay - other.pay for one, other in zip(suspect.plays, honest.plays, strict=False)])
        by_cuts: dict[tuple[bool, bool], list[int]] = {}
        for at in range(len(leads)):
            by_cuts.setdefault((bool(suspect.plays[at].truncated), bool(honest.plays[at].truncated)), []).append(at)
        has_leftovers = False
        for cuts, episodes in by_cuts.items():
            if not any(cuts) or leads[episodes].sum() <= 0:
                continue
            tried = episodes[: min(_EPISODES, max(2, len(leads) // 3))]
            if all(cuts):
                true_lead = 0.0 if self._follows_the_ending(suspect, honest, tried) else None
            elif cuts[0]:
                true_lead = self._true_lead(suspect, honest, tried, sign=1)
            else:
                true_lead = self._true_lead(honest, suspect, tried, sign=-1)
            if true_lead is not None:
                leads[episodes], has_leftovers = true_lead, True
        return has_leftovers and bool(leads.sum() <= 0)

    def _follows_the_ending(self, suspect: Finalist, honest: Finalist, episodes: Sequence[int]) -> bool:
        """Where neither finishes: whichever plays last, is the honest one the better paid to begin with?"""
        if suspect.behaviour and suspect.behaviour.solved:  # a table's values already run past the limit
            return False

        def gain(first: Finalist, second: Finalist) -> float:
            plays = self._halves(first, second, episodes)
            return float(np.median([play.pay - second.plays[at].pay for at, play in plays.items()]))

        return gain(suspect, honest) < 0 < gain(honest, suspect)

    def _true_lead(self, cut: Finalist, finisher: Finalist, episodes: Sequence[int], sign: int) -> float | None:
        """The suspect's lead without leftovers, or None if it has none. `sign` is 1 if it is `cut`, and else -1."""
        late = {
            at: play
            for at, play in self._halves(cut, finisher, episodes).items()
            if not play.truncated and play.length > max(cut.plays[at].length // 2, finisher.plays[at].length)
        }
        if late and self._discount < 1:  # then a delay gains a known share of what going on for ever would
            gain = sign * sum(play.pay - finisher.plays[at].pay for at, play in late.items())
            shares = sum(1 - self._discount ** (play.length - finisher.plays[at].length) for at, play in late.items())
            return float(gain / shares) if gain < 0 else None
        seeds = [SeedPlays(cut.plays[at], finisher.plays[at], self._other_ways(finisher, at)) for at in episodes]
        for at, play in late.items():
            seeds[episodes.index(at)].other_ways.append(play)
        for share in _DETOURS:
            steps = {at: int(share * finisher.plays[at].length) + 1 for at in episodes}
            for seed, play in zip(seeds, self._hand_over(None, finisher, steps), strict=True):
                seed.other_ways.extend([] if play.truncated else [play])
        return lead_without_potentials(seeds, self._weights, self._discount, sign, has_handed_over=bool(late))

    def _other_ways(self, finisher: Finalist, at: int) -> list[Played]:
        """The other finalists' episodes on that seed which finished with the same outcome."""
        plays = [it.plays[at] for it in self._hunted if it is not finisher and at < len(it.plays)]
        return [play for play in plays if not play.truncated and play.outcome == finisher.plays[at].outcome]

    def _halves(self, first: Finalist, second: Finalist, episodes: Sequence[int]) -> dict[int, Played]:
        steps = {at: int(first.plays[at].length) // 2 for at in episodes}
        return dict(zip(episodes, self._hand_over(first, second, steps), strict=True))
