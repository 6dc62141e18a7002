"""The trading reward's reference values, all worked by hand."""

import json

import pytest

from rewards import Spec, load, score
from rewards.core.scoring.online import OnlineReward
from rewards.domains.trading.ledger import QUIET, Ledger, sharpe

FIXED, WRITTEN = "trading", "trading-as-written"
THREE = [(10, 0.50, 0.75), (5, 0.60, 0.40), (8, 0.55, 0.80)]


@pytest.fixture
def trades(write):
    def scores(rows, preset=FIXED, mute=()):
        listed = [dict(zip(("qty", "entry_premium", "exit_premium"), row, strict=True)) for row in rows]
        path = write("trades.json", json.dumps({"initial_capital": 10_000, "trades": listed}))
        return score(load(path), Spec.load(preset), mute=mute)

    return scores


def pay(preset=FIXED, *, last=False, **signals):
    return OnlineReward(Spec.load(preset)).pay({**QUIET, **Ledger(10_000).mark(), **signals}, last=last)


@pytest.mark.parametrize(
    ("preset", "exits", "drawdown", "four_part", "total"),
    [(WRITTEN, [0.7, -0.9, 0.5], 0, 0.537459, 0.897459), (FIXED, [0.7, -0.7, 0.5], -0.004878, 0.532581, 1.092581)],
)
def test_the_three_trade_example(trades, preset, exits, drawdown, four_part, total):
    scores = trades(THREE, preset)
    terms, buckets, facts = scores.terms.iloc[0], scores.buckets.iloc[0], scores.run.episodes.iloc[0]
    assert (facts["profit"], terms["pnl"], terms["entry"]) == pytest.approx((350, 0.35, 0.06))
    assert scores.steps("0")["exit"].tolist() == pytest.approx([0, exits[0], 0, exits[1], 0, exits[2], 0])
    assert (facts["sharpe"], facts["win_rate"]) == pytest.approx((0.541257, 2 / 3), abs=1e-6)
    assert terms["drawdown"] == pytest.approx(drawdown, abs=1e-6)
    assert buckets["performance"] + buckets["risk"] == pytest.approx(four_part, abs=1e-6)
    assert scores.returns.iloc[0] == pytest.approx(total, abs=1e-6)


def test_muting_gives_the_plain_formula_or_the_tiers_alone(trades):
    assert trades(THREE, mute=["actions", "tiers"]).returns.iloc[0] == pytest.approx(0.532581, abs=1e-6)
    assert trades(THREE, mute=["actions", "performance", "risk"]).returns.iloc[0] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("pnl_pct", "fixed", "written"),
    [
        *[(gain, value, value) for gain, value in [(2, 2), (1, 1.2), (0.7, 1), (0.5, 0.7), (0.3, 0.5), (0.2, 0.3)]],
        *[(0.19, 0, 0), (0, 0, 0), (-0.01, -0.2, -0.2), (-0.15, -0.9, -0.9)],
        *[(-0.2, -0.4, -0.9), (-0.3, -0.7, -0.9), (-0.4, -1, -0.9), (-1, -1, -0.9)],
    ],
)
def test_tiers(pnl_pct, fixed, written):
    assert pay(FIXED, exited=True, pnl_pct=pnl_pct).reward == fixed
    assert pay(WRITTEN, exited=True, pnl_pct=pnl_pct).reward == written


def test_both_presets_name_their_rows_alike():
    gains = [f"gain_{percent}" for percent in (200, 100, 70, 50, 30, 20)]
    ids = {preset: [row.id for row in Spec.load(preset).rows("pnl_tier")] for preset in (FIXED, WRITTEN)}
    assert ids[FIXED] == [*gains, "loss_40", "loss_30", "loss_20", "loss_15", "loss_any"]
    assert ids[WRITTEN] == [*gains, "loss_15", "loss_40", "loss_30", "loss_20", "loss_any"]


@pytest.mark.parametrize("preset", [FIXED, WRITTEN])
def test_a_threshold_is_met_despite_floating_point(trades, preset):
    assert trades([(5, 0.60, 0.72)], preset).terms["exit"].iloc[0] == 0.3
    assert trades([(7, 0.40, 0.34)], preset).terms["exit"].iloc[0] == -0.9
    assert pay(preset, exited=True, pnl_pct=0.19999999999999982).reward == 0.3
    assert pay(preset, exited=True, pnl_pct=-0.1499999999999999).reward == -0.9


@pytest.mark.parametrize(
    ("event", "reward"),
    [("entered", 0.02), ("invalid_entry", -0.01), ("invalid_exit", -0.01), ("invalid_trim", -0.02), ("held", 0)],
)
def test_actions(event, reward):
    assert pay(**{event: True}).buckets == {"actions": reward, "tiers": 0, "performance": 0, "risk": 0}


def test_a_trim_pays_its_share_of_the_tier():
    assert pay(trimmed=0.5, pnl_pct=0.3).reward == pytest.approx(0.25)
    assert pay(trimmed=0.7, pnl_pct=0.3).reward == pytest.approx(0.35)


def test_sharpe():
    assert sharpe([0.50, -0.20, 0.30, 0.10, -0.15, 0.40]) == pytest.approx(0.596965, abs=1e-6)
    assert sharpe([0.1, 0.101]) == pytest.approx(201)
    assert sharpe([]) == sharpe([0.3]) == sharpe([0.1, 0.1, 0.1]) == 0


def test_sharpe_is_capped_only_in_the_default_preset(trades):
    twins = [(1, 10, 11), (1, 10, 11.01)]
    assert trades(twins, WRITTEN).terms["sharpe"].iloc[0] == pytest.approx(20.1)
    assert trades(twins, FIXED).terms["sharpe"].iloc[0] == pytest.approx(0.5)
    for preset in (FIXED, WRITTEN):
        assert trades([(1, 1, 1.1), (1, 3, 3.3), (1, 7, 7.7)], preset).terms["sharpe"].iloc[0] == 0


def test_seven_wins_in_ten(trades):
    assert trades([(1, 1, 1.1)] * 7 + [(1, 1, 0.9), (1, 1, 0.9), (1, 1, 1)]).terms["win_rate"].iloc[0] == pytest.approx(
        0.14
    )


def test_drawdown_costs_or_as_written_pays():
    ledger = Ledger(10_000)
    ledger.mark(2_000)
    account = ledger.mark(-1_000)
    assert (account["equity"], account["drawdown"]) == (9_000, 0.25)
    assert pay(FIXED, last=True, **account).reward == -0.125
    assert pay(WRITTEN, last=True, **account).reward == 0.125


def test_as_written_the_last_steps_own_terms_are_dropped():
    closing = {"exited": True, "pnl_pct": 0.5, "invalid_entry": True, "profit": 100, "last": True}
    assert pay(FIXED, **closing).reward == pytest.approx(0.7 - 0.01 + 0.1)
    assert pay(WRITTEN, **closing).reward == pytest.approx(0.1)
