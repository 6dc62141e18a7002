"""The one way from training runs' series to a run whose rows are iterations.

An iteration's id is its place on the axis, after RUN/ if there are several runs. Steps with no reward are left out and
counted, as is a last iteration that has only some of its terms.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from rewards.core.errors import RewardError, counted, listed
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.core.run.columns import KEYS, LENGTH, UNEXPLAINED_COLUMN
from rewards.core.run.run import Run
from rewards.core.run.training import ANY_AXIS, LoggedCurve, TrainingCurves
from rewards.io.building import SILENT_TERM, Log, with_fixed_keys
from rewards.io.options import Options, each, number, term_columns
from rewards.io.readers.curves.names import PartCurve, is_evaluation
from rewards.io.readers.curves.roles import RewardCurves, Roles, check_names, no_reward, roles_in, series_named
from rewards.io.readers.curves.series import MAX_RUNS, History, attempts, by_place
from rewards.io.readers.curves.weighing import KnownRows, curves_spec, weights_of_terms
from rewards.io.tables.records import MAX_COLUMNS

MAX_CELLS = 100_000_000
_TAKEN = {*KEYS, LENGTH, UNEXPLAINED_COLUMN, "finished", "reward", "run", "file"}  # a run's own columns
_ITERATIONS = Note(
    "rows-are-iterations",
    "A row is one training iteration's mean, so there is no ranking or replay. The curves show how the same "
    "behaviour would be paid, not how training would go.",
)


class _Line(NamedTuple):
    """One training run, from its start to its end."""

    history: History
    roles: Roles


def curves_log(
    histories: Sequence[History], options: Options, name: str, source: str, configured: Options | None = None
) -> Log:
    """The log of some training runs. `source` names the format, and `configured` has settings that its files gave."""
    if options.get("rows", "iterations") != "iterations":
        raise RewardError(f"it holds curves over training, and no {options['rows']}.", code="unsupported")
    notes = [note for history in histories for note in history.notes]
    lines = _lines(list(histories), options, notes)
    shown = [line for line in lines if not line.roles.main.is_empty]
    parts = _parts_by_term(shown)
    tables = [_rows(line, parts, notes) for line in shown]
    if not sum(map(len, tables)):
        raise RewardError("its reward curves have no values yet.", code="missing-data")
    table = _stacked(shown, tables, is_labelled=len(lines) > 1)

    basis = _basis(table, shown, tables, list(parts.values()), notes)
    weights = weights_of_terms(basis, list(parts.values()), notes)
    if outcome := options.get("outcome"):
        options = {**options, "outcome": series_named(outcome, table.columns) or outcome}
    spec, spec_notes = curves_spec(basis, weights, name, options, configured or {})
    if silent := [part.term for part in weights if not table[part.column].any()]:
        text = f"Zero throughout, as a term at weight 0 is, so no slider brings it back: {listed(silent, 100)}."
        spec_notes.append(Note(SILENT_TERM, text))
    training = _training(lines, {part.term: part for part in weights})
    run = Run(
        table,
        name=name,
        labels=[label for label in ("run", "file") if label in table],
        iterations=True,
        training=training,
        origin=f"{source}: {counted(len(table), 'iteration')}" + (f" of {len(shown)} runs" if len(shown) > 1 else ""),
        notes=[_ITERATIONS, *spec_notes, *_split_notes(shown, training), *dict.fromkeys(notes)],
    )
    return Log(with_fixed_keys(run, run.columns), spec)


def logged_curves(histories: Sequence[History]) -> TrainingCurves:
    """The totals of training and of evaluation, to go beside a run of episodes."""
    lines = _lines(list(histories), {}, [])
    curves = [
        curve
        for history, roles in lines
        for split, in_evaluation in (
            (roles.main, roles.main_is_evaluation),
            (roles.other, not roles.main_is_evaluation),
        )
        if (curve := _curve(history, split, in_evaluation, {}))
    ]
    return TrainingCurves(axis=_axis(lines), curves=curves)


def _lines(histories: list[History], options: Options, notes: list[Note]) -> list[_Line]:
    """A line for each attempt at training that logged a reward."""
    if len(histories) > MAX_RUNS:
        raise RewardError(f"it has over {MAX_RUNS:,} training runs. Open fewer.", code="too-large")
    units = each(options, "unit")
    check_names([*term_columns(options), *units, *filter(None, [options.get("reward")])], histories)
    lines, left_out = [], []
    for history in _named_apart(histories):
        history = _in_units(history, units)
        roles = roles_in(history, options)
        leading = [name for split in (roles.main, roles.other) for name in _series_of(split)]
        if roles.main.is_empty and roles.other.is_empty:
            left_out += [history.run] if history.series or not history.notes else []  # or its notes say why
            continue
        pieces = attempts(_counted_if_unplaced(history, leading, notes), leading)
        if len(pieces) > 1:
            text = f"The steps of {history.run or 'the log'} start again, so it is drawn as {len(pieces)} runs."
            notes.append(Note("training-restarts", text))
        lines += [_Line(piece, _within(piece, roles)) for piece in pieces]
        notes += roles.notes
    if all(line.roles.main.is_empty for line in lines):
        if lines and "curve" in options:
            raise RewardError(f"it has no {options['curve']} curve of the reward.", code="missing-data")
        raise no_reward(max(histories, key=lambda history: len(history.series), default=History({})))
    if left_out:
        notes.append(Note("runs-left-out", f"Left out, as they log no reward: {listed(left_out)}."))
    return lines


def _named_apart(histories: list[History]) -> list[History]:
    """A lone run needs no name, and those that share one are numbered."""
    if len(histories) == 1:
        return [replace(histories[0], run="")]
    counts, seen = Counter(history.run for history in histories), Counter[str]()
    named = []
    for history in histories:
        seen[history.run] += 1
        is_shared = counts[history.run] > 1
        named.append(replace(history, run=f"{history.run} ({seen[history.run]})".strip()) if is_shared else history)
    return named


def _in_units(history: History, units: dict[str, str]) -> History:
    series = dict(history.series)
    for name, unit in units.items():
        if found := series_named(name, series):
            series[found] = series[found]._replace(values=series[found].values * number(unit, f"the unit of {name}"))
    return replace(history, series=series)


def _series_of(split: RewardCurves) -> list[str]:
    return [*filter(None, [split.total]), *(part.series for part in split.named_parts)]


def _counted_if_unplaced(history: History, leading: list[str], notes: list[Note]) -> History:
    """Values that were logged without a step all have the same one. They are then numbered in order."""
    places = history.series[leading[0]].at
    if len(places) < 2 or places.min() < places.max():
        return history
    notes.append(Note("steps-counted", "The values were logged without steps, so they are numbered in order."))
    series = {name: one._replace(at=np.arange(len(one.at), dtype=float)) for name, one in history.series.items()}
    return replace(history, series=series, axis=ANY_AXIS)


def _within(history: History, roles: Roles) -> Roles:
    """The roles, less those of series that this attempt lacks."""

    def present(split: RewardCurves) -> RewardCurves:
        total = split.total if split.total in history.series else None
        return RewardCurves(total, [part for part in split.parts if part.series in history.series])

    return roles._replace(main=present(roles.main), other=present(roles.other))


def _parts_by_term(lines: list[_Line]) -> dict[str, PartCurve]:
    """Each term's part as the first run that has it names it. Loose names count only where no run has surer ones."""
    parts = [part for line in lines for part in line.roles.main.named_parts]
    by_term: dict[str, PartCurve] = {}
    for part in parts or [part for line in lines for part in line.roles.main.parts]:
        by_term.setdefault(part.term, part)
    return by_term


def _rows(line: _Line, parts: dict[str, PartCurve], notes: list[Note]) -> pd.DataFrame:
    """A row for each place at which the line logged its named parts, or else its total. A series is a column."""
    series, main = line.history.series, line.roles.main
    where = f"{line.history.run}: " if line.history.run else ""
    leading = [part.series for part in main.named_parts] or _series_of(main)
    places = np.unique(np.concatenate([series[name].at[np.isfinite(series[name].values)] for name in leading]))
    if len(places) > 1 and any(series[name].at[-1] == places[-2] for name in leading):
        places = places[:-1]  # the log ends in the middle of an iteration
    if len(series) > MAX_COLUMNS or len(series) * len(places) > MAX_CELLS:
        size = f"{counted(len(series), 'curve')} over {counted(len(places), 'iteration')}"
        raise RewardError(f"{size} are too many to open. Export fewer.", code="too-large")

    names = {part.series: parts[part.term].column for part in main.parts if part.term in parts}
    if main.total:
        names[main.total] = "reward"
    reserved = _TAKEN | set(names.values())
    index = pd.Index(places)
    columns: dict[str, Floats] = {}
    apart = []
    beside = set(_series_of(line.roles.other))
    for name, one in series.items():
        if name not in names:  # what a later attempt logged before its first reward is not this one's
            one = one.where(one.at >= np.maximum.accumulate(one.at))
        if name in beside:
            continue
        column = names.get(name, f"{name}_column" if name in reserved else name)
        if np.array_equal(one.at, places):
            columns[column] = one.values
        elif np.isin(one.at, places).any():
            columns[column] = np.asarray(by_place(one).reindex(index), dtype=np.float64)
        elif not is_evaluation(name):
            apart.append(name)

    if apart:
        text = f"{where}Left out, as they were never logged at the same step as the reward: {listed(apart)}."
        notes.append(Note("curves-left-out", text))
    if any(len(np.unique(series[name].at)) < len(series[name].at) for name in leading):
        notes.append(Note("steps-repeat", f"{where}Where several values share a step, the row has their mean."))
    logged = np.unique(np.concatenate([series[name].at for name in _series_of(main)]))
    if unused := len(np.setdiff1d(logged, places)):
        lacking = "the reward's parts" if main.named_parts else "a finite reward"
        notes.append(Note("rows-left-out", f"{where}Left out, for want of {lacking}: {counted(unused, 'step')}."))
    return pd.DataFrame(columns, index=index)


def _stacked(lines: list[_Line], tables: list[pd.DataFrame], is_labelled: bool) -> pd.DataFrame:
    """The lines' rows, each with its id."""
    labelled = []
    for (history, _), table in zip(lines, tables, strict=True):
        places = [np.format_float_positional(place, trim="-") for place in table.index]
        keys = {"episode": [f"{history.run}/{place}" for place in places] if is_labelled else places}
        if is_labelled:
            keys["run"] = [history.run] * len(places)
        if is_labelled and history.file:
            keys["file"] = [history.file] * len(places)
        labelled.append(pd.concat([pd.DataFrame(keys, dtype=str), table.reset_index(drop=True)], axis=1))
    return pd.concat(labelled, ignore_index=True)


def _basis(
    table: pd.DataFrame, lines: list[_Line], tables: list[pd.DataFrame], parts: list[PartCurve], notes: list[Note]
) -> pd.DataFrame:
    """The rows that the spec is worked out from: all, unless the runs' totals are on different scales."""
    columns = [part.column for part in parts]
    scales = [KnownRows.of(rows, columns).fitted_scale() for rows in tables]
    found = [scale for scale in scales if scale]
    if not RewardCurves(None, parts).named_parts or not found or max(found) <= 1.2 * min(found):
        return table
    first = scales.index(found[0])
    text = f"The runs' parts relate to their totals in different ways. The spec is that of {lines[first].history.run}."
    notes.append(Note("files-paid-differently", text))
    return tables[first]


def _training(lines: list[_Line], terms: dict[str, PartCurve]) -> TrainingCurves:
    """The axis, and each line's other split. A total that was never logged with the parts is a curve apart too."""
    curves = []
    for history, roles in lines:
        curves.append(_curve(history, roles.other, not roles.main_is_evaluation, terms))
        total, parts = roles.main.total, roles.main.named_parts
        if total and parts and not np.isin(history.series[total].at, history.series[parts[0].series].at).any():
            curves.append(_curve(history, RewardCurves(total, []), roles.main_is_evaluation, {}))
    shown = [line.roles for line in lines if not line.roles.main.is_empty]
    split = _split(all(roles.main_is_evaluation for roles in shown))
    return TrainingCurves(axis=_axis(lines), split=split, curves=list(filter(None, curves)))


def _split(in_evaluation: bool) -> Literal["training", "evaluation"]:
    return "evaluation" if in_evaluation else "training"


def _axis(lines: list[_Line]) -> str:
    axes = {line.history.axis for line in lines}
    return axes.pop() if len(axes) == 1 else ANY_AXIS


def _curve(
    history: History, split: RewardCurves, in_evaluation: bool, terms: dict[str, PartCurve]
) -> LoggedCurve | None:
    names = {terms[part.term].column: part.series for part in split.parts if part.term in terms}
    if split.total:
        names["reward"] = split.total
    table = pd.DataFrame({column: by_place(history.series[name]) for column, name in names.items()}, dtype=float)
    table = table.replace([np.inf, -np.inf], np.nan).dropna(how="all").sort_index()
    if table.empty:
        return None
    columns = {column: [None if np.isnan(value) else value for value in table[column].tolist()] for column in names}
    return LoggedCurve(run=history.run, split=_split(in_evaluation), at=table.index.tolist(), columns=columns)


def _split_notes(lines: list[_Line], training: TrainingCurves) -> list[Note]:
    """Which curve the rows are of, where that is not plain."""
    evaluated = [line.history.run for line in lines if line.roles.main_is_evaluation]
    if 0 < len(evaluated) < len(lines):
        return [Note("rows-of-evaluation", f"The rows are of training, but of evaluation for: {listed(evaluated)}.")]
    main, other = _split(bool(evaluated)), _split(not evaluated)
    if any(curve.split == other for curve in training.curves):
        text = f"The rows are of {main}, and {other} is a second curve. Swap them?"
        return [ask(text, "curve", {other: f"rows of {other}"}).note("second-curve")]
    return [Note("rows-of-evaluation", "The rows are of evaluation.")] if evaluated else []
