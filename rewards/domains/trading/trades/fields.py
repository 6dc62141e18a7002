"""A trade list's fields, as a value for each trade, whatever the file calls them and however it writes them."""

import re
from functools import reduce

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, counted, listed, quoted
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers, is_numeric, is_text
from rewards.domains.trading_reader import NAMED, column_for
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet, plain
from rewards.io.tables.text import TextTable

_SIDE_COLUMNS = (
    "side direction dir market_pos long_short position_side trade_type type action order_type position b_s l_s "
    "buy_sell buy_or_sell long_or_short trade_side entry_side open_side trade_direction position_direction "
    "position_type"
)
_SIDES = {
    **dict.fromkeys(("long", "buy", "b", "l", "1", "bot", "bought", "buylong", "buytoopen", "bto"), 1.0),
    **dict.fromkeys(("short", "sell", "s", "-1", "sld", "sold", "sellshort", "shortsell", "selltoopen", "sto"), -1.0),
}
_OF_THE_EXIT = re.compile("exit|clos", re.IGNORECASE)
_FEES = re.compile(r"(entry|exit|total)?(fees?|commissions?|brokerage|charges)(usdt?|eur|inr)?")
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\w.])")
_CURRENCY = re.compile(r"^([A-Z]{3,4}|Rs\.?) (?=[^a-zA-Z]+$)|(?<=[\d)]) [A-Z]{3,4}$")
_AMOUNT = re.compile(r"(?=\W*\d)[\W\d]+([eE][-+]?\d+)?")  # `retyped` says which number it is, if any
_SERIES = re.compile(r"\A(?:.*\n)?.*\s(\S+)\s*\n(?:Name: .*)?dtype: \w+\Z")  # as pandas prints one of one price
_LIST = re.compile(r"(?:(?:np\.)?array\()?\[.*\].*|np\.float\d+\(.*\)|\(.*, .*\)|\(.*,\)", re.DOTALL)


def first_trade(flags: Flags) -> int | None:
    """The number of the first flagged trade, counting from 1 as messages do."""
    return int(flags.argmax()) + 1 if flags.any() else None


def first_known(*choices: Floats) -> Floats:
    """For each trade, the first of `choices` that is not NaN."""
    return reduce(lambda known, fallback: np.where(np.isnan(known), fallback, known), choices)


def retyped(table: pa.Table, options: Options) -> pa.Table:
    """With columns of text as numbers, where the rows that kept them from being so have been taken out."""
    if not len(table):
        return table
    cells = TextTable(options)
    typed, block = cells.typed(table, ";")  # with that separator, a doubtful 1.234 is asked about
    return cells.sheet(typed, [block]).table


class TradeFields:
    """A table with a row for each trade. Numbers are NaN, and texts empty, where a cell is blank or the file has none.

    `notes` gathers what is assumed while the list is read.
    """

    def __init__(self, sheet: Sheet, options: Options, notes: list[Note]) -> None:
        self.sheet, self.options, self.notes = sheet, options, notes
        self.count = len(sheet.table)
        self.spreads = np.zeros(self.count)  # how far apart the prices are of which a trade has the mean

    def column(self, field: str) -> str | None:
        if field in NAMED and field in self.options:
            return self.sheet.column((), self.options[field])
        return column_for(self.sheet, field)

    def numbers(self, field: str) -> Floats:
        return self.numbers_in(self.column(field))

    def numbers_in(self, column: str | None, suffix: str = "") -> Floats:
        """Each may have a currency's code beside it, or `suffix` after it, as in 12.5 USD or 10x."""
        if column is None:
            return np.full(self.count, np.nan)
        if not is_text(self.sheet.table[column].type):
            return _finite(as_numbers(self.sheet.table[column], column), column)
        return self._parsed(
            column, [cell.removesuffix(suffix).removesuffix(suffix.upper()) for cell in self.texts_in(column)]
        )

    def _parsed(self, column: str, cells: list[str]) -> Floats:
        bare = pa.table({column: pa.array([_CURRENCY.sub("", cell) for cell in cells], pa.string())})
        return _finite(as_numbers(retyped(bare, self.options)[column], column), column)

    def texts(self, field: str) -> list[str]:
        return self.texts_in(self.column(field))

    def texts_in(self, column: str | None) -> list[str]:
        cells = self.sheet.table[column].to_pylist() if column else [None] * self.count
        return ["" if cell is None else str(cell).strip() for cell in cells]

    def prices(self, column: str | None, needed: Flags) -> Floats:
        """A cell may hold a list of fills. One that holds no price is an error only for the trades `needed`."""
        if column is None or is_numeric(self.sheet.table[column].type):
            return self.numbers_in(column)
        cells = [_SERIES.sub(r"[\1]", cell) for cell in self.texts_in(column)]
        fills = {row: _NUMBER.findall(cell) for row, cell in enumerate(cells) if _LIST.fullmatch(cell)}
        is_price = np.array(
            [row not in fills and bool(_AMOUNT.fullmatch(_CURRENCY.sub("", cell))) for row, cell in enumerate(cells)]
        )
        is_spoiled = ~is_price & np.array([bool(cell) and row not in fills for row, cell in enumerate(cells)])
        if trade := first_trade(is_spoiled & needed) or first_trade(is_spoiled):
            cause = f"The column {quoted(column)} should hold prices, but trade {trade} has {quoted(cells[trade - 1])}."
            if needed[trade - 1]:
                raise RewardError(cause[0].lower() + cause[1:], code="bad-value")
            self.notes.append(Note("text-in-numbers", f"{cause} Its result doesn't need that cell."))
        prices = self._parsed(column, [cell if kept else "" for cell, kept in zip(cells, is_price, strict=True)]).copy()
        for row, numbers in fills.items():
            prices[row] = sum(map(float, numbers)) / len(numbers) if numbers else np.nan
        if several := [row for row, numbers in fills.items() if len(set(map(float, numbers))) > 1]:
            self.spreads[several] += [np.ptp(list(map(float, fills[row]))) for row in several]
            text = (
                f"{quoted(column)} lists several prices for {counted(len(several), 'trade')} "
                f"({listed(str(row + 1) for row in several)}). The file doesn't give each fill's size, so their plain "
                "mean is used."
            )
            self.notes.append(Note("prices-averaged", text))
        return _finite(prices, column)

    def signs(self) -> Floats:
        """1 for a long trade and -1 for a short one, where the file says which."""
        signs = np.where(self.numbers("qty") < 0, -1.0, np.nan)
        chosen = self.options.get("side")
        if chosen == "none":
            return np.nan_to_num(signs, nan=1.0)
        for name, sign in (("is_short", -1), ("is_long", 1)):
            if column := self.sheet.column([name]):
                return first_known(signs, sign * (2 * self.numbers_in(column) - 1))
        if column := self.sheet.column((), chosen):
            if (sides := self.sides_in(column)) is None:
                cause = f"not every cell of {quoted(column)} says long or short (or buy or sell)."
                raise RewardError(cause, code="bad-value")
            return first_known(signs, sides)
        for column in filter(None, (self.sheet.column([name]) for name in _SIDE_COLUMNS.split())):
            if (sides := self.sides_in(column)) is not None:
                return first_known(signs, sides)
        has_signed_sizes = not np.isnan(signs).all()
        return np.nan_to_num(signs, nan=1.0) if has_signed_sizes else signs

    def sides_in(self, column: str) -> Floats | None:
        """The column as signs. None unless every cell that is not blank names a side."""
        words = [cell.removesuffix(".0") if cell[:1] in "-1" else plain(cell) for cell in self.texts_in(column)]
        if not any(words) or any(word not in _SIDES for word in words if word):
            return None
        return np.array([_SIDES.get(word, np.nan) for word in words])

    def possible_sides(self) -> list[str]:
        """The columns of text that would make a trade short, if they were taken as its side."""
        columns = [field.name for field in self.sheet.table.schema if is_text(field.type)]
        sides = {name: self.sides_in(name) for name in columns if not _OF_THE_EXIT.search(name)}
        return [name for name, signs in sides.items() if signs is not None and (signs < 0).any()]

    def fees(self) -> tuple[Floats, list[str]]:
        """What each trade cost in fees, and the columns that say so. Brokers write a fee with either sign."""
        table = self.sheet.table
        columns = [name for name in table.column_names if _FEES.fullmatch(plain(name)) and is_numeric(table[name].type)]
        columns = [name for name in columns if plain(name).startswith("total")][:1] or columns
        return sum((np.abs(np.nan_to_num(self.numbers_in(name))) for name in columns), np.zeros(self.count)), columns

    def marked_open(self) -> Flags:
        """The trades that the file calls open. Any profit that it gives them is not realized."""
        is_open = np.nan_to_num(self.numbers_in(self.sheet.column(["is_open"]))) != 0
        return np.asarray(is_open | np.array([status.lower() == "open" for status in self.texts("status")], dtype=bool))


def _finite(values: Floats, column: str) -> Floats:
    if trade := first_trade(np.abs(values) > 1e18):
        raise RewardError(f"trade {trade} has an infinite {quoted(column)}, or as good as.", code="bad-value")
    return values
