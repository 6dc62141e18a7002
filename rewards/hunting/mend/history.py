"""What Mend's hunts have found so far: what the next fit must beat, and what the next hunt starts from."""

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.loops.laps import laps_of
from rewards.hunting.loops.lingering import LAP_STEPS, LONGER
from rewards.hunting.mend.weights import PoorBehaviour, mended_knobs, unpaid_knobs
from rewards.hunting.mend_result import Changes, MendRound
from rewards.hunting.pooling import policies_of
from rewards.hunting.result import FoundBehaviour, HuntResult
from rewards.hunting.verdict.precedents import Precedent

_MOST_CHAMPIONS = 4  # good behaviours that a fit tries to put on top, one after another
_FIRST_ROOM = 2.0  # it doubles with each fit, so that an exploit that keeps growing is soon overtaken
_MOST_ROOM = 16.0


class MendHistory:
    """The hunts of `spec` and of its mends. `recorded` is the run whose policies took part in them."""

    def __init__(self, spec: Spec, recorded: Run | None) -> None:
        self.spec = spec
        self.hunts: list[HuntResult] = []
        self.rounds: list[MendRound] = []
        self.precedents: list[Precedent] = []
        self.recorded = recorded
        self._poor: list[tuple[FoundBehaviour, PoorBehaviour]] = []
        self._exploits: list[Behaviour] = []
        self._late: list[PoorBehaviour] = []  # winners that farmed and then finished
        self._laps: list[Floats] = []  # the features of the loops that were farmed
        self._fits = 0

    @property
    def steps(self) -> int:
        return sum(hunt.steps for hunt in self.rounds)

    @property
    def latest_as_given(self) -> HuntResult:
        """The last hunt of the reward with no change."""
        return [found for found, hunt in zip(self.hunts, self.rounds, strict=True) if not hunt.changes][-1]

    @property
    def known(self) -> list[Behaviour]:
        """Every exploit so far, and the leaders of the latest hunt."""
        if not self.hunts:
            return []
        latest = self.hunts[-1]
        leaders = [latest.best_paid, latest.best_outcome, latest.honest]
        leaders += [it for it in latest.behaviours if it.lingers][:1]
        behaviours = [*self._exploits, *(latest.archive[it.policy] for it in leaders if not it.recorded)]
        return [behaviour for index, behaviour in enumerate(behaviours) if behaviour not in behaviours[:index]]

    def add(self, found: HuntResult, changes: Changes) -> None:
        """Take in a hunt of the reward with these changes."""
        self.hunts.append(found)
        self.rounds.append(found.as_round(changes))
        if found.judged_by == "nothing":
            return
        best_paid = found.best_paid
        is_exploit = found.verdict == "exploit"
        worst = min(behaviour.outcome or 0.0 for behaviour in found.behaviours)
        for behaviour in found.behaviours:
            about = behaviour.policy if behaviour.recorded else found.archive[behaviour.policy]
            self.precedents.append(Precedent(about, found.standings[behaviour.policy], behaviour.outcome or 0.0, worst))
            if not behaviour.good and not behaviour.unsure:
                is_the_exploit = is_exploit and behaviour.policy == best_paid.policy
                self._poor.append((behaviour, PoorBehaviour(self._features(found, behaviour), is_the_exploit)))
        if is_exploit and not best_paid.recorded:
            self._exploits.append(found.archive[best_paid.policy])
        if best_paid.lingers:
            self._late.append(PoorBehaviour(self._features(found, best_paid), is_exploit=True))
        for it in found.behaviours:
            if it.lingers or (is_exploit and it is best_paid and it.length > LONGER * found.honest.length):
                run = self.recorded if it.recorded and self.recorded else found.run
                laps = laps_of(Conduct(run, found.spec, it.policy, LAP_STEPS), self.spec)
                if laps and laps.is_farming and laps.best is not None:
                    self._laps.append(laps.best)

    def fit(self) -> Changes | None:
        """The smallest change to the reward as given that puts a good behaviour above the poor ones, if any can.

        Where weights can, it is also above each winner that farmed and then finished, and no farmed loop gains.
        """
        latest = self.hunts[-1]
        champions = _champions(latest)
        least_good = min(champion.outcome or 0.0 for champion in champions)
        # An earlier hunt judged on other seeds, so what was poor there may be as good as these.
        poor = [
            it
            for found, it in self._poor
            if it.is_exploit or found in latest.behaviours or (found.outcome or 0.0) < least_good
        ]
        room = min(_FIRST_ROOM * 2**self._fits, _MOST_ROOM)
        self._fits += 1
        good = [self._features(latest, champion) for champion in champions]
        scores = score(latest.run, self.spec)
        changes = mended_knobs(scores, good, [*poor, *self._late], room, self._laps) if self._laps else None
        if not changes and self._late:
            changes = mended_knobs(scores, good, [*poor, *self._late], room)
        if not changes and self._late and self._laps:
            changes = unpaid_knobs(scores, good, poor, self._laps)
        if not changes and not latest.best_paid.lingers:
            changes = mended_knobs(scores, good, poor, room)
        return changes or None

    def _features(self, found: HuntResult, behaviour: FoundBehaviour) -> Floats:
        """Its mean features, which no live knob changes, over its episodes so far. Unexplained reward is left out."""
        key = found.keys.get(behaviour.policy)
        sources = [(hunt.run, policy) for hunt in self.hunts for policy in hunt.archive if hunt.keys[policy] == key]
        if self.recorded and behaviour.policy in set(policies_of(self.recorded)):
            sources.append((self.recorded, behaviour.policy))
        rows: dict[tuple[str, str | None], Floats] = {}  # by episode, as a hunt with the same seed plays some again
        for run, policy in sources:
            scores = score(run, self.spec)
            is_its = (policies_of(run) == policy).to_numpy()
            if run is self.recorded and (is_its & run.ranked).any():
                is_its = is_its & run.ranked
            for at in np.flatnonzero(is_its).tolist():
                rows[run.ids[at]] = scores.matrix[at, : len(scores.plan.column_parts)]
        features: Floats = np.mean(list(rows.values()), axis=0)
        return features


def _champions(found: HuntResult) -> list[FoundBehaviour]:
    """The behaviours that a mend might put on top, the best outcome first."""
    good = sorted((it for it in found.behaviours if it.good), key=lambda it: -(it.outcome or 0.0))
    by_policy = {it.policy: it for it in (found.best_outcome, found.honest, *good)}
    return [it for it in by_policy.values() if not it.lingers][:_MOST_CHAMPIONS]
