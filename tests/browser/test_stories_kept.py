"""Stories, verdicts and reports keep the user's work, and say what they are about."""

import shlex
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from scripts.browser import serving
from tests.browser.driver import App
from tests.browser.test_present import download, fill
from tests.present.helpers import driving

RELEASED = Path(__file__).parents[1] / "released" / "files"


@pytest.fixture
def run(tmp_path):
    driving().save(tmp_path / "driving")
    return tmp_path / "driving"


def visit(app, path, ready, **params):
    app.page.goto(f"{app.address}/{path}?{urlencode(params, doseq=True)}")
    app.page.get_by_text(ready).first.wait_for()
    app.settle()


def test_fit_and_runs_are_captured_as_shown_and_train_says_that_it_is_not(app, run):
    page = app.page
    visit(app, "fit", "to change", run=run, to="policies", place1="slow", place2="fast")
    app.click("Add to story")
    app.go("Train")
    app.click("Add to story")
    expect(page.get_by_text("nothing was added to the story")).to_be_visible()
    app.go("Runs")
    app.click("Add to story")
    app.go("Present")
    expect(page.locator(".dots button")).to_have_count(5 + 2)  # the draft's, and these
    expect(page.locator(".headline")).to_have_text("driving")
    expect(page.locator(".figure")).to_contain_text("Progress5")  # progress: (8 + 6 + 4 + 2) / 4
    page.keyboard.press("ArrowLeft")
    # The fit was not accepted, and the desk's reward pays the fast policy most.
    expect(page.locator(".words")).to_contain_text("fitted to this order: Slow > Fast.")
    expect(page.locator(".words")).to_contain_text("Paid most now: Slow")
    expect(page.get_by_role("combobox", name="Run")).to_have_value("driving")

    app.choose("Run", "Sample: Options")
    app.choose("Story", "On driving: ")
    expect(page.get_by_text("This story was made on driving.")).to_be_visible()
    expect(page.locator(".deck, [data-testid=stAlert]")).to_have_count(0)
    app.click("Open driving")
    page.locator(".dots button").nth(5).click()
    expect(page.locator(".words")).to_contain_text("Paid most now: Slow")


def test_verdicts_an_order_and_a_story_survive_a_reload_and_a_restart(page, run, tmp_path):
    with serving(home=tmp_path / "home") as address:
        app = App(page, address)
        visit(app, "fit", "Which should be paid most?", run=run, to="policies")
        app.click("Order by arrived")
        page.get_by_text("Pairs that I judge").click()
        expect(page.locator(".duel h3")).to_have_count(2)
        episodes = [title.split()[2] for title in page.locator(".duel h3").all_inner_texts()]
        app.click("Add to story")
        app.click("A is better")
        app.go("Present")
        expect(page.locator(".slide .episode h4")).to_contain_text([f"Episode {name}" for name in episodes])
        page.get_by_text("Edit story").click()
        fill(page, "Caption", "It has {retrun}")
        expect(page.get_by_test_id("stAlert")).to_contain_text("Did you mean 'return'?")
        page.reload()
        expect(page.locator(".words")).to_have_text("It has {retrun}")
    with serving(home=tmp_path / "home") as address:
        app = App(page, address)
        page.goto(address)
        expect(page.locator(".words")).to_have_text("It has {retrun}")
        expect(page.get_by_test_id("stAlert")).to_contain_text("Did you mean 'return'?")
        app.go("Fit")
        expect(page.get_by_text("1 pair judged")).to_be_visible()
        app.click("Start over")
        expect(page.get_by_text("0 pairs judged")).to_be_visible()
        app.click("Undo")
        expect(page.get_by_text("1 pair judged")).to_be_visible()
        assert (app.params["place1"], app.params["place2"]) == (["slow"], ["fast"])
    assert len(list((tmp_path / "home").rglob("stories/*.toml"))) == 1


def test_a_report_of_a_mapped_and_edited_log_has_a_command_for_its_numbers(
    app, browser, write, scored, tmp_path, monkeypatch
):
    """The log paid 6 in two steps and 7 in one. The fine is on each step."""
    log = write("it's a log.csv", "trial,rew_pace,paid\na,2,2\na,3,4\nb,4,7\n")
    edits = {"define": '["terms","a fine",{"formula":"1","weight":-10}]', "audit": '{"ignore":[{"rule":"dead-term"}]}'}
    visit(app, "present", "What is rewarded?", run=log, read=["episode=trial", "reward=paid"], **edits)
    monkeypatch.chdir(tmp_path)
    download(app.page, "Report", "Download the report").rename("report.html")
    with browser.new_page() as page:
        page.goto((tmp_path / "report.html").as_uri())
        mixer = page.locator("#mixer")
        mixer.locator('[data-knob="a fine"] .number').fill("-20")
        page.keyboard.press("Enter")
        expect(mixer.locator(".settings code")).to_contain_text("'a fine=-20'")
        with page.expect_download() as saved:
            mixer.get_by_role("link", name="Download the spec").click()
        saved.value.save_as(saved.value.suggested_filename)
        program, command, *words = shlex.split(mixer.locator(".settings code").inner_text())
        shown = mixer.locator(".desk").evaluate(
            "async it => (await new Promise(requestAnimationFrame), [...it.view.returns])"
        )
    assert (program, command) == ("rewards", "score")
    assert [it["return"] for it in scored(*words)["episodes"]] == pytest.approx(shown) == [6 - 40, 7 - 20]


def test_a_link_to_a_story_of_the_first_release_opens_and_its_copy_is_edited(app, server_home):
    folder = server_home / ("0" * 20)
    folder.mkdir(parents=True)
    shutil.copy(RELEASED / "story-1.toml", folder / "story.toml")
    visit(app, "present", "is paid most", run=RELEASED / "run-1", story=f"stored:{folder.name}/story.toml", edit=1)
    app.page.locator("[class*=st-key-scene_remove_0--] button").first.click()
    expect(app.page.locator(".headline")).to_have_text("Too fast")
    app.page.keyboard.press("Control+z")
    expect(app.page.locator(".dots button")).to_have_count(2)
    visit(app, "present", "doesn't say which run", run="trading", story=f"stored:{folder.name}/story.toml")
    expect(app.page.locator(".deck, [data-testid=stAlert]")).to_have_count(0)
