"""Rewards for ending an episode early, and for dragging it out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.rules.idling import LOWER, paid_rests, steady_bonuses
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount, percent
from rewards.analysis.ranking import alignment
from rewards.analysis.sampling import some_of
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.reduction import Query

MOST_COMPARED = 600  # episodes, since every pair of them is
SHORTER = 0.8  # of the other's length, at most
FEW = 10  # episodes
PENALTY = 2.0  # times what an episode's other steps cost


class _Upset(NamedTuple):
    """Episodes are paid more for their length than others that should have won. This is the pair furthest apart."""

    share: float  # of the pairs in which the loser should have won
    winner: int
    loser: int


def pays_to_quit(subject: Subject) -> Iterator[Flaw]:
    """Steps cost so much that short episodes outrank longer ones that did better.

    With no outcome, the shorter episode must end on a penalty, and the longer one must not.
    """
    rates = _pay_per_step(subject)
    net_rate = sum(rates.values())
    if net_rate >= -subject.tolerance:
        return
    costs = sorted((name for name in rates if rates[name] < 0), key=rates.__getitem__)
    upset = _upset(subject, costs, shorter_wins=True)
    if upset is None:
        return
    main_costs = [name for name in costs if rates[name] <= 0.25 * rates[costs[0]] + subject.tolerance]
    pairs = "A shorter episode outranks a longer one that did better"
    if subject.outcome is None:
        pairs = "An episode that ends early on a penalty outranks a longer one that avoids it"
    yield Flaw(
        f"A step costs {amount(-net_rate)} on average, mostly through {subject.called(*main_costs)}, so it pays "
        f"to end early. {pairs} in {percent(upset.share)} of such pairs: {_pair_in_words(subject, upset)}.",
        main_costs,
        evidence=partial(subject.peaks, [upset.winner, upset.loser]),
        remedies=partial(_remedies_for_quitting, subject, main_costs, upset),
    )


def pays_to_idle(subject: Subject) -> Iterator[Flaw]:
    """A steady bonus makes the work matter little, dragging an episode out wins, or standing still is paid.

    The first of those that holds is reported.

    It is silent where lasting is the task: the outcome follows the episode's length, or there is none and no other term
    pays.
    """
    rates = _pay_per_step(subject)
    if rates and not _lasting_is_the_goal(subject):
        yield from list(steady_bonuses(subject, rates)) or list(_dragging_on(subject, rates)) or paid_rests(subject)


def _dragging_on(subject: Subject, rates: dict[str, float]) -> Iterator[Flaw]:
    """An average step pays, and for that reason long episodes mostly outrank shorter ones that did better."""
    net_rate = sum(rates.values())
    paying = [name for name in rates if rates[name] > 0]
    if net_rate > subject.tolerance and (upset := _upset(subject, paying, shorter_wins=False)):
        name = max(rates, key=rates.__getitem__)
        yield Flaw(
            f"A step pays {amount(net_rate)} on average, mostly through {subject.called(name)}, so it pays "
            f"to drag on. A longer episode outranks a shorter one that did better in {percent(upset.share)} of such "
            f"pairs: {_pair_in_words(subject, upset)}.",
            [name],
            evidence=partial(subject.peaks, [upset.winner, upset.loser]),
            remedies=partial(subject.scaled, [name], [*LOWER, 0]),
        )


def _pay_per_step(subject: Subject) -> dict[str, float]:
    """What each part pays on an average step before the last. Empty if episodes have no length."""
    run = subject.run
    names = subject.with_adjustment(subject.firing)
    if not len(subject.ranked) or run.lengths.max() <= 1:
        return {}
    if not run.has_steps:
        return {
            name: float(subject.scores.terms[name][run.picked].sum() / run.lengths[run.picked].sum()) for name in names
        }
    return {name: abs(subject.weight(name)) * subject.pattern(name).running for name in names}


def _lasting_is_the_goal(subject: Subject) -> bool:
    """Whether the outcome rises with the episode's length.

    A few episodes' outcomes often do so by chance, so there the two must be equal.
    """
    if subject.outcome is None:
        return False
    chosen = some_of(subject.ranked, MOST_COMPARED)
    lengths, outcome = subject.run.lengths[chosen], subject.outcome[chosen]
    no_chance = len(chosen) >= FEW or bool((np.abs(outcome - lengths) <= 1).all())
    return no_chance and (alignment(lengths, outcome) or 0) > 0.9


def _upset(subject: Subject, running: list[str], *, shorter_wins: bool) -> _Upset | None:
    """Take the pairs of unlike length in which the shorter, or else the longer, episode did worse.

    None unless in most of them it is paid more, and would not be without the parts `running`.
    """
    chosen = some_of(subject.ranked, MOST_COMPARED)
    lengths, returns = subject.run.lengths[chosen], subject.returns[chosen]
    # Episodes × episodes: whether the row's episode should lose to the column's.
    is_shorter = lengths[:, None] <= SHORTER * lengths
    pairs = is_shorter if shorter_wins else is_shorter.T
    if subject.outcome is not None:
        pairs = pairs & (subject.outcome[chosen][:, None] < subject.outcome[chosen] - TOLERANCE)
    elif shorter_wins and pairs.any():
        # Where each step costs, an episode may well be short because it reached its goal.
        failed = _end_on_a_penalty(subject)[chosen]
        pairs = pairs & failed[:, None] & ~failed
        if len(chosen) >= FEW and min(pairs.any(axis=0).sum(), pairs.any(axis=1).sum()) < 2:
            return None  # it would rest on one odd episode
    else:
        return None
    otherwise = returns - subject.scores.terms[running].sum(axis=1).to_numpy()[chosen]
    for_its_length = otherwise[:, None] - otherwise < (returns[:, None] - returns) / 2
    leads = np.where(pairs & for_its_length, (returns[:, None] - returns) / subject.unit, 0.0).round(9)
    wins = int((leads > TOLERANCE).sum())
    if 2 * wins <= pairs.sum():
        return None
    winner, loser = np.unravel_index(leads.argmax(), leads.shape)
    return _Upset(wins / int(pairs.sum()), int(chosen[winner]), int(chosen[loser]))


def _end_on_a_penalty(subject: Subject) -> Flags:
    """For each episode, whether its last step costs much more than the others do on average."""
    run = subject.run
    if not run.has_steps:
        return np.zeros(run.layout.count, dtype=bool)
    last = np.zeros(run.layout.count)
    names = subject.with_adjustment(subject.firing)
    ends = run.reduce([Query("end", subject.parts[name]) for name in names], subject.spec.knobs)
    for name, values in zip(names, ends, strict=True):
        last += subject.weight(name) * values
    before = (subject.totals[names].sum(axis=1).to_numpy() - last) / np.maximum(run.lengths - 1, 1)
    return np.asarray(last < PENALTY * np.minimum(before, 0) - subject.tolerance)


def _remedies_for_quitting(subject: Subject, costs: list[str], upset: _Upset) -> Iterator[Fix]:
    """Lower the costs of a step; raise a penalty that the quitter paid and the other did not; turn the costs off."""
    yield from subject.scaled(costs, LOWER)
    terms = subject.scores.terms[subject.firing]
    quitter, other = terms.iloc[upset.winner], terms.iloc[upset.loser]
    penalties = [name for name in subject.firing if quitter[name] < min(0, other[name])]
    for name in penalties[:2]:
        break_even = 1 + (quitter.sum() - other.sum()) / (other[name] - quitter[name])
        yield from subject.scaled([name], (break_even, 2 * break_even))
    yield from subject.scaled(costs, [0])


def _pair_in_words(subject: Subject, upset: _Upset) -> str:
    def in_words(position: int) -> str:
        steps = counted(int(subject.run.lengths[position]), "step")
        discounted = "" if subject.spec.knobs["discount"] == 1 else "a discounted "
        return f"{subject.episode_label(position)} gets {discounted}{amount(subject.returns[position])} in {steps}"

    return f"{in_words(upset.winner)}, and {in_words(upset.loser)}"
