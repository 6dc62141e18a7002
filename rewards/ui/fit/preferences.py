"""The Fit page's controls: what the reward should prefer. Their values live in the view, and so in the URL."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from rewards.analysis.fit.space import unlocked_knobs
from rewards.analysis.label_sets import LabelSets
from rewards.analysis.names import knob_labels, readable, signal_label
from rewards.analysis.ranking import ranks
from rewards.analysis.sensitivity import MOST_POLICIES, policies
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.ui import pickers
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

OUTCOME, POLICIES, PAIRS = "outcome", "policies", "pairs"
_PLACE = "place"


@dataclass(frozen=True)
class Request:
    """The arguments of `fit`."""

    outcome: str | None = None
    prefer: tuple[tuple[tuple[str, ...], ...], ...] = ()
    lock: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        return self.outcome is None and not self.prefer


def choose_mode(desk: Desk, scores: Scores) -> str:
    found = policies(scores.run)
    modes = {OUTCOME: "An outcome", POLICIES: "An order of policies", PAIRS: "Pairs that I judge"}
    if found is None or len(found.names) > MOST_POLICIES:
        del modes[POLICIES]
    default = OUTCOME if scores.outcome is not None or POLICIES not in modes else POLICIES
    style = {"widget": st.segmented_control, "required": True, "label_visibility": "collapsed"}
    st.markdown("**Fit the weights to**", width="content")
    return pickers.one(desk, "to", "Fit the weights to", modes, default, **style)


def choose_locks(desk: Desk, scores: Scores) -> Request:
    options = knob_names(scores.spec, unlocked_knobs(scores))
    style: dict[str, Any] = {
        "placeholder": "Lock knobs that must not move",
        "label_visibility": "collapsed",
        "width": 380,
    }
    return Request(lock=tuple(pickers.many(desk, "lock", "Locked knobs", options, **style)))


def knob_names(spec: Spec, names: list[str]) -> dict[str, str]:
    """Their labels, with the name added to any that two share."""
    labels = knob_labels(spec)
    shown = [labels[name] for name in names]
    return {name: f"{it} ({name})" if shown.count(it) > 1 else it for name, it in zip(names, shown, strict=True)}


def choose_outcome(desk: Desk, scores: Scores, request: Request) -> Request:
    run, spec = scores.run, scores.spec
    st.subheader("What should returns follow?", anchor=False)
    own = [] if scores.outcome is None else [str(spec.model.outcome)]
    names = list(dict.fromkeys([*own, *run.outcomes, *run.signals]))
    labels = [signal_label(spec, name) for name in names]
    options = dict(zip(names, labels if len(set(labels)) == len(labels) else names, strict=True))
    options = options if own or run.outcomes else {"": "Choose a column", **options}
    chosen = pickers.one(desk, "goal", "Outcome", options, label_visibility="collapsed")
    st.caption("An episode that ends with more of this should be paid more. Only the order counts.")
    return replace(request, outcome=chosen or None)


def choose_order(desk: Desk, scores: Scores, request: Request) -> Request:
    """A row for each place in the order, and always an empty one below."""
    found = policies(scores.run)
    assert found is not None
    st.subheader("Which should be paid most?", anchor=False)
    st.caption("Best first. Each policy is paid more than all in the next row.")
    left, saved = pickers.distinct(found.names), _places(desk)
    places: list[tuple[str, ...]] = []
    for names in saved:
        taken = {name for place in places for name in place}
        places += filter(None, [tuple(it for it in dict.fromkeys(names) if it in left and it not in taken)])
    _set_places(desk, places)
    unplaced = [name for name in left if not any(name in place for place in places)]
    with st.container(gap="xsmall"):
        for number, place in enumerate([*places, *[()] * min(len(unplaced), max(1, 2 - len(places)))], 1):
            options = {name: left[name] for name in (*place, *unplaced)}
            style = {"placeholder": "Paid most" if number == 1 else "Then", "label_visibility": "collapsed"}
            pickers.many(desk, f"{_PLACE}{number}", f"Place {number}", options, **style)
    with st.container(horizontal=True):
        if by_outcome := _by_outcome(scores, found):
            label = markdown(f"Order by {signal_label(scores.spec, str(scores.spec.model.outcome)).lower()}")
            st.button(label, on_click=_set_places, args=(desk, by_outcome))
        st.button("Clear", on_click=_set_places, args=(desk, []), disabled=not places)
    return replace(request, prefer=(tuple(places),) if len(places) > 1 else ())


def describe(request: Request, spec: Spec) -> str:
    """What alignment is measured against."""
    return "your wishes" if request.outcome is None else readable(signal_label(spec, request.outcome)).lower()


def _places(desk: Desk) -> list[list[str]]:
    keys = (f"{_PLACE}{number}" for number in range(1, MOST_POLICIES + 2))
    return [desk.view[key] for key in keys if key in desk.view]


def _set_places(desk: Desk, places: list[tuple[str, ...]]) -> None:
    for key in [key for key in desk.view if key.startswith(_PLACE)]:
        del desk.view[key]
    desk.view.update({f"{_PLACE}{number}": list(place) for number, place in enumerate(places, 1)})


def _by_outcome(scores: Scores, found: LabelSets) -> list[tuple[str, ...]]:
    if scores.outcome is None:
        return []
    means = found.means(np.asarray(scores.outcome, dtype=np.float64))
    names = np.array(found.names)[np.isfinite(means)]
    rank = ranks(means[np.isfinite(means)])
    places = [tuple(names[rank == level].tolist()) for level in np.unique(rank)]
    return places if len(places) > 1 else []
