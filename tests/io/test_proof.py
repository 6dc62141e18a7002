"""Terms are proved by the logged total or plainly named. Anything looser is a suggestion."""

import numpy as np
import pandas as pd
import pytest

from rewards import load, score
from rewards.core.scoring.match.in_use import match_under


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


def suggestions(run):
    return [note.question for note in run.coded_notes if note.code == "suggested-fit"]


def steps(count, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(count, len(columns)))
    return pd.DataFrame(values, columns=columns).assign(episode=np.arange(count) // 20, step=np.arange(count) % 20)


@pytest.fixture
def log():
    return steps(200, ["speed", "effort", "tilt"])


def test_a_loose_fit_is_only_a_suggestion_until_it_is_accepted(log):
    log["reward"] = 2 * log["speed"] - log["effort"] + 0.02 * log["tilt"] ** 2
    run = load(log)
    assert weights(run) == {"reward": 1}
    assert match_under(score(run)).level == "none"
    assert "Edit" in run.notes[0]
    assert "--code" in run.notes[0]
    (question,) = suggestions(run)
    accepted = load(log, question.settings(question.choices[0]))
    assert weights(accepted) == pytest.approx({"speed": 2, "effort": -1}, abs=0.02)
    assert match_under(score(accepted)).level == "partial"
    assert score(accepted).returns.tolist() == pytest.approx(log.groupby("episode")["reward"].sum().tolist())


def test_named_parts_stay_as_logged_where_other_weights_only_come_near(log):
    log = log.rename(columns={"speed": "reward_speed", "effort": "reward_effort"})
    run = load(log.assign(reward=2 * log["reward_speed"] - log["reward_effort"] + 0.02 * log["tilt"] ** 2))
    assert weights(run) == {"reward_speed": 1, "reward_effort": 1}
    assert len(suggestions(run)) == 1


@pytest.mark.parametrize("name", ["total_reward_rate", "reward_x100", "scaled_reward", "reward_speed_b", "gain"])
def test_a_rescaled_total_does_not_hide_the_parts(log, name):
    log["reward"] = 0.02 * (log["speed"] - 3 * log["effort"])
    log.insert(0, name, 50 * log["reward"])
    run = load(log)
    assert weights(run) == {"speed": 0.02, "effort": -0.06}
    assert f"no terms: {name}" in " ".join(run.notes)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("total_reward_rate", lambda reward: 50 * reward),
        ("score", lambda reward: reward),
        ("reward_normalized", lambda reward: (reward - reward.mean()) / reward.std()),
        ("clipped_reward", lambda reward: reward.clip(-2, 2)),
        ("mean_reward", lambda reward: reward),
        ("prev_reward", lambda reward: reward.shift(fill_value=0)),
    ],
)
def test_the_total_in_another_form_proves_nothing(log, name, form):
    log["reward"] = log["speed"] * log["tilt"]
    run = load(log.assign(**{name: form(log["reward"])}))
    assert (weights(run), suggestions(run)) == ({"reward": 1}, [])


def test_without_a_total_only_plain_parts_are_terms(log):
    others = ["reward_mean", "reward_a_max", "episode_reward", "cum_reward", "reward_scale", "crew", "r_foot", "l_foot"]
    run = load(steps(40, ["reward_a", "fall_penalty", *others]))
    assert weights(run) == {"reward_a": 1, "fall_penalty": 1}
    assert "reward_mean, reward_a_max, episode_reward, cum_reward" in " ".join(run.notes)


def test_penalties_alone_do_not_stand_in_for_a_total():
    assert load(steps(40, ["red_total", "red_speed", "red_abort_penalty"])).own_spec is None


def test_a_fit_of_raw_columns_that_fails_on_many_rows_is_only_suggested(log):
    run = load(log.assign(reward=2 * log["speed"] + (log.index % 4 == 0) * log["tilt"] ** 2))
    assert weights(run) == {"reward": 1}
    assert "about 75% of the rows: speed 2" in suggestions(run)[0].text


def test_a_nested_reward_keeps_its_other_fields_as_signals(write):
    cell = "{'rew_height': tensor(-0.25), 'rew_speed': tensor(0.75), 'terrain_level': tensor(3.)}"
    run = load(write("log.csv", f'reward\n"{cell}"\n'))
    assert score(run).returns.item() == 0.5
    assert "terrain_level" in " ".join(run.notes)


def test_a_constant_column_does_not_stand_for_a_constant_payment(log):
    log = log.assign(gamma=0.99, reward=2 * log["speed"] - log["tilt"] + 0.5)
    assert weights(load(log)) == {"speed": 2, "tilt": -1}
    assert weights(load(log.assign(alive=1))) == {"speed": 2, "tilt": -1, "alive": 0.5}


def test_a_flag_that_is_mostly_set_does_not_explain_a_reward_that_is_mostly_the_same(log):
    log = log.assign(on_track=log["speed"] > -2, reward=np.where(log["tilt"] < 1, 1, 0.3))
    assert weights(load(log)) == {"reward": 1}


def test_tiny_tables_of_unrelated_small_numbers_seldom_seem_proved():
    random = np.random.default_rng(0)
    tables = [pd.DataFrame(random.integers(0, 4, (5, 4)), columns=["a", "b", "c", "reward"]) for _ in range(100)]
    assert sum(weights(load(table.assign(step=range(5)))) != {"reward": 1} for table in tables) <= 2


@pytest.mark.parametrize("row", range(4))
@pytest.mark.parametrize("prefix", ["", "reward_"])
def test_one_blank_in_a_tiny_log_drops_no_term(row, prefix):
    table = pd.DataFrame({"a": [1.0, 0, 2, 3], "b": [1.0, 2, 0, 5]})
    reward = table["a"] + 0.1 * table["b"]
    table.loc[row, "b"] = np.nan
    run = load(table.add_prefix(prefix).assign(reward=reward, step=range(4)))
    assert weights(run) == {f"{prefix}a": 1, f"{prefix}b": 0.1}


def test_a_vector_is_preferred_to_other_columns_that_also_fit(log):
    vector = {"vector_reward_0": log["speed"] + 1, "vector_reward_1": log["tilt"] - log["effort"]}
    log = log.assign(reward_forward=log["speed"], reward_ctrl=-log["effort"], reward_survive=1.0, **vector)
    run = load(log.assign(reward=0.7 * log["vector_reward_0"] + 0.3 * log["vector_reward_1"]))
    assert weights(run) == {"vector_reward_0": 0.7, "vector_reward_1": 0.3}


@pytest.mark.parametrize("count", [3, 250])
def test_wide_logs_with_copies_and_a_subtotal(count):
    log = steps(700, [f"x{at}" for at in range(250)])
    true = {f"x{at}": (at % 5 + 1) / 4 for at in range(count)}
    reward = sum(weight * log[name] for name, weight in true.items())
    copies = pd.DataFrame({f"copy{at}": reward * (at + 2) for at in range(20)})
    extra = pd.DataFrame({"twice": 2 * log["x0"], "reward": reward})
    assert weights(load(pd.concat([copies, log, extra], axis=1))) == true


@pytest.mark.parametrize("rows", [9, 10, 12, 16, 40])
@pytest.mark.parametrize("seed", range(4))
def test_many_columns_bent_to_a_smooth_curve_prove_nothing(rows, seed):
    rng = np.random.default_rng(seed)
    close = 478 * np.exp(rng.normal(0, 0.01, rows + 1).cumsum())
    nav = 2084.3 * close + 307 + rng.random(rows + 1)
    log = pd.DataFrame({"close": close[1:], "open": close[:-1] + rng.normal(size=rows), "cash": rng.random(rows)})
    log = log.assign(start_nav=nav[:-1], end_nav=nav[1:], gross=nav[1:] / nav[:-1] - 1, fee=rng.random(rows))
    run = load(log.assign(episode=0, step=range(rows), reward=np.log(nav[1:] / nav[:-1])))
    assert list(weights(run)) == ["reward"]
    assert score(run).returns.item() == pytest.approx(np.log(nav[-1] / nav[0]))
