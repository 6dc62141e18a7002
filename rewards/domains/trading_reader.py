"""How to tell the logs of the trading and grid domains. Each domain's folder has the code that reads them.

These stand here since every reader is asked about every log, and importing those folders brings their simulators.
"""

import re
from collections.abc import Callable
from pkgutil import resolve_name

from rewards.core.errors import RewardError
from rewards.io.building import Log
from rewards.io.options import Options
from rewards.io.reader import Reader, ReaderSetting, Source
from rewards.io.tables.file_bytes import first_text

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
_REPLAY_START = re.compile(
    r'(?s)\W*\{(?=.*"(frames|step_logs|actions)"\s*:)(?=.*"(schema_version|frame_count|agent_0)"\s*:)'
)


def _on_first_use(function: str) -> Callable[[Source, Options], Log]:
    """A reader's `read`, given as "module:name"."""
    return lambda source, options: resolve_name(function)(source, options)


def _is_trade_list(source: Source) -> bool:
    sheet = source.sheet
    if sheet.column(("reward", "step")):
        return False
    fields = {field for field, aliases in TRADE_FIELDS.items() if sheet.column(aliases)}
    if "entry_premium" in fields or {"entry_price", "exit_price"} <= fields:
        return True
    is_timed = all(sheet.column(aliases) for aliases in TRADE_TIMES.values())
    return "pnl" in fields and ("cost" in fields or is_timed or sheet.has("pnl_pct"))


def _is_replay(source: Source) -> bool:
    try:
        return ".replay." in source.path.name or bool(_REPLAY_START.match(first_text(source.path)))
    except RewardError:
        return False  # reading it as a table will say what is wrong


TRADE_LIST = Reader(
    "trade list",
    _is_trade_list,
    _on_first_use("rewards.domains.trading.trade_list:read_trade_list"),
    settings={"capital": ReaderSetting("a trade list's starting capital")},
    declined_by=("reward",),
)
RLRLGYM_REPLAYS = Reader(
    "RLRLGym replays",
    _is_replay,
    _on_first_use("rewards.domains.grid.rlrlgym.reader:read_replays"),
    scope="file",
    joins_files=True,
    subfolder="replays",
)
