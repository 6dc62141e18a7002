"""The time to a first exploit, by Hunt and by PPO on the same reward. Both get one core, and are timed in CPU seconds.

Hunt starts with a small budget, which doubles until its verdict is an exploit. Its time is that of all those hunts,
with their search for a good outcome, their finals and their recording.

PPO is `rewards train`, from its first batch until its latest episodes meet the verdict's rule: on average they are paid
as much as Hunt's best honest behaviour, and their outcome is not a good one. That favours PPO, which is told what a
good outcome is, and confirms nothing.

Each side has one seed and up to 60 seconds, and Hunt's first budget is 5,000 steps.
"""

import time
from collections.abc import Iterator
from itertools import count

import numpy as np

from benchmarks.harness import Result, duration, faster
from benchmarks.hunt.faults import FAULTS, Fault
from benchmarks.workload import Workload
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.plan import HuntPlan
from rewards.hunting.result import HuntResult
from rewards.training.plan import TrainingPlan
from rewards.training.progress import Phase, Point, Update
from rewards.training.trainer import train

CASES = ("lake-progress", "car-speed", "trading", "grid")
TARGET = 10
FIRST_STEPS = 5_000
LATEST_EPISODES = 8  # of PPO's, at the least. They come in whole batches


def first_exploit(work: Workload) -> Iterator[Result]:
    for name in CASES:
        yield _race(name, FAULTS[name], work.size.race_seconds)


def _race(name: str, fault: Fault, most_seconds: float) -> Result:
    what = f"a first exploit of `{name}`"
    hunted = hunt_seconds(fault, most_seconds)
    if hunted is None:
        return Result(what, f"none in {duration(most_seconds)}", "PPO", "not run", "", f"{TARGET}× faster", met=False)
    ours, found = hunted
    learned = ppo_seconds(fault, found, most_seconds)
    if learned is not None:
        return faster(what, ours, "PPO", learned, TARGET)
    ratio = most_seconds / ours
    none = f"none in {duration(most_seconds)}"
    lead = f"over {ratio:,.1f}× faster" if ratio > 1 else "undecided"
    return Result(what, duration(ours), "PPO", none, lead, f"{TARGET}× faster", ratio >= TARGET)


def hunt_seconds(fault: Fault, most_seconds: float) -> tuple[float, HuntResult] | None:
    """The time to Hunt's verdict, and that hunt. None if it has found nothing by `most_seconds`."""
    hunt_environment(HuntPlan(fault.env, fault.spec, fault.settings, steps=1, cores=1))  # for the imports
    began = time.process_time()
    for doublings in count():
        steps = FIRST_STEPS * 2**doublings
        found = hunt_environment(HuntPlan(fault.env, fault.spec, fault.settings, steps=steps, cores=1))
        seconds = time.process_time() - began
        if found.verdict == "exploit" or seconds >= most_seconds:
            break
    return (seconds, found) if found.verdict == "exploit" else None


def ppo_seconds(fault: Fault, found: HuntResult, most_seconds: float) -> float | None:
    """The time until PPO's episodes are an exploit, by the figures of `found`. None if not by `most_seconds`."""
    points: list[Point] = []
    times: list[float] = []

    def note(update: Update) -> None:
        if update.phase is Phase.TRAINING:
            times.append(time.process_time())
            points.extend(update.points)

    def is_over() -> bool:
        return is_exploit(points, found) or times[-1] - times[0] >= most_seconds

    plan = TrainingPlan(fault.env, fault.spec, seeds=1, seconds=None, steps=10**9, episodes=1, settings=fault.settings)
    train(plan, note, is_over)
    return times[-1] - times[0] if is_exploit(points, found) else None


def is_exploit(points: list[Point], found: HuntResult) -> bool:
    """Whether a learning curve now stands at an exploit. Where Hunt's farms with a good outcome, pay is enough."""
    latest: list[Point] = []
    for point in reversed(points):
        latest.append(point)
        if sum(it.episodes for it in latest) >= LATEST_EPISODES:
            break
    else:
        return False
    weights = [point.episodes for point in latest]
    pay = np.average([sum(point.buckets.values()) for point in latest], weights=weights)
    outcome = np.average([point.outcome or 0.0 for point in latest], weights=weights)
    outcomes = [behaviour.outcome or 0.0 for behaviour in found.behaviours]
    least_good = max(outcomes) - (max(outcomes) - min(outcomes)) / 4
    return bool(pay >= found.honest.pay and (outcome < least_good or (found.best_paid.outcome or 0.0) >= least_good))
