"""Whether a trade is long or short is read, asked or noted."""

import pytest

from rewards import RewardError, load

TRADES = "symbol,{},entry_price,exit_price,qty\nA,Sell,100,90,10\nB,Buy,50,55,10\n"


def profit(run):
    return run.steps["profit"][-1].as_py()


def assumed(run):
    return " ".join(note.text for note in run.coded_notes if note.code == "side-assumed")


@pytest.mark.parametrize("name", ["Buy/Sell", "Entry Side", "L/S"])
def test_the_usual_names_of_a_side(write, name):
    run = load(write("trades.csv", TRADES.format(name)))
    assert (profit(run), assumed(run)) == (100 + 50, "")


def test_a_side_under_another_name_is_asked_about(write):
    path = write("trades.csv", TRADES.format("Richtung"))
    with pytest.raises(RewardError, match=r"side=Richtung or --read side=none"):
        load(path)
    assert profit(load(path, {"side": "Richtung"})) == 100 + 50
    assert profit(load(path, {"side": "none"})) == -100 + 50
    with pytest.raises(RewardError, match="not every cell of 'symbol'"):
        load(path, {"side": "symbol"})


@pytest.mark.parametrize(
    ("times", "cells"),
    [
        ("", ""),
        (",buy_date", ",2025-01-02"),
        (",buy_date,sell_date", ",2025-01-02,2025-01-02"),
    ],
)
def test_a_buy_and_a_sale_in_no_known_order_are_noted(write, times, cells):
    run = load(write("trades.csv", f"buy_price,sell_price,qty,pnl{times}\n80,100,1,20{cells}\n"))
    assert "Taken as long" in assumed(run)
    assert max(filter(None, run.steps["pnl_pct"].to_pylist())) == pytest.approx(20 / 80)


def test_a_side_settles_the_order_of_a_buy_and_a_sale(write):
    run = load(write("trades.csv", "buy_price,sell_price,qty,pnl,how\n80,100,1,20,short\n"), {"side": "how"})
    assert not assumed(run)
    assert max(filter(None, run.steps["pnl_pct"].to_pylist())) == pytest.approx(20 / 100)
