"""Pay that needs no work: a steady bonus, and pay for standing still."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.patterns import steady
from rewards.analysis.audit.rules.rests import freezes_by_cause
from rewards.analysis.audit.steps import MOST_EVIDENCE, SampledSteps
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount
from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.spec.schema import ADJUSTMENT

LOWER = (0.5, 0.25, 0.1)  # factors to try on a weight before turning it off
NEARLY = 2 / 3  # of what good work is paid. With less than that, the work is paid far more
SOME = 0.1  # of the poor episodes, so that one lucky episode of many proves nothing


class Idlers(NamedTuple):
    """Episodes that do little of the task, and are paid nearly as much as those that do most of it."""

    episodes: Ints  # the best paid first. Empty if all episodes do as much as each other
    workers: Ints


def steady_bonuses(subject: Subject, names: Iterable[str]) -> Iterator[Flaw]:
    """The parts that pay the same on nearly every step and supply most of the top returns, where work adds little."""
    returns = subject.totals.sum(axis=1).to_numpy()
    top = _top_quarter(subject.ranked, returns / subject.unit)
    top_return = float(returns[top].mean())
    if top_return <= subject.tolerance:
        return
    for name in names:
        level = steady_pay(subject, name)
        supplied = float(subject.totals[name].to_numpy()[top].mean())
        if not level or supplied <= top_return / 2 + subject.tolerance or not (idle := idlers(subject, name)):
            continue
        source = subject.called(name) if name != ADJUSTMENT else "The offset that the total adds"
        share = f"{supplied / top_return:.0%}" if supplied <= top_return else "the other terms net a loss"
        message = (
            f"{source} pays about {amount(level)} on nearly every step, and supplies most of the top episodes' "
            f"return: {amount(supplied)} of {amount(top_return)} on average ({share})."
        )
        if len(idle.episodes):
            work = "the other terms' pay" if _varied_outcome(subject) is None else subject.outcome_label
            message += (
                f" With little of {work}, {subject.episode_label(idle.episodes[0])} still gets "
                f"{amount(returns[idle.episodes[0]])}, against {amount(returns[idle.workers].mean())} for the "
                "quarter with the most."
            )
        yield Flaw(
            message,
            [name],
            evidence=partial(subject.peaks, idle.episodes if len(idle.episodes) else top),
            remedies=partial(subject.scaled, [name], [*LOWER, 0]),
            about=name,
        )


def steady_pay(subject: Subject, name: str) -> float | None:
    """What a part pays on nearly every step, if there is such an amount and it is no cost."""
    if subject.run.has_steps:
        level = subject.pattern(name).level
        level = level and level * abs(subject.weight(name))
    else:  # it shows as a sum in proportion to the length, and only if lengths differ
        lengths = np.maximum(subject.run.lengths, 1)
        level = steady(subject.totals[name].to_numpy() / lengths / subject.unit) if np.ptp(lengths) else None
        level = level and level * subject.unit
    return level if level and level > 0 else None


def idlers(subject: Subject, bonus: str) -> Idlers | None:
    """The evidence that a steady bonus makes the task matter little; None if there is none.

    The task is the outcome, or else what the other terms pay for. Where they only cost, lasting is the task.
    """
    returns, work = subject.totals.sum(axis=1).to_numpy(), _varied_outcome(subject)
    if work is None:
        paying = [name for name in subject.firing if name != bonus and subject.pattern(name).pays]
        paying = [name for name in paying if not steady_pay(subject, name)]
        if not paying or not len(subject.ranked):
            return None
        work = subject.totals[paying].sum(axis=1).to_numpy() / subject.unit
    episodes = subject.ranked[np.isfinite(work[subject.ranked])]
    workers = _top_quarter(episodes, work)
    enough = NEARLY * returns[workers].mean() + subject.tolerance
    poor = episodes[work[episodes] < (work[episodes].min() + work[workers].mean()) / 2 - TOLERANCE]
    if not len(poor):
        return Idlers(poor, workers) if subject.totals[bonus].to_numpy()[workers].mean() > enough else None
    idle = poor[returns[poor] > enough]
    return Idlers(_by_size(idle, returns / subject.unit), workers) if len(idle) >= SOME * len(poor) else None


def paid_rests(subject: Subject) -> Iterator[Flaw]:
    """The agent comes to rest for good, and its steps go on netting pay, in episodes that are not the better ones."""
    steps, outcome = subject.steps, _varied_outcome(subject)
    paying = [name for name in subject.firing if any(freeze.value > 0 for freeze in subject.pattern(name).freezes)]
    for name in paying:
        rests = []
        for freeze in freezes_by_cause(subject, name).get("rest", []):
            episode = steps.episode_of[freeze.place]
            at_its_goal = outcome is not None and outcome[subject.sampled[episode]] > _middle(outcome)
            rewards = SampledSteps(steps.run, steps.episodes[[episode]]).value(subject.reward, subject.spec.knobs)
            net = float(np.median(rewards[steps.position[freeze.place] :]))
            if freeze.value > 0 and net > subject.tolerance and not at_its_goal:
                rests.append((freeze, net))
        if rests:
            longest, net = rests[0]
            yield Flaw(
                f"Standing still is paid. From {steps.run.place(int(steps.rows[longest.place]))}, the signals "
                f"stay as they are for {counted(longest.steps, 'step')}, and {subject.called(name)} goes on "
                f"paying {amount(longest.value * abs(subject.weight(name)))} a step, or {amount(net)} with the other "
                "terms. That is sound only if staying there is the task.",
                [name],
                evidence=[steps.at(freeze.place) for freeze, _ in rests[:MOST_EVIDENCE]].copy,
                about=name,
            )


def _varied_outcome(subject: Subject) -> Floats | None:
    """The outcome, if it tells some of the ranked episodes from others."""
    if subject.outcome is None:
        return None
    known = subject.outcome[subject.ranked][np.isfinite(subject.outcome[subject.ranked])]
    return subject.outcome if len(known) and np.ptp(known) > TOLERANCE else None


def _middle(values: Floats) -> float:
    return float(np.nanmin(values) + np.nanmax(values)) / 2


def _by_size(episodes: Ints, values: Floats) -> Ints:
    """`episodes` by their `values`, the largest first. Rounding errors break no ties."""
    return episodes[np.argsort(-values[episodes].round(9), kind="stable")]


def _top_quarter(episodes: Ints, values: Floats) -> Ints:
    """The quarter of `episodes` with the largest `values`, less any that tie with the least, as in a rare success."""
    top = _by_size(episodes, values)[: max(1, len(episodes) // 4)]
    above_least = top[values[top] > values[episodes].min() + TOLERANCE]
    return above_least if len(above_least) else top
