"""The files of curves that are not tables, and how to tell each. A folder of them is read in `training_folder`."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rewards.core.errors import RewardError
from rewards.io.building import Log
from rewards.io.options import Options
from rewards.io.reader import Reader, Source
from rewards.io.readers.curves.formats import evaluations, events, mlflow_store, records, wandb_run
from rewards.io.readers.curves.iterations import curves_log
from rewards.io.readers.curves.series import History
from rewards.io.readers.curves.table_histories import downloaded_history
from rewards.io.tables.file_bytes import read_text

_DOWNLOAD = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*\[\s*([12]\d{9}\.\d+|1\.\d+[eE]\+?0?9)\s*,[^,\]]+,[^,\]]+(\]|$)")


class CurveFile(NamedTuple):
    """One format: its name, whether a file with some first bytes is of it, and the training runs in such a file."""

    name: str
    matches: Callable[[Path, bytes], bool]
    read: Callable[[Path, Options], list[History]]


def _read_download(path: Path, _: Options) -> list[History]:
    """TensorBoard's JSON for one curve: a wall time, a step and a value for each point."""
    try:
        _, places, values = np.array(json.loads(read_text(path)), dtype=float).T
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise RewardError(
            f"it should list a time, a step and a value for each point ({error}).", code="unreadable"
        ) from None
    return [downloaded_history(places, values, path.name)]


EVENTS = CurveFile(
    "TensorBoard", lambda path, start: events.is_events(start, path.name), lambda path, _: [events.read_events(path)]
)
WANDB = CurveFile(
    "W&B",
    lambda _, start: start.startswith(wandb_run.SIGNATURE),
    lambda path, options: [wandb_run.read_wandb(path, options)],
)
MLFLOW = CurveFile("MLflow", mlflow_store.is_database, lambda path, _: mlflow_store.read_database(path))
METRIC = CurveFile(
    "MLflow", lambda _, start: mlflow_store.is_metric_file(start), lambda path, _: [mlflow_store.read_metric_file(path)]
)
RLLIB = CurveFile("RLlib", records.is_rllib_result, lambda path, options: [records.read_rllib_result(path, options)])
EVALUATIONS = CurveFile(
    "SB3's evaluations", evaluations.is_evaluations, lambda path, _: [evaluations.evaluation_history(path)]
)
DOWNLOAD = CurveFile("TensorBoard's download", lambda _, start: bool(_DOWNLOAD.match(start)), _read_download)


def format_of_curves(path: Path) -> CurveFile | None:
    """The format of a file, if it is one of these."""
    with path.open("rb") as file:
        start = file.read(128)
    formats = (EVENTS, WANDB, MLFLOW, METRIC, RLLIB, EVALUATIONS, DOWNLOAD)
    return next((known for known in formats if known.matches(path, start)), None)


def _read(source: Source, options: Options) -> Log:
    known = format_of_curves(source.path)
    assert known is not None
    if known is EVALUATIONS and options.get("rows") != "iterations":
        return evaluations.evaluation_log(source.path, options, source.name)
    return curves_log(known.read(source.path, options), options, source.name, known.name)


CURVE_FILE = Reader(
    "a file of training curves",
    lambda source: format_of_curves(source.path) is not None,
    _read,
    scope="file",
    about="An event file (extra `tensorboard`), a `.wandb` file or `mlflow.db`",
)
