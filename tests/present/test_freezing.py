"""A draft keeps its numbers when it becomes a story, and no scene passes off the current code as an earlier version."""

import json
import re

import numpy as np
import pytest

import rewards
from rewards import RewardError
from rewards.reports.offline import document
from rewards.reports.story import captions, catalog, cautions, changed_code, comparing, drafting, slides
from rewards.reports.story.model import Story
from rewards.reports.story.subjects import ScoredScene
from rewards.workspace.compare_choice import choice_on
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef
from tests.code_file import BARE_LOG, CODE
from tests.present.helpers import embedded

# CODE pays 3 and −5, so −1 on average. With effort as the torque itself, 8 − 3 = 5 and 4 − 3 = 1, so 3.
MENDED = CODE.replace("torque**2", "torque")
MENDED_AGAIN = CODE.replace("torque**2", "2 * torque")  # 2 and −2
WAS_AND_IS = "The average reward was −1.00 and is now 3.00."
LOG_OF_BOTH = "episode,speed,torque,pace,effort,reward\n0,1,1,1,1,1\n0,4,2,3,4,2\n1,2,3,2,9,-5\n"


def shown(desk):
    return catalog.story_at(desk, catalog.chosen(desk))


def retitled(desk):
    return catalog.edit(desk, catalog.chosen(desk), lambda story: story.model_copy(update={"title": "Mine"}))


def reopened(desk, story):
    return Story.parse(story.to_toml().encode(), "story.toml").with_code(desk.code)


def caption(desk, story, index):
    return captions.plain(captions.fill(story.scenes[index].caption, ScoredScene(desk.run, story, story.scenes[index])))


def without_tags(page):
    return re.sub(r"</?(b|span|strong)\b[^<>]*>", "", page)


def slide(desk, story, index):
    """All that the browser is sent of a scene."""
    payload = slides.payload(desk.shown_run, story, index)
    caution = cautions.of(desk.shown_run, story.scenes[index])
    return json.dumps([payload, caution], default=lambda it: np.asarray(it).tolist())


def assert_freezing_changes_nothing(desk):
    draft = catalog.story_at(desk, catalog.DRAFT)
    before = [slide(desk, draft, index) for index in range(len(draft.scenes))]
    catalog.choose(desk, catalog.DRAFT)
    frozen = retitled(desk)
    if request := choice_on(desk).request:
        scene = drafting.worded(desk.shown_run, comparing.scene_for(desk.run, request))
        before.append(slide(desk, Story(scenes=[scene]), 0))
        frozen = catalog.add_scene(desk, scene)
    for story in frozen, reopened(desk, frozen):
        assert [slide(desk, story, index) for index in range(len(story.scenes))] == before


@pytest.mark.parametrize("where", ["", "return > 0"])
def test_freezing_an_edited_sample_changes_nothing(where):
    desk = Desk(RunRef("trading"))
    desk.edit(desk.spec.set({"trim": 0.5}))
    desk.pin()
    desk.edit(desk.spec.set({"trim": 0.2, "discount": 0.99}))
    desk.where = where
    assert_freezing_changes_nothing(desk)


def test_freezing_changes_nothing_with_mended_code_or_an_uploaded_spec(serve, save):
    desk = serve(CODE)
    desk.edit(desk.spec.set({"pace.limit": 2}))
    save(desk, MENDED)
    assert_freezing_changes_nothing(desk)
    desk.use_upload("mine.toml", b'terms.tired = { formula = "effort() + speed", weight = -2 }')
    assert_freezing_changes_nothing(desk)


def test_a_story_keeps_its_versions_while_they_are_loaded_until_it_is_updated(serve, save):
    desk = serve(CODE)
    save(desk, MENDED)
    story = retitled(desk)
    assert caption(desk, story, -1).startswith(WAS_AND_IS)
    page = document.html(desk.run, desk.spec, desk.original, desk.setting.baseline.spec, story, texts=False)
    assert WAS_AND_IS in without_tags(page)

    save(desk, MENDED_AGAIN)
    story = shown(desk)
    assert caption(desk, story, -1).startswith(WAS_AND_IS)
    assert "shows effort() as it was before" in slides.payload(desk.run, story, 0)[0]["remark"]
    page = document.html(desk.run, desk.spec, desk.original, desk.spec, story, texts=False)
    assert "These numbers are of its earlier version" in embedded(page)

    story = catalog.edit(desk, catalog.chosen(desk), lambda it: changed_code.updated(it, it.scenes[0]))
    assert caption(desk, story, -1).startswith("The average reward was −1.00 and is now 0.\n")
    assert not any(map(changed_code.can_update, story.scenes))


def test_after_a_restart_a_scene_says_that_the_code_has_changed(serve, save, write, cli, tmp_path):
    desk = serve(CODE)
    save(desk, MENDED)
    compared = comparing.scene_for(desk.run, choice_on(desk).request)
    ranking = drafting.scene_of(desk.run, "ranking", desk.spec, desk.setting.baseline.spec)
    catalog.add_scene(desk, compared)
    story = catalog.add_scene(desk, ranking)
    file = write("all.toml", story.to_toml())
    first = write("first.toml", story.with_scenes(story.scenes[:1]).to_toml())

    desk = serve(MENDED + "\n# A comment is no change.")
    story = reopened(desk, story)
    *_, changes, comparison, last = range(len(story.scenes))
    assert cautions.of(desk.run, story.scenes[0]) == ""
    for index in changes, comparison:
        with pytest.raises(RewardError, match=r"the code has changed since .* calls the earlier effort\(\)"):
            slides.payload(desk.run, story, index)
    assert "The baseline is left out" in slides.payload(desk.run, story, last)[0]["remark"]

    serve(MENDED_AGAIN)
    words = "report", tmp_path / "log.csv", "--code", tmp_path / "walk.py", "-o", tmp_path / "r.html", "--story"
    code, _, err = cli(*words, file)
    assert code != 0
    assert f"scene {changes + 1}: the code has changed since" in err
    code, _, err = cli(*words, first)
    assert code == 0
    assert "The report warns of that in scene 1." in err
    assert "The code of effort() has changed since this scene was made." in (tmp_path / "r.html").read_text()


def test_the_log_stands_in_for_code_that_paid_the_same(serve, save, write, tmp_path):
    own = rewards.Spec.parse('terms.pace.formula = "pace"\nterms.effort.formula = "effort"')
    rewards.load(write("both.csv", LOG_OF_BOTH)).replace(spec=own).save(tmp_path / "run")
    desk = serve(CODE, tmp_path / "run")
    earlier = desk.spec
    save(desk, MENDED)
    story = Story(scenes=[drafting.scene_of(desk.run, "changes", desk.spec, earlier)])
    assert (story.scenes[0].baseline.as_logged, story.scenes[0].reward.as_logged) == (True, False)

    desk = serve(MENDED, tmp_path / "run")
    story = reopened(desk, story)
    assert caption(desk, story, 0).startswith(WAS_AND_IS)
    assert "Logged values stand in for effort()" in slides.payload(desk.run, story, 0)[0]["remark"]


def test_a_report_from_python_keeps_the_baselines_own_functions(write, tmp_path):
    run = rewards.load(write("log.csv", BARE_LOG))
    earlier, mended = (rewards.Spec.from_code(write("walk.py", code)) for code in (CODE, MENDED))
    assert WAS_AND_IS in without_tags(rewards.report(run, mended, tmp_path / "r.html", baseline=earlier).read_text())
