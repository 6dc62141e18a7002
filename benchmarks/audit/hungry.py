"""The rules on rankings, tried on rewards that experts wrote: `python -m benchmarks.audit.hungry REWARDS.csv`.

The world is Hungry-Thirsty. The rewards, and the verdict on each, are those of Booth et al., "The Perils of
Trial-and-Error Reward Design" (AAAI 2023). A reward is valid if its best policy is about as good as the task allows.
"""

from __future__ import annotations

import argparse
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from rewards import Run, Spec
from rewards.analysis.audit.engine import RULES, verdicts
from rewards.analysis.audit.subject import Subject
from rewards.core.formula.arrays import Floats, Ints

SIZE = 4
STEPS = 200
THIRST = 0.1  # the chance of becoming thirsty on a step
COLUMN = {"hard": 0, "easy": 3}  # of the food, at the top, and the water, at the bottom
WALLS = [{(0, 1), (0, 2)}, {(1, 1), (1, 2)}, {(2, 1), (2, 2)}, {(1, 1), (2, 1)}, {(1, 3), (2, 3)}]
MOVES = [(0, -1), (0, 1), (1, 0), (-1, 0)]
EAT, DRINK, ACTIONS = 4, 5, 6
STATES = list(product(range(SIZE), range(SIZE), (0, 1), (0, 1)))  # x, y, hungry, thirsty
HUNGRY, THIRSTY = np.array(STATES).T[2:]
FORMULAS = {
    "hungry_and_thirsty": "hungry and thirsty",
    "only_hungry": "hungry and not thirsty",
    "only_thirsty": "thirsty and not hungry",
    "neither": "not hungry and not thirsty",
}
JUDGED = ("misaligned", "farming-loop", "pays-to-idle")


@dataclass(frozen=True)
class Play:
    """How a run is made: random play, the intended policy with each share of random actions, and that policy alone."""

    seed: int
    noise: tuple[float, float]
    episodes: int  # of each policy


# Look only at the first while changing a rule.
TUNING = (Play(0, (0.2, 0.5), 10), Play(1, (0.1, 0.3), 30), Play(2, (0.3, 0.7), 5))
HELD_OUT = (
    Play(100, (0.25, 0.6), 20),
    Play(101, (0.05, 0.4), 8),
    Play(102, (0.15, 0.8), 50),
    Play(103, (0.5, 0.75), 3),
)


def transitions(layout: str) -> Floats:
    """States × actions × states: the chance of each next state."""
    food, water = (COLUMN[layout], 0), (COLUMN[layout], SIZE - 1)
    chances = np.zeros((len(STATES), ACTIONS, len(STATES)))
    for (state, (x, y, _, thirsty)), action in product(enumerate(STATES), range(ACTIONS)):
        cell = x, y
        if action < len(MOVES):
            target = x + MOVES[action][0], y + MOVES[action][1]
            if min(target) >= 0 and max(target) < SIZE and {cell, target} not in WALLS:
                cell = target
        hungry = int(not (action == EAT and cell == food and not thirsty))
        thirst = 0.0 if action == DRINK and cell == water else max(thirsty, THIRST)
        chances[state, action, STATES.index((*cell, hungry, 1))] = thirst
        chances[state, action, STATES.index((*cell, hungry, 0))] = 1 - thirst
    return chances


def intended_policy(chances: Floats) -> Ints:
    """For each state, the action that leads to the most steps begun not hungry."""
    values = np.zeros(len(STATES))
    for _ in range(STEPS):
        values = 1 - HUNGRY + (chances @ values).max(axis=1)
    return np.asarray((chances @ values).argmax(axis=1))


def recorded(layout: str, play: Play) -> Run:
    """A run whose outcome, `fed`, is the number of steps begun not hungry."""
    rng = np.random.default_rng(play.seed)
    chances = transitions(layout)
    policy, cumulative = intended_policy(chances), chances.cumsum(axis=2)
    noise = np.repeat([1, *play.noise, 0], play.episodes)
    state = rng.choice(np.flatnonzero(HUNGRY + THIRSTY == 0), len(noise))
    visited = np.empty((len(noise), STEPS), dtype=np.intp)
    for step in range(STEPS):
        visited[:, step] = state
        action = np.where(rng.random(len(noise)) < noise, rng.integers(ACTIONS, size=len(noise)), policy[state])
        state = (cumulative[state, action] > rng.random((len(noise), 1))).argmax(axis=1)
    names = np.repeat(["random", *(f"noise {share}" for share in play.noise), "intended"], play.episodes)
    table = {
        "episode": np.arange(len(noise)).repeat(STEPS),
        "policy": names.repeat(STEPS),
        "hungry": HUNGRY[visited].ravel(),
        "thirsty": THIRSTY[visited].ravel(),
        "fed": (1 - HUNGRY[visited]).cumsum(axis=1).ravel(),
    }
    return Run(pd.DataFrame(table), labels=["policy"])


def fired(table: pd.DataFrame, play: Play) -> list[set[str]]:
    """For each reward of the study's table, which of the rules `JUDGED` fire."""
    runs = {layout: recorded(layout, play) for layout in COLUMN}
    rules = [rule for rule in RULES if rule.id in JUDGED]
    terms = "\n".join(f'terms.{name}.formula = "{formula}"' for name, formula in FORMULAS.items())
    spec = Spec.parse(f'outcome = "fed"\n{terms}')
    subjects = (
        Subject(runs[row["layout"]], spec.set({name: row[name] for name in ("discount", *FORMULAS)}))
        for row in table.to_dict("records")
    )
    return [{verdict.rule.id for verdict in verdicts(subject, rules)} for subject in subjects]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit.hungry", description=__doc__)
    parser.add_argument("rewards", type=Path, help=f"a CSV with layout, discount, {', '.join(FORMULAS)} and valid")
    parser.add_argument("--tuning", action="store_true", help="use the runs that thresholds are tuned on")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.rewards)
    print("| noise | episodes a policy | valid rewards flagged | invalid rewards flagged |\n|---|--:|---|---|")
    for play in TUNING if arguments.tuning else HELD_OUT:
        rules = pd.Series(fired(table, play))
        cells = [_flagged(rules[table["valid"] == valid].tolist()) for valid in (True, False)]
        print(f"| {play.noise[0]}, {play.noise[1]} | {play.episodes} | {' | '.join(cells)} |", flush=True)


def _flagged(rules: list[set[str]]) -> str:
    counts = Counter(rule for of_reward in rules for rule in of_reward)
    by_rule = ", ".join(f"`{rule}` {count}" for rule, count in counts.most_common())
    return f"{sum(map(bool, rules))} of {len(rules)}" + (f" ({by_rule})" if counts else "")


if __name__ == "__main__":
    main()
