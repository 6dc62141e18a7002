"""The page follows the file that --code names."""

import pytest
from playwright.sync_api import expect

from scripts.browser import serving
from tests.browser.driver import App
from tests.code_file import CODE, LOG, RAISES


@pytest.fixture(scope="module")
def served(tmp_path_factory, server_home):
    folder = tmp_path_factory.mktemp("code")
    (folder / "log.csv").write_text(LOG)
    (folder / "walk.py").write_text(CODE)
    with serving(str(folder / "log.csv"), "--code", str(folder / "walk.py"), home=server_home) as address:
        yield address, folder / "walk.py"


@pytest.fixture
def opened(page, served):
    address, file = served
    file.write_text(CODE)
    app = App(page, address)
    app.open()
    return app, file


def test_a_save_reaches_the_page_and_an_open_dialog_without_a_click(opened):
    app, file = opened
    toolbar = app.page.locator(".st-key-toolbar")
    assert app.returns == [3, -5]
    expect(toolbar).to_contain_text("Matches the logged reward")
    app.type("effort", -2)
    expect(toolbar).to_contain_text("off the log")
    file.write_text(CODE.replace("3.0", "4.0"))
    expect(app.knob("pace.limit").locator(".number")).to_have_value("4")
    assert app.returns == [2 * 5 - 2 * 5, 2 * 2 - 2 * 9]

    app.type("pace.limit", 1)
    app.click("Edit")
    name = app.page.get_by_role("dialog").get_by_label("Name", exact=True)
    name.fill("unfinished")
    name.blur()  # as going over to the code's editor does
    app.settle()
    file.write_text(CODE.replace(", limit=3.0", "").replace(", limit)", ", 9)"))
    expect(app.page.locator(".st-key-messages")).to_contain_text("pace.limit=1.0")
    app.settle()
    expect(name).to_have_value("unfinished")
    assert app.returns == [2 * 5 - 2 * 5, 2 * 2 - 2 * 9]


def test_a_save_has_a_before_and_after_that_outlasts_a_reload(opened):
    app, file = opened
    toolbar = app.page.locator(".st-key-toolbar")
    file.write_text(CODE.replace("torque**2", "-(torque**2)"))
    for _ in ("as it is saved", "after a reload"):
        expect(toolbar).to_contain_text("1 changed")
        app.settle()
        assert app.returns == [8 + 5, 4 + 9]
        expect(toolbar.get_by_role("button", name="Reset").first).to_be_disabled()
        app.page.reload()
    app.click("Pin")
    expect(toolbar).to_contain_text("0 changed")


def test_an_exception_is_shown_costs_no_edit_and_goes_with_the_next_save(opened):
    app, file = opened
    alert = app.page.get_by_test_id("stAlert")
    app.type("pace", 3)
    file.write_text(RAISES)
    for _ in ("as it is saved", "after a reload"):
        expect(alert).to_contain_text("line 12")
        expect(alert).to_contain_text("effort() failed on episode 1")
        assert (app.value("pace"), app.returns) == (3, [12 - 5, 6 - 9])
        app.page.reload()
    expect(alert).to_be_visible()
    file.write_text(CODE.replace("torque**2", "torque"))
    expect(alert).to_have_count(0)
    app.settle()
    assert app.returns == [12 - 3, 6 - 3]
    for title in ("Audit", "Present"):
        app.go(title)
        expect(alert).to_have_count(0)
