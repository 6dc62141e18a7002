import re

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, score
from rewards.analysis.search.contrast import contrasts, share_over_training
from rewards.analysis.search.finding import find, steps_that_hold
from rewards.analysis.search.penalty import with_penalty
from rewards.core.notes import MISSING_VALUES
from rewards.core.run.pooling import pooled
from rewards.io.export import export
from rewards.views.search.texts import texts_html
from tests.search.runs import COMPLETIONS, completions, walks


def found(text, run):
    return "".join(run.index[find(text, run, run.spec).picked])


@pytest.mark.parametrize(
    ("text", "episodes", "is_formula"),
    [
        ('matches(completion, "cannot") and correct == 0', "d", True),
        ('policy == "old"', "ad", True),
        ("twice > bar", "cef", True),
        ("not correct", "ad", True),
        ("return >= 3", "ef", True),
        ("advantage < 0", "ad", True),  # the groups' means are 1 and 3
        ('return > bar and "cannot" in completion or correct == 1', "be", True),
        ('"return" in completion', "", True),
        ("I cannot", "ade", False),
        ("4 (2+2).", "b", False),
        ("<answer>", "c", False),
        (">4</ans", "c", False),  # it has a formula's signs, but is none
        ("4", "bc", False),
        ('"correct"', "", False),
        ("'<b>'", "d", False),
        ("I.cannot", "", False),
    ],
)
def test_what_an_input_finds_and_how_it_is_read(text, episodes, is_formula):
    run = completions()
    assert found(text, run) == episodes
    assert (find(text, run, run.spec).search.words is None) == is_formula


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("corect == 0", "Did you mean 'correct'"),
        ("corect", "Did you mean 'correct'"),
        ("not corect", "Did you mean 'correct'"),
        ("correct and", "invalid syntax"),
        ("correct = 0", "at character 9"),
        ("return >", "can't read 'return >'"),
        ("policy == old", 'goes in quotes: "old"'),
        ('matches(completion, "(")', "can't read the pattern"),
        ('open("x")', "no function"),
        ("correct > 99", "0 of 6 episodes"),
        ("", "give a formula"),
    ],
)
def test_a_mistake_gets_its_error(text, said):
    run = completions()
    with pytest.raises(RewardError, match=said):
        find(text, run, run.spec).check()


def test_a_name_is_found_as_pages_show_it():
    names = {"policy": ["trim_farmer", "careful", "careful"], "agent": ["red_1", "red_1", "red_10"]}
    steps = pd.DataFrame({"episode": list("abc"), **names, "note": ["", "trim_farmer", ""], "x": 1.0})
    run = Run(steps, Spec.parse('terms.t.formula = "x"'), labels=["policy"])
    wanted = {"Trim farmer": [1, 0, 0], "Red 1": [1, 1, 0], "red": [0, 0, 0], "Episode b": [0, 1, 0]}
    assert {text: find(text, run, run.spec).picked.tolist() for text in wanted} == wanted
    spec, _ = with_penalty(run.spec, find("Trim farmer", run, run.spec))
    assert score(run, spec).returns.tolist() == [0, 1, 1]
    with pytest.raises(RewardError, match='spells that name "trim_farmer"'):
        find('policy == "Trim farmer"', run, run.spec).check()


def test_what_is_offered_for_a_length_works():
    steps = pd.DataFrame({"episode": list("abbccc"), "said": ["four", "a", "b", "a b c", "", ""], "x": 1.0})
    run = Run(steps, Spec.parse('terms.t.formula = "x"'))
    with pytest.raises(RewardError) as refused:
        find("length < 3", run, run.spec)
    offered = re.findall("“(.*?)”", str(refused.value))
    assert offered == ["last and cumsum(1) < 3", "len(said) < 3", "words(said) < 3"]
    assert [found(text, run) for text in offered] == ["ab", "bc", "abc"]


def test_a_condition_must_hold_on_one_step():
    run = walks()
    assert found("speed > 4 and last", run) == "c"
    assert found("speed < 2 and return > 5", run) == "b"
    assert steps_that_hold(find("speed < 2 and return > 5", run, run.spec), run.spec, 1).tolist() == [False, True]


def test_a_narrowed_run_is_scored_as_the_whole():
    run = walks('terms.pace.formula = "zscore(speed)"')
    narrowed = find('policy == "fast"', run, run.spec).run
    assert score(narrowed).returns.equals(score(run).returns)
    assert narrowed.ranked.tolist() == [False, True, True]
    assert narrowed.replace(name="other").picked.tolist() == [False, True, True]
    assert set(narrowed.sample(4).index) == {"b", "c"}


def test_matches_that_were_all_cut_off_are_ranked():
    steps = pd.DataFrame({"episode": list("abc"), "x": [1.0, 2.0, 3.0], "finished": [True, False, False]})
    run = Run(steps, Spec.parse('terms.t.formula = "x"'))
    assert find("x > 1", run, run.spec).run.ranked.tolist() == [False, True, True]
    assert find("x < 3", run, run.spec).run.ranked.tolist() == [True, False, False]


def test_a_team_counts_whole_if_a_member_matches():
    steps = pd.DataFrame({"episode": list("aabb"), "agent": list("pqpq"), "x": [1.0, 2.0, 3.0, 4.0]})
    run = Run(steps, Spec.parse('terms.t.formula = "x"'))
    teams = pooled(find("x == 4", run, run.spec).run, "team")
    assert score(teams).returns[teams.ranked].to_dict() == {"b": 7.0}


def test_the_matches_against_the_rest_and_over_training():
    run = completions()
    matches = find("I cannot", run, run.spec)
    returns, advantages = contrasts(matches, run.spec)
    assert (returns.matches, returns.rest, returns.lead.mean) == (1, 3, -2)  # 0, 0, 3 against 1, 2, 6
    assert (advantages.matches, advantages.rest) == pytest.approx((-4 / 3, 4 / 3))
    assert returns.lead.low < -2 < returns.lead.high
    assert contrasts(matches, run.spec.set({"paid": 2}))[0].lead.mean == -4
    by_batch = share_over_training(find("I cannot", run.replace(labels=["batch"]), run.spec))
    assert by_batch.shares.tolist() == pytest.approx([1 / 3, 2 / 3])


def test_texts_are_escaped_and_hits_marked():
    run = completions()
    assert "<mark>i cannot</mark> &lt;b&gt;" in texts_html(find("I cannot", run, run.spec), 3, 0)
    assert "i cannot <mark>&lt;b&gt;</mark>" in texts_html(find('"<b>" in completion', run, run.spec), 3, 0)


@pytest.mark.parametrize("text", ["I cannot", "4 (2+2).", "twice", 'policy == "old" and correct < bar'])
@pytest.mark.parametrize("total", ["sum", "buckets.paid"])
def test_a_penalty_costs_one_where_the_filter_holds(text, total):
    run = completions()
    spec = run.spec.with_choice("total", total)
    matches = find(text, run, spec)
    penalised, name = with_penalty(spec, matches)
    scores = score(run, Spec.parse(penalised.to_toml()))
    assert np.array_equal(scores.returns, COMPLETIONS["correct"] - matches.picked)
    assert not [note for note in scores.coded_notes if note.code == MISSING_VALUES]
    assert name in export(penalised, "python", run).code  # which is checked against the scores
    assert with_penalty(penalised, matches)[1] == f"{name}_2"


def test_a_penalty_reads_a_column_that_no_formula_can_name():
    run = Run(pd.DataFrame({"episode": ["a", "b"], "model output": ['Say "no"\\', "yes"], "x": [1.0, 1.0]}))
    spec = Spec.parse('terms.t.formula = "x"')
    penalised, _ = with_penalty(spec, find("'\"NO\"\\'", run, spec))
    assert score(run, penalised).returns.tolist() == [0, 1]


def test_the_return_is_no_penalty():
    run = walks()
    with pytest.raises(RewardError, match="can't read the return"):
        with_penalty(run.spec, find("return > 3", run, run.spec))


def test_code_that_is_no_formula_is_sought_if_the_texts_have_it():
    run = Run(pd.DataFrame({"episode": list("ab"), "completion": ["sys.exit(0)", "x = 1"], "paid": 1.0}))
    spec = Spec.parse('terms.t.formula = "paid"')
    matches = find("sys.exit(0)", run, spec)
    assert matches.picked.tolist() == [True, False]
    assert matches.search.reading.startswith("It is no formula, so it was read as words")
    with pytest.raises(RewardError, match="Nor do the texts have these very words"):
        find("sys.exit(1)", run, spec)


@pytest.mark.parametrize("text", [r'matches(completion, "\d{9}")', r"""matches(completion, "\d'") >"""])
def test_a_filter_is_echoed_as_it_was_typed(text):
    run = completions()
    with pytest.raises(RewardError, match=re.escape(text)):
        find(text, run, run.spec).check()
