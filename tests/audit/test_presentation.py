"""How findings and their figures are shown: by cause, with a picture, with intervals, and against what ties allow."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rewards
from rewards import Spec
from rewards.analysis.audit.engine import verdicts
from rewards.analysis.audit.merging import causes
from rewards.analysis.audit.section import silencing
from rewards.analysis.audit.subject import Subject
from rewards.analysis.label_sets import label_sets
from rewards.analysis.ranking import alignment, alignment_ceiling
from rewards.cli.main import main
from rewards.views.evidence.pictures import picture


def test_three_shadowed_tiers_are_one_card_with_one_fix(sample):
    subject = Subject(sample, Spec.load("trading-as-written"))
    found = verdicts(subject)
    merged = causes(subject, found)
    (tiers,) = (cause for cause in merged if cause.findings[0].rule == "shadowed-tier")
    assert [finding.rule for finding in tiers.findings] == ["shadowed-tier"] * 3
    assert "shadowed-tier" not in {finding.rule for finding in rewards.audit(sample, tiers.fix.apply(subject.spec))}
    assert sum(len(cause.findings) for cause in merged) == len(found)
    assert all(picture(subject, cause) for cause in merged)


def test_a_name_in_a_picture_stays_text():
    name = "<script>&\x01"
    run = rewards.load(pd.DataFrame({"episode": range(4), "policy": [name, "b"] * 2, "x": [1, 2, 1, 3]}))
    subject = Subject(run, Spec.parse('terms.t.formula = "x"\naudit.expect = ["0 > 1"]'))
    (cause,) = causes(subject, verdicts(subject))
    assert "<script>& " in [element.text for element in ElementTree.fromstring(picture(subject, cause))]


def test_a_mean_s_interval_is_student_s():
    paid = np.random.default_rng(0).normal(size=13) + np.repeat([0, 0.2, 30, 5], [5, 4, 3, 1])
    run = rewards.load(pd.DataFrame({"episode": range(13), "policy": list("aaaaabbbbcccd"), "reward": paid}))
    sets = label_sets(run, "policy")
    low, high = stats.ttest_1samp(paid[:5], 0).confidence_interval()
    assert sets.margins(paid)[0] == pytest.approx((high - low) / 2)
    assert [sets.is_settled(paid, 2, other) for other in (0, 1, 3)] == [True, True, False]  # d has one episode
    assert not sets.is_settled(paid, 0, 1)


def test_a_perfect_ranking_reaches_what_ties_allow():
    returns, success = np.arange(100.0), np.arange(100) >= 70
    most = (70 * 30 / (100 * 99 / 2)) ** 0.5
    assert alignment(returns, success) == pytest.approx(most)
    assert alignment_ceiling(returns[::-1], success) == pytest.approx(most)
    assert alignment_ceiling(success, success) == 1
    assert alignment_ceiling(np.ones(100), success) is None


def test_a_report_says_what_is_silenced(tmp_path):
    table = pd.DataFrame({"episode": range(4), "x": [1, 2, 3, 4]})
    spec = Spec.parse('terms.t.formula = "x"\nterms.never.formula = "x > 99"')
    (verdict,) = verdicts(Subject(rewards.load(table), spec))
    silencing(spec, verdict, "too <rare>").save(tmp_path / "reward.toml")
    table.to_csv(tmp_path / "log.csv", index=False)
    main(["report", str(tmp_path / "log.csv"), "--spec", str(tmp_path / "reward.toml"), "-o", str(tmp_path / "r.html")])
    page = (tmp_path / "r.html").read_text()
    assert "1 silenced" in page
    assert "too &lt;rare&gt; (1 warning)" in page
    assert "found none" not in page
