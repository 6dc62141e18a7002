"""What a table format is: a way to keep a table in a file, whatever log the table holds."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet


@dataclass(frozen=True)
class TableFormat:
    """A file is read by its signature. Its suffix only tells whether a folder's file is taken for a log."""

    signature: bytes  # what its files start with
    suffixes: tuple[str, ...]
    read: Callable[[Path, Options], Sheet]
    holds: Callable[[Path], bool] = lambda _: True  # tells its files from others that have the signature
    about: str = ""  # its line in the manual. A format that is only refused has none
