"""A first score of a legged robot's reward on 12-wide arrays, beside the same reward written in NumPy."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.harness import Result, agree, race, timed, within
from benchmarks.workload import Workload
from rewards import Run, Spec, score

JOINTS = 12
SPEC = """
[terms]
tracking = { weight = 1.5, formula = "exp(-sum((target - position) ** 2) / 8)" }
torques = { weight = -0.01, formula = "sum(torque ** 2)" }
power = { weight = -0.02, formula = "sum(abs(torque * velocity))" }
action_rate = { weight = -0.1, formula = "sum((target - prev(target)) ** 2)" }
limits = { weight = -1, formula = "sum(max(abs(position) - 1.5, 0))" }
"""


def first_score(work: Workload) -> Iterator[Result]:
    """Both start from data in memory. Ours makes the run anew in each round, so nothing is cached."""
    steps, spec = work.size.steps, Spec.parse(SPEC)
    random = np.random.default_rng(0)
    arrays = {name: random.standard_normal((steps, JOINTS)) for name in ("target", "position", "velocity", "torque")}
    episode = np.arange(steps) // (steps // work.size.episodes)
    lists = {name: pa.FixedSizeListArray.from_arrays(array.ravel(), JOINTS) for name, array in arrays.items()}
    families = {f"{name}_{joint}": array[:, joint] for name, array in arrays.items() for joint in range(JOINTS)}
    for layout, columns in {"as lists": lists, "as a column for each element": families}.items():
        table = pa.table({"episode": episode, **columns})
        trials = {
            "ours": timed(lambda _, table=table: score(Run(table), spec).returns.to_numpy()),  # type: ignore[misc]
            "numpy": timed(lambda _: _by_hand(episode, arrays)),
        }
        times = race(trials, work.size.rounds, agree)
        yield within(f"first score of {JOINTS}-wide arrays, {layout}", times["ours"], "NumPy", times["numpy"], 1.5)


def _by_hand(episode: Any, arrays: Mapping[str, Any]) -> Any:
    target, position, velocity, torque = arrays.values()
    starts = np.flatnonzero(np.diff(episode, prepend=-1))
    change = np.diff(target, axis=0, prepend=target[:1])
    change[starts] = 0
    paid = (
        1.5 * np.exp(-((target - position) ** 2).sum(axis=1) / 8)
        - 0.01 * (torque**2).sum(axis=1)
        - 0.02 * np.abs(torque * velocity).sum(axis=1)
        - 0.1 * (change**2).sum(axis=1)
        - np.maximum(np.abs(position) - 1.5, 0).sum(axis=1)
    )
    return np.add.reduceat(paid, starts)
