"""Exported Python reads what an environment gives, as it gives it."""

import ast
import sys

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Run, Spec
from rewards.io.export import export, python
from tests.core import rich
from tests.core.test_rich_paths import case


def module_of(code):
    names = {}
    exec(code, names)
    return names


def paid_for(column, info, **more):
    spec = Spec.parse(f'signals.x.column = "{column}"\nterms.t.formula = "x"')
    return module_of(python.source(spec))["reward"](info, **more)


@pytest.mark.parametrize(
    ("column", "info"),
    [
        ("commands_1", {"commands": np.array([1.0, 7.0])}),
        ("commands_1", {"commands": (1, 7)}),
        ("commands_1", {"commands": [1, 2], "commands_1": 7}),
        ("forces_4", {"forces": np.array([[0, 1, 2], [3, 7, 5]])}),
        ("info/robot/commands_1", {"robot": {"commands": [1, 7]}}),
        ("costs/fuel", {"fuel": 1, "costs": {"fuel": 7}}),
        ("costs.fuel", {"costs": {"fuel": 7}}),
        ("info/costs/fuel", {"fuel": 1, "costs": {"fuel": 7}}),
        ("info/speed", {"speed": 7}),
        ("info/speed", {"speed": 7, "Speed": 1}),
        ("Episode Reward/speed", {"speed": 7}),
        ("infos.speed", {"speed": np.float32(7)}),
        ("speed", {"info/Speed": 7}),
        ("speed", {"body": {"speed": 7}}),
        ("speed", {"speed": np.array([7.0])}),
        ("speed", {"speed": "7"}),
        ("speed (m/s)", {"speed (m/s)": 7, "s)": 1}),
        ("logged", {"reward": 7}),
        ("speed", {"speed": 7, 3: "a key that is no text", "picture": object()}),
    ],
)
def test_a_column_is_found_in_info_as_it_is(column, info):
    assert paid_for(column, info) == 7


def test_what_is_not_in_info_goes_by_keyword_and_info_outranks_it():
    assert paid_for("observation_1", {}, observation=np.array([1.0, 7.0])) == 7
    assert paid_for("action", {"action": 7}, action=1) == 7
    code = python.source(Spec.parse('terms.t = { formula = "observation_1 * action", when = "terminated" }'))
    assert "reward(info, state, last=done, observation=observation, action=action, terminated=terminated)" in code


def test_a_signal_that_is_absent_or_in_doubt_is_never_guessed():
    with pytest.raises(KeyError, match="needs the signal 'commands_2'"):
        paid_for("commands_2", {"commands": [1, 2]})
    with pytest.raises(ValueError, match="'speed' could be any of"):
        paid_for("speed", {"left": {"speed": 1}, "right": {"speed": 2}})
    with pytest.raises(ValueError, match=r"not an array of shape \(2,\)"):
        paid_for("commands", {"commands": [1, 2]})


def test_a_run_whose_columns_are_nested_passes_its_check():
    run = Run(pd.DataFrame({"info/Speed": [1.0, 2.0], "info.costs.fuel": [3.0, 4.0]}))
    assert export(Spec.parse('terms.t.formula = "speed * fuel"'), "python", run).check.passed


PERCENT_LOG = "episode,reward,info/Gain,fee\n0,0.57,7,0.5\n0,1.29,29,1\n1,2.58,58,2\n1,0.14,14,0\n"


def test_the_mappings_units_are_applied(cli, write):
    log = write("log.csv", PERCENT_LOG)
    _, out, err = cli("export", log, "--read", "unit.info/gain=0.01", "--read", "terms=info/Gain,fee", "--to", "python")
    assert "Checked on 4 steps" in err
    assert module_of(out)["reward"]({"Gain": 50, "fee": 2}) == pytest.approx(50 * 0.01 + 2)


def test_units_are_saved_with_a_spec_and_may_be_given_for_one(cli, write):
    saved = write("saved.toml", 'read = { "unit.info/gain" = "0.01" }\nterms.t.formula = "gain + fee"')
    bare = write("bare.toml", 'terms.t.formula = "gain + fee"')
    log = write("log.csv", PERCENT_LOG)
    unrewarded = write("steps.csv", PERCENT_LOG.replace("reward", "other"))
    unit = ["--read", "unit.info/gain=0.01"]
    for words in (
        [saved],
        [bare, *unit],
        [log, "--spec", saved],
        [log, "--spec", bare, *unit],
        [unrewarded, "--spec", bare, *unit],
    ):
        _, out, _ = cli("export", *words, "--to", "python")
        assert module_of(out)["reward"]({"gain": 50, "fee": 2}) == pytest.approx(50 * 0.01 + 2), words


def test_a_default_is_not_multiplied_by_the_unit():
    spec = Spec.parse('read = { "unit.gain" = "0.01" }\nsignals.gain.default = 3\nterms.t.formula = "gain"')
    reward = module_of(python.source(spec))["reward"]
    assert (reward({}), reward({"gain": 50})) == (3, 0.5)


def test_a_unit_moves_no_value_across_a_threshold_in_the_check():
    gains = np.arange(1.0, 500.0)
    run = rewards.load(pd.DataFrame({"episode": 0, "reward": gains * 0.07, "gain": gains}), {"unit.gain": 0.07})
    assert (gains * 0.07 / 0.07 != gains).any()
    assert export(Spec.parse('terms.t.formula = "gain == reward"'), "python", run).check.passed


def test_arrays_running_values_and_texts_agree_with_the_reference_on_random_specs():
    for seed in range(60):
        rows, spec, reference, steps = case(seed)
        table = rich.rich_table(rows)
        # An environment gives whole arrays, and a recording's rows give families and blanks.
        for given, run in ((rows, None), (table.to_pylist(), Run(table))):
            pay, state = module_of(python.source(spec, run))["reward_terms"], {}
            for at, row in enumerate(given):
                terms = pay(row, state, at == reference.mates(at)[-1], row["agent"])
                assert terms == pytest.approx(steps.iloc[at].to_dict(), abs=1e-7), seed
        assert seed % 5 or export(spec, "python", Run(table)).check.passed, seed


def test_formulas_on_arrays_and_texts_read_as_the_specs_do():
    spec = Spec.parse("""
terms.tracking.formula = "exp(-sum((commands[:2] - velocity[[0, -1]]) ** 2))"
terms.feet.formula = "any(forces[:, 2] > [1, 2]) * cummin(distance, picked_up)"
terms.correct.formula = 'number(extract(completion, "<a>(.*?)</a>")) == answer and "sorry" not in completion'
""")
    code = python.source(spec)
    assert "exp(-sum_((commands[:2] - velocity[[0, -1]]) ** 2))" in code
    assert "any_(forces[:, 2] > stack(1, 2)) * cummin(memory, 0, distance, picked_up)" in code
    assert "all_of(number(extract(completion, '<a>(.*?)</a>')) == answer, not_(contains('sorry', completion)))" in code


@pytest.mark.parametrize(
    ("formula", "text", "paid"),
    [
        (r"matches(t, 'a$')", "a\n", 0),  # in Python's `re`, $ also matches before a last line break
        (r"count(t, r'\d')", "1٢", 1),  # there, \d is any script's digit
        (r"count(t, r'\pL')", "é1b", 2),  # and this is refused
        (r"count(t, '^a')", "aaa", 1),
        (r"matches(t, '^(a+)+$')", "a" * 5000 + "b", 0),  # and this never ends
        (r"len(extract(t, '(?P<word>é+)|x'))", "aééb", 2),
        (r"number(extract(t, '[0-9]+'))", "is 42\ud800", 42),
        (r"has(extract(t, 'x'))", "abc", 0),
        (r"has(number(t))", "1_000", 0),
        (r"number(t)", " -1.5e1\n", -15),
        (r"(t == 2) + (t == '2')", "2.0", 1),
        (r"words(t)", " a\u00a0b\nc ", 3),
        (r"'a' == 'a'", "", 1),
    ],
    ids=range(13),
)
def test_texts_and_patterns_have_re2s_meaning(formula, text, paid):
    spec = Spec.parse(f"terms.t.formula = ''' {formula} '''")
    assert module_of(python.source(spec))["reward"]({"t": text}) == paid


@pytest.mark.parametrize(
    ("formula", "packages"),
    [
        ("x - prev(x)", {"numpy"}),
        ("sum(cumsum([x, 1])) + words(t) + (t == 'count') + count", {"numpy"}),
        ("count(t, 'a')", {"numpy", "pyarrow"}),
    ],
)
def test_only_patterns_need_more_than_numpy(formula, packages):
    statements = list(ast.walk(ast.parse(python.source(Spec.parse(f'terms.t.formula = "{formula}"')))))
    imported = [part.module for part in statements if isinstance(part, ast.ImportFrom)]
    imported += [part.names[0].name for part in statements if isinstance(part, ast.Import)]
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names == packages


def test_an_array_is_copied_since_an_environment_may_reuse_its_buffer():
    reward = module_of(python.source(Spec.parse('terms.t.formula = "sum(x - prev(x))"')))["reward"]
    buffer, state = np.zeros(2), {}
    reward({"x": buffer}, state)
    buffer += [1, 2]
    assert reward({"x": buffer}, state) == 3


def test_a_blank_array_keeps_the_shape_that_the_run_shows_and_an_absent_one_is_its_default():
    spec = Spec.parse('terms.t.formula = "sum(where(has(x), x, 10))"')
    reward = module_of(python.source(spec, Run(pd.DataFrame({"x": [[1, 2]]}))))["reward"]
    assert [reward({"x": x}) for x in ([1, 2], [1, None], None, [])] == [3, 11, 20, 20]
    spec = Spec.parse('signals.x.default = 4\nterms.t.formula = "x[1, 2] + max(x[:2])"')
    assert module_of(python.source(spec))["reward"]({}) == 8


@pytest.mark.parametrize("columns", [{"v_0": [1.0, 2.0], "v_1": [3.0, 4.0]}, {"v": [[1.0, 3.0], [2.0, 4.0]]}])
@pytest.mark.parametrize(
    ("read", "paid"),
    [
        ({"unit.v_1": 0.5}, (2 + 4) + 4),
        ({"unit.v": 0.5}, (1 + 4) + 4),
        ({"unit.v": 0.5, "unit.v_1": 10}, (1 + 40) + 40),
    ],
)
def test_a_unit_is_for_an_array_or_for_one_of_its_elements(columns, read, paid):
    run = rewards.load(pd.DataFrame({"episode": [0, 0], "reward": [1.0, 2.0], **columns}), read)
    spec = Spec.parse('terms.t.formula = "sum(v) + v_1"')
    result = export(spec, "python", run)
    assert result.check.passed
    for code in (result.code, python.source(spec.with_read(run.spec.model.read))):
        assert module_of(code)["reward"]({"v": np.array([2, 8])}) == paid


class Legged(gymnasium.Wrapper):
    """Hopper with arrays and a nested dict in `info`. They are the simulator's own buffers."""

    def step(self, action):
        *step, info = self.env.step(action)
        data = self.unwrapped.data
        joints = {"angles": data.qpos[3:], "torques": data.actuator_force}
        return *step, {**info, "commands": np.array([1.0, 0.0]), "velocity": data.qvel[:2], "joints": joints}


LEGGED = """
terms.tracking.weight = 1.5
terms.tracking.formula = "exp(-((commands_0 - velocity_0) ** 2 + (commands[1] - velocity[1]) ** 2) / 4)"
terms.torques = { weight = -0.1, formula = "sum(torques ** 2)" }
terms.limits = { weight = -1, formula = "sum(max(abs(angles) - 0.05, 0))" }
terms.action_rate = { weight = -0.01, formula = "sum((action - prev(action)) ** 2)" }
terms.rise.formula = "next_observation[0] - observation[0]"
terms.progress.formula = "cummax(x_position) - prev(cummax(x_position))"
terms.fall = { weight = -2, when = "terminated" }
"""


def test_the_export_pays_a_real_hopper_from_its_own_info(tmp_path, cli, write):
    def play(pay):
        env = Legged(gymnasium.make("Hopper-v5"))
        env = env if pay else rewards.Recorder(tmp_path / "run").wrap(env)
        paid, by_hand, state = [], [], {}
        for seed in range(3):
            observation, _ = env.reset(seed=seed)
            env.action_space.seed(seed)
            done, previous_action, farthest = False, None, None
            while not done:
                action = env.action_space.sample()
                next_observation, _, terminated, truncated, info = env.step(action)
                done = terminated or truncated
                if pay:
                    beside = {"observation": observation, "next_observation": next_observation}
                    paid.append(pay(info, state, last=done, action=action, terminated=terminated, **beside))
                by_hand.append(
                    1.5 * np.exp(-np.sum((info["commands"] - info["velocity"]) ** 2) / 4)
                    - 0.1 * np.sum(info["joints"]["torques"] ** 2)
                    - np.sum((np.abs(info["joints"]["angles"]) - 0.05).clip(min=0))
                    - (0 if previous_action is None else 0.01 * np.sum((action - previous_action) ** 2))
                    + (next_observation[0] - observation[0])
                    + (0 if farthest is None else max(info["x_position"] - farthest, 0))
                    - 2 * terminated
                )
                farthest = info["x_position"] if farthest is None else max(farthest, info["x_position"])
                observation, previous_action = next_observation, action
        env.close()
        return paid, by_hand

    play(None)
    _, code, err = cli("export", tmp_path / "run", "--spec", write("legged.toml", LEGGED), "--to", "python")
    assert "of 3 episodes: every term pays what it scores." in err
    paid, by_hand = play(module_of(code)["reward"])
    assert len(paid) > 30
    assert paid == pytest.approx(by_hand, abs=1e-6)


def test_the_terms_of_a_recorded_hopper_equal_those_that_it_logged(real):
    run = rewards.load(real / "trials/hopper/run")
    spec = Spec.parse("""
terms.rew_tracking_lin_vel = { weight = 1.5, formula = "exp(-sum((commands - base_lin_vel) ** 2) / 0.25)" }
terms.rew_orientation = { weight = -1, formula = "pitch ** 2" }
""")
    pay = module_of(export(spec, "python", run).code)["reward_terms"]
    for row in run.episode(0).to_pylist():
        info = {name: np.array([row[f"{name}_0"], row[f"{name}_1"]]) for name in ("commands", "base_lin_vel")}
        assert pay(info, pitch=row["pitch"]) == pytest.approx({term: row[term] for term in spec.model.terms}, abs=1e-6)
