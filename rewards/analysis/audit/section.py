"""Edit a spec's [audit] table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rewards.analysis.audit.engine import Verdict
from rewards.core.spec import document
from rewards.core.spec.schema import Audit, Ignored, Key, validate_audit
from rewards.core.spec.spec import Spec


def with_audit(spec: Spec, fields: Mapping[str, Any]) -> Spec:
    """A copy whose `expect` and `ignore` are these. The one that does not change keeps its comments."""
    wanted = validate_audit(dict(fields)).model_dump(exclude_defaults=True)
    had = spec.model.audit.model_dump(exclude_defaults=True)
    if wanted == had:
        return spec
    edits: dict[Key, Any] = {("audit",): wanted or None}
    if had and wanted:
        edits = {("audit", key): wanted.get(key) for key in Audit.model_fields if wanted.get(key) != had.get(key)}
    edited = Spec.parse(document.with_values(spec.to_toml(), edits), spec.source)
    return replace(edited, unexplained_id=spec.unexplained_id).mute(spec.model.mute)


def expecting(spec: Spec, lines: Sequence[str]) -> Spec:
    return with_audit(spec, {"expect": list(dict.fromkeys(lines)), "ignore": spec.model.audit.ignore})


def silencing(spec: Spec, verdict: Verdict, why: str) -> Spec:
    """A copy that ignores one finding, and as little else as can be."""
    rule, flaw = verdict.rule, verdict.flaw
    terms: Sequence[str | None] = flaw.terms if rule.id == "dead-term" else flaw.terms[:1] or [None]
    if rule.on_tiers or flaw.about in flaw.terms:
        terms = [flaw.about]
    added = [{"rule": rule.id, "term": term, "why": why.strip()} for term in terms]
    return with_audit(spec, {"expect": spec.model.audit.expect, "ignore": [*spec.model.audit.ignore, *added]})


def heeding(spec: Spec, entries: Sequence[Ignored]) -> Spec:
    """A copy without some `ignore` entries."""
    kept = [it for it in spec.model.audit.ignore if it not in entries]
    return with_audit(spec, {"expect": spec.model.audit.expect, "ignore": kept})
