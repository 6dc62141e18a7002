import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewards import RewardError, Spec
from tests.helpers import per_step

NAN = math.nan


@pytest.mark.parametrize(
    ("formula", "paid"),
    [
        ("1 + 2 * x - 6 / x", [-3, 2, 7.5]),
        ("-x ** 2", [-1, -4, -16]),
        ("x // 2 + x % 2", [1, 1, 2]),
        ("1 < x <= 2", [0, 1, 0]),
        ("x > 1 and not x == 4", [0, 1, 0]),
        ("x or 0", [1, 1, 1]),
        ("clip(x, 1.5, 3)", [1.5, 2, 3]),
        ("min(x, 3, 2.5) + max(x, 2)", [3, 4, 6.5]),
        ("where(x > 1, 10, -1)", [-1, 10, 10]),
        ("5 if x > 3 else 0", [0, 0, 5]),
        ("sqrt(x * x) + log(exp(x)) + tanh(0) + abs(-1)", [3, 5, 9]),
        ("sin(x * 1.5707963267948966) + 10 * cos(x * 1.5707963267948966)", [1, -10, 10]),  # quarter turns
        ("x - prev(x)", [0, 1, 2]),
        ("10 * first + last", [10, 0, 1]),
        ("min(1 / (x - 1), 5)", [5, 1, 1 / 3]),
        ("step", [0, 1, 2]),
    ],
)
def test_values(formula, paid):
    assert per_step(formula, x=[1, 2, 4]) == pytest.approx(paid)


def test_a_missing_value_is_not_needed_where_the_answer_is_settled():
    assert per_step("where(has(x), x, 7)", x=[1, NAN]) == [1, 7]
    assert per_step("1 + (has(x) and x > 0)", x=[1, NAN]) == [2, 1]
    assert per_step("1 + (x > 0)", x=[1, NAN]) == [2, 0]


def test_a_default_stands_in_for_an_absent_column_only():
    declared = "signals.y = { default = 3 }"
    assert per_step("y", declared, x=[1, 1]) == [3, 3]
    assert per_step("y + 1", declared, y=[1, NAN]) == [2, 0]
    assert per_step("has(y)", declared, x=[1]) == [0]


def test_any_column_can_be_given_a_usable_name():
    assert per_step("lane", 'signals.lane = { column = "info/Lane (index)" }', **{"info/Lane (index)": [2]}) == [2]


def test_the_running_zscore_includes_its_own_row():
    # After 1, 1, 4 the mean is 2 and the population std is sqrt(2). While the std is 0 the term is x itself.
    assert per_step("zscore(x)", x=[1, 1, NAN, 4]) == pytest.approx([1, 1, 0, 2 / (2**0.5 + 1e-6)])
    assert per_step("zscore(x)", x=[1e9 + 0.1] * 3) == [1e9 + 0.1] * 3


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os').system('true')", "is not allowed"),
        ("x.__class__", "is not allowed"),
        ("[x for x in y]", "is not allowed"),
        ("(lambda: 1)()", "is not allowed"),
        ("x[y]", "is not allowed"),
        ("f'{x}'", "is not allowed"),
        ("max(x, key=1)", "is not allowed"),
        ("x ^ 2", r"Use \*\* for a power"),
        ("x # and y", "'#' is not allowed"),
        ("clipp(x, 0, 1)", "Did you mean 'clip'"),
        ("clip(x, 0)", "takes 3 arguments, not 2"),
        ("weights.tt", "Did you mean 't'"),
        ("sum", "only in 'total'"),
        ("buckets.t", "only in 'total'"),
        ("x +", "can't read 'x \\+'"),
        ("1e999", "too large"),
        ("", "it is empty"),
        ("x+" * 1000 + "x", "2,001 characters; the limit is 2,000"),
        ("abs(" * 41 + "x" + ")" * 41, "nested more than 40 levels"),
        ("(" * 900 + "x" + ")" * 900, "nested more than 40 levels"),
        ("-" * 1900 + "x", "nested more than 40 levels"),
    ],
    ids=lambda text: text[:24],
)
def test_refusals_name_the_place_and_cause(formula, message):
    with pytest.raises(RewardError, match=rf"^my\.toml, line 2, terms\.t\.formula: .*{message}"):
        Spec.parse(f'[terms.t]\nformula = "{formula}"', "my.toml")


def test_a_long_sum_is_not_deep_nesting():
    assert per_step("+".join(["x"] * 900), x=[2]) == [1800]


def test_derived_signals_that_double_at_each_level_stay_small():
    chain = "\n".join(f'signals.s{n + 1}.formula = "s{n} * k + s{n} * j"' for n in range(18))
    assert per_step("s18", f"params = {{ k = 1, j = 1 }}\n{chain}", s0=[1]) == [2**18]


def test_an_endless_chain_of_derived_signals_is_refused():
    chain = "\n".join(f'signals.s{n}.formula = "s{n + 1} + 1"' for n in range(500))
    with pytest.raises(RewardError, match="nested too deeply"):
        Spec.parse(f"{chain}\n[terms.t]")


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"x1.()+-*/,<= ", "**", "not ", "max", "prev", "weights", "t", " if ", "e9"])))
def test_any_formula_is_scored_or_refused_cleanly(pieces):
    try:
        assert math.isfinite(per_step("".join(pieces), x=[2.0])[0])
    except RewardError as error:
        assert str(error).startswith("spec")
