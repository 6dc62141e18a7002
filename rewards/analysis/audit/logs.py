"""Faults in what was recorded. Scoring finds them; here they get their evidence."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Evidence, Flaw
from rewards.analysis.audit.subject import Subject
from rewards.core.features import episode_sums
from rewards.core.nodes import Node
from rewards.core.reconcile import match_of
from rewards.core.schema import ADJUSTMENT, UNEXPLAINED


def missing_values(subject: Subject) -> Iterator[Flaw]:
    plan = subject.scores.plan
    notes = episode_sums(subject.run, subject.spec, plan, subject.scores.unexplained).notes
    for part in plan.parts:
        start = "'total' is missing" if part.name == ADJUSTMENT else f"The term '{part.name}' is missing"
        for note in notes:
            if note.startswith(start) and subject.weight(part.name):
                yield Flaw(note, [part.name], partial(_blanks, subject, part.missing), about=part.name)


def unexplained_reward(subject: Subject) -> Iterator[Flaw]:
    run = subject.run
    if run.gap_id is None or subject.spec.gap_id != run.gap_id:
        return
    match = subject.remember("match", [], partial(match_of, run), lambda _: 0)
    if match and not match.good:
        yield Flaw(match.sentence, [UNEXPLAINED], partial(_gaps, subject))


def _blanks(subject: Subject, missing: Node) -> list[Evidence]:
    return subject.steps.strongest(subject.steps.value(missing, subject.spec.knobs))


def _gaps(subject: Subject) -> list[Evidence]:
    gap = subject.steps.run.gap
    return [] if gap is None else subject.steps.strongest(np.abs(gap[subject.steps.rows]))
