"""The mixer on the page: the sliders, and the charts that follow them."""

import streamlit as st

from rewards.analysis.comparing.unscored import beside_baseline
from rewards.ui import components, session
from rewards.ui.toolbar import editor
from rewards.views import mixer
from rewards.views.data import Payload
from rewards.views.text import markdown
from rewards.workspace.desk import Desk


def show(desk: Desk) -> None:
    """Fill the rest of the window with the mixer of the desk's run and reward."""
    payload, warning = session.kept("mixer", repr(desk.view), lambda: _build(desk))
    if warning:
        st.warning(markdown(warning))
    components.mount("mixer", *payload)


def _build(desk: Desk) -> tuple[Payload, str | None]:
    scores, baseline, unscored = beside_baseline(desk.scores(), desk.baseline_scores())
    data, bulk = mixer.payload(scores, baseline, desk.original, desk.view)
    return ({**data, "lacksTerms": editor.lacks_terms(scores)}, bulk), unscored.text if unscored else None
