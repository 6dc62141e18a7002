"""The audit's findings, worded for a scene or the report."""

from rewards.analysis.audit import Finding, audit
from rewards.analysis.audit.engine import RULES
from rewards.analysis.changes import changes
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec

_TITLES = {rule.id: rule.title for rule in RULES}


def of(run: Run, spec: Spec) -> list[dict[str, str]]:
    """Each finding's rule, severity, title, message and fix, as plain texts. The fix is empty if there is none."""

    def worded() -> list[dict[str, str]]:
        return [
            {
                "rule": finding.rule,
                "severity": finding.severity,
                "title": _TITLES[finding.rule],
                "message": finding.message,
                "fix": _fix(finding, spec),
            }
            for finding in audit(run, spec)
        ]

    return run.cached(("worded findings", spec), worded, lambda found: 1000 * len(found))


def _fix(finding: Finding, spec: Spec) -> str:
    if finding.fix is None:
        return ""
    fixed = finding.fix.apply(spec)
    steps = [f"“{change.what}” from {change.before} to {change.after}" for change in changes(spec, fixed)]
    return f"A fix: change {'; '.join(steps)}."
