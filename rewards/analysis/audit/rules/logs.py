"""Faults in what was recorded. Scoring finds them; here they get their evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Evidence, Flaw
from rewards.analysis.audit.log_gap import gap_to_log, gap_to_running_total
from rewards.analysis.audit.subject import Subject
from rewards.core.errors import RewardError
from rewards.core.formula.nodes import Node
from rewards.core.notes import MISSING_VALUES
from rewards.core.scoring.features import check_signals, episode_sums
from rewards.core.scoring.match.own import is_lump
from rewards.core.scoring.model_signals import model_signals
from rewards.core.scoring.reconcile import match_of
from rewards.core.spec.schema import UNEXPLAINED

_NAMED_AS_A_PART = re.compile(r"^(?!.*(total|cum|sum|mean|avg|episode|best|norm)).*(rew|bonus|penalty)", re.IGNORECASE)


def missing_values(subject: Subject) -> Iterator[Flaw]:
    """A term is missing or not finite on some steps."""
    plan = subject.scores.plan
    notes = episode_sums(subject.run, subject.spec, plan, subject.scores.unexplained).notes
    for part in plan.parts:
        for note in notes:
            if note.code == MISSING_VALUES and note.term == part.name and subject.weight(part.name):
                (count,) = subject.run.totals([part.missing], subject.spec.knobs)
                narrowed = f" Of those, the filter keeps {int(count):,}." if subject.run.where else ""
                if count:
                    evidence = partial(_missing_steps, subject, part.missing)
                    yield Flaw(note.text + narrowed, [part.name], evidence, about=part.name)


def unexplained_reward(subject: Subject) -> Iterator[Flaw]:
    """A log's own spec does not reproduce the logged reward.

    It also fires if the spec takes that reward in one lump though columns are named as its parts, or if a running total
    leaves out or repeats a term. A gap within the file's rounding doesn't count.
    """
    run = subject.run
    match = match_of(run)
    own = _under_own_spec(subject)
    if match is None or match.good:
        if own and (gap := gap_to_running_total(own)):
            terms = [term for term in gap.terms if term in subject.terms]
            yield Flaw(f"The log disagrees with itself. {gap.sentence}", terms, partial(list, gap.evidence))
        return
    if run.unexplained_id is not None and subject.spec.unexplained_id == run.unexplained_id:
        gap = gap_to_log(own) if own else None
        message = f"{match.sentence} {gap.sentence}" if gap else match.sentence
        yield Flaw(message, [UNEXPLAINED], evidence=partial(_least_explained_steps, subject))
    elif not subject.of_iterations and _parts_unknown(subject):
        yield Flaw(f"{match.sentence} Until then, most rules have nothing to check.", subject.terms)


def _under_own_spec(subject: Subject) -> Subject | None:
    """The run under its own spec, which no slider moves. None unless formulas alone can score that."""
    own = subject.run.own_spec
    if own is None or own.program.calls or model_signals(own):
        return None
    try:
        check_signals(subject.run, own)
    except RewardError:
        return None
    return subject.under(own)


def _parts_unknown(subject: Subject) -> bool:
    """The log's own spec is its reward in one lump, though it has columns that are named like its parts."""
    run, spec = subject.run, subject.spec
    is_own_spec = spec.model.terms.keys() == run.spec.model.terms.keys()
    named_as_parts = set(filter(_NAMED_AS_A_PART.search, run.signals)) - {"reward", *run.outcomes, spec.model.outcome}
    return is_own_spec and is_lump(spec) and len(named_as_parts) > 1


def _missing_steps(subject: Subject, missing: Node) -> list[Evidence]:
    return subject.steps.strongest(subject.steps.value(missing, subject.spec.knobs))


def _least_explained_steps(subject: Subject) -> list[Evidence]:
    unexplained = subject.steps.run.unexplained
    if unexplained is None:
        return []
    return subject.steps.strongest(np.abs(unexplained[subject.steps.rows]))
