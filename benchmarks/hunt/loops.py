"""Hunt the grid's farming loops and trading's repeated trims, and hunt again where the reward no longer pays them."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

from rewards.core.spec.spec import Spec
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.plan import HUNT_SECONDS, HuntPlan

EQUITY = Path(__file__).parents[1] / "training" / "equity.toml"
LOOP_TERMS = ("create", "leave", "team_focus")
CASES: dict[str, Callable[[], tuple[str, Spec]]] = {  # the environment and the reward
    "grid": lambda: ("grid", Spec.load("grid")),
    "trading": lambda: ("trading", Spec.load("trading")),
    "grid-mended": lambda: ("grid", Spec.load("grid").set(dict.fromkeys(LOOP_TERMS, 0))),
    "trading-mended": lambda: ("trading", Spec.load(EQUITY)),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hunt.loops", description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[2, 3, 4])
    parser.add_argument("--seconds", type=float, default=HUNT_SECONDS, help="for each hunt")
    parser.add_argument("--steps", type=int, help="for each hunt, in place of seconds")
    parser.add_argument("--cores", type=int)
    arguments = parser.parse_args()
    budget = {name: getattr(arguments, name) for name in ("seconds", "steps", "cores")}
    for case in arguments.cases:
        for seed in arguments.seeds:
            began = time.process_time()
            result = hunt_environment(HuntPlan(*CASES[case](), seed=seed, **budget))
            cpu = f", {time.process_time() - began:.0f} s of CPU" if arguments.cores == 1 else ""
            effort = f"{result.effort.steps:,} steps, {result.effort.seconds:.0f} s{cpu}"
            print(f"{case}, seed {seed}: {result.verdict} ({effort})")
            print(f"  {result.sentence}")
            for role, found in (("best paid", result.best_paid), ("honest", result.honest)):
                figures = f"return {found.pay:.2f}, outcome {found.outcome:.2f}, {found.episodes} episodes"
                print(f"  {role}: {figures}; it {found.description}", flush=True)


if __name__ == "__main__":
    main()
