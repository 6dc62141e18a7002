"""Faults in logs that people have reported, each as a small table with its right answer."""

import pytest

from rewards import Spec, load, score
from rewards.core.run.pooling import TEAM, TEAM_MEAN, pooled
from rewards.io.export import trainers


@pytest.fixture
def log(write):
    return lambda *rows, read=None: load(write("log.csv", "\n".join(rows).replace(" ", ",") + "\n"), read)


def test_case_1_terms_do_not_sum_to_the_reward(log):
    run = log("forward survive ctrl reward", "1.0 1 -0.1 1.4", "0.5 1 -0.1 1.2", "0.0 1 -0.2 0.5")
    assert "misses the logged reward on 3 of 3 steps" in run.notes[0]
    assert score(run).returns.item() == pytest.approx(3.1)
    assert score(run, mute=["unexplained"]).returns.item() == pytest.approx(4.1)
    doubled = score(run, run.spec.set({"forward": 2}))
    assert doubled.steps("0")["unexplained"].tolist() == pytest.approx([-0.5, -0.2, -0.3])
    assert doubled.returns.item() == pytest.approx(4.6)


def test_case_2_logged_total_ignores_the_weights(log):
    run = log("accuracy format logged", "1 1 2", "0 1 1", "1 0 1", read={"weight.accuracy": 1, "weight.format": 0.2})
    assert "The weights that you gave don't reproduce the log. It fits: accuracy 1, format 1." in run.notes
    meant = score(run, run.spec.set({"format": 0.2})).steps("0").sum(axis=1)
    assert meant.tolist() == pytest.approx([1.2, 0.2, 1.0])


def test_case_3_dt_scaling(log):
    run = log("step raw reward", "0 1.0 0.04", "1 0.5 0.02", "2 1.0 0.04", read={"weight.raw": 2})
    assert score(run).returns.item() == pytest.approx(0.10)
    assert (run.spec.knobs["raw"], run.spec.knobs["dt"]) == (2, 0.02)
    assert "a time step of 0.02" in " ".join(run.notes)
    assert "self.rewards.raw.weight = 2.0" in trainers.isaaclab(run.spec)
    named = run.spec.with_entries({("terms", "raw"): run.spec.entries("terms")["raw"] | {"export": "raw_weight"}})
    assert "env_id,\n    raw_weight=2.0,\n    #" in trainers.gymnasium(named)


def test_case_4_stale_value_after_a_weight_goes_to_zero(log):
    run = log("weight slip_logged track reward", "-1 -0.3 1 0.7", "0 -0.3 1 1.0", "0 -0.3 1 1.0")
    assert score(run).terms.iloc[0].to_dict() == pytest.approx({"slip_logged": -0.3, "track": 3})
    assert "'slip_logged' is frozen from episode 0, step 1 (data row 2)" in run.notes[1]
    assert "its raw value is unknown" in run.notes[1]


def test_case_5_autoreset_row_is_not_a_step(log):
    rows = "reward done", "1 0", "1 0", "1 1", "0 0", "1 0", "1 0", "1 1"
    run = log(*rows)
    assert (run.lengths.tolist(), score(run).returns.tolist()) == ([3, 3], [3, 3])
    costly = Spec.parse('format = 1\nname = "x"\n[terms.paid]\nweight = 1\nformula = "reward - 0.1"\n')
    assert score(run, costly).returns.tolist() == pytest.approx([2.7, 2.7])
    assert log(*rows, read={"autoreset": "same-step"}).lengths.tolist() == [3, 4]
    assert log(*rows[:4], *rows[5:]).lengths.tolist() == [3, 3]


@pytest.mark.parametrize("totals", [None, ("0.9", "NaN", "0.8"), ("0.9", "1", "0.8")])
def test_case_6_nan_in_one_term(log, totals):
    rows = ["step track torque", "0 1 -0.1", "1 1 NaN", "2 1 -0.2"]
    if totals:
        run = log(*map(" ".join, zip(rows, ("reward", *totals), strict=True)))
    else:
        run = log(*rows, read={"terms": "track,torque"})
    assert score(run).returns.item() == pytest.approx(2.7)
    assert any("torque" in note and "step 1" in note and " 0" in note for note in score(run).notes)


def test_case_14_normalising_hides_a_survival_bonus(log):
    header = "collision_reward high_speed_reward right_lane_reward on_road_reward reward"
    run = log(header, "0 0 0 1 0.667", "0 1 1 1 1", "1 0 0 1 0")
    scores = score(run, mute=["unexplained"])
    assert scores.steps("0").sum(axis=1).tolist() == pytest.approx([2 / 3, 1, 0])
    assert scores.by_bucket(scores.steps("0"))["adjustment"][0] == pytest.approx(2 / 3)
    assert "hidden bonus" in " ".join(run.notes)
    harsher = score(run, run.spec.set({"collision_reward": -5}), mute=["unexplained"])
    assert harsher.steps("0").sum(axis=1)[0] == pytest.approx(5 / 5.5)


def test_case_18_shared_reward_counted_once_per_agent(log):
    teams = {"pack": (2, 8), "split": (3, 4), "idle": (0, 4)}
    rows = [f"{name} a{at} {paid} {paid}" for name, (paid, size) in teams.items() for at in range(size)]
    run = log("episode agent captures reward", *rows)
    assert score(pooled(run, TEAM)).returns.tolist() == [16, 12, 0]
    assert score(pooled(run, TEAM_MEAN)).returns.tolist() == [2, 3, 0]
    assert "pack has the best total, and split the best mean" in run.notes[-1]
