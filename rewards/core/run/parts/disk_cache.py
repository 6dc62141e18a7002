"""What was worked out from large files, kept on disk. Any of it may be deleted at any time."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from platformdirs import user_cache_path

from rewards.core.errors import RewardError
from rewards.core.files import HOME_VARIABLE, atomic
from rewards.core.formula.nodes import Node, walk

VERSION = 2  # raise it when the same question would get another answer
MAX_BYTES = 8 * 2**30
_FOLDERS_ALWAYS_KEPT = 2  # the last used, however large
_ENTRY_NAMES = "[0-9a-f]" * 32 + "-*"  # a digest and a name


def root() -> Path:
    """The folder that holds it all."""
    home = os.environ.get(HOME_VARIABLE)
    return Path(home) / ".cache" if home else user_cache_path("reward-desk")


def digest(*parts: object) -> str:
    """A file name for `parts` that is the same in every process. A node stands for its whole expression."""
    texts = [_expression(part) if isinstance(part, Node) else repr(part) for part in parts]
    return hashlib.sha256(repr([VERSION, *texts]).encode()).hexdigest()[:32]


def _expression(root: Node) -> str:
    numbers = {item: number for number, item in enumerate(walk([root]))}
    return repr([(item.op, item.data, [numbers[arg] for arg in item.args]) for item in numbers])


class DiskCache:
    """Tables by name, for one state of some files. A table that can't be read or written is worked out again."""

    def __init__(self, *identity: object) -> None:
        self.name = digest(*identity)

    def path(self, name: str) -> Path:
        """Where the table or folder of this name is, or would be."""
        return root() / f"{self.name}-{name}"

    def get(self, name: str) -> pa.Table | None:
        """The table, marked as just used; None if it is absent or damaged."""
        with suppress(OSError, pa.ArrowException), pa.OSFile(os.fsencode(self.path(name))) as file:
            table = pa.ipc.open_file(file).read_all()
            table.validate(full=True)
            os.utime(self.path(name))
            return table
        return None

    def put(self, name: str, table: pa.Table) -> None:
        """Keep the table, if the disk allows."""
        with (
            suppress(RewardError),
            atomic(self.path(name), overwrite=True) as scratch,
            pa.ipc.new_file(os.fspath(scratch), table.schema) as writer,
        ):
            writer.write_table(table)

    def kept(self, name: str, compute: Callable[[], pa.Table]) -> pa.Table:
        """The table of this name, or else `compute()`, which is then kept."""
        table = self.get(name)
        if table is None:
            table = compute()
            self.put(name, table)
            prune()
        return table


def prune() -> None:
    """Drop the longest unused tables beyond the budget. A folder holds a converted log, and counts apart."""
    with suppress(OSError):
        entries = sorted(root().glob(_ENTRY_NAMES), key=lambda entry: -entry.stat().st_mtime)
        used = 0
        for file in filter(Path.is_file, entries):
            used += file.stat().st_size
            if used > MAX_BYTES:
                file.unlink()
        used = 0
        for rank, folder in enumerate(filter(Path.is_dir, entries)):
            used += sum(file.stat().st_size for file in folder.iterdir())
            if used > MAX_BYTES and rank >= _FOLDERS_ALWAYS_KEPT:
                shutil.rmtree(folder)
