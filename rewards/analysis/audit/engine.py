"""Run the rules, leave out what the spec silences, and try each fix before it is offered."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rewards.analysis.audit.finding import Finding, Fix, Flaw, Severity
from rewards.analysis.audit.rules import groups, lengths, logs, loops, rankings, scales, terms, tiers, twins
from rewards.analysis.audit.subject import Subject
from rewards.core.errors import RewardError, quoted
from rewards.core.run.run import Run
from rewards.core.spec.schema import Ignored
from rewards.core.spec.spec import Spec

MOST_TRIES = 12  # remedies for one flaw


@dataclass(frozen=True)
class Rule:
    check: Callable[[Subject], Iterable[Flaw]]
    title: str
    severity: Severity = "warning"
    needs_run: bool = True

    @property
    def id(self) -> str:
        return self.check.__name__.replace("_", "-")

    @property
    def on_tiers(self) -> bool:
        return self.check.__module__ == tiers.__name__

    def flaws(self, subject: Subject) -> list[Flaw]:
        subject.pause()
        with np.errstate(all="ignore"):
            return list(self.check(subject)) if subject.recorded or not self.needs_run else []


# In the order of the report: the errors, then what an agent would exploit, then the rest.
RULES = (
    Rule(rankings.broken_expectation, "An expectation of the spec fails", "error"),
    Rule(terms.wrong_sign, "A term has the wrong sign", "error", needs_run=False),
    Rule(tiers.shadowed_tier, "A tier can never match", "error", needs_run=False),
    Rule(loops.farming_loop, "A loop can be farmed"),
    Rule(rankings.misaligned, "Worse behaviour is paid more"),
    Rule(lengths.pays_to_quit, "It pays to quit"),
    Rule(lengths.pays_to_idle, "It pays to idle"),
    Rule(scales.outlier_term, "A few huge payments decide the ranking"),
    Rule(tiers.non_monotone_tiers, "A tier is out of order", needs_run=False),
    Rule(tiers.tier_gap, "A value falls between two tiers", needs_run=False),
    Rule(scales.dominant_term, "One term swamps the rest"),
    Rule(scales.clipped_away, "The total clips the terms away"),
    Rule(groups.flat_groups, "Some groups teach nothing"),
    Rule(groups.weight_cancels, "A weight drops out of the advantage"),
    Rule(terms.stuck_term, "A term is stuck"),
    Rule(twins.redundant_terms, "Two terms measure the same thing"),
    Rule(logs.missing_values, "Values are missing"),
    Rule(logs.unexplained_reward, "The terms don't add up to the logged reward"),
    Rule(terms.dead_term, "Some terms never fire"),
)


@dataclass(frozen=True)
class Verdict:
    """A flaw with its rule, and the `ignore` entry that silences it, if one does."""

    rule: Rule
    flaw: Flaw
    silenced: Ignored | None


def audit(run: Run | None, spec: Spec | str | None = None) -> list[Finding]:
    """What is wrong with `spec`, by default the run's own, errors first. Findings that it silences are left out.

    With None for the run, only the rules that need no recording are checked.
    """
    if not isinstance(run, Run) and (run is not None or spec is None):
        raise RewardError(f"audit() takes a run, or None and a spec, not {quoted(run)}. Open one with rewards.load().")
    if spec is None:
        assert run is not None
        spec = run.spec
    subject = Subject(run, spec if isinstance(spec, Spec) else Spec.load(spec))
    found = verdicts(subject)
    return [finding_of(subject, it, found) for it in found if not it.silenced]


def verdicts(subject: Subject, rules: Iterable[Rule] = RULES) -> list[Verdict]:
    """Every flaw, silenced or not. This is the quick part of an audit."""
    ignored = subject.spec.model.audit.ignore
    return [
        Verdict(rule, flaw, next((it for it in ignored if _silences(it, rule, flaw)), None))
        for rule in rules
        for flaw in rule.flaws(subject)
    ]


def finding_of(subject: Subject, verdict: Verdict, found: list[Verdict]) -> Finding:
    """`verdict` with its evidence and a fix that works. `found` is all the verdicts on `subject`."""
    rule, flaw = verdict.rule, verdict.flaw
    with np.errstate(all="ignore"):
        fix = next(_working(subject, verdict, found), None)
        return Finding(rule.id, rule.severity, list(flaw.terms), flaw.message, list(flaw.evidence()), fix)


def _silences(entry: Ignored, rule: Rule, flaw: Flaw) -> bool:
    table = (flaw.about or "").partition(".")[0] if rule.on_tiers else None
    return entry.rule == rule.id and entry.term in (None, flaw.about, table, *flaw.terms)


def _working(subject: Subject, verdict: Verdict, found: list[Verdict]) -> Iterator[Fix]:
    """The remedies after which the flaw is gone, with no other of its rule in its place and no new error."""
    known = {(it.rule, it.flaw.about) for it in found} - {(verdict.rule, verdict.flaw.about)}
    errors = [it for it in RULES if it.severity == "error" and it is not verdict.rule]
    for fix in islice(verdict.flaw.remedies(), MOST_TRIES):
        if not all(_may_set(subject.spec, name, value) for name, value in fix.knobs.items()):
            continue
        try:
            after = subject.under(fix.apply(subject.spec))
            left = (flaw for rule in (verdict.rule, *errors) for flaw in verdicts(after, [rule]))
            if after.terms and all((it.rule, it.flaw.about) in known for it in left):
                yield fix
        except RewardError:
            continue


def _may_set(spec: Spec, name: str, value: float) -> bool:
    """A fix leaves locked knobs alone, and takes none out of its range."""
    entry = spec.model.terms.get(name) or spec.model.params.get(name)
    if entry is None:
        return True
    now = spec.knobs[name]
    low, high = -np.inf if entry.min is None else entry.min, np.inf if entry.max is None else entry.max
    return not entry.locked and min(low, now) <= value <= max(high, now)
