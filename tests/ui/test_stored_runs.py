"""Whose a stored run is, what is listed, and what a delete takes."""

import pytest

from rewards import RewardError, score
from rewards.core.scoring.match.in_use import match_under
from rewards.workspace import library, stored_runs
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef

LOG = b"episode,reward_a,reward_b,reward\n0,1,2,3\n0,2,1,3\n1,4,1,5\n1,0,1,1\n"
DAMAGED = [("b.parquet", b"PAR1...")]


@pytest.fixture
def private(monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: True)


def upload(workspace, files=(("log.csv", LOG),)):
    with stored_runs.uploading(workspace, files) as ref:
        library.open_run(RunRef(ref))
    return ref


def listed(workspace, opened=()):
    return {run.ref: run.problem for run in stored_runs.listed(workspace, opened)}


def test_on_a_shared_server_each_browser_lists_and_deletes_only_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: False)
    owners = data_folder.store_file("log.csv", LOG)
    ann, bob = tmp_path / "ann", tmp_path / "bob"
    anns, bobs = upload(ann), upload(bob)
    assert listed(ann, [bobs, owners, "trading"]) == {anns: None}
    for ref in (owners, bobs, anns):
        stored_runs.delete(ann, ref)
    assert (listed(ann), listed(bob)) == ({}, {bobs: None})
    assert {stored.ref for stored in library.stored_runs()} == {owners, bobs}


@pytest.mark.usefixtures("private")
def test_a_failed_upload_is_not_kept_unless_it_was_there_before(tmp_path):
    with pytest.raises(RewardError):
        upload(tmp_path / "mine", DAMAGED)
    assert library.stored_runs() == []
    earlier = data_folder.store_files(DAMAGED)
    with pytest.raises(RewardError):
        upload(tmp_path / "mine", DAMAGED)
    assert library.stored_runs() == [RunRef(earlier)]


@pytest.mark.usefixtures("private")
def test_what_an_earlier_release_stored_is_listed_and_its_failed_uploads_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(stored_runs, "_SECONDS_OF_TRYING", 600)
    for folder, name, data in (("a", "log.csv", LOG), ("b", *DAMAGED[0]), ("c", "story.toml", b"")):
        (data_folder.home() / (folder * 20)).mkdir(parents=True)
        (data_folder.home() / (folder * 20) / name).write_bytes(data)
    found = listed(tmp_path / "mine")
    assert found.pop(f"stored:{'a' * 20}/log.csv") is None
    assert found.pop(f"stored:{'b' * 20}/b.parquet").startswith("b.parquet: ")
    assert found == {}


@pytest.mark.usefixtures("private")
def test_a_users_own_file_is_listed_and_never_deleted(tmp_path):
    file = tmp_path / "log.csv"
    file.write_bytes(LOG)
    assert listed(tmp_path / "mine", ["trading", str(file)]) == {str(file): None}
    stored_runs.delete(tmp_path / "mine", str(file))
    assert file.read_bytes() == LOG
    file.unlink()
    assert listed(tmp_path / "mine", [str(file)]) == {str(file): "Its files are gone."}


@pytest.mark.parametrize("name", ["a.csv", "z.csv"])
@pytest.mark.parametrize(
    ("other", "level"),
    [
        (b"episode,speed\n0,1\n0,2\n1,4\n", "partial"),
        (b"episode,reward_a,reward_b\n0,1,3\n0,2,3\n1,4,1\n", "partial"),
        (LOG + b"2,1,1,2\n", "exact"),
    ],
)
def test_files_uploaded_together_match_only_if_each_has_a_reward(tmp_path, name, other, level):
    run = library.open_run(RunRef(upload(tmp_path / "mine", [("log.csv", LOG), (name, other)])))
    assert match_under(score(run)).level == level
