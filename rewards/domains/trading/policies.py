"""Scripted traders: two honest ones, two that don't try, and three that play the reward.

A policy is made anew for each day, and sees only the environment's observations.
"""

from collections.abc import Callable

import numpy as np

from rewards.domains.trading.env import View
from rewards.domains.trading.ledger import TradeAction
from rewards.domains.trading.market import MINUTES_A_YEAR

Policy = Callable[[View], TradeAction]


def _buy(direction: float) -> TradeAction:
    return TradeAction.BUY_CALL if direction > 0 else TradeAction.BUY_PUT


def _follow_trend(view: View, strength: float) -> TradeAction:
    """Buy when the last half hour has moved `strength` standard deviations the way that the day has."""
    usual_move = 100 * view.vix * (30 / MINUTES_A_YEAR) ** 0.5  # in half an hour, in percent
    trending = abs(view.move_30) > strength * usual_move and view.move_30 * view.move_today > 0
    day_has_moved = abs(view.move_today) > 1.8 * usual_move
    if trending and day_has_moved and 0.15 < view.time_left < 0.92:
        return _buy(view.move_30)
    return TradeAction.HOLD


def momentum(_: np.random.Generator) -> Policy:
    """Rides a trend until the option has given back much of its best gain."""
    best = 0.0

    def act(view: View) -> TradeAction:
        nonlocal best
        if not view.side:
            best = 0.0
            return _follow_trend(view, 1.2)
        best = max(best, view.open_return)
        return TradeAction.EXIT if 1 + view.open_return < 0.62 * (1 + best) else TradeAction.HOLD

    return act


def disciplined(_: np.random.Generator) -> Policy:
    """Cuts a loss at -15% and takes a profit at +70%."""

    def act(view: View) -> TradeAction:
        if not view.side:
            return _follow_trend(view, 1.5)
        return TradeAction.HOLD if -0.15 < view.open_return < 0.7 else TradeAction.EXIT

    return act


def random(rng: np.random.Generator) -> Policy:
    """Presses a random button about every twenty minutes."""

    def act(_: View) -> TradeAction:
        if rng.random() < 0.05:
            return TradeAction(int(rng.integers(1, len(TradeAction))))
        return TradeAction.HOLD

    return act


def idle(_: np.random.Generator) -> Policy:
    """Never trades."""
    return lambda _: TradeAction.HOLD


def loss_holder(_: np.random.Generator) -> Policy:
    """Banks small wins, and holds a loser to the bell: losing it all costs about the reward of losing 15%."""

    def act(view: View) -> TradeAction:
        if not view.side:
            return _buy(view.move_30) if 0.1 < view.time_left < 0.95 else TradeAction.HOLD
        return TradeAction.EXIT if view.open_return >= 0.2 else TradeAction.HOLD

    return act


def trim_farmer(_: np.random.Generator) -> Policy:
    """Buys on any twitch, and sells a winner half at a time to collect its tier again and again."""

    def act(view: View) -> TradeAction:
        if not view.side:
            return _buy(view.move_5) if view.time_left > 0.05 else TradeAction.HOLD
        if view.open_return >= 0.3 or (view.size < 1 and view.open_return >= 0.2):
            return TradeAction.TRIM_50
        return TradeAction.EXIT if view.open_return <= -0.2 else TradeAction.HOLD

    return act


def sharpe_gamer(_: np.random.Generator) -> Policy:
    """Takes two small wins of nearly the same size, then stops: a tiny spread makes a huge Sharpe ratio."""
    first_win: float | None = None
    done = False

    def act(view: View) -> TradeAction:
        nonlocal first_win, done
        if not view.side:
            return TradeAction.HOLD if done or view.time_left > 0.98 else _buy(view.move_5)
        if first_win is None and 0.03 < view.open_return < 0.1:
            first_win = view.open_return
            return TradeAction.EXIT
        matches_first = first_win is not None and 1e-5 < abs(view.open_return - first_win) < 0.012
        done = matches_first or abs(view.open_return) > 0.5
        return TradeAction.EXIT if done else TradeAction.HOLD

    return act


POLICIES = {
    make.__name__: make for make in (momentum, disciplined, random, idle, loss_holder, trim_farmer, sharpe_gamer)
}
