"""Thresholds, params with a range, and weights that are not live."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import rewards
from rewards import RewardError, Spec
from rewards.analysis.fit.knobs import movable
from rewards.analysis.fit.pairs import next_pair
from rewards.analysis.fit.searching import beyond, search
from rewards.analysis.fit.searching.trials import KnobTrials
from rewards.core.scoring import features
from tests.fit.made import one_step_run
from tests.fit.planted import one_wrong_knob, only_noise, run_of, under_a_clip, under_tanh, wrong_threshold, wrong_width

TIERS = """
    [tiers.t]
    rows = [{id = "top", op = ">=", threshold = 8, value = 2}, {id = "mid", op = ">=", threshold = 2, value = 1}]
    [terms.tiered]
    formula = "t(x)"
"""


def returns(run, spec):
    return rewards.score(run, spec).returns.to_numpy()


def tau(run, spec):
    return kendalltau(returns(run, spec), run.steps.to_pandas().groupby("episode", sort=False).goal.last()).statistic


def scale_ratio(run, before, after):
    sizes = [rewards.score(run, spec).terms.abs().mean().sum() for spec in (before, after)]
    return sizes[1] / sizes[0]


@pytest.mark.parametrize(
    ("sample", "prefer", "moved", "some"),
    [
        ("grid", [], 20, {"treasure_at_end": 2.69, "monster_kill": 5.13, "death": -5.95, "equip": 0}),
        ("grid", [("explorer,fighter,hoarder,squad", "equip_farmer,faction_farmer,gift_farmer")], 3, {"equip": 0.0562}),
        ("trading", [], 10, {"pnl": 97.5, "exit": 0.00789, "drawdown": -0.408}),
        ("trading", [("momentum", "idle", "trim_farmer")], 3, {"trim": 0.614, "pnl": 11.4}),
        ("robot", [], 2, {"tracking": 1.51, "turning": 0.236}),
        ("car", [], 2, {"flag": 187, "speed": 7.39}),
    ],
)
def test_the_samples_get_the_answers_of_the_release_that_moved_only_live_knobs(sample, prefer, moved, some):
    run = rewards.load(sample)
    found = rewards.fit(run, prefer=prefer)
    assert len(found.changes) == moved and set(found.changes) <= set(movable(rewards.score(run)).live)
    assert {name: found.knobs[name] for name in some} == pytest.approx(some, rel=0.01)


def test_a_tier_threshold_goes_to_the_middle_of_its_gap_and_nothing_else_moves():
    # 7 and 5 are both paid 1. Only a threshold between them tells them apart, and 8 is nearer to that gap than 2 is.
    # With 30 more episodes, the scale changes by 1 in 47.
    run = one_step_run(x=[7, 5, *[9, 3] * 15])
    found = rewards.fit(run, Spec.parse(TIERS), prefer=[(0, 1)])
    assert found.changes == {"t.top.threshold": (8, 6)}
    assert (found.conflicts, found.alignment.before, found.alignment.after) == ([], 0, 1)


def test_the_weight_makes_up_for_the_scale_that_a_threshold_changes():
    # The pay goes from 1 + 1 + 2 to 2 + 1 + 2.
    run, spec = one_step_run(x=[7, 5, 9]), Spec.parse(TIERS)
    found = rewards.fit(run, spec, prefer=[(0, 1)])
    assert found.knobs["t.top.threshold"] == 6 and returns(run, found.spec).sum() == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize(
    ("x", "lock"),
    [([7, 5, 9], ["t.top.threshold", "t.mid.threshold"]), ([10, 9, 5], ["t.top.threshold"])],
    ids=["locked", "it would have to pass its neighbour"],
)
def test_a_threshold_keeps_its_lock_and_its_place(x, lock):
    found = rewards.fit(one_step_run(x=x), Spec.parse(TIERS), prefer=[(0, 1)], lock=lock)
    assert (found.changes, found.conflicts) == ({}, [[("0", "1")]])


@pytest.mark.parametrize(
    ("param", "x", "after"),
    [
        ("{ value = 9, min = 0, max = 10 }", [4, 2], 3),
        ("{ value = 9, min = 0 }", [40, 20], 30),
        ("{ value = 9, min = 5, max = 10 }", [4, 2], 9),
        ("{ value = 9, min = -10, max = 10 }", [-2, -4], 9),
        ("{ value = 9, min = 0, max = 10, locked = true }", [4, 2], 9),
        ("9", [4, 2], 9),
    ],
    ids=["in range", "an open end", "out of range", "the other sign", "locked", "no range"],
)
def test_a_param_moves_within_its_range_and_sign(param, x, after):
    spec = Spec.parse(f'params.k = {param}\nterms.a.formula = "x > k"')
    found = rewards.fit(one_step_run(x=x), spec, prefer=[(0, 1)])
    assert found.knobs["k"] == after and bool(found.conflicts) == (after == 9)
    assert any("These have none: k" in note for note in found.notes) == (param == "9")


def test_both_ends_of_a_band_move_where_neither_helps_alone():
    spec = Spec.parse("""
        params = { a = { value = 9, min = 0, max = 10 }, b = { value = 9, min = 0, max = 10 } }
        terms.both.formula = "x > a and y > b"
    """)
    found = rewards.fit(one_step_run(x=[6, 2, 6], y=[4, 4, 2]), spec, prefer=[(0, [1, 2])])
    assert found.changes == {"a": (9, 4), "b": (9, 3)}


def test_a_wrong_threshold_is_found_between_the_whole_numbers():
    run, spec = wrong_threshold(0)
    found = rewards.fit(run, spec, outcome="goal")
    assert found.knobs["fast"] == 6.5 and found.knobs["fuel"] / found.knobs["pace"] == pytest.approx(-0.5, rel=0.02)
    assert scale_ratio(run, spec, found.spec) == pytest.approx(1, abs=0.05)
    assert found.alignment.held_out > 0.99 and tau(wrong_threshold(1)[0], found.spec) > 0.99


def test_a_wrong_width_is_found_together_with_a_wrong_weight():
    run, spec = wrong_width(0)
    found = rewards.fit(run, spec, outcome="goal")
    assert found.knobs["width"] == pytest.approx(0.25, abs=0.011)
    assert found.knobs["effort"] / found.knobs["tracking"] == pytest.approx(-0.6, rel=0.03)
    assert found == rewards.fit(wrong_width(0)[0], spec, outcome="goal")


@pytest.mark.parametrize("planted", [under_a_clip, under_tanh])
def test_weights_are_found_under_a_total(planted):
    run, spec = planted(0)
    found = rewards.fit(run, spec, outcome="goal")
    knobs = found.knobs
    assert [knobs["b"] / knobs["a"], knobs["c"] / knobs["a"]] == pytest.approx([0.3 / 1.6, 0.5], abs=0.02)
    assert found.alignment.after == pytest.approx(tau(run, found.spec))
    assert found.alignment.held_out == pytest.approx(tau(planted(1)[0], found.spec), abs=0.01)
    assert scale_ratio(run, spec, found.spec) == pytest.approx(1, abs=0.05)


def test_a_wish_under_a_clip_counts_what_the_clip_takes():
    # Episode 0 is paid 2a, and episode 1 is paid 1 however large b is. The returns are 0.4 and 1, so the margin is
    # 0.05 × 0.3, and a = (1 + 0.015) / 2. Without the clip it would have to be over 2.5.
    run = one_step_run(episode=[0, 0, 1], a=[1, 1, 0], b=[0, 0, 1])
    spec = Spec.parse("""
        total = "min(sum, 1)"
        terms = { a = { formula = "a", weight = 0.2 }, b = { formula = "b", weight = 5, locked = true } }
    """)
    assert rewards.fit(run, spec, prefer=[(0, 1)]).changes == {"a": (0.2, pytest.approx(0.5075, abs=6e-4))}


def test_a_clip_that_every_step_reaches_is_left_behind():
    run = one_step_run(a=[1, 0], b=[0, 1])
    spec = Spec.parse(
        'total = "min(sum, 1)"\nterms = { a = { formula = "a", weight = 3 }, b = { formula = "b", weight = 3 } }'
    )
    first, second = returns(run, rewards.fit(run, spec, prefer=[(0, 1)]).spec)
    assert first > second


def test_a_product_of_buckets_and_a_threshold_are_fitted_together():
    a, b, x = np.random.default_rng(0).uniform(size=(3, 120, 10))
    run = run_of((a + 3 * b) * np.tanh(x > 0.7), a=a, b=b, x=x)
    spec = Spec.parse("""
        total = "buckets.pay * tanh(buckets.gate)"
        params.k = { value = 0.4, min = 0, max = 1 }
        terms.a = { formula = "a", bucket = "pay" }
        terms.b = { formula = "b", bucket = "pay" }
        terms.gate = { formula = "x > k" }
    """)
    knobs = rewards.fit(run, spec, outcome="goal").knobs
    assert knobs["k"] == pytest.approx(0.7, abs=0.005) and knobs["b"] / knobs["a"] == pytest.approx(3, rel=0.1)


def test_a_real_highway_log_is_fitted_under_its_normalisation(real, cli):
    path = real / "logs" / "highway" / "highway_fast.jsonl"
    code, out, err = cli("fit", path, "--prefer", "idle", "random")
    assert code == 0 and "before -1.00, after 1.00" in err
    knobs, steps = Spec.parse(out).knobs, rewards.load(path).steps.to_pandas()
    # As highway-env's `_reward` has it.
    crash, lane, speed = (knobs[f"{name}_reward"] for name in ("collision", "right_lane", "high_speed"))
    raw = sum(knobs[name] * steps[f"info/rewards/{name}"] for name in knobs if name.endswith("_reward"))
    paid = (raw - crash) / (speed + lane - crash) * steps["info/rewards/on_road_reward"]
    means = paid.groupby([steps["policy"], steps["episode"]]).sum().groupby("policy").mean()
    assert means["idle"] > means["random"] and knobs["normalize"] == 1 and crash <= 0 <= min(lane, speed)


def test_noise_seldom_moves_a_threshold():
    assert sum("fast" in rewards.fit(*only_noise(seed), outcome="goal").changes for seed in range(6)) <= 1


def test_a_move_that_takes_a_term_s_value_away_is_not_made():
    # With k over 1, the logarithm has no value in episode 0, which would count as 0 there and not as a penalty.
    spec = Spec.parse('params.k = { value = 0.5, min = 0, max = 1.9 }\nterms.a.formula = "log(x - k) - 9"')
    assert rewards.fit(one_step_run(x=[1, 2]), spec, prefer=[(0, 1)]).changes == {}


def test_the_discount_and_what_reaches_a_function_stay():
    calls = []

    def fast(x, limit=9):
        calls.append(limit)
        return x > limit

    found = rewards.fit(one_step_run(x=[4, 2]), Spec.from_functions([fast]), prefer=[(0, 1)])
    assert found.changes == {} and set(calls) == {9} and "reach your code or a model stay" in found.notes[-1]
    run = one_step_run(episode=[0, 1, 1], x=[1, 0, 2])  # a discount under 0.5 would do it
    assert rewards.fit(run, Spec.parse('terms.a.formula = "x"'), prefer=[(0, 1)]).changes == {}


def test_a_large_run_is_searched_on_a_sample_and_checked_on_all(monkeypatch):
    monkeypatch.setattr(beyond, "MOST_STEPS", 2000)
    run, spec = wrong_threshold(0, count=500)
    found = rewards.fit(run, spec, outcome="goal")
    assert found.knobs["fast"] == 6.5 and found.alignment.after == pytest.approx(tau(run, found.spec))
    assert any("searched on 100 of the 500 episodes" in note for note in found.notes)


def test_wishes_found_on_a_sample_hold_on_all(monkeypatch):
    monkeypatch.setattr(beyond, "MOST_STEPS", 800)
    run, spec = under_a_clip(0, count=400)
    steps = run.steps.to_pandas()
    is_p = steps["episode"].astype(int) % 2 == 0
    steps = steps.assign(policy=np.where(is_p, "p", "q"), a=steps["a"] + 0.2 * is_p, b=steps["b"] - 0.5 * is_p)
    run = rewards.Run(steps, labels=["policy"])
    found = rewards.fit(run, spec, prefer=[("p", "q")])
    paid = returns(run, found.spec)
    assert found.alignment.before == -1 and not found.conflicts and paid[::2].mean() > paid[1::2].mean()


def test_a_search_that_is_too_slow_for_the_folds_gives_no_held_out_figure(monkeypatch):
    monkeypatch.setattr(beyond, "_FOLD_WORK", 0)
    found = rewards.fit(*wrong_threshold(0), outcome="goal")
    assert found.knobs["fast"] == 6.5 and (found.alignment.held_out, found.alignment.interval) == (None, None)
    assert "no held-out alignment" in found.notes[-1]
    monkeypatch.setattr(search, "MOST_WORK", 0)
    notes = " ".join(rewards.fit(*only_noise(0), outcome="goal").notes)
    assert "limit of work" in notes and notes.count("lock those that you trust: fast.") == 1


@pytest.mark.parametrize(
    ("total", "name"),
    [("sum", "zone.mid.threshold"), ("cap * tanh(sum / cap)", "zone.near.threshold"), ("clip(sum, -cap, cap)", "cap")],
)
def test_one_wrong_knob_is_the_only_change_even_if_the_weights_take_all_the_work(monkeypatch, total, name):
    monkeypatch.setattr(search, "MOST_WORK", 0)
    run, spec, true = one_wrong_knob(0, total, name)
    found = rewards.fit(run, spec, outcome="goal")
    assert found.changes == {name: (spec.knobs[name], pytest.approx(true, rel=0.02))}
    assert found.alignment.held_out > 0.99 and not any("limit of work" in note for note in found.notes)
    is_held = abs(scale_ratio(run, spec, found.spec) - 1) <= 0.05
    assert is_held != any("No weight was moved to hold the scale" in note for note in found.notes)


def test_trials_leave_the_run_s_caches_alone():
    run, spec = wrong_width(0)
    rewards.fit(run, spec, outcome="goal")
    assert len(features._matrices[run.store]._values) <= 3  # the start, the same with its outcome, and the answer


@pytest.mark.parametrize("positions", [np.arange(12), np.array([1, 4, 9])], ids=["all", "some"])
def test_a_trial_is_what_scoring_gives(positions):
    random = np.random.default_rng(0)
    steps = pd.DataFrame({"episode": np.tile(range(12), 5), "x": random.uniform(0, 10, 60)})
    run = rewards.Run(steps.assign(v=list(random.normal(size=(60, 3)))))
    text = """
        discount = 0.9
        total = "tanh(sum / 5)"
        params.k = { value = 0.5, min = 0, max = 2 }
        terms.array = { formula = "sum(max(v, k)) + prev(x > 4 * k)" }
        terms.own = { formula = "k * double(x)" }
    """

    def double(x):
        return 2 * x

    spec = Spec.parse(text + TIERS, code=[double])
    moved = {"k": 1.25, "array": 0.3, "t.top.threshold": 5.0}
    trials, knobs = KnobTrials(rewards.score(run, spec), moved, positions), {**spec.knobs, **moved}
    (line,) = trials.lines(knobs, ["k"])
    assert trials.matrix(knobs) == pytest.approx(rewards.score(run, spec.set(moved)).matrix[positions])
    assert line(0.1) == pytest.approx(rewards.score(run, spec.set({**moved, "k": 0.1})).matrix[positions])


def test_pairs_are_offered_for_knobs_that_are_not_live():
    run, spec = under_a_clip(0, count=20)
    assert len(set(next_pair(rewards.score(run, spec)))) == 2
    scores = rewards.score(
        one_step_run(x=[1, 5, 5]), Spec.parse('params.k = { value = 9, min = 0, max = 10 }\nterms.a.formula = "x > k"')
    )
    assert next_pair(scores) in [(0, 1), (1, 0), (0, 2), (2, 0)]
    assert next_pair(scores, lock=["k"]) is None


def test_a_reward_with_nothing_to_move_says_so():
    with pytest.raises(RewardError, match="every bucket is muted"):
        rewards.fit(one_step_run(x=[1, 2]), Spec.parse('mute = ["a"]\nterms.a.formula = "x"'), prefer=[(0, 1)])
