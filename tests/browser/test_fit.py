from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect


def open_fit(app, **params):
    app.page.goto(f"{app.address}/fit?{urlencode(params, doseq=True)}")
    app.page.get_by_text("Which policy wins?").wait_for(timeout=90_000)
    app.settle()


def figure(app, label):
    return app.page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def test_an_order_of_policies_gives_a_change_to_accept_and_undo(app):
    open_fit(app, run="trading", to="policies", place1="idle")
    app.choose("Place 2", "Trim farmer")
    app.page.keyboard.press("Escape")
    expect(figure(app, "Before")).to_have_text("−1.00")
    expect(figure(app, "After")).to_have_text("1.00")
    assert "set" not in app.params
    app.click("Accept")
    expect(app.page.get_by_role("button", name="Put back")).to_be_visible()
    assert app.params["set"] and app.params["place2"] == ["trim_farmer"]
    accepted = app.params
    app.click("Undo")
    expect(app.page.get_by_role("button", name="Accept")).to_be_visible()
    assert "set" not in app.params
    expect(figure(app, "Held out")).not_to_have_text("–")
    open_fit(app, **accepted | {"place1": "random", "place2": "loss_holder"})
    expect(app.page.get_by_text("The start was fitted on these")).to_be_visible()
    expect(figure(app, "Held out")).to_have_text("–")


def test_verdicts_bring_new_pairs_and_can_be_taken_back(app):
    open_fit(app, run="trading", to="pairs")
    titles = app.page.locator(".duel h3")
    expect(app.page.locator(".duel .timeline .cursor")).to_have_count(2)
    first = titles.all_inner_texts()
    app.click("B is better")
    expect(app.page.get_by_text("1 pair judged")).to_be_visible()
    expect(titles).not_to_have_text(first)
    expect(figure(app, "After")).to_have_text("1.00")
    assert app.params["verdict"] == ["b"] and first[1].startswith(f"B: Episode {app.params['b'][0]} ")
    app.click("Take back")
    expect(titles).to_have_text(first)


def test_a_conflict_is_spelt_out(app):
    open_fit(app, run="text", place1="faithful", place2="copy")
    expect(app.page.get_by_test_id("stAlert")).to_contain_text("No weights put faithful above copy")
    expect(app.page.get_by_role("button", name="Accept")).to_have_count(0)


def test_a_slider_marks_where_the_order_of_policies_holds(app):
    app.open(run="trading")
    band, slider = app.knob("trim").locator(".holds"), app.knob("trim").locator("[type=range]")
    expect(slider).to_have_attribute(
        "aria-description",
        "The order of policies holds within the shaded range.\nBelow 0.37, Loss holder overtakes Trim farmer.",
    )
    assert float(band.evaluate("it => it.style.getPropertyValue('--from')")) == pytest.approx(0.37 / 3, abs=1e-3)
    expect(app.knob("sharpe_cap").locator(".holds")).to_be_hidden()
    app.press_slider("trim", 0.05)
    expect(band).to_contain_class("left")
    expect(app.knob("exit").locator(".holds")).to_be_hidden()
    app.release()
    expect(app.knob("exit").locator(".holds")).to_be_visible()
    expect(band).not_to_contain_class("left")
