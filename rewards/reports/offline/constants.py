"""Formulas without the texts that they quote, which may spell out a prompt or an answer."""

import re
from dataclasses import replace
from typing import Any

from rewards.analysis.changes import Change
from rewards.core.spec.document import with_values
from rewards.core.spec.schema import Key
from rewards.core.spec.spec import Spec

_QUOTED = re.compile(r"""("{3}|'{3}|"|')(?:\\.|(?!\1)[^\\])*\1""", re.DOTALL)


def blanked(formula: str) -> str:
    """A formula with an ellipsis for each of its texts and patterns.

    >>> print(blanked('"Paris" in completion and words(completion) < 9'))
    "…" in completion and words(completion) < 9
    """
    return _QUOTED.sub('"…"', formula)


def blanked_toml(spec: Spec) -> str:
    """The spec's text, with each formula blanked."""
    model = spec.model
    formulas: dict[Key, str | None] = {("total",): model.total}
    for name, signal in model.signals.items():
        formulas |= {("signals", name, key): getattr(signal, key) for key in ("formula", "text", "pair")}
    for name, term in model.terms.items():
        formulas |= {("terms", name, "formula"): term.formula, ("terms", name, "when"): term.when}
    changed = {key: blanked(text) for key, text in formulas.items() if text and _QUOTED.search(text)}
    return with_values(spec.to_toml(), changed) if changed else spec.to_toml()


def blanked_changes(changes: list[Change]) -> list[Change]:
    """The changes, with the formulas among them blanked."""
    return [replace(change, before=blanked(change.before), after=blanked(change.after)) for change in changes]


def blank_part(data: dict[str, Any]) -> None:
    """Blank the formulas in the data of a scene or the mixer, in place."""
    for term in data["panel"]["terms"]:
        term.update({key: blanked(term[key]) for key in ("formula", "when") if term[key]})
    for change in data.get("figure", {}).get("changes", []):
        change.update({key: blanked(change[key]) for key in ("before", "after")})
