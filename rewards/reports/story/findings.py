"""The audit's findings, worded for a scene or the report."""

from rewards.analysis.audit import Finding, audit
from rewards.analysis.audit.engine import RULES
from rewards.analysis.changes import changes
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec

_TITLES = {rule.id: rule.title for rule in RULES}


def of(run: Run, spec: Spec) -> list[dict[str, str]]:
    def worded() -> list[dict[str, str]]:
        return [
            {
                "rule": it.rule,
                "severity": it.severity,
                "title": _TITLES[it.rule],
                "message": it.message,
                "fix": _fix(it, spec),
            }
            for it in audit(run, spec)
        ]

    return run.cached(("worded findings", spec), worded, lambda found: 1000 * len(found))


def _fix(finding: Finding, spec: Spec) -> str:
    if finding.fix is None:
        return ""
    steps = [f"“{it.what}” from {it.before} to {it.after}" for it in changes(spec, finding.fix.apply(spec))]
    return f"A fix: change {'; '.join(steps)}."
