"""Choose among the ways in which a log's columns add up to its reward, the plainest first."""

import numpy as np

from rewards.core.errors import listed, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.notes import Note
from rewards.io.infer.regression import LinearFit, Regression

_CLOSEST = Note("inexact-weights", "No weights reproduce the logged reward exactly. These are the closest.")
_AS_LOGGED = Note(
    "inexact-weights", "No weights reproduce the logged reward exactly, so each column is taken as logged."
)


def best_weights(columns: dict[str, Floats], named: list[str], reward: Floats) -> tuple[dict[str, float], list[Note]]:
    """A weight for each column that is a term, and notes. There are none if nothing comes close.

    `named` are the columns that are named like rewards. They are preferred, and so are earlier columns to later ones.
    """
    if not columns:
        return {}, []
    regression = Regression({name: columns[name] for name in [*named, *columns]}, reward)
    as_logged = dict.fromkeys(named or columns, 1.0)
    if regression.exact(as_logged):
        return as_logged, _ties(regression, as_logged)
    if named and (offset := regression.offset(as_logged)):
        return as_logged, [*_ties(regression, as_logged), _constant_note(offset)]

    if (fit := _best_fit(regression, named, as_logged)) is not None:
        notes = _ties(regression, fit.weights)
        if fit.offset:
            notes.append(_constant_note(fit.offset))
        if unused := [name for name in named if name not in fit.weights and np.nan_to_num(columns[name]).any()]:
            notes.append(Note("not-terms", f"Not part of the logged reward: {listed(unused)}."))
        return fit.weights, notes

    closest = regression.approximate(named or list(columns))
    missed_as_logged = regression.missed(as_logged)
    # Fitted weights always do a little better than the true ones; they must do far better to be believed.
    if closest and regression.missed(closest.weights) < min(0.2, missed_as_logged / 4):
        return closest.weights, [_CLOSEST]
    if named or missed_as_logged < 0.5:
        return as_logged, [_AS_LOGGED]
    return {}, []


def _best_fit(regression: Regression, named: list[str], as_logged: dict[str, float]) -> LinearFit | None:
    """The first fit that is exact on every step, or else the first that holds on most."""
    fits: list[LinearFit | None] = []
    if named:
        # Where the columns as logged explain most steps, a rare term must not be bent to fit the rest.
        if regression.mostly_exact(as_logged):
            fits.append(LinearFit(as_logged))
        fits.append(regression.solve(named))
    fits.append(regression.solve(None))
    found = [fit for fit in fits if fit and fit.weights]
    return min(found, key=lambda fit: not regression.exact(fit.weights), default=None)


def _ties(regression: Regression, weights: dict[str, float]) -> list[Note]:
    return [
        Note("tied-columns", f"{quoted(dropped)} would fit as well as {listed(kept)}, which the spec uses.")
        for dropped, kept in regression.ties
        if dropped not in weights and set(kept) <= weights.keys()
    ]


def _constant_note(offset: float) -> Note:
    return Note("constant-reward", f"The log also pays a constant {offset:g} a step, which no column holds.")
