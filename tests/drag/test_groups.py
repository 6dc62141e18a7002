"""During a drag, the browser's advantages, spreads and fairness are those that Python gives on release."""

import numpy as np
import pandas as pd
import pytest

import rewards
from rewards.core.run.narrowing import NarrowedRun
from rewards.core.scoring.advantages import RULES
from rewards.views import groups, lineup, mixer
from rewards.views.drag import following
from rewards.views.live import cohort
from tests.drag.in_node import in_node

SPEC = """
[params]
limit = 0.2
[tiers.grade]
rows = [{ id = "top", op = ">=", threshold = 0.5, value = 2 }]
otherwise = -1
[terms]
pace = { formula = "max(a, limit)", weight = 1.5 }
graded = { formula = "grade(b)", weight = 0.7 }
cost = { formula = "c * weights.pace", weight = -0.4 }
idle = { formula = "a * b", weight = 0 }
silent = { formula = "b", bucket = "off" }
"""
DRAG = """
return data.cases.map(([data, bulk, recipe, moved]) => {
  const sent = [];
  const store = new Store((action) => sent.push(action), () => {});
  store.update({ ...data.panel, recipes: { basis: "", get: () => recipe } }, true);
  for (const [name, value] of Object.entries(moved)) store.move(name, value, "drag");
  const coefficients = store.coefficients();
  const state = { data, bulk, coefficients };
  return {
    sent,
    groups: data.groups && groupsNow(store, state),
    advantages: data.groups && new Standing(store, bulk.cohort, data.groups.rule, coefficients).advantages,
    fairness: data.fairness && fairnessNow(store, state),
    lineup: data.pushes && pushesNow(store, data, bulk, coefficients),
  };
});
"""


def dragged(*cases):
    """What Node shows for each pair of a view's payload and the knobs to move."""
    modules = {"fairnessNow": "fairness", "pushesNow": "members", "Standing": "standing", "groupsNow": "summary"}
    imports = {"Store": "store.js", **{name: f"groups/{file}.js" for name, file in modules.items()}}
    with_recipes = [(data, bulk, following.answer(bulk, moved), moved) for (data, bulk), moved in cases]
    return in_node(imports, DRAG, {"cases": with_recipes})


def random_run(rng, episodes=60, steps=1):
    """With groups of one, a flat and a nearly flat group, blank groups, batches, and episodes that lack terms."""
    group = np.sort(rng.integers(0, episodes // 5, episodes))
    group[-1] = group.max() + 1
    signals = rng.normal(size=(episodes, 3))
    signals[group == 1] = signals[0]
    signals[group == 2] = signals[0] + 0.01 * signals[group == 2]
    signals[(rng.random(signals.shape) < 0.1) & (group[:, None] > 2)] = np.nan
    signals[(rng.random(episodes) < 0.08) | (group == 3)] = np.nan
    table = pd.DataFrame(signals, columns=list("abc")).assign(
        episode=range(episodes),
        group=np.where(rng.random(episodes) < 0.05, None, [f"g{number}" for number in group]),
        batch=group // 4,
        is_esl=rng.random(episodes) < 0.4,
        p_ai=rng.random(episodes),
    )
    return rewards.Run(table.loc[table.index.repeat(steps)].reset_index(drop=True))


def spec_with(rule, total="sum"):
    return rewards.Spec.parse(f'advantage = "{rule}"\ntotal = "{total}"\nmute = ["off"]\n{SPEC}')


def assert_same(shown, expected):
    """All that Python gives, at any depth."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_same(shown[key], value)
    elif isinstance(expected, list | tuple):
        assert len(shown) == len(expected)
        for pair in zip(shown, expected, strict=True):
            assert_same(*pair)
    else:
        assert shown == (pytest.approx(expected, abs=1e-8) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("rule", RULES)
def test_advantages_spreads_and_fairness_are_pythons(rule):
    rng = np.random.default_rng(RULES.index(rule))
    cases, released = [], []
    for number in range(4):
        spec = spec_with(rule, "sum + tanh(sum)" if number == 3 else "sum")
        run = random_run(rng, steps=1 + number % 2)
        if number >= 2:
            run = NarrowedRun(run, rng.random(60) < 0.5, "some")
        baseline = rewards.score(run, spec)
        moved = {name: round(rng.normal(), 2) for name in ("pace", "graded", "idle", "grade.top.value")}
        moved |= {"cost": 0.0} if number == 1 else {}
        moved |= {"limit": -0.4, "grade.top.threshold": 0.1, "discount": 0.5} if number else {}
        cases.append((mixer.payload(baseline, baseline, spec, {}), moved))
        released.append((rewards.score(run, spec.set(moved)), baseline))
    for shown, (scores, baseline) in zip(dragged(*cases), released, strict=True):
        assert shown["sent"] == []
        assert shown["advantages"] == pytest.approx(scores.advantages.fillna(0).tolist(), abs=1e-8)
        expected = groups.groups(scores, baseline)
        assert expected["flat"] > 0
        assert_same(shown["groups"], {key: value for key, value in expected.items() if key != "pushes"})
        # Swings that are equal but for rounding may be listed in either order.
        swings = [[abs(push["now"] - push["was"]) for push in it["pushes"]] for it in (shown["groups"], expected)]
        assert swings[0] == pytest.approx(swings[1], abs=1e-8)
        for push in shown["groups"]["pushes"]:
            assert push["now"] == pytest.approx(scores.advantages[push["id"][0]], abs=1e-8)
            assert push["name"].startswith(f"Ep. {push['id'][0]} · group g")
        assert_same(shown["fairness"], groups.fairness(scores, baseline))
        assert shown["groups"]["proviso"] == shown["fairness"]["proviso"] == ""


def test_by_hand():
    run = rewards.Run(pd.DataFrame({"episode": list("abcd"), "group": list("gghh"), "x": [1, 5, 2, 2]}))
    scores = rewards.score(run, rewards.Spec.parse('advantage = "rloo"\nterms.x.formula = "x"'))
    (shown,) = dragged((mixer.payload(scores, scores, scores.spec, {}), {"x": -2}))
    assert shown["advantages"] == [8, -8, 0, 0]  # -2 against -10, and the reverse
    assert (shown["groups"]["flips"], shown["groups"]["flat"]) == (2, 1)


def test_a_large_run_follows_whole_groups_and_says_so(monkeypatch):
    monkeypatch.setattr(cohort, "MOST_EPISODES", 50)
    whole = random_run(np.random.default_rng(7), episodes=200)
    group_of, _ = whole.groups
    run = NarrowedRun(whole, np.isin(np.arange(200), [100, 180]), "two")
    scores, moved = rewards.score(run, spec_with("group")), {"graded": -1}
    (shown,) = dragged((mixer.payload(scores, scores, scores.spec, {}), moved))
    positions = cohort.Cohort.of(run).positions
    assert {100, 180} < set(positions)
    assert 40 < len(positions) <= 50
    assert set(np.flatnonzero(np.isin(group_of, group_of[positions]) & (group_of >= 0))) <= set(positions)
    expected = rewards.score(run, scores.spec.set(moved)).advantages.fillna(0).to_numpy()[positions]
    assert shown["advantages"] == pytest.approx(expected.tolist(), abs=1e-8)
    assert shown["groups"]["proviso"] == "On a sample for now."


def test_it_says_when_a_threshold_may_change_which_episodes_count():
    run = rewards.Run(pd.DataFrame({"episode": list("abc"), "group": "g", "x": [1, 2, 3], "y": [1, None, 2]}))
    gated = 'params.k = 0\nterms.y.formula = "y"\nterms.far.when = "x > k"\n'
    scored = [rewards.score(run, rewards.Spec.parse(text)) for text in (gated, gated + 'terms.x.formula = "x"')]
    shown = dragged(*((mixer.payload(scores, scores, scores.spec, {}), {"k": 2.5}) for scores in scored))
    assert [view["groups"]["proviso"] for view in shown] == ["Inexact for now where a term is missing.", ""]


def test_a_group_too_large_to_send_is_cut(monkeypatch):
    monkeypatch.setattr(cohort, "MOST_EPISODES", 10)
    drawn = cohort.Cohort.of(rewards.Run(pd.DataFrame({"episode": range(30), "group": "g", "x": 1})))
    assert (len(set(drawn.positions)), drawn.is_sample) == (10, True)


@pytest.mark.parametrize("most", [5000, 50])
def test_a_lineup_is_pushed_as_in_python_even_in_a_large_run(monkeypatch, most):
    monkeypatch.setattr(cohort, "MOST_EPISODES", most)
    run, moved = random_run(np.random.default_rng(8), episodes=200), {"pace": -0.5, "idle": 2, "limit": 0.6}
    before = [rewards.score(run, spec_with(rule)) for rule in RULES]
    shown = dragged(*((lineup.payload(scores, scores, scores.spec, 150), moved) for scores in before))
    for view, baseline in zip(shown, before, strict=True):
        expected, _ = lineup.payload(rewards.score(run, baseline.spec.set(moved)), baseline, baseline.spec, 150)
        assert_same(view["lineup"], {key: expected[key] for key in ("pushes", "state")})
        assert bool(view["lineup"]["proviso"]) == (most == 50)
