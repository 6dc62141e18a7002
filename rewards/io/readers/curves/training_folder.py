"""A trainer's or a tracker's whole folder: a line for each training run in it, or SB3's episodes with their curves."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from rewards.core.errors import RewardError, listed, located
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.run import Run
from rewards.core.scoring.match.own import is_lump
from rewards.io.building import Log, build_run
from rewards.io.combine import combine
from rewards.io.options import Options
from rewards.io.reader import Reader, Source
from rewards.io.readers.curves.files import EVENTS, format_of_curves
from rewards.io.readers.curves.folder_contents import Kind, contents, is_training_folder
from rewards.io.readers.curves.formats import mlflow_store
from rewards.io.readers.curves.formats.evaluations import evaluation_log
from rewards.io.readers.curves.formats.events import grouped_scalar, side_by_side
from rewards.io.readers.curves.formats.isaac_config import CONFIG, configured_settings
from rewards.io.readers.curves.formats.wandb_run import TABLES
from rewards.io.readers.curves.iterations import curves_log, logged_curves
from rewards.io.readers.curves.monitor import MONITOR
from rewards.io.readers.curves.series import History, Series
from rewards.io.readers.curves.table_histories import histories_in
from rewards.io.tables.formats import read_sheet

_CHECKPOINT = re.compile(r"checkpoint-\d+")
_SOURCES: dict[Kind, str] = {
    "result": "RLlib",
    "progress": "Training curves",
    "state": "A trainer's state",
    "wandb": "W&B",
    "mlflow": "MLflow",
    "events": "TensorBoard",
    "download": "TensorBoard's downloads",
    "evaluations": "SB3's evaluations",
}


class _Found(NamedTuple):
    """The curves in a folder."""

    histories: list[History]
    sources: list[str]
    notes: list[Note]  # on the files that were not read


def _read(source: Source, options: Options) -> Log:
    folder = source.path
    logs = contents(folder)
    episodes = [(kind, path) for kind, path in logs if kind in ("monitor", "evaluations")]
    others = [_shown(path, folder) for kind, path in logs if kind == "other"]
    notes = (
        [Note("files-left-out", f"Not read with the curves: {listed(others)}. Open any log apart.")] if others else []
    )
    if episodes and options.get("rows") != "iterations":
        return _episodes_log(source, episodes, logs, options, notes)

    found = _curves_in(folder, logs, options)
    if monitors := [_shown(path, folder) for kind, path in episodes if kind == "monitor"]:
        notes.append(Note("files-left-out", f"Left out, as their rows are episodes: {listed(monitors)}."))
    if "reward" not in options and not any(history.reward_names for history in found.histories):
        _refuse_for_tables(folder, logs)
    configured = _configured([path.parent for kind, path in logs if kind == "events"], notes)
    log = curves_log(found.histories, options, source.name, listed(dict.fromkeys(found.sources)), configured)
    return replace(log, closing_notes=[*found.notes, *notes])


def _shown(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _home(kind: Kind, path: Path, folder: Path) -> Path:
    """The folder of the training run that wrote a log."""
    if path.is_dir():
        return path
    in_checkpoint = kind == "state" and _CHECKPOINT.fullmatch(path.parent.name) and path.parent != folder
    return path.parent.parent if in_checkpoint else path.parent


def _curves_in(folder: Path, logs: list[tuple[Kind, Path]], options: Options) -> _Found:
    """Where a run wrote its reward in several ways, in its folder or below, only the best is read."""
    by_source: dict[tuple[Kind, Path], list[Path]] = {}
    grouped: dict[Path, str] = {}  # the curve's name, for each file of add_scalars
    writers = {path.parent for kind, path in logs if kind == "events"}
    for kind, path in logs:
        home = _home(kind, path, folder)
        if kind == "events" and (scalar := grouped_scalar(path, writers)):
            home, grouped[path] = scalar
        if kind in _SOURCES:
            by_source.setdefault((kind, home), []).append(path)
    found = _Found([], [], [])
    covered: dict[Path, Kind] = {}
    repeats, faults = [], []
    for (kind, home), paths in sorted(by_source.items(), key=lambda entry: get_args(Kind).index(entry[0][0])):
        if any(covered.get(above, kind) != kind for above in (home, *home.parents)):
            is_read_as_episodes = kind == "evaluations" and options.get("rows") != "iterations"
            repeats += [] if is_read_as_episodes else paths
            continue
        if kind in ("state", "progress"):  # each has the whole history, and the nearest or latest has the most
            best = paths[0] if paths[0].parent == home else paths[-1]
            repeats += [path for path in paths if path != best]
            paths = [best]
        histories = []
        for path in paths:
            try:
                with located(_shown(path, folder)):
                    read = _histories(kind, path, options)
                histories += [replace(_renamed(one, grouped.get(path)), file=_shown(path, folder)) for one in read]
            except RewardError as error:
                if error.code not in ("unreadable", "missing-data"):
                    raise
                faults.append(error)
        if not grouped.keys().isdisjoint(paths) and any(history.series for history in histories):
            histories = [side_by_side(histories)]
        histories = _runs_of(kind, histories, _shown(home, folder) if home != folder else folder.resolve().name)
        if kind != "mlflow" and any(history.reward_names for history in histories):
            covered[home] = kind
        found.histories.extend(histories)
        found.sources.extend([_SOURCES[kind]] if histories else [])
    if faults and not any(history.series for history in found.histories):
        raise faults[0]
    found.notes.extend(Note("files-left-out", f"Left out: {error}") for error in faults[:10])
    if repeats:
        names = listed(_shown(path, folder) for path in repeats)
        found.notes.append(Note("files-left-out", f"Not read, as other records of the same training: {names}."))
    return found


def _histories(kind: Kind, path: Path, options: Options) -> list[History]:
    if path.is_dir():
        return [mlflow_store.read_run_folder(path)]
    if known := EVENTS if kind == "events" else format_of_curves(path):
        return known.read(path, options)
    if kind not in ("progress", "state", "download"):
        raise RewardError(f"it is not a log of {_SOURCES[kind]}, or it is damaged.", code="unreadable")
    return histories_in(read_sheet(path, options), options, path.name)


def _renamed(history: History, name: str | None) -> History:
    """With its only series under `name`, if one is given."""
    tag = next(iter(history.series), None)
    if name is None or tag is None:
        return history
    return replace(history, series={name: history.series[tag]}, times={name: history.times[tag]})


def _runs_of(kind: Kind, histories: list[History], home: str) -> list[History]:
    """A folder's event files are one run, as in TensorBoard, and so are the curves that were downloaded from one."""
    if kind in ("events", "download"):
        by_run = groupby(sorted(histories, key=lambda history: history.run), key=lambda history: history.run)
        histories = [_one_after_another(list(of_run)) for _, of_run in by_run]
    if kind in ("wandb", "mlflow", "download"):  # which name their runs
        return [replace(history, run=history.run or home) for history in histories]
    return [replace(history, run=f"{home}, {history.run}" if history.run else home) for history in histories]


def _one_after_another(histories: Sequence[History]) -> History:
    pieces: dict[str, list[Series]] = {}
    start = 0
    for history in histories:
        for name, series in history.series.items():
            pieces.setdefault(name, []).append(series._replace(order=series.order + start))
        start += sum(len(series.order) for series in history.series.values())
    joined = {name: Series(*map(np.concatenate, zip(*parts, strict=True))) for name, parts in pieces.items()}
    lead = max(histories, key=lambda history: len(history.reward_names))
    return replace(lead, series=joined, notes=[note for history in histories for note in history.notes])


def _refuse_for_tables(folder: Path, logs: list[tuple[Kind, Path]]) -> None:
    """A W&B run without curves of the reward may have logged its completions or steps as tables."""
    for kind, path in logs:
        if kind == "wandb" and (path.parent / TABLES).is_dir():
            tables = _shown(path.parent / TABLES, folder)
            message = f"the run has no curve that is named as the reward, but it has tables. Open {tables} in it"
            raise RewardError(f"{message}, or name the curve: --read reward=NAME.", code="missing-data")


def _configured(homes: list[Path], notes: list[Note]) -> Options:
    """The settings that the configurations of all the runs agree in."""
    each = [configured_settings(home / CONFIG) for home in dict.fromkeys(homes)]
    agreed = {key: value for key, value in (each or [{}])[0].items() if all(value == one.get(key) for one in each)}
    if any(key.startswith("weight.") for key in agreed):
        text = f"The trainer's weights are those of {CONFIG}. A curriculum may have changed them in training."
        notes.append(Note("configured-weights", text))
    if differing := [key for key in dict.fromkeys(key for one in each for key in one) if key not in agreed]:
        notes.append(Note("recorded-weights-differ", f"The runs' {CONFIG} don't agree in: {listed(differing)}."))
    return agreed


def _episodes_log(
    source: Source,
    files: Sequence[tuple[Kind, Path]],
    logs: list[tuple[Kind, Path]],
    options: Options,
    notes: list[Note],
) -> Log:
    """Monitor's episodes and those of the evaluations, with the curves beside them."""
    folder = source.path
    runs: dict[str, Run] = {}
    for kind, path in sorted(files, key=lambda entry: entry[0] != "monitor"):
        shown = _shown(path, folder)
        if kind == "evaluations" and not all(is_lump(run.spec) for run in runs.values()):
            notes.append(Note("files-left-out", f"{shown} has no parts to re-weight, so only its curve is shown."))
            continue
        try:
            with located(shown):
                runs[shown] = build_run(_episodes_in(kind, path, options, source.name))
        except RewardError as error:
            if error.code != "missing-data":  # a Monitor that has seen no episode end
                raise
            notes.append(Note("files-left-out", f"Left out: {error}"))
    if not runs:
        return _read(source, {**options, "rows": "iterations"})
    run = combine(runs, source.name) if len(runs) > 1 else next(iter(runs.values()))
    try:
        found = _curves_in(folder, logs, {})
        run = run.replace(training=logged_curves(found.histories))
    except RewardError as error:
        notes.append(Note("files-left-out", f"The folder's curves are left out: {error}"))
    else:
        text = "The rows are episodes, and the folder's curves are drawn beside them. Open the curves alone?"
        damage = [note for history in found.histories for note in history.notes if note.code == "file-damaged"]
        notes = [ask(text, "rows", {"iterations": "curves alone"}).note("curves-beside"), *damage, *found.notes, *notes]
    return Log(run, closing_notes=notes)


def _episodes_in(kind: Kind, path: Path, options: Options, name: str) -> Log:
    if kind == "evaluations":
        return evaluation_log(path, options, name)
    table = Source({path: path.name}, name, read_sheet(path, options))
    if not MONITOR.matches(table):
        raise RewardError("it lacks the columns r, l and t of a Monitor file.", code="missing-data")
    return MONITOR.read(table, options)


TRAINING_FOLDER = Reader(
    "a training folder",
    lambda source: is_training_folder(source.path),
    _read,
    scope="folder",
    about="A log folder of TensorBoard, Stable-Baselines3, RLlib, W&B or MLflow",
)
