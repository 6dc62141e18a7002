"""How to tell a trade list. `trading/trade_list.py` reads it.

This stands beside the `trading` folder because importing anything in there imports Gymnasium, to register the
environment, and every reader is asked about every log.
"""

from rewards.io.reader import Reader, ReaderSetting, Source, on_first_use

# The names that each of a trade's numbers and times may have.
TRADE_FIELDS = {
    "entry_premium": ("entry_premium", "premium_in", "open_premium", "buy_premium"),
    "exit_premium": ("exit_premium", "premium_out", "close_premium", "sell_premium"),
    "qty": ("qty", "quantity", "contracts", "size"),
    "pnl": ("pnl", "profit", "realized_pnl", "net_pnl", "profit_loss"),
    "cost": ("cost", "cost_basis", "entry_cost", "entry_value"),
    "exit_value": ("exit_value", "proceeds"),
    "entry_price": ("entry_price",),
    "exit_price": ("exit_price",),
}
TRADE_TIMES = {
    "entry": ("entry_time", "entry_date", "open_time", "opened", "opened_at"),
    "exit": ("exit_time", "exit_date", "close_time", "closed", "closed_at"),
}


def _is_trade_list(source: Source) -> bool:
    sheet = source.sheet
    if sheet.column(("reward", "step")):
        return False
    fields = {field for field, aliases in TRADE_FIELDS.items() if sheet.column(aliases)}
    if "entry_premium" in fields or {"entry_price", "exit_price"} <= fields:
        return True
    is_timed = all(sheet.column(aliases) for aliases in TRADE_TIMES.values())
    return "pnl" in fields and ("cost" in fields or is_timed or sheet.has("pnl_pct"))


TRADE_LIST = Reader(
    "trade list",
    _is_trade_list,
    on_first_use("rewards.domains.trading.trade_list:read_trade_list"),
    settings={"capital": ReaderSetting("a trade list's starting capital")},
    declined_by=("reward",),
)
