import math

import pytest

from rewards import RewardError, Spec, score
from rewards.core.formula.tiers import first_match, staircase
from rewards.core.run.reduction import Block
from tests.helpers import run_of

NAN = math.nan
TWO_TERMS = '[terms.a]\nformula = "x"\n[terms.b]\nweight = -1\nformula = "y"\n'


def test_potential_shaping_from_both_ends_of_a_transition():
    spec = Spec.parse('discount = 0.9\n[terms.shaping]\nformula = "discount * after - before"')
    scores = score(run_of(before=[-3, -2, -1], after=[-2, -1, 0]), spec)
    assert scores.steps("0")["shaping"].tolist() == pytest.approx([1.2, 1.1, 1.0])
    assert scores.returns.tolist() == pytest.approx([3])


def test_potential_shaping_with_prev():
    spec = Spec.parse('discount = 0.9\n[terms.shaping]\nformula = "discount * phi - prev(phi)"\nwhen = "not first"')
    assert score(run_of(phi=[-3, -2, -1, 0]), spec).steps("0")["shaping"].tolist() == pytest.approx([0, 1.2, 1.1, 1])


def test_a_closed_loop_earns_nothing_from_a_potential_but_pays_a_one_sided_bonus():
    spec = Spec.parse('terms.potential.formula = "phi - prev(phi)"\nterms.approach.formula = "phi > prev(phi)"')
    assert score(run_of(phi=[-2, -1, -2]), spec).terms.iloc[0].to_dict() == {"potential": 0, "approach": 1}


def test_steps_are_ordered_within_each_episode_and_agent():
    run = run_of(episode=[7, 7, 7, 7, 2], agent=list("pqpqp"), step=[1, 0, 0, 1, 0], x=[5, 10, 1, 30, 9])
    returns = score(run, Spec.parse('terms.t.formula = "x - prev(x)"')).returns
    assert list(returns.items()) == [(("7", "p"), 4), (("7", "q"), 20), (("2", "p"), 0)]


def test_total_appears_as_an_adjustment_and_the_discount_comes_last():
    spec = Spec.parse(f'discount = 0.5\ntotal = "max(-1, sum)"\n{TWO_TERMS}')
    scores = score(run_of(x=[1, 1], y=[0, 6], reward=[1, -1]), spec)
    assert scores.buckets.iloc[0].to_dict() == {"a": 1.5, "b": -3, "adjustment": 2}
    assert scores.returns.tolist() == scores.logged.tolist() == [0.5]


def test_muting_comes_before_total_and_leaves_weights_alone():
    spec = Spec.parse(f'total = "sum * 2 + weights.b"\n{TWO_TERMS}')
    assert score(run_of(x=[3], y=[5]), spec, mute=["b"]).buckets.iloc[0].to_dict() == {"a": 3, "b": 0, "adjustment": 2}


def test_missing_values_count_as_zero_and_are_reported_by_term_and_first_place():
    spec = Spec.parse('terms.track.formula = "track"\nterms.torque.formula = "torque"')
    scores = score(run_of(track=[1, 1, 1], torque=[-0.1, NAN, -0.2]), spec)
    assert scores.returns.tolist() == pytest.approx([2.7])
    assert scores.notes == [
        "The term 'torque' is missing or not finite on 1 step, first at episode 0, step 1. It counts as 0 there."
    ]


def test_a_gap_is_reported_in_when_but_not_on_an_inactive_row():
    spec = Spec.parse('[terms.t]\nformula = "x"\nwhen = "on"')
    assert score(run_of(x=[1, NAN], on=[1, 0]), spec).notes == []
    assert "first at episode 0, step 1" in score(run_of(x=[1, 1], on=[1, NAN]), spec).notes[0]


def test_a_knob_at_a_pole_is_reported():
    spec = Spec.parse('params.floor = 1\nterms.t.formula = "x / (1 - floor)"')
    scores = score(run_of(x=[1, 2]), spec)
    assert scores.returns.tolist() == [0]
    assert "on 2 steps" in scores.notes[0]


def test_unknown_and_unusable_signals():
    spec = Spec.parse('params.limit = 1\n[terms.t]\nformula = "sped"', "my.toml")
    with pytest.raises(
        RewardError, match=r"my.toml, line 3, terms.t.formula: .*no signal 'sped'. Did you mean 'speed'"
    ):
        score(run_of(speed=[1]), spec)
    with pytest.raises(RewardError, match="'sped' should hold numbers, but data row 2 has 'fast'"):
        score(run_of(sped=["1", "fast"]), spec)


def test_overflow_is_an_error_and_not_an_infinite_return():
    with pytest.raises(RewardError, match="the term 'b' is too large"):
        score(run_of(x=[1, 1], y=[1e308, 1e308]), Spec.parse(TWO_TERMS))


def test_the_outcome_is_a_last_value_and_its_absence_only_a_note():
    spec = Spec.parse(f'outcome = "profit"\n{TWO_TERMS}')
    assert score(run_of(episode=[0, 0, 1], x=0, y=0, profit=[1, 5, 2]), spec).outcome.tolist() == [5, 2]
    assert "no signal 'profit'" in score(run_of(x=[0], y=[0]), spec).notes[0]


SPLIT = """
params = { floor = 0.5, share = 0.1, scale = 2, cap = 3 }
tiers.g.rows = [{ id = "r", op = ">", threshold = 1, value = 2 }]
terms.ramp.formula = "max(0, x - floor) / (1 - floor)"
terms.team.formula = "(1 - share) * x + share * weights.ramp * y"
terms.scaled.formula = "x / scale"
terms.capped.formula = "min(y, cap)"
terms.tiered.formula = "g(x) * y"
"""


def test_which_knobs_are_live():
    plan = score(run_of(x=[1], y=[1]), Spec.parse(SPLIT)).plan
    assert plan.fixed_knobs == {"floor", "scale", "cap", "g.r.threshold", "discount"}
    assert "ramp" not in score(run_of(x=[1], y=[1]), Spec.parse(f'total = "sum * y"{SPLIT}')).plan.fixed_knobs
    assert "ramp" in score(run_of(x=[1], y=[1]), Spec.parse(f'total = "max(0, sum)"{SPLIT}')).plan.fixed_knobs


def test_only_the_terms_that_name_a_moved_threshold_go_back_to_the_steps(monkeypatch):
    run, spec = run_of(x=[1, 2], y=[4, 5]), Spec.parse(SPLIT)
    score(run, spec)
    passes, reduce = [], Block.reduce
    monkeypatch.setattr(Block, "reduce", lambda *args: passes.append(args[1]) or reduce(*args))
    moved = spec.set({"ramp": 3, "share": 0.5, "scale": 4, "g.r.value": 1})
    assert score(run, moved).terms.iloc[0].tolist() == [12, 15, 0.75, 6, 5]
    assert passes == []
    assert score(run, moved.set({"cap": 4.5})).terms["capped"].tolist() == [8.5]
    assert len(passes) == 1
    assert all("cap" in query.root.knobs for query in passes[0])


@pytest.mark.parametrize(
    ("op", "matches"),
    [(">=", [0, 1, 1, 1]), (">", [0, 0, 0, 1]), ("<=", [1, 1, 1, 0]), ("<", [1, 0, 0, 0]), ("==", [0, 1, 1, 0])],
)
def test_tier_edges_are_equal_within_a_billionth(op, matches):
    assert [1 - first_match(1 + nudge, [op], [1]) for nudge in (-1e-8, -1e-10, 1e-10, 1e-8)] == matches


def test_the_staircase_shows_shadowed_rows_and_gaps_at_an_edge():
    stairs = staircase(["<", ">", ">="], [500, 500, 900])
    assert [(it.low, it.high, it.row) for it in stairs] == [(-math.inf, 500, 0), (500, 500, 3), (500, math.inf, 1)]
