"""What a run feeds into a tier table, and where it lands."""

from dataclasses import dataclass

import numpy as np

from rewards.core.arrays import Floats, Ints, evaluate
from rewards.core.nodes import ONE, Node, walk
from rewards.core.program import otherwise_knob
from rewards.core.run import Run
from rewards.core.spec import Spec


@dataclass(frozen=True)
class TierUsage:
    inputs: Floats  # one for each step on which a term looks the table up
    counts: Ints  # for each row, then for `otherwise`


def tier_usage(run: Run, spec: Spec, table: str, episodes: list[int] | None = None) -> TierUsage:
    """A step counts once for each distinct input, however many terms look that input up."""
    users = [(term.formula, term.active) for term in spec.program.terms]
    users += [(term.when, ONE) for term in spec.program.terms]
    total = spec.program.total(dict.fromkeys(spec.model.terms, ONE))
    lookups: dict[Node, list[Node]] = {}
    for root, active in [*users, *([(total, ONE)] if total else [])]:
        for item in walk([root]):
            if item.op == "pick" and item.args[-1].data == otherwise_knob(table):
                lookups.setdefault(item.args[0], []).append(active)
    size = len(spec.model.tiers[table].rows) + 1
    inputs, counts = [np.empty(0)], np.zeros(size, dtype=np.intp)
    for matched, actives in lookups.items():
        x, row, *flags = evaluate([matched.args[0], matched, *actives], spec.knobs, run.rows())
        used = np.any(flags, axis=0) & np.isfinite(x) & (episodes is None or np.isin(run.layout.episode_of, episodes))
        inputs.append(x[used])
        counts += np.bincount(row[used].astype(np.intp), minlength=size)
    return TierUsage(np.concatenate(inputs), counts)
