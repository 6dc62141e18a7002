"""Whether a row is a step or an episode, and what its reward is. Each answer is worked out from the table's text."""

import pytest

from rewards import RewardError, load, score


@pytest.fixture
def log(write):
    def open_rows(rows, name="log.csv", /, **read):
        return load(write(name, rows.replace(" | ", "\n") + "\n"), read)

    return open_rows


def returns(run):
    return score(run).returns.to_dict()


def answers(question):
    return [question.settings(choice) for choice in question.choices]


def asked_by(run):
    (question,) = [note.question for note in run.coded_notes if note.question]
    return question


@pytest.mark.parametrize(
    ("rows", "lengths"),
    [
        ("episode,reward,steps,epsilon,avg_reward | 1,5,5,1,5 | 2,7,7,0.9,6 | 3,3,3,0.8,5", [5, 7, 3]),
        ("Episode,Score,Average Score | 1,5,5 | 2,7,6 | 3,3,5", None),
        ("return,length | 5,10 | 7,30 | 3,12", [10, 30, 12]),
        ("Score | 5 | 7 | 3", None),
        ("episode,step,reward | 1,20,5 | 2,35,7 | 3,12,3", [20, 35, 12]),
        ("episode,total_steps,Total Reward | 1,20,5 | 2,55,7 | 3,67,3", None),
        ("global_step,episodic_return,episodic_length | 8,5,8 | 8,7,8 | 30,3,22", [8, 8, 22]),
        ("episode,score,reward,length,steps | 1,0,5,3,40 | 2,1,7,4,90 | 3,0,3,3,20", [40, 90, 20]),
        ("episode,cumulative_reward | 1,5 | 2,7 | 3,3", None),
        ("episode,episode_reward,terminated | 1,5,False | 2,7,True | 3,3,False | 4,,False", None),
        ("episode,episode_reward,total_reward | 1,5,5 | 2,7,12 | 3,3,15", None),
        ("episode,reward,reward_100,reward_smooth,reward_per_step | 1,5,5,5,1 | 2,7,6,6,2 | 3,3,5,4,2", None),
        ("episode,state,total_reward | 1,won,5 | 2,lost,7 | 3,won,3", None),
        ("episodio,recompensa | 1,5 | 2,7 | 3,3", None),
        ("episode,reward_observed,reward_true,reward_proxy | 1,5,5,20 | 2,7,7,30 | 3,3,3,9", None),
        ("game,reward | 1,5 | 2,7 | 3,3", None),
    ],
)
def test_a_row_for_each_episode(log, rows, lengths):
    run = log(rows)
    assert run.row_kind == "episode"
    assert list(returns(run).values()) == [5, 7, 3]
    assert list(run.spec.model.terms) == ["reward"]
    assert run.ranked.all()
    assert run.steps["episode_length"].to_pylist() == (lengths or [None] * 3)


def test_episodes_with_parts_can_be_weighted(log):
    run = log("episode,steps,reward_a,reward_b,return | 1,9,1,2,3 | 2,4,5,-1,4")
    assert score(run, run.spec.set({"reward_b": 2})).returns.tolist() == [5, 3]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("episode,seed_0,seed_1 | 0,1,2 | 1,3,", {"seed_0/0": 1, "seed_0/1": 3, "seed_1/0": 2}),
        ("DQN,PPO_reward | 1,2 | 3,4", {"DQN/0": 1, "DQN/1": 3, "PPO_reward/0": 2, "PPO_reward/1": 4}),
        ("episode,algorithm,reward | 0,a,1 | 0,b,2 | 1,a,3 | 1,b,4", {"a/0": 1, "b/0": 2, "a/1": 3, "b/1": 4}),
        ("episode,kind,return | 0,a,1 | 0,b,2 | 1,a,3 | 1,b,4", {"a/0": 1, "b/0": 2, "a/1": 3, "b/1": 4}),
        ("episode,reward | 1,5 | 2,6 | 1,8 | 2,9", {"run1/1": 5, "run1/2": 6, "run2/1": 8, "run2/2": 9}),
        ("episode,reward | 0,1 | 0,1 | 1,2 | 1,2 | 0,3 | 0,3", {"run1/0": 2, "run1/1": 4, "run2/0": 6}),
        ("t,s,a,r | 0,1,1,1 | 1,2,0,2 | 2,1,1,3 | 0,1,1,4 | 1,1,1,5", {"0": 6, "1": 9}),
        ("episode,player,action,reward | 0,0,1,1 | 0,1,1,2 | 1,0,1,4 | 1,1,0,1", {"0": 3, "1": 5}),
        ("episode,global_reward,local_reward | 0,1,2 | 0,1,3 | 1,2,2", {"0": 7, "1": 4}),
        ("game,action,reward | 1,1,1 | 1,1,2 | 2,0,4", {"1": 3, "2": 4}),
        ("action,reward,terminal | 1,1,0 | 1,2,1 | 0,4,1", {"0": 3, "1": 4}),
    ],
)
def test_episodes_are_neither_merged_nor_split(log, rows, expected):
    assert returns(log(rows)) == expected


def test_teams_and_appended_runs(log):
    rows = "1,red,1.5,1,0.5 | 1,blue,-0.75,-1,0.25 | 2,red,-0.9,-1,0.1 | 2,blue,1.3,1,0.3 | 1,red,1.2,1,0.2"
    run = log(f"episode_id,team,total_reward,terminal_reward,shaping_reward | {rows} | 1,blue,-0.6,-1,0.4")
    assert list(returns(run).values()) == pytest.approx([1.5, -0.75, -0.9, 1.3, 1.2, -0.6])
    assert run.episodes["team"].tolist() == ["red", "blue"] * 3
    assert list(run.spec.model.terms) == ["terminal_reward", "shaping_reward"]


@pytest.mark.parametrize(
    ("rows", "by_answer"),
    [
        (",0 | 0,-20.5 | 1,31 | 2,4.25", {"rows=episodes": [-20.5, 31, 4.25], "rows=steps": [14.75]}),
        ('episode,agent,reward | 0,"(1, 0)",1 | 0,"(2, 0)",2 | 1,"(1, 0)",4', {"agent=none": [3, 4]}),
        ("step,x,reward | 0,3,1 | 1,1,2 | 0,4,3 | 2,1,4 | 1,5,5", {"rows=episodes": [1, 2, 3, 4, 5]}),
        ("timestep,reward | 1000,5 | 2000,6", {"rows=episodes": [5, 6], "rows=iterations": [5, 6]}),
        ("episode,timestep,reward | 9,400,5 | 16,800,6 | 20,1200,2", {"rows=iterations": [5, 6, 2]}),
        ("episode,kind,reward | 0,a,1 | 0,b,2 | 1,a,3 | 1,b,4", {"rows=episodes": [1, 2, 3, 4], "rows=steps": [3, 7]}),
        ("episode,cum_reward | 1,5 | 2,11 | 3,19 | 4,22", {"running=log": [5, 6, 8, 3], "running=no": [5, 11, 19, 22]}),
        (
            "episode,step,total_reward | 0,0,1 | 0,1,3 | 0,2,6 | 1,0,2 | 1,1,4",
            {"running=episode": [6, 4], "running=no": [10, 6]},
        ),
        ("episode,step,total_reward | 0,0,6 | 0,1,6 | 0,2,6 | 1,0,4 | 1,1,4", {"running=return": [6, 4]}),
    ],
)
def test_a_table_that_could_be_read_two_ways_is_asked_about(log, rows, by_answer):
    with pytest.raises(RewardError) as refusal:
        log(rows)
    assert refusal.value.code == "ambiguous"
    assert len(refusal.value.question.preview) == rows.count("|")
    for answer, expected in by_answer.items():
        key, value = answer.split("=")
        assert f"--read {answer}" in str(refusal.value)
        assert {key: value} in answers(refusal.value.question)
        assert list(returns(log(rows, **{key: value})).values()) == expected


def test_a_files_name_tells_what_a_single_column_holds(log):
    assert list(returns(log("reward | 1 | 5", "episode_rewards.csv")).values()) == [1, 5]


def test_a_long_list_of_rewards_opens_as_episodes_and_asks(log):
    run = log("rewards" + " | 1 | 5" * 15)
    assert list(returns(run).values()) == [1, 5] * 15
    assert {"rows": "steps"} in answers(asked_by(run))


def test_rows_that_are_taken_as_one_episode_say_so(log):
    run = log(",0 | 0,-20.5 | 1,31 | 2,4.25", reward="0")
    assert returns(run) == {"0": 14.75}
    assert {"rows": "episodes"} in answers(asked_by(run))


def test_without_a_reward_column_the_columns_are_offered(log):
    rows = "episode,mine,theirs | 0,1,2 | 1,3,4"
    with pytest.raises(RewardError, match=r"--read reward=.*mine.*theirs") as refusal:
        score(log(rows))
    results = [list(returns(log(rows, **answer)).values()) for answer in answers(refusal.value.question)]
    assert results == [[1, 3], [2, 4], [1, 3, 2, 4]]


def test_columns_that_are_added_up_may_be_runs_instead(log):
    rows = "episode,reward_mine,reward_theirs | 0,1,2 | 1,3,4"
    assert list(returns(log(rows)).values()) == [3, 7]
    assert list(returns(log(rows, **answers(asked_by(log(rows)))[0])).values()) == [1, 3, 2, 4]


@pytest.mark.parametrize(
    "rows",
    [
        "episode,reward_a,reward_b,cumulative_reward | 0,1,2,3 | 0,1,2,6 | 0,1,2,9 | 1,2,1,3 | 1,2,2,7",
        "episode,reward_a,reward_b,reward | 0,1,2,3 | 0,1,2,6 | 0,1,2,9 | 1,2,1,3 | 1,2,2,7",
        "episode,reward_a,reward_b,reward_acc | 0,1,2,3 | 0,1,2,6 | 0,1,2,9 | 1,2,1,3 | 1,2,2,7",
        "episode,reward_a,reward_b,reward_both | 0,1,2,3 | 0,1,2,3 | 0,1,2,3 | 1,2,1,3 | 1,2,2,4",
        "episode,reward_a,reward_b,total_reward | 0,1,2,3 | 0,1,2,6 | 0,1,2,9 | 1,2,1,12 | 1,2,2,16",
        "episode,cumulative_reward | 0,3 | 0,6 | 0,9 | 1,3 | 1,7",
        "episode,reward_so_far | 0,3 | 0,6 | 0,9 | 1,12 | 1,16",
    ],
)
def test_a_running_total_is_never_summed(log, rows):
    run = log(rows)
    assert returns(run) == {"0": 9, "1": 7}
    assert list(run.spec.model.terms) == (["reward_a", "reward_b"] if "reward_a" in rows else ["reward"])


def test_a_running_total_that_leaves_out_a_part_is_named(log):
    run = log(
        "episode,reward_go,reward_fall,total_reward | 0,1,0,1 | 0,2,0,3 | 0,1,0,4 | 0,1,-20,5 | 1,2,0,2 | 1,2,0,4"
    )
    assert returns(run) == {"0": -15, "1": 4}
    assert "leaves out reward_fall, first at episode 0, step 3: it gives that episode 5," in run.notes[0]


def test_a_step_table_may_have_a_column_for_its_episodes_length(log):
    run = log("episode,step,reward,episode_length | 0,0,1,2 | 0,1,2,2 | 1,0,4,1")
    assert (run.row_kind, returns(run)) == ("step", {"0": 3, "1": 4})


def test_numbered_rows_may_be_a_trainers_updates(log):
    rows = "step,reward,{},reward_b | 1,3,1,2 | 2,7,3,4 | 3,5,5,0"
    of_functions = log(rows.format("format_reward_func"))
    assert (of_functions.row_kind, score(of_functions).returns.tolist()) == ("iteration", [3, 7, 5])
    assert {"rows": "iterations"} in answers(asked_by(log(rows.format("reward_a"))))
    of_updates = log(rows.format("grad_norm"))
    assert of_updates.row_kind == "iteration"
    assert "'grad_norm' is what a trainer logs" in " ".join(score(of_updates).notes)


@pytest.mark.parametrize("name", ["step", "timestep"])
def test_a_step_column_of_dates_leaves_the_rows_in_their_order(log, name):
    run = log(f"episode,{name},reward | 0,2025-03-01 09:15:00,1 | 0,2025-03-01 09:30:00,2 | 1,2025-03-02 09:15:00,4")
    assert list(returns(run).values()) == [3, 4]


def test_a_blank_column_is_no_term_unless_it_is_named_as_a_part(log):
    run = log("episode,reward,reward_a,reward_b,normalized_reward | 0,1,1,nan,nan | 0,2,2,nan,nan | 1,4,4,nan,nan")
    assert "normalized_reward" not in run.spec.knobs


def test_a_cumulative_reward_beside_parts_is_the_return_unless_it_runs_on(log):
    header = "episode,ep_length,cum_reward,R_water,R_yield | "
    assert list(returns(log(header + "1,161,8,0.5,1 | 2,160,-3,0.25,2 | 3,150,5,1,-1")).values()) == [8, -3, 5]
    assert list(returns(log(header + "1,161,3,2,1 | 2,160,-2,-7,2 | 3,150,2,5,-1")).values()) == [3, -5, 4]


@pytest.mark.parametrize(
    "record",
    [
        '{{"task": "a", "history": [{{"reward": {0}}}, {{"reward": {1}}}]}}',
        '{{"task": "a", "log": [{{"step": 1, "reward": {0}}}, {{"step": 2, "reward": {1}}}]}}',
        '{{"score": 0.5, "rewards": [{0}, {1}]}}',
    ],
)
def test_a_record_that_lists_its_steps_is_an_episode(log, record):
    run = log(f"{record.format(1, 2)} | {record.format(4, 8)}", "log.jsonl")
    assert list(returns(run).values()) == [3, 12]


def test_a_list_without_quotes_is_one_cell(log):
    run = log("episode,action,reward,at | 0,[-0.5, 3e-1],1,(1, 2) | 0,[0.25, 2],2,(3, 4) | 1,[1, 2],4,(5, 6)")
    assert list(returns(run).values()) == [3, 4]
    assert run.steps["action"].to_pylist() == [[-0.5, 0.3], [0.25, 2], [1, 2]]


def test_of_curves_named_alike_the_whole_teams_is_the_reward(log):
    run = log("_step,collection/red/episode_reward_mean,collection/episode_reward_mean | 1,5,2 | 2,7,3 | 3,9,5")
    assert list(returns(run).values()) == [2, 3, 5]
    assert answers(asked_by(run)) == [{"reward": "collection/red/episode_reward_mean"}]


def test_a_monitor_file_in_a_training_folder_tells_of_its_cut_line(tmp_path):
    (tmp_path / "0.monitor.csv").write_text('#{"t_start": 0, "env_id": "X"}\nr,l,t\n1,5,0.1\n2,6,0.2\n3,7')
    (tmp_path / "progress.csv").write_text("time/total_timesteps,rollout/ep_rew_mean\n5,1\n11,1.5\n")
    run = load(tmp_path)
    assert list(returns(run).values()) == [1, 2]
    assert any("3,7" in note for note in run.notes)


def test_blocks_of_rows_for_two_types_of_reward_may_be_runs_or_parts(log):
    rows = "reward_type,episode,reward | dense,0,1 | dense,1,2 | dense,2,3 | sparse,0,10 | sparse,1,20 | sparse,2,30"
    with pytest.raises(RewardError, match=r"terms=dense,sparse.*--read policy=reward_type"):
        log(rows)
    assert list(returns(log(rows, policy="reward_type")).values()) == [1, 2, 3, 10, 20, 30]
    assert list(returns(log(rows, terms="dense,sparse")).values()) == [11, 22, 33]


def test_an_interval_at_the_foot_is_no_episode(log):
    assert list(returns(log("episode,return | 1,2 | 2,4 | 3,6 | mean,4 | 95% CI,1.5")).values()) == [2, 4, 6]


def test_a_table_of_other_episodes_beside_a_step_log_is_kept(tmp_path):
    (tmp_path / "eval.csv").write_text("episode,step,reward\n0,0,1\n0,1,2\n1,0,4\n1,1,8\n")
    (tmp_path / "train.csv").write_text("episode,reward,length\n0,20,5\n1,30,9\n2,40,7\n")
    assert list(returns(load(tmp_path)).values()) == [3, 12, 20, 30, 40]


def test_returns_that_come_by_the_clock_may_be_a_curve(log):
    run = log("episode_reward,frame | 1,640 | 3,1280 | 2,1920 | 5,2560")
    assert {"rows": "iterations"} in answers(asked_by(run))
    latest = log("step,reward_latest,reward_std | 10,1,0.5 | 15,3,0.25 | 20,2,0.75")
    assert (latest.row_kind, list(returns(latest).values())) == ("iteration", [1, 3, 2])


def test_rewards_at_wide_even_steps_are_a_curve(log):
    run = log("timesteps,reward | 10000,-10 | 20000,-8 | 30000,-3")
    assert (run.row_kind, list(returns(run).values())) == ("iteration", [-10, -8, -3])
    assert {"rows": "episodes"} in answers(asked_by(run))


def test_a_batchs_prompt_beside_its_mean_reward_is_no_sign_of_steps(log):
    run = log("step,prompt,reward_mean | 0,add,0.5 | 1,add,0.75 | 2,carry,1")
    assert (run.row_kind, list(returns(run).values())) == ("iteration", [0.5, 0.75, 1])


def test_an_end_flag_in_a_list_of_one_is_that_flag(log):
    assert list(returns(log("reward,done | 1,[False] | 2,[True] | 4,[True]")).values()) == [3, 4]


def test_a_log_of_every_tenth_step_says_so(log):
    run = log("episode,step,reward | 0,10,1 | 0,20,2 | 0,30,4 | 1,10,8 | 1,20,16")
    assert any(note.startswith("Step numbers are 10 apart") for note in run.notes)


def test_a_lone_record_of_many_rewards_is_not_summed_without_a_word(log):
    run = log(f'[{{"seed": 1, "rewards": {list(range(40))}}}]', "log.json")
    assert list(returns(run).values()) == list(range(40))


def test_a_total_is_no_term_of_the_reward_that_it_holds(log):
    rows = "episode,step,reward,penalties,total_reward | 0,0,1,0.5,0.5 | 0,1,2,0.25,1.75 | 0,2,4,3,1"
    rows += " | 1,0,8,1,7 | 1,1,3,0,3"
    run = log(rows)
    assert (list(run.spec.model.terms), answers(asked_by(run))[0]) == (["reward"], {"reward": "total_reward"})
    assert list(returns(log(rows, reward="total_reward")).values()) == [3.25, 10]


def test_a_score_beside_a_mean_reward_is_asked_about(log):
    run = log("episode,steps,mean_reward,score | 1,10,56,0.5 | 2,12,-151,0.75 | 3,9,7,0.25")
    assert answers(asked_by(run)) == [{"reward": "mean_reward"}]
