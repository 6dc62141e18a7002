"""Terms that go against the direction that the spec gives them in a signal.

Where the formula reads the signal, up to 200 values of it are tried on some recorded steps, over the recorded range and
the declared `min` and `max`. Where it doesn't, or calls a user's function, recorded steps that agree in the term's
other inputs are compared.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Evidence, Flaw
from rewards.analysis.audit.steps import SampledSteps
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.contents import calls_in
from rewards.analysis.names import amount, number, signal_label
from rewards.core.errors import RewardError, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import Node, columns_read, knob, signal, substitute, walk
from rewards.core.formula.ops import Reach
from rewards.core.formula.shapes import is_number
from rewards.core.scoring.shapes import shape_of
from rewards.core.spec.program import CompiledTerm

_SWEPT = "swept signal"  # a knob's name that no spec can have
_SWEPT_STEPS = 2000
_MOST_VALUES = 4_000_000  # steps times the values that are tried on each
_SLIGHT = 1e-3  # of the range of what the term pays; a file's rounding can turn that much round


@dataclass(frozen=True)
class _Turn:
    """Two values of the signal, the lower first, at which the term pays the wrong way round."""

    inputs: tuple[float, float]
    paid: tuple[float, float]
    context: str
    evidence: list[Evidence]


class _NoComparison(Exception):
    """No two steps differ in the signal alone."""


def wrong_direction(subject: Subject) -> Iterator[Flaw]:
    """A term goes against its declared `direction`.

    More of a signal pays more under a term that is `falling` in it, or less under one that is `rising`.
    """
    for term, name, direction in _intents(subject):
        called, about = subject.called(term.name), f"{term.name}: {name}"
        try:
            turn = _worst_turn(subject, term, name, direction)
        except _NoComparison:
            continue
        except RewardError as error:
            yield Flaw(f"The direction of {called} can't be checked: {error}", [term.name], about=about)
            continue
        if turn is not None:
            (low, high), (before, after) = turn.inputs, turn.paid
            yield Flaw(
                f"{called} should be {direction} in “{signal_label(subject.spec, name)}”, but it pays "
                f"{amount(before)} at {number(low, 4)} and {amount(after)} at {number(high, 4)}{turn.context}.",
                [term.name],
                evidence=partial(list, turn.evidence),
                remedies=partial(subject.scaled, [term.name], [-1]),
                about=about,
            )


def unchecked_directions(subject: Subject) -> Iterator[str]:
    """A sentence for each direction on which the run has no evidence."""
    for term, name, direction in _intents(subject):
        try:
            _worst_turn(subject, term, name, direction)
        except _NoComparison:
            yield (
                f"The direction of {subject.called(term.name)} in '{name}' was not checked: no two steps differ in "
                "that signal and agree in all else that the term reads."
            )
        except RewardError:
            continue  # it is a finding


def _intents(subject: Subject) -> Iterator[tuple[CompiledTerm, str, str]]:
    for term in subject.spec.program.terms:
        if term.name in subject.terms:
            for name, direction in subject.spec.model.terms[term.name].direction.items():
                yield term, name, direction


def _worst_turn(subject: Subject, term: CompiledTerm, name: str, direction: str) -> _Turn | None:
    """Where the formula reads the signal, other values of it are tried. Otherwise recorded steps are compared."""
    source = _source(subject, name)
    wrong_way = 1 if direction == "falling" else -1
    # What a term remembers of earlier steps stays as it was recorded.
    kept = {item: item for item in walk([term.value]) if item.args and item.definition.reach > Reach.STEP}
    swept = substitute(term.value, kept | {source: knob(_SWEPT)})
    if swept is term.value or calls_in([term.value]):
        return _among_steps(subject, term, source, wrong_way)
    return _by_trying(subject, term, name, source, swept, wrong_way)


def _source(subject: Subject, name: str) -> Node:
    signals, run = subject.spec.program.signals, subject.run
    source = signals.get(name) or signal(name)
    if name not in signals and not run.store.has_signal(name):
        raise RewardError(f"there is no signal '{name}'.{suggest(name, [*signals, *run.signals])}", code="unknown-name")
    if not is_number(shape_of(source, run)):
        raise RewardError(f"'{name}' is not one number a step. Derive one under [signals].", code="bad-value")
    return source


def _by_trying(
    subject: Subject, term: CompiledTerm, name: str, source: Node, swept: Node, wrong_way: int
) -> _Turn | None:
    """Give the signal values across its range on recorded steps, and leave all else on them as it is."""
    steps, knobs = subject.steps.thinned(_SWEPT_STEPS), subject.spec.knobs
    seen = subject.steps.value(source, knobs)
    evaluated = len(subject.steps) if swept.reach is Reach.RUN else len(steps)
    inputs = _values_to_try(subject, name, seen, int(np.clip(_MOST_VALUES // evaluated, 8, 200)))
    if len(inputs) < 2:
        raise _NoComparison
    paid = np.array([steps.value(swept, {**knobs, _SWEPT: value}) for value in inputs.tolist()])  # inputs × steps
    turned = wrong_way * paid - np.minimum.accumulate(wrong_way * paid)
    if turned.max() <= 1e-9 * np.abs(paid).max():
        return None
    # Of turns that are about as large, the one at the highest pay is what an agent would seek.
    is_worst = turned >= 0.99 * turned.max()
    high, place = map(int, np.unravel_index(np.where(is_worst, paid, -np.inf).argmax(), paid.shape))
    low = high - int((wrong_way * paid[high::-1, place]).argmin())
    others = [column for column in _columns(term.value) if column not in _columns(source)]
    held = {column: values[place] for column in others if (values := _numbers(subject, column, steps)) is not None}
    context = joined([f"{column} = {number(value, 4)}" for column, value in held.items() if np.isfinite(value)], 3)
    own = steps.value(source, knobs)
    alike = (paid[high] == paid[high, place]) & (paid[low] == paid[low, place])
    return _Turn(
        (inputs[low], inputs[high]),
        (paid[low, place], paid[high, place]),
        f", with {context}" if context else "",
        steps.strongest(np.where(alike & (own > inputs[low]) & (own <= inputs[high]), own - inputs[low], 0)),
    )


def _values_to_try(subject: Subject, name: str, seen: Floats, count: int) -> Floats:
    """Ascending, over what was recorded and the range that the spec declares. Whole, if all that were seen are."""
    seen = seen[np.isfinite(seen)]
    declared = subject.spec.model.signals.get(name)
    ends = [end for end in (declared.min, declared.max) if end is not None] if declared else []
    known = np.append(seen, ends)
    if not len(known):
        return known
    evenly = np.linspace(known.min(), known.max(), count // 2 + 1)
    if len(seen) and (seen % 1 == 0).all():
        evenly = evenly.round().clip(known.min(), known.max())
    return np.unique(np.append(evenly, np.quantile(known, np.linspace(0, 1, count // 2), method="nearest")))


def _among_steps(subject: Subject, term: CompiledTerm, source: Node, wrong_way: int) -> _Turn | None:
    """Compare steps on which the term is active, and which agree in its other inputs."""
    steps, knobs = subject.steps, subject.spec.knobs
    read = _columns(term.formula)
    others = [column for column in read if column not in _columns(source)] if len(read) > 1 else []
    held = [values for column in others if (values := _numbers(subject, column, steps)) is not None]
    remembers = term.formula.reach > Reach.STEP and not calls_in([term.formula])
    if len(held) < len(others) or remembers:
        raise _NoComparison
    inputs, paid = steps.value(source, knobs), subject.paid(term.name)
    counts = (steps.value(term.active, knobs) != 0) & np.isfinite(inputs + steps.value(term.formula, knobs))
    alike = np.unique(np.column_stack(held), axis=0, return_inverse=True)[1].ravel() if held else 0
    table = pd.DataFrame({"alike": alike, "input": inputs, "wrong": wrong_way * paid})[counts]
    by_input = table.groupby(["alike", "input"])["wrong"]
    # For each value of the signal, its step that goes furthest the wrong way against the best step of a lower value.
    least_before = by_input.min().groupby("alike").cummin().groupby("alike").shift()
    turned = (by_input.max() - least_before).dropna()
    if turned.empty:
        raise _NoComparison
    if turned.max() <= _SLIGHT * np.ptp(paid) + 1e-9 * np.abs(paid).max():
        return None
    high = int(by_input.idxmax()[turned.idxmax()])
    lower = table[(table["alike"] == table["alike"][high]) & (table["input"] < inputs[high])]
    low = int(lower["wrong"].idxmin())
    return _Turn(
        (inputs[low], inputs[high]), (paid[low], paid[high]), " on two recorded steps", [steps.at(high), steps.at(low)]
    )


def _columns(root: Node) -> list[str]:
    return list(dict.fromkeys(column.name for column in columns_read(root)))


def _numbers(subject: Subject, column: str, steps: SampledSteps) -> Floats | None:
    """None for a text or an array."""
    return None if subject.run.store.shape_of(column) else steps.numbers(column)
