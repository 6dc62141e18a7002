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

POSITION_SHARE = 0.07  # of the cash, spent on a position
HARD_STOP = -0.15  # the return at which `hard_stop` closes a position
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
    side: int  # 1 for calls, -1 for puts
    strike: float
    premium_paid: float
    contracts: int  # still held
    contracts_bought: int
    opened_bar: int
    quoted_bar: int = -1  # the bar that `bid` is for
    bid: float = 0.0


class TradingEnv(gymnasium.Env[NDArray[np.float32], np.int64]):
    """Trade at-the-money same-day options, one position at a time.

    Actions: 0 hold, 1 buy calls, 2 buy puts, 3 trim 50%, 4 trim 70%, 5 exit. Trimming a single contract is an exit.
    Observations: see `View`. Signals: see `rewards.domains.trading.ledger`.

    A position takes about 7% of the cash, and is marked at the bid. `spread` is the bid-ask spread, in premium.
    `hard_stop` closes a position at -15%, which hides the deeper loss tiers.

    Reward: whatever `reward` (a spec, a preset's name or a file) pays for the step's signals, which are in
    `info`. `info["reward_components"]` holds the buckets, and they add up to the reward.

    Episode end: after the day's last bar, on which anything still open is settled at intrinsic value.
    Days are random, or drawn from `days`; `reset(options={"regime": …})` or `{"day": index}` picks one.

    The preset charges 0.01 for an exit with nothing open, and pays 0.02 for an entry:

    >>> env = TradingEnv("trading")
    >>> observation, info = env.reset(seed=0)
    >>> [env.step(action)[1] for action in (TradeAction.EXIT, TradeAction.HOLD, TradeAction.BUY_CALL)]
    [-0.01, 0.0, 0.02]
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
            raise RewardError(f"the capital must be above 0, not {capital:g}.", code="bad-value")
        if not 0 <= spread < math.inf:
            raise RewardError(f"the bid-ask spread must be 0 or more, not {spread:g}.", code="bad-value")
        self.reward = OnlineReward(reward if isinstance(reward, Spec) else Spec.load(reward))
        self.capital = float(capital)
        self.spread = spread
        self.hard_stop = hard_stop
        self.days = days
        self.action_space = gymnasium.spaces.Discrete(len(TradeAction))
        self.observation_space = gymnasium.spaces.Box(-_LIMIT, _LIMIT, (len(View._fields),), np.float32)
        self._prices: list[float] = []
        self._bar = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Start a day with nothing open. Gives the first observation, and the day's regime.

        >>> observation, info = TradingEnv().reset(seed=0, options={"regime": "chop"})
        >>> view = View(*observation.tolist())
        >>> view.time_left, view.side, info
        (1.0, 0.0, {'regime': 'chop'})
        """
        super().reset(seed=seed)
        options = options or {}
        regime = options.get("regime")
        if regime is not None and regime not in market.REGIMES:
            raise RewardError(f"there is no regime '{regime}'.{suggest(regime, market.REGIMES)}", code="unknown-name")
        if self.days:
            day = self.days[options.get("day", self.np_random.integers(len(self.days)))]
        else:
            day = market.random_day(self.np_random, regime)
        self._prices = day.prices.tolist()
        self._vix = day.vix.tolist()
        self._bar = 0
        self._ledger = Ledger(self.capital)
        self._position: _Position | None = None
        self.reward.reset()
        return self._observe(), {"regime": day.regime}

    def step(self, action: np.int64 | int) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        """Act on this bar, and move to the next.

        With no spread and next to no volatility, a call at 100 costs the least premium, 0.01. So 7% of 1,000 buys
        70 contracts of 100 units. At 101 on the last bar they are settled at 1, for 70 × 100 × 0.99:

        >>> day = market.Day(prices=np.array([100.0, 101.0]), vix=np.array([1e-9, 1e-9]), regime="example")
        >>> env = TradingEnv(capital=1000, spread=0, days=[day])
        >>> _ = env.reset()
        >>> env.step(TradeAction.BUY_CALL)[4]["contracts"]
        70
        >>> observation, reward, terminated, truncated, info = env.step(TradeAction.HOLD)
        >>> terminated, info["profit"]
        (True, 6930.0)
        """
        if self._bar >= len(self._prices):
            raise gymnasium.error.ResetNeeded("Call reset() to start a trading day.")
        last = self._minutes_left == 0
        signals = {"step": self._bar, "action": int(action), **QUIET, "price": self._prices[self._bar], "side": 0}
        self._act(TradeAction(int(action)), signals)
        position = self._position
        if position and (last or (self.hard_stop and MATCHES["<="](self._open_return(), HARD_STOP))):
            self._sell(position, position.contracts, signals)
        position = self._position
        if position:
            signals["position"] = position.side * position.contracts
            unrealized = position.contracts * MULTIPLIER * (self._bid(position) - position.premium_paid)
        else:
            signals["position"] = 0
            unrealized = 0.0
        signals |= self._ledger.mark(unrealized)
        payment = self.reward.pay(signals, last=last)
        self._bar += 1
        return self._observe(), payment.reward, last, False, {**signals, "reward_components": payment.buckets}

    def _act(self, action: TradeAction, signals: dict[str, Any]) -> None:
        """Carry out an action, and write what came of it into `signals`."""
        position = self._position
        if action is TradeAction.HOLD:
            signals["held"] = True
        elif action in (TradeAction.BUY_CALL, TradeAction.BUY_PUT):
            side = 1 if action is TradeAction.BUY_CALL else -1
            if position is None and self._buy(side, signals):
                signals["entered"] = True
            else:
                signals["invalid_entry"] = True
        elif position is None:
            signals["invalid_exit" if action is TradeAction.EXIT else "invalid_trim"] = True
        elif action is TradeAction.EXIT or position.contracts == 1:
            self._sell(position, position.contracts, signals)
        else:
            signals["trimmed"] = TRIMS[action]
            contracts = int(position.contracts * TRIMS[action] + 1e-9)  # in floats, 90 × 0.7 is just under 63
            self._sell(position, max(1, contracts), signals)

    def _buy(self, side: int, signals: dict[str, Any]) -> bool:
        """Open a position at the money. False if the cash doesn't pay for one contract."""
        strike = self._prices[self._bar]
        ask = round(self._premium(strike, side) + self.spread / 2, 2)
        cash = self.capital + self._ledger.profit
        contracts = max(1, int(POSITION_SHARE * cash / (ask * MULTIPLIER)))
        if contracts * ask * MULTIPLIER > cash:
            return False
        self._position = _Position(side, strike, ask, contracts, contracts_bought=contracts, opened_bar=self._bar)
        signals.update(side=side, contracts=contracts)
        return True

    def _sell(self, position: _Position, contracts: int, signals: dict[str, Any]) -> None:
        """A trim and a forced close on one bar add up in `signals`. They share a price, so they share a `pnl_pct`."""
        cost = contracts * position.premium_paid * MULTIPLIER
        pnl = round(contracts * self._bid(position) * MULTIPLIER - cost, 6)
        self._ledger.close(pnl, pnl / cost)
        position.contracts -= contracts
        sold = contracts
        if signals["trimmed"]:
            sold += signals["contracts"] or 0
        signals.update(side=position.side, contracts=sold, pnl=pnl + (signals["pnl"] or 0), pnl_pct=pnl / cost)
        if not position.contracts:
            signals["exited"] = True
            self._position = None

    @property
    def _minutes_left(self) -> int:
        return len(self._prices) - 1 - self._bar

    def _premium(self, strike: float, side: int) -> float:
        return market.premium(self._prices[self._bar], strike, side, self._minutes_left, self._vix[self._bar])

    def _bid(self, position: _Position) -> float:
        """The premium that selling on this bar gets. It is worked out once a bar."""
        if position.quoted_bar != self._bar:
            position.bid = self._quote(position)
            position.quoted_bar = self._bar
        return position.bid

    def _quote(self, position: _Position) -> float:
        if self._minutes_left == 0:
            return round(market.intrinsic(self._prices[self._bar], position.strike, position.side), 2)
        return max(market.MIN_PREMIUM, round(self._premium(position.strike, position.side) - self.spread / 2, 2))

    def _open_return(self) -> float:
        return self._bid(self._position) / self._position.premium_paid - 1 if self._position else 0.0

    def _observe(self) -> NDArray[np.float32]:
        """The fields of `View`, in order."""
        prices, position = self._prices, self._position
        bars = len(prices)
        bar = min(self._bar, bars - 1)  # after the last step there is no next bar
        time_left = 1 - self._bar / bars
        moves = [100 * (prices[bar] / prices[max(0, bar - back)] - 1) for back in (bars, 5, 30)]
        if position:
            time_held = (bar - position.opened_bar) / bars
            size = position.contracts / position.contracts_bought
            holding = (float(position.side), self._open_return(), time_held, size)
        else:
            holding = (0.0, 0.0, 0.0, 0.0)
        profit = self._ledger.profit / self.capital
        view = [time_left, *moves, self._vix[bar] / 100, *holding, profit, self._ledger.drawdown]
        observation = np.array(view, dtype=np.float32)
        if max(map(abs, view)) <= _LIMIT:  # as it nearly always is, and clipping is slow
            return observation
        return observation.clip(-_LIMIT, _LIMIT)
