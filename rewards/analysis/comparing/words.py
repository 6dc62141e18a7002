"""What a comparison says in sentences: which rewards differ only in scale, and what its numbers leave out."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rewards.analysis.audit.subject import joined
from rewards.analysis.circular_outcome import return_as_outcome
from rewards.analysis.names import noun, number
from rewards.core.errors import counted, listed
from rewards.core.notes import MATCH, MISSING_VALUES, Note
from rewards.core.run.reduction import Query

if TYPE_CHECKING:
    from rewards.analysis.comparing.comparison import Comparison, RewardPair
    from rewards.analysis.comparing.contender import Contender

OWN_OUTCOMES = "own-outcomes"  # the code of a note that naming one outcome for all would answer
_ABOUT_THE_LOG = (MATCH, "own-match", "missing-reward")  # the logged reward has no part in a comparison


def scale_sentences(comparison: Comparison) -> list[str]:
    """One for each reward that is an earlier one rescaled. It names the first such."""
    first_pairs: dict[str, RewardPair] = {}
    for pair in comparison.pairs:
        if pair.rescaling:
            first_pairs.setdefault(pair.second, pair)
    return [_scale_sentence(pair, noun(comparison.run)) for pair in first_pairs.values()]


def _scale_sentence(pair: RewardPair, row: str) -> str:
    assert pair.rescaling is not None
    factor, offset = pair.rescaling.factor, pair.rescaling.offset
    first, second = f"“{pair.first}”", f"“{pair.second}”"
    if pair.rescaling.kind == "same":
        return f"{first} and {second} give every {row} of this run the same return."
    times = number(factor) if number(factor) != "1" else number(factor, 12)
    if not offset:
        return f"{second} differs from {first} only in scale: every return on this run is {times} times as large."
    shifted = f"{'plus' if offset > 0 else 'minus'} {number(abs(offset))}"
    if factor == 1:
        return f"{second} differs from {first} only by an offset: every return on this run is the same, {shifted}."
    return (
        f"{second} differs from {first} only in scale and by an offset: every return on this run is {times} times "
        f"as large, {shifted}."
    )


def notes(comparison: Comparison) -> list[Note]:
    """What a reader of the comparison should know, besides the run's own notes."""
    found = [*filter(None, [comparison.unscored]), *_ranking_notes(comparison)]
    if len(comparison.ranked) > 1:
        found += _outcome_notes(comparison)
    rewards = comparison.rewards
    if len({reward.spec.knobs["discount"] for reward in rewards}) > 1:
        found.append(Note("own-discounts", "The discounts differ, and each reward's returns are under its own."))
    if alike := comparison.alike:
        found.append(Note("alike-terms", f"Rewritten as code, with the same values on every step: {listed(alike)}."))
    whose: dict[Note, list[Contender]] = {}
    for reward in rewards:
        for note in reward.scores.coded_notes:
            if comparison.unscored and _is_of_those_left_out(note, reward):
                continue
            if note.code not in _ABOUT_THE_LOG and note not in comparison.run.coded_notes:
                whose.setdefault(note, []).append(reward)
    for note, named in whose.items():
        found.append(note if named == rewards else note._replace(text=f"Under {_called(named)}: {note.text}"))
    return found


def _is_of_those_left_out(note: Note, reward: Contender) -> bool:
    """Whether it says that what is missing counts as 0, and nothing is missing in the episodes that are ranked."""
    if note.code != MISSING_VALUES:
        return note.code == "unscored-episodes" and bool(reward.is_in_a_group.all())
    run = reward.scores.run
    queries = [Query("count", part.missing) for part in reward.scores.plan.parts if part.name == note.term]
    return not any(steps[run.ranked].any() for steps in run.reduce(queries, reward.spec.knobs))


def _ranking_notes(comparison: Comparison) -> list[Note]:
    run, row = comparison.run, noun(comparison.run)
    if run.row_kind == "iteration":
        text = (
            "The rows are training iterations, which can't be ranked as episodes. So there is no alignment or "
            "agreement, and a return is that of a training run's last iteration."
        )
        return [Note("iterations", text)]
    found = []
    if left_out := int(run.picked.sum()) - len(comparison.ranked):
        text = f"Cut off before the end, and so left out of every mean and rank: {counted(left_out, row)}."
        if comparison.by and comparison.sets:
            lost = sorted(set(run.groupings[comparison.by][run.picked].unique()) - set(comparison.sets.names))
            text += f" That leaves none of {joined([f'“{name}”' for name in lost])}." if lost else ""
        found.append(Note("cut-off", text))
    if comparison.is_filtered:
        text = "Ranks are among the filter's matches, so a change that moves them all alike shows only in returns."
        found.append(Note("filtered-ranks", text))
    if len(comparison.agreed_on) < len(comparison.ranked):
        text = f"The agreement of two rewards is that on a sample of {counted(len(comparison.agreed_on), row)}."
        found.append(Note("sampled-agreement", text))
    if comparison.sets is None:
        found.append(Note("no-policy", "The run has no policy label, so there are no policies to rank."))
    if doubtful := [reward for reward in comparison.rewards if reward.lead_is_in_doubt]:
        found.append(Note("unsettled-lead", f"Under {_called(doubtful)} the lead of the best paid may be chance."))
    if len(comparison.ranked) < 2:
        found.append(Note("one-episode", f"There is one {row} to rank, so there is no alignment or agreement."))
    if constant := [reward for reward in comparison.rewards if reward.is_constant]:
        text = f"Under {_called(constant)} every {row} has the same return, so there is no order to agree with."
        found.append(Note("constant-reward", text))
    return found


def _outcome_notes(comparison: Comparison) -> list[Note]:
    rewards, row = comparison.rewards, noun(comparison.run)
    without = [reward for reward in rewards if reward.outcomes is None]
    if without == rewards:
        return [Note(OWN_OUTCOMES, "There is no outcome, so there is no alignment.")]
    found = []
    if without:
        found.append(Note(OWN_OUTCOMES, f"There is no outcome under {_called(without)}, and so no alignment."))
    if comparison.outcomes is None:
        text = "The outcomes differ. Each reward is aligned with its own, so the alignments can't be compared."
        return [*found, Note(OWN_OUTCOMES, text)]
    values = comparison.outcomes[comparison.ranked]
    known = values[np.isfinite(values)]
    if missing := len(values) - len(known):
        found.append(Note("missing-outcome", f"Alignment leaves out {counted(missing, row)} with no outcome."))
    if known.min() == known.max():
        found.append(Note("constant-outcome", f"Every {row} has the same outcome, so there is no alignment."))
    elif same := next(filter(None, (return_as_outcome(reward.scores) for reward in rewards)), None):
        found.append(Note("circular-outcome", f"The outcome is just {same}, so alignment is no test of a reward."))
    return found


def _called(rewards: list[Contender]) -> str:
    return joined([f"“{reward.name}”" for reward in rewards], len(rewards))
