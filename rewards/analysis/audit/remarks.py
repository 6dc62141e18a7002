"""What an audit says beside its findings: what it could not check, the gap to the log, and what is silenced."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from rewards.analysis.audit.engine import RULES, Verdict
from rewards.analysis.audit.intents.directions import unchecked_directions
from rewards.analysis.audit.intents.expectations import filtered_out
from rewards.analysis.audit.log_gap import gap_to_log
from rewards.analysis.audit.reversals import reversals
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.comparing.unscored import UNGRADED, are_probes_ungraded
from rewards.core.errors import counted, did_you_mean
from rewards.core.notes import MATCH, MISSING_VALUES
from rewards.core.scoring.match.in_use import match_under
from rewards.core.scoring.match.own import is_lump
from rewards.core.spec.schema import expected_order

_IN_ONE_LUMP = "The reward is the logged total in one piece, so the rules on terms have little to check."


def limits(subject: Subject) -> list[str]:
    """Sentences on what was not checked, and on `ignore` entries that can't apply."""
    return [*subject.notes, *_unchecked(subject), *_stray_silences(subject)]


def on_the_run(subject: Subject) -> list[str]:
    """The notes on how the run was read and scored, but for those that the audit has its own words for."""
    return [note.text for note in subject.scores.coded_notes if note.code not in (MATCH, MISSING_VALUES)]


def distance_from_log(subject: Subject) -> list[str]:
    """Sentences on how far a reward other than the run's own is from the log: in all, by term, and on which steps.

    That is no finding, since a tuned reward differs on purpose.
    """
    if subject.spec == subject.run.own_spec:
        return []
    match = match_under(subject.scores)
    if match.good or match.level == "unchecked":
        return []
    gap = gap_to_log(subject)
    sentences = [match.sentence]
    if differing := [pair.term for pair in match.differing if pair.term]:
        sentences.append(f"These differ from their logged parts: {subject.called(*differing)}.")
    return [*sentences, gap.sentence] if gap else sentences


def silences(verdicts: Iterable[Verdict]) -> list[str]:
    """For each rule and reason, a sentence on how many findings it silences."""
    counts = Counter((verdict.rule, verdict.silenced.why) for verdict in verdicts if verdict.silenced)
    return [
        f"The spec silences “{rule.title}”: {why} ({counted(count, rule.severity)})"
        for (rule, why), count in counts.items()
    ]


def _unchecked(subject: Subject) -> Iterator[str]:
    if subject.recorded and are_probes_ungraded(subject.scores):
        yield UNGRADED
    model = subject.spec.model
    if subject.recorded and not subject.of_iterations:
        yield from _nothing_to_rank(subject)
        yield from _close_calls(subject.without_probes() or subject)
        yield from _narrowed_expectations(subject)
        if is_lump(subject.spec):
            yield _IN_ONE_LUMP
        yield from unchecked_directions(subject)
        return
    stated = {
        "expectation": len(model.audit.expect),
        "direction": sum(len(term.direction) for term in model.terms.values()),
    }
    if unchecked := joined([counted(count, kind) for kind, count in stated.items() if count]):
        yield f"So the spec's {unchecked} went unchecked."


def _nothing_to_rank(subject: Subject) -> Iterator[str]:
    if len(subject.ranked) < 2:
        yield f"With {counted(len(subject.ranked), 'episode')} to rank, the rules that compare episodes could not run."
    elif subject.outcome is not None:
        outcomes = subject.outcome[subject.ranked]
        if len(np.unique(outcomes[np.isfinite(outcomes)])) < 2:
            yield f"No two episodes differ in {subject.outcome_label}, so returns could not be compared with it."


def _close_calls(subject: Subject) -> Iterator[str]:
    """A lead that may be chance is no finding. But nor does the reward prefer the better policy."""
    if subject.outcome is None or len(known := np.flatnonzero(subject.run.ranked & np.isfinite(subject.outcome))) < 2:
        return
    with np.errstate(all="ignore"):
        worst = next(reversals(subject, known, subject.outcome, by_chance=True), None)
    if worst:
        yield f"{worst.sentence} That lead may be chance, so it is no finding."


def _narrowed_expectations(subject: Subject) -> Iterator[str]:
    for line in subject.spec.model.audit.expect:
        if gone := filtered_out(subject, line):
            left = [name for name in expected_order(line) if name not in gone]
            how = f"checked only among {joined(left)}" if len(left) > 1 else "not checked"
            yield f"The expectation “{line}” was {how}: the filter leaves no episode of {joined(gone)}."


def _stray_silences(subject: Subject) -> Iterator[str]:
    audit = subject.spec.model.audit
    lines = [*audit.expect, *audit.require]
    on_lines = {rule.id for rule in RULES if rule.on_lines}
    for entry in audit.ignore:
        if entry.rule in on_lines and entry.about is not None and entry.about not in lines:
            yield (
                f"The ignore entry about “{entry.about}” silences nothing: expect and require have no such line."
                f"{did_you_mean(entry.about, lines)}"
            )
