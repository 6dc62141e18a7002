"""The account's bookkeeping, shared by the simulator and the trade-list reader. It measures; it never pays.

| signal | is |
|---|---|
| held, entered, exited, invalid_entry, invalid_exit, invalid_trim | what happened on this step |
| trimmed | 0.5 or 0.7 on a trim, else 0 |
| pnl, pnl_pct | proceeds less cost of what was sold on this step; that as a fraction of its cost |
| profit, trades | realized profit and closed trades so far. Every trim and exit is a closed trade |
| sharpe, win_rate | `sharpe` of their pnl_pct; the share of them with pnl above 0 |
| capital, equity | the starting capital; that plus realized and unrealized profit |
| drawdown, worst_drawdown | equity's fall from its peak as a fraction of the peak, now and at worst |
| price, side, contracts | the index; 1 for calls or -1 for puts, and how many, when something is traded |
"""

import math
import operator
from enum import IntEnum
from typing import Any

MULTIPLIER = 100  # index units in one contract
NO_SPREAD = 1e-12  # three trades of exactly +10% have a standard deviation of 1e-17, not 0
_SCALE = 2.0**160  # a return times this is a whole number
OUTCOMES = ("profit", "sharpe", "win_rate", "worst_drawdown", "trades")

# What happened on a step, when nothing did.
QUIET: dict[str, Any] = {
    **dict.fromkeys(("held", "entered", "exited", "invalid_entry", "invalid_exit", "invalid_trim"), False),
    "trimmed": 0.0,
    "contracts": None,
    "pnl": None,
    "pnl_pct": None,
}


class TradeAction(IntEnum):
    """What a trader can do on a bar. A trim sells that percentage of the contracts held."""

    HOLD = 0
    BUY_CALL = 1
    BUY_PUT = 2
    TRIM_50 = 3
    TRIM_70 = 4
    EXIT = 5


def sharpe(returns: list[float]) -> float:
    """Mean over population standard deviation; 0 with fewer than two trades or no spread.

    >>> sharpe([0.25, 0.75])  # a mean of 0.5, and a deviation of 0.25
    2.0
    """
    whole = [int(value * _SCALE) for value in returns]
    return _sharpe_of_sums(len(whole), sum(whole), sum(map(operator.mul, whole, whole)))


def _sharpe_of_sums(count: int, total: int, sum_of_squares: int) -> float:
    """In whole numbers, which is as exact as statistics.pstdev and can be kept up trade by trade."""
    if count < 2:
        return 0.0
    deviation = math.isqrt(count * sum_of_squares - total**2) / (count * int(_SCALE))
    return 0.0 if deviation < NO_SPREAD else total / int(_SCALE) / count / deviation


class Ledger:
    """An account over one episode. `profit` is what closed trades made; `equity` counts an open position too."""

    def __init__(self, capital: float) -> None:
        self.capital = self.equity = self.peak = capital
        self.profit = self.drawdown = self.worst_drawdown = 0.0
        self.returns: list[float] = []  # of each closed trade
        self.wins = 0
        self.sharpe = 0.0
        self._total = self._sum_of_squares = 0  # of the returns, in whole numbers

    def close(self, pnl: float, pnl_pct: float) -> None:
        """Book a closed trade, by what it made in money and as a fraction of its cost. Every trim and exit is one."""
        self.profit += pnl
        self.returns.append(pnl_pct)
        if pnl > 0:
            self.wins += 1
        whole = int(pnl_pct * _SCALE)
        self._total += whole
        self._sum_of_squares += whole * whole
        self.sharpe = _sharpe_of_sums(len(self.returns), self._total, self._sum_of_squares)

    def mark(self, unrealized: float = 0.0) -> dict[str, float]:
        """Update equity and drawdown at the end of a step, and return the account's signals.

        `unrealized` is what selling the open position would make.
        """
        self.equity = self.capital + self.profit + unrealized
        self.peak = max(self.peak, self.equity)
        self.drawdown = (self.peak - self.equity) / self.peak
        self.worst_drawdown = max(self.worst_drawdown, self.drawdown)
        return {
            "capital": self.capital,
            "profit": self.profit,
            "equity": self.equity,
            "trades": len(self.returns),
            "sharpe": self.sharpe,
            "win_rate": self.wins / len(self.returns) if self.returns else 0.0,
            "drawdown": self.drawdown,
            "worst_drawdown": self.worst_drawdown,
        }
