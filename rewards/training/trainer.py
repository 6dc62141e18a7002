"""Carry out a plan. The learners take turns, so their curves grow together and all get the same steps.

They share one core. A seed learns the same alone as among others. Rewards are divided by a running standard deviation
of the return. Each task's `Recipe` has PPO's other settings.
"""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rewards.core.errors import counted
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.io.combine import stacked
from rewards.io.env_arguments import repeatable
from rewards.training.plan import PREVIEW, RANDOM, TrainingPlan, check_installed
from rewards.training.progress import Phase, Point, Result, Update, point_of, result_of
from rewards.training.rollouts import Act, Policy, random_actions, rollout
from rewards.training.tasks import task_for
from rewards.training.tasks.base import Task

if TYPE_CHECKING:
    from rewards.training.learner import Learner

SEED_LABEL = "training_seed"
GRACE = 10.0  # seconds past the budget at which a slow environment's turn is cut off
OnUpdate = Callable[[Update], object]


@dataclass(frozen=True)
class Training:
    """All that came of a plan."""

    run: Run  # the learners' rollouts, all paid by the plan's spec
    points: list[Point]
    results: list[Result]  # that of random actions, and then each learner's
    learner_share: float  # of the CPU time of training; the rest is the environment and its reward


def train(plan: TrainingPlan, report: OnUpdate = lambda _: None, stop: Callable[[], bool] = lambda: False) -> Training:
    """Train and then record. Once `stop` says so, training ends early and what was learned is recorded."""
    check_installed()
    with ExitStack() as stack:
        task = stack.enter_context(closing(task_for(plan.env, plan.settings)))
        # Random actions go first: a spec that the environment can't pay then fails before torch has loaded.
        (instance,) = task.rollout_instances(plan.spec, 1)
        report(Update(phase=Phase.STARTING, done=0))
        act_at_random = random_actions(instance.action_space, task.recipe.initial_probabilities)
        _, random_result = _evaluate(task, plan, act_at_random, RANDOM, seed=None, steps=0)
        report(Update(phase=Phase.STARTING, done=0.5, results=[random_result]))

        learners = _new_learners(task, plan, stack)
        points = _take_turns(learners, plan, report, stop)

        runs = []
        results = [random_result]
        report(Update(phase=Phase.RECORDING, done=0))
        for learner in learners:
            run, result = _evaluate(task, plan, learner.act, learner.policy, learner.seed, learner.steps)
            runs.append(run)
            results.append(result)
            report(Update(phase=Phase.RECORDING, done=len(runs) / len(learners), results=[result]))
    env_seconds = sum(learner.env.cpu_seconds for learner in learners)
    all_seconds = sum(learner.cpu_seconds for learner in learners)
    fewest_steps = min(learner.steps for learner in learners)
    return Training(_one_run(runs, plan, fewest_steps), points, results, 1 - env_seconds / all_seconds)


def _evaluate(
    task: Task[Any], plan: TrainingPlan, act: Act, name: str, seed: int | None, steps: int
) -> tuple[Run, Result]:
    """The rollouts of the policy called `name`, which was trained for `steps` from `seed`, and their means."""
    policy = Policy(f"{name}-{seed}", {"policy": name, SEED_LABEL: str(seed)}, act)
    run = rollout(task, plan.spec, policy, range(plan.episodes or task.recipe.episodes))
    return run, result_of(run, plan.rewards, name, seed, steps)


def _new_learners(task: Task[Any], plan: TrainingPlan, stack: ExitStack) -> list["Learner"]:
    """A learner for each reward and seed. `stack` closes their environments."""
    from rewards.training.learner import Learner  # loads torch

    learners = []
    for name, spec in plan.rewards.items():
        for seed in range(plan.first_seed, plan.first_seed + plan.seeds):
            learner = Learner(task, spec, name, seed)
            stack.callback(learner.env.close)
            learners.append(learner)
    return learners


def _take_turns(
    learners: Sequence["Learner"], plan: TrainingPlan, report: OnUpdate, stop: Callable[[], bool]
) -> list[Point]:
    """Let each learner learn from one batch, round after round, until a budget is spent. Gives their curves."""
    seconds_allowed = plan.seconds or math.inf
    steps_allowed = plan.steps or math.inf
    began = time.monotonic()
    points: list[Point] = []

    def elapsed() -> float:
        return time.monotonic() - began

    report(Update(phase=Phase.TRAINING, done=0))
    while True:
        round_began = elapsed()
        new_points = []
        for learner in learners:
            learner.learn(lambda: elapsed() < seconds_allowed + GRACE)
            if ended := learner.env.take_ended():
                new_points.append(point_of(ended, learner.policy, learner.seed, learner.steps))
        points += new_points
        steps = learners[0].steps
        done = min(1, max(elapsed() / seconds_allowed, steps / steps_allowed))
        report(Update(phase=Phase.TRAINING, done=done, steps=steps, points=new_points))
        # Training ends with the round whose end is nearest to the budget.
        middle_of_next_round = elapsed() + (elapsed() - round_began) / 2
        if stop() or steps >= steps_allowed or middle_of_next_round >= seconds_allowed:
            return points


def _one_run(runs: list[Run], plan: TrainingPlan, steps: int) -> Run:
    """The rollouts of all the learners, who each learned from at least `steps`."""
    first = runs[0]
    return Run(
        stacked([run.steps for run in runs]).combine_chunks(),
        plan.spec,
        labels=first.labels,
        outcomes=first.outcomes,
        frames={episode: text for run in runs for episode, text in run.frames.items()},
        name=plan.env,
        domain=first.domain,
        env_id=plan.env,
        env_arguments=repeatable(plan.settings),
        origin=f"Trained with PPO in {plan.where}: {counted(plan.seeds, 'seed')} from {plan.first_seed}, "
        f"{counted(steps, 'step')} each",
        notes=[Note("preview", PREVIEW), *runs[-1].coded_notes],
    )
