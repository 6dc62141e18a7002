"""A run larger than the memory that it may use: 100,000,000 steps of 10 signals, in 1,000,000 episodes."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.harness import Result, agree, duration, empty_home, faster, within
from benchmarks.workload import POLICIES, Workload

LENGTH, PARTS = 100, 100
WEIGHTS = {f"signal_{at}": (at + 1) / 10 * (-1) ** at for at in range(10)}
MOST_BYTES = 2e9


class Log:
    """The signals repeat from part to part. A part's length is no multiple of an episode's, so episodes span parts."""

    def __init__(self, steps: int) -> None:
        self.rows, random = steps // PARTS + 37, np.random.default_rng(0)
        self.signals = {name: random.normal(size=self.rows).round(6) for name in WEIGHTS}
        self.reward = np.sum([weight * self.signals[name] for name, weight in WEIGHTS.items()], axis=0)

    def parts(self, steps: int) -> Iterator[pa.Table]:
        for start in range(0, steps, self.rows):
            episode, step = np.divmod(np.arange(start, start + self.rows), LENGTH)
            keys = {"episode": episode, "step": step, "policy": pa.array(POLICIES).take(episode % len(POLICIES))}
            yield pa.table({**keys, **self.signals, "reward": self.reward})[: steps - start]

    def returns(self, steps: int) -> np.ndarray:
        return np.asarray(np.resize(self.reward, steps).reshape(-1, LENGTH).sum(axis=1))

    def as_parquet(self, steps: int, folder: Path) -> Path:
        folder.mkdir()
        for at, table in enumerate(self.parts(steps)):
            pq.write_table(table, folder / f"part-{at}.parquet", use_dictionary=["policy"])
        return folder

    def as_csv(self, steps: int, path: Path) -> Path:
        with pyarrow.csv.CSVWriter(path, next(self.parts(steps)).schema) as writer:
            for table in self.parts(steps):
                writer.write_table(table)
        return path


class Cost(NamedTuple):
    seconds: float
    peak: int  # resident bytes


def scoring(work: Workload) -> Iterator[Result]:
    """The whole command, with the spec inferred, checked against the logged reward, and every episode printed."""
    steps, printed = PARTS * work.size.steps, work.folder / "scores.csv"
    log = Log(steps)

    def score(path: Path, count: int) -> Cost:
        cost = _command(["score", str(path), "--format", "csv"], printed)
        agree({"the command": pd.read_csv(printed, usecols=["return"])["return"], "NumPy": log.returns(count)})
        return cost

    with empty_home():
        tenth = score(log.as_parquet(steps // 10, work.folder / "tenth"), steps // 10)
        whole = score(folder := log.as_parquet(steps, work.folder / "whole"), steps)
        yield _memory(f"peak memory of `rewards score` on {steps:,} steps", whole)
        yield within("its time", whole.seconds, "ten times that for a tenth of the steps", 10 * tenth.seconds, 1.2)
        code = f"import rewards; rewards.score(rewards.load({str(folder)!r})).returns"
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        yield faster("reopening and scoring it", time.perf_counter() - start, "the first time", whole.seconds, 10)
        csv = log.as_csv(steps // 10, work.folder / "log.csv")
        cost = _command(["import", str(csv), "-o", str(work.folder / "imported")], printed)
        score(work.folder / "imported", steps // 10)
        yield _memory(f"peak memory of `rewards import` on a CSV of {csv.stat().st_size / 1e9:.1f} GB", cost)


def _memory(what: str, cost: Cost) -> Result:
    ours = f"{cost.peak / 1e9:.2f} GB, in {duration(cost.seconds)}"
    return Result(what, ours, "", "", "", "under 2 GB", cost.peak < MOST_BYTES)


def _command(words: list[str], output: Path) -> Cost:
    start, peak = time.perf_counter(), 0
    with output.open("w") as out:
        process = psutil.Popen([sys.executable, "-m", "rewards", *words], stdout=out, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise AssertionError(f"rewards {' '.join(words)} ended with {process.returncode}")
    return Cost(time.perf_counter() - start, peak)
