"""Advantages within groups of episodes, by TRL's four rules.

| rule | advantage |
|---|---|
| none | R - group mean |
| group | (R - group mean) / (group std + 1e-4) |
| batch | (R - group mean) / (std of the batch's R + 1e-4) |
| gdpo | each term is normalised in its group, then weighted and summed, then normalised over the batch |

Standard deviations have ddof 1. An episode with every term missing stays out of the statistics and gets 0.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.nodes import every, node
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.notes import Note
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.spec.program import CompiledTerm

if TYPE_CHECKING:
    from rewards.core.scoring.scoring import Scores

EPSILON = 1e-4
RULES = ("none", "group", "batch", "gdpo")
DEFAULT_RULE = "group"


@dataclass(frozen=True)
class Advantages:
    rule: str
    group_of: Ints  # for each episode; -1 for one that is in no group
    names: list[str]  # of the groups
    counted: Flags  # in a group, and with at least one term present
    parts: Floats  # episodes × terms; each row adds up to that episode's advantage

    @property
    def values(self) -> Floats:
        total = self.parts.sum(axis=1)
        return np.where(self.group_of < 0, np.nan, np.where(np.abs(total) <= TOLERANCE, 0.0, total))


def advantages_of(scores: Scores) -> Advantages | None:
    """None for a run without groups."""
    groups = scores.run.groups
    if groups is None:
        return None
    group_of, names = groups
    rule = scores.spec.model.advantage or DEFAULT_RULE
    terms = [term for term in scores.spec.program.terms if not term.muted]
    present, absent = _presence(scores, terms)
    scored = (group_of >= 0) & (present.any(axis=1) | ~absent.any(axis=1))
    if not scored.any():
        return Advantages(rule, group_of, names, scored, np.zeros(scores.terms.shape))
    inside = np.where(scored, group_of, np.nan)
    batch = np.where(scored, batches(scores.run), np.nan)
    if rule == "gdpo":
        sums = scores.run.reduce([Query("sum", term.unweighted) for term in terms], scores.spec.knobs)
        raw = pd.DataFrame(dict(zip((term.name for term in terms), sums, strict=True)), range(len(inside)))
        by_group = (raw := raw.mask(absent)).groupby(inside)
        normal = (raw - by_group.transform("mean")) / (by_group.transform("std") + EPSILON)
        table = (normal * [scores.spec.knobs[term.name] for term in terms]).reindex(columns=scores.terms.columns)
        table = table.fillna(0.0)
        centred = table - table.groupby(batch).transform("mean")
        parts = centred.div(table.sum(axis=1).groupby(batch).transform("std") + EPSILON, axis=0)
    else:
        table = scores.terms.reset_index(drop=True)
        returns = table.sum(axis=1)
        parts = table - table.groupby(inside).transform("mean")
        if rule == "group":
            parts = parts.div(returns.groupby(inside).transform("std") + EPSILON, axis=0)
        elif rule == "batch":
            parts = parts.div(returns.groupby(batch).transform("std") + EPSILON, axis=0)
    return Advantages(rule, group_of, names, scored, parts.fillna(0.0).to_numpy(dtype=np.float64))


def batches(run: Run) -> Ints:
    """The column `batch`, such as a trainer's step; without one the run is a single batch."""
    if "batch" not in run.columns:
        return np.zeros(run.layout.count, dtype=np.intp)
    codes, _ = pd.factorize(run.store.ends(["batch"])[0].to_pandas())
    return np.asarray(codes, dtype=np.intp)


def ungrouped_notes(run: Run) -> list[Note]:
    if run.groups is None or not len(blank := np.flatnonzero(run.groups[0] < 0)):
        return []
    text = (
        f"The group is blank in {counted(len(blank), 'episode')}, first in episode {run.ids[blank[0]][0]}. "
        "An episode without a group has no advantage."
    )
    return [Note("blank-group", text)]


def _presence(scores: Scores, terms: list[CompiledTerm]) -> tuple[Flags, Flags]:
    """Episodes × terms, twice: where a term has a value, and where it should have had one and never did."""
    missing = {part.name: part.missing for part in scores.plan.parts}
    roots = [it for term in terms for it in (every(term.active, node("finite", term.formula)), missing[term.name])]
    counts = scores.run.reduce([Query("count", root) for root in roots], scores.spec.knobs)
    has, lacks = (np.array(counts).reshape(len(terms), 2, len(scores.returns)) > 0).transpose(1, 2, 0)
    return has, lacks & ~has
