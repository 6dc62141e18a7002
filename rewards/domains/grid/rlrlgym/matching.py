"""How to tell an RLRLGym replay. Every log is asked about, so the code that reads one loads only for one."""

import re

from rewards.core.errors import RewardError
from rewards.io.reader import Reader, Source, on_first_use
from rewards.io.tables.file_bytes import first_text

_REPLAY_START = re.compile(
    r'(?s)\W*\{(?=.*"(frames|step_logs|actions)"\s*:)(?=.*"(schema_version|frame_count|agent_0)"\s*:)'
)


def _is_replay(source: Source) -> bool:
    try:
        return ".replay." in source.path.name or bool(_REPLAY_START.match(first_text(source.path)))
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
