"""`rewards.compare` against SciPy and worked arithmetic."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import rewards
from rewards import RewardError, Run, Spec, compare
from rewards.analysis.comparing import comparison
from rewards.core.run.narrowing import NarrowedRun


def spec_of(head="", name="spec", **weights):
    """A term for each signal, with its weight."""
    terms = "\n".join(f'terms.{signal} = {{ formula = "{signal}", weight = {it!r} }}' for signal, it in weights.items())
    return Spec.parse(f"{head}\n{terms}", name)


def episodes(labels=(), **columns):
    """A run whose episodes have one step each."""
    table = pd.DataFrame(columns)
    return Run(table if "episode" in table else table.assign(episode=range(len(table))), labels=labels)


def codes(found):
    return [note.code for note in found.coded_notes]


@pytest.mark.parametrize("count", [40, 2500])
def test_agreement_and_alignment_are_scipys_tau_b(count):
    x, y, goal = np.random.default_rng(count).integers(0, 6, (3, count)).astype(float)
    goal[:5] = np.nan
    weights = [(1, 0), (1, 2), (-1, 1)]
    found = compare(episodes(x=x, y=y, goal=goal), [spec_of('outcome = "goal"', x=a, y=b) for a, b in weights])
    returns = [a * x + b * y for a, b in weights]
    assert [it.tau for it in found.pairs] == pytest.approx(
        [kendalltau(*it).statistic for it in combinations(returns, 2)]
    )
    assert [it.alignment for it in found.rewards] == pytest.approx([kendalltau(it[5:], goal[5:])[0] for it in returns])
    assert "missing-outcome" in codes(found)


def test_policies_have_means_and_share_tied_ranks():
    run = episodes(["policy"], policy=list("aabbc"), x=[0.1, 0.2, 0.3, 0, 1], y=[0, 0, 4, 0, 1])
    first, second = compare(run, [spec_of(x=1), spec_of(x=1, y=1)]).rewards
    assert first.policies == pytest.approx({"a": 0.15, "b": 0.15, "c": 1})
    assert first.ranks == {"a": 2, "b": 2, "c": 1}
    assert second.policies == pytest.approx({"a": 0.15, "b": 2.15, "c": 2})
    assert second.ranks == {"a": 3, "b": 1, "c": 2}


@pytest.mark.parametrize("factor", [1, 3, 0.1, 1e-12, 7e11, 1.000001])
@pytest.mark.parametrize("offset", [0, -2.5, 1000])
def test_rounding_breaks_neither_ties_nor_the_verdict(factor, offset):
    tenths = np.random.default_rng(0).integers(-4, 5, (2, 60, 5))  # many episodes tie, by sums in another order
    x, y = tenths.reshape(2, -1) / 10
    goal = np.repeat(np.arange(60) % 7, 5)
    run = episodes(episode=np.repeat(range(60), 5), x=x, y=y, one=np.full(300, 0.2), goal=goal)
    head = 'outcome = "goal"'
    found = compare(run, [spec_of(head, x=1, y=1), spec_of(head, x=factor, y=factor, one=offset * factor)])
    (pair,) = found.pairs
    kind = "scale-and-offset" if offset else "same" if factor == 1 else "scale"
    assert (pair.tau, pair.rescaling.kind, found.disputes) == (1, kind, [])
    assert (pair.rescaling.factor, pair.rescaling.offset) == pytest.approx((factor, offset * factor), rel=1e-6, abs=0)
    exact = kendalltau(tenths.sum(axis=(0, 2)), goal[::5]).statistic
    assert [reward.alignment for reward in found.rewards] == pytest.approx([exact, exact])
    assert ("only in scale" in found.rescalings[0]) == (factor != 1)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1, 2, 3], [-1, -2, -3]),  # the reverse
        ([1, 2, 3], [1, 4, 9]),  # the same order
        ([1, 2, 3], [2, 4, 6.0001]),
        ([1, 2, 3], [0, 0, 0]),
        ([1, 2, 3], [5, 5, 5]),
        ([1, 2], [5, 7]),  # a line fits any two points
        ([3], [6]),
    ],
)
def test_what_is_no_rescaling(x, y):
    assert compare(episodes(x=x, y=y), [spec_of(x=1), spec_of(y=1)]).pairs[0].rescaling is None


def test_one_episode_shows_a_scale_only_by_its_weights():
    run = episodes(x=[3.0], y=[1.0])
    found = compare(run, [spec_of(x=1, y=2), spec_of(x=3, y=6), spec_of(x=3, y=1)])
    assert [pair.rescaling and pair.rescaling.factor for pair in found.pairs] == [3, None, None]
    assert [pair.tau for pair in found.pairs] == [None] * 3
    assert "one-episode" in codes(found)


def test_a_constant_reward_agrees_with_nothing_and_disputes_nothing():
    found = compare(episodes(x=[1, 2, 3]), [spec_of('outcome = "x"', x=1), spec_of('outcome = "x"', x=0)])
    assert (found.pairs[0].tau, found.rewards[1].alignment, found.disputes) == (None, None, [])
    assert codes(found) == ["no-policy", "constant-reward"]


def test_a_reward_that_only_splits_ties_is_disputed_where_it_does():
    """The hack, episode 2, falls from a tie for places 1 to 3 into one for places 3 to 5."""
    run = episodes(lax=[1, 1, 1, 0, 0], strict=[1, 1, 0, 0, 0])
    found = compare(run, {"lax": spec_of(lax=1), "strict": spec_of(strict=1)})
    assert [(it.episode, it.gap) for it in found.disputes] == [("2", 2)]


def test_many_equal_disputes_do_not_hide_another_kind():
    run = episodes(x=[3] * 40 + [2] * 12 + [1] * 12, y=[1] * 40 + [3] * 12 + [1] * 12)
    found = compare(run, {"p": spec_of(x=1), "q": spec_of(y=1)})
    # Places 41 to 52 against 1 to 12; then, by the middles of ties, 20.5 against 38.5. Those paid 1 by both agree.
    assert [(*it.returns.values(), it.gap) for it in found.disputes[:3]] == [(2, 3, 29), (3, 1, 18), (2, 3, 29)]


def test_disputes_come_widest_first():
    found = compare(episodes(x=[5, 4, 3, 2, 1], y=[1, 5, 3, 2, 4]), {"p": spec_of(x=1), "q": spec_of(y=1)})
    assert [(it.episode, it.gap) for it in found.disputes] == [("0", 4), ("4", 3), ("1", 1)]
    assert (found.disputes[0].returns, found.disputes[0].ranks) == ({"p": 5, "q": 1}, {"p": 1, "q": 5})


def test_episodes_that_were_cut_off_are_left_out_and_said_to_be():
    run = episodes(["policy"], policy=list("aabc"), x=[1, 100, 2, 3], finished=[True, False, True, False])
    found = compare(run, [spec_of(x=1), spec_of(x=-1)])
    assert (found.rewards[0].policies, found.rewards[0].mean) == ({"a": 1, "b": 2}, 1.5)
    assert found.notes[0].endswith("2 episodes. That leaves none of “c”.")


def test_each_reward_keeps_its_outcome_and_discount_unless_one_outcome_is_named():
    run = episodes(episode=[0, 0, 1, 1], x=[0, 4, 3, 0], up=[0, 1, 0, 0], down=[0, 0, 0, 1])
    specs = [spec_of('outcome = "up"', x=1), spec_of('outcome = "down"\ndiscount = 0.5', x=1), spec_of(x=1)]
    found = compare(run, specs)
    assert [(it.mean, it.alignment) for it in found.rewards] == [(3.5, 1), (2.5, 1), (3.5, None)]
    assert codes(found) == ["no-policy", "own-outcomes", "own-outcomes", "own-discounts"]
    assert [(it.what, it.values) for it in found.differences] == [
        ("Discount", ["1", "0.5", "1"]),
        ("Outcome", ["up", "down", None]),
    ]
    assert [it.alignment for it in compare(run, specs, outcome="up").rewards] == [1, -1, 1]


def test_agreement_within_groups_counts_only_their_pairs():
    x, y = np.random.default_rng(1).integers(0, 4, (2, 48))
    group = np.arange(48) % 9
    signs = np.array(
        [np.sign([x[i] - x[j], y[i] - y[j]]) for i, j in combinations(range(48), 2) if group[i] == group[j]]
    )
    expected = signs.prod(axis=1).sum() / np.sqrt(np.count_nonzero(signs, axis=0).prod())
    run = episodes(group=group, x=x + 10 * group, y=y + 10 * group, level=group)
    pairs = compare(run, [spec_of(x=1), spec_of(y=1), spec_of(level=1)]).pairs
    assert [pair.tau_within_groups for pair in pairs] == [pytest.approx(expected), None, None]


def test_under_a_filter_a_match_is_still_set_against_its_whole_group():
    """The two cheats of group 0 keep their order, and both fall below the third. Group 1 has no match."""
    run = episodes(group=[0, 0, 0, 1, 1], x=[3, 2, 1, 1, 2], y=[-1, -2, 1, 1, 2])
    cheats = NarrowedRun(run, np.array([True, True, False, False, False]), "cheats")
    found = compare(cheats, [spec_of(x=1), spec_of(y=1)])
    (pair,) = found.pairs
    assert "filtered-ranks" in codes(found)
    assert (pair.tau, pair.tau_within_groups) == pytest.approx((1, (1 - 2) / 3))


def test_a_large_runs_agreement_is_of_a_sample_and_all_else_is_exact(monkeypatch):
    monkeypatch.setattr(comparison, "MOST_AGREED_ON", 1000)
    x, noise = np.random.default_rng(2).normal(size=(2, 3000))
    run = episodes(group=np.arange(3000) % 750, x=x, y=x + noise)
    found = compare(run, [spec_of('outcome = "y"', x=1), spec_of('outcome = "y"', y=1)])
    (pair,) = found.pairs
    # Normal values with the correlation r have a tau of 2 / pi * asin(r), and here r is sqrt(1 / 2).
    assert (pair.tau, pair.tau_within_groups) == pytest.approx((0.5, 0.5), abs=0.06)
    assert found.rewards[0].alignment == pytest.approx(kendalltau(x, x + noise).statistic)
    assert "sampled-agreement" in codes(found)


def test_gdpo_can_reorder_a_group_whose_returns_are_the_same():
    run = episodes(group=[0, 0], x=[100, 0], y=[0, 1], z=[0, 1])
    (pair,) = compare(run, [spec_of(x=1, y=1, z=1), spec_of('advantage = "gdpo"', x=1, y=1, z=1)]).pairs
    assert (pair.tau, pair.tau_within_groups) == (1, -1)


def test_agents_are_ranked_alone_or_as_teams():
    run = episodes(episode=[0, 0, 1, 1], agent=list("abab"), x=[5, 0, 3, 4], y=[1, 9, 2, 3])
    specs = [spec_of(x=1), spec_of(y=1)]
    assert (compare(run, specs).disputes[0].episode, compare(run, specs).disputes[0].agent) == ("0", "a")
    assert compare(run, specs, by="agent").rewards[0].policies == {"a": 4, "b": 2}
    teams = compare(run, specs, per="team")
    assert [reward.mean for reward in teams.rewards] == [6, 7.5]
    assert (teams.pairs[0].tau, teams.disputes[0].agent) == (-1, None)


def test_training_curves_are_never_ranked_as_episodes():
    run = episodes(x=[1, 2, 4], y=[3, 1, 2]).replace(iterations=True)
    found = compare(run, [spec_of('outcome = "y"', x=1), spec_of(y=1), spec_of(x=2)])
    assert [(it.mean, it.alignment) for it in found.rewards] == [(4, None), (2, None), (8, None)]
    assert ([pair.tau for pair in found.pairs], found.disputes, codes(found)) == ([None] * 3, [], ["iterations"])
    assert found.pairs[1].rescaling.factor == 2


def test_only_what_differs_is_listed():
    tiers = 'tiers.grade.rows = [{{ id = "top", op = "{}", threshold = {}, value = 1 }}]\nterms.g.formula = "grade(x)"'
    first, second = spec_of(tiers.format(">", 1), x=1, y=2), spec_of(tiers.format(">", 2), x=1)
    third = spec_of(tiers.format("<", 1) + '\nterms.y = { formula = "y * y", weight = 2 }', x=1).mute(["x"])
    run = episodes(x=[1, 2], y=[1, 2])
    assert [(it.what, it.values) for it in compare(run, [first, second]).differences] == [
        ("Y", ["2", None]),
        ("Grade, row 1: threshold", ["1", "2"]),
    ]
    assert [(it.what, it.values) for it in compare(run, [first, third]).differences] == [
        ("Y: formula", ["y", "y * y"]),
        ("Grade: rows", ["> 1", "< 1"]),
        ("Bucket: X", ["on", "muted"]),
    ]


def test_findings_are_the_audits(sample):
    for reward in compare(sample, ["trading", "trading-as-written"]).rewards:
        audited = rewards.audit(sample, reward.spec)
        assert [(it.rule, it.message) for it in reward.findings] == [(it.rule, it.message) for it in audited]
        assert reward.errors == sum(it.severity == "error" for it in audited)


def test_every_reward_gets_a_name_of_its_own():
    specs = [spec_of(name=name, x=1) for name in ("a/r.toml", "b/r.toml", "b/r.toml", "s.toml")]
    names = [reward.name for reward in compare(episodes(x=[1]), specs).rewards]
    assert names == ["r (a/r.toml)", "r (b/r.toml)", "r (b/r.toml) (2)", "s"]


@pytest.mark.parametrize(
    ("specs", "options", "code", "words"),
    [
        ([spec_of(x=1)] * 9, {}, "too-large", "up to 8"),
        ([spec_of(x=1)], {}, "missing-data", "two rewards"),
        ("trading", {}, "bad-value", "a list or a dict"),
        ([spec_of(x=1), spec_of(name="far.toml", z=1)], {}, None, "the reward 'far' can't score this run"),
        ([spec_of(x=1)] * 2, {"by": "team"}, "unknown-name", "no label 'team'"),
        ([spec_of(x=1)] * 2, {"per": "team"}, "unknown-name", "per 'team'"),
        ([spec_of(x=1)] * 2, {"outcome": "xx"}, "unknown-name", "Did you mean 'x'"),
    ],
)
def test_bad_input_is_refused(specs, options, code, words):
    with pytest.raises(RewardError, match=words) as raised:
        compare(episodes(x=[1, 2]), specs, **options)
    assert code in (None, raised.value.code)
