"""Edit a spec's [audit] table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rewards.analysis.audit.engine import Verdict
from rewards.core.spec import document
from rewards.core.spec.schema import Audit, Ignored, Key, validate_audit
from rewards.core.spec.spec import Spec


def with_audit(spec: Spec, fields: Mapping[str, Any]) -> Spec:
    """A copy whose [audit] table is `fields`. A list that does not change keeps its comments."""
    wanted = validate_audit(dict(fields)).model_dump(exclude_defaults=True)
    current = spec.model.audit.model_dump(exclude_defaults=True)
    if wanted == current:
        return spec
    edits: dict[Key, Any]
    if current and wanted:
        edits = {("audit", key): wanted.get(key) for key in Audit.model_fields if wanted.get(key) != current.get(key)}
    else:  # the whole table is added or removed
        edits = {("audit",): wanted or None}
    edited = Spec.parse(document.with_values(spec.to_toml(), edits), spec.source, spec.code)
    return replace(edited, unexplained_id=spec.unexplained_id).mute(spec.model.mute)


def expecting(spec: Spec, lines: Sequence[str]) -> Spec:
    """A copy whose expectations are `lines`, such as "careful > reckless", each once."""
    return _with(spec, expect=list(dict.fromkeys(lines)))


def requiring(spec: Spec, lines: Sequence[str]) -> Spec:
    """A copy whose requirements are `lines`, such as "alignment > 0.5", each once."""
    return _with(spec, require=list(dict.fromkeys(lines)))


def silencing(spec: Spec, verdict: Verdict, why: str) -> Spec:
    """A copy that ignores one finding, and as little else as can be."""
    added = [{"rule": verdict.rule.id, **names, "why": why.strip()} for names in _names_to_ignore(verdict)]
    return _with(spec, ignore=[*spec.model.audit.ignore, *added])


def heeding(spec: Spec, entries: Sequence[Ignored]) -> Spec:
    """A copy without some `ignore` entries."""
    return _with(spec, ignore=[entry for entry in spec.model.audit.ignore if entry not in entries])


def _with(spec: Spec, **fields: Any) -> Spec:
    return with_audit(spec, dict(spec.model.audit) | fields)


def _names_to_ignore(verdict: Verdict) -> list[dict[str, str | None]]:
    """The `term` or `about` of each `ignore` entry that it takes to silence a verdict. None silences the whole rule."""
    rule, flaw = verdict.rule, verdict.flaw
    if rule.on_tiers or (flaw.about in flaw.terms and not rule.on_lines):
        return [{"term": flaw.about}]
    if rule.lists_terms:
        return [{"term": term} for term in flaw.terms]
    if flaw.about is not None:
        return [{"about": flaw.about}]
    return [{"term": next(iter(flaw.terms), None)}]
