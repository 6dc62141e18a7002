"""Compare a logged reward with what a spec pays, step by step."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rewards.core.arrays import Floats, evaluate
from rewards.core.errors import counted
from rewards.core.features import check_signals
from rewards.core.run import GAP, Run
from rewards.core.scoring import score
from rewards.core.spec import Spec

LOGGED_ADVANTAGE = "logged_advantage"
SINGLE_PRECISION = 5e-7  # of the sizes being added: many trainers sum their terms in float32


def rounding_unit(values: Floats) -> float:
    """The last decimal place of numbers written with 3 to 8 decimals; 0 for exact or unrounded ones."""
    finite = values[np.isfinite(values)][:20_000]
    for decimals in range(2, 9):
        if np.array_equal(np.round(finite, decimals), finite):
            return 0.0 if decimals == 2 else 10.0**-decimals
    return 0.0


def reconciled(run: Run, spec: Spec, notes: list[str]) -> Run:
    """`run` with `spec` as its own, and what the spec leaves of the logged reward fixed as unexplained."""
    logged, steps = run.numbers("reward") if "reward" in run.columns else None, run.steps
    if logged is not None:
        check_signals(run, spec)
        total = spec.program.total()
        paid, size = np.zeros(len(steps)), np.abs(logged)
        for values in evaluate([term.value for term in spec.program.terms], spec.knobs, run.rows()):
            paid, size = paid + values, size + np.abs(values)
        if total is not None:
            paid = np.nan_to_num(next(evaluate([total], spec.knobs, run.rows())), posinf=0, neginf=0)
        gap = np.where(np.isfinite(logged), logged - paid, 0.0)
        gap[np.abs(gap) <= 1e-12 * size] = 0.0
        if (np.abs(gap) > SINGLE_PRECISION * size).any():
            steps = steps.append_column(GAP, pa.array(gap))
    result = run.with_steps(steps, spec, notes)
    match = match_of(result)
    if match is not None:
        result.notes = (match.sentence, *result.notes)
    return result


@dataclass(frozen=True)
class Match:
    """How well a run's own spec reproduces its logged reward."""

    good: bool
    headline: str
    brief: str
    sentence: str


def match_of(run: Run) -> Match | None:
    """None for a run with no logged reward or no spec of its own."""
    logged = run.numbers("reward") if "reward" in run.columns else None
    if run.own_spec is not None and logged is None and LOGGED_ADVANTAGE in run.columns:
        return _advantage_match(run)
    if logged is None or run.own_spec is None:
        return None
    steps = counted(len(logged), "step")
    if [column.name for column in run.spec.program.uses] == ["reward"]:
        sentence = "No set of columns adds up to the logged reward, so it is one term. Log each part in its own column."
        return Match(False, "The reward's parts are unknown", "parts unknown", sentence)
    if run.gap is None:
        return Match(
            True,
            "Matches the logged reward",
            "matches the log",
            f"The run's own spec reproduces the logged reward on all {steps}.",
        )
    gap = np.abs(run.gap)
    largest = f"{gap.max():.3g}, at {run.place(int(gap.argmax()))}"
    weights = sum(abs(run.spec.knobs[name]) for name in run.spec.model.terms)
    allowed = rounding_unit(logged) * (1 + weights) / 2
    share = gap.sum() / max(float(np.abs(logged[np.isfinite(logged)]).sum()), 1e-300)
    if gap.max() <= allowed * 1.001 and share < 0.01:
        sentence = (
            f"The run's own spec reproduces the logged reward on all {steps}, to the rounding of the file. "
            f"It keeps the difference as 'unexplained'; the largest is {largest}."
        )
        return Match(True, "Matches the logged reward", "matches the log", sentence)
    amount = "under 0.1%" if share < 0.001 else f"{share:.1%}" if share <= 1 else "over 100%"
    sentence = (
        f"The run's own spec misses the logged reward on {int((gap > allowed).sum()):,} of {steps}, "
        f"by {amount} of its size (the largest gap is {largest}). "
        "It keeps the gap as 'unexplained', which no slider changes."
    )
    return Match(False, f"{amount.capitalize()} of the log is unexplained", f"{amount} unexplained", sentence)


def _advantage_match(run: Run) -> Match:
    """A trainer that logs no total is checked by its advantages."""
    stored = run.layout.ends(np.asarray(run.numbers(LOGGED_ADVANTAGE)))
    gap = np.nan_to_num(np.abs(np.asarray(score(run).advantages, dtype=np.float64) - stored))
    count = counted(len(gap), "completion")
    if gap.max() <= 2e-4:
        sentence = f"The run's own spec reproduces the stored advantages of all {count}."
        return Match(True, "Matches the stored advantages", "matches the log", sentence)
    missed = f"{(gap > 2e-4).sum():,} of {count}"
    sentence = f"The run's own spec misses the stored advantages of {missed}, by up to {gap.max():.3g}."
    return Match(False, "The stored advantages differ", "advantages differ", sentence)
