import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau, rankdata

import rewards
from rewards import RewardError, Spec
from rewards.analysis.ranking import alignment
from tests.fit.made import hidden_weights, one_step_run, spec_of


def tau(run, spec):
    return kendalltau(rewards.score(run, spec).returns, run.numbers("goal")).statistic


def absolute_reward(run, spec):
    return rewards.score(run, spec).terms.abs().mean().sum()


@pytest.mark.parametrize("far", [0, 3], ids=["from ones", "from a thousandfold off"])
@pytest.mark.parametrize(
    "tell", [np.array, rankdata, lambda it: np.exp(3 * (it - it.mean()) / it.std())], ids=["sum", "rank", "exp"]
)
def test_ten_hidden_weights_are_found_from_200_episodes(far, tell):
    everything, spec, _ = hidden_weights(seed=far + 1, count=1200, far=far, tell=tell)
    seen, fresh = (rewards.Run(everything.steps.slice(*part)) for part in [(0, 200), (200, 1000)])
    found = rewards.fit(seen, spec, outcome="goal")
    low, high = found.alignment.interval
    assert found.alignment.before == pytest.approx(tau(seen, spec)) and found.alignment.before < 0.8
    assert found.alignment.after == pytest.approx(tau(seen, found.spec))
    assert 0.95 < low <= found.alignment.held_out <= high <= 1
    assert tau(fresh, found.spec) > 0.95
    assert absolute_reward(seen, found.spec) == pytest.approx(absolute_reward(seen, spec), rel=0.05)


def test_the_weights_are_the_hidden_ones_up_to_a_scale():
    run, spec, hidden = hidden_weights(seed=5)
    knobs = rewards.fit(run, spec, outcome="goal").knobs
    ratios = np.array([knobs[name] / weight for name, weight in hidden.items()])
    assert ratios == pytest.approx(np.median(ratios), rel=0.05)


def test_held_out_alignment_shows_what_is_only_memorised():
    # Each episode has a term of its own, so a fit can order those that it sees, and learns nothing of the rest.
    columns = {f"f{index}": np.arange(20) == index for index in range(20)}
    run = one_step_run(**columns, goal=np.random.default_rng(0).normal(size=20))
    aligned = rewards.fit(run, spec_of(dict.fromkeys(columns, 1)), outcome="goal").alignment
    assert aligned.after > 0.9
    assert aligned.interval[0] < 0 < aligned.interval[1] and abs(aligned.held_out) < 0.1


def test_the_interval_covers_the_alignment_on_new_episodes():
    covered = 0
    for seed in range(10):
        everything, spec, _ = hidden_weights(seed, count=2100, noise=0.5)
        seen, fresh = (rewards.Run(everything.steps.slice(*part)) for part in [(0, 100), (100, 2000)])
        found = rewards.fit(seen, spec, outcome="goal")
        low, high = found.alignment.interval
        covered += low <= tau(fresh, found.spec) <= high and high - low < 0.3
    assert covered >= 8


def test_locks_ranges_and_signs_are_kept():
    random = np.random.default_rng(1)
    a, b, c, d, e = random.normal(size=(5, 150))
    run = one_step_run(a=a, b=b, c=c, d=d, e=e, goal=3 * a - 2 * b + 5 * c + d + e)
    spec = spec_of(dict.fromkeys("abcde", 1), c="max = 1.5", d="locked = true")
    found = rewards.fit(run, spec, outcome="goal", lock=["e"])
    assert [found.knobs[name] for name in "bcde"] == [0, 1.5, 1, 1]
    assert found.alignment.after > found.alignment.before + 0.2


def test_a_weight_of_zero_takes_either_sign_unless_its_kind_says():
    a, b = np.random.default_rng(2).uniform(size=(2, 100))
    run = one_step_run(a=a, b=b, goal=a - b)
    knobs = rewards.fit(run, spec_of({"a": 2, "b": 0}), outcome="goal").knobs
    assert knobs["b"] == pytest.approx(-knobs["a"], rel=0.03)
    assert rewards.fit(run, spec_of({"a": 2, "b": 0}, b='kind = "bonus"'), outcome="goal").changes == {}
    assert rewards.fit(run, spec_of({"a": 0, "b": 0}), outcome="goal").alignment.after > 0.98


def test_knobs_that_do_not_help_stay_where_they_are():
    a, b, faint = np.random.default_rng(3).normal(size=(3, 200))
    noise = np.random.default_rng(4).normal(size=200)
    run = one_step_run(a=a, b=b, faint=faint, same=np.ones(200), goal=4 * a + b + noise)
    found = rewards.fit(run, spec_of({"a": 1, "b": 1, "faint": 0.01, "same": 3}), outcome="goal")
    assert set(found.changes) == {"a", "b"}
    assert rewards.fit(run, found.spec, outcome="goal").changes == {}


def test_tier_values_are_fitted_behind_their_weight():
    random = np.random.default_rng(5)
    x, other = random.uniform(0, 3, size=(120, 6)), random.normal(size=(120, 6))
    goal = (np.array([1.0, 2.0, 9.0])[x.astype(int)] + other).sum(axis=1)
    run = one_step_run(episode=np.repeat(range(120), 6), x=x.ravel(), other=other.ravel(), goal=np.repeat(goal, 6))
    spec = Spec.parse("""
        [tiers.t]
        otherwise = 1
        rows = [{id = "top", op = ">=", threshold = 2, value = 3}, {id = "mid", op = ">=", threshold = 1, value = 2}]
        [terms.tiered]
        formula = "t(x)"
        [terms.other]
        formula = "other"
    """)
    found = rewards.fit(run, spec, outcome="goal")
    top, mid, low = (found.knobs[name] for name in ("t.top.value", "t.mid.value", "t.otherwise"))
    assert (top - mid) / (mid - low) == pytest.approx(7, rel=0.1)
    assert found.alignment.held_out > 0.97


def test_a_few_episodes_are_put_exactly_in_order_if_they_can_be():
    run = one_step_run(a=[1, 0, 0, 0], b=[0, 1, 1.01, 3], goal=[2, 1, 3, 4])
    found = rewards.fit(run, spec_of({"a": 50, "b": 1}), outcome="goal")
    assert found.alignment.after == 1 < found.knobs["a"] / found.knobs["b"] < 1.01


def test_preferences_bind_a_fit_to_an_outcome():
    a, b = np.random.default_rng(6).uniform(size=(2, 100))
    a[:2], b[:2] = [0, 1], [1, 0]
    run = one_step_run(a=a, b=b, goal=3 * a + b)
    found = rewards.fit(run, spec_of({"a": 1, "b": 4}), outcome="goal", prefer=[(0, 1)])
    assert 0.95 < found.knobs["a"] / found.knobs["b"] < 1


def test_case_17_no_weight_makes_up_for_a_missing_cost():
    run = one_step_run(episode=["churn"] * 3 + ["hold"], gain=[0.6, 0.6, 0.6, 1.5], goal=[1, 1, 0.9879, 1.0049])
    found = rewards.fit(run, spec_of({"gain": 1}), outcome="goal")
    assert (found.changes, found.alignment.after, found.alignment.held_out) == ({}, -1, None)
    assert "a term is missing. Episode hold has a better outcome than episode churn" in found.notes[0]


def test_cut_off_episodes_and_those_without_an_outcome_are_left_out():
    run = one_step_run(a=[1, 2, 3, 9, 9], goal=[1, 2, 3, 0, None], finished=[True, True, True, False, True])
    found = rewards.fit(run, spec_of({"a": 1}), outcome="goal")
    assert found.alignment.before == 1
    assert "leaves out 2 episodes" in found.notes[0]


def test_a_large_run_is_fitted_on_a_sample():
    run, spec, _ = hidden_weights(seed=7, count=30_000)
    found = rewards.fit(run, spec, outcome="goal")
    assert found.alignment.after == pytest.approx(tau(run, found.spec)) and found.alignment.after > 0.98
    assert any("a sample of 4,000 of the 30,000" in note for note in found.notes)


@pytest.mark.parametrize(
    ("extra", "outcome", "message"),
    [
        ("", None, "names no outcome"),
        ("", "gaol", "no column of numbers 'gaol'.*Did you mean 'goal'"),
        ("", "flat", "is the same in every episode"),
        ('mute = ["a"]', "goal", "every bucket is muted"),
    ],
)
def test_what_cannot_be_fitted_says_why(extra, outcome, message):
    with pytest.raises(RewardError, match=message):
        rewards.fit(one_step_run(a=[1, 2], goal=[2, 1], flat=[1, 1]), spec_of({"a": 1}, extra), outcome=outcome)


@pytest.mark.parametrize("count", [5, 300, 2500])
def test_alignment_is_scipys_tau_b(count):
    x, y = np.random.default_rng(count).integers(0, 6, size=(2, count))
    assert alignment(x + y, y) == pytest.approx(kendalltau(x + y, y).statistic, abs=1e-12)


def test_held_out_is_never_above_the_fit_itself():
    rng = np.random.default_rng(5)
    signals = rng.normal(size=(200, 10)) * rng.uniform(0.2, 5, 10)
    hidden = rng.uniform(0.1, 3, 10) * rng.choice([-1, 1], 10)
    table = pd.DataFrame(signals).add_prefix("x").assign(episode=range(200), goal=signals @ hidden)
    text = "".join(
        f'terms.x{at} = {{ formula = "x{at}", weight = {np.sign(weight)} }}\n' for at, weight in enumerate(hidden)
    )
    aligned = rewards.fit(rewards.Run(table), rewards.Spec.parse(text), outcome="goal").alignment
    assert 0.9 < aligned.held_out <= aligned.after
