"""A file as people write them becomes a spec."""

import os
import py_compile

import pytest

from rewards import RewardError, Spec, score
from rewards.core.code import load_code
from tests.helpers import run_of

RUN = run_of(x=[1.0, 2.0])


def paid(path):
    return score(RUN, Spec.from_code(path)).terms.iloc[0].to_dict()


def test_the_terms_are_the_public_functions_that_the_file_defines(code):
    code("def triple(x): return 3 * x", "helpers.py")
    path = code("""
        from __future__ import annotations
        import functools
        from dataclasses import dataclass
        from math import exp
        import numpy as np
        from helpers import triple

        @dataclass
        class Settings:
            gain: float = 10

        def _logged(function):
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs)
            return wrapper

        def _halved(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs) / 2
            return wrapper

        def _scaled(x, by=1): return by * x

        @_logged
        def tripled(x): return triple(x)
        @_halved
        def gained(x: np.ndarray): return Settings().gain * x
        hundredfold = functools.partial(_scaled, by=100)
        squared = lambda x: x**2
        @np.vectorize
        def stepped(x): return 7 if x > 1 else 0
        again = tripled
        borrowed = triple
        norm = functools.partial(np.linalg.norm, axis=1)
        def main(): raise SystemExit
        if __name__ == "__main__":
            main()
    """)
    assert paid(path) == {"tripled": 9, "gained": 15, "hundredfold": 300, "squared": 5, "stepped": 7}
    assert Spec.from_code(path).knobs["hundredfold.by"] == 100


def test_weights_choose_the_terms_and_may_name_imported_and_private_functions(code):
    code("def triple(x): return 3 * x", "helpers.py")
    path = code("""
        from helpers import triple
        WEIGHTS = {"triple": 2, "_own": -1}
        def _own(x): return x
        def helper(anything): return anything
    """)
    assert paid(path) == {"triple": 18, "_own": -3}


def test_a_file_in_a_package_imports_its_neighbours_in_every_way(code):
    code("", "project/__init__.py")
    code("", "project/terms/__init__.py")
    code("A = 1", "project/one.py")
    code("B = 10", "project/two.py")
    code("C = 100", "project/terms/three.py")
    text = "from ..one import A\nfrom project.two import B\nfrom .three import C\ndef f(x): return x * (A + B + C)"
    assert paid(code(text, "project/terms/rewards.py")) == {"f": 333}


@pytest.mark.parametrize(
    ("text", "message", "kind"),
    [
        ("def f(x):\n    return x +\n", r"my_reward\.py, line 2: it can't be loaded: SyntaxError", "bad-code"),
        ("import sys\nsys.exit(3)", r"line 2: .* it called exit\(3\).*__main__", "bad-code"),
        ("x = 1\nimport no_such_module", r"line 2: .*No module named 'no_such_module'", "bad-code"),
        ("WEIGHTS = {'trakcing': 1}\ndef tracking(x): return x", "'trakcing'.*Did you mean 'tracking'", "unknown-name"),
        ("WEIGHTS = {'f': 'high'}\ndef f(x): return x", "'f' needs a finite number", "bad-value"),
        ("def f(x): return x\nWEIGHTS = {f: 1}", "should be a name in quotes, not 'f'", "unknown-name"),
        ("WEIGHTS = [1]\ndef f(x): return x", "WEIGHTS should be a dict", "bad-value"),
        ("from math import exp", "no public function", "bad-code"),
    ],
)
def test_a_file_that_cannot_be_used_says_where_and_why(code, text, message, kind):
    with pytest.raises(RewardError, match=message) as caught:
        Spec.from_code(code(text))
    assert caught.value.code == kind


def test_a_fault_in_a_sibling_names_that_file_and_lists_it_to_be_watched(code):
    helpers = code("\nA = 1\nB = 1 / 0", "helpers.py")
    with pytest.raises(RewardError, match=r"helpers\.py, line 2: .*ZeroDivisionError") as caught:
        load_code(code("import helpers"))
    assert helpers in caught.value.files


def test_a_helper_that_was_taken_for_a_term_is_told_how_to_hide(code):
    with pytest.raises(RewardError, match=r"my_reward\.py, line 2: run has no signal 'value'.*name it _square"):
        paid(code("def f(x): return square(x)\ndef square(value): return value**2"))


def test_prints_stay_off_standard_output(code, capsys):
    paid(code("print('loading')\ndef f(x):\n    print('calling')\n    return x"))
    assert tuple(capsys.readouterr()) == ("", "loading\ncalling\n")


def test_an_edit_is_seen_though_size_and_date_are_the_same(code):
    helpers, path = code("GAIN = 2", "helpers.py"), code("import helpers\ndef f(x): return helpers.GAIN * x")
    py_compile.compile(helpers)
    loaded = load_code(path)
    assert not loaded.is_stale
    date = helpers.stat().st_mtime_ns
    code("GAIN = 5", "helpers.py")
    os.utime(helpers, ns=(date, date))
    assert paid(path) == {"f": 15}
    assert score(RUN, Spec.from_code(loaded)).returns.tolist() == [6]
    code("GAIN = 50", "helpers.py")
    assert loaded.is_stale


def test_two_folders_keep_their_own_modules_of_one_name(code):
    for folder, gain in (("a", 1), ("b", 2)):
        code(f"GAIN = {gain}", f"{folder}/helpers.py")
        path = code("def f(x):\n    from helpers import GAIN\n    return GAIN * x", f"{folder}/reward.py")
        assert paid(path) == {"f": 3 * gain}


def test_a_name_given_as_a_spec_never_runs_code(code, tmp_path):
    path = code(f"open({str(tmp_path / 'ran')!r}, 'w')\ndef f(x): return x")
    with pytest.raises(RewardError, match="this is code, not a spec"):
        score(RUN, str(path))
    for text in (f'code = "{path}"\nterms.f.formula = "x"', f'terms.f.formula = "f()"\nfunctions.f.file = "{path}"'):
        with pytest.raises(RewardError):
            Spec.parse(text)
    assert not (tmp_path / "ran").exists()


def test_the_helpers_of_a_reward_for_trl_or_verl_are_no_terms(code):
    run = run_of(episode=[0, 1], completion=["so 4", "so 5"], gts=["4", "4"])
    verl = """
        def extract_solution(solution_str, method="strict"): return solution_str.split()[-1]
        def compute_score(solution_str, ground_truth): return extract_solution(solution_str) == ground_truth
    """
    trl = """
        def last_word(text): return text.split()[-1]
        def extract(text): return last_word(text)
        def correct(completions, gts, **_): return [extract(it) == gold for it, gold in zip(completions, gts)]
        def doubled(completions, gts, **_): return [2 * it for it in correct(completions, gts)]
        def get_length_reward(cost=1):
            def length(completions, **_): return [-cost * len(it) for it in completions]
            return length
        short = get_length_reward(0.5)
        def gold_of(text): return text.partition("####")[2]
        def questions(split="train"): return list(map(lambda row: gold_of(row), open(split)))
    """
    assert score(run, Spec.from_code(code(verl))).terms.to_dict("list") == {"compute_score": [1, 0]}
    scores = score(run, Spec.from_code(code(trl)))
    assert scores.notes == ["doubled() calls correct(), which is also paid by itself."]
    assert scores.terms.to_dict("list") == {"correct": [1, 0], "doubled": [2, 0], "short": [-2, -2]}
