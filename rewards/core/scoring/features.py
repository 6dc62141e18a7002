"""A plan's features on a run: summed per episode and cached, or step by step for a replay."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rewards.core.errors import RewardError, counted, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import Node
from rewards.core.notes import MISSING_VALUES, Note
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.scoring.products import ScoringPlan
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec


@dataclass(frozen=True)
class Sums:
    matrix: Floats  # episodes × features, discounted
    notes: tuple[Note, ...]
    key: Hashable


def check_signals(run: Run, spec: Spec) -> list[Note]:
    """Raise if `spec` reads something that `run` lacks. Returns notes on the columns it can do without."""
    notes = []
    for column, key in spec.program.uses.items():
        try:
            absent = not run.has_numbers(column.name)
        except RewardError as error:
            raise RewardError(f"in {run.name}, {error}", code=error.code, place=spec.place(key)) from None
        if absent and column.default is None:
            known = [*run.columns, *spec.model.params, *spec.model.signals, "first", "last", "discount"]
            hint = suggest(column.name, (name for name in known if name != column.name))
            if column not in spec.program.optional:
                cause = f"{run.name} has no signal '{column.name}'.{hint}"
                raise RewardError(cause, code="unknown-name", place=spec.place(key))
            text = f"The run has no signal '{column.name}', so has() is false for it on every step."
            notes.append(Note("absent-signal", text))
    return notes


def episode_sums(run: Run, spec: Spec, plan: ScoringPlan, gap: Node | None) -> Sums:
    """The plan's matrix, then the gap. Only the features that name a moved threshold go back to the steps."""

    def assemble() -> Sums:
        notes = check_signals(run, spec)
        # Part by part, so that a signal's readers follow one another and it need not be kept.
        queries = [
            query
            for part in plan.parts
            for query in (*(Query("sum", it) for it in part.features), Query("peak", part.missing))
        ]
        answers = iter(run.reduce([*queries, *([Query("sum", gap)] if gap else [])], spec.knobs))
        columns: list[Floats] = []
        for part in plan.parts:
            columns += islice(answers, len(part.features))
            missing, _, row = next(answers)
            if missing:
                subject = "'total'" if part.name == ADJUSTMENT else f"The term '{part.name}'"
                text = (
                    f"{subject} is missing or not finite on {counted(int(missing), 'step')}, "
                    f"first at {run.place(int(row))}. It counts as 0 there."
                )
                notes.append(Note(MISSING_VALUES, text, part.name))
        return Sums(np.array([*columns, *answers]).reshape(-1, run.layout.count).T, tuple(notes), key)

    key = plan, gap, run.layout, tuple(spec.knobs[name] for name in plan.feature_knobs)
    return run.matrices.cached(key, assemble, lambda sums: sums.matrix.nbytes)


def step_features(run: Run, spec: Spec, plan: ScoringPlan, gap: Node | None, episode: int) -> Floats:
    """Steps × features for the episode at a position, undiscounted."""
    roots = [*(feature for part in plan.parts for feature in part.features), *([gap] if gap else [])]
    values = run.store.episode_values(roots, spec.knobs, episode)
    return np.array(values).reshape(-1, run.layout.lengths[episode]).T
