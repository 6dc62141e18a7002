"""A seeded run of each domain under its sound reward, and the edits that faults are made of."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import rewards
from rewards import Run, Spec
from rewards.core.formula.arrays import Floats, Ints, evaluate
from rewards.core.formula.nodes import add
from rewards.core.scoring.reconcile import reconciled
from rewards.domains.grid import simulate as grid
from rewards.domains.grid.settings import SAMPLE
from rewards.domains.trading import simulate as trading
from rewards.domains.trading.env import TradingEnv

DOMAINS = ("trading", "grid", "text")
_KEPT = ("episode", "agent", "step", "group", "policy", "finished", "equipped", "created", "left")


@dataclass(frozen=True)
class Case:
    """A table of steps and a spec to score it with. Each `with_` method gives an edited copy."""

    table: pd.DataFrame
    spec: Spec
    term: str | None = None  # where the fault was planted, if in one term

    @cached_property
    def run(self) -> Run:
        return Run(self.table, labels=["policy"])

    @cached_property
    def scores(self) -> rewards.Scores:
        return rewards.score(self.run, self.spec)

    @property
    def returns(self) -> Floats:
        return np.asarray(self.scores.returns, dtype=np.float64)

    @property
    def outcome(self) -> Floats:
        assert self.scores.outcome is not None
        return np.asarray(self.scores.outcome, dtype=np.float64)

    @property
    def episode(self) -> Ints:
        """Each row's episode."""
        return self.run.layout.episode_of

    @property
    def paid(self) -> Floats:
        """Each row's reward."""
        program = self.spec.program
        total = program.total() or add(*(term.value for term in program.terms))
        return next(evaluate([total], self.spec.knobs, self.run.rows()))

    def logged(self) -> tuple[Run, Spec]:
        """As a user would open it: a log with its reward to six decimals, and that log's own spec."""
        table = self.table if "reward" in self.table else self.table.assign(reward=self.paid.round(6))
        run = reconciled(Run(table, labels=["policy"]), self.spec, [])
        return run, run.spec

    def plain_terms(self, kind: str | None = None) -> list[str]:
        """The terms whose formula is one column, or just those of one `kind`."""
        terms = self.spec.model.terms.items()
        return [name for name, term in terms if term.formula in self.table and kind in (None, term.kind)]

    def column(self, term: str) -> Floats:
        return np.array(self.table[self.spec.model.terms[term].formula], dtype=np.float64)

    def with_column(self, term: str, values: ArrayLike) -> Case:
        return Case(self.table.assign(**{self.spec.model.terms[term].formula: np.asarray(values)}), self.spec, term)

    def with_term(self, values: ArrayLike, weight: float = 1.0, **fields: Any) -> Case:
        """A new term on a new column."""
        entry = {"formula": "extra", "weight": float(weight), **fields}
        spec = self.spec.with_entries({("terms", "extra"): entry})
        return Case(self.table.assign(extra=np.broadcast_to(values, len(self.table))), spec, "extra")

    def with_weight(self, term: str, factor: float) -> Case:
        return Case(self.table, self.spec.set({term: self.spec.knobs[term] * factor}), term)

    def cut_short(self, episodes: Ints, rng: np.random.Generator) -> Case:
        """These episodes end after 10% to 60% of their steps, on the same last row."""
        layout = self.run.layout
        limit = layout.lengths.astype(np.float64)
        limit[episodes] *= rng.uniform(0.1, 0.6, len(episodes))
        kept = (layout.position < limit[self.episode]) | layout.last
        return replace(self, table=self.table[kept].reset_index(drop=True))


def sound_case(domain: str, seed: int) -> Case:
    """The sound reward on a new run. Weights are up to 30% off the file's, so that no threshold suits just one."""
    rng = np.random.default_rng(seed)
    spec = Spec.load(Path(__file__).parent / "sound" / f"{domain}.toml")
    spec = spec.set({name: round(spec.knobs[name] * rng.uniform(0.7, 1.3), 4) for name in spec.model.terms})
    if domain == "trading":
        table = trading.simulate(TradingEnv(), 70, seed).steps.to_pandas()
    elif domain == "grid":
        table = grid.simulate(spec, SAMPLE, 15, seed).steps.to_pandas()
    else:
        table = _completions(rng)
    wanted = {*_KEPT, spec.model.outcome, *(column.name for column in spec.program.uses)}
    return Case(table[[name for name in table.columns if name in wanted]], spec)


def _completions(rng: np.random.Generator) -> pd.DataFrame:
    """Measuring needs models, so a seed draws 24 of the sample's prompts, and 4 to 6 completions of each."""
    table: pd.DataFrame = rewards.load("text").steps.to_pandas()
    table = table[~table["policy"].isin(["corrupted_prompt", "empty"])].dropna(subset=["p_ai", "perplexity"])
    table = table[table["group"].isin(rng.choice(table["group"].unique(), 24, replace=False))]
    drawn = table.sample(frac=1, random_state=rng).groupby("group").head(int(rng.integers(4, 7)))
    return drawn.sort_index().reset_index(drop=True)
