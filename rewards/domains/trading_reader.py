"""How to tell a trade list, and freqtrade's results. `trading/trades` reads them.

This stands beside the `trading` folder because importing anything in there imports Gymnasium, to register the
environment, and every reader is asked about every log.
"""

import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from rewards.core.errors import quoted
from rewards.core.notes import Note
from rewards.core.questions import Choice, ask
from rewards.core.run.columns import as_numbers, is_numeric
from rewards.io.building import Log
from rewards.io.infer.names import REWARD_NAME
from rewards.io.options import Options
from rewards.io.reader import Reader, ReaderSetting, Source, on_first_use, refusal
from rewards.io.tables.sheet import Sheet, plain

# The names that each of a trade's fields may have, the most telling first.
TRADE_FIELDS = {
    "entry_premium": "entry_premium premium_in open_premium buy_premium",
    "exit_premium": "exit_premium premium_out close_premium sell_premium",
    "entry_price": "entry_price avg_entry_price average_entry_price entry_px price_in open_rate initial_price",
    "exit_price": "exit_price avg_exit_price average_exit_price exit_px price_out close_rate final_price",
    "open_price": "open_price opening_price price_open entry",  # which bars of prices have too
    "close_price": "close_price closing_price price_close exit",
    "buy_price": "buy_price avg_buy_price purchase_price",
    "sell_price": "sell_price avg_sell_price sale_price",
    "qty": "qty quantity contracts size shares units lots lot lot_size position_size_qty size_qty position_size volume",
    "pnl": "net_pnl pnl_net net_pl net_profit pnl_comm profit_abs pnl profit realized_pnl realised_pnl realized_pl "
    "realised_pl realized_profit closed_pnl trade_pnl profit_loss pl gain_loss realized_gain_loss gross_pnl gross_pl",
    "pnl_pct": "net_return_pct net_pnl_pct pnl_pct pl_pct profit_pct profit_loss_pct return_pct pnl_percent "
    "profit_percent return_percent pct_return trade_return net_return return",
    "pips": "net_pips pips_net pnl_pips profit_pips pips realized_pips realised_pips result_pips gross_pips",
    "cost": "cost cost_basis cost_basis_cb entry_cost entry_value",
    "exit_value": "exit_value proceeds",
    "multiplier": "multiplier contract_size point_value",
    "leverage": "leverage",
    "symbol": "symbol sym ticker pair instrument asset item",
    "option_type": "option_type type right",
    "status": "status",
    "exit_reason": "exit_reason sell_reason close_reason",
    "entry_time": "entry_time entry_date entry_datetime entry_timestamp entry_index open_time open_date open_datetime "
    "opening_time opened opened_at opened_date entered_at date_in dt_open",
    "exit_time": "exit_time exit_date exit_datetime exit_timestamp exit_index close_time close_date close_datetime "
    "closing_time closed closed_at closed_date exited_at date_out dt_close",
    "buy_time": "buy_time buy_date bought_timestamp purchase_date date_acquired",
    "sell_time": "sell_time sell_date sold_timestamp sale_date date_sold",
    "date": "date trade_date",
    # Of a list with a row for each entry and each exit, and of MetaTrader's.
    "trade": "trade trade_number",
    "price": "price",
    "time": "date_time date_and_time timestamp time date",
}
# The fields whose column a setting of the same name can choose.
NAMED = {"pnl": "profit", "entry_price": "entry price", "exit_price": "exit price", "qty": "quantity"}
_OF_STEPS = ("episode", "timestep", "total_reward", "done")
_UNITS = "usd|usdt|usdc|busd|eur|gbp|jpy|chf|cad|aud|nzd|inr|rs|cny|hkd|sgd|krw|brl|try|btc|eth|utc"
_FIELD_NAMES = {
    field: [re.compile(f"{plain(name)}({_UNITS})?") for name in names.split()] for field, names in TRADE_FIELDS.items()
}

LAST_RESULT = ".last_result.json"  # in freqtrade's results folder
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_BUILT_IN_REWARD = Note(
    "built-in-reward",
    "The file lists trades and no reward. Its returns are what the built-in trading reward pays for the trades, and "
    "not their profit.",
)
_HEAD_BYTES = 2**16
_MOST_MEMBERS = 200  # of a zip, that are looked into
_STRATEGIES = re.compile(rb'"strategy"\s*:\s*\{\s*"')
_OF_FREQTRADE = re.compile(rb'"(profit_abs|profit_total_abs|backtest_start)"')


def columns_for(sheet: Sheet, field: str) -> list[str]:
    """The columns that go by a name of `field`, with or without a currency after it, as in "Net P&L USD"."""
    names = sheet.table.column_names
    return list(dict.fromkeys(name for known in _FIELD_NAMES[field] for name in names if known.fullmatch(plain(name))))


def column_for(sheet: Sheet, field: str) -> str | None:
    """The first of `columns_for`."""
    return next(iter(columns_for(sheet, field)), None)


def has_fields(sheet: Sheet, *fields: str) -> bool:
    """Whether there is a column for each of `fields`."""
    return all(columns_for(sheet, field) for field in fields)


def is_tradingview(sheet: Sheet) -> bool:
    """Whether it is the Strategy Tester's list, with a row for each entry and each exit."""
    return sheet.has("Type", "Signal") and has_fields(sheet, "trade", "pnl") and not has_fields(sheet, "entry_price")


def is_metatrader(sheet: Sheet) -> bool:
    """Whether it is an account's history of positions, in which Profit is before Commission and Swap."""
    has_both_prices = sheet.has("Price", "Price.1") or has_fields(sheet, "open_price", "close_price")
    return has_both_prices and sheet.has("Type", "Profit") and bool(sheet.column(["Swap", "S/L"]))


def is_order_list(sheet: Sheet) -> bool:
    """Whether it has a row for each order, with a profit on those that close a position and none on the rest."""
    column = column_for(sheet, "pnl")
    has_ends = any(has_fields(sheet, field) for field in ("entry_price", "exit_price", "cost", "entry_time"))
    if not column or has_ends or not has_fields(sheet, "price", "qty") or sheet.column(_OF_STEPS):
        return False
    if plain(column_for(sheet, "qty") or "") == "volume" or not is_numeric(sheet.table[column].type):
        return False
    profits = np.nan_to_num(as_numbers(sheet.table[column], column))
    is_carried = (np.diff(profits) == 0) & (profits[1:] != 0)  # as a running total is
    return bool(0 < (profits != 0).mean() <= 0.75 and is_carried.sum() <= 0.1 * np.count_nonzero(profits))


def _closes_a_trade_a_row(sheet: Sheet) -> bool:
    """Whether each row has an entry and an exit price of its own. A step log leaves them blank, or carries them on."""
    columns = [column_for(sheet, field) for field in ("entry_price", "exit_price")]
    prices = [as_numbers(sheet.table[name], name) for name in columns if name and is_numeric(sheet.table[name].type)]
    if len(prices) < 2 or sheet.column(_OF_STEPS) or any(map(REWARD_NAME.search, sheet.table.column_names)):
        return False
    return bool(len(sheet.table) > 1 and np.all(np.array(prices) > 0) and np.diff(prices).all(axis=0).mean() > 0.9)


def _is_trade_list(source: Source) -> bool:
    sheet = source.sheet
    if sheet.has("reward") or (sheet.has("step") and not _closes_a_trade_a_row(sheet)):
        return False
    if has_fields(sheet, "entry_premium") or has_fields(sheet, "entry_price", "exit_price"):
        return True
    if has_fields(sheet, "buy_price", "sell_price") and (has_fields(sheet, "pnl") or has_fields(sheet, "buy_time")):
        return True
    is_timed = has_fields(sheet, "entry_time", "exit_time") or has_fields(sheet, "buy_time", "sell_time")
    is_sized = plain(column_for(sheet, "qty") or "volume") != "volume"  # bars of prices have the rest too
    if is_timed and is_sized and has_fields(sheet, "open_price", "close_price"):
        return True
    is_of_steps = sheet.column(_OF_STEPS)  # with its open position's entry price
    has_one_price = (has_fields(sheet, "entry_price") or has_fields(sheet, "exit_price")) and not is_of_steps
    is_priced = has_one_price or has_fields(sheet, "open_price", "close_price")
    is_listed = is_timed or is_priced or has_fields(sheet, "cost") or sheet.has("pnl_pct")
    return has_fields(sheet, "pnl") and (
        is_listed or is_tradingview(sheet) or is_metatrader(sheet) or is_order_list(sheet)
    )


def _is_backtest(head: bytes) -> bool:
    head = head.replace(b"\0", b"")  # for UTF-16
    return b"{" in head[:100] and bool(_STRATEGIES.search(head) and _OF_FREQTRADE.search(head))


def backtest_in(archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """The result in one of freqtrade's zips. None for any other archive, even one with several results."""
    found = []
    for member in archive.infolist()[:_MOST_MEMBERS]:
        if member.filename.endswith(".json") and "/" not in member.filename:
            with archive.open(member) as file:
                found += [member] if _is_backtest(file.read(_HEAD_BYTES)) else []
    return found[0] if len(found) == 1 else None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _is_freqtrade(source: Source) -> bool:
    head = _head(source.path)
    if not head.startswith(b"PK\x03\x04"):
        return _is_backtest(head)
    try:
        with zipfile.ZipFile(source.path) as archive:
            return backtest_in(archive) is not None
    except ZIP_ERRORS:
        return False  # the reader of archives says what is wrong with it


def _is_results_folder(source: Source) -> bool:
    pointer = source.path / LAST_RESULT
    return pointer.is_file() and b"latest_backtest" in _head(pointer)


def _read_trade_list(source: Source, options: Options) -> Log:
    """Where each row is a trade, its profit is offered as the reward."""
    log = on_first_use("rewards.domains.trading.trades.trade_list:read_trade_list")(source, options)
    sheet = source.sheet
    pnl = sheet.column([options["pnl"]]) if "pnl" in options else column_for(sheet, "pnl")
    is_offered = pnl and is_numeric(sheet.table[pnl].type) and not sheet.table[pnl].null_count
    if not pnl or not is_offered or is_tradingview(sheet) or is_order_list(sheet):
        return log.with_closing_note(_BUILT_IN_REWARD)
    choice = Choice(pnl, "each trade is an episode that returned its profit", (("rows", "episodes"),))
    question = ask(f"{_BUILT_IN_REWARD.text} Score {quoted(pnl)} instead?", "reward", [choice])
    return log.with_closing_note(question.note(_BUILT_IN_REWARD.code))


def _of_freqtrade(function: str) -> Callable[[Source, Options], Log]:
    read = on_first_use(f"rewards.domains.trading.trades.freqtrade:{function}")
    return lambda source, options: read(source, options).with_closing_note(_BUILT_IN_REWARD)


TRADE_LIST = Reader(
    "trade list",
    _is_trade_list,
    _read_trade_list,
    settings={
        **{key: ReaderSetting(f"the column with each trade's {what}", topic="column") for key, what in NAMED.items()},
        "side": ReaderSetting("the column that says if a trade is long or short, or none", topic="column"),
        "capital": ReaderSetting("a trade list's starting capital"),
        "multiplier": ReaderSetting("the units in one of a trade's quantity: 1 for shares, 100 for options"),
        "fees": ReaderSetting("whether a trade list's profits are after fees already", ("included", "subtract")),
        "pnl_pct": ReaderSetting(
            "how a trade list writes returns, if nothing else gives them", ("percent", "fraction")
        ),
    },
    declined_by=("reward",),
    claims=lambda _, options: True if "reward" not in options and options.keys() & NAMED else None,
    about="A list of trades from backtesting.py or a broker",
)
FREQTRADE = Reader(
    "freqtrade",
    _is_freqtrade,
    _of_freqtrade("read_result"),
    scope="file",
    about="freqtrade's backtest results, or their folder",
)
FREQTRADE_META = refusal(
    "freqtrade's metadata",
    lambda source: (
        {"run_id", "backtest_start_time"} <= {name.partition("/")[2] for name in source.sheet.table.column_names}
    ),
    "this only describes a freqtrade backtest. Open the zip or the JSON file of the same name, or their folder.",
)
FREQTRADE_FOLDER = Reader(
    "freqtrade's results",
    _is_results_folder,
    _of_freqtrade("read_latest"),
    scope="folder",
)
