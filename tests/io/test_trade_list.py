import pytest

from rewards import RewardError, load, score
from rewards.domains.trading.bars import read_bars

OVERLAPPING = """entry_time,exit_time,cost,pnl,pnl_pct
2025-01-02 10:30,2025-01-02 11:00,200,100,50
2025-01-02 10:00,2025-01-13 12:00,400,-100,-25
"""


def test_the_real_backtest(real, scored):
    (episode,) = scored(real / "logs/options_backtest")["episodes"]
    assert episode["terms"]["pnl"] == pytest.approx(-0.0112507, abs=1e-7)
    assert episode["terms"]["win_rate"] == pytest.approx(0.2 * 8 / 13)
    assert episode["terms"]["exit"] == pytest.approx(4 * -0.2 - 0.9)  # four small losses, and one of 18%
    assert (episode["steps"], episode["logged"]) == (2 * 13 + 1, None)


@pytest.mark.parametrize(
    "content",
    [
        OVERLAPPING,
        OVERLAPPING.replace(",50\n", ",0.5\n").replace("-25\n", "-0.25\n"),
        OVERLAPPING.replace("2025-01-02", "02/01/2025").replace("2025-01-13", "13/01/2025"),
        OVERLAPPING.replace("10:30", "15:30+05:00").replace("entry_time", "Entry Time").replace("-100", "($100.00)"),
    ],
    ids=["percent", "fraction", "day-first", "spreadsheet"],
)
def test_entries_and_exits_are_rows_in_time_order(write, content):
    run = load(write("trades.csv", content), {"capital": 1000})
    assert run.steps["trade"].to_pylist() == [2, 1, 1, 2, None]
    assert run.steps["equity"].to_pylist() == [1000, 1000, 1100, 1000, 1000]
    assert score(run).steps("0")["exit"].tolist() == [0, 0, 0.7, -0.4, 0]
    assert [note.code for note in run.coded_notes] == ["built-in-reward"]


def test_a_pnl_that_differs_from_the_premiums_wins_and_is_noted(write):
    scores = score(load(write("trades.csv", "qty,entry_premium,exit_premium,pnl\n1,1.00,1.22,18\n")))
    assert scores.terms["exit"].tolist() == [0]  # +18% after fees misses the +20% tier
    assert "differs from the change in premium on 1 trade" in scores.notes[0]


def test_what_is_assumed_is_said(write):
    run = load(write("trades.csv", "qty,entry_premium,exit_premium\n2,1.0,1.5\n-1,2.0,1.0\n3,1.0,\n"))
    assert run.episodes.loc["0", ["profit", "trades"]].tolist() == [200, 2]  # the short one gains too
    assert [note.split(",")[0] for note in run.notes[:-1]] == [
        "Still open",
        "The file gives no starting capital",
        "The file lacks entry or exit times",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pnl,pnl_pct\n5,0.5\n", "result of trade 1 can't be worked out.*percentage alone"),
        ("qty,entry_premium,exit_premium\n1,1,2\n1,0,2\n", "trade 2 has a premium, cost or quantity that is zero"),
        (OVERLAPPING.replace("11:00", "09:00"), "trade 1 exits before it enters"),
        (
            OVERLAPPING.replace("2025-01-02 11:00", "soon"),
            "'soon' in the column 'exit_time', data row 1, is not a time",
        ),
        (OVERLAPPING.replace("2025-01-02 10:30", ""), "trade 1 has no 'entry_time'"),
        (OVERLAPPING.replace("2025-01-02", "02/01/2025"), "could be day-first or month-first"),
        (OVERLAPPING.replace("400", "lots"), "'cost' should hold numbers, but data row 2 has 'lots'"),
        ('{"trades": []}', "there are no rows"),
        ('{"initial_capital": 0, "trades": [{"pnl": 1, "cost": 2}]}', "capital must be above 0"),
    ],
    ids=lambda text: text[-20:],
)
def test_bad_trade_lists(write, content, message):
    with pytest.raises(RewardError, match=message):
        load(write("trades.csv", content))


def test_minute_bars_are_cut_into_days(write):
    rows = [
        f"2025-03-0{day} 10:{minute:02},{day}00.5" for day, bars in [(4, 40), (3, 35), (5, 2)] for minute in range(bars)
    ]
    days, notes = read_bars(write("bars.csv", "\n".join(["Datetime,Close", *rows])), {})
    assert [(len(day.prices), day.prices[0], day.vix[0]) for day in days] == [(35, 300.5, 18), (40, 400.5, 18)]
    assert len(notes) == 2
    with pytest.raises(RewardError, match=r"bars\.csv: the column 'close' needs a number above 0 in data row 2"):
        read_bars(write("bars.csv", "close\n1\n-1\n"), {})
