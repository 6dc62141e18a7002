"""What Breakdown sends to the browser, and its CSV."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from rewards import Run, Spec, score
from rewards.core.run.narrowing import NarrowedRun
from rewards.core.run.pooling import pooled
from rewards.views import assets
from rewards.views.breakdown import focus, page, table, tabs
from rewards.views.breakdown.focus import Focus
from rewards.views.figures import breakdown as figures
from rewards.workspace import actions
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

# Speed pays a 6, b 20, c 8 and d 2, and time costs 2, 1, 1 and 1. So the returns are 4, 19, 7 and 1.
STEPS = {
    "episode": ["a", "a", "b", "c", "d"],
    "policy": ["slow", "slow", "fast", "fast", "slow"],
    "track": ["wet", "wet", "dry", "wet", "dry"],
    "speed": [1.0, 2.0, 10.0, 4.0, 1.0],
}
SPEC = Spec.parse('terms = { pace = { formula = "speed", weight = 2 }, time = { formula = "1", weight = -1 } }')
BASELINE = SPEC.set({"pace": 1})
RUN = Run(pd.DataFrame(STEPS), labels=["policy", "track"])


def focus_on(run=RUN, **params):
    view = {key: [value] if isinstance(value, str) else value for key, value in params.items()}
    return Focus(score(run, SPEC), score(run, BASELINE), view)


def payload(focused):
    data, bulk = page.payload(focused, SPEC)
    json.dumps(data, allow_nan=False)
    assets.pack(bulk)
    return data, bulk


def paid(focused, matrix):
    return focused.scores.terms_of(np.asarray(matrix)).tolist()


@pytest.mark.parametrize(
    ("params", "name", "terms", "baseline"),
    [
        ({}, "4 episodes", [9, -1.25], 3.25),
        ({"only_track": "wet"}, "2 episodes", [7, -1.5], 2),
        ({"only_track": ["wet", "dry", "icy"]}, "4 episodes", [9, -1.25], 3.25),
        ({"of": "policy", "policy": "fast"}, "Fast, 2 episodes", [14, -1], 6),
        ({"of": "policy", "policy": "fast", "only_track": "wet"}, "Fast, 1 episode", [8, -1], 3),
        ({"of": "episode"}, "Episode b · Fast", [20, -1], 9),
        ({"of": "episode", "episode": "a"}, "Episode a · Slow", [6, -2], 1),
        ({"of": "episode", "episode": "b", "only_track": "wet"}, "Episode c · Fast", [8, -1], 3),
    ],
)
def test_the_waterfall_is_of_the_chosen_episodes(params, name, terms, baseline):
    focused = focus_on(**params)
    data, bulk = payload(focused)
    assert (data["name"], paid(focused, bulk["mean"]), bulk["baseReturn"]) == (name, [terms], baseline)


def test_an_episode_that_was_chosen_for_the_user_is_kept_and_an_absent_one_is_told():
    focused = focus_on(of="episode", episode="z")
    assert (focused.view["episode"], focused.absent) == (["b"], ["z"])


def test_filters_that_leave_nothing_can_still_be_removed():
    run = Run(pd.DataFrame(STEPS).iloc[:3], labels=["policy", "track"])
    data, bulk = payload(focus_on(run, of="episode", only_policy="fast", only_track="wet"))
    assert bulk["mean"] is None
    assert [menu["values"] for menu in data["filters"]] == [["fast"], ["wet"]]


@pytest.mark.parametrize(
    ("params", "tab"),
    [
        ({}, "overview"),
        ({"tab": "groups"}, "overview"),
        ({"a": "slow"}, "compare"),
        ({"a": "x", "tab": "terms"}, "terms"),
    ],
)
def test_a_link_opens_the_tab_that_its_parameters_are_for(params, tab):
    assert payload(focus_on(**params))[0]["tab"] == tab


def test_the_rivals_start_as_the_best_paid_and_the_runner_up():
    for params, wanted in [({}, [[14, -1], [4, -1.5]]), ({"compare": "episodes"}, [[20, -1], [8, -1]])]:
        focused = focus_on(tab="compare", **params)
        assert [paid(focused, rival)[0] for rival in payload(focused)[1]["rivals"]] == wanted


def test_the_rivals_stay_when_a_slider_changes_their_order():
    focused = focus_on(tab="compare")
    payload(focused)
    turned = score(RUN, SPEC.set({"pace": -2}))
    assert [rival["name"] for rival in payload(Focus(turned, turned, focused.view))[0]["rivals"]] == ["Fast", "Slow"]


def test_a_rival_that_is_gone_is_not_replaced_by_the_other():
    assert [rival["name"] for rival in payload(focus_on(a="gone", b="fast"))[0]["rivals"]] == ["Slow", "Fast"]


def test_over_training_has_only_the_episodes_that_pass_the_filters():
    focused = focus_on(along="episode", only_policy="fast")
    assert paid(focused, payload(focused)[1]["trend"]["matrix"]) == [[20, -1], [8, -1]]


def test_a_large_run_sends_bounded_samples_and_exact_means(monkeypatch):
    monkeypatch.setattr(tabs, "MOST_EPISODES", 3)
    monkeypatch.setattr(table, "MOST_ROWS", 4)
    monkeypatch.setattr(focus, "MOST_OPTIONS", 2)
    run = Run(pd.DataFrame({"episode": np.repeat(np.arange(11), 2), "speed": np.repeat(np.arange(11.0), 2)}))
    focused = focus_on(run, steps_episode="4")
    data, bulk = payload(focused)
    assert paid(focused, bulk["mean"]) == [[20, -2]]
    assert ([episode for episode, _ in bulk["across"]["ids"]], bulk["across"]["count"]) == (["10", "5", "0"], 11)
    assert [value[0] for value, *_ in data["stepsMenu"]["options"]] == ["10", "4", "0"]
    data, bulk = payload(focus_on(run, tab="table"))
    assert (data["ranks"], bulk["table"]["count"]) == ([11, 10, 2, 1], 11)


@pytest.mark.parametrize(("unit", "wanted"), [("team", [[8, -2], [4, -1]]), ("team_mean", [[4, -1], [2, -0.5]])])
def test_pooled_agents_are_added_up_step_by_step(unit, wanted):
    steps = {"episode": "a", "agent": ["x", "x", "y"], "step": [0, 1, 0], "speed": [1.0, 2.0, 3.0]}
    focused = focus_on(pooled(Run(pd.DataFrame(steps)), unit))
    assert paid(focused, payload(focused)[1]["steps"]["matrix"]) == wanted


def test_a_long_episode_has_several_steps_in_each_column():
    focused = focus_on(Run(pd.DataFrame({"speed": np.ones(4001)})))
    steps = payload(focused)[1]["steps"]
    assert (steps["stepsPerColumn"], steps["at"][-1]) == (11, 3993)  # 363 columns of 11 steps, and one of 8
    assert paid(focused, steps["matrix"]) == [[22, -11]] * 363 + [[16, -8]]


def test_the_csv_has_the_tables_rank_baseline_and_order_under_a_search_and_a_filter():
    searched = NarrowedRun(RUN, np.array([True, False, True, True]), "not b")
    rows = csv.DictReader(table.csv(focus_on(searched, only_track="wet")).decode().splitlines())
    columns = "rank", "episode", "return", "baseline", "term:pace"
    assert [[row[name] for name in columns] for row in rows] == [
        ["2", "c", "7.0", "3.0", "8.0"],
        ["3", "a", "4.0", "1.0", "6.0"],
    ]


def test_the_figure_of_buckets_has_a_column_for_each_episode():
    scores = score(RUN, SPEC)
    colors, line = {"pace": "red", "time": "blue"}, ("Return", scores.returns.tolist())
    figure = figures.stacked(scores.buckets, [1, 2, 3, 4], list("abcd"), colors, ("Episode", "Return"), line)
    drawn = {trace.name: list(trace.y) for trace in figure.data}
    assert drawn == {"Pace": [6, 20, 8, 2], "Time": [-2, -1, -1, -1], "Return": [4, 19, 7, 1]}


def test_a_view_sets_its_own_parameters_and_no_others():
    desk = Desk(RunRef("trading"), page="breakdown")
    actions.apply(
        desk, {"type": "view", "params": {"only_regime": ["chop", "bull"], "set": ["exit=9"], "run": ["car"]}}
    )
    assert desk.params == {"run": ["trading"], "only_regime": ["chop", "bull"]}
