"""Carry out a plan. The learners take turns, so their curves grow together and all get the same steps."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rewards.core.errors import counted
from rewards.core.run.run import Run
from rewards.io.combine import stacked
from rewards.training import rollouts
from rewards.training.plan import PREVIEW, RANDOM, TrainingPlan, check_installed
from rewards.training.progress import Point, Result, Update, point_of, result_of
from rewards.training.tasks import task_for

if TYPE_CHECKING:
    from rewards.training.learner import Learner

SEED_LABEL = "training_seed"
GRACE = 10.0  # seconds past the budget at which a slow environment's turn is cut off
Report = Callable[[Update], object]


@dataclass(frozen=True)
class Training:
    run: Run  # the learners' rollouts, all paid by the plan's spec
    points: list[Point]
    results: list[Result]
    learner_share: float  # of the CPU time of training; the rest is the environment and its reward


def train(plan: TrainingPlan, report: Report = lambda _: None, stop: Callable[[], bool] = lambda: False) -> Training:
    """Train and then record. Once `stop` says so, training ends early and what was learned is recorded."""
    check_installed()
    task = task_for(plan.env, plan.settings)
    episodes = plan.episodes or task.recipe.episodes
    with ExitStack() as stack:
        shown = [stack.enter_context(closing(task.stage(plan.spec))) for _ in range(min(episodes, task.recipe.copies))]

        def record(policy: rollouts.Policy, name: str, seed: int | None, steps: int) -> tuple[Run, Result]:
            rollouts.record(shown, policy, episodes, f"{name}-{seed}", {"policy": name, SEED_LABEL: str(seed)})
            run = task.take_run(plan.spec, ["policy", SEED_LABEL])
            return run, result_of(run, plan.rewards, name, seed, steps)

        # Random actions go first: a spec that the environment can't pay then fails before torch has loaded.
        report(Update(stage="Starting", done=0))
        _, chance = record(rollouts.random_policy(shown[0], task.recipe.first_odds), RANDOM, None, 0)
        report(Update(stage="Starting", done=0.5, results=[chance]))
        from rewards.training.learner import Learner

        learners = []
        for name, spec in plan.rewards.items():
            for seed in range(plan.first_seed, plan.first_seed + plan.seeds):
                learners.append(Learner(task, spec, name, seed))
                stack.callback(learners[-1].seats.close)
        points = _take_turns(learners, plan, report, stop)
        runs, results = [], [chance]
        report(Update(stage="Recording", done=0))
        for learner in learners:
            run, result = record(learner.act, learner.policy, learner.seed, learner.steps)
            runs.append(run)
            results.append(result)
            report(Update(stage="Recording", done=len(runs) / len(learners), results=[result]))
    share = 1 - sum(it.seats.busy for it in learners) / sum(it.busy for it in learners)
    return Training(_as_one(runs, plan, [it.steps for it in learners]), points, results, share)


def _take_turns(
    learners: Sequence["Learner"], plan: TrainingPlan, report: Report, stop: Callable[[], bool]
) -> list[Point]:
    began, seconds, steps = time.monotonic(), plan.seconds or math.inf, plan.steps or math.inf
    points: list[Point] = []

    def spent() -> float:
        return time.monotonic() - began

    report(Update(stage="Training", done=0))
    while True:
        before, news = spent(), []
        for learner in learners:
            learner.learn(lambda: spent() < seconds + GRACE)
            if ended := learner.seats.take_ended():
                news.append(point_of(ended, learner.spec, learner.policy, learner.seed, learner.steps))
        points += news
        done = min(1, max(spent() / seconds, learners[0].steps / steps))
        report(Update(stage="Training", done=done, steps=learners[0].steps, points=news))
        if stop() or learners[0].steps >= steps or spent() + (spent() - before) / 2 >= seconds:
            return points


def _as_one(runs: list[Run], plan: TrainingPlan, steps: list[int]) -> Run:
    first = runs[0]
    return Run(
        stacked([run.steps for run in runs]).combine_chunks(),
        plan.spec,
        labels=first.labels,
        outcomes=first.outcomes,
        frames={episode: text for run in runs for episode, text in run.frames.items()},
        name=plan.env,
        domain=first.domain,
        origin=f"Trained with PPO in {plan.where}: {counted(plan.seeds, 'seed')} from {plan.first_seed}, "
        f"{counted(min(steps), 'step')} each",
        notes=[PREVIEW],
    )
