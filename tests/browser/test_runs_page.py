"""The Runs page keeps a user's runs, mappings and jobs."""

import re
import sys

from playwright.sync_api import expect

from scripts.browser import VIEWPORT, serving
from tests.browser.driver import App

# It needs a mapping: four trials, which are paid a + b.
TRIALS = "trial,pay,a,b\nw,3,1,2\nw,5,4,1\nx,9,2,7\nx,4,3,1\ny,2,1,1\ny,7,5,2\nz,6,2,4\nz,1,1,0\n"
LOG = "episode,reward_a,reward_b,reward\n0,1,2,3\n0,2,1,3\n1,4,1,5\n1,0,1,1\n"
NO_REWARD = "episode,speed\n0,1\n0,2\n1,4\n"
# A server that acts as a shared one, though only this machine can reach it. Its jobs end only when they may.
SHARED = """
import runpy, time
from rewards.workspace import library
from rewards.workspace.hosting import server, data_folder

def store_when_allowed(name, run, store_run=data_folder.store_run):
    while not (data_folder.home() / "may end").exists():
        time.sleep(0.05)
    return store_run(name, run)

server.is_loopback, data_folder.store_run = lambda _: False, store_when_allowed
runpy.run_module("rewards", run_name="__main__")
"""


def upload(app, *files):
    uploader = app.page.get_by_test_id("stFileUploader").filter(has_text="one or more files")
    payloads = [{"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in files]
    uploader.locator("input").set_input_files(payloads)


def shows(app, title):
    expect(app.page.get_by_role("heading", name=title, exact=True)).to_be_visible()
    app.settle()


def row(app, title):
    return app.page.locator(".st-key-your_runs [class*=st-key-run-]").filter(has_text=title)


def setting(app, label, text):
    app.page.get_by_role("textbox", name=label).fill(text)
    app.page.keyboard.press("Enter")
    app.settle()


def delete(app, title):
    """Gives what the confirmation said."""
    row(app, title).get_by_role("button", name="Delete").click()
    dialog = app.page.get_by_role("dialog")
    expect(dialog).to_contain_text("can't be undone")
    said = dialog.inner_text()
    dialog.get_by_role("button", name="Delete").click()
    expect(row(app, title)).to_have_count(0)
    app.settle()
    return said


def untick_second_term(app):
    """The table is a canvas. It takes a click only where it has seen the pointer, once scrolling has ended."""
    table = app.page.get_by_test_id("stForm").get_by_test_id("stDataFrame")
    name, is_term = (table.get_by_test_id(f"glide-cell-{column}-1") for column in (0, 1))
    for _ in range(20):
        table.click(position={"x": 30, "y": 35 * 2 + 17}, delay=50)
        app.page.wait_for_timeout(500)
        if name.get_attribute("aria-selected") == "true":
            break
    app.page.keyboard.press("ArrowRight")
    expect(is_term).to_have_attribute("aria-selected", "true")
    app.page.keyboard.press("Space")
    app.page.wait_for_timeout(1000)  # the table waits for more edits


def simulate(app, episodes):
    app.page.get_by_role("tab", name="Simulate").click()
    app.page.get_by_role("spinbutton", name="Episodes").fill(str(episodes))
    app.page.get_by_role("button", name="Simulate", exact=True).dblclick()


def test_a_mapping_and_its_edits_stay_with_their_upload(app):
    page = app.page
    app.open("runs")
    upload(app, ("trials.csv", TRIALS))
    shows(app, "trials.csv")
    app.choose("Episode", "trial")
    app.choose("Reward", "pay")
    page.get_by_text("Reader settings").click()
    setting(app, "For the run on show", "rows=steps")  # the choices above are not sent yet, and stay
    app.click("Read again with this mapping")
    assert sorted(app.params["read"]) == ["episode=trial", "reward=pay", "rows=steps"]
    app.go("Tune")
    app.type("a", 2)
    assert app.returns == [13, 18, 15, 10]

    app.go("Runs")
    upload(app, ("log.csv", LOG))
    shows(app, "log.csv")
    assert "read" not in app.params
    row(app, "trials.csv").get_by_role("button", name="Show").click()
    shows(app, "trials.csv")
    page.get_by_text("Reader settings").click()
    setting(app, "For the run on show", "running=no")  # it is for the run on show, and not the last upload
    shows(app, "trials.csv")
    assert sorted(app.params["read"]) == ["episode=trial", "reward=pay", "running=no"]

    untick_second_term(app)
    app.click("Read again with this mapping")
    assert "terms=a" in app.params["read"]
    app.go("Tune")
    assert (app.value("a"), app.knob("b").count()) == (2, 0)
    app.click("Undo")
    assert app.returns == [13, 18, 15, 10]
    page.get_by_role("combobox", name="Run").click()
    expect(page.get_by_role("option", name="trials.csv")).to_have_count(1)


def test_each_upload_stands_alone_and_is_listed_until_it_is_deleted(app, server_home):
    page = app.page
    for number in range(2, 7):  # as release 22679c5 stored them
        (server_home / (str(number) * 20)).mkdir(exist_ok=True)
        (server_home / (str(number) * 20) / f"seed {number}.csv").write_text(LOG)
    app.open("runs")
    upload(app, ("broken.parquet", "PAR1..."))
    expect(page.get_by_test_id("stAlert").filter(has_text="broken.parquet")).to_be_visible()
    page.get_by_text("Reader settings").click()
    setting(app, "For the next file", "rows=steps")
    for number in range(2):
        upload(app, (f"seed {number}.csv", LOG))
        shows(app, f"seed {number}.csv")
        assert app.params.get("read") == (["rows=steps"] if number == 0 else None)
    upload(app, ("seed 1.csv", LOG), ("speeds.csv", NO_REWARD))
    shows(app, "2 files")
    expect(page.get_by_text("Not every file has a reward")).to_be_visible()
    expect(page.get_by_text("Matches the logged reward")).to_have_count(0)
    expect(row(app, re.compile(r"seed \d\.csv"))).to_have_count(7)
    expect(page.locator(".st-key-your_runs")).not_to_contain_text("broken.parquet")

    row(app, "2 files").first.get_by_role("button", name="Rename").click()
    page.get_by_role("dialog").get_by_role("textbox").fill("*Best* :red[pair]")
    page.keyboard.press("Enter")
    shows(app, re.compile(r"\*Best\* :.?red\[pair\]"))
    setting(app, "Search your runs", "best")
    expect(row(app, "")).to_have_count(1)
    assert "links to it will stop working" in delete(app, "Best")
    assert "2 files" not in app.params["run"][0]


def test_deleting_a_run_that_was_opened_by_its_path_names_the_work_and_leaves_the_file(app, write):
    file = write("by path.csv", LOG)
    app.open("runs", run=file, set="reward_a=2")
    said = delete(app, "by path.csv")
    assert "not touched" in said
    assert "edits to" in said
    assert file.read_text() == LOG


def test_on_a_shared_server_a_browser_has_its_own_runs_and_jobs_through_a_restart(page, browser, tmp_path):
    may_end = tmp_path / "data" / "may end"

    def shared_server():
        return serving(command=(sys.executable, "-c", SHARED), home=tmp_path / "data")

    with shared_server() as address, browser.new_context(viewport=VIEWPORT) as context:
        app, other = App(page, address), App(context.new_page(), address)
        for viewer in (app, other):
            viewer.open("runs")
            expect(row(viewer, "")).to_have_count(0)
            upload(viewer, ("log.csv", LOG))
            shows(viewer, "log.csv")
        delete(app, "log.csv")
        other.page.reload()
        shows(other, "log.csv")

        simulate(app, 7)
        expect(page.get_by_text("A simulation is under way")).to_be_visible()
        app.go("Train")
        may_end.touch()
        expect(page.get_by_text("The simulation has ended")).to_be_visible()
        app.click("See results")
        shows(app, "Trading, 7 episodes, seed 1")
        may_end.unlink()
        simulate(app, 14)
        expect(page.get_by_text("A simulation is under way")).to_be_visible()
        other.click("Refresh")
        expect(other.page.get_by_text(re.compile("simulation|7 episodes"))).to_have_count(0)
    with shared_server() as app.address:
        app.open("runs")
        expect(page.get_by_text("The simulation was cut short")).to_be_visible()
        expect(row(app, "")).to_have_count(1)
        shows(app, "Trading, 7 episodes, seed 1")
        app.click("Dismiss")
        expect(page.get_by_text("cut short")).to_have_count(0)
