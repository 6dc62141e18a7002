"""What is kept on disk is checked before it is believed, and made again if it is not as it was written."""

import errno
import json
import os
import subprocess
import sys

import pytest

from rewards import RewardError, load, score
from rewards.core.run.parts import disk_cache
from rewards.core.run.parts.call_cache import CallCache
from rewards.io.large import text_file
from tests.scale.test_parts import log
from tests.scale.test_same_as_small import vector_log

FRAME = log(600, 2)
RETURNS = pytest.approx(FRAME.groupby("episode")["reward"].sum().tolist())


@pytest.fixture
def path(small_blocks, write, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_BYTES", 40_000)
    return write("log.csv", FRAME.to_csv(index=False))


def zero(file):
    """Up to 4 KiB in the middle, with the file's size and date as they were."""
    status, data = file.stat(), bytearray(file.read_bytes())
    start = len(data) // 3
    data[start : start + min(4096, start)] = bytes(min(4096, start))
    file.write_bytes(data)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def cut_short(file):
    file.write_bytes(file.read_bytes()[:5])


@pytest.mark.parametrize("damage", [os.unlink, zero, cut_short])
@pytest.mark.parametrize("pattern", ["*/000001.parquet", "*/contents", "[0-9a-f]*"])
def test_damage_is_found_and_mended(path, damage, pattern):
    score(load(path))
    files = [file for file in disk_cache.root().glob(pattern) if file.is_file()]
    assert files
    for file in files:
        damage(file)
    run = load(path)
    assert not run.in_memory
    assert score(run).returns.tolist() == RETURNS


def test_a_sound_copy_is_not_made_again(path, monkeypatch):
    load(path)
    monkeypatch.setattr(text_file, "_Conversion", None)
    assert score(load(path)).returns.tolist() == RETURNS


def test_a_copy_without_autoreset_rows_is_checked_too(on_disk, cut):
    folder = cut(vector_log(), 50)
    load(folder).store.pieces[1].path.unlink()
    assert score(load(folder)).returns.tolist() == [20] * 12


def test_a_copy_that_goes_while_the_run_is_open(path):
    run = load(path)
    run.store.pieces[0].path.unlink()
    with pytest.raises(RewardError, match=r"log\.csv: its working copy in the cache was deleted"):
        run.episode(0)


def test_damaged_answers_of_a_function_are_not_believed():
    answers = {b"%d" % number: FRAME["speed"].to_numpy()[number : number + 100] for number in range(40)}
    CallCache("f").put((key, (values, ())) for key, values in answers.items())
    zero(CallCache("f").path)
    cache = CallCache("f")
    found = {key: answer[0] for key in answers if (answer := cache.get(key))}
    assert len(found) < len(answers)
    assert all(values.tolist() == answers[key].tolist() for key, values in found.items())


def test_a_cache_folder_that_cannot_be_made_is_named(path, write, monkeypatch):
    monkeypatch.setenv("REWARD_DESK_HOME", str(write("a file", "")))
    with pytest.raises(RewardError, match=r"the cache folder .*a file/\.cache can't be written.*REWARD_DESK_HOME"):
        load(path)


def test_a_full_cache_folder_is_named_and_left_clean(path, monkeypatch):
    def fail(table, part, **_):
        part.write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, "Error writing bytes to file")

    monkeypatch.setattr(text_file.pq, "write_table", fail)
    with pytest.raises(RewardError, match=r"cache folder .* can't be written: No space left on device") as caught:
        load(path)
    assert caught.value.code == "file-system"
    assert not list(disk_cache.root().glob("*/*"))


# Each writer waits for the file `go`, so that the other process surely comes while the first is at work.
WRITER = """
import json, sys, time
from pathlib import Path
from rewards.core.run.parts.disk_cache import DiskCache

def write(folder):
    (folder / "a").write_text(sys.argv[1])
    while not Path(sys.argv[2]).exists():
        time.sleep(0.01)
    (folder / "b").write_text(sys.argv[1])
    return sys.argv[1]

print("ready", flush=True)
files, writer = DiskCache("log").kept_folder("parts", write)
print(json.dumps([writer, *(file.read_text() for file in files)]))
"""


def test_of_two_processes_one_writes_and_both_read(tmp_path):
    go = tmp_path / "go"
    both = [subprocess.Popen([sys.executable, "-c", WRITER, name, go], stdout=subprocess.PIPE) for name in "pq"]
    for process in both:
        process.stdout.readline()
    go.touch()
    first, second = (json.loads(process.stdout.read()) for process in both)
    assert [process.wait() for process in both] == [0, 0]
    assert first == second == [first[0]] * 3
