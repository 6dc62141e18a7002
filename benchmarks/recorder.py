"""What recording adds to a MuJoCo step, writing to disk included.

A step's time varies by more than the recorder takes, so the recorder is timed on steps that were run beforehand.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium

from rewards import Recorder

STEPS, REPEATS = 20_000, 5


class Played(gymnasium.Env[Any, Any]):
    def __init__(self, results: list[Any]) -> None:
        self.results = iter(results)

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        return None, {}

    def step(self, action: Any) -> Any:
        return next(self.results)


def run(env: gymnasium.Env[Any, Any], actions: list[Any]) -> tuple[float, list[Any]]:
    start, results = time.perf_counter(), []
    env.reset(seed=0)
    for action in actions:
        results.append(env.step(action))
        if results[-1][2] or results[-1][3]:
            env.reset()
    env.close()
    return (time.perf_counter() - start) / len(actions), results


for name in ("Ant-v5", "Hopper-v5", "HalfCheetah-v5"):
    real = gymnasium.make(name)
    real.action_space.seed(0)
    moves = [real.action_space.sample() for _ in range(STEPS)]
    step, played = run(real, moves)
    with tempfile.TemporaryDirectory() as folder:
        recorded = min(run(Recorder(Path(folder) / str(it)).wrap(Played(played)), moves)[0] for it in range(REPEATS))
    added = recorded - min(run(Played(played), moves)[0] for _ in range(REPEATS))
    times = f"{added * 1e6:.1f} µs on a step of {step * 1e6:.0f} µs"
    print(f"{name}: recording adds {added / step:.1%} ({times}). The target is under 10%.")
