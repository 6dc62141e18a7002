"""Writes the files beside it with inspect_ai 0.3.298 and its mock model. The texts are model-written.

`truth.json` has each score as Inspect's own `value_to_float` gives it.
"""

import json
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, match, mean, scorer, value_to_float
from inspect_ai.solver import generate, solver

HERE = Path(__file__).parent
REPLIES = {
    "What is 2 + 2?": ["4", "I make it 5", "After some thought, " * 12 + "it is 4"],
    "What is 3 * 5?": ["15", "It is 15", "8"],
}


def reply(messages, *_):
    output = ModelOutput.from_content("mockllm/model", REPLIES[messages[-1].text].pop(0))
    output.usage = ModelUsage(input_tokens=7, output_tokens=len(output.completion.split()))
    return output


@solver
def crash_once():
    async def solve(state, _):
        if (state.sample_id, state.epoch) == ("b", 3):
            raise RuntimeError("the sandbox went away")
        return state

    return solve


@scorer(metrics=[accuracy()])
def brevity():
    async def score(state, target):
        words = len(state.output.completion.split())
        return Score(value="C" if words == 1 else "P" if words < 5 else "N", explanation=f"{words} words")

    return score


@scorer(metrics={"*": [mean()]})
def style():
    async def score(state, target):
        text = state.output.completion
        return Score(value={"polite": "yes" if text.startswith("I") else "no", "size": str(len(text) / 100)})

    return score


task = Task(
    name="sums",
    dataset=[
        Sample("What is 2 + 2?", target="4", id="a", metadata={"level": 1}),
        Sample("What is 3 * 5?", target="15", id="b", metadata={"level": 2}),
    ],
    solver=[crash_once(), generate()],
    scorer=[match(), brevity(), style()],
    epochs=3,
    fail_on_error=False,
)
with tempfile.TemporaryDirectory() as folder:
    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = eval(task, model, log_dir=folder, max_samples=1, display="none", ctl_server=False)
    (HERE / "sums.eval").write_bytes(Path(log.location).read_bytes())
    write_eval_log(log, HERE / "sums.json")
    number = value_to_float()
    truth = {}
    for sample in log.samples:
        scores = {"completion": sample.output.completion}
        for name, score in (sample.scores or {}).items():
            values = score.value if isinstance(score.value, dict) else {"": score.value}
            scores |= {f"{name}_{key}".rstrip("_"): number(value) for key, value in values.items()}
        truth[f"{sample.id}/{sample.epoch}"] = scores
    (HERE / "truth.json").write_text(json.dumps(truth, indent=1) + "\n")
