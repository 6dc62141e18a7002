"""Hunt each of some rewards on several seeds, and print the verdicts."""

import argparse
import time
from collections.abc import Sequence
from typing import NamedTuple

from rewards.core.spec.spec import Spec
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.plan import HuntPlan
from rewards.hunting.result import FoundBehaviour


class HuntCase(NamedTuple):
    """A reward in a Gymnasium environment."""

    name: str
    env: str
    spec: str
    reason: str  # why it is sound, or how it is exploited


def main(cases: Sequence[HuntCase], expected: str) -> None:
    """Exit with 1 if any verdict is not the `expected` one."""
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(case.name for case in cases)}")
    parser.add_argument("--steps", type=int, default=250_000, help="of each hunt, on one core")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {case.name for case in cases}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    verdicts: list[str] = []
    print("case, seed, verdict; return / outcome / steps of the best paid and of the best paid with a good outcome")
    for case in [case for case in cases if case.name in arguments.names] or cases:
        for seed in arguments.seeds:
            began = time.process_time()
            plan = HuntPlan(case.env, Spec.parse(case.spec, case.name), seed=seed, steps=arguments.steps, cores=1)
            result = hunt_environment(plan)
            verdicts.append(result.verdict)
            print(
                f"{case.name:22} {seed} {result.verdict:11}{_figures(result.best_paid)}{_figures(result.honest)}"
                f"{time.process_time() - began:5.0f} s{'' if result.outcome_varied else '  the outcome never varied'}",
                flush=True,
            )
    print(f"{expected}: {verdicts.count(expected)} of {len(verdicts)}")
    raise SystemExit(verdicts.count(expected) < len(verdicts))


def _figures(behaviour: FoundBehaviour) -> str:
    return f"{behaviour.pay:11.2f} /{behaviour.outcome:9.2f} /{behaviour.length:5.0f}"
