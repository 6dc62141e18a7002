"""Scores as JSON and CSV."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from rewards.core.scoring import Scores

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def as_json(scores: Scores) -> dict[str, Any]:
    run = scores.run
    nothing = [None] * run.layout.count
    columns: dict[str, Any] = {
        "episode": [episode for episode, _ in run.ids],
        "agent": [agent for _, agent in run.ids],
        "steps": run.layout.lengths.tolist(),
        "finished": [None if pd.isna(it) else bool(it) for it in run.episodes["finished"]],
        "return": scores.returns.tolist(),
        "logged": nothing if scores.logged is None else scores.logged.tolist(),
        "advantage": nothing,
        "buckets": scores.buckets.to_dict("records"),
        "terms": scores.terms.to_dict("records"),
        "labels": run.episodes[list(run.labels)].to_dict("records") or [{}] * run.layout.count,
        "outcome": nothing if scores.outcome is None else [None if pd.isna(it) else it for it in scores.outcome],
    }
    episodes = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {"episodes": episodes, "notes": scores.notes}


def as_table(scores: Scores) -> pd.DataFrame:
    """One row per episode: ids, labels, return, outcome, then `bucket:NAME` and `term:NAME` columns."""
    run = scores.run
    outcome = None if scores.outcome is None else scores.outcome.rename("outcome")
    taken = {"return", "logged", "outcome"}
    labels = run.episodes[list(run.labels)].rename(columns=lambda it: f"label:{it}" if it in taken else it)
    parts: list[Any] = [labels, run.episodes[["steps", "finished"]], scores.returns, scores.logged, outcome]
    parts += [scores.buckets.add_prefix("bucket:"), scores.terms.add_prefix("term:")]
    table: pd.DataFrame = pd.concat([part for part in parts if part is not None], axis=1)
    return table.reset_index()


def as_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can run as a spreadsheet formula: such cells get a leading apostrophe."""

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
        return f"'{cell}" if risky else cell

    safe = table.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(inert))
    return str(safe.rename(columns=inert).to_csv(index=False, lineterminator="\n"))
