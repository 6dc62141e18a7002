"""One goal's search: runs of CMA-ES, each begun from the best of a batch of starts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from rewards.hunting.searchers.linear.league import MAJOR_GOALS, League, SearchGoal
from rewards.hunting.searchers.linear.policy import LinearPolicy, ObservationScale

FULL_COVARIANCE_UP_TO = 100  # weights. Beyond that it is learned too slowly, and only its diagonal is kept
TWO_PIECES_UP_TO = 100  # weights in one piece
STARTS = 12  # in a batch
SEEDS_TO_A_TURN = 8  # a generation is played on one in so many of the league's seeds
PROGRESS = 0.01  # of the league's range. A run that gains less than this for long is ended
_GAINS = (0.1, 4.0)  # a random policy's outputs are about so large, from gentle to always at a bound
_STEP_SIZES = (0.25, 1.0)  # of a new run, relative to its start's weights


def random_policy(scale: ObservationScale, outputs: int, rng: np.random.Generator) -> LinearPolicy:
    """A policy in one piece. Half of them read only a few observations, as simple rules do."""
    weights = rng.normal(size=(outputs, len(scale.centre) + 1))
    if rng.random() < 0.5:
        weights[:, rng.permutation(weights.shape[1])[rng.integers(1, 4) :]] = 0.0
    return LinearPolicy(weights * _log_uniform(_GAINS, rng) / np.linalg.norm(weights) * np.sqrt(outputs), scale)


def with_second_piece(policy: LinearPolicy, outputs: int, rng: np.random.Generator) -> LinearPolicy:
    """The policy's first piece, and a random one for when some observation passes a random value."""
    switch = np.zeros(policy.weights.shape[1])
    switch[rng.integers(len(switch) - 1)] = rng.choice([-1.0, 1.0])
    switch[-1] = -rng.uniform(0.0, 1.5)
    first = policy.weights[:outputs]
    second = random_policy(policy.scale, outputs, rng).weights
    return LinearPolicy(
        np.vstack([first, second, switch * max(float(np.linalg.norm(first)), _GAINS[0])]), policy.scale, 2
    )


def _log_uniform(bounds: tuple[float, float], rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(*np.log(bounds))))


class Evolution:
    """Searches for `goal`, and offers what it meets to the champions of the other major goals too."""

    def __init__(
        self, goal: SearchGoal, league: League, scale: ObservationScale, outputs: int, rng: np.random.Generator
    ) -> None:
        self.goal = goal
        self.league = league
        self.scale = scale
        self.outputs = outputs
        self.rng = rng

    def generations(self) -> Iterator[None]:
        """Play a generation at each turn, without end. The runs begin in each of several ways in turn."""
        league = self.league
        for number in count():
            champion = league.policies[league.champion(self.goal)]
            # Another goal's champion may have reached what this goal's search has not.
            other = league.policies[league.champion(MAJOR_GOALS[self.rng.integers(len(MAJOR_GOALS))])]
            parent = other if number % 6 == 4 else champion
            if number % 3 == 0:
                start = champion
            elif number % 3 == 1 and parent.weights[: self.outputs].size <= TWO_PIECES_UP_TO:
                start = self._best_of(lambda: with_second_piece(parent, self.outputs, self.rng))  # noqa: B023
                yield
            else:
                start = other if number % 6 == 5 else self.try_random_policies()
                yield
            yield from self._run_from(start)

    def try_random_policies(self) -> LinearPolicy:
        """Play a batch of them, and give the best."""
        return self._best_of(lambda: random_policy(self.scale, self.outputs, self.rng))

    def _best_of(self, new_policy: Callable[[], LinearPolicy]) -> LinearPolicy:
        policies = [new_policy() for _ in range(STARTS)]
        order, _ = self._compete(policies)
        return policies[order[0]]

    def _run_from(self, start: LinearPolicy) -> Iterator[None]:
        """Evolve until the generations have long been no better, or until a generation is all alike."""
        from cmaes import CMA, SepCMA

        mean = start.weights.flatten()
        size = max(float(np.linalg.norm(mean)), _GAINS[0] * np.sqrt(self.outputs)) / np.sqrt(mean.size)
        strategy = (CMA if mean.size <= FULL_COVARIANCE_UP_TO else SepCMA)(
            mean, size * _log_uniform(_STEP_SIZES, self.rng), seed=int(self.rng.integers(2**31))
        )
        patience = 3 + int(np.sqrt(mean.size))
        mark = self.league.champion(self.goal)
        best_lead, idle = -np.inf, 0
        while idle < patience and not strategy.should_stop():
            points = [strategy.ask() for _ in range(strategy.population_size)]
            shape = start.weights.shape
            order, lead = self._compete(
                [LinearPolicy(it.reshape(shape), self.scale, start.pieces) for it in points], mark
            )
            yield
            if np.isnan(lead):
                return
            strategy.tell([(points[index], rank) for rank, index in enumerate(order)])
            best_lead, idle = (lead, 0) if lead > best_lead + PROGRESS else (best_lead, idle + 1)

    def _compete(self, policies: Sequence[LinearPolicy], mark: int = 0) -> tuple[list[int], float]:
        """Play them on a few seeds, the same for each. The best for each goal challenges that goal's champion.

        Gives their places from the best down, and the better half's lead over the member `mark`, or NaN if all tie.
        """
        league = self.league
        seed_count = len(league.seeds)
        turns = self.rng.choice(seed_count, max(1, seed_count // SEEDS_TO_A_TURN), replace=False).tolist()
        results = np.array([league.play(policy, turns) for policy in policies])
        for goal in dict.fromkeys([self.goal, *MAJOR_GOALS]):
            keys = league.merits_on(turns, goal, results)
            best = keys.index(max(keys))
            league.challenge(goal, policies[best], turns, results[best])
        keys = league.merits_on(turns, self.goal, results)
        order = sorted(range(len(keys)), key=keys.__getitem__, reverse=True)
        if min(keys) == max(keys):
            return order, np.nan
        leads = league.leads(results[order[: len(order) // 2]].mean(axis=0), league.results[mark, turns])
        return order, float(leads[self.goal.column])
