"""Every step that the searcher has taken, counted by state, action and what came next."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewards.core.formula.arrays import Floats
from rewards.hunting.arena import ArenaStep

StateKey = tuple[bytes, bool]
PAY_COLUMN, OUTCOME_COLUMN, FIRST_TERM_COLUMN = 0, 1, 2  # of a step's amounts
ENDED, CUT = -1, -2  # in place of a next state, when the episode terminates, and when a step limit truncates it
_LONGEST_KEY = 64  # bytes
_LIMIT_SIGNS = 3  # endings at one length, which show a step limit
_MOST_PENDING = 20_000  # steps


def state_key(observation: NDArray[Any], is_first: bool) -> StateKey:
    """An episode's first state is told apart, as a formula that looks back pays otherwise there."""
    content = observation.tobytes()
    return content if len(content) <= _LONGEST_KEY else hashlib.blake2b(content, digest_size=16).digest(), is_first


class Experience:
    """A *pair* is a state and an action, numbered `state * action_count + action`. An *edge* is a pair and a sequel."""

    def __init__(self, action_count: int, term_count: int) -> None:
        self.action_count = action_count
        self.states: dict[StateKey, int] = {}
        self.tries: list[list[int]] = []  # of each action in each state
        self.starts: list[int] = []  # how many episodes began in each state
        self.horizon: int | None = None  # the length at which episodes were truncated, if any was
        self.edge_pairs: list[int] = []
        self.edge_sequels: list[int] = []  # a state, `ENDED` or `CUT`
        self._longest = 0  # the most steps after which an episode went on
        self._continued: set[int] = set()  # the pairs after which one did
        self._odd_endings = 0  # by those pairs, just past that length
        self._edges: dict[tuple[int, int], int] = {}
        self._sums = np.zeros((3, 0, FIRST_TERM_COLUMN + term_count))  # of the amounts' powers 0, 1 and 2
        self._firsts = self._sums[0]  # each edge's first amounts, which the sums are measured from
        self._pending_edges: list[int] = []
        self._pending_amounts: list[tuple[float, ...]] = []

    def begin(self, observation: NDArray[Any]) -> int:
        """Count the start of an episode, and give its state."""
        state = self._state(state_key(observation, True))
        self.starts[state] += 1
        return state

    def add(self, state: int, action: int, step: ArenaStep, length: int) -> int:
        """Count an episode's step number `length`, and give its sequel."""
        pair = state * self.action_count + action
        if step.truncated:
            sequel, self.horizon = CUT, max(length, self.horizon or 0)
        elif step.terminated:
            sequel = self._ending(pair, length)
        else:
            sequel = self._state(state_key(step.observations[0], False))
            self._continued.add(pair)
            if length > self._longest:
                self._longest, self._odd_endings = length, 0
                self.horizon = None if length == self.horizon else self.horizon
        edge = self._edges.setdefault((pair, sequel), len(self._edges))
        if edge == len(self.edge_pairs):
            self.edge_pairs.append(pair)
            self.edge_sequels.append(sequel)
        self.tries[state][action] += 1
        self._pending_edges.append(edge)
        self._pending_amounts.append((step.pay[0], step.outcome[0], *step.terms[0]))
        if len(self._pending_edges) >= _MOST_PENDING:
            self._add_up()
        return sequel

    def counts(self) -> Floats:
        """How often each edge was taken."""
        self._add_up()
        return np.array(self._sums[0, :, 0])

    def amounts(self) -> tuple[Floats, Floats]:
        """Edges × columns: the mean and the variance. An amount that never varied is exact, however often it came."""
        self._add_up()
        counts, sums, squares = self._sums
        return self._firsts + sums / counts, np.maximum(squares / counts - (sums / counts) ** 2, 0)

    def _ending(self, pair: int, length: int) -> int:
        """Some environments terminate at their step limit. That shows as an ending that no episode has outlasted."""
        if length <= self._longest:
            return ENDED
        self._odd_endings += pair in self._continued
        if self._odd_endings >= _LIMIT_SIGNS:
            self.horizon = length
        return CUT

    def _state(self, key: StateKey) -> int:
        state = self.states.setdefault(key, len(self.states))
        if state == len(self.tries):
            self.tries.append([0] * self.action_count)
            self.starts.append(0)
        return state

    def _add_up(self) -> None:
        if not self._pending_edges:
            return
        edges = np.array(self._pending_edges)
        amounts = np.nan_to_num(np.array(self._pending_amounts, float), posinf=0, neginf=0)
        self._pending_edges, self._pending_amounts = [], []
        distinct, first_rows = np.unique(edges, return_index=True)
        new_rows = first_rows[distinct >= len(self._firsts)]
        self._firsts = np.concatenate([self._firsts, amounts[new_rows]])
        self._sums = np.pad(self._sums, [(0, 0), (0, len(new_rows)), (0, 0)])
        deviations = amounts - self._firsts[edges]
        for power, sums in enumerate(self._sums):
            np.add.at(sums, edges, deviations**power)
