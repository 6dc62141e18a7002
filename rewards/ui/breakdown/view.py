"""The breakdown on the page: the sliders, the charts that follow them, and the table's download."""

from functools import partial

import streamlit as st

from rewards.analysis.comparing.unscored import beside_baseline
from rewards.ui import components, pickers, session
from rewards.views.assets import WEB
from rewards.views.breakdown import page, table
from rewards.views.breakdown.focus import Focus
from rewards.views.data import Payload
from rewards.views.text import markdown
from rewards.workspace.desk import Desk


def show(desk: Desk) -> None:
    """Fill the rest of the window with the breakdown of the desk's run and reward."""
    views = repr([desk.view, desk.view_of("tune").get("along")])
    focus, (data, bulk), warning = session.kept("breakdown", views, partial(_build, desk))
    if warning:
        st.warning(markdown(warning))
    components.mount("breakdown", data, bulk)
    if "table" in bulk:
        # Streamlit's own button, which makes the file only when it is pressed, and serves it over HTTP.
        st.html(WEB / "breakdown" / "download.css")
        st.download_button(
            "Download CSV",
            partial(table.csv, focus),
            "episodes.csv",
            "text/csv",
            key="episodes_csv",
            icon=":material/download:",
            on_click="ignore",
        )


def _build(desk: Desk) -> tuple[Focus, Payload, str | None]:
    scores, baseline, unscored = beside_baseline(desk.scores(), desk.baseline_scores())
    focus = Focus(scores, baseline, desk.view)
    payload = page.payload(focus, desk.original, desk.view_of("tune"))
    for episode in focus.absent:
        pickers.report_absent(focus.run, episode)
    return focus, payload, unscored.text if unscored else None
