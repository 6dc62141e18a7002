"""Writes the trade lists here with vectorbt 1.2.2 and backtrader 1.9.78, and `expected.json` from their own figures."""

import json
from pathlib import Path

import backtrader
import numpy as np
import pandas as pd
import vectorbt

HERE = Path(__file__).resolve().parent
DAYS = pd.date_range("2025-03-03", periods=12)
CLOSE = pd.Series([100, 104, 131, 128, 110, 98, 101, 95, 80, 84, 90, 93.0], DAYS)
ORDERS = {0: 10, 2: -10, 3: -20, 5: 20, 6: 15, 8: -15, 10: 5}  # by day: a winner, a short, a loser and an open trade

sizes = pd.Series(ORDERS).reindex(range(len(DAYS))).to_numpy(dtype=float)
portfolio = vectorbt.Portfolio.from_orders(CLOSE, sizes, fees=0.001, init_cash=10_000)
portfolio.trades.records_readable.to_csv(HERE / "vectorbt.csv")
closed = portfolio.trades.closed
expected = {"vectorbt": {"pnl": closed.pnl.values.tolist(), "returns": closed.returns.values.tolist()}}


class Scripted(backtrader.Strategy):
    """backtrader exports no list, so this keeps one as its users do."""

    def start(self):
        self.rows = []

    def next(self):
        if size := ORDERS.get(len(self) - 1):
            (self.buy if size > 0 else self.sell)(size=abs(size))

    def notify_trade(self, trade):
        if trade.isclosed:
            first, last = trade.history[0].event, trade.history[-1].event
            row = {"ref": trade.ref, "dir": "long" if trade.long else "short", "size": first.size}
            row |= {"datein": trade.open_datetime().date(), "pricein": first.price}
            row |= {"dateout": trade.close_datetime().date(), "priceout": last.price}
            self.rows.append(row | {"pnl": trade.pnl, "pnlcomm": trade.pnlcomm})


cerebro = backtrader.Cerebro(tradehistory=True, stdstats=False)
bars = pd.DataFrame(dict.fromkeys(("open", "high", "low", "close"), CLOSE)).assign(volume=np.inf)
cerebro.adddata(backtrader.feeds.PandasData(dataname=bars))
cerebro.broker.setcommission(commission=0.001)
cerebro.addstrategy(Scripted)
cerebro.addanalyzer(backtrader.analyzers.TradeAnalyzer, _name="trades")
(strategy,) = cerebro.run()
pd.DataFrame(strategy.rows).to_csv(HERE / "backtrader.csv", index=False)
expected["backtrader"] = {"profit": strategy.analyzers.trades.get_analysis().pnl.net.total}
(HERE / "expected.json").write_text(json.dumps(expected) + "\n")
