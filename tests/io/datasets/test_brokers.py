"""Trade lists that give prices, as brokers, charting tools and backtesters export them."""

import json

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, load, score
from tests.io.datasets.helpers import FILES, codes, note

EXPECTED = json.loads((FILES / "trades/expected.json").read_text())


@pytest.fixture
def opened(write):
    return lambda content, **read: load(write("trades.csv", content), read)


def exits(run, column):
    return run.steps.to_pandas().query("exited")[column].tolist()


def assert_results(run, pnl, returns):
    assert exits(run, "pnl") == pytest.approx(pnl)
    assert exits(run, "pnl_pct") == pytest.approx(returns)


# Ten shares from 100 to 125, and then five sold short at 200 and bought back at 240.
SPELLINGS = {
    "plain": "Entry Price,Exit Price,Quantity,PNL\n100,125,10,250\n200,240,5,-200\n",
    "one list": "Entry Price,Exit Price,Quantity,PNL\n100,[125.0],10,250\n200,240,5,-200\n",
    "fills": 'Entry Price,Exit Price,Quantity,PNL\n"[90, 110]",125,10,250\n200,"[np.float64(230), 260]",5,-200\n',
    "a Series": "Entry Price,Exit Price,Quantity,PNL\n"
    '"Ticker\nA    100.0\nName: 2025-01-02, dtype: float64",125,10,250\n'
    "200,240,5,-200\n",
    "short names": "entry_date,exit_date,entry,exit,qty\n"
    "2025-01-02,2025-01-03,100,125,10\n2025-01-06,2025-01-07,200,240,-5\n",
    "epoch times": "qty,buyPrice,sellPrice,pnl,boughtTimestamp,soldTimestamp\n"
    "10,100,125,250,1736950800000,1736961600000\n5,240,200,-200,1736990000000,1736980000000\n",
    "plain date": "Date,Initial Price,Lot,Exit Price,PNL,Exit Date\n"
    "2025-01-06,200,5,240,-200,2025-01-07\n2025-01-02,100,10,125,250,2025-01-03\n",
    "all lists": "Entry Price,Exit Price,Quantity,PNL\n[100],[125],10,250\n[200],[240],5,-200\n",
    "dollars": "Avg Entry Price,Avg Exit Price,Shares,P/L ($)\n"
    '$100.00,$125.00,10,$250.00\n$200.00,$240.00,5,"($200.00)"\n',
    "codes": "Open Price,Close Price,Qty,Realized P&L\n100 USD,125 USD,10,250 USD\n200 USD,240 USD,5,-200 USD\n",
    "commas": "Entry Price;Exit Price;Quantity;Profit/Loss\n100,00;[125];10;250,00\n200,00;240,00;5;-200,00\n",
    "no profit": "Side,Entry Price,Exit Price,Quantity\nBUY,100,125,10\nSell Short,200,240,5\n",
    "signed": "entry_price,exit_price,size\n100,125,10\n200,240,-5\n",
    "no quantity": "Entry,Exit,Net P&L USD\n100,125,250\n200,240,-200\n",
    "gains": "Date Acquired,Date Sold,Proceeds,Cost Basis,Gain/Loss\n"
    '1/13/2025,1/15/2025,800,"$1,000.00",(200.00)\n1/2/2025,1/3/2025,"$1,250.00","$1,000.00",250\n',
    "dates apart": "Entry Date,Entry Time,Exit Date,Exit Time,Entry Price,Exit Price,Qty,PnL\n"
    "2025-01-03,09:30,2025-01-03,09:45,200,240,5,-200\n2025-01-02,15:00,2025-01-03,9:10,100,125,10,250\n",
    "one date": "Date,Entry Time,Exit Time,Entry Price,Exit Price,Qty,PnL\n"
    "2025-01-03,09:30,09:45,200,240,5,-200\n2025-01-02,3:00 PM,3:10 PM,100,125,10,250\n",
    "Tradovate": "symbol,qty,buyPrice,sellPrice,pnl,boughtTimestamp,soldTimestamp\n"
    "A,10,100,125,$250.00,01/13/2025 09:31:05,01/13/2025 09:35:10\n"
    "A,5,240,200,$(200.00),01/13/2025 09:50:00,01/13/2025 09:45:00\n",
    "TradingView": "Trade #,Type,Signal,Date/Time,Price USD,Contracts,Profit USD,Profit %,Cum. Profit USD\n"
    "3,Exit Long,Open,,,1,,,\n3,Entry Long,L,2025-01-06 09:00,90,1,,,\n"
    "2,Exit Short,Stop,2025-01-05 09:00,240,5,-200,-20,50\n2,Entry Short,S,2025-01-04 09:00,200,5,-200,-20,50\n"
    "1,Exit Long,Close,2025-01-03 09:00,125,10,250,25,250\n1,Entry Long,L,2025-01-02 09:00,100,10,250,25,250\n",
    "newer TradingView": "Trade #,Type,Date and time,Signal,Price USDT,Position size (qty),Net P&L USDT,Net P&L %\n"
    "1,Exit long,2025-01-03 09:00,Close,125,10,250,25\n1,Entry long,2025-01-02 09:00,L,100,10,250,25\n"
    "2,Exit short,2025-01-05 09:00,Stop,240,5,-200,-20\n2,Entry short,2025-01-04 09:00,S,200,5,-200,-20\n"
    "3,Exit long,2025-01-07 09:00,Open,99,1,9,10\n3,Entry long,2025-01-06 09:00,L,90,1,9,10\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_two_trades(opened, spelling):
    run = opened(SPELLINGS[spelling])
    assert_results(run, [250, -200], [0.25, -0.2])
    assert exits(run, "is_short") == [False, spelling != "gains"]
    assert score(run).terms.loc["0", ["exit", "pnl"]].tolist() == pytest.approx([0.3 - 0.4, 10 * 50 / 10_000])
    assert ("prices-averaged" in codes(run)) == (spelling == "fills")
    assert ("multiplier-assumed" in codes(run)) == (spelling in ("no profit", "signed", "short names"))
    assert ("open-trades" in codes(run)) == ("TradingView" in spelling)


def test_vectorbt():
    run = load(FILES / "trades/vectorbt.csv")
    assert_results(run, EXPECTED["vectorbt"]["pnl"], EXPECTED["vectorbt"]["returns"])
    assert "1 trade" in note(run, "open-trades")


def test_each_of_vectorbts_columns_is_an_episode():
    trades = pd.read_csv(FILES / "trades/vectorbt.csv").assign(Column=["a", "b", "a", "b"])
    first, second, third = EXPECTED["vectorbt"]["pnl"]
    assert load(trades).episodes["profit"].to_dict() == pytest.approx({"a": first + third, "b": second})


def test_backtrader():
    run = load(FILES / "trades/backtrader.csv")
    assert run.episodes["profit"].tolist() == pytest.approx([EXPECTED["backtrader"]["profit"]])
    assert exits(run, "pnl_pct")[1] == pytest.approx(175.78 / (20 * 110))
    assert "--read pnl=pnl" in note(run, "column-assumed")
    assert exits(load(FILES / "trades/backtrader.csv", {"pnl": "pnl"}), "pnl") == [240, 180, -165]


METATRADER = """Ticket,Open Time,Type,Size,Item,Price,S / L,T / P,Close Time,Price,Commission,Taxes,Swap,Profit
1,2025.01.02 08:00:00,balance,Deposit,,,,,,,,,,5 000.00
2,2025.01.02 10:00:00,buy,0.10,eurusd,1.1000,0,0,2025.01.03 10:00:00,1.1050,-0.70,0,-0.30,50.00
3,2025.01.04 10:00:00,buy limit,0.10,eurusd,1.0900,0,0,2025.01.04 11:00:00,1.1000,cancelled,,,
4,2025.01.05 10:00:00,sell,0.20,eurusd,1.2500,0,0,2025.01.06 10:00:00,1.2600,-1.40,0,0.40,-200.00
Open Trades:,,,,,,,,,,,,,
5,2025.01.07 10:00:00,buy,0.10,eurusd,1.1000,0,0,,1.2000,0,0,0,1000.00
"""


@pytest.mark.parametrize("content", [METATRADER, METATRADER.replace("Open Time", "Time").replace("Close Time", "Time")])
def test_metatrader(opened, content):
    run = opened(content)
    assert_results(run, [49, -201], [49 / 11_000, -201 / 25_000])  # a lot is 100,000
    assert run.steps["capital"][0].as_py() == 5000
    assert "2 rows (balance, buy limit)" in note(run, "rows-left-out")
    assert exits(opened(content, fees="included"), "pnl") == [50, -200]


def test_the_profits_show_each_symbols_contract_size(opened):
    rows = "ES,2,5000,5010,995.70,4.30\nES,1,5000,4996,-202.15,2.15\nSPY 500C,3,2,3,300,0\nAAPL,100,50,49,-101,1\n"
    run = opened(f"Instrument,Qty,Entry price,Exit price,Profit,Commission\n{rows}")
    assert_results(run, [995.7, -202.15, 300, -101], [995.7 / 500_000, -202.15 / 250_000, 0.5, -101 / 5000])
    assert note(run, "contract-size").endswith("50 for ES, 100 for SPY 500C.")


def test_futures_with_a_fee_that_the_file_does_not_list(opened):
    rows = [f"9000,{price},1,{20 * (price - 9000) - 15}\n" for price in (8995, 8990, 8995, 8992, 9005, 8995)]
    run = opened("Entry Price,Exit Price,Quantity,PNL\n" + "".join(rows))
    assert exits(run, "pnl_pct")[0] == pytest.approx(-115 / (20 * 9000))
    assert note(run, "contract-size").endswith(": 20.")


def test_a_size_in_dollars_is_not_taken_for_coins(opened):
    run = opened("Entry Price,Exit Price,Position Size,PnL\n50000,51000,200,4\n50000,49500,200,-2\n")
    assert exits(run, "pnl_pct") == pytest.approx([0.02, -0.01])


@pytest.mark.parametrize(
    ("rows", "capital"),
    [("100,25,2025\n100,-10,2015", 2000), ("100,-10,2015\n100,25,2025", 2000), ("100,25,2025\n100,-10,2500", 10_000)],
)
def test_a_running_balance_gives_the_capital_if_the_profits_bear_it_out(opened, rows, capital):
    assert opened(f"cost,pnl,Balance After\n{rows}\n").steps["capital"][0].as_py() == capital


def test_times_without_dates_are_not_used(opened):
    run = opened("qty,buyPrice,sellPrice,pnl,boughtTimestamp,soldTimestamp\n10,100,125,250,2025-01-13 09:31,25:99\n")
    assert (exits(run, "pnl"), "no-times" in codes(run)) == ([250], True)


@pytest.mark.parametrize("seed", range(30))
def test_a_return_is_right_or_said_to_be_before_fees(seed):
    random = np.random.default_rng(seed)
    count, size = random.integers(3, 30), random.choice([1, 1, 2, 5, 20, 50, 100, 1000])
    entry = random.uniform(20, 200, count).round(2)
    exit_price = (entry * np.exp(random.normal(0, random.choice([0.005, 0.05, 0.3]), count))).round(2)
    quantity, sign = random.integers(1, 50, count), random.choice([-1, 1], count)
    stake = entry * quantity * size
    fees = [0 * stake, 0.001 * stake, 0.02 * quantity, 0 * stake + 1][seed % 4].round(2)
    pnl = (sign * (exit_price - entry) * quantity * size - fees).round(2)
    trades = pd.DataFrame({"Entry Price": entry, "Exit Price": exit_price, "Quantity": quantity, "PnL": pnl})
    run = load(trades.assign(Fees=fees) if random.random() < 0.3 else trades)
    before_fees = np.sign(pnl) * np.abs(exit_price / entry - 1)
    assert_results(run, pnl, before_fees if "stake-unknown" in codes(run) else pnl / stake)


def test_columns_of_unknown_names_can_be_chosen(opened):
    with pytest.raises(RewardError, match=r"Which column is the entry price.*entry_price=Paid"):
        opened("Paid,Delta,Exit Price,Qty,PnL\n100,0.2,125,10,250\n")
    run = opened(
        "Kauf,Verkauf,Anzahl,Gewinn\n100,125,10,249\n",
        entry_price="Kauf",
        exit_price="Verkauf",
        qty="Anzahl",
        pnl="Gewinn",
    )
    assert_results(run, [249], [0.249])


def test_options_after_fees_that_the_file_does_not_list(opened):
    run = opened("Entry Price,Exit Price,Contracts,PnL\n1.00,1.50,2,97.40\n2.00,1.20,1,-81.30\n")
    assert_results(run, [97.4, -81.3], [97.4 / 200, -81.3 / 200])


def test_profits_in_another_currency_give_the_change_in_price(opened):
    run = opened("Entry Price,Exit Price,Lots,PnL\n150,153,1,1960.78\n150,147,1,-2040.82\n160,156,1,2564.10\n")
    assert exits(run, "pnl_pct") == pytest.approx([0.02, -0.02, 0.025])
    assert "--read multiplier=" in note(run, "stake-unknown")


def test_contracts_without_a_profit_are_asked_about(opened):
    content = "Entry Price,Exit Price,Contracts\n1.0,1.5,2\n"
    with pytest.raises(RewardError, match=r"multiplier=1 \(shares or coins\) or --read multiplier=100"):
        opened(content)
    assert_results(run := opened(content, multiplier=100), [100], [0.5])
    assert "side-assumed" in codes(run)


def test_fees_come_off_only_when_that_is_known(opened):
    content = "Entry Price,Exit Price,Quantity,Fees,PnL\n100,125,10,-2,250\n"
    assert exits(run := opened(content), "pnl") == [250]
    assert "--read fees=subtract" in note(run, "before-fees")
    assert exits(opened(content, fees="subtract"), "pnl") == [248]
    assert exits(opened(content.replace(",250", ",")), "pnl") == [248]


def test_leverage_puts_the_return_on_the_margin(opened):
    assert_results(opened("Entry Price,Exit Price,Quantity,Leverage,PnL\n100,102,10,10x,20\n"), [20], [0.2])


def test_a_percentage_is_read_once_its_unit_is_given(opened):
    content = "pnl,pnl_pct\n5,25%\n-2,-10%\n"
    with pytest.raises(RewardError, match="--read pnl_pct=percent"):
        opened(content)
    assert_results(opened(content, pnl_pct="percent"), [5, -2], [0.25, -0.1])


def test_a_dirty_price_blocks_only_a_trade_that_needs_it(opened):
    content = "Entry Price,Exit Price,Quantity,PnL\n100,125,10,250\n200,see notes,5,-200\n"
    assert_results(run := opened(content), [250, -200], [0.25, -0.2])
    assert "trade 2 has 'see notes'" in note(run, "text-in-numbers")
    with pytest.raises(RewardError, match="trade 2 has 'see notes'"):
        opened(content.replace("-200", ""))


def test_an_episode_for_each_strategy(opened):
    run = opened("Strategy,Entry Price,Exit Price,Qty,PnL\na,10,12,1,2\nb,10,9,1,-1\na,10,13,1,3\n", policy="Strategy")
    assert run.episodes["profit"].to_dict() == {"a": 5, "b": -1}


def test_bars_of_prices_and_an_agents_steps_are_no_trades(opened):
    assert opened("episode,entry_price,pnl,reward_pnl\n0,100,1,0.1\n0,100,2,0.2\n").domain is None
    assert opened("date,open_price,close_price,volume\n1,10,11,500\n2,11,12,300\n").domain is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Side,Entry Price,Exit Price,Quantity\nVente,200,240,5\n", "not every cell of 'Side' says long or short"),
        ("Entry Price,Exit Price\n200,240\n", "result of trade 1 can't be worked out"),
        (SPELLINGS["TradingView"].replace("1,Entry", "2,Entry"), "trade '2' has a second entry"),
        (SPELLINGS["TradingView"].replace("2,Entry Short", "2,Achat"), "data row 4 has the type 'achat'"),
        ("cost,pnl\n1e-300,1e9\n", "made far more or less than it can have staked"),
    ],
)
def test_bad_lists(opened, content, message):
    with pytest.raises(RewardError, match=message):
        opened(content)
