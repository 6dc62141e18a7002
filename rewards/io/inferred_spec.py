"""Write the spec that a step table was paid under, as far as its columns show."""

import re

import numpy as np
import tomlkit

from rewards.core.arrays import Floats
from rewards.core.errors import RewardError, listed, quoted
from rewards.core.run import Run, leaf
from rewards.core.schema import ADJUSTMENT, UNEXPLAINED, usable_name
from rewards.core.spec import Spec
from rewards.io.regression import Fit, Regression

REWARD_NAME = re.compile(r"rew|penalt|bonus|(^|[/.])r_", re.IGNORECASE)


def infer_spec(run: Run, candidates: list[str], outcome: str | None, *, chosen: bool) -> tuple[Spec, list[str]]:
    """A spec over some of `candidates`, or all of them if the user has `chosen` them, and notes on it."""
    reward = run.numbers("reward")
    if reward is None or not np.isfinite(reward).any():
        raise RewardError("the reward column has no values.")
    columns = {name: values for name in candidates if (values := run.numbers(name)) is not None}
    if not chosen:
        columns = _without_copies(columns, reward)
    named = [name for name in columns if chosen or REWARD_NAME.search(name)]
    weights, notes = _weights({name: columns[name] for name in [*named, *columns]}, named, reward)
    if named and not run.layout.first.all():
        parts = np.sum([columns[name] for name in named], axis=0)
        steps = np.where(run.layout.first, reward, reward - reward[run.layout.previous])
        if np.allclose(steps, parts) and not np.allclose(reward, parts):
            raise RewardError("the reward column is a running total. It should hold each step's own reward.")
    silent = [name for name in named if not np.nan_to_num(columns[name]).any()]
    if silent:
        notes.append(
            f"Zero throughout, so no slider can bring it back: {listed(silent)}. "
            "If it was recorded at weight 0, record it again with another."
        )
    weights |= dict.fromkeys(silent, 1.0)
    if not weights:
        copies = [name for name in candidates if name not in columns]
        weights = {copies[0] if copies else "reward": 1.0}
    ordered = {name: weights[name] for name in run.columns if name in weights}
    return Spec.parse(_to_toml(run.name, ordered, outcome), f"the spec inferred from {run.name}"), notes


def _without_copies(columns: dict[str, Floats], reward: Floats) -> dict[str, Floats]:
    """A second copy of the reward would explain it perfectly, and hide its parts."""
    return {name: it for name, it in columns.items() if not np.allclose(it, reward, 1e-6, 0, equal_nan=True)}


def _weights(columns: dict[str, Floats], named: list[str], reward: Floats) -> tuple[dict[str, float], list[str]]:
    if not columns:
        return {}, []
    regression = Regression(columns, reward)
    as_logged = dict.fromkeys(named or columns, 1.0)
    if regression.exact(as_logged):
        return as_logged, []
    # Where the columns as logged explain most steps, a rare term must not be bent to fit the rest.
    mostly = Fit(as_logged) if named and regression.mostly_exact(as_logged) else None
    fits = [fit for among in ([named] if named else []) + [None] if (fit := regression.solve(among)) and fit.weights]
    fit = min([mostly, *fits] if mostly else fits, key=lambda it: not regression.exact(it.weights), default=None)
    if fit is not None:
        notes = [
            f"{quoted(dropped)} would fit as well as {listed(kept)}, which the spec uses."
            for dropped, kept in regression.ties
            if set(kept) <= fit.weights.keys()
        ]
        if fit.offset:
            notes.append(f"The log also pays a constant {fit.offset:g} a step, which no column holds.")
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


def _to_toml(name: str, weights: dict[str, float], outcome: str | None) -> str:
    leaves = [leaf(column) for column in weights]
    signals, terms = tomlkit.table(), tomlkit.table(is_super_table=True)
    for column, weight in weights.items():
        term = leaf(column) if leaves.count(leaf(column)) == 1 else column
        if term in (ADJUSTMENT, UNEXPLAINED, "discount"):
            term += "_column"
        signal = column
        if not usable_name(column):
            signal = re.sub(r"[^0-9A-Za-z]+", "_", term).strip("_")
            while not usable_name(signal) or signal in signals or signal in weights:
                signal = f"x_{signal}"
            signals[signal] = tomlkit.inline_table().append("column", column)
        terms[term] = {"weight": weight, "formula": signal}
    document = tomlkit.document()
    document.add(tomlkit.comment("Inferred from a log. A weight of 1 is a column that was logged already weighted."))
    document.update({"format": 1, "name": f"Inferred from {name}", **({"outcome": outcome} if outcome else {})})
    document.update({**({"signals": signals} if signals else {}), "terms": terms})
    return tomlkit.dumps(document)
