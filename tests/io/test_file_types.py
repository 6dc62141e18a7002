"""Workbooks, compressed files, Arrow streams, single arrays and W&B's tables."""

import bz2
import datetime
import gzip
import json
import lzma
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from rewards import RewardError, load, score
from rewards.io.tables import workbook
from rewards.io.tables.formats import is_zipped_table, read_sheet

ROWS = [["episode", "step", "reward_a", "reward"], [0, 0, 1.125, 1.125], [0, 1, 2, 2], [1, 0, 4, 4]]
RETURNS = [3.125, 4]
CSV = "".join(",".join(map(str, row)) + "\n" for row in ROWS).encode()
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.fixture
def book(tmp_path):
    def book(name="log.xlsx", hidden=(), **sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for title, rows in sheets.items():
            sheet = made.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in rows:
                sheet.append(row)
        made.save(tmp_path / name)
        return tmp_path / name

    return book


def returns(path, **read):
    return score(load(path, read)).returns.tolist()


def rewritten(path, old, new):
    """The workbook with a change in its first sheet's XML."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members["xl/worksheets/sheet1.xml"]
    members["xl/worksheets/sheet1.xml"] = members["xl/worksheets/sheet1.xml"].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files(write, tmp_path, suffix):
    packed = PACKERS[suffix](CSV)
    assert returns(write(f"log.csv.{suffix}", packed)) == RETURNS
    assert returns(tmp_path) == RETURNS
    assert returns(write("two.csv", PACKERS[suffix](CSV[:40]) + PACKERS[suffix](CSV[40:]))) == RETURNS
    with pytest.raises(RewardError, match=r"cut\.csv: the \w+ file is cut short or damaged"):
        load(write("cut.csv", packed[:-12]))


def test_a_workbook_with_a_title_a_margin_and_a_total(book, write):
    rows = [["Run of 3 May"], [], *([None, *row] for row in ROWS), [], [None, "Total", None, 7.125, 7.125]]
    assert returns(book(Log=[[None, "Run of 3 May"], *rows[1:]])) == RETURNS
    path = book("other.dat", Log=rows)
    assert returns(path) == RETURNS
    assert returns(write("log.gz", gzip.compress(path.read_bytes()))) == RETURNS


def test_a_workbook_s_cells(book):
    day = datetime.datetime(2025, 2, 1, 9, 30)
    rows = [["at", "done", "typed", "failed", "exact"], [day, True, "0,5", "#DIV/0!", 1.125], [day, False, 2, 3, 1e-7]]
    sheet = read_sheet(book(Log=rows), {"decimal": "comma"})
    assert sheet.table.to_pydict() == {
        "at": ["2025-02-01T09:30:00"] * 2,
        "done": [True, False],
        "typed": [0.5, 2],
        "failed": [None, 3],
        "exact": [1.125, 1e-7],
    }
    assert [note.code for note in sheet.notes] == ["bad-cells"]


def test_the_sheet_that_is_read_is_named_and_can_be_chosen(book):
    other = [ROWS[0], [0, 0, 9, 9]]
    path = book(hidden=["Old"], About=[["Some remarks"]], Old=other, Empty=[], Log=ROWS, Later=other)
    run = load(path)
    (note,) = [note for note in run.coded_notes if note.code == "sheet-chosen"]
    assert note.text.startswith("The sheet 'Log' is read, and not 'About', 'Old', 'Later'.")
    assert score(run).returns.tolist() == RETURNS
    assert returns(path, sheet="later") == returns(path, sheet=2) == [9]
    with pytest.raises(RewardError, match="there is no sheet 'Lgo'"):
        load(path, {"sheet": "Lgo"})


def test_a_formula_gives_its_saved_value(book):
    path = book(Log=[*ROWS[:3], [1, 0, 4, "=C4"]])
    with pytest.raises(RewardError, match="the formula in D4 of the sheet 'Log' was saved without its value"):
        load(path)
    with zipfile.ZipFile(path) as archive:
        empty = b"<v/>" if b"<v/>" in (xml := archive.read("xl/worksheets/sheet1.xml")) else b"<v />"
    assert returns(rewritten(path, empty if empty in xml else b"<v></v>", b"<v>4</v>")) == RETURNS


def test_workbooks_that_are_refused(book, write, monkeypatch):
    with pytest.raises(RewardError, match="cut short or damaged"):
        load(write("cut.xlsx", book(Log=ROWS).read_bytes()[:2000]))
    with pytest.raises(RewardError, match="the workbook is cut short or damaged"):
        load(rewritten(book(Log=ROWS), b"</sheetData>", b"<"))
    with pytest.raises(RewardError, match="cells at most"):
        load(rewritten(book(Log=ROWS), b'<row r="4"', b'<row r="4000000000"'))
    with pytest.raises(RewardError, match=r"Save it as \.xlsx or CSV"):
        load(write("log.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)))
    path = book(Log=ROWS)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(RewardError, match=r"pip install '\.\[xlsx\]'"):
        load(path)
    monkeypatch.setattr(workbook, "MAX_BYTES", 100)
    with pytest.raises(RewardError, match="may unpack to"):
        load(path)


def test_which_zip_files_are_one_table(book, tmp_path):
    np.savez(tmp_path / "log.npz", reward=[1.0])
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.writestr("log.csv", CSV)
    assert [is_zipped_table(path) for path in (book(Log=ROWS), tmp_path / "log.npz", tmp_path / "logs.zip")] == [
        1,
        1,
        0,
    ]


def test_an_arrow_stream(write):
    table = pa.table(list(zip(*ROWS[1:], strict=True)), ROWS[0])
    with pa.ipc.new_stream(stream := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    data = stream.getvalue().to_pybytes()
    assert returns(write("log.arrow", data)) == RETURNS
    with pytest.raises(RewardError, match="the Arrow stream is cut short"):
        load(write("cut.arrow", data[:-40]))
    with pytest.raises(RewardError, match="Feather version 1"):
        load(write("old.feather", b"FEA1" + bytes(100) + b"FEA1"))


def test_one_array(tmp_path):
    path = tmp_path / "log.npy"
    np.save(path, np.array([1.5, -2]))
    assert read_sheet(path, {}).table.to_pydict() == {"0": [1.5, -2]}
    np.save(path, np.rec.fromrecords(ROWS[1:], names=ROWS[0]))
    assert returns(path) == RETURNS
    np.save(path, np.array([{"reward": 1}]))
    with pytest.raises(RewardError, match="pickled objects"):
        load(path)


def test_a_wandb_table(write):
    table = {"_type": "table", "columns": ROWS[0], "data": ROWS[1:], "ncols": 4, "nrows": 3}
    assert returns(write("steps_1_ab12.table.json", json.dumps(table))) == RETURNS
    full = write("full.table.json", json.dumps({"columns": ["reward"], "data": [[1]] * 10_000}))
    assert [note.code for note in read_sheet(full, {}).notes] == ["maybe-cut-short"]
