"""A list of trades as one trading episode: a row for each entry and exit in time order, then a closing row."""

import math
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.run.columns import as_numbers, leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.options import Options, number
from rewards.io.tables.sheet import Sheet, plain
from rewards.io.tables.times import times

DEFAULT_CAPITAL = 10_000.0
_FIELDS = {
    "entry_premium": ("entry_premium", "premium_in", "open_premium", "buy_premium"),
    "exit_premium": ("exit_premium", "premium_out", "close_premium", "sell_premium"),
    "qty": ("qty", "quantity", "contracts", "size"),
    "pnl": ("pnl", "profit", "realized_pnl", "net_pnl", "profit_loss"),
    "cost": ("cost", "cost_basis", "entry_cost", "entry_value"),
    "exit_value": ("exit_value", "proceeds"),
    "entry_price": ("entry_price",),
    "exit_price": ("exit_price",),
}
_TIMES = {
    "entry": ("entry_time", "entry_date", "open_time", "opened", "opened_at"),
    "exit": ("exit_time", "exit_date", "close_time", "closed", "closed_at"),
}
_CAPITAL = ("initial_capital", "starting_capital", "start_capital", "capital")


def is_trade_list(sheet: Sheet, options: Options) -> bool:
    def has(field: str) -> bool:
        return sheet.column(_FIELDS[field]) is not None

    if "reward" in options or sheet.column(("reward", "step")):
        return False
    timed = all(sheet.column(aliases) for aliases in _TIMES.values())
    return (
        has("entry_premium")
        or (has("entry_price") and has("exit_price"))
        or (has("pnl") and (has("cost") or timed or bool(sheet.column(["pnl_pct"]))))
    )


def read_trade_list(sheet: Sheet, options: Options, name: str) -> Run:
    # Imported here, since the domain brings Gymnasium with it.
    from rewards.domains.trading.ledger import MULTIPLIER, OUTCOMES, QUIET, Ledger

    fields = {field: _numbers(sheet, aliases) for field, aliases in _FIELDS.items()}
    if sheet.column(["EntryBar"]) and sheet.column(["ReturnPct"]):  # backtesting.py, which trades the asset itself
        fields["cost"] = _or(fields["cost"], np.abs(fields["qty"]) * fields["entry_price"])
    notes: list[str] = []
    pnl, returns, is_open = _results(sheet, fields, MULTIPLIER, notes)
    ledger = Ledger(_capital(sheet, options, notes))
    symbols, kinds = _texts(sheet, ("symbol", "ticker")), _texts(sheet, ("option_type", "type", "right"))
    rows: list[dict[str, Any]] = []
    for when, trade, event in _events(sheet, options, is_open, notes):
        side = {"call": 1, "c": 1, "put": -1, "p": -1}.get(kinds[trade].lower(), 0)
        row = {**QUIET, "time": when, "trade": trade + 1, "symbol": symbols[trade], "side": side}
        row |= {"contracts": abs(fields["qty"][trade]), "price": fields[f"{event}_price"][trade]}
        if event == "exit":
            ledger.close(pnl[trade], returns[trade])
            row |= {"pnl": pnl[trade], "pnl_pct": returns[trade]}
        rows.append({**row, "entered" if event == "entry" else "exited": True, **ledger.mark()})
    rows.append({**QUIET, **ledger.mark()})
    steps = pa.Table.from_pylist([{"step": step, "finished": True, **row} for step, row in enumerate(rows)])
    origin = f"Trade list: {counted(len(pnl), 'trade')}"
    spec = Spec.load("trading")
    return Run(steps, spec, outcomes=OUTCOMES, name=name, domain="trading", origin=origin, notes=notes)


def _numbers(sheet: Sheet, aliases: tuple[str, ...]) -> Floats:
    name = sheet.column(aliases)
    values = np.full(len(sheet.table), np.nan) if name is None else as_numbers(sheet.table[name], name)
    for row in np.flatnonzero(np.isinf(values))[:1]:
        raise RewardError(f"trade {row + 1} has an infinite {quoted(name)}.")
    return values


def _texts(sheet: Sheet, aliases: tuple[str, ...]) -> list[str]:
    name = sheet.column(aliases)
    return [str(it or "") for it in sheet.table[name].to_pylist()] if name else [""] * len(sheet.table)


def _results(
    sheet: Sheet, fields: dict[str, Floats], multiplier: int, notes: list[str]
) -> tuple[list[float], list[float], list[bool]]:
    """Each trade's PnL and return, and whether it is still open.

    A `pnl_pct` column is never read: it is percent in some files and a fraction in others.
    """
    paid, sold, cost = fields["entry_premium"], fields["exit_premium"], np.abs(fields["cost"])
    told_short = [it.lower() in ("short", "sell") for it in _texts(sheet, ("side", "direction"))]
    sign = np.where((fields["qty"] < 0) | told_short, -1, 1)
    for row in np.flatnonzero((paid <= 0) | (sold < 0) | (cost == 0) | (fields["qty"] == 0))[:1]:
        raise RewardError(f"trade {row + 1} has a premium, cost or quantity that is zero or negative.")
    by_premium = sign * (sold - paid) / paid
    stake = _or(cost, np.abs(fields["qty"]) * paid * multiplier)
    pnl = _or(fields["pnl"], sign * (fields["exit_value"] - cost), by_premium * stake)
    returns = _or(pnl / stake, by_premium)
    is_open = np.isnan(pnl) & np.isnan(sold) & ~np.isnan(_or(stake, paid))
    exit_time = sheet.column(_TIMES["exit"])
    if exit_time:
        is_open &= sheet.table[exit_time].is_null().to_numpy()
    for row in np.flatnonzero(~is_open & np.isnan(pnl + returns))[:1]:
        raise RewardError(
            f"the result of trade {row + 1} can't be worked out. It needs entry_premium, exit_premium and qty, "
            "or pnl and cost. A percentage alone is not used, since its unit differs from file to file."
        )
    if is_open.all():
        raise RewardError("no trade has an exit. A trade needs an exit_premium or a pnl.")
    if is_open.any():
        notes.append(f"Still open, so counted as an entry only: {counted(int(is_open.sum()), 'trade')}.")
    if len(differ := np.flatnonzero(np.abs(returns - by_premium) > 0.001)):
        notes.append(
            f"pnl / cost differs from the change in premium on {counted(len(differ), 'trade')}, first on "
            f"trade {differ[0] + 1}. pnl / cost is used. "
            "Fees, an unmarked short or a contract that is not 100 units would explain it."
        )
    return pnl.tolist(), returns.tolist(), is_open.tolist()


def _or(*choices: Floats) -> Floats:
    """For each trade, the first of `choices` that is known."""
    return choices[0] if len(choices) == 1 else np.where(np.isnan(choices[0]), _or(*choices[1:]), choices[0])


def _capital(sheet: Sheet, options: Options, notes: list[str]) -> float:
    beside = {plain(leaf(key)): value for key, value in sheet.beside.items()}
    column = sheet.column(_CAPITAL[:-1])
    found = [options.get("capital"), *(beside.get(plain(key)) for key in _CAPITAL)]
    found.append(column and sheet.table[column][0].as_py())
    stated = next((value for value in found if value is not None), None)
    if stated is None:
        notes.append(
            f"The file gives no starting capital, so {DEFAULT_CAPITAL:,.0f} is assumed. "
            "The profit and drawdown terms depend on it: --read capital=AMOUNT."
        )
        return DEFAULT_CAPITAL
    capital = number(stated, "the starting capital")
    if capital <= 0:
        raise RewardError(f"the starting capital must be above 0, not {capital:g}.")
    return capital


def _events(sheet: Sheet, options: Options, is_open: list[bool], notes: list[str]) -> list[tuple[str | None, int, str]]:
    """Entries and exits as (time as written, trade, which), in order."""
    columns = {event: name for event, aliases in _TIMES.items() if (name := sheet.column(aliases))}
    pairs = [(trade, event) for trade, held in enumerate(is_open) for event in ("entry", "exit")[: 2 - held]]
    if len(columns) < 2:
        known = next(iter(columns.values()), None)
        order = f"in the order of {quoted(known)}" if known else "in the file's order"
        notes.append(f"The file lacks entry or exit times, so trades are taken one at a time, {order}.")
        if known:
            place = times(sheet.table, [known], options)[0].rank(method="first", na_option="bottom").tolist()
            pairs.sort(key=lambda pair: place[pair[0]])
        return [(None, *pair) for pair in pairs]
    moments = times(sheet.table, list(columns.values()), options)
    when = {
        event: [math.nan if pd.isna(it) else it.value for it in series]
        for event, series in zip(columns, moments, strict=True)
    }
    for trade, event in pairs:
        if math.isnan(when[event][trade]):
            raise RewardError(f"trade {trade + 1} has no {quoted(columns[event])}.")
        if when[event][trade] < when["entry"][trade]:
            raise RewardError(f"trade {trade + 1} exits before it enters.")
    # At one moment, older trades close before newer ones open.
    pairs.sort(key=lambda it: (when[it[1]][it[0]], when["entry"][it[0]], it[0]))
    return [(str(sheet.table[columns[event]][trade].as_py()), trade, event) for trade, event in pairs]
