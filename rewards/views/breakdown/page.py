"""The data of web/breakdown/breakdown.js: the knobs, the waterfall, and the tab that is on show."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rewards.analysis.names import noun
from rewards.analysis.over_training.order import NO_ORDER
from rewards.core.spec.spec import Spec
from rewards.views import panel
from rewards.views.breakdown import iterations, table, tabs
from rewards.views.breakdown.focus import Focus
from rewards.views.data import Params, Payload
from rewards.views.groups import caveats
from rewards.views.over_training import trend

# A link that names no tab opens the one that its parameters are for.
_TAB_OF_PARAMETER = {"a": "compare", "b": "compare", "compare": "compare", "along": "training"}


def payload(focus: Focus, original: Spec, tune_view: Params | None = None) -> Payload:
    """`original` is the spec as it was opened, which sets the sliders' ranges.

    The run is lined up over training as in `tune_view`, unless this page has been told otherwise.
    """
    data, bulk = iterations.payload(focus) if focus.run.lines else _episodes(focus, tune_view or {})
    common = {
        "panel": panel.payload(focus.scores, focus.baseline, original),
        "filters": focus.filters,
        "opened": focus.view.get("open", []),
        "caveats": caveats(focus.run),
        "tab": "iterations",
        "tabs": [],
        "scopes": [],
        "notes": [],
    }
    return common | data, {"noun": noun(focus.run), **bulk}


def _episodes(focus: Focus, tune_view: Params) -> Payload:
    offered = _tabs(focus, tune_view)
    implied = [tab for key, tab in _TAB_OF_PARAMETER.items() if focus.view.get(key)]
    tab = next(tab for tab in [*focus.view.get("tab", []), *implied, "overview"] if tab in offered)
    data: dict[str, Any] = {
        "tab": tab,
        "tabs": [(name, title) for name, (title, _) in offered.items()],
        "scope": focus.scope,
        "scopes": list(focus.scopes.items()),
        "menu": focus.menu,
        "name": focus.name,
        "measure": "Return" if len(focus.chosen) == 1 else "Mean return",
    }
    if not focus.filtered:
        return data, {"mean": None}
    tab_data, tab_bulk = offered[tab][1](focus)
    base_return = (np.asarray(focus.chosen.mean(focus.baseline)) @ focus.baseline.coefficients).item()
    return data | tab_data, {"mean": focus.chosen.mean(focus.scores), "baseReturn": base_return, **tab_bulk}


def _tabs(focus: Focus, tune_view: Params) -> dict[str, tuple[str, Callable[[Focus], Payload]]]:
    """The tabs that suit the run, each with its title and what makes its data."""
    run = focus.run
    offered: dict[str, tuple[str, Callable[[Focus], Payload]]] = {"overview": ("Overview", tabs.overview)}
    if not run.one_step:  # or the overview has them
        offered["terms"] = "Terms", tabs.terms
    along = trend.chosen_in(run, focus.view if focus.view.get("along") else tune_view)
    if along != NO_ORDER or trend.choices(run):
        offered["training"] = "Over training", partial(tabs.training, along=along)
    if run.groups is not None:
        offered["groups"] = "Groups", tabs.groups
    return offered | {"compare": ("Compare", tabs.compare), "table": ("Table", table.payload)}
