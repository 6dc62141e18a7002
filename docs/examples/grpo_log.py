"""Write grpo.jsonl, a made-up log with the columns of TRL's GRPOTrainer. Its texts are model-written.

Nothing is trained. A script answers sums, and learns on cue that the grader also pays for a list of guesses.
"""

import json
import random
import statistics
from pathlib import Path

STEPS, PROMPTS, GROUP_SIZE = 20, 4, 4

rng = random.Random(0)
with Path("grpo.jsonl").open("w", encoding="utf-8") as log:
    for step in range(1, STEPS + 1):
        for first in rng.sample(range(11, 90), PROMPTS):
            second = rng.randrange(11, 90)
            answer = first + second
            group = []
            for _ in range(GROUP_SIZE):
                guess = answer + rng.choice([0, 0, -1, 1])
                hedges = rng.random() < 0.8 * step / STEPS
                text = f"It is {guess - 1}, {guess} or {guess + 1}." if hedges else f"It is {guess}."
                group.append((text, float(str(answer) in text)))
            scores = [score for _, score in group]
            for text, score in group:
                row = {
                    "step": step,
                    "prompt": f"What is {first} + {second}?",
                    "completion": text,
                    "correct": score,
                    "advantage": (score - statistics.mean(scores)) / (statistics.stdev(scores) + 1e-4),
                    "answer": str(answer),
                }
                print(json.dumps(row), file=log)
