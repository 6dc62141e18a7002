"""Exports whose rows are not simply trades with an entry and an exit, made into such a list."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, listed, quoted
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.columns import is_numeric
from rewards.domains.trading.trades.contracts import given_sizes
from rewards.domains.trading.trades.fields import TradeFields, first_known, retyped
from rewards.domains.trading.trades.timing import moments_in
from rewards.domains.trading_reader import NAMED, column_for, has_fields, is_metatrader, is_order_list, is_tradingview
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet, plain, without_columns

# In MetaTrader's reports, these titles end the closed positions.
_LATER_SECTIONS = ("orders", "deals", "openpositions", "opentrades", "workingorders", "results", "summary")


def as_trades(sheet: Sheet, options: Options, notes: list[Note]) -> Sheet:
    """A sheet with a row for each trade."""
    if "entry_price" in options or "exit_price" in options:
        return sheet
    if is_tradingview(sheet):
        return _paired(TradeFields(sheet, options, notes))
    if is_metatrader(sheet):
        return _positions(TradeFields(sheet, options, notes))
    has_entries = has_fields(sheet, "entry_price") or has_fields(sheet, "entry_premium")
    if not has_entries and (has_fields(sheet, "buy_price") or has_fields(sheet, "buy_time")):
        return _bought_and_sold(TradeFields(sheet, options, notes))
    if is_order_list(sheet) and not has_fields(sheet, "open_price", "close_price") and not has_entries:
        return _closing_orders(TradeFields(sheet, options, notes))
    return sheet


def _closing_orders(rows: TradeFields) -> Sheet:
    """Nothing pairs an order with its opening, so each one that books a profit stands for its trade."""
    closes = np.nan_to_num(rows.numbers("pnl")) != 0
    values = np.abs(rows.prices(rows.column("price"), closes) * rows.numbers("qty"))
    values *= np.nan_to_num(given_sizes(rows), nan=1.0)
    table = rows.sheet.table
    kept = [rows.column("pnl"), rows.column("symbol"), rows.sheet.column(["policy"], rows.options.get("policy"))]
    columns = {name: table[name] for name in kept if name} | {"cost": pa.array(values)}
    text = (
        f"A row is an order. Each of the {closes.sum():,} that book a profit or a loss is taken as a trade, in the "
        f"file's order, and its return is on that order's value. Left out: {counted(int((~closes).sum()), 'order')}."
    )
    rows.notes.append(Note("rows-left-out", text))
    return replace(rows.sheet, table=pa.table(columns).filter(closes))


def _paired(rows: TradeFields) -> Sheet:
    """TradingView has an entry row and an exit row for each trade. Newer versions write the profit on both."""
    legs: dict[str, dict[str, int]] = {}
    kinds = [kind.lower() for kind in rows.texts_in(rows.sheet.column(["Type"]))]
    for row, (trade, kind) in enumerate(zip(rows.texts("trade"), kinds, strict=True)):
        leg = next((leg for leg in ("entry", "exit") if kind.startswith(leg)), None)
        if leg is None:
            raise RewardError(
                f"data row {row + 1} has the type {quoted(kind)}, where TradingView writes 'Entry long' or the like. "
                "Export the list with TradingView set to English.",
                code="bad-value",
            )
        if legs.setdefault(trade, {}).setdefault(leg, row) != row:
            raise RewardError(f"trade {quoted(trade)} has a second {leg}, in data row {row + 1}.", code="bad-value")
    if lacking := [trade for trade, found in legs.items() if "entry" not in found]:
        raise RewardError(f"trade {quoted(lacking[0])} has an exit and no entry.", code="missing-data")

    in_order = [legs[trade] for trade in sorted(legs, key=lambda trade: trade.zfill(20))]
    signals = rows.texts_in(rows.sheet.column(["Signal"]))
    taken = {leg: pa.array([found.get(leg) for found in in_order], pa.int64()) for leg in ("entry", "exit")}
    columns: dict[str, Any] = {
        "is_short": ["short" in kinds[found["entry"]] for found in in_order],
        "is_open": ["exit" not in found or signals[found["exit"]].lower() == "open" for found in in_order],
        "exit_reason": pa.array(signals).take(taken["exit"]),
    }
    wanted = [("qty", "qty", "entry"), ("pnl", "pnl", "exit"), ("pnl_pct", "pnl_pct", "exit")]
    wanted += [(f"{leg}_{field}", field, leg) for leg in taken for field in ("price", "time")]
    for name, field, leg in wanted:
        if column := rows.column(field):
            columns[column if field in NAMED else name] = rows.sheet.table[column].take(taken[leg])
    return Sheet(pa.table(columns))


def _positions(rows: TradeFields) -> Sheet:
    """MetaTrader's history also has deposits and cancelled orders, and a report has other tables below it."""
    table = rows.sheet.table
    titles = [plain(cell) for cell in rows.texts_in(table.column_names[0])]
    end = next((row for row, title in enumerate(titles) if title in _LATER_SECTIONS), len(titles))
    if end < len(titles):
        rows.notes.append(Note("rows-left-out", "Only the closed positions are read, and not the tables below them."))
    kinds = [kind.lower() for kind in rows.texts_in(rows.sheet.column(["Type"]))][:end]
    if others := [kind or "no type" for kind in kinds if kind not in ("buy", "sell")]:
        text = f"Left out, as no trades: {counted(len(others), 'row')} ({listed(dict.fromkeys(others))})."
        rows.notes.append(Note("rows-left-out", text))
    if len(others) == len(kinds):
        raise RewardError("no row has the type buy or sell.", code="missing-data")

    names = {"Price": "entry_price", "Price.1": "exit_price", "Time": "entry_time", "Time.1": "exit_time"}
    renamed = {rows.sheet.column([name]): usual for name, usual in names.items()}
    table = table.rename_columns([renamed.get(name, name) for name in table.column_names])
    trades = retyped(table.take([row for row, kind in enumerate(kinds) if kind in ("buy", "sell")]), rows.options)
    deposits = table.take(pa.array([row for row, kind in enumerate(kinds) if kind == "balance"], pa.int64()))
    deposit = retyped(deposits.select([rows.sheet.column(["Profit"])]), rows.options)[0].to_pylist()
    is_capital = len(deposit) == 1 and isinstance(deposit[0], int | float) and deposit[0] > 0
    return Sheet(trades, {"capital": deposit[0]} if is_capital else {})


def _bought_and_sold(rows: TradeFields) -> Sheet:
    """A trade that was sold before it was bought is a short one, and its entry is the sale."""
    table = rows.sheet.table
    signs = rows.signs()
    pairs = {}
    has_buy = has_sell = np.zeros(rows.count, dtype=bool)
    if rows.column("buy_price") and rows.column("sell_price"):
        needed = np.isnan(rows.numbers("pnl"))
        buy, sell = (rows.prices(rows.column(field), needed) for field in ("buy_price", "sell_price"))
        pairs["price"] = (pa.array(buy), pa.array(sell))
        has_buy, has_sell = buy > 0, sell > 0
    if len(times := moments_in(rows, ["buy_time", "sell_time"])) == 2:
        bought, sold = times
        by_time = np.sign(sold.values - bought.values)
        signs = first_known(np.where(by_time == 0, np.nan, by_time), signs)
        has_buy, has_sell = has_buy | ~np.isnan(bought.values), has_sell | ~np.isnan(sold.values)
        signs = first_known(signs, np.where(has_sell & ~has_buy, -1.0, np.nan))  # a short that is still open
        pairs["time"] = (pa.array(bought.texts, pa.string()), pa.array(sold.texts, pa.string()))
        if is_numeric(table[bought.column].type) and is_numeric(table[sold.column].type):
            pairs["time"] = (
                table[bought.column].cast(pa.float64(), safe=False),
                table[sold.column].cast(pa.float64(), safe=False),
            )
    is_short = signs < 0
    if unknown := int((np.isnan(signs) & has_buy & has_sell).sum()):
        text = (
            f"Taken as long, as no side or times show whether the buy came first: {counted(unknown, 'trade')}. A short "
            "has the same profit, but its return is on the sale's price. Does a column give the side?"
        )
        rows.notes.append(ask(text, "side").note("side-assumed"))
    for field, (at_buy, at_sell) in pairs.items():
        if not column_for(rows.sheet, f"entry_{field}"):
            table = without_columns(table, [f"exit_{field}"])
            table = table.append_column(f"entry_{field}", pc.if_else(is_short, at_sell, at_buy))
            table = table.append_column(f"exit_{field}", pc.if_else(is_short, at_buy, at_sell))
    return replace(rows.sheet, table=without_columns(table, ["is_short"]).append_column("is_short", pa.array(is_short)))
