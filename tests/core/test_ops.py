"""Every registered operation means the same in memory, on disk, online, in an export and in the bounds."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, load, score
from rewards.core.formula.arrays import constant, settled
from rewards.core.formula.nodes import const, signal, substitute
from rewards.core.formula.ops import FUNCTIONS, OPS, Op, Reach
from rewards.core.formula.stateful import EpisodeState, RunState
from rewards.core.run.parts import pieces
from rewards.core.scoring.online import OnlineReward
from rewards.io.export import python
from tests.core.reference import PLAIN, Reference
from tests.core.test_three_paths import TEMPLATES
from tests.helpers import run_of

FINITE = [-2.0, -0.5, 0.0, 1.0, 3.0]
EXTREME = [math.inf, -math.inf, math.nan]


def test_a_function_that_could_not_be_exported_is_refused_where_it_is_defined():
    with pytest.raises(TypeError, match=r"sigmoid\(\) can't be exported"):
        Op("sigmoid", lambda x: 1 / (1 + np.exp(-x)), "The logistic function.")


def spec_for(formula):
    """Two terms, so that an infinite result is told from a missing one, and both from 0."""
    return Spec.parse(f"""
discount = 1.0
total = "sum"
mute = []
params = {{}}
signals = {{ x = {{ min = -2, max = 3 }}, y = {{ min = -2, max = 3 }}, z = {{ min = -2, max = 3 }} }}
terms.plain = {{ bucket = "plain", weight = 1, formula = "100 + ({formula})" }}
terms.capped = {{ bucket = "capped", weight = 1, formula = "100 + clip({formula}, -50, 50)" }}
""")


def assert_every_path_agrees(template, folder, monkeypatch):
    spec = spec_for(template.format("x", "y", "z"))
    names = "xyz"[: template.count("{}")]
    combinations = itertools.product([*FINITE, *EXTREME], repeat=len(names))
    rows = [{"episode": "e", "agent": "a", **dict(zip(names, values, strict=True))} for values in combinations]
    reference = Reference(spec.to_toml(), rows)
    monkeypatch.setattr(reference, "mates", lambda at: range(len(rows)))  # one episode, found sooner
    wanted = pd.DataFrame([reference.step(at) for at in range(len(rows))])
    frame = pd.DataFrame(rows)

    def agrees(paid):
        return pd.DataFrame(paid).to_numpy() == pytest.approx(wanted.to_numpy()[: len(paid)], abs=1e-9)

    assert agrees(score(Run(frame), spec).steps("e", "a")), "in memory"
    online = OnlineReward(spec)
    assert agrees([online.pay(row).terms for row in rows]), "online"
    module, state = {}, {}
    exec(python.source(spec), module)
    assert agrees([module["reward_terms"](row, state) for row in rows]), "exported"

    complete = np.isfinite(frame[list(names)]).all(axis=1)
    if spec.program.terms[0].formula.reach is Reach.STEP:  # so that leaving rows out changes no other
        shortcut = score(Run(frame[complete]), spec).steps("e", "a")
        assert shortcut.to_numpy() == pytest.approx(wanted[complete].to_numpy(), abs=1e-9), "with no value missing"
    for term, (low, high) in spec.program.term_bounds(spec.knobs).items():
        assert low is None or wanted[term][complete].min() >= low - 1e-9
        assert high is None or wanted[term][complete].max() <= high + 1e-9

    monkeypatch.setattr(pieces, "MEMORY_CELLS", 0)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 1)
    frame.to_parquet(folder / "steps.parquet", row_group_size=len(rows) // 3)
    on_disk = load(folder / "steps.parquet")
    assert not on_disk.in_memory
    assert score(on_disk, spec).terms.iloc[0].tolist() == pytest.approx(wanted.sum().tolist()), "on disk"


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_every_path_agrees_on_every_operation(template, tmp_path, monkeypatch):
    assert_every_path_agrees(template, tmp_path, monkeypatch)


def logistic(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("op", "by_hand"),
    [
        (Op("atan", np.arctan, "The arctangent."), math.atan),
        (Op("less_by", np.subtract, "Two arguments.", arity=(2, 2)), lambda x, y: x - y),
        (Op("round", np.rint, "A name that Python has."), lambda x: x if math.isinf(x) else round(x)),
        (Op("logistic", logistic, "Not one of NumPy's."), lambda x: (1 + math.tanh(x / 2)) / 2),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_plain_function_needs_only_its_array_form(op, by_hand, tmp_path, monkeypatch):
    monkeypatch.setitem(OPS, op.name, op)
    monkeypatch.setitem(FUNCTIONS, op.name, op)
    monkeypatch.setitem(PLAIN, op.name, by_hand)
    template = f"{op.name}({', '.join('{}' for _ in range(op.arity[0]))})"
    assert_every_path_agrees(template, tmp_path, monkeypatch)
    # Nothing is known of its values, and where it has none the term pays 0.
    assert Spec.parse(f'terms.t.formula = "clip({template.format("x", "y")}, 1, 2)"').bounds == (0, 2)


def test_every_function_has_help_and_reaches_as_far_as_its_state():
    for op in FUNCTIONS.values():
        assert op.doc.endswith(".")
        assert isinstance(op.state, EpisodeState) == (op.reach is Reach.EPISODE)
        assert isinstance(op.state, RunState) == (op.reach is Reach.RUN)


def graph(formula):
    return Spec.parse(f'params.k = 2\nterms.t.formula = "{formula}"').program.terms[0].formula


@pytest.mark.parametrize(
    ("formula", "reach"),
    [
        ("k + 1", Reach.NOTHING),
        ("k * x", Reach.STEP),
        ("x * last", Reach.EPISODE),
        ("x - prev(k)", Reach.EPISODE),
        ("prev(abs(zscore(x)))", Reach.RUN),
    ],
)
def test_an_expression_reaches_as_far_as_its_farthest_part(formula, reach):
    assert graph(formula).reach is reach


def test_a_running_statistic_settles_at_its_last_value():
    rows = run_of(x=[1, 5]).rows()  # mean 3, std 2
    at_seven = substitute(settled(graph("zscore(x)"), {}, rows), {signal("x"): const(7)})
    assert constant(at_seven, {}) == pytest.approx((7 - 3) / 2, abs=1e-5)
    assert settled(graph("zscore(x)"), {}, run_of(x=[4, 4]).rows()) is signal("x")
    assert settled(graph("x + 1"), {}, rows) is graph("x + 1")


FIRST_FUNCTIONS = ["abs", "exp", "log", "sqrt", "tanh", "prev", "zscore", "has", "min", "max", "clip", "where"]


@pytest.mark.parametrize("name", FIRST_FUNCTIONS)
def test_a_tier_table_may_not_be_named_as_one_of_the_first_functions(name):
    with pytest.raises(RewardError, match=f"'{name}' is a built-in function"):
        Spec.parse(f"tiers.{name}.rows = []\n[terms.t]")


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {*FIRST_FUNCTIONS, "sum"}))  # which was always reserved
@pytest.mark.parametrize(
    ("declared", "formula", "paid"),
    [
        ('tiers.NAME.rows = [{ id = "a", op = ">", threshold = 0, value = 7 }]', "NAME(x)", 7),
        ("params.NAME = 5", "NAME * x", 5 * 2),
        ('signals.NAME.formula = "x + 1"', "NAME", 2 + 1),
        ('signals.NAME.column = "x"', "NAME", 2),
        ("", "NAME", 9),
    ],
    ids=["tier table", "param", "derived signal", "alias", "column"],
)
def test_a_later_function_takes_no_name_from_a_spec(name, declared, formula, paid):
    spec = Spec.parse(f'{declared}\nterms.t.formula = "{formula}"'.replace("NAME", name))
    assert paid_in_each_path(spec, {"x": 2, name: 9}) == [paid] * 3


def test_a_column_does_not_hide_a_function():
    spec = Spec.parse('terms.t.formula = "cos * cos(sin) + sin(sin)"')
    assert paid_in_each_path(spec, {"sin": 0, "cos": 3}) == [3 * 1 + 0] * 3


def paid_in_each_path(spec, step):
    module = {}
    exec(python.source(spec), module)
    scored = score(Run(pd.DataFrame([step])), spec).returns.item()
    return [scored, OnlineReward(spec).pay(step).reward, module["reward"](step)]


def test_audit_rules_are_loaded_only_for_a_spec_that_names_one():
    check = """
import sys
from rewards.core.spec.schema import validate
validate({"terms": {"t": {}}})
assert "rewards.analysis.audit.engine" not in sys.modules
validate({"terms": {"t": {}}, "audit": {"ignore": [{"rule": "dead-term", "why": "It is rare."}]}})
"""
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
    with pytest.raises(RewardError, match=r"there is no audit rule 'dead-trem'\. Did you mean 'dead-term'\?"):
        Spec.parse('audit.ignore = [{ rule = "dead-trem", why = "It is rare." }]\n[terms.t]')
