"""A comparison as cards, as a scene and as a section of the report."""

import html
import re

import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, compare
from rewards.analysis.comparing.request import CompareRequest
from rewards.reports.offline import document
from rewards.reports.story import comparing, drafting, slides
from rewards.reports.story.model import Reward, Scene, Story
from rewards.views.compare import cards, charts

OWN = Spec.parse('outcome = "won"\nterms = { x.formula = "x", y = { formula = "y", weight = 0 } }', "own.toml")
STEPS = {"episode": list("1234"), "policy": list("aabb"), "x": [1, 3, 1, 0], "y": [0, 0, 4, 2], "won": [0, 1, 0, 0]}
RUN = Run(pd.DataFrame(STEPS), OWN, labels=["policy"])
REQUEST = CompareRequest((("Plain", OWN), ("Twice", OWN.set({"x": 2})), ("With y", OWN.set({"y": 1}))))


def stops(page):
    """Each policy's ranks and values across the columns of the chart."""
    found = {}
    for rank, name, value in re.findall(r'class="stop".*?<b>(\d+)</b><span>(.*?)</span><data>(.*?)</data>', page):
        found.setdefault(name, []).append((int(rank), float(value.replace("−", "-"))))
    return found


def test_the_chart_follows_each_policy_and_ends_at_the_outcome():
    page = cards.html(REQUEST.on(RUN), cards.CardOptions())
    assert stops(page) == {"A": [(1, 2), (1, 4), (2, 2), (1, 0.5)], "B": [(2, 0.5), (2, 1), (1, 3.5), (2, 0)]}
    assert "“Twice” differs from “Plain” only in scale" in page


def test_the_plot_is_of_the_pair_that_agrees_least_unless_one_is_chosen():
    comparison = REQUEST.on(RUN)
    assert [charts.scatter(comparison, pair, 0).pair for pair in ("", "AB", "AZ")] == ["AC", "AB", "AC"]
    # Under A, episodes 1 and 3 share the places 2 and 3. Under C the ranks are 4, 2, 1 and 3.
    places = [dot[:2] for dot in charts.scatter(comparison, "AC", 0).dots]
    assert places == [(50, 100), (100, 33.3), (50, 0), (0, 66.7)]


def test_of_many_policies_the_best_under_any_reward_are_drawn():
    run = Run(pd.DataFrame({"episode": range(40), "policy": map(str, range(40)), "x": range(40)}), labels=["policy"])
    up = Spec.parse('terms.x.formula = "x"')
    page = cards.html(compare(run, [up, up.set({"x": -1})]), cards.CardOptions())
    assert {"0", "4", "35", "39"} <= stops(page).keys()
    assert "the 11 that some reward ranks best, of 40" in page


def test_names_stay_text():
    mark = '"><img src=x>'
    steps = pd.DataFrame(STEPS).assign(policy=[mark, mark, "b", "b"], episode=[mark, "2", "3", "4"])
    spec = Spec.parse(f"terms.'{mark}' = {{ formula = 'x', about = '{mark}' }}\nterms.y.formula = 'y'")
    comparison = compare(Run(steps, labels=["policy"]), {mark: spec, "b": spec.set({mark: -5}), f"{mark}!": spec})
    page = cards.html(comparison, cards.CardOptions(replays=dict.fromkeys(range(4), mark)))
    assert "<img" not in page and html.unescape(page).count(mark) > 10


def test_a_scene_keeps_its_rewards_through_its_file():
    other = Spec.parse('terms.y.formula = "y"')
    scene = comparing.scene_for(RUN, CompareRequest((("Plain", OWN), ("Other", other)), outcome="won"))
    story = Story.parse(Story(scenes=[drafting.worded(RUN, scene)]).to_toml().encode(), "story.toml")
    data, _ = slides.payload(RUN, story, 0)
    assert stops(data["figure"]["html"]) == {"A": [(1, 2), (2, 0), (1, 0.5)], "B": [(2, 0.5), (1, 3), (2, 0)]}


def test_a_scenes_slider_moves_its_own_reward_alone():
    story = Story(scenes=[comparing.scene_for(RUN, REQUEST).model_copy(update={"sliders": ["x"]})])
    data, _ = slides.payload(RUN, story, 0, {"x": 10})
    assert [value for _, value in stops(data["figure"]["html"])["A"]] == [20, 4, 2, 0.5]


def test_a_scene_without_rewards_compares_its_baseline_with_its_reward():
    scene = Scene(view="compare", reward=Reward(set={"x": 3.0}), baseline=Reward())
    data, _ = slides.payload(RUN, Story(scenes=[scene]), 0)
    assert [value for _, value in stops(data["figure"]["html"])["A"]] == [2, 6, 0.5]
    with pytest.raises(RewardError, match="scene 1: a comparison needs 'rewards'"):
        slides.payload(RUN, Story(scenes=[Scene(view="compare")]), 0)


def test_the_command_adds_the_section_to_a_report(cli, write, tmp_path):
    RUN.save(tmp_path / "run")
    other = write("other.toml", 'terms.y.formula = "y"')
    words = ["report", tmp_path / "run", "-o", tmp_path / "report.html"]
    code, _, err = cli(*words, *["--compare", other] * 8)
    assert code == 2 and "up to 8" in err
    code, _, err = cli(*words, "--set", "x=3", "--compare", "own", "--compare", other)
    assert code == 0, err
    page = (tmp_path / "report.html").read_text()
    assert [value for _, value in stops(page)["A"]] == [6, 2, 0, 0.5]
    assert re.findall(r'data-replay="(.*?)"', page)[0] == "Disputed: 2"
    assert 'download="other-' in page


def test_a_report_without_texts_quotes_none_in_its_comparison():
    prompts = ["What is the capital of France?", "And that of Peru?"] * 2
    steps = {"episode": list("1234"), "question": prompts, "completion": ["Paris", "Lima", "Lyon", "Cusco!"]}
    spec = Spec.parse('terms.right.formula = "len(completion)"')
    secret = Spec.parse("""terms.right.formula = '"Paris" in completion'""")
    run = Run(pd.DataFrame(steps), spec, labels=["question"])
    request = CompareRequest((("a", spec), ("b", secret)), by="question")
    pages = [
        document.html(run, spec, spec, spec, Story(scenes=[Scene(view="parts")]), texts=texts, compare=request)
        for texts in (True, False)
    ]
    sections = [page.partition('<section id="compare">')[2].partition("</section>")[0] for page in pages]
    assert [("Paris" in section, "France" in section) for section in sections] == [(True, True), (False, False)]


def test_disputes_are_counted_and_quote_their_completions_only_if_asked():
    texts = ["It is 2.", "<b>1, 2 or 3</b>", "It is 9."] * 12
    steps = {
        "episode": range(36),
        "prompt": "1 + 1?",
        "completion": texts,
        "old": [1, 1, 0] * 12,
        "new": [1, 0, 0] * 12,
    }
    specs = {name: Spec.parse(f'terms.right.formula = "{name}"') for name in ("old", "new")}
    comparison = compare(Run(pd.DataFrame(steps)), specs)
    page = cards.html(comparison, cards.CardOptions(texts=True))
    assert "They rank 12 of 36 episodes differently. Here are 10," in page  # the hedges
    assert re.findall(r"<q.*?>(.*?)</q>", page) == [html.escape(texts[1])] * 10
    assert "2 or 3" not in cards.html(comparison, cards.CardOptions())
