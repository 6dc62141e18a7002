"""What Mend's hunts have found so far: what the next fit must beat, and what the next hunt starts from."""

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.formula.arrays import Floats
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.mend.weights import PoorBehaviour, mended_knobs
from rewards.hunting.mend_result import Changes, MendRound
from rewards.hunting.recordings import policies_of
from rewards.hunting.result import FoundBehaviour, HuntResult
from rewards.hunting.verdict import interval
from rewards.hunting.verdict.precedents import Precedent
from rewards.io.combine import stacked
from rewards.io.tables.sheet import with_column
from rewards.training.joining import step_rewards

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
        self._recorded = recorded
        self._poor: list[tuple[FoundBehaviour, PoorBehaviour]] = []
        self._exploits: list[Behaviour] = []
        self._fits = 0

    @property
    def steps(self) -> int:
        return sum(hunt.steps for hunt in self.rounds)

    @property
    def known(self) -> list[Behaviour]:
        """Every exploit so far, and the leaders of the latest hunt."""
        if not self.hunts:
            return []
        latest = self.hunts[-1]
        leaders = [latest.best_paid, latest.best_outcome, latest.honest]
        behaviours = [*self._exploits, *(latest.archive[it.policy] for it in leaders if not it.recorded)]
        return [behaviour for index, behaviour in enumerate(behaviours) if behaviour not in behaviours[:index]]

    def add(self, found: HuntResult, changes: Changes) -> None:
        """Take in a hunt of the reward with these changes."""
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
        if not changes:  # a second look at the reward as given takes the place of the first
            for earlier in self.rounds:
                earlier.policy = None
        self.hunts.append(found)
        self.rounds.append(
            MendRound(
                changes=changes,
                verdict=found.verdict,
                description=best_paid.description,
                policy=self._free_name(best_paid, is_exploit) if changes else best_paid.policy,
                best_paid_return=best_paid.pay,
                best_paid_outcome=best_paid.outcome or 0.0,
                best_outcome=found.best_outcome.outcome or 0.0,
                steps=found.effort.steps,
                seconds=found.effort.seconds,
            )
        )

    def fit(self) -> Changes | None:
        """The smallest change to the reward as given that puts a good behaviour above the poor ones, if any can."""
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
        return mended_knobs(score(latest.run, self.spec), good, poor, room) or None

    def as_given(self) -> HuntResult:
        """The last hunt of the reward as given, with the effort of them all, and the later hunts' best paid."""
        given = [found for found, hunt in zip(self.hunts, self.rounds, strict=True) if not hunt.changes][-1]
        later, behaviours = [], list(given.behaviours)
        for found, hunt in zip(self.hunts, self.rounds, strict=True):
            if hunt.changes and hunt.policy and not found.best_paid.recorded:
                later.append(_episodes_of(found.run, found.best_paid.policy, hunt.policy))
                behaviours.append(_rescored(found.best_paid, hunt.policy, later[-1], given.spec))
        behaviours.sort(key=lambda it: -it.pay)
        run = given.run
        if later:
            steps = stacked([run.steps, *(_paid_as_given(part, given.spec) for part in later)]).combine_chunks()
            frames = {episode: text for part in (run, *later) for episode, text in part.frames.items()}
            run = run.replace(steps=steps, frames=frames)
        effort = {
            "steps": self.steps,
            "seconds": sum(hunt.seconds for hunt in self.rounds),
            "tried": sum(found.effort.tried for found in self.hunts),
            "stopped_early": self.hunts[-1].effort.stopped_early,
        }
        return given.model_copy(
            update={"run": run, "behaviours": behaviours, "effort": given.effort.model_copy(update=effort)}
        )

    def _features(self, found: HuntResult, behaviour: FoundBehaviour) -> Floats:
        """Its mean features, which no live knob changes. A log's unexplained reward is not among them."""
        run = self._recorded if behaviour.recorded and self._recorded else found.run
        scores = score(run, self.spec)
        is_its = (policies_of(run) == behaviour.policy).to_numpy()
        if behaviour.recorded and (is_its & run.ranked).any():
            is_its = is_its & run.ranked
        features: Floats = scores.matrix[is_its, : len(scores.plan.column_parts)].mean(axis=0)
        return features

    def _free_name(self, best_paid: FoundBehaviour, is_exploit: bool) -> str:
        """For the best-paid behaviour of the hunt that is being added. A recorded one keeps its own."""
        if best_paid.recorded:
            return best_paid.policy
        name = f"{'exploit' if is_exploit else 'best_paid'}_in_round_{len(self.rounds) + 1}"
        taken = set(policies_of(self._recorded)) if self._recorded else set()
        while name in taken:
            name += "_again"
        return name


def _champions(found: HuntResult) -> list[FoundBehaviour]:
    """The behaviours that a mend might put on top, the best outcome first."""
    good = sorted((it for it in found.behaviours if it.good), key=lambda it: -(it.outcome or 0.0))
    by_policy = {it.policy: it for it in (found.best_outcome, found.honest, *good)}
    return list(by_policy.values())[:_MOST_CHAMPIONS]


def _episodes_of(run: Run, policy: str, name: str) -> Run:
    """One policy of a hunt's run, whose episodes are POLICY-SEED, under another name."""
    steps = run.steps.filter(pc.equal(run.steps["policy"].cast(pa.string()), pa.scalar(policy)))
    old_ids = steps["episode"].cast(pa.string())
    steps = with_column(steps, "episode", pc.utf8_replace_slice(old_ids, 0, len(policy), name))
    steps = with_column(steps, "policy", pa.repeat(name, len(steps)))
    filmed = [episode for episode in pc.unique(old_ids).to_pylist() if episode in run.frames]
    return run.replace(steps=steps, frames={name + it.removeprefix(policy): run.frames[it] for it in filmed})


def _rescored(behaviour: FoundBehaviour, policy: str, run: Run, spec: Spec) -> FoundBehaviour:
    """A later hunt's behaviour, whose episodes are `run`, with what `spec` pays it."""
    scores = score(run, spec)
    returns = scores.returns.groupby(level="episode").mean().tolist()
    figures = {"pay": sum(returns) / len(returns), "pay_interval": interval(returns)}
    return behaviour.model_copy(update={"policy": policy, "terms": scores.terms.mean().to_dict(), **figures})


def _paid_as_given(run: Run, spec: Spec) -> pa.Table:
    """The steps, with the logged reward that `spec` would have paid."""
    if "reward" not in run.columns:
        return run.steps
    return with_column(run.steps, "reward", pa.array(step_rewards(run, spec)))
