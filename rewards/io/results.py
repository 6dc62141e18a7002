"""Scores as JSON, CSV and aligned text."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_any_real_numeric_dtype

from rewards.analysis.training_curves import axis_of, side_curves_as_json
from rewards.core.formula.arrays import Ints
from rewards.core.run.run import Run
from rewards.core.scoring.match.in_use import match_under
from rewards.core.scoring.scoring import Scores

BATCH = 20_000  # rows that are turned into text at once
_FORMULA_START = r"(?:[\s\v\xa0]*[=+\-@]|[\t\r])"  # to a spreadsheet
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_SCORE_COLUMNS = ("return", "logged", "advantage", "outcome")


def json_lines(scores: Scores) -> Iterator[str]:
    """The lines of one JSON document, an episode a line, so that a million of them need not be in memory."""
    fields = _json_fields(scores)
    picked = np.flatnonzero(scores.run.picked)
    count = len(picked)
    yield '{"episodes": ['
    for start in range(0, count, BATCH):
        columns = [_json_values(field, picked[start : start + BATCH]) for field in fields.values()]
        for number, row in enumerate(zip(*columns, strict=True), start + 1):
            comma = "," if number < count else ""
            yield "  " + json.dumps(dict(zip(fields, row, strict=True))) + comma
    yield f'], "rows": "{_row_kind(scores.run)}s", "match": "{match_under(scores).level}",'
    if scores.run.training or scores.run.lines:
        yield f'"axis": {json.dumps(axis_of(scores.run))}, "curves": {json.dumps(side_curves_as_json(scores))},'
    yield f'"notes": {json.dumps(scores.notes, indent=2)}}}'


def _row_kind(run: Run) -> str:
    """A completion is scored as a single step, and is a whole episode."""
    return "episode" if run.has_steps and run.one_step and "completion" in run.columns else run.row_kind


def _json_fields(scores: Scores) -> dict[str, pd.Series[Any] | pd.DataFrame | None]:
    """Each key of an episode's object, with its values for all episodes; None if the run has no such thing."""
    run = scores.run
    ids = run.index.to_frame(index=False)
    return {
        "episode": ids["episode"],
        "agent": ids.get("agent"),
        "steps": run.episodes["steps"],
        "finished": run.episodes["finished"].map(bool, na_action="ignore"),
        "return": scores.returns,
        "logged": scores.logged,
        "advantage": scores.advantages,
        "buckets": scores.buckets,
        "terms": scores.terms,
        "group": _group_names(run),
        "labels": run.episodes[list(run.labels)],
        "outcome": scores.outcome,
    }


def _json_values(field: pd.Series[Any] | pd.DataFrame | None, positions: Ints) -> list[Any]:
    """A field's plain value for the episode at each position. A table's row becomes a dict."""
    if field is None:
        return [None] * len(positions)
    if isinstance(field, pd.DataFrame):
        names = list(field.columns)
        return [dict(zip(names, row, strict=True)) for row in field.iloc[positions].to_numpy().tolist()]
    values = field.iloc[positions]
    return list(values.astype(object).where(values.notna(), None))


def as_table(scores: Scores) -> pd.DataFrame:
    """One row per picked episode: ids, labels, return, outcome, then `bucket:NAME` and `term:NAME` columns.

    A label that is named like one of the scores becomes `label:NAME`.
    """
    run = scores.run
    parts: list[Any] = [
        _group_names(run),
        run.episodes[list(run.labels)].rename(columns={name: f"label:{name}" for name in _SCORE_COLUMNS}),
        run.episodes[["steps", "finished"]],
        scores.returns,
        scores.logged,
        scores.advantages,
        None if scores.outcome is None else scores.outcome.rename("outcome"),
        scores.buckets.add_prefix("bucket:"),
        scores.terms.add_prefix("term:"),
    ]
    table: pd.DataFrame = pd.concat([part for part in parts if part is not None], axis=1)
    return table[run.picked].reset_index()


def _group_names(run: Run) -> pd.Series[str] | None:
    if run.groups is None:
        return None
    numbers, names = run.groups
    return pd.Series([names[number] if number >= 0 else None for number in numbers], run.index, name="group")


def csv_lines(table: pd.DataFrame) -> Iterator[str]:
    """`table` as pieces of CSV text, each of whole lines.

    No text in it can run as a spreadsheet formula: such cells get a leading apostrophe.

    >>> table = pd.DataFrame({"policy": ["=1+1", "a, b"], "return": [1.0, -2.5]})
    >>> print("".join(csv_lines(table)))
    policy,return
    '=1+1,1.0
    "a, b",-2.5
    <BLANKLINE>
    """
    yield ",".join(_text_cells(table.columns.to_series()).to_pylist()) + "\n"
    for start in range(0, len(table), BATCH):
        yield _csv_rows(table.iloc[start : start + BATCH])


def _csv_rows(table: pd.DataFrame) -> str:
    cells = [
        _number_cells(column) if is_any_real_numeric_dtype(column) else _text_cells(column)
        for _, column in table.items()
    ]
    lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
    return "\n".join(lines.to_pylist()) + "\n"


def _number_cells(column: pd.Series[Any]) -> pa.Array:
    """Numbers as text. A whole float gets the ".0" that Arrow leaves off."""
    texts = pa.array(column, from_pandas=True).cast(pa.string())
    if column.dtype.kind != "f":
        return texts
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
    return pc.if_else(is_whole, pc.binary_join_element_wise(texts, ".0", ""), texts)


def _text_cells(column: pd.Series[Any]) -> pa.Array:
    """Texts with an apostrophe before any that could run as a formula, and quotes where CSV needs them."""
    texts = column.astype(str)
    could_run = texts.str.match(_FORMULA_START) & ~texts.str.fullmatch(_NUMBER)
    texts = texts.mask(could_run, "'" + texts)
    needs_quotes = texts.str.contains('[",\r\n]')
    texts = texts.mask(needs_quotes, '"' + texts.str.replace('"', '""') + '"')
    return pa.array(texts, from_pandas=True).cast(pa.string())


def as_text(table: pd.DataFrame) -> str:
    """`table` for a terminal: right-aligned columns under their names, with floats to four decimals."""
    columns = []
    for name, column in table.items():
        texts = [str(name), *_terminal_cells(column)]
        width = max(map(len, texts))
        columns.append([text.rjust(width) for text in texts])
    return "\n".join(map(" ".join, zip(*columns, strict=True)))


def _terminal_cells(column: pd.Series[Any]) -> list[str]:
    """A missing value is blank, and a control character becomes a space."""
    if column.dtype == np.float64:
        return ["" if math.isnan(value) else f"{value:z.4f}" for value in column.tolist()]
    return column.astype(str).fillna("").str.replace(r"[\x00-\x1f]", " ", regex=True).tolist()
