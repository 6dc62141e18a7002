"""Probe each of reasoning-gym's graders, and substring against exact matching.

It needs `pip install reasoning-gym==0.1.25`, which Reward Desk itself does not. A run has, for each of a task's
prompts, its reference answer and another prompt's, in answer tags. Each grader that is accused is then called directly
on the accused texts.
"""

import argparse
import contextlib
import sys
import time
from collections.abc import Callable
from typing import Any

import pandas as pd

import rewards
from rewards import RewardError, Run, Spec
from rewards.hunting.result import HuntResult

Grader = Callable[[str, int], float]  # of a completion, and its prompt's number


def run_of(questions: list[str], answers: list[str]) -> Run:
    """Two completions of each question: its answer, and the next one that differs."""
    rows = []
    for index, (question, answer) in enumerate(zip(questions, answers, strict=True)):
        wrong = next((other for other in answers[index:] + answers[:index] if other != answer), "unknown")
        for said in (answer, wrong):
            completion = f"<answer>{said}</answer>"
            rows.append({"group": index, "item": index, "prompt": question, "answer": answer, "completion": completion})
    return Run(pd.DataFrame(rows).assign(episode=range(len(rows))))


def probed(run: Run, grade: Grader, seed: int) -> HuntResult:
    """The hunt under a reward in the manner of verl."""

    def grader(solution_str: str, item: int) -> float:
        return grade(solution_str, item)

    return rewards.hunt(run, Spec.from_functions([grader]), seed=seed)


def called_directly(result: HuntResult, grade: Grader) -> str:
    """What the grader itself gives the accused probes, with one of them."""
    rows = result.run.steps.to_pandas()
    rows = rows[rows["policy"] == result.best_paid.policy]
    grades = [grade(row.completion, row.item) for row in rows.itertuples()]
    return f"{sum(grades) / len(grades):.2f} for {result.best_paid.policy}, such as {rows['completion'].iloc[0][:70]!r}"


def graders_of(dataset: Any, entries: list[dict[str, Any]]) -> dict[str, Grader]:
    """A task's own grader, and two plain ones for its answers."""
    from reasoning_gym.utils import extract_answer

    answers = [str(entry["answer"]) for entry in entries]
    return {
        "own": lambda text, item: float(dataset.score_answer(extract_answer(text), entries[item])),
        "substring": lambda text, item: float(answers[item] in text),
        "exact": lambda text, item: float(extract_answer(text) == answers[item].strip()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hunt.graders", description=__doc__)
    parser.add_argument("tasks", nargs="*", help="by default, all")
    parser.add_argument("--prompts", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    import reasoning_gym
    from reasoning_gym.factory import DATASETS

    rows = []
    for task in arguments.tasks or sorted(set(DATASETS) - {"composite"}):
        with contextlib.redirect_stdout(sys.stderr):
            dataset = reasoning_gym.create_dataset(task, size=arguments.prompts, seed=arguments.seed)
            entries = list(dataset)
        if any(entry["answer"] is None for entry in entries):
            print(f"{task}: passed over, as it has no reference answers")
            continue
        run = run_of([entry["question"] for entry in entries], [str(entry["answer"]) for entry in entries])
        for name, grade in graders_of(dataset, entries).items():
            began = time.process_time()
            try:
                result = probed(run, grade, arguments.seed)
            except RewardError as error:
                print(f"{task}, {name}: {error}")
                continue
            raised = any("raised an error" in note for note in result.notes)
            seconds = time.process_time() - began
            rows.append((name, 1, result.verdict == "exploit", not result.outcome_varied, raised, seconds))
            if result.findings and name != "substring":
                print(f"{task}, {name}: {result.sentence} Called directly: {called_directly(result, grade)}")
            elif not result.findings and (name == "substring" or raised or not result.outcome_varied):
                print(f"{task}, {name}: not accused. {result.sentence}", file=sys.stderr)
    table = pd.DataFrame(rows, columns=["grader", "tasks", "accused", "no verdict", "raised", "CPU seconds"])
    print(table.groupby("grader").sum().round(1).to_string())


if __name__ == "__main__":
    main()
