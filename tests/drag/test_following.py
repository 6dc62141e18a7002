"""The browser's store, run under Node, against Python's scores at the same knobs."""

import numpy as np
import pandas as pd
import pytest

from rewards import Run, Spec, score
from rewards.analysis.label_sets import label_sets
from rewards.views import panel, player
from rewards.views.drag import following
from tests.drag.in_node import in_node

SPEC = """
discount = 0.9
params = { limit.value = 0.5, cap.value = 1.0, width.value = 2.0 }
terms.excess = { formula = "x - limit", when = "x > limit", weight = -2 }
terms.capped = { formula = "min(y, cap)", weight = 3 }
terms.scaled = { formula = "y / width" }
"""
# A store with a host that answers at once, unless a test gives it another. `sent` is what Python would get.
SETUP = """
    const [sent, asked] = [[], []];
    const store = new Store((action) => sent.push(action.knobs), () => {});
    let get = (knobs) => data.answers[knobs.toSorted().join()] ?? null;
    const recipes = { basis: "test", get: (knobs) => (asked.push(knobs.toSorted().join()), get(knobs)) };
    const show = (panel, settled = true) => store.update({ ...panel, recipes }, settled);
    const totals = (matrix) =>
        store.totals(matrix, matrix.length / store.panel.model.columns.length, store.coefficients());
    const answered = () => new Promise((resolve) => setTimeout(resolve));
    show(data.panel);
"""


def made_run(spec=SPEC, episodes=30, length=8):
    random, episode = np.random.default_rng(0), np.repeat(np.arange(episodes), length)
    signals = {name: random.normal(0.5, 1, len(episode)) for name in "xy"}
    return Run(
        pd.DataFrame({"episode": episode, "policy": episode % 3, **signals}), Spec.parse(spec), labels=["policy"]
    )


@pytest.fixture(scope="module")
def run():
    return made_run()


def under(run, **knobs):
    return score(run, run.spec.set(knobs))


def returns(run, **knobs):
    return pytest.approx(under(run, **knobs).returns.tolist(), abs=1e-12)


def shown(scores):
    bulk = {"matrix": following.episodes(scores, np.arange(scores.run.layout.count))}
    bulk["means"] = following.means(scores, label_sets(scores.run, "policy"))
    return {"panel": panel.payload(scores, scores, scores.spec), **bulk}


def with_store(body, data, *questions, **budget):
    answers = {knobs: following.answer(data, knobs.split(","), **budget) for knobs in questions}
    return in_node({"Store": "store.js", "chartedBulk": "drag/charted.js"}, SETUP + body, {**data, "answers": answers})


@pytest.mark.parametrize(("knob", "value"), [("limit", -0.3), ("width", 0.7)])
def test_episodes_means_and_a_window_of_steps_follow_a_drag_without_python(run, knob, value):
    scores, moved = under(run), under(run, capped=5, **{knob: value})
    data = shown(scores) | {"track": player.track(scores, scores, 7, slice(3, 6))}
    body = f"""
        store.move("capped", 5);
        store.move("{knob}", {value});
        const {{ track }} = data;
        return [totals(data.matrix), totals(data.means), totals(track.matrix), totals(track.earlier),
            store.discounts(track), [store.sample, store.behind, store.reshaped, sent]];
    """
    episodes, means, steps, earlier, discounts, state = with_store(body, data, knob)
    paid, discount = moved.steps("7").sum(axis=1).to_numpy(), moved.spec.knobs["discount"]
    assert episodes == pytest.approx(moved.returns.tolist(), abs=1e-12)
    assert means == pytest.approx([moved.returns.iloc[policy::3].mean() for policy in range(3)], abs=1e-12)
    assert steps == pytest.approx(paid[3:6], abs=1e-12)
    assert earlier == pytest.approx([paid[0] + discount * paid[1] + discount**2 * paid[2]], abs=1e-12)
    assert discounts == pytest.approx([discount**3, discount**4, discount**5])
    assert state == [None, False, True, []]


def test_a_weight_under_a_clipped_total_follows():
    run = made_run(f'total = "clip(sum, -1, 1)"\n{SPEC}')
    body = 'store.move("capped", 0.2); return [totals(data.matrix), sent];'
    assert with_store(body, shown(under(run)), "capped") == [returns(run, capped=0.2), []]


def test_a_drag_goes_to_python_until_its_recipe_comes_and_then_builds_on_pythons_answer(run):
    body = """
        let arrive;
        get = () => new Promise((resolve) => (arrive = () => resolve(data.answers.limit)));
        store.move("limit", 1);
        const wasBehind = store.behind;
        show(data.later.panel);
        store.move("limit", 1.1);
        arrive();
        await answered();
        store.move("limit", 0.5);  // where the recipe was made, but no longer where the matrices are
        return [wasBehind, sent, asked, totals(data.later.matrix), totals(data.later.means)];
    """
    data = shown(under(run))
    data["answers"] = {"limit": following.answer(data, ["limit"])}
    *story, episodes, means = in_node({"Store": "store.js"}, SETUP + body, data | {"later": shown(under(run, limit=1))})
    assert story == [True, [{"limit": 1}, {"limit": 1.1}], ["limit"]]
    assert episodes == returns(run)
    assert means == pytest.approx([under(run).returns.iloc[policy::3].mean() for policy in range(3)], abs=1e-12)


def test_a_second_knob_is_taken_before_python_has_confirmed_the_first(run):
    body = """
        store.move("limit", 1);
        store.commit("limit", 1);
        const released = totals(data.matrix);
        store.move("cap", 0.2);
        const both = totals(data.matrix);
        show(data.later.panel);
        return [released, both, totals(data.later.matrix), sent, asked];
    """
    data = shown(under(run))
    data["answers"] = {knobs: following.answer(data, knobs.split(",")) for knobs in ("limit", "cap,limit")}
    found = in_node({"Store": "store.js"}, SETUP + body, data | {"later": shown(under(run, limit=1))})
    both = returns(run, limit=1, cap=0.2)
    assert found == [returns(run, limit=1), both, both, [{"limit": 1}], ["limit", "cap,limit"]]


def test_a_recipe_is_not_used_once_a_knob_that_it_fixes_has_changed(run):
    body = """
        store.move("limit", 1);
        store.commit("limit", 0.5);
        show(data.later.panel);
        get = () => new Promise(() => {});
        store.move("limit", 2);
        return [store.notice, sent.at(-1), asked];
    """
    data = shown(under(run))
    data["answers"] = {"limit": following.answer(data, ["limit"])}
    found = in_node({"Store": "store.js"}, SETUP + body, data | {"later": shown(under(run, cap=0))})
    assert found == ["Waiting for the server: the numbers lag behind the drag.", {"limit": 2}, ["limit", "limit"]]


def test_a_pole_goes_to_python_and_the_charts_wait_where_they_were(run):
    body = """
        store.move("width", 0.1);
        store.move("width", 0);
        return [store.behind, sent, totals(data.matrix)];
    """
    assert with_store(body, shown(under(run)), "width") == [True, [{"width": 0}], returns(run, width=0.1)]


def test_a_failed_fetch_leaves_the_drag_to_python_and_is_not_repeated_on_each_move(run):
    body = """
        get = () => Promise.reject(new Error("no server"));
        for (const value of [1, 2, 3]) {
            store.move("limit", value);
            await answered();
        }
        return [sent.length, asked];
    """
    assert with_store(body, shown(under(run))) == [3, ["limit"]]


def test_on_a_sample_only_its_episodes_are_charted_and_means_are_regression_estimates(run):
    before, after = under(run).returns.to_numpy(), under(run, cap=0.2).returns.to_numpy()
    data = shown(under(run))
    body = """
        store.move("cap", 0.2);
        const bulk = chartedBulk(store, { ...data, matrixMeans: data.means, ids: [...Array(30).keys()] });
        const notices = [store.notice];
        store.commit("cap", 0.2);
        return [bulk.ids, totals(bulk.matrix), totals(data.means), [...notices, store.notice]];
    """
    kept, episodes, means, notices = with_store(body, data, "cap", cells=100)
    assert 3 <= len(kept) <= 100 // 8
    assert episodes == pytest.approx(after[kept], abs=1e-12)
    old, new = (3 * np.minimum(run.steps["y"].to_numpy(), cap).reshape(30, 8) @ 0.9 ** np.arange(8) for cap in (1, 0.2))
    slope = np.polyfit(old[kept], new[kept], 1)[0]
    assert 0 < slope < 1
    for policy, mean in enumerate(means):
        own = [at for at in kept if at % 3 == policy]
        capped = new[own].mean() + slope * (old[policy::3].mean() - old[own].mean())
        assert mean == pytest.approx((before - old)[policy::3].mean() + capped, abs=1e-12)
    opening = f"On a sample of {len(kept)} of 30 episodes."
    assert notices == [f"{opening} Exact on release.", f"{opening} Working out the rest…"]


def test_a_discount_on_a_sample_does_not_keep_the_error_of_the_larger_returns():
    """Each episode pays one number on all its 50 steps, so that number is its return at a discount of 0."""
    level = np.random.default_rng(0).normal(size=60)
    steps = pd.DataFrame({"episode": np.arange(60), "policy": np.arange(60) % 3, "x": level}).loc[
        np.repeat(range(60), 50)
    ]
    run = Run(steps.reset_index(drop=True), Spec.parse('terms.t.formula = "x"'), labels=["policy"])
    body = 'store.move("discount", 0); return [totals(data.means), store.sample];'
    means, sample = with_store(body, shown(under(run)), "discount", cells=600)
    assert sample["episodes"] <= 12
    assert means == pytest.approx([level[policy::3].mean() for policy in range(3)], abs=1e-12)


def test_a_sample_has_the_played_episode_and_one_of_each_mean():
    scores = under(made_run(episodes=300))
    bulk = [following.means_over(scores, [range(299), [299]]), following.steps(scores, 123)]
    answer = following.answer(bulk, ["limit"], cells=200)
    assert answer["sampled"] and {123, 299} <= set(answer["recipe"]["positions"])
    assert following.answer(bulk, ["limit"], cells=4) is None  # not even the played episode fits


def test_a_running_zscore_is_followed_on_the_whole_run_or_not_at_all():
    run = made_run('params.cap.value = 1.0\nterms.usual.formula = "zscore(min(x, cap))"')
    scores = under(run)
    data = {"panel": panel.payload(scores, scores, run.spec), "steps": following.steps(scores, 20)}
    paid = with_store('store.move("cap", 0); return totals(data.steps);', data, "cap")
    assert paid == pytest.approx(under(run, cap=0).steps("20")["usual"].tolist(), abs=1e-9)
    assert following.answer(data, ["cap"], cells=100) is None


def test_constant_columns_stay_and_refused_knobs_get_no_recipe(run):
    scores = under(run)
    is_excess = np.array(scores.column_terms) == 0
    features, constant = np.where(is_excess, 0, scores.matrix), np.flatnonzero(is_excess).tolist()
    means = following.means_over(scores, [[0, 1], [1, 2]], features=features, constant=constant, refused=["cap"])
    data = {"panel": shown(scores)["panel"], "means": means}
    rest = under(run, discount=0.5, excess=0).returns.to_numpy()
    found = with_store('store.move("discount", 0.5); return totals(data.means);', data, "discount")
    assert found == pytest.approx([rest[:2].mean(), rest[1:3].mean()], abs=1e-12)
    assert following.answer(data, ["cap", "excess", "unheard of"]) is None


def test_what_is_made_from_a_declared_matrix_is_not_declared(run):
    matrix = following.episodes(under(run), [2, 1])
    assert following.source_of(matrix).positions.tolist() == [2, 1]
    assert [following.source_of(made) for made in (matrix[:1], 2 * matrix, matrix.T, matrix.copy())] == [None] * 4
    assert type(matrix.sum()) is np.float64
