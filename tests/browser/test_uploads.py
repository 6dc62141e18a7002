"""Folders and archives through the real upload widget."""

import shutil

import pytest
from playwright.sync_api import expect


@pytest.fixture
def sweep(tmp_path):
    for name, paid in (("a", 1), ("b", 2)):
        (tmp_path / "sweep" / name).mkdir(parents=True)
        (tmp_path / "sweep" / name / "log.csv").write_text(f"reward_a,reward_b,reward\n{paid + 3},-3,{paid}\n")
    (tmp_path / "sweep" / "notes.md").write_text("Two seeds.")
    return tmp_path / "sweep"


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_sweep_as_an_archive_or_as_a_folder(app, sweep, as_folder):
    app.open("runs")
    if as_folder:
        app.page.get_by_text("A whole folder").click()
        expect(app.page.get_by_text("Or upload a folder")).to_be_visible()
    upload = sweep if as_folder else shutil.make_archive(str(sweep), "gztar", sweep)
    app.page.locator("input[type=file]").first.set_input_files(upload)
    expect(app.page.get_by_text("Left out, as no log: notes.md.")).to_be_visible()
    app.click("Tune this run")
    assert app.returns == [1, 2]


def test_a_spec_goes_on_the_open_run_until_it_is_undone(app, write):
    log = write("log.csv", "episode,speed,reward\n0,1,5\n1,2,7\n")
    app.open("runs", run=str(log))
    spec = write("pace.toml", 'terms.pace.formula = "3 * speed"')
    app.page.locator('[class*="st-key-open_upload"] input[type=file]').set_input_files(spec)
    expect(app.knob("pace")).to_be_visible()
    assert app.returns == [3, 6]
    app.click("Undo")
    assert app.returns == [5, 7]
