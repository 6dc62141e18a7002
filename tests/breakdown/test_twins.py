"""What Breakdown works out in the browser during a drag is what Python says on release."""

import numpy as np
import pandas as pd
import pytest

from rewards import Run, Spec, score
from rewards.analysis import group_health
from rewards.analysis.explain import explain
from rewards.analysis.shares import shares
from rewards.views.breakdown import page
from rewards.views.breakdown.focus import Focus
from tests.drag.in_node import in_node

TERMS = 'terms = { x.formula = "x", y.formula = "y - k * x", z.formula = "z" }\nparams.k.value = 0.5'
MOVED = {"x": -1.5, "k": 2.0}
WITH_MOVED_KNOBS = """
    const store = new Store(() => {}, () => {});
    store.update(data.panel, true);
    store.local = new Map(Object.entries(data.moved));
    const coefficients = store.coefficients();
"""


def dragged(spec, tab, imports, expression):
    """The value of a JavaScript `expression` after a drag, and Python's scores after its release."""
    signals = np.random.default_rng(0).normal(3, size=(24, 3)) * [1, 2, 5]
    run = Run(pd.DataFrame(signals, columns=list("xyz")).assign(episode=range(24), group=np.arange(24) // 4))
    scores = score(run, spec)
    data, bulk = page.payload(Focus(scores, scores, {"tab": [tab]}), spec)
    body = f"{WITH_MOVED_KNOBS} return {expression};"
    found = in_node({"Store": "store.js", **imports}, body, {**data, "bulk": bulk, "moved": MOVED})
    return found, score(run, spec.set(MOVED))


def test_shares_of_variance():
    expression = "varianceShares(store, data.bulk.shares.covariance, coefficients)"
    found, released = dragged(Spec.parse(TERMS), "overview", {"varianceShares": "breakdown/shares.js"}, expression)
    assert found == pytest.approx(shares(released)["variance"].tolist())


@pytest.mark.parametrize("rule", ["none", "group", "batch", "rloo", "rloo-batch"])
def test_shares_of_variance_in_advantages(rule):
    standing = "new Standing(store, data.bulk.cohort, data.groups.rule, coefficients)"
    imports = {"influence": "breakdown/groups.js", "Standing": "groups/standing.js"}
    spec = Spec.parse(f'advantage = "{rule}"\n{TERMS}')
    found, released = dragged(spec, "groups", imports, f"influence(store, data.bulk.cohort, {standing}, coefficients)")
    assert found == pytest.approx(group_health.influence(released, released.grouped).tolist())


def test_why_one_outranks_another():
    leads = np.random.default_rng(0).integers(-3, 5, size=(200, 6)).tolist()
    explanations = [explain(dict(enumerate(differences))) for differences in leads]
    found = in_node({"explain": "breakdown/explain.js"}, "return data.leads.map(explain);", {"leads": leads})
    assert found == [{"reasons": one.reasons, "against": one.against} for one in explanations]
