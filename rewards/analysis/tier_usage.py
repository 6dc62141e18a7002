"""What a run feeds into a tier table, and where it lands."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from rewards.analysis.sampling import charted, picked_values
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import ONE, ZERO, Node, const, every, node, walk
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.shapes import shape_of
from rewards.core.spec.program import tier_table
from rewards.core.spec.spec import Spec


@dataclass(frozen=True)
class TierUsage:
    """The inputs that a tier table is given in a run, and how many of them land in each row."""

    inputs: Floats  # sorted, one for each step on which a term looks the table up; of a large run, a sample
    counts: Ints  # for each row, then for `otherwise`


class _TierLookup(NamedTuple):
    """One distinct input of a table."""

    input: Node
    row: Node  # the index of the row that it matches
    used: Node  # whether a term looks it up on this step


def tier_usage(run: Run, spec: Spec, table: str, episodes: list[int] | None = None) -> TierUsage:
    """How `table` is used in the episodes at these positions, by default in all that are picked.

    A step counts once for each distinct input, however many terms look it up, and once for each element of an array.
    """
    lookups = _lookups(spec, table)
    rows = range(len(spec.model.tiers[table].rows) + 1)
    landings = [_landings(lookup, row, run) for lookup in lookups for row in rows]
    inputs_and_uses = [root for lookup in lookups for root in (lookup.input, lookup.used)]
    if episodes is None:
        counts = run.totals(landings, spec.knobs)
        inputs = run.cached(
            ("tier inputs", *(Query("count", root).key(spec.knobs) for root in inputs_and_uses)),
            lambda: _used_inputs(picked_values(charted(run, inputs_and_uses), inputs_and_uses, spec.knobs)),
            lambda inputs: inputs.nbytes,
        )
    else:
        by_element = [root for lookup in lookups for root in _by_element(lookup, run)]
        roots = [*landings, *by_element]
        by_episode = [run.store.episode_values(roots, spec.knobs, position) for position in episodes]
        by_root = [np.concatenate(values) for values in zip(*by_episode, strict=True)]
        counts = [landed.sum() for landed in by_root[: len(landings)]]
        inputs = _used_inputs(by_root[len(landings) :])
    return TierUsage(inputs, np.reshape(counts, (-1, len(rows))).sum(axis=0).astype(np.intp))


def _landings(lookup: _TierLookup, row: int, run: Run) -> Node:
    """How many inputs land in a row on a step."""
    landed = every(lookup.used, node("eq", lookup.row, const(row)))
    for _ in _shape(landed, run):
        landed = node("sum", landed)
    return landed


def _by_element(lookup: _TierLookup, run: Run) -> list[Node]:
    """The input and whether it is used, in turn for each element of an array."""
    shape = _shape(lookup.input, run)
    if not shape:
        return [lookup.input, lookup.used]
    return [node("index", root, data=place) for place in np.ndindex(shape) for root in (lookup.input, lookup.used)]


def _shape(root: Node, run: Run) -> tuple[int, ...]:
    shape = shape_of(root, run)
    return shape if isinstance(shape, tuple) else ()


def _used_inputs(inputs_and_uses: list[Floats]) -> Floats:
    """The inputs that were looked up, sorted. The arrays alternate: an input, then whether each step uses it."""
    by_step = [values.reshape(len(values), -1) for values in inputs_and_uses]
    pairs = zip(by_step[::2], by_step[1::2], strict=True)
    return np.sort(np.concatenate([[], *(inputs[used != 0] for inputs, used in pairs)]))


def _lookups(spec: Spec, table: str) -> list[_TierLookup]:
    cache = spec.program.cache
    if ("lookups", table) not in cache:
        cache["lookups", table] = _find_lookups(spec, table)
    return cast("list[_TierLookup]", cache["lookups", table])


def _find_lookups(spec: Spec, table: str) -> list[_TierLookup]:
    # Each formula that may call the table, with the steps on which it is worked out.
    callers = [(term.formula, term.active) for term in spec.program.terms]
    callers += [(term.when, ONE) for term in spec.program.terms]
    if (total := spec.program.total(dict.fromkeys(spec.model.terms, ONE))) is not None:
        callers.append((total, ONE))
    active_by_row: dict[Node, list[Node]] = {}
    for formula, active in callers:
        for item in walk([formula]):
            if tier_table(item) == table:
                active_by_row.setdefault(item.args[0], []).append(active)
    lookups = []
    for row, actives in active_by_row.items():
        value = row.args[0]
        lookups.append(_TierLookup(value, row, every(node("or", ZERO, *actives), node("finite", value))))
    return lookups
