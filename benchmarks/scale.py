"""Runs that stay on disk: up to 100,000,000 steps of 10 signals, in 1,000,000 episodes.

`scale` writes those steps and a logged reward in 100 parts, and needs about 12 GB of disk. It runs `rewards score
--format csv` with an empty cache, and compares every return with NumPy's. Resident memory is read every 10 ms. Its
CSV has a tenth of the steps.

`parts` loads a tenth of the steps, and makes a DataFrame of what ten linear terms paid each episode. DuckDB makes
the same by one `GROUP BY`, so it imports pandas too. It trusts the keys, and looks for no missing values. In the
first row the spec is given. In the second ours is inferred from a `reward` column and checked on every step, while
DuckDB is told the weights.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.harness import Result, agree, duration, empty_home, faster, race, within
from benchmarks.workload import POLICIES, Workload

LENGTH, PARTS = 100, 100
WEIGHTS = {f"signal_{at}": (at + 1) / 10 * (-1) ** at for at in range(10)}
MOVED, LEVELS = "signal_9", np.array([-0.2, 0.05, -0.1, -0.25, 0.15, 0.25])  # a level for each of POLICIES
MOST_BYTES = 2e9

# Whole programs, given a folder of parts, a file for their answer, and perhaps a spec. Each makes a DataFrame of what
# every term paid every episode, and saves the returns.
_OUR_SUMS = """
import sys, numpy, rewards
scores = rewards.score(rewards.load(sys.argv[1]), *sys.argv[3:])
numpy.save(sys.argv[2], scores.terms.sum(axis=1))
"""
_DUCKDB_SUMS = f"""
import sys, numpy, duckdb
sums = "{", ".join(f"{weight} * sum({name}) AS {name}" for name, weight in WEIGHTS.items())}"
query = f"SELECT episode, {{sums}} FROM read_parquet(?) GROUP BY episode ORDER BY episode"
duckdb.execute("SET enable_progress_bar = false")
terms = duckdb.execute(query, [sys.argv[1] + "/*.parquet"]).df().set_index("episode")
numpy.save(sys.argv[2], terms.sum(axis=1))
"""


class Log:
    """The signals repeat from part to part. A part's length is no multiple of an episode's, so episodes span parts.

    Each policy moves the level of the last signal. Better paid episodes succeed more often, but for one policy's.
    """

    def __init__(self, steps: int) -> None:
        self.rows, random = steps // PARTS + 37, np.random.default_rng(0)
        self.signals = {name: random.normal(size=self.rows).round(6) for name in WEIGHTS}
        self.reward = np.sum([weight * self.signals[name] for name, weight in WEIGHTS.items()], axis=0)

    def parts(self, steps: int) -> Iterator[pa.Table]:
        succeeds = self._successes(steps)
        for start in range(0, steps, self.rows):
            episode, step = np.divmod(np.arange(start, start + self.rows), LENGTH)
            policy = episode % len(POLICIES)
            keys = {"episode": episode, "step": step, "policy": pa.array(POLICIES).take(policy)}
            signals = self.signals | {MOVED: self.signals[MOVED] + LEVELS[policy]}
            reward = self.reward + WEIGHTS[MOVED] * LEVELS[policy]
            success = succeeds.take(episode, mode="clip") & (step == LENGTH - 1)
            yield pa.table({**keys, **signals, "reward": reward, "success": success})[: steps - start]

    def returns(self, steps: int) -> np.ndarray:
        noise = np.resize(self.reward, steps).reshape(-1, LENGTH).sum(axis=1)
        return np.asarray(noise + LENGTH * WEIGHTS[MOVED] * np.resize(LEVELS, len(noise)))

    def _successes(self, steps: int) -> np.ndarray:
        returns = self.returns(steps)
        is_reckless = np.resize(np.array(POLICIES) == "reckless", len(returns))
        luck = np.random.default_rng(1).normal(0, 0.5, len(returns))
        return np.asarray(returns / returns.std() - is_reckless + luck > 0)

    def as_parquet(self, steps: int, folder: Path, without: Sequence[str] = ()) -> Path:
        folder.mkdir()
        for at, table in enumerate(self.parts(steps)):
            pq.write_table(table.drop_columns(without), folder / f"part-{at}.parquet", use_dictionary=["policy"])
        return folder

    def as_csv(self, steps: int, path: Path) -> Path:
        with pyarrow.csv.CSVWriter(path, next(self.parts(steps)).schema) as writer:
            for table in self.parts(steps):
                writer.write_table(table)
        return path


class Cost(NamedTuple):
    seconds: float
    peak: int  # resident bytes


def whole_log(work: Workload) -> Path:
    """The folder of all the parts. The first row that needs it writes it."""
    steps, folder = PARTS * work.size.steps, work.folder / "whole"
    return folder if folder.exists() else Log(steps).as_parquet(steps, folder)


def scoring(work: Workload) -> Iterator[Result]:
    """The whole command, with the spec inferred, checked against the logged reward, and every episode printed."""
    steps, printed = PARTS * work.size.steps, work.folder / "scores.csv"
    log = Log(steps)

    def score(path: Path, count: int) -> Cost:
        cost = command_cost(["score", str(path), "--format", "csv"], printed)
        agree({"the command": pd.read_csv(printed, usecols=["return"])["return"], "NumPy": log.returns(count)})
        return cost

    with empty_home():
        tenth = score(log.as_parquet(steps // 10, work.folder / "tenth"), steps // 10)
        whole = score(folder := whole_log(work), steps)
        yield _memory(f"peak memory of `rewards score` on {steps:,} steps", whole)
        yield within("its time", whole.seconds, "ten times that for a tenth of the steps", 10 * tenth.seconds, 1.2)
        code = f"import rewards; rewards.score(rewards.load({str(folder)!r})).returns"
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        yield faster("reopening and scoring it", time.perf_counter() - start, "the first time", whole.seconds, 10)
        csv = log.as_csv(steps // 10, work.folder / "log.csv")
        cost = command_cost(["import", str(csv), "-o", str(work.folder / "imported")], printed)
        score(work.folder / "imported", steps // 10)
        yield _memory(f"peak memory of `rewards import` on a CSV of {csv.stat().st_size / 1e9:.1f} GB", cost)


def against_duckdb(work: Workload) -> Iterator[Result]:
    """Each side is a whole process, so imports count. Ours starts with an empty cache every time."""
    steps, answer, spec = 10 * work.size.steps, work.folder / "returns.npy", work.folder / "signals.toml"
    spec.write_text(
        "".join(f'terms.{name} = {{ formula = "{name}", weight = {weight} }}\n' for name, weight in WEIGHTS.items())
    )
    log = Log(steps)

    def process(code: str, folder: Path, specs: list[Path], _: int) -> tuple[float, np.ndarray]:
        answer.unlink(missing_ok=True)
        with empty_home():
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", code, folder, answer, *specs], check=True)
            return time.perf_counter() - start, np.load(answer)

    for what, without, specs in (
        (f"loading and scoring {steps:,} steps × 10 terms in {PARTS} parts, with a spec", ["reward"], [spec]),
        ("the same with a logged reward, whose spec is inferred and checked", [], []),
    ):
        folder = log.as_parquet(steps, work.folder / "parts", without)
        trials = {
            "ours": partial(process, _OUR_SUMS, folder, specs),
            "DuckDB": partial(process, _DUCKDB_SUMS, folder, []),
        }
        times = race(trials, min(5, work.size.rounds), lambda answers: agree({**answers, "NumPy": log.returns(steps)}))
        shutil.rmtree(folder)
        yield within(what, times["ours"], "DuckDB's sums per episode", times["DuckDB"], 1.5)


def _memory(what: str, cost: Cost) -> Result:
    ours = f"{cost.peak / 1e9:.2f} GB, in {duration(cost.seconds)}"
    return Result(what, ours, "", "", "", "under 2 GB", cost.peak < MOST_BYTES)


def command_cost(words: list[str], output: Path) -> Cost:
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
