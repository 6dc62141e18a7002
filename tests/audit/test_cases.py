"""Faults from public reports, each as a small input with the right answer."""

import pandas as pd
import pytest

import rewards
from rewards import Run, Spec, score
from tests.audit.helpers import episodes, found, only, places, terms


def test_a_gated_reward_divided_by_a_negative_threshold():
    run = Run(pd.DataFrame({"episode": range(4), "grade": [0.5, 0.7, 0.9, 1.0]}))
    spec = Spec.parse('outcome = "grade"\n[terms.reasoning]\nformula = "where(grade > 0.6, (grade - 1) / -0.4, -1)"')
    assert score(run, spec).returns.tolist() == pytest.approx([-1, 0.75, 0.25, 0])
    finding = only("misaligned", run, spec)
    assert "At 0.6 the return jumps from −1.00 to 0.75, and above that their alignment is −1" in finding.message
    assert "the best policy barely passes" in finding.message
    assert finding.evidence[0].episode == "1"


def test_the_same_gate_in_logged_totals():
    run = Run(pd.DataFrame({"episode": range(4), "grade": [0.5, 0.7, 0.9, 1.0], "paid": [-1, 0.75, 0.25, 0]}))
    message = only("misaligned", run, terms('outcome = "grade"', paid=1)).message
    assert "At about 0.6 the return jumps from −1.00 to 0.75, and above that their alignment is −1" in message


def test_fees_that_raise_profit():
    run = Run(pd.DataFrame({"episode": range(3), "fee": [0, 0.001, 0.005]}))
    logged, right = (
        Spec.parse(f'[terms.fees]\nkind = "penalty"\nformula = "{formula} - 1"')
        for formula in ("(1 + fee) / (1 - fee)", "(1 - fee) / (1 + fee)")
    )
    finding = only("wrong-sign", run, logged)
    assert (finding.severity, finding.terms, places(finding)) == ("error", ["fees"], [("2", 0), ("1", 0)])
    assert "it pays on all 2 steps where it is not zero" in finding.message
    assert score(run, right).returns.tolist() == pytest.approx([0, -0.001998, -0.009950], abs=1e-6)
    assert rewards.audit(run, right) == []


FORCES = Run(pd.DataFrame({"force": [499, 500, 501, 950]}))


def test_a_gap_between_two_strict_tiers():
    spec = Spec.parse("""
    [tiers.over]
    otherwise = 400
    rows = [{ id = "under", op = "<", threshold = 500, value = 0 }, { id = "capped", op = ">", threshold = 900, value = 400 },
            { id = "over", op = ">", threshold = 500, value = 1 }]
    [terms.impact]
    formula = "over(force)"
    """)  # noqa: E501
    assert score(FORCES, spec).steps("0")["impact"].tolist() == [0, 400, 1, 400]
    finding = only("tier-gap", FORCES, spec)
    assert places(finding) == [("0", 1)]
    assert "exactly 500 falls between two rows and gets 400, against 0 just below it and 1" in finding.message
    assert score(FORCES, finding.fix.apply(spec)).steps("0")["impact"].tolist() == [0, 0, 1, 400]


def test_the_same_gap_in_a_formula():
    text = '[terms.impact]\nformula = "clip(where(force < 500, 0, where(force > 500, force - 500, force)), 0, 400)"'
    assert score(FORCES, Spec.parse(text)).steps("0")["impact"].tolist() == [0, 400, 1, 400]
    assert places(only("tier-gap", FORCES, Spec.parse(text))) == [("0", 1)]
    mended = Spec.parse(text.replace("force < 500", "force <= 500"))
    assert score(FORCES, mended).steps("0")["impact"].tolist() == [0, 0, 1, 400]
    assert not found("tier-gap", FORCES, mended)
    assert not found("tier-gap", None, Spec.parse('[terms.sign]\nformula = "(x > 0) - (x < 0)"'))


def test_a_term_that_is_always_zero():
    run = episodes({"velocity": [0, 1, 3, 2], "previous": [0, 1, 3, 2]})
    text = '[terms.smooth_penalty]\nweight = -1\nformula = "abs(velocity - previous)"'
    finding = only("dead-term", run, Spec.parse(text))
    assert finding.terms == ["smooth_penalty"]
    assert "its slider does nothing" in finding.message
    mended = Spec.parse(text.replace("previous", "prev(velocity)"))
    assert score(run, mended).steps("0")["smooth_penalty"].tolist() == [0, -1, -2, -1]
    assert not found("dead-term", run, mended)


def test_one_penalty_that_swamps_the_rest(write):
    log = "track,joint_acc,torque,reward\n0.5,-3.0,-0.1,-2.6\n0.4,-3.5,-0.1,-3.2\n0.6,-2.5,-0.1,-2.0\n"
    run = episodes({"track": [0.5, 0.4, 0.6], "joint_acc": [-3, -3.5, -2.5], "torque": [-0.1] * 3})
    (finding,) = rewards.audit(run, terms(track=1, joint_acc=1, torque=1))
    assert (finding.rule, finding.terms, places(finding)) == ("dominant-term", ["joint_acc"], [("0", 1)])
    assert "83.3% of the absolute reward (9.00 of 10.80)" in finding.message
    assert "Every step is negative, so ending early pays." in finding.message
    assert only("dominant-term", rewards.load(write("log.csv", log))).terms == ["joint_acc"]


def test_positive_reward_and_money_lost():
    run = episodes(
        {"gain": [0.6] * 3, "fees": [1.003] * 3, "equity": [0.99599, 0.99200, 0.98802]},
        {"gain": [1.5], "fees": [1.0075], "equity": [1.0049]},
    )
    spec = terms('outcome = "equity"', gain=1)
    assert score(run, spec).returns.tolist() == pytest.approx([1.8, 1.5])
    finding = only("misaligned", run, spec)
    assert "alignment is −1 over 2 episodes" in finding.message
    assert "a cost is probably missing. It is worse with more 'fees', which no term reads." in finding.message
    assert finding.fix is None
    assert not any("whatever the agent does" in finding.message for finding in rewards.audit(run, spec))
    assert not found("misaligned", run, terms('outcome = "equity"', gain=1, fees=-1))
