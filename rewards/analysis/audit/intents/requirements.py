"""Conditions that the spec requires of the run's figures."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.log_gap import gap_to_log, gap_to_running_total
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.names import number
from rewards.analysis.ranking import NEARLY_PERFECT, alignment, alignment_ceiling
from rewards.analysis.shares import shares
from rewards.core.errors import RewardError, suggest
from rewards.core.scoring.match.in_use import match_under
from rewards.core.spec.requirements import Figure, requirement

_FACTORS = (0.5, 2, 0.25, 4, 0.1, 10, 0.03, 30, 0.01, 100)  # by which a fix tries scaling a share's terms


def broken_requirement(subject: Subject) -> Iterator[Flaw]:
    """A line of the spec's `require` fails.

    So does one that can't be checked, or a gate would pass unseen.
    """
    for line in subject.spec.model.audit.require:
        try:
            yield from _broken(subject, line)
        except RewardError as error:
            yield Flaw(f"The requirement “{line}” can't be checked: {error}", about=line)


def _broken(subject: Subject, line: str) -> Iterator[Flaw]:
    if not subject.recorded:
        raise RewardError("there is no run. Name one beside the spec.", code="missing-data")
    condition = requirement(line)
    if condition is None:
        yield from _differs_from_log(subject, line)
        return
    values = {figure: _value(subject, figure) for figure in condition.figures}
    if not condition.holds(values):
        facts = joined([_in_words(subject, figure, value) for figure, value in values.items()])
        terms = [term for figure in values if figure.kind == "share" for term in _terms_of(subject, figure.name)]
        remedies = partial(subject.scaled, terms, _FACTORS)
        yield Flaw(f"The requirement “{line}” fails: {facts}.", terms, remedies=remedies, about=line)


def _differs_from_log(subject: Subject, line: str) -> Iterator[Flaw]:
    match = match_under(subject.scores)
    if match.level == "unchecked":
        raise RewardError("the log has no total reward to compare this one with.", code="missing-data")
    gap = gap_to_running_total(subject) if match.good else gap_to_log(subject)
    if match.good and gap is None:
        return
    sentences = [] if match.good else [note.text for note in match.notes[: 1 + min(len(match.differing), 6)]]
    terms = [pair.term for pair in match.differing if pair.term]
    if gap is not None:
        sentences.append(gap.sentence)
        terms = terms or gap.terms
    evidence = gap.evidence if gap else []
    yield Flaw(f"The requirement “{line}” fails. {' '.join(sentences)}", terms, lambda: evidence, about=line)


def _value(subject: Subject, figure: Figure) -> float:
    """Rounded, so that a share of exactly a half is not a little more at another scale."""
    return round(_alignment(subject) if figure.kind == "alignment" else _share(subject, figure.name), 12)


def _alignment(subject: Subject) -> float:
    if subject.of_iterations:
        raise RewardError("an alignment needs episodes, and the rows are training iterations.", code="missing-data")
    if subject.outcome is None:
        raise RewardError("there is no outcome. Name one with --read outcome=COLUMN.", code="missing-data")
    tau = alignment(subject.returns[subject.ranked], subject.outcome[subject.ranked])
    if tau is None:
        raise RewardError("the finished episodes all have one return, or all one outcome.", code="missing-data")
    return tau


def _share(subject: Subject, name: str) -> float:
    of_terms = shares(subject.scores)["absolute"][_terms_of(subject, name)].to_numpy()
    if np.isnan(of_terms).any():
        raise RewardError("the reward is 0 on every step, so nothing has a share of it.", code="missing-data")
    return float(of_terms.sum())


def _terms_of(subject: Subject, name: str) -> list[str]:
    """The term of that name, or else the terms of that bucket."""
    buckets = subject.scores.term_buckets
    if name in buckets:
        return [name]
    if terms := [term for term, bucket in buckets.items() if bucket == name]:
        return terms
    hint = suggest(name, dict.fromkeys([*buckets, *buckets.values()]))
    raise RewardError(f"there is no term or bucket '{name}'.{hint}", code="unknown-name")


def _in_words(subject: Subject, figure: Figure, value: float) -> str:
    if figure.kind == "alignment":
        assert subject.outcome is not None
        most = alignment_ceiling(subject.returns[subject.ranked], subject.outcome[subject.ranked]) or 1.0
        ties = f" (ties allow at most {number(most, 4)})" if most < NEARLY_PERFECT else ""
        return f"the alignment is {number(value, 4)}{ties}"
    return f"“{figure.name}” has {number(value, 4)} of the absolute reward"
