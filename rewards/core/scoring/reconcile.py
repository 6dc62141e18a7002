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


def rounding_unit(values: Floats) -> float:
    """The last decimal place of numbers written with 3 to 8 decimals; 0 for exact or unrounded ones."""
    finite = values[np.isfinite(values)][:20_000]
    for decimals in range(2, 9):
        if np.array_equal(np.round(finite, decimals), finite):
            return 0.0 if decimals == 2 else 10.0**-decimals
    return 0.0


def reconciled(run: Run, spec: Spec, notes: Sequence[Note | str]) -> Run:
    """`run` with `spec` as its own, and what the spec leaves of the logged reward fixed as unexplained."""
    gap = None
    if "reward" in run.columns and run.has_numbers("reward"):
        check_signals(run, spec)
        gap = _unexplained(run, spec)
    result = run.with_steps(run.store.with_unexplained(gap), spec, notes)
    match = match_of(result)
    if match is not None:
        return result.with_notes([Note(MATCH, match.sentence), *result.coded_notes])
    return result


def _unexplained(run: Run, spec: Spec) -> Node | None:
    values, total = [term.value for term in spec.program.terms], spec.program.total()
    paid = add(*values) if total is None else only(node("finite", total), total)
    miss = add(LOGGED, node("neg", paid))
    size = add(*(node("abs", it) for it in (LOGGED, *values)))

    def beyond(share: float, of: Node) -> Node:
        return node("true", node("gt", node("abs", miss), mul(const(share), of)))

    # The first test is looser, and settles most logs at half the cost.
    for scale in (node("abs", LOGGED), size):
        if not run.reduce([Query("peak", beyond(SINGLE_PRECISION, scale))], spec.knobs)[0][0]:
            return None
    return with_knobs(only(beyond(1e-12, size), miss), spec.knobs)


@dataclass(frozen=True)
class Match:
    """How well a run's own spec reproduces its logged reward."""

    good: bool
    headline: str
    brief: str
    sentence: str


def match_of(run: Run) -> Match | None:
    """None for a run with no logged reward or no spec of its own."""
    return run.cached("match", lambda: _match(run), lambda _: 0)


def _match(run: Run) -> Match | None:
    if run.own_spec is None or "reward" not in run.columns:
        return _advantage_match(run) if run.own_spec and LOGGED_ADVANTAGE in run.columns else None
    steps = counted(len(run.store), "step")
    if [column.name for column in run.spec.program.uses] == ["reward"]:
        sentence = "No set of columns adds up to the logged reward, so it is one term. Log each part in its own column."
        return Match(False, "The reward's parts are unknown", "parts unknown", sentence)
    if run.store.unexplained is None:
        return Match(
            True,
            "Matches the logged reward",
            "matches the log",
            f"The run's own spec reproduces the logged reward on all {steps}.",
        )
    weights = sum(abs(run.spec.knobs[name]) for name in run.spec.model.terms)
    allowed = rounding_unit(as_numbers(run.store.slice(0, 100_000, ["reward"])[0], "reward")) * (1 + weights) / 2
    gap = node("abs", run.store.unexplained)
    roots = gap, node("gt", gap, const(allowed)), only(node("finite", LOGGED), node("abs", LOGGED))
    (missed, most, row), (count, *_), (size, *_) = run.reduce([Query("peak", it) for it in roots], {})
    largest, share = f"{most:.3g}, at {run.place(int(row))}", missed / max(size, 1e-300)
    if most <= allowed * 1.001 and share < 0.01:
        sentence = (
            f"The run's own spec reproduces the logged reward on all {steps}, to the rounding of the file. "
            f"It keeps the difference as 'unexplained'; the largest is {largest}."
        )
        return Match(True, "Matches the logged reward", "matches the log", sentence)
    amount = "under 0.1%" if share < 0.001 else f"{share:.1%}" if share <= 1 else "over 100%"
    sentence = (
        f"The run's own spec misses the logged reward on {int(count):,} of {steps}, "
        f"by {amount} of its size (the largest gap is {largest}). "
        "It keeps the gap as 'unexplained', which no slider changes."
    )
    return Match(False, f"{amount.capitalize()} of the log is unexplained", f"{amount} unexplained", sentence)


def _advantage_match(run: Run) -> Match:
    """A trainer that logs no total is checked by its advantages."""
    stored = run.reduce([Query("end", signal(LOGGED_ADVANTAGE))], {})[0]
    gap = np.nan_to_num(np.abs(np.asarray(score(run).advantages, dtype=np.float64) - stored))
    count = counted(len(gap), "completion")
    if gap.max() <= 2e-4:
        sentence = f"The run's own spec reproduces the stored advantages of all {count}."
        return Match(True, "Matches the stored advantages", "matches the log", sentence)
    missed = f"{(gap > 2e-4).sum():,} of {count}"
    sentence = f"The run's own spec misses the stored advantages of {missed}, by up to {gap.max():.3g}."
    return Match(False, "The stored advantages differ", "advantages differ", sentence)
