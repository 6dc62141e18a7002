"""Trades that were made elsewhere, as episodes under the `trading` preset.

A list becomes one episode: a step for each entry and exit in time order, then a closing step. Equity moves only when a
trade closes. Columns are found under their usual spellings (`fields.py`).

| a trade needs | its return is |
|---|---|
| pnl and cost, or proceeds and cost | pnl / cost |
| or two prices, a quantity and pnl | pnl / (quantity × entry price × multiplier), times any leverage |
| or those without pnl | the same. The profit comes from the prices, the side and any fees |
| or two prices and pnl | the change in price, with the sign of the profit |
| or two prices and net_pips or the like, with no money or size | the same. Profits and the capital are in pips |
| or only a column such as return_pct, with prices that show its unit | that. Each trade is taken to stake 100 |
| or entry_premium, exit_premium and qty | as for prices, with a multiplier of 100 |

- The file's own profit outranks what its prices give. Of a gross and a net column, the net one is used.
- A negative quantity, or a side of short or sell, is a short (the signal `is_short`). With a buy and a sell price, the
  times say which came first, or else the side. Failing both, the trade is taken as long.
- A table with a `step` is a trade list only if each row has its own entry and exit price, and there is no reward.
- A trade with no exit, or with the status Open, is an entry only. Without times, trades are taken one at a time.
- A price cell may hold a list of fills. Their plain mean is used.
- In a list of single orders, each that books a profit or a loss is a trade, and its return is on that order's value.
  Orders with no profits are not paired or read.
- freqtrade gives an episode for each strategy. The return is its profit_ratio: after fees, on the margin. A trade with
  position adjustments is one entry and one exit. vectorbt gives an episode for each Column.
- In MetaTrader's history, commission and swap are added to Profit, and a single deposit is the capital. TradingView's
  rows are paired by Trade #, in English only.

It is tested on files written by freqtrade 2026.9 (not its older JSON), backtesting.py 0.6.6, vectorbt 1.2.2 and
backtrader 1.9.78, and on none from TradingView, MetaTrader or Tradovate.
"""
