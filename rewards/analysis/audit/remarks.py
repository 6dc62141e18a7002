"""What an audit says beside its findings: what it could not check, the gap to the log, and what is silenced."""

from collections import Counter
from collections.abc import Iterable

from rewards.analysis.audit.engine import Verdict
from rewards.analysis.audit.intents.directions import unchecked_directions
from rewards.analysis.audit.intents.expectations import is_filtered_out
from rewards.analysis.audit.log_gap import gap_to_log
from rewards.analysis.audit.subject import Subject, joined
from rewards.core.errors import counted
from rewards.core.scoring.match.in_use import match_under
from rewards.core.scoring.match.own import is_lump

_IN_ONE_LUMP = "The reward is the logged total in one piece, so the rules on terms have little to check."


def limits(subject: Subject) -> list[str]:
    """Sentences on what was not checked."""
    model = subject.spec.model
    stated = {
        "expectation": len(model.audit.expect),
        "direction": sum(len(term.direction) for term in model.terms.values()),
        "requirement": 0 if subject.recorded else len(model.audit.require),
    }
    if subject.recorded and not subject.of_iterations:
        in_part = [line for line in model.audit.expect if subject.run.where and is_filtered_out(subject, line)]
        narrowed = [f"The filter leaves out a policy of “{line}”, which was checked without it." for line in in_part]
        lump = [_IN_ONE_LUMP] if is_lump(subject.spec) else []
        return [*subject.notes, *narrowed, *lump, *unchecked_directions(subject)]
    unchecked = joined([counted(count, kind) for kind, count in stated.items() if count])
    return [*subject.notes, f"So the spec's {unchecked} went unchecked."] if unchecked else subject.notes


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
        f"The spec silences {rule.id}: {why} ({counted(count, rule.severity)})" for (rule, why), count in counts.items()
    ]
