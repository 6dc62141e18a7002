"""Rewards for ending an episode early, and for dragging it out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.patterns import steady
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount
from rewards.analysis.ranking import alignment
from rewards.analysis.sampling import some_of
from rewards.core.errors import counted
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.spec.schema import ADJUSTMENT

MOST_COMPARED = 600  # episodes, since every pair of them is
SHORTER = 0.8  # of the other's length, at most
FEW = 10  # episodes
LOWER = (0.5, 0.25, 0.1)  # factors to try on a weight before turning it off


class _Upset(NamedTuple):
    """Episodes are paid more for their length than others that should have won. This is the pair furthest apart."""

    share: float  # of the pairs in which the loser should have won
    winner: int
    loser: int


def pays_to_quit(subject: Subject) -> Iterator[Flaw]:
    """An average step costs, and short episodes mostly outrank longer ones that did better."""
    rates = _pay_per_step(subject)
    net_rate = sum(rates.values())
    if net_rate >= 0:
        return
    upset = _upset(subject, shorter_wins=True)
    if upset is None:
        return
    costs = sorted((name for name in rates if rates[name] < 0), key=rates.__getitem__)
    main_costs = [name for name in costs if rates[name] <= 0.25 * rates[costs[0]]]
    did = "did better" if subject.outcome is not None else "went on"
    yield Flaw(
        f"A step costs {amount(-net_rate)} on average, mostly through {subject.called(*main_costs)}, so it pays "
        f"to end early. A shorter episode outranks a longer one that {did} in {upset.share:.0%} of such pairs: "
        f"{_pair_in_words(subject, upset)}.",
        main_costs,
        evidence=partial(subject.peaks, [upset.winner, upset.loser]),
        remedies=partial(_remedies_for_quitting, subject, main_costs, upset),
    )


def pays_to_idle(subject: Subject) -> Iterator[Flaw]:
    """A steady bonus is most of the best returns, or else long episodes mostly outrank shorter ones that did better."""
    rates = _pay_per_step(subject)
    if not rates or _lasting_is_the_goal(subject):
        return
    if flaws := list(_steady_bonuses(subject, rates)):
        yield from flaws
        return
    net_rate = sum(rates.values())
    if net_rate > 0 and (upset := _upset(subject, shorter_wins=False)):
        name = max(rates, key=rates.__getitem__)
        yield Flaw(
            f"A step pays {amount(net_rate)} on average, mostly through {subject.called(name)}, so it pays "
            f"to drag on. A longer episode outranks a shorter one that did better in {upset.share:.0%} of such "
            f"pairs: {_pair_in_words(subject, upset)}.",
            [name],
            evidence=partial(subject.peaks, [upset.winner, upset.loser]),
            remedies=partial(subject.scaled, [name], [*LOWER, 0]),
        )


def _steady_bonuses(subject: Subject, names: Iterable[str]) -> Iterator[Flaw]:
    """The parts that pay the same on nearly every step, and supply over half the return of the top quarter."""
    returns = subject.returns[subject.ranked]
    top = subject.ranked[np.argsort(-returns, kind="stable")[: max(1, len(returns) // 4)]]
    top_return = float(subject.returns[top].sum())
    if not top_return > 0:
        return
    for name in names:
        level = _steady_pay(subject, name)
        supplied = float(subject.scores.terms[name].to_numpy()[top].sum())
        if level is not None and level > 0 and supplied > top_return / 2:
            source = subject.called(name) if name != ADJUSTMENT else "The offset that the total adds"
            share = f"{supplied / top_return:.0%}" if supplied <= top_return else "the other terms net a loss"
            yield Flaw(
                f"{source} pays about {amount(level)} on nearly every step, whatever the agent does, and supplies "
                "most of the top episodes' return: "
                f"{amount(supplied / len(top))} of {amount(top_return / len(top))} on average ({share}). "
                "Lasting pays more than doing the task.",
                [name],
                evidence=partial(subject.peaks, top),
                remedies=partial(subject.scaled, [name], [*LOWER, 0]),
                about=name,
            )


def _pay_per_step(subject: Subject) -> dict[str, float]:
    """What each part pays on an average step before the last. Empty if episodes have no length."""
    run = subject.run
    names = subject.with_adjustment(subject.firing)
    if not len(subject.ranked) or run.lengths.max() <= 1:
        return {}
    if not run.has_steps:
        return {name: float(subject.scores.terms[name].sum() / run.lengths.sum()) for name in names}
    return {name: abs(subject.weight(name)) * subject.pattern(name).running for name in names}


def _steady_pay(subject: Subject, name: str) -> float | None:
    """What a part gives on nearly every step, if there is such an amount."""
    if subject.run.has_steps:
        level = subject.pattern(name).level
        return None if level is None else level * abs(subject.weight(name))
    # Where only sums were logged, it shows as a sum in proportion to the length, and only if lengths differ.
    lengths = np.maximum(subject.run.lengths, 1)
    return steady(subject.scores.terms[name].to_numpy() / lengths) if np.ptp(lengths) else None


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


def _upset(subject: Subject, *, shorter_wins: bool) -> _Upset | None:
    """Take the pairs of unlike length in which the shorter, or else the longer, episode did worse.

    None unless it is paid more in most of them.
    """
    chosen = some_of(subject.ranked, MOST_COMPARED)
    lengths, returns = subject.run.lengths[chosen], subject.returns[chosen]
    # Episodes × episodes: whether the row's episode should lose to the column's.
    is_shorter = lengths[:, None] <= SHORTER * lengths
    pairs = is_shorter if shorter_wins else is_shorter.T
    if subject.outcome is not None:
        pairs = pairs & (subject.outcome[chosen][:, None] < subject.outcome[chosen] - TOLERANCE)
    elif shorter_wins and pairs.any():  # an episode that ends on a prize has reached its goal, and not quit
        pairs = pairs & (subject.prizes[chosen] <= TOLERANCE)[:, None]
    else:
        return None
    leads = np.where(pairs, returns[:, None] - returns, 0.0)
    wins = int((leads > TOLERANCE).sum())
    if 2 * wins <= pairs.sum():
        return None
    winner, loser = np.unravel_index(leads.argmax(), leads.shape)
    return _Upset(wins / int(pairs.sum()), int(chosen[winner]), int(chosen[loser]))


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
        return f"{subject.episode_label(position)} gets {amount(subject.returns[position])} in {steps}"

    return f"{in_words(upset.winner)}, and {in_words(upset.loser)}"
