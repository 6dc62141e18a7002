"""Writes `stock/` and `turns/` with the serialiser and the store of tinker-cookbook 0.8.1, from made-up trajectories.

`stock` is paid as ProblemEnv pays, with format_coef 0.25. `turns` has two or three steps and a final reward.
`truth.json` has the library's totals, and its advantages.
"""

import json
from pathlib import Path

import tinker
from tinker_cookbook.completers import TokensWithLogprobs
from tinker_cookbook.rl.data_processing import compute_advantages
from tinker_cookbook.rl.rollout_logging import serialize_rollout_summaries
from tinker_cookbook.rl.types import Trajectory, TrajectoryGroup, Transition
from tinker_cookbook.stores.storage import LocalStorage
from tinker_cookbook.stores.training_store import TrainingRunStore

HERE = Path(__file__).parent
PROMPT = tinker.ModelInput.from_ints([1, 2, 3])
truth = {}


def step(reward, metrics, done=True, logs=None):
    return Transition(PROMPT, TokensWithLogprobs([4, 5], [0.0, 0.0]), reward, done, metrics, logs or {})


def stock(*marks):
    steps = [step(0.25 * (tidy - 1) + right, {"format": float(tidy), "correct": float(right)}) for tidy, right in marks]
    return TrajectoryGroup([Trajectory([it], PROMPT) for it in steps], [0.0] * len(steps), [{} for _ in steps])


def turns(*games):
    """A game is its calls to a tool on each turn, which cost 0.1 each, and whether it was won, which pays 2."""
    trajectories = [
        Trajectory(
            [
                step(-0.1 * n, {"calls": n}, at == len(calls), {"response": f"turn {at}"})
                for at, n in enumerate(calls, 1)
            ],
            PROMPT,
        )
        for calls, _ in games
    ]
    return TrajectoryGroup(trajectories, [2.0 * won for _, won in games], [{"won": won} for _, won in games])


def write(log, split, iteration, groups):
    records = serialize_rollout_summaries(
        split=split, iteration=iteration, trajectory_groups_P=groups, taglist_P=[["sums"]] * len(groups)
    )
    store = TrainingRunStore(LocalStorage(HERE / log))
    store.write_rollouts(iteration, records, base_name=split.replace("/", "_"))
    for index, (group, advantages) in enumerate(zip(groups, compute_advantages(groups), strict=True)):
        for position, pair in enumerate(zip(group.get_total_rewards(), advantages.tolist(), strict=True)):
            truth.setdefault(log, {})[f"{split}/{iteration}/{index}/{position}"] = pair


write("stock", "train", 0, [stock((1, 1), (0, 1), (0, 0)), stock((1, 0), (0, 0), (1, 0))])
write("stock", "train", 1, [stock((1, 1), (1, 1), (1, 0)), stock((0, 1), (1, 1), (1, 0))])
write("stock", "eval/test", 1, [stock((1, 1)), stock((0, 0))])
(HERE / "stock" / "metrics.jsonl").unlink(missing_ok=True)
TrainingRunStore(LocalStorage(HERE / "stock")).write_metrics({"env/all/reward/total": 0.2083}, step=0)
write(
    "turns",
    "train",
    0,
    [turns(([1, 2], 1), ([3, 0, 1], 0), ([2, 2], 1)), turns(([0, 1], 0), ([4, 1], 1), ([1, 1, 1], 0))],
)
(HERE / "truth.json").write_text(json.dumps(truth) + "\n")
