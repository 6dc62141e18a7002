import numpy as np
import pytest

import rewards
from rewards import Spec
from rewards.analysis.sensitivity import TIE, Edge, Holds, order_ranges, policies, winners
from tests.fit.made import one_step_run, spec_of

RUN = one_step_run(policy=list("ppqr"), a=[2, 4, 1, 0], b=[0, 0, 1, 1], same=[0.1] * 4)  # p: 3a, q: a + b, r: b


def test_each_range_ends_where_two_policies_meet():
    assert order_ranges(rewards.score(RUN, spec_of({"a": 1, "b": 1, "same": 1}))) == {
        "a": Holds(Edge(0.5, "q", "p"), None),
        "b": Holds(None, Edge(2, "q", "p")),
        "same": Holds(None, None),
    }


def test_a_squared_knob_has_two_ends():
    spec = Spec.parse('[params]\nk = 1\n[terms.a]\nformula = "a"\n[terms.b]\nformula = "k * k * b"')
    holds = order_ranges(rewards.score(RUN, spec))["k"]
    assert (holds.low.at, holds.high.at) == pytest.approx((-(2**0.5), 2**0.5))


def test_there_are_no_ranges_without_policies_or_live_knobs():
    assert order_ranges(rewards.score(one_step_run(a=[1, 2]), spec_of({"a": 1}))) == {}
    assert order_ranges(rewards.score(RUN, spec_of({"a": 1}, 'total = "min(sum, 3)"'))) == {}


@pytest.mark.parametrize("changed", [{}, {"sharpe_cap": 1.0}])
def test_rescoring_the_sample_changes_the_order_just_past_each_end_and_not_before(sample, changed):
    spec = sample.spec.set(changed)

    def order(knobs):
        means = rewards.score(sample, spec.set(knobs)).returns.groupby(sample.episodes["policy"]).mean()
        return means.sort_values(ascending=False).index.tolist()

    ranges, now = order_ranges(rewards.score(sample, spec)), order({})
    assert "sharpe_cap" not in ranges and ranges["pnl_tier.gain_20.value"].low
    for name, holds in ranges.items():
        for edge in filter(None, (holds.low, holds.high)):
            nudge = (edge.at - spec.knobs[name]) * 1e-3
            past = order({name: edge.at + nudge})
            assert order({name: edge.at - nudge}) == now
            assert past.index(edge.rises) < past.index(edge.falls)


def test_the_map_names_the_winner_at_each_pair_of_values():
    scores = rewards.score(RUN, spec_of({"a": 1, "b": 1}))
    best = winners(scores, policies(RUN), ("a", "b"), np.array([-1.0, 1.0, 2.0]), np.array([0.5, 4.0]))
    assert best.tolist() == [[2, 0, 0], [2, 1, TIE]]
