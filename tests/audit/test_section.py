"""The [audit] table of a spec."""

import pytest

import rewards
from rewards import RewardError, Spec
from rewards.analysis.audit.engine import verdicts
from rewards.analysis.audit.section import expecting, heeding, silencing
from rewards.analysis.audit.subject import Subject
from tests.audit.helpers import episodes, found, only, terms

RUN = episodes(
    {"policy": "crash", "speed": [5], "hit": [1], "a": [0], "b": [0]},
    {"policy": "idle", "speed": [0], "hit": [0]},
    {"policy": "drive on", "speed": [4], "hit": [0]},
)


def spec_with(section, hit=-10):
    return terms(f"[audit]\n{section}", speed=1, hit=hit, a=1, b=1)


@pytest.mark.parametrize("line", ["crash < idle < drive on", "drive on>idle > crash", "idle outranks crash"])
def test_expectations(line):
    assert not found("broken-expectation", RUN, spec_with(f'expect = ["{line}"]'))
    spec = spec_with(f'expect = ["{line}"]', hit=-2)
    finding = only("broken-expectation", RUN, spec)
    assert (finding.severity, finding.terms) == ("error", ["speed"])
    assert "crash gets 3.00 and idle 0" in finding.message
    assert not found("broken-expectation", RUN, finding.fix.apply(spec))


def test_a_tie_or_an_unknown_policy_breaks_an_expectation(cli, write, tmp_path):
    assert found("broken-expectation", RUN, spec_with('expect = ["idle > crash"]', hit=-5))
    RUN.save(tmp_path / "run")
    spec = write("spec.toml", spec_with('expect = ["idle > crsh"]').to_toml())
    code, out, _ = cli("audit", tmp_path / "run", "--spec", spec)
    assert code == 1
    assert "the run has no policy 'crsh'. Did you mean 'crash'?" in " ".join(out.split())


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ('expect = ["idle"]', r"line 2, audit.expect\[1\]: write policies joined by > or by <"),
        ('expect = ["a >= b"]', "write policies joined"),
        ('expect = ["a > > b"]', "write policies joined"),
        ('expect = ["a > b < c"]', "mixes > and <"),
        ('expect = ["a > b > a"]', "names a policy twice"),
        ('expect = "a > b"', "should be a list"),
        ('ignore = [{ rule = "dead-terms", why = "x" }]', r"no audit rule 'dead-terms'. Did you mean 'dead-term'\?$"),
        ('ignore = [{ rule = "dead-term", term = "sped", why = "x" }]', "Did you mean 'speed'"),
        ('ignore = [{ rule = "dead-term", why = " " }]', "say why"),
        ('ignore = [{ rule = "dead-term" }]', "why: this key is required"),
    ],
)
def test_bad_entries(section, message):
    with pytest.raises(RewardError, match=message):
        spec_with(section)


def test_ignoring_one_dead_term_leaves_the_other():
    assert only("dead-term", RUN, spec_with('ignore = [{ rule = "dead-term", term = "a", why = "x" }]')).terms == ["b"]
    assert not found("dead-term", RUN, spec_with('ignore = [{ rule = "dead-term", why = "x" }]'))


def test_a_silenced_error_does_not_fail_the_command(cli, write):
    entries = '{ rule = "shadowed-tier", term = "pnl_tier", why = "known" }, { rule = "wrong-sign", why = "meant" }'
    path = write("spec.toml", f"{Spec.load('trading-as-written').to_toml()}\n[audit]\nignore = [{entries}]")
    code, out, err = cli("audit", path)
    assert (code, out) == (0, "0 errors, 0 warnings.\n")
    assert "silences “A term has the wrong sign”: meant" in err


def test_silencing_takes_one_finding_and_keeps_the_rest_of_the_file():
    spec = expecting(Spec.load("trading-as-written").set({"entry": 0.5}), ["a > b"])
    quiet = silencing(spec, verdicts(Subject(None, spec))[1], 'as "designed"')
    assert [it.term for it in quiet.model.audit.ignore] == ["pnl_tier.loss_40"]
    assert len(found("shadowed-tier", None, Spec.parse(quiet.to_toml()))) == 2
    assert (quiet.knobs["entry"], quiet.model.audit.expect) == (0.5, ["a > b"])
    assert "# the sign is wrong" in quiet.to_toml()
    assert rewards.audit(None, heeding(quiet, quiet.model.audit.ignore)) == rewards.audit(None, spec)
