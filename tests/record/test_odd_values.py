"""The recorder ends no training and loses no good episode, and tells once of what it leaves out."""

import errno
import shutil
import warnings
from decimal import Decimal

import numpy as np
import pytest

import rewards
from rewards import Recorder
from rewards.io.record import buffer, folder
from tests.record.helpers import Walk, column, pushes, returns

pytestmark = pytest.mark.filterwarnings("ignore:Recording run")


class Hostile:
    def __getattr__(self, name):
        raise RuntimeError(name)


CYCLE = {}
CYCLE["self"] = CYCLE
ODD = {
    "huge": 10**400,
    "surrogate": "a\ud800b",
    "text": "n/a",
    "spelled": "1.5",
    "none": None,
    "nan": float("nan"),
    "complex": 1j,
    "decimal": Decimal("0.5"),
    "one": np.array([1.0]),
    "empty": np.zeros(0),
    "short": np.ones(3),
    "wide": np.ones(40),
    "matrix": np.ones((4, 3)),
    "too wide": np.ones(1025),
    "ragged": [[1], [2, 3]],
    "huge in a list": [10**400, 1],
    "objects": np.array([{}, None]),
    "set": {1},
    "hostile": Hostile(),
    "cycle": CYCLE,
}
KEYS = [
    "x",
    "wide",
    "reward_extra",
    "agent",
    "agent_id",
    "dones",
    "timestep",
    "env_id",
    "seed",
    "policy",
    "\ud800",
    " x",
]


def record(path, odd_episode, odd_step, **options):
    """Five episodes that each pay 1 + 2. In one of them, `odd_step` changes the first step's arguments."""
    with Recorder(path, **options) as recording:
        for episode in range(5):
            for pay in (1.0, 2.0):
                info = {"reward_a": pay, "x": 5.0, "wide": np.zeros(37)}
                arguments = {"reward": pay, "info": info, "observation": np.zeros(2), "terminated": pay == 2}
                if (episode, pay) == (odd_episode, 1):
                    arguments |= odd_step(info)
                recording.step(**arguments)


@pytest.mark.parametrize("odd_episode", [0, 3])
@pytest.mark.parametrize("name", ODD)
def test_an_odd_value_anywhere_costs_no_episode(tmp_path, name, odd_episode):
    value = ODD[name]
    keys = [key for key in KEYS if odd_episode or not key.startswith("agent")]  # a first episode's do name agents

    def everywhere(info):
        return {"info": info | dict.fromkeys(keys, value), "observation": value, "action": value}

    record(tmp_path / "run", odd_episode, everywhere, flush_seconds=0, labels={"tag": "a\ud800"})
    run = rewards.load(tmp_path / "run")
    assert rewards.score(run).returns.tolist() == [3] * 5
    run.save(tmp_path / "stored")
    assert column(tmp_path / "stored", "wide")[-1] == [0] * 37


@pytest.mark.parametrize("odd_episode", [0, 3])
@pytest.mark.parametrize("name", ["huge", "text", "none", "complex", "one", "short", "matrix", "hostile", "cycle"])
def test_an_odd_reward_costs_no_other(tmp_path, name, odd_episode):
    record(tmp_path / "run", odd_episode, lambda _: {"reward": ODD[name]})
    logged = np.array(column(tmp_path / "run", "reward"), float)
    assert np.delete(logged, 2 * odd_episode).tolist() == np.delete([1, 2] * 5, 2 * odd_episode).tolist()
    assert logged[2 * odd_episode] == 1 if name == "one" else np.isnan(logged[2 * odd_episode])
    assert returns(tmp_path / "run") == [3] * 5


def test_one_number_among_vector_rewards(tmp_path):
    with pytest.warns(UserWarning, match="rarer kind"), Recorder(tmp_path / "run") as recording:
        for reward in ([1, 2], 0.0, [3, 4]):
            recording.step(reward, done=True)
    assert returns(tmp_path / "run") == [3, 0, 7]


def test_each_loss_is_told_once_and_again_when_the_recording_is_opened(tmp_path):
    with pytest.warns(UserWarning) as warned, Recorder(tmp_path / "run", flush_seconds=0) as recording:
        for _ in range(3):
            recording.step(1.0, {"big": 10**400, "name": "a\ud800", "scan": np.ones(2000), "fine": 1}, done=True)
    told = [str(warning.message).removeprefix("Recording run: ") for warning in warned]
    assert told == [
        "A value of 'scan' is left out: it has the shape 2,000, and an array may have 2 dimensions and 1,024 numbers.",
        "A value of 'big' is left out: it is too large for a float.",
        "'name' holds text that is not valid Unicode. U+FFFD stands in for those parts.",
    ]
    assert list(rewards.load(tmp_path / "run").notes[-3:]) == told
    assert column(tmp_path / "run", "name") == ["a\ufffd"] * 3


def test_a_value_of_another_shape_is_kept_beside_the_usual_ones(tmp_path):
    with pytest.warns(UserWarning, match="kept as 'forces_shape2x3'"), Recorder(tmp_path / "run") as recording:
        for feet in (4, 2, 4):
            recording.step(1.0, {"forces": np.full((feet, 3), feet)}, done=True)
    assert column(tmp_path / "run", "forces")[::2] == [[[4] * 3] * 4] * 2
    assert column(tmp_path / "run", "forces_shape2x3")[1] == [[2] * 3] * 2


def test_a_key_for_each_step_does_not_grow_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr("rewards.io.record.step_tables.MOST_COLUMNS", 10)
    with pytest.warns(UserWarning, match="up to 10 columns"), Recorder(tmp_path / "run") as recording:
        for step in range(100):
            recording.step(1.0, {f"object{step}": 0})
    assert sum(name.startswith("object") for name in rewards.load(tmp_path / "run").columns) == 10


def test_warnings_that_are_errors_end_nothing(tmp_path, caplog):
    with warnings.catch_warnings(), Recorder(tmp_path / "run") as recording:
        warnings.simplefilter("error")
        recording.step(1.0, "no dict", done=True)
    assert "'info' is left out" in caplog.text
    assert returns(tmp_path / "run") == [1]


def test_a_frame_that_fails_ends_its_episodes_film(tmp_path):
    class Blind(Walk):
        def render(self):
            if self.at == 2:
                raise RuntimeError("no display")
            return super().render()

    env = Recorder(tmp_path / "run", frames=np.array([0, 5])).wrap(Blind(3))
    env.reset()
    with pytest.warns(UserWarning, match="no display"):
        [env.step(pushes()) for _ in range(3)]
    env.close()
    assert rewards.load(tmp_path / "run").frames["0"].count('"') == 4  # the key, and one picture
    assert returns(tmp_path / "run") == [6]


@pytest.fixture
def disk(monkeypatch):
    """Set `full`, and no part can be written."""
    write = folder.pq.write_table

    def write_if_there_is_room(*arguments, **options):
        if write_if_there_is_room.full:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(*arguments, **options)

    write_if_there_is_room.full = False
    monkeypatch.setattr(folder.pq, "write_table", write_if_there_is_room)
    return write_if_there_is_room


def test_episodes_wait_while_the_disk_is_full(tmp_path, disk):
    with pytest.warns(UserWarning, match="No space left") as warned, Recorder(tmp_path / "run", flush_seconds=0) as it:
        for pay in range(1, 6):
            disk.full = pay in (2, 3, 4)
            it.step(pay, done=True)
    assert len(warned) == 1
    assert returns(tmp_path / "run") == [1, 2, 3, 4, 5]


def test_what_a_full_disk_costs_is_told(tmp_path, disk, monkeypatch):
    monkeypatch.setattr(folder, "MOST_WAITING_BYTES", 0)
    with pytest.warns(UserWarning) as warned, Recorder(tmp_path / "run", flush_seconds=0) as recording:
        for pay in range(1, 7):
            disk.full = pay in (2, 3, 6)
            if pay == 4:
                recording.flush()
            recording.step(pay, done=True)
    assert "It closes without its last 1 step" in str(warned[-1].message)
    assert returns(tmp_path / "run") == [1, 2, 4, 5]
    assert "the disk took nothing for too long" in rewards.load(tmp_path / "run").notes[-1]


def test_a_folder_that_is_deleted_meanwhile_is_made_again(tmp_path):
    with Recorder(tmp_path / "run") as recording:
        shutil.rmtree(tmp_path / "run")
        recording.step(1.0, done=True)
    assert returns(tmp_path / "run") == [1]


@pytest.mark.parametrize("agents", [[None], ["x", "y"]])
def test_long_episodes_are_written_as_they_go_and_read_whole(tmp_path, monkeypatch, agents):
    monkeypatch.setattr(buffer, "MOST_HELD_BYTES", 500_000)
    with Recorder(tmp_path / "run", labels={"policy": "first"}) as recording:
        for step in range(1000):
            for env, agent in [(env, agent) for env in (1, 2) for agent in agents]:
                info = {"reward_a": env * step} | ({"agent": agent} if agent else {})
                info |= {"sometimes": step} if step % 7 < 3 else {}
                recording.step(env * step, info, env=env, observation=np.full(500, step), truncated=step == 999)
            if step == 900:  # 500 kB hold about 100 steps
                assert len(rewards.load(tmp_path / "run").steps) > 1800 * len(agents) - 300
                recording.labels["policy"] = "second"
    run = rewards.load(tmp_path / "run")
    assert rewards.score(run).returns.tolist() == [499_500] * len(agents) + [999_000] * len(agents)
    assert run.episodes.values.tolist() == [[1000, True, "first"]] * 2 * len(agents)
    assert run.episode(0)["step"].to_pylist() == [row[0] for row in run.episode(0)["observation"].to_pylist()]
    steps = np.arange(1000)
    np.testing.assert_array_equal(run.episode(0)["sometimes"].to_numpy(), np.where(steps % 7 < 3, steps, np.nan))


def test_only_the_first_process_of_a_distributed_run_makes_the_folder(tmp_path, monkeypatch):
    with Recorder(tmp_path / "run") as first:
        monkeypatch.setenv("RANK", "1")
        Recorder(tmp_path / "run").close()
        with Recorder(tmp_path / "own") as second:
            assert not (tmp_path / "own").exists()
            second.step(2.0)
        first.step(1.0)
    assert (returns(tmp_path / "run"), returns(tmp_path / "own")) == ([1], [2])


@pytest.mark.parametrize("on_disk", [False, True])
def test_flags_and_integers_may_be_fractions_in_another_part(tmp_path, monkeypatch, on_disk):
    monkeypatch.setenv("REWARD_DESK_HOME", str(tmp_path / "home"))
    if on_disk:
        monkeypatch.setattr("rewards.core.run.parts.pieces.MEMORY_CELLS", 0)
    values = [True, 2**40 + 1, np.float32(0.5), 2**60]
    with Recorder(tmp_path / "run", flush_seconds=0) as recording:
        for value in values:
            recording.step(1.0, {"x": value, "wide": np.full(40, value)}, action=np.full(1, value), done=True)
    run = rewards.load(tmp_path / "run")
    assert run.in_memory != on_disk
    for formula in ("x", "wide[39]", "action[0]"):
        assert rewards.score(run, rewards.Spec.parse(f'terms.it.formula = "{formula}"')).returns.tolist() == values
