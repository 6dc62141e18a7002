"""Writes a recording's folder. What the disk refuses waits in memory, up to a limit, and is tried again."""

import json
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rewards.core.errors import RewardError, counted
from rewards.core.files import atomic
from rewards.core.run.storage import SPEC
from rewards.core.spec.spec import Spec
from rewards.io.record import parts
from rewards.io.record.reports import Reports

MOST_WAITING_BYTES = 256 * 2**20
_QUICK_WRITING = {"use_dictionary": False, "write_statistics": False, "write_batch_size": 16_384}


class RecordingFolder:
    """The new folder `path`. It is made by `create`, or else by the first write."""

    def __init__(self, path: Path, spec: Spec | None, reports: Reports) -> None:
        self.path = path
        self.facts: dict[str, Any] = {"format": parts.FORMAT}  # the manifest, but for its notes
        self._spec = spec
        self._reports = reports
        self._manifest_on_disk: str | None = None  # None until the folder is made
        self._waiting: deque[pa.Table] = deque()
        self._broken: set[int] = set()  # episodes that have lost steps, so that their later ones would mislead
        self._parts_written = 0
        self._is_open = True

    def create(self) -> None:
        """Make the folder, if this has not been done. Raises if a recording is there, or the disk refuses."""
        if self._manifest_on_disk is not None:
            return
        if (self.path / parts.MANIFEST).exists():
            raise RewardError(
                "a recording already exists there. Choose another name, or delete it.",
                code="already-exists",
                place=str(self.path),
            )
        manifest = self._manifest()
        with atomic(self.path) as folder:
            (folder / parts.PARTS).mkdir(parents=True)
            (folder / parts.MANIFEST).write_text(manifest, encoding="utf-8")
            if self._spec:
                self._spec.save(folder / SPEC)
        self._manifest_on_disk = manifest

    def add_part(self, table: pa.Table) -> None:
        """Have `write` write these steps as a part."""
        if self._broken:
            table = table.filter(pc.invert(pc.is_in(table["episode"], pa.array(self._broken, pa.int64()))))
        if self._waiting and sum(waiting.nbytes for waiting in (*self._waiting, table)) > MOST_WAITING_BYTES:
            self._broken.update(pc.unique(table["episode"].filter(pc.invert(table["finished"]))).to_pylist())
            self._reports.warn("Some episodes are left out or cut off, since the disk took nothing for too long.")
        elif len(table):
            self._waiting.append(table)

    def write_frames(self, episode: int, images: Sequence[str]) -> None:
        """Write an episode's pictures now, or never."""
        try:
            self.create()
            with atomic(self.path / parts.FRAMES / f"{episode}.json", overwrite=True) as file:
                file.write_text(json.dumps({"images": images}), encoding="utf-8")
        except RewardError as error:
            self._reports.warn(f"Some frames are left out, since they could not be written: {error}", topic="no-frames")

    def write(self, *, closing: bool = False) -> None:
        """Write the waiting parts, and the manifest if it has changed. If that fails, warn."""
        self._is_open = not closing
        if self._manifest_on_disk is None and not self._waiting:
            return
        try:
            self.create()
            while self._waiting:
                self._write_part(self._waiting[0])
                self._waiting.popleft()
            self._write_manifest()
        except (RewardError, pa.ArrowException) as error:
            if closing and self._waiting:
                steps = counted(sum(map(len, self._waiting)), "step")
                self._reports.warn(f"It closes without its last {steps}: {error}", topic="unwritten", lasting=False)
            else:
                text = f"Writing failed, and will be tried again: {error}"
                self._reports.warn(text, topic="write-failed", lasting=False)

    def _write_part(self, table: pa.Table) -> None:
        compression = {field.name: "snappy" for field in table.schema if not _hardly_compresses(field.type)}
        with atomic(self.path / parts.PARTS / f"{self._parts_written:08}.parquet") as file:
            pq.write_table(table, file, compression=compression, **_QUICK_WRITING)
        self._parts_written += 1

    def _write_manifest(self) -> None:
        manifest = self._manifest()
        if manifest != self._manifest_on_disk or not (self.path / parts.MANIFEST).exists():
            with atomic(self.path / parts.MANIFEST, overwrite=True) as file:
                file.write_text(manifest, encoding="utf-8")
            self._manifest_on_disk = manifest

    def _manifest(self) -> str:
        notes = {parts.NOTES: self._reports.notes} if self._reports.notes else {}
        state = {parts.OPEN: True} if self._is_open else {}
        return json.dumps(self.facts | notes | state, default=str)


def _hardly_compresses(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_nested(kind))
