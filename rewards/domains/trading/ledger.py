"""The account's bookkeeping, shared by the simulator and the trade-list reader. It measures; it never pays."""

import math
import operator
from enum import IntEnum
from typing import Any

MULTIPLIER = 100  # index units in one contract
NO_SPREAD = 1e-12  # three trades of exactly +10% have a standard deviation of 1e-17, not 0
_SCALE = 2.0**160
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
    HOLD = 0
    BUY_CALL = 1
    BUY_PUT = 2
    TRIM_50 = 3
    TRIM_70 = 4
    EXIT = 5


def sharpe(returns: list[float]) -> float:
    """Mean over population standard deviation; 0 with fewer than two trades or no spread."""
    count = len(returns)
    if count < 2:
        return 0.0
    # In whole numbers, which is as exact as statistics.pstdev and many times faster.
    whole = [int(it * _SCALE) for it in returns]
    spread = math.isqrt(count * sum(map(operator.mul, whole, whole)) - sum(whole) ** 2) / (count * int(_SCALE))
    return 0.0 if spread < NO_SPREAD else math.fsum(returns) / count / spread


class Ledger:
    def __init__(self, capital: float) -> None:
        self.capital = self.equity = self.peak = capital
        self.profit = self.drawdown = self.worst_drawdown = 0.0
        self.returns: list[float] = []
        self.wins = 0
        self.sharpe = 0.0

    def close(self, pnl: float, pnl_pct: float) -> None:
        """Book a closed trade. Every trim and every exit is one."""
        self.profit += pnl
        self.returns.append(pnl_pct)
        self.wins += pnl > 0
        self.sharpe = sharpe(self.returns)

    def mark(self, unrealized: float = 0.0) -> dict[str, float]:
        """Update equity and drawdown at the end of a step, and return the account's signals."""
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
