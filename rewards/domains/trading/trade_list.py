"""A list of trades as one trading episode: a row for each entry and exit in time order, then a closing row."""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers, leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.domains.trading.ledger import MULTIPLIER, OUTCOMES, QUIET, Ledger
from rewards.domains.trading_reader import TRADE_FIELDS, TRADE_TIMES
from rewards.io.building import Log
from rewards.io.options import Options, number
from rewards.io.reader import Source
from rewards.io.tables.sheet import Sheet, plain
from rewards.io.tables.times import times

DEFAULT_CAPITAL = 10_000.0
_CAPITAL_COLUMNS = ("initial_capital", "starting_capital", "start_capital")
_CAPITAL_KEYS = (*_CAPITAL_COLUMNS, "capital")  # beside the trades, in JSON
_SIDES = {"call": 1, "c": 1, "put": -1, "p": -1}


class _TradeResults(NamedTuple):
    """Each trade's PnL and return, and whether it is still open."""

    pnl: list[float]
    returns: list[float]
    is_open: list[bool]


class _Fill(NamedTuple):
    """A trade's entry or exit."""

    trade: int
    kind: str  # "entry" or "exit"
    time: str | None = None  # as the file writes it


def read_trade_list(source: Source, options: Options) -> Log:
    """The trades in the source's table as one episode, under the `trading` preset."""
    sheet = source.sheet
    fields = {field: _numbers(sheet, aliases) for field, aliases in TRADE_FIELDS.items()}
    if sheet.has("EntryBar", "ReturnPct"):  # backtesting.py, which trades the asset itself
        fields["cost"] = _first_known(fields["cost"], np.abs(fields["qty"]) * fields["entry_price"])
    notes: list[Note] = []
    results = _results(sheet, fields, notes)
    ledger = Ledger(_capital(sheet, options, notes))
    symbols = _texts(sheet, ("symbol", "ticker"))
    option_types = _texts(sheet, ("option_type", "type", "right"))

    rows: list[dict[str, Any]] = []
    for trade, kind, time in _fills(sheet, options, results.is_open, notes):
        row = {
            **QUIET,
            "time": time,
            "trade": trade + 1,
            "symbol": symbols[trade],
            "side": _SIDES.get(option_types[trade].lower(), 0),
            "contracts": abs(fields["qty"][trade]),
            "price": fields[f"{kind}_price"][trade],
        }
        if kind == "entry":
            row["entered"] = True
        else:
            ledger.close(results.pnl[trade], results.returns[trade])
            row |= {"exited": True, "pnl": results.pnl[trade], "pnl_pct": results.returns[trade]}
        rows.append({**row, **ledger.mark()})
    rows.append({**QUIET, **ledger.mark()})

    steps = pa.Table.from_pylist([{"step": step, "finished": True, **row} for step, row in enumerate(rows)])
    origin = f"Trade list: {counted(len(sheet.table), 'trade')}"
    recorded = Run(steps, outcomes=OUTCOMES, name=source.name, domain="trading", origin=origin, notes=notes)
    return Log(recorded, Spec.load("trading"))


def _numbers(sheet: Sheet, aliases: tuple[str, ...]) -> Floats:
    """A field of every trade, with NaN where it is blank or the file lacks it."""
    name = sheet.column(aliases)
    if name is None:
        return np.full(len(sheet.table), np.nan)
    values = as_numbers(sheet.table[name], name)
    if trade := _first_trade(np.isinf(values)):
        raise RewardError(f"trade {trade} has an infinite {quoted(name)}.", code="bad-value")
    return values


def _texts(sheet: Sheet, aliases: tuple[str, ...]) -> list[str]:
    name = sheet.column(aliases)
    if name is None:
        return ["" for _ in range(len(sheet.table))]
    return [str(cell or "") for cell in sheet.table[name].to_pylist()]


def _first_trade(flags: Flags) -> int | None:
    """The number of the first flagged trade, counting from 1 as messages do."""
    return int(flags.argmax()) + 1 if flags.any() else None


def _first_known(*choices: Floats) -> Floats:
    """For each trade, the first of `choices` that is not NaN."""
    return reduce(lambda known, fallback: np.where(np.isnan(known), fallback, known), choices)


def _results(sheet: Sheet, fields: dict[str, Floats], notes: list[Note]) -> _TradeResults:
    """A `pnl_pct` column is never read: it is percent in some files and a fraction in others."""
    paid, sold, quantity = fields["entry_premium"], fields["exit_premium"], fields["qty"]
    cost = np.abs(fields["cost"])
    if trade := _first_trade((paid <= 0) | (sold < 0) | (cost == 0) | (quantity == 0)):
        raise RewardError(f"trade {trade} has a premium, cost or quantity that is zero or negative.", code="bad-value")
    marked_short = [side.lower() in ("short", "sell") for side in _texts(sheet, ("side", "direction"))]
    sign = np.where((quantity < 0) | marked_short, -1, 1)
    return_by_premium = sign * (sold - paid) / paid
    stake = _first_known(cost, np.abs(quantity) * paid * MULTIPLIER)
    pnl = _first_known(fields["pnl"], sign * (fields["exit_value"] - cost), return_by_premium * stake)
    returns = _first_known(pnl / stake, return_by_premium)

    is_open = np.isnan(pnl) & np.isnan(sold) & ~np.isnan(_first_known(stake, paid))
    if exit_time := sheet.column(TRADE_TIMES["exit"]):
        is_open &= sheet.table[exit_time].is_null().to_numpy()
    if trade := _first_trade(~is_open & np.isnan(pnl + returns)):
        raise RewardError(
            f"the result of trade {trade} can't be worked out. It needs entry_premium, exit_premium and qty, "
            "or pnl and cost. A percentage alone is not used, since its unit differs from file to file.",
            code="missing-data",
        )
    if is_open.all():
        raise RewardError("no trade has an exit. A trade needs an exit_premium or a pnl.", code="missing-data")

    if is_open.any():
        text = f"Still open, so counted as an entry only: {counted(int(is_open.sum()), 'trade')}."
        notes.append(Note("open-trades", text))
    differs = np.abs(returns - return_by_premium) > 0.001
    if trade := _first_trade(differs):
        text = (
            f"pnl / cost differs from the change in premium on {counted(int(differs.sum()), 'trade')}, first on "
            f"trade {trade}. pnl / cost is used. "
            "Fees, an unmarked short or a contract that is not 100 units would explain it."
        )
        notes.append(Note("returns-differ", text))
    return _TradeResults(pnl.tolist(), returns.tolist(), is_open.tolist())


def _capital(sheet: Sheet, options: Options, notes: list[Note]) -> float:
    """The starting capital: the user's, or one beside the trades, or one in a column, or the default."""
    beside = {plain(leaf(key)): value for key, value in sheet.beside.items()}
    candidates = [options.get("capital"), *(beside.get(plain(key)) for key in _CAPITAL_KEYS)]
    if column := sheet.column(_CAPITAL_COLUMNS):
        candidates.append(sheet.table[column][0].as_py())
    stated = next((value for value in candidates if value is not None), None)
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


def _fills(sheet: Sheet, options: Options, is_open: list[bool], notes: list[Note]) -> list[_Fill]:
    """Every entry and exit, in the order in which they happened."""
    fills = []
    for trade, still_open in enumerate(is_open):
        fills.append(_Fill(trade, "entry"))
        if not still_open:
            fills.append(_Fill(trade, "exit"))
    columns = {kind: name for kind, aliases in TRADE_TIMES.items() if (name := sheet.column(aliases))}
    if len(columns) == len(TRADE_TIMES):
        return _in_time_order(fills, sheet, columns, options)

    column = next(iter(columns.values()), None)
    order = f"in the order of {quoted(column)}" if column else "in the file's order"
    notes.append(Note("no-times", f"The file lacks entry or exit times, so trades are taken one at a time, {order}."))
    if column:
        ranks = times(sheet.table, [column], options)[0].rank(method="first", na_option="bottom").tolist()
        fills.sort(key=lambda fill: ranks[fill.trade])
    return fills


def _in_time_order(fills: list[_Fill], sheet: Sheet, columns: dict[str, str], options: Options) -> list[_Fill]:
    """`fills` with their times. `columns` names the column of entry times and that of exit times."""
    nanoseconds = {
        kind: [math.nan if pd.isna(moment) else moment.value for moment in moments]
        for kind, moments in zip(columns, times(sheet.table, list(columns.values()), options), strict=True)
    }
    entered = nanoseconds["entry"]
    for trade, kind, _ in fills:
        if math.isnan(nanoseconds[kind][trade]):
            raise RewardError(f"trade {trade + 1} has no {quoted(columns[kind])}.", code="missing-data")
        if nanoseconds[kind][trade] < entered[trade]:
            raise RewardError(f"trade {trade + 1} exits before it enters.", code="bad-value")
    # At one moment, older trades close before newer ones open.
    in_order = sorted(fills, key=lambda fill: (nanoseconds[fill.kind][fill.trade], entered[fill.trade], fill.trade))
    return [_Fill(trade, kind, str(sheet.table[columns[kind]][trade].as_py())) for trade, kind, _ in in_order]
