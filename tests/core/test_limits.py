"""A spec within the stated limits is scored, bounded, audited and exported. One past them is refused."""

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, audit, score
from rewards.core.scoring import products
from rewards.io.export import export

X = [0.5, -0.25, 1.0]
RUN = Run(pd.DataFrame({"x": X, "y": [1.0, -1.0, 1.0]}))


def chain(formula, length, first="x"):
    """Signals s1 to sLENGTH, each `formula` of the one before, which is written @."""
    lines = [f"signals.s{n + 1}.formula = '{formula.replace('@', f's{n}')}'" for n in range(length)]
    return "\n".join([f"signals.s0.formula = '{first}'", *lines]) + "\n"


def repeated(function, times, value):
    for _ in range(times):
        value = function(value)
    return value


CASES = {
    "each signal thrice in the next": (
        chain("@ - @ * @ / 9", 18) + "terms.a.formula = 's18'",
        [repeated(lambda s: s - s * s / 9, 18, x) for x in X],
    ),
    "a sum of 999": ("terms.a.formula = '" + "+".join("x" * 999) + "'", [999 * x for x in X]),
    "a knob times 901 signals": ("params.k = 3\nterms.a.formula = 'k*" + "*".join("y" * 901) + "'", [3, -3, 3]),
    "the deepest total over the deepest term": (
        chain("-abs(-abs(-@))", 19)
        + "terms.a.formula = 's19'\ntotal = '"
        + "(1 not in [2," * 39
        + "sum"
        + "])" * 39
        + "'",
        [1, 1, 1],  # the term is never 1, so the innermost test holds, and each of the 38 others turns it round
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_largest_formulas_work_everywhere(case):
    text, wanted = CASES[case]
    spec = Spec.parse(text)
    assert score(RUN, spec).returns.tolist() == pytest.approx([sum(wanted)])
    low, high = spec.bounds
    assert (low is None or low <= min(wanted)) and (high is None or high >= max(wanted))
    assert all(finding.severity != "error" for finding in audit(RUN, spec))
    assert export(spec, "python", RUN).check.passed


def test_terms_past_the_budget_of_products_pay_the_same(monkeypatch):
    monkeypatch.setattr(products, "_MAX_IN_ALL", 12)
    text = "params.k = 2\n" + "".join(f"terms.a{n}.formula = '(k * x + {n}) * (k + y)'\n" for n in range(4))
    wanted = [sum((2 * x + n) * (2 + y) for x, y in zip(X, [1, -1, 1], strict=True)) for n in range(4)]
    spec = Spec.parse(text)
    assert score(RUN, spec).terms.iloc[0].tolist() == pytest.approx(wanted)
    assert len(products.plan_for(spec.program, spec.knobs).parts[-1].products) == 1


def test_each_of_many_twins_is_found_once():
    run = Run(pd.DataFrame({"x": np.random.default_rng(0).normal(size=50)}))
    spec = Spec.parse("".join(f"terms.a{n}.formula = 'x * {n + 1}'\n" for n in range(15)))
    twins = [finding.terms for finding in audit(run, spec) if finding.rule == "redundant-terms"]
    assert twins == [["a0", f"a{n}"] for n in range(1, 15)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a." * 30_000 + "a = 1", "a key has over 16 parts"),
        ("[" + "'a' . " * 10_000 + "a]", "a key has over 16 parts"),
        ("a = { " + '"\\"".' * 10_000 + "a = 1 }", "a key has over 16 parts"),
        ("a = " + "[" * 3000, "nested too deeply"),
        ("#" * 1_000_001, "up to 1,000,000 bytes"),
        ("terms.t = {}\naudit.expect = [" + "'a > b'," * 1001 + "]", "the limit is 1,000"),
        (
            chain("+".join("@" * 500), 1) + "".join(f"terms.a{n}.formula = 's1'\n" for n in range(201)),
            "100,000 operands",
        ),
    ],
    ids=["key", "header", "inline key", "lists", "bytes", "expectations", "operands"],
)
def test_past_a_limit(text, message):
    with pytest.raises(RewardError, match=message):
        Spec.parse(text)


@pytest.mark.parametrize("formula", ['x - "a"', '"a" < 1 < x', "[1, 2] in [[1, 2, 3], x]"])
def test_a_fixed_part_that_cannot_be_worked_out_is_refused_without_a_run(formula):
    with pytest.raises(RewardError, match=r"terms\.t\.formula: "):
        Spec.parse(f"terms.t.formula = '{formula}'")


@pytest.mark.parametrize("written", ['"{}"', "'{}'", '"""\n"{}"""', "'''\n'{}'''", '"\\"{}"', "'' # {}"])
def test_dots_in_a_text_or_a_comment_are_no_key(written):
    assert list(Spec.parse(f"about = {written.format('a.' * 40)}\nterms.t.formula = 'x'").model.terms) == ["t"]
