"""A server's memory as viewers arrive and move sliders. It runs in a fresh process, so that the figures are its own.

Ten viewers' desks open one run, and take turns at 2,000 slider commits, a third of them on thresholds. Each commit
builds all that Tune sends to the browser. Streamlit's own sessions are not included. If the commits take over three
minutes, it stops there and reports a miss.
"""

import json
import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.harness import Result, agree
from benchmarks.terms import KNOBS, SIGNALS, TERMS, pandas_dialect, pay
from benchmarks.workload import Workload
from rewards.views import assets, mixer
from rewards.workspace import actions, library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server

VIEWERS = 10
THRESHOLD_EVERY = 3  # commits; the others move a weight
TARGET = 1.1
PATIENCE = 180  # seconds for all the commits; if they take longer, the row is cut short and counts as missed


class Watched(NamedTuple):
    one_viewer: int  # bytes resident
    all_viewers: int
    after_commits: list[int]
    copies: int  # of the run
    knobs: list[dict[str, float]]  # what each viewer asked for
    returns: list[list[float]]  # and what each one sees


def memory(work: Workload) -> Iterator[Result]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seen = pool.submit(_watch, work.saved, work.size.commits).result()
    frame = work.table.to_pandas()
    for knobs, returns in zip(seen.knobs, seen.returns, strict=True):
        agree({"a viewer": returns, "pandas": pay(TERMS, knobs, pandas_dialect(frame)).groupby(frame["episode"]).sum()})
    what = f"memory with {VIEWERS} viewers (copies of the run: {seen.copies})"
    yield _result(what, seen.all_viewers, "one viewer", seen.one_viewer)
    half, commits = len(seen.after_commits) // 2, len(seen.after_commits)
    peaks = max(seen.after_commits[half:]), max(seen.after_commits[:half])
    what = f"peak memory over slider commits {half + 1:,} to {commits:,}"
    flat = _result(what, peaks[0], f"commits 1 to {half:,}, which fill the caches", peaks[1])
    cut_short = f"{what}: {work.size.commits:,} did not fit in {PATIENCE} s"
    yield flat if commits == work.size.commits else replace(flat, what=cut_short, met=False)


def _result(what: str, ours: int, against: str, baseline: int) -> Result:
    sizes, ratio = [f"{size / 2**20:,.0f} MB" for size in (ours, baseline)], ours / baseline
    return Result(what, sizes[0], against, sizes[1], f"{ratio:.2f}×", f"within {TARGET}×", ratio <= TARGET)


def _watch(path: Path, commits: int) -> Watched:
    """Do for each viewer what the server does for Tune, short of sending it."""
    os.environ[server.START_VARIABLE] = json.dumps({"refs": [library.ref_for(str(path))]})
    process, random = psutil.Process(), np.random.default_rng(0)

    def show(desk: Desk) -> int:
        assets.pack(mixer.payload(desk.scores(), desk.baseline_scores(), desk.original, desk.view)[1])
        return int(process.memory_info().rss)

    desks, arrivals = [], []
    for _ in range(VIEWERS):
        desks.append(Desk.at({}))
        arrivals.append(show(desks[-1]))
    thresholds = [name for name in KNOBS if name.endswith(("_limit", ".threshold"))]
    knobs, resident = [dict(KNOBS) for _ in desks], []
    deadline = time.monotonic() + PATIENCE
    for number in range(commits):
        if number >= VIEWERS and time.monotonic() > deadline:
            break
        viewer = number % VIEWERS
        name = str(random.choice(SIGNALS if number % THRESHOLD_EVERY else thresholds))
        knobs[viewer][name] = round(KNOBS[name] + random.uniform(-0.2, 0.2), 5)
        actions.apply(desks[viewer], {"type": "set", "knobs": {name: knobs[viewer][name]}})
        resident.append(show(desks[viewer]))
    returns = [desk.scores().returns.tolist() for desk in desks]
    return Watched(arrivals[0], arrivals[-1], resident, len({id(desk.run) for desk in desks}), knobs, returns)
