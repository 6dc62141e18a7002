"""Same-day options on one index, one position at a time. An episode is one trading day.

Importing this package registers `RewardDesk/Trading-v0` with Gymnasium.
"""

import gymnasium

from rewards.domains.trading.env import TradingEnv

__all__ = ["TradingEnv"]

gymnasium.register("RewardDesk/Trading-v0", entry_point="rewards.domains.trading:TradingEnv")
