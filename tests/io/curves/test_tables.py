"""Tables whose rows are training iterations."""

import json

import pandas as pd
import pytest

from rewards import RewardError, load
from tests.io.curves.helpers import FILES, beside, note, returns, terms

PROGRESS = """rollout/ep_len_mean,time/total_timesteps,rollout/ep_rew_mean,time/iterations,eval/mean_reward
80,2048,-40,1,
95,4096,-10,2,
,5000,,,30
130,6144,25,3,
"""


def table(**columns):
    return pd.DataFrame({name.replace("__", "/"): values for name, values in columns.items()})


def test_evaluation_is_a_second_curve_and_no_row(write):
    run = load(write("log.csv", PROGRESS))
    assert (run.row_kind, run.training.axis) == ("iteration", "Environment steps")
    assert returns(run) == {"2048": -40, "4096": -10, "6144": 25}
    assert beside(run) == {("", "evaluation"): {5000: 30}}
    assert terms(run) == {"reward": 1}
    assert "only the total" in note(run, "parts-unknown")
    swapped = load(write("log.csv", PROGRESS), {"curve": "evaluation"})
    assert returns(swapped) == {"5000": 30}
    assert beside(swapped) == {("", "training"): {2048: -40, 4096: -10, 6144: 25}}


@pytest.mark.parametrize(
    ("header", "axis"),
    [
        ("_step,collection/reward/episode_reward_mean,collection/reward/episode_reward_min", "Step"),
        ("TotalEnvInteracts,AverageEpRet,MaxEpRet", "Environment steps"),
        ("global_step,charts/episodic_return,charts/episodic_length", "Global step"),
        ("total_timesteps,eprewmean,eplenmean", "Environment steps"),
        ("iteration,reward,loss", "Iteration"),
        ("Epoch,Average Return,Std Return", "Epoch"),
        ("step,reward,reward_std", "Step"),
        ("step,train/reward,train/kl", "Step"),
        ("timesteps,mean_reward,std_reward", "Environment steps"),
    ],
)
def test_trainers_headers(write, header, axis):
    run = load(write("log.csv", f"{header}\n10,-7,1\n20,-5,4\n30,-3,2\n"))
    assert (returns(run), terms(run), run.training.axis) == ({"10": -7, "20": -5, "30": -3}, {"reward": 1}, axis)


@pytest.mark.parametrize(
    "text",
    [
        "step,reward,avg_reward\n0,1,1\n1,3,2\n2,2,2\n",
        "step,reward/a,reward/b,reward\n0,1,1,2\n1,3,2,5\n2,2,2,4\n",
        "episode,total_steps,reward,avg_reward\n0,10,1,1\n1,30,3,2\n",
        "iteration,reward\n0,1\n0,2\n1,3\n1,4\n",
        "iteration,action,reward\n0,1,1\n1,0,2\n",
        "global_step,reward,done\n0,1,0\n1,2,1\n",
    ],
)
def test_steps_and_episodes_are_not_taken_for_iterations(write, text):
    assert load(write("log.csv", text)).row_kind != "iteration"


def test_the_user_says_what_a_row_is(write):
    assert returns(load(write("a.csv", "step,reward\n5,1\n6,2\n"), {"rows": "iterations"})) == {"5": 1, "6": 2}
    assert returns(load(write("b.csv", "episode,avg_reward\n3,1\n4,2\n"), {"rows": "iterations"})) == {"3": 1, "4": 2}
    assert list(returns(load(write("c.csv", "iteration,reward\n5,1\n6,2\n"), {"rows": "steps"})).values()) == [3]
    assert "--read rows=steps" in note(load(write("e.csv", "step,mean_reward\n0,1\n1,2\n")), "rows-assumed")
    chosen = load(write("d.csv", "t,gain\n5,1\n6,2\n"), {"rows": "iterations", "reward": "gain", "step": "t"})
    assert (returns(chosen), chosen.training.axis) == ({"5": 1, "6": 2}, "t")


FORWARD, CONTROL = pd.Series([1.0, 4, 2, 8, 5, 7, 3]), pd.Series([-1.0, -2, -4, -3, -1, -6, -5])
TOTAL = FORWARD + CONTROL


@pytest.mark.parametrize("pattern", ["reward/{}", "reward_{}", "{}_reward", "custom_metrics/rew_{}_mean", "{}"])
def test_statistics_and_copies_are_never_terms(pattern):
    parts = {pattern.format("forward"): FORWARD, pattern.format("control"): CONTROL}
    others = {"max": TOTAL + 3, "std": FORWARD / 3, "cumulative": TOTAL.cumsum(), "rate": TOTAL / 50}
    others = {pattern.format(name): values for name, values in others.items()}
    run = load(pd.DataFrame({"iteration": range(7), "mean_reward": TOTAL, "ep_len_mean": FORWARD, **others, **parts}))
    forward, control = terms(run)
    assert ("forward" in forward, "control" in control) == (True, True)
    assert list(returns(run, **{control: 2}).values()) == list(FORWARD + 2 * CONTROL)


def test_weights_are_found_only_where_they_reproduce_the_total():
    parts = {"iteration": range(7), "reward_forward": FORWARD, "reward_control": CONTROL}
    assert terms(load(table(**parts, mean_reward=2 * FORWARD + 0.25 * CONTROL))) == {
        "reward_forward": 2,
        "reward_control": 0.25,
    }
    loose = table(**parts, mean_reward=2 * FORWARD + CONTROL + [0, 0.1, 0, 0, -0.1, 0, 0])
    run = load(loose)
    assert terms(run) == {"reward": 1}
    assert "--read terms=reward_forward,reward_control" in note(run, "terms-suggested")
    accepted = load(loose, {"terms": "reward_forward,reward_control"})
    assert terms(accepted) == {"reward_forward": 1, "reward_control": 1}
    assert list(returns(accepted).values()) == pytest.approx(list(loose["mean_reward"]))


def test_two_rows_prove_no_weights():
    run = load(table(iteration=[0, 1], reward_a=[1, 0], reward_b=[0, 1], mean_reward=[3, 5]))
    assert terms(run) == {"reward": 1}


def test_two_totals_are_asked_about():
    log = table(iteration=[0, 1], mean_reward=[1, 2], avg_reward=[3, 4])
    with pytest.raises(RewardError, match="--read reward=mean_reward or --read reward=avg_reward") as raised:
        load(log)
    assert raised.value.question.preview["avg_reward"].to_pylist() == [3, 4]
    assert returns(load(log, {"reward": "avg_reward"})) == {"0": 3, "1": 4}


def test_under_a_trainers_axis_only_the_reward_is_asked_for():
    log = table(Epoch=[0, 1], TotalEnvInteracts=[40, 80], Gain=[3, 4])
    with pytest.raises(RewardError, match="--read reward=Gain"):
        load(log)
    assert returns(load(log, {"reward": "Gain"})) == {"40": 3, "80": 4}


def test_a_line_for_each_run_in_a_table():
    seeds = load(table(seed=[1, 2, 1, 2], iteration=[0, 0, 1, 1], mean_reward=[1, 10, 2, 20]))
    assert returns(seeds) == {"seed 1/0": 1, "seed 1/1": 2, "seed 2/0": 10, "seed 2/1": 20}
    appended = load(table(_step=[0, 1, 2, 0, 1], episode_reward_mean=[1, 2, 3, 4, 5]))
    assert returns(appended) == {"#1/0": 1, "#1/1": 2, "#1/2": 3, "#2/0": 4, "#2/1": 5}
    splits = load(table(epoch=[0, 0, 1, 1], split=["train", "test"] * 2, mean_return=[1, 5, 2, 6]))
    assert (returns(splits), beside(splits)) == ({"0": 1, "1": 2}, {("", "evaluation"): {0: 5, 1: 6}})


def test_a_bad_cell_stops_only_the_reward(write):
    run = load(write("a.csv", "iteration,mean_reward,loss\n0,1,#DIV/0!\n1,2,3\n"))
    assert returns(run) == {"0": 1, "1": 2}
    with pytest.raises(RewardError, match=r"mean_reward.*oops"):
        load(write("b.csv", "iteration,mean_reward\n0,1\n1,oops\n2,3\n"))


def test_wandbs_export_of_a_chart(write):
    columns = [f"{run} - train/reward{end}" for run in ("a - 1", "b") for end in ("", "__MIN", "__MAX")]
    run = load(write("export.csv", ",".join(["Step", *columns]) + "\n0,1,0,2,,,\n5,2,1,3,7,6,8\n"))
    assert returns(run) == {"a - 1/0": 1, "a - 1/5": 2, "b/5": 7}
    assert terms(run) == {"reward": 1}
    reordered = load(write("reordered.csv", ",".join([*columns[3:], "Step"]) + "\n7,6,8,5\n"))
    assert returns(reordered) == {"5": 7}


def test_rows_without_a_reward_are_counted(write):
    run = load(write("log.csv", "iteration,mean_reward,loss\n0,,5\n1,2,4\n2,3,3\n"))
    assert (returns(run), "1 of 3 rows" in note(run, "rows-left-out")) == ({"1": 2, "2": 3}, True)


def test_tensorboards_downloads(write, tmp_path):
    points = [[1700000000.5, 0, 1.5], [1700000001.5, 10, 2.5]]
    csv = "Wall time,Step,Value\n" + "".join(f"{time},{step},{value}\n" for time, step, value in points)
    for path in (write("PPO_1.csv", csv), write("PPO_1.json", json.dumps(points))):
        run = load(path)
        assert returns(run) == {"0": 1.5, "10": 2.5}
        assert "doesn't say of what" in note(run, "curve-unnamed")
    with pytest.raises(RewardError, match="--read reward=train_loss"):
        load(write("run-PPO_1-tag-train_loss.csv", csv))

    (folder := tmp_path / "downloads").mkdir()
    for tag, values in {"Episode_Reward_a": (1, 2), "Episode_Reward_b": (3, 5), "Train_mean_reward": (8, 14)}.items():
        rows = "".join(f"1700000000.5,{step},{value}\n" for step, value in enumerate(values))
        (folder / f"run-walk-tag-{tag}.csv").write_text(f"Wall time,Step,Value\n{rows}")
    assert returns(load(folder), b=0) == {"0": 2, "1": 4}


def test_mlflows_export(write):
    rows = "a,reward,1,0,17", "a,reward,2,1,18", "a,loss,9,0,17", "b,reward,5,0,19"
    run = load(write("metrics.csv", "\n".join(["run_id,key,value,step,timestamp", *rows])))
    assert returns(run) == {"a/0": 1, "a/1": 2, "b/0": 5}


def state(accuracy, style, total):
    history = [
        {"step": step, "epoch": step / 8, "reward": paid, "reward_std": 1, "rewards/style/mean": second}
        | {"rewards/accuracy/mean": first, "rewards/accuracy/std": 0.5}
        for step, (first, second, paid) in enumerate(zip(accuracy, style, total, strict=True), 1)
    ]
    return json.dumps({"global_step": len(history), "max_steps": 9, "log_history": [*history, {"step": 9, "loss": 1}]})


def test_a_trainers_state_gives_the_weights_that_it_proves(write):
    run = load(write("a.json", state([0.5, 0.25, 1], [0.1, 0.7, 0.3], [1.05, 0.85, 2.15])))
    assert terms(run) == {"style": 0.5, "accuracy": 2}
    unproved = write("b.json", state([0.5, 0.25, 1], [0.1, 0.7, 0.3], [1.05, 0.85, 2.4]))
    assert terms(load(unproved)) == {"style": 1, "accuracy": 1}
    assert "may not be what was trained on" in note(load(unproved), "weights-unknown")
    assert terms(load(unproved, {"weight.style": 0.5, "weight.accuracy": 2})) == {"style": 0.5, "accuracy": 2}


def test_trls_own_state(real):
    path = real / "trials/trl/eval/trainer_state.json"
    history = json.loads(path.read_text())["log_history"]
    run = load(path)
    assert terms(run) == {"accuracy_reward": 2, "style_reward": 0.5}
    assert returns(run) == pytest.approx({str(it["step"]): it["reward"] for it in history if "reward" in it})
    accuracy = {it["step"]: 2 * it["eval_rewards/accuracy_reward/mean"] for it in history if "eval_reward" in it}
    assert beside(run, style_reward=0)["", "evaluation"] == pytest.approx(accuracy)
    assert load(path.parent).row_kind == "step"


def test_of_a_trainers_checkpoints_the_latest_is_read(tmp_path):
    for steps in (2, 10):
        (folder := tmp_path / "out" / f"checkpoint-{steps}").mkdir(parents=True)
        (folder / "trainer_state.json").write_text(state(range(steps), [0] * steps, range(steps)))
    assert list(returns(load(tmp_path / "out")).values()) == list(range(10))


@pytest.mark.parametrize("stack", ["old", "new"])
@pytest.mark.parametrize("file", ["progress.csv", "result.json", "events*", ""])
def test_rllib(stack, file):
    folder = FILES / f"rllib_{stack}"
    results = [json.loads(line) for line in (folder / "result.json").read_text().splitlines()]
    run = load(next(folder.glob(file)) if file else folder)
    steps = 1 if (stack, file) == ("new", "events*") else 128  # there, Tune counts iterations
    trained = {str(steps * it["training_iteration"]): it["env_runners"]["episode_return_mean"] for it in results}
    evaluated = [it["evaluation"]["env_runners"]["episode_return_mean"] for it in results]
    assert returns(run) == pytest.approx(trained)
    assert list(beside(run)["", "evaluation"].values()) == pytest.approx(evaluated)
    assert terms(run) == {"reward": 1}


def test_rllibs_last_line_may_be_half_written(write):
    run = load(write("result.json", (FILES / "rllib_new/result.json").read_text()[:-500]))
    assert list(returns(run)) == ["128", "256"]
    assert "cut short" in note(run, "file-damaged")
