"""A report without texts has none of the run's, and none that its formulas quote."""

import pandas as pd
import pytest

import rewards
from rewards.reports.offline import document
from rewards.reports.story.drafting import draft
from tests.present.helpers import embedded

SPEC = """
total = 'max(sum, 0) * (prompt != "TOTAL")'
signals.said = { formula = 'extract(completion, "SIGNAL(.*)")' }
terms.right = { formula = '(said == gts) + ("FORMULA" in completion)', when = "'WH\\\\'EN' not in prompt" }
"""


@pytest.mark.parametrize("texts", [False, True])
def test_texts_and_constants_are_shown_only_if_asked_for(texts):
    completions = ["SIGNALGOLD", "COMPLETION", "FORMULA", "COMPLETION"]
    log = pd.DataFrame({"group": [0, 0, 1, 1], "prompt": "PROMPT", "completion": completions, "gts": "GOLD"})
    run = rewards.load(log.assign(reward=[1.0, 0, 1, 0]))
    spec = rewards.Spec.parse(SPEC)
    baseline = rewards.Spec.parse(SPEC.replace("FORMULA", "BASELINE"))
    page = document.html(run, spec, spec, baseline, draft(run, spec, baseline), texts=texts)
    shown = "".join(line for line in page.splitlines() if len(line) < 2000) + embedded(page)  # not the packed scripts
    for secret in ("TOTAL", "SIGNAL", "FORMULA", "BASELINE", "EN' not", "PROMPT", "COMPLETION", "GOLD"):
        assert (secret in shown) == texts, secret
    assert "said == gts" in shown
