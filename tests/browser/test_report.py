"""The report, opened from a file as its reader would."""

import shlex

import gymnasium
import pytest
from playwright.sync_api import expect

import rewards
from rewards.reports.story import captions
from rewards.reports.story.model import Scene, Story
from rewards.reports.story.subjects import ScoredScene
from scripts.browser import VIEWPORT
from tests.browser.driver import App
from tests.present.helpers import MARKUP, SPEC, driving, marked_up


@pytest.fixture
def report(browser, cli, tmp_path):
    """Writes and opens one. It must end with no request but for its own file, and no error or dialog."""
    page, path, faults = browser.new_page(viewport=VIEWPORT), tmp_path / "report.html", []

    def note_outside_request(request):
        if request.url != path.as_uri() and not request.url.startswith(("data:", "blob:")):
            faults.append(request.url)

    def note_error(message):
        if message.type == "error":  # a blocked request is one
            faults.append(message.text)

    def note_dialog(dialog):
        faults.append(dialog.message)
        dialog.dismiss()

    page.on("request", note_outside_request)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", note_error)
    page.on("dialog", note_dialog)

    def open_report(*words):
        code, _, err = cli("report", *words, "-o", path)
        assert code == 0, err
        page.goto(path.as_uri())
        page.locator("body[data-ready]").wait_for()
        return page

    yield open_report
    page.close()
    assert faults == []


def hold(area, name, to):
    """Drag a slider, and keep holding it. Gives the value that it is at."""
    app = App(area.page, "")
    app.knob = lambda name: area.locator(f'.knob[data-knob="{name}"]')
    app.press_slider(name, to)
    area.evaluate("() => new Promise(requestAnimationFrame)")
    return app.value(name)


def drag(area, name, to):
    value = hold(area, name, to)
    area.page.mouse.up()
    return value


def returns_in(area):
    return area.locator(".desk").first.evaluate("it => [...it.view.returns]")


def replayed_return(area):
    return area.locator(".player").evaluate(
        "async it => (await new Promise(requestAnimationFrame), it.closest('.slide').view.player.track.running.at(-1))"
    )


def test_weights_a_threshold_and_the_discount_give_pythons_returns_and_a_command_that_repeats_them(
    report, sample, scored
):
    page = report("trading", "--set", "entry=0.05", "--mute", "risk")
    mixer = page.locator("#mixer")
    knobs = {"trim": drag(mixer, "trim", 0.1), "pnl": drag(mixer, "pnl", 0.7)}
    assert knobs == pytest.approx({"trim": 0.3, "pnl": 70}, rel=0.05)
    expect(mixer.locator(".paid .finding")).to_have_text("Momentum is paid most (may be chance).")
    knobs["discount"] = drag(mixer, "discount", 0.95)
    threshold = "pnl_tier.gain_20.threshold"
    mixer.locator(f'details:has([data-knob="{threshold}"]) summary').click()
    before = returns_in(mixer), mixer.locator(".paid svg[role=img]").inner_html()
    knobs[threshold] = hold(mixer, threshold, 0.5)
    assert returns_in(mixer) != pytest.approx(before[0])
    assert mixer.locator(".paid svg[role=img]").inner_html() != before[1]
    expected = rewards.score(sample, sample.spec.set({**knobs, "entry": 0.05}), mute="risk").returns
    assert returns_in(mixer) == pytest.approx(expected.tolist(), abs=1e-9)
    page.mouse.up()

    page.get_by_role("button", name="Best paid").click()
    assert replayed_return(page.locator("#replays")) == pytest.approx(expected["12"])

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    mixer.get_by_role("button", name="Copy").click()
    expect(mixer.get_by_role("button", name="Copied")).to_be_visible()
    again = scored(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[2:])
    assert [it["return"] for it in again["episodes"]] == pytest.approx(expected.tolist(), abs=1e-9)

    mixer.get_by_role("button", name="Start again").click()
    expect(mixer.locator(".settings code")).to_have_text("rewards score trading --mute risk --set entry=0.05")


def test_a_highway_weight_moves_the_charts_before_release_to_pythons_numbers(report, tmp_path):
    settings = {"duration": 6, "vehicles_count": 6}
    env = rewards.Recorder(tmp_path / "run").wrap(gymnasium.make("highway_env:highway-fast-v0", config=settings))
    for seed, action in enumerate([0, 2, 3, 4]):  # keep left, keep right, faster, slower
        env.reset(seed=seed)
        while not any(env.step(action)[2:4]):
            pass
    env.close()
    run = rewards.load(tmp_path / "run")
    page = report(tmp_path / "run")
    mixer, scene = page.locator("#mixer"), page.locator("#story .scene").nth(1)
    assert returns_in(mixer) == pytest.approx(rewards.score(run).logged.tolist())  # highway-env's own

    for area, chart in ((mixer, ".paid svg[role=img]"), (scene, ".bar-rows")):
        before = area.locator(chart).inner_html()
        scores = rewards.score(run, run.spec.set({"high_speed_reward": hold(area, "high_speed_reward", 0.9)}))
        assert area.locator(chart).inner_html() != before
        assert returns_in(area) == pytest.approx(scores.returns.tolist(), abs=1e-9)
        assert scores.returns.tolist() != pytest.approx(scores.logged.tolist(), abs=0.01)
        page.mouse.up()
    expect(scene.locator(".words")).to_contain_text(f"with {scores.returns.max():.2f}")


def test_every_field_of_a_caption_follows_a_slider_as_in_python(report, tmp_path):
    run = driving()
    run.save(tmp_path / "run")
    shows = ["name", "return", "baseline", "outcome", "rank", "top gain", "top cost", "term speeding", "bucket safety"]
    subjects = ["winner", "loser", "best", "worst", "fast", "episode d"]
    fields = [f"{{{show} of {subject}}}" for subject in subjects for show in shows] + [
        "{alignment}",
        "{knob speeding}",
        "{return}",
    ]
    scene = Scene(view="ranking", caption="; ".join(fields), sliders=["speeding", "limit"])
    story = Story(scenes=[scene])
    (tmp_path / "story.toml").write_text(story.to_toml())
    slide = report(tmp_path / "run", "--story", tmp_path / "story.toml").locator("#story .slide")
    for weight, limit, winners in ((-2, 2, ["Fast", "Slow"]), (-3, 2, ["Slow"]), (2, 2, ["Fast"]), (-9, 3.5, ["Slow"])):
        for box, value in zip(slide.locator(".number").all(), (weight, limit), strict=True):
            box.fill(str(value))
            box.press("Enter")
        pieces = captions.fill(scene.caption, ScoredScene(run, story, scene, {"speeding": weight, "limit": limit}))
        expect(slide.locator(".words")).to_have_text(captions.plain(pieces))
        expect(slide.locator(".first .bar-name")).to_have_text(winners)


def test_a_scenes_command_repeats_its_numbers_with_the_spec_that_it_offers(
    report, scored, write, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    driving().save(tmp_path / "run")
    spec = write("mine.toml", SPEC.replace("> limit", ">= limit"))
    scene = report(tmp_path / "run", "--spec", spec, "--set", "progress=3").locator("#story .scene").first
    scene.locator('[data-knob="speeding"] .number').fill("-2")
    scene.page.keyboard.press("Enter")
    spec.unlink()
    with scene.page.expect_download() as saved:
        scene.get_by_role("link", name="Download the spec").click()
    saved.value.save_as(saved.value.suggested_filename)
    expect(scene.locator(".settings code")).to_contain_text("speeding=-2")
    again = scored(*shlex.split(scene.locator(".settings code").inner_text())[2:])
    assert [it["return"] for it in again["episodes"]] == [20, 14, 8, 6]  # 3 a metre, less 2 a step from 2 metres up
    expect(scene.locator(".words")).to_contain_text("earns 12.00")


def test_on_a_phone_the_breakdowns_numbers_keep_clear_of_its_names(report):
    page = report("trading")
    page.set_viewport_size({"width": 390, "height": 740})
    page.reload()
    page.locator("body[data-ready]").wait_for()
    chart, edges = page.locator(".plotly-figure").first, "all => all.map((it) => it.getBoundingClientRect().toJSON())"
    names, numbers = (chart.locator(selector).evaluate_all(edges) for selector in (".ytick text", ".bartext"))
    assert max(it["right"] for it in names) < min(it["left"] for it in numbers)


def test_markup_appears_as_text(report, tmp_path):
    page = report(marked_up(tmp_path / "run"), "--texts", "--set", "good=2")
    for place in ("#summary", "#changes", "#story .headline", "#story .bar-name", "#story .text", "#audit", "#source"):
        expect(page.locator(place).filter(has_text=MARKUP).first).to_be_visible()
    expect(page.locator("#mixer .term-name").first).to_have_text(MARKUP)
    expect(page.locator("#breakdown .ytick").first).to_contain_text("</script><img")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_it_fits_a_phone_and_prints_the_views_on_a_light_page(report):
    page = report("grid")
    page.set_viewport_size({"width": 360, "height": 740})
    # Not wait_for_function, which polls with eval, and the report allows none.
    expect(page.locator("html")).to_have_js_property("scrollWidth", 360)
    page.emulate_media(color_scheme="dark")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert page.locator("#mixer .paid svg[role=img]").evaluate("it => it.viewBox.baseVal.width") > 400
