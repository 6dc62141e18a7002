from playwright.sync_api import expect

from tests.search.runs import completions


def test_a_filter_from_its_box_to_a_penalty(app, page, tmp_path):
    completions().save(tmp_path / "texts")
    bar, box = page.locator(".st-key-search_bar"), page.get_by_label("Filter episodes")

    def search(text):
        box.fill(text)
        box.press("Enter")
        app.settle()

    app.open(run=tmp_path / "texts")
    search("corect == 0")
    expect(bar).to_contain_text("no signal 'corect'. Did you mean 'correct'?")

    search("I cannot")
    expect(bar).to_contain_text("3 of 6 episodes")
    expect(bar).to_contain_text("Mean return 1.00 against 3.00")
    expect(bar.locator("mark")).to_have_text(["I cannot", "I CANNOT", "i cannot"])
    expect(bar).to_contain_text("i cannot <b>")
    expect(bar.locator(".js-plotly-plot .point").first).to_be_visible()
    assert (app.params["where"], app.returns) == (["I cannot"], [0, 0, 3])

    app.click("Add as a penalty")
    expect(bar).to_contain_text("Mean return 0 against 3.00")
    assert app.returns == [-1, -1, 2]
    app.click("Undo")
    assert app.returns == [0, 0, 3]

    app.open()  # the start address has the saved filter
    expect(box).to_have_value("I cannot")
    bar.get_by_role("button", name="Replay").first.click()
    page.wait_for_url("**/replay?*episode=e*")
    expect(bar).to_contain_text("3 of 6 episodes")
    app.click("Clear")
    expect(bar).to_have_count(0)
    assert "where" not in app.params
