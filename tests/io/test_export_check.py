"""An export is run on recorded episodes before it is offered, and users' text stays text when it is."""

import ast
import dataclasses

import numpy as np
import pandas as pd
import pytest
import tomlkit

import rewards
from rewards import RewardError, Run, Spec
from rewards.io.export import checking, export, python
from rewards.io.export.sampling import MOST_STEPS, some_steps

PACE = Spec.parse('terms.pace = { formula = "speed", weight = 2 }\nterms.fall = { weight = -9, when = "last" }')
WALK = Run(pd.DataFrame({"episode": ["a", "a", "a", "b", "b"], "speed": [1.0, 2.0, 3.0, 4.0, 5.0]}))
LOG = "episode,reward,reward_a,reward_b\n0,3,1,2\n0,5,4,1\n1,9,2,7\n1,4,3,1\n"


def spoiled(old, new):
    """The export of PACE, with a slip in its code."""
    written = python.write(PACE, WALK)
    assert old in written.code
    return dataclasses.replace(written, code=written.code.replace(old, new))


def test_an_export_that_agrees_says_what_was_checked():
    assert export(PACE, "python", WALK).check == (
        True,
        "Checked on 5 steps of 2 episodes: every term pays what it scores.",
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "['pace'], speed)",
            "['pace'], speed + (speed == 5))",
            "'pace' at episode b, step 1 it pays 12, where the score is 10",
        ),
        ("holds(last)", "holds(first)", "'fall' at episode a, step 0 it pays -9, where the score is 0"),
        ("terms['fall'] =", "_ =", "'fall' at episode a, step 2 it pays 0, where the score is -9"),
        ("terms = {}", "terms = {'extra': 1}", "'extra' at episode a, step 0 it pays 1, where the score is 0"),
        ("terms['pace'] =", "terms['pace'] = math.nan +", "'pace' at episode a, step 0 it pays nan"),
        ("terms = {}", "terms = {}; 1 / int(speed - 4)", "it raised ZeroDivisionError at episode b, step 0"),
    ],
)
def test_an_export_that_disagrees_is_withheld_with_the_term_and_the_step(old, new, said):
    with pytest.raises(RewardError, match="not offered") as raised:
        checking.check(spoiled(old, new), PACE, WALK)
    assert said in str(raised.value)


def test_the_command_prints_nothing_that_failed_its_check(cli, write, monkeypatch):
    source = python.source
    monkeypatch.setattr(python, "source", lambda *given: source(*given).replace("weight * value", "weight + value"))
    code, out, err = cli("export", write("log.csv", LOG), "--to", "python")
    assert (code, out) == (2, "")
    assert "'reward_a' at episode 0, step 0 it pays 2, where the score is 1" in err


def test_the_command_keeps_the_check_apart_from_the_code(cli, write):
    spec = write("mine.toml", 'terms.both = { weight = 3, formula = "reward_a * reward_b" }')
    code, out, err = cli("export", write("log.csv", LOG), "--spec", spec, "--set", "both=5", "--to", "python")
    module = {}
    exec(out, module)
    assert (code, module["reward"]({"reward_a": 2, "reward_b": 3})) == (0, 5 * 2 * 3)
    assert "Checked on 4 steps of 2 episodes" in err
    assert "Not checked: there is no run" in cli("export", spec, "--to", "python")[2]
    assert "--spec goes with a run" in cli("export", spec, "--spec", spec, "--to", "python")[2]
    wrong = write("wrong.toml", 'terms.t.formula = "reward_c"')
    assert "has no signal 'reward_c'" in cli("export", write("log.csv", LOG), "--spec", wrong, "--to", "python")[2]


def test_code_that_cannot_be_run_says_why_and_is_not_run():
    written = dataclasses.replace(spoiled("NAME =", "raise SystemExit\nNAME ="), needs=["numpy", "no_such_package"])
    assert checking.check(written, PACE, WALK) == (
        False,
        "Not checked: running it needs no_such_package, which is not installed.",
    )
    spec = Spec.parse('trainer.env = "absent:Env-v0"\nterms.pace = { formula = "speed", export = "pace_weight" }')
    check = export(spec, "gymnasium", WALK).check
    assert not check.passed and "makes an environment" in check.text


def test_a_rare_term_is_among_the_steps_that_are_checked_and_an_idle_one_is_named():
    speed = np.ones(100_000)
    speed[54_321] = 7
    run = Run(pd.DataFrame({"episode": np.arange(100_000) // 1000, "speed": speed}))
    spec = Spec.parse('terms = { jolt.formula = "speed > prev(speed)", never.formula = "speed < 0" }')
    assert len(some_steps(run, spec)) <= MOST_STEPS + 2
    assert export(spec, "python", run).check.text.endswith("These paid only 0 there: never.")


def test_groups_are_checked_whole():
    run = Run(pd.DataFrame({"episode": range(4000), "group": np.arange(4000) % 1000, "x": np.arange(4000.0)}))
    groups = some_steps(run, Spec.parse('terms.t.formula = "x == 2345"'))["group"].to_pylist()
    assert "345" in groups and len(groups) < 300
    assert groups == [group for group in dict.fromkeys(groups) for _ in range(4)]


def test_rounding_in_a_term_that_cancels_out_withholds_nothing():
    spec = Spec.parse(
        'total = "sum * 0.1 * 10"\nparams = { a = 0.1, b = 0.2, c = 0.3 }\nterms.pace.formula = "0.7 * speed"\n'
        'terms.t.formula = "a * speed + b * abs(speed) - c * max(speed, 0)"'
    )
    assert export(spec, "python", WALK).check.passed


@pytest.mark.parametrize("name", ["trading", "grid", "text", "robot"])
def test_the_samples_pass(name):
    run = rewards.load(name)
    assert export(run.spec, "python", run).check.passed


def test_an_export_says_when_it_leaves_out_the_unexplained_reward(cli, write):
    log = write("log.csv", "episode,reward,a\n" + "".join(f"{i // 4},{i + (i == 5) * 3},{i}\n" for i in range(40)))
    _, out, err = cli("export", log, "--read", "terms=a", "--to", "python")
    assert "leaves out 'unexplained'" in out.splitlines()[0] and "leaves out 'unexplained'" in err
    assert "leaves out" not in cli("export", log, "--read", "terms=a", "--mute", "unexplained", "--to", "python")[1]
    assert "leaves out" not in cli("export", write("exact.csv", LOG), "--to", "python")[1]


# Each would run, or break the code, if it were written outside a string constant.
HOSTILE = [
    'x"""\nraise SystemExit(7)\n"""',
    "x'''\nraise SystemExit(7)\n'''",
    "x'); raise SystemExit(7) #",
    'x"); raise SystemExit(7) #',
    "x\rraise SystemExit(7)",
    "x\u2028\x0c\x85raise SystemExit(7)",
    "{exit(7)} {0} {name!r} %s",
    "x\\",
    "x\\'; raise SystemExit(7) #",
    "x\x00",
    "coding: utf-7 +AAo-raise SystemExit(7)",
    "__import__('sys').exit(7)",
    "ｅｘｉｔ",
]


def skeleton(code):
    """The syntax tree, without what its strings say."""
    tree = ast.parse(code)
    for part in ast.walk(tree):
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            part.value = ""
    return ast.dump(tree)


def spec_full_of(text):
    pattern = rf"\Q{text}\E"
    described = {"label": text, "about": text}
    document = {
        "name": text,
        "about": text,
        "total": "max(sum, -99)",
        "read": {f"unit.{text}": "2"},
        "signals": {"x": {"column": text, **described}, "y": {"column": f"{text}?", "default": 1.0}},
        "params": {"k": {"value": 1.0, "export": text, **described}},
        "tiers": {"grade": {"rows": [], **described}},
        "terms": {
            text: {"formula": "k * x + has(y) + grade(y) + zscore(x)", "bucket": text, "export": text, **described},
            "other": {"when": "has(x)"},
            "texts": {"formula": f"(t == {text!r}) + ({text!r} in t) + len(where(x, {text!r}, t))"},
            "found": {"formula": f"has(extract(t, {pattern!r}))"},
            "patterns": {"formula": f"matches(t, {pattern!r}) + count({text!r}, {pattern!r})"},
        },
    }
    return Spec.parse(tomlkit.dumps(document), text)


@pytest.mark.parametrize("text", HOSTILE)
def test_users_text_stays_text_in_code_that_is_run(text):
    run = Run(
        pd.DataFrame({"episode": [text, text], "agent": [text, text], text: [1.0, 2.0], "t": [text, "a"]}), name=text
    )
    spec = spec_full_of(text)
    result = export(spec, "python", run)
    assert result.check == (True, "Checked on 2 steps of 1 episode: every term pays what it scores.")
    assert skeleton(result.code) == skeleton(python.source(spec_full_of("harmless")))


@pytest.mark.parametrize("text", HOSTILE)
def test_it_stays_text_in_every_other_target_that_is_run(text):
    run = Run(pd.DataFrame({"episode": [text, "b"], "group": text, "completion": [text, "a"], text: [1.0, 2.0]}))
    spec = spec_full_of(text)
    spec = spec.with_entries({("signals", "t"): {"column": "completion"}})
    assert export(spec, "trl", run).check.passed
    numbers = spec.with_entries({("terms", name): None for name in ("texts", "found", "patterns")})
    assert export(numbers, "torch", run).check.passed


@pytest.mark.parametrize("text", HOSTILE)
def test_it_stays_text_as_a_models_name_and_in_a_call(text, tmp_path):
    def spec_with(text):
        folder = tmp_path / text.replace("\x00", "")
        folder.mkdir()
        (folder / "mine.py").write_text("def given(x, text): return x * len(text)")
        signals = {"m": {"model": text, "text": repr(text), "label": text}}
        document = {"signals": signals, "terms": {"t": {"formula": f"m + given(text={text!r})"}}}
        return Spec.parse(tomlkit.dumps(document), code=folder / "mine.py")

    assert skeleton(python.source(spec_with(text))) == skeleton(python.source(spec_with("harmless")))


@pytest.mark.parametrize(
    "name", ["__builtins__", "__class__", "__debug__", "exit", "größe", "_", "more", "part_1", "flat"]
)
def test_a_column_may_be_named_as_anything_that_python_knows(name):
    spec = Spec.parse(f'terms.t.formula = "{name} + abs({name}_)"')
    result = export(spec, "python", Run(pd.DataFrame({name: [1.0, 2.0], f"{name}_": [5.0, -7.0]})))
    assert result.check.passed


def chained(first, formula):
    lines = [f's{level} = {{ formula = "{formula.replace("S", f"s{level - 1}")}" }}' for level in range(1, 19)]
    return "\n".join(
        ['terms.t = { formula = "s18", when = "speed > 1" }', "[signals]", f's0.formula = "{first}"', *lines]
    )


def nested_comparisons():
    formula = "speed"
    for _ in range(19):
        formula = f"(0 <= {formula} < 4)"
    return f'terms.t.formula = "{formula}"'


@pytest.mark.parametrize(
    "text",
    [
        chained("speed / 9", "S - S * S"),
        chained("zscore(speed)", "tanh(S) - S * S / 9"),
        chained("zscore(speed)", " + ".join(["S / 80"] * 70)),
        nested_comparisons(),
        f'terms.t.formula = "{"+".join(["x"] * 999)}"\nsignals.x.column = "speed"',
        f'terms.t.formula = "{"*".join(["x"] * 999)}"\nsignals.x.formula = "1 + speed / 1000"',
    ],
    ids=["shared", "shared statistic", "long and shared", "comparisons", "long sum", "long product"],
)
def test_the_code_stays_in_proportion_to_the_spec(text):
    result = export(Spec.parse(text), "python", WALK)
    assert result.check.passed
    assert len(result.code) < 12_000 + 5 * len(text)


@pytest.mark.parametrize("name", ["export_hang", "export_recursion"])
def test_the_specs_at_the_limits_export(real, cli, name):
    code, out, _ = cli("export", real.parent / "faults" / "limits" / f"{name}.toml", "--to", "python")
    module = {}
    exec(out, module)
    formula = Spec.load(real.parent / "faults" / "limits" / f"{name}.toml").model.terms["a"].formula
    assert (code, module["reward"]({"step": 0, "x": 1})) == (0, 0 if name == "export_hang" else formula.count("+") + 1)
