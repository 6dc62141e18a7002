"""Faults of single terms: their sign, and whether they move."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rewards.analysis.audit.finding import Evidence, Fix, Flaw
from rewards.analysis.audit.freezes import Freeze
from rewards.analysis.audit.rules.rests import freezes_by_cause
from rewards.analysis.audit.steps import MOST_EVIDENCE
from rewards.analysis.audit.subject import Subject
from rewards.analysis.contents import reads_texts, runs_on
from rewards.analysis.names import amount, number
from rewards.core.errors import counted
from rewards.core.formula.nodes import LOGGED, node, walk
from rewards.core.run.reduction import Query
from rewards.core.scoring.activity import ROUNDING
from rewards.core.spec.program import CompiledTerm, tier_table
from rewards.core.spec.spec import Spec


def wrong_sign(subject: Subject) -> Iterator[Flaw]:
    """A declared penalty mostly pays, or a declared bonus mostly costs.

    If it never fired, its bounds decide.
    """
    for name in subject.terms:
        kind = subject.spec.model.terms[name].kind
        if kind is None:
            continue
        wrong, verb = (1, "pays") if kind == "penalty" else (-1, "costs")
        weight = subject.weight(name)
        declared = f"{subject.called(name)} is declared a {kind}, but"
        flipped = [Fix({name: -weight})]
        if subject.recorded and name in subject.firing:
            pattern = subject.pattern(name)
            wrong_steps = pattern.pays if wrong > 0 else pattern.costs
            fired = pattern.pays + pattern.costs
            if 2 * wrong_steps > fired:
                yield Flaw(
                    f"{declared} it {verb} on {_some_steps(wrong_steps, fired)} where it is not zero. "
                    f"Its weight is {number(weight)}.",
                    [name],
                    evidence=partial(_largest_with_sign, subject, name, wrong),
                    remedies=flipped.copy,
                    about=name,
                )
        elif _sign_by_bounds(subject.spec, name) * weight * wrong > 0:
            message = f"{declared} with a weight of {number(weight)} it {verb} whenever it is not zero."
            yield Flaw(message, [name], remedies=flipped.copy, about=name)


def dead_term(subject: Subject) -> Iterator[Flaw]:
    """A term has a weight, but is zero throughout the run.

    All such terms are one flaw. Each that the spec silences has a flaw of its own.

    A term that fires in an episode that the filter leaves out is not dead.
    """
    firing = set(subject.firing)
    dead = [name for name in subject.terms if name not in firing]
    if dead and subject.run.where is not None:  # a term that the matches lack may fire in the other episodes
        queries = [Query("count", node("abs", subject.parts[name])) for name in dead]
        sizes = subject.run.reduce(queries, subject.spec.knobs)
        dead = [name for name, size in zip(dead, sizes, strict=True) if not (size > ROUNDING).any()]
    silenced = {entry.term for entry in subject.spec.model.audit.ignore if entry.rule == "dead-term"}
    if reported := [name for name in dead if name not in silenced]:
        yield _never_fire(subject, reported)
    for name in dead:
        if name in silenced:
            yield _never_fire(subject, [name])


def stuck_term(subject: Subject) -> Iterator[Flaw]:
    """A cost on a count of events is never zero, or a term that varied has frozen.

    A length, a text or a rounded measurement counts no events. A freeze is at a value other than zero, for 4 steps or
    more, until the end of an episode or the run. `rests.py` tells the freezes that are no fault.
    """
    compiled = {term.name: term for term in subject.spec.program.terms}
    for name in subject.firing:
        pattern = subject.pattern(name)
        if pattern.floor is not None and _counts_events(subject, compiled[name], pattern.constant):
            least = abs(subject.weight(name)) * pattern.floor
            yield Flaw(
                f"{subject.called(name)} comes in whole amounts like a count, yet it is never zero: it costs at least "
                f"{amount(least)} on each of {counted(subject.step_count, 'step')}. Something may be "
                "counted that can't be avoided, such as an agent touching itself or the ground.",
                [name],
                evidence=partial(_cheapest_steps, subject, name),
                about=name,
            )
            continue
        freezes = freezes_by_cause(subject, name)
        if stale := freezes.get("stale"):
            yield _frozen(
                subject, name, stale, "Other signals go on moving, so a stale value is probably being logged."
            )
        elif unknown := freezes.get("unknown"):
            paid = "paid" if unknown[0].value > 0 else "charged for"
            cause = f"Either standing still is {paid} there, or the signal is not kept up: no other signal tells which."
            yield _frozen(subject, name, unknown, cause)


def _some_steps(some: int, total: int) -> str:
    """'3 of the 5 steps', 'all 5 steps' or 'the 1 step'."""
    steps = counted(total, "step")
    if some < total:
        return f"{some:,} of the {steps}"
    return f"all {steps}" if total > 1 else f"the {steps}"


def _sign_by_bounds(spec: Spec, name: str) -> int:
    """Before the weight: 1 for a term that is never negative, -1 for one never positive, 0 for both or neither."""
    alone = replace(spec.program, terms=tuple(term for term in spec.program.terms if term.name == name))
    low, high = alone.term_bounds(spec.knobs)[name]
    never_negative = low is not None and low >= 0
    never_positive = high is not None and high <= 0
    return int(never_negative) - int(never_positive)


def _largest_with_sign(subject: Subject, name: str, sign: int) -> list[Evidence]:
    """The steps on which a term pays most, or with a `sign` of -1 costs most."""
    if evidence := subject.steps.strongest(sign * subject.paid(name)):
        return evidence
    # In a large run, the steps that the audit reads may have none.
    sums = sign * subject.scores.terms[name].reset_index(drop=True)
    return subject.peaks(sums[(sums > 0) & subject.run.picked].nlargest().index, name)


def _never_fire(subject: Subject, names: list[str]) -> Flaw:
    if len(names) == 1:
        return Flaw(
            f"{subject.called(*names)} is zero throughout this run, so its slider does nothing. "
            "Either what it measures never happened, or its signal is broken.",
            names,
        )
    return Flaw(
        f"{len(names)} terms are zero throughout this run, so their sliders do nothing: "
        f"{subject.called(*names, most=12)}. Either what they measure never happened, or a signal is broken.",
        names,
    )


def _cheapest_steps(subject: Subject, name: str) -> list[Evidence]:
    paid = subject.paid(name)
    return subject.steps.strongest(paid == paid.max())


def _counts_events(subject: Subject, term: CompiledTerm, constant: bool) -> bool:
    """Whether a cost in whole amounts is a count of events.

    An unchanging cost is a charge for time, unless it is a declared penalty on a signal. A length, a running value
    and a rounded one come in whole amounts too, and count no events of the step. Nor does the whole logged reward.
    """
    is_rounded = any(item.op in ("floor", "len") for item in walk([term.formula]))
    if is_rounded or term.formula is LOGGED or runs_on(term.formula) or reads_texts(term.formula, subject.run):
        return False
    declared = subject.spec.model.terms[term.name].kind == "penalty"
    tiered = tier_table(term.formula) is not None
    return term.formula.varies and not tiered and (declared or not constant) and len(subject.steps) >= 3


def _frozen(subject: Subject, name: str, freezes: list[Freeze], cause: str) -> Flaw:
    longest = freezes[0]
    value = abs(subject.weight(name)) * longest.value
    where = subject.steps.run.place(int(subject.steps.rows[longest.place]))
    how_often = f" It freezes in at least {len(freezes):,} episodes." if len(freezes) > 1 else ""
    evidence = [subject.steps.at(freeze.place) for freeze in freezes[:MOST_EVIDENCE]]
    return Flaw(
        f"{subject.called(name)} varied, then froze at {amount(value)} for the last "
        f"{counted(longest.steps, 'step')}, from {where}.{how_often} {cause}",
        [name],
        evidence=evidence.copy,
        about=name,
    )
