"""One action, one effect: quick hands, on a server that answers at once and on one that is slow."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect


@pytest.fixture(params=["quick", "slow"])
def app(app, request):
    app.is_slow = request.param == "slow"
    if app.is_slow:
        app.page.add_init_script(path=Path(__file__).with_name("slow_line.js"))
    return app


def button(app, name):
    return app.page.get_by_role("button", name=name, exact=True).locator("visible=true").first


def changed(app, count):
    return app.page.get_by_role("button", name=f"{count} changed").first


def middle(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def press(app, locator, times=1, gap=60):
    """Presses of 20 ms on one spot, whatever is there by then, and whether or not it is enabled."""
    app.page.mouse.move(*middle(locator))
    for count in range(1, times + 1):
        app.page.wait_for_timeout(gap if count > 1 else 0)
        app.page.mouse.down(click_count=count)
        app.page.wait_for_timeout(20)
        app.page.mouse.up(click_count=count)


def double_click(app, locator):
    """Slowly enough for Python to have done the first half before the second."""
    press(app, locator, times=2, gap=280)
    app.settle()


def box(app, knob):
    return app.knob(knob).locator(".number")


def pick(app, label, option):
    app.page.get_by_role("combobox", name=label).first.click()
    press(app, app.page.get_by_role("option", name=option).first)


def hold_answers(app, held):
    if app.is_slow:
        app.page.evaluate("held => slowLine.isHeld = held", held)


def let_the_audits_timer_fire(app):
    """On the slow line, it fires while the page still shows what it did before the last action."""
    app.page.wait_for_timeout(1200)
    hold_answers(app, False)
    app.settle()


def test_a_typed_value_comes_before_the_click_that_follows_it(app):
    app.open(run="trading")
    box(app, "exit").fill("2")
    press(app, button(app, "Pin"))  # which only that value enables
    app.settle()
    expect(changed(app, 0)).to_be_visible()
    assert app.value("exit") == 2

    app.type("trim", 0.5)
    box(app, "exit").fill("3")
    press(app, button(app, "Reset"))
    app.settle()
    assert (app.value("exit"), app.value("trim")) == (2, 1)

    press(app, button(app, "Undo"), times=3)  # Reset, exit and trim
    press(app, button(app, "Redo"))
    app.settle()
    assert (app.value("exit"), app.value("trim")) == (2, 0.5)

    box(app, "entry").fill("0.25")
    press(app, app.page.get_by_role("link", name="Replay", exact=True))
    app.page.locator(".timeline .cursor").wait_for(state="attached")
    app.settle()
    assert "entry=0.25" in app.params["set"]

    press(app, app.page.get_by_role("button", name="Worse paid"), times=4)
    app.settle()
    expect(app.page.get_by_role("combobox", name="Episode")).to_have_value(re.compile("^#5 "))


def test_a_timers_rerun_chooses_nothing_and_a_late_value_lands_where_it_was_typed(app):
    app.open(run="trading", set="exit=2")
    reward = app.page.get_by_role("combobox", name="Reward")
    first = reward.input_value()
    pick(app, "Reward", "as written")
    app.page.locator(".never:visible").first.wait_for()
    hold_answers(app, True)
    press(app, button(app, "Undo"))
    let_the_audits_timer_fire(app)
    expect(reward).to_have_value(first)
    assert (app.params["set"], "spec" in app.params) == (["exit=2.0"], False)

    box(app, "trim").fill("0.5")
    app.page.keyboard.press("Enter")
    changed(app, 2).wait_for()  # and the audit starts to count again
    hold_answers(app, True)
    pick(app, "Run", "Text")
    if app.is_slow:
        box(app, "entry").fill("0.25")
        app.page.keyboard.press("Enter")
    let_the_audits_timer_fire(app)
    assert (app.params["run"], "set" in app.params) == (["text"], False)
    expect(app.page.get_by_test_id("stAlert")).to_have_count(0)
    app.choose("Run", "Trading")
    assert (app.value("exit"), app.value("trim"), app.value("entry")) == (2, 0.5, 0.25 if app.is_slow else 0.02)


def test_a_double_click_applies_one_fix(app):
    app.page.goto(f"{app.address}/audit?run=trading&spec=trading-as-written")
    app.page.get_by_text("rules found nothing").wait_for()
    app.settle()
    verdict = app.page.get_by_role("heading", name="This reward has")
    before = verdict.inner_text()
    double_click(app, button(app, "Apply fix"))
    expect(app.page.get_by_text("Applied: ")).to_be_visible()
    app.click("Undo")
    expect(verdict).to_have_text(before)
    expect(button(app, "Undo")).to_be_disabled()


def test_a_double_click_judges_one_pair(app):
    app.page.goto(f"{app.address}/fit?run=text&to=pairs")
    button(app, "A is better").wait_for()
    app.settle()
    double_click(app, button(app, "A is better"))
    expect(app.page.get_by_text("1 pair judged")).to_be_visible()
    assert app.params["verdict"] == ["a"]


def test_a_caption_stays_with_its_scene_and_a_double_click_moves_or_removes_one(app):
    app.page.goto(f"{app.address}/present?run=trading&edit=1")
    rows = app.page.locator(".st-key-scene_list").get_by_role("button", name=re.compile(r"^\d\. "))
    caption = app.page.get_by_role("textbox", name="Caption")
    app.page.locator(".words").wait_for()
    app.settle()

    def titles():
        return [text[3:] for text in rows.all_inner_texts()]

    def tool(icon, row):
        return app.page.locator(".st-key-scene_list").get_by_role("button", name=icon).nth(row)

    a, b, c, *rest = titles()
    caption.fill("Typed in haste")
    press(app, rows.nth(1))
    app.settle()
    expect(app.page.get_by_role("textbox", name="Scene title")).to_have_value(b)
    expect(caption).not_to_have_value("Typed in haste")
    press(app, rows.nth(0))
    expect(app.page.locator(".words")).to_have_text("Typed in haste")
    app.settle()

    double_click(app, tool("arrow_upward", 2))
    assert titles() == [a, c, b, *rest]
    double_click(app, tool("close", len(rest) + 2))
    assert titles() == [a, c, b, *rest][:-1]

    app.page.get_by_role("textbox", name="Story title").fill("Left in haste")
    press(app, app.page.get_by_role("link", name="Tune", exact=True))
    app.page.locator(".paid .net").first.wait_for(state="attached")
    app.go("Present")
    app.page.get_by_role("combobox", name="Story").click()
    expect(app.page.get_by_role("option", name=re.compile("Yours|Earlier"))).to_have_text(["Yours: Left in haste"])


@pytest.mark.parametrize("app", ["quick"], indirect=True)
def test_ctrl_z_undoes_wherever_the_focus_is(app):
    keys = app.page.keyboard
    app.open(run="trading")
    app.type("exit", 2)
    keys.type("5")
    keys.press("Control+z")  # what is being typed
    expect(box(app, "exit")).to_have_value("2")
    keys.press("Control+z")
    app.settle()
    assert (app.value("exit"), "set" in app.params) == (1, False)
    keys.press("Control+Shift+z")
    app.choose("Reward", "as written")
    keys.press("Control+z")
    app.settle()
    assert (app.params["set"], "spec" in app.params) == (["exit=2.0"], False)
    app.go("Breakdown")
    keys.press("Control+z")
    expect(changed(app, 0)).to_be_visible()
