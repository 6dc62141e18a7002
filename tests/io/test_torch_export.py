"""The torch export pays every environment what a row-by-row reference does."""

import math
import pickle
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import RewardError, Run, Spec
from rewards.core.formula.ops import FUNCTIONS, OPS, Op
from rewards.core.spec.spec import presets
from rewards.io.export import export
from tests.core import rich
from tests.core.reference import Reference
from tests.core.test_three_paths import NUMBERS, random_spec

torch = pytest.importorskip("torch")


def module_of(spec):
    names = {}
    exec(export(Spec.parse(spec) if isinstance(spec, str) else spec, "torch").code, names)
    return names


def reward_of(formula):
    return module_of(f"terms.t.formula = '{formula}'")["reward"]


def staggered(rng, environments, steps, draw):
    """Rows by step and environment, each with its episode, whose lengths are random."""
    episodes = [0] * environments
    rows = []
    for step in range(steps):
        episodes = [episode + (step > 0 and rng.random() < 0.3) for episode in episodes]
        rows.append([{"episode": episode, "agent": place, **draw()} for place, episode in enumerate(episodes)])
    return rows


def assert_pays_as_the_reference(kind, text, rows, why):
    reference = kind(text, [row for step in rows for row in step])
    pay, state, width = module_of(text)["reward_terms"], {}, len(rows[0])
    episodes = torch.tensor([[row["episode"] for row in step] for step in rows])
    changes = episodes.diff(dim=0) != 0
    everywhere = torch.ones(1, width, dtype=torch.bool)
    starts, ends = torch.cat([everywhere, changes]), torch.cat([changes, everywhere])
    for index, step in enumerate(rows):
        signals = {name: torch.tensor(np.array([row[name] for row in step], dtype=float)) for name in step[0]}
        paid = pay(signals, state, starts[index], ends[index])
        for place in range(width):
            found = {term: amounts[place].item() for term, amounts in paid.items()}
            assert found == pytest.approx(reference.step(index * width + place), abs=1e-7), why
        for values in signals.values():
            values.fill_(77)  # as a simulator that writes its next step into the same tensors


@pytest.mark.parametrize("batch", range(2))
def test_random_specs_with_staggered_resets(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        rng = random.Random(seed)
        numbers = [*NUMBERS, math.nan, math.inf] if seed % 2 else NUMBERS
        rows = staggered(rng, 3, 5, lambda: {"x": rng.choice(numbers), "y": abs(rng.choice(numbers))})  # noqa: B023
        assert_pays_as_the_reference(Reference, random_spec(rng), rows, seed)


@pytest.mark.parametrize("environments", [1, 2, 3])  # the arrays are 3, and 2 × 3
def test_random_specs_on_arrays_with_staggered_resets(environments):
    for seed in range(100 * environments, 100 * environments + 50):
        rng = random.Random(seed)

        def draw(rng=rng, gaps=seed % 2):
            row = rich.random_rich_rows(rng, gaps)[-1]
            return {name: row[name] for name in "xvwm"}

        text = rich.random_rich_spec(rng, texts=False)
        assert_pays_as_the_reference(rich.RichReference, text, staggered(rng, environments, 5, draw), seed)


@pytest.mark.parametrize(
    ("formula", "paid"),
    [
        ("min(1 / 0, 5)", 5),
        ("max(1 / -0.0, -5)", -5),
        ("min(abs(-1) / 0, 5) + exp(0)", 6),
        ("min(x, 1e300) + min(10 ** 400, 5)", 49 + 5),
        ("(1 < 2) + (2 < 3) + where(1, 2, 3)", 4),
        ("(-2) ** 2 - 2 ** -1", 3.5),
        ("49 / x == 1", 1),
        ("has(log(-x) ** 0)", 0),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_bare_numbers_follow_the_same_arithmetic(formula, paid, dtype):
    assert reward_of(formula)({"x": torch.full((2,), 49, dtype=dtype)}).tolist() == [paid, paid]


@pytest.mark.parametrize(
    ("formula", "paid"),
    [
        ("sum(joints * speed)", [3 * 10, 7 * 100]),
        ("sum(sum(grid * joints))", [1 * 1 + 1 * 2, 5 * 3 + 5 * 4]),
        ("sum(sum(grid * speed))", [2 * 10, 10 * 100]),
        ("sum(joints * [1, -1])", [-1, -1]),
        ("sum([speed, 1] * joints)", [10 + 2, 300 + 4]),
        ("sum(speed) + len(joints)", [12, 102]),
        ("joints[::-1][0] + joints[[-1, 0]][1] * 10", [2 + 10, 4 + 30]),
        ("sum(grid[:, 1]) + sum(grid[[0, 1], [0, 1]]) * 10", [1 + 20, 5 + 50]),
        ("sum(sum([[1, 2], [3, 4]][1] * grid))", [3 + 4, 5 * 3 + 5 * 4]),
        ("joints_1 + grid_2", [2, 4 + 3]),
    ],
)
def test_as_many_environments_as_joints_are_never_taken_for_them(formula, paid):
    signals = {
        "speed": torch.tensor([10.0, 100]),
        "joints": torch.tensor([[1.0, 2], [3, 4]]),
        "grid": torch.tensor([[[1.0, 0], [0, 1]], [[2, 2], [3, 3]]]),
    }
    assert reward_of(formula)(signals).tolist() == paid


def test_signals_may_come_in_any_usual_form():
    pay = reward_of("sum(torques) + down + count + dt + fuel + shared[1] + column")
    signals = {
        "torques_0": torch.tensor([1, 2]),
        "torques_1": torch.tensor([10.0, 20], dtype=torch.float16),
        "down": torch.tensor([True, False]),
        "count": np.array([100, 200]),
        "dt": 0.5,
        "costs": {"fuel": torch.tensor(1000.0, requires_grad=True)},
        "shared": torch.tensor([[0.0, 10_000]]),
        "column": torch.tensor([[0.25], [0]]),
        "not read": "a text",
    }
    paid = pay(signals)
    assert (paid.tolist(), paid.dtype, paid.requires_grad) == ([11_112.75, 11_222.5], torch.float32, False)


def test_defaults_and_missing_values():
    pay = module_of("""
signals.bonus.default = 2
terms.bonus.formula = "bonus + 10 * has(bonus)"
terms.optional = { formula = "maybe", when = "has(maybe)" }
terms.ratio.formula = "1 / x"
signals.twice.formula = "2 * bonus"
terms.indexed.formula = "twice[:, 1][0] + sum(bonus[[0, 1]])"
terms.counted.formula = "1 + len(maybe)"
""")["reward_terms"]
    paid = pay({"x": torch.tensor([0, math.nan, 4])})
    assert {term: amounts.tolist() for term, amounts in paid.items()} == {
        "bonus": [2, 2, 2],
        "optional": [0, 0, 0],
        "ratio": [0, 0, 0.25],
        "indexed": [6, 6, 6],
        "counted": [0, 0, 0],
    }


@pytest.mark.parametrize(
    ("formula", "signals", "reset", "error", "said"),
    [
        ("x + y", {"x": [1.0, 2]}, None, KeyError, "needs the signal 'y'"),
        ("x + sum(y)", {"x": [1.0, 2], "y": [1.0, 2, 3]}, [0, 0], ValueError, "'y' has the shape"),
        ("x", {"x": [[1.0, 2], [3, 4]]}, None, ValueError, r"array of shape \(2,\)"),
        ("x[0]", {"x": [1.0, 2]}, None, IndexError, "too many indices"),
        ("x[[0]][0]", {"x": [1.0, 2]}, None, IndexError, "too many indices"),
        ("x[[2]][0]", {"x": [[1.0, 2]]}, None, IndexError, "out of range"),
        ("len(x)", {"x": ["a", "b"]}, None, TypeError, "'x' should be a tensor"),
    ],
)
def test_signals_of_the_wrong_shape_raise(formula, signals, reset, error, said):
    with pytest.raises(error, match=said):
        reward_of(formula)(signals, {}, None if reset is None else torch.tensor(reset))


def test_a_state_belongs_to_one_batch_and_reset_is_a_mask():
    pay, state = reward_of("x - prev(x)"), {}
    pay({"x": torch.zeros(3)}, state)
    with pytest.raises(ValueError, match="a flag for each of 3 environments"):
        pay({"x": torch.zeros(3)}, state, torch.tensor([0, 2]))
    with pytest.raises(ValueError, match="this state is of 3 environments"):
        pay({"x": torch.zeros(4)}, state)


def test_the_ends_of_episodes_are_given_or_read_or_asked_for():
    pay, ends = reward_of("last * x"), torch.tensor([True, False])
    assert pay({"x": torch.ones(2)}, last=ends).tolist() == [1, 0]
    assert pay({"x": torch.ones(2), "terminated": ends, "truncated": ~ends}).tolist() == [1, 1]
    with pytest.warns(UserWarning, match="pass last=dones"):
        assert pay({"x": torch.ones(2)}).tolist() == [0, 0]


EVERYTHING = """
total = "max(-1, sum) + buckets.a"
params.k = 2
tiers.grade.rows = [{ id = "high", op = ">", threshold = 0, value = 1 }]
terms.a = { formula = "zscore(x) + sum(grade(v * [1, 2, k]) + [0.5, 1, 2] + v[::-1]) + sum(v[[0, 2]])", when = "x > 0" }
terms.b.formula = "sum(prev(v) + cumsum(v, last) + cummin(v) + cummax(v) + since(v > 0)) + any(v) + (first or 1 / x)"
"""


class Watched(torch.utils._python_dispatch.TorchDispatchMode):
    """It notes each operation that touches the host."""

    def __init__(self):
        super().__init__()
        self.on_host = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        touched = torch.utils._pytree.tree_leaves((args, kwargs, result))
        if any(torch.is_tensor(part) and part.is_cpu and part.dim() for part in touched):
            self.on_host.append(function)
        return result


def test_a_step_neither_waits_for_the_device_nor_copies_to_it(monkeypatch):
    """The meta device holds no values, so anything that asks for one raises."""
    pay, state = module_of(EVERYTHING)["reward"], {}
    signals = {"x": torch.zeros(4, device="meta"), "v": torch.zeros(4, 3, device="meta")}
    flags = torch.zeros(4, dtype=torch.bool, device="meta")
    pay(signals, state, flags, flags)
    monkeypatch.delattr(torch, "tensor")
    with Watched() as watched:
        paid = pay(signals, state, flags, flags)
    assert (paid.device.type, paid.shape, watched.on_host) == ("meta", (4,), [])


def test_a_state_goes_in_and_out_of_inference_mode_and_pickles():
    pay, state = reward_of("sum(cumsum(x * [1, 10]) + prev(x))"), {}
    with torch.inference_mode():
        assert pay({"x": torch.ones(2, 2)}, state).tolist() == [11 + 2, 11 + 2]
    state = pickle.loads(pickle.dumps(state))
    assert pay({"x": 2 * torch.ones(2, 2)}, state, torch.tensor([0, 1])).tolist() == [33 + 2, 22 + 4]


def test_the_mappings_units_are_applied(write):
    log = write("log.csv", "episode,reward,v_0,v_1,info/Height\n0,1,100,3,20\n0,2,200,4,30\n")
    run = rewards.load(log, read={"unit.v_0": "0.01", "unit.info/Height": "0.1"})
    exported, module = export(Spec.parse('terms.t.formula = "sum(v) + height"'), "torch", run), {}
    exec(exported.code, module)
    assert exported.check.passed
    assert module["reward"]({"v": torch.tensor([[100.0, 3]]), "height": torch.tensor([20])}).item() == 1 + 3 + 2


@pytest.mark.parametrize("preset", [name for name in presets() if "-" not in name])
def test_the_presets_pass_the_check_on_their_samples(preset):
    assert export(Spec.load(preset), "torch", rewards.load(preset)).check.passed


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ('t == "yes"', "the text 'yes'"),
        ("words(t)", r"words\(\)"),
        ('"a" in t', "`in`"),
        ("len(t)", "the text signal 't'"),
    ],
)
def test_texts_are_refused_by_name(formula, said):
    run = Run(pd.DataFrame({"t": ["yes"]}))
    with pytest.raises(RewardError, match=f"the term 'said' uses {said}.*--to python"):
        export(Spec.parse(f"terms.said.formula = '{formula}'"), "torch", run)


def test_a_new_numpy_function_needs_nothing(monkeypatch):
    op = Op("hypot", np.hypot, "The length of a vector.", arity=(2, 2))
    monkeypatch.setitem(OPS, op.name, op)
    monkeypatch.setitem(FUNCTIONS, op.name, op)
    assert reward_of("hypot(x, 4)")({"x": torch.tensor([3.0, math.nan])}).tolist() == [5, 0]


@pytest.mark.parametrize("name", ["batch", "reset", "torch", "signals", "memory", "plain", "slice", "SIGNALS", "len"])
def test_a_signal_may_be_named_as_anything_in_the_module(name):
    pay = reward_of(f"abs({name}) + sign({name}) + [{name}, 0][::-1][1]")
    assert pay({name: torch.tensor([3.0])}).item() == 3 + 1 + 3


@pytest.mark.slow
def test_the_module_stands_alone_and_keeps_text_as_text(write):
    name = 'a\\"\\"\\"\'\\nraise SystemExit(7)'
    spec = Spec.parse(
        f'name = "{name}"\nsignals.x.column = "{name}"\n[terms."{name}"]\nbucket = "{name}"\nformula = "2 * x"'
    )
    check = "assert reward({NAME: torch.ones(1)}) == 2\nimport sys\nassert 'rewards' not in sys.modules\n"
    assert subprocess.run([sys.executable, write("reward.py", export(spec, "torch").code + check)]).returncode == 0


FUNCTIONS_FILE = """
import torch
from torch import Tensor

def tracking(v: Tensor, fell: Tensor, sigma=0.5, joints=1):
    v *= 2
    return torch.exp(-(v[:, :joints] ** 2).sum(1) / sigma) * ~fell

def ahead(v_0: Tensor = None):
    return v_0

def smooth(v: Tensor):
    return v.diff(dim=0, prepend=v[:1]).abs().sum(1)

def after_a_fall(fell: Tensor):
    return fell.cumsum(0)

def whole_episode(v: Tensor):
    return v.sum()

def in_numpy(v):
    return v.sum(1)

def wordy(completions):
    return [len(text) for text in completions]
"""


@pytest.fixture
def walk():
    steps = {"episode": [0, 0, 0, 1, 1], "v_0": [0.5, 1, 0, 2, 0.25], "v_1": [1.0, 2, 3, 4, 5], "fell": [False] * 5}
    return Run(pd.DataFrame(steps))


def calling(write, formula):
    return Spec.parse(f'params.k = 2\nterms.t.formula = "{formula}"', code=write("mine.py", FUNCTIONS_FILE))


def test_a_torch_function_that_pays_each_step_alone_is_given_environments(write, walk):
    exported, module = export(calling(write, "tracking() + tracking(sigma=2 * k) + ahead()"), "torch", walk), {}
    assert exported.check.passed
    exec(exported.code, module)
    signals = {"v": torch.tensor([[0.5, 9], [3, 9]]), "fell": torch.tensor([False, True])}
    assert module["reward"](signals).tolist() == pytest.approx([math.exp(-1 / 0.5) + math.exp(-1 / 4) + 0.5, 3])
    with pytest.raises(RewardError, match="only a run can show"):
        export(calling(write, "tracking()"), "torch")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("smooth", "depends on others"),
        ("after_a_fall", "depends on others"),  # though nothing falls in the run
        ("whole_episode", "depends on others"),
        ("in_numpy", "takes NumPy arrays"),
        ("wordy", "scores completions"),
    ],
)
def test_any_other_function_is_refused(write, walk, name, said):
    with pytest.raises(RewardError, match=rf"{name}\(\).*{said}"):
        export(calling(write, f"{name}()"), "torch", walk)


def test_a_reward_model_is_refused_by_name():
    spec = Spec.parse('signals.kind = { model = "some/judge", text = "completion" }\nterms.t.formula = "kind"')
    with pytest.raises(RewardError, match="the reward model 'some/judge'"):
        export(spec, "torch")
