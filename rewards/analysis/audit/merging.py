"""Put together the findings that have one cause, so that a reader meets each fault once."""

from __future__ import annotations

from dataclasses import dataclass

from rewards.analysis.audit.engine import Verdict, finding_of
from rewards.analysis.audit.finding import Finding, Fix
from rewards.analysis.audit.subject import Subject


@dataclass(frozen=True)
class Cause:
    """Findings with their verdicts, the gravest first, and a fix that ends them all, if there is one."""

    verdicts: list[Verdict]
    findings: list[Finding]
    fix: Fix | None


def causes(subject: Subject, found: list[Verdict], most: int | None = None) -> list[Cause]:
    """The first `most` of the verdicts that are not silenced, by cause.

    Findings have one cause if they are about one term or tier table, and the fix of one of them ends them all.
    """
    unsilenced = [verdict for verdict in found if not verdict.silenced][:most]
    findings = [finding_of(subject, verdict, found) for verdict in unsilenced]
    left = list(range(len(findings)))
    result = []
    while left:
        related = [at for at in left if at == left[0] or _are_related(unsilenced[left[0]], unsilenced[at])]
        members, fix = related[:1], findings[related[0]].fix
        for other in related if len(related) > 1 else ():
            if (other_fix := findings[other].fix) and len(members) < len(related):
                after = subject.under(other_fix.apply(subject.spec))
                ended = [at for at in related if at == other or _is_gone(unsilenced[at], after)]
                if related[0] in ended and len(ended) > len(members):
                    members, fix = ended, other_fix
        result.append(Cause([unsilenced[at] for at in members], [findings[at] for at in members], fix))
        left = [at for at in left if at not in members]
    return result


def _are_related(first: Verdict, second: Verdict) -> bool:
    """A stated intent keeps a card of its own, so that silencing another finding never silences it."""
    if first.rule.on_lines or second.rule.on_lines:
        return False
    if first.rule.on_tiers and second.rule.on_tiers:
        return (first.flaw.about or "").partition(".")[0] == (second.flaw.about or "").partition(".")[0]
    return bool(first.flaw.terms) and list(first.flaw.terms[:1]) == list(second.flaw.terms[:1])


def _is_gone(verdict: Verdict, after: Subject) -> bool:
    return all(flaw.about != verdict.flaw.about for flaw in verdict.rule.flaws(after))
