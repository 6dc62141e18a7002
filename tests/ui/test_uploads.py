"""An upload is kept inside a folder of its own, and nothing beside it is read."""

import pytest

from rewards import RewardError, score
from rewards.io.reader import Source
from rewards.workspace import library
from rewards.workspace.hosting import data_folder
from rewards.workspace.library import RunRef


def log(paid):
    return f"episode,reward_a,reward\n0,{paid},{paid}\n".encode()


def returns(ref):
    return score(library.open_run(RunRef(ref))).returns.to_dict()


@pytest.mark.parametrize("name", ["../../x.csv", "{}/x.csv", "..\\..\\x.csv", "..", "x" + "." * 100, "a\0b", "\ud800"])
def test_a_files_name_chooses_no_folder(tmp_path, name):
    ref = data_folder.store_file(name.format(tmp_path), log(1))
    (stored,) = (path for path in tmp_path.rglob("*") if path.is_file())
    assert stored.parent.parent == data_folder.home()
    assert returns(ref) == {"0": 1}


def test_files_of_one_name_are_all_kept():
    ref = data_folder.store_files([("log.csv", log(1)), ("log.csv", log(2))])
    assert returns(ref) == {"log.csv/0": 1, "(2) log.csv/0": 2}


def test_a_folder_keeps_its_name_and_its_subfolders():
    ref = data_folder.store_folder({"sweep/a/log.csv": log(1), "sweep/b/log.csv": log(2), "sweep/.DS_Store": b"\0"})
    assert RunRef(ref).title == "sweep"
    assert returns(ref) == {"a/log.csv/0": 1, "b/log.csv/0": 2}


@pytest.mark.parametrize("name", ["sweep/../../../x.csv", "{}/x.csv", "sweep/" * 40 + "x.csv"])
def test_a_folders_file_may_not_leave_it(tmp_path, name):
    with pytest.raises(RewardError, match=r"outside the log|folders deep"):
        data_folder.store_folder({"sweep/a.csv": log(1), name.format(tmp_path): log(2)})
    assert list(tmp_path.rglob("*.csv")) == []


def test_an_error_names_the_uploaded_file_and_not_the_servers_folder():
    ref = data_folder.store_files({"a.csv": log(1), "b.parquet": b"PAR1..."})
    with pytest.raises(RewardError, match=r"^2 files/b\.parquet: "):
        returns(ref)


def test_a_reader_may_look_only_within_the_upload(tmp_path):
    source = Source({tmp_path / "upload" / "a" / "log.csv": "log.csv"}, boundary=tmp_path / "upload")
    assert source.may_read(tmp_path / "upload" / "state.json")
    assert not source.may_read(tmp_path / "upload" / ".." / "state.json")
    assert Source(source.files).may_read(tmp_path / "state.json")
