"""A finding claims only what its evidence shows, whatever the reward's scale."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rewards
from benchmarks.audit import hungry
from benchmarks.audit.cases import sound_case
from benchmarks.audit.faults import FAULTS
from benchmarks.hungry_world import WORLDS
from rewards import Run, Spec, score
from rewards.analysis.audit import remarks
from rewards.analysis.audit.engine import verdicts
from rewards.analysis.audit.subject import Subject
from rewards.core.run.columns import HUNTED_KEY
from tests.audit.helpers import episodes, found, only, places, terms

GOAL = 'outcome = "goal"'


def rules(run, spec=None):
    return [verdict.rule.id for verdict in verdicts(Subject(run, spec or run.spec))]


def times(spec, factor):
    return spec.set({name: spec.knobs[name] * factor for name in spec.model.terms})


def claims(run, spec):
    return [(it.rule.id, list(it.flaw.terms), it.flaw.about) for it in verdicts(Subject(run, spec))]


def test_scaling_all_weights_changes_no_finding():
    rng = np.random.default_rng(0)
    cases = {domain: sound_case(domain, 7) for domain in ("trading", "text")}
    seen = set()
    for fault in FAULTS:
        domains = [domain for domain in cases if domain in fault.domains]
        if not domains or fault.rule in ("clipped-away", "unexplained-reward"):  # a fixed floor or log has a scale
            continue
        case = fault.plant(cases[domains[0]], rng)
        expected = claims(case.run, case.spec)
        seen |= {rule for rule, _, _ in expected}
        least = -1 if domains[0] == "text" else -6  # an advantage's epsilon has a scale too
        for factor in (10 ** rng.uniform(least, least + 1), 10 ** rng.uniform(7, 10)):
            assert claims(case.run, times(case.spec, factor)) == expected, (fault.plant.__name__, factor)
    assert len(seen) >= 15


@pytest.mark.parametrize("factor", [1e-9, 1, 1e12])
def test_a_floor_that_moves_with_the_weights_flattens_at_any_scale(factor):
    spec = terms('total = "max(weights.cost, sum)"', cost=-factor)
    assert "flattens 40%" in only("clipped-away", episodes({"cost": [0.5, 1.5, 0.2, 1.8, 0.1]}), spec).message


def test_experts_rewards_that_are_valid_are_left_alone(real):
    table = pd.read_csv(real / "hungry/rewards.csv")
    flagged = np.array([bool(it) for it in hungry.fired(table, hungry.Play(7, (0.2, 0.6), 6))])
    assert flagged[table["valid"]].mean() <= 0.05
    assert flagged[~table["valid"]].any()


@pytest.mark.parametrize(("layout", "best"), [("hard", 46.9), ("easy", 105.7)])
def test_the_intended_policy_is_fed_as_the_study_says(layout, best):
    world = WORLDS[layout]
    fed = world.outcome(world.intended_policy())
    assert fed == pytest.approx(best, abs=1)


def test_potential_shaping_is_no_loop_as_a_formula_or_as_a_logged_column(real):
    run, spec = rewards.load(real / "trials/mountain_car/run"), Spec.load(real / "trials/mountain_car/potential.toml")
    assert rules(run, spec) == []
    assert rules(run, spec.set({"discount": 0.99})) == []
    table = run.steps.to_pandas()[["episode", "vel", "success"]]
    table["shaping"] = (100 * table["vel"].abs()).groupby(table["episode"]).diff().fillna(0)
    assert not found("farming-loop", Run(table), terms('outcome = "success"', shaping=1, success=100))


def test_a_discounted_potential_pays_a_little_for_pacing_and_is_still_no_loop():
    run = episodes({"far": [9, 8] * 20, "goal": 0}, {"far": [3, 2, 1, 0], "goal": 1})
    text = f'{GOAL}\ndiscount = 0.9\nterms.a.formula = "0 if first else prev(far) - discount * far"'
    assert not found("farming-loop", run, Spec.parse(text))
    assert found("farming-loop", run, Spec.parse(text.replace("discount * far", "discount * far + 0.05")))


def test_pay_for_the_outcome_itself_is_no_loop():
    eaten = np.array([1.0, 0] * 20)
    for goal in (eaten.cumsum(), 3 * eaten.cumsum() + 7, eaten.sum()):
        run = episodes(*[{"eaten": eaten, "goal": goal}] * 3)
        assert rules(run, terms(GOAL, eaten=2)) == []
    assert rules(episodes(*[{"eaten": eaten, "goal": 0}] * 3), terms(GOAL, eaten=2)) == ["farming-loop"]


def test_ragged_pay_that_loses_to_honest_work_is_no_loop():
    rng = np.random.default_rng(0)
    idlers = [{"rest": (rng.random(80) < 0.7) * 1.0, "goal": 0} for _ in range(3)]
    run = episodes(*idlers, *[{"work": np.repeat([1, 0], 40), "goal": 1}] * 3)
    assert not found("farming-loop", run, terms(GOAL, rest=0.2, work=1))  # about 11 against 40
    assert only("farming-loop", run, terms(GOAL, rest=1, work=1)).terms == ["rest"]  # about 56 against 40


def test_a_gain_that_is_sold_in_slices_is_farmed_though_the_best_episodes_do_it():
    def run(slices):
        gains = np.tile([0] * 16 + slices, 3)
        return episodes(*({"sold": gains > 0, "goal": size * gains.cumsum()} for size in (1, 2, 3)))

    finding = only("farming-loop", run([8, 3, 2, 1]), terms(GOAL, sold=1))
    assert "27 repeats bring only 25% as much “Goal” for their pay as the first slice, and are 75%" in finding.message
    assert places(finding)[0] == ("0", 17)
    assert not found("farming-loop", run([8, 7, 9, 6]), terms(GOAL, sold=1))


@pytest.mark.parametrize(("domain", "term"), [("trading", "trim"), ("grid", "create")])
def test_the_farmers_that_ppo_learns_are_flagged(domain, term):
    """The files hold the first episodes of seed 0 in the two loophole studies of benchmarks/training."""
    run = Run(pd.read_parquet(Path(__file__).parent / f"files/trained_{domain}.parquet"), labels=["policy"])
    flaws = [it.flaw for it in verdicts(Subject(run, Spec.load(domain))) if it.rule.id == "farming-loop"]
    assert any(term in flaw.terms and "(Trained)" in flaw.message for flaw in flaws)


def test_highways_parts_and_findings_are_the_same_at_ten_times_the_weights(real):
    run = rewards.load(real / "trials/highway/run")
    larger = times(run.spec, 10)
    pd.testing.assert_frame_equal(score(run, larger).terms, score(run).terms)
    assert score(run).terms["adjustment"].mean() == pytest.approx(8.09, abs=0.005)
    assert rewards.audit(run, larger) == rewards.audit(run)
    assert rules(run) == ["pays-to-idle"]


@pytest.mark.parametrize(
    ("total", "parts"),
    [
        ("sum / (weights.a + weights.b)", [0.5, 3.75, 0]),
        ("clip((sum + weights.a) / (weights.a + weights.b), 0, 4)", [0.5, 3.75, -0.25]),
        ("where(a > 9, 1, sum) * a / weights.b", [2 / 3, 5, 17 / 3]),
        ("sum / 4", [2, 15, -12.75]),  # it does not move with the weights
        ("sum / weights.b + buckets.a", [2, 15, 17 / 3 + 2 - 17]),  # nor treat the terms alike
        ("sum / weights.b + sum", [2, 15, 17 / 3]),
    ],
)
def test_a_total_that_divides_by_the_weights_divides_the_terms(total, parts):
    scores = score(episodes({"a": [2], "b": [5]}), terms(f'total = "{total}"', a=1, b=3))
    assert scores.terms.iloc[0].tolist() == pytest.approx(parts)


def test_a_rounded_measurement_and_a_list_of_prices_count_no_events():
    tilt = np.random.default_rng(0).uniform(0.001, 0.2, 200).round(3)
    assert rules(episodes({"tilt": [0.001, *tilt]}), terms(tilt=-1)) == []
    assert rules(episodes({"price": [1, 1, 10] * 20}), terms(price=-1)) == []


def test_an_agent_that_stands_still_is_not_blamed_on_the_log():
    moving = np.random.default_rng(0).gamma(2, size=(3, 60))
    height, x, y = (np.append(values[:40], [values[40]] * 20) for values in moving)
    (finding,) = rewards.audit(episodes({"height": height, "x": x, "y": y, "time": range(60)}), terms(height=1))
    assert (finding.rule, places(finding)) == ("pays-to-idle", [("0", 40)])
    assert finding.message.startswith("Standing still is paid.")
    assert rules(episodes({"height": height, "x": x}), terms(height=-1)) == []
    assert "stale" in only("stuck-term", episodes({"height": height, "x": moving[1]}), terms(height=1)).message
    assert "standing still is paid" in only("stuck-term", episodes({"height": height}), terms(height=1)).message


@pytest.mark.parametrize(("kept", "expected"), [(1, []), (0.5, []), (0.7, ["stuck-term"])])
def test_a_term_that_keeps_to_its_cap_or_to_a_common_value_is_not_stuck(kept, expected):
    run = episodes({"speed": [0, 0.5] * 6 + [1, 0]}, *[{"speed": [kept] * 12}] * 4)
    assert rules(run, terms(speed=1)) == expected


def test_a_bad_goal_that_pays_is_not_blamed_on_a_steps_cost(real):
    folder = real.parent / "faults/rewards/bad-goal-pays"
    run = rewards.load(folder / "input.csv")
    assert not found("pays-to-quit", run)
    assert not found("pays-to-quit", run, folder / "spec.toml")


def test_with_no_outcome_a_short_episode_may_have_reached_its_goal():
    assert rules(episodes(*({"time": np.ones(steps)} for steps in (20, 50, 200))), terms(time=-1)) == []


@pytest.mark.parametrize("head", ["", GOAL])
def test_a_survival_bonus_is_no_fault_where_work_is_paid_far_more(head):
    def run(fast, idles_for):
        pace = np.linspace(0, 2, 50)
        return episodes(
            *[{"alive": np.ones(idles_for), "forward": 0.01 * pace[:idles_for], "goal": 0}] * 3,
            *[{"alive": np.ones(50), "forward": fast * pace, "goal": 1}] * 3,
        )

    spec = terms(head, alive=1, forward=1)
    assert rules(run(0.9, 50), spec) == []  # 95 against 50.5
    assert rules(run(0.1, 10), spec) == []  # 55 against 10
    assert "still gets 50.50, against 55.00" in only("pays-to-idle", run(0.1, 50), spec).message


def test_where_nothing_else_pays_lasting_is_the_task():
    run = episodes(*({"alive": np.ones(steps), "tilt": np.linspace(0, 0.2, steps)} for steps in (10, 30, 30)))
    assert rules(run, terms(alive=1, tilt=-1)) == []


def test_a_bonus_that_goes_far_below_zero_in_a_few_episodes():
    lengths = [*np.linspace(0, 100, 28), 400, 650]
    run = Run(pd.DataFrame({"episode": range(30), "length": lengths, "right": np.arange(30) % 2}))
    text = 'terms.right = { formula = "right", weight = 3 }\nterms.short.formula = "1 - length / 100"'
    finding = only("outlier-term", run, Spec.parse(text))
    assert (finding.terms, places(finding)) == (["short"], [("29", 0), ("28", 0)])
    assert "between 0 and 1.00 in 28 of 30 episodes, but in the other 2 it falls as far as −5.50" in finding.message
    for formula in ("max(0, 1 - length / 100)", "-5 if length > 100 else 1 - length / 100"):
        assert not found("outlier-term", run, Spec.parse(text.replace("1 - length / 100", formula)))


def test_an_order_that_the_episodes_cannot_tell_is_not_reported():
    def run(copies):
        """Policy b does worse than a and is paid 1 more, give or take 3. The rest keep the alignment high."""
        wobble = np.tile([-3, -2, 0, 2, 3], copies)
        means = {"a": (20, 10), "b": (21, 8), "c": (0, 0), "d": (40, 20)}
        table = pd.concat(
            pd.DataFrame({"policy": name, "paid": paid + wobble, "goal": goal + wobble / 10})
            for name, (paid, goal) in means.items()
        )
        return Run(table.assign(episode=range(len(table))), labels=["policy"])

    assert rules(run(1), terms(GOAL, paid=1)) == []
    assert "“B” outranks “A”" in only("misaligned", run(20), terms(GOAL, paid=1)).message


def test_a_low_alignment_over_a_few_episodes_may_be_luck():
    def run(copies):
        table = pd.DataFrame({"paid": [2, 5, 1, 4, 6, 3] * copies, "goal": [1, 2, 3, 4, 5, 6] * copies})
        return Run(table.assign(episode=range(len(table))))

    assert rules(run(1), terms(GOAL, paid=1)) == []  # 9 pairs in order and 6 not: 0.2
    assert rules(run(20), terms(GOAL, paid=1)) == ["misaligned"]


def two_policies_and_their_betters():
    """B leads A by 4 through `cheat`, with a worse goal. A lead under about 1.5 is within chance."""
    wobble = np.tile([-3, -2, 0, 2, 3], 4)
    means = {"a": (21, 0, 10), "b": (19, 6, 8), "c": (0, 0, 0), "d": (40, 0, 20)}
    table = pd.concat(
        pd.DataFrame({"policy": name, "paid": paid + wobble, "cheat": cheat, "goal": goal + wobble / 10})
        for name, (paid, cheat, goal) in means.items()
    )
    return Run(table.assign(episode=range(len(table))), labels=["policy"])


def test_a_fix_ends_a_worse_policys_lead_and_does_not_only_shrink_it():
    finding = only("misaligned", two_policies_and_their_betters(), terms(GOAL, paid=1, cheat=1))
    assert finding.fix.knobs == {"cheat": 0.25}  # half the cheat would leave a lead of 1, and twice `paid` one of 2


@pytest.mark.parametrize(("cheat", "is_told"), [(1, False), (0.5, True), (0.25, False)])
def test_a_worse_policys_lead_that_may_be_chance_is_a_remark(cheat, is_told):
    said = " ".join(remarks.limits(Subject(two_policies_and_their_betters(), terms(GOAL, paid=1, cheat=cheat))))
    assert ("“B” outranks “A” (22.00 against 21.00 on average)" in said) == is_told
    assert ("That lead may be chance" in said) == is_told


def test_the_gap_to_the_log_says_which_figures_count_hunts_episodes():
    table = pd.DataFrame(
        {"episode": [0, 1, 2], "paid": [1, 3, 50], "reward": [1, 3, 50], HUNTED_KEY: [None, None, "k"]}
    )
    said = " ".join(remarks.distance_from_log(Subject(Run(table), terms(paid=2))))
    assert "4 an episode against 2, over the 2 episodes that no hunt added" in said
    assert "differ on 3 of 3 steps, Hunt's included" in said
