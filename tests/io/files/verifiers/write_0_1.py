"""Writes `results/` with the rubric and the writer of verifiers 0.1.11. The texts are model-written.

The weights are 1 for correct_answer, 0.2 for tagged and 0 for n_words. `results.truth.json` has the advantages.
"""

import asyncio
import json
from pathlib import Path

import verifiers as vf
from verifiers.utils.save_utils import GenerateOutputsBuilder, save_metadata, save_outputs, state_to_output

HERE = Path(__file__).parent
EXAMPLES = [
    ("What is 2 + 2?", "4", ["<a>4</a>", "It is 4", "<a>5</a> I think", "No idea at all"]),
    ("What is 3 * 5?", "15", ["15", "<a>8</a>", "So <a>15</a>", "<a>15</a> or so"]),
    ("What is 0 + 07?", "007", ["007", "7", "<a>7</a>", "Bond"]),
]


def correct_answer(completion, answer):
    return float(answer in completion[-1]["content"])


def tagged(completion):
    return float("<a>" in completion[-1]["content"])


def n_words(completion):
    return float(len(completion[-1]["content"].split()))


rubric = vf.Rubric([correct_answer, tagged, n_words], [1, 0.2, 0])
states = []
for example_id, (question, answer, replies) in enumerate(EXAMPLES):
    prompt = [{"role": "system", "content": "Answer in tags."}, {"role": "user", "content": question}]
    group = [
        vf.State(
            input={"prompt": prompt, "answer": answer, "task": "sums", "example_id": example_id},
            completion=[{"role": "assistant", "content": reply}],
            trajectory=[],
            timing={"total_ms": 0.0},
            is_completed=True,
        )
        for reply in replies
    ]
    asyncio.run(rubric.score_group(group))
    states += group

folder = HERE / "results"
builder = GenerateOutputsBuilder("sums", {}, "mock", None, 3, 4, [], {}, folder)
builder.add_outputs([state_to_output(state) for state in states])
save_outputs(builder.outputs, folder)
save_metadata(builder.build_metadata(), folder)
(HERE / "results.truth.json").write_text(json.dumps([state["advantage"] for state in states]) + "\n")
