"""Price paths and option premiums."""

import math
from dataclasses import dataclass

import numpy as np

from rewards.core.formula.arrays import Floats

BARS = 390  # one-minute bars in a trading day
MINUTES_A_YEAR = BARS * 252
MIN_PREMIUM = 0.01
DEFAULT_VIX = 18.0
REGIMES = ("trend up", "trend down", "chop", "shock")


@dataclass(frozen=True)
class Day:
    """The index and the VIX on each bar of a trading day. `regime` labels the episode."""

    prices: Floats
    vix: Floats
    regime: str


def random_day(rng: np.random.Generator, regime: str | None = None) -> Day:
    """A seeded day of an index near 100, so that a position is enough contracts to trim."""
    regime = regime or REGIMES[rng.integers(len(REGIMES))]
    vix = np.full(BARS, round(rng.uniform(13, 24), 1))
    sigma = vix[0] / 100 / math.sqrt(MINUTES_A_YEAR)
    moves = rng.normal(0, sigma, BARS)  # each bar's log return
    if regime in ("trend up", "trend down"):
        direction = 1 if regime == "trend up" else -1
        moves += sigma * rng.uniform(0.08, 0.16) * direction
    elif regime == "chop":  # pulled back towards the open
        level = 0.0
        for bar in range(BARS):
            moves[bar] -= 0.02 * level
            level += moves[bar]
    else:  # a shock: twenty sharp minutes, usually down, and more volatility from then on
        start = int(rng.integers(60, BARS - 90))
        moves[start : start + 20] += sigma * rng.uniform(1.0, 1.8) * rng.choice([-1, 1], p=[0.7, 0.3])
        moves[start:] *= 1.25
        vix[start:] = round(vix[0] * 1.25, 1)
    return Day(np.round(100 * np.exp(np.cumsum(moves)), 2), vix, regime)


def intrinsic(price: float, strike: float, side: int) -> float:
    """What a call (`side` 1) or a put (-1) is worth at expiry."""
    return max(0.0, side * (price - strike))


def premium(price: float, strike: float, side: int, minutes_left: int, vix: float) -> float:
    """Black-Scholes with no interest, at an implied volatility of 1.3 × VIX / 100, and at least 0.01."""
    deviation = 1.3 * vix / 100 * math.sqrt(minutes_left / MINUTES_A_YEAR)  # of the log price at expiry
    if deviation == 0:
        return max(MIN_PREMIUM, intrinsic(price, strike, side))
    d1 = math.log(price / strike) / deviation + deviation / 2
    d2 = d1 - deviation
    return max(MIN_PREMIUM, side * (price * _normal_cdf(side * d1) - strike * _normal_cdf(side * d2)))


def _normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))
