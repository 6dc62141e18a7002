"""Faults of single terms: their sign, and whether they move."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rewards.analysis.audit.finding import Evidence, Fix, Flaw
from rewards.analysis.audit.patterns import Freeze
from rewards.analysis.audit.steps import MOST_EVIDENCE
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount, number
from rewards.core.errors import counted
from rewards.core.formula.bounds import term_bounds
from rewards.core.formula.nodes import walk
from rewards.core.spec.program import CompiledTerm
from rewards.core.spec.spec import Spec


def wrong_sign(subject: Subject) -> Iterator[Flaw]:
    """With no steps on which the term fired, its bounds decide."""
    spec = subject.spec
    for name in subject.terms:
        if (kind := spec.model.terms[name].kind) is None:
            continue
        sign, verb = (1, "pays") if kind == "penalty" else (-1, "costs")
        start, weight = f"{subject.called(name)} is declared a {kind}, but", subject.weight(name)
        flip = [Fix({name: -weight})].copy
        if subject.recorded and name in subject.live:
            pattern = subject.pattern(name)
            wrong, fired = pattern.pays if sign > 0 else pattern.costs, pattern.pays + pattern.costs
            if 2 * wrong > fired:
                share = f"{wrong:,} of the" if wrong < fired else "all" if fired > 1 else "the"
                message = (
                    f"{start} it {verb} on {share} {counted(fired, 'step')} where it is not zero. "
                    f"Its weight is {number(weight)}."
                )
                yield Flaw(message, [name], partial(_largest, subject, name, sign), flip, name)
        elif _sign_of(spec, name) * weight * sign > 0:
            message = f"{start} with a weight of {number(weight)} it {verb} whenever it is not zero."
            yield Flaw(message, [name], remedies=flip, about=name)


def dead_term(subject: Subject) -> Iterator[Flaw]:
    """One flaw for the terms that the spec silences, each, and one for all the others."""
    live = set(subject.live)
    dead = [name for name in subject.terms if name not in live]
    silenced = {it.term for it in subject.spec.model.audit.ignore if it.rule == "dead-term"}
    for names in [[it for it in dead if it not in silenced], *([it] for it in dead if it in silenced)]:
        if len(names) == 1:
            yield Flaw(
                f"{subject.called(*names)} is zero throughout this run, so its slider does nothing. "
                "Either what it measures never happened, or its signal is broken.",
                names,
            )
        elif names:
            yield Flaw(
                f"{len(names)} terms are zero throughout this run, so their sliders do nothing: "
                f"{subject.called(*names, most=12)}. Either what they measure never happened, or a signal is broken.",
                names,
            )


def stuck_term(subject: Subject) -> Iterator[Flaw]:
    compiled = {term.name: term for term in subject.spec.program.terms}
    for name in subject.live:
        pattern, size = subject.pattern(name), abs(subject.weight(name))
        if pattern.floor is not None and _counts_events(subject, compiled[name], pattern.constant):
            message = (
                f"{subject.called(name)} counts events, yet it is never zero: it costs at least "
                f"{amount(size * pattern.floor)} on each of {counted(subject.step_count, 'step')}. Something is "
                "counted that can't be avoided, such as an agent touching itself or the ground."
            )
            yield Flaw(message, [name], partial(_cheapest, subject, name), about=name)
        elif freezes := [it for it in pattern.freezes if _is_stale(subject, name, it)]:
            longest = max(freezes, key=lambda it: it.steps)
            where = subject.steps.run.place(int(subject.steps.rows[longest.place]))
            also = f" It freezes in {len(freezes):,} episodes." * (len(freezes) > 1)
            message = (
                f"{subject.called(name)} varied, then froze at {amount(size * longest.value)} for the last "
                f"{counted(longest.steps, 'step')}, from {where}.{also} A stale value is probably being logged."
            )
            shown = [subject.steps.at(it.place) for it in dict.fromkeys([longest, *freezes[:MOST_EVIDENCE]])]
            yield Flaw(message, [name], partial(list, shown[:MOST_EVIDENCE]), about=name)


def _sign_of(spec: Spec, name: str) -> int:
    """1 for a term that is never negative, -1 for one never positive, and 0 if it can be both or is neither."""
    alone = replace(spec.program, terms=tuple(it for it in spec.program.terms if it.name == name))
    low, high = term_bounds(alone, spec.knobs)[name]
    return int(low is not None and low >= 0) - int(high is not None and high <= 0)


def _largest(subject: Subject, name: str, sign: int) -> list[Evidence]:
    """In a large run, the steps that the audit reads may have none."""
    sums = sign * subject.scores.terms[name].reset_index(drop=True)
    return subject.steps.strongest(sign * subject.paid(name)) or subject.peaks(sums[sums > 0].nlargest().index, name)


def _cheapest(subject: Subject, name: str) -> list[Evidence]:
    paid = subject.paid(name)
    return subject.steps.strongest(paid == paid.max())


def _counts_events(subject: Subject, term: CompiledTerm, constant: bool) -> bool:
    """An unchanging cost is a charge for time, unless it is a declared penalty on a signal."""
    declared = subject.spec.model.terms[term.name].kind == "penalty"
    tiered = term.formula.op == "pick"
    return term.formula.varies and not tiered and (declared or not constant) and len(subject.steps) >= 3


def _is_stale(subject: Subject, name: str, freeze: Freeze) -> bool:
    """Not if the formula has reached its cap, nor if the other terms stopped too, as when the agent comes to rest."""
    if freeze.extreme and any(it.op in ("min", "max", "clip", "tanh", "pick") for it in walk([subject.parts[name]])):
        return False
    others = [it for it in subject.live if it != name and not subject.pattern(it).constant]
    resting = [it for it in others if any(abs(f.place - freeze.place) <= 2 for f in subject.pattern(it).freezes)]
    return not resting or len(resting) < len(others) / 2
