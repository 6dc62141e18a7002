"""A plan's features on a run: summed per episode and cached, or step by step for a replay."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from rewards.core.cache import Cache
from rewards.core.errors import RewardError, counted, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import Node
from rewards.core.notes import MISSING_VALUES, Note
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.run.steps import Steps
from rewards.core.scoring.activity import with_activity
from rewards.core.scoring.call_checks import argument_hint, call_notes, paid_calls
from rewards.core.scoring.model_signals import model_notes
from rewards.core.scoring.products import ScoringPlan
from rewards.core.scoring.shapes import check_shapes
from rewards.core.spec.schema import ADJUSTMENT
from rewards.core.spec.spec import Spec

# Runs that share their steps share these too, and they go when the steps do.
_matrices: WeakKeyDictionary[Steps, Cache] = WeakKeyDictionary()


@dataclass(frozen=True)
class Sums:
    """A plan's features summed over each episode of a run."""

    matrix: Floats  # episodes × features, discounted
    notes: tuple[Note, ...]  # on absent signals and missing values
    key: Hashable  # equal keys mean equal matrices


def check_signals(run: Run, spec: Spec) -> list[Note]:
    """Raise if `spec` reads something that `run` lacks, or in a shape that doesn't fit.

    Returns notes on the columns it can do without.
    """
    notes = []
    paid_calls(spec)  # it raises if one's code is absent
    for column, key in spec.program.uses.items():
        try:
            present = run.store.has_signal(column.name)
        except RewardError as error:
            raise RewardError(f"in {run.name}, {error}", code=error.code, place=spec.place(key)) from None
        if present or column.default is not None:
            continue
        if column not in spec.program.optional:
            hint = signal_hint(column.name, run, spec, also="discount")
            cause = f"{run.name} has no signal '{column.name}'.{hint}{argument_hint(run, spec, column)}"
            raise RewardError(cause, code="unknown-name", place=spec.place(key))
        text = f"The run has no signal '{column.name}', so has() is false for it on every step."
        notes.append(Note("absent-signal", text))
    check_shapes(run, spec)
    return notes


def signal_hint(name: str, run: Run, spec: Spec, *, also: str) -> str:
    """`suggest` for a name that is no signal, among the names that a formula can read and the word `also`."""
    known = [*run.arrays, *run.columns, *spec.model.params, *spec.model.signals, "first", "last", also]
    return suggest(name, (other for other in known if other != name))


def episode_sums(run: Run, spec: Spec, plan: ScoringPlan, unexplained: Node | None) -> Sums:
    """The plan's features summed per episode, with `unexplained` as a last column if it is given.

    The result is cached, and only the features that name a moved threshold go back to the steps.
    """
    key = plan, unexplained, run.layout, tuple(spec.knobs[name] for name in plan.feature_knobs)
    cache = _matrices.get(run.store)
    if cache is None:  # room for a spec and a baseline for a dozen viewers
        cache = _matrices.setdefault(run.store, Cache(entries=24, budget=512 * 2**20))
    return cache.cached(key, lambda: _summed(run, spec, plan, unexplained, key), lambda sums: sums.matrix.nbytes)


def plan_queries(plan: ScoringPlan) -> list[Query]:
    """What scoring asks of the steps: for each part, the sums of its features and then where it is missing."""
    queries = []
    for part in plan.parts:  # part by part, so that a signal's readers follow one another and it need not be kept
        queries += [Query("sum", feature) for feature in part.features]
        queries.append(Query("peak", part.missing))
    return queries


def _summed(run: Run, spec: Spec, plan: ScoringPlan, unexplained: Node | None, key: Hashable) -> Sums:
    notes = [*check_signals(run, spec), *model_notes(run, spec), *call_notes(run, spec)]
    queries = plan_queries(plan)
    if unexplained is not None:
        queries.append(Query("sum", unexplained))
    answers = iter(run.reduce(with_activity(run, spec, unexplained, queries), spec.knobs)[: len(queries)])
    columns: list[Floats] = []
    for part in plan.parts:
        columns += islice(answers, len(part.features))
        missing_steps, _, first_row = next(answers)
        if missing_steps:
            notes.append(_missing_note(part.name, int(missing_steps), run.place(int(first_row)), run.row_kind))
    columns += answers  # the unexplained reward, if it was asked for
    return Sums(np.array(columns).reshape(-1, run.layout.count).T, tuple(notes), key)


def _missing_note(term: str, steps: int, place: str, row: str) -> Note:
    subject = "'total'" if term == ADJUSTMENT else f"The term '{term}'"
    text = f"{subject} is missing or not finite on {counted(steps, row)}, first at {place}. It counts as 0 there."
    return Note(MISSING_VALUES, text, term)


def step_features(run: Run, spec: Spec, plan: ScoringPlan, unexplained: Node | None, position: int) -> Floats:
    """Steps × features for the episode at a position, undiscounted. Its columns are those of `episode_sums`."""
    roots = [feature for part in plan.parts for feature in part.features]
    if unexplained is not None:
        roots.append(unexplained)
    values = run.store.episode_values(roots, spec.knobs, position)
    return np.array(values).reshape(-1, run.layout.lengths[position]).T
