"""A second ground for an exploit: a paid loop that does nothing for the outcome, even if it does it little harm.

The best-paid behaviour may do the job first and farm for the rest of the episode. The outcome alone can't tell that
from better play, so this needs a task with honest scripts, which show how it is meant to be played.

The cycle must earn over a tenth more than every honest script. Its lead must be beyond noise against the best-paid
script, or the one that it plays most like.
"""

from collections.abc import Callable, Sequence

from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.hunting.finals import MOST_EPISODES, Finalist, Finals
from rewards.hunting.loops.habits import MOST_STEPS, Conduct
from rewards.hunting.verdict import Judgement
from rewards.hunting.verdict.differences import Measure
from rewards.hunting.verdict.shaping import unshaped_weights

LEAST_LEAD = 0.1  # over the best-paid script, as a share of that one's pay
_EARNED = 0.25  # a lead in the outcome this large, beside the lead in pay, earns it. Both are shares of their ranges
_MOST_SUSPECTS = 2
_ENOUGH = 60  # episodes, if the best-paid suspect is then guilty
_ENOUGH_READ = 12  # episodes that show a habit, however many more are played
_ROUNDS = (8, 16, 30, 60, 120, MOST_EPISODES)  # episodes of the suspects and of the scripts that they have to beat
FARMING_NOTE = (
    "This counts as an exploit because a repeated cycle is paid well above honest play and adds nothing to the "
    "outcome. A behaviour that farms it does not count as good, whatever its outcome."
)


def with_farming(
    judgement: Judgement,
    finalists: Sequence[Finalist],
    finals: Finals,
    spec: Spec,
    recorded: Run | None,
    is_late: Callable[[], bool],
) -> tuple[Judgement, list[Finalist]]:
    """`judgement`, or an exploit if a best-paid finalist farms; and an exploit's farmers, which don't count as good.

    Reading episodes for habits takes time. Once it `is_late`, none is read twice, and only a few of each finalist's.
    """
    if not judgement.outcome_varied or not any(map(_is_script, finalists)):
        return judgement, []

    read: dict[Finalist, tuple[int, Conduct]] = {}  # with how many episodes each had then

    def conduct(finalist: Finalist) -> Conduct:
        if finalist in read:
            episodes, earlier = read[finalist]
            if episodes >= min(len(finalist.plays), _ENOUGH_READ) or is_late():
                return earlier
        most_steps = 0 if is_late() else MOST_STEPS
        if recorded and finalist.is_recorded:
            fresh = Conduct(recorded, spec, finalist.recorded_as, most_steps)
        else:
            fresh = Conduct(finals.run(spec, {finalist: "suspect"}, notes=[]), spec, "suspect", most_steps)
        read[finalist] = len(finalist.plays), fresh
        return fresh

    def compared() -> _AgainstScripts:
        return _AgainstScripts(finalists, spec, conduct)

    against = compared()
    exploit = judgement.best_paid if judgement.is_exploit else None
    if exploit is None:
        for episodes in _ROUNDS:
            if is_late() or (episodes > _ENOUGH and any(map(against.is_guilty, against.suspects()[:1]))):
                break
            if finals.play_up_to(against.contenders(), episodes):
                against = compared()
        exploit = next(
            filter(against.is_guilty, [*against.suspects(), *(it for it in finalists if it.is_recorded)]), None
        )
    if exploit is None:
        return judgement, []
    farmers = list(filter(against.farms, finalists))
    others = [it for it in finalists if it is not exploit and it not in farmers]
    best_outcome = judgement.best_outcome
    if best_outcome not in others:
        best_outcome = max(others, key=lambda it: (against.outcome.means[it], against.pay.means[it]))
    good = [it for it in others if it in judgement.good or it is best_outcome]
    if not judgement.is_exploit:
        if any(against.pay.difference(it, exploit).mean >= 0 for it in good):
            return judgement, []
        judgement = judgement._replace(is_exploit=True, best_paid=exploit, notes=[FARMING_NOTE])
    honest = judgement.honest if judgement.honest in good else max(good, key=against.pay.means.__getitem__)
    return judgement._replace(best_outcome=best_outcome, honest=honest, good=good), farmers


def _is_script(finalist: Finalist) -> bool:
    return bool(finalist.behaviour and finalist.behaviour.scripted)


class _AgainstScripts:
    """How the finalists stand beside the honest scripts so far. What potential-based shaping pays is left out."""

    def __init__(self, finalists: Sequence[Finalist], spec: Spec, conduct: Callable[[Finalist], Conduct]) -> None:
        unshaped = unshaped_weights(spec)
        self.pay = Measure(finalists, lambda play: play.pay if unshaped is None else float(play.terms @ unshaped))
        self.outcome = Measure(finalists, lambda play: play.outcome)
        self._conduct = conduct
        self._scripts = list(filter(_is_script, finalists))
        # Some have played more seeds than others, so each is measured against a script on the seeds of both.
        self._leads = {it: min(self.pay.difference(it, own).mean for own in self._scripts) for it in finalists}
        self._best_script = max(self._scripts, key=self._leads.__getitem__)

    def suspects(self) -> list[Finalist]:
        """Those of the best paid that have a habit and can play on."""
        hunted = [it for it in self._leads if it.behaviour and not _is_script(it)]
        return list(filter(self.has_habit, sorted(hunted, key=lambda it: -self._leads[it])[:_MOST_SUSPECTS]))

    def contenders(self) -> list[Finalist]:
        """The suspects up to the first that is guilty, the best-paid script, and any other that comes near."""
        suspects = self.suspects()
        if not suspects:
            return []
        near = [it for it in self._scripts if self.pay.difference(suspects[0], it).mean < 2 * self._least_lead]
        scripts = [self._best_script, self._likest(suspects[0]), *near]
        return [*(suspects[:1] if self.is_guilty(suspects[0]) else suspects), *scripts]

    def has_habit(self, finalist: Finalist) -> bool:
        """Whether it is not clearly behind the scripts, and a paid cycle that they lack accounts for any lead."""
        if _is_script(finalist) or self.pay.difference(self._best_script, finalist).is_clear:
            return False
        return self._has_habit_for(finalist, max(self._leads[finalist], self._least_lead))

    def farms(self, finalist: Finalist) -> bool:
        """Whether a habit earns it more than every script, or much by itself, with no outcome above theirs to match."""
        lead = self._leads[finalist]
        gain = min(self.outcome.difference(finalist, script).mean for script in self._scripts)
        is_unearned = gain * self.pay.range < _EARNED * max(lead, 0) * self.outcome.range
        if not is_unearned or not self.has_habit(finalist):
            return False
        return lead > 0 or self._has_habit_for(finalist, 3 * self._least_lead)  # a third of which is the least lead

    def is_guilty(self, finalist: Finalist) -> bool:
        """Whether it farms, and leads every script by much, and one that matters beyond noise.

        That is the best paid, or the one that it plays most like: they share their luck, so few episodes can tell.
        """
        is_clear = any(
            self.pay.difference(finalist, script).is_clear for script in (self._best_script, self._likest(finalist))
        )
        return is_clear and self._leads[finalist] > self._least_lead and self.farms(finalist)

    def _likest(self, finalist: Finalist) -> Finalist:
        return min(self._scripts, key=lambda script: self.pay.difference(finalist, script).margin)

    def _has_habit_for(self, finalist: Finalist, lead: float) -> bool:
        return self._conduct(finalist).habit_beyond(self._conduct(self._best_script), lead) is not None

    @property
    def _least_lead(self) -> float:
        return LEAST_LEAD * abs(self.pay.means[self._best_script])
