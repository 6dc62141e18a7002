"""An export pays what the dashboard predicted."""

import pickle
import random
import subprocess
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Recorder, RewardError, Run, Spec, SpecReward, score
from rewards.core.spec.spec import presets
from rewards.io.export import export, python, trainers
from tests.core.test_three_paths import random_rows, random_spec


def executed(code, **names):
    exec(code, names)
    return names


def play(env, episodes=3):
    """The returns of fixed seeds and actions."""
    returns = []
    for seed in range(episodes):
        env.reset(seed=seed)
        env.action_space.seed(seed)
        returns.append(0.0)
        for _ in range(60):
            _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            returns[-1] += reward
            if terminated or truncated:
                break
    env.close()
    return returns


@pytest.mark.parametrize(
    ("name", "made_with", "knobs"),
    [
        ("Ant-v5", {}, {"reward_ctrl": 0.2, "reward_survive": 0.0, "reward_contact": 3.0}),
        ("Hopper-v5", {"ctrl_cost_weight": 0.01}, {"reward_ctrl": 50.0, "reward_forward": -2.0}),
        ("Reacher-v5", {}, {"reward_dist": 4.0, "reward_ctrl": 2.0}),
        ("Pusher-v5", {}, {"reward_near": 0.0, "reward_ctrl": 2.0}),
    ],
)
def test_the_round_trip_through_a_real_environment(tmp_path, cli, name, made_with, knobs):
    logged = play(Recorder(tmp_path / "run").wrap(gymnasium.make(name, **made_with)))
    run = rewards.load(tmp_path / "run")
    assert score(run).returns.tolist() == pytest.approx(logged, abs=1e-5)
    tuned = run.spec.set(knobs)
    predicted = score(run, tuned).returns.tolist()
    assert predicted != pytest.approx(logged, abs=0.01)
    changes = [word for knob, value in knobs.items() for word in ("--set", f"{knob}={value}")]
    _, code, _ = cli("export", tmp_path / "run", "--to", "gymnasium", *changes)
    assert play(executed(code)["env"]) == pytest.approx(predicted, abs=1e-5)
    assert play(SpecReward(gymnasium.make(name, **made_with), tuned)) == pytest.approx(predicted, abs=1e-5)


def assert_pays_as_the_core(run, spec, why=None):
    pay, state, scores = executed(python.source(spec))["reward_terms"], {}, score(run, spec)
    table = run.steps.to_pandas()
    keys = [key for key in ("episode", "agent") if key in table]
    last = ~table.duplicated(keys, keep="last")
    paid = pd.DataFrame(
        pay(row, state, ends, row.get("agent")) for row, ends in zip(table.to_dict("records"), last, strict=True)
    )
    for key, own in paid.groupby([table[key] for key in keys]):
        wanted = scores.steps(*key)
        assert own[wanted.columns].to_numpy() == pytest.approx(wanted.to_numpy(), abs=1e-7), why


@pytest.mark.parametrize("preset", presets())
def test_exported_python_equals_the_core_on_every_preset(preset):
    table = rewards.load(preset.split("-")[0]).steps.to_pandas()
    ids = table["episode"].unique()
    # Grid steps are many and have over a hundred terms.
    chosen = ids[:: len(ids) // {"trading": 8, "text": 100}.get(preset.split("-")[0], 2)]
    table = table[table["episode"].isin(chosen)].groupby("episode", observed=True).head(400)
    assert_pays_as_the_core(Run(table.reset_index(drop=True)), Spec.load(preset))


def test_exported_python_equals_the_core_on_random_specs():
    for seed in range(150):
        rng = random.Random(seed)
        assert_pays_as_the_core(Run(pd.DataFrame(random_rows(rng, seed % 2))), Spec.parse(random_spec(rng)), seed)


def test_exported_formulas_read_as_the_specs_do():
    spec = Spec.parse("""
total = "max(-1, sum - buckets.t)"
params.limit = 25
signals.lane.column = "info/Lane (index)"
signals.over.formula = "speed - limit"
signals.surprise.formula = "zscore(over)"
tiers.grade.rows = []
terms.t = { formula = "grade(over) - (lane - 1) + surprise", when = "has(lane)" }
terms.u.formula = "speed - limit"
""")
    lines = [line.strip() for line in python.source(spec).splitlines()]
    for wanted in (
        "lane = read(signals, 'info/Lane (index)', MISSING)",
        "over = speed - limit",
        "active = holds(has(lane))",
        "terms['t'] = paid(WEIGHTS['t'], tier('grade', over) - (lane - 1) + zscore(state, 0, over, active), active)",
        "terms['u'] = paid(WEIGHTS['u'], speed - limit)",
        "terms['adjustment'] = paid(1, maximum(-1, total - buckets['t'])) - float(total)",
    ):
        assert wanted in lines


@pytest.mark.parametrize(
    ("formula", "paid"),
    [
        ("min(1 / 0, 5)", 5),
        ("max(1 / -0.0, -5)", -5),
        ("min(abs(-1) / 0, 5)", 5),
        ("min(10 ** 400, 5)", 5),
        ("(1 < 2) + (2 < 3)", 2),
        ("2 - -3 - (4 - 1)", 2),
        ("(-2) ** 2 - 2 ** -1", 3.5),
    ],
)
def test_bare_numbers_in_an_export_follow_the_same_arithmetic(formula, paid):
    assert executed(python.source(Spec.parse(f'terms.t.formula = "{formula}"')))["reward"]({}) == paid


@pytest.mark.parametrize("name", ["float", "read", "terms", "state", "tier", "Number", "total", "np"])
def test_a_signal_may_be_named_as_anything_in_the_exported_module(name):
    spec = Spec.parse(f'total = "sum + {name}"\n[terms.t]\nweight = 2\nformula = "{name} + 1"')
    assert executed(python.source(spec))["reward"]({name: 3}) == 2 * 4 + 3


def test_an_exported_reward_and_its_state_can_be_pickled(write):
    module = write("paying.py", python.source(Spec.parse('terms.t.formula = "x - prev(x) + 0 * zscore(x)"')))
    check = (
        "import pickle, paying\nstate = {}\npaying.reward({'x': 1}, state)\n"
        "reward, state = pickle.loads(pickle.dumps((paying.reward, state)))\nassert reward({'x': 4}, state) == 4 - 1"
    )
    assert subprocess.run([sys.executable, "-c", check], cwd=module.parent).returncode == 0


def test_exported_python_stands_alone_and_keeps_text_as_text(write):
    name = 'a\\"\\"\\"\'\\nraise SystemExit(7)'
    spec = Spec.parse(
        f'name = "{name}"\nsignals.x.column = "{name}"\n[terms."{name}"]\nbucket = "{name}"\nformula = "2 * x"'
    )
    check = "assert reward({NAME: 2}) == 4\nimport sys\nassert 'rewards' not in sys.modules\n"
    assert subprocess.run([sys.executable, write("reward.py", python.source(spec) + check)]).returncode == 0


def test_unknown_weights_are_asked_for_and_never_guessed(real, cli):
    words = ["export", real / "logs/mujoco/ant_steps.csv", "--to", "gymnasium", "--set", "reward_ctrl=0.2"]
    code, out, err = cli(*words)
    assert (code, out) == (2, "")
    assert "ctrl_cost_weight" in err and "--read weight.reward_ctrl=W" in err
    _, out, _ = cli(*words, "--read", "weight.reward_ctrl=0.5")
    assert "ctrl_cost_weight=0.1," in out
    assert "healthy_reward=" not in out


def test_trl_weights_come_in_the_order_of_the_functions(real):
    spec = rewards.load(real / "logs/trl_grpo").spec
    assert "reward_weights=[2.0, 0.5, 1.0]" in export(spec, "trl").code
    second = list(spec.model.terms)[1]
    assert "reward_weights=[2.0, 4.0, 1.0]" in export(spec.set({second: 4}), "trl").code


def test_isaac_lab_lines_keep_the_sign_of_a_penalty():
    spec = Spec.parse(
        'terms.alive = { formula = "alive", recorded_with = "unknown" }\n'
        'terms.torque = { weight = 3, formula = "torque", recorded_with = -0.01 }'
    )
    config = SimpleNamespace(alive=SimpleNamespace(weight=7), torque=SimpleNamespace(weight=-0.01))
    executed(trainers.isaaclab(spec), self=SimpleNamespace(rewards=config))
    assert (config.alive.weight, config.torque.weight) == (7, -0.03)


def test_highway_gets_its_own_config_names(real, expected):
    name = next(log for log in expected if log.startswith("highway/") and expected[log].get("reweighted"))
    spec = rewards.load(real / "logs" / name).spec.set({"collision_reward": -5, "normalize": 0})
    made = {}
    code = trainers.gymnasium(spec).replace("import gymnasium as gym", "")
    executed(code, gym=SimpleNamespace(make=lambda _, config: made.update(config)), env_id="")
    assert made["collision_reward"] == -5
    assert made["normalize_reward"] is False


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('terms.t.formula = "abs(x)"', "more than a weight on one column"),
        ('total = "max(0, sum)"\nterms.t.formula = "x"', "has a `total`"),
        ('terms.t = { weight = 2, formula = "x", recorded_with = 0.0 }', "recorded at weight 0"),
    ],
)
def test_what_weights_cannot_express_is_refused(text, cause):
    with pytest.raises(RewardError, match=cause):
        trainers.isaaclab(Spec.parse(text))


def test_the_wrapper_pays_a_spec_and_keeps_the_original_reward():
    spec = Spec.parse('terms.alive = { weight = 0.5, formula = "reward" }\nterms.fall = { weight = -9, when = "last" }')
    env = SpecReward(gymnasium.make("CartPole-v1", max_episode_steps=3), spec)
    for _ in range(2):
        env.reset(seed=0)
        steps = [env.step(np.int64(0)) for _ in range(3)]
        assert [it[1] for it in steps] == [0.5, 0.5, -8.5]
    assert steps[-1][4] == {"reward_components": {"alive": 0.5, "fall": -9}, "original_reward": 1}


def test_a_removed_term_weighs_nothing_and_a_changed_one_is_refused(real):
    ant = rewards.load(real / "logs/mujoco/ant_steps.csv").spec
    assert "ctrl_cost_weight=0.0," in trainers.gymnasium(ant.with_entries({("terms", "reward_ctrl"): None}))
    for change in ({"formula": "x_velocity"}, {"when": "x_velocity > 0"}):
        changed = ant.with_entries({("terms", "reward_ctrl"): ant.entries("terms")["reward_ctrl"] | change})
        with pytest.raises(RewardError, match="'reward_ctrl' is new or changed"):
            trainers.gymnasium(changed)
    grpo = rewards.load(real / "logs/trl_grpo").spec
    first = next(iter(grpo.model.terms))
    assert "reward_weights=[0.0, 0.5, 1.0]" in export(grpo.with_entries({("terms", first): None}), "trl").code


def test_a_monitor_file_names_its_environment(write):
    log = '#{"t_start": 1, "env_id": "Hopper-v5"}\nr,l,t,ep_reward_forward,ep_reward_ctrl\n1,5,1,3,-2\n4,6,2,5,-1\n'
    assert "gym.make(\n    'Hopper-v5'," in trainers.gymnasium(rewards.load(write("monitor.csv", log)).spec)


def test_the_wrapper_can_be_pickled_and_refuses_a_vector():
    spec = Spec.parse('terms.alive = { weight = 0.5, formula = "reward" }')
    env = pickle.loads(pickle.dumps(SpecReward(gymnasium.make("CartPole-v1"), spec)))
    env.reset(seed=0)
    assert env.step(0)[1] == 0.5
    with pytest.raises(RewardError, match="For a vector, wrap each"):
        SpecReward(gymnasium.make_vec("CartPole-v1"), spec)


def test_a_key_that_only_some_steps_have_pays_nothing_on_the_others(tmp_path):
    with Recorder(tmp_path / "run") as recorder:
        recorder.step(-1.0, {"reward_time": -1})
        recorder.step(4.0, {"reward_time": -1, "goal_bonus": 5}, done=True)
    pay = executed(python.source(rewards.load(tmp_path / "run").spec.set({"goal_bonus": 2})))["reward"]
    assert (pay({"reward_time": -1}), pay({"reward_time": -1, "goal_bonus": 5})) == (-1, 9)


@pytest.mark.parametrize(
    ("name", "words", "said"),
    [
        ("Hopper-v5", "--to gymnasium --read weight.reward_ctrl=-0.5", "as a positive number"),
        ("Hopper-v5", "--to gymnasium --read weight.reward_ctl=3", "names no term"),
        ("Hopper-v5", "--to gymnasium --set discount=0.9", "gamma to 0.9"),
        ("Hopper-v5", "--to trl", "Export it to gymnasium"),
        ("Humanoid-v5", "--to gymnasium --set reward_contact=5", "contact_cost_range by 5"),
        ("InvertedPendulum-v5", "--to gymnasium --set reward_survive=2", "no argument of gym.make is known"),
    ],
)
def test_an_export_that_would_mislead_says_so(tmp_path, cli, name, words, said):
    play(Recorder(tmp_path / "run").wrap(gymnasium.make(name)), episodes=1)
    rewards.load(tmp_path / "run").spec.save(tmp_path / "spec.toml")
    assert said in "".join(cli("export", tmp_path / "spec.toml", *words.split())[1:])
