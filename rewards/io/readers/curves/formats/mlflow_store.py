"""MLflow's local stores: a run's folder under mlruns, and the SQLite file mlflow.db."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

from rewards.core.errors import RewardError, listed, located, quoted
from rewards.core.notes import Note
from rewards.io.readers.curves.formats.yaml_file import mapping_in
from rewards.io.readers.curves.series import History, series_of
from rewards.io.tables.file_bytes import read_text

_SQLITE = b"SQLite format 3\0"
_METRIC_LINE = re.compile(rb"(\xef\xbb\xbf)?[12]\d{12} [-+.\w]+ \d+( \S+ \S+)?(\r|\n|$)")
_TABLES = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name IN ('metrics', 'runs', 'latest_metrics')"
_RUNS = "SELECT CAST(run_uuid AS TEXT), CAST(name AS TEXT), lifecycle_stage = 'deleted' FROM runs ORDER BY start_time"
_POINTS = """
    SELECT CAST(run_uuid AS TEXT), CAST(key AS TEXT), CAST(step AS INTEGER), CAST(value AS REAL), is_nan FROM metrics
    WHERE key NOT NULL AND step NOT NULL AND value NOT NULL ORDER BY run_uuid, timestamp, step
"""


class _Point(NamedTuple):
    time: int
    step: float
    key: str
    value: float


def is_run_folder(folder: Path) -> bool:
    """Whether it is one run of the file store."""
    return (folder / "meta.yaml").is_file() and (folder / "metrics").is_dir()


def read_run_folder(folder: Path) -> History:
    """A metric is a file, whose lines are a time, a value and a step. A deleted run has no series."""
    meta = {key: value for key, value in mapping_in(folder / "meta.yaml").items() if isinstance(value, str)}
    if not meta:
        raise RewardError(
            "it is damaged, so nothing shows whether the run was deleted.", code="unreadable", place="meta.yaml"
        )
    name = meta.get("run_name") or folder.name
    if meta.get("lifecycle_stage") == "deleted":
        return History({}, name, notes=[_deleted([name])])
    points: list[_Point] = []
    for file in sorted(path for path in (folder / "metrics").rglob("*") if path.is_file()):
        key = file.relative_to(folder / "metrics").as_posix()
        with located(f"metrics/{key}"):
            points += _points_in(file, key)
    return _history(points, name)


def is_metric_file(start: bytes) -> bool:
    """Whether a file starts with a time in milliseconds, a value and a step."""
    return bool(_METRIC_LINE.match(start))


def read_metric_file(path: Path) -> History:
    """One metric, apart from its run. The file's name is the metric's."""
    return _history(_points_in(path, path.name), "")


def _points_in(file: Path, key: str) -> list[_Point]:
    points = []
    for number, line in enumerate(read_text(file).splitlines() if file.stat().st_size else [], 1):
        if fields := line.split():
            try:
                points.append(_Point(int(fields[0]), float(int(fields[2]) if fields[2:] else 0), key, float(fields[1])))
            except (ValueError, IndexError, OverflowError):
                message = f"line {number} should be a time, a value and a step, not {quoted(line)}."
                raise RewardError(message, code="unreadable") from None
    return points


def _history(points: list[_Point], run: str) -> History:
    in_order = sorted(points, key=lambda point: (point.time, point.step))
    return History(series_of((point.key, point.step, point.value) for point in in_order), run)


def is_database(path: Path, start: bytes) -> bool:
    """Whether a file is SQLite with MLflow's tables. A damaged one is told by its name."""
    if not start.startswith(_SQLITE):
        return False
    try:
        with _opened(path) as database:
            return bool(database.execute(_TABLES).fetchone() == (3,))
    except RewardError:
        return path.name == "mlflow.db"


def read_database(path: Path) -> list[History]:
    """Each run that was not deleted, in the order in which they began."""
    with _opened(path) as database:
        runs = database.execute(_RUNS).fetchall()
        series = {
            run: series_of((key, step, float("nan") if is_nan else value) for _, key, step, value, is_nan in rows)
            for run, rows in groupby(database.execute(_POINTS), key=lambda row: row[0])
        }
    deleted = [str(name or run) for run, name, is_deleted in runs if is_deleted]
    notes = [_deleted(deleted)] if deleted else []
    return [History(series.get(run, {}), str(name or run), notes=notes) for run, name, gone in runs if not gone]


def _deleted(names: list[str]) -> Note:
    return Note("runs-deleted", f"Left out, as deleted in MLflow: {listed(names)}.")


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """For reading only, and for no more work than a file of its size can need."""
    rounds, most = count(), 100 + path.stat().st_size // 1000
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            database.set_progress_handler(lambda: next(rounds) > most, 10_000)
            yield database
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise RewardError(f"MLflow's database can't be read ({error}).", code="unreadable") from None
