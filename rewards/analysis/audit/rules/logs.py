"""Faults in what was recorded. Scoring finds them; here they get their evidence."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Evidence, Flaw
from rewards.analysis.audit.subject import Subject
from rewards.core.formula.nodes import Node
from rewards.core.notes import MISSING_VALUES
from rewards.core.scoring.features import episode_sums
from rewards.core.scoring.reconcile import match_of
from rewards.core.spec.schema import UNEXPLAINED


def missing_values(subject: Subject) -> Iterator[Flaw]:
    plan = subject.scores.plan
    notes = episode_sums(subject.run, subject.spec, plan, subject.scores.unexplained).notes
    for part in plan.parts:
        for note in notes:
            if note.code == MISSING_VALUES and note.term == part.name and subject.weight(part.name):
                yield Flaw(note.text, [part.name], partial(_blanks, subject, part.missing), about=part.name)


def unexplained_reward(subject: Subject) -> Iterator[Flaw]:
    run = subject.run
    if (match := match_of(run)) is None or match.good:
        return
    if run.unexplained_id is not None and subject.spec.unexplained_id == run.unexplained_id:
        yield Flaw(match.sentence, [UNEXPLAINED], partial(_gaps, subject))
    elif _parts_unknown(subject):
        yield Flaw(f"{match.sentence} Until then, most rules have nothing to check.", subject.terms)


def _parts_unknown(subject: Subject) -> bool:
    """The log's own spec is its reward in one lump, though it has columns that could have been the parts."""
    run, spec = subject.run, subject.spec
    own = spec.model.terms.keys() == run.spec.model.terms.keys()
    lump = [column.name for column in spec.program.uses] == ["reward"]
    return own and lump and len(set(run.signals) - {*run.outcomes, spec.model.outcome}) > 1


def _blanks(subject: Subject, missing: Node) -> list[Evidence]:
    return subject.steps.strongest(subject.steps.value(missing, subject.spec.knobs))


def _gaps(subject: Subject) -> list[Evidence]:
    gap = subject.steps.run.unexplained
    return [] if gap is None else subject.steps.strongest(np.abs(gap[subject.steps.rows]))
