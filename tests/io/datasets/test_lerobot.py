"""On frame f of episode e of the sample datasets, the state is [e, f], the action [f, 1] and the reward e + f / 4."""

import json
import shutil

import pandas as pd
import pytest

from rewards import RewardError, Spec, load
from tests.io.datasets.helpers import FILES, codes, note, returns, weights

RETURNS = [0.75, 2.25, 9.5]
FRAMES = "data/chunk-000/file-000.parquet"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FILES / "lerobot/v3.0", tmp_path / "dataset")


def rewrite(folder, change):
    change(pd.read_parquet(folder / FRAMES).drop(columns="observation.images.top")).to_parquet(folder / FRAMES)
    return folder


def describe(folder, **changes):
    info = folder / "meta/info.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | changes))
    return folder


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_what_lerobot_wrote(version):
    run = load(FILES / "lerobot" / version)
    assert (returns(run), run.lengths.tolist()) == (RETURNS, [3, 2, 4])
    assert weights(run) == {"reward": 1}  # though the state gives it exactly
    assert run.episodes["task"].tolist() == ["Lift the cube", "Push the cube", "Lift the cube"]
    assert run.episodes["next.success"].tolist() == [0, 1, 1]
    assert "observation.images.top" in note(run, "array-left-out")
    assert returns(run, Spec.parse('terms.t.formula = "state[0] + sum(action)"')) == [6, 5, 18]


@pytest.mark.parametrize("part", ["v2.1/data", "v2.1/data/chunk-000", f"v3.0/{FRAMES}"])
def test_frames_without_their_folder(part):
    assert returns(load(FILES / "lerobot" / part)) == RETURNS


def test_a_zip_of_it(copy):
    assert returns(load(shutil.make_archive(copy.parent / "packed", "zip", copy.parent, "dataset"))) == RETURNS


def test_without_a_reward_it_opens_for_code(copy, write, scored, cli):
    rewrite(copy, lambda frames: frames.drop(columns=["next.reward", "next.done", "next.success"]))
    code = write("reward.py", "def height(state, action):\n    return state[:, 1] * action[:, 1]\n")
    assert [episode["return"] for episode in scored(copy, "--code", code)["episodes"]] == [3, 1, 6]
    status, _, error = cli("score", copy)
    assert status != 0
    assert "spec" in error


def padded(frames, **changes):
    """As lerobot-eval leaves them."""
    copies = frames.groupby("episode_index").tail(1).assign(**changes)
    return pd.concat([frames, copies]).sort_values("episode_index", kind="stable")


@pytest.mark.parametrize(
    "changes", [{}, {"frame_index": lambda last: last.frame_index + 1}], ids=["copied", "renumbered"]
)
def test_an_evaluations_padding_is_not_paid(copy, changes):
    run = load(describe(rewrite(copy, lambda frames: padded(frames, **changes)), total_frames=12))
    assert returns(run) == RETURNS
    assert "last row of 3 episodes" in note(run, "padding-rows")
    assert "steps-missing" not in codes(run)


def test_doubtful_padding_is_asked_about(copy):
    rewrite(copy, lambda frames: padded(frames, frame_index=9, action=[[7.0, 7.0]] * 3))
    assert returns(run := load(copy)) == [0.75 + 0.5, 2.25 + 1.25, 9.5 + 2.75]
    assert "--read padding=yes" in note(run, "padding-in-doubt")
    assert returns(load(copy, {"padding": "yes"})) == RETURNS


def test_shuffled_rows_and_rewards_in_lists(copy):
    rewrite(copy, lambda frames: frames.assign(**{"next.reward": [[paid] for paid in frames["next.reward"]]})[::-1])
    assert returns(load(copy)) == RETURNS


def test_half_a_download_is_said(tmp_path):
    copy = shutil.copytree(FILES / "lerobot/v2.1", tmp_path / "dataset")
    (copy / "data/chunk-000/episode_000001.parquet").unlink()
    assert "has 9 steps, but 7 were found" in note(load(copy), "steps-missing")


@pytest.mark.parametrize("template", ["../other/{name}.parquet", "{other}/../../other/*.parquet", "ABSOLUTE"])
def test_the_data_path_stays_inside(copy, template):
    other = shutil.copytree(copy / "data/chunk-000", copy.parent / "other")
    describe(copy, data_path=template.replace("ABSOLUTE", str(other / "file-000.parquet")))
    with pytest.raises(RewardError, match="outside the log") as raised:
        load(copy)
    assert raised.value.code == "not-allowed"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: describe(folder, codebase_version="v4.0"), "version 4 of LeRobot's format"),
        (lambda folder: describe(folder, data_path="**{a}/x.parquet"), "no Parquet file fits"),
        (lambda folder: shutil.rmtree(folder / "data"), "Download the dataset's data folder"),
        (lambda folder: (folder / FRAMES).write_text("version https://git-lfs"), f"{FRAMES}: the Parquet file is cut"),
        (lambda folder: rewrite(folder, lambda frames: frames.drop(columns="frame_index")), "no column 'frame_index'"),
        (lambda folder: rewrite(folder, lambda frames: pd.concat([frames, frames])), "both step 0 of episode 0"),
    ],
)
def test_bad_datasets(copy, spoil, message):
    spoil(copy)
    with pytest.raises(RewardError, match=message):
        load(copy)


def test_the_description_alone_is_refused():
    with pytest.raises(RewardError, match="only describes a LeRobot dataset"):
        load(FILES / "lerobot/v3.0/meta/info.json")
