import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import RewardError, Spec
from rewards.analysis.fit.pairs import next_pair
from rewards.analysis.ranking import alignment
from tests.fit.figures import judged
from tests.fit.made import hidden_weights, one_step_run, spec_of


def returns(run, found):
    return rewards.score(run, found.spec).returns.tolist()


def test_the_change_is_the_smallest_that_gives_the_order_at_the_same_scale():
    # Returns are 1 and 3, so the margin is 0.05. With a + b = 4 held, a - b = 0.05 gives 2.025 and 1.975.
    run = one_step_run(a=[1, 0], b=[0, 1], same=[1, 1])
    found = rewards.fit(run, spec_of({"a": 1, "b": 3, "same": 7}), prefer=[(0, 1)])
    assert found.changes == {"a": (1, pytest.approx(2.025, abs=0.006)), "b": (3, pytest.approx(1.975, abs=0.006))}
    assert (found.alignment.before, found.alignment.after, found.alignment.held_out) == (-1, 1, None)


def test_an_order_that_holds_changes_nothing():
    run = one_step_run(a=[1.001, 1, 0], b=[0, 0, 1])
    found = rewards.fit(run, spec_of({"a": 2, "b": 1}), prefer=[(0, 1, 2)])
    assert (found.changes, found.notes, found.alignment.after) == ({}, [], 1)


def test_a_narrow_window_is_found():
    run = one_step_run(a=[1, 0, 0], b=[0, 1, 1.001])
    first, second, third = returns(run, rewards.fit(run, spec_of({"a": 1, "b": 5}), prefer=[(2, 0, 1)]))
    assert third > first > second


def test_the_scale_gives_way_only_when_locks_leave_no_other():
    run = one_step_run(a=[1, 0], b=[0, 1])
    found = rewards.fit(run, spec_of({"a": 1, "b": 3}, b="locked = true"), prefer=[(0, 1)])
    assert found.changes == {"a": (1, 3.05)}
    assert "1.51 times as large" in found.notes[0]


@pytest.mark.parametrize(
    ("a", "b", "settings"),
    [([1, 0], [0, 1], {"a": "max = 2", "b": "min = 2"}), ([0, 1], [1, 1], {}), ([1, 1], [2, 2], {})],
    ids=["ranges", "signs", "alike"],
)
def test_a_preference_that_no_weights_grant_says_that_a_term_is_missing(a, b, settings):
    found = rewards.fit(one_step_run(a=a, b=b), spec_of({"a": 1, "b": 3}, **settings), prefer=[(0, 1)])
    assert (found.changes, found.conflicts) == ({}, [[("0", "1")]])
    assert "No weights put episode 0 above episode 1" in found.notes[0]
    assert "term is missing" in found.notes[0]


def test_only_the_preferences_that_conflict_are_named_and_the_rest_are_granted():
    run = one_step_run(policy=list("pqrstu"), a=[1, 0, 0, 2, 0, 0], b=[0, 1, 1, 0, 0, 1], c=[0, 0, 0, 0, 1, 0])
    found = rewards.fit(run, spec_of({"a": 2, "b": 1, "c": 0.5}), prefer=[("t", "u"), ("p", "q"), ("r", "s")])
    assert found.conflicts == [[("p", "q"), ("r", "s")]]
    assert "These wishes conflict: p above q, r above s" in found.notes[0]
    p, q, _, _, t, u = returns(run, found)
    assert p > q and t > u
    assert found.alignment.after == pytest.approx(1 / 3)


def test_with_every_knob_locked_nothing_moves_and_a_note_says_so():
    run, spec = one_step_run(a=[1, 0, 2], b=[0, 1, 0], goal=[2, 1, 3]), spec_of({"a": 1, "b": 3})
    for asked in ({"prefer": [(0, 1)]}, {"outcome": "goal"}):
        found = rewards.fit(run, spec, lock=["a", "b"], **asked)
        assert found.changes == {} and "is locked" in found.notes[0]


def test_a_circle_is_not_blamed_on_a_missing_term():
    run = one_step_run(a=[1, 0, 0], b=[0, 1, 0], c=[0, 0, 1])
    found = rewards.fit(run, spec_of({"a": 3, "b": 2, "c": 1}), prefer=[(0, 1, 2, 0)])
    assert len(found.conflicts[0]) == 3
    assert "circle" in found.notes[0] and "no missing term would" in found.notes[0]


def test_products_of_knobs_move_together_where_neither_is_enough():
    spec = Spec.parse("""
        [params]
        share = { value = 1, max = 2 }
        [terms.a]
        formula = "share * share * a"
        max = 2
        [terms.b]
        formula = "b"
        weight = 7
        locked = true
    """)
    knobs = rewards.fit(one_step_run(a=[1, 0], b=[0, 1]), spec, prefer=[(0, 1)]).knobs
    assert 7 < knobs["a"] * knobs["share"] ** 2 < 7.3
    assert max(knobs["a"], knobs["share"]) <= 2


def test_tiers_keep_their_order_unless_the_preference_is_against_it():
    spec = Spec.parse("""
        [tiers.t]
        rows = [{id = "top", op = ">=", threshold = 2, value = 2}, {id = "mid", op = ">=", threshold = 1, value = 1}]
        [terms.tiered]
        formula = "t(x)"
        [terms.b]
        formula = "b"
        weight = 0.01
    """)
    kept = rewards.fit(one_step_run(x=[1, 2], b=[1, 0]), spec, prefer=[(0, 1)])
    assert kept.knobs["t.top.value"] >= kept.knobs["t.mid.value"] and kept.alignment.after == 1
    swapped = rewards.fit(one_step_run(x=[1, 2], b=[0, 0]), spec, prefer=[(0, 1)])
    assert swapped.knobs["t.top.value"] < swapped.knobs["t.mid.value"]
    assert "change places" in swapped.notes[0]


def test_names_are_policies_or_else_episodes_or_their_agents():
    run = one_step_run(
        episode=["1", "1", "x/y", "x/y"], agent=list("mnmn"), policy=list("1pqp"), a=[4, 0, 3, 2], b=[0, 0, 0, 0]
    )

    def holds(better, worse):
        return rewards.fit(run, spec_of({"a": 1}), prefer=[(better, worse)]).alignment.before == 1

    assert holds("1", "x/y") and holds("x/y", "episode:1")  # 4 > 2.5 > 2
    assert holds("x/y/m", "x/y/n") and holds("1,q", "p") and holds(["1", "q"], ["p", "1/n"])


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"prefer": [("explorre", "idle")]}, "no policy or episode 'explorre'. Did you mean 'explorer'"),
        ({"prefer": [("idle", "idle")]}, "can't be preferred to itself"),
        ({"prefer": ("explorer", "idle")}, "two or more names"),
        ({"prefer": [("cut", "idle")]}, "all of its episodes were cut off"),
        ({"prefer": [("explorer", "idle")], "lock": ["aa"]}, "no knob 'aa' to lock"),
    ],
)
def test_bad_preferences_say_why(asked, message):
    run = one_step_run(policy=["explorer", "idle", "cut"], a=[1, 2, 3], finished=[True, True, False])
    with pytest.raises(RewardError, match=message):
        rewards.fit(run, spec_of({"a": 1}), **asked)


def test_a_ranking_given_as_pairs_is_reproduced():
    run, spec, _ = hidden_weights(seed=1)
    found = rewards.fit(run, spec, prefer=[np.argsort(-run.numbers("goal")).tolist()])
    assert alignment(returns(run, found), run.numbers("goal")) == 1
    assert found.alignment.held_out > 0.8


def test_the_pairs_offered_teach_more_than_random_ones():
    offered, at_random = np.mean([judged(seed) for seed in range(4)], axis=0)
    assert offered > at_random + 0.05


def test_pairs_come_from_one_group_and_run_out():
    run = one_step_run(group=list("gghh"), a=[1, 0, 5, 5], b=[0, 1, 5, 5])
    scores = rewards.score(run, spec_of({"a": 1, "b": 1}))
    assert set(next_pair(scores)) == {0, 1}
    assert next_pair(scores, seen=[(1, 0)]) is None


def test_an_order_is_judged_on_all_of_its_pairs():
    """Of the six pairs in (10, 5, 7, 1), five are in order: tau is 4/6. Among neighbours alone it would be 1/3."""
    table = pd.DataFrame({"episode": range(4), "policy": list("pqrs"), "a": [10, 5, 7, 1], "b": [0, 1, 0, 0]})
    spec = Spec.parse('terms.a.formula = "a"\nterms.b = { formula = "b", weight = 0 }')
    aligned = rewards.fit(rewards.Run(table, labels=["policy"]), spec, prefer=[tuple("pqrs")]).alignment
    assert (aligned.before, aligned.after) == pytest.approx((4 / 6, 1))
