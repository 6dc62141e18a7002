"""The browser's evaluator gives what Python does, on random specs and wherever the knobs are moved to."""

import random

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from rewards import Run, Spec, load, score
from rewards.core.run.parts import pieces
from rewards.core.run.pooling import pooled
from rewards.core.scoring.products import plan_for
from rewards.views.drag import recipes
from rewards.views.drag.cutting import IN_BROWSER
from tests.core import rich
from tests.core.test_three_paths import NUMBERS, TEMPLATES, random_rows, random_spec
from tests.drag.in_node import in_node

FOLLOW = """
return data.cases.map(({ recipe: given, settings }) => {
  const recipe = new Recipe(given);
  return settings.map((setting) => {
    const valueOf = (name) => setting[name];
    const [coefficients, changes, sums] = [recipe.coefficients(valueOf), recipe.changes(valueOf), recipe.sums(valueOf)];
    const steps = [...recipe.steps(valueOf)].map(([column, values]) => [column, [...values]]);
    return { coefficients, changes, sums, steps };
  });
});
"""


def dragged(rng, scores, knobs, positions=None, moves=3):
    """A case: a recipe, and settings that each move one more of its knobs, and one live knob too."""
    live = sorted(set(scores.spec.knobs) - scores.plan.fixed_knobs)
    settings = [dict(scores.spec.knobs)]
    for _ in range(moves):
        names = [rng.choice(knobs), *rng.sample(live, min(1, len(live)))]
        settings.append(
            settings[-1] | {name: rng.choice([0, 0.5, 1] if name == "discount" else NUMBERS) for name in names}
        )
    return scores, {"recipe": recipes.recipe(scores, knobs, positions), "settings": settings}


def assert_followed(cases):
    """Check each case of a dict against Python's own scoring, and give the number of settings that changed a sum."""
    answers = in_node({"Recipe": "drag/recipe.js"}, FOLLOW, {"cases": [case for _, case in cases.values()]})
    changed = 0
    for (name, (scores, case)), by_setting in zip(cases.items(), answers, strict=True):
        positions = case["recipe"]["positions"]
        for setting, answer in zip(case["settings"], by_setting, strict=True):
            moved = score(scores.run, scores.spec.set(setting))
            if answer["coefficients"] is None:
                assert moved.plan is not scores.plan, name  # a pole
                continue
            coefficients = np.zeros(len(scores.coefficients))
            for column, constant, live in scores.monomials():
                coefficients[column] += constant * np.prod([setting[knob] for knob in live])
            for column, value in answer["coefficients"]:
                coefficients[column] = value
            matrix, by_changes = scores.matrix[positions], scores.matrix[positions]
            steps = np.concatenate([scores.step_matrix(position) for position in positions])
            for column, values in answer["sums"]:
                matrix[:, column] = values
            for column, values in answer["changes"]:
                by_changes[:, column] += values
            for column, values in answer["steps"]:
                steps[:, column] = values
            paid = np.concatenate([moved.step_matrix(position) @ moved.coefficients for position in positions])
            returns = moved.returns.to_numpy()[positions]
            assert steps @ coefficients == pytest.approx(paid, abs=1e-7), (name, setting)
            assert matrix @ coefficients == pytest.approx(returns, abs=1e-7), (name, setting)
            assert by_changes @ coefficients == pytest.approx(returns, abs=1e-7), (name, setting)
            changed += not np.allclose(matrix, scores.matrix[positions])
    return changed


def cases_of(rng, scores):
    """As a report has it, with every knob; and as the app has it, with one knob, on some of the episodes."""
    some = np.array(rng.sample(range(scores.run.layout.count), 2))
    yield "all", dragged(rng, scores, recipes.followed_knobs(scores))
    if knobs := recipes.followed_knobs(scores, whole=False):
        yield "one", dragged(rng, scores, [rng.choice(knobs)], some, moves=2)


@pytest.mark.parametrize("batch", range(2))
def test_random_specs_on_numbers(batch):
    cases = {}
    for seed in range(60 * batch, 60 * batch + 60):
        rng = random.Random(seed)
        scores = score(Run(pd.DataFrame(random_rows(rng, gaps=seed % 2))), Spec.parse(random_spec(rng)))
        assert set(recipes.followed_knobs(scores)) == scores.plan.fixed_knobs
        cases |= {(seed, kind): case for kind, case in cases_of(rng, scores)}
    assert assert_followed(cases) > 60


@pytest.mark.parametrize("batch", range(2))
def test_random_specs_on_arrays_running_values_and_texts(batch):
    cases = {}
    for seed in range(50 * batch, 50 * batch + 50):
        rng = random.Random(seed)
        run = Run(rich.rich_table(rich.random_rich_rows(rng, gaps=seed % 2)))
        scores = score(run, Spec.parse(rich.random_rich_spec(rng)))
        cases |= {(seed, kind): case for kind, case in cases_of(rng, scores)}
    assert assert_followed(cases) > 50


def test_every_function_and_operator_with_a_knob_in_each_place():
    rng = random.Random(0)
    values = [*NUMBERS, -1.0, np.nan, np.inf, -np.inf]
    pairs = [(x, y) for x in values for y in values]
    run = Run(pd.DataFrame(pairs, columns=["x", "y"]).assign(episode=np.arange(len(pairs)) % 5))
    cases = {}
    for template in [*TEMPLATES.values(), "cumsum({}, {})", "cummin({}, {})", "cummax({})", "since({})"]:
        for args in (["(x * k)", "y", "2"], ["y", "(x * k)", "2"], ["y", "-1", "(x * k)"], ["k", "x", "y"]):
            # The clip keeps an infinite result, which would else count as 0 just as a missing one does.
            spec = Spec.parse(f'params.k = 1\nterms.t.formula = "clip(({template.format(*args)}) + 0 * k, -99, 99)"')
            cases[template, *args] = dragged(rng, score(run, spec), ["k"], moves=2)
    assert assert_followed(cases) > 100
    used = {instruction["op"] for _, case in cases.values() for instruction in case["recipe"]["instructions"]}
    assert IN_BROWSER - used <= {"row", "pick", "true"}  # which the compiler writes, for the random specs


def test_the_browser_has_just_the_operations_that_python_sends():
    assert set(in_node({"OPERATIONS": "drag/operations.js"}, "return Object.keys(OPERATIONS)", {})) == IN_BROWSER


def test_a_run_on_disk_gives_the_same_recipe(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "MEMORY_CELLS", 0)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 1)
    cases = {}
    for seed in range(6):
        rng = random.Random(seed)
        Run(rich.rich_table(rich.random_rich_rows(rng, gaps=seed % 2))).save(tmp_path / str(seed))
        path = tmp_path / str(seed) / "steps.parquet"
        pq.write_table(pq.read_table(path), path, row_group_size=3)
        scores = score(load(tmp_path / str(seed)), Spec.parse(rich.random_rich_spec(rng)))
        assert not scores.run.in_memory
        cases |= {(seed, kind): case for kind, case in cases_of(rng, scores)}
    assert assert_followed(cases) > 5


@pytest.mark.parametrize(("unit", "sums"), [("team", [2, 1]), ("team_mean", [1, 0.5])])
def test_agents_that_are_pooled(unit, sums):
    steps = pd.DataFrame({"episode": list("aabbcc"), "agent": list("pq" * 3), "x": [0, 0, 3, 4, 1, 5]})
    scores = score(pooled(Run(steps), unit), Spec.parse('params.k = 0\nterms.t.formula = "x > k"'))
    case = {"recipe": recipes.recipe(scores, ["k"], np.array([1, 2])), "settings": [{"k": 2, "t": 1}]}
    ((answer,),) = in_node({"Recipe": "drag/recipe.js"}, FOLLOW, {"cases": [case]})
    assert answer["sums"] == [[0, sums]]  # 3 and 4 are above 2, and 5 is


def test_a_knob_under_code_or_a_text_stays_with_python_but_one_above_them_does_not():
    def closeness(x, sigma=2.0):
        return np.exp(-x / sigma)

    run = Run(pd.DataFrame({"x": [1.0, 2.0], "t": ["a b", "c"]}))
    text = """
    params = { side = 1, longest = 1, floor = 0.5 }
    terms.picked.formula = "len(where(x > side, t, 'abcd'))"
    terms.long.formula = "words(t) > longest"
    terms.close.formula = "max(closeness(), floor)"
    """
    scores = score(run, Spec.parse(text, code=[closeness]))
    assert recipes.followed_knobs(scores) == ["longest", "floor", "discount"]
    assert assert_followed({"above": dragged(random.Random(1), scores, ["longest", "floor"])})


def test_a_z_score_is_followed_only_on_the_whole_run():
    spec = Spec.parse('params.cap = 1\nterms.t.formula = "zscore(min(x, cap))"')
    scores = score(Run(pd.DataFrame({"x": [1.0, 2.0]})), spec)
    assert recipes.followed_knobs(scores) == ["cap", "discount"]
    assert recipes.followed_knobs(scores, whole=False) == ["discount"]


@pytest.fixture
def wide():
    """20 terms on 100 episodes of 50 steps. The first has a threshold."""
    steps = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 20))).add_prefix("s")
    terms = "".join(f'terms.t{number}.formula = "s{number}"\n' for number in range(1, 20))
    spec = Spec.parse(f'params.k = 0\nterms.t0.formula = "s0 > k"\n{terms}')
    return score(Run(steps.assign(episode=np.arange(5000) // 50)), spec)


def sent_for_each_step(recipe):
    return sum(it["op"] == "input" and len(it["data"]) > 1 for it in recipe["instructions"])


def test_a_recipe_has_only_what_its_knob_needs(wide):
    assert sent_for_each_step(recipes.recipe(wide, ["k"])) == 1
    clipped = score(wide.run, Spec.parse('total = "clip(sum, -1, 1)"\n' + wide.spec.to_toml().replace("total =", "#")))
    assert plan_for(clipped.spec.program, clipped.spec.knobs).fixed_knobs >= {"t7"}
    assert sent_for_each_step(recipes.recipe(clipped, ["t7"])) == 2  # its own signal, and the sum of the others


def test_a_term_over_a_threshold_takes_a_comparison_and_a_product(wide):
    scores = score(wide.run, Spec.parse('params.k = 0\nterms.t = { formula = "s0 - k", when = "s0 > k" }'))
    case = dragged(random.Random(0), scores, ["k"])
    assert "where" not in {it["op"] for it in case[1]["recipe"]["instructions"]}
    assert assert_followed({"excess": case})


def test_a_term_that_seldom_pays_sends_only_those_steps():
    steps = pd.DataFrame({"episode": np.arange(100) // 10, "x": np.arange(100.0)})
    spec = Spec.parse('params.k = 0\ndiscount = 0.5\nterms.t = { formula = "max(x - 40, k)", when = "x % 25 == 3" }')
    scores, case = dragged(random.Random(0), score(Run(steps), spec), ["k", "discount"], moves=5)
    ((_, _, rows),) = case["recipe"]["features"]
    assert rows.tolist() == [3, 28, 53, 78]
    assert max(len(it["data"]) for it in case["recipe"]["instructions"] if it["op"] == "input") == 4
    assert assert_followed({"seldom": (scores, case)})


def test_the_steps_that_fit(wide):
    assert recipes.steps_within(wide, ["k"], work=2000) == 1000  # a comparison and a sum
    assert recipes.steps_within(wide, ["discount"], cells=2000) == 100  # 20 features
    assert recipes.steps_within(wide, ["discount"]) == 5000
    assert len(recipes.sampled(wide.run, 1020)) == 20
    assert len(recipes.sampled(wide.run, 49)) == 0
    assert set(recipes.sampled(wide.run, 200, among=np.arange(10))) < set(range(10))
