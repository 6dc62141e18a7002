"""The table of the episodes that pass the filters: what the browser lists, and the download."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis.names import readable, signal_label
from rewards.analysis.ranking import standing
from rewards.io import results
from rewards.views.breakdown.focus import Focus
from rewards.views.breakdown.tabs import known
from rewards.views.data import Payload
from rewards.views.drag import following

MOST_ROWS = 10_000


def payload(focus: Focus) -> Payload:
    """Of too many episodes, the best and the worst. The browser works out the returns and the buckets."""
    scores, run = focus.scores, focus.run
    shown = focus.filtered.positions
    if len(shown) > MOST_ROWS:
        best_first = focus.filtered.best_first(scores)
        shown = np.sort(np.r_[best_first[: MOST_ROWS // 2], best_first[-MOST_ROWS // 2 :]])
    texts = [(readable(key), run.index[shown].get_level_values(key).tolist()) for key in run.keys]
    texts += [(readable(label), _readable(run.groupings[label].iloc[shown])) for label in run.labels]
    if scores.advantages is not None and run.groups is not None:
        numbers, names = run.groups
        texts.append(("Group", [names[number] if number >= 0 else "" for number in numbers[shown].tolist()]))
    outcome = scores.outcome
    data = {
        "ranks": standing(scores)[1][shown].tolist(),
        "advantages": None if scores.advantages is None else known(scores.advantages.iloc[shown]),
    }
    bulk = {
        "count": len(focus.filtered),
        "ids": [run.ids[position] for position in shown.tolist()],
        "texts": texts,
        "steps": run.lengths[shown],
        "matrix": following.episodes(scores, shown),
        "baseline": focus.baseline.returns.to_numpy()[shown],
        "outcome": None if outcome is None else outcome.to_numpy()[shown],
        "outcomeLabel": None if outcome is None else signal_label(scores.spec, str(outcome.name)),
    }
    return data, {"table": bulk}


def _readable(values: pd.Series[Any]) -> list[str]:
    return [readable(value) for value in values.tolist()]


def csv(focus: Focus) -> bytes:
    """Every episode that passes the filters, best paid first: what `rewards score` writes, with rank and baseline."""
    scores = focus.scores
    order = focus.filtered.best_first(scores)
    rows = np.cumsum(focus.run.picked)[order] - 1  # the whole table has only the picked episodes
    table = results.as_table(scores).iloc[rows].rename(columns={"rank": "label:rank", "baseline": "label:baseline"})
    table.insert(0, "rank", standing(scores)[1][order])
    table.insert(list(table.columns).index("return") + 1, "baseline", focus.baseline.returns.to_numpy()[order])
    return b"".join(lines.encode() for lines in results.csv_lines(table))
