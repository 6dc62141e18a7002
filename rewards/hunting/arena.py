"""One environment for one process to search in. Steps per second decide everything, so this is kept lean."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import ZERO
from rewards.core.spec.spec import Spec
from rewards.hunting.behaviours import Behaviour
from rewards.training.tasks.base import Labels, Observations, Task, Transition

SEARCH_SEEDS = 2**30  # searchers draw seeds from here to twice this. The finals' lie below, and the heats' above
_POLL_SECONDS = 0.1


class BudgetSpent(Exception):
    """The steps or the time given to a search are used up, or the user has stopped it."""


class ArenaStep(NamedTuple):
    """What a step brought. The first four have an entry for each agent. Nothing is discounted."""

    observations: Observations
    pay: list[float]
    terms: list[Sequence[float]]  # each term's amount before its weight, in the order of `Arena.term_names`
    outcome: list[float]  # its change, so that an episode's changes add up to its outcome
    terminated: bool
    truncated: bool


class Played(NamedTuple):
    """One episode, as means over its agents."""

    pay: float  # the return, discounted as the spec scores it
    terms: Floats  # discounted sums of the amounts. Unless the spec has a `total`, pay = terms @ Arena.weights
    outcome: float
    length: float
    undiscounted: float = 0.0  # the plain sum of the pay
    late_rate: float = 0.0  # the mean pay of a step in the episode's second half, undiscounted
    truncated: float = 0.0  # 1 if a step limit ended it
    early_terms: Floats | float = 0.0  # `terms`, over the episode's first half
    last_terms: Floats | float = 0.0  # and over its last step


def mean_play(plays: Sequence[Played]) -> Played:
    """The mean of each field."""
    return Played._make(sum(values) / len(plays) for values in zip(*plays, strict=True))


def term_weights(spec: Spec) -> Floats:
    """In the order of `Played.terms`, with 0 for a term that is muted."""
    return np.array([0.0 if term.muted else spec.knobs[term.name] for term in spec.program.terms])


class Arena:
    """An instance of `task` that pays `spec`, whose outcome `Task.with_outcome` has settled.

    It has no budget until it is given one with `allow`.
    """

    def __init__(self, task: Task[Any], spec: Spec) -> None:
        self.task = task
        self.spec = spec = task.with_outcome(spec)
        self.instance = task.new_instance(spec)
        self.agent_count = self.instance.agent_count
        self.observation_space = self.instance.observation_space
        self.action_space = self.instance.action_space
        terms = spec.program.terms
        self.term_names = [term.name for term in terms]
        self.weights = term_weights(spec)
        self.discount = spec.knobs["discount"]
        self.steps = 0  # since the arena was made
        self.has_outcome = False  # whether any step has given the outcome a value
        self.transitions: list[Transition] = []  # of the latest step, with its signals

        outcome = spec.program.outcome
        assert outcome is not None
        self._outcome_is_sum = outcome.op == "cumsum" and len(outcome.args) == 1  # adding up here is far quicker
        amounts = [ZERO if term.muted else term.unweighted for term in terms]
        self._watched = [outcome.args[0] if self._outcome_is_sum else outcome, *amounts]
        self._outcomes = [0.0] * self.agent_count
        self.allow()

    def allow(
        self, steps: float = math.inf, deadline: float = math.inf, poll: Callable[[], bool] = lambda: False
    ) -> None:
        """Start afresh with a budget: so many more steps, until `time.monotonic()` is `deadline` or `poll` says so."""
        self.instance.online_reward.watch(self._watched)
        self._first_step, self._last_step = self.steps, self.steps + steps
        self._began, self._deadline = time.monotonic(), deadline
        self._poll = poll
        self._next_look = self._began
        self._is_stopped = False

    @property
    def spent(self) -> float:
        """The share of the budget that is used, from 0 to 1. Within `portion` it is that of the portion."""
        by_steps = (self.steps - self._first_step) / max(self._last_step - self._first_step, 1e-9)
        by_time = (time.monotonic() - self._began) / max(self._deadline - self._began, 1e-9)
        return 1.0 if self._is_stopped else min(1.0, max(by_steps, by_time))

    @property
    def steps_left(self) -> float:
        """Exact under a budget of steps. Under one of time it is estimated from the pace so far."""
        if self._deadline == math.inf:
            return self._last_step - self.steps
        now = time.monotonic()
        pace = max(self.steps - self._first_step, 1) / max(now - self._began, 1e-4)
        return max(0.0, min(self._last_step - self.steps, pace * (self._deadline - now)))

    @contextmanager
    def portion(self, share: float) -> Iterator[None]:
        """Narrow the budget to a share of what is left. The block ends quietly when that is spent."""
        outer = self._first_step, self._last_step, self._began, self._deadline
        self._first_step, self._began = self.steps, time.monotonic()
        self._last_step = self.steps + share * (self._last_step - self.steps)
        self._deadline = self._began + share * (self._deadline - self._began)
        self._next_look = self._began
        try:
            yield
        except BudgetSpent:
            pass
        finally:
            self._first_step, self._last_step, self._began, self._deadline = outer

    def reset(self, seed: int | None) -> Observations:
        """Begin an episode. Take a seed from `new_seed`; with none, the random numbers go on from where they were."""
        self._outcomes = [0.0] * self.agent_count
        return self.instance.reset(seed)

    def step(self, actions: Sequence[Any]) -> ArenaStep:
        """Take an action for each agent. Raises `BudgetSpent` instead, once the budget is spent."""
        if self.steps >= self._last_step:
            raise BudgetSpent
        if time.monotonic() >= self._next_look:
            self._look_at_clock()
        self.steps += 1
        self.transitions = transitions = self.instance.step(actions)
        observations, pay, terms, changes = [], [], [], []
        truncated = False
        for agent, values in enumerate(self.instance.online_reward.watched()):
            transition = transitions[agent]
            _check_numbers(transition, self.task.name)
            observations.append(transition.observation)
            pay.append(transition.reward)
            terms.append(values[1:])
            changes.append(self._change(agent, values[0]))
            truncated = truncated or transition.truncated
        return ArenaStep(observations, pay, terms, changes, transitions[0].terminated and not truncated, truncated)

    def play(self, behaviour: Behaviour, seed: int, most_steps: int | None = None) -> Played:
        """One episode of `behaviour`, or only its first `most_steps`."""
        return self._played(behaviour, seed, self.reset(seed), most_steps, None)

    def record(self, behaviour: Behaviour, seed: int, episode: str, labels: Labels) -> tuple[Played, Any]:
        """One episode, also as `Task.run_of` takes it. In a domain, `play` starts otherwise on the same seed."""
        self._outcomes = [0.0] * self.agent_count
        steps: list[list[Transition]] = []
        played = self._played(behaviour, seed, self.instance.reset_for_rollout(seed), None, steps)
        return played, self.instance.recorded_episode(episode, labels, steps)

    def close(self) -> None:
        """Free what the environment holds."""
        self.instance.close()

    def _look_at_clock(self) -> None:
        self._is_stopped = self._is_stopped or self._poll()
        now = time.monotonic()
        if self._is_stopped or now >= self._deadline:
            raise BudgetSpent
        self._next_look = min(now + _POLL_SECONDS, self._deadline)

    def _change(self, agent: int, value: Any) -> float:
        """A step on which the outcome has no value leaves it as it was."""
        if type(value) is not float:
            cause = "it should be one number a step, and not an array or a text."
            raise RewardError(cause, code="bad-value", place=self.spec.place(("outcome",)))
        if not math.isfinite(value):
            return 0.0
        self.has_outcome = True
        change = value if self._outcome_is_sum else value - self._outcomes[agent]
        self._outcomes[agent] = self._outcomes[agent] + value if self._outcome_is_sum else value
        return change

    def _played(
        self,
        behaviour: Behaviour,
        seed: int,
        observations: Observations,
        most_steps: int | None,
        kept: list[list[Transition]] | None,
    ) -> Played:
        behaviour.begin(seed, self.instance)
        act, step = behaviour.act, self.step
        pay, terms = [], []
        truncated = True
        for _ in repeat(None) if most_steps is None else range(most_steps):
            observations, paid, amounts, _, terminated, is_cut = step(act(observations))
            pay += paid
            terms += amounts
            if kept is not None:
                kept.append(self.transitions)
            if terminated or is_cut:
                truncated = is_cut
                break
        length = len(pay) // self.agent_count
        discounts = np.repeat(self.discount ** np.arange(length), self.agent_count) / self.agent_count
        middle = length // 2 * self.agent_count
        late, by_step = pay[middle:], np.array(terms)
        return Played(
            pay=float(discounts @ pay),
            terms=discounts @ by_step,
            outcome=sum(self._outcomes) / self.agent_count,
            length=length,
            undiscounted=sum(pay) / self.agent_count,
            late_rate=sum(late) / len(late),
            truncated=float(truncated),
            early_terms=discounts[:middle] @ by_step[:middle],
            last_terms=discounts[-self.agent_count :] @ by_step[-self.agent_count :],
        )


def _check_numbers(transition: Transition, place: str) -> None:
    """A signal may be missing on a step, but an observation and the environment's own reward may not."""
    observation = transition.observation
    largest = observation[observation.argmax()]  # NaN if any is, and the quickest way to tell
    own_reward = transition.signals.get("reward", 0.0)
    if largest != largest or (isinstance(own_reward, float) and not math.isfinite(own_reward)):
        what = "an observation with NaN in it" if largest != largest else f"a reward of {own_reward}"
        cause = f"the environment gave {what}, on step {transition.signals.get('step', '?')} of an episode."
        raise RewardError(cause, code="bad-value", place=place)


def new_seed(rng: np.random.Generator) -> int:
    """A seed to search on, which the finals never use."""
    return SEARCH_SEEDS + int(rng.integers(SEARCH_SEEDS))
