"""Faults in tier tables. They need only the spec; a run adds the steps that land on them.

A row is known by its index in the table. The index after the last row stands for `otherwise`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from rewards.analysis.audit.finding import Evidence, Fix, Flaw
from rewards.analysis.audit.rules.edges import formula_gaps
from rewards.analysis.audit.steps import MOST_EVIDENCE
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.names import number, row_label, table_label
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.formula.nodes import Node, only, walk
from rewards.core.formula.tiers import MATCHES, TOLERANCE, Stair, staircase
from rewards.core.spec.program import CompiledTerm, otherwise_knob, row_knob, tier_table
from rewards.core.spec.schema import TierRow


def shadowed_tier(subject: Subject) -> Iterator[Flaw]:
    """A tier can never match, because the rows above it match first."""
    for table in _tables(subject):
        for index in _unreached(table.rows):
            row = table.rows[index]
            takers = sorted({stair.row for stair in _stairs(table.rows[: index + 1]) if _overlaps(stair, row)})
            yield table.flaw(
                index,
                f"In {table.label}, {table.row_name(index)} can never match: everything meant for it is taken first by "
                f"{joined([table.row_name(taker) for taker in takers])}, and gets "
                f"{joined([number(table.value(taker)) for taker in takers])} instead of {number(row.value)}.",
                shows_fault=partial(_matches, row),
                remedies=table.reordered,
            )


def non_monotone_tiers(subject: Subject) -> Iterator[Flaw]:
    """A tier table mostly rises with its input, or mostly falls, but one step goes the other way.

    A step outside the input's declared range doesn't count. Nor does a table that is one peak or valley, with two steps
    or more on each side.
    """
    for table in _tables(subject):
        stairs = [stair for stair in table.stairs if stair.low < stair.high]
        rises = np.diff([table.value(stair.row) for stair in stairs])
        directions = np.sign(rises) * (np.abs(rises) > TOLERANCE)
        trend = float(np.sign(directions.sum()))
        turns = np.count_nonzero(np.diff(directions[directions != 0]))
        against_trend = np.flatnonzero(directions * trend < 0)
        if turns == 1 and len(against_trend) > 1:  # a peak or a valley, such as a target range
            continue
        for step in against_trend:
            odd, other, mended_value = _out_of_line(table, stairs, int(step), trend)
            more = "more" if table.value(odd.row) > table.value(other.row) else "less"
            lower = "lower" if other.low < odd.low else "higher"
            yield table.flaw(
                odd.row,
                f"In {table.label}, {table.row_name(odd.row)} gives {number(table.value(odd.row))}, {more} than the "
                f"{number(table.value(other.row))} for the {lower} inputs of {table.row_name(other.row)}. "
                f"The rest of the table {'rises' if trend > 0 else 'falls'} with its input, "
                "so here the worse result is paid more.",
                shows_fault=partial(_inside, odd),
                remedies=[Fix({table.knob(odd.row): mended_value})].copy,
            )


def tier_gap(subject: Subject) -> Iterator[Flaw]:
    """A threshold's own value falls between two tiers, as with `x < 5` and `x > 5`, and is paid unlike either.

    An edge that a row has as its own threshold is no gap.
    """
    yield from formula_gaps(subject)
    for table in _tables(subject):
        for left, point, right in zip(table.stairs, table.stairs[1:], table.stairs[2:], strict=False):
            meant = not table.is_otherwise(point.row) and table.rows[point.row].threshold == point.low
            if point.low < point.high or meant:
                continue
            below, value, above = (table.value(stair.row) for stair in (left, point, right))
            if abs(value - below) <= TOLERANCE or abs(value - above) <= TOLERANCE:
                continue
            yield table.flaw(
                left.row,
                f"In {table.label}, an input of exactly {number(point.low)} falls between "
                f"two rows and gets {number(value)}, against {number(below)} just below it and "
                f"{number(above)} just above. One of the two comparisons should include it.",
                shows_fault=partial(_inside, point),
                remedies=partial(table.gap_closed, left, point),
            )


@dataclass(frozen=True)
class _AuditedTable:
    """One of the subject's tier tables, with its knobs as they stand."""

    subject: Subject
    name: str
    rows: list[TierRow]

    @cached_property
    def lookups(self) -> list[tuple[CompiledTerm, Node]]:
        """Each term that calls the table, with the input."""
        return [
            (term, item.args[0].args[0])
            for term in self.subject.spec.program.terms
            for item in walk([term.when, term.formula])
            if tier_table(item) == self.name
        ]

    @cached_property
    def stairs(self) -> list[Stair]:
        """The stairs that an input can reach, given its declared range."""
        ranges = [self.subject.spec.program.ranges.get(x, (None, None)) for _, x in self.lookups]
        lowest = min((-math.inf if low is None else low for low, _ in ranges), default=-math.inf)
        highest = max((math.inf if high is None else high for _, high in ranges), default=math.inf)
        return [
            stair
            for stair in _stairs(self.rows)
            if (stair.high > lowest and stair.low < highest) or lowest <= stair.low == stair.high <= highest
        ]

    @property
    def label(self) -> str:
        return f"“{table_label(self.subject.spec, self.name)}”"

    def is_otherwise(self, row: int) -> bool:
        return row == len(self.rows)

    def knob(self, row: int) -> str:
        """The knob that holds a row's value."""
        if self.is_otherwise(row):
            return otherwise_knob(self.name)
        return row_knob(self.name, self.rows[row].id, "value")

    def value(self, row: int) -> float:
        return self.subject.spec.knobs[self.knob(row)]

    def row_name(self, row: int) -> str:
        """A row for a sentence, such as 'tier ≥ 2'. Its id is added if another row has the same condition."""
        if self.is_otherwise(row):
            return "“otherwise”"
        labels = [row_label(other) for other in self.rows]
        return f"tier {labels[row]}" + (f" ({self.rows[row].id})" if labels.count(labels[row]) > 1 else "")

    def flaw(
        self, row: int, message: str, shows_fault: Callable[[Floats], Flags], remedies: Callable[[], list[Fix]]
    ) -> Flaw:
        """A flaw about a row. Its evidence is the steps whose inputs `shows_fault` picks out."""
        terms = list(dict.fromkeys(term.name for term, _ in self.lookups))
        about = self.knob(row).removesuffix(".value")
        return Flaw(message, terms, partial(self._steps_where, shows_fault), remedies, about)

    def reordered(self) -> list[Fix]:
        """Move each shadowed row up, to just above the first row that takes in all of it and more."""
        rows = list(self.rows)
        for index in _unreached(self.rows):
            row = self.rows[index]
            above = rows[: rows.index(row)]
            wider = [other for other in above if _covers(other, row) and not _covers(row, other)]
            if wider:
                rows.remove(row)
                rows.insert(rows.index(wider[0]), row)
        return [Fix(order={self.name: [row.id for row in rows]})]

    def gap_closed(self, left: Stair, point: Stair) -> list[Fix]:
        """Give the input `point` the value of the stair `left` of it, or move that stair's threshold just past it."""
        fixes = []
        row_has_only_point = sum(stair.row == point.row for stair in self.stairs) == 1
        if row_has_only_point:
            fixes.append(Fix({self.knob(point.row): self.value(left.row)}))
        if not self.is_otherwise(left.row):
            threshold = row_knob(self.name, self.rows[left.row].id, "threshold")
            fixes.append(Fix({threshold: round(point.low + 1e-6, 12)}))
        return fixes

    def _steps_where(self, shows_fault: Callable[[Floats], Flags]) -> list[Evidence]:
        subject = self.subject
        if not subject.recorded:
            return []
        evidence: list[Evidence] = []
        for term, x in self.lookups:
            active, inputs = subject.steps.elements([term.active, only(term.active, x)], subject.spec.knobs)
            evidence += subject.steps.strongest(((active != 0) & shows_fault(inputs)).any(axis=1))
            if len(evidence) >= MOST_EVIDENCE:
                break
        return list(dict.fromkeys(evidence))[:MOST_EVIDENCE]


def _tables(subject: Subject) -> list[_AuditedTable]:
    return [_AuditedTable(subject, name, subject.spec.rows(name)) for name in subject.spec.model.tiers]


def _stairs(rows: Sequence[TierRow]) -> list[Stair]:
    return staircase([row.op for row in rows], [row.threshold for row in rows])


def _unreached(rows: Sequence[TierRow]) -> list[int]:
    """The indices of the rows that no input lands in."""
    reached = {stair.row for stair in _stairs(rows)}
    return [index for index in range(len(rows)) if index not in reached]


def _covers(wide: TierRow, narrow: TierRow) -> bool:
    """Whether `wide` matches every input that `narrow` does."""
    return 1 in _unreached([wide, narrow])


def _overlaps(stair: Stair, row: TierRow) -> bool:
    """Whether some input of a stair meets the row's condition."""
    everywhere = (stair.low, stair.high) == (-math.inf, math.inf)
    middle = row.threshold if everywhere else stair.low / 2 + stair.high / 2
    return (
        bool(MATCHES[row.op](middle, row.threshold))
        or stair.low < row.threshold < stair.high
        or (row.op == "==" and stair.low <= row.threshold <= stair.high)
    )


def _matches(row: TierRow, inputs: Floats) -> Flags:
    return np.asarray(MATCHES[row.op](inputs, row.threshold))


def _inside(stair: Stair, inputs: Floats) -> Flags:
    """Whether each input is on a stair that is one point, or clear of both ends of a longer one."""
    margin = TOLERANCE if stair.low == stair.high else -TOLERANCE
    return (inputs >= stair.low - margin) & (inputs <= stair.high + margin)


def _out_of_line(table: _AuditedTable, stairs: list[Stair], step: int, trend: float) -> tuple[Stair, Stair, float]:
    """For a wrong step from `stairs[step]` to the next: the stair to change, the other, and a value to change it to.

    The value is midway between the stair's neighbours. The stair is the one whose change leaves fewer wrong steps,
    or else one that is not `otherwise`, or else the one on the right.
    """
    values = [table.value(stair.row) for stair in stairs]
    padded = [values[1], *values, values[-2]]  # a stair at either end has its one neighbour on both sides

    def midway(index: int) -> float:
        return float(f"{(padded[index] + padded[index + 2]) / 2:.6g}")

    def drawbacks(index: int) -> tuple[int, bool]:
        mended = [padded[index], midway(index), padded[index + 2]]
        wrong_steps = sum((after - before) * trend < -TOLERANCE for before, after in pairwise(mended))
        return wrong_steps, table.is_otherwise(stairs[index].row)

    odd, other = sorted([step + 1, step], key=drawbacks)
    return stairs[odd], stairs[other], midway(odd)
