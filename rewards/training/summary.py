"""Curves and results with their spread over seeds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rewards.analysis.names import amount, readable, signal_label
from rewards.core.errors import counted
from rewards.training.plan import BASELINE, PREVIEW, RANDOM, TRAINED, TrainingPlan
from rewards.training.progress import Point, Result

BINS = 30
FEW_STEPS = 20_000  # for each learner: only a handful of updates
RETURN, OUTCOME, LENGTH = (("episode", name) for name in ("return", "outcome", "length"))
Measure = tuple[str, str]  # one of those, or ("bucket", name)


def curve(points: Sequence[Point], policy: str, measure: Measure) -> pd.DataFrame:
    """By stretch of training: its last step, and the mean, lowest and highest of the seeds' means."""
    rows = [(it.seed, it.steps, it.episodes, _value(it, measure)) for it in points if it.policy == policy]
    table = pd.DataFrame(rows, columns=["seed", "steps", "episodes", "value"], dtype=float).dropna()
    table["bin"] = np.ceil(BINS * table["steps"] / max(1, table["steps"].max()))
    table["sum"] = table["value"] * table["episodes"]
    sums = table.groupby(["bin", "seed"])[["sum", "episodes"]].sum()
    spread = (sums["sum"] / sums["episodes"]).groupby("bin").agg(["mean", "min", "max"])
    return spread.assign(steps=table.groupby("bin")["steps"].max())


def _value(point: Point, measure: Measure) -> float | None:
    whole = {RETURN: sum(point.buckets.values()), OUTCOME: point.outcome, LENGTH: point.length}
    return whole[measure] if measure in whole else point.buckets.get(measure[1])


def outcome_label(plan: TrainingPlan) -> str:
    return signal_label(plan.spec, plan.spec.model.outcome or "outcome")


def results_table(results: Sequence[Result], plan: TrainingPlan) -> pd.DataFrame:
    """A row for each policy, as text: the mean over seeds, and in brackets the lowest and highest."""
    titles = {TRAINED: "Return", BASELINE: "Return under the baseline"}
    rows = []
    for policy in (*plan.rewards, RANDOM):
        own = [it for it in results if it.policy == policy]
        row = {"Policy": readable(policy)}
        row |= {titles[name]: _spread([it.returns[name] for it in own]) for name in plan.rewards}
        if any(it.outcome is not None for it in results):
            row[outcome_label(plan)] = _spread([it.outcome for it in own if it.outcome is not None])
        if len({it.length for it in results}) > 1:
            row["Episode length"] = _spread([it.length for it in own])
        rows.append(row)
    return pd.DataFrame(rows)


def _spread(values: Sequence[float]) -> str:
    if len(set(values)) < 2:
        return "".join(map(amount, values[:1]))
    return f"{amount(float(np.mean(values)))} ({amount(min(values))} to {amount(max(values))})"


def fewest_steps(results: Sequence[Result]) -> int:
    return min(it.steps for it in results if it.policy != RANDOM)


def caution(results: Sequence[Result]) -> str:
    """Untrained learners beat random actions half of the time."""
    if fewest_steps(results) >= FEW_STEPS:
        return PREVIEW
    return f"After so few steps, a lead over random actions may be luck: give it more time or fewer seeds. {PREVIEW}"


def verdict(results: Sequence[Result]) -> str:
    chance = next(it for it in results if it.policy == RANDOM)
    trained = [it for it in results if it.policy == TRAINED]
    if not fewest_steps(results):
        return "The time ran out before every learner had begun to learn"
    wins = sum(it.returns[TRAINED] > chance.returns[TRAINED] for it in trained)
    return f"{wins} of {counted(len(trained), 'seed')} beat random actions on this reward"
