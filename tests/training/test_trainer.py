import json
import subprocess
import sys

import numpy as np
import pytest

import rewards
from rewards import Spec, score
from rewards.core.errors import RewardError
from rewards.training import summary, trainer
from rewards.training.plan import TrainingPlan
from rewards.training.progress import Point, Result
from rewards.training.rollouts import random_actions
from rewards.training.tasks import task_for
from rewards.training.trainer import train
from rewards.views.figures import train as train_figures
from tests.training.lever import LEVER, SPEC

ONE_TURN = ("--steps", 1, "--seeds", 1, "--episodes", 1)


def test_each_learner_goes_after_its_own_reward(cli, write, tmp_path):
    """Left pays +1 and right -1 in the file, and --set turns that round. The best return is 10."""
    words = ("--spec", write("lever.toml", SPEC), "--set", "left=-1", "--set", "right=1", "--baseline")
    code, out, err = cli(
        "train", LEVER, *words, "--steps", 6000, "--seeds", 1, "--format", "json", "-o", tmp_path / "r"
    )
    assert code == 0, err
    assert "preview" in err
    chance, trained, baseline = json.loads(out)["results"]
    assert abs(chance["returns"]["trained"]) < 3
    assert trained["returns"]["trained"] > 7
    assert baseline["returns"]["trained_on_baseline"] > 7
    assert trained["outcome"] > 8.5 > 1.5 > baseline["outcome"]
    for point in json.loads(out)["curves"]:
        sign = 1 if point["policy"] == "trained" else -1
        assert point["buckets"] == pytest.approx(
            {"left": -sign * (10 - point["outcome"]), "right": sign * point["outcome"]}
        )
    scores = score(rewards.load(tmp_path / "r"))
    assert scores.run.episodes["policy"].value_counts().to_dict() == {"trained": 8, "trained_on_baseline": 8}
    assert scores.returns.tolist() == (2 * scores.outcome - 10).tolist() == scores.logged.tolist()


def test_a_curve_follows_an_outcome_that_adds_up_under_a_reward_that_reads_arrays():
    """CartPole pays 1 a step, so the sum of its own reward is the episode's length."""
    spec = Spec.parse(
        'outcome = "own"\nsignals.own.formula = "cumsum(reward)"\nterms.tilt.formula = "-abs(next_observation[2])"'
    )
    (point,) = train(TrainingPlan("CartPole-v1", spec, seeds=1, seconds=None, steps=1, episodes=1)).points
    assert point.outcome == pytest.approx(point.length) and point.length > 8


def test_a_seed_learns_the_same_alone_and_among_others():
    spec = Spec.parse(SPEC)
    both = train(TrainingPlan(LEVER, spec, seeds=2, seconds=None, steps=2000))
    alone = train(TrainingPlan(LEVER, spec, seeds=1, first_seed=1, seconds=None, steps=2000))
    assert alone.points == [it for it in both.points if it.seed == 1]
    assert alone.results[1] == both.results[2]
    assert [it.outcome for it in alone.points] != [it.outcome for it in both.points if it.seed == 0]


@pytest.mark.parametrize(("budget", "stop"), [(0.001, False), (3600, True)])
def test_time_or_a_stop_ends_it_after_one_turn(budget, stop, monkeypatch):
    monkeypatch.setattr(trainer, "GRACE", 3600)
    training = train(TrainingPlan(LEVER, Spec.parse(SPEC), seeds=2, seconds=budget), stop=lambda: stop)
    assert [it.steps for it in training.results] == [0, 1024, 1024]


def test_a_turn_that_overruns_the_budget_is_cut_off_and_that_is_said(monkeypatch):
    monkeypatch.setattr(trainer, "GRACE", -1)
    training = train(TrainingPlan(LEVER, Spec.parse(SPEC), seeds=1, seconds=0.001))
    assert [it.steps for it in training.results] == [0, 0]
    assert "ran out" in summary.verdict(training.results)


def test_random_trading_starts_from_the_learners_odds(sample):
    """It holds on nine bars in ten. At even odds it would be one in six, and any learner would seem to beat it."""
    task = task_for("trading", {})
    act = random_actions(task.new_instance(sample.spec).action_space, task.recipe.initial_probabilities)
    actions = act(np.zeros((2000, 1)))
    assert actions.count(0) == pytest.approx(1800, abs=50)


def test_curves_are_discounted_as_returns_are():
    spec = Spec.parse("discount = 0.5\n[terms.alive]")
    (point,) = train(TrainingPlan(LEVER, spec, seeds=1, steps=1)).points
    assert (point.buckets, point.outcome, point.length) == ({"alive": 2 - 0.5**9}, None, 10)


def test_a_spec_that_reads_the_environments_reward_still_does_in_the_rollouts():
    spec = Spec.parse('outcome = "rights"\n[terms.own]\nweight = 2\nformula = "reward"')
    scores = score(train(TrainingPlan(LEVER, spec, seeds=1, steps=1)).run)
    assert scores.returns.tolist() == (2 * (10 + 2 * scores.outcome)).tolist()


@pytest.mark.parametrize("domain", ["trading", "grid"])
def test_built_in_rollouts_are_like_the_samples(domain, cli, tmp_path):
    assert cli("train", domain, *ONE_TURN, "-o", tmp_path / "r")[0] == 0
    run, sample = rewards.load(tmp_path / "r"), rewards.load(domain)
    assert set(run.columns) == {*sample.columns, "training_seed"}
    assert score(run).returns.tolist() == pytest.approx(score(run).logged.tolist())
    if domain == "grid":
        assert json.loads(run.frames["trained-0-0"])["tiles"] == json.loads(sample.frames["0"])["tiles"]
    else:
        assert run.numbers("price").tolist() == sample.numbers("price")[:390].tolist()


def test_mujoco_needs_no_spec(cli, tmp_path):
    assert cli("train", "Hopper-v5", "--set", "reward_ctrl=50", *ONE_TURN, "-o", tmp_path / "r")[0] == 0
    run = rewards.load(tmp_path / "r")
    forward, control, survive = (run.numbers(f"reward_{part}") for part in ("forward", "ctrl", "survive"))
    assert run.numbers("reward") == pytest.approx(forward + 50 * control + survive, abs=1e-5)
    assert run.numbers("info/reward") == pytest.approx(forward + control + survive, abs=1e-5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["Hoper-v5"], "Did you mean 'Hopper-v5'"),
        (["tradng"], "Did you mean 'trading'"),
        ([__file__], "needs the environment that it came from"),
        (["text"], "no environment to play in"),
        (["no_such_module:Thing-v0"], "No module named 'no_such_module'"),
        (["CartPole-v1", "--spec", "trading"], "there is no signal"),
        (["grid", "--baseline", "trading"], "grid has no signal"),
        ([LEVER, "--env-arg", "breaks=true"], "raised OSError: the lever came off"),
        (["trading", "--env-arg", "spred=0"], "Did you mean 'spread'"),
        (["trading", "--env-arg", "spread=wide"], "should be a number"),
        (["grid", "--env-arg", "size=2"], "size must be a whole number from 7"),
        (["trading", "--set", "entry=1e300"], "too large"),
        (["trading", "--seconds", "0"], "above 0 seconds"),
        (["trading", "--seconds", "nan"], "above 0 seconds"),
        (["trading", "--seeds", "0"], "seeds must be from 1"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(words, message, cli, tmp_path):
    code, out, err = cli("train", *ONE_TURN, *words, "-o", tmp_path / "r")
    assert (code, out) == (2, "")
    assert message in err
    assert not (tmp_path / "r").exists()


def test_a_result_that_may_mean_little_says_so(cli, write, tmp_path):
    _, _, err = cli("train", LEVER, *ONE_TURN, "--spec", write("s.toml", SPEC), "--baseline", "-o", tmp_path / "r")
    assert "The baseline is the same reward" in err
    assert "may be luck" in err
    longer = Result(policy="trained", seed=0, steps=80_000, returns={}, outcome=None, length=1)
    assert "luck" not in summary.caution([longer])


def test_an_existing_folder_is_refused_before_training(cli, write, tmp_path):
    write("mine.txt", "keep")
    code, _, err = cli("train", "trading", "-o", tmp_path)
    assert code == 2
    assert "already exists" in err


def test_without_the_extra_nothing_loads_torch_and_the_error_names_it(tmp_path):
    script = (
        "import sys; sys.modules.update(torch=None, stable_baselines3=None)\n"
        "import rewards.training.process, rewards.training.worker\n"
        "from rewards.cli.main import main; sys.exit(main(['train', 'trading', '-o', 'r']))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install '.[train]'" in done.stderr


def test_a_plan_needs_a_budget_and_survives_the_trip_to_the_worker():
    spec = Spec.load("trading").set({"trim": 0.25}).mute(["risk"])
    plan = TrainingPlan("trading", spec, Spec.load("trading"), steps=5, settings={"spread": 0.5})
    assert TrainingPlan.from_json(plan.to_json()) == plan
    with pytest.raises(RewardError, match="budget"):
        TrainingPlan("trading", spec, seconds=None)


def test_a_curve_says_when_it_has_no_points_and_shows_the_spread_of_its_first():
    empty = train_figures.learning([], summary.RETURN, "Return", 1.0)
    assert (empty.data, empty.layout.yaxis.visible) == ((), False)
    assert "first episodes" in empty.layout.annotations[0].text
    points = [
        Point(policy="trained", seed=seed, steps=10, episodes=1, buckets={"a": paid}, outcome=None, length=1)
        for seed, paid in enumerate([1.0, 2.0, 6.0])
    ]
    line = train_figures.learning(points, summary.RETURN, "Return", None).data[-1]
    assert [*line.y, *line.error_y.array, *line.error_y.arrayminus] == [3, 3, 2]


def test_the_spread_is_over_the_seeds_means():
    def point(seed, steps, episodes, paid):
        buckets = {"a": paid, "b": 1}
        return Point(
            policy="trained", seed=seed, steps=steps, episodes=episodes, buckets=buckets, outcome=None, length=1
        )

    # The first three fall in one stretch. Seed 0's mean there is (3 × 2 + 6) / 4 = 3.
    points = [point(0, 1, 3, 2), point(0, 2, 1, 6), point(1, 2, 9, 7), point(0, 300, 1, 0)]
    table = summary.curve(points, "trained", summary.RETURN)
    assert np.array(table[["steps", "mean", "min", "max"]]).tolist() == [[2, 6, 4, 8], [300, 1, 1, 1]]
    assert summary.curve(points, "trained", summary.OUTCOME).empty

    results = [
        Result(policy=policy, seed=seed, steps=1, returns={"trained": paid}, outcome=None, length=1)
        for policy, seed, paid in [("random_actions", None, 2), ("trained", 0, 1), ("trained", 1, 5)]
    ]
    assert summary.verdict(results).startswith("1 of 2 seeds beat")
    shown = summary.results_table(results, TrainingPlan(LEVER, Spec.parse(SPEC)))
    assert shown.to_numpy().tolist() == [["Trained", "3 (1 to 5)"], ["Random actions", "2"]]
