"""Why a reward does not follow its outcome. `chosen` are always the positions of episodes that have an outcome."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.contents import calls_in, reads_texts
from rewards.analysis.names import amount, number
from rewards.analysis.ranking import alignment
from rewards.core.formula.arrays import Flags, Floats, Ints, constant
from rewards.core.formula.nodes import columns_read, walk
from rewards.core.run.transitions import is_transition

MOST_SIGNALS = 200
FEWEST_REVERSED = 4  # episodes; fewer are often in reverse order by chance
FOLLOWS = 0.3  # the least rank correlation with the outcome of a term that follows it


def cause_of_misalignment(subject: Subject, chosen: Ints) -> tuple[list[str], str]:
    """Up to three terms to blame for the order of the episodes `chosen`, and a sentence on the likeliest cause."""
    assert subject.outcome is not None
    terms = subject.scores.terms.iloc[chosen][subject.terms] / subject.unit
    outcome = subject.outcome[chosen]
    correlations = _rank_correlations(terms, outcome)
    blamed = _most_astray(terms, correlations)
    if sentence := cliff(subject, chosen):
        return blamed, sentence
    if (correlations >= FOLLOWS).any():
        best = subject.called(str(correlations.idxmax()))
        return blamed, f"{best} does follow it, but is drowned out by {subject.called(*blamed) or 'the rest'}."
    if len(chosen) >= FEWEST_REVERSED and blamed and correlations[blamed[0]] <= -0.9:
        return blamed, f"{subject.called(blamed[0])} runs the opposite way: check its sign, or add the cost it lacks."
    unread = _unread_costs(subject)
    if not unread:
        return blamed, "No term follows it, so a term is probably missing, such as a cost."
    costs = joined([f"'{name}'" for name in unread], 3)
    return (
        blamed,
        f"No term follows it, so a cost is probably missing. It is worse with more {costs}, which no term reads.",
    )


def inverted_gate(subject: Subject, chosen: Ints) -> str:
    """A sentence if the reward gates on the outcome itself, and beyond the gate runs the wrong way. Else empty."""
    assert subject.outcome is not None
    returns, outcome = subject.returns[chosen], subject.outcome[chosen]
    for threshold, inclusive in _gates(subject):
        passes = outcome >= threshold if inclusive else outcome > threshold
        if sentence := _reversal_past_gate(subject, returns, outcome, passes, number(threshold)):
            return sentence
    return ""


def _most_astray(terms: pd.DataFrame, correlations: pd.Series[float]) -> list[str]:
    """Of the terms that don't follow the outcome, up to three with the most std · (1 - correlation)."""
    harm = terms[correlations.index].std() * (1 - correlations)
    harm = harm[correlations < FOLLOWS].sort_values(ascending=False, kind="stable")
    return [str(name) for name in harm.index[harm >= 0.5 * harm.max()][:3]]


def cliff(subject: Subject, chosen: Ints) -> str:
    """`inverted_gate` for a gate that only the numbers show: all that pass it are paid more than all that don't."""
    assert subject.outcome is not None
    returns, outcome = subject.returns[chosen], subject.outcome[chosen]
    order = np.argsort(outcome, kind="stable")
    if len(order) < FEWEST_REVERSED:
        return ""
    largest_rise = int(np.diff(returns[order] / subject.unit).round(9).argmax())
    below, above = outcome[order[largest_rise : largest_rise + 2]]
    passes = outcome > below
    if below == above or passes.sum() < FEWEST_REVERSED - 1:
        return ""
    if returns[passes].min() <= returns[~passes].max() + subject.tolerance:
        return ""
    return _reversal_past_gate(subject, returns, outcome, passes, f"about {number((below + above) / 2, 4)}")


def _reversal_past_gate(subject: Subject, returns: Floats, outcome: Floats, passes: Flags, threshold: str) -> str:
    """A sentence if, among the episodes that pass a gate, a better outcome is paid less. Else empty."""
    if not 1 < passes.sum() < len(passes):
        return ""
    tau = alignment(returns[passes] / subject.unit, outcome[passes])
    if tau is None or tau >= -0.3:
        return ""
    just_below = returns[~passes][outcome[~passes].argmax()]
    just_above = returns[passes][outcome[passes].argmin()]
    return (
        f"At {threshold} the return jumps from {amount(just_below)} to {amount(just_above)}, and above that their "
        f"alignment is {number(round(tau, 2))}: the best policy barely passes. Look for an inverted sign."
    )


def _gates(subject: Subject) -> Iterator[tuple[float, bool]]:
    """Each number that a term compares the outcome with, and whether the number itself belongs to the upper side."""
    for item in walk(subject.parts.values()):
        ordering = item.definition.ordering
        if ordering and subject.spec.program.outcome in item.args:
            # It does in `outcome < k` and `outcome >= k`, and with the sides swapped in the other two.
            inclusive = (ordering.less == ordering.strict) == item.args[0].varies
            for side in item.args:
                if not side.varies:
                    yield constant(side, subject.spec.knobs), inclusive


def _rank_correlations(table: pd.DataFrame, outcome: Floats) -> pd.Series[float]:
    """Spearman's correlation of each column that varies with `outcome`. Empty if the outcome does not vary."""
    column_ranks = table.round(9).rank().reset_index(drop=True)
    outcome_ranks = pd.Series(outcome).rank()
    varying = (column_ranks.nunique() > 1) & (outcome_ranks.nunique() > 1)
    return column_ranks.loc[:, varying].corrwith(outcome_ranks).astype(float)


def _unread_costs(subject: Subject) -> list[str]:
    """The signals that the reward ignores and whose sums go against the outcome, the most opposed first."""
    assert subject.outcome is not None
    steps, program = subject.steps.thinned(50_000), subject.spec.program
    columns = [*program.uses, *columns_read(program.outcome)]
    if any(reads_texts(call, steps.run) for call in calls_in(subject.parts.values())):
        return []  # a function of completions is given every column
    read = {name for column in columns for name in steps.run.columns_of(column.name)} | set(steps.run.outcomes)
    # A matrix in an npz file has its elements as columns too.
    lists = read.intersection(steps.run.store.catalog.lists)
    read |= {name for name in steps.run.signals if name.rpartition("_")[0] in lists}
    unread = [name for name in steps.run.signals if name not in read and not is_transition(name)][:MOST_SIGNALS]
    sums = {}
    for name in unread:
        values = np.nan_to_num(np.asarray(steps.numbers(name)), posinf=0, neginf=0)
        sums[name] = np.add.reduceat(values, steps.starts[:-1])
    positions = subject.positions_of(steps)
    correlations = _rank_correlations(pd.DataFrame(sums), subject.outcome[positions])
    return list(correlations[correlations < -0.5].sort_values(kind="stable").index)
