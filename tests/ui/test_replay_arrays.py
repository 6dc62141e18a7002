"""What a replay draws of arrays, and its path: on the page, in Fit's pairs and in stories."""

import gymnasium
import numpy as np
import pyarrow as pa
import pytest

import rewards
from rewards.reports.story import slides
from rewards.reports.story.model import Scene, Story
from rewards.views import assets, duel, replay, signals
from rewards.views.scenes import ReplayRequest

SPEC = rewards.Spec.parse("terms.pace.formula = 'speed'")


def run_of(episodes, **columns):
    table = {name: np.asarray(values).tolist() for name, values in columns.items()}
    return rewards.Run(pa.table({"episode": list(episodes), "speed": np.arange(len(episodes)), **table}), SPEC)


@pytest.fixture(scope="module")
def run():
    """Episodes of three steps and of two. On row r, `forces` counts up from 12 r."""
    return run_of("aaabb", forces=np.arange(60.0).reshape(5, 4, 3), hip_0=[1, 2, 3, 4, 5], hip_1=[6, 7, 8, 9, 10])


def bulk_of(run, episode=0, **choices):
    scores = rewards.score(run)
    return replay.build(ReplayRequest(scores, scores, SPEC, episode, **choices)).bulk


def slide_of(run, **fields):
    return slides.payload(run, Story(scenes=[Scene(view="replay", episode="a", **fields)]), 0)


def test_an_array_is_offered_once_and_its_elements_are_axes(run):
    assert sorted(signals.offered(run)) == ["forces", "hip", "speed"]
    numbers = signals.numbers(run)
    assert len(numbers) == 1 + 12 + 2
    assert {"speed", "forces[3, 2]", "hip[1]"} <= set(numbers)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("forces[1, 2]", [41, 53]),
        ("forces[1,2]", [41, 53]),
        ("forces_5", [41, 53]),
        ("hip[1]", [9, 10]),
        ("hip_1", [9, 10]),
    ],
)
def test_an_element_is_read_by_either_name(run, name, values):
    assert signals.shape(run, name) == ()
    assert signals.read(run, 1, name).tolist() == values


@pytest.mark.parametrize("name", ["forces[4, 0]", "forces[1]", "forces_12", "hip[-1]", "speed[0]", "episode", ""])
def test_what_is_no_signal_has_no_shape(run, name):
    assert signals.shape(run, name) is None


@pytest.mark.parametrize(
    ("arrays", "styles"), [(None, ["heat", "lines"]), ("lines", ["lines", "lines"]), ("heat", ["heat", "heat"])]
)
def test_a_small_array_is_lines_and_a_large_one_heat_unless_chosen(run, arrays, styles):
    forces, hip = bulk_of(run, 1, signals=["forces", "hip"], arrays=arrays)["lanes"]
    assert [forces["style"], hip["style"]] == styles
    assert (forces["shape"], forces["values"].ravel().tolist()) == ((4, 3), list(range(36, 60)))
    assert hip["values"].tolist() == [[4, 9], [5, 10]]


def test_side_by_side_each_episode_has_its_own_lanes_and_path(run):
    bulk = bulk_of(run, beside=1, signals=["hip"], path=("speed", "forces[0, 1]"))
    assert bulk["path"]["y"]["label"] == "Forces [0, 1]"
    assert [bulk["path"][axis]["values"].tolist() for axis in "xy"] == [[0, 1, 2], [1, 13, 25]]
    assert [bulk["beside"]["path"][axis]["values"].tolist() for axis in "xy"] == [[3, 4], [37, 49]]
    assert [len(track["steps"]) for track in bulk["tracks"]] == [3, 2]


@pytest.mark.parametrize(
    ("columns", "path"),
    [
        (
            {"x_velocity": [0, 1], "y_velocity": [0, 1], "x_position": [0, 1], "y_position": [0, 1]},
            ("x_position", "y_position"),
        ),
        ({"info/X": [0, 1], "info/Y": [0, 1]}, ("info/X", "info/Y")),
        ({"observation": np.eye(2), "root_pos_w": np.eye(2)}, ("root_pos_w[0]", "root_pos_w[1]")),
        ({"observation": np.eye(2), "joint_pos": np.eye(2)}, ("observation[0]", "observation[1]")),
        ({"max": [0, 1], "may": [0, 1], "observation": [[0.0], [1.0]]}, None),
    ],
)
def test_the_default_path_is_a_place_or_else_the_observation(columns, path):
    assert signals.default_path(run_of("aa", **columns)) == path


def test_a_links_choices_are_read_and_what_cannot_be_drawn_is_named(run):
    view = {"signal": ["hip_0", "gone", "forces"], "arrays": ["heat"], "path_x": ["hip[1]"], "path_y": ["forces"]}
    chosen = signals.chosen_in(run, view)
    assert (chosen.signals, chosen.arrays, chosen.path[0]) == (["hip_0", "forces"], "heat", "hip[1]")
    assert chosen.unknown == ["gone", "forces"]
    assert signals.chosen_in(run, view | {"path": ["off"]}).path == []
    assert signals.chosen_in(run, {"arrays": ["pie"]}) == ([], None, None, [])


def test_a_recording_of_lunar_lander_shows_its_observation_and_its_flight_unasked(tmp_path):
    env = rewards.Recorder(tmp_path / "lander").wrap(gymnasium.make("LunarLander-v3"))
    seen = []
    for seed in (0, 1):
        seen.append([env.reset(seed=seed)[0]])
        seen[-1] += [env.step(step % 4)[0] for step in range(20)]
    env.close()
    scores = rewards.score(rewards.load(tmp_path / "lander"))
    assert signals.default_signals(scores) == ["observation", "action"]
    for side, observations in zip(duel.payload(scores, scores.spec, (0, 1))[1]["sides"], seen, strict=True):
        before_each_step = np.array(observations[:-1])
        assert side["lanes"][0]["values"].tolist() == before_each_step.tolist()
        assert side["path"]["y"]["values"].tolist() == before_each_step[:, 1].tolist()


def test_a_wide_array_is_sent_in_shorter_parts_and_never_unasked():
    run = run_of("a" * 600, observation=np.random.default_rng(0).normal(size=(600, 376)))
    assert signals.default_signals(rewards.score(run)) == ["speed"]
    assert signals.steps_that_fit(run, ["speed"], 20_000) == 20_000
    assert signals.steps_that_fit(run, ["observation"], 20_000) == 20_000 * 40 // 376
    data, bulk = slide_of(run, signals=["observation"], step=300)
    assert bulk["clip"]["tracks"][0]["steps"][[0, -1]].tolist() == [212, 423]  # 2,000 × 40 / 376 is 212 steps
    assert "shows 212 of this episode's 600 steps" in data["remark"]
    assert len(assets.pack(bulk["clip"])) < 700_000


def test_a_story_keeps_the_choices(run):
    fields = {"signals": ["hip"], "arrays": "heat", "path": ["hip[0]", "speed"], "beside_episode": "b"}
    story = Story(scenes=[Scene(view="replay", episode="a", **fields), Scene(view="replay", episode="a", path=[])])
    assert Story.parse(story.to_toml().encode(), "story") == story
    clip = slide_of(run, **fields)[1]["clip"]
    assert (clip["lanes"][0]["style"], clip["beside"]["path"]["x"]["values"].tolist()) == ("heat", [4, 5])
    placed = run_of("aa", x=[0, 1], y=[2, 3])
    assert slide_of(placed)[1]["clip"]["path"]["y"]["values"].tolist() == [2, 3]
    assert slide_of(placed, path=[])[1]["clip"]["path"] is None


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"signals": ["force"]}, "no signal 'force'. Did you mean 'forces'"),
        ({"path": ["speed"]}, "names two signals"),
        ({"path": ["speed", "forces"]}, r"Name an element: 'forces\[0, 0\]'"),
    ],
)
def test_a_story_that_asks_for_what_cannot_be_drawn_is_told_why(run, fields, words):
    with pytest.raises(rewards.RewardError, match=f"scene 1.*{words}"):
        slide_of(run, **fields)
