"""Knobs, formulas that call functions, and edits of a spec that has code."""

import copy
import functools
import pickle

import pytest

from rewards import RewardError, Run, Spec, audit, fit, load, score
from tests.helpers import run_of

RUN = run_of(x=[1.0, 2.0], y=[10.0, 20.0])


def scaled(x, by=2.0, power=1, flip=False, floor=None, mode="l2", top=float("inf")):
    """Some times x."""
    return by * x**power * (-1 if flip else 1)


def total(text, code=(scaled,)):
    return score(RUN, Spec.parse(text, code=code)).returns.item()


def test_only_numeric_defaults_are_knobs():
    spec = Spec.from_functions([scaled], weights={"scaled": 3})
    assert dict(spec.knobs) == {"scaled": 3, "scaled.by": 2, "scaled.power": 1, "discount": 1}
    assert score(RUN, spec.set({"scaled.power": 2})).returns.item() == 3 * 2 * (1 + 4)


def test_an_int_default_stays_an_int_while_its_value_is_whole():
    spec = Spec.from_functions({"f": lambda x, n=1: x * 0 + isinstance(n, int) + n})
    assert [score(RUN, spec.set({"f.n": n})).returns.item() for n in (3, 0.5)] == [2 * 4, 2 * 0.5]


def test_a_knob_outranks_a_column_of_its_name_with_a_note():
    scores = score(RUN, lambda x, y=5: x * y)
    assert scores.returns.item() == 15
    assert "not the signal 'y'" in scores.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('terms.t.formula = "scaled()"', 6),
        ('terms.t.formula = "scaled(y, 3)"', 90),
        ('terms.t.formula = "scaled(x=y - x, flip=1)"', -54),
        ('params.width = 5\nterms.t.formula = "scaled(by=width) + 1"', 17),
        ('signals.x.column = "y"\nterms.t.formula = "scaled()"', 60),
        ('signals.x.formula = "scaled()"\nterms.t.formula = "x"', 6),
        ('terms.t.formula = "scaled(scaled() - prev(scaled()))"', 4),
        ('terms.t = { formula = "y", when = "scaled() > 3" }', 20),
        ('total = "scaled(sum)"\nterms.t.formula = "y"', 60),
        ('terms.t.formula = "scaled()"\nfunctions = { scaled = { by = 7 } }', 21),
    ],
)
def test_formulas_call_functions(text, expected):
    assert total(text) == expected


def test_a_table_outranks_a_function_which_outranks_a_built_in():
    code = {"norm": lambda x: 100 * x}
    assert total('terms.t.formula = "norm(x)"', code) == 300
    assert total('tiers.norm = { rows = [], otherwise = 7 }\nterms.t.formula = "norm(x)"', code) == 14
    saved = Spec.parse('terms.t.formula = "norm(x)"', code=code).to_toml()
    assert Spec.parse(saved).absent_functions == ["norm"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("scaled(bye=1)", "no argument 'bye'. Did you mean 'by'"),
        ("scaled(x, x=y)", "given 'x' twice"),
        ("scaled(1, 2, 3, 4, 5, 6, 7, 8)", "up to 7 arguments"),
        ("scalde()", "Did you mean 'scaled'"),
    ],
)
def test_a_bad_call_is_refused(formula, message):
    with pytest.raises(RewardError, match=message):
        total(f'terms.t.formula = "{formula}"')


def test_a_saved_spec_gives_the_same_numbers_with_its_code_and_asks_for_it_without(code, tmp_path):
    path = code("def scaled(x, by=2.0): return by * x")
    spec = Spec.from_code(path).set({"scaled": 10, "scaled.by": 7})
    Run(RUN.steps, spec).save(tmp_path / "run")
    stored = load(tmp_path / "run")
    assert dict(stored.spec.knobs) == dict(spec.knobs)
    with pytest.raises(RewardError, match=r"scaled\(\).*--code FILE\.py") as caught:
        score(stored)
    assert caught.value.code == "missing-code"
    assert score(stored, stored.spec.with_code(path)).returns.item() == 210
    assert Spec.load(tmp_path / "run" / "spec.toml", code=path) == spec
    with pytest.raises(RewardError, match=r"no function or tier table 'scaled'.*--code FILE\.py"):
        Spec.parse('terms.t.formula = "scaled()"')


@pytest.mark.parametrize("from_file", [False, True])
def test_every_edit_and_copy_carries_the_code(code, from_file):
    supplied = code("def f(x, by=2.0): return by * x") if from_file else {"f": lambda x, by=2.0: by * x}
    spec = Spec.parse('terms.a.formula = "f()"\nterms.b.formula = "y"', code=supplied).set({"f.by": 4})
    edited = spec.mute(["b"]).with_entries({("terms", "c"): {"formula": "f(y)"}}).with_choice("outcome", "y")
    for version in (edited, copy.deepcopy(edited), pickle.loads(pickle.dumps(edited))):
        assert score(RUN, version).returns.item() == 4 * 3 + 4 * 30
        assert version == edited
        assert hash(version) == hash(edited)
    assert spec != spec.with_code({"f": lambda x, by=2.0: -by * x})


def test_a_pickle_opens_after_its_file_is_gone(code):
    path = code("def f(x, by=2.0): return by * x")
    pickled = pickle.dumps(Spec.parse('terms.a.formula = "f()"', code=path))
    path.unlink()
    spec = pickle.loads(pickled)
    assert (spec.absent_functions, spec.knobs["f.by"]) == (["f"], 2)


def test_new_code_keeps_moved_knobs_and_brings_its_own_defaults(code):
    spec = Spec.from_code(code("def f(x, a=1, b=2, c=3): return x")).set({"f.a": 10, "f.c": 30})
    reloaded = spec.with_code(code("def f(x, a=4, b=5, d=6): return x"))
    assert dict(reloaded.knobs) == {"f": 1, "f.a": 10, "f.b": 5, "f.d": 6, "discount": 1}


def test_any_callable_is_a_term_with_a_name():
    class Gain:
        def __call__(self, y):
            return y

    terms = score(RUN, [lambda x: x, lambda x, /: -x, functools.partial(scaled, by=5), Gain()]).terms
    assert terms.iloc[0].to_dict() == {"function": 3, "function_2": -3, "scaled": 15, "Gain": 30}
    with pytest.raises(RewardError, match="no such function"):
        Spec.from_functions([scaled], weights={"other": 1})
    with pytest.raises(RewardError, match="a reward is a Spec"):
        score(RUN, 3)


def test_audit_and_fit_take_functions():
    run = run_of(episode=["a", "b"], coins=[1, 0], gems=[0, 1])
    functions = {"coin": lambda coins: coins, "gem": lambda gems: 3 * gems}
    assert fit(run, functions, prefer=[("a", "b")], lock=["gem"]).changes == {"coin": (1.0, 3.05)}
    assert "dead-term" in {finding.rule for finding in audit(run, functions | {"never": lambda coins: 0 * coins})}
