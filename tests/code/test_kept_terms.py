"""A file that mends one grader of a log, and keeps the others as they were logged."""

import pandas as pd
import pytest

import rewards
from rewards import RewardError, Run, Spec
from rewards.analysis.changes import changes
from rewards.core.code import load_code
from rewards.core.scoring.match.of_code import weights_advice
from rewards.io.export import export
from rewards.workspace.code_reward import code_reward
from rewards.workspace.compare_choice import choice_on
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.hosting.server import CommandLine
from tests.code_file import CODE, LOG

STEPS = pd.DataFrame(
    {
        "episode": list("abcd"),
        "group": list("gggg"),
        "prompt": "Answer.",
        "completion": ["ok", "exit", "no", "ok ok"],
        "tests": [1.0, 1.0, 0.0, 1.0],
        "judge": [4.0, 2.0, 0.0, 8.0],
        "size": [2.0, 4.0, 2.0, 5.0],
        "style/mean": [1.0, 2.0, 3.0, 4.0],
    }
)
OWN = """
trainer = { kind = "trl", terms = { tests = "tests", judge = "judge", size = "size" } }
terms.tests = { formula = "tests", weight = 2 }
terms.judge = { formula = "judge", weight = 0.5 }
terms.size = { formula = "size", weight = -0.25 }
"""
MENDED = "def tests(completions, **kwargs):\n    return [float('ok' in text) for text in completions]\n"
SIZE = "def size(completions, **kwargs):\n    return [len(text) for text in completions]\n"
LINE = 'WEIGHTS = {"tests": 2.0, "judge": 0.5, "size": -0.25}'
LOGGED, KEPT = [2 + 2 - 0.5, 2 + 1 - 1, -0.5, 2 + 4 - 1.25], [2 + 2 - 0.5, 1 - 1, -0.5, 2 + 4 - 1.25]


@pytest.fixture
def run():
    return Run(STEPS, Spec.parse(OWN))


@pytest.fixture
def scores(run, write):
    return lambda text, run=run: rewards.score(run, code_reward(run, load_code(write("mine.py", text))))


def test_the_advised_line_keeps_the_other_graders_and_the_weights(scores):
    alone = scores(MENDED)
    advice = weights_advice(alone)
    assert (alone.returns.tolist(), advice.line) == ([1, 0, 0, 1], LINE)
    assert "leaves out the logged judge, size, and weighs tests by 1 where the log has 2." in advice.words
    assert f"{advice.words} {LINE}" in alone.notes
    kept = scores(MENDED + LINE)
    assert (kept.returns.tolist(), weights_advice(kept)) == (KEPT, None)
    assert any(note.endswith("has no such function: judge, size.") for note in kept.notes)


def test_a_part_that_was_logged_already_weighted_says_nothing_of_a_functions_weight(scores, write):
    run = rewards.load(write("log.csv", LOG))
    assert weights_advice(scores(CODE.replace("3.0", "2.0"), run)) is None
    one = CODE.replace(', "effort": -1', "")
    line = weights_advice(scores(one, run)).line
    assert line == 'WEIGHTS = {"pace": 2.0, "rew_effort": 1.0}'
    assert scores(one + line, run).returns.tolist() == [3, -5]


def test_a_kept_name_is_any_signal_or_a_term_with_all_that_it_needs(scores):
    assert scores(MENDED + 'WEIGHTS = {"tests": 1, "style/mean": 10}').returns.tolist() == [11, 20, 30, 41]
    own = """
    params.top = 3
    signals.capped.formula = "min(judge, top)"
    terms.liked = { formula = "capped", when = "size > 2", weight = 7 }
    """
    run = Run(STEPS, Spec.parse(own))
    assert scores(MENDED + 'WEIGHTS = {"tests": 1, "liked": 10}', run).returns.tolist() == [1, 20, 0, 31]


@pytest.mark.parametrize(("typed", "meant"), [("jugde", "judge"), ("tets", "tests")])
def test_a_name_that_is_nothing_is_refused(scores, typed, meant):
    with pytest.raises(RewardError, match=f"mine.py: WEIGHTS names '{typed}'.*Did you mean '{meant}'"):
        scores(f"{MENDED}WEIGHTS = {{'{typed}': 1}}")


def test_an_export_takes_the_kept_graders_from_the_trainer(run, scores):
    module = {}
    exec(export(scores(MENDED + LINE).spec, "trl", run).code, module)

    def judge(completions, **kwargs):
        return [4.0]

    def size(completions, **kwargs):
        return [2.0]

    functions = module["with_yours"]([lambda completions, **kwargs: [99.0], judge, size])
    paid = [function(prompts=["Answer."], completions=["ok"])[0] for function in functions]
    assert sum(weight * value for weight, value in zip(module["config"]["reward_weights"], paid, strict=True)) == 3.5


def test_a_grader_that_is_rewritten_to_the_same_values_is_no_change(run, scores):
    spec = scores(MENDED + SIZE + LINE).spec.set({"size": -1})
    assert [change.what for change in changes(run.spec, spec, run)] == ["Size", "Tests: formula"]
    assert [change.what for change in changes(run.spec, spec)] == ["Size", "Tests: formula", "Size: formula"]
    comparison = rewards.compare(run, [run.spec, spec])
    assert [row.what for row in comparison.differences] == ["Size", "Tests: formula"]
    assert "Rewritten as code, with the same values on every step: size." in comparison.notes


def test_the_commands_keep_them_too(run, write, tmp_path, scored):
    run.save(tmp_path / "run")
    result = scored(tmp_path / "run", "--code", write("mine.py", MENDED + LINE))
    assert [episode["return"] for episode in result["episodes"]] == KEPT


@pytest.fixture
def desk(run, write, tmp_path, monkeypatch):
    """On a file whose first save is then given up."""
    monkeypatch.setenv(server.START_VARIABLE, "{}")
    run.save(tmp_path / "run")
    server.start_with(CommandLine([str(tmp_path / "run")], {}, None, str(write("mine.py", MENDED))))
    return Desk.at({})


def test_graders_are_set_against_the_logged_reward_whatever_was_saved_first(desk, write):
    write("mine.py", MENDED + LINE)
    desk.try_again()
    desk.edit(desk.spec.set({"judge": 9}))
    desk.reset()
    for one in (desk, Desk.at(desk.params)):
        assert (one.scores().returns.tolist(), one.baseline_scores().returns.tolist()) == (KEPT, LOGGED)


def test_compare_plots_the_reward_in_use_against_the_logged_one(desk, write):
    desk.pin()
    write("mine.py", MENDED + LINE)
    desk.try_again()
    choice = choice_on(desk)
    assert (choice.chosen, choice.pair) == (["code", "baseline", "own"], "AC")
    assert choice.titles["baseline"] == "Baseline: an earlier save of mine.py"
