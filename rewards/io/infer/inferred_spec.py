"""Work out the spec that a step table was paid under, as far as its columns show."""

import re
from collections.abc import Mapping
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.io.building import SILENT_TERM, Inferred
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.infer.weights import best_weights
from rewards.io.libraries import libraries, weight_arguments
from rewards.io.options import Options, number, term_columns
from rewards.io.tables.sheet import Sheet

REWARD_NAME = re.compile(r"rew|penalt|bonus|(^|[/.])r_", re.IGNORECASE)
_WEIGHT_NAME = re.compile(r"(^|[_/.])weights?($|[_/.])", re.IGNORECASE)
_TOTAL_NAME = re.compile(r"total|sum|orig|raw|env|_column$|(^|/)rew(ards?)?$", re.IGNORECASE)


class _FrozenPart(NamedTuple):
    """A part of the reward that kept its last value after its logged weight went to zero."""

    column: str
    weight_column: str
    note: Note


@np.errstate(invalid="ignore")  # a log may hold infinities
def infer_spec(
    run: Run,
    candidates: list[str],
    outcome: str | None,
    options: Options,
    *,
    timed: bool = True,
    env_id: str | None = None,
    known: Mapping[str, float] | None = None,
) -> Inferred:
    """A spec over the terms that the user chose, or else some of `candidates`, and notes on it.

    `timed` says whether the source's weights may hold a time step. `env_id` is the environment that made the log, and
    `known` the weights that it had, if the log tells.
    """
    reward = run.numbers("reward")
    chosen = chosen_terms(run, options)
    candidates = chosen or [name for name in candidates if not _is_mask(name, candidates)]
    if reward is None or not np.isfinite(reward).any():
        raise RewardError("the reward column has no values.", code="missing-data")
    columns = {name: values for name in candidates if (values := run.numbers(name)) is not None}
    if chosen:
        named = list(columns)
    else:
        columns, named = _possible_terms(columns, reward)
    _refuse_running_total(run, [columns[name] for name in named], reward)

    weight_columns = [name for name in candidates if _WEIGHT_NAME.search(name)]
    frozen = _frozen_part(run, {name: columns[name] for name in named or columns}, reward, weight_columns)
    if frozen:
        weights, notes = dict.fromkeys(named or columns, 1.0), [frozen.note]
    else:
        weights, notes = best_weights(columns, named, reward)
    if silent := [name for name in named if not np.nan_to_num(columns[name]).any()]:
        weights |= dict.fromkeys(silent, 1.0)
        notes.append(_silent_note(silent))

    trainer = None if env_id is None else {"env": env_id}
    for library in libraries():
        if library.kind and (completed := library.completed_weights(columns, weights)):
            weights = completed
            trainer = {"kind": library.kind}
    if not weights:
        copies = [name for name in candidates if name not in columns and name not in weight_columns]
        weights = {_stand_in_for_reward(copies): 1.0}

    writer = SpecWriter(run.name, options, known, outcome=outcome, trainer=trainer)
    untimed = any(name in library.untimed_terms for library in libraries() for name in weights)
    in_column_order = {name: weights[name] for name in [*run.columns, *weights] if name in weights}
    terms = _add_terms(writer, in_column_order, named, notes, timed and not untimed and "agent" not in run.keys)
    if frozen:
        writer.terms[terms[frozen.column]]["when"] = f"{writer.signal(frozen.weight_column)} != 0"
    for library in libraries():
        notes += library.notes_on(weights)
    return Inferred(writer.spec(), notes)


def objectives_spec(run: Run, candidates: list[str], outcome: str | None, options: Options) -> Inferred | None:
    """For a log with parts but no total: each at weight 1. None if none of `candidates` is named like a reward."""
    named = [name for name in candidates if REWARD_NAME.search(name) and not _is_mask(name, candidates)]
    objectives = list(takewhile(named.__contains__, (f"reward_{index}" for index in count())))
    chosen = chosen_terms(run, options)
    columns = chosen or (objectives if len(objectives) > 1 else named)
    if not columns:
        return None
    is_vector = columns == [f"reward_{index}" for index in range(len(columns))]
    writer = SpecWriter(run.name, options, outcome=outcome, trainer={"kind": "vector"} if is_vector else None)
    for column in columns:
        writer.add(column, stated_weights(options).get(leaf(column), 1.0))
    about = "There is no total to check against, so each part starts at weight 1."
    if is_vector:
        about += " The file doesn't name its objectives, so they go by position."
    notes = [Note("no-total", about)]
    if not chosen and (others := [name for name in named if name not in columns]):
        notes.append(Note("not-terms", f"The vector is the whole reward, so these are not terms: {listed(others)}."))
    return Inferred(writer.spec(), notes)


def chosen_terms(run: Run, options: Options) -> list[str]:
    """The columns that the setting `terms` names, if it was given."""
    chosen = []
    for name in term_columns(options):
        if not run.find(name) and run.store.shape_of(name) == ():
            chosen.append(name)  # an element of an array
        else:
            chosen.append(run.find(name) or str(Sheet(run.steps).column((), name)))
    return chosen


def _is_mask(name: str, columns: list[str]) -> bool:
    """Beside each info key, Gymnasium's vector environments put `_key`: whether an environment gave it."""
    key = leaf(name)
    return key.startswith("_") and name.removesuffix(key) + key[1:] in columns


def _possible_terms(columns: dict[str, Floats], reward: Floats) -> tuple[dict[str, Floats], list[str]]:
    """The columns that may be terms, the preferred ones first, and which of them are named like rewards."""
    copies = _copies_of_reward(columns, reward)
    kept = [name for name in columns if name not in copies and not _WEIGHT_NAME.search(name)]
    preferred = [name for library in libraries() for name in library.preferred_columns(kept)]
    subtotals = [name for library in libraries() for name in library.subtotals(kept)]
    named = [name for name in kept if REWARD_NAME.search(name) and name not in subtotals]
    return {name: columns[name] for name in [*preferred, *kept]}, named


def _copies_of_reward(columns: dict[str, Floats], reward: Floats) -> list[str]:
    """A second copy of the reward would hide its parts. Where every other part is zero, it is the part that pays."""
    copies = [name for name, values in columns.items() if np.allclose(values, reward, 1e-6, 0, equal_nan=True)]
    other_parts = [values for name, values in columns.items() if name not in copies and REWARD_NAME.search(name)]
    like_parts = [name for name in copies if REWARD_NAME.search(name) and not _TOTAL_NAME.search(name)]
    if not like_parts or np.nan_to_num(other_parts).any():
        return copies
    if other_parts or leaf(like_parts[0]) in weight_arguments():
        copies.remove(like_parts[0])
    return copies


def _stand_in_for_reward(copies: list[str]) -> str:
    """The only term of a log whose parts are unknown: a copy of the reward, best one named like it, or the reward."""
    return min(copies, key=lambda name: not REWARD_NAME.search(name), default="reward")


def _silent_note(columns: list[str]) -> Note:
    return Note(
        SILENT_TERM,
        f"Zero throughout, so no slider can bring it back: {listed(columns)}. "
        "If it was recorded at weight 0, record it again with another.",
    )


def _add_terms(
    writer: SpecWriter, weights: dict[str, float], named: list[str], notes: list[Note], timed: bool
) -> dict[str, str]:
    """Add a term for each column, and give its name. A column is either logged with its weight in it, or raw."""
    raw = {
        column: weight
        for column, weight in weights.items()
        if weight != 1 or not (column in named or leaf(column) in weight_arguments())
    }
    time_step = _time_step(raw, writer.options, notes, timed)
    if time_step != 1:
        writer.params["dt"] = {"value": time_step, "locked": True, "label": "Time step"}
    terms = {}
    for column, weight in weights.items():
        if column not in raw:
            terms[column] = writer.add_logged(column)
        elif time_step != 1:
            terms[column] = writer.add(column, float(f"{weight / time_step:.12g}"), factor="dt")
        else:
            terms[column] = writer.add(column, weight)
    return terms


def _time_step(raw: dict[str, float], options: Options, notes: list[Note], timed: bool) -> float:
    """The factor between the weights that the user states and those that fit the raw columns. 1 if there is none."""
    stated = stated_weights(options)
    factors = [weight / stated[leaf(column)] for column, weight in raw.items() if stated.get(leaf(column))]
    if "dt" in options:
        time_step = number(options["dt"], "dt")
    elif factors and np.allclose(factors, factors[0]):
        time_step = float(f"{factors[0]:.9g}")
    else:
        time_step = 1.0
    if time_step <= 0:
        raise RewardError(
            f"the time step would be {time_step:g}. Check the signs of the weights that you gave.", code="bad-value"
        )

    fitted = listed(f"{leaf(column)} {weight:g}" for column, weight in raw.items())
    if factors and not np.allclose(factors, time_step):
        text = f"The weights that you gave don't reproduce the log. It fits: {fitted}."
        notes.append(Note("stated-weights-differ", text))
        return 1.0
    if time_step != 1:
        text = f"The log is the weights times a time step of {time_step:g}, which exports leave out."
        notes.append(Note("time-step", text))
    elif raw and list(raw) != ["reward"]:
        text = f"The log fits these weights: {fitted}."
        if timed and "dt" not in options:
            text += " If they include a time step: --read dt=SECONDS."
        notes.append(Note("fitted-weights", text))
    return time_step


def _refuse_running_total(run: Run, parts: list[Floats], reward: Floats) -> None:
    if not parts or run.layout.first.all():
        return
    increments = np.where(run.layout.first, reward, reward - reward[run.layout.previous])
    paid = np.sum(parts, axis=0)
    if np.allclose(increments, paid) and not np.allclose(reward, paid):
        raise RewardError(
            "the reward column is a running total. It should hold each step's own reward.", code="bad-value"
        )


def _frozen_part(run: Run, parts: dict[str, Floats], reward: Floats, weight_columns: list[str]) -> _FrozenPart | None:
    """The part that the reward leaves out just where one of `weight_columns` is 0, if there is one."""
    unexplained = reward - np.sum(list(parts.values()), axis=0)
    for weight_column in weight_columns:
        is_off = run.numbers(weight_column) == 0
        if not np.any(is_off) or np.allclose(unexplained, 0):
            continue
        for column, values in parts.items():
            if np.allclose(unexplained, np.where(is_off, -values, 0)):
                row = int(np.argmax(is_off))
                text = (
                    f"{quoted(column)} is frozen from {run.place(row)} (data row {row + 1}), where its weight is 0. "
                    "It pays nothing there, and its raw value is unknown."
                )
                return _FrozenPart(column, weight_column, Note("frozen-term", text))
    return None
