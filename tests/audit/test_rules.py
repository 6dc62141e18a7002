"""Each rule on a small run that has its fault, and on a near miss that does not."""

import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Run, Spec
from tests.audit.helpers import episodes, found, only, places, terms

NOISE = np.random.default_rng(0).gamma(2, size=(4, 60))
GOAL = 'outcome = "goal"'


def table(rows, otherwise=0, head=""):
    cells = (it.split() for it in rows.split(","))
    text = ", ".join(
        f'{{ id = "r{at}", op = "{op}", threshold = {t}, value = {v} }}' for at, (op, t, v) in enumerate(cells)
    )
    return Spec.parse(f'{head}\ntiers.t = {{ otherwise = {otherwise}, rows = [{text}] }}\nterms.a.formula = "t(x)"')


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        (table(">= 2 3, >= 1 2, >= 0 1"), []),
        (table(">= 3 0, >= 2 1, >= 1 2, >= 0 1"), []),  # a target range
        (table("== 1 5, == 2 -3, == 3 7"), []),  # categories
        (table("> 0 2, >= 0 1"), []),  # a row for exactly zero
        (table(">= 2 3, >= 1 2, >= 0 1", otherwise=9), ["non-monotone-tiers"]),
        (table(">= 2 3, >= 1 2, >= 0 1", otherwise=9, head="signals.x.min = 0"), []),
        (table("<= 0 4, <= 1 3, <= 2 3.5, <= 3 1"), ["non-monotone-tiers"]),
        (table("> 1 2, < 1 1", otherwise=1), []),
        (table("> 1 2, < 1 1"), ["tier-gap"]),
        (table(">= 1 1, >= 2 2"), ["shadowed-tier"]),
        (table(">= 0 1, == 5 2"), ["shadowed-tier"]),
    ],
)
def test_tier_tables(spec, rules):
    findings = rewards.audit(None, spec)
    assert [it.rule for it in findings] == rules
    assert all(rewards.audit(None, finding.fix.apply(spec)) == [] for finding in findings)


def test_no_order_mends_a_repeated_row():
    assert only("shadowed-tier", None, table(">= 1 1, >= 1 2")).fix is None


def test_a_sign_is_wrong_on_most_steps_and_a_locked_knob_is_left_alone():
    text = '[terms.x]\nformula = "x"\nkind = "bonus"'
    assert not found("wrong-sign", episodes({"x": [1, 1, -5, 0, 0]}), Spec.parse(text))
    run = episodes({"x": [-1, -1, 5, 0, 0]})
    assert "costs on 2 of the 3 steps" in only("wrong-sign", run, Spec.parse(text)).message
    assert only("wrong-sign", run, Spec.parse(text)).fix.knobs == {"x": -1}
    assert only("wrong-sign", run, Spec.parse(f"{text}\nlocked = true")).fix is None
    assert only("wrong-sign", run, Spec.parse(f"{text}\nmin = 0")).fix is None


def test_dead_terms_are_one_finding_without_those_switched_off():
    run = episodes({"a": [1, -1], "b": [0, 0], "c": [0, 0], "d": [0, 0], "e": [0, 0]})
    assert only("dead-term", run, terms('mute = ["e"]', a=1, b=1, c=2, d=0, e=1)).terms == ["b", "c"]


def test_a_count_that_is_never_zero():
    assert (
        "at least 0.5 on each of 6 steps"
        in only("stuck-term", episodes({"n": [1, 1, 2, 1, 3, 1]}), terms(n=-0.5)).message
    )
    for values in ([1, 0, 2, 1, 3, 1], [1] * 6, [1.1, 1.3, 2.7, 1.2, 3.9, 1.4]):
        assert not found("stuck-term", episodes({"n": values}), terms(n=-0.5))


def test_a_frozen_term_is_not_a_cap_or_an_agent_at_rest():
    frozen = [np.append(noise[:40], [noise[40]] * 20) for noise in NOISE]
    assert places(only("stuck-term", episodes({"a": frozen[0], "b": NOISE[1]}), terms(a=-1, b=1))) == [("0", 40)]
    assert not found("stuck-term", episodes({"a": frozen[0], "b": frozen[1]}), terms(a=-1, b=1))
    capped = Spec.parse('[terms.a]\nformula = "min(x, 30)"')
    assert not found("stuck-term", episodes({"x": np.arange(60)}), capped)


def test_redundant_terms_are_merged():
    run = episodes({"metres": NOISE[0], "cm": 100 * NOISE[0], "other": NOISE[1]})
    finding = only("redundant-terms", run, terms(metres=1, cm=0.02, other=1))
    assert finding.fix.knobs == {"metres": 3, "cm": 0}
    assert not found("redundant-terms", run, Spec.parse('terms.a.formula = "cm"\nterms.b.formula = "cm"'))


def test_an_outlier_is_not_a_prize_that_the_outcome_bears_out():
    def run(lucky):
        return Run(
            pd.DataFrame({"episode": range(21), "base": np.linspace(1, 2, 21), "goal": lucky, "x": np.eye(21)[5] * 30})
        )

    finding = only("outlier-term", run(np.arange(21)), terms(GOAL, base=1, x=1))
    assert "gives 30.00 to episode 5, which makes it number 1 of 21 instead of 16" in finding.message
    assert not found("outlier-term", run(np.eye(21)[5]), terms(GOAL, base=1, x=1))


def test_missing_and_unexplained(write):
    run = Run(pd.DataFrame({"track": [1, 1, 1], "torque": [-0.1, np.nan, -0.2]}))
    finding = only("missing-values", run, terms(track=1, torque=1))
    assert (finding.terms, places(finding)) == (["torque"], [("0", 1)])
    log = "reward_forward,reward_survive,reward_ctrl,reward\n1.0,1,-0.1,1.4\n0.5,1,-0.1,1.2\n0.0,1,-0.2,0.5\n"
    run = rewards.load(write("ant.csv", log))
    assert places(only("unexplained-reward", run)) == [("0", 0)]
    assert not found("unexplained-reward", run, terms(reward_forward=1))


def test_a_floor_that_flattens_over_a_quarter_of_the_steps():
    spec = terms('total = "max(floor, sum)"\nparams.floor = -1', cost=-1)
    finding = only("clipped-away", episodes({"cost": [0.5, 1.5, 0.2, 1.8, 0.1]}), spec)
    assert "flattens 40% of the steps" in finding.message
    assert finding.fix.knobs == {"floor": -2}
    assert not found("clipped-away", episodes({"cost": [0.5, 1.5, 0.2, 0.8, 0.1]}), spec)


def farm(earned, cost=0.0, goal=0):
    """One episode that earns a bonus, and three that walk to their goal."""
    honest = [{"walk": np.arange(80) < 10 * level, "goal": level} for level in (1, 2, 3)]
    return episodes(
        {"bonus": earned, "cost": cost, "goal": goal}, *({**walker, "walk": walker["walk"] * 1.0} for walker in honest)
    )


def every(period, repeats):
    return np.isin(np.arange(120), 3 + period * np.arange(repeats)) * 1.0


def test_a_loop_needs_ten_repeats_within_eight_steps_a_net_gain_and_a_poor_outcome():
    spec = terms(GOAL, bonus=1, cost=-1, walk=1)
    finding = only("farming-loop", farm(every(8, 10), cost=0.05), spec)
    assert (finding.terms, places(finding)) == (["bonus"], [("0", 3)])
    assert "pays 10 times in 80 steps, and nets 6.00" in finding.message
    assert finding.fix.knobs == {"bonus": 0.36}  # nine tenths of the 0.4 that a round costs
    for run in (farm(every(8, 9)), farm(every(9, 10)), farm(every(2, 30), cost=0.6), farm(every(2, 30), goal=9)):
        assert not any("bonus" in finding.terms for finding in found("farming-loop", run, spec))


def test_a_loop_may_be_ragged_and_every_episode_may_farm():
    rng = np.random.default_rng(0)
    run = episodes(*({"bonus": (rng.random(80) < 0.7) * 1.0, "goal": 0} for _ in range(6)))
    assert "in 6 episodes" in only("farming-loop", run, terms(GOAL, bonus=1)).message


def test_shaping_that_pays_for_approach_alone_is_a_loop_and_a_potential_is_not():
    run = episodes({"near": [0, 1, 2, 1] * 15}, {"near": np.arange(5)})
    assert found("farming-loop", run, Spec.parse('terms.a.formula = "max(0, near - prev(near))"'))
    assert found("farming-loop", run, Spec.parse('terms.a.formula = "max(-0.5, near - prev(near))"'))
    assert not found("farming-loop", run, Spec.parse('terms.a.formula = "near - prev(near)"'))


def lasting(steps, **last):
    return {"time": np.ones(steps), **{name: np.eye(steps)[-1] * amount for name, amount in last.items()}}


def test_quitting_pays_unless_the_short_episode_won():
    run = episodes(lasting(5, crash=1, goal=0), lasting(50, goal=1), lasting(50, goal=2))
    finding = only("pays-to-quit", run, terms(GOAL, time=-0.1, crash=-1))
    assert "episode 0 gets −1.50 in 5 steps, and episode 1 gets −5.00 in 50 steps" in finding.message
    assert finding.fix.knobs == {"time": -0.01}
    assert not found("pays-to-quit", run, terms(GOAL, time=-0.1, crash=-10))
    assert found("pays-to-quit", run, terms(time=-0.1, crash=-1))
    assert not found("pays-to-quit", run, terms(time=-0.1, crash=1))


def test_idling_pays_unless_lasting_is_the_goal():
    run = episodes(lasting(5, goal=1), lasting(50, goal=0), lasting(40, goal=0))
    assert "50.00 of 50.00" in only("pays-to-idle", run, terms(GOAL, time=1)).message
    assert not found("pays-to-idle", episodes(*(lasting(it, goal=it) for it in (5, 20, 50))), terms(GOAL, time=1))
    run = episodes({"pay": NOISE[0, :5], "goal": 1}, {"pay": NOISE[1], "goal": 0})
    assert "it pays to drag on" in only("pays-to-idle", run, terms(GOAL, pay=1)).message


def groups(**columns):
    count = len(next(iter(columns.values())))
    return Run(pd.DataFrame({"episode": range(count), "group": np.arange(count) // 2, **columns}))


def test_flat_groups():
    message = only("flat-groups", groups(a=[1, 1, 0, 0, 1, 0]), terms(a=1)).message
    assert "2 of 3 groups are flat (1 with all at the best reward seen and 1 with all at the worst)" in message
    assert not found("flat-groups", groups(a=[1, 0.8, 0, 1, 1, 0]), terms(a=1))


def test_a_weight_cancels_only_when_advantages_are_scaled():
    run = groups(a=[1, 0, 1, 0, 1, 0], b=[1, 1, 0, 0, 1, 0])
    assert "In 2 of the 3 groups" in only("weight-cancels", run, terms(a=1, b=1)).message
    assert not found("weight-cancels", run, terms('advantage = "none"', a=1, b=1))


def test_a_short_log_shows_a_freeze():
    moving = [1, 2, 1, 3, 2, 1, 2, 3]
    run = episodes({"a": [-0.1, -0.4, -0.2, *[-0.3] * 5], "b": moving})
    assert places(only("stuck-term", run, terms(a=3, b=1))) == [("0", 3)]
    assert not found("stuck-term", episodes({"a": [-0.1, -0.4, -0.2, -0.5, -0.1, *[-0.3] * 3]}), terms(a=3))


def test_a_few_round_costs_are_no_count_and_a_small_count_need_not_be_often_least():
    assert not found("stuck-term", episodes({"ctrl": [-0.1, -0.1, -0.2]}), terms(ctrl=1))
    assert found("stuck-term", episodes({"logged": [-0.1, -0.1, -0.2] * 20}), terms(logged=1))
    assert found("stuck-term", episodes({"n": [1, *[2, 3] * 10]}), terms(n=-1))


def test_redundant_terms_in_four_steps():
    assert found("redundant-terms", episodes({"a": [1, 2, 3, 5], "b": [2, 4, 6, 10]}), terms(a=1, b=1))


def test_a_log_whose_columns_do_not_add_up_to_its_reward(write):
    rows = "".join(f"{a:.3f},{b:.3f},{c:.3f}\n" for a, b, c, _ in NOISE.T)
    run = rewards.load(write("log.csv", f"reward_a,reward_b,reward\n{rows}"))
    assert "No set of columns adds up" in only("unexplained-reward", run).message
    assert not found("unexplained-reward", run, terms(reward_a=1))
    assert not found("unexplained-reward", rewards.load(write("signals.csv", f"a,b,reward\n{rows}")))
    assert not found("unexplained-reward", rewards.load(write("bare.csv", "reward\n1\n0\n2\n")))


@pytest.mark.parametrize("head", ["", GOAL])
def test_an_exact_cycle_counts_however_thin_its_margin_but_not_for_its_way_in_or_out(head):
    def loops(**farmer):
        run = episodes({"up": 0, "down": 0, **farmer, "goal": 0}, lasting(30, prize=1, goal=1))
        return found("farming-loop", run, terms(head, up=1, down=-1, prize=5))

    (finding,) = loops(up=[1, 0] * 15, down=[0, 0.9] * 15)
    assert "nets 1.50" in finding.message
    assert loops(up=[1, -0.9] * 15)
    assert not loops(up=[1, 0] * 15 + [1], down=[0, 1] * 15 + [0])
    assert not loops(up=[1, 1, -1, -1] * 15)
    assert not loops(up=[1, -1] * 15 + [1] * 8)


def test_with_no_outcome_pay_on_every_step_is_a_loop_if_it_replaces_the_prize():
    def loops(walked):
        run = episodes({"pay": np.ones(30)}, {**lasting(30, prize=1), "pay": (np.arange(30) < walked) * 1.0})
        return found("farming-loop", run, terms(pay=1, prize=5))

    assert [places(it) for it in loops(walked=3)] == [[("0", 0)]]
    assert not loops(walked=20)


def ranked(paid, goal, **labels):
    return Run(pd.DataFrame({"episode": range(len(paid)), "a": paid, "goal": goal, **labels}), labels=list(labels))


def test_a_rare_success_that_is_paid_most_is_aligned():
    assert not found("misaligned", ranked(range(60), np.eye(60)[59]), terms(GOAL, a=1))  # tau-b is 0.18, its most
    assert found("misaligned", ranked(range(60), np.eye(60)[30]), terms(GOAL, a=1))


def test_equal_returns_do_not_follow_an_outcome_that_differs():
    assert "All 3 episodes get the same" in only("misaligned", ranked([1] * 3, range(3)), terms(GOAL, a=1)).message
    assert not found("misaligned", ranked([1] * 3, [2] * 3), terms(GOAL, a=1))


def test_a_slightly_better_outcome_is_not_clearly_better():
    for best, count in ((4.01, 0), (6, 1)):
        run = ranked([1, 2, 3, 5, 4], [1, 2, 3, 4, best], policy=list("klmno"))
        assert len(found("misaligned", run, terms(GOAL, a=1))) == count


def test_a_term_that_runs_against_the_outcome_is_named():
    assert "“A” runs the opposite way" in only("misaligned", ranked(range(5), range(5)), terms(GOAL, a=-1)).message
