"""Once a large run is scored, its pages need no further pass over the steps, and nothing for each episode's id."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from rewards import Run, Spec, audit, load, score
from rewards.analysis.audit import subject
from rewards.analysis.ranking import alignment
from rewards.analysis.shares import shares
from rewards.core.run import run as run_module
from rewards.core.run.episode_ids import EpisodeIds
from rewards.core.scoring import activity
from rewards.views import mixer
from rewards.views.breakdown import page
from rewards.views.breakdown.focus import Focus
from tests.scale.test_parts import calls, log  # noqa: F401

FRAME = log(60, 10)


@pytest.fixture
def scored(on_disk, cut, monkeypatch):
    """A log that an earlier process has scored, for which a pass counts as long and a chart takes few steps."""
    monkeypatch.setattr(activity, "LONG_PASS", 0)
    folder = cut(FRAME, 170)
    scores = score(load(folder))
    assert scores.notes and len(scores.run.episodes) == 60
    return folder


def test_tune_the_shares_and_the_audit_make_no_pass_after_scoring(scored, calls):  # noqa: F811
    calls.clear()
    scores = score(load(scored))
    data, _ = mixer.payload(scores, scores, scores.spec, {})
    table = shares(scores)
    audit(scores.run)
    assert [task for task, _ in calls if task != "rows"] == []
    assert len(calls) < 4  # fewer than the parts, so no sample was drawn either
    sizes = {"speed": FRAME["speed"].abs().sum(), "cost": FRAME["cost"].sum()}
    assert {term["name"]: term["size"] for term in data["panel"]["terms"]} == pytest.approx(sizes)
    assert table["fired"].tolist() == [600, 600]


def test_a_moved_threshold_takes_one_pass_with_its_counts(scored, calls):  # noqa: F811
    run = load(scored)
    spec = Spec.parse('params.limit.value = 0\nterms.fast.formula = "speed > limit"').set({"limit": 0.5})
    calls.clear()
    assert shares(score(run, spec))["fired"].tolist() == [(FRAME["speed"] > 0.5).sum()]
    assert [task for task, _ in calls] == ["reduce"] * 4


def test_the_audit_counts_every_step_of_a_run_on_disk(scored):
    spec = Spec.parse('terms.wear = { formula = "speed + 1", kind = "penalty" }')
    paying = (FRAME["speed"] > -1).sum()
    assert f"pays on {paying} of the 600 steps" in audit(load(scored), spec)[0].message


@pytest.mark.parametrize("discount", [1, 0.9])
def test_a_loop_is_found_in_a_sample_and_judged_against_some_other_episodes(discount, on_disk, cut, monkeypatch):
    monkeypatch.setattr(run_module, "SAMPLE_STEPS", 32 * 40)
    monkeypatch.setattr(subject, "OTHER_PEERS", 50)
    episode, step = np.divmod(np.arange(320 * 40), 40)
    # The sample has every tenth episode. Of those, number 70 is paid on every other step, and fails.
    steps = {"episode": episode, "step": step, "bonus": (episode == 70) * (step % 2.0), "goal": episode % 2}
    run = load(cut(pd.DataFrame(steps), 3000))
    spec = Spec.parse('outcome = "goal"\nterms.bonus.formula = "bonus"').set({"discount": discount})
    (loop,) = [finding for finding in audit(run, spec) if finding.rule == "farming-loop"]
    assert "In episode 70 it pays 20 times in 39 steps, and nets 20.00 towards a return of 20.00." in loop.message
    audited = subject.Subject(run, spec)
    assert 50 <= len(audited.peers.positions) <= 82
    for name in ("70", "71"):  # from the sample, and from the files
        assert audited.paid_in(name, None)["bonus"].tolist() == [0, name == "70"] * 20


def test_no_page_makes_pandas_hash_every_id(scored):
    """NumPy asks a Series for attributes, which pandas looks for in the index. For a million ids that takes long."""
    scores = score(load(scored, {"outcome": "speed"}))
    mixer.payload(scores, scores, scores.spec, {})
    page.payload(Focus(scores, scores, {}), scores.spec)
    audit(scores.run)
    assert "_engine" not in scores.run.index._cache


@pytest.mark.parametrize("agents", [None, ["x", "y", "x"]])
def test_very_many_ids_read_like_few(agents, monkeypatch):
    monkeypatch.setattr(run_module, "MOST_LISTED_IDS", 1)
    episodes = ["a", "a", "b"] if agents else ["a", "c", "b"]
    run = Run(pd.DataFrame({"episode": episodes, "speed": 1.0} | ({"agent": agents} if agents else {})))
    expected = tuple(zip(episodes, agents or [None] * 3, strict=True))
    assert isinstance(run.ids, EpisodeIds)
    assert run.ids == expected == tuple(run.ids)
    assert (run.ids[np.int64(1)], run.ids[-1], run.ids[1:]) == (expected[1], expected[2], expected[1:])
    assert [run.position(*key) for key in expected] == [0, 1, 2]
    absent = [("b", "y"), ("z", None), (None, None), ("a", None if agents else "x")]
    assert [run.position(*key) for key in absent] == [None] * 4


@pytest.mark.parametrize("values", [(2, 2), (2, 10**6), (10**6, 7), (300, 300), (10**6, 10**6)])
def test_the_alignment_of_many_episodes_is_scipys(values):
    random = np.random.default_rng(0)
    first = random.integers(values[0], size=5000)
    second = (first * values[1] // values[0] + random.integers(values[1], size=5000)) // 2 * -1
    assert alignment(first, second) == pytest.approx(kendalltau(first, second).statistic, abs=1e-12)
