"""What a column of text holds is decided on all its cells."""

import pytest

from rewards import RewardError, load, score
from rewards.io.tables.text import sheet_of_text


def column(*cells, name="x", separator=";", **options):
    text = f"row{separator}{name}\n" + "".join(f'{row}{separator}"{cell}"\n' for row, cell in enumerate(cells))
    return sheet_of_text(text, options).table[name].to_pylist()


def texts(run, code):
    return [note.text for note in run.coded_notes if note.code == code]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["Y", "n", "", "yes"], [True, False, None, True]),
        (["T", "F", "false"], [True, False, False]),
        (["T", "N"], ["T", "N"]),
        (["Y", "1"], ["Y", "1"]),
        (["true", "0", "2"], [1, 0, 2]),
        (["none", "ppo", "no", "007"], ["none", "ppo", "no", "007"]),
        (["0x10", "12"], ["0x10", "12"]),
        (["tensor(0.5, device='cuda:0')", "tensor(-1.0000e-02, grad_fn=<MulBackward0>)", "3"], [0.5, -0.01, 3]),
        (["np.float32(0.25)", "np.int64(2)", "tensor(3.)", "tensor(nan)"], [0.25, 2, 3, None]),
        (["Array(1.5, dtype=float32)", "tf.Tensor(2.5, shape=(), dtype=float32)"], [1.5, 2.5]),
        (["np.True_", "tensor(False, device='cuda:0')"], [True, False]),
        (["tensor([0.5, 1.0], device='cuda:0')", "(2, 3)"], [[0.5, 1], [2, 3]]),
        (["1", "#DIV/0!", "#NAME?", "#WERT!", "Err:502", "-nan(ind)"], [1, None, None, None, None, None]),
        (["#1", "#2"], ["#1", "#2"]),
        (["1.234,5", "1.000", "(2,5)"], [1234.5, 1000, -2.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,250", "no number"], ["1,250", "no number"]),
    ],
)
def test_readings(cells, values):
    found = column(*cells)
    assert found == values
    assert isinstance(found[0], bool) == isinstance(values[0], bool)


def test_the_decimal_mark_is_decided_on_the_whole_column():
    assert column(*["1"] * 3000, "0,125")[-1] == 0.125
    assert column("1,125", *["1"] * 3000, "0,5")[0] == 1.125
    assert column(*["1"] * 3000, "0,125", decimal="point")[-1] == "0,125"
    with pytest.raises(RewardError, match=r"'1,125' in the column 'x'.*--read decimal=comma") as caught:
        column(*["1"] * 3000, "1,125")
    assert caught.value.question.key == "decimal"


def test_a_column_of_remarks_has_no_say_in_the_decimal_mark():
    table = sheet_of_text('x,remark\n1.250,"1,5"\n2.500,fine\n', {}).table
    assert table.to_pydict() == {"x": [1.25, 2.5], "remark": ["1,5", "fine"]}


def test_seeds_past_64_bits_stay_apart(write):
    seeds = [2**63, 2**63 + 1, 2**127]
    for text in (
        "seed,episode,reward\n" + "".join(f"{seed},0,{paid}\n" * 2 for paid, seed in enumerate(seeds)),
        "".join(f'{{"seed": {seed}, "episode": 0, "reward": {paid}}}\n' * 2 for paid, seed in enumerate(seeds)),
    ):
        run = load(write("log.txt", text))
        assert score(run).returns.tolist() == [0, 2, 4]
        assert run.episodes["seed"].tolist() == list(map(str, seeds))
    assert column(2**63 - 1, 5, name="seed") == [2**63 - 1, 5]
    assert column(10**20, 5, name="reward") == [1e20, 5]


def test_a_failed_formula_is_missing_and_named(write):
    run = load(write("log.csv", "episode,step,reward_a,reward_b\n0,0,1,-5\n0,1,2,#DIV/0!\n1,0,3,-7\n1,1,4,-8\n"))
    assert score(run).returns.tolist() == [1 + 2 - 5, 3 + 4 - 7 - 8]
    (text,) = texts(run, "bad-cells")
    assert "'#DIV/0!' in data row 2 of 'reward_b'" in text


def test_a_dict_that_is_cut_short_blocks_nothing(write):
    run = load(write("log.csv", "step,reward,info\n0,1,{'a': 1}\n1,2,{'a': \n2,4,{'a'\n"))
    assert score(run).returns.tolist() == [7]
    assert run.steps["info/a"].to_pylist() == [1, None, None]
    assert "in data row 2 of 'info' (and 1 more in that column)" in texts(run, "bad-cells")[0]


def test_a_column_with_no_readable_dict_is_left_out_and_named():
    sheet = sheet_of_text('reward,reward_breakdown\n1,"{\\""win\\"":1}"\n', {})
    assert sheet.table.to_pydict() == {"reward": [1]}
    assert [note.code for note in sheet.notes] == ["bad-cells"]


def test_a_separator_line_hides_no_comment():
    sheet = sheet_of_text('sep=;\r\n#{"t_start": 1.5, "env_id": "Hopper-v5"}\r\nr;l;t\r\n1,5;2;3\r\n', {})
    assert sheet.comment == '#{"t_start": 1.5, "env_id": "Hopper-v5"}'
    assert sheet.table.to_pydict() == {"r": [1.5], "l": [2], "t": [3]}


@pytest.mark.parametrize(
    ("encoding", "noted"), [("cp1252", True), ("utf-8", False), ("utf-8-sig", False), ("utf-16", False)]
)
def test_an_assumed_encoding_is_noted(write, encoding, noted):
    run = load(write("log.csv", "step,policy,reward\n0,café,1\n1,café,2\n".encode(encoding)))
    assert run.episodes["policy"].tolist() == ["café"]
    assert bool(texts(run, "windows-1252")) == noted


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (",0\n0,-20.5\n1,31\n", [-20.5, 31]),
        ("0\n-20.5\n31.0\n", [-20.5, 31]),
        ("0\n5\n0\n", [0, 5, 0]),
        ("# returns\n-2.5\n3\n", [-2.5, 3]),
        ("[-2.5, 3, null]", [-2.5, 3, None]),
    ],
)
def test_numbers_with_no_name(text, values):
    assert sheet_of_text(text, {}).table.to_pydict() == {"0": values}


def test_a_named_series():
    assert sheet_of_text(",reward\n0,1.5\n1,2\n", {}).table.to_pydict() == {"reward": [1.5, 2]}
