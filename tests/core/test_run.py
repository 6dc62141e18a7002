import gc
import weakref

import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, load, score
from rewards.core.run.pooling import TEAM, pooled, units

SPEC = Spec.parse('terms.t.formula = "x"')


@pytest.fixture
def run():
    steps = pd.DataFrame(
        {
            "episode": [1, 1, 1, 2],
            "agent": ["a", "b", "c", "a"],
            "group": ["first", "first", "first", "second"],
            "policy": ["p", "q", "p", "p"],
            "faction": ["red", "red", "blue", "red"],
            "profile": ["u", "v", "w", "u"],
            "x": [1.0, 2.0, 4.0, 8.0],
        }
    )
    labels = ["policy", "faction", "profile"]
    return Run(steps, SPEC, labels=labels, frames={"1": "{}"}, file_columns=["X"], fixed_keys=True, notes=["One."])


@pytest.mark.parametrize("unit", ["agent", TEAM])
@pytest.mark.parametrize("name", ["name", "labels", "own_spec", "index", "groups", "layout", "_built", "brand_new"])
def test_no_attribute_of_a_run_can_be_set_or_deleted(run, unit, name):
    run = pooled(run, unit)
    with pytest.raises(AttributeError, match="can't be changed"):
        setattr(run, name, None)
    with pytest.raises(AttributeError, match="can't be changed"):
        delattr(run, name)


def test_what_a_run_holds_is_read_only(run):
    held = [run.keys, run.labels, run.outcomes, run.notes, run.ids, run.file_columns, run.groups[1]]
    assert {type(value) for value in held} == {tuple}
    for mapping in (run.frames, run.groupings):
        with pytest.raises(TypeError):
            mapping["new"] = ""
    for array in (run.ranked, run.groups[0]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_editing_what_went_in_or_came_out_leaves_the_run_alone():
    frames = {"0": "{}"}
    run = Run(pd.DataFrame({"x": [1.0]}), frames=frames, outcomes=["x"])
    frames.clear()
    episodes = run.episodes
    episodes.loc["0", "x"] = 9.0
    episodes["mine"] = 1
    assert dict(run.frames) == {"0": "{}"}
    assert run.episodes.to_dict("records") == [{"steps": 1, "finished": None, "x": 1}]


def test_replace_changes_only_what_it_is_given(run):
    assert list(run.episodes) == ["steps", "finished", "policy", "faction", "profile"]
    other = run.replace(name="other", labels=["policy"], group_names=["#1", "#2"])
    assert (other.name, list(other.episodes), other.groups[1]) == (
        "other",
        ["steps", "finished", "policy"],
        ("#1", "#2"),
    )
    assert (other.spec, other.notes, other.file_columns, other.fixed_keys) == (SPEC, ("One.",), ("X",), True)
    assert (run.name, run.groups[1]) == ("run", ("first", "second"))


def test_runs_with_the_same_steps_share_their_sums_and_others_do_not(run):
    assert score(run.replace(origin="elsewhere")).matrix is score(run).matrix
    last = run.replace(group_names=["#1", "#2"]).replace(steps=run.steps.slice(3))
    assert (score(last).returns.tolist(), last.groups[1]) == ([8], ("second",))


def test_the_sums_go_when_the_run_does():
    run = Run(pd.DataFrame({"x": [1.0]}), SPEC)
    matrix = weakref.ref(score(run).matrix)
    assert matrix() is not None
    del run
    gc.collect()
    assert matrix() is None


def test_a_sample_keeps_the_unexplained_reward_under_the_runs_own_spec(write):
    rows = "".join(f"{episode},1,1.5\n" for episode in range(100))
    run = load(write("log.csv", "episode,reward_a,reward\n" + rows))
    sample = run.sample(40).replace(name="sample")
    assert len(sample.ids) < 100
    assert set(score(sample, run.spec).buckets["unexplained"]) == {0.5}


def test_a_run_of_no_domain_pools_by_every_domains_labels(run):
    assert units(run) == ["agent", "profile", "faction", "policy", "team", "team_mean"]
    assert score(pooled(run, TEAM)).returns.tolist() == [1 + 2 + 4, 8]
    assert score(pooled(run, "faction")).returns.tolist() == [(1 + 2) / 2, 4, 8]
    assert pooled(run, "faction").labels == ("policy", "faction", "profile")
    assert pooled(run, "policy").labels == ("policy", "profile")


def test_a_changed_pooled_run_is_still_pooled(run):
    team = pooled(run, TEAM).replace(name="other")
    assert (team.name, team.ids) == ("other", (("1", None), ("2", None)))


@pytest.mark.parametrize("derived", [lambda run: run, lambda run: run.with_notes(["Kept."])])
def test_a_later_write_to_the_callers_frame_leaves_the_run_alone(derived):
    frame = pd.DataFrame({"x": [1.0, 2.0]})
    run = derived(Run(frame, SPEC))
    frame.loc[0, "x"] = 50.0
    assert run.steps["x"].to_pylist() == [1, 2]


def test_lengths_are_read_only(run):
    with pytest.raises(ValueError, match="read-only"):
        run.lengths[0] = 99


def test_a_later_write_to_a_loaded_frame_leaves_the_run_alone():
    frame = pd.DataFrame({"reward": [1.0, 2.0]})
    run = load(frame)
    frame.loc[0, "reward"] = 50.0
    assert run.steps["reward"].to_pylist() == [1, 2]


def test_ids_that_have_no_text_are_refused():
    with pytest.raises(RewardError, match="ids must be numbers or text"):
        load(pd.DataFrame({"episode": pd.cut([1.0, 2.0], 2), "reward": [1.0, 2.0]}))
