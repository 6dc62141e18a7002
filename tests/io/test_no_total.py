"""With no total to prove a sum, the values rule out what they can, and what stays in doubt is asked."""

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, load, score

PARTS = ["reward_dist", "reward_energy"]


def step_log(seed=3, episodes=4, length=12):
    rng, rows = np.random.default_rng(seed), np.arange(episodes * length)
    dist, energy = rng.uniform(0, 2, len(rows)), -rng.uniform(0, 0.5, len(rows))
    return pd.DataFrame(
        {"episode": rows // length, "step": rows % length, "reward_dist": dist, "reward_energy": energy}
    )


@pytest.fixture
def log():
    return step_log()


def paid(log):
    return log[PARTS].sum(axis=1)


def so_far(log, values):
    return values.groupby(log["episode"]).cumsum()


def to_go(log, discount):
    factors = discount ** log["step"]
    return so_far(log, (paid(log) * factors)[::-1]) / factors


def returns_of(log, values):
    return pytest.approx(values.groupby(log["episode"]).sum().tolist())


def returns(table, settings=None):
    return score(load(table, settings or {})).returns.tolist()


def answer(table, code, choice=0):
    (question,) = [note.question for note in load(table).coded_notes if note.code == code]
    return question.settings(question.choices[choice])


FORMS = {
    "rescaled sum": lambda log: 100 * paid(log),
    "small sum": lambda log: paid(log) / 2,
    "weighted sum": lambda log: 2 * log["reward_dist"] + 0.5 * log["reward_energy"],
    "a part's running total": lambda log: so_far(log, log["reward_energy"]),
    "a part's total in the log": lambda log: log["reward_dist"].cumsum(),
    "to go": lambda log: to_go(log, 1),
    "discounted to go": lambda log: to_go(log, 0.9),
}


@pytest.mark.parametrize("decimals", [2, 4, 15])
@pytest.mark.parametrize("form", FORMS)
def test_a_column_that_follows_from_the_parts_is_no_further_part(log, form, decimals):
    log = log.assign(reward_other=FORMS[form](log)).round(decimals)
    assert list(load(log).spec.model.terms) == PARTS
    assert returns(log) == returns_of(log, paid(log))
    assert returns(log, answer(log, "derived-parts", -1)) == returns_of(log, paid(log) + log["reward_other"])


@pytest.mark.parametrize("ratio", [1, 4, -0.1])
def test_a_part_in_one_ratio_with_another_counts_and_is_asked_about(log, ratio):
    log = log.assign(reward_other=ratio * log["reward_dist"])
    assert returns(log) == returns_of(log, paid(log) + log["reward_other"])
    assert returns(log, answer(log, "parts-in-ratio")) == returns_of(log, paid(log))


def test_a_part_that_counts_steps_is_no_running_total_of_a_constant(log):
    log = log.assign(reward_alive=1.0, streak_bonus=log["step"] + 1.0)
    assert returns(log) == returns_of(log, paid(log) + 1 + log["streak_bonus"])


def test_a_rescaled_sum_is_found_before_its_parts(log):
    log.insert(2, "reward_big", 100 * paid(log))
    assert returns(log) == returns_of(log, paid(log))


@pytest.mark.parametrize("order", [1, -1])
def test_a_lone_part_is_not_added_to_its_running_total(log, order):
    columns = [("reward_a", paid(log)), ("reward_b", so_far(log, paid(log)))][::order]
    assert returns(log.drop(columns=PARTS).assign(**dict(columns))) == returns_of(log, paid(log))


def test_raw_twins_are_left_out_and_can_be_chosen(log):
    log.insert(2, "reward_dist_raw", 4 * log["reward_dist"])
    log["raw_reward_energy"] = log["reward_energy"] ** 3
    assert returns(log) == returns_of(log, paid(log))
    raw = log["reward_dist_raw"] + log["raw_reward_energy"]
    assert returns(log, answer(log, "derived-parts")) == returns_of(log, raw)


@pytest.mark.parametrize("seed", range(12))
def test_parts_of_their_own_all_count(seed):
    log = step_log(seed, episodes=1 + seed % 3, length=[2, 3, 8, 200][seed % 4]).round(2)
    ends = log["step"] == log["step"].max()
    log = log.assign(reward_alive=1.0, reward_goal=10.0 * ends, reward_end=1.0 * ends, reward_time=-0.01 * log["step"])
    log["reward_slow"] = (5 + np.sin(log["step"] / 300)).round(3)
    assert returns(log) == returns_of(log, log.filter(like="reward").sum(axis=1))


def test_a_penalty_that_is_never_negative_is_asked_about(log):
    table = log.drop(columns="reward_energy").assign(energy_penalty=-log["reward_energy"])
    added = log["reward_dist"] - log["reward_energy"]
    assert returns(table) == returns_of(log, added)
    assert returns(table, answer(table, "positive-costs")) == returns_of(log, paid(log))
    with_total = table.assign(final_reward=paid(log))
    assert returns(with_total, answer(with_total, "may-be-total")) == returns_of(log, paid(log))
    assert returns(table.assign(final_reward=added)) == returns_of(log, added)


def test_a_bare_cost_is_asked_about(log):
    table = log.drop(columns="reward_energy").assign(energy_cost=-log["reward_energy"])
    assert returns(table) == returns_of(log, log["reward_dist"])
    assert returns(table, answer(table, "uncounted-costs")) == returns_of(log, paid(log))


def test_a_discounted_reward_is_not_the_total_of_parts(log):
    table = log.assign(discounted_reward=paid(log) * 0.9 ** log["step"])
    assert returns(table) == returns_of(log, paid(log))
    assert "discounted_reward" in " ".join(load(table).notes)


def test_a_reward_sum_that_builds_up_is_asked_about(log):
    table = log.drop(columns=PARTS).assign(reward_sum=so_far(log, paid(log)))
    with pytest.raises(RewardError) as raised:
        load(table)
    question = raised.value.question
    assert returns(table, question.settings(question.choices[0])) == returns_of(log, paid(log))


@pytest.mark.parametrize("name", ["reward", "reward_tally"])
def test_under_another_name_it_gets_a_note_that_asks(log, name):
    table = log.drop(columns=PARTS).assign(**{name: so_far(log, paid(log))})
    assert returns(table, answer(table, "may-be-running")) == returns_of(log, paid(log))
    assert "may-be-running" not in [note.code for note in load(table.assign(**{name: paid(log)})).coded_notes]


def test_a_reward_that_is_another_columns_running_total(log):
    gains = paid(log) - 0.75  # which go both ways
    table = log.drop(columns=PARTS).assign(reward=so_far(log, gains))
    assert returns(table.assign(step_reward=gains)) == returns_of(log, gains)
    table["delta"] = gains
    assert returns(table, answer(table, "may-be-running")) == returns_of(log, gains)


def test_an_episodes_mean_per_step_is_not_its_return():
    table = pd.DataFrame(
        {"episode": [0, 1, 2], "total_reward": [54, 70, 30], "reward": [0.37, 1.04, 0.5], "steps": [145, 67, 60]}
    )
    assert returns(table) == [54, 70, 30]
    assert returns(table, {"reward": "reward"}) == [0.37, 1.04, 0.5]
    assert "the file's 'reward'" in " ".join(load(table, {"reward": "total_reward"}).notes)
