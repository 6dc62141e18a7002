"""Faults in how the terms weigh against each other."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.rules.idling import idlers, steady_pay
from rewards.analysis.audit.rules.progress import is_potential, pays_for_outcome
from rewards.analysis.audit.rules.ranges import range_breaks
from rewards.analysis.audit.steps import SampledSteps
from rewards.analysis.audit.subject import Subject
from rewards.analysis.contents import calls_in
from rewards.analysis.names import amount, noun, percent
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.nodes import Node, add, const, node, walk
from rewards.core.formula.tiers import TOLERANCE

DOMINANT = 0.8  # of the absolute reward
MODEST_NET = 2 / 3  # of what all terms net, episode by episode
OUTLIER = 10  # times the typical return
LARGE = 3  # times the typical return. A term that stays within it has no outliers
CLIPPED = 0.25  # of the steps


def dominant_term(subject: Subject) -> Iterator[Flaw]:
    """One term is over 80% of the absolute reward, and is not the task itself."""
    sizes = {name: abs(subject.weight(name)) * subject.pattern(name).size for name in subject.firing}
    if len(sizes) < 2:
        return
    whole = sum(sizes.values())
    for name, size in sizes.items():
        if size > (DOMINANT + TOLERANCE) * whole and not _is_the_task(subject, name) and not _cancels(subject, name):
            message = (
                f"{subject.called(name)} is {percent(size / whole, 1)} of the absolute reward ({amount(size)} of "
                f"{amount(whole)}), so the other terms have little say."
            )
            if not subject.pattern(name).pays and _every_step_costs(subject):
                message += " Every step is negative, so ending early pays."
            parity = (whole - size) / size  # the factor that would make it as large as the others together
            yield Flaw(
                message,
                [name],
                evidence=partial(subject.largest, name),
                remedies=partial(subject.scaled, [name], [parity * 1.5, parity * 3.5]),
                about=name,
            )


def outlier_term(subject: Subject) -> Iterator[Flaw]:
    """In a few episodes a term is far outside its usual range.

    That is over 10 times the median absolute return, or over 3 times that and 30 times the term's own median. It must
    move those episodes by a tenth of the field, to where the outcome does not put them. A cost of one fixed price,
    stated in the formula or among a few fixed amounts, is no outlier.
    """
    flaws = {flaw.about: flaw for flaw in (*range_breaks(subject), *_rank_deciders(subject))}
    yield from flaws.values()


def _rank_deciders(subject: Subject) -> Iterator[Flaw]:
    """Terms so large in a few episodes that they decide their rank, where the outcome does not bear that out."""
    returns = (subject.returns[subject.ranked] / subject.unit).round(9)
    if len(returns) < 3 or len(subject.firing) < 2:
        return
    typical = _typical(returns)
    if not typical:
        return
    scores = subject.scores
    # No episode gets more from a term than each of its features' extremes add up to.
    extremes = np.maximum(scores.matrix.max(axis=0), -scores.matrix.min(axis=0)) * np.sign(scores.coefficients)
    at_most = dict(zip(scores.term_buckets, scores.terms_of(extremes[None])[0] / subject.unit, strict=True))
    for name in subject.terms:
        if at_most[name] < LARGE * typical - TOLERANCE:
            continue
        sums = (scores.terms[name].to_numpy()[subject.ranked] / subject.unit).round(9)
        outliers = _deciding_outliers(subject, sums, returns, typical)
        if not len(outliers):
            continue
        episodes = subject.ranked[outliers]
        largest = float(sums[outliers[0]])
        rank = _rank_at(returns, outliers[0], returns[outliers[0]])
        rank_without = _rank_at(returns, outliers[0], returns[outliers[0]] - largest)
        yield Flaw(
            f"In {counted(len(outliers), noun(subject.run))}, {subject.called(name)} is up to "
            f"{abs(largest) / typical:,.0f} times the typical return ({amount(typical * subject.unit)}) and decides "
            f"the rank. It gives {amount(largest * subject.unit)} to {subject.episode_label(episodes[0])}, "
            f"which makes it number {rank:,} of {len(returns):,} instead of {rank_without:,}.",
            [name],
            evidence=partial(subject.peaks, episodes, name),
            remedies=partial(_tamed, subject, name, 2.5 * typical / abs(largest)),
            about=name,
        )


def clipped_away(subject: Subject) -> Iterator[Flaw]:
    """On over a quarter of the steps, the spec's `total` stays the same when the terms change."""
    total = subject.spec.program.total()
    if total is None or not subject.terms:
        return
    if set(calls_in([total])) != set(calls_in([_nudged(subject, 1.0)])):
        return  # a user's function of the terms would have to be run on numbers that never were
    steps = subject.steps.thinned(50_000)
    flat = subject.remember("flat", [total], partial(_flattened, subject, steps, total), len)
    if flat.mean() <= CLIPPED:
        return
    values = steps.values([subject.parts[name] for name in subject.terms], subject.spec.knobs)
    lost = pd.Series(
        {name: subject.weight(name) * value[flat].sum() for name, value in zip(subject.terms, values, strict=True)}
    )
    largest = str(lost.abs().idxmax())
    costs = [str(name) for name in lost[lost < 0].sort_values().index[:3]]
    examples = f"penalties such as {subject.called(*costs)}" if costs else f"terms such as {subject.called(largest)}"
    formula = subject.spec.model.total
    may_be_quoted = len(formula) <= 40 and not {'"', "'"} & set(formula)  # a report may have to keep texts out
    the_total = f"The total, {formula}," if may_be_quoted else "The total"
    yield Flaw(
        f"{the_total} flattens {percent(flat.mean())} of the steps. There the reward "
        f"stays the same whatever the terms add up to, so {examples} teach nothing.",
        list(dict.fromkeys([largest, *costs])),
        evidence=partial(steps.strongest, flat),
        remedies=partial(_unclipped, subject, total, largest),
    )


def _is_the_task(subject: Subject, name: str) -> bool:
    """Whether a term pays for the outcome itself, or for lasting where work is paid far more, or is all that pays."""
    if not subject.pattern(name).pays:
        return False
    if pays_for_outcome(subject, name):
        return True
    if not subject.run.one_step and steady_pay(subject, name):
        return idlers(subject, name) is None
    return not any(subject.pattern(other).pays for other in subject.firing if other != name)


def _cancels(subject: Subject, name: str) -> bool:
    """Whether a term takes back what it pays: it is a potential, or it nets a modest share in the episodes."""
    if not subject.pattern(name).pays or not subject.pattern(name).costs:
        return False
    nets = subject.scores.terms[subject.firing][subject.run.picked].abs().sum()
    return bool(nets[name] <= (MODEST_NET + TOLERANCE) * nets.sum()) or is_potential(subject, name)


def _every_step_costs(subject: Subject) -> bool:
    """Whether every step's reward is negative, in a run whose episodes may end early."""
    run = subject.run
    if run.one_step or (subject.episode_count > 1 and not np.ptp(run.lengths[run.picked])):
        return False  # no episode ended early, so perhaps none can
    return bool((subject.steps.thinned(200_000).value(subject.reward, subject.spec.knobs) < -subject.tolerance).all())


def _deciding_outliers(subject: Subject, sums: Floats, returns: Floats, typical: float) -> Ints:
    """Where a term's `sums` are huge and move the episode past a tenth of the others, the largest first.

    The arrays and the result are of the ranked episodes, and `typical` is the usual size of a return. Empty if the
    outcome shows that those ranks were earned.
    """
    nowhere = np.empty(0, dtype=np.intp)
    sizes = np.abs(sums)
    if sizes.max() <= LARGE * typical:
        return nowhere
    # A term that has run away from its own usual size need not be as large. One that others offset is no outlier.
    least = min(OUTLIER * typical, max(LARGE * typical, 3 * OUTLIER * _typical(sums)))
    huge = np.flatnonzero(sizes > max(least, 5 * _typical(sums, zeros=True)) + 100 * TOLERANCE)
    if not len(huge):
        return nowhere
    standing = _share_beaten(returns, returns[huge])
    standing_without = _share_beaten(returns, returns[huge] - sums[huge])
    moved = np.abs(standing - standing_without) >= 0.1
    deciding = huge[moved]
    if not len(deciding) or _earned(subject, deciding, standing[moved], sums):
        return nowhere
    return deciding[np.argsort(-sizes[deciding], kind="stable")]


def _typical(values: Floats, *, zeros: bool = False) -> float:
    """The median size, by default of those that are not zero."""
    sizes = np.abs(values if zeros else values[np.abs(values) > TOLERANCE])
    return float(np.median(sizes)) if len(sizes) else 0.0


def _share_beaten(field: Floats, values: Floats) -> Floats:
    """The share of the field that each value beats, with half of those that it ties."""
    ordered, hair = np.sort(field), 10 * TOLERANCE
    return (np.searchsorted(ordered, values - hair) + np.searchsorted(ordered, values + hair)) / (2 * len(field))


def _rank_at(returns: Floats, episode: int, value: float) -> int:
    """The rank that one of the episodes would have if its return were `value`."""
    return int((np.delete(returns, episode) > value + 10 * TOLERANCE).sum()) + 1


def _earned(subject: Subject, episodes: Ints, standing: Floats, sums: Floats) -> bool:
    """Whether the outcome puts these episodes where the term does, as with a large prize for a rare success.

    `episodes` are indices into the ranked ones, and `standing` is the share of the returns that each beats.
    """
    if subject.outcome is None:
        return False
    outcome = subject.outcome[subject.ranked]
    if np.isnan(outcome[episodes]).any():
        return False
    deserved = _share_beaten(outcome[np.isfinite(outcome)], outcome[episodes])
    of_usual_size = np.abs(sums[episodes]).max() <= OUTLIER * _typical(sums)
    allowed = 0.1 + len(episodes) / len(sums) if of_usual_size else 0.05
    return bool(np.abs(deserved - standing).max() <= allowed)


def _tamed(subject: Subject, name: str, factor: float) -> Iterator[Fix]:
    """Fixes that shrink a term by `factor` or more. A cap in the formula is better lowered than the whole term."""
    for item in walk([subject.parts[name]]):
        if item.definition.caps:
            caps = {knob for arg in item.args if not arg.varies for knob in arg.knobs}
            for cap in sorted(caps):
                yield from subject.scaled([cap], (factor, factor / 2))
    yield from subject.scaled([name], (factor, factor / 2, factor / 5))


def _unclipped(subject: Subject, total: Node, largest: str) -> Iterator[Fix]:
    """Widen a limit, which is a knob that only the total reads, or else shrink the largest term."""
    in_terms = {knob for term in subject.spec.program.terms for knob in term.value.knobs}
    for limit in sorted(total.knobs - in_terms):
        yield from subject.scaled([limit], (2, 5, 10))
    yield from subject.scaled([largest], (0.5, 0.2, 0.05))


def _flattened(subject: Subject, steps: SampledSteps, total: Node) -> Flags:
    """The steps on which a term fires, and whose reward stays the same when every term is nudged up, or down."""
    program = subject.spec.program
    any_term_fires = node("or", *(node("true", term.value) for term in program.terms), const(0))
    nudge = 1e-6 * subject.unit / float(subject.run.lengths.mean())
    roots = [total, _nudged(subject, nudge), _nudged(subject, -nudge), any_term_fires]
    reward, up, down, fired = steps.values(roots, subject.spec.knobs)
    return np.asarray((reward == up) & (reward == down) & (fired != 0))


def _nudged(subject: Subject, by: float) -> Node:
    """The spec's total with a little added to each term. The nudges are unequal, so that they can't cancel."""
    program = subject.spec.program
    terms = {term.name: add(term.value, const(by * n**0.5)) for n, term in enumerate(program.terms, 1)}
    return program.total(terms) or add(*terms.values())
