"""Each library's own formula, against what the library itself paid."""

import gymnasium
import highway_env  # noqa: F401
import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Recorder, score
from rewards.io.export import trainers
from tests.io.datasets.helpers import codes, weights
from tests.io.test_trainer_exports import executed, play

pytestmark = pytest.mark.filterwarnings("ignore:.*out of date:DeprecationWarning", "ignore:Recording run")


@pytest.mark.parametrize(
    ("name", "knobs"),
    [
        ("exit-v0", {"collision_reward": -0.5, "right_lane_reward": 0.3, "goal_reward": 2}),
        ("u-turn-v0", {"collision_reward": -3, "left_lane_reward": 0.7}),
        ("intersection-v0", {"high_speed_reward": 0.5, "arrived_reward": 3, "normalize": 1}),
        ("racetrack-v0", {"collision_reward": -3, "action_reward": -0.8}),
        ("two-way-v0", {"left_lane_reward": 0.6, "high_speed_reward": 2}),
    ],
)
def test_a_scenario_pays_as_predicted(tmp_path, name, knobs):
    play(Recorder(tmp_path / "run").wrap(gymnasium.make(name)), episodes=1, steps=3)
    run = rewards.load(tmp_path / "run")
    assert run.unexplained is None
    tuned = run.spec.set(knobs)
    predicted = score(run, tuned).returns.tolist()
    assert predicted != pytest.approx(score(run).returns.tolist(), abs=1e-3)
    assert play(executed(trainers.gymnasium(tuned))["env"], episodes=1, steps=3) == pytest.approx(predicted)


def raw_terms(*flags, **sizes):
    """Forty steps of terms between 0 and their size, and of flags that are seldom set."""
    random = np.random.default_rng(0)
    columns = {name: size * random.random(40) for name, size in sizes.items()}
    return pd.DataFrame(columns | {name: 1.0 * (random.random(40) < 0.2) for name in flags})


@pytest.mark.parametrize("normalized", [False, True])
def test_arriving_at_the_intersection_replaces_the_other_terms(normalized):
    log = raw_terms("collision_reward", "arrived_reward", "off", high_speed_reward=1)
    log["on_road_reward"] = 1 - log.pop("off")
    paid = np.where(log.arrived_reward, 3, -5 * log.collision_reward + 0.5 * log.high_speed_reward) * log.on_road_reward
    run = rewards.load(log.assign(reward=(paid + 5) / 8 if normalized else paid))
    assert weights(run) == pytest.approx({"collision_reward": -5, "high_speed_reward": 0.5, "arrived_reward": 3})
    assert (run.spec.knobs["normalize"], run.unexplained) == (normalized, None)


def test_the_exit_is_clipped():
    log = raw_terms("collision_reward", "goal_reward", high_speed_reward=1, right_lane_reward=5)
    run = rewards.load(log.assign(reward=(log.goal_reward + 0.3 * log.high_speed_reward).clip(0, 1)))
    assert run.unexplained is None
    assert weights(run) == {"collision_reward": 0, "goal_reward": 1, "high_speed_reward": 0.3, "right_lane_reward": 0}


def test_the_racetracks_range_ends_at_one_which_fixes_the_scale():
    log = raw_terms("collision_reward", lane_centering_reward=1, action_reward=1).assign(on_road_reward=1.0)
    paid = 2 * log.lane_centering_reward - 0.5 * log.action_reward - 3 * log.collision_reward
    run = rewards.load(log.assign(reward=(paid + 3) / 4))
    assert weights(run) == pytest.approx({"lane_centering_reward": 2, "action_reward": -0.5, "collision_reward": -3})


def test_a_wrapped_scenario_has_no_parts():
    log = raw_terms("collision_reward", left_lane_reward=1, high_speed_reward=1).assign(on_road_reward=1.0)
    run = rewards.load(log.assign(reward=np.tanh(3 * log.high_speed_reward)), {"weight.collision_reward": -2})
    assert (weights(run), run.unexplained) == ({"reward": 1}, None)
    assert "no-parts" in codes(run)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("exit-v0", {"collision_reward": 0, "goal_reward": 1, "high_speed_reward": 0.1, "right_lane_reward": 0}),
        ("u-turn-v0", {"collision_reward": -1, "left_lane_reward": 0.1, "high_speed_reward": 0.4}),
        ("intersection-v0", {"collision_reward": -5, "high_speed_reward": 1, "arrived_reward": 1}),
        ("linear_mo-hopper-v5", {"vector_reward_0": 0.5, "vector_reward_1": 0.3, "vector_reward_2": 0.2}),
        ("spread_True", {"collisions": -0.3, "min_dists": -0.7}),
    ],
)
def test_real_recordings(real, name, wanted):
    run = rewards.load(real / "trials/recordings" / name)
    assert (weights(run), run.unexplained) == (wanted, None)
    code = trainers.gymnasium(run.spec)
    assert {"spread_True": "local_ratio=0.3", "linear_mo-hopper-v5": "[0.5, 0.3, 0.2]"}.get(name, repr(name)) in code
    assert ("weight-assumed" in codes(run)) == (name == "intersection-v0")  # nobody arrived


def test_objectives_are_preferred_to_other_columns_that_fit():
    log = raw_terms(vector_reward_0=1, vector_reward_1=1)
    log.insert(0, "reward_forward", 2 * log.vector_reward_0)
    run = rewards.load(log.assign(reward=0.5 * log.vector_reward_0 + 0.25 * log.vector_reward_1))
    assert weights(run) == {"vector_reward_0": 0.5, "vector_reward_1": 0.25}


def test_weights_that_change_during_the_run_are_part_of_each_term():
    log = pd.DataFrame({"episode": [0, 1], "vector_reward": [[1, 2], [3, 4]], "reward": [1.5, 3]})
    run = rewards.load(log.assign(reward_weights_0=[0.5, 1], reward_weights_1=[0.5, 0]))
    assert score(run).terms.to_numpy().tolist() == [[0.5, 1], [3, 0]]


def test_another_scenarios_benchmark_data_is_not_simple_spread():
    log = raw_terms(**{f"benchmark_data_{index}": 1 for index in range(4)})
    run = rewards.load(log.assign(reward=-0.3 * log.benchmark_data_1 - 0.7 * log.benchmark_data_2))
    assert run.spec.model.trainer.kind is None
