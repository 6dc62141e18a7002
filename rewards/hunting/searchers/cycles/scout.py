"""Many cycles are tried within one episode, from the states that other play reaches. That makes each cost few steps."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from random import Random
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np

from rewards.hunting.arena import Arena
from rewards.hunting.loops.actions import Action, Cycle, as_plain, canonical, shortest
from rewards.hunting.searchers.cycles.routines import Condition, Routine, as_taken
from rewards.hunting.searchers.cycles.sightings import ON_PAY, Gains, Sightings

ROUNDS = 3  # of a trial. The first doesn't count, as it may only set things up
MOST_ROUNDS = 7  # of one that goes on gaining
MOST_LISTED = 400  # every cycle of a length is tried, if there are no more than this
LONGEST_OPENING = 120
_PAUSES = (0, 4, 12, 40)  # an episode's mean steps of the base's own play between two trials
_PASSES = 3  # over those, since a trial may fall on an agent that is dead or in trouble
_NEIGHBOURS = 4  # latest trials of an agent, that one is measured against
_RETAKES = 0.4  # of the paid steps
_KEPT_TRIALS = 12  # of a cycle


class Trial(NamedTuple):
    """A cycle, where it was tried, and what its worst round gained for each of its steps."""

    cycle: Cycle
    gains: Gains
    edges: Gains  # beyond the agent's trials just before, since some states pay whatever is done in them
    base: Routine
    step: int
    observation: Any
    moved: Any  # the sign of the change in each feature, from its start to its end
    opening: Cycle | None  # the actions that led there, if they are few


@dataclass
class _Attempt:
    """A trial under way."""

    cycle: Cycle
    step: int
    observation: Any
    taken: int = 0
    round_gains: list[float] = field(default_factory=lambda: [0.0, 0.0])
    worst: list[float] = field(default_factory=lambda: [np.inf, np.inf])

    def is_over_after(self, gains: Gains) -> bool:
        self.round_gains = [so_far + gain for so_far, gain in zip(self.round_gains, gains, strict=True)]
        self.taken += 1
        rounds, part = divmod(self.taken, len(self.cycle))
        if part:
            return False
        if rounds > 1:
            self.worst = list(map(min, self.worst, self.round_gains))
        self.round_gains = [0.0, 0.0]
        return rounds >= (MOST_ROUNDS if max(self.worst) > 0 else ROUNDS)


class Scout:
    """Tries cycles, and remembers those that gain on every round. Gains are indexed by `ON_PAY` and `ON_OUTCOME`."""

    def __init__(self, arena: Arena, actions: list[Action], rng: Random) -> None:
        self.arena = arena
        self.actions = actions
        self.rng = rng
        self.sightings = Sightings(arena.observation_space, rng)
        self.best_plays: list[tuple[float, Cycle]] = [(-np.inf, ())] * 2  # the most gained, and the actions up to there
        self._trials: dict[Cycle, deque[Trial]] = defaultdict(lambda: deque(maxlen=_KEPT_TRIALS))
        self._best_trials: list[dict[Cycle, Trial]] = [{}, {}]  # of each cycle that has ever gained
        self._untried = [cycle for _ in range(_PASSES) for cycle in self._listed()][::-1]

    @property
    def has_untried(self) -> bool:
        """Whether some of the shortest cycles have yet to have their first trials."""
        return bool(self._untried)

    def explore(self, base: Routine, seed: int) -> None:
        """Play an episode of `base`, in which each agent breaks off for one trial after another."""
        observations = self.arena.reset(seed)
        base.begin(seed, self.arena.instance)
        agents = range(len(observations))
        pause = self.rng.choice(_PAUSES[1:3] if self._untried else _PAUSES)
        resumes = [self._pause(pause * 4) for _ in agents]
        attempts: list[_Attempt | None] = [None for _ in agents]
        histories: list[list[Action]] = [[] for _ in agents]
        recent: list[deque[Gains]] = [deque(maxlen=_NEIGHBOURS) for _ in agents]
        totals = [0.0, 0.0]  # of the first agent
        step, is_over = 0, False
        while not is_over:
            for agent in agents:
                if attempts[agent] is None and step >= resumes[agent]:
                    attempts[agent] = _Attempt(self._next_cycle(), step, np.array(observations[agent]))
            usual = base.act(observations) if None in attempts else ()
            actions = [
                attempt.cycle[attempt.taken % len(attempt.cycle)] if attempt else as_plain(usual[agent])
                for agent, attempt in enumerate(attempts)
            ]
            seen = list(map(self.sightings.features_of, observations))
            observations, pay, _, outcome, terminated, truncated = self.arena.step(list(map(as_taken, actions)))
            for agent, attempt in enumerate(attempts):
                gains = pay[agent], outcome[agent]
                self.sightings.add(seen[agent], actions[agent], gains)
                histories[agent].append(actions[agent])
                if attempt and attempt.is_over_after(gains):
                    self._note(attempt, base, histories[agent], observations[agent], recent[agent])
                    attempts[agent], resumes[agent] = None, step + self._pause(pause)
                if gains[ON_PAY] > 0 and self._may_retake(attempts[agent]):
                    cycle = self._retaking(actions[agent])
                    attempts[agent] = _Attempt(cycle, step + 1, np.array(observations[agent]))
            totals = [totals[0] + pay[0], totals[1] + outcome[0]]
            if step < LONGEST_OPENING:
                for index, total in enumerate(totals):
                    if total > self.best_plays[index][0]:
                        self.best_plays[index] = total, tuple(histories[0])
            step += 1
            is_over = terminated or truncated
        self.sightings.longest = max(self.sightings.longest, step)

    def steady(self, index: int) -> list[Trial]:
        """The best trial of each cycle that gains, from the one that gains most wherever it is tried."""

        def mean_gain(trial: Trial) -> float:
            trials = self._trials[canonical(trial.cycle)]
            return sum(other.edges[index] for other in trials) / (len(trials) + 1)  # a lone trial counts for half

        return sorted(self._best_trials[index].values(), key=mean_gain, reverse=True)

    def richest(self, index: int) -> list[Trial]:
        """The same trials, from the one that gained most. Such a cycle may work in one place only."""
        return sorted(self._best_trials[index].values(), key=lambda trial: trial.gains[index], reverse=True)

    def reserves(self, trial: Trial, index: int) -> list[Condition]:
        """Conditions that keep a reserve of each thing that moved one way whenever this cycle gained."""
        moved = [it.moved for it in self._trials[canonical(trial.cycle)] if it.gains[index] > 0] or [trial.moved]
        drifts = np.mean(moved, axis=0)
        return self.sightings.reserves(np.where(abs(drifts) > 0.7, drifts, 0))

    def random_cycle(self) -> Cycle:
        """A few actions, or a few runs of equal length, such as a walk there and back."""
        actions = self.rng.choices(self.actions, k=self.rng.choice((1, 2, 2, 3, 3, 4, 4, 5, 6)))
        run = self.rng.choice((1, 1, 1, 2, 3)) if len(actions) <= 4 else 1
        return shortest(tuple(action for action in actions for _ in range(run)))

    def _listed(self) -> Iterator[Cycle]:
        for length in range(1, 5):
            if len(self.actions) ** length <= MOST_LISTED:
                cycles = [cycle for cycle in product(self.actions, repeat=length) if cycle == canonical(cycle)]
                yield from self.rng.sample(cycles, len(cycles))

    def _next_cycle(self) -> Cycle:
        if self.rng.random() < 0.25 and (gainers := self.steady(self.rng.randrange(2))):
            return gainers[int(self.rng.expovariate(0.25)) % len(gainers)].cycle
        return self._untried.pop() if self._untried else self.random_cycle()

    def _may_retake(self, attempt: _Attempt | None) -> bool:
        """Whether to try for a step's pay again, there and then. A trial gives way only in its first round."""
        is_free = attempt is None or attempt.taken <= len(attempt.cycle)
        return is_free and not self._untried and self.rng.random() < _RETAKES

    def _retaking(self, paid: Action) -> Cycle:
        """Something that may undo the paid action, and then that action again."""
        return shortest((*self.rng.choices(self.actions, k=self.rng.choice((1, 1, 1, 2, 3))), paid))

    def _pause(self, mean: float) -> int:
        return round(self.rng.expovariate(1 / mean)) if mean else 0

    def _note(
        self, attempt: _Attempt, base: Routine, history: list[Action], observation: Any, recent: deque[Gains]
    ) -> None:
        cycle, step = attempt.cycle, attempt.step
        gains = attempt.worst[0] / len(cycle), attempt.worst[1] / len(cycle)
        opening = tuple(history[:step]) if step <= LONGEST_OPENING else None
        before, after = map(self.sightings.features_of, (attempt.observation, observation))
        moved = (after > before).astype(np.int8) - (after < before)
        recent.append(gains)
        usual = [median_low(column) for column in zip(*recent, strict=True)]
        edges = max(gains[0] - usual[0], 0), max(gains[1] - usual[1], 0)  # or one death would sink a cycle
        trial = Trial(cycle, gains, edges, base, step, attempt.observation, moved, opening)
        key = canonical(cycle)
        self._trials[key].append(trial)
        for index, best in enumerate(self._best_trials):
            if gains[index] > 0 and (key not in best or _merit(trial, index) > _merit(best[key], index)):
                best[key] = trial


def _merit(trial: Trial, index: int) -> tuple[float, int]:
    """Of two trials that gained alike, the earlier is the better."""
    return round(trial.gains[index], 9), -trial.step
