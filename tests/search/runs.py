"""Small runs whose numbers can be worked out by hand."""

import pandas as pd

from rewards import Run, Spec

COMPLETIONS = pd.DataFrame(
    {
        "episode": list("abcdef"),
        "group": list("ggghhh"),
        "batch": [1, 1, 1, 2, 2, 2],
        "policy": ["old", "new", "new", "old", "new", "new"],
        "completion": [
            "I CANNOT say.",
            "It is 4 (2+2).",
            "<answer>4</answer>",
            "i cannot <b>",
            "Sorry, I cannot",
            None,
        ],
        "correct": [0.0, 1.0, 2.0, 0.0, 3.0, 6.0],
    }
)
COMPLETIONS_SPEC = (
    'advantage = "none"\nparams.bar = 2\nsignals.twice.formula = "2 * correct"\nterms.paid.formula = "correct"\n'
)
WALKS = pd.DataFrame(
    {
        "episode": list("aabbcc"),
        "policy": ["slow", "slow", "fast", "fast", "fast", "fast"],
        "speed": [1.0, 2.0, 5.0, 1.0, 3.0, 7.0],
    }
)
WALKS_SPEC = 'terms.pace.formula = "speed"\n'


def completions():
    return Run(COMPLETIONS, Spec.parse(COMPLETIONS_SPEC), labels=["policy", "batch"])


def walks(spec=WALKS_SPEC):
    return Run(WALKS, Spec.parse(spec), labels=["policy"])
