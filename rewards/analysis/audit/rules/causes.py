"""Why a reward does not follow its outcome."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.names import amount, number
from rewards.analysis.ranking import alignment
from rewards.core.formula.arrays import Flags, Floats, Ints, constant
from rewards.core.formula.nodes import walk

MOST_SIGNALS = 200
FEWEST_REVERSED = 4  # episodes; fewer are often in reverse order by chance


def cause_of_misalignment(subject: Subject, chosen: Ints) -> tuple[list[str], str]:
    """The terms to blame, and a sentence."""
    assert subject.outcome is not None
    terms, wanted = subject.scores.terms.iloc[chosen][subject.terms], subject.outcome[chosen]
    follows = _follows(terms, wanted)
    astray = (terms[follows.index].std() * (1 - follows))[follows < 0.3].sort_values(ascending=False, kind="stable")
    blamed = [str(name) for name in astray.index[astray >= 0.5 * astray.max()][:3]]
    if cliff := _cliff(subject.returns[chosen], wanted):
        return blamed, cliff
    if (follows >= 0.3).any():
        best = subject.called(str(follows.idxmax()))
        return blamed, f"{best} does follow it, but is drowned out by {subject.called(*blamed) or 'the rest'}."
    if len(chosen) >= FEWEST_REVERSED and blamed and follows[blamed[0]] <= -0.9:
        return blamed, f"{subject.called(blamed[0])} runs the opposite way: check its sign, or add the cost it lacks."
    unread = _unread(subject)
    if unread.empty:
        return blamed, "No term follows it, so a term is probably missing, such as a cost."
    costs = joined([f"'{name}'" for name in unread.index], 3)
    return (
        blamed,
        f"No term follows it, so a cost is probably missing. It is worse with more {costs}, which no term reads.",
    )


def jump(subject: Subject, chosen: Ints) -> str:
    """A sentence if the reward gates on the outcome itself, and beyond the gate runs the wrong way."""
    assert subject.outcome is not None
    returns, outcome = subject.returns[chosen], subject.outcome[chosen]
    for edge, includes in _gates(subject):
        if sentence := _past_gate(returns, outcome, outcome >= edge if includes else outcome > edge, number(edge)):
            return sentence
    return ""


def _cliff(returns: Floats, outcome: Floats) -> str:
    """The same for a gate that only the numbers show: all that pass it are paid more than all that don't."""
    order = np.argsort(outcome, kind="stable")
    if len(order) < FEWEST_REVERSED:
        return ""
    at = int(np.diff(returns[order]).argmax())
    low, high = outcome[order[at : at + 2]]
    passes = outcome > low
    if low == high or passes.sum() < FEWEST_REVERSED - 1 or returns[passes].min() <= returns[~passes].max():
        return ""
    return _past_gate(returns, outcome, passes, f"about {number((low + high) / 2, 4)}")


def _past_gate(returns: Floats, outcome: Floats, passes: Flags, edge: str) -> str:
    tau = alignment(returns[passes], outcome[passes]) if 1 < passes.sum() < len(passes) else None
    if tau is None or tau >= -0.3:
        return ""
    before, after = returns[~passes][outcome[~passes].argmax()], returns[passes][outcome[passes].argmin()]
    return (
        f"At {edge} the return jumps from {amount(before)} to {amount(after)}, and above that their alignment is "
        f"{number(round(tau, 2))}: the best policy barely passes. Look for an inverted sign."
    )


def _gates(subject: Subject) -> Iterator[tuple[float, bool]]:
    """Each number that a term compares the outcome with, and whether it belongs to the upper side."""
    for item in walk(subject.parts.values()):
        if item.op in ("lt", "le", "gt", "ge") and subject.spec.program.outcome in item.args:
            for edge in (it for it in item.args if not it.varies):
                yield constant(edge, subject.spec.knobs), (item.op in ("lt", "ge")) == item.args[0].varies


def _follows(table: pd.DataFrame, wanted: Floats) -> pd.Series[float]:
    """Each varying column's rank correlation with `wanted`."""
    ranks = table.round(9).rank().reset_index(drop=True)
    target = pd.Series(wanted).rank()
    return ranks.loc[:, (ranks.nunique() > 1) & (target.nunique() > 1)].corrwith(target).astype(float)


def _unread(subject: Subject) -> pd.Series[float]:
    """The signals that the reward ignores, and whose sums go most against the outcome."""
    assert subject.outcome is not None
    steps, program = subject.steps.thinned(50_000), subject.spec.program
    read = [*program.uses, *(it.data for it in walk([program.outcome] if program.outcome else []) if it.op == "signal")]
    used = {steps.run.find(column.name) for column in read} | set(steps.run.outcomes)
    names = [name for name in steps.run.signals if name not in used][:MOST_SIGNALS]
    columns = {name: np.nan_to_num(np.asarray(steps.numbers(name)), posinf=0, neginf=0) for name in names}
    sums = pd.DataFrame({name: np.add.reduceat(it, steps.starts[:-1]) for name, it in columns.items()})
    follows = _follows(sums, subject.outcome[subject.sampled[steps.episodes]])
    return follows[follows < -0.5].sort_values(kind="stable")
