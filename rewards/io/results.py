"""Scores as JSON and CSV."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from rewards.core.run import Run
from rewards.core.scoring import Scores

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def as_json(scores: Scores) -> dict[str, Any]:
    run = scores.run

    def known(values: pd.Series[Any] | None) -> list[Any]:
        return [None] * run.layout.count if values is None else [None if pd.isna(it) else it for it in values]

    columns: dict[str, Any] = {
        "episode": [episode for episode, _ in run.ids],
        "agent": [agent for _, agent in run.ids],
        "steps": run.lengths.tolist(),
        "finished": [None if pd.isna(it) else bool(it) for it in run.episodes["finished"]],
        "return": scores.returns.tolist(),
        "logged": known(scores.logged),
        "advantage": known(scores.advantages),
        "buckets": scores.buckets.to_dict("records"),
        "terms": scores.terms.to_dict("records"),
        "group": known(_groups(run)),
        "labels": run.episodes[list(run.labels)].to_dict("records") or [{}] * run.layout.count,
        "outcome": known(scores.outcome),
    }
    episodes = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {"episodes": episodes, "notes": scores.notes}


def as_table(scores: Scores) -> pd.DataFrame:
    """One row per episode: ids, labels, return, outcome, then `bucket:NAME` and `term:NAME` columns."""
    run = scores.run
    outcome = None if scores.outcome is None else scores.outcome.rename("outcome")
    taken = {"return", "logged", "advantage", "outcome"}
    labels = run.episodes[list(run.labels)].rename(columns=lambda it: f"label:{it}" if it in taken else it)
    parts: list[Any] = [
        _groups(run),
        labels,
        run.episodes[["steps", "finished"]],
        scores.returns,
        scores.logged,
        scores.advantages,
        outcome,
    ]
    parts += [scores.buckets.add_prefix("bucket:"), scores.terms.add_prefix("term:")]
    table: pd.DataFrame = pd.concat([part for part in parts if part is not None], axis=1)
    return table.reset_index()


def _groups(run: Run) -> pd.Series[str] | None:
    if run.groups is None:
        return None
    return pd.Series([run.groups[1][it] if it >= 0 else None for it in run.groups[0]], run.index, name="group")


def as_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can run as a spreadsheet formula: such cells get a leading apostrophe."""

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
        return f"'{cell}" if risky else cell

    safe = table.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(inert))
    return str(safe.rename(columns=inert).to_csv(index=False, lineterminator="\n"))
