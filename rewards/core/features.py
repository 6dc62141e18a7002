"""A plan's features on a run: summed per episode and cached, or step by step for a replay."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rewards.core.arrays import Floats, evaluate
from rewards.core.errors import RewardError, counted, suggest
from rewards.core.products import Part, Plan
from rewards.core.run import Run
from rewards.core.spec import Spec


@dataclass(frozen=True)
class Sums:
    matrix: Floats  # episodes × features, discounted
    notes: tuple[str, ...]


def check_signals(run: Run, spec: Spec) -> list[str]:
    """Raise if `spec` reads something that `run` lacks. Returns notes on the columns it can do without."""
    notes = []
    for column, key in spec.program.uses.items():
        try:
            absent = run.numbers(column.name) is None
        except RewardError as error:
            raise RewardError(f"{spec.place(key)}: in {run.name}, {error}") from None
        if absent and column.default is None:
            known = [*run.columns, *spec.model.params, *spec.model.signals, "first", "last", "discount"]
            hint = suggest(column.name, (name for name in known if name != column.name))
            if column not in spec.program.optional:
                raise RewardError(f"{spec.place(key)}: {run.name} has no signal '{column.name}'.{hint}")
            notes.append(f"The run has no signal '{column.name}', so has() is false for it on every step.")
    return notes


def episode_sums(run: Run, spec: Spec, plan: Plan) -> Sums:
    """The plan's matrix. Only the parts that name a moved threshold go back to the steps."""

    def assemble() -> Sums:
        notes = check_signals(run, spec)
        blocks = [_part_sums(run, part, spec.knobs) for part in plan.parts]
        notes += [note for block in blocks for note in block.notes]
        return Sums(np.hstack([block.matrix for block in blocks]), tuple(notes))

    key = plan, tuple(spec.knobs[name] for name in plan.feature_knobs)
    return run.cached(key, assemble, lambda sums: sums.matrix.nbytes)


def _part_sums(run: Run, part: Part, knobs: Mapping[str, float]) -> Sums:
    roots = (*part.features, part.missing)

    def compute() -> Sums:
        discounts = run.layout.discounts(knobs["discount"])
        values = evaluate(roots, knobs, run.rows())
        matrix = np.empty((run.layout.count, len(part.features)))
        for column in range(len(part.features)):
            matrix[:, column] = run.layout.sums(next(values), discounts)
        missing = np.flatnonzero(next(values))
        if not len(missing):
            return Sums(matrix, ())
        subject = "'total'" if part.name == "adjustment" else f"The term '{part.name}'"
        return Sums(
            matrix,
            (
                f"{subject} is missing or not finite on {counted(len(missing), 'step')}, "
                f"first at {run.place(int(missing[0]))}. It counts as 0 there.",
            ),
        )

    named = sorted({"discount"}.union(*(root.knobs for root in roots)))
    key = part.name, roots, tuple(knobs[name] for name in named)
    return run.cached(key, compute, lambda sums: sums.matrix.nbytes)


def step_features(run: Run, spec: Spec, plan: Plan, episode: int) -> Floats:
    """Steps × features for the episode at a position, undiscounted."""
    rows = run.layout.rows(episode)
    roots = [feature for part in plan.parts for feature in part.features]
    whole = plan.crosses_episodes
    matrix = np.empty((len(rows), len(roots)))
    for column, values in enumerate(evaluate(roots, spec.knobs, run.rows(None if whole else episode))):
        matrix[:, column] = values[rows] if whole else values
    return matrix
