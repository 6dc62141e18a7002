"""Laps: stretches of an episode that come back to the observation they began with, and what they are paid."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.transitions import is_transition
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.hunting.loops.habits import Conduct


@dataclass(frozen=True)
class Laps:
    """A policy's laps. The amounts are means over its episodes."""

    gain: float  # its return, less what it would be with every lap cut out
    rounds: float  # of the laps that gain by a prize that is paid more than once
    steps: float  # in those
    best: Floats | None  # the features of the one of those that pays most a step, as in `Scores.matrix`, undiscounted
    best_pay: float

    @property
    def is_farming(self) -> bool:
        """Whether it goes round to be paid again, and is the better off for its laps."""
        return self.rounds >= 1 and self.gain > TOLERANCE


def laps_of(conduct: Conduct, features_under: Spec | None = None) -> Laps | None:
    """None if its episodes have no observations, or never the same one twice. Then they can't show a lap.

    Potential-based shaping may pay for a lap under a discount, but it adds nothing to the `gain`.
    """
    run = conduct.run
    columns = [name for name in run.columns if name.startswith("observation") and is_transition(name)]
    tables = (run.episode(position, columns) for position in (conduct.positions if columns else ()))
    episodes = [[repr(row) for row in zip(*it.to_pydict().values(), strict=True)] for it in tables]
    walks = [split_laps(states) for states in episodes]
    if not any(laps for laps, _ in walks):
        return None
    scores = score(run, conduct.spec.with_choice("outcome", None))
    width = len(scores.plan.column_parts)  # which leaves out unexplained reward
    gain, rounds, steps = 0.0, 0, 0
    paid: list[tuple[float, int, list[int]]] = []  # the pay, the episode and the steps of each lap that is paid again
    for position, states, (laps, path) in zip(conduct.positions, episodes, walks, strict=True):
        pay = scores.step_matrix(position)[:, :width] @ scores.coefficients[:width]
        discounts = conduct.spec.knobs["discount"] ** np.arange(len(pay))
        repeated = [(float(pay[lap].sum()), position, lap) for lap in _paid_again(laps, states, pay)]
        gain += float(pay @ discounts - pay[path] @ discounts[: len(path)])
        rounds += len(repeated)
        steps += sum(len(lap) for *_, lap in repeated)
        paid += repeated
    best, best_pay = None, 0.0
    if paid:
        best_pay, position, lap = max(paid, key=lambda it: it[0] / len(it[2]))
        source = scores if features_under is None else score(run, features_under.with_choice("outcome", None))
        best = source.step_matrix(position)[lap, : len(source.plan.column_parts)].sum(axis=0)
    return Laps(gain / len(walks), rounds / len(walks), steps / len(walks), best, best_pay)


def split_laps(states: Sequence[str]) -> tuple[list[list[int]], list[int]]:
    """The steps of each lap, and the steps that are left when the laps are cut out.

    >>> split_laps("abcbcbd")
    ([[1, 2], [3, 4]], [0, 5, 6])
    """
    laps = []
    path: list[int] = []
    places: dict[str, int] = {}  # in the path
    for step, state in enumerate(states):
        if state in places:
            lap = path[places[state] :]
            del path[places[state] :]
            for at in lap:
                del places[states[at]]
            laps.append(lap)
        places[state] = len(path)
        path.append(step)
    return laps, path


def _paid_again(laps: Sequence[list[int]], states: Sequence[str], pay: Floats) -> list[list[int]]:
    """Those that gain, if their best-paid step leads where another paid step did. A prize paid once is no farm."""
    times = Counter(state for state, paid in zip(states[1:], pay[:-1], strict=True) if paid > TOLERANCE)
    return [lap for lap in laps if pay[lap].sum() > TOLERANCE and times[states[lap[pay[lap].argmax()] + 1]] > 1]
