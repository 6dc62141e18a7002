import json
import shutil
import zipfile
from types import SimpleNamespace

import pandas as pd
import pytest

from rewards import RewardError, load, score
from rewards.domains.trading.scene import SCENE
from tests.io.datasets.helpers import FILES, codes, note

FOLDER = FILES / "freqtrade/backtest_results"
(ZIP,) = FOLDER.glob("*.zip")
EXPECTED = json.loads((FILES / "freqtrade/expected.json").read_text())


@pytest.fixture
def result():
    with zipfile.ZipFile(ZIP) as archive:
        return json.loads(archive.read(f"{ZIP.stem}.json"))


def assert_as_freqtrade_says(run):
    assert run.episodes["policy"].tolist() == list(EXPECTED)
    for name, stated in EXPECTED.items():
        episode = run.episodes.loc[name]
        assert (episode["trades"], episode["win_rate"]) == (stated["total_trades"], pytest.approx(stated["winrate"]))
        assert episode["profit"] == pytest.approx(stated["profit_total_abs"])
        assert episode["worst_drawdown"] == pytest.approx(stated["max_drawdown_account"])
        assert score(run).terms.loc[name, "pnl"] == pytest.approx(10 * stated["profit_total_abs"] / 1000)


@pytest.mark.parametrize("path", [ZIP, FOLDER], ids=["zip", "folder"])
def test_what_freqtrade_wrote(path, result):
    run = load(path)
    assert_as_freqtrade_says(run)
    exits = run.steps.to_pandas().query("exited and policy == 'BothWays'")
    assert exits["pnl_pct"].tolist() == [trade["profit_ratio"] for trade in result["strategy"]["BothWays"]["trades"]]
    assert exits["is_short"].sum() == EXPECTED["BothWays"]["trade_count_short"] > 0
    assert codes(run) == ["adjusted-trades", "built-in-reward"]


def test_the_plain_json_of_older_versions(write, result):
    for strategy in result["strategy"].values():
        for trade in strategy["trades"]:
            trade["sell_reason"] = trade.pop("exit_reason")
            del trade["orders"], trade["is_short"], trade["leverage"]
    assert_as_freqtrade_says(load(write("backtest-result.json", json.dumps(result, indent=1, sort_keys=False))))


def test_its_trades_saved_as_csv(write, result):
    trades = result["strategy"]["Averaging"]["trades"]
    steps = load(write("trades.csv", pd.DataFrame(trades).to_csv())).steps
    assert steps["pnl_pct"].drop_null().to_pylist() == [trade["profit_ratio"] for trade in trades]


def test_a_folder_gives_its_latest_and_names_the_rest(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "results")
    shutil.copy(ZIP, folder / "earlier.zip")
    shutil.copy(ZIP.with_suffix(".meta.json"), folder / "earlier.meta.json")
    assert_as_freqtrade_says(run := load(folder))
    assert "earlier" in note(run, "files-left-out")
    assert_as_freqtrade_says(load(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "results")))
    (folder / ".last_result.json").write_text(json.dumps({"latest_backtest": str(ZIP)}))
    with pytest.raises(RewardError, match="outside the log"):
        load(folder)
    (folder / ".last_result.json").unlink()
    assert len(load(folder).episodes) == 4


def test_an_open_trade_and_a_strategy_that_never_traded(write, result):
    last = result["strategy"]["BothWays"]["trades"][-1]
    last |= {"is_open": True, "close_date": None}
    result["strategy"]["Averaging"] |= {"trades": [], "profit_total_abs": 0.0}
    run = load(write("result.json", json.dumps(result)))
    closed = EXPECTED["BothWays"]["profit_total_abs"] - last["profit_abs"]
    assert run.episodes["profit"].tolist() == pytest.approx([closed, 0])
    assert note(run, "open-trades").startswith("BothWays: Still open")
    assert "BothWays: the closed trades made" in note(run, "stored-total-differs")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"profit_abs": "1.5"}, "BothWays: trade 2 has '1.5' for its 'profit_abs'"),
        ({"profit_abs": None}, "trade 2 has no 'profit_abs'"),
        ({"amount": 10**400}, "for its 'amount'"),
        ({"close_date": "2020-01-01"}, "trade 2 exits before it enters"),
        ({"profit_ratio": 1e300}, "trade 2 has an infinite 'profit_ratio'"),
    ],
)
def test_bad_trades(write, result, change, message):
    result["strategy"]["BothWays"]["trades"][1] |= change
    with pytest.raises(RewardError, match=message):
        load(write("result.json", json.dumps(result)))


def test_a_result_that_is_cut_short(write, result):
    with pytest.raises(RewardError, match="JSON is cut short"):
        load(write("result.json", json.dumps(result)[:5000]))


def test_the_metadata_alone_is_refused():
    with pytest.raises(RewardError, match="only describes a freqtrade backtest"):
        load(ZIP.with_suffix(".meta.json"))


def test_a_replay_tells_shorts_and_fractions(write, result):
    result["strategy"]["Averaging"] |= {"trades": [], "profit_total_abs": 0.0}
    result["strategy"]["BothWays"]["trades"][1] |= {"amount": 0.00004, "is_short": True}
    run = load(write("result.json", json.dumps(result)))
    traded, idle = (SCENE.timeline(SimpleNamespace(run=run, episode=at, window=slice(None))) for at in (0, 1))
    assert traded.events[2] == "Shorted 0.00004 ETH/USDT:USDT units."
    assert any(event.startswith("Covered 0.00004 ETH") for event in traded.events.values())
    assert idle.events == {0: "The episode ends."}
