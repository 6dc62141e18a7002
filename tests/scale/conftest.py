import pytest

from rewards.core.run.parts import pieces, steps
from rewards.io.large import text_file as large_text


@pytest.fixture
def on_disk(monkeypatch):
    """Every Parquet table counts as too large for memory, and each of its row groups is a piece."""
    monkeypatch.setattr(pieces, "MEMORY_CELLS", 0)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 1)
    monkeypatch.setattr(steps, "QUIET_SECONDS", 0)


@pytest.fixture
def small_blocks(monkeypatch, on_disk):
    """Every text file counts as large."""
    monkeypatch.setattr(large_text, "LARGE_BYTES", 0)
    monkeypatch.setattr(large_text, "BLOCK_BYTES", 200)


@pytest.fixture
def cut(tmp_path):
    """A DataFrame as a folder of parts with `size` rows each."""

    def cut(frame, size, name="log", stem="part"):
        (folder := tmp_path / name).mkdir(parents=True)
        for at, start in enumerate(range(0, len(frame), size)):
            frame[start : start + size].to_parquet(folder / f"{stem}-{at}.parquet", index=False)
        return folder

    return cut


@pytest.fixture(params=["in memory", "on disk"])
def large(request):
    """Runs a test both ways."""
    if request.param == "on disk":
        request.getfixturevalue("on_disk")
    return request.param == "on disk"
