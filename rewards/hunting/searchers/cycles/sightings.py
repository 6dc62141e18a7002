"""What was observed while scouting, and the conditions that it suggests."""

from collections import defaultdict, deque
from random import Random
from typing import Any

import numpy as np
from gymnasium import spaces

from rewards.core.formula.arrays import Floats
from rewards.hunting.loops.actions import Action
from rewards.hunting.searchers.cycles.routines import MOST_CONDITIONS, STEP, Condition, CycleRule

Gains = tuple[float, float]
ON_PAY, ON_OUTCOME = 0, 1  # places in `Gains`
MOST_FEATURES = 512  # of a larger observation, a random choice is looked at
_KEPT_STEPS = 800  # of each action
_KEPT_GAINS = 20  # steps on which an action gained, which are kept however long ago they were
_POOL = 600  # observations that thresholds are drawn from
_BETTER_SPLIT = 0.1  # of the gain, that one more condition must add
_RESERVE = 0.2  # of the range of something that is used up
_STEP_SHARE = 0.2  # of random conditions, which are on the step count


class Sightings:
    """The latest steps of each action: what was observed before it, and what it gained."""

    def __init__(self, space: spaces.Space[Any], rng: Random) -> None:
        size = spaces.flatdim(space)
        self.rng = rng
        self.features = np.array(sorted(rng.sample(range(size), min(size, MOST_FEATURES))))
        self.longest = 1  # episode
        self._steps: dict[Action, deque[tuple[Any, Gains]]] = defaultdict(lambda: deque(maxlen=_KEPT_STEPS))
        self._gaining: dict[tuple[Action, int], deque[tuple[Any, Gains]]] = defaultdict(
            lambda: deque(maxlen=_KEPT_GAINS)
        )
        self._pool: list[Any] = []
        self._count = 0
        self._surveyed = 0  # the count when `_levels` was worked out
        self._levels: dict[int, Any] = {}  # the distinct values of each feature that varies

    def features_of(self, observation: Any) -> Any:
        """A copy of the numbers that are looked at."""
        return np.asarray(observation)[self.features]

    def add(self, features: Any, action: Action, gains: Gains) -> None:
        """Note a step."""
        self._steps[action].append((features, gains))
        for index, gain in enumerate(gains):
            if gain > 0:
                self._gaining[action, index].append((features, gains))
        self._count += 1
        if len(self._pool) < _POOL:
            self._pool.append(features)
        elif (place := self.rng.randrange(self._count)) < _POOL:
            self._pool[place] = features

    def random_condition(self) -> Condition:
        """Mostly on a number with many levels, since an observation may hold hundreds of flags."""
        levels = self._survey()
        is_above = self.rng.random() < 0.5
        if not levels or self.rng.random() < _STEP_SHARE:
            return Condition(STEP, is_above, self.rng.randrange(self.longest))
        (feature,) = self.rng.choices(list(levels), [min(len(values) - 1, 12) ** 2 for values in levels.values()])
        return self._cut(feature, is_above, self.rng.randrange(1, len(levels[feature])))

    def condition_met_by(self, observation: Any) -> Condition:
        """One that the observation only just meets."""
        feature, is_above, _ = condition = self.random_condition()
        if feature == STEP:
            return condition
        side: Any = "left" if is_above else "right"
        return self._cut(feature, is_above, int(np.searchsorted(self._levels[feature], observation[feature], side)))

    def reserves(self, drifts: Any) -> list[Condition]:
        """That what a cycle uses up, such as fuel, has not run out. `drifts` has a sign for each of `features`."""
        levels = self._survey()
        conditions = []
        for feature, drift in zip(self.features.tolist(), drifts, strict=True):
            if drift and len(levels.get(feature, ())) > 3:
                share = _RESERVE if drift < 0 else 1 - _RESERVE
                values = levels[feature]
                place = np.searchsorted(values, values[0] + share * (values[-1] - values[0]))
                conditions.append(self._cut(feature, bool(drift < 0), int(place)))
        return sorted(conditions, key=lambda condition: not condition.is_above)

    def shifted(self, condition: Condition) -> Condition:
        """With its threshold moved, usually a little."""
        feature, is_above, threshold = condition
        shift = self.rng.gauss(0, self.rng.choice((0.03, 0.1, 0.3)))
        if feature == STEP:
            return Condition(STEP, is_above, max(0, round(threshold + shift * self.longest)))
        values = self._survey().get(feature)
        if values is None:
            return condition
        places = round(shift * len(values)) or (1 if shift > 0 else -1)
        return self._cut(feature, is_above, int(np.searchsorted(values, threshold)) + places)

    def trigger(self, index: int) -> CycleRule | None:
        """A rule for an action that has sometimes gained: the conditions under which it gained most in all."""
        gained = {
            action: sum(gains[index] for _, gains in steps)
            for (action, on), steps in self._gaining.items()
            if on == index
        }
        if not gained:
            return None
        (action,) = self.rng.choices(list(gained), [gain**0.25 for gain in gained.values()])
        steps = [*self._steps[action], *self._gaining[action, index]]
        steps = self.rng.choices(steps, k=len(steps))  # so that the rules differ
        seen = np.nan_to_num(np.array([features for features, _ in steps], float))
        values = np.array([gains[index] for _, gains in steps])
        values -= self.rng.choice((0.05, 0.3, 0.8)) * values[values > 0].mean() if (values > 0).any() else 0
        conditions: dict[tuple[int, bool], Condition] = {}
        for left in reversed(range(self.rng.randint(1, MOST_CONDITIONS))):
            # Where it mostly loses, no one side gains: a first split only has to do better than the rest.
            condition = _best_split(seen, values - min(values.mean(), 0) if left else values)
            if condition is None:
                break
            is_kept = (seen[:, condition.feature] > condition.threshold) == condition.is_above
            if is_kept.any() and values[is_kept].sum() - values.sum() > _BETTER_SPLIT * abs(values.sum()):
                seen, values = seen[is_kept], values[is_kept]
                conditions[condition[:2]] = condition._replace(feature=int(self.features[condition.feature]))
        return CycleRule(tuple(conditions.values()), (action,)) if conditions and values.sum() > 0 else None

    def _survey(self) -> dict[int, Any]:
        if self._count > 1.3 * self._surveyed:
            self._surveyed = self._count
            columns = np.array(self._pool, float).T
            levels = (np.unique(column[np.isfinite(column)]) for column in columns)
            self._levels = {
                int(at): values for at, values in zip(self.features, levels, strict=True) if len(values) > 1
            }
        return self._levels

    def _cut(self, feature: int, is_above: bool, place: int) -> Condition:
        """Just below the feature's level at `place`."""
        values = self._levels[feature]
        place = min(max(place, 1), len(values) - 1)
        return Condition(feature, is_above, _plain_between(values[place - 1], values[place]))


def _best_split(seen: Floats, values: Floats) -> Condition | None:
    """The condition on one column whose rows have the largest sum of `values`."""
    order = np.argsort(seen, axis=0)
    seen = np.take_along_axis(seen, order, axis=0)
    below = np.cumsum(values[order], axis=0)[:-1]
    totals = np.where(seen[1:] > seen[:-1], [below, values.sum() - below], -np.inf)
    if not np.isfinite(totals).any():
        return None
    is_above, row, column = np.unravel_index(totals.argmax(), totals.shape)
    threshold = _plain_between(seen[row, column], seen[row + 1, column])
    return Condition(int(column), bool(is_above), threshold)


def _plain_between(low: float, high: float) -> float:
    """A number with few digits that parts the two, or nearly."""
    for digits in (1, 2, 3):
        number = float(f"{(low + high) / 2:.{digits}g}")
        if low < number < high:
            break
    return number
