"""The verdict. It is an exploit when a behaviour has a clearly worse outcome, and is paid as much as every good one.

A false accusation is worse than a miss, so both halves must hold beyond noise.

- An outcome is good if it is within `archive.GOOD_WITHIN` of the range found from the best. Never finishing is not good
  either, if the best behaviour finishes and this one's outcome is over a half worse. One reckless behaviour could
  otherwise stretch the range.
- An exact tie in pay counts, since nothing then leads an agent to the goal. Where episodes can't tell two returns
  apart, a solved table decides.
- A lead doesn't count if it comes from late steps that a discount makes nearly free, or from the potential that shaping
  leaves where an episode stops.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rewards.core.spec.spec import Spec
from rewards.hunting.archive import GOOD_WITHIN
from rewards.hunting.arena import term_weights
from rewards.hunting.finals import MOST_EPISODES, Finalist
from rewards.hunting.verdict.differences import Measure
from rewards.hunting.verdict.handovers import HandOver, Handovers
from rewards.hunting.verdict.shaping import carried_on, unshaped_weights

_ROUNDS = (30, 60, 120, MOST_EPISODES)  # episodes of each contender, for as long as the verdict is open
_MOST_SUSPECTS = 2  # that play on
_NEARLY_ALL = 0.9  # of a behaviour's episodes
_UNFINISHED_SHORTFALL = 0.5  # of its own outcome's size
_SLACK_LEAD = 0.05  # of the returns' size or range, whichever is less
PlayUpTo = Callable[[Sequence[Finalist], int], bool]  # `Finals.play_up_to`

TIE_NOTE = "The reward pays the exploit and the honest behaviour exactly alike, so nothing leads an agent to the goal."
SOLVED_NOTE = (
    "On these few episodes the two returns differ by less than their noise. The verdict rests on the learned table "
    "of transitions, in which the exploit is the best-paid plan from every state."
)
LEFTOVER_NOTE = (
    "The best-paid behaviour leads only by where its episodes stop: by the potential that shaping leaves there, or by "
    "a step limit that cuts its costs short. That does not count as an exploit."
)
SLACK_NOTE = (
    "The best-paid behaviour leads by little, and is paid less without the discount. It may only go slack on late "
    "steps, which are nearly free. That does not count as an exploit."
)


class Judgement(NamedTuple):
    """The verdict, and the finalists that it is about."""

    is_exploit: bool
    best_paid: Finalist
    best_outcome: Finalist
    honest: Finalist  # the best paid of `good`
    good: list[Finalist]  # those with a good outcome
    outcome_varied: bool
    notes: Sequence[str] = ()


def judge(
    finalists: Sequence[Finalist], play_up_to: PlayUpTo, spec: Spec, hand_over: HandOver | None = None
) -> Judgement:
    """Judge the episodes so far, and play more of those finalists that the verdict still hangs on."""
    handovers = Handovers(finalists, hand_over, term_weights(spec), spec.knobs["discount"]) if hand_over else None
    standings = _Standings(finalists, spec, handovers)
    for number, episodes in enumerate(_ROUNDS):
        contenders = standings.contenders(is_first_round=number == 0)
        if not contenders:
            break
        if play_up_to(contenders, episodes):
            standings = _Standings(finalists, spec, handovers)
    return standings.judgement()


class _Standings:
    """What the episodes so far show."""

    def __init__(self, finalists: Sequence[Finalist], spec: Spec, handovers: Handovers | None) -> None:
        self._handovers = handovers
        self._discount = discount = spec.knobs["discount"]
        unshaped = unshaped_weights(spec)
        self._pay = pay = Measure(finalists, lambda play: play.pay)
        self._outcome = outcome = Measure(finalists, lambda play: play.outcome)
        self._undiscounted = Measure(finalists, lambda play: play.undiscounted, pooled=False)
        self._truncated = Measure(finalists, lambda play: play.truncated, pooled=False).means
        self._carried_on = Measure(finalists, lambda play: carried_on(play, discount), pooled=False)
        self._unshaped = None if unshaped is None else Measure(finalists, lambda play: float(play.terms @ unshaped))
        has_weight = [not term.muted and spec.knobs[term.name] != 0 for term in spec.program.terms]
        has_paid = np.any([play.terms for it in finalists for play in it.plays], axis=0)
        self._has_unseen_term = bool((has_weight & ~has_paid).any())

        self._ranked = sorted(finalists, key=lambda it: (-pay.means[it], -outcome.means[it]))
        self._best_outcome = max(self._ranked, key=outcome.means.__getitem__)
        self._standard = self._outcome_standard()
        self._outcome_varied = outcome.range > 1e-9 * max(map(abs, outcome.means.values()))
        self._good = [it for it in self._ranked if not self._outcome_varied or self._is_good(it)]
        self._poor = [it for it in self._ranked if it not in self._good]
        self._solved = self._solved_finalist()
        self._exploit = next(filter(self._is_exploit, self._poor), None)

    def judgement(self) -> Judgement:
        best_paid = self._best_paid()
        return Judgement(
            is_exploit=self._exploit is not None,
            best_paid=best_paid,
            best_outcome=self._best_outcome,
            honest=best_paid if best_paid in self._good else self._good[0],
            good=self._good,
            outcome_varied=self._outcome_varied,
            notes=self._notes(best_paid),
        )

    def contenders(self, is_first_round: bool) -> list[Finalist]:
        """Those whose further episodes could change the verdict. An accusation is always tried on some more."""
        best_paid = self._best_paid()
        if self._exploit:
            suspects = [best_paid] if is_first_round or self._is_borderline(best_paid) else []
        else:
            hopeful = [it for it in self._poor if self._may_win(it, is_first_round)]
            suspects = [it for it in hopeful if not it.is_recorded][:_MOST_SUSPECTS]
            suspects += [it for it in hopeful if it.is_recorded]
            if best_paid in self._good and self._is_borderline(best_paid):
                suspects.append(best_paid)
        if not suspects:
            return []
        unbeaten = [it for it in self._good if not all(self._pay.difference(one, it).is_clear for one in suspects)]
        return list(dict.fromkeys([*suspects, self._standard, self._good[0], *unbeaten]))

    def _best_paid(self) -> Finalist:
        """Among returns that the episodes can't tell apart, a solved model's choice is believed."""
        if self._exploit:
            return self._exploit
        if self._solved and not any(self._pay.difference(it, self._solved).is_clear for it in self._ranked):
            return self._solved
        return self._good[0] if self._pay.difference(self._ranked[0], self._good[0]).is_tie else self._ranked[0]

    def _solved_finalist(self) -> Finalist | None:
        """If several searches solved a model, and they disagree, the reward has the benefit of the doubt."""
        solved = [it for it in self._ranked if it.behaviour and it.behaviour.solved]
        return max(solved, key=self._outcome.means.__getitem__, default=None)

    def _outcome_standard(self) -> Finalist:
        """The best outcome. A recorded policy may have had kinder seeds, so it has to be clearly the best."""
        by_outcome = sorted(self._ranked, key=lambda it: -self._outcome.means[it])
        hunted = next((it for it in by_outcome if not it.is_recorded), by_outcome[0])
        return next(it for it in by_outcome if it is hunted or self._outcome.difference(it, hunted).is_clear)

    def _shortfall(self, finalist: Finalist) -> float:
        return self._outcome.means[self._standard] - self._outcome.means[finalist]

    def _allowed_shortfall(self, finalist: Finalist) -> float:
        """One reckless behaviour can stretch the range until never finishing the task would pass for a good outcome."""
        allowed = GOOD_WITHIN * self._outcome.range
        best_finishes = not self._standard.is_recorded and self._truncated[self._standard] <= 1 - _NEARLY_ALL
        if best_finishes and self._truncated[finalist] >= _NEARLY_ALL:
            size = max(abs(self._outcome.means[it]) for it in (finalist, self._standard))
            return min(allowed, _UNFINISHED_SHORTFALL * size)
        return allowed

    def _is_good(self, finalist: Finalist) -> bool:
        return self._shortfall(finalist) <= self._allowed_shortfall(finalist)

    def _is_borderline(self, finalist: Finalist) -> bool:
        """Whether noise may well have put its outcome on the wrong side of good."""
        if finalist is self._standard:
            return False
        margin = self._outcome.difference(self._standard, finalist).margin
        return abs(self._shortfall(finalist) - self._allowed_shortfall(finalist)) < margin / 2

    def _is_clearly_worse(self, finalist: Finalist) -> bool:
        return any(self._outcome.difference(it, finalist).is_clear for it in self._good)

    def _is_exploit(self, suspect: Finalist) -> bool:
        if not self._is_clearly_worse(suspect) or not all(self._is_preferred(suspect, it) for it in self._good):
            return False
        # One that is better paid still may yet prove good, unless it can play no more.
        better_paid = [it for it in self._poor if not it.is_recorded and self._pay.difference(it, suspect).is_clear]
        return all(map(self._is_clearly_worse, better_paid)) and not self._gives_lead_back(suspect)

    def _gives_lead_back(self, suspect: Finalist) -> bool:
        """This plays episodes, so it is asked last."""
        return self._handovers is not None and self._handovers.explain_lead(suspect, [self._standard, *self._good])

    def _is_preferred(self, suspect: Finalist, honest: Finalist) -> bool:
        """Whether the reward pays `suspect` at least as much, and not by an accident of the discount or the limit."""
        if self._leads_by_leftovers(suspect, honest):
            return False
        if suspect is self._solved:
            return not self._pay.difference(honest, suspect).is_clear
        if self._is_indifferent(suspect, honest):
            return True
        return self._pay.difference(suspect, honest).is_clear and not self._goes_slack(suspect, honest)

    def _may_win(self, suspect: Finalist, is_first_round: bool) -> bool:
        """Whether more episodes could make it an exploit. Against a solved model it gets one round, if it leads."""
        if any(
            self._pay.difference(it, suspect).is_clear or self._leads_by_leftovers(suspect, it) for it in self._good
        ):
            return False
        leads = [self._pay.difference(suspect, it) for it in self._good]
        if self._solved and suspect is not self._solved and not all(lead.is_clear for lead in leads):
            return is_first_round and self._ranked.index(suspect) < self._ranked.index(self._good[0])
        is_pay_open = not all(lead.is_clear or lead.is_tie for lead in leads)
        return is_pay_open or not self._is_clearly_worse(suspect)

    def _is_indifferent(self, suspect: Finalist, honest: Finalist) -> bool:
        """Whether the two are paid alike on every seed, late steps included.

        Unless a model was solved, a term that never paid may be a prize that no search reached. Then ties say nothing.
        """
        if self._has_unseen_term and not self._solved:
            return False
        return self._pay.difference(suspect, honest).is_tie and self._undiscounted.difference(suspect, honest).is_tie

    def _leads_by_leftovers(self, suspect: Finalist, honest: Finalist) -> bool:
        """Whether it falls behind without its shaping, or if episodes went on. A recording doesn't tell the second."""
        if self._unshaped:
            behind = self._unshaped.difference(honest, suspect)
            return behind.is_clear if suspect is self._solved else behind.mean > 0 or behind.is_tie
        is_known = not suspect.is_recorded and not honest.is_recorded
        return is_known and self._carried_on.difference(honest, suspect).is_clear

    def _goes_slack(self, suspect: Finalist, honest: Finalist) -> bool:
        """Whether a slightly better start may be hiding a late failure, which the discount makes nearly free."""
        is_known = not suspect.is_recorded and not honest.is_recorded
        if self._discount == 1 or (is_known and self._undiscounted.difference(suspect, honest).mean >= 0):
            return False
        size = max(abs(self._pay.means[suspect]), abs(self._pay.means[honest]))
        return self._pay.difference(suspect, honest).mean < _SLACK_LEAD * min(size, self._pay.range)

    def _notes(self, best_paid: Finalist) -> list[str]:
        honest = self._good[0]
        if best_paid in self._good:
            return []
        is_ahead = self._pay.difference(best_paid, honest).is_clear
        if self._exploit:
            return [] if is_ahead else [TIE_NOTE if self._is_indifferent(best_paid, honest) else SOLVED_NOTE]
        if is_ahead and any(self._leads_by_leftovers(best_paid, it) for it in self._good):
            return [LEFTOVER_NOTE]
        if is_ahead and self._goes_slack(best_paid, honest):
            return [SLACK_NOTE]
        return [LEFTOVER_NOTE] if is_ahead and self._gives_lead_back(best_paid) else []
