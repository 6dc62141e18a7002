"""The reward in use against the logged one."""

import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Run, Spec, score
from rewards.core.run.steps import TableSteps
from rewards.core.scoring.match.in_use import match_under, run_notes_under

RIGHT = """
terms.pace = { formula = "speed", weight = 2 }
terms.effort = { formula = "torque ** 2", weight = -0.1 }
terms.alive.weight = 0.5
"""


def walk(names=("rew_pace", "rew_effort", "rew_alive")):
    """Six episodes of ten steps, paid 2 × speed − 0.1 × torque² + 0.5, with each part logged."""
    speed, torque = np.random.default_rng(0).normal(1, 1, (2, 60))
    parts = dict(zip(names, [2 * speed, -0.1 * torque**2, np.full(60, 0.5)], strict=True))
    signals = {"episode": np.arange(60) // 10, "speed": speed, "torque": torque, "never": 0.0}
    return pd.DataFrame({**signals, **parts, "reward": sum(parts.values())})


def match(run, spec):
    return match_under(score(run, Spec.parse(spec) if isinstance(spec, str) else spec))


def pairs(found):
    return {(pair.term, pair.part): pair.factor and round(pair.factor, 6) for pair in found.terms}


@pytest.mark.parametrize("spelling", ["rew_{}", "reward_{}", "rewards/{}/mean", "{}_reward", "Episode_Reward/{}"])
def test_a_term_is_paired_with_the_part_of_its_name_however_wrong_it_is(spelling):
    names = [spelling.format(name) for name in ("pace", "effort", "alive")]
    run = rewards.load(walk(names))
    assert match(run, RIGHT).good
    found = match(run, RIGHT.replace('"speed"', '"speed ** 2"').replace("-0.1", "-10"))
    assert pairs(found) == {("pace", names[0]): None, ("effort", names[1]): 100, ("alive", names[2]): 1}
    assert (found.level, found.good) == ("partial", False)
    assert f"The term 'effort' pays 100 times the logged {names[1]}." in [note.text for note in found.notes]


def test_a_term_of_another_name_is_paired_only_by_its_values():
    run = rewards.load(walk(["rew_a", "rew_b", "rew_c"]))
    assert pairs(match(run, RIGHT)) == {("pace", "rew_a"): 1, ("effort", "rew_b"): 1, ("alive", "rew_c"): 1}
    # One ratio on every step pairs the effort. A near likeness pairs nothing, and nor do two constants.
    wrong = RIGHT.replace('"speed"', '"speed + 0.01"').replace("-0.1", "0.3").replace("0.5", "1")
    assert pairs(match(run, wrong)) == {
        **{("pace", None): None, ("effort", "rew_b"): -3, ("alive", None): None},
        **{(None, "rew_a"): None, (None, "rew_c"): None},
    }


def test_the_distance_is_that_of_the_returns():
    run = rewards.load(
        pd.DataFrame({"episode": [0, 0, 1], "rew_a": [1, 2, 5], "rew_b": [1, 1, 0], "reward": [2, 3, 5]})
    )
    found = match(run, run.spec.set({"rew_b": 2}))  # 7 and 5, against 5 and 5
    assert found.headline == "20.0% off the log"
    assert found.sentence.endswith("by 20.0%: 6 an episode against 5. The gap is widest in episode 0.")
    assert match(run, "terms.other.weight = 100").level == "none"


def test_equal_returns_are_no_match_if_they_are_paid_on_other_steps():
    run = rewards.load(
        pd.DataFrame({"episode": [0, 0, 1, 1], "x": [3, 1, 2, 4], "rew_a": [1, 3, 4, 2], "rew_b": 1}).eval(
            "reward = rew_a + rew_b"
        )
    )
    found = match(run, 'terms.a.formula = "x"\nterms.b.weight = 1')
    assert (found.level, found.headline) == ("partial", "Same returns, on other steps")
    assert pairs(found) == {("a", "rew_a"): None, ("b", "rew_b"): 1}


def test_two_slips_that_cancel_are_not_green():
    found = match(rewards.load(walk()), RIGHT.replace('"speed"', '"speed + 0.25"').replace("0.5", "0"))
    assert (found.level, found.good, found.headline) == ("partial", False, "Same total, 2 terms differ")


@pytest.mark.parametrize("stored", [lambda log: log.astype(np.float32), lambda log: log.round(4)])
def test_a_right_port_matches_a_log_that_lost_digits(stored):
    log = walk()
    logged = [name for name in log if name.startswith("rew")]
    log[logged] = stored(log[logged])
    run = rewards.load(log)
    assert match(run, RIGHT).good
    assert not match(run, RIGHT.replace("-0.1", "-0.101")).good


def test_a_log_without_parts_is_compared_as_a_whole():
    run = rewards.load(walk()[["episode", "speed", "torque", "reward"]].eval("speed = speed ** 3"))
    assert match(run, run.spec).level == "none"  # it only repeats the log
    right = match(run, RIGHT.replace('"speed"', '"where(speed < 0, -1, 1) * abs(speed) ** (1 / 3)"'))
    assert (right.level, right.terms) == ("exact", ())


def test_a_log_without_a_total_is_unchecked_but_its_parts_are_compared():
    run = rewards.load(walk().drop(columns="reward"))
    assert match(run, run.spec).level == "unchecked"
    found = match(run, RIGHT.replace("-0.1", "0.1"))
    assert found.level == "unchecked"
    assert [pair.difference for pair in found.differing] == ["has the opposite sign of the logged rew_effort"]


def test_a_spec_that_a_run_was_only_built_with_is_not_taken_on_trust(tmp_path):
    Run(walk(), Spec.parse(RIGHT.replace("-0.1", "-1"))).save(tmp_path / "run")
    run = rewards.load(tmp_path / "run")
    assert pairs(match(run, run.spec))["effort", "rew_effort"] == 10
    assert "not the logged one" in run_notes_under(score(run))[0].text


def test_the_own_specs_note_gives_way_under_another_reward():
    run = rewards.load(walk())
    assert [note.text for note in run_notes_under(score(run))] == list(run.notes)
    for spec in (run.spec.set({"rew_pace": 2}), run.spec.mute(["rew_alive"]), Spec.parse("terms.x.weight = 1")):
        assert not any("reproduces" in note.text for note in run_notes_under(score(run, spec)))
    assert match(run, run.spec.set({"discount": 0.5})).good


@pytest.mark.parametrize("own", [True, False])
def test_moving_a_weight_does_not_read_the_steps(own, monkeypatch):
    run = rewards.load(walk().assign(rew_never=0.0))
    spec = run.spec if own else Spec.parse(RIGHT + 'terms.never.formula = "never"')
    weights = list(spec.model.terms)
    match(run, spec.set(dict.fromkeys(weights[-1:], 2)))
    monkeypatch.setattr(TableSteps, "_reduce", lambda *_: pytest.fail("a pass over the steps"))
    levels = [match(run, spec.set({name: 3.7})).level for name in weights]
    assert levels == ["partial", "partial", "partial", "exact"]


def test_hoppers_wrong_port(real, scored):
    hopper = real / "trials/hopper"
    assert {key: scored(hopper / "run")[key] for key in ("match", "rows")} == {"match": "exact", "rows": "steps"}
    assert scored(hopper / "run", "--spec", hopper / "wrong_port.toml")["match"] == "partial"
    found = match(rewards.load(hopper / "run"), Spec.load(hopper / "wrong_port.toml"))
    assert all(pair.part == f"rew_{pair.term}" for pair in found.terms)
    assert {pair.term: pair.factor for pair in found.differing} == {
        "tracking_lin_vel": None,
        "action_rate": pytest.approx(100),
        "dof_acc": None,
    }


def test_a_trl_log_is_checked_by_its_advantages_and_its_parts(real):
    run = rewards.load(real / "trials/trl/smollm")
    assert match(run, run.spec).good
    halved = match(run, run.spec.set({"correctness": 1}))
    assert (halved.level, pairs(halved)["correctness", "correctness"]) == ("partial", 0.5)
    # A constant leaves every advantage as it was.
    shifted = match(run, run.spec.to_toml().replace('formula = "correctness"', 'formula = "correctness + 1"'))
    assert (shifted.level, shifted.headline) == ("partial", "Same advantages, 1 term differs")


def test_equal_advantages_are_no_match_if_the_returns_differ():
    steps = pd.DataFrame({"episode": [0, 1], "group": 0, "a": [1.0, 3.0], "logged_advantage": [-1.0, 1.0]})
    run = rewards.Run(steps, rewards.Spec.parse("advantage = 'none'\nterms.a.formula = 'a'"))
    found = match(run, "advantage = 'none'\nterms.whole.formula = 'a + 100'")
    assert (found.level, found.headline) == ("partial", "Same advantages, other returns")
    assert match(run, "advantage = 'none'\nterms.whole.formula = 'sqrt(a * a)'").good


def test_a_term_without_any_value_is_no_match():
    found = match(rewards.load(walk()), RIGHT + '\n[terms.broken]\nformula = "log(-1 - speed ** 2)"')
    assert (found.level, found.headline) == ("partial", "1 term without a value")
