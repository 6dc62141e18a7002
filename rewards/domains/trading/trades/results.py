"""What each trade made, in money and as a fraction of what it staked."""

from typing import NamedTuple

import numpy as np

from rewards.core.errors import RewardError, counted, listed, quoted
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.notes import Note
from rewards.core.questions import Question, ask
from rewards.core.run.columns import is_numeric
from rewards.domains.trading.ledger import MULTIPLIER
from rewards.domains.trading.trades.contracts import PricedTrades, contract_sizes, given_sizes
from rewards.domains.trading.trades.fields import TradeFields, first_known, first_trade
from rewards.domains.trading_reader import NAMED, columns_for, is_metatrader

_PRICES = {"entry_price": "open_price", "exit_price": "close_price"}  # and the other name of each
_OF_MONEY = ("pnl", "qty", "cost", "entry_premium")
_MOST_RETURN = 1e12


class TradeResults(NamedTuple):
    """A value for each trade. The first two are NaN for one that is still open."""

    pnl: Floats
    returns: Floats
    is_open: Flags
    is_short: Flags
    entry_price: Floats  # for options, that of the underlying
    exit_price: Floats


@np.errstate(all="ignore")
def results_of(trades: TradeFields) -> TradeResults:
    """The file's own profit outranks what its prices give."""
    stated, signs, cost = trades.numbers("pnl"), trades.signs(), np.abs(trades.numbers("cost"))
    stated_returns = _stated_returns(trades)
    if (percentages := _percentages_alone(trades)) is not None:
        stated, stated_returns, cost = percentages, percentages / 100, np.full(trades.count, 100.0)
    elif (pips := _pips_alone(trades)) is not None:
        stated = pips
    has_premiums = bool(trades.column("entry_premium"))
    lacks_stake = np.isnan(cost) & np.isnan(stated_returns)

    needs_prices = lacks_stake & ~trades.marked_open() & (not has_premiums)
    entry_price = trades.prices(trades.column("entry_price") or trades.column("open_price"), needs_prices)
    exit_column = trades.column("exit_price") or trades.column("close_price")
    exit_price = trades.prices(exit_column, needs_prices & np.isnan(stated))
    if has_premiums:
        paid, sold = trades.numbers("entry_premium"), trades.numbers("exit_premium")
    else:
        paid, sold = np.where(entry_price > 0, entry_price, np.nan), exit_price
    quantity = np.abs(trades.numbers("qty"))
    if trade := first_trade((cost == 0) | (((paid <= 0) | (sold < 0) | (quantity == 0)) & has_premiums)):
        raise RewardError(f"trade {trade} has a premium, cost or quantity that is zero or negative.", code="bad-value")
    quantity = np.where(quantity > 0, quantity, np.nan)  # backtrader gives a closed trade the size 0

    is_sold = ~np.isnan(sold) if has_premiums else np.nan_to_num(sold) != 0  # a price of 0 stands for none
    is_open = _still_open(trades, stated, is_sold, is_bought=~np.isnan(first_known(cost, paid)))
    sign = np.nan_to_num(signs, nan=1.0)
    stated = first_known(stated, sign * (trades.numbers("exit_value") - cost))
    priced = PricedTrades(paid, sold, quantity, stated, lacks_stake & ~is_open)
    sizes = np.nan_to_num(given_sizes(trades), nan=MULTIPLIER) if has_premiums else contract_sizes(trades, priced)
    change = sign * (sold - paid) / paid
    stake = first_known(cost, quantity * paid * sizes)
    pnl = _after_fees(trades, stated, change * stake, is_open)

    if has_premiums:
        returns = first_known(stated_returns, pnl / stake, change)
        _note_differing_returns(trades, np.abs(returns - change) > 0.001)
    else:
        leverage = _leverage(trades, priced.wanted)
        returns = first_known(stated_returns, pnl / stake * leverage)
        returns = _with_price_changes(trades, returns, np.sign(pnl) * np.abs(change) * leverage, is_open)
        if (is_assumed := np.isnan(stated) & np.isnan(signs) & ~is_open).any():
            _note_assumed_long(trades, is_assumed)
    _check(trades, pnl, returns, is_open)

    mirrors_price = (pnl * change < 0) & (np.abs(returns + change) < np.abs(change) / 2)
    is_short = np.where(np.isnan(signs), mirrors_price, sign < 0)
    return TradeResults(pnl, returns, is_open, is_short, entry_price, exit_price)


def _stated_returns(trades: TradeFields) -> Floats:
    """A column of returns is read only if the format or the user gives its unit."""
    if trades.sheet.has("profit_abs", "profit_ratio"):  # freqtrade's: after fees, on the margin, over all its orders
        return trades.numbers_in(trades.sheet.column(["profit_ratio"]))
    unit = trades.options.get("pnl_pct")
    written = trades.numbers_in(trades.column("pnl_pct") if unit else None, "%")
    return written / 100 if unit == "percent" else written


def _percentages_alone(trades: TradeFields) -> Floats | None:
    """Each result in percent, if the file has no money or size. The prices have to show the unit, or the user."""
    column = trades.column("pnl_pct")
    if not column or any(map(trades.column, _OF_MONEY)):
        return None
    written = trades.numbers_in(column, "%")
    factors = {"percent": 1.0, "fraction": 100.0}
    if (unit := trades.options.get("pnl_pct")) is None:
        moves = 100 * np.abs(trades.numbers("exit_price") / trades.numbers("entry_price") - 1)
        ratio = np.nansum(np.abs(written)) / np.nansum(moves)
        unit = next((name for name, factor in factors.items() if 0.5 < ratio * factor < 2), None)
    if unit is None:
        text = (
            f"The results are only in {quoted(column)}, and the prices don't show its unit. How does it write a tenth?"
        )
        raise ask(text, "pnl_pct", {"percent": "10", "fraction": "0.1"}, trades.sheet.table).error("missing-data")
    text = (
        f"The file gives only {quoted(column)}, so each trade is taken to stake 100, and its profit is its percentage."
    )
    trades.notes.append(Note("stake-unknown", text))
    return written * factors[unit]


def _pips_alone(trades: TradeFields) -> Floats | None:
    """Each result in pips, if the file has no money or size."""
    column = trades.column("pips")
    if not column or any(map(trades.column, _OF_MONEY)):
        return None
    text = f"Profits are in pips, from {quoted(column)}, so the starting capital counts as pips too."
    trades.notes.append(Note("profits-in-pips", text))
    return trades.numbers_in(column)


def _still_open(trades: TradeFields, pnl: Floats, is_sold: Flags, is_bought: Flags) -> Flags:
    """Marked so, or with no sign of an exit. Beside a blank exit time, a profit of 0 is a placeholder."""
    has_time = np.array([bool(time) for time in trades.texts("exit_time")], dtype=bool)
    has_pnl = np.nan_to_num(pnl) != 0 if trades.column("exit_time") else ~np.isnan(pnl)
    has_exit = is_sold | has_time | has_pnl | ~np.isnan(trades.numbers("exit_value"))
    return np.asarray(trades.marked_open() | (is_bought & ~has_exit))


def _leverage(trades: TradeFields, wanted: Flags) -> Floats:
    """With it, a return is on the margin, as freqtrade's is."""
    leverage = np.nan_to_num(trades.numbers_in(trades.column("leverage"), "x"), nan=1.0)
    if trade := first_trade(wanted & (leverage <= 0)):
        raise RewardError(f"trade {trade} has a leverage of {leverage[trade - 1]:g}.", code="bad-value")
    if (wanted & (leverage != 1)).any():
        trades.notes.append(Note("leveraged", "Returns are on the margin: a position's value over its leverage."))
    return np.where(wanted, leverage, 1.0)


def _after_fees(trades: TradeFields, stated: Floats, by_prices: Floats, is_open: Flags) -> Floats:
    """Each profit as stated, or else by the prices. Fees come off a stated one only if the format or the user says."""
    fees, columns = trades.fees()
    answer = trades.options.get("fees")
    is_metatraders = is_metatrader(trades.sheet) or trades.sheet.has("Swap", "Profit")
    if is_metatraders and (swap := trades.sheet.column(["Swap"])):
        fees, columns = fees - np.nan_to_num(trades.numbers_in(swap)), [*columns, swap]
    column, *others = [trades.column("pnl"), *columns_for(trades.sheet, "pnl")]
    if (others := [name for name in others if name != column]) and "pnl" not in trades.options:
        question = ask(f"The profit is taken from {quoted(column)}. Is it another column?", "pnl", others)
        trades.notes.append(question.note("column-assumed"))
    is_charged = ~is_open & (fees != 0)
    if not is_charged.any():
        return first_known(stated, by_prices)

    is_gross = is_metatraders and column == trades.sheet.column(["Profit"])
    if answer == "subtract" or (answer is None and is_gross):
        trades.notes.append(Note("fees-subtracted", f"Profits are after {listed(columns)}."))
        return first_known(stated, by_prices) - fees
    is_checked = is_charged & ~np.isnan(stated + by_prices)
    if answer is None and is_checked.any() and (np.abs(stated - by_prices) < np.abs(fees) / 10)[is_checked].all():
        text = (
            f"{quoted(column)} is just what the prices give, so it leaves out {listed(columns)}. It is used as it is."
        )
        trades.notes.append(ask(text, "fees", {"subtract": "take the fees off"}).note("before-fees"))
    if answer is None and (is_charged & np.isnan(stated)).any():
        text = f"Where the file gives no profit, it is what the prices give less {listed(columns)}."
        trades.notes.append(Note("fees-subtracted", text))
        return first_known(stated, by_prices - fees)
    return first_known(stated, by_prices)


def _with_price_changes(trades: TradeFields, returns: Floats, changes: Floats, is_open: Flags) -> Floats:
    is_unknown = np.isnan(returns) & ~np.isnan(changes) & ~is_open
    if is_unknown.any():
        text = (
            f"The file doesn't show what was staked on {counted(int(is_unknown.sum()), 'trade')}, so the return is the "
            "change in price, before fees, with the sign of the profit."
        )
        has_quantity = not np.isnan(trades.numbers("qty")[is_unknown]).all()
        question = ask(f"{text} How many units are in one of its quantity?", "multiplier")
        trades.notes.append(question.note("stake-unknown") if has_quantity else Note("stake-unknown", text))
    return first_known(returns, changes)


def _note_assumed_long(trades: TradeFields, is_assumed: Flags) -> None:
    if column := trades.sheet.column(["side", "direction", "buy_sell", "long_short"], trades.options.get("side")):
        trade = int(is_assumed.argmax())
        raise RewardError(
            f"trade {trade + 1} has no profit, and not every cell of {quoted(column)} says long or short (or buy or "
            "sell), so it can't be worked out.",
            code="bad-value",
        )
    if np.isnan(trades.signs()).all() and (columns := trades.possible_sides()):
        choices = {**dict.fromkeys(columns, ""), "none": "they are all long"}
        text = "The profits depend on which trades are short. Which column gives the side on which each was opened?"
        raise ask(text, "side", choices, trades.sheet.table).error()
    text = f"Taken as long, for want of a side or a profit: {counted(int(is_assumed.sum()), 'trade')}."
    trades.notes.append(ask(f"{text} Does a column give the side?", "side").note("side-assumed"))


def _note_differing_returns(trades: TradeFields, differs: Flags) -> None:
    if trade := first_trade(differs):
        text = (
            f"pnl / cost differs from the change in premium on {counted(int(differs.sum()), 'trade')}, first on "
            f"trade {trade}. pnl / cost is used. "
            "Fees, an unmarked short or a contract that is not 100 units (--read multiplier=N) would explain it."
        )
        trades.notes.append(Note("returns-differ", text))


def _for_missing_price(trades: TradeFields, why: str) -> Question | None:
    """If one of the two prices goes by a name that is not known, which of the other columns it is."""
    found = {key: trades.column(key) or trades.column(other) for key, other in _PRICES.items()}
    missing = [key for key, column in found.items() if not column]
    table, taken = trades.sheet.table, {*found.values(), trades.column("pnl"), trades.column("qty")}
    others = [name for name in table.column_names if name not in taken and is_numeric(table[name].type)]
    if len(missing) != 1 or not others:
        return None
    return ask(f"{why} Which column is the {NAMED[missing[0]]}?", missing[0], others, table)


def _check(trades: TradeFields, pnl: Floats, returns: Floats, is_open: Flags) -> None:
    if trade := first_trade(~is_open & np.isnan(pnl + returns)):
        text = (
            f"the result of trade {trade} can't be worked out. It needs an entry and an exit price (or premium) with "
            "a quantity or a pnl, or else pnl and cost."
        )
        if question := _for_missing_price(trades, text):
            raise question.error("missing-data")
        if (column := trades.column("pnl_pct")) and not np.isnan(pnl[trade - 1]) and "pnl_pct" not in trades.options:
            text += f" A percentage alone is not used without its unit. How does {quoted(column)} write a tenth?"
            raise ask(text, "pnl_pct", {"percent": "10", "fraction": "0.1"}, trades.sheet.table).error("missing-data")
        raise RewardError(text, code="missing-data")
    if trade := first_trade(~is_open & ~(np.abs(returns) < _MOST_RETURN)):
        raise RewardError(f"trade {trade} made far more or less than it can have staked.", code="bad-value")
    if is_open.any():
        text = f"Still open, so counted as an entry only: {counted(int(is_open.sum()), 'trade')}."
        trades.notes.append(Note("open-trades", text))
