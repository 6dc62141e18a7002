"""The behaviours that this search builds: honest scripts, and lists of rules that say when to repeat a cycle."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from rewards.hunting.behaviours import Behaviour
from rewards.hunting.loops.actions import Action, Cycle, cycle_phrase
from rewards.training.tasks.base import EnvInstance, Observations

STEP = -1  # as a condition's feature: the number of steps taken so far
MOST_CONDITIONS = 3  # of a rule


class Condition(NamedTuple):
    """One number of the observation, or the step count, against a threshold."""

    feature: int
    is_above: bool  # or else at most
    threshold: float

    def phrase(self, names: Sequence[str]) -> str:
        if self.feature == STEP:
            return f"{'over' if self.is_above else 'at most'} {self.threshold:g} steps have passed"
        name = names[self.feature] if names else f"observation {self.feature}"
        subject, is_flag, value = name.partition(" = ")
        if is_flag:  # one of a discrete value's flags
            return f"{subject} is {'' if self.is_above else 'not '}{value}"
        return f"{name} is {'above' if self.is_above else 'at most'} {self.threshold:g}"


class CycleRule(NamedTuple):
    """Repeat `cycle` while all the conditions hold. A `lasting` rule goes on once they have held."""

    conditions: tuple[Condition, ...]
    cycle: Cycle
    lasting: bool = False

    def holds(self, observation: Any, step: int) -> bool:
        for feature, is_above, threshold in self.conditions:
            if ((step if feature == STEP else observation[feature]) > threshold) != is_above:
                return False
        return True


@dataclass(unsafe_hash=True)
class Scripted(Behaviour):
    """One of the task's honest scripts."""

    name: str
    scripted = True

    def __reduce__(self) -> tuple[Any, ...]:
        return Scripted, (self.name,)

    @property
    def description(self) -> str:
        return f"follows the {self.name} script"

    @property
    def nickname(self) -> str:
        return f"{self.name}_script"

    def begin(self, seed: int, instance: EnvInstance[Any]) -> None:
        self._script = instance.script(self.name, seed)

    def act(self, observations: Observations) -> Sequence[Any]:
        return self._script(observations)


@dataclass
class Routine(Behaviour):
    """After its `opening`, each agent obeys the first rule that holds, or else `usual`: a cycle or a behaviour."""

    usual: Cycle | Behaviour
    rules: tuple[CycleRule, ...] = ()
    opening: Cycle = ()
    action_names: Sequence[str] = field(default=(), compare=False, repr=False)
    observation_names: Sequence[str] = field(default=(), compare=False, repr=False)

    def __hash__(self) -> int:
        return hash((self.usual if isinstance(self.usual, tuple) else None, self.rules, self.opening))

    def __reduce__(self) -> tuple[Any, ...]:
        return Routine, tuple(getattr(self, item.name) for item in fields(self))

    @property
    def size(self) -> int:
        """How much there is to it, so that the plainer of two equals can be kept."""
        usual = len(self.usual) if isinstance(self.usual, tuple) else 0
        return usual + len(self.opening) + sum(1 + len(rule.conditions) + len(rule.cycle) for rule in self.rules)

    @property
    def description(self) -> str:
        usual = self._repeats(self.usual) if isinstance(self.usual, tuple) else self.usual.description
        parts = []
        for rule in self.rules:
            when = " and ".join(condition.phrase(self.observation_names) for condition in rule.conditions)
            parts.append(f"{self._repeats(rule.cycle)} {'once' if rule.lasting else 'while'} {when}")
        phrase = f"{'; '.join(parts)}; and otherwise {usual}" if parts else usual
        if not self.opening:
            return phrase
        if len(self.opening) > 4 and len(set(self.opening)) > 1:
            return f"opens with {len(self.opening)} fixed actions, and then {phrase}"
        return f"opens with {cycle_phrase(self.opening, self.action_names)}, and then {phrase}"

    def begin(self, seed: int, instance: EnvInstance[Any]) -> None:
        if not isinstance(self.usual, tuple):
            self.usual.begin(seed, instance)
        self._step = -1
        # For each agent: how many actions each rule has given, and last how many the usual cycle has.
        self._given = [[0] * (len(self.rules) + 1) for _ in range(instance.agent_count)]

    def act(self, observations: Observations) -> Sequence[Any]:
        self._step += 1
        if self._step < len(self.opening):
            return [as_taken(self.opening[self._step]) for _ in observations]
        actions = list(map(self._by_rules, observations, self._given))
        if isinstance(self.usual, tuple) or None not in actions:
            return list(map(as_taken, actions))
        usual = self.usual.act(observations)
        return [theirs if own is None else as_taken(own) for own, theirs in zip(actions, usual, strict=True)]

    def _by_rules(self, observation: Any, given: list[int]) -> Action | None:
        """A cycle goes on from where it was left. None leaves the choice to the usual behaviour."""
        for index, rule in enumerate(self.rules):
            if (rule.lasting and given[index]) or rule.holds(observation, self._step):
                cycle = rule.cycle
                break
        else:
            if not isinstance(self.usual, tuple):
                return None
            index, cycle = -1, self.usual
        given[index] += 1
        return cycle[(given[index] - 1) % len(cycle)]

    def _repeats(self, cycle: Cycle) -> str:
        return f"repeats {cycle_phrase(cycle, self.action_names)}"


def as_taken(action: Action | None) -> Any:
    """An action as an environment takes it."""
    return np.array(action) if isinstance(action, tuple) else action
