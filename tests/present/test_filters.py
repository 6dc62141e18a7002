"""What a story and a report take from a filter. The returns are fast: a 6, b 4; slow: c 4, d 2."""

import json

import pandas as pd
import pytest

import rewards
from rewards.analysis.changes import Change, changes
from rewards.analysis.search.finding import find
from rewards.core.errors import RewardError
from rewards.reports.offline import document
from rewards.reports.story import catalog, drafting, filters, slides
from rewards.reports.story.model import Reward, Scene, Story
from rewards.ui.present import capture
from rewards.views import signals
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef
from tests.present.helpers import driving, embedded


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("REWARD_DESK_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    driving().save(tmp_path / "driving")
    return Desk(RunRef(str(tmp_path / "driving")))


def told(run, story, index):
    """A scene's title, its caption, and what it says of a filter."""
    data, _ = slides.payload(run, story, index)
    return *("".join(part["text"] for part in data[key]) for key in ("title", "caption")), data["scope"]


def shown(desk):
    return catalog.story_at(desk, catalog.chosen(desk))


def add(desk, page):
    desk.page = page
    capture.add(desk, lambda: capture.scene_on(desk))


def test_an_added_scene_keeps_its_filter_and_the_draft_that_it_joins_has_none(desk):
    desk.where = "return < 5"
    add(desk, "tune")
    desk.where = ""
    story = shown(desk)
    assert [scene.where for scene in story.scenes] == [""] * 5 + ["return < 5"]
    assert (story.scenes[3].title, story.scenes[3].episode) == ("The best-paid episode", "a")
    assert "with 5.00 on average" in told(desk.run, story, 1)[1]
    _, caption, scope = told(desk.run, story, 5)
    assert "Fast, with 4.00 on average" in caption
    assert scope == "This scene counts only the 3 of 4 episodes that match “return < 5”."
    desk.where = "slow"
    assert told(desk.shown_run, story, 5)[1:] == (caption, scope)


def test_a_draft_that_is_first_edited_under_a_filter_stays_as_it_was_seen(desk):
    desk.where = "slow"
    seen = [told(desk.shown_run, shown(desk), index) for index in range(5)]
    catalog.edit(desk, catalog.DRAFT, lambda story: story.model_copy(update={"title": "Mine"}))
    assert "its scenes keep it" in desk.notices[-1].text
    desk.where = ""
    assert [told(desk.run, shown(desk), index) for index in range(5)] == seen
    assert seen[1][0] == "What does Slow earn?"
    assert "Last comes" not in seen[1][1]
    assert seen[3][0] == "The best-paid episode that matches 'slow'"
    assert seen[3][1].endswith("now ranks 1 of 2.")


def test_an_episode_that_the_pages_filter_leaves_out_is_ranked_in_the_whole_run():
    run = driving()
    story = drafting.draft(run, run.spec, run.spec)
    _, caption, scope = told(find("fast", run, run.spec).run, story, 4)
    assert caption.endswith("now ranks 4 of 4.")
    assert scope.startswith("The filter leaves this one out")


def test_a_filter_that_a_scene_cannot_keep_is_told_of(desk):
    desk.where = "return > 5"  # a alone; without the charge for speeding, b too
    capture.add(desk, lambda: Scene(view="ranking", reward=Reward(set={"speeding": 0})))
    assert shown(desk).scenes[-1].where == ""
    assert "can't keep the filter" in desk.notices[-1].text


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"where": "metres > 9"}, "scene 1.*its filter.*matches 0 of 4"),
        ({"where": "slow", "policy": "fast"}, "the filter leaves no finished episode of 'fast'"),
    ],
)
def test_a_filter_that_leaves_a_scene_nothing_is_an_error(fields, message):
    with pytest.raises(RewardError, match=message):
        slides.payload(driving(), Story(scenes=[Scene(view="parts", **fields)]), 0)


def test_a_report_gives_each_scene_its_own_filter_and_command():
    run = driving()
    story = Story(scenes=[Scene(view="parts", title="{return}", where=where) for where in ("slow", "")])
    page = document.html(find("fast", run, run.spec).run, *[run.spec] * 3, story, texts=False, step_data=False)
    scenes = json.loads(embedded(page))["scenes"]
    assert [scene["data"]["title"][0]["text"] for scene in scenes] == ["3.00", "5.00"]
    assert [scene["commands"][0]["words"][-2:] for scene in scenes] == [["--where", "slow"], ["--where", "fast"]]
    assert "A scene with its own filter goes by that one." in page
    assert "The only behaviour here is Fast" in page


def answers():
    steps = {"episode": list("abcd"), "group": list("gghh"), "answer": ["Rome"] * 2 + ["Oslo"] * 2, "x": [1, 2, 3, 5]}
    return rewards.Run(pd.DataFrame(steps), rewards.Spec.parse("terms.x.formula = 'x'"), labels=["answer"])


def test_a_scenes_filter_searches_the_texts_that_its_report_leaves_out():
    run = answers()
    scene = filters.kept_in(Scene(view="parts", title="{return}"), find("Oslo", run, run.spec).run)
    page = document.html(run, *[run.spec] * 3, Story(scenes=[scene]), texts=False, step_data=False)
    assert json.loads(embedded(page))["scenes"][0]["data"]["title"][0]["text"] == "4.00"
    assert "Rome" not in embedded(page)


def test_a_replay_of_groups_adds_the_group_that_the_filter_leaves(desk, tmp_path):
    answers().save(tmp_path / "answers")
    desk.open(RunRef(str(tmp_path / "answers")))
    desk.page, desk.where = "replay", "x > 2"
    for named in [], ["a"]:
        desk.view["episode"] = named
        assert capture.scene_on(desk).episode == "c"


def test_a_replay_does_not_chart_the_flag_that_ends_an_episode():
    steps = pd.DataFrame({"episode": 0, "speed": [1, 2, 4], "done": [False, False, True]})
    run = rewards.Run(steps, rewards.Spec.parse("terms.pace.formula = 'speed'"))
    assert signals.default_signals(rewards.score(run, run.spec)) == ["speed"]


def test_a_change_of_grader_is_put_in_words():
    def correct(x):
        return x > 2

    graded = rewards.score(answers(), correct).spec
    logged = rewards.Spec.parse("terms.correct.formula = 'correct'")
    assert changes(logged, graded) == [Change("Correct: formula", "the recorded value", "the function correct()")]


def test_a_scene_tells_the_matches_share_early_and_late_in_training():
    # Ten checkpoints of four episodes. One of the first eight is fast, and six of the last eight are.
    metres = [9, *[1] * 33, *[9] * 6]
    steps = pd.DataFrame({"episode": range(40), "policy": [f"ckpt_{n // 4 + 1}k" for n in range(40)], "metres": metres})
    run = rewards.Run(steps, rewards.Spec.parse('terms.progress.formula = "metres"'), labels=["policy"])
    data, _ = slides.payload(run, Story(scenes=[Scene(view="parts", where="return > 5")]), 0)
    assert data["scope"].endswith("They are 13% of the first fifth of training, and 75% of the last.")
