"""Scores as JSON and CSV."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_any_real_numeric_dtype

from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores

BATCH = 20_000
_FORMULA = r"(?:[\s\v\xa0]*[=+\-@]|[\t\r])"
_NUMBER = r"[-+]?\d+(?:\.\d+)?"


def json_lines(scores: Scores) -> Iterator[str]:
    """One JSON document, an episode a line, so that a million of them need not be in memory."""
    run, count = scores.run, scores.run.layout.count
    ids = run.index.to_frame(index=False)
    plain = {
        "episode": ids["episode"],
        "agent": ids.get("agent"),
        "steps": run.episodes["steps"],
        "finished": run.episodes["finished"].map(bool, na_action="ignore"),
        "return": scores.returns,
        "logged": scores.logged,
        "advantage": scores.advantages,
        "buckets": scores.buckets,
        "terms": scores.terms,
        "group": _groups(run),
        "labels": run.episodes[list(run.labels)],
        "outcome": scores.outcome,
    }
    yield '{"episodes": ['
    for start in range(0, count, BATCH):
        size = min(BATCH, count - start)
        columns = [[None] * size if it is None else _cells(it.iloc[start : start + size]) for it in plain.values()]
        for at, row in enumerate(zip(*columns, strict=True), start + 1):
            yield "  " + json.dumps(dict(zip(plain, row, strict=True))) + "," * (at < count)
    yield f'], "notes": {json.dumps(scores.notes, indent=2)}}}'


def _cells(values: pd.Series[Any] | pd.DataFrame) -> list[Any]:
    if isinstance(values, pd.DataFrame):
        names = list(values.columns)
        return [dict(zip(names, row, strict=True)) for row in values.to_numpy().tolist()]
    return list(values.astype(object).where(values.notna(), None))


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


def csv_lines(table: pd.DataFrame) -> Iterator[str]:
    """CSV in which no text can run as a spreadsheet formula: such cells get a leading apostrophe."""
    yield ",".join(_inert(table.columns.to_series()).to_pylist()) + "\n"
    for start in range(0, len(table), BATCH):
        yield _csv_rows(table.iloc[start : start + BATCH])


def _csv_rows(table: pd.DataFrame) -> str:
    cells = [_digits(column) if is_any_real_numeric_dtype(column) else _inert(column) for _, column in table.items()]
    return "\n".join(pc.binary_join_element_wise(*cells, ",", null_handling="replace").to_pylist()) + "\n"


def _digits(column: pd.Series[Any]) -> pa.Array:
    texts = pa.array(column, from_pandas=True).cast(pa.string())
    if column.dtype.kind != "f":
        return texts
    return pc.if_else(
        pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-")), pc.binary_join_element_wise(texts, ".0", ""), texts
    )


def _inert(column: pd.Series[Any]) -> pa.Array:
    texts = column.astype(str)
    risky = texts.str.match(_FORMULA) & ~texts.str.fullmatch(_NUMBER)
    texts = texts.mask(risky, "'" + texts)
    texts = texts.mask(texts.str.contains('[",\r\n]'), '"' + texts.str.replace('"', '""') + '"')
    return pa.array(texts, from_pandas=True).cast(pa.string())


def as_text(table: pd.DataFrame) -> str:
    """Columns to read, with four decimals."""
    columns = []
    for name, column in table.items():
        if column.dtype == np.float64:
            texts = ["" if it != it else f"{it:z.4f}" for it in column.tolist()]
        else:
            texts = column.astype(str).fillna("").str.replace(r"[\x00-\x1f]", " ", regex=True).tolist()
        width = max(map(len, texts := [str(name), *texts]))
        columns.append([text.rjust(width) for text in texts])
    return "\n".join(map(" ".join, zip(*columns, strict=True)))
