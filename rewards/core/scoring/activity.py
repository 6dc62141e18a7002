"""What Tune, Breakdown and the audit ask of every step besides the sums: how often and how much each part fires."""

from collections.abc import Sequence
from typing import NamedTuple

from rewards.core.formula.nodes import Node, add, const, node, only
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.spec.program import Program
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED
from rewards.core.spec.spec import Spec

ROUNDING = 1e-12  # a smaller amount counts as zero
LONG_PASS = 200_000_000  # steps × terms. From here, a pass over a run on disk takes longer than a page should


class ActivityQueries(NamedTuple):
    """About one part, before its weight."""

    fired: Query  # for each episode, the steps on which it is not zero
    size: Query  # for each episode, the discounted sum of its absolute value
    positive: Query  # of the whole run, the steps on which it is above zero
    negative: Query
    whole_size: Query  # of the whole run, the plain sum of its absolute value

    @classmethod
    def of(cls, root: Node) -> "ActivityQueries":
        size = node("abs", root)
        return cls(
            Query("count", node("gt", size, const(ROUNDING))),
            Query("sum", size),
            Query("peak", node("true", node("gt", root, const(ROUNDING)))),
            Query("peak", node("true", node("lt", root, const(-ROUNDING)))),
            Query("peak", size),
        )


def adjustment_of(program: Program) -> Node | None:
    """What `total` adds on each step to the plain sum of the terms. None if the total is that sum."""
    total = program.total()
    if total is None:
        return None
    return add(only(node("finite", total), total), node("neg", program.plain_sum()))


def unweighted_parts(program: Program, unexplained: Node | None) -> dict[str, Node]:
    """Each term before its weight, by name, and the adjustment and the unexplained reward where there are any."""
    roots = {term.name: term.unweighted for term in program.terms}
    if (adjustment := adjustment_of(program)) is not None:
        roots[ADJUSTMENT] = adjustment
    if unexplained is not None:
        roots[UNEXPLAINED] = unexplained
    return roots


def with_activity(run: Run, spec: Spec, unexplained: Node | None, queries: Sequence[Query]) -> list[Query]:
    """`queries`, and if they take a long pass over the steps, then each part's activity, to be kept for later."""
    program = spec.program
    is_long = not run.in_memory and len(run.store) * len(program.terms) >= LONG_PASS
    if not is_long or all(run.store.knows(query, spec.knobs) for query in queries):
        return list(queries)
    roots = unweighted_parts(program, unexplained).values()
    activity = [query for root in roots for query in ActivityQueries.of(root)]
    if spec.knobs["discount"] != 1:  # the audit also needs the plain sums
        activity += [Query("count", root) for root in roots]
    return [*queries, *activity]
