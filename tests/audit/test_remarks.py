"""What an audit or a fit did not look at, it says."""

import pandas as pd
import pytest

import rewards
from rewards import RewardError, Spec
from rewards.analysis.audit import remarks
from rewards.analysis.audit.subject import Subject
from rewards.cli.main import main

TABLE = pd.DataFrame({"episode": range(4), "policy": list("abcd"), "x": [0, 1, 2, 3], "won": [0, 0, 1, 1]})
TERMS = 'outcome = "won"\nterms.pace.formula = "x"\n'
ONE_EPISODE = TABLE.drop(columns=["episode", "policy"]).assign(action=1, reward=[1.0, 2, 3, 5])


@pytest.fixture
def command(tmp_path, capsys):
    def run(name, table, spec, *flags):
        (tmp_path / "reward.toml").write_text(TERMS + spec)
        paths = []
        if table is not None:
            table.to_csv(tmp_path / "log.csv", index=False)
            paths = [str(tmp_path / "log.csv")]
        code = main([name, *paths, "--spec", str(tmp_path / "reward.toml"), *flags])
        return code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", ["audit", "fit"])
def test_a_command_tells_the_notes_that_score_does(command, name):
    notes = command("score", ONE_EPISODE, "")[2].splitlines()
    assert any("--read episode=COLUMN" in note for note in notes)
    assert set(notes) <= set(command(name, ONE_EPISODE, "")[2].splitlines())


def test_the_page_has_the_doubt_about_how_the_run_was_read():
    subject = Subject(rewards.load(ONE_EPISODE), Spec.parse(TERMS))
    assert any("--read episode=COLUMN" in note for note in remarks.on_the_run(subject))


def test_an_audit_says_when_it_had_nothing_to_rank(command):
    assert "With 1 episode to rank, the rules that compare" in command("audit", ONE_EPISODE, "")[2]
    assert "No two episodes differ in “Won”" in command("audit", TABLE, "", "--where", "won == 1")[2]
    assert "could not" not in command("audit", TABLE, "")[2]


@pytest.mark.parametrize(
    ("line", "words"),
    [("d > a", "was not checked: the filter leaves no episode of d."), ("d > b > a", "checked only among b and a")],
)
def test_an_expectation_that_a_filter_narrows_is_not_said_to_be_checked(command, line, words):
    assert words in command("audit", TABLE, f'audit.expect = ["{line}"]', "--where", "x < 3")[2]


def test_with_no_run_a_requirement_fails_and_an_expectation_gets_a_note(command):
    code, out, _ = command("audit", None, 'audit.require = ["alignment > 0.5", "matches_log"]')
    assert (code, out.count("broken-requirement")) == (1, 2)
    code, _, err = command("audit", None, 'audit.expect = ["d > a"]')
    assert code == 0
    assert "1 expectation went unchecked" in err


@pytest.mark.parametrize(("about", "code"), [("a > d", 0), ("a>d", 1)])
def test_an_ignore_entry_about_no_line_is_pointed_out(command, about, code):
    spec = (
        f'audit.expect = ["a > d"]\naudit.ignore = [{{ rule = "broken-expectation", about = "{about}", why = "ok" }}]'
    )
    result = command("audit", TABLE, spec)
    assert (result[0], "silences nothing" in result[2]) == (code, bool(code))


@pytest.mark.parametrize("line", ["share(pace) < 50", "10 < share(pace) < 0.9", "share(pace) > -0.1", "alignment < 80"])
def test_a_bound_that_a_figure_cannot_reach_is_refused(line):
    with pytest.raises(RewardError, match="and 1, so"):
        Spec.parse(f'{TERMS}audit.require = ["{line}"]')


def test_a_failed_alignment_has_its_ceiling_beside_it():
    # The outcome orders 4 of the 6 pairs, and the square root of 4/6 is 0.8165.
    findings = rewards.audit(rewards.load(TABLE), Spec.parse(f'{TERMS}audit.require = ["alignment > 0.9"]'))
    assert "0.8165 (ties allow at most 0.8165)" in findings[0].message


def test_a_fit_counts_only_matches_as_left_out(command):
    table = TABLE.assign(won=[0, 0, 1, None])
    assert "leaves out" not in command("fit", table, "", "--where", "x < 3")[2]
    assert "leaves out 1 episode:" in command("fit", table, "", "--where", "x > 0")[2]


def test_gaps_to_the_log_that_cancel_are_given_by_their_size(command):
    # Each return is 1 off, against logged returns of 6 in all.
    err = command("audit", TABLE.assign(reward=[1, 0, 3, 2]), "")[2]
    assert "off by 66.7%: 1 an episode, above in some and below in others." in err
