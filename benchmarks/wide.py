"""How the time to infer a spec grows with a log's columns, beside how the time to read the log does.

The log has 4,000 rows, and 50 or 1,995 columns. Each figure is how many times longer the second takes.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Result, Trial, agree, race, timed
from benchmarks.workload import FULL, Workload
from rewards.io.building import Log
from rewards.io.readers.step_table import read_step_table
from rewards.io.tables.formats import read_sheet

FEW = 50
Columns = tuple[dict[str, Any], dict[str, float]]  # a log's columns, and the true weights


def _named_terms(values: Any) -> Columns:
    columns = {f"reward_t{at}": column for at, column in enumerate(values)}
    return columns, dict.fromkeys(columns, 1.0)


def _raw_terms(values: Any) -> Columns:
    columns = {f"x{at}": column for at, column in enumerate(values)}
    return columns, {name: (at % 7 + 1) / 4 for at, name in enumerate(columns)}


def _few_terms(values: Any) -> Columns:
    columns, weights = _raw_terms(values)
    return columns, dict(list(weights.items())[:: len(weights) // 5])


def _rescaled_copies(values: Any) -> Columns:
    """A quarter of the columns are multiples of the total."""
    count = len(values) // 4
    columns, weights = _few_terms(values[count:])
    total = sum(weight * columns[name] for name, weight in weights.items())
    return {f"copy{at}": total * (at + 2) for at in range(count)} | columns, weights


SHAPES: dict[str, Callable[[Any], Columns]] = {
    "all named terms": _named_terms,
    "all raw terms": _raw_terms,
    "five terms": _few_terms,
    "a quarter rescaled totals": _rescaled_copies,
}


def growth(work: Workload) -> Iterator[Result]:
    """Reading is from a CSV file to a log without a spec, and inferring from there to the spec, which is checked."""
    rows, many = (4000, 1995) if work.size == FULL else (400, 100)
    for shape, make in SHAPES.items():
        trials: dict[str, Trial[None]] = {}
        for count in (FEW, many):
            path = work.folder / f"wide-{count}.csv"
            weights = _write(path, *make(np.random.default_rng(0).standard_normal((count, rows))))
            trials[f"read {count}"] = _reading(path)
            trials[f"infer {count}"] = _inferring(path, weights)
        times = race(trials, min(work.size.rounds, 3))
        ours, reading = (times[f"{part} {many}"] / times[f"{part} {FEW}"] for part in ("infer", "read"))
        yield Result(
            f"inferring a spec, from {FEW} to {many:,} columns: {shape}",
            f"grows {ours:.1f}×, to {times[f'infer {many}']:.2f} s",
            "reading the CSV",
            f"grows {reading:.1f}×, to {times[f'read {many}']:.2f} s",
            f"{ours / reading:.2f}×",
            "within 1×",
            ours <= reading,
        )


def _write(path: Path, columns: dict[str, Any], weights: dict[str, float]) -> dict[str, float]:
    reward = sum(weight * columns[name] for name, weight in weights.items())
    episode, step = np.divmod(np.arange(len(np.asarray(reward))), 100)
    csv.write_csv(pa.table({"episode": episode, "step": step, **columns, "reward": reward}), path)
    return weights


def _read(path: Path) -> Log:
    return read_step_table(read_sheet(path, {}), {}, path.name)


def _reading(path: Path) -> Trial[None]:
    def read(_: int) -> None:
        _read(path)

    return timed(read)


def _inferring(path: Path, weights: dict[str, float]) -> Trial[None]:
    log = _read(path)

    def trial(number: int) -> tuple[float, None]:
        run = log.recorded.replace(steps=log.recorded.steps)  # with nothing cached
        seconds, inferred = timed(lambda _: log.infer and log.infer(run))(number)
        assert inferred
        assert list(inferred.spec.model.terms) == list(weights)
        agree({"true": list(weights.values()), "inferred": [inferred.spec.knobs[name] for name in weights]})
        return seconds, None

    return trial
