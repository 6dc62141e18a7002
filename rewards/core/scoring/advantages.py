"""Advantages within groups of episodes, by the rules of TRL's GRPO and RLOO trainers.

| rule | advantage |
|---|---|
| none | R - group mean |
| group | (R - group mean) / (group std + 1e-4) |
| batch | (R - group mean) / (std of the batch's R + 1e-4) |
| gdpo | each term is normalised in its group, then weighted and summed, then normalised over the batch |
| rloo | R - the mean of the others in its group |
| rloo-batch | the same, then normalised over the batch |

Standard deviations have ddof 1. An episode with every term missing stays out of the statistics and gets 0.
So does a group of one. A missing term counts as 0, but GDPO skips it. GDPO also leaves out the adjustment and the
unexplained reward. Hunt's probes are in no group here.

verl differs from TRL: its epsilon is 1e-6, and it takes a group of one to have mean 0 and std 1.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

import numpy as np
import pandas as pd

from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.nodes import every, node
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.notes import Note
from rewards.core.run.probes import has_probes, probe_flags
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.spec.program import CompiledTerm
from rewards.core.spec.schema import AdvantageRule

if TYPE_CHECKING:
    from rewards.core.scoring.scoring import Scores

EPSILON = 1e-4
RULES: tuple[str, ...] = get_args(AdvantageRule)
UNSCALED = ("none", "rloo")  # the rules that divide by no spread
DEFAULT_RULE = "group"
_LEAST_ERROR = 2e-4  # that is allowed in a stored advantage
_SINGLE_PRECISION = 5e-7  # of the numbers being added


@dataclass(frozen=True)
class Advantages:
    """How much better each episode of a run did than the others in its group, term by term."""

    rule: str
    group_of: Ints  # for each episode; -1 for one that is in no group
    names: list[str]  # of the groups
    counted: Flags  # in a group, and with at least one term present
    parts: Floats  # episodes × terms; each row adds up to that episode's advantage

    @property
    def values(self) -> Floats:
        """Each episode's advantage; NaN for one that is in no group."""
        total = self.parts.sum(axis=1)
        return np.where(self.group_of < 0, np.nan, np.where(np.abs(total) <= TOLERANCE, 0.0, total))


def trained_groups(run: Run) -> tuple[Ints, tuple[str, ...]] | None:
    """`run.groups` as the trainer saw them, with Hunt's probes in none."""
    if run.groups is None or not has_probes(run):
        return run.groups
    group_of, names = run.groups
    return np.where(probe_flags(run), -1, group_of), names


def advantages_of(scores: Scores) -> Advantages | None:
    """The advantages by the rule of the scores' spec; None for a run without groups."""
    if (groups := trained_groups(scores.run)) is None:
        return None
    group_of, names = groups
    rule = scores.spec.model.advantage or DEFAULT_RULE
    terms = [term for term in scores.spec.program.terms if not term.muted]
    present, absent = presence(scores, terms)
    scored = (group_of >= 0) & (present.any(axis=1) | ~absent.any(axis=1))
    if not scored.any():
        return Advantages(rule, group_of, list(names), scored, np.zeros(scores.terms.shape))
    # pandas leaves a row whose key is NaN out of every group.
    group = np.where(scored, group_of, np.nan)
    batch = np.where(scored, batches(scores.run), np.nan)
    if rule == "gdpo":
        parts = _gdpo_parts(scores, terms, absent, group, batch)
    elif rule in ("rloo", "rloo-batch"):
        parts = _leave_one_out_parts(scores, rule, group, batch)
    else:
        parts = _centred_parts(scores, rule, group, batch)
    return Advantages(rule, group_of, list(names), scored, parts.fillna(0.0).to_numpy(dtype=np.float64))


def _centred_parts(scores: Scores, rule: str, group: Floats, batch: Floats) -> pd.DataFrame:
    """Each term's share of the advantage, by a rule that scales whole returns."""
    paid = scores.terms.reset_index(drop=True)
    centred = paid - paid.groupby(group).transform("mean")
    if rule == "none":
        return centred
    spread = paid.sum(axis=1).groupby(group if rule == "group" else batch).transform("std")
    return centred.div(spread + EPSILON, axis=0)


def _leave_one_out_parts(scores: Scores, rule: str, group: Floats, batch: Floats) -> pd.DataFrame:
    """Each term's share of the lead over the others in the group. An episode with no others stays out of the batch."""
    centred = _centred_parts(scores, "none", group, batch)
    sizes = pd.Series(group).groupby(group).transform("count")
    leads = centred.mul(sizes / (sizes - 1).replace(0, np.nan), axis=0)
    if rule == "rloo":
        return leads
    spread = leads.sum(axis=1, min_count=1).groupby(batch).transform("std")  # their mean is 0 already
    return leads.div(spread + EPSILON, axis=0)


def _gdpo_parts(scores: Scores, terms: list[CompiledTerm], absent: Flags, group: Floats, batch: Floats) -> pd.DataFrame:
    """Each term's share of the advantage, when each is normalised in its group before it is weighted."""
    unweighted = _unweighted(scores, terms).mask(absent)
    by_group = unweighted.groupby(group)
    normalised = (unweighted - by_group.transform("mean")) / (by_group.transform("std") + EPSILON)
    weights = [scores.spec.knobs[term.name] for term in terms]
    weighted = (normalised * weights).reindex(columns=scores.terms.columns).fillna(0.0)
    centred = weighted - weighted.groupby(batch).transform("mean")
    spread = weighted.sum(axis=1).groupby(batch).transform("std")
    return centred.div(spread + EPSILON, axis=0)


def _unweighted(scores: Scores, terms: list[CompiledTerm]) -> pd.DataFrame:
    """Episodes × terms: each term's sum before its weight."""
    sums = scores.run.reduce([Query("sum", term.unweighted) for term in terms], scores.spec.knobs)
    return pd.DataFrame({term.name: values for term, values in zip(terms, sums, strict=True)}, range(len(scores.terms)))


def allowed_error(scores: Scores) -> Floats:
    """For each episode, how far an advantage that a trainer worked out in single precision may be from ours.

    In a flat group, the trainer divides its own rounding of the mean by `EPSILON`, which makes it visible.
    """
    advantages = scores.grouped
    if advantages is None or not advantages.counted.any():
        return np.full(len(scores.returns), _LEAST_ERROR)
    group = np.where(advantages.counted, advantages.group_of, np.nan)
    batch = np.where(advantages.counted, batches(scores.run), np.nan)
    paid = scores.terms.reset_index(drop=True)
    size = paid.abs().sum(axis=1).groupby(group).transform("max")
    if advantages.rule == "gdpo":
        terms = [term for term in scores.spec.program.terms if not term.muted]
        values = _unweighted(scores, terms).mask(presence(scores, terms)[1])
        by_group = values.groupby(group)
        magnified = values.abs().groupby(group).transform("max") / (by_group.transform("std") + EPSILON)
        weights = np.array([scores.spec.knobs[term.name] for term in terms])
        normalised = (values - by_group.transform("mean")) / (by_group.transform("std") + EPSILON)
        size = (magnified * np.abs(weights)).sum(axis=1).groupby(batch).transform("max")
        spread = (normalised * weights).sum(axis=1).groupby(batch).transform("std")
    elif advantages.rule == "rloo-batch":
        spread = _leave_one_out_parts(scores, "rloo", group, batch).sum(axis=1).groupby(batch).transform("std")
    else:
        spread = paid.sum(axis=1).groupby(group if advantages.rule == "group" else batch).transform("std")
    if advantages.rule not in UNSCALED:
        size = size / (spread + EPSILON)
    return _LEAST_ERROR + _SINGLE_PRECISION * size.fillna(0.0).to_numpy(dtype=np.float64)


def batches(run: Run) -> Ints:
    """A number for each episode's `batch`, such as a trainer's step. Without that column there is one batch."""
    if "batch" not in run.columns:
        return np.zeros(run.layout.count, dtype=np.intp)
    codes, _ = pd.factorize(run.store.ends(["batch"])[0].to_pandas())
    return np.asarray(codes, dtype=np.intp)


def unscored_notes(advantages: Advantages) -> list[Note]:
    """A note on the episodes that are in a group but have no term to score, if there are any."""
    left_out = int((~advantages.counted & (advantages.group_of >= 0)).sum())
    if not left_out:
        return []
    text = f"Every term is missing in {counted(left_out, 'episode')}. Each is left out of its group and gets 0."
    return [Note("unscored-episodes", text)]


def ungrouped_notes(run: Run) -> list[Note]:
    """A note on the episodes whose group is blank, if the run has groups and there are any."""
    if run.groups is None:
        return []
    group_of, _ = run.groups
    blank = np.flatnonzero((group_of < 0) & ~probe_flags(run))
    if not len(blank):
        return []
    text = (
        f"The group is blank in {counted(len(blank), 'episode')}, first in episode {run.ids[blank[0]][0]}. "
        "An episode without a group has no advantage."
    )
    return [Note("blank-group", text)]


def presence(scores: Scores, terms: list[CompiledTerm]) -> tuple[Flags, Flags]:
    """Episodes × terms, twice: where a term has a value, and where it should have had one and never did."""
    missing = {part.name: part.missing for part in scores.plan.parts}
    roots = []
    for term in terms:
        roots += [every(term.active, node("finite", term.formula)), missing[term.name]]
    counts = scores.run.reduce([Query("count", root) for root in roots], scores.spec.knobs)
    has, lacks = (np.array(counts).reshape(len(terms), 2, len(scores.returns)) > 0).transpose(1, 2, 0)
    return has, lacks & ~has
