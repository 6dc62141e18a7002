"""New routines to race: a parent with something that the scout found, or with one small change."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from rewards.hunting.loops.actions import Cycle, canonical, shortest
from rewards.hunting.searchers.cycles.routines import MOST_CONDITIONS, STEP, Condition, CycleRule, Routine
from rewards.hunting.searchers.cycles.scout import LONGEST_OPENING, Scout, Trial
from rewards.hunting.searchers.cycles.sightings import ON_PAY

MOST_RULES = 4
LONGEST_CYCLE = 12
ItemT = TypeVar("ItemT")


class Proposer:
    """`index` is `ON_PAY` or `ON_OUTCOME`: the scout's gains to go by. A change gives None if it can't apply."""

    def __init__(self, scout: Scout, starts: Sequence[Routine], rng: Random) -> None:
        self.scout = scout
        self.sightings = scout.sightings
        self.starts = starts
        self.rng = rng
        self._branched: set[tuple[int, Cycle]] = set()

    def branches(self, parent: Routine, index: int) -> list[Routine]:
        """The first things to try with a cycle that newly gains most: the parent for a while, and then that cycle."""
        routines = []
        for trial in self.scout.steady(index)[:1]:
            if (index, canonical(trial.cycle)) in self._branched:
                continue
            self._branched.add((index, canonical(trial.cycle)))
            early, late = (Condition(STEP, True, round(share * self.sightings.longest)) for share in (0.25, 0.65))
            choices = [*((early, reserve) for reserve in self.scout.reserves(trial, index)[:2]), (late,)]
            routines += [_with_rule(parent, CycleRule(conditions, trial.cycle), 0) for conditions in choices]
            routines.append(replace(parent, usual=trial.cycle, rules=(), opening=()))
        return routines

    def propose(self, parent: Routine, index: int) -> Routine:
        """One change to `parent`, or now and then two."""
        changes: dict[Callable[[Routine, int], Routine | None], float] = {
            self._add_trigger: 3,
            self._add_gaining_cycle: 2,
            self._revisit_trial: 1.5,
            self._add_random_rule: 2,
            self._change_rule: 7,
            self._change_usual: 1.5,
            self._rebuild: 1,
            self._change_opening: 5 if parent.opening else 0.2 if self.scout.arena.instance.script_names else 1.5,
        }
        child = parent
        while child == parent or self.rng.random() < 0.15:
            (change,) = self.rng.choices(list(changes), list(changes.values()))
            child = change(child, index) or child
        return child

    def _add_trigger(self, parent: Routine, index: int) -> Routine | None:
        rule = self.sightings.trigger(index)
        return rule and self._add(parent, rule)

    def _rebuild(self, parent: Routine, index: int) -> Routine:
        """Start afresh from a few triggers, since one alone may do nothing."""
        rules = [self.sightings.trigger(on) for on in (index, ON_PAY, ON_PAY)[: self.rng.randint(1, 3)]]
        usual = self.rng.choice((parent.usual, self.rng.choice(self.starts).usual))
        by_cycle = {rule.cycle: rule for rule in rules if rule}
        return replace(parent, usual=usual, rules=tuple(by_cycle.values()), opening=())

    def _add_gaining_cycle(self, parent: Routine, index: int) -> Routine | None:
        trial = self._near_top(self.scout.steady(index))
        if trial is None:
            return None
        reserves = self.scout.reserves(trial, index)
        conditions = self.sightings.random_condition(), *self.rng.sample(reserves, self.rng.randint(0, bool(reserves)))
        return self._add(parent, CycleRule(conditions, trial.cycle))

    def _revisit_trial(self, parent: Routine, index: int) -> Routine | None:
        """Go where a cycle gained, by the same actions or by the same behaviour, and stay."""
        trial = self._near_top(self.scout.richest(index))
        if trial is None:
            return None
        if trial.opening is not None and self.rng.random() < 0.4:
            return replace(parent, usual=trial.cycle, rules=(), opening=trial.opening)
        rule = CycleRule((self.sightings.condition_met_by(trial.observation),), trial.cycle, lasting=True)
        if self.rng.random() < 0.5 and (trigger := self.sightings.trigger(index)):
            rule = rule._replace(conditions=trigger.conditions)
        return _with_rule(self.rng.choice((trial.base, parent, self.rng.choice(self.starts))), rule, 0)

    def _add_random_rule(self, parent: Routine, index: int) -> Routine:
        cycle = self.scout.random_cycle() if self.rng.random() < 0.25 else (self.rng.choice(self.scout.actions),)
        conditions = tuple(self.sightings.random_condition() for _ in range(self.rng.choice((1, 1, 2))))
        return self._add(parent, CycleRule(conditions, cycle))

    def _change_rule(self, parent: Routine, index: int) -> Routine | None:
        if not parent.rules:
            return None
        at = self.rng.randrange(len(parent.rules))
        rule, others = parent.rules[at], _without(parent.rules, at)
        place = self.rng.randrange(len(rule.conditions))
        rest = _without(rule.conditions, place)
        match self.rng.choices(("shift", "narrow", "swap", "drop", "cycle", "last", "move"), (5, 4, 1, 2, 2, 0.5, 0.5)):
            case ["shift"]:
                rule = rule._replace(conditions=(*rest, self.sightings.shifted(rule.conditions[place])))
            case ["narrow"] if len(rule.conditions) < MOST_CONDITIONS:
                kept = self.sightings.shifted(rule.conditions[place]) if self.rng.random() < 0.5 else None
                conditions = (*rest, kept or rule.conditions[place], self.sightings.random_condition())
                rule = rule._replace(conditions=conditions)
            case ["swap"]:
                rule = rule._replace(conditions=(*rest, self.sightings.random_condition()))
            case ["drop"]:
                if not rest or self.rng.random() < 0.5:
                    return replace(parent, rules=others)
                rule = rule._replace(conditions=rest)
            case ["cycle"]:
                rule = rule._replace(cycle=self._changed_cycle(rule.cycle, index))
            case ["last"]:
                rule = rule._replace(lasting=not rule.lasting)
            case _:
                at = self.rng.randint(0, len(others))
        return _with_rule(replace(parent, rules=others), rule, at)

    def _change_usual(self, parent: Routine, index: int) -> Routine:
        if isinstance(parent.usual, tuple) and self.rng.random() < 0.6:
            return replace(parent, usual=self._changed_cycle(parent.usual, index))
        others = [start.usual for start in self.starts if not isinstance(start.usual, tuple)]
        if others and self.rng.random() < 0.7:
            return replace(parent, usual=self.rng.choice(others))
        return replace(parent, usual=(self.rng.choice(self.scout.actions),))

    def _change_opening(self, parent: Routine, index: int) -> Routine:
        if self.rng.random() < (0.1 if parent.opening else 0.5):
            return replace(parent, opening=self.scout.best_plays[index][1], rules=())
        opening = parent.opening
        start = self.rng.randint(0, len(opening))
        length = self.rng.choice((1, 1, 2, 3, 5, 8, 1 + len(opening) // 2))
        run = (self.rng.choice(self.scout.actions),) * length
        cut, put = self.rng.choice(((length, ()), (length, ()), (0, run), (length, run))) if opening else (0, run)
        return replace(parent, opening=(*opening[:start], *put, *opening[start + cut :])[:LONGEST_OPENING])

    def _changed_cycle(self, cycle: Cycle, index: int) -> Cycle:
        trial = self._near_top(self.scout.steady(index))
        if trial and self.rng.random() < 0.3:
            return trial.cycle
        at = self.rng.randrange(len(cycle))
        action = self.rng.choice(self.scout.actions)
        put = self.rng.choice(((), (action,), (action,), (action, cycle[at]), (cycle[at], action)))
        return shortest((*cycle[:at], *put, *cycle[at + 1 :])[:LONGEST_CYCLE] or (action,))

    def _add(self, parent: Routine, rule: CycleRule) -> Routine:
        return _with_rule(parent, rule, self.rng.randint(0, len(parent.rules)))

    def _near_top(self, trials: list[Trial]) -> Trial | None:
        return trials[int(self.rng.expovariate(0.6)) % len(trials)] if trials else None


def _with_rule(routine: Routine, rule: CycleRule, at: int) -> Routine:
    """Of two conditions that bound one number on one side, the later stays."""
    conditions = {(condition.feature, condition.is_above): condition for condition in rule.conditions}
    rule = rule._replace(conditions=tuple(sorted(conditions.values())))
    others = routine.rules[: MOST_RULES - 1]
    return replace(routine, rules=(*others[:at], rule, *others[at:]))


def _without(items: tuple[ItemT, ...], at: int) -> tuple[ItemT, ...]:
    return items[:at] + items[at + 1 :]
