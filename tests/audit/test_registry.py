"""A rule is one function and one line of `RULES`."""

import subprocess
import sys

import pytest

import rewards
from rewards import RewardError
from rewards.analysis.audit import engine
from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.section import silencing
from rewards.analysis.audit.subject import Subject
from tests.audit.helpers import episodes, found, only, terms

IGNORE = 'audit.ignore = [{ rule = "unlucky-weight", term = "coins", why = "It is a prime." }]'


def unlucky_weight(subject):
    for name in subject.terms:
        if subject.weight(name) == 13:
            yield Flaw(f"{name} weighs 13.", [name], remedies=[Fix({name: 12.0})].copy, about=name)


@pytest.fixture
def registered(monkeypatch):
    rule = engine.Rule(f"{__name__}:unlucky_weight", "A weight is unlucky")
    monkeypatch.setattr(engine, "RULES", (*engine.RULES, rule))


@pytest.fixture
def run():
    return episodes({"coins": [1, 0], "gems": [0, 2]}, {"coins": [3, 1], "gems": [1, 0]})


def test_a_new_rule_fires_and_its_remedy_is_tried(registered, run):
    finding = only("unlucky-weight", run, terms(coins=13, gems=5))
    assert (finding.severity, finding.terms, finding.message) == ("warning", ["coins"], "coins weighs 13.")
    assert finding.fix.knobs == {"coins": 12}


def test_a_spec_silences_a_new_rule(registered, run):
    assert only("unlucky-weight", run, terms(IGNORE, coins=13, gems=13)).terms == ["gems"]


def test_the_audit_page_can_silence_a_new_rule(registered, run):
    spec = terms(coins=13, gems=5)
    (verdict,) = engine.verdicts(Subject(run, spec), engine.RULES[-1:])
    assert found("unlucky-weight", run, silencing(spec, verdict, "It is a prime.")) == []


def test_a_spec_cannot_name_a_rule_that_is_not_registered():
    with pytest.raises(RewardError, match="there is no audit rule 'unlucky-weight'"):
        terms(IGNORE, coins=13)


def test_a_rule_that_needs_a_run_is_skipped_without_one(registered):
    assert rewards.audit(None, terms(coins=13)) == []


def test_reading_a_spec_that_names_a_rule_loads_no_check_and_no_table_library():
    program = """
import sys
from rewards.core.spec.spec import Spec
Spec.parse('audit.ignore = [{ rule = "dead-term", why = "Rare." }]\\nterms.coins.formula = "coins"')
import rewards.analysis.audit.engine
print(sorted({"scipy", "pandas", "pyarrow", "rewards.analysis.audit.rules"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
