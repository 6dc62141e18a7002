"""A large text file is converted a block at a time."""

import gzip

import pyarrow.parquet as pq
import pytest

from rewards import RewardError, load, score
from rewards.io.large.text_file import converted
from tests.scale.test_parts import log

FRAME = log().assign(note=[None] * 50 + ['a "long",\nremark'] * 10)
FORMS = {
    "log.csv": lambda: FRAME.to_csv(index=False).encode(),
    "log.csv.gz": lambda: gzip.compress(FRAME.to_csv(index=False).encode()),
    "titled.csv": lambda: ("My log\r\n" + FRAME.to_csv(index=False, sep=";", decimal=",")).encode("utf-8-sig"),
    "log.jsonl": lambda: FRAME.to_json(orient="records", lines=True, double_precision=15).encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_blocks_give_the_whole(name, small_blocks, write, cli, tmp_path):
    path = write(name, FORMS[name]())
    code, _, err = cli("import", path, "-o", tmp_path / "run")
    assert code == 0, err
    assert "Converting" in err
    for run in (load(path), load(tmp_path / "run")):
        assert not run.in_memory
        assert score(run).returns.tolist() == pytest.approx(FRAME.groupby("episode")["reward"].sum().tolist())
        assert run.episode(5)["note"].to_pylist() == ['a "long",\nremark'] * 10


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("9,40,1", "line 42 has 3 fields where the header has 4"),
        ("9,40,1,x", "the column 'reward' should hold numbers, but data row 41 has 'x'"),
        (",40,1,1", "data row 41 has no episode"),
        ("9,3,1,1", "data rows 4 and 41 are both step 3 of episode 9"),
    ],
)
def test_a_fault_is_placed_in_the_original_file(row, fault, small_blocks, write):
    path = write("log.csv", "episode,step,x,reward\n" + "".join(f"9,{it},1,1\n" for it in range(40)) + row + "\n")
    with pytest.raises(RewardError) as error:
        load(path)
    assert str(error.value).startswith(f"{path}: ")
    assert fault in str(error.value)
    assert ".parquet" not in str(error.value)


def test_utf_16_is_still_read_whole(small_blocks, write):
    run = load(write("log.csv", FRAME.to_csv(index=False).encode("utf-16")))
    assert (run.in_memory, run.layout.count) == (True, 6)


def test_a_number_that_needs_the_decimal_mark_may_come_late(small_blocks, write):
    rows = "episode;step;reward\n" + "".join(f"0;{it};1\n" for it in range(60))
    with pytest.raises(RewardError, match="could be a decimal or have a thousands mark"):
        load(write("unclear.csv", rows + "0;60;1,125\n"))
    assert score(load(write("clear.csv", rows + "0;60;0,5\n"))).returns.tolist() == [60.5]


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_an_inch_mark_opens_no_quotation(small_blocks, write, end):
    rows = ["episode,step,part,reward", '0,0,5" disk,1', *(f"0,{it},bolt,1" for it in range(1, 200)), ""]
    assert score(load(write("log.csv", end.join(rows)))).returns.tolist() == [200]


@pytest.mark.parametrize(("early", "late", "column"), [("x ", "x", "x"), ("x\\ud800", "x\\ud800", "x?")])
def test_a_field_that_turns_to_text_under_an_odd_name(small_blocks, write, early, late, column):
    """Fuzzing found that these were converted again without end."""
    lines = [f'{{"episode": 0, "step": {step}, "reward": 1, "{early}": 7}}\n' for step in range(3)]
    path = write(
        "log.jsonl",
        "".join(lines) + f'{{"episode": 0, "step": 3, "reward": 1, "{late}": "seven", "remark": "{10**100}"}}\n',
    )
    parts, _ = converted(path, {})
    assert [cell for part in parts for cell in pq.read_table(part)[column].to_pylist()] == ["7"] * 3 + ["seven"]
