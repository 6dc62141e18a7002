"""Compare a logged reward with what a spec pays, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import LOGGED, Node, add, const, mul, node, only, signal, with_knobs
from rewards.core.notes import MATCH, Note
from rewards.core.run.columns import as_numbers
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.features import check_signals
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec

LOGGED_ADVANTAGE = "logged_advantage"
SINGLE_PRECISION = 5e-7  # of the sizes being added: many trainers sum their terms in float32
_DOUBLE_PRECISION = 1e-12  # likewise
_ADVANTAGE_TOLERANCE = 2e-4


def rounding_unit(values: Floats) -> float:
    """The last decimal place of numbers written with 3 to 8 decimals; 0 for exact or unrounded ones."""
    finite = values[np.isfinite(values)][:20_000]
    for decimals in range(2, 9):
        if np.array_equal(np.round(finite, decimals), finite):
            return 0.0 if decimals == 2 else 10.0**-decimals
    return 0.0


def reconciled(run: Run, spec: Spec, notes: Sequence[Note | str]) -> Run:
    """`run` with `spec` as its own, and what the spec leaves of the logged reward fixed as unexplained.

    Its notes are one on how well the two match, then the run's own, then `notes`.
    """
    unexplained = None
    if "reward" in run.columns and run.has_numbers("reward"):
        check_signals(run, spec)
        unexplained = _unexplained(run, spec)
    result = run.with_steps(run.store.with_unexplained(unexplained), spec, notes)
    match = match_of(result)
    if match is not None:
        return result.with_notes([Note(MATCH, match.sentence), *result.coded_notes])
    return result


def _unexplained(run: Run, spec: Spec) -> Node | None:
    """The logged reward minus what `spec` pays, naming no knob; None if they agree to single precision throughout."""
    values = [term.value for term in spec.program.terms]
    total = spec.program.total()
    paid = add(*values) if total is None else only(node("finite", total), total)
    difference = add(LOGGED, node("neg", paid))
    size = add(*(node("abs", value) for value in (LOGGED, *values)))

    def beyond(share: float, of: Node) -> Node:
        return node("true", node("gt", node("abs", difference), mul(const(share), of)))

    # The first test is looser, and settles most logs at half the cost.
    for scale in (node("abs", LOGGED), size):
        ((steps_beyond, _, _),) = run.reduce([Query("peak", beyond(SINGLE_PRECISION, scale))], spec.knobs)
        if not steps_beyond:
            return None
    return with_knobs(only(beyond(_DOUBLE_PRECISION, size), difference), spec.knobs)


@dataclass(frozen=True)
class Match:
    """How well a run's own spec reproduces its logged reward, in words of three lengths."""

    good: bool
    headline: str
    brief: str
    sentence: str


def match_of(run: Run) -> Match | None:
    """How well `run` matches its log; None if it has no spec of its own, or logged neither reward nor advantage."""
    return run.cached("match", lambda: _match(run), lambda _: 0)


def _match(run: Run) -> Match | None:
    if run.own_spec is None:
        return None
    if "reward" in run.columns:
        return _reward_match(run)
    if LOGGED_ADVANTAGE in run.columns:
        return _advantage_match(run)
    return None


def _reward_match(run: Run) -> Match:
    if [column.name for column in run.spec.program.uses] == ["reward"]:
        sentence = "No set of columns adds up to the logged reward, so it is one term. Log each part in its own column."
        return Match(False, "The reward's parts are unknown", "parts unknown", sentence)
    steps = counted(len(run.store), "step")
    if run.store.unexplained is None:
        sentence = f"The run's own spec reproduces the logged reward on all {steps}."
        return Match(True, "Matches the logged reward", "matches the log", sentence)

    allowed = _rounding_allowed(run)
    unexplained = node("abs", run.store.unexplained)
    roots = unexplained, node("gt", unexplained, const(allowed)), only(node("finite", LOGGED), node("abs", LOGGED))
    of_unexplained, of_misses, of_logged = run.reduce([Query("peak", root) for root in roots], {})
    total, largest, row = of_unexplained
    share = total / max(of_logged[0], 1e-300)
    worst = f"{largest:.3g}, at {run.place(int(row))}"
    if largest <= allowed * 1.001 and share < 0.01:
        sentence = (
            f"The run's own spec reproduces the logged reward on all {steps}, to the rounding of the file. "
            f"It keeps the difference as 'unexplained'; the largest is {worst}."
        )
        return Match(True, "Matches the logged reward", "matches the log", sentence)
    amount = _percentage(share)
    sentence = (
        f"The run's own spec misses the logged reward on {int(of_misses[0]):,} of {steps}, "
        f"by {amount} of its size (the largest gap is {worst}). "
        "It keeps the gap as 'unexplained', which no slider changes."
    )
    return Match(False, f"{amount.capitalize()} of the log is unexplained", f"{amount} unexplained", sentence)


def _rounding_allowed(run: Run) -> float:
    """How far off a step can be if the file rounded the reward and each term's signal."""
    weights = sum(abs(run.spec.knobs[name]) for name in run.spec.model.terms)
    first_rewards = as_numbers(run.store.slice(0, 100_000, ["reward"])[0], "reward")
    return rounding_unit(first_rewards) * (1 + weights) / 2


def _percentage(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if share <= 1 else "over 100%"


def _advantage_match(run: Run) -> Match:
    """A trainer that logs no total is checked by its advantages."""
    (stored,) = run.reduce([Query("end", signal(LOGGED_ADVANTAGE))], {})
    errors = np.nan_to_num(np.abs(np.asarray(score(run).advantages, dtype=np.float64) - stored))
    completions = counted(len(errors), "completion")
    if errors.max() <= _ADVANTAGE_TOLERANCE:
        sentence = f"The run's own spec reproduces the stored advantages of all {completions}."
        return Match(True, "Matches the stored advantages", "matches the log", sentence)
    missed = f"{(errors > _ADVANTAGE_TOLERANCE).sum():,} of {completions}"
    sentence = f"The run's own spec misses the stored advantages of {missed}, by up to {errors.max():.3g}."
    return Match(False, "The stored advantages differ", "advantages differ", sentence)
