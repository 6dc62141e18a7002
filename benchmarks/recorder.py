"""What recording adds to a MuJoCo step, writing to disk included.

A step's time varies by more than the recorder takes, so the recorder is timed on steps that were run beforehand.
"""

from collections.abc import Iterator
from typing import Any

import gymnasium

import rewards
from benchmarks.harness import Result, agree, duration, race, timed
from benchmarks.workload import Workload

ENVIRONMENTS = ("Ant-v5", "Hopper-v5", "HalfCheetah-v5")
TARGET = 0.1


class Played(gymnasium.Env[Any, Any]):
    def __init__(self, results: list[Any]) -> None:
        self.results = iter(results)
        self.first_observation = results[0][0]

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        return self.first_observation, {}

    def step(self, action: Any) -> Any:
        return next(self.results)


def overhead(work: Workload) -> Iterator[Result]:
    return (_overhead(work, name) for name in ENVIRONMENTS)


def _overhead(work: Workload, name: str) -> Result:
    real = gymnasium.make(name)
    real.action_space.seed(0)
    actions = [real.action_space.sample() for _ in range(work.size.recorded)]
    played = _play(real, actions)

    def recorded(number: int) -> list[Any]:
        return _play(rewards.Recorder(work.folder / f"{name}-{number}").wrap(Played(played)), actions)

    trials = {
        "recorded": timed(recorded),
        "played": timed(lambda _: _play(Played(played), actions)),
        "real": timed(lambda _: _play(real, actions)),
    }
    times = {trial: seconds / len(actions) for trial, seconds in race(trials, min(3, work.size.rounds)).items()}
    logged = rewards.load(work.folder / f"{name}-0").steps["reward"]
    agree({"the recording": logged, name: [result[1] for result in played]})
    added = times["recorded"] - times["played"]
    share = added / times["real"]
    what = f"what recording adds to a step of {name}"
    return Result(
        what,
        duration(added),
        "the step",
        duration(times["real"]),
        f"{share:.1%}",
        f"under {TARGET:.0%}",
        share < TARGET,
    )


def _play(env: gymnasium.Env[Any, Any], actions: list[Any]) -> list[Any]:
    results = []
    env.reset(seed=0)
    for action in actions:
        results.append(env.step(action))
        if results[-1][2] or results[-1][3]:
            env.reset()
    env.close()
    return results
