"""Logs whose rows or columns are not what they first seem: the reading is proved, or else asked about."""

import json

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, load, score

RETURNS = [12.5, -3.0, 40.0, 7.25]


@pytest.fixture
def written(tmp_path):
    def write(records):
        path = tmp_path / "log.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


def returns(run):
    return score(run).returns.tolist()


def said(run):
    return " ".join(run.notes)


def answers(run, code):
    (question,) = [note.question for note in run.coded_notes if note.code == code]
    return [question.settings(choice) for choice in question.choices]


@pytest.mark.parametrize(
    "keys",
    [
        {"episode": [50, 100, 150, 200] * 2},
        {"episode": [50, 50, 100, 100, 150, 150, 200, 200], "seed": [1, 2] * 4},
        {"episode": [50, 50, 100, 100, 150, 150, 200, 200], "agent": ["a", "b"] * 4},
    ],
    ids=["appended", "seeds", "agents"],
)
def test_ids_that_skip_are_asked_about_in_several_runs_too(keys):
    run = load(pd.DataFrame({**keys, "episode_reward": RETURNS * 2}))
    assert answers(run, "skipped-episodes") == [{"rows": "iterations"}, {"rows": "episodes"}]
    assert "one episode in 50" in said(run)
    assert "A row is a whole episode" not in said(run)


def test_runs_that_skip_no_id_are_not_asked_about():
    run = load(pd.DataFrame({"episode": [1, 2, 3, 4] * 2, "episode_reward": RETURNS * 2}))
    assert "A row is a whole episode" in said(run)
    assert "mean over several" not in said(run)


def test_a_trade_list_says_whose_reward_is_scored_and_offers_the_profit():
    trades = pd.DataFrame({"entry_price": [10, 20, 30], "exit_price": [12, 17, 37], "qty": 1, "pnl": [2, -3, 7]})
    run = load(trades)
    assert "built-in trading reward" in said(run)
    (profit,) = answers(run, "built-in-reward")
    assert returns(load(trades, profit)) == pytest.approx([2, -3, 7])
    assert "built-in trading reward" in said(load(trades.drop(columns="pnl")))


def events(closing):
    """Two episodes, which are paid 1 + 2 + 3 and 2 + 4 + 6."""
    yield {"kind": "setup", "config": {"reward_fn": "dense"}}
    for episode in (1, 2):
        yield {"kind": "begin", "episode": episode}
        for step in (1, 2, 3):
            yield {"kind": "act", "episode": episode, "step": step, "reward": step * episode}
            yield {"kind": "learn", "episode": episode, "step": step, "loss": 0.5}
        yield {"kind": "end", "episode": episode, **closing(6 * episode)}


@pytest.mark.parametrize("total", ["episode_return", "reward"])
def test_of_mixed_events_the_paid_steps_are_the_rows(written, total):
    run = load(written(events(lambda paid: {total: paid})))
    assert (returns(run), len(run.steps)) == ([6, 12], 6)
    assert "without the reward: 9 records" in said(run)
    assert f"with '{total}' and no step: 2 records" in said(run)


@pytest.mark.parametrize("name", ["reward", "goal_bonus"])
def test_a_closing_event_that_may_pay_is_never_left_out(written, name):
    with pytest.raises(RewardError, match="data row 1 has no"):
        load(written(events(lambda _: {name: 100})))


def test_of_mixed_events_the_paid_episodes_are_the_rows(written):
    records = []
    for episode, paid in enumerate(RETURNS):
        records += [{"episode": episode, "step": step, "loss": 0.5} for step in range(3)]
        records.append({"episode": episode, "reward": paid})
    run = load(written(records))
    assert (run.row_kind, returns(run)) == ("episode", RETURNS)
    assert "12 records" in said(run)


def test_steps_that_were_paid_nothing_stay(written):
    steps = [{"episode": 0, "step": step, "blocked": True} for step in range(3)]
    run = load(written([{"note": "hello"}, *steps, {"episode": 0, "step": 3, "reward": 5}]))
    assert (returns(run), len(run.steps)) == ([5], 4)


@pytest.mark.parametrize("last", [[1, 0.5], [1, 1, 0, 1]], ids=["one size", "several sizes"])
def test_a_list_of_rewards_beside_its_mean_is_a_batch(written, last):
    batches = [([0, 1], 0.5), ([0.25, 0.25], 0.25), (last, 0.75)]
    run = load(written({"step": at, "rewards": paid, "avg_reward": mean} for at, (paid, mean) in enumerate(batches)))
    assert (run.row_kind, returns(run)) == ("iteration", [0.5, 0.25, 0.75])


def test_lists_of_several_sizes_are_asked_about(written):
    path = written({"step": at, "rewards": paid} for at, paid in enumerate([[0, 1], [1, 1], [1, 0, 0, 0]]))
    with pytest.raises(RewardError, match=r"data row 3 .* --read rows=iterations"):
        load(path)
    assert returns(load(path, {"rows": "iterations"})) == [0.5, 1, 0.25]


def test_a_batchs_answers_name_no_runs(written):
    texts = [["a", "b"], ["c", "d"]] * 2
    rows = [{"step": at // 2, "rewards": [at, at], "mean_reward": at, "answers": texts[at]} for at in range(4)]
    assert "run" not in load(written(rows)).labels


def test_unmarked_decisions_are_offered_as_episodes():
    table = pd.DataFrame({"action": ["buy", "wait", "buy", "sell"], "reward": RETURNS})
    (each,) = answers(load(table), "one-episode")
    assert returns(load(table, each)) == RETURNS


def test_rewards_of_which_one_is_paid_are_no_parts():
    dense, sparse = [0.1, 0.2, 0.3, 0.5] * 4, [-1, -1, -1, 9] * 4
    keys = {"episode": [row // 4 for row in range(16)], "step": [0, 1, 2, 3] * 4}
    table = pd.DataFrame({**keys, "reward_dense": dense, "reward_sparse": sparse, "reward": dense[:12] + sparse[12:]})
    run = load(table)
    assert list(run.spec.entries("terms")) == ["reward"]
    assert returns(run) == pytest.approx([1.1, 1.1, 1.1, 6])
    assert [returns(load(table, read))[0] for read in answers(run, "other-rewards")] == pytest.approx([1.1, 6])


def test_a_row_with_further_cells_is_refused_with_advice(tmp_path):
    (tmp_path / "log.csv").write_text("episode,steps,reward\n0,9,1.5\n1,9,2.5\n2,9,0,3.5\n")
    with pytest.raises(RewardError, match=r"line 4 has 4 fields .* a header of their own"):
        load(tmp_path / "log.csv")


@pytest.mark.parametrize("seed", range(12))
def test_a_constant_step_cost_is_a_part_and_no_rescaled_total(seed):
    """Its slope against the total is only rounding, which differs from log to log."""
    draws = np.random.default_rng(seed).random(845)
    log = pd.DataFrame(
        {"reward_pickup": 5.0 * (draws < 0.2), "reward_step": -0.1, "reward_goal": 10.0 * (draws > 0.98)}
    )
    run = load(log.assign(reward=log.sum(axis=1), step=log.index))
    assert set(score(run).terms) == {"reward_step", "reward_pickup", "reward_goal"}
