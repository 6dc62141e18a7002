"""Advantages. The values follow from TRL's formulas, worked by hand."""

import math

import pytest

from rewards import Spec, load, score
from rewards.analysis import group_health
from tests.helpers import run_of

NAN = math.nan
GOLDEN = {"group": [1] * 4 + [2] * 4, "a": [1, 0, 0, 0, 1, 1, 1, 1], "b": [1, 1, 0, 1, 0, 1, 1, 1]}


def grouped(rule, weights=(1, 1), **columns):
    terms = "".join(
        f'terms.{it} = {{ formula = "{it}", weight = {w} }}\n' for it, w in zip("ab", weights, strict=False)
    )
    return score(run_of(episode=range(len(columns["a"])), **columns), Spec.parse(f'advantage = "{rule}"\n{terms}'))


@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        ("group", [1.3905, -0.1986, -0.9932, -0.1986, -1.4994, 0.4998, 0.4998, 0.4998]),
        ("batch", [1.4639, -0.2091, -1.0457, -0.2091, -0.6274, 0.2091, 0.2091, 0.2091]),
        ("none", [0.875, -0.125, -0.625, -0.125, -0.375, 0.125, 0.125, 0.125]),
        ("gdpo", [1.9740, -0.2820, -1.4100, -0.2820, -0.8460, 0.2820, 0.2820, 0.2820]),
        ("rloo", [7 / 6, -1 / 6, -5 / 6, -1 / 6, -1 / 2, 1 / 6, 1 / 6, 1 / 6]),
        ("rloo-batch", [1.9740, -0.2820, -1.4100, -0.2820, -0.8460, 0.2820, 0.2820, 0.2820]),  # over √(88 / 252)
    ],
)
def test_each_rule(rule, wanted):
    assert grouped(rule, (1, 0.5), **GOLDEN).advantages.tolist() == pytest.approx(wanted, abs=1e-4)


def test_an_unscorable_completion_is_left_out_and_not_counted_as_zero(write, scored):
    result = scored(write("log.csv", "group,reward\nq,1.0\nq,0.5\nq,None\nq,1.0\n"))
    assert [it["advantage"] for it in result["episodes"]] == pytest.approx([0.5772, -1.1543, 0, 0.5772], abs=1e-4)
    assert "left out of its group" in result["notes"][-1]


@pytest.mark.parametrize("rule", ["none", "group", "batch", "gdpo", "rloo", "rloo-batch"])
def test_a_row_with_every_term_missing_changes_nothing_for_the_rest(rule):
    more = {name: [*values, 1 if name == "group" else NAN] for name, values in GOLDEN.items()}
    assert grouped(rule, **more).advantages.tolist() == pytest.approx([*grouped(rule, **GOLDEN).advantages, 0])


def test_one_missing_term_is_zero_in_a_sum_and_skipped_by_gdpo():
    columns = {"group": [1] * 3, "a": [1, 1, 1], "b": [1, 3, NAN]}
    assert grouped("none", **columns).advantages.tolist() == pytest.approx([-1 / 3, 5 / 3, -4 / 3])
    assert grouped("gdpo", **columns).advantages.tolist() == pytest.approx([-1, 1, 0], abs=1e-3)


def test_flat_groups_give_zero_and_are_counted():
    scores = grouped("group", [1], group=list("AABBCC"), a=[1, 1, 0, 0, 1, 0])
    assert scores.advantages.tolist() == pytest.approx([0, 0, 0, 0, 0.707, -0.707], abs=1e-3)
    table = group_health.spreads(scores, scores.grouped)
    assert table[["state", "mean"]].to_numpy().tolist() == [["flat", 1], ["flat", 0], ["", 0.5]]


def test_a_narrow_group_is_nearly_flat():
    scores = grouped("none", [1], group=list("AABBCC"), a=[0, 1, 0, 1.2, 0.418, 0.538])
    assert group_health.spreads(scores, scores.grouped)["state"].tolist() == ["", "", "nearly flat"]


def test_advantages_do_not_explode():
    assert grouped("group", [1], group=[1] * 4, a=[1, 0, 0, 0]).advantages.tolist() == pytest.approx(
        [1.4997, *[-0.4999] * 3], abs=1e-4
    )
    assert grouped("group", [1], group=[1, 1, 1, 2], a=[0.3, 0.1 + 0.2, 0.3, 7]).advantages.tolist() == [0, 0, 0, 0]


def test_equal_weights_can_have_unequal_influence():
    columns = {"group": [1] * 4, "a": [0.30, 0.32, 0.28, 0.30], "b": [0.7, 0.7, 0.9, 0.9]}
    scores = grouped("group", **columns)
    assert group_health.influence(scores, scores.grouped).tolist() == pytest.approx([-0.098, 1.098], abs=1e-3)
    assert scores.advantages.tolist() == pytest.approx([-0.9555, -0.7644, 0.7644, 0.9555], abs=1e-4)
    assert grouped("gdpo", **columns).advantages.tolist() == pytest.approx([-1.1343, 0.4615, -0.4615, 1.1343], abs=1e-4)


def test_weights_that_cancel_are_named():
    def said(rule, **columns):
        scores = grouped(rule, **columns)
        return group_health.cancellations(scores, scores.grouped)

    assert said("group", **GOLDEN) == {"b": "Its size cancels in 1 of 2 groups, where no other term varies."}
    assert said("none", **GOLDEN) == {}
    second = said("batch", **{name: values[4:] for name, values in GOLDEN.items()})
    assert second["a"].startswith("Its weight can't matter") and second["b"].startswith("Only its sign matters")


def test_sign_changes_come_largest_first():
    before, after = (grouped("none", weights, **GOLDEN).grouped for weights in ((1, 0.5), (1, -1)))
    assert group_health.sign_changes(before, after).tolist() == [2, 4, 5, 6, 7]


def test_no_group_no_advantage(write):
    assert score(load("trading")).advantages is None
    assert score(load(write("log.csv", "group,reward\na,1\na,3\n,5\n"))).advantages.isna().tolist() == [
        False,
        False,
        True,
    ]


def test_under_batch_a_term_that_differs_between_groups_rescales_and_nothing_cancels():
    columns = {"group": [1, 1, 2, 2], "a": [0, 1, 0, 1], "b": [0, 0, 1, 1]}
    # Returns 0 1 1 2, then 0 1 3 4, then 0 3 1 4: the stds are sqrt(2/3), sqrt(10/3) and sqrt(10/3).
    for weights, wanted in [((1, 1), 0.5 / 0.8165), ((1, 3), 0.5 / 1.8257), ((3, 1), 1.5 / 1.8257)]:
        scores = grouped("batch", weights, **columns)
        assert scores.advantages.iloc[1] == pytest.approx(wanted, abs=1e-3)
        said = group_health.cancellations(scores, scores.grouped)
        assert list(said) == ["b"] and said["b"].startswith("Its weight only rescales")
    # With a batch for each group, the returns are 0 1 and 3 4, each with a std of sqrt(1/2).
    apart = grouped("batch", (1, 3), **columns, batch=[1, 1, 2, 2])
    assert apart.advantages.tolist() == pytest.approx([-0.707, 0.707] * 2, abs=1e-3)
    said = group_health.cancellations(apart, apart.grouped)
    assert said["a"].startswith("Only its sign matters") and said["b"].startswith("Its weight can't matter")


def test_no_weight_is_said_to_cancel_under_a_total():
    spec = Spec.parse('advantage = "none"\ntotal = "min(sum, 2)"\nterms.a.formula = "a"\nterms.b.formula = "b"')
    run = run_of(episode=[0, 1], group=[1, 1], a=[0, 1], b=[1, 1])
    assert score(run, spec).advantages.tolist() == [-0.5, 0.5]
    assert score(run, spec.set({"b": 2})).advantages.tolist() == [0, 0]
    assert group_health.cancellations(score(run, spec), score(run, spec).grouped) == {}


@pytest.mark.parametrize("rule", ["none", "group", "batch", "gdpo"])
def test_a_run_with_nothing_to_score_has_no_advantage(rule):
    run = run_of(episode=[0, 1], group=["a", "a"], x=[NAN, NAN])
    spec = Spec.parse(f'advantage = "{rule}"\n[terms.t]\nformula = "x"')
    assert score(run, spec).advantages.tolist() == [0, 0]
