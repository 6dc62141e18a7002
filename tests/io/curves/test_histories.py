"""A trainer's history is never summed as an episode, however it was saved."""

import pytest
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from rewards import RewardError, load, score
from rewards.io.results import as_table
from tests.io.curves.helpers import events, note, returns, terms


@pytest.fixture
def table(write):
    """Opens three rows under `header`, in which the first column counts and the last is 3, 7 and 5."""

    def open_rows(header, places=(1, 2, 3), /, **read):
        between = header.count(",") - 1
        rows = [
            f"{at},{f'0.{row + 1},' * between}{paid}\n"
            for row, (at, paid) in enumerate(zip(places, "375", strict=True))
        ]
        return load(write("log.csv", f"{header}\n{''.join(rows)}"), read)

    return open_rows


@pytest.mark.parametrize(
    "header",
    [
        "step,loss,learning_rate,kl,reward",
        "Step,Training Loss,completion_length,kl,reward",
        "global_step,epoch,loss,reward",
        "step,pg_loss,entropy,total_reward",
        "epoch,loss,lr,score",
        "step,LR,KL Divergence,prompt_tokens,Reward",
    ],
)
def test_a_table_of_an_optimisers_figures_is_iterations(table, header):
    run = table(header)
    assert (run.row_kind, returns(run)) == ("iteration", {"1": 3, "2": 7, "3": 5})


def test_naming_the_reward_leaves_a_history_one(table):
    assert returns(table("step,loss,kl,judge", reward="judge")) == {"1": 3, "2": 7, "3": 5}
    header = "step,loss,rewards/chosen,rewards/rejected,rewards/accuracies,rewards/margins"
    with pytest.raises(RewardError, match=r"Which one is it.*rewards/margins"):
        table(header)
    run = table(header, reward="rewards/margins")
    assert (returns(run), list(terms(run))) == ({"1": 3, "2": 7, "3": 5}, ["reward"])


@pytest.mark.parametrize(
    "header", ["step,loss,reward", "step,completion_length,kl,reward", "step,loss,lr,epsilon,reward"]
)
def test_what_may_be_either_is_not_summed_if_it_has_an_axis(table, header):
    assert returns(table(header)) == {"1": 3, "2": 7, "3": 5}
    assert "--read rows=steps" in " ".join(score(table(header)).notes)
    assert score(table(header, rows="steps")).returns.tolist() == [15]


@pytest.mark.parametrize(
    ("header", "places"),
    [
        ("step,loss,lr,reward", (1, 2, 1)),
        ("batch_number,loss,lr,kl,reward", (1, 2, 3)),
    ],
)
def test_what_may_be_either_is_asked_about(table, header, places):
    with pytest.raises(RewardError, match=r"What is a row.*rows=steps.*rows=iterations"):
        table(header, places)
    assert score(table(header, places, rows="iterations")).returns.tolist() == [3, 7, 5]
    assert score(table(header, places, rows="steps")).returns.sum() == 15


@pytest.mark.parametrize("header", ["step,price,stop_loss,reward", "step,action_0,loss,lr,reward"])
def test_steps_stay_steps(table, header):
    assert list(returns(table(header)).values()) == [15]


def test_a_history_may_have_a_row_for_each_point(write):
    rows = "step,metric,value\n1,loss,9\n1,reward,3\n2,loss,8\n2,reward,7\n"
    assert returns(load(write("log.csv", rows))) == {"1": 3, "2": 7}


def test_percentiles_are_no_terms(table):
    run = table("update,reward/p10,reward/p90,reward/q25,reward/mean")
    assert (list(terms(run)), returns(run)) == (["reward"], {"1": 3, "2": 7, "3": 5})


def test_an_iteration_without_a_total_is_not_counted_as_checked(tmp_path):
    run = load(events(tmp_path, {"reward/a": [1, 2, 4], "reward/b": [2, 3, 4], "reward/total": [3, 5, None]}))
    table = as_table(score(run))
    assert table["return"].tolist() == [3, 5, 8]
    assert table["logged"].isna().tolist() == [False, False, True]
    assert "on all 2 iterations for which it is logged" in note(run, "match")


def test_pytorchs_add_scalars_is_one_run(tmp_path):
    writing = pytest.importorskip("torch.utils.tensorboard")
    with writing.SummaryWriter(str(tmp_path)) as writer:
        for step in range(3):
            writer.add_scalars("train/reward", {"total": 2 * step + 2, "goal": 3 * step + 2, "fuel": -step}, step)
            writer.add_scalars("loss", {"policy": 1, "value": 2}, step)
    run = load(tmp_path)
    assert returns(run, fuel=2) == {"0": 2, "1": 3, "2": 4}
    assert (sorted(terms(run)), note(run, "runs-left-out")) == (["fuel", "goal"], "")


def test_grouped_scalars_that_start_again_are_cut_by_the_clock(tmp_path):
    events(tmp_path, {})
    for key, values in {"goal": [1, 2, 10, 20], "fuel": [3, 4, 30, 40]}.items():
        (tmp_path / "reward" / key).mkdir(parents=True)  # as tensorboardX lays them out
        with (tmp_path / "reward" / key / "events.out.tfevents.1").open("wb") as file:
            for time, value in enumerate(values):
                summary = Summary(value=[Summary.Value(tag="reward", simple_value=value)])
                RecordWriter(file).write(Event(wall_time=time, step=time % 2, summary=summary).SerializeToString())
    assert returns(load(tmp_path)) == {"#1/0": 4, "#1/1": 6, "#2/0": 40, "#2/1": 60}


def test_runs_that_are_named_after_their_tag_stay_apart(tmp_path):
    events(tmp_path / "reward_v1", {"reward": [1]})
    events(tmp_path / "reward_v2", {"reward": [2]})
    assert returns(load(tmp_path)) == {"reward_v1/0": 1, "reward_v2/0": 2}
