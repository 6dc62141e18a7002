"""An HDF5 file never makes us read another file, and a damaged one gets a message."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest

import rewards
from rewards import RewardError, load, score
from rewards.io.hdf5 import open_hdf5


@pytest.fixture
def log(tmp_path):
    """A Minari file of one episode that pays 1 and 2, beside files that it must not read."""
    (tmp_path / "private.txt").write_bytes(b"ab")
    with h5py.File(tmp_path / "private.h5", "w") as file:
        file["values"] = [7.0, 8.0]
    with h5py.File(tmp_path / "log.hdf5", "w") as file:
        for key, values in {"rewards": [1.0, 2.0], "terminations": [0, 0], "truncations": [0, 1]}.items():
            file[f"episode_0/{key}"] = values
    return tmp_path / "log.hdf5"


def external_storage(file, name, folder):
    file.create_dataset(name, (2,), "u1", external=[(str(folder / "private.txt"), 0, 2)])


def external_link(file, name, folder):
    file[name] = h5py.ExternalLink(str(folder / "private.h5"), "values")


def virtual_dataset(file, name, folder):
    layout = h5py.VirtualLayout((2,), "f8")
    layout[:] = h5py.VirtualSource(str(folder / "private.h5"), "values", (2,))
    file.create_virtual_dataset(name, layout)


@pytest.mark.parametrize("behind_a_soft_link", [False, True])
@pytest.mark.parametrize(
    ("add", "cause"),
    [(external_storage, "external storage"), (external_link, "link to another file"), (virtual_dataset, "virtual")],
)
def test_data_in_another_file_is_refused(log, add, cause, behind_a_soft_link):
    name = "elsewhere/x" if behind_a_soft_link else "episode_0/infos/x"
    with h5py.File(log, "a") as file:
        add(file, name, log.parent)
        if behind_a_soft_link:
            file["episode_0/infos"] = h5py.SoftLink("/elsewhere")
    with pytest.raises(RewardError, match=f"log.hdf5: '{name}' .*{cause}") as refusal:
        load(log)
    assert refusal.value.code == "not-allowed"
    assert "private" not in str(refusal.value)


def test_links_within_the_file_are_read_even_in_a_circle(log):
    with h5py.File(log, "a") as file:
        file["episode_1"] = h5py.SoftLink("/episode_0")
        file["extras/root"] = file["/"]
    assert score(load(log)).returns.tolist() == [3, 3]


def test_an_array_far_larger_than_its_file_is_refused(log):
    with h5py.File(log, "a") as file:
        del file["episode_0/rewards"]
        file.create_dataset("episode_0/rewards", (10**10,), "f8", chunks=(1024,))
    with pytest.raises(RewardError, match="far more than the file holds"):
        load(log)


@pytest.mark.parametrize("kept", [0.01, 0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_zeroed_tail_is_damage(log, kept):
    with h5py.File(log, "a") as file:
        for number in range(1, 20):
            file.copy("episode_0", f"episode_{number}")
    data = log.read_bytes()
    log.write_bytes(data[: int(len(data) * kept)].ljust(len(data), b"\0"))
    with pytest.raises(RewardError, match=r"log\.hdf5: the HDF5 file is cut short or damaged"):
        load(log)


@pytest.mark.parametrize("kept_of_heap", [12, 16, 40, 60, 4096])
def test_a_tail_that_is_zeroed_among_the_texts(log, kept_of_heap):
    with h5py.File(log, "a") as file:
        file["episode_0/infos/phase"] = ["walk", "run"]
    data = bytearray(log.read_bytes())
    heap = data.index(b"GCOL")
    data[heap + kept_of_heap : heap + 4096] = bytes(4096 - kept_of_heap)
    log.write_bytes(data)
    if kept_of_heap == 4096:
        assert load(log).steps["infos/phase"].to_pylist() == ["walk", "run"]
    else:
        with pytest.raises(RewardError, match="its texts break off"), open_hdf5(log):
            pass


def test_damage_that_shows_only_when_the_data_is_read(log):
    with h5py.File(log, "a") as file:
        dataset = file.create_dataset("packed", data=np.arange(1000.0), compression="gzip", chunks=(1000,))
        start = dataset.id.get_chunk_info(0).byte_offset
    with log.open("r+b") as file:
        file.seek(start)
        file.write(bytes(100))
    with open_hdf5(log) as file:
        assert file["packed"].shape == (1000,)
    with pytest.raises(RewardError, match="cut short or damaged"), open_hdf5(log) as file:
        file["packed"][:]


def test_no_other_module_opens_hdf5():
    modules = Path(rewards.__file__).parent.rglob("*.py")
    opening = [path.name for path in modules if re.search(r"h5py\.File\(|read_hdf\(", path.read_text(encoding="utf-8"))]
    assert opening == ["hdf5.py"]
