"""A folder with a TOML file for each named reward, which other programs may change at any time."""

import re
import shutil
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError, located
from rewards.core.files import Stamp, atomic, decode, stamp
from rewards.core.spec.spec import spec_bytes
from rewards.core.toml_text import parse_toml

MOST_REWARDS = 200  # in one folder
MOST_CHARACTERS = 120  # of a name
_MOST_STEM_BYTES = 150
_UNSAFE = re.compile(r'[/\\:*?"<>|]')
_DEVICE = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)  # no file on Windows has such a name
_SPEC_TABLES = {"terms", "term", "params", "tiers", "signals"}


def tidy_name(typed: str) -> str:
    """A typed name on one line. Raises if it is empty or too long.

    >>> tidy_name("  low   risk ")
    'low risk'
    """
    words = unicodedata.normalize("NFC", typed).split()
    name = re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "", " ".join(words)).strip()
    if not name:
        raise RewardError("give the reward a name.", code="bad-value")
    if len(name) > MOST_CHARACTERS:
        cause = f"a name may have up to {MOST_CHARACTERS} characters, and this one has {len(name):,}."
        raise RewardError(cause, code="too-large")
    return name


def folded(name: str) -> str:
    """Equal for names that some file system takes for one."""
    return unicodedata.normalize("NFC", name).casefold()


def stem_for(name: str) -> str:
    """As much of a name as a file can have on every system. It is not hidden, and names no other folder.

    >>> stem_for("low risk"), stem_for("../a:b"), stem_for("NUL")
    ('low risk', '_a_b', 'NUL_')
    """
    safe = _DEVICE.sub(r"\1_", _UNSAFE.sub("_", name).lstrip(". "))
    return safe.encode(errors="replace")[:_MOST_STEM_BYTES].decode(errors="ignore").rstrip(". ") or "reward"


def free_path(folder: Path, name: str, replacing: Path | None = None) -> Path:
    """A path for a reward called `name`, which differs in more than case from every file but `replacing`."""
    taken = {folded(path.name) for path in folder.glob("*") if path != replacing}
    stem = stem_for(name)
    names = chain([f"{stem}.toml"], (f"{stem} ({number}).toml" for number in count(2)))
    return folder / next(candidate for candidate in names if folded(candidate) not in taken)


def reward_paths(folder: Path) -> list[Path]:
    """The rewards' files, broken ones too. Other TOML, such as a story or pyproject.toml, is passed over."""
    paths = sorted(folder.glob("[!.]*.toml"), key=lambda path: folded(path.name))
    return [path for path in paths if _is_text(path.name) and _is_reward(path)]


def name_of(path: Path) -> str:
    """A reward is called as its file is. The `name` in it counts where the file's is a stand-in for that."""
    written = _top_level(path, stamp(path)).get("name")
    stem = unicodedata.normalize("NFC", path.stem)
    if not written or stem_for(written) == written:
        return stem
    return written if stem_for(written) in (stem, re.sub(r" \(\d+\)$", "", stem)) else stem


def read(path: Path) -> str:
    """A file's text, with the line ends that it has."""
    with located(path.name):
        return decode(spec_bytes(path))


def write(path: Path, text: str, *, overwrite: bool = False) -> None:
    """Write a whole file or none of it. One that exists keeps its line ends and its permissions."""
    text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    with suppress(RewardError):
        if "\r\n" in read(path):
            text = text.replace("\n", "\r\n")
    try:
        with atomic(path, overwrite=overwrite) as scratch:
            scratch.write_bytes(text.encode())
            if path.exists():
                shutil.copymode(path, scratch)
    except RewardError as error:  # a visitor need not see its folder
        raise RewardError(error.cause, code=error.code, place=path.name) from None


def _is_text(name: str) -> bool:
    return not re.search("[\ud800-\udfff]", name)


def _is_reward(path: Path) -> bool:
    if not path.is_file():
        return False
    keys = _top_level(path, stamp(path)).keys()
    return not keys or bool(keys & _SPEC_TABLES)


@lru_cache(maxsize=4 * MOST_REWARDS)
def _top_level(path: Path, _stamp: Stamp) -> dict[str, Any]:
    """A file's top-level keys, with those of their values that are texts. Empty if it is broken."""
    try:
        return {key: value if isinstance(value, str) else None for key, value in parse_toml(read(path)).items()}
    except ValueError:
        return {}
