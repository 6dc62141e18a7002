import math

import pandas as pd
import pytest

from rewards import Run, Spec, score
from rewards.analysis.changes import Change, changes
from rewards.analysis.explain import explain
from rewards.analysis.fairness import clusters_of
from rewards.analysis.names import knob_labels
from rewards.analysis.ranking import alignment, ranks
from rewards.analysis.shares import shares
from rewards.analysis.tier_usage import tier_usage
from rewards.core.spec.program import row_knob
from tests.helpers import run_of


def plain(*names):
    return Spec.parse("\n".join(f'terms.{name}.formula = "{name}"' for name in names))


def test_alignment_is_kendalls_tau_b():
    assert alignment([10, 5, 7, 1], [4, 3, 2, 1]) == pytest.approx(0.6667, abs=1e-4)
    assert alignment([10, 5, 5, 7], [4, 3, 2, 1]) == pytest.approx(0.1826, abs=1e-4)
    assert alignment([10, 5, 5 + 1e-12, 7, 99], [4, 3, 2, 1, math.nan]) == pytest.approx(0.1826, abs=1e-4)
    assert alignment([1, 1, 1], [1, 2, 3]) is None
    assert alignment([1], [math.nan]) is None


def test_near_equal_returns_share_a_rank():
    assert ranks([0.3, 5, 0.1 + 0.2, -1]).tolist() == [2, 1, 2, 4]


def test_the_smallest_sufficient_explanation():
    found = explain(dict(zip("abcde", (5, 3, 1, -6, -0.5), strict=True)))
    assert (found.lead, found.reasons, found.against) == (2.5, ["a", "b"], ["d"])
    assert explain({"a": 2, "b": 1}).reasons == ["a"]


def test_share_of_absolute_reward():
    run = run_of(track=[0.5, 0.4, 0.6], joint_acc=[-3, -3.5, -2.5], torque=[-0.1] * 3)
    table = shares(score(run, plain("track", "joint_acc", "torque")))
    assert table.loc["joint_acc", "absolute"] == pytest.approx(9 / 10.8)
    assert table["variance"].isna().all()


def test_a_term_that_cancels_over_an_episode_still_has_a_share():
    table = shares(score(run_of(a=[1, -1, 0], b=[1, 1, 0]), plain("a", "b").set({"b": 3})))
    assert table["absolute"].tolist() == [0.25, 0.75]
    assert table["fired"].tolist() == [2, 2]


def test_share_of_variance():
    run = run_of(episode=range(4), close=[0.30, 0.32, 0.28, 0.30], other=[0.7, 0.7, 0.9, 0.9])
    assert shares(score(run, plain("close", "other")))["variance"].tolist() == pytest.approx([-0.098, 1.098], abs=1e-3)


def test_tier_counts_take_each_active_step_once():
    spec = Spec.parse("""
        tiers.g.rows = [{ id = "up", op = ">", threshold = 0, value = 1 }]
        terms.a = { formula = "g(x)", when = "on" }
        terms.b = { formula = "2 * g(x)", when = "on" }""")
    usage = tier_usage(run_of(x=[1, 2, -1, 9, math.nan], on=[1, 1, 1, 0, 1]), spec, "g")
    assert (usage.inputs.tolist(), usage.counts.tolist()) == ([-1, 1, 2], [2, 1])


def test_changes_in_words():
    old = Spec.load("trading")
    assert changes(old, old) == []
    rows = old.rows("pnl_tier")
    new = old.with_rows("pnl_tier", [rows[1], rows[0], *rows[2:-1]]).set({"entry": -0.5}).mute(["risk"])
    assert changes(old, new) == [
        Change("Entry", "0.02", "−0.5"),
        Change("Bucket: Risk", "on", "muted"),
        Change("Reward per closed trade, row < 0", "pays −0.2", "none"),
        Change("Reward per closed trade, order of rows", "≥ 2, ≥ 1", "≥ 1, ≥ 2"),
    ]
    assert Change("Drawdown: formula", "worst_drawdown", "drawdown") in changes(old, Spec.load("trading-as-written"))


def test_changes_come_in_the_specs_order():
    def spec(rows):
        tables = (
            f"params.p{letter} = 1\ntiers.t{letter}.rows = [{rows.format(at)}]" for at, letter in enumerate("abcdef")
        )
        return Spec.parse("\n".join(['terms.x.formula = "x"', *tables]))

    empty, filled = spec(""), spec('{{ id = "r", op = ">", threshold = {}, value = 1 }}')
    added = [change.what for change in changes(plain("x"), empty)]
    assert added == ["Pa", "Pb", "Pc", "Pd", "Pe", "Pf", "Ta", "Tb", "Tc", "Td", "Te", "Tf"]
    filled_in = [change.what for change in changes(empty, filled)]
    assert filled_in == [f"T{letter}, row > {at}" for at, letter in enumerate("abcdef")]


def test_a_tier_slider_is_named_by_table_and_row_wherever_it_stands():
    rows = ", ".join(f'{{ id = "r{at}", op = ">", threshold = {at}, value = 1 }}' for at in (5, 2))
    spec = Spec.parse(f'tiers.grade.rows = [{rows}]\nterms.g.formula = "grade(x)"')
    knob = row_knob("grade", "r2", "threshold")
    assert knob_labels(spec)[knob] == knob_labels(spec.set({knob: 3}))[knob] == "Grade, row 2: threshold"


def test_the_agents_of_an_episode_are_one_cluster_even_where_its_group_is_blank():
    steps = pd.DataFrame({"episode": list("aabbccdd"), "agent": list("xy") * 4, "group": [*"gggg", *[None] * 4]})
    assert pd.factorize(clusters_of(Run(steps)))[0].tolist() == [0, 0, 0, 0, 1, 1, 2, 2]
    assert clusters_of(Run(steps.drop(columns="group"))).tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
