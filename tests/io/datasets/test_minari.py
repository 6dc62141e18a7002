import json
import shutil

import h5py
import pytest

from rewards import RewardError, load, score
from rewards.io.export import trainers
from tests.io.datasets.helpers import FILES, codes, note, returns

EXPECTED = json.loads((FILES / "minari/expected.json").read_text())


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FILES / "minari/arrow-v0", tmp_path / "arrow-v0")


@pytest.mark.parametrize("storage", ["hdf5", "arrow", "parquet"])
def test_every_storage_gives_what_minari_reads(storage):
    run = load(FILES / f"minari/{storage}-v0")
    assert (run.lengths.tolist(), run.unexplained) == ([4, 4], None)
    assert returns(run) == pytest.approx(EXPECTED["returns"])
    assert score(run).terms["reward_ctrl"].tolist() == pytest.approx(EXPECTED["control"])
    assert run.values("observation/arm")[0].tolist() == EXPECTED["first_arm"]
    assert run.values("next_observation/goal")[-1].tolist() == EXPECTED["last_goal"]
    assert run.values("action")[-1].tolist() == EXPECTED["last_action"]
    assert run.values("truncated").tolist() == [0, 0, 0, 1] * 2
    assert "reward_control_weight=0.5," in trainers.gymnasium(run.spec.set({"reward_ctrl": 2}))  # recorded with 0.25


@pytest.mark.parametrize("storage", ["arrow", "parquet"])
def test_the_real_hopper(real, storage):
    run = load(real / f"trials/minari/{storage}-v0")
    assert (run.lengths.tolist(), run.unexplained) == ([26, 13, 14], None)
    assert returns(run) == pytest.approx([18.198019851, 9.009153912, 11.258835709])  # each episode's rewards_sum


def test_it_opens_from_above_within_and_zipped(copy, tmp_path_factory):
    archive = shutil.make_archive(tmp_path_factory.mktemp("zip") / "dataset", "zip", copy.parent)
    for path in (copy.parent, copy / "data", archive):
        assert returns(load(path)) == pytest.approx(EXPECTED["returns"])
    assert returns(load(copy / "data/1/part-0.arrow")) == pytest.approx(EXPECTED["returns"][1:])


def test_an_episode_apart_from_its_dataset_is_not_taken_for_steps(tmp_path):
    lone = shutil.copy(FILES / "minari/parquet-v0/data/0/part-0.parquet", tmp_path)
    with pytest.raises(RewardError, match="one episode of a Minari dataset"):
        load(lone)


def test_what_is_missing_or_altered_is_said(copy):
    shutil.rmtree(copy / "data/1")
    (copy / "data/0/metadata.json").write_text('{"rewards_sum": 7.5}')
    run = load(copy)
    assert "has 8 steps, but 4 were found" in note(run, "steps-missing")
    assert "in episode 0" in note(run, "stored-total-differs")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("1/part-0.arrow", b"ARROW1\0\0", r"1/part-0.arrow: the file is cut short or damaged"),
        ("metadata.json", b"[]", "metadata.json is damaged"),
        ("metadata.json", b'{"action_space": "{\\"shape\\": 3}"}', "the action_space in metadata.json is damaged"),
        ("metadata.json", b'{"env_spec": "{\\"kwargs\\": {\\"healthy_reward\\": []}}"}', "the env_spec in"),
    ],
)
def test_damage(copy, name, content, message):
    (copy / "data" / name).write_bytes(content)
    with pytest.raises(RewardError, match=message):
        load(copy)


def test_a_first_step_that_pays_nothing_is_no_reset(tmp_path):
    with h5py.File(tmp_path / "main_data.hdf5", "w") as file:
        for number in range(30):
            episode = file.create_group(f"episode_{number}")
            episode.update(rewards=[0.0, 1, 2], terminations=[False, False, True], truncations=[False] * 3)
    run = load(tmp_path)
    assert run.lengths.tolist() == [3] * 30
    assert "autoreset" not in " ".join(codes(run))
