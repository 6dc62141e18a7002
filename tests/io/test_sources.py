"""Small logs in each layout that users bring, several files as one run, and the size limits."""

import gzip
import json
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from rewards import RewardError, load, score
from rewards.io import folders
from rewards.io.tables import arrays_file, file_bytes


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def roundabout(crash=-1, speed=0.2, change=-0.05, *, normalize=True):
    """Its steps, paid as highway-env's RoundaboutEnv pays them."""
    rows = []
    for step, (crashed, fast, changed, on_road) in enumerate(
        [(0, 0.5, 0, 1), (0, 1, 1, 1), (0, 0, 1, 1), (0, 1, 0, 0), (0, 1, 0, 1), (0, 0, 0, 1), (1, 0.5, 0, 1)]
    ):
        paid = crash * crashed + speed * fast + change * changed
        paid = (paid - crash) / (speed - crash) if normalize else paid
        terms = {
            "collision_reward": bool(crashed),
            "high_speed_reward": fast,
            "lane_change_reward": bool(changed),
            "on_road_reward": bool(on_road),
        }
        rows.append({"episode": 0, "step": step, "reward": paid * on_road, "info": {"rewards": terms}})
    return rows


def test_the_roundabouts_range_leaves_out_lane_changes(write):
    run = load(write("log.jsonl", lines(roundabout())))
    assert weights(run) == {"collision_reward": -1, "high_speed_reward": 0.2, "lane_change_reward": -0.05}
    assert run.unexplained is None
    moved = run.spec.set({"collision_reward": -3, "high_speed_reward": 1, "lane_change_reward": -0.5})
    assert score(run, moved).returns.item() == pytest.approx((3.5 + 3.5 + 2.5 + 0 + 4 + 3 + 0.5) / 4)


@pytest.mark.parametrize(
    ("paid", "normalize", "read"),
    [
        ((-1, 0.6, -0.2), True, {}),
        ((-4, 0.6, -0.2), True, {"weight.collision_reward": -4}),
        ((-4, 0.6, -0.2), False, {}),
        ((-4, 0.6, 0), False, {}),
    ],
)
def test_highway_weights_other_than_the_defaults_are_fitted(write, paid, normalize, read):
    run = load(write("log.jsonl", lines(roundabout(*paid, normalize=normalize))), read)
    assert tuple(weights(run).values()) == pytest.approx(paid)
    assert (run.spec.knobs["normalize"], run.unexplained) == (normalize, None)


def test_highway_in_a_csv_with_capitals(write):
    table = pd.json_normalize(roundabout()).rename(columns=str.upper)
    run = load(write("log.csv", table.to_csv(index=False)))
    assert weights(run) == {"collision_reward": -1, "high_speed_reward": 0.2, "lane_change_reward": -0.05}


VECTOR = """global_step,env_id,reward,terminated,truncated,reward_a,reward_b
0,0,1.5,True,False,1,0.5
0,1,2,False,False,2,0
1,0,0,False,False,{0},{0}
1,1,3,False,True,4,-1
2,0,5,False,False,5,0
2,1,0,False,False,{0},{0}
3,0,6,True,False,4,2
3,1,7,False,False,7,0
"""


@pytest.mark.parametrize("reset", ["0.0", ""])
def test_interleaved_environments_with_autoreset_rows(write, reset):
    run = load(write("log.csv", VECTOR.format(reset)))
    assert score(run).returns.tolist() == [1.5, 5, 11, 7]
    assert run.lengths.tolist() == [1, 2, 2, 1]
    assert run.ranked.tolist() == [True, True, True, False]


@pytest.mark.parametrize("reset_id", [0, 1])
def test_autoreset_rows_where_each_environment_counts_its_episodes(write, reset_id):
    rows = f"0,0,1,1\n1,0,1,0\n0,{reset_id},0,0\n1,0,2,1\n0,1,5,1\n1,{reset_id},0,0\n1,1,4,1\n"
    run = load(write("log.csv", "env_id,episode,reward,terminated\n" + rows))
    assert score(run).returns.to_dict() == {"0/0": 1, "1/0": 3, "0/1": 5, "1/1": 4}
    assert run.lengths.tolist() == [1, 2, 1, 1]


def test_a_row_of_dashes_is_no_step_and_a_row_with_no_environment_is_refused(write):
    header, rest = VECTOR.format(0).split("\n", 1)
    assert load(write("log.csv", f"{header}\n-,,-,,,-,-\n{rest}")).lengths.tolist() == [1, 2, 2, 1]
    with pytest.raises(RewardError, match="data row 1 has no env_id"):
        load(write("log.csv", f"{header}\n0,,1,False,False,1,0\n{rest}"))


@pytest.mark.filterwarnings("error")
def test_an_infinite_reward_is_named(write):
    scores = score(load(write("log.csv", "reward_a,reward_b,reward\n1,inf,inf\n1,2,3\n2,2,4\n")))
    assert "not finite on 1 step, first at episode 0, step 0" in scores.notes[-1]


def test_gymnasiums_info_masks_are_not_terms(write):
    table = pd.read_csv(write("log.csv", VECTOR.format("")))
    run = load(table.assign(_reward_a=table["reward_a"].notna(), _reward_b=table["reward_b"].notna()))
    assert weights(run) == {"reward_a": 1, "reward_b": 1}
    assert "_reward" not in " ".join(run.notes)


def test_with_sparse_rewards_an_unpaid_first_step_is_kept_and_the_doubt_is_said(write):
    path = write("log.csv", "reward,done\n" + "0,0\n0,0\n0,0\n1,1\n" * 3)
    assert load(path).lengths.tolist() == [4, 4, 4]
    assert "--read autoreset=next-step" in " ".join(load(path).notes)
    assert load(path, {"autoreset": "next-step"}).lengths.tolist() == [4, 3, 3]


def test_episodes_from_a_step_count_that_restarts(write):
    assert score(load(write("log.csv", "step,reward\n0,1\n1,2\n0,4\n1,8\n"))).returns.tolist() == [3, 12]


def test_a_repeated_step_is_not_taken_for_a_new_episode(write):
    with pytest.raises(RewardError, match="data rows 3 and 4 are both step 0"):
        load(write("log.csv", "step,reward\n0,1\n1,2\n0,4\n0,8\n"))


@pytest.mark.parametrize("form", ["printed", "json", "parquet", "npz", "parquet.gz", "npz.gz"])
def test_vector_rewards(write, tmp_path, form):
    paid, ends = np.array([[0, 0, -0.02], [1.5, 2e-9, -1], [0, 3, -0.02]]), [False, True, True]
    table, path = pd.DataFrame({"reward": list(paid), "terminated": ends}), tmp_path / "log"
    if form == "printed":
        table.to_csv(path, index=False)
    elif form == "json":
        table.to_json(path, orient="records")
    elif form.startswith("parquet"):
        table.to_parquet(path)
    else:
        with path.open("wb") as file:
            np.savez(file, observations=np.zeros((3, 8, 8)), rewards=paid, terminations=ends)
    if form.endswith(".gz"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    assert score(load(path)).terms.to_numpy() == pytest.approx(np.array([[1.5, 2e-9, -1.02], [0, 3, -0.02]]))


def test_a_scalarised_reward_with_its_vector_in_info(write):
    rows = [{"reward": a + 2 * b, "info": {"vector_reward": [a, b]}} for a, b in [(1, 2), (3, 1), (0, 5), (2, 2)]]
    assert weights(load(write("log.jsonl", lines(rows)))) == {"vector_reward_0": 1, "vector_reward_1": 2}


def test_a_vector_of_another_length_is_named(write):
    with pytest.raises(RewardError, match=r"data row 1 should be 2 numbers, not '\[1\.\]'"):
        load(write("log.csv", "step,reward\n0,[1.]\n1,[1. 2.]\n2,[3. 4.]\n"))


def test_an_npz_of_steps_by_environments(tmp_path):
    np.savez(tmp_path / "log.npz", rewards=[[1, 10], [2, 20], [4, 40]], dones=[[0, 1], [1, 0], [1, 1]])
    assert score(load(tmp_path / "log.npz")).returns.tolist() == [3, 10, 60, 4]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({"rewards": [1], "infos": [{"a": 1}]}, "pickled objects"), ({"rewards": []}, "no rows")],
)
def test_npz_files_that_cannot_be_read(tmp_path, arrays, message):
    np.savez(tmp_path / "log.npz", **arrays)
    with pytest.raises(RewardError, match=rf"log\.npz: .*{message}"):
        load(tmp_path / "log.npz")


def test_text_in_parquet_is_a_label(tmp_path):
    pd.DataFrame({"episode": [0, 1], "level": ["easy", "hard"], "reward": [1, 2]}).to_parquet(tmp_path / "log")
    assert load(tmp_path / "log").episodes["level"].tolist() == ["easy", "hard"]


MONITOR = '#{"t_start": 1.5, "env_id": "Reacher-v5"}\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("r,l,t\n-9,50,0.1\n-7,40,0.2\n", "no column for any part"),
        ("r,l,t,reward_dist,reward_ctrl\n-9,50,0.1,-0.2,-0.1\n-7,40,0.2,-0.1,-0.3\n", "only the last step's values"),
    ],
)
def test_a_monitor_file_without_sums_says_why_it_is_one_term(write, content, cause):
    run = load(write("log.csv", MONITOR + content))
    assert (score(run).returns.tolist(), run.lengths.tolist(), weights(run)) == ([-9, -7], [50, 40], {"reward": 1})
    assert cause in run.notes[-1]


def test_a_monitor_file_with_sums_and_success(write):
    path = write("log.csv", MONITOR + "r,l,t,ep_a,ep_b,is_success\n3,5,0.1,1,2,True\n7,5,0.2,4,3,False\n")
    run = load(path, {"terms": "ep_a,ep_b"})
    assert score(run, run.spec.set({"ep_b": 2})).returns.tolist() == [5, 10]
    assert score(run).outcome.tolist() == [1, 0]
    assert weights(load(path)) == {"ep_a": 1, "ep_b": 1}


def test_minari_skips_the_resets_info_and_knows_the_weights_passed_to_make(write, tmp_path):
    with h5py.File(tmp_path / "main_data.hdf5", "w") as file:
        for number in (10, 2):
            arrays = {"rewards": [number - 1, 2.0], "terminations": [0, 0], "truncations": [0, 1]}
            arrays |= {"infos/reward_forward": [99, number, 4], "infos/reward_ctrl": [99, -1, -2]}
            for key, values in arrays.items():
                file[f"episode_{number}/{key}"] = values
    made = {"id": "Swimmer-v5", "kwargs": {"forward_reward_weight": 1.5}}
    write("metadata.json", json.dumps({"env_spec": json.dumps(made)}))
    run = load(tmp_path)
    assert score(run).terms.to_dict("list") == {"reward_ctrl": [-3, -3], "reward_forward": [6, 14]}
    assert [term["recorded_with"] for term in run.spec.entries("terms").values()] == ["unknown", 1.5]


def test_an_hdf5_file_that_is_not_minaris(tmp_path):
    with h5py.File(tmp_path / "log.h5", "w") as file:
        file["x"] = [1]
    with pytest.raises(RewardError, match="not a Minari dataset"):
        load(tmp_path / "log.h5")


def events(folder, scalars):
    writer = EventFileWriter(str(folder))
    for tag, values in scalars.items():
        for step, value in enumerate(values):
            writer.add_event(Event(step=step, summary=Summary(value=[Summary.Value(tag=tag, simple_value=value)])))
    writer.close()
    return folder


def test_isaac_labs_terms_are_per_second_of_the_longest_episode(tmp_path):
    terms = {"Episode_Reward/track": [0.5, 1], "Episode_Reward/torque": [-0.25, -0.25], "Metrics/error": [3, 2]}
    run = load(events(tmp_path / "whole", {**terms, "Train/mean_reward": [5, 15]}))
    assert score(run, run.spec.set({"torque": 2})).returns.tolist() == [0, 10]
    assert "--read seconds=N" in " ".join(load(events(tmp_path / "terms", terms)).notes)
    assert score(load(tmp_path / "terms", {"seconds": 4})).returns.tolist() == [1, 3]
    with pytest.raises(RewardError, match="none of its curves is named as the total reward"):
        load(events(tmp_path / "other", {"loss": [1]}))


@pytest.mark.parametrize(
    ("start", "module", "extra"),
    [
        (b"\x89HDF", "h5py", "minari"),
        (b"brain.Event:2", "tensorboard.compat.proto.event_pb2", "tensorboard"),
    ],
)
def test_a_missing_extra_is_named(write, monkeypatch, start, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(RewardError, match=rf"pip install '\.\[{extra}\]'"):
        load(write("log", start))


def test_several_files_are_one_run_labelled_by_file(write, tmp_path):
    late = write("ckpt10.jsonl", lines([{"action": [0.5], "reward_a": 4, "reward_b": True, "reward": 5}]))
    early = write("ckpt2.csv", "action,reward_a,reward_b,reward\n1,1,0.5,1.5\n2,2,3,5\n")
    for run in (load(tmp_path), load([early, late])):
        assert score(run, run.spec.set({"reward_b": 2})).returns.to_dict() == {"ckpt2.csv/0": 10, "ckpt10.jsonl/0": 6}
        assert run.episodes["file"].tolist() == ["ckpt2.csv", "ckpt10.jsonl"]
        assert run.steps["action"].to_pylist() == ["1", "2", "[0.5]"]
        assert run.notes[0] == "The run's own spec reproduces the logged reward on all 3 steps."


def test_files_paid_differently_keep_their_logged_returns(write, tmp_path):
    write("a.csv", "x,reward\n1,2\n2,4\n3,6\n")
    write("b.csv", "x,reward\n1,3\n2,6\n3,9\n")
    run = load(tmp_path)
    assert score(run).terms.to_dict("list") == {"x": [12, 12], "unexplained": [0, 6]}
    assert "not all paid alike" in run.notes[1]


def test_files_of_different_kinds_are_refused(write, tmp_path):
    write("a.csv", "reward\n1\n")
    write("b.csv", "cost,pnl\n1,1\n")
    with pytest.raises(RewardError, match=r"b\.csv is another kind of log than a\.csv"):
        load(tmp_path)


def test_a_text_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "log.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(RewardError, match="up to 1 GiB"):
        load(tmp_path / "log.csv")


def test_limits_on_what_a_file_unpacks_to_and_on_a_folder(write, tmp_path, monkeypatch):
    monkeypatch.setattr(file_bytes, "MAX_TEXT_BYTES", 1000)
    monkeypatch.setattr(arrays_file, "MAX_BYTES", 1000)
    monkeypatch.setattr(folders, "MAX_FILES", 1)
    write("log.gz", gzip.compress(b"reward\n" + b"1\n" * 1000))
    np.savez_compressed(tmp_path / "log.npz", rewards=np.zeros(1000))
    for name, message in (("log.gz", "up to 1 GiB"), ("log.npz", "4 GiB at most"), (".", "over 1 files")):
        with pytest.raises(RewardError, match=message):
            load(tmp_path / name)


def test_an_npz_with_a_row_for_each_episode(tmp_path):
    np.savez(tmp_path / "log.npz", rewards=[[1, 2, 3], [10, 20, 30]], dones=[[False, False, True]] * 2)
    assert score(load(tmp_path / "log.npz")).returns.tolist() == [6, 60]


@pytest.mark.parametrize("source", ["trl_grpo", "isaac_tensorboard", "highway"])
def test_every_inferred_term_can_be_mapped(real, source):
    run = load(real / "logs" / source)
    first = next(iter(run.spec.model.terms))
    assert any(column.endswith(first) for column in run.file_columns)
    assert load(real / "logs" / source, {f"bucket.{first}": "mine"}).spec.model.terms[first].bucket == "mine"
