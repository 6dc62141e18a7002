"""Each hook that `streamlit_hooks.HOOKS` lists works on the installed Streamlit, served with our settings."""

import base64
import re
import shutil
import sys
from contextlib import contextmanager
from functools import partial

import pytest
from playwright.sync_api import expect

from rewards.ui.streamlit_hooks import HOOKS
from rewards.views import assets
from scripts.browser import ROOT, serving
from tests.browser.driver import App

SERVE = """
import sys
from rewards.ui.streamlit_hooks import serve
script, *flags, _, port, _ = sys.argv[1:]
serve(script, [*flags, f"--server.port={port}"])
"""
TRIALS = {}  # by hook. Each gets an app of its own
LOOKS = {}  # by hook. They change nothing, and so share one loaded page


def trial(*names, among=TRIALS):
    """Makes a function the test of these hooks."""

    def register(function):
        among.update(dict.fromkeys(names, function))
        return function

    return register


look = partial(trial, among=LOOKS)


@contextmanager
def serving_the_page(folder, *flags):
    shutil.copytree(ROOT / ".streamlit", folder / ".streamlit")
    script = shutil.copy(ROOT / "tests/browser/hooks_app.py", folder)
    with serving(*flags, command=[sys.executable, "-c", SERVE, script]) as address:
        yield address


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serving_the_page(tmp_path_factory.mktemp("hooks")) as address:
        yield address


@pytest.fixture(scope="module")
def full_page(context, address):
    with context.new_page() as page:
        yield opened(App(page, address), "?charts=1&acting=1&dialog=1")


def test_each_hook_has_a_trial_and_no_trial_outlives_its_hook():
    assert {*TRIALS, *LOOKS} == {hook.name for hook in HOOKS}


def test_without_our_hidden_settings_their_trials_fail(page, tmp_path):
    with serving_the_page(tmp_path, "--runner.postScriptGC=true", "--global.maxCachedMessageAge=2") as address:
        assert times_a_large_message_is_sent(App(page, address)) == 2
        expect(page.get_by_text(re.compile("collections: [1-9]"))).to_be_visible()


def opened(app, query=""):
    app.page.goto(app.address + query)
    app.page.get_by_text("The end").wait_for()
    app.settle()
    return app.page


def switch(app, label):
    app.page.get_by_text(label, exact=True).click()
    app.settle()


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element).getPropertyValue(name)", name)


def times_a_large_message_is_sent(app):
    """It is shown, left off the page for five reruns, and shown again."""
    frames = []
    app.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    opened(app)
    switch(app, "Large")
    for _ in range(4):
        app.click("Again")
    switch(app, "Large")
    expect(app.page.locator(".st-key-large")).to_be_attached()
    return sum(b"LARGE" * 20_000 in frame for frame in frames)


@look("streamlit.web")
def the_command_serves_a_script_with_its_flags(page):
    expect(page.get_by_text("Heading")).to_be_visible()


@look("streamlit.runtime.scriptrunner")
def only_a_pages_thread_has_a_context(page):
    expect(page.get_by_text("page: True, thread: False")).to_be_visible()


@trial("streamlit.runtime.state")
def a_second_click_does_not_stop_a_callback(app):
    page = opened(app, "?acting=1")
    page.get_by_role("button", name="Counted 0").click()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "running")
    page.get_by_role("button", name="Again").click()
    expect(page.get_by_role("button", name="Counted 1")).to_be_visible()


@trial("global.maxCachedMessageAge")
def a_large_message_is_sent_once(app):
    assert times_a_large_message_is_sent(app) == 1


@trial("runner.postScriptGC")
def no_collection_follows_a_rerun(app):
    opened(app)
    app.click("Again")
    expect(app.page.get_by_text("collections: 0")).to_be_visible()


@look("SourceSans")
def the_reports_font_is_the_apps(page):
    assert base64.b64decode(assets.font()).startswith(b"wOF2")
    assert style(page.get_by_text("Heading"), "font-family").startswith('"Source Sans"')


@trial("data-test-script-state", "data-test-connection-state", "stApp", "data-stale", "stStatusWidget")
@trial("stBottom", "stProgress")
def the_page_shows_that_python_is_at_work(app):
    page = opened(app)
    root, stale = page.get_by_test_id("stApp"), page.locator('[data-stale="true"]', has_text="Heading")
    bar = page.locator("[data-testid=stBottom] [data-testid=stProgress]")
    page.get_by_role("button", name="Slow").click()  # its rerun takes three seconds
    expect(root).to_have_attribute("data-test-script-state", "running")
    expect(stale).to_have_count(1)
    expect(bar).to_contain_text("Half")
    assert page.get_by_test_id("stStatusWidget").bounding_box()["y"] < 60

    expect(root).to_have_attribute("data-test-script-state", "notRunning")
    expect(root).to_have_attribute("data-test-connection-state", "CONNECTED")
    expect(stale).to_have_count(0)
    expect(bar).to_have_count(0)


@trial("history.pushState")
def our_script_keeps_new_parameters_out_of_the_history(app):
    page = opened(app)
    start = page.evaluate("history.length")
    app.click("Again")
    assert page.evaluate("history.length") == start + 1
    module = "data:text/javascript;base64," + base64.b64encode(assets.bundle("history").encode()).decode()
    page.evaluate("async (url) => (await import(url)).default()", module)
    app.click("Again")
    assert app.params["runs"] == ["3"]
    assert page.evaluate("history.length") == start + 1


@trial("parentElement")
def a_component_keeps_its_element_until_it_leaves(app):
    page = opened(app)
    page.wait_for_function("globalThis.probe")
    app.click("Again")
    page.wait_for_function("probe.seen.includes(2)")
    assert page.evaluate("[probe.seen[0], probe.cleanups]") == [1, 0]
    switch(app, "Probe")
    page.wait_for_function("probe.cleanups === 1")


@look("stMain")
def the_main_element_scrolls(page):
    expect(page.locator("[data-testid=stMain] h3")).to_have_text("Heading")
    page.get_by_text("The end").scroll_into_view_if_needed()
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollTop") > 0


@look("stMainBlockContainer")
def the_content_has_the_margins_and_grows_with_the_page(page):
    content = page.get_by_test_id("stMainBlockContainer")
    expect(content.locator(".st-key-probe")).to_be_attached()
    assert style(content, "padding-left") != "0px"
    assert content.bounding_box()["height"] > 1000


@look("stCaptionContainer")
def a_caption_is_faded_by_its_opacity(page):
    assert float(style(page.get_by_test_id("stCaptionContainer"), "opacity")) < 1


@look("st-key-")
def a_keys_class_is_on_the_flex_box_or_the_element_that_fades(page):
    assert style(page.locator(".st-key-row"), "display") == "flex"
    expect(page.locator(".st-key-row > *")).to_have_count(5)
    expect(page.locator(".st-key-again button > div")).to_have_text("Again")
    expect(page.locator(".st-key-probe[data-stale]")).to_have_count(1)


@look("--st-")
def a_component_gets_each_variable_that_our_styles_read(page):
    names = {name for path in assets.WEB.glob("*.css") for name in re.findall(r"--st-[\w-]+", path.read_text())}
    page.wait_for_function("globalThis.probe")
    unset = "names => names.filter((name) => !getComputedStyle(probe.root.host).getPropertyValue(name))"
    assert page.evaluate(unset, [*names, "--st-made-up"]) == ["--st-made-up"]


@trial("z-index: 999991")
def a_button_can_stand_on_the_navigation_bar(app):
    page = opened(app)
    page.add_style_tag(content=".st-key-again { position: fixed; top: 0.6rem; right: 4rem; z-index: 999991 }")
    app.click("Again")  # Playwright clicks only what is on top
    assert app.params["runs"] == ["2"]


@trial("stSkeleton")
def a_placeholder_stands_while_an_elements_code_loads(app):
    held = []
    app.page.route(re.compile("PlotlyChart.*js$"), lambda route: held.append(route))
    placeholders = opened(app, "?charts=1").get_by_test_id("stSkeleton")
    expect(placeholders).to_have_count(1)
    held.pop().continue_()
    expect(placeholders).to_have_count(0)


@look("stBidiComponent")
def a_components_shadow_root_is_at_its_test_id(page):
    page.wait_for_function("globalThis.probe")
    assert page.evaluate(
        "probe.root.host.matches('[data-testid^=stBidiComponent], [data-testid^=stBidiComponent] > *')"
    )


@trial("stSlider", "data-orientation")
def a_click_on_a_sliders_track_sets_it(app):
    slider = opened(app).get_by_test_id("stSlider")
    slider.locator("[role=group] [data-orientation]").first.click()
    expect(slider.locator("input")).to_have_value("50")


def finds(selector, text=None):
    """A look for whether an element matches `selector`, with `text` in it."""
    return lambda page: expect(page.locator(selector, has_text=text).first).to_be_attached()


LOOKS |= {
    "stLayoutWrapper": finds("[data-testid=stLayoutWrapper] > .st-key-row"),
    "stSelectbox": finds(".st-key-row > :has([data-testid=stSelectbox])", "Choice"),
    "stBaseButton-secondary": finds('button[data-testid="stBaseButton-secondary"]', "Again"),
    'kind="secondary"': finds('button[kind="secondary"]', "Menu"),
    "stPlotlyChart": finds("[data-testid=stPlotlyChart] .main-svg"),
    "stButtonGroup": finds("[data-testid=stButtonGroup] button", "Either"),
    "stToastContainer": finds("[data-testid=stToastContainer]", "A toast"),
    "stForm": finds("[data-testid=stForm] button", "In a form"),
    "stDialog": finds("[data-testid=stDialog] button", "In a dialog"),
    "stTopNavLink": finds("a[data-testid=stTopNavLink]", "Other"),
    "stTopNavLinkContainer": finds("[data-testid=stTopNavLinkContainer]:has([label=Other])", "Other"),
    "stAlert": finds("[data-testid=stAlert]", "An error"),
    "stSpace": finds(".st-key-spaced > :has(> .stSpace)"),
    "stMetric": finds("[data-testid=stMetric]", "Runs"),
}


@pytest.mark.parametrize("hook", LOOKS)
def test_a_hook_is_on_the_page(hook, full_page):
    LOOKS[hook](full_page)


@pytest.mark.parametrize("attempt", dict.fromkeys(TRIALS.values()))
def test_a_hook_works(attempt, app):
    attempt(app)
