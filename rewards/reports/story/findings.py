"""The audit's findings, worded for a scene or the report."""

from base64 import b64encode
from dataclasses import dataclass

from rewards.analysis.audit import remarks
from rewards.analysis.audit.engine import verdicts
from rewards.analysis.audit.merging import Cause, causes
from rewards.analysis.audit.subject import Subject
from rewards.analysis.changes import changes
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.views.evidence.pictures import picture
from rewards.views.text import without_flags


@dataclass(frozen=True)
class WordedAudit:
    """An audit as plain texts."""

    cards: list[dict[str, str]]  # a rule, severity, title, message and fix for each cause. The fix may be empty
    pictures: list[str]  # for each card, an image's address, or else nothing
    severities: list[str]  # of each finding; a card may hold several
    silenced: int
    reasons: list[str]  # for that silence


def of(run: Run, spec: Spec) -> WordedAudit:
    """The audit of `spec`. It is cached on the run."""

    def worded() -> WordedAudit:
        subject = Subject(run, spec)
        found = verdicts(subject)
        merged = causes(subject, found)
        severities: list[str] = [verdict.rule.severity for verdict in found if not verdict.silenced]
        pictures = [_address(picture(subject, cause)) for cause in merged]
        cards = [_card(cause, spec) for cause in merged]
        return WordedAudit(cards, pictures, severities, len(found) - len(severities), remarks.silences(found))

    return run.cached(("worded findings", spec), worded, lambda audit: 10_000 * len(audit.cards))


def _card(cause: Cause, spec: Spec) -> dict[str, str]:
    rule = cause.verdicts[0].rule
    message = without_flags(" ".join(finding.message for finding in cause.findings))
    fix = ""
    if cause.fix is not None:
        steps = (f"“{one.what}” from {one.before} to {one.after}" for one in changes(spec, cause.fix.apply(spec)))
        fix = f"A fix: change {'; '.join(steps)}."
    return {"rule": rule.id, "severity": rule.severity, "title": rule.title, "message": message, "fix": fix}


def _address(svg: str | None) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}" if svg else ""
