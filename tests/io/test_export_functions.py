"""Exported Python calls the user's own functions and reward models as the scores do."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from rewards import RewardError, Run, Spec
from rewards.io.export import export, python
from rewards.io.export.support import own_part
from tests.io.test_export_python import module_of

WALK = pd.DataFrame(
    {
        "episode": ["a", "a", "a", "b", "b", "b"],
        "speed": [1.0, 2.0, 4.0, 3.0, 3.0, 0.0],
        "joints": [[1.0, 2.0], [0.0, 1.0], [2.0, 2.0], [1.0, 1.0], [3.0, 0.0], [0.0, 0.0]],
        "contact": [0.0, 1.0, 1.0, 0.0, 1.0, 0.0],
        "gear": [0.0, 2.0, 1.0, 0.0, 0.0, 1.0],
        "mood": ["calm", "calm", "wild", "calm", "wild", "wild"],
    }
)


def paid_on_first_episode(code, frame=WALK):
    reward, state = module_of(code)["reward"], {}
    rows = frame[frame["episode"] == "a"].to_dict("records")
    return [reward(row, state, last=row is rows[-1]) for row in rows]


@pytest.mark.parametrize(
    ("function", "paid"),
    [
        ("def f(joints, scale=2.0): return scale * (joints ** 2).sum(1)", [10, 2, 16]),
        ("def f(speed): return np.diff(speed, prepend=0)", [1, 1, 2]),
        ("def f(speed): return speed.max()", [0, 0, 4]),
        ("def f(speed): return speed[2] - speed[0]", [0, 0, 3]),
        ("def f(joints): return joints[:, :1].squeeze()", [1, 0, 2]),
        ("def f(speed, contact): return speed * ~contact", [1, 0, 0]),
        ("def f(speed, contact): return contact & (speed > 2)", [0, 0, 1]),
        ("def f(gear): return np.array([5, 6, 7])[gear]", [5, 7, 6]),
        ("def f(speed, window=2): return np.convolve(speed, np.ones(window))[: len(speed)]", [1, 3, 6]),
        ("def f(speed, gear=None, absent=None): return speed + gear if absent is None else 0", [1, 4, 5]),
        ("def f(speed=None): return speed * 2", [2, 4, 8]),
        ("def f(): return 5", [0, 0, 5]),
        ("def f(mood, /): return mood == 'wild'", [0, 0, 1]),
        ("def f(speed, last):\n    speed[last] = 9\n    return speed", [1, 2, 9]),
    ],
    ids=range(14),
)
def test_a_function_is_called_on_the_episode_so_far(write, function, paid):
    spec = Spec.from_code(write("mine.py", f"import numpy as np\n{function}"))
    result = export(spec, "python", Run(WALK))
    assert result.check.passed
    assert paid_on_first_episode(result.code) == paid
    assert paid_on_first_episode(python.source(spec)) == paid, "with no run to tell the types"


def test_a_plain_function_needs_no_event_loop_and_its_weights_can_be_shown_alone(write):
    code = python.source(Spec.from_code(write("mine.py", "WEIGHTS = {'f': 3}\ndef f(speed): return speed")))
    assert {"asyncio", "threading"}.isdisjoint(module_of(code))
    shown = own_part(code)
    assert shown.startswith("NAME = 'mine'") and "'f': 3.0" in shown and shown.endswith("return terms")


def test_a_function_for_torch_gets_tensors(write):
    text = "import torch\ndef f(joints: torch.Tensor): return joints @ torch.tensor([1.0, 10.0])"
    result = export(Spec.from_code(write("mine.py", text)), "python", Run(WALK))
    assert result.check.passed
    assert paid_on_first_episode(result.code) == [21, 10, 22]


def test_the_command_exports_code_that_runs_by_itself(cli, write, tmp_path):
    write("gains.py", "GAIN = 10")
    text = "from gains import GAIN\nprint('loaded')\ndef pace(speed, limit=3.0):\n    print('called')\n"
    mine = write("mine.py", f"{text}    return GAIN * speed.clip(max=limit)")
    spec = write("spec.toml", 'params.k = 1\nterms.t.formula = "pace(2 * speed) - pace(limit=k)"')
    log = write("log.csv", WALK[["episode", "speed"]].to_csv(index=False))
    (tmp_path / "elsewhere").mkdir()
    for words, paid in (([log, "--spec", spec], 10 * (4 - 1)), ([log], 10 * 2), ([], 10 * 2)):
        status, code, err = cli("export", *words, "--code", mine, "--set", "pace.limit=5", "--to", "python")
        assert status == 0 and ("Checked on 6 steps" in err) == bool(words)
        check = f"assert reward({{'speed': 2}}) == {paid}\nassert 'rewards' not in sys.modules\n"
        script = write("elsewhere/reward.py", code + check)
        assert subprocess.run([sys.executable, script], cwd=script.parent).returncode == 0


def test_a_file_in_a_package_imports_its_neighbours(write, tmp_path):
    (tmp_path / "robot" / "tasks").mkdir(parents=True)
    for name, text in {"__init__": "", "tasks/__init__": "", "gains": "GAIN = 10", "tasks/near": "BIAS = 1"}.items():
        write(f"robot/{name}.py", text)
    text = "from ..gains import GAIN\nfrom .near import BIAS\ndef pace(speed): return GAIN * speed + BIAS"
    result = export(Spec.from_code(write("robot/tasks/walk.py", text)), "python", Run(WALK))
    assert paid_on_first_episode(result.code) == [11, 21, 41]


def test_a_function_that_looks_ahead_is_not_offered(write):
    spec = Spec.from_code(write("mine.py", "def centred(speed): return speed - speed.mean()"))
    with pytest.raises(RewardError, match=r"not offered.*episode a, step 1.*centred\(\) can't be paid step by step"):
        export(spec, "python", Run(WALK))


def test_a_function_with_no_file_to_import_is_refused():
    with pytest.raises(RewardError, match="Save it in one, and name that with --code"):
        export(Spec.from_functions({"pace": lambda speed: speed}), "python")
    with pytest.raises(RewardError, match="its code was not supplied"):
        export(Spec.parse('terms.t.formula = "pace()"\n[functions.pace]'), "python")


def test_a_muted_function_needs_no_code():
    spec = Spec.parse('mute = ["t"]\nterms = { t.formula = "pace()", u.formula = "speed" }\n[functions.pace]')
    assert paid_on_first_episode(export(spec, "python", Run(WALK)).code) == [1, 2, 4]


ANSWERS = pd.DataFrame(
    {
        "episode": ["a", "b"],
        "group": "g",
        "prompt": "2 + 2?",
        "completion": ["4", "five"],
        "answer": "4",
        "gts": "4",
        "extra_info/bonus": 0.5,
    }
)


@pytest.mark.parametrize(
    ("function", "paid"),
    [
        ("def f(completions, answer, **_): return [float(c == a) for c, a in zip(completions, answer)]", [1, 0]),
        ("def f(completions, **_): return [len(chat[0]['content']) for chat in completions]", [1, 4]),
        (
            "def f(prompts, completions, per=2, **_): return [len(p + c) * per for p, c in zip(prompts, completions)]",
            [14, 20],
        ),
        ("async def f(completions, **_): return [int(c) if c.isdigit() else None for c in completions]", [4, 0]),
        ("def f(completions, log_metric, **_):\n    log_metric('n', 1)\n    return [7] * len(completions)", [7, 7]),
        (
            "def f(data_source, solution_str, ground_truth, extra_info=None):\n"
            "    return {'score': (solution_str == ground_truth) + extra_info['bonus']}",
            [1.5, 0.5],
        ),
    ],
    ids=range(6),
)
def test_a_function_for_trl_or_verl_gets_one_completion(write, function, paid):
    result = export(Spec.from_code(write("mine.py", function)), "python", Run(ANSWERS))
    assert result.check.passed
    reward = module_of(result.code)["reward"]
    given = {"prompt": "2 + 2?", "answer": "4", "gts": "4", "extra_info": {"bonus": 0.5}}
    assert [reward(given, completion=text, last=True) for text in ("4", "five")] == paid


@pytest.mark.model
@pytest.mark.parametrize("label", [None, "positive"])
def test_a_reward_model_is_run_by_the_export_and_not_by_its_check(tmp_path, monkeypatch, label):
    import transformers

    from tests.core.test_reward_models import COMPLETIONS, PROMPTS, TABLE, bert, logits, spec_of

    head = {"id2label": {0: "NEGATIVE", 1: "POSITIVE"}} if label else {"num_labels": 1}
    model, tokenizer, folder = bert(tmp_path / "model", max_position_embeddings=16, **head)
    spec = spec_of(folder, ', pair = "prompt"' + (f", label = {json.dumps(label)}" if label else ""))
    export(spec, "python", Run(TABLE))
    with monkeypatch.context() as patched:
        patched.setattr(transformers.AutoModelForSequenceClassification, "from_pretrained", None)
        result = export(spec, "python", Run(TABLE))
    assert result.check.passed and "did not run its reward models" in result.check.text

    reward = module_of(result.code)["reward"]
    for prompt, text in zip(PROMPTS, COMPLETIONS, strict=True):
        output = logits(model, tokenizer([prompt], [text], truncation=True, max_length=16, return_tensors="pt"))[0]
        wanted = output.softmax(0)[1] if label else output[0]
        assert reward({"prompt": prompt, "completion": text}) == pytest.approx(2 * wanted.item(), abs=1e-5)
    assert reward({"prompt": "Why?", "completion": None}) == 0
