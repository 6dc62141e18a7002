import pandas as pd
import pytest

import rewards
from rewards.analysis.search.finding import find
from rewards.core.errors import RewardError
from rewards.reports.story import captions, drafting, slides
from rewards.reports.story.model import Reward, Scene, Story
from rewards.reports.story.subjects import ScoredScene
from tests.present.helpers import MARKUP, SPEC, driving


def said(template, moved=None, **fields):
    scene = Scene(view="parts", sliders=["speeding"], **fields)
    return captions.plain(captions.fill(template, ScoredScene(driving(), Story(scenes=[scene]), scene, moved)))


@pytest.mark.parametrize(
    ("template", "before", "after"),
    [
        ("{winner} {return of winner} {outcome of winner}", "Fast 5.00 0", "Slow 3.00 1.00"),
        ("{loser} {baseline of loser}", "Slow 3.00", "Fast 5.00"),
        ("{best} {return of worst}", "Episode a 2.00", "Episode c 0"),
        ("{return} {baseline} {episodes}", "4.00 4.00 4", "2.00 4.00 4"),
        ("{rank of fast}, {rank of episode d}", "1 of 2, 4 of 4", "2 of 2, 2 of 4 (a tie of 2)"),
        ("{term speeding of fast} {bucket safety}", "−2.00 −1.00", "−6.00 −3.00"),
        ("{top gain}, {top cost}, {top cost of slow}", "Progress, Speeding, none", "Progress, Speeding, none"),
        ("{knob speeding}", "−1", "−3"),
        # Of the four pairs with different outcomes, three are reversed and one is tied: -3 / sqrt(4 × 5).
        ("{alignment} {baseline alignment}", "−0.67 −0.67", "0.67 −0.67"),
        ("{{return}} } {", "{return} } {", "{return} } {"),
    ],
)
def test_fields_follow_a_slider(template, before, after):
    assert (said(template), said(template, {"speeding": -3})) == (before, after)


def test_a_tie_is_not_called_a_win():
    assert said("{winner}", {"speeding": -2}) == "Fast (tied)"


def test_fields_without_a_subject_are_about_the_scene():
    assert said("{name} {return}", episode="b") == "Episode b 4.00"
    assert said("{name} {return}", policy="slow") == "Slow 3.00"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"caption": "{retrun}"}, r"'\{retrun\}': there is no such field. Did you mean 'return'"),
        ({"caption": "{return of fats}"}, "no behaviour 'fats'. Did you mean 'fast'"),
        ({"caption": "{term speed}"}, "no term 'speed'"),
        ({"title": "{knob x}"}, "no slider 'x'"),
        ({"caption": "{groups}"}, "no groups"),
        ({"caption": "{ceiling}"}, "a ceiling needs"),
        ({"sliders": ["speedng"]}, "Did you mean 'speeding'"),
        ({"episode": "z"}, "no episode 'z'"),
        ({"view": "replay"}, "needs an 'episode'"),
        ({"view": "replay", "episode": "a", "signals": ["metre"]}, "Did you mean 'metres'"),
        ({"by": "seed"}, "no label 'seed'"),
        ({"per": "team"}, "no results per 'team'"),
        ({"reward": Reward(preset="/etc/hostname")}, "no preset"),
    ],
)
def test_a_scene_that_does_not_fit_the_run_says_where_and_why(fields, message):
    story = Story(scenes=[Scene(view="parts"), Scene(**{"view": "parts", **fields})])
    with pytest.raises(RewardError, match=f"^scene 2: .*{message}"):
        slides.check(driving(), story)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 3", "in format 3.*Upgrade"),
        ("", "scenes: this key is required"),
        ("scenes = []", "needs at least one"),
        ("[[scenes]", "not valid TOML"),
        (SPEC, "a spec, not a story"),
        ("[[scenes]]\nview = 'pie'", "scene 1, view: it should be 'ranking'"),
        ("[[scenes]]\nview = 'goal'\ncaptoin = ''", "scene 1, captoin: unknown key. Did you mean 'caption'"),
        ("[[scenes]]\nview = 'goal'\nsliders = ['a', 'b', 'c', 'd']", "sliders: there may be at most 3"),
        ("[[scenes]]\nview = 'goal'\nepisode = 4", "episode: it should be text in quotes"),
        ("[[scenes]]\nview = 'goal'\nreward.set.a = nan", "reward.set.a: it should be a finite number"),
    ],
)
def test_bad_files(text, message):
    with pytest.raises(RewardError, match=f"^mine.toml: .*{message}"):
        Story.parse(text.encode(), "mine.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_story_gives_back_its_words_and_rewards(encoding):
    run = driving()
    tuned = run.spec.set({"speeding": -3}).mute(["progress"])
    rebuilt = tuned.with_entries({("terms", "time"): {"weight": -0.5, "about": "'''\"\"\"\\n"}})
    scenes = [drafting.scene_of(run, "ranking", spec, run.spec) for spec in (tuned, rebuilt)]
    story = Story(title=f"{MARKUP} é", scenes=scenes)
    assert story.to_toml().startswith("format = 2\n")
    assert scenes[0].reward == Reward(set={"speeding": -3}, mute=["progress"])
    opened = Story.parse(story.to_toml().replace("\n", "\r\n").encode(encoding), "story")
    assert opened == story
    returns = [ScoredScene(run, opened, scene).scores.returns.tolist() for scene in opened.scenes]
    assert returns == [[-6, -6, 0, 0], [-7, -7, -1, -1]]


def test_a_scene_keeps_a_logs_unexplained_reward(write):
    rows = "".join(f"{at // 10},{at % 7},{at % 7 + 5 * (at == 3)}\n" for at in range(40))
    run = rewards.load(write("log.csv", "episode,reward_a,reward\n" + rows))
    assert run.unexplained is not None
    spec = run.spec.with_entries({("terms", "time"): {"weight": -1.0}})
    story = Story.parse(Story(scenes=[drafting.scene_of(run, "parts", spec, run.spec)]).to_toml().encode(), "story")
    assert ScoredScene(run, story, story.scenes[0]).scores.returns["0"] == pytest.approx(24 + 5 - 10)


def test_the_draft():
    run = driving()
    story = drafting.draft(run, run.spec.set({"speeding": -3}), run.spec)
    assert [(it.view, it.episode) for it in story.scenes] == [
        *[("parts", None), ("ranking", None), ("goal", None)],
        *[("replay", "c"), ("replay", "b"), ("changes", None)],
    ]
    data, _ = slides.payload(run, story, 5)
    assert "".join(it["text"] for it in data["caption"]) == (
        "The average reward was 4.00 and is now 2.00.\nPaid most before: Fast\nPaid most now: Slow"
        "\n\nAlignment with Arrived was −0.67 and is now 0.67."  # three pairs of four, and a tie: ±3 / √(5 × 4)
    )
    assert data["figure"]["changes"] == [{"what": "Speeding", "before": "−1", "after": "−3"}]
    assert data["sliders"] == ["speeding", "progress"]
    assert "changes" not in [scene.view for scene in drafting.draft(run, run.spec, run.spec).scenes]


def test_the_best_paid_episode_says_when_a_slider_has_dethroned_it():
    run = driving()
    story = drafting.draft(run, run.spec, run.spec)
    for moved, rank in (({}, "1 of 4"), ({"speeding": -3.5}, "3 of 4")):  # a: 1, b: -1, c: 4, d: 2
        assert slides.payload(run, story, 3, moved)[0]["caption"][-2]["text"] == rank


def test_awkward_names_and_a_behaviour_with_one_episode():
    steps = pd.DataFrame({"episode": ["a, 1", "b", "c"], "policy": ["lone", "pair", "pair"], "x": [3, 4, 0]})
    run = rewards.Run(steps, rewards.Spec.parse("terms.'cost of carry'.formula = 'x'"), labels=["policy"])
    scene = Scene(view="parts")
    text = "{rank of lone}; {return of episode a, 1}; {term cost of carry}; {term cost of carry of pair}"
    filled = captions.fill(text, ScoredScene(run, Story(scenes=[scene]), scene))
    assert captions.plain(filled) == "1 of 2; 3.00; 2.33; 2.00"


def test_a_draft_does_not_say_that_training_compares_across_groups():
    steps = pd.DataFrame({"episode": list("abcd"), "group": [1, 1, 2, 2], "x": [9, 8, 1, 0]})
    run = rewards.Run(steps, rewards.Spec.parse("terms.x.formula = 'x'"))
    assert drafting.draft(run, run.spec, run.spec).scenes[1].caption.startswith("Training compares attempts")


def test_filtered_episodes_are_not_called_cut_short():
    run = driving()
    slow = find("metres < 3", run, run.spec).run
    data, _ = slides.payload(slow, drafting.draft(slow, run.spec, run.spec), 0)
    assert "only the 2 of 4 episodes that match “metres < 3”" in str(data)
    assert "cut them short" not in str(data)
