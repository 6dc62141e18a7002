"""A slow function's answers, kept on disk by its code, its knobs and the data of each episode or batch."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.run.parts import disk_cache

Answer = tuple[Floats, tuple[Note, ...]]
_FAULTS = (OSError, sqlite3.Error)
_WAIT_SECONDS = 5  # for another process that is writing


class CallCache:
    """One SQLite file, which processes may share. What can't be read or written is worked out again."""

    def __init__(self, *identity: object) -> None:
        self.path = disk_cache.DiskCache(*identity).path("calls")
        self._reader: sqlite3.Connection | None = None
        with suppress(*_FAULTS):
            os.utime(self.path)  # as just used. It raises if there is none
            self._reader = sqlite3.connect(self.path, timeout=_WAIT_SECONDS)

    @property
    def has_answers(self) -> bool:
        """Whether it is worth working out a key."""
        return self._reader is not None

    def get(self, key: bytes) -> Answer | None:
        """None if the answer is absent or damaged."""
        if self._reader is None:
            return None
        try:
            row = self._reader.execute("SELECT numbers, notes, checksum FROM answers WHERE key = ?", [key]).fetchone()
            if row is None or zlib.crc32(key + row[0] + row[1]) != row[2]:
                return None
        except (*_FAULTS, TypeError):
            self.close()
            return None
        return np.frombuffer(row[0]), tuple(Note(*note) for note in json.loads(row[1]))

    def put(self, answers: Iterable[tuple[bytes, Answer]]) -> None:
        """Keep answers by their keys, if the disk allows."""
        encoded = [(key, values.tobytes(), json.dumps(notes).encode()) for key, (values, notes) in answers]
        rows = [(*row, zlib.crc32(b"".join(row))) for row in encoded]
        with suppress(*_FAULTS):
            try:
                self._write(rows)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL):
                    raise
                self.close()
                self.path.unlink()  # it is damaged
                self._write(rows)
        disk_cache.prune()

    def close(self) -> None:
        if self._reader is not None:
            self._reader.close()
            self._reader = None

    def _write(self, rows: list[tuple[bytes, bytes, bytes, int]]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as connection, connection:
            connection.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, numbers, notes, checksum)")
            connection.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)
