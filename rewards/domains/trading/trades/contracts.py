"""How many units one of a trade's quantity holds: 1 for a share, 100 for an option, 50 for an S&P future.

Few files say. Where they give prices, a quantity and a profit, those show it.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from rewards.core.errors import RewardError, listed
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.domains.trading.ledger import MULTIPLIER
from rewards.domains.trading.trades.fields import TradeFields, first_known, first_trade
from rewards.io.options import number
from rewards.io.tables.sheet import plain

_MOST = 0.8  # of a symbol's trades have to agree
_CENT = 0.0101
_ROUNDED_PRICES = 2e-4  # of a position's value: how far prices that were rounded can put a profit out
_MOST_FEES = {1: 0.03, MULTIPLIER: 0.1}  # of a position's value, for shares and for options
_COUNTS_CONTRACTS = ("contracts", "lots", "lotsize")
_OPTION_COLUMNS = ("option_type", "strike", "strike_price", "expiry", "expiration", "right")


class PricedTrades(NamedTuple):
    """What tells the size, for each trade."""

    entry: Floats
    exit: Floats
    quantity: Floats
    pnl: Floats
    wanted: Flags  # whether the trade's result depends on it


def given_sizes(trades: TradeFields) -> Floats:
    """The user's, or else the file's. NaN where neither says."""
    if "multiplier" in trades.options:
        sizes = np.full(trades.count, number(trades.options["multiplier"], "the multiplier"))
    else:
        sizes = trades.numbers("multiplier")
    if trade := first_trade(sizes <= 0):
        raise RewardError(f"a multiplier must be above 0, not {sizes[trade - 1]:g}.", code="bad-value")
    return sizes


def contract_sizes(trades: TradeFields, priced: PricedTrades) -> Floats:
    """Given, shown by the profits, or else asked about. NaN where the profits fit no size."""
    sizes = given_sizes(trades)
    if trades.sheet.has("EntryBar", "ReturnPct"):  # backtesting.py trades the asset itself
        return np.nan_to_num(sizes, nan=1.0)
    is_wanted = priced.wanted & np.isnan(sizes) & ~np.isnan(priced.entry * priced.quantity)
    shows_it = is_wanted & ~np.isnan(priced.exit + priced.pnl)
    rows_of = defaultdict(list)
    for row, symbol in enumerate(trades.texts("symbol")):
        rows_of[symbol].append(row)

    fees, _ = trades.fees()
    shown = np.full(trades.count, np.nan)
    contracts = []
    for symbol, listed_rows in rows_of.items():
        rows = np.array(listed_rows)
        evidence = rows[shows_it[rows] & (trades.spreads[rows] == 0)]
        if len(evidence := evidence if len(evidence) else rows[shows_it[rows]]):
            of_symbol = PricedTrades(*(values[evidence] for values in priced))
            shown[rows] = _size_shown(of_symbol, fees[evidence], trades.spreads[evidence])
            if shown[rows[0]] > 1:
                contracts.append(f"{shown[rows[0]]:,.0f}" + (f" for {symbol}" if symbol else ""))
    if contracts:
        text = f"The profits show that the quantity counts contracts. Units in one: {listed(contracts)}."
        trades.notes.append(Note("contract-size", text))
    is_assumed = is_wanted & np.isnan(shown) & ~shows_it
    if is_assumed.any():
        _ask(trades)
    return first_known(sizes, shown, np.where(is_assumed, 1.0, np.nan))


def _size_shown(trades: PricedTrades, fees: Floats, spreads: Floats) -> float:
    """A whole number that gives the profits to the cent, or a share's or an option's that does but for fees. Else NaN.

    A short may be unmarked, so either sign will do. A price that is a mean may be out by the spread of its fills.
    """
    moves = np.abs(trades.exit - trades.entry) * trades.quantity
    if not moves.any():
        return 1.0
    for gross in (np.abs(trades.pnl), np.abs(trades.pnl + fees)):
        size = float(np.round(np.median((gross / moves)[moves > 0])))
        if size >= 1 and _agree(size * moves, gross):
            return size
    for usual in _MOST_FEES:
        if _fits_but_for_fees(usual, trades, moves, fees + spreads * trades.quantity * usual):
            return float(usual)
    return _size_under_a_flat_fee(trades, moves)


def _agree(predicted: Floats, stated: Floats) -> bool:
    return bool(np.mean(np.abs(predicted - stated) <= _CENT + 1e-4 * np.abs(stated)) >= _MOST)


def _fits_but_for_fees(size: int, trades: PricedTrades, moves: Floats, known_gaps: Floats) -> bool:
    """Whether the profits fall short of the moves by what could be fees: little of the stake and of a usual move."""
    values, moves = size * trades.entry * trades.quantity, size * moves
    slack = _CENT + np.minimum(_ROUNDED_PRICES * values, moves / 10) + known_gaps
    charged = np.where(-moves - trades.pnl >= -slack, -moves, moves) - trades.pnl
    fits = (charged >= -slack) & (charged <= _MOST_FEES[size] * values + slack)
    return bool(fits.mean() >= _MOST and np.median(charged - slack) <= np.median(moves) / 4)


def _size_under_a_flat_fee(trades: PricedTrades, moves: Floats) -> float:
    """For profit = size × move - a fee for each contract, as futures are charged. NaN if that doesn't hold."""
    gains = np.sign(trades.pnl) * moves
    known = np.column_stack([gains, trades.quantity])
    (slope, _), _, rank, _ = np.linalg.lstsq(known, trades.pnl)
    size = float(np.round(slope))
    fee = np.median((size * gains - trades.pnl) / trades.quantity)
    is_proved = len(moves) > 2 and rank == 2 and _agree(size * gains - fee * trades.quantity, trades.pnl)
    return size if is_proved and size >= 1 and fee > 0 else np.nan


def _ask(trades: TradeFields) -> None:
    """Shares are assumed, unless the file speaks of contracts."""
    choices = {"1": "shares or coins", str(MULTIPLIER): "options"}
    text = "The file doesn't show how many units are in one of its quantity."
    if plain(trades.column("qty") or "") in _COUNTS_CONTRACTS or trades.sheet.column(_OPTION_COLUMNS):
        raise ask(
            f"{text} For futures or lots, give their own number.", "multiplier", choices, trades.sheet.table
        ).error()
    trades.notes.append(ask(f"{text} It is taken as 1.", "multiplier", choices).note("multiplier-assumed"))
