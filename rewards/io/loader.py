"""Open whatever a path or a sample's name points to.

The readers are imported when a log needs them, since a stored run opens in less time than that takes.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, located
from rewards.core.notes import Note
from rewards.core.run import storage
from rewards.core.run.parts import pieces
from rewards.core.run.parts.workers import Cluster, Workers
from rewards.core.run.run import Run
from rewards.core.run.steps import Steps
from rewards.io.options import Options, checked, refuse_join
from rewards.io.sources import locate

PathName = str | os.PathLike[str]

_SETTINGS_UNUSED = Note("settings-unused", "Reader settings don't apply to a stored run, and were not used.")


def load(
    source: PathName | Sequence[PathName] | pd.DataFrame,
    read: Mapping[str, object] | None = None,
    *,
    dask: str | None = None,
) -> Run:
    """Open a run, a sample by name, a log or a DataFrame. Several paths, or a folder of logs, become one run.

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
    return _with_joined(_open(source, options, dask), join, options)


def open_path(
    path: Path, read: Mapping[str, object], shown: str, cluster: Cluster | None = None, *, may_join: bool = False
) -> Run:
    """`load` for a located path, which messages call `shown`.

    `may_join` says that the settings are the user's own, and not a link's or a spec's, so that they may name a file.
    """
    if not may_join:
        refuse_join(read, "a link or a spec")
    options = checked(read)
    join = options.pop("join", None)
    return _with_joined(_open_one(path, options, shown, cluster), join, options)


def _with_joined(run: Run, file: str | None, options: Options) -> Run:
    if file is None:
        return run
    if not file:
        raise RewardError("the setting 'join' needs a file, as in join=answers.csv.", code="bad-value")
    from rewards.io.joining import joined

    path = Path(file)
    return joined(run, path.expanduser() if file.startswith("~/") else path, options)


def _open(source: PathName | Sequence[PathName] | pd.DataFrame, options: Options, dask: str | None) -> Run:
    if isinstance(source, pd.DataFrame):
        if dask:
            raise RewardError(
                "a Dask cluster reads files, not a table in memory. Save it as Parquet.", code="unsupported"
            )
        from rewards.io.logs import read_frame

        return read_frame(source, options)
    names = [source] if isinstance(source, str | os.PathLike) else source
    paths = [locate(name) for name in names]
    if not paths:
        raise RewardError("there is nothing to open.", code="missing-data")
    cluster = Cluster(dask) if dask else None
    if len(paths) == 1:
        return _open_one(paths[0], options, str(paths[0]), cluster)
    return _open_several(paths, options, cluster)


def _open_one(path: Path, options: Options, shown: str, cluster: Cluster | None) -> Run:
    if not storage.is_run(path):
        from rewards.io.logs import read_logs

        return read_logs(path, options, shown, cluster)
    spec, details = storage.read_details(path)
    if options:
        details["notes"] = [*details["notes"], _SETTINGS_UNUSED]
    steps = _stored_steps(path / storage.STEPS, cluster)
    with located(shown):
        return Run(steps, spec, name=path.resolve().name, **details)


def _open_several(paths: list[Path], options: Options, cluster: Cluster | None) -> Run:
    """Parts of one log, or else runs to compare."""
    from rewards.io.combine import as_one_run
    from rewards.io.large.parted_logs import compared_on_disk, read_parts

    name = f"{len(paths)} files"
    files = {path: str(path) for path in paths}
    if all(path.is_file() for path in paths) and (run := read_parts(files, options, name, name, cluster)):
        return run
    runs = {path: _open_one(path, options, shown, cluster) for path, shown in files.items()}
    if all(run.in_memory for run in runs.values()):
        return as_one_run(runs, name)
    return compared_on_disk(runs, options, name, cluster)


def _stored_steps(file: Path, cluster: Cluster | None) -> Steps | pa.Table:
    """The steps in memory, or left on disk if they are many or for a cluster."""
    file_pieces, empty = pieces.pieces_of(file, str(file))
    if file_pieces and (cluster or pieces.is_large(file_pieces, empty.num_columns)):
        from rewards.core.run.parts.steps import PartSteps

        shape = pieces.Shape(empty.schema, {name: name for name in empty.column_names})
        return PartSteps(file_pieces, shape, cluster or Workers())
    with located(str(file)):
        return storage.read_parquet(file)
