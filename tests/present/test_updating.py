"""No report passes off an earlier version of the reward as the current one, and one step updates a story."""

import html
import random
import re

import pandas as pd
import pytest

import rewards
from rewards.reports.offline import document, summary
from rewards.reports.story import captions, catalog, cautions, comparing, drafting, findings, updating
from rewards.reports.story.model import Reward, Scene, Story
from rewards.ui.present import editing
from rewards.ui.present.presenting import Showing
from rewards.workspace.compare_choice import choice_on
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef
from tests.code_file import CODE
from tests.present.helpers import driving, embedded

# The log's two episodes have a pace of 4 and 2, and torques of 1, 2 and of 3. Pace weighs 2, and effort −1.
MEAN_EFFORT = {"torque**2": 7, "torque": 3, "2 * torque": 6}


def shown(desk):
    return catalog.story_at(desk, catalog.chosen(desk))


def report(desk):
    specs = desk.spec, desk.original, desk.setting.baseline.spec
    return document.html(desk.run, *specs, shown(desk), texts=False, step_data=False)


def scenes_in(page):
    return [html.unescape(re.sub("<[^>]*>", "", it)) for it in re.findall("<article.*?</article>", page, re.DOTALL)]


def add_average(desk):
    baseline = desk.setting.baseline.spec
    return catalog.add_scene(desk, drafting.scene_of(desk.run, "parts", desk.spec, baseline, caption="Now: {return};"))


def add_comparison(desk):
    return catalog.add_scene(desk, drafting.worded(desk.run, comparing.scene_for(desk.run, choice_on(desk).request)))


def filled(run, scene, words):
    return captions.plain(captions.fill(words, drafting.score_scene(run, scene)))


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_saves_and_updates_an_unmarked_scene_agrees_with_the_summary(serve, save, seed):
    rng, desk = random.Random(seed), serve(CODE)
    pace, effort = 2, "torque**2"
    add_average(desk)
    actions = ["edit", "save", "add", "compare", "update", "undo", "keep"] * 2
    for action in rng.sample(actions, 10):
        if action == "edit":
            desk.edit(desk.spec.set({"pace": (pace := rng.choice([1, 3, 5]))}))
        elif action == "save":
            save(desk, CODE.replace("torque**2", effort := rng.choice(list(MEAN_EFFORT))))
        elif action == "add":
            add_average(desk)
        elif action == "compare" and choice_on(desk).request:
            add_comparison(desk)
        elif action == "update":
            assert updating.behind(catalog.update(desk, catalog.chosen(desk)), desk.run, desk.spec) == []
        elif action == "undo":
            catalog.restore(desk, "past")
        elif action == "keep":
            catalog.edit(
                desk, catalog.chosen(desk), lambda it: it.with_scenes([*it.scenes[:-1], updating.kept(it.scenes[-1])])
            )

        page, average = report(desk), 3 * pace - MEAN_EFFORT[effort]
        assert float(re.search("Average reward</dt><dd><b>(.*?)<", page)[1].replace("−", "-")) == average
        for text, scene in zip(scenes_in(page), shown(desk).scenes, strict=True):
            if said := re.search(r"(?:Now:|is now|the task, earns) (−?\d+(\.\d+)?)", text):
                assert float(said[1].replace("−", "-")) == average or "(earlier version)" in text
            for name, reward in scene.rewards.items():
                if reward.role and rewards.score(desk.run, reward.on(desk.run)).returns.mean() != average:
                    assert f"{name} (earlier version)" in embedded(page)


def test_an_update_keeps_words_filters_and_baselines_and_can_be_undone(serve, save):
    desk = serve(CODE)
    save(desk, CODE.replace("torque**2", "torque"))
    catalog.add_scene(desk, Scene(view="parts", title="Mine", where="speed > 0", reward=Reward.of(desk.spec, desk.run)))
    before = add_comparison(desk)
    assert "earlier version of the reward" not in report(desk)
    save(desk, CODE.replace("torque**2", "2 * torque"))
    count = len(before.scenes)
    assert f"{count} scenes show an earlier version of the reward: 1 to {count}." in report(desk)

    after = catalog.update(desk, catalog.chosen(desk))
    kept = {"id", "title", "caption", "where", "baseline", "sliders"}
    assert [it.model_dump(include=kept) for it in after.scenes] == [it.model_dump(include=kept) for it in before.scenes]
    assert "The average reward was −1.00 and is now 0." in scenes_in(report(desk))[-3]
    compared = [rewards.score(desk.run, it.on(desk.run)).returns.mean() for it in after.scenes[-1].rewards.values()]
    assert compared == [0, -1]
    catalog.restore(desk, "past")
    assert shown(desk).to_toml() == before.to_toml()


def test_a_shipped_scene_and_a_kept_one_are_left_alone(serve):
    desk = Desk(RunRef("trading"))
    count = len(add_average(desk).scenes)
    desk.edit(desk.spec.set({"trim": 0.123}))
    story = shown(desk)
    assert updating.behind(story, desk.run, desk.spec) == [count]
    assert catalog.update(desk, catalog.chosen(desk)).scenes[:-1] == story.scenes[:-1]
    kept = updating.kept(story.scenes[-1])
    assert not updating.is_behind(kept, desk.run, desk.spec)
    assert updating.marks(desk.run, kept, (desk.spec,) * 3, "Trading", None)["reward"] == "Trading (earlier version)"


def test_another_reward_never_has_the_label_of_the_current_one():
    run = driving()
    scene, now = Scene(view="parts", reward=Reward(set={"speeding": -2})), run.spec.set({"speeding": -3})
    marks = updating.marks(run, scene, (now,) * 3, "Driving, adjusted", None)
    assert marks == {"reward": "Driving, adjusted (another version)", "caution": ""}


def test_an_update_picks_the_best_episode_again_and_leaves_a_scene_that_it_would_break():
    run = driving()
    story = drafting.draft(run, run.spec, run.spec)
    story = story.with_added(story.scenes[0].model_copy(update={"where": "return > 5"}))
    now = run.spec.set({"speeding": -3})  # a to d are paid 2, 0, 4 and 2
    after = updating.updated(story, run, now, "")
    assert [[scene.episode for scene in it.scenes[3:5]] for it in (story, after)] == [["a", "d"], ["c", "b"]]
    assert updating.behind(after, run, now) == [6]


def test_the_command_says_which_scenes_are_not_of_its_reward(cli, write, tmp_path):
    run = driving()
    run.save(tmp_path / "run")
    draft = drafting.draft(run, run.spec.set({"speeding": -3}), run.spec)
    words = "report", tmp_path / "run", "--story", write("story.toml", draft.to_toml()), "-o"
    assert "earlier version" not in cli(*words, tmp_path / "same.html", "--set", "speeding=-3")[2]
    assert "6 scenes show an earlier version of the reward" in cli(*words, tmp_path / "other.html")[2]
    assert all("(earlier version)" in text for text in scenes_in((tmp_path / "other.html").read_text()))


def test_a_draft_of_answers_counts_those_that_lost_pay_and_has_the_edited_slider():
    steps = pd.DataFrame({"episode": range(4), "a": 9, "b": 8, "c": 7, "d": [1, 1, -1, 0]})
    run = rewards.Run(steps, rewards.Spec.parse("\n".join(f'terms.{it}.formula = "{it}"' for it in "abcd")))
    first, *_, last = drafting.draft(run, run.spec.set({"d": 0.5}), run.spec).scenes
    assert first.sliders == ["d", "a", "b"]
    assert "Of 4 episodes, 2 lost pay and 1 gained." in filled(run, last, last.caption)


def test_ties_are_told_and_a_policy_goes_by_its_shown_name():
    steps = pd.DataFrame({"episode": range(4), "policy": ["scan_spammer", "honest"] * 2, "outcome": [1, 1, 3, 3]})
    run = rewards.Run(
        steps, rewards.Spec.parse('outcome = "outcome"\nterms.pay.formula = "outcome"'), labels=["policy"]
    )
    assert filled(run, Scene(view="parts"), "{return of Scan spammer}, {rank of worst}") == "2.00, 3 of 4 (a tie of 2)"
    story = Story(scenes=drafting.draft(run, run.spec, run.spec).scenes)
    tiles = summary.tiles(run, run.spec, None, story, findings.of(run, run.spec))
    assert tiles[1].remark == "earns 2.00 on average, in a tie of 2"
    assert "is Outcome" not in story.to_toml() + str(tiles)


@pytest.mark.parametrize("pinned_pace", [None, 3, 4])
def test_a_drafted_scene_that_is_given_a_baseline_field_shows_the_storys_baseline(serve, pinned_pace):
    """The mean pace is 3 and the mean effort 7, so a pace of weight 2, 3 and 5 gives −1, 2 and 8."""
    desk = serve(CODE)
    desk.edit(desk.spec.set({"pace": 3}))
    editing._retitle(Showing.on(desk), "Mine")
    if pinned_pace:
        desk.edit(desk.spec.set({"pace": pinned_pace}))
        desk.pin()
    editing._set_field(Showing.on(desk), "caption", "{baseline} to {return}")
    scene = shown(desk).scenes[0]
    assert filled(desk.run, scene, scene.caption) == "−1.00 to 2.00"

    desk.edit(desk.spec.set({"pace": 5}))
    scene = updating.updated(shown(desk), desk.run, desk.spec, "now").scenes[0]
    assert filled(desk.run, scene, scene.caption) == "−1.00 to 8.00"


@pytest.mark.parametrize(
    ("words", "episode", "title", "is_warned"),
    [
        ({}, "1", "The best-paid episode", False),
        ({"caption": "Watch it swerve."}, "0", "One episode, up close", False),
        ({"title": "The best-paid episode swerves"}, "0", "The best-paid episode swerves", True),
    ],
)
def test_no_title_goes_on_calling_an_episode_the_best_paid(serve, words, episode, title, is_warned):
    """The episodes earn 3 and −5. With effort at a weight of 2, they earn 8 + 10 and 4 + 18."""
    desk = serve(CODE)
    story = drafting.draft(desk.run, desk.spec, desk.spec)
    best = next(scene for scene in story.scenes if scene.title == "The best-paid episode")
    assert (best.episode, cautions.of(desk.run, best)) == ("0", "")
    story = story.with_scenes([best.model_copy(update=words)])
    (scene,) = updating.updated(story, desk.run, desk.spec.set({"effort": 2}), "now").scenes
    assert (scene.episode, scene.title) == (episode, title)
    assert ("another episode is the best paid" in cautions.of(desk.run, scene)) == is_warned


def test_a_story_that_shows_no_change_takes_the_desks_baseline(serve):
    desk = serve(CODE)
    editing._retitle(Showing.on(desk), "Mine")
    desk.edit(desk.spec.set({"pace": 5}))
    catalog.update(desk, catalog.chosen(desk))
    editing._set_field(Showing.on(desk), "caption", "{baseline} to {return}")
    scene = shown(desk).scenes[0]
    assert filled(desk.run, scene, scene.caption) == "−1.00 to 8.00"


def test_after_a_pin_a_report_says_which_scenes_have_the_earlier_baseline(serve):
    def is_marked():
        return {"was −1.00" in scene: "an earlier baseline" in scene for scene in scenes_in(report(desk))}

    desk = serve(CODE)
    desk.edit(desk.spec.set({"pace": 3}))
    editing._retitle(Showing.on(desk), "Mine")
    assert is_marked() == {False: False, True: False}
    desk.pin()
    desk.edit(desk.spec.set({"pace": 5}))
    catalog.update(desk, catalog.chosen(desk))
    assert is_marked() == {False: False, True: True}
