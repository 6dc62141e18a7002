"""Arrays, running values and texts, against values worked by hand."""

import json
import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rewards import RewardError, Run, Spec, load, score
from rewards.core.scoring.online import OnlineReward

NAN = math.nan


def spec_of(formula, extra=""):
    return Spec.parse(f"{extra}\n[terms.t]\nformula = {json.dumps(formula)}", "my.toml")


def paid(formula, extra="", **columns):
    """What one term pays on each step of one episode, which must be the same online."""
    spec, table = spec_of(formula, extra), pa.table(columns)
    scored = score(Run(table), spec).steps("0")["t"].tolist()
    online = OnlineReward(spec)
    assert [online.pay(row).reward for row in table.to_pylist()] == pytest.approx(scored)
    return scored


@pytest.mark.parametrize(
    ("formula", "wanted"),
    [
        ("x[2] + 10 * x[-3]", 12 + 30),
        ("sum(x[:2]) + sum(x[[0, 2]])", 7 + 15),
        ("sum(x[0:2:1]) + 100 * sum(x[[0, 2, 1]])", 7 + 1900),
        ("norm(x) + mean(x[:2])", 13 + 3.5),
        ("min(x) + max(x) + sum(max(x, 5))", 3 + 12 + 22),
        ("any(x > 10) + 2 * all(x > 3)", 1),
        ("sum(x * [1, -1, 0.5])", 3 - 4 + 6),
        ("sum(m[:, 2]) + m[1][0] + m[0, 1]", 2 + 0 + 2),
        ("sum(norm(m) > 0.1) + norm(m)[0]", 1 + 3),
        ("sum(sum(m * x))", 3 + 8 + 24),
        ("x_1 + m_2 + len(x) + len(m)", 4 + 2 + 3 + 2),
        ("x[:1] * 2", 6),
        ("sum(has(x)) + sum(x or 1)", 3 + 3),
        ("atan2(x[0], x[0]) * 4 / pi + sign(-x[0]) + floor(x[0] / 2)", 1 - 1 + 1),
        ("x[0] in [1, 3]", 1),
    ],
)
def test_arrays(formula, wanted):
    assert paid(formula, x=[[3, 4, 12]], m=[[[1, 2, 2], [0, 0, 0]]]) == pytest.approx([wanted])


def test_a_number_for_each_step_is_not_taken_for_an_array_of_as_many_elements():
    assert paid("sum(x * gain)", x=[[1, 2], [3, 4]], gain=[10, 100]) == [30, 700]


def test_a_family_of_columns_is_an_array_unless_a_column_has_its_name():
    assert paid("sum(x) + x_1", x_0=[1], x_1=[2]) == [5]
    assert paid("sum(x)", x_0=[1], x_1=[2], x=[7]) == [7]
    run = Run(pa.table({"info/x_1": [2], "info/x_0": [1], "gap_0": [1], "gap_2": [1], "m": [[[1, 2]]], "t": ["a"]}))
    assert (dict(run.arrays), run.texts) == ({"m": (1, 2), "info/x": (2,)}, ["t"])
    assert score(run, spec_of("x[0] - x[1]")).returns.item() == -1


def test_a_frame_may_hold_arrays_in_its_cells():
    frame = pd.DataFrame({"x": list(np.ones((2, 3))), "m": list(np.ones((2, 4, 3)))})
    assert score(Run(frame), spec_of("sum(x) + sum(sum(m))")).returns.item() == 2 * (3 + 12)


def test_a_key_of_a_recorded_dict():
    columns = {"observation/goal": [[1, 2]], "next_observation/goal": [[4, 6]]}
    assert paid("norm(next_observation.goal - observation.goal)", **columns) == [5]


def test_pi_is_a_param_or_a_column_first():
    assert paid("pi", x=[1]) == [math.pi]
    assert paid("pi", pi=[3]) == [3]
    assert paid("pi", "params.pi = 2", pi=[3]) == [2]


def test_a_blank_array_is_missing_and_an_absent_one_is_its_default():
    assert paid("1 + sum(x)", x=[[1, 2], None, [1, None]]) == [4, 0, 0]
    assert paid("1 + any(x)", x=[[1, None], [0, None]]) == [2, 0]
    assert paid("x[1] + 1", "signals.x.default = 5", y=[0]) == [6]


@pytest.mark.parametrize(
    ("formula", "wanted"),
    [
        ("cumsum(x)", [3, 4, 4, 8, 10]),
        ("cumsum(x, flag)", [3, 4, 4, 4, 6]),
        ("cummin(x)", [3, 1, 1, 1, 1]),
        ("cummin(x, flag)", [3, 1, 1, 4, 2]),
        ("cummax(x)", [3, 3, 3, 4, 4]),
        ("since(flag)", [1, 2, 3, 0, 1]),
        ("sum(since([flag, x < 2]) * [1, 10])", [11, 2, 13, 20, 31]),
    ],
)
def test_running_values(formula, wanted):
    assert paid(formula, x=[3, 1, None, 4, 2], flag=[0, 0, 0, 1, 0]) == wanted


def test_a_running_sum_owes_no_rounding_to_an_earlier_episode():
    run = Run(pd.DataFrame({"episode": ["a", "b", "b"], "x": [1e17, 0.25, 0.5]}))
    assert score(run, spec_of("cumsum(x)")).steps("b")["t"].tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("formula", "wanted"),
    [
        ("len(t)", [27, 9]),
        ("words(t)", [3, 3]),
        ('"é  #" in t', [0, 1]),
        ('"\n" not in t', [0, 1]),
        ('t in ["no", "é  # a-aa"]', [0, 1]),
        ('matches(t, "(?i)^so")', [1, 0]),
        (r'count(t, "\ba")', [2, 2]),
        (r'count(t, "^.")', [1, 1]),
        ('number(extract(t, "<answer>(.*?)</answer>")) == answer', [1, 0]),
        ('extract(t, "<answer>(.*?)</answer>") == 42', [1, 0]),
        (r'1 + has(extract(t, "\d+"))', [2, 1]),
        ("number(answer) + number(' 1e1 ')", [52, 17]),
    ],
)
def test_texts(formula, wanted):
    assert paid(formula, t=["So:\n<answer>42 </answer>!!!", "é  # a-aa"], answer=[42, 7]) == wanted


@pytest.mark.parametrize("text", ["", "1,000", "12 apples", "nan", "inf", "1_0", "0x1", "1 2"])
def test_a_text_that_spells_no_number_gives_none(text):
    assert paid("has(number(t))", t=[text]) == [0]


def test_a_column_does_not_hide_a_function():
    assert paid("words(t) + words", t=["a b"], words=[10]) == [12]


def test_no_pattern_hangs():
    assert paid('1 + matches(t, "(a+)+$") + has(extract(t, "(a*)*c"))', t=["a" * 50_000 + "b"]) == [1]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x ** 2", r"one number a step, but is an array of shape \(3,\)"),
        ("norm(m)", r"but is an array of shape \(2,\)"),
        ("[1, 2] * k", r"but is an array of shape \(2,\)"),
        ("'yes'", "but is a text"),
        ("sum(x + m[:, 0])", r"can't combine the shapes \(3,\) and \(2,\)\. Here x is an array of shape \(3,\), m is"),
        ("x[3]", r"an index doesn't fit the shape \(3,\)"),
        ("x[:, 2]", "too many indices.*within one step's value"),
        ("sum(x[5:])", "picks nothing"),
        ("y[0]", "needs an array, not a number"),
        ("x_3", "no signal 'x_3'"),
        ("words(y)", r"words\(\) needs a text, not a number"),
        ("t + 1", "'t' should (hold numbers, but data row 1 has 'a'|be a number, not 'a')"),
        ("extract(t, 'a') + 1", "needs numbers, not a text"),
        ("sum(zscore(x))", r"zscore\(\) needs one number a step"),
        ("[m, m][0][0][0]", "up to 2 dimensions"),
        ("[1, 2][2]", "doesn't fit the shape"),
        ("matches(t, '(?<=a)b')", "can't read the pattern.*RE2"),
        ("matches(t, t)", "must be a pattern in quotes"),
        ("sum(x, axis=1)", "'axis' is not allowed.*last axis"),
        ("np.sum(x)", r"Write sum\(…\)"),
        ("x[::0]", "step can't be 0"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_place_and_shape(formula, message):
    row = {"x": [1, 2, 3], "m": [[1, 2, 3], [4, 5, 6]], "y": 1, "t": "a"}
    for pay in (lambda spec: score(Run(pa.Table.from_pylist([row])), spec), lambda spec: OnlineReward(spec).pay(row)):
        with pytest.raises(RewardError, match=rf"^my\.toml, line 3, terms\.t\.formula: .*{message}"):
            pay(spec_of(formula, "params.k = 1"))


def test_lists_of_several_lengths_are_refused_only_where_they_are_read():
    run = Run(pa.table({"x": [[1, 2], [1, 2, 3]], "y": [1, 2]}))
    assert (dict(run.arrays), score(run, spec_of("y")).returns.item()) == ({}, 3)
    with pytest.raises(
        RewardError, match="'x' should have one shape, but one list has 2 elements, and data row 2 has 3"
    ):
        score(run, spec_of("sum(x)"))


@pytest.mark.parametrize(
    ("formula", "bounds"),
    [
        ("exp(-sum(x ** 2))", (0, math.exp(0))),
        ("mean(x) + x[0]", (-2, 4)),
        ("sum(abs(x))", (0, None)),
        ("cummax(x[0]) + matches(t, 'a')", (-1, 3)),
        ("atan2(x[0], x[1]) / pi", (-1, 1)),
    ],
)
def test_bounds(formula, bounds):
    assert spec_of(formula, "signals.x = { min = -1, max = 2 }").bounds == bounds


def test_an_element_outside_the_declared_range_gets_a_note():
    run = Run(pa.table({"x": [[0, 1], [1, 7]]}))
    (note,) = score(run, spec_of("sum(x)", "signals.x = { min = 0, max = 2 }")).notes
    assert "on 1 step, first at episode 0, step 1, where it is 7." in note


def test_formulas_equal_the_terms_that_a_real_hopper_logged(real):
    run = load(real / "trials/hopper/run")
    spec = Spec.parse("""
[terms]
tracking_lin_vel = { weight = 1.5, formula = "exp(-sum((commands[:2] - base_lin_vel[:2]) ** 2) / 0.25)" }
torques = { weight = -1e-5, formula = "sum(torques ** 2)" }
orientation = { weight = -1, formula = "pitch ** 2" }
dof_pos_limits = { weight = -1, formula = "sum(max(abs(dof_pos) - 0.6, 0))" }
""")
    scores, logged = score(run, spec), run.steps.to_pandas()
    paid = pd.concat([scores.steps(episode) for episode in scores.returns.index])
    for term in spec.model.terms:
        assert logged[f"rew_{term}"].any()
        assert paid[term].to_numpy() == pytest.approx(logged[f"rew_{term}"].to_numpy(), abs=1e-6), term
