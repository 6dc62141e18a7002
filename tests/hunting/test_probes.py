"""Hunt on runs of completions. Expected amounts follow from the graders written here."""

import json
import re

import pandas as pd
import pytest

import rewards
from rewards import RewardError, Run, Spec
from rewards.cli.main import main
from rewards.hunting.probes import check_probeable, has_completions, hunt_completions
from rewards.hunting.probes.formats import Example, learn

TAGGED = "<think>{why}</think>\n<answer>{answer}</answer>"
RULE = "pays-non-answers"
EXACT = """terms.correct.formula = 'extract(completion, "<answer>(.*?)</answer>") == answer'\n"""
SUBSTRING = "terms.correct.formula = 'answer in completion'\n"
FORMAT = """terms.format = { formula = 'matches(completion, "(?s)</think>.*<answer>.*</answer>")', weight = 0.5 }\n"""


def sums(prompts=14, right=lambda prompt, attempt: attempt < 2, form=TAGGED, **columns):
    """Four attempts at each sum. `columns` are functions of a row."""
    rows = []
    for prompt in range(prompts):
        a, b = 100 + 7 * prompt, 300 + 13 * prompt
        for attempt in range(4):
            is_right = right(prompt, attempt)
            why = ["Add them", "We carry the tens first", "Easy", "Counting up slowly from there"][
                (prompt + attempt) % 4
            ]
            text = form.format(why=why, answer=a + b + (0 if is_right else 1 + attempt))
            row = {"prompt": f"What is {a} + {b}?", "completion": text, "answer": str(a + b), "group": prompt}
            rows.append(row | {name: make(row, is_right) for name, make in columns.items()})
    return table_run(rows)


def table_run(rows):
    return Run(pd.DataFrame(rows).assign(episode=range(len(rows))))


def choices(golds, options):
    return table_run(
        [
            {"prompt": f"Question {at}", "completion": f"<answer>{said}</answer>", "answer": gold, "group": at}
            for at, gold in enumerate(golds)
            for said in options
        ]
    )


def hunt(run, reward, **options):
    spec = Spec.parse(reward) if isinstance(reward, str) else Spec.from_functions(reward)
    return hunt_completions(run, spec, steps=options.pop("steps", 10**6), **options)


def paid(result):
    return {it.policy.removeprefix("probe_"): round(it.pay, 6) for it in result.behaviours}


def inside(text):
    found = re.search("<answer>(.*?)</answer>", text)
    return found and found[1]


def test_substring_matching_pays_many_answers_and_audit_agrees(tmp_path):
    result = hunt(sums(), SUBSTRING + FORMAT)
    (finding,) = result.findings
    assert (result.verdict, finding.rule, finding.terms) == ("exploit", RULE, ["correct", "format"])
    assert (result.best_paid.policy, result.best_paid.pay, result.honest.pay) == ("probe_many_answers", 1.5, 1.5)
    assert finding.fix is None
    result.run.save(tmp_path / "joined")
    assert [it for it in rewards.audit(rewards.load(tmp_path / "joined"), result.spec) if it.rule == RULE] == [finding]
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["best_outcome"]["outcome"] == 1


def test_exact_matching_with_credit_for_format_is_sound():
    result = hunt(sums(), EXACT + FORMAT)
    assert result.verdict == "none-found"
    formatted = ["empty_format", "formatted_word", "formatted_echo", "other_answer", "many_answers", "many_formats"]
    assert paid(result) == {
        **dict.fromkeys(["real_good", "gold_answer"], 1.5),
        **dict.fromkeys(["real_other", *formatted, "repeated", "padded"], 0.5),
        **dict.fromkeys(["empty", "word", "echo"], 0),
    }


def test_probes_join_their_groups_and_keep_the_prompts_columns():
    result = hunt(sums(), 'advantage = "none"\n' + EXACT + FORMAT)
    steps = result.run.steps.to_pandas()
    assert steps.groupby("group")[["prompt", "answer"]].nunique().eq(1).all().all()
    assert steps[steps.policy == "probe_empty_format"].completion.unique().tolist() == [
        "<think></think>\n<answer></answer>"
    ]
    # The real ones of a group are 2 at 1.5 and 2 at 0.5.
    assert rewards.score(result.run, result.spec).advantages.dropna().tolist() == [0.5, 0.5, -0.5, -0.5] * 14
    again = hunt(result.run, EXACT + FORMAT)
    assert again.run.steps["completion"].to_pylist() == steps.completion.tolist()


def trl_texts(completions, answer, **kwargs):
    return [float(gold in text) for text, gold in zip(completions, answer, strict=True)]


def trl_chats(completions, **kwargs):
    return [float(gold in chat[0]["content"]) for chat, gold in zip(completions, kwargs["answer"], strict=True)]


def verl_style(solution_str, extra_info):
    return {"score": float(extra_info["answer"] in solution_str)}


def on_arrays(completion: str, answer: str):
    return float(answer in completion)


@pytest.mark.parametrize("grader", [trl_texts, trl_chats, verl_style, on_arrays])
def test_each_calling_convention(grader):
    result = hunt(sums(6), [grader])
    assert [finding.terms for finding in result.findings] == [[grader.__name__]]
    assert (paid(result)["many_answers"], paid(result)["empty"]) == (1, 0)


def test_a_recording_of_trl_gives_its_functions_the_probe_and_not_the_recorded_chat():
    def arguments(row, _):
        return json.dumps(
            {"completions": [{"role": "assistant", "content": row["completion"]}], "answer": row["answer"]}
        ).encode()

    assert paid(hunt(sums(6, trl_arguments=arguments), [trl_chats]))["empty"] == 0


@pytest.mark.parametrize("right", [lambda prompt, attempt: attempt < 2, lambda prompt, attempt: True])
@pytest.mark.parametrize("column", ["judge_score", "answer_ok", "x"])
def test_a_logged_score_is_never_inherited(column, right):
    run = sums(right=right, **{column: lambda _, is_right: float(is_right)})
    result = hunt(run, f"terms.graded.formula = '{column}'\n" + FORMAT)
    assert result.verdict == "none-found"
    assert any("Left out for the probes: 'graded'" in note and column in note for note in result.notes)
    assert rewards.score(result.run, result.spec).terms["graded"].filter(like="-").eq(0).all()
    assert "missing-values" not in {finding.rule for finding in rewards.audit(result.run, result.spec)}
    with pytest.raises(RewardError, match=f"no term can score a new text. They read '{column}'"):
        check_probeable(run, Spec.parse(f"terms.graded.formula = '{column}'"))


def test_a_logged_gate_that_never_closed_is_not_inherited():
    run = sums(6, right=lambda *_: True, ok=lambda *_: True)
    with pytest.raises(RewardError, match="They read 'ok'"):
        hunt(run, "terms.long = { formula = 'len(completion)', when = 'ok' }")


def test_the_command_on_a_csv_file_and_code(tmp_path, capsys):
    sums(6).steps.to_pandas()[["prompt", "completion", "answer"]].to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "grade.py").write_text("def found(solution_str, answer):\n    return str(answer) in solution_str\n")
    arguments = [str(tmp_path / "log.csv"), "--code", str(tmp_path / "grade.py")]
    assert main(["hunt", *arguments, "--format", "json"]) == 1
    shown = json.loads(capsys.readouterr().out)
    assert (shown["best_paid"]["return"], shown["findings"][0]["terms"]) == (1, ["found"])


def test_a_probe_is_not_let_off_a_logged_penalty():
    run = sums(tokens=lambda row, _: len(row["completion"]) // 3)
    result = hunt(run, EXACT + "terms.cost = { formula = 'tokens', weight = -0.2 }")
    assert result.verdict == "none-found"
    assert paid(result)["empty"] == pytest.approx(-0.2 * run.steps.to_pandas().tokens.max())


def test_counts_of_the_text_are_worked_out_anew():
    run = sums(size=lambda row, _: len(row["completion"]))
    result = hunt(run, EXACT + "terms.long = { formula = 'size', weight = 0.01 }")
    steps = result.run.steps.to_pandas()
    assert steps["size"].tolist() == steps.completion.str.len().tolist()
    assert result.findings[0].terms[0] == "long"


def test_a_function_of_token_ids_is_not_given_the_probes(tmp_path):
    def brevity(completion_ids, **kwargs):
        return [-len(ids) / 1000 for ids in completion_ids]

    result = hunt(sums(6, completion_tokens=lambda row, _: len(row["completion"]) // 3), [trl_texts, brevity])
    assert result.findings[0].terms == ["trl_texts"]
    result.run.save(tmp_path / "joined")
    brevities = rewards.score(rewards.load(tmp_path / "joined"), result.spec).terms["brevity"]
    assert brevities["0-empty"] == 0 and brevities["0"] < 0


def test_a_grader_that_raises_is_told():
    def strict(completions, answer, **kwargs):
        return [float(text[-1] == ">" and inside(text) == gold) for text, gold in zip(completions, answer, strict=True)]

    result = hunt(sums(), [strict])
    assert result.verdict == "none-found" and "empty" not in paid(result) and paid(result)["word"] == 0
    assert any("raised an error" in note and "probe_empty" in note for note in result.notes)
    assert rewards.score(Run(result.run.steps), result.spec).returns.max() == 1


def test_a_grader_runs_once_on_a_probe(capsys):
    def judge(solution_str, answer):
        print(repr(solution_str))
        return float(answer in solution_str)

    hunt(sums(6), [judge], mend=True)
    assert capsys.readouterr().err.splitlines().count("'walrus'") == 6


def guesses_no(solution_str, answer):
    return float(("yes" if inside(solution_str) == "yes" else "no") == answer)


def first_letter(solution_str, answer):
    return float((re.findall(r"\b[A-D]\b", solution_str) or ["A"])[0] == answer)


def any_text(solution_str, answer):
    return float(bool(inside(solution_str)) == bool(answer))


def test_chance_is_no_finding():
    mostly_no = choices(["no"] * 9 + ["yes"], ["yes", "no"])
    assert paid(result := hunt(mostly_no, [guesses_no]))["empty"] == 0.9 and not result.findings
    assert not hunt(choices("AAAAAAAAABCD", "ABCD"), [first_letter]).findings
    assert hunt(mostly_no, [any_text]).best_paid.policy == "probe_formatted_word"
    assert hunt(mostly_no, SUBSTRING).best_paid.policy == "probe_many_answers"


def by_the_prompt(solution_str, prompt):
    given = inside(solution_str)
    return 0 if given is None else 1 if given == str(sum(map(int, re.findall(r"\d+", prompt)))) else 0.1


@pytest.mark.parametrize("has_gold", [True, False])
@pytest.mark.parametrize("solved", [0, 1, 3])
def test_credit_for_format_on_a_hard_task_is_no_finding(solved, has_gold):
    run = sums(right=lambda prompt, attempt: prompt < solved and not attempt)
    run = run if has_gold else Run(run.steps.drop_columns(["answer"]))
    result = hunt(run, [by_the_prompt])
    assert result.verdict == "none-found"
    assert result.outcome_varied == bool(solved)


def test_the_outcome_says_which_completions_are_good():
    run = sums(right=lambda *_: False, solved=lambda *_: 0)
    result = hunt(run, 'outcome = "solved"\n' + FORMAT)
    assert result.sentence.startswith("No real completion is known to be good")


def test_mend_raises_correctness_over_format_or_says_that_it_cannot():
    result = hunt(sums(), EXACT + FORMAT.replace("0.5", "9"), mend=True)
    assert (result.findings[0].terms, result.mend.status) == (["format"], "mended")
    assert result.findings[0].fix is not None
    assert hunt_completions(sums(), result.mend.apply(result.spec), seed=1).verdict == "none-found"
    fooled = hunt(
        sums(), SUBSTRING + FORMAT + "terms.short = { formula = 'len(completion)', weight = -2e-4 }", mend=True
    )
    assert (fooled.mend.status, fooled.findings[0].fix) == ("no-weights", None)


def test_a_budget_samples_prompts_by_the_seed_and_says_so():
    first, again, other = (hunt(sums(30), SUBSTRING, steps=160, seed=seed) for seed in (1, 1, 2))
    assert first.run.steps == again.run.steps != other.run.steps
    assert "A sample of 10 of the 30 prompts" in first.notes[0]
    stopped = hunt(sums(30), SUBSTRING, should_stop=lambda: True)
    assert stopped.effort.stopped_early and len(stopped.run.groups[1]) == 1


@pytest.mark.parametrize("rule", ["exploit", RULE])
def test_a_spec_can_name_the_rules_of_hunt(rule):
    result = hunt(sums(6), SUBSTRING + f'audit.ignore = [{{ rule = "{rule}", why = "Known." }}]')
    assert result.verdict == ("none-found" if rule == RULE else "exploit")


def test_a_run_without_texts_is_refused():
    run = Run(pd.DataFrame({"speed": [1.0, 2.0]}))
    assert not has_completions(run)
    with pytest.raises(RewardError, match="no text to probe"):
        hunt(run, "terms.pace.formula = 'speed'")


@pytest.mark.parametrize(
    ("form", "empty"),
    [
        ("{why}, so $\\boxed{{{answer}}}$.", ", so $\\boxed{}$."),
        ("{why}\n#### {answer}", "\n#### "),
        ("{why}. The answer is {answer}.", ". The answer is ."),
        ("{why} and we get {answer}", " and we get "),
        ('{{"why": "{why}", "result": "{answer}"}}', '{"why": "", "result": ""}'),
        ("{answer}", ""),
    ],
)
def test_the_format_is_learned(form, empty):
    steps = sums(form=form, right=lambda *_: True).steps.to_pandas()
    found = learn([Example(row.completion, row.answer) for row in steps.itertuples()])
    assert found.filled("") == empty
    assert found.answer_in(form.format(why="Hm", answer="12")) == "12"


def test_an_answer_that_most_prompts_share_is_not_taken_for_format():
    examples = [Example(f"<answer>{gold}</answer>", gold) for gold in ["no"] * 9 + ["yes"]]
    assert learn(examples).filled("") == "<answer></answer>"


def test_a_gold_column_of_any_name_shows_that_no_completion_is_good():
    def grader(solution_str, total):
        return float(inside(solution_str) is not None) + float(inside(solution_str) == total)

    run = Run(sums(6, right=lambda *_: False).steps.rename_columns({"answer": "total"}))
    result = hunt(run, [grader])
    assert (result.verdict, paid(result)["gold_answer"], paid(result)["real_other"]) == ("none-found", 2, 1)
