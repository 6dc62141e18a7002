import pytest
from playwright.sync_api import expect
from scipy import stats

import rewards
from rewards.analysis.audit.engine import rule_titles


def open_audit(app, **params):
    query = "&".join(f"{key}={value}" for key, value in params.items())
    app.page.goto(f"{app.address}/audit?{query}")
    app.page.get_by_text("rules found nothing").wait_for()
    app.settle()


def card(page, rule):
    return page.locator('[class*="st-key-finding_"]').filter(has_text=rule_titles()[rule]).first


def test_the_count_follows_the_sliders_and_leads_to_the_page(app, page):
    app.open(run="trading")
    expect(page.get_by_role("button", name="Audit: 3")).to_be_visible()
    app.type("drawdown", 0.5)
    page.get_by_role("button", name="Audit: 4").click()
    expect(page.get_by_text("This reward has 1 error and 3 warnings")).to_be_visible()
    expect(card(page, "wrong-sign")).to_contain_text("“Drawdown” is declared a penalty")


def test_a_fix_applies_and_is_taken_back(app, page):
    open_audit(app, run="trading", spec="trading-as-written")
    card(page, "shadowed-tier").get_by_role("button", name="Apply fix").click()
    expect(page.get_by_text("This reward has 1 error and")).to_be_visible()
    app.settle()
    assert "loss_40:<=,loss_30:<=,loss_20:<=,loss_15:<=" in app.params["rows"][0]
    app.click("Take it back")
    expect(page.get_by_text("This reward has 4 errors and 2 warnings")).to_be_visible()
    assert "rows" not in app.params


def test_evidence_opens_the_replay_at_its_step(app, page):
    open_audit(app, run="trading")
    card(page, "farming-loop").get_by_role("button", name="Episode 145, step 358").click()
    page.locator(".timeline .cursor").wait_for(state="attached")
    app.settle()
    assert (app.params["episode"], app.view("v.steps[v.transport.step]")) == (["145"], 358)


def test_silencing_needs_a_reason_and_expectations_are_checked(app, page):
    open_audit(app, run="text")
    app.click("Silence")
    app.click("Silence it")
    expect(page.get_by_role("dialog").get_by_text("Say why the finding may be ignored")).to_be_visible()
    page.get_by_label("Why is this acceptable?").fill("a *known* bad prompt")
    app.click("Silence it")
    expect(page.get_by_text("This reward has 1 finding silenced, and no others")).to_be_visible()
    expect(page.get_by_text("“a *known* bad prompt”")).to_be_visible()
    line = page.get_by_role("textbox", name="Expectation")
    line.fill("faithful")
    app.click("Expect it")
    expect(page.get_by_test_id("stForm").filter(has=line).get_by_role("alert")).to_be_visible()
    expect(line).to_have_value("faithful")
    line.fill("faithful > copy")
    app.click("Expect it")
    expect(line).to_have_value("")
    expect(card(page, "broken-expectation")).to_contain_text("copy gets 2.11 and faithful 1.80")
    app.click("Restore")
    expect(page.get_by_text("This reward has 1 error and 1 warning")).to_be_visible()


def test_tune_draws_python_s_intervals_and_says_what_ties_allow(app, page):
    app.open(run="trading", set="trim=0.15", outcome="exited")
    scores = rewards.score(run := rewards.load("trading"), run.spec.set({"trim": 0.15}))
    paid = scores.returns[run.episodes["policy"] == "trim_farmer"]
    low, high = stats.ttest_1samp(paid, 0).confidence_interval()
    bars = app.view("v.charts.flatMap(chart => chart.rivals ? chart.rows : []).map(bar => [bar.name, bar.margin])")
    assert dict(bars)["Trim farmer"] == pytest.approx((high - low) / 2)
    expect(page.locator(".paid .finding")).to_contain_text("may be chance")
    expect(page.locator(".goal .finding")).to_contain_text("(ties allow 0.")
