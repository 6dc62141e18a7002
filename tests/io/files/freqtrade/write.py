"""Backtests two strategies with freqtrade 2026.9 on made-up candles, and has it store the result here.

The exchange is never contacted: its one market is given below. `expected.json` has freqtrade's own figures.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from freqtrade.configuration import Configuration, validate_config_consistency
from freqtrade.data.history import get_datahandler
from freqtrade.enums import CandleType, RunMode
from freqtrade.exchange import Bybit
from freqtrade.optimize.backtesting import Backtesting

HERE = Path(__file__).resolve().parent
PAIR = "ETH/USDT:USDT"
STRATEGIES = """
from freqtrade.strategy import IStrategy


class BothWays(IStrategy):
    can_short, timeframe, stoploss, minimal_roi = True, "1h", -0.25, {"0": 0.35}

    def leverage(self, **_):
        return 5

    def populate_indicators(self, candles, metadata):
        return candles

    def populate_entry_trend(self, candles, metadata):
        candles.loc[candles.index % 24 == 1, ["enter_long", "enter_tag"]] = 1, "morning"
        candles.loc[candles.index % 24 == 13, ["enter_short", "enter_tag"]] = 1, "afternoon"
        return candles

    def populate_exit_trend(self, candles, metadata):
        candles.loc[candles.index % 12 == 11, ["exit_long", "exit_short"]] = 1
        return candles


class Averaging(BothWays):
    can_short, position_adjustment_enable = False, True

    def leverage(self, **_):
        return 1

    def adjust_trade_position(self, trade, current_time, **_):
        hours = (current_time - trade.open_date_utc).total_seconds() / 3600
        return {2: 100, 5: -trade.stake_amount / 2}.get(hours)
"""
MARKET = {
    **{"symbol": PAIR, "base": "ETH", "quote": "USDT", "settle": "USDT", "type": "swap", "contractSize": 1},
    **{
        "active": True,
        "spot": False,
        "swap": True,
        "linear": True,
        "inverse": False,
        "contract": True,
        "taker": 0.001,
        "maker": 0.001,
    },
    "precision": {"price": 0.01, "amount": 0.001},
    "limits": {key: {"min": None, "max": None} for key in ("amount", "cost", "leverage")},
}
TIER = {"minNotional": 0, "maxNotional": 1e9, "maintenanceMarginRate": 0.005, "maxLeverage": 50, "maintAmt": 0}

work = Path(tempfile.mkdtemp())
(work / "strategies").mkdir()
(work / "strategies/made_up.py").write_text(STRATEGIES)
settings = {
    **{"stake_currency": "USDT", "stake_amount": 200, "dry_run_wallet": 1000, "max_open_trades": 1, "fee": 0.001},
    **{
        "trading_mode": "futures",
        "margin_mode": "isolated",
        "timeframe": "1h",
        "dataformat_ohlcv": "feather",
        "dry_run": True,
    },
    "exchange": {"name": "bybit", "pair_whitelist": [PAIR]},
    "pairlists": [{"method": "StaticPairList"}],
    "entry_pricing": {"price_side": "same"},
    "exit_pricing": {"price_side": "same"},
}
(work / "config.json").write_text(json.dumps(settings))
arguments = {"config": [str(work / "config.json")], "user_data_dir": str(work), "backtest_cache": "none"}
config = Configuration({**arguments, "strategy_list": ["BothWays", "Averaging"]}, RunMode.BACKTEST).get_config()
validate_config_consistency(config, preliminary=True)  # which fills in the defaults
config["exportdirectory"] = HERE / "backtest_results"
config["exportdirectory"].mkdir()

prices = (100 * np.exp(np.cumsum(np.random.default_rng(1).normal(0, 0.015, 57)))).round(2)
candles = pd.DataFrame({"date": pd.date_range("2025-03-01", periods=56, freq="h", tz="UTC"), "volume": 1e6})
candles = candles.assign(open=prices[:-1], close=prices[1:])
candles = candles.assign(high=candles[["open", "close"]].max(axis=1), low=candles[["open", "close"]].min(axis=1))
store = get_datahandler(config["datadir"])
store.ohlcv_store(PAIR, "1h", candles, CandleType.FUTURES)
store.ohlcv_store(PAIR, "1h", candles, CandleType.MARK)
store.ohlcv_store(PAIR, "1h", candles.assign(open=1e-4, funding_rate=1e-4)[::8], CandleType.FUNDING_RATE)

exchange = Bybit(config, validate=False)
exchange._markets, exchange._leverage_tiers = {PAIR: MARKET}, {PAIR: [TIER]}
backtest = Backtesting(config, exchange)
backtest.start()

keys = ("total_trades", "profit_total_abs", "winrate", "max_drawdown_account", "trade_count_short", "final_balance")
expected = {name: {key: stats[key] for key in keys} for name, stats in backtest.results["strategy"].items()}
(HERE / "expected.json").write_text(json.dumps(expected, default=float) + "\n")
