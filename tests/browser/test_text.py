import re

import pytest
from playwright.sync_api import expect

from rewards import load, score


@pytest.fixture(scope="module")
def text():
    return load("text")


def test_the_ceiling_curves_and_advantages_follow_a_drag(app, text):
    app.open(run="text")
    expect(app.page.locator(".ceiling .finding")).to_contain_text("Ceiling 2.50")
    expect(app.page.locator(".caveat")).to_contain_text("model-written")
    curve = app.page.locator('[data-term="semantic"] .curve')
    before = curve.inner_html()
    app.press_slider("semantic", to=1)
    assert app.view("v.charts[3].top") == pytest.approx(4.5)
    assert curve.inner_html() != before
    flipped = int((score(text).advantages * score(text, text.spec.set({"semantic": 3})).advantages < 0).sum())
    expect(app.page.locator(".pushes .finding")).to_contain_text(f"{flipped} of 240 advantages changed sign")
    app.release()

    app.choose("Reward", "Text, raw")  # the weight comes along
    assert app.value("semantic") == 3
    expect(app.page.locator(".ceiling .finding")).to_contain_text("Ceiling 1.80")
    app.page.get_by_label("Advantage rule").select_option("gdpo")
    app.settle()
    assert app.params["advantage"] == ["gdpo"]


def test_fairness_follows_its_weight(app, text):
    app.open(run="text")
    app.type("fairness", -2)
    esl = text.steps["is_esl"].to_numpy()
    returns = score(text, text.spec.set({"fairness": -2})).returns
    expect(app.page.locator(".fairness .finding")).to_contain_text(
        f"ESL minus other: −{returns[~esl].mean() - returns[esl].mean():.3g} (95% interval −"
    )
    expect(app.page.locator(".fairness")).to_contain_text("ESL (84)")
    app.click("Returns")
    expect(app.page.get_by_text("How are returns spread?")).to_be_visible()


def test_a_group_is_listed_in_rank_order_and_reorders_with_a_slider(app, text):
    app.open(run="text")
    flat = app.page.locator(".spread .dull").bounding_box()  # the narrowest group is on the left
    app.page.mouse.click(flat["x"] + 2, flat["y"] + 1)
    expect(app.page.locator(".lineup .warning")).to_contain_text("flat")
    app.choose("Group", "Group 1")
    app.type("detector", 3)
    scores = score(text, text.spec.set({"detector": 3}))
    cards = app.page.locator("article").evaluate_all(
        "all => all.map((it) => [it.getBoundingClientRect().top, it.innerText])"
    )
    for (_, shown), episode in zip(sorted(cards), scores.returns[:6].sort_values(ascending=False).index, strict=True):
        assert f"Episode {episode} " in shown
        assert ("Pushed up" in shown) == (scores.advantages[episode] > 0)
    assert app.page.locator("article ins").count() > 0
    app.press_slider("similarity_floor", to=0.2)
    held = score(text, scores.spec.set({"similarity_floor": app.value("similarity_floor")}))
    app.page.wait_for_function("root => !root.view.store.behind", arg=app.page.locator(".desk").element_handle())
    assert app.returns == pytest.approx(held.returns[:6].tolist())
    pushes = [
        float(it.split(": ")[1].split(",")[0].replace("−", "-")) for it in app.page.locator(".push").all_inner_texts()
    ]
    assert pushes == pytest.approx(held.advantages[:6].tolist(), abs=0.006)
    app.release()
    app.go("Breakdown")
    app.page.get_by_role("tab", name="Groups").click()
    expect(app.page.get_by_text("Which terms decide within a group?")).to_be_visible()
    app.press_slider("detector", to=0.5)
    returns = score(text, held.spec.set({"detector": app.value("detector")})).returns
    highest = returns.groupby(text.steps["group"].to_pandas().astype(str).to_numpy()).max()
    listed = "v.cards.groups.shown.ids.map((_, row) => [0, 3].map((at) => v.cards.groups.shown.columns[at].value(row)))"
    assert dict(app.view(listed)) == pytest.approx(highest.to_dict())
    app.release()


def test_ties_blank_groups_and_zero_advantages(app, write):
    app.open(run=write("log.csv", "group,reward\na,2\na,0\nc,2\nc,2\n,1\n"))
    expect(app.page.locator(".paid .finding")).to_contain_text(re.compile("0.*, .*2.* and .*3.* tie for first"))
    expect(app.page.locator(".pushes .finding")).to_contain_text("1 in no group")
    kinds = app.page.locator(".pushes .row").evaluate_all("all => all.map((it) => it.classList[1])")
    assert kinds == ["rose", "level", "level", "fell"]


def test_a_reward_is_not_rounded_into_the_next_band(app, write):
    app.open(run=write("texts.csv", "p_ai,similarity,perplexity\n0.00014,0.5,70\n85,0.5,70\n"))
    expect(app.page.locator(".ceiling .finding")).to_contain_text("Best seen 0.9999, which is acceptable")
    expect(app.page.locator(".panel")).to_contain_text("'p_ai' is outside its declared range")
    app.go("Replay")
    expect(app.page.locator("article .value").last).to_have_text("0.9999")


def test_measuring_an_upload_and_a_typed_pair(app, write):
    app.page.set_default_timeout(180_000)
    app.open("runs")
    words = "<b>The bus</b> was late again this morning, so I walked to work."
    app.page.get_by_role("tab", name="Score a pair").click()
    app.page.get_by_label("Original").fill(words)
    app.page.get_by_label("Completion").fill("Too short.")
    app.page.get_by_role("button", name="Score", exact=True).click()
    expect(app.page.get_by_test_id("stMetric").filter(has_text="Reward")).to_contain_text("−0.5", timeout=180_000)

    app.page.get_by_role("tab", name="Measure texts").click()
    table = write("mine.csv", f'original,completion\n"{words}","{words}"\n"{words}",\n')
    app.page.get_by_role("tabpanel").locator("input[type=file]").set_input_files(table)
    app.settle()
    app.page.get_by_role("button", name="Measure", exact=True).click()
    expect(app.page.get_by_role("heading", name="mine, measured")).to_be_visible(timeout=180_000)
    app.go("Replay")
    expect(app.page.locator("article").first).to_contain_text(words)
    expect(app.page.locator("article").last).to_contain_text("Empty.")
