"""Open a stored run, which needs no reader."""

from pathlib import Path

import pyarrow as pa

from rewards.core.errors import located
from rewards.core.notes import Note
from rewards.core.run import storage
from rewards.core.run.parquet import read_parquet
from rewards.core.run.parts import pieces
from rewards.core.run.parts.workers import Cluster, Workers
from rewards.core.run.run import Run
from rewards.core.run.steps import Steps
from rewards.io.options import Options

_SETTINGS_UNUSED = Note("settings-unused", "Reader settings don't apply to a stored run, and were not used.")


def open_stored(folder: Path, options: Options, shown: str, cluster: Cluster | None) -> Run:
    """The run in `folder`, which messages call `shown`."""
    spec, details = storage.read_details(folder, shown)
    if options:
        details["notes"] = [*details["notes"], _SETTINGS_UNUSED]
    steps = _stored_steps(folder / storage.STEPS, str(Path(shown, storage.STEPS)), cluster)
    with located(shown):
        return Run(steps, spec, name=folder.resolve().name, **details)


def _stored_steps(file: Path, shown: str, cluster: Cluster | None) -> Steps | pa.Table:
    """The steps in memory, or left on disk if they are many or for a cluster."""
    file_pieces, empty = pieces.pieces_of(file, shown)
    if file_pieces and (cluster or pieces.is_large(file_pieces, empty.num_columns)):
        from rewards.core.run.parts.steps import PartSteps

        shape = pieces.Shape(empty.schema, {name: name for name in empty.column_names})
        return PartSteps(file_pieces, shape, cluster or Workers())
    with located(shown):
        return read_parquet(file)
