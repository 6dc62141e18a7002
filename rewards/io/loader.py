"""Open whatever a path or a sample's name points to.

The readers are imported when a log needs them, since a stored run opens in less time than that takes.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import pandas as pd

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.run import storage
from rewards.core.run.parts.workers import Cluster
from rewards.core.run.run import Run
from rewards.io.options import Options, checked, refuse_join
from rewards.io.reader import Source
from rewards.io.sources import locate
from rewards.io.stored import open_stored

PathName = str | os.PathLike[str]


@runtime_checkable
class Tabular(Protocol):
    """A Polars frame, a Hugging Face dataset or an Arrow table."""

    def to_pandas(self) -> pd.DataFrame: ...


def load(
    source: PathName | Sequence[PathName] | pd.DataFrame | Tabular,
    read: Mapping[str, object] | None = None,
    *,
    dask: str | None = None,
) -> Run:
    """Open a run, a sample by name, a log or a table. Several paths, a folder or an archive become one run.

    A table is a pandas or Polars frame, a Hugging Face dataset or an Arrow table.

    `read` settles what a reader can't work out, as `--read` does: `{"capital": 25_000}`. With `dask`, the address
    of a scheduler, that cluster reads the steps whenever the run is scored.

    >>> import pandas as pd, rewards
    >>> log = pd.DataFrame({"episode": [0, 0, 1], "reward_speed": [1, 2, 4], "reward_ctrl": [-1, 0, -3]})
    >>> run = rewards.load(log.assign(paid=[0, 2, 1]), {"reward": "paid"})
    >>> list(run.spec.model.terms)
    ['reward_speed', 'reward_ctrl']
    >>> rewards.score(run).returns.tolist()  # (1 - 1) + (2 + 0), and 4 - 3
    [2.0, 1.0]
    """
    options = checked(read or {})
    join = options.pop("join", None)
    return _with_joined(_open(_paths_or_frame(source), options, dask), join, options)


def open_path(
    path: Path,
    read: Mapping[str, object],
    shown: str,
    cluster: Cluster | None = None,
    *,
    may_join: bool = False,
    is_upload: bool = False,
) -> Run:
    """`load` for a located path, which messages call `shown`.

    `may_join` says that the settings are the user's own, and not a link's or a spec's, so that they may name a file.
    Nothing is read from beside an upload.
    """
    if not may_join:
        refuse_join(read, "a link or a spec")
    options = checked(read)
    join = options.pop("join", None)
    return _with_joined(_open_one(path, options, shown, cluster, path if is_upload else None), join, options)


def _with_joined(run: Run, file: str | None, options: Options) -> Run:
    if file is None:
        return run
    if not file:
        raise RewardError("the setting 'join' needs a file, as in join=answers.csv.", code="bad-value")
    from rewards.io.joining import joined

    path = Path(file)
    return joined(run, path.expanduser() if file.startswith("~/") else path, options)


def _paths_or_frame(source: object) -> Sequence[PathName] | pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, str | os.PathLike):
        return [source]
    if isinstance(source, Tabular):
        return source.to_pandas()
    if isinstance(source, Mapping) and source and all(isinstance(split, Tabular) for split in source.values()):
        cause = f"this dataset has splits: {listed(source)}. Choose one, as in dataset[{quoted(next(iter(source)))}]."
        raise RewardError(cause, code="bad-value")
    if isinstance(source, Iterable) and not isinstance(source, Mapping):
        names = list(source)
        if all(isinstance(name, str | os.PathLike) for name in names):
            return names
    hint = "Call its collect() first." if hasattr(source, "collect") else "pandas.DataFrame() makes one of records."
    raise RewardError(
        f"load() takes paths or a table, and was given {quoted(type(source).__name__)}. {hint}", code="bad-value"
    )


def _open(source: Sequence[PathName] | pd.DataFrame, options: Options, dask: str | None) -> Run:
    if isinstance(source, pd.DataFrame):
        if dask:
            raise RewardError(
                "a Dask cluster reads files, not a table in memory. Save it as Parquet.", code="unsupported"
            )
        from rewards.io.logs import read_frame

        return read_frame(source, options)
    paths = [locate(name) for name in source]
    if not paths:
        raise RewardError("there is nothing to open.", code="missing-data")
    cluster = Cluster(dask) if dask else None
    if len(paths) == 1:
        return _open_one(paths[0], options, str(paths[0]), cluster)
    return _open_several(paths, options, cluster)


def _open_one(path: Path, options: Options, shown: str, cluster: Cluster | None, boundary: Path | None = None) -> Run:
    if storage.is_run(path):
        return open_stored(path, options, shown, cluster)
    from rewards.io.folder_logs import read_path

    return read_path(Source({path: shown}, path.resolve().name, cluster=cluster, boundary=boundary), options)


def _open_several(paths: list[Path], options: Options, cluster: Cluster | None) -> Run:
    """Parts of one log, or else runs to compare."""
    from rewards.io.combine import as_one_run
    from rewards.io.feather_parts import read_any_parts
    from rewards.io.large.parted_logs import compared_on_disk

    name = f"{len(paths)} files"
    files = {path: str(path) for path in paths}
    together = Source(files, name, cluster=cluster)
    if all(path.is_file() for path in paths) and (run := read_any_parts(together, options, name)):
        return run
    runs = {path: _open_one(path, options, shown, cluster) for path, shown in files.items()}
    if all(run.in_memory for run in runs.values()):
        return as_one_run(runs, name)
    return compared_on_disk(runs, options, name, cluster)
