"""What a draft says of earlier rewards and of known faults, and how a scene joins it."""

import pandas as pd

import rewards
from rewards.reports.offline import document
from rewards.reports.story import catalog, cautions, drafting, slides
from rewards.reports.story.model import Reward, Scene
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef
from tests.present.helpers import driving


def test_a_reward_opened_as_code_is_set_against_the_runs_own():
    def careful(metres):
        return metres > 0

    run = driving()
    code = rewards.score(run, careful).spec
    story = drafting.draft(run, code, code, code)  # as the app opens it: the baseline is the code too
    data, _ = slides.payload(run, story, len(story.scenes) - 1)
    assert story.scenes[-1].title == "How does it differ from the run's own reward?"
    assert "".join(it["text"] for it in data["caption"]).startswith("The average reward was 4.00 and is now 2.00.")
    assert "against 4.00 under the run&#39;s own reward" in document.html(
        run, code, code, code, story, texts=False, step_data=False
    )

    edited = drafting.draft(run, code.set({"careful": 2}), code, code).scenes[-2:]
    assert [scene.title for scene in edited] == [f"What changed in “{code.name}”?", story.scenes[-1].title]


def test_a_winner_is_flagged_while_the_audit_or_a_hunt_holds_something_against_the_reward():
    steps = {"episode": range(20), "policy": ["cheat", "honest"] * 10, "pings": [3, 0] * 10, "won": [0, 1] * 10}
    spec = rewards.Spec.parse('outcome = "won"\nterms = { ping.formula = "pings", win.formula = "won" }')
    run = rewards.Run(pd.DataFrame(steps), spec, labels=["policy"])
    ranking, mended = Scene(view="ranking"), Scene(view="ranking", reward=Reward(set={"ping": 0}))

    def exploit_in(reward):
        return "Hunt found one." if reward == spec else None

    warning = "Automatic checks warn that worse behaviour is paid more."
    assert cautions.of(run, ranking, exploit_in) == f"Hunt found one. {warning}"
    assert cautions.of(run, mended, exploit_in) == cautions.of(run, Scene(view="parts"), exploit_in) == ""
    page = document.html(run, spec, spec, spec, drafting.draft(run, spec, spec), texts=False, step_data=False)
    assert f"{warning} Sliders do not update this warning." in page


def test_a_scene_joins_the_story_that_present_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("REWARD_DESK_HOME", str(tmp_path))
    desk = Desk(RunRef("trading"))
    desk.edit(desk.spec.set({"trim": 0.2}))
    drafted = [scene.title for scene in catalog.story_at(desk, catalog.chosen(desk)).scenes]

    def titles_after(title):
        catalog.add_scene(desk, Scene(view="parts", title=title))
        story = catalog.story_at(desk, catalog.chosen(desk))
        assert catalog.scene_index(desk, story) == len(story.scenes) - 1
        return [scene.title for scene in story.scenes]

    assert titles_after("One") == [*drafted, "One"]
    assert titles_after("Two") == [*drafted, "One", "Two"]
    catalog.choose(desk, catalog.DRAFT)
    assert titles_after("Three") == [*drafted, "Three"]
    assert len(catalog.made_on(desk, "trading")) == 2


def test_a_warning_says_so_when_it_concerns_only_the_lower_ranks():
    steps = {"episode": range(30), "policy": ["good", "fair", "bad"] * 10, "pay": [9, 1, 2] * 10, "won": [2, 1, 0] * 10}
    run = rewards.Run(
        pd.DataFrame(steps), rewards.Spec.parse('outcome = "won"\nterms.pay.formula = "pay"'), labels=["policy"]
    )
    assert "further down the ranking, though the winner has the best outcome" in cautions.of(run, Scene(view="ranking"))
    assert "further down" not in cautions.of(run, Scene(view="ranking", reward=Reward(set={"pay": -1})))
