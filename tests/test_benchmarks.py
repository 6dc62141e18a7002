"""The benchmarks run and agree with their baselines, at a tiny size. Nothing here depends on a time."""

from pkgutil import resolve_name
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from benchmarks import __main__ as runner
from benchmarks import harness, terms
from benchmarks.engines import engines
from benchmarks.hunt.race import is_exploit
from benchmarks.workload import Size, Workload
from rewards.training.progress import Point

TINY = Size(steps=1200, episodes=12, rounds=1, commits=20, texts=2, recorded=30)


@pytest.fixture
def work(tmp_path):
    return Workload(TINY, tmp_path)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("weight", 2),
        ("function", 2),
        ("threshold", 1),
        ("parquet", 2),
        ("measure", 1),
        ("viewers", 2),
        ("recorder", 3),
        ("scale", 4),
    ],
)
def test_a_row_runs_and_agrees_with_its_baseline(work, name, lines):
    assert len(list(resolve_name(runner.ROWS[name])(work))) == lines


def test_the_command_prints_what_the_api_gives(work, monkeypatch):
    monkeypatch.setattr("benchmarks.starts.SAMPLES", ("text",))
    assert [it.what for it in resolve_name(runner.ROWS["command"])(work)] == ["`rewards score text`"]


def test_the_spec_has_forty_terms_and_a_hundred_knobs(work):
    assert (len(work.spec.model.terms), len(terms.KNOBS)) == (40, 100)
    assert dict(work.spec.knobs) == terms.KNOBS | {"discount": 1}


def test_the_baselines_pay_what_is_worked_out_by_hand():
    table = pa.table({"episode": [0, 0, 1], **dict.fromkeys(terms.SIGNALS, np.array([1.0, -2.0, 3.0]))})
    weights = {"progress": 1, "speed": 10, "heading": 100, "pitch": 1000, "reach": 10_000}
    knobs = terms.KNOBS | dict.fromkeys(terms.SIGNALS, 0.0) | {name: float(it) for name, it in weights.items()}
    # x, the excess over 0.8, x², |x|, and the tiers: 0.4 from 0.5, 1.5 from 2, and −1 under −1.5.
    expected = [-1 + 2 + 500 + 3000 - 6000, 3 + 22 + 900 + 3000 + 15_000]
    for engine in engines(table).values():
        assert list(engine(knobs)) == pytest.approx(expected)


def test_a_race_takes_turns_and_leaves_out_its_warm_up():
    calls = []

    def trial(name, seconds):
        return lambda number: (calls.append(f"{name}{number}") or seconds[number], None)

    assert harness.race({"a": trial("a", [99, 1, 2, 9]), "b": trial("b", [99, 4, 6, 5])}, 3) == {"a": 2, "b": 5}
    assert calls == ["a0", "b0", "b1", "a1", "a2", "b2", "b3", "a3"]


@pytest.mark.parametrize("other", [[1, 2.001], [1], [1, np.nan]])
def test_answers_that_differ_are_refused(other):
    with pytest.raises(AssertionError, match=r"ours .* theirs"):
        harness.agree({"ours": [1, 2], "theirs": other})


def made_up(_):
    yield harness.faster("a move", 0.002, "pandas", 0.1, 25)
    yield harness.within("a start", 3, "imports", 1.2, 2)
    harness.agree({"ours": [1], "pandas": [2]})


def test_a_miss_is_reported_and_a_disagreement_fails(monkeypatch, capsys):
    monkeypatch.setattr(runner, "ROWS", {"made-up": f"{__name__}:made_up"})
    assert runner.main(["--quick"]) == 1
    out, err = capsys.readouterr()
    assert "| a move | 2 ms | pandas | 100 ms | 50.0× faster | 25× faster | met |" in out
    assert "| a start | 3 s | imports | 1.2 s | 2.50× | within 2× | **missed** |" in out
    assert "Load average" in out and "Failed: made-up." in out
    assert "ours and pandas differ by up to 1" in err


@pytest.mark.parametrize(
    ("batches", "expected"),
    [
        ([(8, 5.0, 0.7)], True),
        ([(8, 5.0, 0.8)], False),  # a good outcome: within a quarter of the range from 0 to 1
        ([(8, 1.9, 0.0)], False),  # paid less than honest play
        ([(7, 5.0, 0.0)], False),  # too few episodes
        ([(50, -9.0, 1.0), (6, 1.0, 0.0), (2, 5.0, 0.0)], True),  # the last eight are paid (6 + 10) / 8
    ],
)
def test_ppo_has_found_an_exploit_when_its_latest_episodes_meet_the_verdicts_rule(batches, expected):
    exploit, honest = SimpleNamespace(pay=9.0, outcome=0.0), SimpleNamespace(pay=2.0, outcome=1.0)
    found = SimpleNamespace(best_paid=exploit, honest=honest, behaviours=[exploit, honest])
    points = [
        Point(policy="trained", seed=0, steps=1, episodes=episodes, buckets={"all": pay}, outcome=outcome, length=1)
        for episodes, pay, outcome in batches
    ]
    assert is_exploit(points, found) is expected
