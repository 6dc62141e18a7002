"""How to tell an RLRLGym replay. Every log is asked about, so the code that reads one loads only for one."""

import re

from rewards.core.errors import RewardError
from rewards.io.reader import Reader, Source, on_first_use
from rewards.io.tables.file_bytes import first_text, read_text

_REPLAY_START = re.compile(
    r'(?s)\W*\{(?=.*"(frames|step_logs|actions)"\s*:)(?=.*"(schema_version|frame_count|agent_0)"\s*:)'
)
_NEXT_RECORD = re.compile(r"\}\s*\n\{")  # of JSON Lines
_REPLAYS_OWN_KEY = re.compile(r'"(step_logs|frame_count)"\s*:')


def _is_replay(source: Source) -> bool:
    """By its name, or else by its keys. Other logs have actions and an agent_0 too, so the start alone won't do."""
    if ".replay." in source.path.name:
        return True
    try:
        start = first_text(source.path)
        if not _REPLAY_START.match(start) or _NEXT_RECORD.search(start):
            return False
        return bool(_REPLAYS_OWN_KEY.search(start) or _REPLAYS_OWN_KEY.search(read_text(source.path)))
    except RewardError:
        return False  # reading it as a table will say what is wrong


RLRLGYM_REPLAYS = Reader(
    "RLRLGym replays",
    _is_replay,
    on_first_use("rewards.domains.grid.rlrlgym.reader:read_replays"),
    scope="file",
    joins_files=True,
    subfolder="replays",
    about="RLRLGym's replays",
)
