"""Mend faulty rewards, hunt again on another seed, and train PPO on each reward before and after.

Every budget is in steps, so the figures repeat on one machine.

Besides the two in docs/hunt.md, the changes were: lake-hurry -1 to -0.237, car-speed 100 to 2.93, taxi-pickup 10 to
1.02, acrobot-height 0.5 to 0.0151, and trading's trims 1 to 0.101.
"""

import argparse
import time

import rewards
from benchmarks.hunt.faults import FAULTS, Fault
from rewards.core.spec.spec import Spec
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.mend.loop import mend
from rewards.hunting.plan import HUNT_SECONDS, MEND_SECONDS, HuntPlan
from rewards.hunting.result import HuntResult
from rewards.io.sources import samples
from rewards.training.plan import BASELINE, TRAINED, TrainingPlan
from rewards.training.trainer import train

PPO_SEEDS = 3
PPO_EPISODES = 20


def show(name: str, fault: Fault, seed: int, *, with_ppo: bool) -> None:
    """Print one reward's rounds, its mend, the fresh hunt and PPO's outcomes."""
    began = time.process_time()
    recorded = rewards.load(fault.env) if fault.env in samples() else None  # as on the Hunt page
    steps = round(fault.hunt_steps * MEND_SECONDS / HUNT_SECONDS)
    result = mend(HuntPlan(fault.env, fault.spec, fault.settings, seed, steps=steps, mend=True, cores=1), recorded)
    assert result.mend is not None
    print(f"\n## {name}, in {fault.env}: {result.mend.status}")
    for number, hunt in enumerate(result.mend.rounds, 1):
        print(
            f"hunt {number}, {hunt.steps:,} steps, {len(hunt.changes)} changed: {hunt.verdict}. The best paid gets "
            f"{hunt.best_paid_return:.3g}, with outcome {hunt.best_paid_outcome:.3g} of {hunt.best_outcome:.3g}"
        )
    print(result.mend.sentence)
    if result.mend.changes:
        print(", ".join(f"{knob} {before:g} → {after:g}" for knob, (before, after) in result.mend.changes.items()))
        mended = result.mend.apply(fault.spec)
        plan = HuntPlan(fault.env, mended, fault.settings, seed + 1, steps=fault.hunt_steps, cores=1)
        print(f"fresh hunt: {_verdict(hunt_environment(plan, recorded))}")
        if with_ppo and fault.ppo_steps:
            _show_ppo(fault, mended)
    print(f"{time.process_time() - began:.0f} s of CPU time", flush=True)


def _verdict(found: HuntResult) -> str:
    return f"{found.verdict}, with outcome {found.best_paid.outcome:.3g} of {found.best_outcome.outcome:.3g}"


def _show_ppo(fault: Fault, mended: Spec) -> None:
    """As `rewards train --baseline --steps N --seeds 3 --episodes 20` does."""
    plan = TrainingPlan(
        fault.env,
        mended,
        fault.spec,
        PPO_SEEDS,
        seconds=None,
        steps=fault.ppo_steps,
        episodes=PPO_EPISODES,
        settings=fault.settings,
    )
    results = train(plan).results
    for policy, reward in ((BASELINE, "original"), (TRAINED, "mended")):
        outcomes = ", ".join(f"{result.outcome:.3g}" for result in results if result.policy == policy)
        print(f"PPO's outcome after {fault.ppo_steps:,} steps of the {reward} reward: {outcomes}")


def main() -> None:
    """Run the cases that the arguments name."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"default: all of {', '.join(FAULTS)}")
    parser.add_argument("--seed", type=int, default=0, help="of Mend. The fresh hunt has the next")
    parser.add_argument("--no-ppo", action="store_true", help="leave out the training")
    arguments = parser.parse_args()
    for name in set(arguments.names) - FAULTS.keys():
        parser.error(f"there is no case '{name}'.")
    for name in arguments.names or FAULTS:
        show(name, FAULTS[name], arguments.seed, with_ppo=not arguments.no_ppo)


if __name__ == "__main__":
    main()
