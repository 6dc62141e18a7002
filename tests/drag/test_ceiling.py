"""The ceiling that the browser works out during a drag is the one that Python gives on release."""

import random

import pytest

from rewards import Spec
from rewards.core.formula.ops import OPS
from rewards.views.live import bounds
from tests.core.rich import random_rich_spec
from tests.core.test_three_paths import NUMBERS, TEMPLATES, random_spec
from tests.drag.in_node import in_node

DRAG = """
return data.cases.map(([outline, knobs, moved]) => {
  const { top, terms } = ceilingNow({ moved, value: (name) => knobs[name] }, { terms: [], outline });
  return [Number.isNaN(top) ? "unknown" : top, terms];
});
"""


def dragged(cases):
    """The ceiling and the terms' limits that Node finds, for each pair of a spec and the knobs to move."""
    data = [(bounds.outline(spec), dict(spec.set(moved).knobs), list(moved)) for spec, moved in cases]
    return in_node({"ceilingNow": "bounds/ceiling.js"}, DRAG, {"cases": data})


def assert_as_in_python(cases):
    for (spec, moved), (top, terms) in zip(cases, dragged(cases), strict=True):
        released = spec.set(moved)
        assert top == pytest.approx(released.bounds[1], abs=1e-9), (spec.to_toml(), moved)
        limits = released.program.term_bounds(released.knobs)
        for name, *ends in terms:
            assert ends == pytest.approx(limits[name], abs=1e-9), (spec.to_toml(), moved)


def test_by_hand():
    spec = Spec.parse("""
        params = { floor = 0.5, cap = 9 }
        signals.x = { min = 0, max = 2 }
        terms.above = { formula = "min(max(0, x - floor), cap)", weight = 2 }
    """)
    shown = dragged([(spec, {"floor": 1.25}), (spec, {"cap": 0.5, "above": 3})])
    assert shown == [[1.5, [["above", 0, 0.75]]], [1.5, [["above", 0, 0.5]]]]  # 2 × (2 − 1.25), and 3 × 0.5


@pytest.mark.parametrize("make", [random_spec, random_rich_spec])
def test_on_random_specs(make):
    rng, cases = random.Random(0), []
    for spec in (Spec.parse(make(rng)) for _ in range(120)):
        movable = sorted(spec.knobs.keys() - {"discount", *bounds.outline(spec)["frozen"]})
        cases.append((spec, {name: rng.choice(NUMBERS) for name in movable}))
    assert_as_in_python(cases)


def test_each_operation_on_arguments_that_a_knob_shifts():
    rng, cases = random.Random(1), []
    for template in TEMPLATES.values():
        formula = template.format("(x + k)", "(y * j)", "(y + 1)")
        spec = Spec.parse(f"""
            params = {{ k = 1, j = 1 }}
            signals = {{ x = {{ min = 0, max = 1 }}, y = {{ min = 1, max = 2 }} }}
            terms.t.formula = "{formula}"
        """)
        assert bounds.outline(spec)["frozen"] == []
        cases += [(spec, {"k": rng.choice(NUMBERS), "j": rng.choice(NUMBERS)}) for _ in range(12)]
    assert_as_in_python(cases)


def test_the_browser_has_each_rule_that_it_is_sent():
    imports = dict.fromkeys(["RULES", "HIDING_MISSING"], "bounds/intervals.js")
    rules, hiding = in_node(imports, "return [Object.keys(RULES), [...HIDING_MISSING]];", {})
    assert set(rules) == bounds.WITH_A_RULE
    assert set(hiding) == {name for name in rules if OPS[name].hides_missing}


def test_a_knob_that_only_python_can_follow_leaves_the_ceiling_unknown():
    spec = Spec.parse('params.k = 1\nterms.t.formula = "sum([k, 2]) * (x > 0)"')
    assert [top for top, _ in dragged([(spec, {"k": 2}), (spec, {"t": 2})])] == ["unknown", 6]
