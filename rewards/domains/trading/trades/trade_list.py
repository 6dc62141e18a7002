"""A list of trades as one trading episode: a row for each entry and exit in time order, then a closing row."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, counted, located, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers, is_numeric, leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.trading.ledger import OUTCOMES, QUIET, Ledger
from rewards.domains.trading.trades.fields import TradeFields
from rewards.domains.trading.trades.layouts import as_trades
from rewards.domains.trading.trades.results import TradeResults, results_of
from rewards.domains.trading.trades.timing import fills_of
from rewards.io.building import Log
from rewards.io.options import Options, number
from rewards.io.reader import Source
from rewards.io.tables.sheet import Sheet, plain

Row = dict[str, Any]

DEFAULT_CAPITAL = 10_000.0
_CAPITAL_COLUMNS = ("initial_capital", "starting_capital", "start_capital", "starting_balance", "initial_balance")
_CAPITAL_KEYS = (*_CAPITAL_COLUMNS, "capital")  # beside the trades, in JSON
_BALANCE = re.compile("balance|equity|capital|account", re.IGNORECASE)
_OPTION_SIDES = {"call": 1, "c": 1, "put": -1, "p": -1}
_OF_A_TRADE = dict.fromkeys(("time", "trade", "symbol", "side", "price", "is_short", "exit_reason"))


def read_trade_list(source: Source, options: Options) -> Log:
    """The trades in the source's table under the `trading` preset: one episode, or one for each policy."""
    notes = list(source.sheet.notes)
    sheet = as_trades(source.sheet, options, notes)
    origin = f"Trade list: {counted(len(sheet.table), 'trade')}"
    column = sheet.column((), options.get("policy"))
    if sheet.has("Column", "Avg Entry Price"):  # each of vectorbt's columns is a portfolio
        column = column or sheet.column(["Column"])
    policies = np.array(TradeFields(sheet, options, notes).texts_in(column))
    if len(names := list(dict.fromkeys(policies.tolist()))) == 1:
        return _log(episode_rows(sheet, options, notes), [], source.name, origin, notes)
    accounts = {name or "other": Sheet(sheet.table.filter(policies == name), sheet.beside) for name in names}
    return log_of_accounts(accounts, options, source.name, origin, notes)


def log_of_accounts(accounts: Mapping[str, Sheet], options: Options, name: str, origin: str, notes: list[Note]) -> Log:
    """An episode for each account's trades. Its name is also its policy."""
    rows = []
    owners: dict[Note, list[str]] = {}
    for policy, sheet in accounts.items():
        own_notes: list[Note] = []
        with located(policy):
            rows += [{"episode": policy, "policy": policy, **row} for row in episode_rows(sheet, options, own_notes)]
        for note in own_notes:
            owners.setdefault(note, []).append(policy)
    for note, policies in owners.items():
        is_of_all = len(policies) == len(accounts)
        notes.append(note if is_of_all else note._replace(text=f"{', '.join(policies)}: {note.text}"))
    return _log(rows, ["policy"], name, origin, notes)


def _log(rows: list[Row], labels: list[str], name: str, origin: str, notes: list[Note]) -> Log:
    if any(row["entered"] for row in rows) and not any(row["exited"] for row in rows):
        raise RewardError("no trade has an exit. A trade needs an exit price or a pnl.", code="missing-data")
    steps = pa.Table.from_pylist(rows)
    if not steps["exit_reason"].drop_null():
        steps = steps.drop_columns("exit_reason")
    run = Run(steps, labels=labels, outcomes=OUTCOMES, name=name, domain="trading", origin=origin, notes=notes)
    return Log(run, Spec.load("trading"))


def episode_rows(sheet: Sheet, options: Options, notes: list[Note]) -> list[Row]:
    """The steps of one account, whose trades are the sheet's rows."""
    trades = TradeFields(sheet, options, notes)
    results = results_of(trades) if trades.count else None
    ledger = Ledger(_capital(trades, results))
    rows = []
    if results:
        symbols, option_types, reasons = map(trades.texts, ("symbol", "option_type", "exit_reason"))
        sizes = np.abs(trades.numbers("qty"))
        for trade, kind, time in fills_of(trades, results.is_open):
            row: Row = {
                "time": time,
                "trade": trade + 1,
                "symbol": symbols[trade],
                "side": _OPTION_SIDES.get(option_types[trade].lower(), 0),
                "is_short": bool(results.is_short[trade]),
                "contracts": sizes[trade],
            }
            if kind == "entry":
                row |= {"entered": True, "price": results.entry_price[trade]}
            else:
                pnl, change = float(results.pnl[trade]), float(results.returns[trade])
                ledger.close(pnl, change)
                row |= {"exited": True, "price": results.exit_price[trade], "pnl": pnl, "pnl_pct": change}
                row["exit_reason"] = reasons[trade] or None
            rows.append(row | ledger.mark())
    rows.append(ledger.mark())
    return [{"step": step, "finished": True, **QUIET, **_OF_A_TRADE, **row} for step, row in enumerate(rows)]


def _capital(trades: TradeFields, results: TradeResults | None) -> float:
    """The starting capital: the user's, or the file's, or one that a running balance shows, or the default."""
    sheet, options, notes = trades.sheet, trades.options, trades.notes
    beside = {plain(leaf(key)): value for key, value in sheet.beside.items()}
    candidates = [options.get("capital"), *(beside.get(plain(key)) for key in _CAPITAL_KEYS)]
    if column := sheet.column(_CAPITAL_COLUMNS):
        candidates.append(sheet.table[column][0].as_py())
    stated = next((value for value in candidates if value is not None), None)
    if stated is None and results:
        stated = _balance_before(trades, np.where(results.is_open, 0, results.pnl))
    if stated is None:
        text = (
            f"The file gives no starting capital, so {DEFAULT_CAPITAL:,.0f} is assumed. "
            "The profit and drawdown terms depend on it: --read capital=AMOUNT."
        )
        notes.append(Note("capital-assumed", text))
        return DEFAULT_CAPITAL
    capital = number(stated, "the starting capital")
    if capital <= 0:
        raise RewardError(f"the starting capital must be above 0, not {capital:g}.", code="bad-value")
    return capital


def _balance_before(trades: TradeFields, pnl: Floats) -> float | None:
    """Where a balance column starts, if it moves by just each trade's profit, oldest first or newest first."""
    table = trades.sheet.table
    if np.count_nonzero(pnl) < 2:
        return None
    for name in table.column_names:
        if not _BALANCE.search(name) or not is_numeric(table[name].type):
            continue
        balances = as_numbers(table[name], name)
        for after, made in ((balances, pnl), (balances[::-1], pnl[::-1])):
            start = float(after[0] - made[0])
            if np.isfinite(after).all() and start >= 1 and np.allclose(np.diff(after), made[1:], rtol=1e-6, atol=0.02):
                text = f"The starting capital is {start:,.2f}: {quoted(name)} before the first trade."
                trades.notes.append(Note("capital-from-balance", text))
                return round(start, 6)
    return None
