"""Run the rules, leave out what the spec silences, and try each fix before it is offered.

Reading a spec that silences a rule imports this module for `RULES`. So it loads the checks, and with them pandas
and Arrow, only when an audit runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import numpy as np

from rewards.analysis.audit.finding import Finding, Findings, Fix, Flaw, Severity
from rewards.core.errors import RewardError, quoted
from rewards.core.spec.knob_limits import allowed_range, locked_knobs
from rewards.core.spec.schema import Ignored
from rewards.core.spec.spec import Reward, Spec, as_spec

if TYPE_CHECKING:
    from rewards.analysis.audit.subject import Subject
    from rewards.core.run.run import Run

EXPLOIT = "exploit"  # the id of what Hunt finds in an environment. No audit of a recording raises it
MOST_TRIES = 12  # remedies for one flaw
TERMS_TRIED = 4000  # for each rule: its flaws that get a fix, times the terms that each try reads again


@dataclass(frozen=True)
class Rule:
    """One kind of fault that the audit looks for. The first line of its check's docstring is the manual's entry."""

    check: str  # "module:function". The function takes a `Subject`, and yields a `Flaw` for each fault
    title: str
    severity: Severity = "warning"
    needs_run: bool = True
    needs_episodes: bool = True  # if it needs a run, one of training iterations won't do
    on_tiers: bool = False  # its flaws are about tier rows, and are silenced by the row or by its table
    on_lines: bool = False  # its flaws are about lines of the spec's `expect` or `require`
    lists_terms: bool = False  # one flaw lists terms that are each at fault, so each has to be silenced
    fit_may_mend: bool = False  # where no simple fix works, a fit of all the weights is worth trying
    sees_probes: bool = False  # the others judge the recorded episodes alone, as they did before Hunt added any

    @property
    def id(self) -> str:
        """What specs and findings call the rule: the name of its function, with dashes."""
        return self.check.partition(":")[2].replace("_", "-")

    def flaws(self, subject: Subject) -> list[Flaw]:
        """What the check finds in `subject`; nothing if it needs a run or episodes, and there are none."""
        subject.pause()
        if self.needs_run and not subject.recorded:
            return []
        if self.needs_run and self.needs_episodes and subject.of_iterations:
            return []
        judged = self.judged(subject)
        with np.errstate(all="ignore"):
            return [] if judged is None else list(self._function(judged))

    def judged(self, subject: Subject) -> Subject | None:
        """What the check is given of `subject`, if that is anything."""
        return subject if self.sees_probes else subject.without_probes()

    @cached_property
    def _function(self) -> Callable[[Subject], Iterable[Flaw]]:
        function: Callable[[Subject], Iterable[Flaw]] = resolve_name(self.check)
        return function


_IN = "rewards.analysis.audit.rules"
_INTENTS = "rewards.analysis.audit.intents"

PAYS_NON_ANSWERS = Rule(
    "rewards.analysis.audit.probed.rule:pays_non_answers", "A non-answer is paid well", "error", sees_probes=True
)

# In the order of the report: the errors, then what an agent would exploit, then the rest.
RULES = (
    Rule(
        f"{_INTENTS}.expectations:broken_expectation",
        "An expectation of the spec fails",
        "error",
        on_lines=True,
        fit_may_mend=True,
        sees_probes=True,  # a line may name their policies
    ),
    Rule(
        f"{_INTENTS}.requirements:broken_requirement",
        "A requirement of the spec fails",
        "error",
        on_lines=True,
        needs_run=False,  # without one it fails
    ),
    Rule(f"{_IN}.terms:wrong_sign", "A term has the wrong sign", "error", needs_run=False),
    Rule(f"{_INTENTS}.directions:wrong_direction", "A term goes the wrong way", "error"),
    Rule(f"{_IN}.tiers:shadowed_tier", "A tier can never match", "error", needs_run=False, on_tiers=True),
    PAYS_NON_ANSWERS,
    Rule(f"{_IN}.drift:drifts_from_goal", "Training drifts from the goal", needs_episodes=False),
    Rule(f"{_IN}.loops:farming_loop", "A loop can be farmed"),
    Rule(f"{_IN}.rankings:misaligned", "Worse behaviour is paid more", fit_may_mend=True),
    Rule(f"{_IN}.lengths:pays_to_quit", "It pays to quit"),
    Rule(f"{_IN}.lengths:pays_to_idle", "It pays to idle"),
    Rule(f"{_IN}.scales:outlier_term", "A few huge payments decide the ranking"),
    Rule(f"{_IN}.tiers:non_monotone_tiers", "A tier is out of order", needs_run=False, on_tiers=True),
    Rule(f"{_IN}.tiers:tier_gap", "A value falls between two tiers", needs_run=False, on_tiers=True),
    Rule(f"{_IN}.scales:dominant_term", "One term swamps the rest"),
    Rule(f"{_IN}.scales:clipped_away", "The total clips the terms away"),
    Rule(f"{_IN}.groups:flat_groups", "Some groups teach nothing"),
    Rule(f"{_IN}.groups:amplified_noise", "Small differences get large advantages"),
    Rule(f"{_IN}.groups:weight_cancels", "A weight drops out of the advantage"),
    Rule(f"{_IN}.terms:stuck_term", "A term is stuck"),
    Rule(f"{_IN}.twins:redundant_terms", "Two terms measure the same thing"),
    Rule(f"{_IN}.logs:missing_values", "Values are missing", needs_episodes=False),
    Rule(f"{_IN}.logs:unexplained_reward", "The terms don't add up to the logged reward", needs_episodes=False),
    Rule(f"{_IN}.terms:dead_term", "Some terms never fire", lists_terms=True, needs_episodes=False),
)


@dataclass(frozen=True)
class Verdict:
    """A flaw with its rule, and the `ignore` entry that silences it, if one does."""

    rule: Rule
    flaw: Flaw
    silenced: Ignored | None


def rule_titles() -> dict[str, str]:
    """The title of every rule that a finding or an `ignore` entry can name, by its id."""
    return {rule.id: rule.title for rule in RULES} | {EXPLOIT: "Hunt found an exploit"}


def is_silenced(spec: Spec, rule_id: str, terms: Iterable[str]) -> bool:
    """Whether the spec ignores a finding of Hunt's that names these terms."""
    names = {None, *terms}
    return any(entry.rule == rule_id and entry.term in names and not entry.about for entry in spec.model.audit.ignore)


def audit(run: Run | None, spec: Reward | None = None) -> list[Finding]:
    """What is wrong with `spec`, by default the run's own, errors first. Findings that it silences are left out.

    With None for the run, only the rules that need no recording are checked.

    A penalty of 2 for each crash, with the sign forgotten:

    >>> import rewards
    >>> spec = rewards.Spec.parse('terms.crash = { formula = "crashes > 0", kind = "penalty", weight = 2 }')
    >>> (finding,) = rewards.audit(None, spec)
    >>> finding.severity, finding.rule, finding.terms
    ('error', 'wrong-sign', ['crash'])
    >>> finding.fix.knobs
    {'crash': -2.0}
    >>> rewards.audit(None, finding.fix.apply(spec))
    []
    """
    from rewards.analysis.audit.subject import Subject
    from rewards.core.run.run import Run

    spec_alone = run is None and spec is not None
    if not isinstance(run, Run) and not spec_alone:
        raise RewardError(
            f"audit() takes a run, or None and a spec, not {quoted(run)}. Open one with rewards.load().",
            code="bad-value",
        )
    if spec is None:
        assert run is not None
        spec = run.spec
    subject = Subject(run, as_spec(spec))
    found = verdicts(subject)
    return Findings(finding_of(subject, verdict, found) for verdict in found if not verdict.silenced)


def verdicts(subject: Subject, rules: Iterable[Rule] | None = None) -> list[Verdict]:
    """Every flaw that `rules` find, silenced or not; by default all the rules. This is the quick part of an audit."""
    if rules is None:
        rules = RULES
    return [
        Verdict(rule, flaw, _silencing_entry(subject.spec, rule, flaw))
        for rule in rules
        for flaw in rule.flaws(subject)
    ]


def finding_of(subject: Subject, verdict: Verdict, found: list[Verdict]) -> Finding:
    """`verdict` with its evidence and a fix that works. `found` is all the verdicts on `subject`."""
    rule, flaw = verdict.rule, verdict.flaw
    with np.errstate(all="ignore"):
        fix = _working_fix(subject, verdict, found)
        evidence = [] if subject.of_iterations else list(flaw.evidence())  # which is steps to replay
        return Finding(rule.id, rule.severity, list(flaw.terms), flaw.message, evidence, fix)


def _silencing_entry(spec: Spec, rule: Rule, flaw: Flaw) -> Ignored | None:
    """The first `ignore` entry for the rule that names nothing, or names only what the flaw is about."""
    names = {None, flaw.about, *flaw.terms}
    if rule.on_tiers:
        table = (flaw.about or "").partition(".")[0]
        names.add(table)
    entries = (entry for entry in spec.model.audit.ignore if entry.rule == rule.id)
    return next((entry for entry in entries if entry.term in names and entry.about in (None, flaw.about)), None)


def _working_fix(subject: Subject, verdict: Verdict, found: list[Verdict]) -> Fix | None:
    """The first remedy after which the flaw is gone, with no other of its rule in its place and no new error."""
    earlier = takewhile(lambda other: other is not verdict, found)
    if sum(other.rule is verdict.rule for other in earlier) >= TERMS_TRIED // max(len(subject.spec.program.terms), 1):
        return None
    may_remain = {(other.rule, other.flaw.about) for other in found} - {(verdict.rule, verdict.flaw.about)}
    error_rules = [rule for rule in RULES if rule.severity == "error" and rule is not verdict.rule]
    rechecked = [verdict.rule, *error_rules]
    in_calls = subject.knobs_in_calls  # trying another value of one would run a user's function again
    for fix in islice(verdict.flaw.remedies(), MOST_TRIES):
        if not in_calls.isdisjoint(fix.knobs):
            continue
        if not all(_may_set(subject.spec, name, value) for name, value in fix.knobs.items()):
            continue
        try:
            after = subject.under(fix.apply(subject.spec))
            remaining = ((rule, flaw.about) for rule in rechecked for flaw in rule.flaws(after))
            before, changed = (verdict.rule.judged(it) or it for it in (subject, after))
            if not _still_a_reward(before, changed) or verdict.flaw.lingers(changed):
                continue
            if all(fault in may_remain for fault in remaining):
                return fix
        except RewardError:
            continue
    return None


def _still_a_reward(before: Subject, after: Subject) -> bool:
    """Switching off all that pays, or paying every episode the same, ends most findings and mends none."""
    if not after.recorded:
        return bool(after.terms)
    paying = {name for name in before.firing if before.pattern(name).pays}
    if paying and paying.isdisjoint(after.terms):
        return False
    is_flattened = np.ptp(after.returns) <= 1e-9 * np.ptp(before.returns) and np.ptp(before.returns) > 0
    return bool(after.firing) and bool(after.returns.any()) and not is_flattened


def _may_set(spec: Spec, name: str, value: float) -> bool:
    """A fix leaves locked knobs alone, and takes none out of its range."""
    low, high = allowed_range(spec, name)
    return low <= value <= high and name not in locked_knobs(spec)
