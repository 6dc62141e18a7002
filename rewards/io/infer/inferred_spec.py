"""Work out the spec that a step table was paid under, as far as its columns show."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.core.questions import Choice, ask
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.io.building import SILENT_TERM, Inferred
from rewards.io.infer.names import (
    REWARD_NAME,
    as_in_file,
    is_never_a_term,
    is_part,
    is_quartile,
    is_setting,
    is_statistic,
    is_total,
    may_be_smoothed,
    words,
)
from rewards.io.infer.spec_writer import SpecWriter, stated_weights
from rewards.io.infer.weights import Candidates, best_weights
from rewards.io.infer.without_total import notes_on_other_costs, notes_on_positive_costs, positive_costs, summed_parts
from rewards.io.libraries import libraries, weight_arguments
from rewards.io.options import Options, number, term_columns
from rewards.io.tables.sheet import Sheet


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
    if reward is None or not np.isfinite(reward).any():
        raise RewardError("the reward column has no values.", code="missing-data")
    found = _candidates(run, candidates, options)
    columns, named = found.columns, found.named

    parts = {name: columns[name] for name in found.parts or columns}
    frozen = _frozen_part(run, parts, reward, list(filter(is_setting, candidates)))
    if frozen:
        weights, notes = dict.fromkeys(parts, 1.0), [frozen.note]
    else:
        accept_closest = options.get("fit") == "closest"
        weights, notes = best_weights(found, reward, accept_closest=accept_closest, sole_copy=run.has_steps)
    if weights and (silent := [name for name in found.parts if not _pays(columns[name])]):
        weights |= dict.fromkeys(silent, 1.0)
        notes.append(_silent_note(silent))
    if weights and not found.are_chosen:
        notes += _notes_on_left_out([name for name in candidates if name not in columns and not is_part(name)])

    totals = [name for name in weights if is_total(name) and "total" in words(name) and leaf(name) == name]
    if totals and not found.are_chosen and "reward" not in options:
        # Turned round, the same sum makes `reward` a part of that total.
        text = f"{quoted(totals[0])} is made of the reward and other columns. Is it what was paid?"
        weights, notes = (
            {},
            [ask(text, "reward", [Choice(totals[0], "yes"), Choice("reward", "no")]).note("may-be-total")],
        )

    trainer = None if env_id is None else {"env": env_id}
    for library in libraries():
        if library.kind and (completed := library.completed_weights(columns, weights)):
            weights = completed
            trainer = {"kind": library.kind}
    if not weights:
        weights = {"reward": 1.0}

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
    named = parts_without_total(candidates)
    chosen = chosen_terms(run, options)
    columns, doubts = (chosen, []) if chosen else summed_parts(run, named)
    if not columns:
        return None
    is_vector = columns == [f"reward_{index}" for index in range(len(columns))]
    writer = SpecWriter(run.name, options, outcome=outcome, trainer={"kind": "vector"} if is_vector else None)
    stated = stated_weights(options)
    costs = positive_costs(run, [column for column in columns if leaf(column) not in stated])
    for column in columns:
        writer.add(column, stated.get(leaf(column), 1.0))
    about = "There is no total to check against, so each part starts at weight 1."
    if is_vector:
        about += " The file doesn't name its objectives, so they go by position."
    notes = [Note("no-total", about), *doubts, *notes_on_positive_costs(costs)]
    if not chosen:
        known, parts = set(candidates), set(named)
        others = [name for name in candidates if name not in parts and not _is_mask(name, known)]
        notes += _notes_on_left_out(others)
        notes += [] if is_vector else notes_on_other_costs(run, columns, others)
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


def plain_parts(columns: list[str]) -> list[str]:
    """Those of `columns` that are plainly named as parts of the reward.

    Beside l_foot, r_foot is only a foot. Where most fields of a nested reward say that they are rewards, the rest
    are something else.

    >>> plain_parts(["reward/rew_a", "reward/rew_b", "reward/level", "l_foot", "r_foot", "r_goal"])
    ['reward/rew_a', 'reward/rew_b', 'r_goal']
    """
    known = set(columns)
    if not any(words(name)[-2:] == ("q", "2") for name in columns) or any(map(_is_spread, columns)):
        columns = [name for name in columns if not is_quartile(name)]
    nests = defaultdict(list)
    for name in columns:
        if is_part(name) and not _is_mask(name, known) and not (name.startswith("r_") and f"l{name[1:]}" in known):
            nests[name.removesuffix(leaf(name))].append(name)
    parts = set()
    for fields in nests.values():
        says_so = sum("rew" in leaf(name).lower() for name in fields) > len(fields) / 2
        parts |= {name for name in fields if not says_so or REWARD_NAME.search(leaf(name))}
    return [] if all(map(may_be_smoothed, parts)) else [name for name in columns if name in parts]


def parts_without_total(columns: list[str]) -> list[str]:
    """The plain parts, unless they are only penalties and bonuses beside a column that may be the total."""
    parts = plain_parts(columns)
    has_a_total = any(words(name)[-1:] == ("total",) or is_total(name) for name in columns)
    return [] if has_a_total and all(re.search("penalt|bonus", name.lower()) for name in parts) else parts


def _is_spread(name: str) -> bool:
    return is_statistic(name) and bool(REWARD_NAME.search(name))


def _is_mask(name: str, columns: Collection[str]) -> bool:
    """Beside each info key, Gymnasium's vector environments put `_key`: whether an environment gave it."""
    key = leaf(name)
    return key.startswith("_") and name.removesuffix(key) + key[1:] in columns


def _candidates(run: Run, names: list[str], options: Options) -> Candidates:
    """The columns that the user chose, or else those of `names` that may be terms."""
    if chosen := chosen_terms(run, options):
        columns = {name: values for name in chosen if (values := run.numbers(name)) is not None}
        return Candidates(columns, list(columns), list(columns), are_chosen=True)
    known = set(names)
    kept = [name for name in names if not (_is_mask(name, known) or is_setting(name) or _is_ruled_out(name, run))]
    preferred = [name for library in libraries() for name in library.preferred_columns(kept)]
    subtotals = {name for library in libraries() for name in library.subtotals(kept)}
    named = [name for name in kept if REWARD_NAME.search(name) and name not in subtotals]
    parts = [name for name in plain_parts(kept) if name not in subtotals]
    library_terms = {term for library in libraries() for term in library.terms}
    if not named and len(bare := [name for name in kept if f"reward_{name.lower()}" in library_terms]) > 1:
        parts = bare  # a library's terms, without their prefix
    stated = stated_weights(options)
    vouched_for = [*preferred, *parts, *(name for name in kept if leaf(name) in stated)]
    in_order = dict.fromkeys([*parts, *named, *preferred, *kept])
    columns = {name: values for name in in_order if (values := run.numbers(name)) is not None}
    return Candidates(columns, named, parts, vouched_for=vouched_for)


def _is_ruled_out(name: str, run: Run) -> bool:
    """On a step, a bare `length` is that of something else than the episode, such as a completion."""
    return is_never_a_term(name) and not (run.has_steps and leaf(name).lower() == "length")


def _pays(values: Floats) -> bool:
    return bool(values.any() and (np.abs(values) > 0).any())


def _notes_on_left_out(columns: list[str]) -> list[Note]:
    """On those that a reader might have expected among the terms."""
    names = [name for name in columns if REWARD_NAME.search(name) and not is_setting(name)]
    text = f"Not named as parts of the reward, and so kept as signals only: {listed(map(as_in_file, names))}."
    return [Note("not-terms", text)] if names else []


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
    logged, arguments = set(named), weight_arguments()
    raw = {
        column: weight
        for column, weight in weights.items()
        if weight != 1 or not (column in logged or leaf(column) in arguments)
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


def _frozen_part(run: Run, parts: dict[str, Floats], reward: Floats, weight_columns: list[str]) -> _FrozenPart | None:
    """The part that the reward leaves out just where one of `weight_columns` is 0, if there is one."""
    if not weight_columns or not parts:
        return None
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
