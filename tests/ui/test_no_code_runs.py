"""Code comes only from the command line: no spec, link or upload can name a file of it, load one or read one."""

import json
from contextlib import suppress

import pandas as pd
import pytest

import rewards
from rewards import RewardError
from rewards.reports.story.model import Story
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.hosting.server import CommandLine
from rewards.workspace.library import RunRef
from tests.code_file import CODE, LOG

SECRET = "words_that_only_the_file_has"


@pytest.fixture
def planted(tmp_path):
    """A file that leaves a mark if it is run, which fails the test."""
    mark = tmp_path / "ran"
    file = tmp_path / "planted.py"
    file.write_text(f"open({str(mark)!r}, 'w').close()  # {SECRET}\ndef planted(speed):\n    return speed\n")
    yield file
    assert not mark.exists()


@pytest.fixture(params=["shared", "private", "shared with code"])
def served(request, write, monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: request.param == "private")
    monkeypatch.setenv(server.START_VARIABLE, "{}")
    code = str(write("walk.py", CODE)) if "code" in request.param else None
    server.start_with(CommandLine([str(write("log.csv", LOG))], code=code))


def specs_naming(file):
    term = '\n[terms.planted]\nformula = "planted()"\n'
    tops = [f'code = "{file}"', f'read.code = "{file}"', f'functions.planted.file = "{file}"', "functions.planted = {}"]
    formulas = [f"__import__('{file.stem}').planted(speed)", f"{file.stem}.planted(speed)", f"load_code('{file}')"]
    return [*(top + term for top in tops), *(f'terms.a.formula = "{formula}"' for formula in formulas)]


def outcome(work):
    """The terms that get scored, or else the refusal. Neither may show the file's contents."""
    try:
        result = list(work().scores().terms)
    except RewardError as error:
        result = str(error)
    assert SECRET not in str(result)
    assert result != ["planted"]
    return result


def test_the_planted_file_would_leave_its_mark(planted, write, cli):
    assert cli("score", write("log.csv", LOG), "--code", planted)[0] == 0
    planted.with_name("ran").unlink()


def test_a_spec(planted, write, cli, monkeypatch):
    monkeypatch.chdir(planted.parent)
    log = write("log.csv", LOG)
    for spec in [planted, *(write(f"{number}.toml", text) for number, text in enumerate(specs_naming(planted)))]:
        code, _, err = cli("score", log, "--spec", spec)
        assert (code, SECRET in err) == (2, False)
        with pytest.raises(RewardError):
            rewards.score(rewards.load(log), str(spec))


def test_a_link(served, planted):
    uploaded = data_folder.store_file(planted.name, planted.read_bytes())
    usual = outcome(lambda: Desk.at({}))
    for name in (str(planted), uploaded):
        assert outcome(lambda name=name: Desk.at({"code": [name]})) == usual
        run = [library.offered()[0].ref]
        for link in ({"spec": [name]}, {"base_spec": [name]}, {"spec": [f"code:{name}"]}, {"read": [f"code={name}"]}):
            desk = Desk.at({"run": run, **link})
            assert desk.remarks or desk.notices or desk.work.problem
        assert isinstance(outcome(lambda name=name: Desk.at({"run": [name]})), str)
    definition = json.dumps(["terms", "planted", {"formula": "planted()"}])
    assert outcome(lambda: Desk.at({"define": [definition]})) == usual
    assert "no function" in Desk.at({"define": [definition]}).remarks[0]


def test_an_uploaded_spec_or_story(served, planted):
    desk = Desk.at({})
    for text in [planted.read_text(), *specs_naming(planted)]:
        with pytest.raises(RewardError):
            desk.use(data_folder.store_file("mine.toml", text.encode()))
    for key in ("code", "_code"):
        with pytest.raises(RewardError, match="unknown key"):
            Story.parse(f'[[scenes]]\nview = "parts"\nreward.{key} = "{planted}"'.encode(), "story.toml")


def test_a_python_file_among_uploaded_logs(served, planted):
    names = ["planted.py", "walk.py", "numpy.py", "__init__.py"]
    ref = data_folder.store_files({"log.csv": LOG.encode(), **dict.fromkeys(names, planted.read_bytes())})
    assert outcome(lambda: Desk(RunRef(ref))) in (["rew_pace", "rew_effort"], ["pace", "effort"])


def test_an_uploaded_run_folder_with_the_code_that_its_spec_calls(served, planted, tmp_path):
    rewards.Run(pd.DataFrame({"speed": [1.0]})).save(tmp_path / "run")
    files = {path.name: path.read_bytes() for path in [*(tmp_path / "run").iterdir(), planted]}
    for text in specs_naming(planted.relative_to(tmp_path)):
        ref = data_folder.store_files({**files, "spec.toml": text.encode()})
        assert isinstance(outcome(lambda ref=ref: Desk(RunRef(ref))), str)
        with suppress(RewardError):
            assert rewards.load(library.path_of(ref)).spec.code is None
