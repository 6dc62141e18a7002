"""Give a run its own spec, checked against what it logged."""

from collections.abc import Sequence

from rewards.core.notes import MATCH, Note
from rewards.core.run.run import Run
from rewards.core.scoring.features import check_signals
from rewards.core.scoring.match.own import SINGLE_PRECISION, own_reward_match, rounding_unit, unexplained_by
from rewards.core.scoring.match.stored_advantages import LOGGED_ADVANTAGE, OWN_SPEC, advantage_match
from rewards.core.scoring.match.verdict import Match
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec

__all__ = ["SINGLE_PRECISION", "match_of", "reconciled", "rounding_unit"]


def reconciled(run: Run, spec: Spec, notes: Sequence[Note | str]) -> Run:
    """`run` with `spec` as its own, and what the spec leaves of the logged reward fixed as unexplained.

    Its notes are one on how well the two match, then the run's own, then `notes`. A spec whose code is absent
    is kept unchecked.
    """
    unexplained = None
    if not spec.absent_functions and "reward" in run.columns and run.has_numbers("reward"):
        check_signals(run, spec)
        unexplained = unexplained_by(run, spec)
    result = run.with_steps(run.store.with_unexplained(unexplained), spec, notes)
    match = match_of(result)
    if match is not None:
        return result.with_notes([Note(MATCH, match.sentence), *result.coded_notes])
    return result


def match_of(run: Run) -> Match | None:
    """How well the run's own spec matches its log; None if there is nothing to compare, or its code is absent."""
    if run.own_spec is None or run.own_spec.absent_functions:
        return None
    if "reward" in run.columns:
        return own_reward_match(run)
    if LOGGED_ADVANTAGE not in run.columns:
        return None
    return run.cached("own advantage match", lambda: advantage_match(score(run), OWN_SPEC), lambda _: 0)
