"""Open whatever a path or a sample's name points to.

The readers are imported when a log needs them, since a stored run opens in less time than that takes.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, located
from rewards.core.run import storage
from rewards.core.run.parts import pieces
from rewards.core.run.parts.workers import Cluster, Workers
from rewards.core.run.run import Run
from rewards.core.run.steps import Steps
from rewards.io.options import checked
from rewards.io.sources import locate

Source = str | os.PathLike[str]


def load(
    source: Source | Sequence[Source] | pd.DataFrame,
    read: Mapping[str, object] | None = None,
    *,
    dask: str | None = None,
) -> Run:
    """Open a run, a sample by name, a log or a DataFrame. Several paths, or a folder of logs, become one run.

    `read` settles what a reader can't work out, as `--read` does: `{"capital": 25_000}`. With `dask`, the address
    of a scheduler, that cluster reads the steps whenever the run is scored.
    """
    if isinstance(source, pd.DataFrame):
        if dask:
            raise RewardError("a Dask cluster reads files, not a table in memory. Save it as Parquet.")
        from rewards.io.logs import read_frame

        return read_frame(source, checked(read or {}))
    paths = [locate(it) for it in ([source] if isinstance(source, str | os.PathLike) else source)]
    if not paths:
        raise RewardError("there is nothing to open.")
    cluster = Cluster(dask) if dask else None
    if len(paths) == 1:
        return open_path(paths[0], read or {}, str(paths[0]), cluster)
    from rewards.io.large.parted_logs import compared_on_disk, read_parts
    from rewards.io.logs import together

    name, options, files = f"{len(paths)} files", checked(read or {}), {it: str(it) for it in paths}
    if all(path.is_file() for path in paths) and (parts := read_parts(files, options, name, name, cluster)):
        return parts
    runs = {path: open_path(path, options, shown, cluster) for path, shown in files.items()}
    if all(run.in_memory for run in runs.values()):
        return together(runs, name)
    return compared_on_disk(runs, options, name, cluster)


def open_path(path: Path, read: Mapping[str, object], shown: str, cluster: Cluster | None = None) -> Run:
    """`load` for a located path, which messages call `shown`."""
    options = checked(read)
    if not storage.is_run(path):
        from rewards.io.logs import read_logs

        return read_logs(path, options, shown, cluster)
    spec, details = storage.read_details(path)
    details["notes"] += ["Reader settings don't apply to a stored run, and were not used."] * bool(options)
    steps = _stored_steps(path / storage.STEPS, cluster)
    with located(shown):
        return Run(steps, spec, name=path.resolve().name, **details)


def _stored_steps(file: Path, cluster: Cluster | None) -> Steps | pa.Table:
    found, empty = pieces.pieces_of(file, str(file))
    if found and (cluster or pieces.is_large(found, empty.num_columns)):
        from rewards.core.run.parts.steps import PartSteps

        shape = pieces.Shape(empty.schema, {name: name for name in empty.column_names})
        return PartSteps(found, shape, cluster or Workers())
    with located(str(file)):
        return storage.read_parquet(file)
