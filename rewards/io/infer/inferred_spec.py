"""Work out the spec that a step table was paid under, as far as its columns show."""

import re
from itertools import count, takewhile
from typing import Any

import numpy as np

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.infer.regression import LinearFit, Regression
from rewards.io.infer.spec_writer import ENDINGS_NOTE, MUJOCO, SpecWriter, stated_weights
from rewards.io.options import Options, number, term_columns
from rewards.io.tables.sheet import Sheet

REWARD_NAME = re.compile(r"rew|penalt|bonus|(^|[/.])r_", re.IGNORECASE)
_WEIGHT_NAME = re.compile(r"(^|[_/.])weights?($|[_/.])", re.IGNORECASE)
_TOTAL_NAME = re.compile(r"total|sum|orig|raw|env|_column$|(^|/)rew(ards?)?$", re.IGNORECASE)
SILENT = "Zero throughout"
SPREAD = ("min_dists", "collisions")  # PettingZoo's simple_spread, whose two weights are tied


@np.errstate(invalid="ignore")  # a log may hold infinities
def infer_spec(
    run: Run, candidates: list[str], outcome: str | None, options: Options, *, timed: bool = True, **more: Any
) -> tuple[Spec, list[str]]:
    """A spec over the terms that the user chose, or else some of `candidates`, and notes on it.

    `timed` says whether the source's weights may hold a time step.
    """
    reward, chosen = run.numbers("reward"), chosen_terms(run, options)
    candidates = chosen or [name for name in candidates if not _is_mask(name, candidates)]
    if reward is None or not np.isfinite(reward).any():
        raise RewardError("the reward column has no values.")
    columns = {name: values for name in candidates if (values := run.numbers(name)) is not None}
    if not chosen:
        columns = {name: it for name, it in _without_copies(columns, reward).items() if not _WEIGHT_NAME.search(name)}
    named = [name for name in columns if chosen or REWARD_NAME.search(name)]
    if not chosen and set(SPREAD) <= columns.keys():
        # Its benchmark_rew is a subtotal, which passes for a term in a log without collisions.
        named = [name for name in named if name.lower() != "benchmark_rew"]
        columns = {name: columns[name] for name in [*SPREAD, *columns]}
    _refuse_running_total(run, [columns[name] for name in named], reward)
    stale = _stale(run, columns, named or list(columns), reward, [it for it in candidates if _WEIGHT_NAME.search(it)])
    if stale:
        weights, notes = dict.fromkeys(named or columns, 1.0), [stale[2]]
    else:
        weights, notes = _weights({name: columns[name] for name in [*named, *columns]}, named, reward)
    silent = [name for name in named if not np.nan_to_num(columns[name]).any()]
    if silent:
        notes.append(
            f"{SILENT}, so no slider can bring it back: {listed(silent)}. "
            "If it was recorded at weight 0, record it again with another."
        )
    weights |= dict.fromkeys(silent, 1.0)
    if set(SPREAD) <= columns.keys() and SPREAD[0] in weights:
        weights.setdefault(SPREAD[1], -1 - weights[SPREAD[0]])
        more["trainer"] = {"kind": "simple_spread"}
    if not weights:
        copies = [name for name in candidates if name not in columns and not _WEIGHT_NAME.search(name)]
        copies.sort(key=lambda name: not REWARD_NAME.search(name))
        weights = {copies[0] if copies else "reward": 1.0}
    writer = SpecWriter(run.name, options, outcome=outcome, **more)
    timed = timed and "agent" not in run.keys and not set(SPREAD) & weights.keys()
    names = _add_terms(writer, {name: weights[name] for name in run.columns if name in weights}, named, notes, timed)
    if stale:
        writer.terms[names[stale[0]]]["when"] = f"{writer.signal(stale[1])} != 0"
    notes += [ENDINGS_NOTE] * any(leaf(name) == "reward_survive" for name in weights)
    return writer.spec(), notes


def objectives_spec(run: Run, outcome: str | None, options: Options) -> tuple[Spec, list[str]] | None:
    """For a log with parts but no total: each at weight 1. None if no column is named like a reward."""
    named = [name for name in run.signals if REWARD_NAME.search(name) and not _is_mask(name, run.signals)]
    objectives = list(takewhile(named.__contains__, (f"reward_{at}" for at in count())))
    chosen = chosen_terms(run, options)
    columns = chosen or (objectives if len(objectives) > 1 else named)
    if not columns:
        return None
    vector = columns == [f"reward_{at}" for at in range(len(columns))]
    writer = SpecWriter(run.name, options, outcome=outcome, trainer={"kind": "vector"} if vector else None)
    for column in columns:
        writer.add(column, stated_weights(options).get(leaf(column), 1.0))
    unnamed = " The file doesn't name its objectives, so they go by position." * vector
    notes = [f"There is no total to check against, so each part starts at weight 1.{unnamed}"]
    if not chosen and (others := [name for name in named if name not in columns]):
        notes.append(f"The vector is the whole reward, so these are not terms: {listed(others)}.")
    return writer.spec(), notes


def chosen_terms(run: Run, options: Options) -> list[str]:
    """The columns that the setting `terms` names, if it was given."""
    return [run.find(name) or str(Sheet(run.steps).column((), name)) for name in term_columns(options)]


def _is_mask(name: str, columns: list[str]) -> bool:
    """Beside each info key, Gymnasium's vector environments put `_key`: whether an environment gave it."""
    last = leaf(name)
    return last.startswith("_") and name.removesuffix(last) + last[1:] in columns


def _add_terms(
    writer: SpecWriter, weights: dict[str, float], named: list[str], notes: list[str], timed: bool
) -> dict[str, str]:
    """Gives each column's term. Raw columns whose weights the user states may share a factor: the time step."""
    stated = stated_weights(writer.options)
    logged = [name for name, weight in weights.items() if weight == 1 and (name in named or leaf(name) in MUJOCO)]
    raw = {name: weight for name, weight in weights.items() if name not in logged}
    factors = [weight / stated[leaf(name)] for name, weight in raw.items() if stated.get(leaf(name))]
    step = number(writer.options["dt"], "dt") if "dt" in writer.options else 1.0
    if factors and np.allclose(factors, factors[0]) and "dt" not in writer.options:
        step = float(f"{factors[0]:.9g}")
    if step <= 0:
        raise RewardError(f"the time step would be {step:g}. Check the signs of the weights that you gave.")
    fitted = listed(f"{leaf(name)} {weight:g}" for name, weight in raw.items())
    if factors and not np.allclose(factors, step):
        notes.append(f"The weights that you gave don't reproduce the log. It fits: {fitted}.")
    elif step != 1:
        writer.params["dt"] = {"value": step, "locked": True, "label": "Time step"}
        notes.append(f"The log is the weights times a time step of {step:g}, which exports leave out.")
    elif raw and list(raw) != ["reward"]:
        hint = " If they include a time step: --read dt=SECONDS." * (timed and "dt" not in writer.options)
        notes.append(f"The log fits these weights: {fitted}.{hint}")
    scaled = "dt" in writer.params
    return {
        name: writer.add_logged(name)
        if name in logged
        else writer.add(name, float(f"{weight / step:.12g}") if scaled else weight, factor="dt" * scaled)
        for name, weight in weights.items()
    }


def _refuse_running_total(run: Run, parts: list[Floats], reward: Floats) -> None:
    if parts and not run.layout.first.all():
        steps = np.where(run.layout.first, reward, reward - reward[run.layout.previous])
        if np.allclose(steps, np.sum(parts, axis=0)) and not np.allclose(reward, np.sum(parts, axis=0)):
            raise RewardError("the reward column is a running total. It should hold each step's own reward.")


def _stale(
    run: Run, columns: dict[str, Floats], parts: list[str], reward: Floats, switches: list[str]
) -> tuple[str, str, str] | None:
    """A part that kept its last value after its logged weight went to zero: its column, the weight's, and a note."""
    gap = reward - np.sum([columns[name] for name in parts], axis=0)
    for switch in switches:
        off = run.numbers(switch) == 0
        for name in parts if np.any(off) and not np.allclose(gap, 0) else ():
            if np.allclose(gap, np.where(off, -columns[name], 0)):
                place = f"{run.place(int(np.argmax(off)))} (data row {np.argmax(off) + 1})"
                note = (
                    f"{quoted(name)} is frozen from {place}, where its weight is 0. "
                    "It pays nothing there, and its raw value is unknown."
                )
                return name, switch, note
    return None


def _without_copies(columns: dict[str, Floats], reward: Floats) -> dict[str, Floats]:
    """A second copy of the reward would hide its parts. Where every other part is zero, it is the part that pays."""
    copies = [name for name, it in columns.items() if np.allclose(it, reward, 1e-6, 0, equal_nan=True)]
    others = [it for name, it in columns.items() if name not in copies and REWARD_NAME.search(name)]
    parts = [name for name in copies if REWARD_NAME.search(name) and not _TOTAL_NAME.search(name)]
    if parts and not np.nan_to_num(others).any() and (others or leaf(parts[0]) in MUJOCO):
        copies.remove(parts[0])
    return {name: it for name, it in columns.items() if name not in copies}


def _ties(regression: Regression, weights: dict[str, float]) -> list[str]:
    return [
        f"{quoted(dropped)} would fit as well as {listed(kept)}, which the spec uses."
        for dropped, kept in regression.ties
        if dropped not in weights and set(kept) <= weights.keys()
    ]


def _constant_note(offset: float) -> str:
    return f"The log also pays a constant {offset:g} a step, which no column holds."


def _weights(columns: dict[str, Floats], named: list[str], reward: Floats) -> tuple[dict[str, float], list[str]]:
    if not columns:
        return {}, []
    regression = Regression(columns, reward)
    as_logged = dict.fromkeys(named or columns, 1.0)
    if regression.exact(as_logged):
        return as_logged, _ties(regression, as_logged)
    if named and (offset := regression.offset(as_logged)):
        return as_logged, [*_ties(regression, as_logged), _constant_note(offset)]
    # Where the columns as logged explain most steps, a rare term must not be bent to fit the rest.
    mostly = LinearFit(as_logged) if named and regression.mostly_exact(as_logged) else None
    fits = [fit for among in ([named] if named else []) + [None] if (fit := regression.solve(among)) and fit.weights]
    fit = min([mostly, *fits] if mostly else fits, key=lambda it: not regression.exact(it.weights), default=None)
    if fit is not None:
        notes = _ties(regression, fit.weights)
        if fit.offset:
            notes.append(_constant_note(fit.offset))
        if unused := [name for name in named if name not in fit.weights and np.nan_to_num(columns[name]).any()]:
            notes.append(f"Not part of the logged reward: {listed(unused)}.")
        return fit.weights, notes
    closest = regression.approximate(named or list(columns))
    plain_miss = regression.missed(as_logged)
    # Fitted weights always do a little better than the true ones; they must do far better to be believed.
    if closest and regression.missed(closest.weights) < min(0.2, plain_miss / 4):
        return closest.weights, ["No weights reproduce the logged reward exactly. These are the closest."]
    if named or plain_miss < 0.5:
        return as_logged, ["No weights reproduce the logged reward exactly, so each column is taken as logged."]
    return {}, []
