"""Moving one knob through the Python API, against recomputing from the steps.

Ours is `rewards.score(run, spec.set(…)).returns`. No value comes twice, so no cache holds the answer. The baseline
pays each step and sums per episode. pandas, Polars (both engines) and DuckDB each start with the steps in their own
format and may use every core, and the fastest counts. The runs of 100,000 and 10,000,000 steps have 2,000 episodes
too.
"""

from collections.abc import Iterator
from functools import partial

from numpy.typing import ArrayLike

from benchmarks.engines import Engine, engines, with_polars
from benchmarks.harness import Result, Trial, agree, faster, race, timed, within
from benchmarks.terms import KNOBS, THRESHOLD, WEIGHT
from benchmarks.workload import Workload
from rewards import Run, score


def weight(work: Workload) -> Iterator[Result]:
    yield _against_engines(work, "a weight move", WEIGHT, 50)
    few, many = work.size.steps // 10, work.size.steps * 10
    trials = {}
    for steps in (few, many):
        table = work.resized(steps)
        trials[str(steps)] = trial = _ours(Run(table, work.spec), WEIGHT)
        agree({"ours": trial(0)[1], "Polars": _recompute(with_polars(table, "streaming"), WEIGHT, 0)})
    times = race(trials, 30 * work.size.rounds)
    yield within(f"a weight move at {many:,} steps", times[str(many)], f"at {few:,}", times[str(few)], 1.5)


def threshold(work: Workload) -> Iterator[Result]:
    yield _against_engines(work, "a threshold move", THRESHOLD, 5)


def _against_engines(work: Workload, what: str, knob: str, target: float) -> Result:
    others = {name: timed(partial(_recompute, engine, knob)) for name, engine in engines(work.table).items()}
    times = race({"ours": _ours(Run(work.table, work.spec), knob), **others}, work.size.rounds, agree)
    best = min(others, key=times.__getitem__)
    return faster(what, times["ours"], f"the fastest of pandas, Polars and DuckDB: {best}", times[best], target)


def _moved(knob: str, number: int) -> dict[str, float]:
    """A value that no earlier round had, so that no cache holds its answer."""
    return {knob: KNOBS[knob] + 0.013 * (number + 1)}


def _ours(run: Run, knob: str) -> Trial[ArrayLike]:
    return timed(lambda number: score(run, run.spec.set(_moved(knob, number))).returns)


def _recompute(engine: Engine, knob: str, number: int) -> ArrayLike:
    return engine(KNOBS | _moved(knob, number))
