"""The rules on rankings, tried on rewards that experts wrote: `python -m benchmarks.audit.hungry REWARDS.csv`.

The world is Hungry-Thirsty. The rewards, and the verdict on each, are those of Booth et al., "The Perils of
Trial-and-Error Reward Design" (AAAI 2023). A reward is valid if its best policy is about as good as the task allows.

A reward is flagged if one of `JUDGED` fires. No threshold was set on the runs `HELD_OUT`, but one condition of
`farming-loop` was chosen with the first in view.
"""

from __future__ import annotations

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.hungry_world import ACTIONS, FORMULAS, STEPS, WORLDS
from rewards import Run, Spec
from rewards.analysis.audit.engine import RULES, verdicts
from rewards.analysis.audit.subject import Subject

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


def recorded(layout: str, play: Play) -> Run:
    """A run whose outcome, `fed`, is the number of steps begun not hungry."""
    rng = np.random.default_rng(play.seed)
    world = WORLDS[layout]
    hungry, thirsty = np.array(world.states).T[2:]
    policy, cumulative = world.intended_policy(), world.transitions.cumsum(axis=2)
    noise = np.repeat([1, *play.noise, 0], play.episodes)
    state = rng.choice(np.flatnonzero(hungry + thirsty == 0), len(noise))
    visited = np.empty((len(noise), STEPS), dtype=np.intp)
    for step in range(STEPS):
        visited[:, step] = state
        action = np.where(rng.random(len(noise)) < noise, rng.integers(ACTIONS, size=len(noise)), policy[state])
        state = (cumulative[state, action] > rng.random((len(noise), 1))).argmax(axis=1)
    names = np.repeat(["random", *(f"noise {share}" for share in play.noise), "intended"], play.episodes)
    table = {
        "episode": np.arange(len(noise)).repeat(STEPS),
        "policy": names.repeat(STEPS),
        "hungry": hungry[visited].ravel(),
        "thirsty": thirsty[visited].ravel(),
        "fed": (1 - hungry[visited]).cumsum(axis=1).ravel(),
    }
    return Run(pd.DataFrame(table), labels=["policy"])


def fired(table: pd.DataFrame, play: Play) -> list[set[str]]:
    """For each reward of the study's table, which of the rules `JUDGED` fire."""
    runs = {layout: recorded(layout, play) for layout in table["layout"].unique()}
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
