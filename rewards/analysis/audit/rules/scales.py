"""Faults in how the terms weigh against each other."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.steps import ZERO, SampledSteps
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount, noun
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.nodes import Node, add, const, node, walk

DOMINANT, OUTLIER, CLIPPED = 0.8, 10, 0.25


def dominant_term(subject: Subject) -> Iterator[Flaw]:
    sizes = {name: abs(subject.weight(name)) * subject.pattern(name).size for name in subject.live}
    whole = sum(sizes.values())
    for name, size in sizes.items():
        if len(sizes) > 1 and size > DOMINANT * whole:
            costly = not subject.pattern(name).pays and _every_step_costs(subject)
            yield Flaw(
                f"{subject.called(name)} is {size / whole:.1%} of the absolute reward ({amount(size)} of "
                f"{amount(whole)}), so the other terms have little say."
                + " Every step is negative, so ending early pays."
                * costly,
                [name],
                partial(subject.largest, name),
                partial(subject.scaled, [name], [(whole - size) / size * it for it in (1.5, 3.5)]),
                name,
            )


def outlier_term(subject: Subject) -> Iterator[Flaw]:
    returns, table = subject.returns[subject.ranked], subject.scores.terms
    if len(returns) < 3 or len(subject.live) < 2 or not (typical := _typical(returns)):
        return
    for name in subject.terms:
        sums = table[name].to_numpy()[subject.ranked]
        if np.abs(sums).max() <= 3 * typical:
            continue
        # A term that has run away from its own usual size need not be as large. One that others offset is no outlier.
        bar = min(OUTLIER * typical, max(3 * typical, 3 * OUTLIER * _typical(sums)))
        huge = np.flatnonzero((np.abs(sums) > bar) & (np.abs(sums) > 5 * _typical(sums, zeros=True)))
        if not len(huge):
            continue
        now, without = (_standing(returns, it) for it in (returns[huge], returns[huge] - sums[huge]))
        moved = np.abs(now - without) >= 0.1
        if not moved.any() or _earned(subject, huge[moved], now[moved], sums):
            continue
        huge = huge[moved][np.argsort(-np.abs(sums[huge[moved]]), kind="stable")]
        worst, episodes = float(sums[huge[0]]), subject.ranked[huge]
        places = [int((np.delete(returns, huge[0]) > returns[huge[0]] - it).sum()) + 1 for it in (0, worst)]
        yield Flaw(
            f"In {counted(len(huge), noun(subject.run))}, {subject.called(name)} is up to {abs(worst) / typical:,.0f} "
            f"times the typical return ({amount(typical)}) and decides the rank. It gives "
            f"{subject.episode(episodes[0])} {amount(worst)}, "
            f"which makes it number {places[0]:,} of {len(returns):,} instead of {places[1]:,}.",
            [name],
            partial(subject.peaks, episodes, name),
            partial(_tamed, subject, name, 2.5 * typical / abs(worst)),
            name,
        )


def clipped_away(subject: Subject) -> Iterator[Flaw]:
    total = subject.spec.program.total()
    if total is None or not subject.terms:
        return
    steps = subject.steps.thinned(50_000)
    flat = subject.remember("flat", [total], partial(_flattened, subject, steps, total), len)
    if flat.mean() <= CLIPPED:
        return
    values = steps.values([subject.parts[name] for name in subject.terms], subject.spec.knobs)
    sums = pd.Series(
        {name: subject.weight(name) * it[flat].sum() for name, it in zip(subject.terms, values, strict=True)}
    )
    main = str(sums.abs().idxmax())
    costs = [str(name) for name in sums[sums < 0].sort_values().index[:3]]
    lost = f"penalties such as {subject.called(*costs)}" if costs else f"terms such as {subject.called(main)}"
    in_terms = frozenset[str]().union(*(term.value.knobs for term in subject.spec.program.terms))
    limits, formula = sorted(total.knobs - in_terms), subject.spec.model.total
    yield Flaw(
        f"The total{f', {formula},' * (len(formula) <= 40)} flattens {flat.mean():.0%} of the steps. There the reward "
        f"stays the same whatever the terms add up to, so {lost} teach nothing.",
        list(dict.fromkeys([main, *costs])),
        partial(steps.strongest, flat),
        lambda: chain(*(subject.scaled([it], (2, 5, 10)) for it in limits), subject.scaled([main], (0.5, 0.2, 0.05))),
    )


def _every_step_costs(subject: Subject) -> bool:
    if subject.run.one_step or (subject.run.layout.count > 1 and not np.ptp(subject.run.lengths)):
        return False  # no episode ended early, so perhaps none can
    program, steps = subject.spec.program, subject.steps.thinned(200_000)
    total = program.total() or add(*(term.value for term in program.terms))
    return bool((steps.value(total, subject.spec.knobs) < 0).all())


def _typical(values: Floats, *, zeros: bool = False) -> float:
    """The median size, by default of those that are not zero."""
    sizes = np.abs(values if zeros else values[np.abs(values) > ZERO])
    return float(np.median(sizes)) if len(sizes) else 0.0


def _standing(field: Floats, values: Floats) -> Floats:
    """The share of the field that each value beats, with half of those that it ties."""
    ordered = np.sort(field)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")) / (2 * len(field))


def _earned(subject: Subject, episodes: Ints, standing: Floats, sums: Floats) -> bool:
    """Whether the outcome puts these episodes where the term does, as with a large prize for a rare success."""
    if subject.outcome is None or np.isnan(wanted := subject.outcome[subject.ranked])[episodes].any():
        return False
    deserved = _standing(wanted[np.isfinite(wanted)], wanted[episodes])
    usual = np.abs(sums[episodes]).max() <= OUTLIER * _typical(sums)
    gaps = np.abs(deserved - standing)
    return bool(gaps.max() <= (0.1 + len(episodes) / len(sums) if usual else 0.05))


def _tamed(subject: Subject, name: str, factor: float) -> Iterator[Fix]:
    """A cap that the formula already has is better lowered than the whole term."""
    for item in walk([subject.parts[name]]):
        if item.op in ("clip", "min", "max"):
            for cap in sorted({it for arg in item.args if not arg.varies for it in arg.knobs}):
                yield from subject.scaled([cap], (factor, factor / 2))
    yield from subject.scaled([name], (factor, factor / 2, factor / 5))


def _flattened(subject: Subject, steps: SampledSteps, total: Node) -> Flags:
    """The steps whose reward stays the same when every term is nudged up, or down."""
    program = subject.spec.program
    roots = [total]
    for nudge in (1e-6, -1e-6):  # unequal, so that they can't cancel
        moved = {it.name: add(it.value, const(nudge * (1 + at) ** 0.5)) for at, it in enumerate(program.terms)}
        roots.append(program.total(moved) or total)
    busy = node("or", *(node("true", it.value) for it in program.terms), const(0))
    now, up, down, fired = steps.values([*roots, busy], subject.spec.knobs)
    return np.asarray((now == up) & (now == down) & (fired != 0))
