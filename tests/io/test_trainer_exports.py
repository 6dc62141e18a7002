"""Weights for a trainer: the real library takes them, and then pays what was predicted."""

import inspect
from types import SimpleNamespace

import gymnasium
import highway_env  # noqa: F401
import pytest
from gymnasium.envs.registration import load_env_creator

import rewards
from rewards import Recorder, RewardError, Spec, score
from rewards.io.export import export, trainers
from rewards.io.libraries import mujoco

pytestmark = pytest.mark.filterwarnings("ignore:.*out of date:DeprecationWarning")


def executed(code, **names):
    exec(code, names)
    return names


def play(env, episodes=2, steps=25):
    """The returns of fixed seeds and actions."""
    returns = []
    for seed in range(episodes):
        env.reset(seed=seed)
        env.action_space.seed(seed)
        returns.append(0.0)
        for _ in range(steps):
            _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            returns[-1] += reward
            if terminated or truncated:
                break
    env.close()
    return returns


def recorded(folder, name, **arguments):
    play(Recorder(folder / "run").wrap(gymnasium.make(name, **arguments)))
    return rewards.load(folder / "run")


def test_the_listed_arguments_are_those_of_the_installed_environments():
    specs = [spec for spec in gymnasium.registry.values() if "gymnasium.envs.mujoco" in str(spec.entry_point)]
    assert {spec.id for spec in specs} == set(mujoco._ACCEPTED)
    for spec in specs:
        taken = inspect.signature(load_env_creator(spec.entry_point)).parameters
        weights = {name for name in taken if name.endswith(("_weight", "_reward"))} - {"uph_cost_weight"}
        assert weights == set(mujoco._ACCEPTED[spec.id]), spec.id


@pytest.mark.parametrize(
    ("name", "made_with", "movable"),
    [
        ("Ant-v4", {"ctrl_cost_weight": 0.1}, "reward_ctrl reward_survive"),
        ("Ant-v5", {}, "reward_forward reward_ctrl reward_contact reward_survive"),
        ("HalfCheetah-v4", {"forward_reward_weight": 2}, "reward_run reward_ctrl"),
        ("HalfCheetah-v5", {}, "reward_forward reward_ctrl"),
        ("Hopper-v4", {}, ""),
        ("Humanoid-v4", {}, "reward_linvel reward_quadctrl reward_alive"),
        ("Humanoid-v5", {}, "reward_forward reward_ctrl reward_contact reward_survive"),
        ("HumanoidStandup-v4", {}, ""),
        ("HumanoidStandup-v5", {}, "reward_quadctrl reward_impact"),
        ("InvertedDoublePendulum-v4", {}, ""),
        ("InvertedDoublePendulum-v5", {}, "reward_survive"),
        ("InvertedPendulum-v4", {}, ""),
        ("InvertedPendulum-v5", {}, ""),
        ("Reacher-v4", {}, ""),
        ("Swimmer-v4", {}, "reward_fwd reward_ctrl"),
        ("Swimmer-v5", {}, "reward_forward reward_ctrl"),
        ("Walker2d-v5", {}, "reward_forward reward_ctrl reward_survive"),
    ],
)
def test_each_mujoco_term_is_paid_as_predicted_or_refused(tmp_path, name, made_with, movable):
    run = recorded(tmp_path, name, **made_with)
    for term in set(run.spec.model.terms) - set(movable.split()):
        with pytest.raises(RewardError, match=f"no argument of gym.make is known for {term} in {name}.*--to python"):
            trainers.gymnasium(run.spec.set({term: 0.5}))
    if movable:
        tuned = run.spec.set({term: 0.5 + 0.75 * place for place, term in enumerate(movable.split())})
        predicted = score(run, tuned).returns.tolist()
        assert predicted != pytest.approx(score(run).returns.tolist(), abs=1e-3)
        assert play(executed(trainers.gymnasium(tuned))["env"]) == pytest.approx(predicted, abs=1e-4)


def test_ant_v4_logs_its_contact_cost_as_the_control_cost(tmp_path, real):
    tuned = rewards.load(real / "trials/recordings/Ant-v4_cf").spec.set({"reward_ctrl": 10})
    assert set(tuned.model.terms) == {"reward_forward", "reward_ctrl", "reward_survive"}
    code = trainers.gymnasium(tuned)
    assert "contact_cost_weight=0.005," in code and "ctrl_cost_weight=5" not in code
    run = recorded(tmp_path, "Ant-v4", use_contact_forces=True)
    predicted = score(run, run.spec.set({"reward_ctrl": 10})).returns.tolist()
    assert predicted != pytest.approx(score(run).returns.tolist(), abs=1e-3)
    assert play(executed(code)["env"]) == pytest.approx(predicted, abs=1e-4)


def test_a_wrappers_cost_is_not_taken_for_contact_forces(tmp_path):
    taxed = gymnasium.wrappers.TransformReward(gymnasium.make("Ant-v4"), lambda reward: reward - 1)
    play(Recorder(tmp_path / "run").wrap(taxed))
    assert rewards.load(tmp_path / "run").spec.model.terms["reward_ctrl"].export == "ctrl_cost_weight"


def test_a_v4_log_without_an_id_is_told_by_its_keys(tmp_path):
    recorded(tmp_path, "Ant-v4").steps.to_pandas().to_parquet(tmp_path / "steps.parquet")
    spec = rewards.load(tmp_path / "steps.parquet").spec
    with pytest.raises(RewardError, match="is known for reward_forward"):
        trainers.gymnasium(spec.set({"reward_forward": 2}))
    assert "Set env_id to its id" in trainers.gymnasium(spec.set({"reward_ctrl": 0}))


def test_a_saved_spec_with_the_names_of_v5_is_refused_for_v4():
    spec = Spec.parse(
        'trainer.env = "Reacher-v4"\n'
        'terms.reward_dist = { weight = 2, formula = "reward_dist", recorded_with = "unknown", '
        'export = "reward_dist_weight" }'
    )
    with pytest.raises(RewardError, match="Reacher-v4 has no reward_dist_weight"):
        trainers.gymnasium(spec)


@pytest.mark.parametrize("name", ["highway-fast-v0", "roundabout-v0", "merge-v0"])
def test_highway_env_pays_as_predicted(tmp_path, name):
    play(Recorder(tmp_path / "run").wrap(gymnasium.make(name)), episodes=1, steps=5)
    run = rewards.load(tmp_path / "run")
    tuned = run.spec.set({"collision_reward": -3, "high_speed_reward": 1.2})
    predicted = score(run, tuned).returns.tolist()
    assert predicted != pytest.approx(score(run).returns.tolist(), abs=1e-3)
    assert play(executed(trainers.gymnasium(tuned))["env"], episodes=1, steps=5) == pytest.approx(predicted)


def test_a_spec_without_an_id_takes_its_runs(real):
    run = rewards.load(real / "trials/highway/run")
    saved = Spec.parse(run.spec.to_toml().replace('env = "highway-fast-v0"', ""))
    assert saved.model.trainer.env is None
    assert "gym.make(\n    'highway-fast-v0'," in export(saved, "gymnasium", run).code


def test_a_change_that_the_trainer_would_not_see_is_refused(real):
    text = rewards.load(real / "trials/highway/run").spec.to_toml()
    with pytest.raises(RewardError, match=r"`total` is not the scenario's own.*--to torch"):
        trainers.gymnasium(Spec.parse(text.replace(" * on_road_reward", "")))
    ant = rewards.load(real / "logs/mujoco/ant_steps.csv").spec
    with pytest.raises(RewardError, match="'reward_ctrl' is new or changed"):
        trainers.gymnasium(ant.with_entries({("signals", "reward_ctrl"): {"formula": "-abs(x_velocity)"}}))


@pytest.mark.parametrize("holder", [dict, SimpleNamespace], ids=["mjlab", "Isaac Lab"])
def test_weights_reach_a_managers_configuration(holder):
    spec = Spec.parse('terms.torque = { weight = 3, formula = "torque", recorded_with = -0.01 }')
    torque = SimpleNamespace(weight=-0.01)
    code = trainers.isaaclab(spec)
    executed(code, self=SimpleNamespace(rewards=holder(torque=torque)))
    assert torque.weight == -0.03
    assert "curriculum" in code and "direct task" in code
