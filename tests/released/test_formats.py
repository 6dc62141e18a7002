"""Files in each released format still open, whole. Add a file for a new format; never change or remake these."""

import json
from pathlib import Path

import pytest

from rewards import Spec, load, score
from rewards.reports.story import captions, drafting
from rewards.reports.story.model import Story

FILES = Path(__file__).parent / "files"


def test_spec_1():
    spec = Spec.load(FILES / "spec-1.toml")
    assert dict(spec.knobs) == {
        **{"speeding": -0.5, "result": 1, "spare": 1, "limit": 25, "discount": 0.5, "grade.otherwise": 0},
        **{"grade.win.threshold": 0.5, "grade.win.value": 0.75, "grade.loss.threshold": 0, "grade.loss.value": -0.25},
    }
    assert spec.name == "Every key"
    assert spec.to_toml() == (FILES / "spec-1.toml").read_text()


def test_run_1():
    """Episode b pays −5, cut to −1, then −0.25 and an unexplained 2 at half weight."""
    run = load(FILES / "run-1")
    scores = score(run)
    assert scores.terms.to_dict("index") == {
        "a": {"speeding": -0.25, "result": 0.375, "spare": 0, "adjustment": 0, "unexplained": 0},
        "b": {"speeding": -5, "result": -0.125, "spare": 0, "adjustment": 4, "unexplained": 1},
    }
    assert scores.returns.tolist() == scores.logged.tolist() == scores.advantages.tolist() == [0.125, -0.125]
    assert run.episodes.values.tolist() == [[2, True, "careful", 1], [2, True, "reckless", -1]]
    assert (dict(run.frames), run.origin, run.notes[-1]) == ({"a": '{"images": []}'}, "Written by a test", "A note.")


def test_recording_1():
    run = load(FILES / "recording-1")
    assert score(run, run.spec.set({"reward_ctrl": 2})).returns.to_dict() == {"0": 3 - 1.5, "1": 4 - 2}
    assert run.episodes.values.tolist() == [[2, True, "p"], [1, True, "p"]]
    assert len(json.loads(run.frames["0"])["images"]) == 2


def test_story_1(cli, tmp_path):
    story = Story.load(FILES / "story-1.toml")
    assert [(it.view, it.sliders) for it in story.scenes] == [("ranking", ["speeding"]), ("replay", [])]
    assert (story.labels, story.about) == ({"speeding": "Cost of speed"}, {"careful": "keeps to the limit"})
    code, _, err = cli("report", FILES / "run-1", "--story", FILES / "story-1.toml", "-o", tmp_path / "report.html")
    assert code == 0, err
    assert "Why we slow down" in (tmp_path / "report.html").read_text()


def test_story_2(cli, tmp_path):
    story = Story.load(FILES / "story-2.toml")
    assert [(it.id, it.view) for it in story.scenes] == [("3f9a01bc", "ranking"), ("1", "replay")]
    assert (story.run.name, story.run.id) == ("run-1", "0123456789abcdef")
    code, _, err = cli("report", FILES / "run-1", "--story", FILES / "story-2.toml", "-o", tmp_path / "report.html")
    assert code == 0 and "was made on" not in err


@pytest.mark.parametrize("manifest", ["run-1/run.json", "recording-1/recording.json"])
def test_a_later_format_is_refused_with_advice(manifest, tmp_path, cli):
    (tmp_path / Path(manifest).name).write_text('{"format": 99}')
    code, _, err = cli("score", tmp_path)
    assert (code, "Upgrade Reward Desk" in err) == (2, True)


def test_story_2_with_a_comparison(cli, tmp_path):
    file = FILES / "story-2-compare.toml"
    (scene,) = Story.load(file).scenes
    assert (scene.view, list(scene.rewards)) == ("compare", ["As recorded", "Free", "Flat"])
    assert scene.rewards["Free"].set == {"speeding": 0}
    code, _, err = cli("report", FILES / "run-1", "--story", file, "-o", tmp_path / "report.html")
    assert code == 0, err


def test_story_2_with_filters_and_versions():
    """With no cost of speed, episode b has only its −0.125 and the unexplained 1."""
    filtered, of_code = Story.load(FILES / "story-2-versions.toml").scenes
    assert (filtered.where, filtered.reward.role, of_code.reward.role) == ("reckless", "current", "before")
    assert (of_code.reward.functions, of_code.reward.as_logged) == ({"pace": "0123456789ab"}, True)
    scored = drafting.score_scene(load(FILES / "run-1"), filtered)
    assert captions.plain(captions.fill(filtered.caption, scored)) == "1 was paid −0.125, and now 0.875."
