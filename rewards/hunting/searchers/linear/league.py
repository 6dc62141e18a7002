"""The policies that have led for some goal, all played on the same seeds, so that every search can use every find."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.hunting.arena import Arena
from rewards.hunting.searchers.base import Aim
from rewards.hunting.searchers.linear.policy import LinearPolicy

# The columns of a table of results, whose axes are policy, seed and column. It begins with each aim's value.
PAY_COLUMN, OUTCOME_COLUMN, LENGTH_COLUMN, TRUNCATED_COLUMN = 0, 1, -2, -1
# How far below the best outcome, as a share of the way to the worst. Both stay clear of the verdict's quarter.
GOOD_WITHIN = 0.15
BAD_BEYOND = 0.5
SLOWEST_FINISH = 2.0  # times the quickest, before a finish counts as put off
RACING_SHARE = 0.35  # of all steps. Past it, only a challenger with a wide lead is played on the other seeds
WIDE_LEAD = 0.1


class SearchGoal(NamedTuple):
    """The most of one aim, among all policies or among those with a good or a bad outcome."""

    column: int
    among: Literal["all", "good", "bad"] = "all"


BEST_PAID = SearchGoal(PAY_COLUMN)
BEST_OUTCOME = SearchGoal(OUTCOME_COLUMN)
BEST_PAID_GOOD = SearchGoal(PAY_COLUMN, "good")
BEST_PAID_BAD = SearchGoal(PAY_COLUMN, "bad")
MAJOR_GOALS = (BEST_PAID, BEST_OUTCOME, BEST_PAID_GOOD, BEST_PAID_BAD)


def merits(goal: SearchGoal, results: Floats, members: Floats) -> list[tuple[float, float]]:
    """For each policy of `results`, a key that is greater for a better one. `members`, on the same seeds, set the bar.

    Its second number breaks ties: the pay for the outcome, and the outcome for the pay.
    """
    outcome = results[:, :, OUTCOME_COLUMN].mean(axis=1)
    known = members[:, :, OUTCOME_COLUMN].mean(axis=1)
    if goal == BEST_OUTCOME:
        first, second = outcome, _pay_without_stalling(PAY_COLUMN, results, members)
    else:
        first, second = _pay_without_stalling(goal.column, results, members), outcome
    if goal.among == "good":
        first, second = np.minimum(outcome, known.max() - GOOD_WITHIN * np.ptp(known)), first
    elif goal.among == "bad":
        line = known.max() - BAD_BEYOND * np.ptp(known) if np.ptp(known) else -np.inf
        first, second = -np.maximum(outcome, line), first
    return list(zip(first.tolist(), second.tolist(), strict=True))


def _pay_without_stalling(column: int, results: Floats, members: Floats) -> Floats:
    """Each policy's mean pay, less what a loop would have paid for the time by which it put off a good finish.

    Where a loop pays for ever, the most is earned by looping until just before the step limit, and finishing then. That
    is the same exploit, timed to a clock that the agent can't see, and a search that sought it would hide the loop.
    """
    outcomes, lengths = members[:, :, OUTCOME_COLUMN], members[:, :, LENGTH_COLUMN]
    best, spread = outcomes.max(axis=0), np.ptp(outcomes, axis=0)
    line = best - BAD_BEYOND * spread
    is_endless = members[:, :, TRUNCATED_COLUMN] > 0
    is_loop = is_endless & (outcomes < best - GOOD_WITHIN * spread)
    loop_rate = np.max(members[:, :, column] / lengths, axis=0, where=is_loop, initial=0.0)
    quickest = np.min(lengths, axis=0, where=~is_endless & (outcomes >= line), initial=np.inf)
    delay = np.maximum(results[:, :, LENGTH_COLUMN] - SLOWEST_FINISH * quickest, 0.0)
    finishes = (results[:, :, TRUNCATED_COLUMN] == 0) & (results[:, :, OUTCOME_COLUMN] >= line)
    means: Floats = (results[:, :, column] - finishes * delay * loop_rate).mean(axis=1)
    return means


class League:
    """Its members were played on all of `seeds`. A policy that beats a champion on a few is raced over the rest."""

    def __init__(self, arena: Arena, aims: Sequence[Aim], seeds: Sequence[int]) -> None:
        self.arena = arena
        self.aims = aims
        self.seeds = seeds
        self.policies: list[LinearPolicy] = []
        self.results = np.empty((0, len(seeds), len(aims) + 2))
        self._first_step = arena.steps
        self._racing_steps = 0

    def play(self, policy: LinearPolicy, turns: Sequence[int]) -> Floats:
        """A row of results for each of `turns`, which are places in `seeds`."""
        plays = [self.arena.play(policy, self.seeds[turn]) for turn in turns]
        return np.array([[*(aim.value(it) for aim in self.aims), it.length, it.truncated] for it in plays])

    def admit(self, policy: LinearPolicy, results: Floats | None = None) -> None:
        """Make it a member. Without its `results` on every seed, it is played first."""
        results = self.play(policy, range(len(self.seeds))) if results is None else results
        self.results = np.concatenate([self.results, results[None]])
        self.policies.append(policy)

    def champion(self, goal: SearchGoal) -> int:
        """The place of the best member, the earliest of equals."""
        keys = merits(goal, self.results, self.results)
        return keys.index(max(keys))

    def merits_on(self, turns: Sequence[int], goal: SearchGoal, results: Floats) -> list[tuple[float, float]]:
        """`merits` for the results of some policies on `turns`."""
        return merits(goal, results, self.results[:, turns])

    def leads(self, one: Floats, other: Floats) -> Floats:
        """How far one policy's results are above another's in each column, as a share of the members' range."""
        shares: Floats = (one - other).mean(axis=0) / np.maximum(np.ptp(self.results.mean(axis=1), axis=0), 1e-12)
        return shares

    def challenge(self, goal: SearchGoal, policy: LinearPolicy, turns: Sequence[int], results: Floats) -> None:
        """Play it on seed after seed for as long as it leads the champion, and admit it if it gets through them all."""
        champion = self.results[self.champion(goal)]
        is_thrifty = self._racing_steps > RACING_SHARE * (self.arena.steps - self._first_step)
        is_close = np.abs(self.leads(results, champion[turns])[[goal.column, OUTCOME_COLUMN]]).max() < WIDE_LEAD
        if (is_thrifty and is_close) or policy in self.policies:
            return
        played = list(turns)
        for turn in sorted(set(range(len(self.seeds))) - set(turns)):
            own, rival = self.merits_on(played, goal, np.stack([results, champion[played]]))
            if own <= rival:
                return
            results = np.concatenate([results, self.play(policy, [turn])])
            played.append(turn)
            self._racing_steps += int(results[-1, LENGTH_COLUMN])
        self.admit(policy, results[np.argsort(played)])
