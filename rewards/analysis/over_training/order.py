"""Each episode's place along training, its split, and which of several training runs it is of.

Names of policies, seeds and workers are no order. An episode without a place, such as `random` among checkpoints, is
left out and counted. Hunt's probes have no place, and no say in what the order is.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from rewards.analysis.names import readable
from rewards.analysis.over_training import place_names
from rewards.analysis.training_curves import axis_of, places_of
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.run.columns import as_numbers
from rewards.core.run.pooling import PooledRun, unpooled
from rewards.core.run.probes import has_probes, probe_flags, without_probes
from rewards.core.run.run import CHART_STEPS, Run

NO_ORDER = "none"
AS_RECORDED = "episode"
MOST_LINES = 24  # more training runs than this are taken together
MOST_NAMES = 5000  # a label with more values is an order only if they are plain numbers
_ITERATIONS, _MONITOR_STEPS = "iteration", "episode_length"
_MONITOR_CLOCK = "wall_clock_seconds"
_SPLIT_LABELS = ("split", "phase", "mode", "file")
_RUN_LABELS = ("run", "run_id", "run_name", "experiment", "variant", "algorithm", "algo", "method", "policy", "file")
_EVALUATION_FLAGS = ("eval", "is_eval", "evaluation")


@dataclass(frozen=True, eq=False)
class TrainingOrder:
    """One way to line a run's episodes up. Each array has an entry for each of them."""

    key: str  # by which it is chosen: mostly a column's name
    title: str  # of its axis
    at: Floats  # NaN for an episode that has no place
    evaluated: Flags
    line: Ints  # an index into `lines`
    lines: list[str]  # the training runs' names. A lone one is ""
    names: Mapping[float, str] = field(default_factory=dict)  # of the places that a label names, such as "ckpt_8k"
    is_ordinal: bool = False  # the places only count the names off

    def place(self, at: float) -> str:
        """A place for a sentence: 'ckpt_8k', or 'training step 8,000'."""
        return self.names.get(at) or f"{self.title.lower().removesuffix('s')} {at:,.10g}"


def training_order(run: Run, key: str | None = None) -> TrainingOrder | None:
    """The run along `key`, one of `order_choices`. By default along training; None if the run doesn't tell that.

    >>> steps = pd.DataFrame({"episode": list("abc"), "policy": ["ckpt_32k", "ckpt_8k", "random"]})
    >>> training_order(Run(steps, labels=["policy"])).at.tolist()
    [32000.0, 8000.0, nan]
    """
    if key == NO_ORDER:
        return None
    chosen = key if key and key in order_choices(run) else None

    def find() -> TrainingOrder | None:
        if has_probes(run):
            return _among_probes(run, chosen)
        return _along(run, chosen) if chosen else _evident_order(run)

    return run.cached(("training order", chosen), find, lambda order: 3 * order.at.nbytes if order else 0)


def order_choices(run: Run) -> dict[str, str]:
    """What the run can be lined up by, with a title for each. Any label will do, since the user vouches for it."""

    def find() -> dict[str, str]:
        if has_probes(run):
            recorded = without_probes(run)
            return order_choices(recorded) if recorded else {}
        if run.lines:
            return {_ITERATIONS: axis_of(run)}
        choices = {_MONITOR_STEPS: "Environment steps"} if _is_monitored(run) else {}
        choices |= {name: readable(name) for name in _counters(run)}
        choices |= {name: readable(name) for name in run.labels if 1 < run.groupings[name].nunique() <= MOST_NAMES}
        return choices | ({AS_RECORDED: "Episode, as recorded"} if run.layout.count > 1 else {})

    return run.cached("order choices", find, lambda _: 0)


def _among_probes(run: Run, key: str | None) -> TrainingOrder | None:
    """The order of the real completions alone, at their positions in `run`."""
    recorded = without_probes(run)
    if recorded is None or (order := training_order(recorded, key)) is None:
        return None
    is_real = ~probe_flags(run)
    at, evaluated, line = np.full(len(is_real), np.nan), np.zeros_like(is_real), np.zeros(len(is_real), dtype=np.intp)
    at[is_real], evaluated[is_real], line[is_real] = order.at, order.evaluated, order.line
    return replace(order, at=at, evaluated=evaluated, line=line)


def _evident_order(run: Run) -> TrainingOrder | None:
    """The first order that the log's format, a column's name or a label's values prove to be that of training."""
    if run.lines:
        return _along(run, _ITERATIONS)
    keys = [_MONITOR_STEPS] if _is_monitored(run) else []
    keys += [name for name in _counters(run) if not _repeats_a_prompt(run, name)]
    labels = [name for name in run.labels if name in order_choices(run)]
    if "batch" in labels and "completion" in run.columns:
        keys.append("batch")
    for name in labels:
        if place_names.training_places(run.groupings[name].unique().tolist(), are_files=name == "file"):
            keys.append(name)
    orders = (_along(run, key) for key in keys)
    return next((order for order in orders if not order.is_ordinal and _varies(order.at)), None)


def _along(run: Run, key: str) -> TrainingOrder:
    evaluated = _evaluated(run)
    if run.lines:
        line = np.zeros(run.layout.count, dtype=np.intp)
        for index, rows in enumerate(run.lines.values()):
            line[rows] = index
        return TrainingOrder(key, axis_of(run), places_of(run), evaluated, line, list(run.lines))
    counter = place_names.counter_named(key)
    title = counter[1] if counter else readable(key)
    if key == AS_RECORDED:
        episodes = run.index.get_level_values("episode")
        at: Floats = np.asarray(pd.factorize(episodes)[0] + 1, dtype=np.float64)
        return TrainingOrder(key, "Episode", at, evaluated, np.zeros(len(at), dtype=np.intp), [""])
    if key == _MONITOR_STEPS:
        title, at = "Environment steps", _monitored_steps(run, evaluated)
    elif key == "batch" and "completion" in run.columns and _varies(steps := _batch_steps(run)):
        title, at = "Training step", steps
    elif key not in run.labels:
        at = _last_values(run, key)
    else:
        values = run.groupings[key]
        at = _numbers_in(values)
        if not _varies(at) or values[np.isnan(at)].str.contains(r"\d").any():  # as among "0", "500" and "8k"
            return _along_names(run, key, title, evaluated)
    if key == "timestep":
        title = "Environment steps"
    at = np.where(np.isfinite(at), at, np.nan)
    return TrainingOrder(key, title, at, evaluated, *_lines(run, key, at))


def _along_names(run: Run, label: str, title: str, evaluated: Flags) -> TrainingOrder:
    """By the numbers in a label's values, or failing that in their natural order, or as they first appear."""
    values = run.groupings[label]
    names = [name for name in values.unique().tolist() if name != "(none)"]
    places = place_names.training_places(names, are_files=label == "file")
    if places and not place_names.counter_named(label):
        title = "Checkpoint"
    places = places or place_names.numbered_places(names)
    if not places:
        counted_off = {name: float(index) for index, name in enumerate(names, 1)}
        at: Floats = np.asarray(values.map(counted_off), dtype=np.float64)
        named = {place: name for name, place in counted_off.items()}
        return TrainingOrder(label, title, at, evaluated, *_lines(run, label, at), named, is_ordinal=True)
    at = np.asarray(values.map({name: place.at for name, place in places.items()}), dtype=np.float64)
    stems = values.map({name: place_names.training_run_in(place.stem) for name, place in places.items()})
    named = {place.at: name for name, place in places.items()}
    is_one_name_each = len(named) == len(places)
    return TrainingOrder(label, title, at, evaluated, *_lines(run, label, at, stems), named if is_one_name_each else {})


def _counters(run: Run) -> list[str]:
    """The columns that are named as counts of training and differ between episodes, the likeliest first."""
    ranks = {name: found[0] for name in (*run.labels, *run.signals) if (found := place_names.counter_named(name))}
    ranks |= {name: len(run.columns) for name in ("timestep", "timesteps") if name in run.labels}
    return [name for name in sorted(ranks, key=ranks.__getitem__) if _differs_at_starts(run, name)]


def _differs_at_starts(run: Run, column: str) -> bool:
    """False for a count of an episode's own steps, which starts afresh in each."""
    if column in run.labels:
        return run.groupings[column].nunique() > 1
    sample = unpooled(run) if run.in_memory else unpooled(run).sample(CHART_STEPS)
    return _varies(np.asarray(sample.numbers(column))[sample.layout.first_rows])


def _repeats_a_prompt(run: Run, column: str) -> bool:
    """Inspect's epochs are tries at one prompt, and so may generations be. Nothing is learned between them."""
    if column.lower() not in ("epoch", "generation") or run.groups is None:
        return False
    values = run.groupings[column] if column in run.labels else pd.Series(_last_values(run, column))
    return bool(values.groupby(run.groups[0]).nunique().max() > 1)


def _last_values(run: Run, column: str) -> Floats:
    values = as_numbers(run.store.ends([column])[0], column)
    if isinstance(run, PooledRun):
        return np.asarray(pd.Series(values).groupby(run.pool_of).max(), dtype=np.float64)
    return values


def _batch_steps(run: Run) -> Floats:
    """The trainer's step in a batch's name, such as '3', 'run.parquet/3' or '4 eval 1'."""
    codes, names = pd.factorize(run.groupings["batch"])
    return _numbers_in(pd.Series(names).str.extract(r"(?:^|/)(\d+)(?: eval \d+)?$")[0])[codes]


def _numbers_in(values: pd.Series[str]) -> Floats:
    """NaN for a text that is no number. Each different text is read once, as a large run repeats them often."""
    codes, texts = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(pd.to_numeric(pd.Series(texts), errors="coerce"), dtype=np.float64)[codes]


def _is_monitored(run: Run) -> bool:
    return run.row_kind == "episode" and _MONITOR_CLOCK in run.columns and not _has_checkpoint_files(run)


def _has_checkpoint_files(run: Run) -> bool:
    files = run.groupings["file"].unique().tolist() if "file" in run.labels else []
    return bool(place_names.training_places(files))


def _monitored_steps(run: Run, evaluated: Flags) -> Floats:
    """The steps that Stable-Baselines3 had taken as each episode ended. Its workers step together.

    An evaluation has the place that `evaluations.npz` gives it. A Monitor of evaluations tells none.
    """
    files = run.groupings["file"].to_numpy() if "file" in run.labels else np.full(run.layout.count, "")
    table = pd.DataFrame({"file": files, "length": run.lengths})[~evaluated]
    workers = pd.Series({name: re.sub(r"\d+(?=\.monitor)", "", name) for name in table["file"].unique()}, dtype=str)
    side_by_side = workers.map(workers.value_counts())
    steps = table.groupby("file")["length"].cumsum() * table["file"].map(side_by_side)
    at = steps.reindex(range(len(files))).to_numpy(dtype=float)
    if "timestep" not in run.labels:
        return at
    return np.where(evaluated, _numbers_in(run.groupings["timestep"]), at)


def _evaluated(run: Run) -> Flags:
    if run.lines:
        return np.full(run.layout.count, run.training is not None and run.training.split == "evaluation")
    evaluated = np.zeros(run.layout.count, dtype=bool)
    for label in set(_SPLIT_LABELS) & set(run.labels):
        values = run.groupings[label]
        evaluated |= values.isin(list(filter(place_names.names_evaluation, values.unique()))).to_numpy()
    for flag in _EVALUATION_FLAGS:
        if flag in run.labels:
            evaluated |= run.groupings[flag].str.lower().isin(["true", "1"]).to_numpy()
        elif flag in run.signals:
            evaluated |= _last_values(run, flag) == 1
    if run.training and "timestep" in run.labels:  # SB3's evaluations.npz
        evaluated |= (run.groupings["timestep"] != "(none)").to_numpy()
    return evaluated


def _lines(run: Run, key: str, at: Floats, stems: pd.Series[str] | None = None) -> tuple[Ints, list[str]]:
    """Separate trainings: the values of a label that each pass through several places.

    Files and numbered policies that follow each other are parts of one training.
    """
    candidates = [] if stems is None else [(stems, True)]
    for label in _RUN_LABELS:
        if label != key and label in run.labels and (values := run.groupings[label]).nunique() <= MOST_NAMES:
            names = values.unique().tolist()
            if label == "file":
                candidates.append((values.map({name: place_names.training_run_in(name) for name in names}), True))
            else:
                candidates.append((values, bool(place_names.numbered_places(names))))
    for values, may_be_parts in candidates:
        codes, found = pd.factorize(values.fillna(""))
        if 1 < len(found) <= MOST_LINES:
            spans = pd.Series(at).groupby(codes).agg(["min", "max"]).sort_values("min")
            starts, ends = spans[spans["min"] < spans["max"]].to_numpy().T
            overlap = (starts[1:] < np.maximum.accumulate(ends)[:-1]).any()
            if overlap or (len(starts) > 1 and not may_be_parts):
                return codes.astype(np.intp), [str(name) or "(other)" for name in found]
    return np.zeros(len(at), dtype=np.intp), [""]


def _varies(at: Floats) -> bool:
    known = at[np.isfinite(at)]
    return bool(known.size and known.min() < known.max())
