"""An archive opens as the folder that it holds, and never reaches outside itself."""

import io
import json
import shutil
import stat
import tarfile
import tempfile
import zipfile

import pandas as pd
import pytest

import rewards
from rewards import RewardError, Run, Spec, load, score
from rewards.core.run.parts import pieces
from rewards.io import archives
from rewards.workspace import library
from rewards.workspace.hosting import data_folder
from rewards.workspace.library import RunRef

LOG = b"episode,reward_a,reward\n0,1,1\n0,2,2\n1,5,5\n"
KINDS = ["zip", "tar", "gztar", "bztar", "xztar"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Where archives are unpacked."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(params=["zip", "tar.gz"])
def pack(request, tmp_path):
    """Makes an archive from {name: bytes}. A str in place of the bytes is what a symbolic link points to."""
    path = tmp_path / f"logs.{request.param}"

    def as_zip(members):
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (stat.S_IFLNK if isinstance(content, str) else stat.S_IFREG) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        return path

    def as_tar(members):
        with tarfile.open(path, "w:gz") as archive:
            for name, content in members.items():
                entry = tarfile.TarInfo(name)
                if isinstance(content, str):
                    entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
        return path

    return as_zip if request.param == "zip" else as_tar


def packed(folder, kind="zip"):
    return shutil.make_archive(str(folder), kind, folder.parent, folder.name)


def returns(source):
    return score(source if isinstance(source, Run) else load(source)).returns.to_dict()


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_of_logs(tmp_path, kind, scratch, scored):
    (tmp_path / "logs" / "seed2").mkdir(parents=True)
    for name in ("a.csv", "seed2/b.csv"):
        (tmp_path / "logs" / name).write_bytes(LOG)
    archive = packed(tmp_path / "logs", kind)
    assert returns(archive) == {"a.csv/0": 3, "a.csv/1": 5, "seed2/b.csv/0": 3, "seed2/b.csv/1": 5}
    assert len(scored(archive)["episodes"]) == 4
    assert list(scratch.iterdir()) == []


def test_one_log_of_any_name_as_macos_packs_it(pack):
    run = load(pack({"out/log.txt": LOG, "__MACOSX/out/._log.txt": b"\0\5", "out/.DS_Store": b"\0"}))
    assert returns(run) == {"0": 3, "1": 5}
    assert "files-left-out" not in [note.code for note in run.coded_notes]


def test_a_stored_run_keeps_its_frames(tmp_path):
    spec = Spec.parse('terms.t = { formula = "x", weight = 2 }')
    Run(pd.DataFrame({"x": [1.0, 2.0]}), spec, frames={"0": '{"images": []}'}).save(tmp_path / "walk")
    run = load(packed(tmp_path / "walk"))
    assert returns(run) == {"0": 6}
    assert run.frames["0"] == '{"images": []}'
    assert run.spec.source == str(tmp_path / "walk.zip" / "walk" / "spec.toml")


def test_a_recording(tmp_path):
    with rewards.Recorder(tmp_path / "recording") as recorder:
        recorder.step(1.0, {"reward_a": 1.0})
        recorder.step(2.0, {"reward_a": 2.0}, done=True)
    assert returns(packed(tmp_path / "recording", "gztar")) == {"0": 3}


def test_a_run_that_stays_on_disk_keeps_its_files_and_is_unpacked_once(tmp_path, write, monkeypatch, scratch):
    load(write("log.csv", LOG)).save(tmp_path / "big")
    archive = packed(tmp_path / "big")
    monkeypatch.setattr(pieces, "is_large", lambda *_: True)
    runs = [load(archive), load(archive)]
    assert not any(run.in_memory for run in runs)
    assert score(runs[1], Spec.parse('terms.t.formula = "reward_a ** 2"')).returns.tolist() == [5, 25]
    assert len(list(scratch.iterdir())) == 1


def test_uploads_of_one_archive_and_of_several(pack):
    data = pack({"a.csv": LOG}).read_bytes()
    assert returns(library.open_run(RunRef(data_folder.store_file("no suffix", data)))) == {"0": 3, "1": 5}
    both = library.open_run(RunRef(data_folder.store_files({"x.zip": data, "y.tgz": data})))
    assert returns(both) == {"x.zip/0": 3, "x.zip/1": 5, "y.tgz/0": 3, "y.tgz/1": 5}


@pytest.mark.parametrize(
    ("members", "place"),
    [
        ({"top/a.csv": LOG, "top/b.parquet": b"PAR1..."}, "top/b.parquet"),
        ({"run.json": b"{", "steps.parquet": b""}, "run.json"),
        ({"run.json": b'{"format": 1}', "spec.toml": b"terms = 1"}, "spec.toml"),
    ],
)
def test_an_error_names_the_member(pack, members, place, scratch):
    archive = pack(members)
    with pytest.raises(RewardError) as error:
        load(archive)
    assert str(error.value).startswith(f"{archive}/{place}")
    assert str(scratch) not in str(error.value)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("name", ["../../../x.csv", "a/../../../../x.csv", "..\\..\\..\\x.csv", "{}/x.csv", "C:/x.csv"])
def test_a_member_outside_is_refused(pack, tmp_path, name):
    with pytest.raises(RewardError, match="names a file outside the log") as error:
        load(pack({"a.csv": LOG, name.format(tmp_path): LOG}))
    assert error.value.code == "not-allowed"
    assert list(tmp_path.rglob("x.csv")) == []


def test_a_link_in_the_place_of_a_log_is_refused(pack, write):
    with pytest.raises(RewardError, match=r"'b\.csv' is a link"):
        load(pack({"a.csv": LOG, "b.csv": str(write("private.csv", LOG))}))


def test_a_hard_link_is_refused(tmp_path, write):
    entry = tarfile.TarInfo("b.csv")
    entry.type, entry.linkname = tarfile.LNKTYPE, str(write("private.csv", LOG))
    with tarfile.open(tmp_path / "logs.tar", "w") as archive:
        archive.addfile(entry)
    with pytest.raises(RewardError, match=r"'b\.csv' is a link"):
        load(tmp_path / "logs.tar")


def test_a_link_to_a_folder_is_neither_read_nor_written_through(pack, tmp_path, write):
    (tmp_path / "private").mkdir()
    write("private/secret.csv", LOG)
    run = load(pack({"a.csv": LOG, "latest": str(tmp_path / "private"), "latest/planted.md": b"x"}))
    assert returns(run) == {"0": 3, "1": 5}
    assert run.notes[-1] == "Left out, as links, which are never followed: latest."
    assert [path.name for path in (tmp_path / "private").iterdir()] == ["secret.csv"]


@pytest.mark.parametrize("model", ["{}", "../models/mine", "~/mine"])
def test_its_spec_may_not_name_a_model_folder(pack, tmp_path, model):
    spec = f'signals.m = {{ model = {json.dumps(model.format(tmp_path))}, text = "t" }}\nterms.m.formula = "m"'
    with pytest.raises(RewardError, match=r"spec\.toml: a spec in an archive may name a model on the hub"):
        load(pack({"run.json": b'{"format": 1}', "spec.toml": spec.encode()}))


def test_its_spec_may_not_join_a_file(pack):
    spec = b'read.join = "answers.csv"\nterms.t.formula = "x"'
    with pytest.raises(RewardError, match="a spec can't join a file"):
        load(pack({"run.json": b'{"format": 1}', "spec.toml": spec}))


def test_an_archive_in_an_archive_is_not_opened(pack):
    inner = pack({"a.csv": LOG}).read_bytes()
    for members in ({"inner.zip": inner}, {"1.zip": inner, "2.zip": inner}):
        with pytest.raises(RewardError, match="archive inside an archive"):
            load(pack(members))
    with pytest.raises(RewardError):
        load(pack({"1.csv": inner, "2.csv": inner}))


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_MEMBERS", 1, "up to 1 members"), ("MAX_BYTES", 1000, "GiB at most"), ("ALWAYS_UNPACKED_BYTES", 0, "times")],
)
def test_limits(pack, monkeypatch, limit, value, message):
    archive = pack({"a.csv": LOG, "zeros": bytes(2**22)})
    monkeypatch.setattr(archives, limit, value)
    with pytest.raises(RewardError, match=message) as error:
        load(archive)
    assert error.value.code == "too-large"


def test_a_zip_of_an_unknown_version(write):
    packed = io.BytesIO()
    entry = zipfile.ZipInfo("a.csv")
    entry.extract_version = 255
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(entry, LOG)
    with pytest.raises(RewardError, match="cut short or damaged"):
        load(write("logs.zip", packed.getvalue()))


def test_a_tar_header_of_gigabytes_is_not_read(write):
    entry = tarfile.TarInfo("name")
    entry.type, entry.size = tarfile.GNUTYPE_LONGNAME, 2**32
    with pytest.raises(RewardError, match="a header is too long"):
        load(write("logs.tar", entry.tobuf(tarfile.GNU_FORMAT)))


def test_a_file_and_a_folder_of_one_name(pack):
    with pytest.raises(RewardError, match=r"two members in the place of 'a\.csv/b\.csv'"):
        load(pack({"a.csv": LOG, "a.csv/b.csv": LOG}))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_damage_is_reported(tmp_path, kind, damage):
    (tmp_path / "logs").mkdir()
    for name in "ab":
        (tmp_path / "logs" / f"{name}.csv").write_bytes(LOG)
    archive = tmp_path / packed(tmp_path / "logs", kind)
    data = bytearray(archive.read_bytes())
    at = data.index(b"logs/b.csv") if kind in ("zip", "tar") else len(data) - 20
    data[at] ^= 0xFF
    archive.write_bytes(data[:at] if damage == "cut" else data)
    with pytest.raises(RewardError, match="cut short or damaged"):
        load(archive)
