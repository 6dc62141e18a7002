"""Only the server's owner can have a file joined to a run."""

import json

import pytest

from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef


@pytest.fixture
def files(write, monkeypatch):
    monkeypatch.setattr(library, "_typed_joins", set())
    log = write("log.csv", "episode,level,reward\n0,1,3\n1,2,4\n")
    return str(log), str(write("levels.csv", "level,par\n1,10\n2,20\n"))


def assert_not_joined(desk):
    assert (desk.ref.read, "par" in desk.run.columns) == ((), False)
    assert "can't join a file" in desk.notices[0].text


def test_a_link_repeats_the_command_lines_join_and_names_no_other(files, monkeypatch):
    log, table = files
    monkeypatch.setenv(server.START_VARIABLE, json.dumps({"refs": [log], "read": {"join": table}}))
    desk = Desk.at(Desk.at({}).params)
    assert desk.run.numbers("par").tolist() == [10, 20]
    upload = data_folder.store_file("mine.csv", b"episode,level,reward\n0,1,3\n")
    for run, file in [(log, log), (upload, table)]:
        assert_not_joined(Desk.at({"run": [run], "read": [f"join={file}"]}))


@pytest.mark.parametrize("private", [True, False])
def test_a_typed_join_needs_a_private_server(files, monkeypatch, private):
    monkeypatch.setattr(server, "is_private", lambda: private)
    ref = RunRef(data_folder.store_file("mine.csv", b"episode,level,reward\n0,2,3\n"), (("join", files[1]),))
    library.allow_join(ref)
    if private:
        assert Desk(ref).run.numbers("par").tolist() == [20]
    else:
        assert_not_joined(Desk(ref))


def test_a_spec_cannot_join(files, write, cli):
    log, table = files
    code, _, err = cli("score", log, "--spec", write("s.toml", f'read.join = "{table}"\nterms.a.formula = "par"'))
    assert code == 2
    assert "can't join a file" in err
