"""The `results.jsonl` of verifiers 0.1. It has each function's score and their weighted sum, but no weights.

A row is a rollout, and a group is one example's. Where several sets of weights give the total, or none, it is read as a
step table is. `metadata.json` gives the labels `policy` and `env`.
"""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from rewards.core.errors import RewardError, listed
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.io.building import Inferred, Log
from rewards.io.infer.exact_weights import only_exact_weights
from rewards.io.infer.spec_writer import SpecWriter
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.readers.llm.completions import parts_of_total
from rewards.io.readers.llm.json_logs import (
    ColumnNames,
    Row,
    checked,
    conversation_text,
    files_of,
    records_in,
    run_of_rows,
    within,
)
from rewards.io.tables.file_bytes import read_text
from rewards.io.tables.records import parse_json

_RESULTS, _METADATA = "results.jsonl", "metadata.json"
_LABELS = ("policy", "env", "task", "stop_condition")
_FIXED = (*_LABELS, "prompt", "completion", "error")
_NO_METRIC = re.compile(r"(example_)?id|answer|advantage|\w+_ms|is_\w+|sampling_\w+")  # in a row without `metrics`
_MONITOR = re.compile(r"num_turns|\w+_calls")  # what every environment counts, at weight 0


class VerifiersResult(BaseModel):
    model_config = ConfigDict(extra="allow")

    prompt: Any
    completion: Any
    reward: float | None
    task: Any = None
    metrics: dict[str, float | None] | None = None
    stop_condition: str | None = None
    error: Any = None


class VerifiersMetadata(BaseModel):
    env_id: str | None = None
    env: str | None = None  # as early releases call it
    model: str | None = None


def read_results(source: Source, options: Options) -> Log:
    """A row for each rollout, grouped by example."""
    is_folder = source.path.is_dir()
    _, notes = files_of(source, lambda folder: [folder / _RESULTS, folder / _METADATA])
    file = source.path / _RESULTS if is_folder else source.path
    with within(_RESULTS if is_folder else None):
        results = [checked(VerifiersResult, value, place) for place, value in records_in(file)]
    metadata = _metadata_beside(file, source)
    names = ColumnNames(_FIXED)
    scores = [names.row("score", _scores(result)) for result in results]
    groups: dict[str, int] = {}
    rows = []
    for position, (result, scored) in enumerate(zip(results, scores, strict=True)):
        row = _row(result, names) | scored | {"policy": metadata.model, "env": metadata.env_id or metadata.env}
        example = json.dumps(_example(result, str(row["prompt"])))
        rows.append({"episode": position, "group": groups.setdefault(example, len(groups))} | row)
    if len(groups) == len(rows):
        rows = [row | {"group": None} for row in rows]
    run = run_of_rows(rows, _LABELS, source, options, "verifiers")
    if "reward" not in run.columns:
        raise RewardError("no rollout in it has a reward.", code="missing-data")
    functions = [name for name in names.of_kind("score") if name in run.signals]
    return Log(run, infer=partial(_infer, functions=functions, options=options), closing_notes=notes)


def _metadata_beside(file: Path, source: Source) -> VerifiersMetadata:
    path = file.with_name(_METADATA)
    if file.name != _RESULTS or not source.may_read(path) or not path.is_file():
        return VerifiersMetadata()
    with within(_METADATA):
        return checked(VerifiersMetadata, parse_json(read_text(path))[0], "it")


def _example(result: VerifiersResult, prompt: str) -> list[Any]:
    """What the rollouts of one example share. prime-rl numbers the examples of each environment apart."""
    fields = result.model_extra or {}
    if fields.get("example_id") is not None:
        return [fields["example_id"], fields.get("env_name")]
    return [fields.get("id"), prompt]


def _scores(result: VerifiersResult) -> Row:
    """Each function's score is a field of the row. Later releases have them under `metrics` as well."""
    if result.metrics is not None:
        return dict(result.metrics)
    fields = (result.model_extra or {}).items()
    return {name: value for name, value in fields if isinstance(value, int | float) and not _NO_METRIC.fullmatch(name)}


def _row(result: VerifiersResult, names: ColumnNames) -> Row:
    scores = _scores(result)
    others = {name: value for name, value in (result.model_extra or {}).items() if name not in scores}
    others.pop("tool_defs", None)
    return {
        "prompt": conversation_text(result.prompt),
        "completion": conversation_text(result.completion),
        "reward": result.reward,
        "task": None if result.task is None else str(result.task),
        "stop_condition": result.stop_condition,
        "error": result.error.get("error") if isinstance(result.error, dict) else result.error,
        **names.row("dataset", others),
    }


def _infer(run: Run, functions: list[str], options: Options) -> Inferred:
    """The total is a weighted sum of the functions, so weights that give it are proved if no others do."""
    rule = options.get("advantage", "none") if run.groups else None
    total = np.asarray(run.numbers("reward"))
    for names in ([name for name in functions if not _MONITOR.fullmatch(name)], functions):
        columns = {name: np.asarray(run.numbers(name)) for name in names}
        if "terms" not in options and (weights := only_exact_weights(columns, total, spare=1)):
            break
    else:
        spec, notes = parts_of_total(run, functions, options)
        return Inferred(spec.with_choice("advantage", rule), notes)
    writer = SpecWriter(run.name, options, advantage=rule, outcome=options.get("outcome"))
    for name, weight in weights.items():
        writer.add(name, weight)
    notes = [Note("fitted-weights", "The log has no weights. These are the only ones that give its reward.")]
    others = [name for name in names if name not in weights]
    if silent := [name for name in others if not np.nan_to_num(columns[name]).any()]:
        notes.append(Note("not-terms", f"Zero throughout, so their weights are unknown: {listed(silent)}."))
    if unpaid := [name for name in others if name not in silent]:
        notes.append(Note("not-terms", f"Not part of the logged reward: {listed(unpaid)}."))
    return Inferred(writer.spec(), notes)
