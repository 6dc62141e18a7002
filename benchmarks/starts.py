"""The time to a first score: from a Parquet file, and from the shell.

The first is `rewards.score(rewards.load(file), spec).returns`, against `pq.read_table` of the 40 signals. Both read
from the system's file cache. With a `reward` column, `load` also infers a spec and checks it. The second is `rewards
score` on a sample as a whole process, against one that only imports pandas and pyarrow.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

import rewards
from benchmarks.engines import with_pandas
from benchmarks.harness import Result, agree, empty_home, race, timed, within
from benchmarks.terms import KNOBS, SIGNALS
from benchmarks.workload import Workload

SAMPLES = ("trading", "grid", "text")
IMPORTS = "import pandas, pyarrow.parquet"


def parquet(work: Workload) -> Iterator[Result]:
    """The process is warm. The run is not: each round opens the file anew, with no stored features."""
    yield _first_score(work, "first score from Parquet", work.parquet, 1.5)
    logged = sum(KNOBS[name] * work.table[name].to_numpy() for name in SIGNALS)
    pq.write_table(work.table.append_column("reward", [logged]), path := work.folder / "logged.parquet")
    yield _first_score(work, "the same with a logged reward, whose spec is inferred and checked too", path, 2.5)


def _first_score(work: Workload, what: str, path: Path, target: float) -> Result:
    expected = with_pandas(pq.read_table(path))(KNOBS)

    def first_score(number: int) -> tuple[float, Any]:
        with empty_home():
            return timed(lambda _: rewards.score(rewards.load(path), work.spec).returns)(number)

    def check(answers: dict[str, Any]) -> None:
        agree({"ours": answers["ours"], "pandas": expected})
        agree({"the workload": (work.size.steps, len(SIGNALS)), "pyarrow": answers["pyarrow"]})

    read = timed(lambda _: pq.read_table(path, columns=SIGNALS).shape)
    times = race({"ours": first_score, "pyarrow": read}, work.size.rounds, check)
    return within(what, times["ours"], "pyarrow reading the 40 columns", times["pyarrow"], target)


def command(work: Workload) -> Iterator[Result]:
    def python(words: list[str], _: int = 0) -> str:
        return subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True).stdout

    commands = {sample: ["-m", "rewards", "score", sample] for sample in SAMPLES}
    for sample, words in commands.items():
        printed = [episode["return"] for episode in json.loads(python([*words, "--format", "json"]))["episodes"]]
        agree({"the command": printed, "the API": rewards.score(rewards.load(sample)).returns})
    commands["imports"] = ["-c", IMPORTS]
    times = race({name: timed(partial(python, words)) for name, words in commands.items()}, min(5, work.size.rounds))
    for sample in SAMPLES:
        yield within(f"`rewards score {sample}`", times[sample], f'`python -c "{IMPORTS}"`', times["imports"], 2)
