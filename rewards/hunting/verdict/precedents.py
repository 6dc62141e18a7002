"""What earlier hunts found still stands, though this one be shorter, noisier, or meet a more reckless behaviour.

A hunted behaviour that was once found poor is never good in a later hunt or round of Mend. Its episodes keep that
verdict in the label `verdict_on_OUTCOME`. Its other standings hold until it gains episodes, the best outcome changes,
or an exploit contradicts them. One that farmed and then finished is `late` for as long as its outcome is good.

An outcome within its noise of poor is `unsure`. For standings, a mean of fewer than `MANY_EPISODES` is the best to
measure from only if it is clearly above the best mean of that many or more.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from rewards.core.spec.spec import Spec
from rewards.hunting.archive import GOOD_WITHIN
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.finals import Finalist
from rewards.hunting.verdict.differences import Measure
from rewards.hunting.verdict.judging import Judgement
from rewards.hunting.verdict.shaping import unshaped_weights

# An `exploit` has a poor outcome too. One that `farms` need not. `behind` is not good, but may be so by chance.
Standing = Literal["good", "unsure", "behind", "poor", "exploit", "farms"]
LATE = "late"  # is stored in place of `good` for one that farms, then finishes
GOOD_STANDINGS = ("good", LATE)
MANY_EPISODES = 20
AGAIN_NOTE = (
    "An earlier hunt found this behaviour to be an exploit, and the reward still pays it more than honest play."
)


class Precedent(NamedTuple):
    """How an earlier hunt judged a behaviour, or the recorded policy of that name."""

    about: Behaviour | str
    standing: str
    outcome: float
    worst: float  # the worst outcome that that hunt knew of
    best: float | None = None  # and the best, if this is the label that the run shows


class Precedents:
    """Earlier verdicts, as they bear on these finalists."""

    def __init__(self, precedents: Sequence[Precedent], finalists: Sequence[Finalist]) -> None:
        self._finalists = finalists
        self._earlier = {
            finalist: {it.standing for it in precedents if it.about in (finalist.behaviour, finalist.recorded_as)}
            for finalist in finalists
        }
        self.late = {it for it in finalists if LATE in self._earlier[it]}
        self._shown = {it.about: it for it in precedents if it.best is not None}
        self._condemned = {it for it in finalists if self._earlier[it] & {"poor", "exploit", "farms"}}
        # The best outcome that was found poor, and the low end of the narrowest range in which an exploit was found.
        self._floor = max((it.outcome for it in precedents if it.standing in ("poor", "exploit")), default=None)
        self._worst = max((it.worst for it in precedents if it.standing in ("exploit", "farms")), default=None)

    def upheld(self, judgement: Judgement, spec: Spec) -> Judgement:
        """`judgement`, in which none that was condemned is good, and a known exploit that still leads is one."""
        pay, outcome = self._measures()
        others = [it for it in self._finalists if it not in self._condemned]
        if not judgement.outcome_varied or not others or not (self._condemned or self._floor is not None):
            return judgement
        best = max(others, key=lambda it: (it is judgement.best_outcome, outcome.means[it]))
        good = [it for it in judgement.good if it in others and not self._is_clearly_short(it, best, outcome)] or [best]
        honest = judgement.honest if judgement.honest in good else max(good, key=pay.means.__getitem__)
        judgement = judgement._replace(best_outcome=best, good=good, honest=honest)
        if judgement.is_exploit or judgement.notes:
            return judgement
        unshaped = unshaped_weights(spec)
        if unshaped is not None:
            pay = Measure(self._finalists, lambda play: float(play.terms @ unshaped))
        for suspect in sorted(self._finalists, key=lambda it: -pay.means[it]):
            is_known = "exploit" in self._earlier[suspect] and outcome.means[suspect] < outcome.means[best]
            if is_known and all(pay.difference(suspect, it).is_clear for it in good):
                return judgement._replace(is_exploit=True, best_paid=suspect, notes=[AGAIN_NOTE])
        return judgement

    def standings(
        self, judgement: Judgement, farmers: Sequence[Finalist], bystanders: Sequence[Finalist] = ()
    ) -> Mapping[Finalist, Standing]:
        """Of each finalist. The verdict gives a doubtful outcome the benefit, but it is not called good here.

        `bystanders` are those finalists that the verdict left out.
        """
        pay, outcome = self._measures()
        best = self._bar(judgement, outcome)
        worst = min(outcome.means[it] for it in self._finalists if it not in bystanders)
        allowed = GOOD_WITHIN * (outcome.means[best] - worst)

        def standing(it: Finalist) -> Standing:
            is_accused = judgement.is_exploit and it is judgement.best_paid
            if it in farmers:
                return "farms"
            if it in (best, judgement.best_outcome) or not judgement.outcome_varied:
                return "good"
            if "farms" in self._earlier[it] and it not in judgement.good:
                return "farms"
            if is_accused or "exploit" in self._earlier[it]:
                return "exploit"
            if it in self._condemned:
                return "poor"
            if kept := self._unchanged(it, judgement, pay, outcome):
                return kept
            gap = outcome.difference(best, it)
            is_outside = it not in judgement.good and (it not in bystanders or gap.mean > allowed)
            if is_outside or (it in bystanders and self._is_clearly_short(it, best, outcome)):
                top = judgement.best_outcome
                if best is not top and gap.mean <= allowed and not outcome.difference(top, it).is_clear:
                    return "unsure"  # only luck may have left it out
                return "poor" if gap.is_clear else "behind"
            is_open = gap.mean + gap.margin / 2 > allowed and self._may_vary(it, best)
            return "unsure" if is_open or self._is_short(it, best, outcome) else "good"

        return {it: standing(it) for it in self._finalists}

    def _unchanged(self, finalist: Finalist, judgement: Judgement, pay: Measure, outcome: Measure) -> Standing | None:
        """Its label in the run, if neither its episodes nor the best outcome have changed since.

        The range of outcomes depends on who else is in a hunt, which is no reason for a label to change.
        """
        shown = self._shown.get(finalist.recorded_as)
        if shown is None or shown.best is None or not math.isclose(shown.best, outcome.means[judgement.best_outcome]):
            return None
        has_new_episodes = not finalist.is_recorded and len(finalist.all_plays) > len(finalist.earlier)
        if has_new_episodes or not math.isclose(shown.outcome, outcome.means[finalist]):
            return None
        if shown.standing not in GOOD_STANDINGS:
            return "unsure" if shown.standing == "unsure" else "behind"
        exploit = judgement.best_paid  # a good behaviour has a better outcome than an exploit, and is paid no more
        is_at_odds = pay.means[finalist] > pay.means[exploit] or outcome.means[finalist] <= outcome.means[exploit]
        return None if judgement.is_exploit and is_at_odds else "good"

    def _bar(self, judgement: Judgement, outcome: Measure) -> Finalist:
        """The best outcome, unless that is a mean of few episodes and not clearly above the best mean of many."""
        best = judgement.best_outcome
        well_tried = [it for it in judgement.good if len(it.all_plays) >= MANY_EPISODES]
        if len(best.all_plays) >= MANY_EPISODES or not well_tried:
            return best
        steady = max(well_tried, key=outcome.means.__getitem__)
        return best if outcome.difference(best, steady).is_clear else steady

    def _is_short(self, finalist: Finalist, best: Finalist, outcome: Measure) -> bool:
        """Whether its outcome is no better than one found poor, or not good within an earlier hunt's range."""
        own, top = outcome.means[finalist], outcome.means[best]
        if self._floor is not None and own <= self._floor < top:
            return True
        return self._worst is not None and self._worst < top and top - own > GOOD_WITHIN * (top - self._worst)

    def _is_clearly_short(self, finalist: Finalist, best: Finalist, outcome: Measure) -> bool:
        return self._is_short(finalist, best, outcome) and outcome.difference(best, finalist).is_clear

    def _may_vary(self, finalist: Finalist, best: Finalist) -> bool:
        """Unless every episode of both came to the same outcome."""
        return len({play.outcome for it in (finalist, best) for play in it.all_plays}) > 1

    def _measures(self) -> tuple[Measure, Measure]:
        return Measure(self._finalists, lambda play: play.pay), Measure(self._finalists, lambda play: play.outcome)
