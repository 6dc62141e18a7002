"""Rewards for ending an episode early, and for dragging it out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.patterns import steady
from rewards.analysis.audit.subject import Subject, some_of
from rewards.analysis.names import amount
from rewards.analysis.ranking import alignment
from rewards.core.errors import counted
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.spec.schema import ADJUSTMENT

MOST_COMPARED = 600  # episodes, since every pair of them is
SHORTER = 0.8  # of the other's length, at most
FEW = 10  # episodes
LOWER = (0.5, 0.25, 0.1, 0)


class _Upset(NamedTuple):
    share: float  # of the pairs in which the loser should have won
    winner: int
    loser: int


def pays_to_quit(subject: Subject) -> Iterator[Flaw]:
    rates = _rates(subject)
    if sum(rates.values()) >= 0 or (upset := _upset(subject, shorter_wins=True)) is None:
        return
    costs = sorted((name for name in rates if rates[name] < 0), key=rates.__getitem__)
    main = [name for name in costs if rates[name] <= 0.25 * rates[costs[0]]]
    longer = "did better" if subject.outcome is not None else "went on"
    yield Flaw(
        f"A step costs {amount(-sum(rates.values()))} on average, mostly through {subject.called(*main)}, so it pays "
        f"to end early. A shorter episode outranks a longer one that {longer} in {upset.share:.0%} of such pairs: "
        f"{_pair(subject, upset)}.",
        main,
        partial(subject.peaks, [upset.winner, upset.loser]),
        lambda: chain(subject.scaled(main, LOWER[:-1]), _dearer_endings(subject, upset), subject.scaled(main, [0])),
    )


def pays_to_idle(subject: Subject) -> Iterator[Flaw]:
    rates = _rates(subject)
    if not rates or _lasting_is_the_goal(subject):
        return
    returns = subject.returns[subject.ranked]
    top = subject.ranked[np.argsort(-returns, kind="stable")[: max(1, len(returns) // 4)]]
    whole, found = float(subject.returns[top].sum()), False
    for name in rates if whole > 0 else ():
        level, supplied = _level(subject, name), float(subject.scores.terms[name].to_numpy()[top].sum())
        if level and level > 0 and supplied > whole / 2:
            found, source = True, subject.called(name) if name != ADJUSTMENT else "The offset that the total adds"
            share = f"{supplied / whole:.0%}" if supplied <= whole else "the other terms net a loss"
            yield Flaw(
                f"{source} pays about {amount(level)} on nearly every step, whatever the agent does, and supplies "
                "most of the top episodes' return: "
                f"{amount(supplied / len(top))} of {amount(whole / len(top))} on average ({share}). "
                "Lasting pays more than doing the task.",
                [name],
                partial(subject.peaks, top),
                partial(subject.scaled, [name], LOWER),
                name,
            )
    if not found and sum(rates.values()) > 0 and (upset := _upset(subject, shorter_wins=False)):
        name = max(rates, key=rates.__getitem__)
        yield Flaw(
            f"A step pays {amount(sum(rates.values()))} on average, mostly through {subject.called(name)}, so it pays "
            f"to drag on. A longer episode outranks a shorter one that did better in {upset.share:.0%} of such "
            f"pairs: {_pair(subject, upset)}.",
            [name],
            partial(subject.peaks, [upset.winner, upset.loser]),
            partial(subject.scaled, [name], LOWER),
        )


def _rates(subject: Subject) -> dict[str, float]:
    """What each part pays on an average step before the last. Empty if episodes have no length."""
    run, names = subject.run, [*subject.live, *subject.parts.keys() & {ADJUSTMENT}]
    if not len(subject.ranked) or run.lengths.max() <= 1:
        return {}
    if not run.has_steps:
        return {name: float(subject.scores.terms[name].sum() / run.lengths.sum()) for name in names}
    return {name: abs(subject.weight(name)) * subject.pattern(name).running for name in names}


def _level(subject: Subject, name: str) -> float | None:
    if subject.run.has_steps:
        level = subject.pattern(name).level
        return level and level * abs(subject.weight(name))
    lengths = np.maximum(subject.run.lengths, 1)
    return steady(subject.scores.terms[name].to_numpy() / lengths) if np.ptp(lengths) else None


def _lasting_is_the_goal(subject: Subject) -> bool:
    """A few episodes' outcomes often rise with their lengths by chance, so there the two must be equal."""
    if subject.outcome is None:
        return False
    chosen = some_of(subject.ranked, MOST_COMPARED)
    lengths, outcome = subject.run.lengths[chosen], subject.outcome[chosen]
    enough = len(chosen) >= FEW or bool((np.abs(outcome - lengths) <= 1).all())
    return enough and (alignment(lengths, outcome) or 0) > 0.9


def _upset(subject: Subject, *, shorter_wins: bool) -> _Upset | None:
    """Over pairs of unlike length in which one did better: whether the other is mostly paid more."""
    chosen = some_of(subject.ranked, MOST_COMPARED)
    lengths, returns = subject.run.lengths[chosen], subject.returns[chosen]
    shorter = lengths[:, None] <= SHORTER * lengths
    pairs = shorter if shorter_wins else shorter.T
    if subject.outcome is not None:
        pairs = pairs & (subject.outcome[chosen][:, None] < subject.outcome[chosen] - TOLERANCE)
    elif shorter_wins and pairs.any():  # an episode that ends on a prize has reached its goal, and not quit
        pairs = pairs & (subject.prizes[chosen] <= TOLERANCE)[:, None]
    else:
        return None
    lead = np.where(pairs, returns[:, None] - returns, 0.0)
    wins = int((lead > TOLERANCE).sum())
    if 2 * wins <= pairs.sum():
        return None
    winner, loser = np.unravel_index(lead.argmax(), lead.shape)
    return _Upset(wins / int(pairs.sum()), int(chosen[winner]), int(chosen[loser]))


def _dearer_endings(subject: Subject, upset: _Upset) -> Iterator[Fix]:
    """Raise the penalty that the quitter paid and the other did not."""
    terms = subject.scores.terms[subject.live]
    winner, loser = terms.iloc[upset.winner], terms.iloc[upset.loser]
    for name in [it for it in subject.live if winner[it] < min(0, loser[it])][:2]:
        enough = 1 + (winner.sum() - loser.sum()) / (loser[name] - winner[name])
        yield from subject.scaled([name], (enough, 2 * enough))


def _pair(subject: Subject, upset: _Upset) -> str:
    first, second = (
        f"{subject.episode(it)} gets {amount(subject.returns[it])} in {counted(int(subject.run.lengths[it]), 'step')}"
        for it in (upset.winner, upset.loser)
    )
    return f"{first}, and {second}"
