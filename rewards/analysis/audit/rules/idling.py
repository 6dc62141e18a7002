"""Pay that needs no work: a steady bonus, and pay for standing still."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.patterns import steady
from rewards.analysis.audit.rules.progress import is_potential
from rewards.analysis.audit.rules.rests import freezes_by_cause, halts_in
from rewards.analysis.audit.steps import MOST_EVIDENCE, SampledSteps
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount, percent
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
    levels = {name: level for name in names if (level := steady_pay(subject, name))}
    if not levels:
        return
    returns = subject.totals.sum(axis=1).to_numpy()
    top = _top_quarter(subject.ranked, returns / subject.unit)
    top_return = float(returns[top].mean())
    if top_return <= subject.tolerance:
        return
    for name, level in levels.items():
        supplied = float(subject.totals[name].to_numpy()[top].mean())
        if supplied <= top_return / 2 + subject.tolerance or not (idle := idlers(subject, name)):
            continue
        source = subject.called(name) if name != ADJUSTMENT else "The offset that the total adds"
        share = percent(supplied / top_return) if supplied <= top_return else "the other terms net a loss"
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
            message + subject.undiscounted,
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
    flaws = {flaw.about: flaw for flaw in (*_winning_halts(subject), *_paid_freezes(subject))}
    yield from flaws.values()


def _winning_halts(subject: Subject) -> Iterator[Flaw]:
    """Standing still pays more a step than moving does, and gives up the outcome, or else another term's pay."""
    if subject.run.one_step or not subject.run.has_steps or not subject.firing:
        return
    steps, places, movers = halts_in(subject)
    outcome = _varied_outcome(subject)
    if outcome is not None:
        outcome = outcome[subject.positions_of(steps)]
        movers = movers[outcome[movers] > _middle(outcome)]
        places = places[outcome[steps.episode_of[places]] < _middle(outcome)]
    if not len(places) or not len(movers):
        return
    names = [name for name in subject.firing if subject.pattern(name).pays and not is_potential(subject, name)]
    moving = np.isin(steps.episode_of, movers)
    reward, *parts = steps.values([subject.reward, *(subject.parts[name] for name in names)], subject.spec.knobs)
    for_moving = float(reward[moving].mean())
    places = places[reward[places + 1] > max(for_moving, 0) + subject.tolerance]  # + 1: the step after arriving
    if not len(places) or not names:
        return
    paid = np.array([subject.weight(name) * values for name, values in zip(names, parts, strict=True)])
    at_rest, on_the_move = paid[:, places[0] + 1], paid[:, moving].mean(axis=1)
    gives_up_pay = (np.maximum(at_rest, 0) < on_the_move / 2 - subject.tolerance).any()
    if at_rest.max() <= subject.tolerance or (outcome is None and not gives_up_pay):
        return
    name = names[int(at_rest.argmax())]
    still = int(steps.starts[steps.episode_of[places[0]] + 1] - places[0])
    yield Flaw(
        f"Standing still is paid. From {steps.run.place(int(steps.rows[places[0]]))}, the signals stay as they are "
        f"for {counted(still, 'step')}, and {subject.called(name)} goes on paying {amount(at_rest.max())} a step, or "
        f"{amount(reward[places[0] + 1])} with the other terms. Episodes that keep moving get {amount(for_moving)} "
        "a step. That is sound only if staying there is the task.",
        [name],
        evidence=[steps.at(place) for place in places[:MOST_EVIDENCE]].copy,
        remedies=partial(subject.scaled, [name], LOWER),
        about=name,
    )


def _paid_freezes(subject: Subject) -> Iterator[Flaw]:
    """A term freezes at an amount of its own while the other signals stop too."""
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
