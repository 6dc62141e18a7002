"""The Compare page, its scene and its section of the report."""

from urllib.parse import urlencode

import pandas as pd
import pytest
from playwright.sync_api import expect

from rewards import Run, Spec

MARK = "<img src=x>"
SPEC = 'name = "Walk"\noutcome = "won"\nterms = { pace.formula = "x", risk = { formula = "y", weight = 0 } }'


@pytest.fixture
def walk(tmp_path):
    """Under `pace`, episodes 1 to 4 get 2, 6, 4 and 0. Their `y` adds up to 0, 0, 10 and 2."""
    steps = {
        "episode": list("11223344"),
        "policy": ["calm"] * 4 + [MARK] * 4,
        "x": [1, 1, 3, 3, 2, 2, 0, 0],
        "y": [0, 0, 0, 0, 5, 5, 1, 1],
        "won": [0, 2, 0, 3, 0, 1, 0, 0],
    }
    Run(pd.DataFrame(steps), Spec.parse(SPEC), labels=["policy"]).save(tmp_path / "walk")
    return str(tmp_path / "walk")


def stops(within, policy):
    """A policy's rank and value in each column of the chart."""
    found = within.locator(f'.stop[title="{policy}"]')
    return list(zip(found.locator("b").all_text_contents(), found.locator("data").all_text_contents(), strict=True))


def test_the_page_its_scene_and_its_report(app, page, walk, tmp_path):
    page.goto(f"{app.address}/compare?{urlencode({'run': walk, 'set': 'risk=-2'})}")
    expect(page.locator(".names b:not(.letter)")).to_have_text(["Walk, edited", "Walk", "Won"])
    app.settle()
    assert stops(page, MARK) == [("2", "−10"), ("2", "2"), ("2", "0.50")]
    expect(page.locator(".stop > span:visible")).to_have_text(["Calm"] * 3 + [MARK] * 3)
    expect(page.locator(".matrix button")).to_have_text("0.33")  # of six pairs, two swap: (4 - 2) / 6
    expect(page.locator(".differences tbody tr")).to_have_text(["Risk −2 0"], use_inner_text=True)

    app.choose("Rewards to compare", "Baseline")
    page.keyboard.press("Escape")
    expect(page.locator(".rescaled")).to_contain_text("“Walk” and “Baseline” give every episode of this run the same")
    page.locator("[data-pair=BC]").click()
    expect(page.locator(".along .letter")).to_have_text("B")
    app.settle()
    assert (app.params["reward"], app.params["pair"]) == (["own", "unedited:own", "baseline"], ["BC"])
    page.reload()
    expect(page.locator(".along .letter")).to_have_text("B")
    app.settle()

    app.click("Add to story")
    page.locator(".disputes button").first.click()
    page.locator(".timeline .cursor").wait_for(state="attached")
    app.settle()
    assert app.params["episode"] == ["3"]

    app.go("Compare")
    app.click("Report")
    expect(page.locator(".slide .names b:not(.letter)")).to_have_text(["Walk, edited", "Walk", "Baseline", "Won"])
    assert stops(page, "Calm") == [("1", "4"), ("1", "4"), ("1", "4"), ("1", "2.50")]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    download.value.save_as(tmp_path / "report.html")

    report = page.context.browser.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    report.locator("body[data-ready]").wait_for()
    for part in ("#compare", "#story"):
        assert stops(report.locator(part), MARK) == [("2", "−10"), ("2", "2"), ("2", "2"), ("2", "0.50")]
    report.locator("#compare .disputes button").first.click()
    expect(report.locator("#replays .headline")).to_have_text("Episode 3 earns −16.00")  # 4 - 2 × 10
    expect(report.locator("#replays")).to_be_in_viewport()
    assert report.locator("img[src=x]").count() == 0
    report.close()


def test_a_run_with_one_reward_says_how_to_get_another(app, page, walk):
    page.goto(f"{app.address}/compare?{urlencode({'run': walk})}")
    expect(page.get_by_text("This run has one reward so far")).to_be_visible()
