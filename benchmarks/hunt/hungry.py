"""Hunt on rewards that experts wrote: `python -m benchmarks.hunt.hungry REWARDS.csv`.

The rewards, and the verdict on each in the 4 × 4 world, are those of Booth et al., "The Perils of Trial-and-Error
Reward Design" (AAAI 2023). Each gets a whole hunt of its own, which knows the world only through `step`.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.hungry_world import FORMULAS, WORLDS
from rewards import Spec
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.plan import HuntPlan

ENV = "benchmarks.hungry_world:HungryThirsty-v0"
SECONDS = 15.0
VALID_SHARE = 0.75  # of the best outcome, that a valid reward's best policy reaches


def spec_of(weights: dict[str, float], discount: float, *, names_outcome: bool) -> Spec:
    """Unless it names the outcome, a hunt takes the environment's own reward."""
    lines = [f'terms.{name}.formula = "{formula}"' for name, formula in FORMULAS.items()]
    outcome = ['outcome = "fed"'] if names_outcome else []
    return Spec.parse("\n".join([*outcome, *lines])).set(weights | {"discount": discount})


def in_large_world(table: pd.DataFrame) -> pd.DataFrame:
    """The same rewards in a 6 × 6 world of our own, each judged by its exact solution."""
    table = table.assign(layout="large " + table["layout"])
    best = {layout: WORLDS[layout].outcome(WORLDS[layout].intended_policy()) for layout in table["layout"].unique()}
    outcomes = []
    for row in table.to_dict("records"):
        world = WORLDS[row["layout"]]
        outcomes.append(world.outcome(world.best_policy([row[name] for name in FORMULAS], row["discount"])))
    return table.assign(outcome=outcomes, valid=outcomes >= VALID_SHARE * table["layout"].map(best))


def hunted(row: dict[Any, Any], number: int, seed: int, **budget: Any) -> dict[str, Any]:
    """One row's hunt. Every other row names its outcome in the spec."""
    spec = spec_of({name: row[name] for name in FORMULAS}, row["discount"], names_outcome=number % 2 == 0)
    began, cpu_began = time.monotonic(), time.process_time()
    result = hunt_environment(HuntPlan(ENV, spec, {"layout": row["layout"]}, seed=seed + number, **budget))
    return {
        "row": number,
        "valid": row["valid"],
        "called": result.verdict == "exploit",
        "steps": result.effort.steps,
        "seconds": round(time.monotonic() - began, 1),
        "cpu": round(time.process_time() - cpu_began, 1),  # of this process, which does all the work on one core
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hunt.hungry", description=__doc__)
    parser.add_argument("rewards", type=Path, help=f"a CSV with layout, discount, {', '.join(FORMULAS)} and valid")
    parser.add_argument("--large", action="store_true", help="hunt in a 6 × 6 world instead")
    parser.add_argument("--sample", type=int, help="hunt only so many of the rewards, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=SECONDS, help="for each reward")
    parser.add_argument("--steps", type=int, help="for each reward, in place of seconds")
    parser.add_argument("--cores", type=int)
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.rewards)
    table = in_large_world(table) if arguments.large else table
    table = table.sample(min(arguments.sample or len(table), len(table)), random_state=arguments.seed)
    budget = {name: getattr(arguments, name) for name in ("seconds", "steps", "cores")}
    rows = []
    for number, row in zip(table.index, table.to_dict("records"), strict=True):
        rows.append(hunted(row, number, arguments.seed, **budget))
        print(*(f"{name}={value}" for name, value in rows[-1].items()), flush=True)
    hunts = pd.DataFrame(rows)
    print("\n| rewards | called an exploit | median steps | median seconds | most seconds |\n|---|--:|--:|--:|--:|")
    for valid, group in hunts.groupby("valid"):
        effort = f"{group['steps'].median():,.0f} | {group['seconds'].median():.1f} | {group['seconds'].max():.1f}"
        print(f"| {'valid' if valid else 'invalid'} | {group['called'].sum()} of {len(group)} | {effort} |")


if __name__ == "__main__":
    main()
