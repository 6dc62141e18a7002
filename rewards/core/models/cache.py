"""Measurements on disk, by text and model, so that an interrupted job resumes and a repeated one is instant."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from rewards.core.errors import RewardError, located
from rewards.core.files import HOME_VARIABLE

METHOD = 3  # raise it when a measurement's definition changes


class Reading(NamedTuple):
    """What a model measured of one text, and whether the text was cut to fit it."""

    values: NDArray[np.float64]  # empty for a text that could not be measured
    truncated: bool


def identity(model: str) -> str:
    """What tells a model from any other: its name on the hub, or the state of its folder, which can change."""
    with suppress(OSError, ValueError, RuntimeError):  # it is no folder
        folder = Path(model).expanduser()
        files = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir())
        return repr((str(folder.resolve()), files))
    return model


def is_on_disk(model: str) -> bool:
    """Whether a model is a folder, or its weights are in the hub's cache. It does not import torch."""
    with suppress(OSError, ValueError, RuntimeError, ImportError):  # an impossible name, or no hub library
        if Path(model).expanduser().is_dir():
            return True
        from huggingface_hub import try_to_load_from_cache

        files = "model.safetensors", "model.safetensors.index.json"
        return any(isinstance(try_to_load_from_cache(model, file), str) for file in files)
    return False


class MeasurementCache:
    """The readings of one model, used as one `kind` of model. All models share a SQLite file."""

    def __init__(self, kind: str, model: str) -> None:
        home = os.environ.get(HOME_VARIABLE)
        self.path = (Path(home) if home else user_cache_path("reward-desk")) / "measurements.sqlite"
        self._key_prefix = repr((METHOD, kind, identity(model)))
        with located(str(self.path)):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self._run("CREATE TABLE IF NOT EXISTS readings (key BLOB PRIMARY KEY, floats BLOB, truncated INTEGER)", [()])

    def get(self, texts: Iterable[str]) -> dict[str, Reading]:
        """The readings of those of `texts` that have one."""
        keys = {text: (self._key(text),) for text in texts}
        rows = self._run("SELECT floats, truncated FROM readings WHERE key = ?", keys.values())
        return {text: Reading(np.frombuffer(row[0]), bool(row[1])) for text, row in zip(keys, rows, strict=True) if row}

    def put(self, readings: dict[str, Reading]) -> None:
        """Keep `readings`, which are by text."""
        rows = [(self._key(text), reading.values.tobytes(), reading.truncated) for text, reading in readings.items()]
        self._run("INSERT OR REPLACE INTO readings VALUES (?, ?, ?)", rows)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._key_prefix}\0{text}".encode(errors="replace")).digest()

    def _run(self, statement: str, arguments: Iterable[tuple[object, ...]]) -> list[tuple[bytes, int] | None]:
        """Run `statement` with each of `arguments`, in one transaction. Gives the first row that each found."""
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                return [database.execute(statement, values).fetchone() for values in arguments]
        except sqlite3.Error as error:
            raise RewardError(
                f"the cache can't be used ({error}). It is safe to delete.", code="unreadable", place=str(self.path)
            ) from None
