"""The Fit page's controls: what the reward should prefer. Their values live in the view, which is saved."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from rewards.analysis.fit.knobs import movable
from rewards.analysis.label_sets import LabelSets
from rewards.analysis.names import knob_labels, readable, signal_label
from rewards.analysis.ranking import ranks
from rewards.analysis.sensitivity import MOST_POLICIES, policies
from rewards.core.errors import listed
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.ui import acting, pickers
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

OUTCOME = "outcome"
POLICIES = "policies"
PAIRS = "pairs"
_PLACE = "place"  # the view's keys for an order of policies are place1, place2 and so on


@dataclass(frozen=True)
class Request:
    """The arguments of `fit`. `prefer` holds orders. An order holds places, best first, and a place holds names."""

    outcome: str | None = None
    prefer: tuple[tuple[tuple[str, ...], ...], ...] = ()
    lock: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing yet to fit to."""
        return self.outcome is None and not self.prefer


def choose_mode(desk: Desk, scores: Scores) -> str:
    """Ask what to fit to. Gives `OUTCOME`, `PAIRS` or, for a run with a few policies, `POLICIES`."""
    policy_sets = policies(scores.run)
    modes = {OUTCOME: "An outcome", POLICIES: "An order of policies", PAIRS: "Pairs that I judge"}
    if policy_sets is None or len(policy_sets.names) > MOST_POLICIES:
        del modes[POLICIES]
    default = OUTCOME if scores.outcome is not None or POLICIES not in modes else POLICIES
    style = {"widget": st.segmented_control, "required": True, "label_visibility": "collapsed"}
    st.markdown("**Fit the reward to**", width="content")
    return pickers.one(desk, "to", "Fit the reward to", modes, default, **style)


def choose_locks(desk: Desk, scores: Scores) -> Request:
    """Ask which knobs must not move. Gives a request with only those in it."""
    options = knob_names(scores.spec, movable(scores).names)
    style: dict[str, Any] = {
        "placeholder": "Lock sliders that must not move",
        "label_visibility": "collapsed",
        "width": 380,
    }
    return Request(lock=tuple(pickers.many(desk, "lock", "Locked sliders", options, **style)))


def knob_names(spec: Spec, names: list[str]) -> dict[str, str]:
    """The label of each knob in `names`, with the name added to any label that two of them share."""
    labels = knob_labels(spec)
    shown = [labels[name] for name in names]
    return {name: f"{labels[name]} ({name})" if shown.count(labels[name]) > 1 else labels[name] for name in names}


def choose_outcome(desk: Desk, scores: Scores, request: Request) -> Request:
    """Ask which column returns should follow, and give `request` with it. The spec's own outcome is offered first."""
    run, spec = scores.run, scores.spec
    st.subheader("What should returns follow?", anchor=False)
    spec_outcome = [] if scores.outcome is None else [str(spec.model.outcome)]
    names = list(dict.fromkeys([*spec_outcome, *run.outcomes, *run.signals]))
    labels = [signal_label(spec, name) for name in names]
    if len(set(labels)) < len(labels):
        labels = names
    options = dict(zip(names, labels, strict=True))
    if not spec_outcome and not run.outcomes:
        options = {"": "Choose a column", **options}
    chosen = pickers.one(desk, "goal", "Outcome", options, label_visibility="collapsed")
    st.caption("An episode that ends with more of this should be paid more. Only the order counts.")
    return replace(request, outcome=chosen or None)


def choose_order(desk: Desk, scores: Scores, request: Request) -> Request:
    """Ask for an order of policies, and give `request` with it once it has two places.

    There is a row for each place, and an empty one below while any policy has no place.
    """
    policy_sets = policies(scores.run)
    assert policy_sets is not None
    st.subheader("Which should be paid most?", anchor=False)
    st.caption("Best first. Each policy is paid more than all in the next row.")
    labels = pickers.distinct(policy_sets.names)
    places = _tidied(_saved_places(desk), labels)
    unplaced = [name for name in labels if not any(name in place for place in places)]
    empty_rows = min(len(unplaced), 1 if places else 2)
    with st.container(gap="xsmall"):
        for number, place in enumerate([*places, *(() for _ in range(empty_rows))], 1):
            options = {name: labels[name] for name in (*place, *unplaced)}
            acting.field(
                st.multiselect,
                f"Place {number}",
                list(place),
                _set_place,
                desk,
                labels,
                number,
                options=options,
                format_func=labels.get,
                placeholder="Paid most" if number == 1 else "Then",
                label_visibility="collapsed",
            )
    if absent := [name for place in _saved_places(desk) for name in place if name not in labels]:
        st.caption(markdown(f"Left out of your order, since this run has no such policy now: {listed(absent)}."))
    with st.container(horizontal=True):
        if by_outcome := _places_by_outcome(scores, policy_sets):
            label = markdown(f"Order by {signal_label(scores.spec, str(scores.spec.model.outcome)).lower()}")
            acting.button(label, _save_places, desk, by_outcome, key="order_by_outcome")
        acting.button("Clear", _save_places, desk, [], disabled=not places)
    return replace(request, prefer=(tuple(places),) if len(places) > 1 else ())


def describe(request: Request, spec: Spec) -> str:
    """What alignment is measured against, to follow "Alignment with"."""
    return "your wishes" if request.outcome is None else readable(signal_label(spec, request.outcome)).lower()


def _saved_places(desk: Desk) -> list[list[str]]:
    view = desk.view_of("fit")
    keys = (f"{_PLACE}{number}" for number in range(1, MOST_POLICIES + 2))
    return [view[key] for key in keys if key in view]


def _set_place(desk: Desk, known: Container[str], number: int, names: list[str]) -> None:
    """Put `names` in the row with this number, of the rows that the page shows."""
    rows = [list(place) for place in _tidied(_saved_places(desk), known)]
    rows[number - 1 : number] = [names]
    _save_places(desk, _tidied(rows, known))


def _save_places(desk: Desk, places: list[tuple[str, ...]]) -> None:
    with desk.undoable("fit"):
        view = desk.view_of("fit")
        for key in [key for key in view if key.startswith(_PLACE)]:
            del view[key]
        view.update({f"{_PLACE}{number}": list(place) for number, place in enumerate(places, 1)})


def _tidied(saved: list[list[str]], known: Container[str]) -> list[tuple[str, ...]]:
    """The places with each known policy in the first that names it, and no place left empty."""
    places = []
    placed: set[str] = set()
    for names in saved:
        place = tuple(name for name in dict.fromkeys(names) if name in known and name not in placed)
        if place:
            places.append(place)
            placed.update(place)
    return places


def _places_by_outcome(scores: Scores, policy_sets: LabelSets) -> list[tuple[str, ...]]:
    """The policies in the order of their mean outcomes. Empty if that tells none of them apart."""
    if scores.outcome is None:
        return []
    means = policy_sets.means(np.asarray(scores.outcome, dtype=np.float64))
    known = np.isfinite(means)
    names = np.array(policy_sets.names)[known]
    policy_ranks = ranks(means[known])
    places = [tuple(names[policy_ranks == rank].tolist()) for rank in np.unique(policy_ranks)]
    return places if len(places) > 1 else []
