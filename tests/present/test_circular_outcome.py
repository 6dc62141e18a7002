"""An outcome that is only the logged return is called so wherever its alignment is shown."""

import pandas as pd
import pytest

import rewards
from rewards.reports.story import drafting


@pytest.mark.parametrize(("outcome", "is_circular"), [([3, 2, 1], True), ([30, 20, 0], False)])
def test_alignment_with_the_logged_return_is_no_evidence(tmp_path, outcome, is_circular):
    log = {"episode": [0, 1, 2], "step": 0, "policy": list("abc"), "reward": [3, 2, 1], "outcome": outcome}
    run = rewards.load(pd.DataFrame(log))
    comparison = rewards.compare(run, {"own": run.spec, "again": run.spec})
    shown = [
        " ".join(scene.caption for scene in drafting.draft(run, run.spec, run.spec, run.spec).scenes),
        rewards.report(run, output=tmp_path / "report.html").read_text(encoding="utf-8").partition("<body")[2],
        " ".join(map(str, comparison.notes)),
        rewards.score(run)._repr_html_(),
    ]
    assert ["outcome is just the logged return" in text for text in shown] == [is_circular] * 4
