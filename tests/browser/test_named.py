"""Named rewards and the toolbar's dialogs. Returns are worked out by hand from the small logs."""

import pytest
from playwright.sync_api import expect

from scripts.browser import serving
from tests.browser.driver import App
from tests.ui.test_named_rewards import LOG, PACE, files_in

TIERED = """params.limit = 3
tiers.grade.rows = [{ id = "fast", op = ">=", threshold = 4, value = 1 }]
terms.over.formula = "max(0, reward_forward - limit)"
terms.graded.formula = "grade(reward_forward)"
"""


@pytest.fixture
def in_project(page, write, tmp_path):
    with serving(str(write("log.csv", LOG)), "--project", str(tmp_path / "project")) as address:
        yield App(page, address)


def row(app, name):
    rows = app.page.locator(".st-key-named_rows > *")
    return rows.filter(has=app.page.get_by_text(name, exact=True))


def press(app, place, name):
    app.page.wait_for_timeout(400)  # or it could be taken for half of a double click
    place.get_by_role("button", name=name, exact=True).click()
    app.settle()


def test_a_reward_is_saved_followed_on_disk_renamed_and_deleted(in_project, tmp_path):
    app, page, project = in_project, in_project.page, tmp_path / "project"
    toolbar, messages = page.locator(".st-key-toolbar"), page.locator(".st-key-messages")
    app.open()
    app.type("reward_ctrl", 2)
    expect(toolbar.get_by_role("button", name="Save unsaved", exact=True)).to_be_visible()
    app.click("Save")
    page.get_by_role("textbox", name="Name").fill("a/b *c*")
    page.keyboard.press("Enter")
    expect(page.get_by_role("combobox", name="Reward")).to_have_value("a/b *c*")
    expect(toolbar).not_to_contain_text("unsaved")
    assert files_in(project) == ["a_b _c_.toml"]

    app.click("Pin")
    page.reload()
    expect(toolbar).to_contain_text("from a/b *c*")
    app.knob("reward_ctrl").wait_for()  # the toolbar comes before the mixer
    app.settle()
    app.click("Original")
    assert app.returns == [3.5, 6.75]

    file = project / "pace.toml"
    file.write_text(PACE)
    expect(page.get_by_text("pace.toml was added on disk")).to_be_visible()
    app.settle()
    app.choose("Reward", "pace")
    app.type("pace", 3)
    app.choose("Reward", "Inferred")
    app.choose("Reward", "pace (unsaved)")
    expect(page.get_by_role("combobox", name="Reward")).to_have_value("pace")
    file.write_text("terms = [")
    expect(messages).to_contain_text("can't be used as it stands")
    file.write_text(PACE.replace("weight  = 1", "weight  = 4"))
    expect(app.knob("effort").locator(".number")).to_have_value("4")
    app.settle()
    assert app.returns == [15 - 6, 27 - 9]
    file.unlink()
    expect(messages).to_contain_text("has been removed")
    app.settle()
    app.click("Save")
    app.click("Save to pace")
    expect(page.get_by_text("has been removed")).to_have_count(0)
    assert file.read_text() == PACE.replace("weight  = 1", "weight  = 4").replace("= 2 ", "= 3.0 ")

    app.click("Save")
    app.click("All named rewards")
    dialog = page.get_by_role("dialog", name="Named rewards")
    row(app, "pace").get_by_role("button", name="Duplicate").dblclick()
    press(app, row(app, "pace copy"), "Rename")
    dialog.get_by_role("textbox", name="New name").fill("PACE")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("already a reward called 'pace'")
    dialog.get_by_role("textbox", name="New name").fill("brisk")
    press(app, dialog, "Save the name")
    press(app, row(app, "pace"), "Delete")
    press(app, dialog, "Yes, delete")
    expect(row(app, "pace")).to_have_count(0)
    assert files_in(project) == ["a_b _c_.toml", "brisk.toml"]
    press(app, row(app, "brisk"), "As baseline")
    expect(toolbar).to_contain_text("from brisk")
    app.settle()
    assert app.returns == [3.5, 6.75]


def test_an_uploaded_spec_brings_its_mapping_and_edit_says_what_is_in_the_way(app, write):
    page = app.page
    app.open(run=write("log.csv", LOG))
    app.click("Export")
    page.locator("input[type=file]").set_input_files(write("t.toml", TIERED + 'read."unit.reward_forward" = 2\n'))
    expect(app.knob("over")).to_have_count(1)
    app.settle()
    assert app.returns == [(0 + 5) + 1, (9 + 3) + 2]  # forward is read as 2 and 8, then 12 and 6
    page.keyboard.press("Escape")

    app.click("Edit")
    dialog = page.get_by_role("dialog", name="Edit the reward")
    dialog.get_by_text("Parameter", exact=True).click()
    app.settle()
    app.choose("Which", "limit")
    app.click("Remove this parameter")
    expect(dialog).to_contain_text("it is used by the term 'over'")
    dialog.get_by_role("spinbutton", name="Value").fill("8")
    app.click("Apply")
    expect(dialog).to_have_count(0)
    assert app.returns == [0 + 1, 4 + 2]

    app.click("Edit")
    dialog.get_by_text("Tier table", exact=True).click()
    app.settle()
    app.choose("Which", "grade")
    table = dialog.get_by_test_id("stDataFrame").first
    table.click(position={"x": table.bounding_box()["width"] - 40, "y": 52})
    page.wait_for_timeout(200)
    page.keyboard.press("Delete")
    expect(dialog).to_contain_text("Row 1, 'fast', has nothing under Value")

    app.open(run=app.params["run"], read="unit.reward_forward=1", spec=app.params["spec"])
    assert app.returns == [1 + 1, 3 + 1]
    app.click("Read it that way")
    assert app.returns == [5 + 1, 12 + 2]


def test_export_keeps_a_typed_weight(app, write):
    app.open(run=write("log.csv", LOG), set="reward_ctrl=0.2")
    dialog = app.page.get_by_role("dialog", name="Export to a trainer")
    app.click("Export")
    app.click("To a trainer")
    dialog.get_by_role("spinbutton").fill("0.5")
    app.page.keyboard.press("Enter")
    expect(dialog).to_contain_text("ctrl_cost_weight=0.1,")
    app.page.reload()
    app.click("Export")
    app.click("To a trainer")
    expect(dialog).to_contain_text("ctrl_cost_weight=0.1,")


def test_the_fullest_toolbar_is_one_row_and_stays_from_page_to_page(app):
    app.open(run="grid")
    for width in (1440, 1366):
        app.page.set_viewport_size({"width": width, "height": 700})
        toolbar = app.page.locator(".st-key-toolbar")
        assert toolbar.bounding_box()["height"] < 50
        last = toolbar.get_by_role("button", name="Export").bounding_box()
        assert last["x"] + last["width"] <= width
    kept = [toolbar.get_by_role("combobox", name="Run"), toolbar.get_by_role("button", name="Edit").first]
    kept = [locator.element_handle() for locator in kept]
    app.go("Train")
    assert [element.evaluate("it => it.isConnected") for element in kept] == [True, True]
