"""What a spec can state about its intent, and how `rewards audit` fails a build on it."""

import json

import pandas as pd
import pytest

import rewards
from rewards import RewardError, Spec
from rewards.analysis.audit import remarks
from rewards.analysis.audit.engine import verdicts
from rewards.analysis.audit.section import expecting, silencing
from rewards.analysis.audit.subject import Subject
from rewards.cli.main import main

# Alive is 4 of the absolute reward of 10, and the returns 1, 2, 4, 3 put five pairs of six in order.
TABLE = pd.DataFrame(
    {"episode": range(4), "policy": ["trim_farmer", "b", "c", "d"], "x": [0, 1, 3, 2], "won": [1, 2, 3, 4]}
)
TERMS = """
outcome = "won"
terms.alive = { formula = "1", bucket = "living" }
terms.pace = { formula = "x", bucket = "living" }
"""


@pytest.fixture
def faults(real):
    return real.parent / "faults" / "rewards"


def found(rule, table, text):
    run = table if isinstance(table, rewards.Run) else rewards.load(table)
    return [finding for finding in rewards.audit(run, Spec.parse(text)) if finding.rule == rule]


def requiring(*lines):
    return f"{TERMS}audit.require = {json.dumps(lines)}"


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("alignment > 0.66", True),
        ("alignment > 0.67", False),
        ("alignment >= -1", True),
        ("share(alive) < 0.5", True),
        ("share(alive) <= 0.4", True),
        ("share(alive) < 0.4", False),
        ("0.5 < share('pace') < 0.7", True),
        ("share(alive) > share(pace)", False),
        ("share(living) >= 1", True),
    ],
)
def test_a_requirement_is_an_error_where_it_is_false(line, holds):
    errors = found("broken-requirement", TABLE, requiring(line))
    assert [error.severity for error in errors] == ([] if holds else ["error"])


def test_a_share_that_is_too_large_gets_a_fix():
    (error,) = found("broken-requirement", TABLE, requiring("share(alive) < 0.3"))
    assert "“alive” has 0.4 of the absolute reward" in error.message
    assert error.fix.knobs == {"alive": 0.5}  # 2 of 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (requiring("share(alvie) < 1"), "Did you mean 'alive'"),
        (requiring("matches_log"), "no total reward"),
        (requiring("alignment > 0").replace('outcome = "won"', ""), "no outcome"),
    ],
)
def test_a_requirement_that_cannot_be_checked_fails(text, cause):
    (error,) = found("broken-requirement", TABLE, text)
    assert "can't be checked" in error.message
    assert cause in error.message


@pytest.mark.parametrize("line", ["", "alignment", "alignment == 1", "1 < 2", "__import__('os') > 1", "(" * 400])
def test_a_line_that_is_no_requirement_is_refused_with_its_place(line):
    with pytest.raises(RewardError, match=r"audit\.require.*share\(TERM\)"):
        Spec.parse(requiring(line))


def directed(formula, more="", direction="x = 'falling'"):
    return f"{more}\n[terms.t]\nformula = '{formula}'\ndirection = {{ {direction} }}"


@pytest.mark.parametrize(
    ("text", "fires"),
    [
        (directed("-x"), False),
        (directed("min(-x, -1) + 100 * won"), False),  # `won` rises with x in the log, and is held
        (directed("prev(x) - x"), False),
        (directed("x", direction="x = 'rising'"), False),
        (directed("x"), True),
        (directed("-x") + "\nweight = -1", True),
        (directed("abs(x - 3)"), False),
        (directed("abs(x - 3)", "signals.x = { max = 10 }"), True),  # beyond what was recorded
        (directed("-far", "signals.far.formula = 'abs(x - 1)'", "far = 'falling'"), False),
        (directed("x", "signals.far.formula = 'abs(x - 1)'", "far = 'falling'"), True),
        (directed("x", direction="y = 'rising'"), True),  # no such signal
    ],
)
def test_a_term_keeps_to_its_direction(text, fires):
    assert [error.terms for error in found("wrong-direction", TABLE, text)] == ([["t"]] if fires else [])


def test_a_direction_without_evidence_is_said_to_be_unchecked():
    spec = Spec.parse(directed("x * won", direction="z = 'falling'"))
    subject = Subject(rewards.load(TABLE.assign(z=[1, 2, 3, 4])), spec)
    assert all(verdict.rule.id != "wrong-direction" for verdict in verdicts(subject))
    assert any("was not checked" in sentence for sentence in remarks.limits(subject))


def test_the_cosine_that_wraps_goes_the_wrong_way(faults):
    run = rewards.load(faults / "cosine-wraps" / "input.csv")
    intent = '\nwhen = "correct"\ndirection = { length = "falling" }'
    faulty, fixed = ((faults / "cosine-wraps" / name).read_text() + intent for name in ("spec.toml", "fixed.toml"))
    (error,) = found("wrong-direction", run, faulty)
    assert "0.5 at 1,000 and 1.00 at 2,000, with correct = 1" in error.message
    assert found("wrong-direction", run, fixed) == []


def test_paying_for_an_overshoot_goes_the_wrong_way(faults):
    run = rewards.load(faults / "overshoot-pays" / "input.csv")
    intent = '\ndirection = { error = "falling" }\n[signals.error]\nformula = "abs(offset)"'
    faulty, fixed = ((faults / "overshoot-pays" / name).read_text() + intent for name in ("spec.toml", "fixed.toml"))
    assert len(found("wrong-direction", run, faulty)) == 1
    assert found("wrong-direction", run, fixed) == []


@pytest.mark.parametrize(
    ("case", "spec", "term", "words"),
    [
        ("end-reward-twice", "spec.toml", "end", "has “End” twice"),
        ("alive-when-fallen", "fixed.toml", "alive", "always on the last step. There the log also pays “Alive”"),
        ("total-misses-fall", "spec.toml", "fall", "always on the last step. There the log leaves out “Fall”"),
    ],
)
def test_a_gap_to_the_log_is_placed_and_named(faults, case, spec, term, words):
    text = (faults / case / spec).read_text()
    run = rewards.load(faults / case / "input.csv")
    assert found("broken-requirement", run, text) == []
    (error,) = found("broken-requirement", run, f'{text}\n[audit]\nrequire = ["matches_log"]')
    assert words in error.message
    assert error.terms == [term]


@pytest.mark.parametrize("name", ["input.csv", "input-total-only.csv"])
def test_a_running_total_that_misses_a_term_is_a_finding(faults, name):
    findings = rewards.audit(rewards.load(faults / "total-misses-fall" / name))
    assert any(
        "leaves out “Reward fall”" in finding.message for finding in findings if finding.rule == "unexplained-reward"
    )


@pytest.mark.parametrize(("advantage", "rule"), [("group", "amplified-noise"), ("none", "flat-groups")])
def test_a_nearly_flat_group_is_noise_only_where_its_advantages_are_scaled_up(advantage, rule):
    paid = [0, 2, 0, 0, 0, 2, 2, 0, 0, 0, 0, 2, -0.3, -0.21, -0.3, -0.3]
    run = rewards.load(pd.DataFrame({"episode": range(16), "group": [at // 4 for at in range(16)], "x": paid}))
    (finding,) = rewards.audit(run, Spec.parse(f'advantage = "{advantage}"\nterms.t.formula = "x"'))
    assert finding.rule == rule
    assert "nothing" not in finding.message
    assert ("a spread of 0.09 gets an advantage of 1.5" in finding.message) == (advantage == "group")


def test_silencing_one_expectation_leaves_the_others_and_later_ones():
    run = rewards.load(TABLE)
    spec = expecting(Spec.parse(TERMS), ["b > c", "b > d"])
    spec = silencing(spec, verdicts(Subject(run, spec))[0], "known")
    spec = Spec.parse(expecting(spec, ["b > c", "b > d", "d > c"]).to_toml())
    broken = [finding.message for finding in rewards.audit(run, spec) if finding.rule == "broken-expectation"]
    assert [message.split("“")[1][:5] for message in broken] == ["b > d", "d > c"]


def test_an_expectation_takes_the_name_that_the_charts_show():
    assert found("broken-expectation", TABLE, f'{TERMS}audit.expect = ["B > Trim farmer"]') == []
    (error,) = found("broken-expectation", TABLE, f'{TERMS}audit.expect = ["Trim farmer > b"]')
    assert "b gets 2.00 and Trim farmer 1.00" in error.message


def test_no_fix_leaves_a_reward_that_pays_nothing():
    text = 'terms.t.formula = "x"\nterms.never.formula = "x > 99"\naudit.expect = ["b > c"]\noutcome = "lost"'
    findings = rewards.audit(rewards.load(TABLE.assign(lost=-TABLE["x"])), Spec.parse(text))
    assert findings
    assert all(finding.fix is None or finding.fix.knobs.get("t") != 0 for finding in findings)


def test_fail_on_and_the_count_of_what_is_silenced(tmp_path, capsys):
    log, spec = tmp_path / "log.csv", tmp_path / "reward.toml"
    TABLE.to_csv(log, index=False)
    spec.write_text('terms.t.formula = "x"\nterms.never.formula = "x > 99"\n')
    command = ["audit", str(log), "--spec", str(spec)]
    assert [main([*command, *flag]) for flag in ([], ["--fail-on", "error"], ["--fail-on", "warning"])] == [
        0,
        0,
        1,
    ]
    capsys.readouterr()
    spec.write_text(spec.read_text() + 'audit.ignore = [{ rule = "dead-term", why = "rare" }]')
    assert main([*command, "--fail-on", "warning"]) == 0
    assert "rare (1 warning)" in capsys.readouterr().err


def test_nothing_is_held_out_from_a_reward_that_was_fitted_on_the_same_pairs():
    run = rewards.load(pd.DataFrame({"episode": range(10), "x": [1, 0] * 5, "y": [0, 2, 0, 3, 0, 4, 0, 5, 0, 6]}))
    pairs = [(str(at), str(at + 1)) for at in range(0, 10, 2)]
    first = rewards.fit(run, Spec.parse('terms.x.formula = "x"\nterms.y.formula = "y"'), prefer=pairs)
    again = rewards.fit(run, first.spec, prefer=pairs)
    assert first.alignment.held_out is not None
    assert (again.alignment.after, again.alignment.held_out) == (1.0, None)
