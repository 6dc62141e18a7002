"""freqtrade's backtest results: a zip, the plain JSON of versions before 2025, or the folder that holds them."""

import json
import math
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from rewards.core.errors import RewardError, counted, listed, located, quoted
from rewards.core.files import inside
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.domains.trading.trades.trade_list import log_of_accounts
from rewards.domains.trading_reader import LAST_RESULT, ZIP_ERRORS, backtest_in
from rewards.io.building import Log
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.tables.file_bytes import read_text
from rewards.io.tables.sheet import Sheet

_MOST_BYTES = 2**29  # of JSON in a zip
_NEEDED = ("open_date", "close_date", "profit_abs")
_FIELDS = {
    **dict.fromkeys(("pair", "open_date", "close_date", "exit_reason", "sell_reason"), (str, pa.string())),
    **dict.fromkeys(("amount", "open_rate", "close_rate", "profit_abs", "profit_ratio"), (int | float, pa.float64())),
    **dict.fromkeys(("is_short", "is_open"), (bool, pa.bool_())),
}


def read_latest(source: Source, options: Options) -> Log:
    """The result that the folder's `.last_result.json` names, as freqtrade's own tools take it."""
    with located(LAST_RESULT):
        pointer = _parsed(read_text(source.path / LAST_RESULT))
        latest = inside(source.path, str(pointer.get("latest_backtest")))
        if not latest.is_file():
            raise RewardError(
                f"it names {quoted(latest.name)}, which is not here. Open a result itself.", code="not-found"
            )
    with located(latest.name):
        log = _log(latest, source.name, options)
    stems = [path.name.removesuffix(".meta.json") for path in sorted(source.path.glob("*.meta.json"), reverse=True)]
    if earlier := [stem for stem in stems if stem != latest.stem]:
        text = f"This is the latest backtest, {latest.name}. To compare others, name their files: {listed(earlier, 5)}."
        return log.with_closing_note(Note("files-left-out", text))
    return log


def read_result(source: Source, options: Options) -> Log:
    """An episode for each strategy of one backtest."""
    return _log(source.path, source.name, options)


def _log(path: Path, name: str, options: Options) -> Log:
    strategies = _parsed(_json_of(path)).get("strategy")
    if not isinstance(strategies, dict) or not strategies:
        raise RewardError("it has no 'strategy' with results, as freqtrade writes them.", code="missing-data")
    accounts, adjusted = {}, 0
    for key, result in strategies.items():
        strategy = _text(key) or "unnamed"
        with located(strategy):
            trades = result.get("trades") if isinstance(result, dict) else None
            if not isinstance(trades, list) or not all(isinstance(trade, dict) for trade in trades):
                raise RewardError("it has no list of 'trades'.", code="missing-data")
            accounts[strategy] = Sheet(_table(trades), {"capital": result.get("starting_balance")})
        adjusted += sum(isinstance(orders := trade.get("orders"), list) and len(orders) > 2 for trade in trades)
    notes = []
    if adjusted:
        text = (
            f"Added to or partly closed on the way: {counted(adjusted, 'trade')}. Each is one entry and one exit, with "
            "freqtrade's profit for the whole."
        )
        notes.append(Note("adjusted-trades", text))
    origin = f"freqtrade backtest: {counted(sum(len(sheet.table) for sheet in accounts.values()), 'trade')}"
    log = log_of_accounts(accounts, options, name, origin, notes)
    totals = [result.get("profit_total_abs") for result in strategies.values()]
    return replace(log, review=lambda run: _total_notes(run, dict(zip(accounts, totals, strict=False))))


def _json_of(path: Path) -> str | bytes:
    """Nothing else in a zip is read: it also holds the strategy's source, and may hold pickles."""
    if not zipfile.is_zipfile(path):
        return read_text(path)
    try:
        with zipfile.ZipFile(path) as archive:
            member = backtest_in(archive)
            if member is None:
                raise RewardError("the zip holds no backtest result.", code="missing-data")
            if member.file_size > _MOST_BYTES:
                raise RewardError(f"{quoted(member.filename)} unpacks to over 512 MiB.", code="too-large")
            return archive.read(member)
    except RewardError:
        raise
    except ZIP_ERRORS as error:
        raise RewardError(f"the zip is cut short or damaged ({error}).", code="unreadable") from None


def _parsed(text: str | bytes) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RewardError(f"the JSON is cut short or damaged ({error}).", code="unreadable") from None
    if not isinstance(document, dict):
        raise RewardError("the JSON should be an object, as freqtrade writes it.", code="unreadable")
    return document


def _table(trades: list[dict[str, Any]]) -> pa.Table:
    for number, trade in enumerate(trades, 1):
        for key, (kind, _) in _FIELDS.items():
            value = trade.get(key)
            if value is None and key in _NEEDED and not trade.get("is_open"):
                raise RewardError(f"trade {number} has no {quoted(key)}.", code="missing-data")
            if value is not None and (not isinstance(value, kind) or (isinstance(value, int) and abs(value) > 2**53)):
                raise RewardError(f"trade {number} has {quoted(value)} for its {quoted(key)}.", code="bad-value")
    columns = {}
    for key, (kind, column_type) in _FIELDS.items():
        cells = [trade.get(key) for trade in trades]
        if any(cell is not None for cell in cells):
            convert: Callable[[Any], Any] = _text if kind is str else bool if kind is bool else float
            columns["qty" if key == "amount" else key] = pa.array(
                [None if cell is None else convert(cell) for cell in cells], column_type
            )
    return pa.table(columns)


def _text(text: str) -> str:
    return text.encode(errors="replace").decode()


def _total_notes(run: Run, totals: dict[str, object]) -> list[Note]:
    """On strategies whose trades don't add up to the total that the result states."""
    profits = run.episodes["profit"]
    return [
        Note(
            "stored-total-differs",
            f"{name}: the closed trades made {profits[name]:,.2f}, but the result says {total:,.2f}.",
        )
        for name, total in totals.items()
        if isinstance(total, float) and not math.isclose(profits[name], total, rel_tol=1e-6, abs_tol=1e-4)
    ]
