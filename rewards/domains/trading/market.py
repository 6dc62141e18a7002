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
    prices: Floats
    vix: Floats
    regime: str


def random_day(rng: np.random.Generator, regime: str | None = None) -> Day:
    """A seeded day of an index near 100, so that a position is enough contracts to trim."""
    regime = regime or REGIMES[rng.integers(len(REGIMES))]
    vix = np.full(BARS, round(rng.uniform(13, 24), 1))
    sigma = vix[0] / 100 / math.sqrt(MINUTES_A_YEAR)
    moves = rng.normal(0, sigma, BARS)
    if regime.startswith("trend"):
        moves += sigma * rng.uniform(0.08, 0.16) * (1 if regime == "trend up" else -1)
    elif regime == "chop":
        level = 0.0
        for bar in range(BARS):
            moves[bar] -= 0.02 * level
            level += moves[bar]
    else:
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
    spread = 1.3 * vix / 100 * math.sqrt(minutes_left / MINUTES_A_YEAR)
    if spread == 0:
        return max(MIN_PREMIUM, intrinsic(price, strike, side))
    d1 = math.log(price / strike) / spread + spread / 2
    return max(MIN_PREMIUM, side * (price * _cdf(side * d1) - strike * _cdf(side * (d1 - spread))))


def _cdf(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))
