"""What Tune and Breakdown are given to draw along training."""

import pandas as pd

from rewards import Run, score
from rewards.views import assets, mixer
from rewards.views.over_training.trend import Trend
from tests.audit.helpers import terms

# At ckpt_2, episodes of 1 and 3 steps. At ckpt_10, one of 2 steps, and one of evaluation. The last has no place.
STEPS = pd.DataFrame(
    {
        "episode": [0, 0, 1, 2, 2, 2, 3, 4],
        "policy": ["ckpt_10"] * 2 + ["ckpt_2"] * 4 + ["ckpt_10", "random"],
        "split": ["train"] * 6 + ["eval", "train"],
        "speed": [4.0, 4, 1, 1, 1, 1, 7, 100],
        "won": [0, 0, 1, 0, 0, 0, 1, 0],
    }
)
RUN = Run(STEPS, labels=["policy", "split"])
SPEC = terms('outcome = "won"', speed=2, won=10)


def payload(run, spec, **view):
    return mixer.payload(score(run, spec), score(run, spec), spec, {key: [value] for key, value in view.items()})


def test_tune_gets_exact_means_with_evaluation_apart():
    data, bulk = payload(RUN, SPEC)
    trend = bulk["trend"]
    assert [(track["split"], track["start"], track["stop"]) for track in trend["tracks"]] == [
        ("training", 0, 2),
        ("evaluation", 2, 3),
    ]
    assert (trend["at"].tolist(), trend["places"]) == ([2, 10, 10], ["ckpt_2", "ckpt_10", "ckpt_10"])
    assert (trend["matrix"] @ score(RUN, SPEC).coefficients).tolist() == [9, 16, 24]  # (12 + 6) / 2, 16, 14 + 10
    assert (trend["outcome"].tolist(), trend["length"].tolist()) == ([0.5, 0, 1], [2, 2, 1])
    assert "Left out of the lines, for want of a place: 1 episode." in data["caveats"]


def test_a_weight_changes_no_bulk_data():
    scores, moved = score(RUN, SPEC), score(RUN, SPEC.set({"speed": 5}))
    before, after = (mixer.payload(now, scores, SPEC, {})[1] for now in (scores, moved))
    assert assets.pack(before) == assets.pack(after)


def test_the_view_chooses_the_order():
    assert payload(RUN, SPEC, along="none")[1]["trend"] is None
    assert payload(RUN, SPEC, along="episode")[1]["trend"]["at"].tolist() == [1, 2, 3, 5, 4]
    assert payload(RUN, SPEC, along="gone")[0]["along"] == "policy"


def test_completions_are_measured_in_tokens_or_else_characters():
    table = pd.DataFrame({"episode": range(3), "batch": [1, 1, 2], "completion": ["a", "abc", "abcde"], "x": 1.0})
    for steps, lengths, unit in [(table, [2, 5], "characters"), (table.assign(completion_tokens=9), [9, 9], "tokens")]:
        trend = Trend.of(score(Run(steps, labels=["batch"]), terms(x=1)), None)
        assert (trend.length.tolist(), trend.length_unit) == (lengths, unit)
