"""A run's own spec against its logged reward, step by step. What it misses is the run's unexplained reward."""

import numpy as np

from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import LOGGED, Node, add, const, mul, node, only, with_knobs
from rewards.core.run.columns import as_numbers
from rewards.core.run.parts.steps import PartSteps
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.activity import with_activity
from rewards.core.scoring.features import plan_queries
from rewards.core.scoring.match.verdict import Match, percentage
from rewards.core.scoring.products import plan_for
from rewards.core.spec.spec import Spec

SINGLE_PRECISION = 5e-7  # of the sizes being added: many trainers sum their terms in float32
_DOUBLE_PRECISION = 1e-12  # likewise
MATCHES = "Matches the logged reward"
_LOGGED_STEPS = Query("peak", node("finite", LOGGED))


def rounding_unit(values: Floats) -> float:
    """The last decimal place of numbers written with 3 to 8 decimals; 0 for exact or unrounded ones."""
    finite = values[np.isfinite(values)][:20_000]
    for decimals in range(2, 9):
        if np.array_equal(np.round(finite, decimals), finite):
            return 0.0 if decimals == 2 else 10.0**-decimals
    return 0.0


def first_rewards(run: Run) -> Floats:
    """Enough of the logged reward to tell how the file rounds it."""
    return as_numbers(run.store.slice(0, 100_000, ["reward"])[0], "reward")


def unexplained_by(run: Run, spec: Spec) -> Node | None:
    """The logged reward minus what `spec` pays, naming no knob; None if they agree to single precision throughout."""
    values = [term.value for term in spec.program.terms]
    total = spec.program.total()
    paid = add(*values) if total is None else only(node("finite", total), total)
    difference = add(LOGGED, node("neg", paid))
    size = add(*(node("abs", value) for value in (LOGGED, *values)))

    def beyond(share: float, of: Node) -> Node:
        return node("true", node("gt", node("abs", difference), mul(const(share), of)))

    # The first test is looser, and settles most logs at half the cost.
    tests = [Query("peak", beyond(SINGLE_PRECISION, scale)) for scale in (node("abs", LOGGED), size)]
    if isinstance(run.store, PartSteps):  # the match and the scores are asked for next, and read the same columns
        scoring = plan_queries(plan_for(spec.program, spec.knobs))
        run.store.prefetch(with_activity(run, spec, None, [*scoring, _LOGGED_STEPS, tests[0]]), spec.knobs)
    for test in tests:
        ((steps_beyond, _, _),) = run.reduce([test], spec.knobs)
        if not steps_beyond:
            return None
    return with_knobs(only(beyond(_DOUBLE_PRECISION, size), difference), spec.knobs)


def counted_rows(run: Run) -> str:
    """'1,200 steps', or as many episodes or iterations if its rows are those. Only rows with a logged reward count."""
    ((logged, _, _),) = run.reduce([_LOGGED_STEPS], {})
    rows = counted(int(logged), run.row_kind)
    return rows if logged == len(run.store) else f"{rows} for which it is logged"


def is_lump(spec: Spec) -> bool:
    """Whether a spec reads nothing but the logged reward itself."""
    return [column.name for column in spec.program.uses] == ["reward"]


def own_reward_match(run: Run) -> Match:
    """For a run with a spec and a logged reward, what its unexplained reward says of the two."""
    return run.cached("own reward match", lambda: _match(run), lambda _: 0)


def _match(run: Run) -> Match:
    if is_lump(run.spec):
        sentence = "No set of columns adds up to the logged reward, so it is the only term."
        if run.row_kind != "iteration":
            sentence += (
                " To shape it, write terms over the log's other columns: with Edit on the Tune page, or as Python "
                "functions with --code FILE.py."
            )
        return Match("none", "The reward's parts are unknown", sentence)
    steps = counted_rows(run)
    if run.store.unexplained is None:
        return Match("exact", MATCHES, f"The run's own spec reproduces the logged reward on all {steps}.")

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
        return Match("exact", MATCHES, sentence)
    amount = percentage(share)
    sentence = (
        f"The run's own spec misses the logged reward on {int(of_misses[0]):,} of {steps}, "
        f"by {amount} of its size (the largest gap is {worst}). "
        "It keeps the gap as 'unexplained', which no slider changes."
    )
    return Match("partial" if share < 1 else "none", f"{amount.capitalize()} of the log is unexplained", sentence)


def _rounding_allowed(run: Run) -> float:
    """How far off a step can be if the file rounded the reward and each term's signal."""
    weights = sum(abs(run.spec.knobs[name]) for name in run.spec.model.terms)
    return rounding_unit(first_rewards(run)) * (1 + weights) / 2
