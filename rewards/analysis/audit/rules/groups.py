"""Faults in what a trainer can learn from groups."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.group_health import spreads
from rewards.analysis.names import amount
from rewards.core.errors import counted
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.advantages import Advantages


def flat_groups(subject: Subject) -> Iterator[Flaw]:
    if (found := subject.scores.grouped) is None:
        return
    table = spreads(subject.scores, found).assign(code=range(len(found.names))).query("size > 1")
    equal = table["state"] == "flat"
    # In a small group a narrow spread is often luck: about this many groups would be as narrow by chance.
    by_chance = len(table) * (table["std"] / table["std"][~equal].median()).clip(upper=1) ** (table["size"] - 1)
    flat = table[equal | ((table["state"] == "nearly flat") & (by_chance < 0.1))].sort_values("std", kind="stable")
    if flat.empty:
        return
    best, worst = table["high"].max(), table["low"].min()
    kinds = {
        "all at the best reward seen": flat["low"] >= best - TOLERANCE,
        "all at the worst": flat["high"] <= worst + TOLERANCE,
    }
    ends = [f"{int(it.sum()):,} with {kind}" for kind, it in kinds.items() if it.any() and best > worst]
    shown = [f"“{name}” ({_span(low, high)})" for name, low, high in flat[["low", "high"]].head(5).itertuples()]
    more = [f"{len(flat) - 5:,} more"] * (len(flat) > 5)
    nearly = " or nearly so" * int(len(flat) > equal.sum())
    firsts = [int(np.argmax(found.counted & (found.group_of == code))) for code in flat["code"].head(3)]
    yield Flaw(
        f"{len(flat):,} of {counted(len(table), 'group')} {'is' if len(flat) == 1 else 'are'} flat{nearly}"
        f"{f' ({joined(ends)})' if ends else ''}: {joined([*shown, *more])}. Equal rewards teach nothing, "
        "and the prompt may be corrupted, too easy or too hard.",
        evidence=partial(subject.peaks, firsts),
    )


def weight_cancels(subject: Subject) -> Iterator[Flaw]:
    found = subject.scores.grouped
    if found is None or found.rule == "none" or len(subject.terms) < 2:
        return
    if found.rule != "gdpo" and subject.spec.program.total() is not None:
        return  # through a total, one term's weight changes what another adds
    varies = _varies(subject, found)
    lively = varies[varies.any(axis=1)]
    alone = lively[lively.sum(axis=1) == 1]
    # The other two rules scale by the whole batch, so a weight drops out only if no other term varies anywhere.
    if 2 * len(alone) <= len(lively) or (found.rule != "group" and lively.any().sum() > 1):
        return
    if found.rule == "batch" and subject.scores.terms[subject.terms].nunique().gt(1).sum() > 1:
        return
    counts = alone.sum().sort_values(ascending=False, kind="stable")
    names = [str(name) for name in counts.index[counts > 0]]
    which = joined([f"{subject.called(name)} in {counts[name]:,}" for name in names], 3)
    firsts = [int(np.argmax(found.counted & (found.group_of == code))) for code in alone.index[alone[names[0]]][:3]]
    yield Flaw(
        f"In {len(alone):,} of the {counted(len(lively), 'group')} with any spread, only one term varies ({which}). "
        f"The “{found.rule}” advantage divides by that spread, so there the term's weight drops out: "
        "its slider changes rewards, but not what is learnt.",
        names,
        partial(subject.peaks, firsts),
    )


def _varies(subject: Subject, found: Advantages) -> pd.DataFrame:
    split = subject.scores.terms.loc[found.counted, subject.terms].groupby(found.group_of[found.counted])
    return split.max() - split.min() > TOLERANCE


def _span(low: float, high: float) -> str:
    return f"all {amount(low)}" if high - low <= TOLERANCE else f"{amount(low)} to {amount(high)}"
