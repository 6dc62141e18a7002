import csv

import pytest
from playwright.sync_api import expect

from rewards import score

THRESHOLD = "pnl_tier.gain_20.threshold"
BARS = "Object.fromEntries(v.cards.waterfall.shown.rows.map((it) => [it.label, it.bars[0].value]))"


def test_a_drag_moves_the_waterfall_and_the_buckets_before_its_release(app, sample):
    app.open("breakdown", of="policy", policy="momentum")
    is_momentum = sample.episodes["policy"] == "momentum"
    app.page.locator(f'details:has([data-knob="{THRESHOLD}"]) summary').click()
    knobs = {}
    for knob in ("discount", THRESHOLD, "exit"):  # two that need the steps, and a weight
        if knob != "exit":  # until its recipe has come, Python follows the drag
            with app.page.expect_request_finished(lambda request: "_recipe" in request.url):
                app.knob(knob).locator("[type=range]").hover()
        before, params = app.view(BARS), app.params
        app.press_slider(knob, to=0.3)
        expect(app.page.locator(".lagging")).to_have_count(0)
        knobs[knob] = app.value(knob)
        dragged = score(sample, sample.spec.set(knobs))
        bars = app.view(BARS)
        assert bars["Return"] == pytest.approx(dragged.returns[is_momentum].mean())
        assert bars["Return"] != pytest.approx(before["Return"])
        best_first = dragged.returns[is_momentum].sort_values(ascending=False, kind="stable").index
        columns = app.view("v.cards.across.shown.columns.map((it) => [...it])")
        assert columns == pytest.approx(dragged.buckets.loc[best_first].to_numpy(), abs=1e-9)
        assert app.params == params
        app.release()
        assert app.view(BARS) == pytest.approx(bars)

    app.page.locator(".across .plot").click(position={"x": 70, "y": 80})  # its first column
    app.page.locator(".timeline .cursor").wait_for(state="attached")
    app.settle()
    assert app.params["episode"] == [dragged.returns[is_momentum].idxmax()]


def test_a_link_with_filters_and_rivals_and_its_csv(app, sample):
    app.open("breakdown", of="policy", policy="momentum", only_regime="chop", a="momentum", b="random")
    chosen = sample.episodes.query("regime == 'chop'")
    logged = score(sample).logged[chosen.index]
    means = logged.groupby(chosen["policy"]).mean()
    assert app.view(BARS)["Return"] == pytest.approx(means["momentum"])
    expect(app.page.locator(".why")).to_contain_text(f"leads Random by {means['momentum'] - means['random']:.2f}")
    app.page.set_viewport_size({"width": 1366, "height": 650})
    for card in app.page.locator(".beside .card").all():  # a low window cuts no chart
        plot = card.locator(".plot").element_handle()
        app.page.wait_for_function("it => innerHeight === 650 && it.scrollHeight <= it.clientHeight", arg=plot)
    app.page.get_by_role("tab", name="Table").click()
    with app.page.expect_download() as download:
        app.click("Download CSV")
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert [float(row["return"]) for row in rows] == pytest.approx(sorted(logged, reverse=True))
    app.click("Replay episode")
    app.page.locator(".timeline .cursor").wait_for(state="attached")
    app.settle()
    assert app.params["episode"] == [logged.idxmax()]
