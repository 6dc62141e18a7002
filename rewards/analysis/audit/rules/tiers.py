"""Faults in tier tables. They need only the spec; a run adds the steps that land on them."""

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
from rewards.core.spec.program import CompiledTerm, otherwise_knob, row_knob
from rewards.core.spec.schema import TierRow


def shadowed_tier(subject: Subject) -> Iterator[Flaw]:
    for table in _tables(subject):
        for index in sorted(_unreached(table.rows)):
            row = table.rows[index]
            takers = sorted({it.row for it in _stairs(table.rows[: index + 1]) if _overlaps(it, row)})
            yield table.flaw(
                index,
                f"{table.name_of(index)} can never match: everything meant for it is taken first by "
                f"{joined([table.short(it) for it in takers])}, and gets "
                f"{joined([number(table.value(it)) for it in takers])} instead of {number(row.value)}.",
                partial(_matches, row),
                table.reordered,
            )


def non_monotone_tiers(subject: Subject) -> Iterator[Flaw]:
    for table in _tables(subject):
        stairs = [it for it in table.stairs if it.low < it.high]
        rises = np.diff([table.value(it.row) for it in stairs])
        moves = np.sign(rises) * (np.abs(rises) > TOLERANCE)
        trend, turns = np.sign(moves.sum()), np.count_nonzero(np.diff(moves[moves != 0]))
        wrong = np.flatnonzero(moves * trend < 0)
        if turns == 1 and len(wrong) > 1:  # a peak or a valley, such as a target range
            continue
        for at in wrong:
            odd, other, value = _out_of_line(table, stairs, int(at), float(trend))
            more = "more" if table.value(odd.row) > table.value(other.row) else "less"
            beside = f"the {'lower' if other.low < odd.low else 'higher'} inputs of {table.short(other.row)}"
            yield table.flaw(
                odd.row,
                f"{table.name_of(odd.row)} gives {number(table.value(odd.row))}, {more} than the "
                f"{number(table.value(other.row))} for {beside}. The rest of the table "
                f"{'rises' if trend > 0 else 'falls'} with its input, so here the worse result is paid more.",
                partial(_inside, odd),
                partial(list, [Fix({table.knob(odd.row): value})]),
            )


def tier_gap(subject: Subject) -> Iterator[Flaw]:
    yield from formula_gaps(subject)
    for table in _tables(subject):
        for left, edge, right in zip(table.stairs, table.stairs[1:], table.stairs[2:], strict=False):
            value, sides = table.value(edge.row), [table.value(it.row) for it in (left, right)]
            meant = edge.row < len(table.rows) and table.rows[edge.row].threshold == edge.low
            if edge.low < edge.high or meant or any(abs(value - it) <= TOLERANCE for it in sides):
                continue
            fixes = [Fix({table.knob(edge.row): sides[0]})] * (sum(it.row == edge.row for it in table.stairs) == 1)
            if left.row < len(table.rows):
                nudged = round(edge.low + 1e-6, 12)
                fixes.append(Fix({row_knob(table.name, table.rows[left.row].id, "threshold"): nudged}))
            yield table.flaw(
                left.row,
                f"In “{table_label(subject.spec, table.name)}”, an input of exactly {number(edge.low)} falls between "
                f"two rows and gets {number(value)}, against {number(sides[0])} just below it and "
                f"{number(sides[1])} just above. One of the two comparisons should include it.",
                partial(_inside, edge),
                partial(list, fixes),
            )


@dataclass(frozen=True)
class _Table:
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
            if item.op == "pick" and item.args[-1].data == otherwise_knob(self.name)
        ]

    @cached_property
    def stairs(self) -> list[Stair]:
        """Those that an input can reach, given its declared range."""
        ranges = [self.subject.spec.program.ranges.get(x, (None, None)) for _, x in self.lookups] or [(None, None)]
        low = min(-math.inf if it is None else it for it, _ in ranges)
        high = max(math.inf if it is None else it for _, it in ranges)
        return [
            it for it in _stairs(self.rows) if (it.high > low and it.low < high) or low <= it.low == it.high <= high
        ]

    def knob(self, row: int) -> str:
        return row_knob(self.name, self.rows[row].id, "value") if row < len(self.rows) else otherwise_knob(self.name)

    def value(self, row: int) -> float:
        return self.subject.spec.knobs[self.knob(row)]

    def short(self, row: int) -> str:
        return f"tier {row_label(self.rows[row])} ({self.rows[row].id})" if row < len(self.rows) else "“otherwise”"

    def name_of(self, row: int) -> str:
        return f"In “{table_label(self.subject.spec, self.name)}”, {self.short(row)}"

    def flaw(self, row: int, message: str, lands: Callable[[Floats], Flags], fixes: Callable[[], list[Fix]]) -> Flaw:
        terms = list(dict.fromkeys(term.name for term, _ in self.lookups))
        return Flaw(message, terms, partial(self.landings, lands), fixes, self.knob(row).removesuffix(".value"))

    def landings(self, lands: Callable[[Floats], Flags]) -> list[Evidence]:
        subject, found = self.subject, list[Evidence]()
        for term, x in self.lookups if subject.recorded else []:
            active, inputs = subject.steps.values([term.active, only(term.active, x)], subject.spec.knobs)
            found += subject.steps.strongest((active != 0) & lands(inputs))
            if len(found) >= MOST_EVIDENCE:
                break
        return list(dict.fromkeys(found))[:MOST_EVIDENCE]

    def reordered(self) -> list[Fix]:
        """Move each shadowed row up, to just above the first row that takes in all of it and more."""
        rows = list(self.rows)
        for row in [self.rows[it] for it in sorted(_unreached(self.rows))]:
            wider = next((at for at, it in enumerate(rows) if _covers(it, row) and not _covers(row, it)), len(rows))
            if wider < rows.index(row):
                rows.insert(wider, rows.pop(rows.index(row)))
        return [Fix(order={self.name: [row.id for row in rows]})]


def _tables(subject: Subject) -> list[_Table]:
    return [_Table(subject, name, subject.spec.rows(name)) for name in subject.spec.model.tiers]


def _stairs(rows: Sequence[TierRow]) -> list[Stair]:
    return staircase([row.op for row in rows], [row.threshold for row in rows])


def _unreached(rows: Sequence[TierRow]) -> set[int]:
    return set(range(len(rows))) - {stair.row for stair in _stairs(rows)}


def _covers(wide: TierRow, narrow: TierRow) -> bool:
    return 1 in _unreached([wide, narrow])


def _overlaps(stair: Stair, row: TierRow) -> bool:
    inside = stair.low / 2 + stair.high / 2 if (stair.low, stair.high) != (-math.inf, math.inf) else row.threshold
    return (
        bool(MATCHES[row.op](inside, row.threshold))
        or stair.low < row.threshold < stair.high
        or (row.op == "==" and stair.low <= row.threshold <= stair.high)
    )


def _matches(row: TierRow, x: Floats) -> Flags:
    return np.asarray(MATCHES[row.op](x, row.threshold))


def _inside(stair: Stair, x: Floats) -> Flags:
    margin = TOLERANCE if stair.low == stair.high else -TOLERANCE
    return (x >= stair.low - margin) & (x <= stair.high + margin)


def _out_of_line(table: _Table, stairs: list[Stair], at: int, trend: float) -> tuple[Stair, Stair, float]:
    """Of the two stairs of a wrong step: the one to change, the other, and a value that fits between its neighbours."""
    values = [table.value(it.row) for it in stairs]
    padded = [values[1], *values, values[-2]]
    options = []
    for odd, other in ((at + 1, at), (at, at + 1)):
        before, after = padded[odd], padded[odd + 2]
        middle = float(f"{(before + after) / 2:.6g}")
        stays_wrong = sum((b - a) * trend < -TOLERANCE for a, b in pairwise([before, middle, after]))
        options.append((stays_wrong, stairs[odd].row == len(table.rows), odd, other, middle))
    *_, odd, other, middle = min(options, key=lambda it: it[:2])
    return stairs[odd], stairs[other], middle
