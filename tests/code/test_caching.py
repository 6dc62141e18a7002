"""A function runs once for its code, its knobs and its data, and never gives a stale answer."""

import os
import sqlite3
import subprocess
import sys
import threading

import numpy as np
import pytest

from rewards import RewardError, Spec, score
from rewards.analysis.live import live_knobs
from rewards.core import progress
from rewards.core.run import calls
from rewards.core.run.parts import disk_cache
from tests.helpers import run_of

COUNTED = """
    import threading
    from helpers import offset
    LOCK = threading.Lock()
    GAIN = 2

    def f(x, power=1):
        with LOCK, open(LOG, "a") as log:
            log.write("call ")
        if x[0] == FAILS_AT:
            raise ValueError("not now")
        return GAIN * x**power + offset()

    FAILS_AT = None
"""
GAIN = 2


def fresh_run(x=(1.0, 2.0, 3.0)):
    return run_of(episode=range(len(x)), x=x)


@pytest.fixture
def slow(monkeypatch):
    """Every function counts as slow."""
    monkeypatch.setattr(calls, "SLOW_SECONDS", -1)


@pytest.fixture
def counted(code, tmp_path):
    """Score a new run under a newly loaded file. Gives the total, and how many calls that took."""
    log = tmp_path / "calls.txt"
    code("def offset(): return 0", "helpers.py")

    def counted(text=COUNTED, run=None, **knobs):
        log.write_text("")
        spec = Spec.from_code(code(text.replace("LOG", repr(str(log)))))
        scores = score(run or fresh_run(), spec.set({f"f.{name}": value for name, value in knobs.items()}))
        return scores.returns.sum(), len(log.read_text().split())

    return counted


def test_a_weight_is_live_and_calls_nothing():
    seen = []
    functions = {"f": lambda x, by=1: seen.append("f") or by * x, "g": lambda x: seen.append("g") or x}
    run, spec = fresh_run(), Spec.from_functions(functions)
    assert live_knobs(score(run, spec)) == ["f", "g"]
    assert score(run, spec.set({"f": 10})).steps("2").iloc[0].tolist() == [30, 3]
    assert score(run, functions).returns.sum() == 12
    assert seen == list("fffggg")
    assert score(run, spec.set({"f.by": 2})).returns.sum() == 18
    assert seen == list("fffgggfff")


def test_functions_in_python_follow_what_they_use(monkeypatch, slow):
    table, settings = np.array([1.0]), {"shift": 0}

    class Scale:
        by = 1

        def __init__(self):
            self.lock, self.more = threading.Lock(), 0

        def of(self, x):
            return self.by * x + self.more

    scale = Scale()

    def f(x):
        return GAIN * table[0] * scale.of(x) + settings["shift"]

    run, spec = fresh_run([1.0]), Spec.from_functions(f)
    changes = [
        (lambda: None, 2),
        (lambda: monkeypatch.setitem(globals(), "GAIN", 3), 3),
        (lambda: table.fill(10), 30),
        (lambda: settings.update(shift=1), 31),
        (lambda: setattr(Scale, "by", 2), 61),
        (lambda: setattr(scale, "more", 1), 91),
        (lambda: setattr(Scale, "of", lambda self, x: -x), -29),
    ]
    for change, expected in changes:
        change()
        assert [score(run, reward).returns.item() for reward in (spec, f)] == [expected] * 2


def test_closures_of_one_function_are_told_apart(slow):
    def times(by):
        return lambda x: by * x

    run = fresh_run([1.0])
    assert [score(run, times(by)).returns.item() for by in (1, 2, 1.5, 1)] == [1, 2, 1.5, 1]


def test_a_slow_function_is_kept_on_disk_by_its_code_knobs_and_data(counted, code, slow):
    assert counted() == (12, 3)
    assert counted() == (12, 0)
    assert counted(power=2) == (28, 3)
    assert counted(run=fresh_run([1.0, 2.0, 3.0, 4.0])) == (20, 1)
    assert counted(COUNTED.replace("GAIN = 2", "GAIN = 3")) == (18, 3)
    code("def offset(): return 100", "helpers.py")
    assert counted() == (312, 3)


def test_an_edit_elsewhere_in_the_file_recomputes_nothing(counted):
    text, run = COUNTED.replace("LOCK, ", ""), fresh_run()
    assert counted(text, run) == (12, 3)
    assert counted(f"\n    # a comment{text}    def g(x): return x\n", run) == (18, 0)


def test_a_quick_function_leaves_nothing_on_disk(counted, monkeypatch):
    monkeypatch.setattr(calls, "SLOW_SECONDS", 1e9)
    assert [counted(), counted()] == [(12, 3), (12, 3)]


def test_answers_before_a_failure_are_kept(counted, slow):
    failing = COUNTED.replace("FAILS_AT = None", "FAILS_AT = 3")
    with pytest.raises(RewardError, match="episode 2"):
        counted(failing)
    assert counted(failing, fresh_run([1.0, 2.0])) == (6, 0)


def test_a_damaged_entry_is_worked_out_again(counted, slow):
    counted()
    (path,) = disk_cache.root().glob("*-calls")
    with sqlite3.connect(path) as connection:
        connection.execute("UPDATE answers SET numbers = zeroblob(8) WHERE rowid = 1")
    connection.close()
    assert counted() == (12, 1)
    path.write_bytes(b"damaged" * 1000)
    assert [counted(), counted()] == [(12, 3), (12, 0)]


@pytest.mark.slow
def test_two_processes_share_the_answers(counted, slow, tmp_path):
    counted(run=fresh_run([1.0]))
    script = (
        "import sys, pandas as pd, rewards;"
        "run = rewards.Run(pd.DataFrame({'episode': [0, 1, 2], 'x': [1.0, 2.0, 3.0]}));"
        "print(rewards.score(run, rewards.Spec.from_code(sys.argv[1])).returns.sum())"
    )
    command = [sys.executable, "-c", script, tmp_path / "my_reward.py"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [process.communicate()[0] for process in both] == ["12.0\n"] * 2
    assert counted() == (12, 0)


def test_a_slow_function_reports_progress(monkeypatch):
    monkeypatch.setattr(calls, "QUIET_SECONDS", 0)
    monkeypatch.setattr(calls, "_REPORT_SECONDS", 0)
    heard = []
    progress.listen(lambda *report: heard.append(report))
    score(fresh_run(), {"judge": lambda x: x})
    assert heard == [("Running judge()", done, 3) for done in (1, 2, 3)]


def test_a_set_of_texts_has_one_fingerprint_in_every_process(write):
    def digest(words, hash_seed):
        path = write("words.py", f"BANNED = set({words!r}.split())\ndef clean(text):\n    return text not in BANNED\n")
        script = f"from rewards.core.code import load_code; print(load_code({str(path)!r}).functions['clean'].digest)"
        environment = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", script], env=environment)

    assert digest("a b c d e", "1") == digest("a b c d e", "2") != digest("a b c d f", "2")
