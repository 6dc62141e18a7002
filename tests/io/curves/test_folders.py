"""Event files, trackers' stores and trainers' folders."""

import gzip
import random
import shutil
import sqlite3

import numpy as np
import pandas as pd
import pytest
import yaml

from rewards import RewardError, load, score
from tests.io.curves.helpers import FILES, beside, events, note, returns, terms

WANDB = FILES / "wandb/offline-run-abc123/run-abc123.wandb"
ISAAC = {"Episode_Reward/track": [0.5, 1, 2], "Episode_Reward/torque": [-0.25, -0.25, -1]}


@pytest.mark.parametrize("trainer", ["rsl_rl_6", "skrl_1", "skrl_2", "rl_games", "legged_gym", "playground"])
def test_each_trainers_tags(real, trainer):
    run = load(real / "trials/tensorboard" / trainer)
    assert terms(run) == {"track_lin_vel": 1, "action_rate": 1}
    expected = {str(i): 20 * (0.1 + 0.04 * i + 3 * (-0.05 - 0.002 * i * i)) for i in range(10)}
    assert returns(run, action_rate=3) == pytest.approx(expected, abs=1e-5)
    assert run.unexplained is None


def test_scalars_that_are_tensors():
    run = load(FILES / "tensors")
    assert returns(run, control=2) == {str(i): 1 + i * i - i for i in range(4)}
    assert "remark" in note(run, "curves-left-out")


def test_a_scale_says_whether_it_is_proved(tmp_path):
    proved = load(events(tmp_path / "a", ISAAC | {"Train/mean_reward": [5, 15, 20]}))
    assert "20, which reproduces" in note(proved, "episode-seconds")
    fitted = load(events(tmp_path / "b", ISAAC | {"Train/mean_reward": [6, 15, 19]}))
    assert "fitted" in note(fitted, "episode-seconds")
    assert returns(fitted) == pytest.approx({"0": 6, "1": 15, "2": 19})


def test_a_total_that_is_clipped_at_zero_still_proves_the_time_step(tmp_path):
    scalars = {"eval/episode_reward/a": [-900, 100, 300], "eval/episode_reward/a_std": [5, 5, 5]}
    run = load(events(tmp_path, scalars | {"eval/episode_reward/b": [0, 50, 100], "eval/episode_reward": [0, 3, 8]}))
    assert (terms(run), run.spec.knobs["dt"]) == ({"a": 1, "b": 1}, 0.02)


def test_isaac_labs_configuration_gives_the_seconds_and_the_weights(tmp_path):
    events(tmp_path / "run", ISAAC | {"Train/mean_reward": [3, 7, 11]})
    (tmp_path / "run/params").mkdir()
    (tmp_path / "run/params/env.yaml").write_text(
        f"eye: !!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']\nepisode_length_s: 10.0\n"
        "rewards:\n  torque:\n    weight: -1.0e-05\n  off: null\n"
    )
    run = load(tmp_path / "run")
    assert run.spec.knobs["episode_seconds"] == 10
    assert run.spec.model.terms["torque"].recorded_with == -1e-5
    assert not (tmp_path / "ran").exists()


def test_event_files_that_go_on_are_one_run_and_others_are_a_line_each(tmp_path):
    events(tmp_path / "logs/a", {"rollout/ep_rew_mean": [1, 2]}, [10, 20])
    events(tmp_path / "logs/a", {"rollout/ep_rew_mean": [3]}, [30], "events.out.tfevents.2")
    events(tmp_path / "logs/b", {"rollout/ep_rew_mean": [4, 5, 6]}, [10, 20, 10])
    events(tmp_path / "logs/c", {"loss": [1]})
    run = load(tmp_path / "logs")
    assert returns(run) == {"a/10": 1, "a/20": 2, "a/30": 3, "b #1/10": 4, "b #1/20": 5, "b #2/10": 6}
    assert note(run, "runs-left-out").endswith(": c.")


def test_a_half_written_last_iteration_is_left_out(tmp_path):
    run = load(events(tmp_path, ISAAC | {"Episode_Reward/torque": [-0.25, -0.25, None]}), {"seconds": 4})
    assert (returns(run), "1 step" in note(run, "rows-left-out")) == ({"0": 1, "1": 3}, True)


def test_values_that_share_a_step(tmp_path):
    run = load(events(tmp_path / "a", {"charts/episodic_return": [1, 3, 7]}, [8, 8, 16]))
    assert (returns(run), "mean" in note(run, "steps-repeat")) == ({"8": 2, "16": 7}, True)
    assert returns(load(events(tmp_path / "b", {"charts/episodic_return": [1, 3]}, [0, 0]))) == {"0": 1, "1": 3}


def test_runs_on_different_scales_keep_their_logged_totals(tmp_path):
    events(tmp_path / "logs/a", ISAAC | {"Train/mean_reward": [5, 15, 20]})
    events(tmp_path / "logs/b", ISAAC | {"Train/mean_reward": [1, 3, 4]})
    run = load(tmp_path / "logs")
    assert run.spec.knobs["episode_seconds"] == 20
    assert list(returns(run).values()) == [5, 15, 20, 1, 3, 4]


def test_a_damaged_event_file_says_where(tmp_path):
    sound = events(tmp_path / "two", {"rollout/ep_rew_mean": [1, 2]}).stat().st_size
    path = events(tmp_path / "three", {"rollout/ep_rew_mean": [1, 2, 3]})
    whole = path.read_bytes()
    for data, fault in ((whole[:-6] + b"\xff" + whole[-5:], "is damaged"), (whole[:-3], "is cut short")):
        path.write_bytes(data)
        run = load(path)
        assert returns(run) == {"0": 1, "1": 2}
        assert fault in note(run, "file-damaged")
        assert f"at byte {sound} of {len(data)}, so its curves end at step 1." in note(run, "file-damaged")


@pytest.mark.parametrize("path", [WANDB, WANDB.parent, WANDB.parent.parent])
def test_a_wandb_run(path):
    run = load(path)
    assert returns(run, control=2) == {str(100 * i): 1 + i * i - i for i in range(6)}
    assert beside(run, control=2) == {("", "evaluation"): {150: 11, 350: 17}}
    assert "optimiser/loss" in run.signals
    assert "tables: steps." in note(run, "tables-beside")


def test_a_wandb_table():
    assert returns(load(WANDB.parent / "files/media/table"), reward_control=0) == {"0": 3, "1": 4}


@pytest.fixture
def database(tmp_path):
    (path := tmp_path / "mlflow.db").write_bytes(gzip.decompress((FILES / "mlflow.db.gz").read_bytes()))
    return path


def test_mlflows_stores(database):
    expected = {
        f"{run}/{10 * i}": bonus + 1 + i * i - i for run, bonus in (("first", 0), ("second", 2)) for i in range(4)
    }
    for path in (FILES / "mlruns", database):
        run = load(path)
        assert returns(run, control=2) == expected
        assert note(run, "runs-deleted").endswith(": deleted.")


@pytest.mark.parametrize("name", ["café", "it's lr: 0.1", "a long name " * 9 + "that YAML folds", "007"])
def test_an_mlflow_runs_name_is_read_as_yaml_wrote_it(tmp_path, name):
    store = shutil.copytree(FILES / "mlruns", tmp_path / "mlruns")
    meta = next(path for path in store.glob("*/*/meta.yaml") if "run_name: first" in path.read_text())
    meta.write_text(yaml.safe_dump(yaml.safe_load(meta.read_text()) | {"run_name": name}))
    assert returns(load(store))[f"{name}/30"] == 8.5


def test_one_of_mlflows_metric_files():
    first = next(path.parent for path in FILES.glob("mlruns/*/*/meta.yaml") if "run_name: first" in path.read_text())
    assert returns(load(first / "metrics/train/mean_reward")) == {"0": 1, "10": 1.5, "20": 4, "30": 8.5}
    with pytest.raises(RewardError, match="--read reward=episode_length"):
        load(first / "metrics/train/episode_length")


def test_a_database_whose_metrics_never_end_is_not_read(database):
    with sqlite3.connect(database) as connection:
        connection.execute("DROP TABLE metrics")
        connection.execute("CREATE VIEW metrics AS WITH n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n")
    connection.close()
    with pytest.raises(RewardError):
        load(database)


def test_sb3s_folder_has_episodes_and_curves():
    folder = FILES / "sb3"
    monitored = pd.read_csv(folder / "monitor.csv", skiprows=1)["r"].tolist()
    with np.load(folder / "evaluations.npz") as evaluations:
        results = evaluations["results"]
    progress = pd.read_csv(folder / "progress.csv").set_index("time/total_timesteps")["rollout/ep_rew_mean"].dropna()
    evaluation = {100: results[0].mean(), 200: results[1].mean()}

    run = load(folder)
    assert (run.row_kind, list(returns(run).values())) == ("episode", [*monitored, *results.ravel()])
    assert beside(run) == {("", "training"): pytest.approx(progress.to_dict()), ("", "evaluation"): evaluation}
    assert "evaluations.npz" not in note(run, "files-left-out")
    for path in (folder, folder / "progress.csv", folder / "progress.json", *folder.glob("events*")):
        curves = load(path, {"rows": "iterations"} if path == folder else {})
        assert list(returns(curves).values()) == pytest.approx(progress.tolist())
        assert beside(curves) == {("", "evaluation"): evaluation}
    assert load(folder / "evaluations.npz").episodes["timestep"].tolist() == ["100", "100", "200", "200"]


def test_evaluations_of_unequal_shapes_are_refused(tmp_path):
    np.savez(tmp_path / "e.npz", timesteps=[1, 2], results=[[1.0, 2.0]], ep_lengths=[[3, 4]])
    with pytest.raises(RewardError, match=r"timesteps \(2,\), results \(1, 2\)"):
        load(tmp_path / "e.npz")


def test_steps_above_a_folder_of_curves_are_what_opens(tmp_path):
    events(tmp_path / "run/tensorboard", {"rollout/ep_rew_mean": [1, 2]})
    (tmp_path / "run/steps.csv").write_text("episode,step,reward\n0,0,1\n0,1,2\n")
    assert score(load(tmp_path / "run")).returns.tolist() == [3]


@pytest.mark.parametrize("source", ["wandb", "events", "database", "evaluations"])
def test_any_damage_is_told_and_changes_no_value(source, database, tmp_path):
    """Checksums guard every byte of the first two. The others need only fail cleanly."""
    paths = {"wandb": WANDB, "database": database, "evaluations": FILES / "sb3/evaluations.npz"}
    original = paths.get(source) or next((FILES / "sb3").glob("events*"))
    whole, sound = original.read_bytes(), returns(load(original))
    (tmp_path / "damaged").mkdir()
    path, rng = tmp_path / "damaged" / original.name, random.Random(0)
    for _ in range(25):
        at = rng.randrange(20, len(whole) - 4)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            run = load(path)
        except RewardError:
            continue
        if source in ("wandb", "events"):
            assert "at byte" in note(run, "file-damaged")
            assert returns(run).items() <= sound.items()
