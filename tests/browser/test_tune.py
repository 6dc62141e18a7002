import random

import pytest
from playwright.sync_api import expect

from rewards import Spec, score
from rewards.analysis.ranking import alignment
from rewards.views.assets import WEB


def python_returns(run, knobs=None, spec=None, mute=()):
    return pytest.approx(score(run, (spec or run.spec).set(knobs or {}), mute=mute).returns.tolist(), abs=1e-9)


def test_the_charts_follow_a_drag_before_release_and_agree_with_python(app, sample):
    app.open()
    charts = [app.page.locator(f".{name} .plot") for name in ("paid", "goal", "moves")]
    before = [chart.inner_html() for chart in charts]
    expect(app.page.locator(".paid .finding")).to_contain_text("Trim farmer is paid most")
    app.view("v.store.send = ((send) => (it) => { (v.sent ??= []).push(it); send(it) })(v.store.send), 0")

    app.press_slider("trim", to=0.05)
    value = app.value("trim")
    assert value == pytest.approx(0.15, abs=0.03)
    assert app.returns == python_returns(sample, {"trim": value})
    assert all(chart.inner_html() != old for chart, old in zip(charts, before, strict=True))
    expect(app.page.locator(".paid .finding")).to_contain_text("Loss holder is paid most")
    assert app.view("v.sent ?? []") == [] and "set" not in app.params

    app.release()
    assert app.params["set"] == [f"trim={value}"]
    scores = score(sample, sample.spec.set({"trim": value}))
    assert app.returns == python_returns(sample, {"trim": value})
    assert app.view("v.charts[1].alignment") == pytest.approx(alignment(scores.returns, scores.outcome), abs=1e-12)
    means = scores.returns.groupby(sample.episodes["policy"]).mean().sort_values(ascending=False)
    shown = [float(text.replace("−", "-")) for text in app.page.locator(".paid text.value").all_text_contents()]
    assert shown == pytest.approx(means.tolist(), abs=0.005)


def test_the_charts_follow_a_threshold_before_release_without_a_rerun(app, sample):
    app.open()
    knob, notice = "pnl_tier.gain_20.threshold", app.page.locator(".sample-notice")
    app.page.get_by_text("Edit the 11 rows").click()
    chart, count = app.page.locator(".paid .plot"), app.page.locator('[data-row="gain_20"] .count')
    before, counted = chart.inner_html(), count.text_content()
    with app.page.expect_request_finished(lambda request: "_recipe" in request.url):
        app.knob(knob).locator("[type=range]").hover()
    app.view("v.store.send = ((send) => (it) => { (v.sent ??= []).push(it); send(it) })(v.store.send), 0")

    app.press_slider(knob, to=0.2)
    moved = {knob: app.value(knob)}
    assert app.returns == python_returns(sample, moved) and app.returns != python_returns(sample)
    assert chart.inner_html() != before and count.text_content() == counted
    assert app.view("v.sent ?? []") == [] and "set" not in app.params
    expect(notice).to_be_empty()

    dragged = app.page.locator(".paid text.value").all_text_contents()
    app.view("v.draw = ((draw) => () => { draw(); (v.seen ??= []).push([...v.returns]) })(v.draw.bind(v)), 0")
    app.release()
    assert app.params["set"] == [f"{knob}={moved[knob]}"] and count.text_content() != counted
    assert app.page.locator(".paid text.value").all_text_contents() == dragged
    frames = app.view("v.seen")
    assert frames and frames == [python_returns(sample, moved)] * len(frames)  # no frame of the old numbers

    app.go("Replay")
    episode = app.view("v.bulk.tracks[0].matrix.source.positions[0]")
    with app.page.expect_request_finished(lambda request: "_recipe" in request.url):
        app.knob("discount").locator("[type=range]").hover()
    app.press_slider("discount", to=0.5)
    returns = score(sample, sample.spec.set(moved | {"discount": app.value("discount")})).returns
    assert app.view("v.track.running.at(-1)") == pytest.approx(returns.iloc[episode], abs=1e-9)
    assert app.params["set"] == [f"{knob}={moved[knob]}"]
    app.release()  # or closing the tab would, and the edit would be saved into the next test's workspace


def test_typing_keys_reset_and_undo(app, sample):
    app.open()
    app.type("exit", 12.5)  # the slider ends at 3
    assert app.returns == python_returns(sample, {"exit": 12.5})
    app.knob("entry").locator("[type=range]").focus()
    for _ in range(3):
        app.page.keyboard.press("ArrowRight")
    app.settle()
    assert app.params["set"] == ["exit=12.5", "entry=0.026"]
    app.click("2 changed")
    expect(app.page.get_by_test_id("stTable")).to_contain_text("Full exit112.5")
    app.page.keyboard.press("Escape")
    app.click("Reset Full exit to 1")
    assert app.value("exit") == 1
    app.click("Undo")
    assert (app.value("exit"), app.value("entry")) == (12.5, 0.026)
    app.page.keyboard.press("Control+z")
    expect(app.knob("entry").locator(".number")).to_have_value("0.02")


def test_bad_typed_values_change_nothing(app):
    app.open(set="exit=2")
    app.type("exit", "1,5")
    assert not app.knob("exit").locator(".number").evaluate("it => it.validity.valid")
    app.type("discount", 3)
    expect(app.page.get_by_text("The discount must be from 0 to 1, not 3.")).to_be_visible()
    assert (app.value("exit"), app.value("discount"), app.params["set"]) == (2, 1, ["exit=2.0"])


def test_dragging_the_staircase(app, sample):
    app.open()

    def press(knob, right, down):
        box = app.page.locator(f'.handle[data-knob="{knob}"]').bounding_box()
        app.press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, right, down)

    height, edge = "pnl_tier.gain_30.value", "pnl_tier.gain_100.threshold"
    press(height, 0, 25)
    moved = {height: app.view(f"v.store.value('{height}')")}
    assert moved[height] < 0
    assert app.returns == python_returns(sample, moved)
    app.release()

    count = app.page.locator('[data-row="gain_100"] .count')
    before = count.text_content()
    press(edge, 20, 0)
    app.release()
    expect(count).not_to_have_text(before)
    moved[edge] = app.view(f"v.store.value('{edge}')")
    assert 1 < moved[edge] < 2
    assert app.returns == python_returns(sample, moved)
    app.click("Undo")
    assert app.params["set"] == [f"{height}={moved[height]}"]


def test_shadowed_rows_are_marked_and_reordering_mends_them(app):
    app.open()
    app.choose("Reward", "as written")
    expect(app.page.locator(".never:visible")).to_have_count(3)
    app.page.get_by_role("button", name="Move row 7 down").focus()
    for left in (2, 1, 0):
        app.page.keyboard.press("Enter")  # the focus goes with the row
        expect(app.page.locator(".never:visible")).to_have_count(left)
    app.click("Add a row")
    app.click("Remove row 1")
    assert app.page.locator(".tier[data-row]").first.get_attribute("data-row") == "tier_1"


def test_mute_solo_fold_and_find(app, sample):
    app.open()
    app.click("Mute Tiers")
    assert app.returns == python_returns(sample, mute=["tiers"])
    app.click("Solo Actions")
    assert app.returns == python_returns(sample, mute=["tiers", "performance", "risk"])
    app.click("Solo Actions")
    assert app.returns == python_returns(sample, mute=["tiers"])
    app.click("Fold all")
    expect(app.page.locator(".knob:visible")).to_have_count(0)
    app.page.get_by_label("Find a term").fill("invalid")
    expect(app.page.locator(".knob:visible")).to_have_count(3)


def test_edits_and_baseline_follow_across_pages_and_survive_a_reload(app, sample):
    app.open()
    app.type("exit", 2)
    app.click("Pin")
    app.type("trim", 0)
    app.go("Breakdown")
    app.page.reload()
    expect(app.page.get_by_role("button", name="1 changed")).to_be_visible()
    app.go("Tune")
    assert app.returns == python_returns(sample, {"exit": 2, "trim": 0})
    assert app.view("[...v.bulk.baseReturns]") == python_returns(sample, {"exit": 2})


def test_leaving_in_mid_edit_loses_nothing_and_back_returns_at_once(app):
    app.open(set="trim=0.3")
    app.type("exit", 2)
    app.knob("entry").locator(".number").fill("0.5")
    app.go("Breakdown")
    expect(app.page.get_by_text("Where does the reward come from?")).to_be_visible()
    app.settle()
    assert app.params["set"][:2] == ["exit=2.0", "trim=0.3"]
    app.page.go_back()
    expect(app.knob("exit").locator(".number")).to_have_value("2")


def test_download_and_upload_of_the_spec(app, write, sample):
    app.open(set="pnl=25")
    app.click("Export")
    with app.page.expect_download() as download:
        app.click("Download this spec")
    text = download.value.path().read_text()
    assert text == Spec.load("trading").to_toml().replace("weight = 10.0", "weight = 25.0")

    upload = app.page.locator("input[type=file]")
    upload.set_input_files(write("broken.toml", text.replace("profit / capital", "proft / capital")))
    expect(app.page.get_by_test_id("stAlert")).to_contain_text("terms.pnl.formula: trading has no signal 'proft'")
    assert app.value("pnl") == 25

    upload.set_input_files(write("mine.toml", text.replace("weight = 25.0", "weight = 7")))
    expect(app.knob("pnl").locator(".number")).to_have_value("7")
    app.page.reload()
    expect(app.knob("pnl").locator(".number")).to_have_value("7")
    assert app.returns == python_returns(sample, {"pnl": 7})


def test_hover_and_click_on_an_episode(app, sample):
    app.open()
    best = score(sample).logged.idxmax()
    x, y = app.view(f"v.charts[1].points.map((it) => it[{best}])")
    app.page.locator(".goal .plot").hover(position={"x": x, "y": y})
    expect(app.page.locator(".tooltip")).to_contain_text(f"Episode {best} · Trim farmer")
    app.page.locator(".goal .plot").click(position={"x": x, "y": y})
    app.page.locator(".timeline .cursor").wait_for(state="attached")
    app.settle()
    assert app.params["episode"] == [best]


def test_a_hundred_terms(app, write):
    rng = random.Random(0)
    rows = [[rng.randint(0, 9) for _ in range(100)] for _ in range(40)]
    lines = [f"{at},{','.join(map(str, row))},{sum(row)}" for at, row in enumerate(rows)]
    app.open(
        run=write("wide.csv", "\n".join([f"episode,{','.join(f'reward_{n}' for n in range(100))},reward", *lines]))
    )
    app.press_slider("reward_99", to=1)
    assert app.returns == [sum(row) + 4 * row[99] for row in rows]
    expect(app.page.locator(".moves")).to_be_in_viewport(ratio=1)
    app.release()


def test_the_browsers_alignment_is_scipys(page):
    rng = random.Random(1)
    cases = [
        [[rng.randint(0, top) + rng.random() * 1e-11 for _ in range(size)] for top in (9, 3)] for size in range(40)
    ]
    script = (WEB / "ranking.js").read_text().replace("export ", "")
    found = page.evaluate(f"cases => {{ {script}; return cases.map((it) => alignment(...it)) }}", cases)
    assert found == pytest.approx([alignment(*case) for case in cases])


def test_a_first_visit_says_what_to_try_and_every_policy_can_be_seen(app, write):
    app.open()
    app.page.get_by_role("button", name="Got it").click()
    expect(app.page.get_by_text("New here?")).to_be_hidden()

    names = [f"an experiment whose long name differs only at its very end {number}" for number in range(30)]
    rows = "".join(f"{number},0,{name},{number}\n" for number, name in enumerate(names))
    app.open(run=str(write("many.csv", f"episode,step,policy,reward\n{rows}")))
    drawn = app.page.locator(".paid .name").count()
    expect(app.page.get_by_role("button", name="Show more")).to_have_text(f"Show more ({30 - drawn} left)")
    seen = set()
    while True:
        seen |= {text.lstrip("…") for text in app.page.locator(".paid .name").all_text_contents()}
        if not app.page.get_by_role("button", name="Show more").count():
            break
        app.page.get_by_role("button", name="Show more").click()
    assert seen == {f"end {number}" for number in range(30)}


def test_tune_names_a_tie_and_an_outcome_that_is_only_the_return(app, write):
    log = "episode,step,policy,reward,success,score\n0,0,fast,3,0,3\n1,0,safe,2,1,2\n2,0,slow,1,1,1\n"
    app.open(run=str(write("tie.csv", log)))
    expect(app.page.locator(".paid .finding")).to_contain_text("but Safe and Slow share the best outcome")
    expect(app.page.locator(".goal .finding")).to_contain_text("Alignment −0.82")  # −2 / √(3 × 2)
    app.page.locator(".goal select").select_option("score")
    expect(app.page.locator(".goal .finding")).to_have_text(
        "No test of the reward: the outcome is just the logged return."
    )


def test_replays_list_is_marked_as_waiting_during_a_drag(app):
    app.open("replay", run="trading")
    listed = app.page.locator('[class*="st-key-replay_episode--"] > *').first
    app.press_slider("exit", 0.9)
    expect(listed).to_have_css("opacity", "0.35")
    app.release()
    expect(listed).to_have_css("opacity", "1")
