"""Logs as people's own scripts write them. Each is built from RETURNS, or from sums worked out here."""

import json
from itertools import accumulate

import pytest

from rewards import RewardError, load, score

RETURNS = [12.5, -3.0, 40.0, 7.25, 18.0, -9.5]
ROWS = list(enumerate(RETURNS, 1))
RECORDS = [{"episode": number, "reward": value} for number, value in ROWS]


def lines(form, rows=ROWS):
    return "".join(form.format(*row) + "\n" for row in rows)


@pytest.fixture
def opened(tmp_path):
    def open_text(content, name="log.txt", **read):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return load(tmp_path / name, read)

    return open_text


def returns(run):
    return score(run).returns.tolist()


def said(run):
    return " ".join(score(run).notes)


@pytest.mark.parametrize(
    "content",
    [
        lines("Episode {}: reward = {}, steps = 30"),
        lines("Episode: {}, Total Reward: {}, Epsilon: 0.5"),
        lines("Episode {} finished after 20 steps with reward {}."),
        "Training started\n" + lines("Episode {}/6 | Reward: {} | Avg(100): 1.5") + "Best reward: 40\n",
        lines("2025-01-02 10:00:00,123 - INFO - episode={} return={}"),
        lines("{{'episode': {}, 'reward': np.float64({}), 'done': True}}"),
        "Episode;Gesamtbelohnung\n" + lines("{};{}"),
        "episodio,recompensa_acumulada\n" + lines("{},{}"),
        "轮次,总奖励\n" + lines("{},{}"),
        "episode,undiscounted_return\n" + lines("{},{}"),
        "episode,reward\n" + lines("{},{},"),
        "episode,reward\n" + lines("{},{}", ROWS[:3]) + "--- resumed ---\n" + lines("{},{}", ROWS[3:]),
        "| episode | reward |\n|---|---|\n" + lines("| {} | {} |"),
        "file,reward\n" + lines("day{}.csv,{}"),
        {"scores": RETURNS, "avg_scores": [1] * 6, "episodes": 6},
        {"returns": RETURNS, "losses": [0.5] * 40},
        {"episodes": [1, 2, 3, 4, 5, 6], "rewards": RETURNS, "eval_rewards": [1, 2]},
        {"history": {"episode": [1, 2, 3, 4, 5, 6], "reward": RETURNS}, "best_reward": 40},
        {f"episode_{number}": {"reward": value} for number, value in ROWS},
        {f"episode_{number}": value for number, value in ROWS},
        {"train": RECORDS, "eval": RECORDS[:2]},
        [{"event": "start"}, *RECORDS, {"event": "end"}],
        {"rewards": RETURNS, "mean_reward": 10.875, "n_episodes": 6},
        {"easy": {"episode_rewards": RETURNS[:3]}, "hard": {"episode_rewards": RETURNS[3:]}},
        {"easy": {"returns": RETURNS[:3]}, "hard": {"returns": [*map(str, RETURNS[3:]), "n/a"]}},
        {f"task{number}": {"score": value} for number, value in ROWS},
        [{"steps": 9 - number % 3, "total_reward": value, "action_counts": {"left": 2}} for number, value in ROWS],
        "reward,epsilon,loss\n" + lines("{1},0.9,0.{0}"),
        "episode,reward,steps,loss\n" + lines("{},{},30", ROWS[:2]) + lines("{},{},30,0.5", ROWS[2:]),
    ],
)
def test_episodes_open_with_no_settings(opened, content):
    run = opened(content)
    assert (run.row_kind, returns(run)) == ("episode", RETURNS)


@pytest.mark.parametrize(
    ("content", "left_out"),
    [
        (lines("Episode {} reward {}") + "Test reward: 99\n", "'Test reward: 99'"),
        ("episode,reward\n" + lines("{},{}") + "Training finished\n", "'Training finished'"),
        ({"train": RECORDS, "eval": RECORDS[:2]}, "Left out: 'eval'"),
        ({"scores": RETURNS, "eval_scores": [1, 2]}, "eval_scores"),
        ([{"event": "start"}, *RECORDS], "1 record"),
        ("episode,reward,loss\n1,4\n2,5,0.1\n3,6,0.2\n", "such as '1,4', are taken to lack the last"),
    ],
)
def test_what_is_left_out_is_named(opened, content, left_out):
    assert left_out in said(opened(content))


def test_printed_steps_are_summed_and_thousands_are_kept(opened):
    steps = [(0, 0, "1,250.5"), (0, 1, "2"), (1, 0, "-4"), (1, 1, "1e1")]
    assert returns(opened(lines("episode={} step={} reward={}", steps))) == [1252.5, 6]


def test_a_table_whose_cells_speak_of_rewards_is_still_a_table(opened):
    assert returns(opened("episode,reward,remark\n" + lines("{0},{1},best reward: {0}"))) == RETURNS


@pytest.mark.parametrize("content", [lines("{},{}"), lines("{0},{1},0.9"), ROWS, dict(ROWS)])
def test_without_a_header_the_only_column_that_can_be_the_reward_is_it(opened, content):
    run = opened(content, "reward_log")
    assert returns(run) == RETURNS
    assert "column 1 as the reward. What is a row?" in said(run)
    assert returns(opened(content, "reward_log", rows="steps")) == [65.25]
    assert opened(content, "reward_log", rows="iterations", reward="1", step="0").row_kind == "iteration"


def test_without_a_header_a_running_sum_shows_the_reward(opened):
    rows = [(number, sum(RETURNS[:number]), value) for number, value in ROWS]
    assert returns(opened(lines("{},{},{}", rows), "step_rewards.csv")) == [65.25]


def test_without_a_header_two_counters_are_episodes_and_steps(opened):
    rows = [(at // 6, at % 6, value + at // 6) for at, value in enumerate(RETURNS * 2)]
    assert returns(opened(lines("{},{},{}", rows), "rewards.csv")) == [65.25, 71.25]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (lines("{},{}"), "log.csv"),
        (lines("{0},{1},{1}5"), "rewards.csv"),
        (lines("{0},{0}.5", [(number,) for number in range(40)]), "rewards.csv"),  # it may be a running total
    ],
)
def test_without_a_header_a_doubtful_reward_is_asked(opened, content, name):
    with pytest.raises(RewardError, match="--read reward="):
        score(opened(content, name))


@pytest.mark.parametrize(
    "content",
    [
        lines("{1}"),
        ",".join(map(str, RETURNS)),
        " ".join(map(str, RETURNS)) + " \n",
        "[" + ", ".join(f"np.float64({value})" for value in RETURNS) + "]",
        lines("tensor({1})"),
        lines("{}: {}"),
        lines("({}, {})"),
        "episode,value\n" + lines("{},{}"),
    ],
)
def test_a_file_of_rewards_need_not_name_them(opened, content):
    run = opened(content, "rewards.txt")
    assert (run.row_kind, returns(run)) == ("episode", RETURNS)


@pytest.mark.parametrize("content", [lines("{0} {0}000 {1}"), "step,mean,max\n" + lines("{0}000,{1},50")])
def test_unnamed_rewards_along_a_clock_are_a_curve(opened, content):
    run = opened(content, "rewards.txt")
    assert score(run).returns.to_dict() == {f"{number}000": value for number, value in ROWS}
    assert (run.row_kind, "is taken for it" in said(run)) == ("iteration", True)


@pytest.mark.parametrize(
    "content",
    [
        "step,reward\n" + lines("{}0,{}"),
        "timestep,reward\n" + lines("{},{}", [(number**3, value) for number, value in ROWS]),
        "batch,mean_reward\n" + lines("{},{}"),
    ],
)
def test_rows_in_doubt_are_drawn_as_logged_and_asked_about(opened, content):
    run = opened(content, "log.csv")
    assert (run.row_kind, returns(run)) == ("iteration", RETURNS)
    assert "--read rows=episodes" in said(run)


@pytest.mark.parametrize(
    "content", ["episode,loss,reward,steps\n1,4,30\n2,0.1,5,30\n", "episode,reward\n1,4\n2,5,5\n3,6\n"]
)
def test_a_ragged_row_that_may_have_moved_the_reward_is_refused(opened, content):
    with pytest.raises(RewardError, match="fields where the header has"):
        opened(content, "log.csv")


def test_one_name_of_two_words_is_one_column(opened):
    assert returns(opened("Total Reward\n23.5\n", "log.csv")) == [23.5]


def test_a_reward_that_wanders_off_from_zero_may_be_a_running_total(opened):
    walk = list(accumulate([1, 1, 1, -1, -1] * 12))
    table = "episode,step,reward\n" + lines("0,{},{}", enumerate(walk))
    assert "--read running=episode" in said(opened(table, "log.csv"))
    assert returns(opened(table, "log.csv", running="episode")) == [12]


def test_a_total_is_the_reward_if_the_rest_add_up_to_it_or_the_file_is_of_rewards(opened):
    run = opened("episode,total,speed,fuel\n" + lines("{},{},{},{}", [(n, it, it + n * n, -n * n) for n, it in ROWS]))
    assert (returns(run), list(run.spec.model.terms)) == (RETURNS, ["speed", "fuel"])
    unproved = "episode,total,speed\n" + lines("{0},{1},3")
    assert returns(opened(unproved, "reward_log.csv")) == RETURNS
    with pytest.raises(RewardError, match="--read reward="):
        score(opened(unproved))


def test_lists_of_records_are_policies(opened):
    run = opened({"random": RECORDS[:2], "trained": RECORDS[2:]})
    assert (returns(run), "policy" in run.labels) == (RETURNS, True)


def test_records_that_list_rewards_are_runs_or_episodes(opened):
    by_seed = [{"seed": 0, "rewards": RETURNS[:2]}, {"seed": 1, "rewards": RETURNS[2:]}]
    as_long = [{"seed": seed, "rewards": RETURNS * 2} for seed in (0, 1)]
    assert returns(opened(as_long)) == RETURNS * 4
    assert returns(opened(as_long, rows="steps")) == [130.5, 130.5]
    assert returns(opened(by_seed)) == [9.5, 55.75]
    assert "--read rows=episodes" in said(opened(by_seed))
    assert returns(opened(by_seed, rows="episodes")) == RETURNS
    by_name = [{"algorithm": "dqn", "rewards": RETURNS[:2]}, {"algorithm": "ppo", "rewards": RETURNS[2:]}]
    assert returns(opened(by_name)) == RETURNS
    assert returns(opened(by_name, rows="steps")) == [9.5, 55.75]


def test_a_mean_by_episode_is_a_curve(opened):
    run = opened(lines("Episode {}00\tAverage Score: {}"))
    assert (run.row_kind, returns(run)) == ("iteration", RETURNS)
    assert "--read rows=episodes" in said(run)


def test_steps_that_start_again_beside_a_loss_are_episodes(opened):
    rows = [(at % 2, value) for at, value in enumerate(RETURNS)]
    assert returns(opened("step,reward,loss,entropy\n" + lines("{},{},0.3,0.7", rows))) == [9.5, 47.25, 8.5]


def test_numbered_parts_are_no_quartiles(opened):
    assert returns(opened("episode,step,reward_q1,reward_q2,reward_q3\n0,0,1,20,-3\n0,1,5,-7,100\n")) == [116]
    assert returns(opened("episode,step,reward_a,reward_q1,reward_q3\n0,0,1,20,-3\n0,1,5,-7,100\n")) == [6]


def test_one_row_of_parts_asks_what_it_is(opened):
    assert "What is a row?" in said(opened("reward\n\"{'rew_a': 1.5, 'rew_b': -0.5}\"\n"))


def profits(run):
    return [profit for profit in run.steps["pnl"].to_pylist() if profit]


@pytest.mark.parametrize("results", [("9.9", "-5.1"), ("0.099", "-0.051")])
def test_trades_in_percent_alone_stake_100_each(opened, results):
    run = opened("entry_price,exit_price,net_return_pct\n200,220,{}\n40,38,{}\n".format(*results))
    assert profits(run) == pytest.approx([9.9, -5.1])
    assert "stake 100" in said(run)


def test_a_percentage_that_the_prices_do_not_bear_out_is_asked(opened):
    with pytest.raises(RewardError, match="pnl_pct=percent"):
        opened("entry_price,exit_price,return_pct\n200,220,100\n40,38,-50\n")


def test_orders_that_book_a_profit_are_trades(opened):
    orders = "side,price,qty,pnl\nBUY,10,2,{}\nSELL,13,2,{}\nBUY,12,1,{}\nSELL,11,1,{}\n"
    assert profits(opened(orders.format("", 6, 0, -1))) == [6, -1]
    with pytest.raises(RewardError):  # a running total
        score(opened(orders.format(0, 6, 6, 5)))


def test_a_row_for_each_task_and_model_is_an_episode(opened):
    graded = [{"task_id": "t1", "model": f"m{at}", "reward": value, "checks": at % 2} for at, value in ROWS]
    assert returns(opened("".join(json.dumps(row) + "\n" for row in graded), "rollouts.jsonl")) == RETURNS
    rows = [(f"task{at % 3}", f"kind{at // 3}", value, 40 + at * 7 % 5) for at, value in enumerate(RETURNS)]
    table = "episode,task,agent_type,reward,steps\n" + lines("1,{},{},{},{}", rows)
    assert returns(opened(table, "results.csv")) == RETURNS


@pytest.mark.parametrize(
    "content",
    [
        "policy,return,collisions\n" + lines("greedy,{1},3"),
        "seed,score,collisions\n" + lines("{}0,{},3"),
        "seed,reward,fuel\n" + lines("{}0,{},3.5"),
        "total_reward,total_steps,completion_rate\n" + lines("{1},{0}3,0.5", [(9 - n % 3, r) for n, r in ROWS]),
    ],
)
def test_a_table_of_evaluations_has_an_episode_a_row(opened, content):
    run = opened(content, "eval.csv")
    assert (run.row_kind, returns(run)) == ("episode", RETURNS)


def test_a_markets_daily_return_is_no_episodes(opened):
    with pytest.raises(RewardError, match="reward=COLUMN"):
        score(opened("date,policy,return,cash\n" + lines("2025-01-0{},hold,{},3"), "days.csv"))


def test_steps_that_share_a_seed_stay_steps(opened):
    assert returns(opened("seed,reward,fuel\n" + lines("7,{1},3.5"), "log.csv")) == [sum(RETURNS)]


@pytest.mark.parametrize(
    "content",
    [
        "iter,run,judge_reward,win_rate\n" + lines("{},a,{},0.5"),
        "epoch,eval_return_mean\n" + lines("{},{}"),
        lines("Epoch: {}\neval_return_mean={}"),
        {"rewards_avg": RETURNS, "kl_avg": [0.1] * 6, "policy_loss": [0.3] * 6},
    ],
)
def test_the_only_reward_of_a_training_is_its_curve(opened, content):
    run = opened(content)
    assert (run.row_kind, returns(run)) == ("iteration", RETURNS)


def test_what_a_curve_rests_on_is_said(opened):
    assert "'judge_reward' is the only curve" in said(opened("iter,judge_reward\n" + lines("{},{}")))
    assert "rows=episodes --read reward=mean_return" in said(opened({"mean_return": RETURNS, "kl_avg": [0.1] * 6}))


@pytest.mark.parametrize(
    "content",
    [
        "lr,mean_reward\n" + lines("0.{},{}"),
        "method,mean_reward\n" + lines("m{},{}"),
        "iter,speed_reward,ctrl_reward\n" + lines("{},{},1"),
    ],
)
def test_a_sweep_a_summary_or_bare_parts_are_not_taken_for_a_curve(opened, content):
    with pytest.raises(RewardError, match="What is a row"):
        score(opened(content, "log.csv"))


SCORED = [[1, 0, 0.5], [1, 1], [0, 0, 0, 1]]


@pytest.mark.parametrize("listed", ["step_scores", "scores"])
def test_a_prompts_mean_score_is_its_reward(opened, listed):
    run = opened([{"prompt": f"q{it}", listed: it, "avg_score": sum(it) / len(it)} for it in SCORED])
    assert (run.row_kind, returns(run)) == ("step", [0.5, 1, 0.25])
    assert run.steps["prompt"].to_pylist() == [f"q{it}" for it in SCORED]


@pytest.mark.parametrize("subject", ["question", "text"])
def test_scores_of_a_solutions_steps_are_no_training(opened, subject):
    with pytest.raises(RewardError, match="reward=avg_score"):
        score(opened([{subject: f"q{it}", "step_scores": it, "avg_score": sum(it) / len(it)} for it in SCORED]))


def test_closed_trades_in_pips_may_have_the_step_of_their_close(opened):
    header = "step,position,entry_price,exit_price,realized_pips,net_pips\n"
    run = opened(header + "4,1,1.1000,1.1020,20,19\n9,-1,1.1030,1.1040,-10,-11\n", "trades.csv")
    assert profits(run) == [19, -11]
    assert "in pips, from 'net_pips'" in said(run)


def test_steps_that_carry_the_last_trades_prices_are_no_trades(opened):
    with pytest.raises(RewardError, match="reward=COLUMN"):
        score(opened("step,entry_price,exit_price,pnl\n" + lines("{},100,101,{}"), "log.csv"))


def test_a_resumed_job_may_run_an_episode_again(opened):
    numbers = [*range(12), *range(11, 24)]
    run = opened("episode,episode_reward\n" + lines("{},{}", zip(numbers, RETURNS * 5, strict=False)))
    assert returns(run) == (RETURNS * 5)[:25]
    assert "Episode ids start again" in said(run)


def test_a_score_with_its_turns_is_an_episode(opened):
    rows = zip(RETURNS, [200, 200, 16, 41, 200, 9], strict=True)
    assert returns(opened(lines('{{"score": {}, "turns": {}, "won": false}}', rows))) == RETURNS


def test_the_question_on_a_mean_names_the_column_that_was_read(opened):
    run = opened("Game,MeanScore,Mean_reward\n" + lines("{}00,5,{}"))
    assert returns(run) == RETURNS
    assert "only as a mean, 'Mean_reward'" in said(run)


@pytest.mark.parametrize(
    ("steps", "note"),
    [
        ([72, 73, 74, 0, 1, 2], "The log starts late, at episode 1, step 72."),
        ([0, 1, 2, 0, 1, 9], "Step numbers have 1 gap, first before episode 2, step 9."),
        ([72, 73, 74, 75, 76, 77], None),  # the training's clock
        ([1, 2, 3, 1, 2, 3], None),
    ],
)
def test_steps_that_the_log_lacks_are_named(opened, steps, note):
    run = opened("episode,step,reward\n" + lines("{},{},{}", zip([1, 1, 1, 2, 2, 2], steps, RETURNS, strict=True)))
    assert returns(run) == [49.5, 15.75]
    found = [it.text for it in run.coded_notes if it.code in ("late-start", "skipped-steps")]
    assert [text[: len(note)] for text in found] == ([note] if note else [])


def test_false_starts_with_their_lengths_are_episodes(opened):
    rows = zip([0, 0, 0, 1, 2, 3], RETURNS, [118, 112, 124, 98, 121, 110], strict=True)
    assert returns(opened("episode,total_reward,step_count\n" + lines("{},{},{}", rows))) == RETURNS


@pytest.mark.parametrize("form", ["{}, {},", "{},{},a2c", "{}\t{}\t2000-01-01"])
def test_rows_with_no_header_may_have_a_blank_or_a_text(opened, form):
    run = opened(lines(form), reward="1", rows="episodes")
    assert returns(run) == RETURNS
    assert "There is no header" in said(run)


def test_a_summary_is_not_added_up_without_a_question(opened):
    summary = {"average_reward": 44.5, "levels": {"a": {"total_reward": 700}, "b": {"total_reward": 41000}}}
    assert "may be a summary" in said(opened(summary, "stats.json"))
    assert "--read reward=average_reward" in said(opened(summary, "stats.json"))
    assert returns(opened(summary, "stats.json", reward="average_reward")) == [44.5]


def test_a_total_with_a_cost_above_zero_may_be_the_part(opened):
    rows = [(number, value + number, number, value) for number, value in ROWS]
    text = "group,R,penalty,shaped_reward\n" + lines("g{},{},{},{}", rows)
    assert "Or was 'penalty' subtracted from it? Add --read reward=shaped_reward" in said(opened(text))
    assert returns(opened(text, reward="shaped_reward")) == RETURNS


@pytest.mark.parametrize("extra", [{"actions": {"agent_0": 1}}, {"obs": {"schema_version": 1, "actions": ["go"]}}])
def test_other_logs_may_have_the_keys_that_an_rlrlgym_replay_starts_with(opened, extra):
    records = [record | extra for record in RECORDS]
    assert returns(opened(records, "log.json")) == RETURNS
    assert returns(opened({"log": records}, "log.json")) == RETURNS
    assert returns(opened("\n".join(map(json.dumps, records)), "log.jsonl")) == RETURNS
