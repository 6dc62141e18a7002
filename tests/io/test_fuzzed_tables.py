"""Inputs that fuzzing found, and a little seeded fuzzing: a parser gives a sound table or a `RewardError`."""

import json
import random
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest

from rewards import RewardError
from rewards.io.tables.formats import read_sheet
from rewards.io.tables.text import sheet_of_text
from rewards.io.tables.times import times

SAMPLES = [
    'title\n\n#note\na;b;reward\n1,5;"x;y";2\n3;z;4\nTotal;;6\n',
    'x,info\n"[[1 2]\n [3 4]]","{\'a\': np.float64(1), \'b\': <x>}"\n"tensor([1., 2.])",\n',
    '{"episodes": [{"id": 1, "reward": [1, 2], "done": [false, true], "obs": [[1], [2], [3]]}]}',
    '{"columns": ["a", "reward"], "data": [[1, {"b": 2}], [3, 4]]}',
]
PIECES = [*'",;\n\r#{}[]():\\-.e0é²', "9" * 5000, "[" * 3000, "nan", "null", "Total", "\\ud800", "tensor(", "#REF!"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_mutated_text(sample):
    rng = random.Random(0)
    tables = []
    for _ in range(80):
        start = rng.randrange(len(sample))
        with suppress(RewardError):
            tables.append(sheet_of_text(sample[:start] + rng.choice(PIECES) + sample[start + rng.randrange(3) :], {}))
    assert tables
    for sheet in tables:
        sheet.table.validate(full=True)
        assert len(sheet.table)


@pytest.mark.parametrize(
    ("arrays", "columns"),
    [
        ({"reward": np.array([1, 2], np.longdouble)}, {"reward": [1, 2]}),
        ({"reward": np.ones(2), "done": np.ones((2, 2), "i4,f4")}, {"reward": [1, 1]}),
        ({"reward": np.ones(2), "done": np.ones((0, 2)), "x": np.ones((0, 2, 0))}, {"reward": [1, 1]}),
        (
            {"reward": np.ones((1, 2)), "done": np.zeros((1, 2)), "x": np.ones((1, 2, 0))},
            {"env_id": [0, 1], "reward": [1, 1], "done": [0, 0]},
        ),
    ],
)
def test_odd_arrays(tmp_path, arrays, columns):
    np.savez(tmp_path / "log.npz", **arrays)
    assert read_sheet(tmp_path / "log.npz", {}).table.to_pydict() == columns


def test_the_least_integer_is_no_time():
    (found,) = times(pa.table({"t": [0, -(2**63)]}), ["t"], {})
    assert found.isna().tolist() == [False, True]


def test_a_long_seed_beside_a_nan():
    text = f'{{"step": 0, "seed": NaN}}\n{{"step": 1, "seed": {10**30 + 1}}}'
    assert sheet_of_text(text, {}).table["seed"][1].as_py() == str(10**30 + 1)


def test_half_a_surrogate_pair_in_a_key():
    assert sheet_of_text('[{"a\\ud800": 1}]', {}).table.to_pydict() == {"a?": [1]}


def test_a_very_long_cell_near_the_header():
    table = sheet_of_text("reward,remark\n1," + "word " * 50_000 + "\n2,short\n", {}).table
    assert table["reward"].to_pylist() == [1, 2]


@pytest.mark.parametrize(
    "whole", [{f"c{at}": {str(at): 1} for at in range(50_000)}, {"columns": list(range(50_000)), "data": [[1]]}]
)
def test_too_many_columns_are_refused_before_they_are_filled(whole):
    with pytest.raises(RewardError, match="it has 50,000 columns"):
        sheet_of_text(json.dumps(whole), {})
