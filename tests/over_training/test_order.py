"""Which order a run has along training, and the points that its episodes make."""

import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Run, Spec
from rewards.analysis.over_training.order import order_choices, training_order
from rewards.analysis.over_training.points import training_points
from rewards.core.run.pooling import pooled


def labelled(**labels):
    """A run with an episode for each value of the labels."""
    table = pd.DataFrame(labels)
    return Run(table.assign(episode=range(len(table)), x=1.0), labels=list(labels))


@pytest.mark.parametrize(
    ("label", "names", "places"),
    [
        ("policy", ["ckpt_100", "ckpt_20", "ckpt_3"], [100, 20, 3]),
        ("policy", ["32k", "8k", "0", "1.5M"], [32e3, 8e3, 0, 1.5e6]),
        ("policy", ["ppo2_seed1_step_500", "ppo2_seed1_step_1e4"], [500, 1e4]),
        ("file", ["rl_model_20000_steps.csv", "rl_model_5000_steps.csv"], [20000, 5000]),
        ("file", ["checkpoint-500/log.csv", "checkpoint-1000/log.csv"], [500, 1000]),
        ("file", ["100.jsonl", "200.jsonl", "300.jsonl"], [100, 200, 300]),
        ("checkpoint", ["10", "9", "1M"], [10, 9, 1e6]),
        ("checkpoint", ["v2", "v10"], [2, 10]),
        ("iteration", [3, 1, 2], [3, 1, 2]),
    ],
)
def test_names_of_checkpoints_give_their_places(label, names, places):
    assert training_order(labelled(**{label: names})).at.tolist() == places


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("policy", ["random", "expert", "farmer"]),
        ("policy", ["policy_1", "policy_2", "policy_3"]),
        ("policy", ["noise_10", "noise_20", "noise_30"]),
        ("policy", ["smol-135M", "smol-360M", "llama-7B"]),
        ("policy", ["ctx_4k", "ctx_8k"]),
        ("policy", ["ckpt_100", "random"]),
        ("seed", [1, 2, 3]),
        ("file", ["seed_10.csv", "seed_20.csv", "seed_30.csv"]),
        ("file", ["0.csv", "1.csv", "2.csv"]),
        ("file", ["42.csv", "123.csv", "1337.csv"]),
        ("file", ["worker_0.csv", "worker_1.csv"]),
        ("file", ["step_100/seed_1.csv", "step_100/seed_2.csv"]),
    ],
)
def test_no_order_is_invented(label, names):
    run = labelled(**{label: names})
    assert training_order(run) is None
    assert label in order_choices(run)


def test_a_column_that_counts_an_episodes_own_steps_is_no_order():
    steps = pd.DataFrame({"episode": [0, 0, 1, 1, 1], "iteration": [0, 1, 0, 1, 2]})
    assert training_order(Run(steps)) is None
    assert training_order(Run(steps.assign(iteration=[7, 7, 9, 9, 9]))).at.tolist() == [7, 9]


def test_tries_at_one_prompt_are_no_order():
    steps = pd.DataFrame({"episode": range(4), "group": list("aabb"), "epoch": [1, 2, 1, 2]})
    assert training_order(Run(steps, labels=["epoch"])) is None
    assert training_order(Run(steps.assign(epoch=[1, 1, 2, 2]), labels=["epoch"])).key == "epoch"


def test_the_user_can_choose_any_label_or_none():
    run = labelled(policy=["ckpt_2", "ckpt_1", "ckpt_1"], stage=["warm", "hot", "warm"], day=["d10", "d9", "d9"])
    assert training_order(run, "day").at.tolist() == [10, 9, 9]
    assert training_order(run, "stage").at.tolist() == [1, 2, 1]
    assert training_order(run, "stage").place(2) == "hot"
    assert training_order(run, "episode").at.tolist() == [1, 2, 3]
    assert training_order(run, "none") is None
    assert training_order(run, "of another run").key == "policy"


def test_evaluation_and_separate_trainings_have_tracks_of_their_own():
    run = labelled(
        policy=["ppo_ckpt_1", "ppo_ckpt_2", "sac_ckpt_1", "sac_ckpt_2", "sac_ckpt_2", "random"],
        split=["train", "train", "train", "train", "eval", "train"],
    )
    points = training_points(run, training_order(run))
    tracks = [(track.run, track.split, points.at[track.points].tolist()) for track in points.tracks]
    assert tracks == [("ppo", "training", [1, 2]), ("sac", "training", [1, 2]), ("sac", "evaluation", [2])]
    assert points.left_out == 1


def test_policies_that_take_turns_on_one_clock_are_not_one_training():
    run = labelled(policy=["good", "good", "farmer", "farmer"], global_step=[1, 2, 3, 4])
    assert training_order(run).lines == ["good", "farmer"]


def test_parallel_monitors_are_one_training_along_the_trainers_steps(tmp_path):
    for worker, lengths in enumerate([[10, 20], [15, 5]]):
        rows = "".join(f"1,{length},{time}\n" for time, length in enumerate(lengths))
        (tmp_path / f"{worker}.monitor.csv").write_text(f'#{{"t_start": 0, "env_id": "None"}}\nr,l,t\n{rows}')
    results = np.ones((1, 1))
    np.savez(tmp_path / "evaluations.npz", timesteps=[50], results=results, ep_lengths=results)
    order = training_order(rewards.load(tmp_path))
    assert (order.title, order.lines) == ("Environment steps", [""])
    assert order.at.tolist() == [20, 60, 30, 40, 50]  # two workers, so twice each one's own steps
    assert order.evaluated.tolist() == [False] * 4 + [True]


def test_many_places_share_points_whose_means_are_exact():
    steps = pd.DataFrame({"episode": range(2000), "update": range(2000), "x": np.arange(2000.0)})
    run = Run(steps.sample(frac=1, random_state=0))
    points = training_points(run, training_order(run))
    scores = rewards.score(run, Spec.parse('terms.t = { formula = "x", weight = 2 }'))
    assert points.at.tolist() == [4.5 + 10 * index for index in range(200)]
    assert (points.sets.feature_means(scores) @ scores.coefficients).tolist() == (2 * points.at).tolist()
    assert (points.first[1], points.last[1]) == (10, 19)


def test_a_team_has_its_members_place():
    steps = pd.DataFrame({"episode": [0, 0, 1, 1], "agent": list("abab"), "iteration": [5, 5, 8, 8]})
    assert training_order(pooled(Run(steps), "team")).at.tolist() == [5, 8]
