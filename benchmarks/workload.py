"""The seeded run that the benchmarks share, in memory and on disk.

It has 1,000,000 steps of 40 float64 signals, in 2,000 episodes of six policies. Its reward has 40 terms in 8
buckets: linear, squared and absolute terms, eight that pay above a threshold, and four tier tables of six rows. That
makes 100 knobs and the discount. `terms.py` has the same reward as column arithmetic, for the baselines.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.terms import SIGNALS, spec_text
from rewards import Run, Spec

POLICIES = ("trained", "early", "cautious", "reckless", "idle", "random")


@dataclass(frozen=True)
class Size:
    steps: int
    episodes: int
    rounds: int  # of a race
    commits: int  # of sliders, while memory is watched
    texts: int
    recorded: int  # steps of each MuJoCo environment
    race_seconds: float = 60  # after which a search for an exploit gives up


FULL = Size(steps=1_000_000, episodes=2_000, rounds=7, commits=2_000, texts=24, recorded=10_000)
QUICK = Size(steps=50_000, episodes=200, rounds=3, commits=100, texts=6, recorded=1_000, race_seconds=5)


class Workload:
    """Each form is made on first use. `folder` is for any file that a benchmark needs, and is deleted afterwards."""

    def __init__(self, size: Size, folder: Path) -> None:
        self.size, self.folder, self.spec = size, folder, Spec.parse(spec_text())

    @cached_property
    def table(self) -> pa.Table:
        """Each signal is noise about a level that depends on the policy and the episode."""
        random, length = np.random.default_rng(0), self.size.steps // self.size.episodes
        policy = np.arange(self.size.episodes) % len(POLICIES)
        signals = {}
        for name in SIGNALS:
            level = random.normal(0, 0.3, len(POLICIES))[policy] + random.normal(0, 0.2, len(policy))
            values = np.repeat(level, length) + random.standard_normal(self.size.steps)
            # Six decimals and a half, so that no value lies within a tier table's tolerance of a threshold.
            signals[name] = values.round(6) + 5e-7
        labels = pa.array(POLICIES).take(np.repeat(policy, length))
        return pa.table({**self._keys(self.size.steps), "policy": labels, **signals})

    def resized(self, steps: int) -> pa.Table:
        """As many episodes with other lengths. The signals are cut short or repeated, which takes no memory."""
        signals = pa.concat_tables([self.table.select(SIGNALS)] * -(-steps // self.size.steps)).slice(0, steps)
        return pa.table({**self._keys(steps), **{name: signals[name] for name in SIGNALS}})

    @cached_property
    def run(self) -> Run:
        return Run(self.table, self.spec, labels=["policy"], name="walker")

    @cached_property
    def parquet(self) -> Path:
        """The table as a user's own log, written with pyarrow's defaults."""
        pq.write_table(self.table, path := self.folder / "walker.parquet")
        return path

    @cached_property
    def saved(self) -> Path:
        """The run with its spec, as the dashboard opens it."""
        self.run.save(path := self.folder / "walker")
        return path

    def _keys(self, steps: int) -> dict[str, pa.Array]:
        episode, step = np.divmod(np.arange(steps), steps // self.size.episodes)
        return {"episode": pa.array(episode), "step": pa.array(step)}
