"""The one way in which an HDF5 file is opened.

HDF5 lets a file take its data from other files, which the library then reads without being asked. A log may be a
stranger's upload, so such a file is refused before any of its data is read.
"""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError, quoted

# An array that was never written takes no room, whatever its shape. Compression gains about 1,000 times at best.
_MOST_BYTES_PER_STORED_BYTE = 10_000
_ALWAYS_FITS_BYTES = 2**28
_HEAP_SIGNATURE = b"GCOL\x01"
_HEAP_HEADER_BYTES = 16  # of a heap, and of each object in it. Both have their length at byte 8
_H5PY_ERRORS = (OSError, RuntimeError, LookupError, ValueError, TypeError, OverflowError)


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Yield the `h5py.File`, which holds all of its own data. A failure to read it inside the block is damage."""
    try:
        import h5py
    except ImportError:
        raise RewardError(
            "reading HDF5 needs h5py. In the Reward Desk folder, run: pip install '.[minari]'.", code="missing-extra"
        ) from None
    size = path.stat().st_size
    try:
        with h5py.File(path, "r") as file:
            _check_heaps(path, file.id.get_create_plist().get_sizes()[1])
            _check(file, max(_ALWAYS_FITS_BYTES, size * _MOST_BYTES_PER_STORED_BYTE))
            yield file
    except _H5PY_ERRORS as error:
        if isinstance(error, RewardError) and error.code != "file-system":  # which `located` makes of h5py's OSError
            raise
        raise RewardError(f"the HDF5 file is cut short or damaged ({error}).", code="unreadable") from None
    except MemoryError:
        raise RewardError("the HDF5 file's arrays don't fit in memory.", code="too-large") from None


def _check_heaps(path: Path, length_bytes: int) -> None:
    """Texts are kept in global heaps. The library never returns from one whose end is zeroed, and holds the GIL."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:

        def length_at(header: int) -> int:
            return int.from_bytes(data[header + 8 : header + 8 + length_bytes], "little")

        start = data.find(_HEAP_SIGNATURE)
        while start >= 0:
            position, end = start + _HEAP_HEADER_BYTES, start + length_at(start)
            while position + _HEAP_HEADER_BYTES <= end <= len(data):  # else it is no heap, but data that looks like one
                is_free_space = data[position : position + 2] == b"\0\0"
                padded = (length_at(position) + 7) // 8 * 8
                step = length_at(position) if is_free_space else _HEAP_HEADER_BYTES + padded
                if not 0 < step <= end - position:
                    raise ValueError(f"its texts break off at byte {position:,}")
                position += step
            start = data.find(_HEAP_SIGNATURE, position)


def _check(file: Any, most_bytes: int) -> None:
    """Visit every link without following it. A soft link names another of these, so it needs no check of its own."""
    from h5py import h5d, h5l, h5o

    links: list[tuple[bytes, int]] = []
    file.id.links.visit(lambda name, link: links.append((name, link.type)), info=True)
    for name, kind in links:
        if kind not in (h5l.TYPE_HARD, h5l.TYPE_SOFT):
            raise _reaches_outside(name, "is a link to another file")
    for name, kind in links:
        if kind == h5l.TYPE_HARD and isinstance(item := h5o.open(file.id, name), h5d.DatasetID):
            _check_dataset(name, item, most_bytes)


def _check_dataset(name: bytes, dataset: Any, most_bytes: int) -> None:
    from h5py import h5d

    storage = dataset.get_create_plist()
    if storage.get_external_count():
        raise _reaches_outside(name, "keeps its data in another file (external storage)")
    if storage.get_layout() == h5d.VIRTUAL:  # before its shape is asked for, which would open its sources
        raise _reaches_outside(name, "is a virtual dataset, which may take its data from other files")
    if dataset.get_space().get_simple_extent_npoints() * dataset.get_type().get_size() > most_bytes:
        raise RewardError(
            f"{_shown(name)} has the shape {dataset.shape}, which is far more than the file holds.", code="too-large"
        )


def _reaches_outside(name: bytes, how: str) -> RewardError:
    return RewardError(
        f"{_shown(name)} {how}. Only an HDF5 file that holds all of its own data is read: save a copy that does.",
        code="not-allowed",
    )


def _shown(name: bytes) -> str:
    return quoted(name.decode(errors="replace"))
