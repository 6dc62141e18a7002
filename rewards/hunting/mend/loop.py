"""Mend: hunt, fit the weights against every exploit so far, and hunt again."""

import time
from contextlib import closing
from dataclasses import replace

import numpy as np

from rewards.core.run.run import Run
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.mend.gathering import as_given
from rewards.hunting.mend.history import MendHistory
from rewards.hunting.mend.words import loop_still_paid, mend_sentence
from rewards.hunting.mend_result import Changes, Mend, MendStatus, new_values
from rewards.hunting.plan import HuntPlan
from rewards.hunting.pool import ArenaPool
from rewards.hunting.progress import HuntUpdate, OnProgress, ShouldStop, ignore_progress, never_stop
from rewards.hunting.result import HuntResult

MOST_HUNTS = 8
# Shares of the budget that is left.
_FIRST = 1 / 3
_AFTER_A_FIT = 1 / 4
_SECOND_LOOK = 2 / 3  # after a hunt that found nothing. The rest is kept for what this one may find
# A hunt needs about this much to start up, search and play its finals.
_LEAST_SECONDS = 6.0
_LEAST_STEPS = 10_000
_SETTLED = 0.5  # of its budget. A hunt that ends sooner had nothing more to try


def mend(
    plan: HuntPlan,
    recorded: Run | None = None,
    on_progress: OnProgress = ignore_progress,
    should_stop: ShouldStop = never_stop,
    *,
    began: float | None = None,
) -> HuntResult:
    """The hunt of the plan's reward as it is, with `mend` set. The plan's budget is for all the hunts together.

    The run also holds the best-paid behaviour of each later hunt. The arguments are those of `hunt_environment`.
    """
    with closing(ArenaPool(plan.cores)) as pool:
        loop = _MendLoop(plan, recorded, pool, on_progress, should_stop, time.monotonic() if began is None else began)
        status, changes = loop.run()
    history = loop.history
    is_judged = history.hunts[-1].judged_by != "nothing"
    result = as_given(history, plan.settings) if is_judged else history.latest_as_given
    best = max(result.best_outcome.outcome or 0.0, history.rounds[-1].best_paid_outcome)
    sentence = mend_sentence(status, changes, history, best, was_stopped=loop.is_stopped())
    sentence = f"{sentence} {loop_still_paid(result, changes, recorded)}".strip()
    knobs = dict(plan.spec.knobs) | new_values(changes)
    result.mend = Mend(status=status, sentence=sentence, changes=changes, knobs=knobs, rounds=history.rounds)
    return result


class _MendLoop:
    """Shares the plan's budget, in seconds or else in steps, among the hunts."""

    def __init__(
        self,
        plan: HuntPlan,
        recorded: Run | None,
        pool: ArenaPool,
        on_progress: OnProgress,
        should_stop: ShouldStop,
        began: float,
    ) -> None:
        self.history = MendHistory(plan.spec, recorded)
        self._plan, self._recorded, self._pool = plan, recorded, pool
        self._on_progress, self._should_stop = on_progress, should_stop
        self._began = began
        self._budget = plan.steps or plan.seconds
        self._least = _LEAST_STEPS if plan.steps else _LEAST_SECONDS

    def run(self) -> tuple[MendStatus, Changes]:
        """Hunt and fit until one of them ends the loop."""
        changes: Changes = {}
        share, is_second_look = _FIRST, False
        while True:
            allowed = self._allowance(share)
            used_before = self._used()
            found = self._hunt(changes, allowed)
            if found.judged_by == "nothing":
                return "not-needed", {}
            is_settled = self._used() - used_before < _SETTLED * allowed
            # Under a mend, a poor outcome at the top is not let off for want of proof.
            winner = found.best_paid
            if found.verdict == "exploit" or winner.lingers or (changes and not winner.good and not winner.unsure):
                fitted = self.history.fit()
                if changes and winner.lingers and fitted in (None, changes):
                    return "unconfirmed", changes
                if fitted is None:
                    return "no-weights", {}
                changes, share, is_second_look = fitted, _AFTER_A_FIT, False
                if not self._can_go_on():
                    return "unconfirmed", changes
            elif changes and (found.effort.stopped_early or not found.outcome_varied) and not is_second_look:
                return "unconfirmed", changes
            elif is_settled or is_second_look or not self._can_go_on():
                if changes and winner.unsure:
                    return "unconfirmed", changes
                return ("mended" if changes else "not-needed"), changes
            else:  # that hunt was kept short, in case more were needed
                share, is_second_look = (_SECOND_LOOK if changes else 1.0), True

    def is_stopped(self) -> bool:
        """Whether the user has asked to stop, during the latest hunt or since."""
        return self.history.hunts[-1].effort.stopped_early or self._should_stop()

    def _hunt(self, changes: Changes, allowed: float) -> HuntResult:
        """One more hunt, on seeds of its own, in which the earlier ones' leaders play too."""
        plan, history = self._plan, self.history
        number = len(history.rounds)
        seed = int(np.random.default_rng([plan.seed, number]).integers(2**31)) if number else plan.seed
        spec = plan.spec.set(new_values(changes))
        this_plan = replace(plan, spec=spec, seed=seed, mend=False)
        this_plan = replace(this_plan, steps=int(allowed)) if plan.steps else replace(this_plan, seconds=allowed)
        used, steps, rounds = self._used(), history.steps, list(history.rounds)

        def report(update: HuntUpdate) -> None:
            done = min(0.99, (used + update.done * allowed) / self._budget)
            whole = {"done": done, "steps": steps + update.steps, "rounds": rounds}
            self._on_progress(update.model_copy(update=whole))

        found = hunt_environment(
            this_plan,
            self._recorded,
            history.known,
            report,
            self._should_stop,
            precedents=history.precedents,
            earlier=[found.run for found in history.hunts],
            pool=self._pool,
        )
        history.add(found, changes)
        return found

    def _used(self) -> float:
        return self.history.steps if self._plan.steps else time.monotonic() - self._began

    def _allowance(self, share: float) -> float:
        """That share of what is left, or all of it if the rest would be too little for a hunt."""
        left = self._budget - self._used()
        allowed = max(share * left, self._least)
        return allowed if left - allowed >= self._least else max(left, self._budget / 100)

    def _can_go_on(self) -> bool:
        has_budget = self._budget - self._used() >= 0.8 * self._least
        return has_budget and len(self.history.rounds) < MOST_HUNTS and not self.is_stopped()
