"""Curves and results with their spread over seeds."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd

from rewards.analysis.names import column_format, readable, signal_label
from rewards.core.errors import counted
from rewards.training.plan import BASELINE, PREVIEW, RANDOM, TRAINED, TrainingPlan
from rewards.training.progress import Point, Result

BINS = 30  # stretches of training in a curve
FEW_STEPS = 20_000  # for each learner: only a handful of updates

Measure = tuple[str, str]  # what a curve follows: one of the three below, or ("bucket", name)
RETURN = ("episode", "return")
OUTCOME = ("episode", "outcome")
LENGTH = ("episode", "length")

_RETURN_TITLES = {TRAINED: "Return", BASELINE: "Return under the baseline"}


def curve(points: Sequence[Point], policy: str, measure: Measure) -> pd.DataFrame:
    """A row for each stretch of training: its last `steps`, and the `mean`, `min` and `max` of the seeds' means."""
    rows = [
        (point.seed, point.steps, point.episodes, _value(point, measure)) for point in points if point.policy == policy
    ]
    table = pd.DataFrame(rows, columns=["seed", "steps", "episodes", "value"], dtype=float).dropna()
    table["bin"] = np.ceil(BINS * table["steps"] / max(1, table["steps"].max()))
    table["sum"] = table["value"] * table["episodes"]
    sums = table.groupby(["bin", "seed"])[["sum", "episodes"]].sum()
    seed_means = sums["sum"] / sums["episodes"]
    spread = seed_means.groupby("bin").agg(["mean", "min", "max"])
    return spread.assign(steps=table.groupby("bin")["steps"].max())


def _value(point: Point, measure: Measure) -> float | None:
    if measure == RETURN:
        return sum(point.buckets.values())
    if measure == OUTCOME:
        return point.outcome
    if measure == LENGTH:
        return point.length
    _, bucket = measure
    return point.buckets.get(bucket)


def outcome_label(plan: TrainingPlan) -> str:
    """What to call the outcome of the plan's spec, in a table or on an axis."""
    return signal_label(plan.spec, plan.spec.model.outcome or "outcome")


def results_table(results: Sequence[Result], plan: TrainingPlan) -> pd.DataFrame:
    """A row for each policy, as text: the mean over seeds, and in brackets the lowest and highest."""
    has_outcomes = any(result.outcome is not None for result in results)
    lengths_differ = len({result.length for result in results}) > 1
    policies = (*plan.rewards, RANDOM)

    def column(measure: Callable[[Result], float | None]) -> list[str]:
        by_policy = [[measure(result) for result in results if result.policy == policy] for policy in policies]
        known = [[value for value in by_seed if value is not None] for by_seed in by_policy]
        write = column_format([figure for by_seed in known if by_seed for figure in (*by_seed, fmean(by_seed))])
        return [_spread(by_seed, write) for by_seed in known]

    columns = {"Policy": [readable(policy) for policy in policies]}
    for reward in plan.rewards:
        columns[_RETURN_TITLES[reward]] = column(partial(_return_under, reward))
    if has_outcomes:
        columns[outcome_label(plan)] = column(lambda result: result.outcome)
    if lengths_differ:
        columns["Episode length"] = column(lambda result: result.length)
    return pd.DataFrame(columns)


def _return_under(reward: str, result: Result) -> float:
    return result.returns[reward]


def _spread(values: Sequence[float], write: Callable[[float], str]) -> str:
    if not values:
        return ""
    if len(set(values)) == 1:
        return write(values[0])
    return f"{write(fmean(values))} ({write(min(values))} to {write(max(values))})"


def fewest_steps(results: Sequence[Result]) -> int:
    """The steps that every learner has learned from."""
    return min(result.steps for result in results if result.policy != RANDOM)


def caution(results: Sequence[Result]) -> str:
    """Sentences on how little the results may mean. Untrained learners beat random actions half of the time."""
    if fewest_steps(results) >= FEW_STEPS:
        return PREVIEW
    return f"After so few steps, a lead over random actions may be luck: give it more time or fewer seeds. {PREVIEW}"


def verdict(results: Sequence[Result]) -> str:
    """A headline, with no full stop: how many of the learners of the plan's spec beat random actions."""
    if not fewest_steps(results):
        return "The time ran out before every learner had begun to learn"
    random_return = next(result.returns[TRAINED] for result in results if result.policy == RANDOM)
    trained_returns = [result.returns[TRAINED] for result in results if result.policy == TRAINED]
    wins = sum(trained_return > random_return for trained_return in trained_returns)
    return f"{wins} of {counted(len(trained_returns), 'seed')} beat random actions on this reward"
