"""The default detector's accuracy on labelled essays: `python -m scripts.detector_figures essays.csv`.

The table has `text`, `author` (human or ai), `is_esl`, `is_rewrite` and `source_set`, as for Liang et al.'s essays.

A text counts as flagged above 0.5. The default sigmoid was fitted on the half of their sample that the manual's figures
come from. On the other half, not measured here, the reported AUROC is 0.86, with 4 of 39 ESL and 15 of 50 native essays
flagged. Length is a confound: the ESL essays (TOEFL) are about a quarter as long as the native ones (US 8th grade and
college admission).
"""

import sys
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest, mannwhitneyu

from rewards.domains.text.choices import Choices
from rewards.domains.text.reader import measure_file

run = measure_file(Path(sys.argv[1]), Choices(), {}, lambda *_: None, sys.argv[1])
essays: pd.DataFrame = run.steps.to_pandas()
rewritten = essays["is_rewrite"].astype(bool)
human = essays[essays["author"] == "human"]
drafts = essays[(essays["author"] != "human") & ~rewritten]
rewrites = essays[rewritten]
for name, others in (("AI drafts", drafts), ("GPT rewrites", rewrites)):
    area = mannwhitneyu(others["p_ai"], human["p_ai"]).statistic / (len(others) * len(human))
    print(f"AUROC, {len(others)} {name} against {len(human)} human texts: {area:.3f}")
native = human["source_set"].str.contains("Hewlett|College")
for name, texts in (("ESL", human[human["is_esl"]]), ("native", human[native]), ("AI drafts", drafts)):
    flagged = int((texts["p_ai"] > 0.5).sum())
    low, high = binomtest(flagged, len(texts)).proportion_ci(method="wilson")
    print(f"Flagged, {name}: {flagged} of {len(texts)} ({flagged / len(texts):.0%}; {low:.0%} to {high:.0%})")
