"""Faults in how the terms weigh against each other."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Evidence, Fix, Flaw
from rewards.analysis.audit.steps import ZERO, Steps
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount, noun, number
from rewards.core.arrays import Flags, Floats, Ints
from rewards.core.errors import counted
from rewards.core.nodes import Node, add, const, node, walk
from rewards.core.program import CompiledTerm

DOMINANT, OUTLIER, REDUNDANT, CLIPPED = 0.8, 10, 0.99, 0.25
MOST_CELLS = 4_000_000  # steps × terms in one correlation


def dominant_term(subject: Subject) -> Iterator[Flaw]:
    sizes = {name: abs(subject.weight(name)) * subject.pattern(name).size for name in subject.live}
    whole = sum(sizes.values())
    for name, size in sizes.items():
        if len(sizes) > 1 and size > DOMINANT * whole:
            costly = not any(subject.pattern(name).pays for name in [name]) and _every_step_costs(subject)
            yield Flaw(
                f"{subject.called(name)} is {size / whole:.1%} of the absolute reward ({amount(size)} of "
                f"{amount(whole)}), so the other terms have little say."
                + " Every step is negative, so ending early pays."
                * costly,
                [name],
                partial(_largest, subject, name),
                partial(subject.scaled, [name], [(whole - size) / size * it for it in (1.5, 3.5)]),
                name,
            )


def redundant_terms(subject: Subject) -> Iterator[Flaw]:
    if not subject.run.has_steps:  # sums over episodes move together just because episodes differ in length
        return
    terms = [it for it in subject.spec.program.terms if not it.muted]
    pairs = subject.remember("twins", [it.unweighted for it in terms], partial(_twins, subject, terms), len)
    on, taken = set(subject.terms), set[str]()
    for (first, second), (correlation, slope) in pairs.items():
        if {first, second} <= on and not {first, second} & taken:
            taken.add(second)
            merged = float(f"{subject.weight(first) + slope * subject.weight(second):.4g}")
            yield Flaw(
                f"{subject.called(first, second)} measure the same thing: they correlate at "
                f"{number(correlation, 4)} over the steps. Only their combined weight matters, so one can go.",
                [first, second],
                partial(_largest, subject, second),
                partial(list, [Fix({first: merged, second: 0.0}), Fix({second: 0.0}), Fix({first: 0.0})]),
                second,
            )


def outlier_term(subject: Subject) -> Iterator[Flaw]:
    returns = subject.returns[subject.ranked]
    sizes = np.abs(returns)
    if len(returns) < 3 or not (sizes > ZERO).any():
        return
    typical = float(np.median(sizes[sizes > ZERO]))
    for name in subject.terms:
        sums = subject.scores.terms[name].to_numpy()[subject.ranked]
        huge = np.flatnonzero(np.abs(sums) > OUTLIER * typical)
        if not len(huge) or 2 * len(huge) >= len(sums):
            continue
        now, without = (_standing(returns, it) for it in (returns[huge], returns[huge] - sums[huge]))
        moved = np.abs(now - without) >= 0.1
        if not moved.any() or _earned(subject, huge[moved], now[moved], sums):
            continue
        huge = huge[moved][np.argsort(-np.abs(sums[huge[moved]]), kind="stable")]
        worst, episodes = float(sums[huge[0]]), subject.ranked[huge]
        places = [int((np.delete(returns, huge[0]) > returns[huge[0]] - it).sum()) + 1 for it in (0, worst)]
        yield Flaw(
            f"In {counted(len(huge), noun(subject.run))}, {subject.called(name)} is over {OUTLIER} times the typical "
            f"return ({amount(typical)}) and decides the rank. It gives {subject.episode(episodes[0])} "
            f"{amount(worst)}, which makes it number {places[0]:,} of {len(returns):,} instead of {places[1]:,}.",
            [name],
            partial(subject.peaks, episodes, name),
            partial(_tamed, subject, name, OUTLIER / 2 * typical / abs(worst)),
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
    limits = sorted(
        total.knobs
        & subject.spec.model.params.keys()
        - {it for p in subject.parts.values() if p is not subject.parts["adjustment"] for it in p.knobs}
    )
    yield Flaw(
        f"The total, {subject.spec.model.total}, flattens {flat.mean():.0%} of the steps. There the reward stays the "
        f"same whatever the terms add up to, so {lost} teach nothing.",
        list(dict.fromkeys([main, *costs])),
        partial(steps.strongest, flat),
        lambda: chain(*(subject.scaled([it], (2, 5, 10)) for it in limits), subject.scaled([main], (0.5, 0.2, 0.05))),
    )


def _largest(subject: Subject, name: str) -> list[Evidence]:
    return subject.steps.strongest(np.abs(subject.paid(name)))


def _every_step_costs(subject: Subject) -> bool:
    if subject.run.one_step:
        return False
    program, steps = subject.spec.program, subject.steps.thinned(200_000)
    total = program.total() or add(*(term.value for term in program.terms))
    return bool((steps.value(total, subject.spec.knobs) < 0).all())


def _twins(subject: Subject, terms: list[CompiledTerm]) -> dict[tuple[str, str], tuple[float, float]]:
    """Each pair that moves together, with its correlation and how much of the first one unit of the second is."""
    terms = [it for it in terms if not (p := subject.pattern(it.name)).constant and p.pays + p.costs >= 5]
    if len(terms) < 2:
        return {}
    steps = subject.steps.thinned(max(MOST_CELLS // len(terms), 2000))
    count = min(len(steps), 2 * MOST_CELLS // len(terms))
    table = np.empty((len(terms), count))
    for row, values in enumerate(steps.values([it.unweighted for it in terms], subject.spec.knobs)):
        subject.pause()
        table[row] = values[:count]
    fired = np.abs(table) > ZERO
    with np.errstate(all="ignore"):
        table -= table.mean(axis=1, keepdims=True)
        products = table @ table.T
        correlations = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    found = {}
    for a, b in np.argwhere(np.triu(np.abs(correlations) > REDUNDANT, 1))[:2000]:
        either = fired[a] | fired[b]
        if not _same_formula(terms[a], terms[b]) and either.sum() >= 5 and _in_step(table[a, either], table[b, either]):
            found[terms[a].name, terms[b].name] = float(correlations[a, b]), float(products[a, b] / products[a, a])
    return found


def _same_formula(a: CompiledTerm, b: CompiledTerm) -> bool:
    """Two prices on one measurement are plain to see, and meant."""
    return a.formula is b.formula if a.formula.varies else a.when is b.when


def _in_step(a: Floats, b: Floats) -> bool:
    """Rare terms correlate just by firing on the same steps, so there they must also agree."""
    flat = [float(np.ptp(it)) <= ZERO for it in (a, b)]
    return all(flat) if any(flat) else abs(float(np.corrcoef(a, b)[0, 1])) > 0.95


def _standing(field: Floats, values: Floats) -> Floats:
    """The share of the field that each value beats, with half of those that it ties."""
    ordered = np.sort(field)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")) / (2 * len(field))


def _earned(subject: Subject, episodes: Ints, standing: Floats, sums: Floats) -> bool:
    """Whether the outcome puts these episodes where the term does, as with a large prize for a rare success."""
    if subject.outcome is None or np.isnan(wanted := subject.outcome[subject.ranked])[episodes].any():
        return False
    deserved = _standing(wanted[np.isfinite(wanted)], wanted[episodes])
    usual = np.abs(sums[episodes]).max() <= OUTLIER * np.median(np.abs(sums[np.abs(sums) > ZERO]))
    gaps = np.abs(deserved - standing)
    return bool(gaps.max() <= (0.1 + len(episodes) / len(sums) if usual else 0.05))


def _tamed(subject: Subject, name: str, factor: float) -> Iterator[Fix]:
    """A cap that the formula already has is better lowered than the whole term."""
    for item in walk([subject.parts[name]]):
        if item.op in ("clip", "min", "max"):
            for cap in sorted({it for arg in item.args if not arg.varies for it in arg.knobs}):
                yield from subject.scaled([cap], (factor, factor / 2))
    yield from subject.scaled([name], (factor, factor / 2, factor / 5))


def _flattened(subject: Subject, steps: Steps, total: Node) -> Flags:
    """The steps whose reward stays the same when every term is nudged up, or down."""
    program = subject.spec.program
    roots = [total]
    for nudge in (1e-6, -1e-6):  # unequal, so that they can't cancel
        moved = {it.name: add(it.value, const(nudge * (1 + at) ** 0.5)) for at, it in enumerate(program.terms)}
        roots.append(program.total(moved) or total)
    busy = node("or", *(node("true", it.value) for it in program.terms), const(0))
    now, up, down, fired = steps.values([*roots, busy], subject.spec.knobs)
    return np.asarray((now == up) & (now == down) & (fired != 0))
