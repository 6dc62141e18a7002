"""The trading day as a Gymnasium environment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from rewards.core.errors import RewardError, suggest
from rewards.core.formula.tiers import MATCHES
from rewards.core.scoring.online import OnlineReward
from rewards.core.spec.spec import Spec
from rewards.domains.trading import market
from rewards.domains.trading.ledger import MULTIPLIER, QUIET, Ledger, TradeAction

POSITION_SHARE = 0.07
HARD_STOP = -0.15
TRIMS = {TradeAction.TRIM_50: 0.5, TradeAction.TRIM_70: 0.7}
_LIMIT = 20.0  # observations are clipped to ± this


class View(NamedTuple):
    """The observation, by name. Moves of the index are in percent, the rest are fractions."""

    time_left: float
    move_today: float
    move_5: float
    move_30: float
    vix: float
    side: float  # 1 with calls, -1 with puts, 0 with nothing open
    open_return: float  # what selling now would make
    time_held: float
    size: float  # contracts left, of those bought
    profit: float
    drawdown: float


@dataclass
class _Position:
    side: int
    strike: float
    paid: float
    contracts: int
    bought: int
    opened: int
    quoted: int = -1  # the bar that `bid` is for
    bid: float = 0.0


class TradingEnv(gymnasium.Env[NDArray[np.float32], np.int64]):
    """Trade at-the-money same-day options, one position at a time.

    Actions: 0 hold, 1 buy calls, 2 buy puts, 3 trim 50%, 4 trim 70%, 5 exit. Observations: see `View`.

    Reward: whatever `reward` (a spec, a preset's name or a file) pays for the step's signals, which are in
    `info`. `info["reward_components"]` holds the buckets, and they add up to the reward.

    Episode end: after the day's last bar, on which anything still open is settled at intrinsic value.
    Days are random, or drawn from `days`; `reset(options={"regime": …})` or `{"day": index}` picks one.
    """

    def __init__(
        self,
        reward: Spec | str = "trading",
        *,
        capital: float = 10_000.0,
        spread: float = 0.01,
        hard_stop: bool = False,
        days: Sequence[market.Day] = (),
    ) -> None:
        if not 0 < capital < math.inf:
            raise RewardError(f"the capital must be above 0, not {capital:g}.")
        if not 0 <= spread < math.inf:
            raise RewardError(f"the bid-ask spread must be 0 or more, not {spread:g}.")
        self.reward = OnlineReward(reward if isinstance(reward, Spec) else Spec.load(reward))
        self.capital, self.spread, self.hard_stop, self.days = float(capital), spread, hard_stop, days
        self.action_space = gymnasium.spaces.Discrete(len(TradeAction))
        self.observation_space = gymnasium.spaces.Box(-_LIMIT, _LIMIT, (len(View._fields),), np.float32)
        self._prices: list[float] = []
        self._bar = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        super().reset(seed=seed)
        options = options or {}
        regime = options.get("regime")
        if regime is not None and regime not in market.REGIMES:
            raise RewardError(f"there is no regime '{regime}'.{suggest(regime, market.REGIMES)}")
        if self.days:
            day = self.days[options.get("day", self.np_random.integers(len(self.days)))]
        else:
            day = market.random_day(self.np_random, regime)
        self._prices, self._vix = day.prices.tolist(), day.vix.tolist()
        self._bar, self._ledger = 0, Ledger(self.capital)
        self._position: _Position | None = None
        self.reward.reset()
        return self._observe(), {"regime": day.regime}

    def step(self, action: np.int64 | int) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if self._bar >= len(self._prices):
            raise gymnasium.error.ResetNeeded("Call reset() to start a trading day.")
        last = self._minutes_left == 0
        signals = {"step": self._bar, "action": int(action), **QUIET, "price": self._prices[self._bar], "side": 0}
        self._act(TradeAction(int(action)), signals)
        position = self._position
        if position and (last or (self.hard_stop and MATCHES["<="](self._open_return(), HARD_STOP))):
            self._sell(position, position.contracts, signals)
        position = self._position
        value = position.contracts * MULTIPLIER * (self._bid(position) - position.paid) if position else 0.0
        signals["position"] = position.side * position.contracts if position else 0
        signals |= self._ledger.mark(value)
        payment = self.reward.pay(signals, last=last)
        self._bar += 1
        return self._observe(), payment.reward, last, False, {**signals, "reward_components": payment.buckets}

    def _act(self, action: TradeAction, signals: dict[str, Any]) -> None:
        position = self._position
        if action is TradeAction.HOLD:
            signals["held"] = True
        elif action in (TradeAction.BUY_CALL, TradeAction.BUY_PUT):
            bought = position is None and self._buy(1 if action is TradeAction.BUY_CALL else -1, signals)
            signals["entered" if bought else "invalid_entry"] = True
        elif position is None:
            signals["invalid_exit" if action is TradeAction.EXIT else "invalid_trim"] = True
        elif action is TradeAction.EXIT or position.contracts == 1:
            self._sell(position, position.contracts, signals)
        else:
            signals["trimmed"] = TRIMS[action]
            self._sell(position, max(1, int(position.contracts * TRIMS[action] + 1e-9)), signals)

    def _buy(self, side: int, signals: dict[str, Any]) -> bool:
        strike = self._prices[self._bar]
        ask = round(self._premium(strike, side) + self.spread / 2, 2)
        cash = self.capital + self._ledger.profit
        contracts = max(1, int(POSITION_SHARE * cash / (ask * MULTIPLIER)))
        if contracts * ask * MULTIPLIER > cash:
            return False
        self._position = _Position(side, strike, ask, contracts, contracts, self._bar)
        signals.update(side=side, contracts=contracts)
        return True

    def _sell(self, position: _Position, contracts: int, signals: dict[str, Any]) -> None:
        """A trim and a forced close on one bar share a price, so one `pnl_pct` serves both."""
        cost = contracts * position.paid * MULTIPLIER
        pnl = round(contracts * self._bid(position) * MULTIPLIER - cost, 6)
        self._ledger.close(pnl, pnl / cost)
        position.contracts -= contracts
        sold = contracts + (0 if signals["entered"] else signals["contracts"] or 0)
        signals.update(side=position.side, contracts=sold, pnl=pnl + (signals["pnl"] or 0), pnl_pct=pnl / cost)
        if not position.contracts:
            signals["exited"], self._position = True, None

    @property
    def _minutes_left(self) -> int:
        return len(self._prices) - 1 - self._bar

    def _premium(self, strike: float, side: int) -> float:
        return market.premium(self._prices[self._bar], strike, side, self._minutes_left, self._vix[self._bar])

    def _bid(self, position: _Position) -> float:
        if position.quoted != self._bar:
            position.quoted, position.bid = self._bar, self._quote(position)
        return position.bid

    def _quote(self, position: _Position) -> float:
        if self._minutes_left == 0:
            return round(market.intrinsic(self._prices[self._bar], position.strike, position.side), 2)
        return max(market.MIN_PREMIUM, round(self._premium(position.strike, position.side) - self.spread / 2, 2))

    def _open_return(self) -> float:
        return self._bid(self._position) / self._position.paid - 1 if self._position else 0.0

    def _observe(self) -> NDArray[np.float32]:
        prices, position, bars = self._prices, self._position, len(self._prices)
        bar = min(self._bar, bars - 1)
        moves = [100 * (prices[bar] / prices[max(0, bar - back)] - 1) for back in (bars, 5, 30)]
        held = (0.0, 0.0, 0.0, 0.0)
        if position:
            held = (
                position.side,
                self._open_return(),
                (bar - position.opened) / bars,
                position.contracts / position.bought,
            )
        account = self._ledger.profit / self.capital, self._ledger.drawdown
        view = [1 - self._bar / bars, *moves, self._vix[bar] / 100, *held, *account]
        observation = np.array(view, dtype=np.float32)
        return observation if max(map(abs, view)) <= _LIMIT else observation.clip(-_LIMIT, _LIMIT)
