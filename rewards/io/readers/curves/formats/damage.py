"""Where a file of checksummed records stops making sense.

An event file or a W&B file is read up to its first bad checksum, and a note gives the byte and the last step.
"""

from pathlib import Path

from rewards.core.errors import RewardError
from rewards.core.notes import Note


class BrokenRecord(Exception):
    """The record at `offset` can't be read. One that is cut short may still be being written."""

    def __init__(self, offset: int, *, is_cut_short: bool = False) -> None:
        self.offset = offset
        self.is_cut_short = is_cut_short

    def note(self, path: Path, last_step: float | None) -> Note:
        """What was lost. Raises if that is everything."""
        size = path.stat().st_size
        fault = "is cut short in the record" if self.is_cut_short else "is damaged"
        where = f"{path.name} {fault} at byte {self.offset:,} of {size:,}"
        if last_step is None:
            raise RewardError(f"{where}, before any curve.", code="unreadable")
        rest = f"The other {size - self.offset:,} bytes are not read."
        return Note("file-damaged", f"{where}, so its curves end at step {last_step:,.0f}. {rest}")
