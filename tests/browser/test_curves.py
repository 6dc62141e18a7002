from playwright.sync_api import expect

from tests.io.curves.helpers import FILES


def test_a_slider_weighs_training_and_evaluation_again(app):
    app.open("runs", run=FILES / "wandb")
    app.page.get_by_role("link", name="Tune", exact=True).click()
    expect(app.page.locator(".curves .apart-line")).to_have_count(1)
    expect(app.page.get_by_role("button", name="Audit: limited")).to_be_visible()
    app.type("control", "0")
    expect(app.page.get_by_text("Its last iteration gets 26.00, against 23.50 at the baseline.")).to_be_visible()
    assert app.view("v.charts.at(-1).totalLines.map(it => [...it.values])") == [[1, 2, 5, 10, 17, 26], [12, 20]]
    expect(app.page.locator(".curves .axis-title").first).to_have_text("Global step")
    app.go("Breakdown")
    expect(app.page.get_by_text("What did each term pay over training?")).to_be_visible()
