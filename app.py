"""The dashboard's pages. Start it with `rewards`, or with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from rewards.core import progress
from rewards.ui import recipe_route, shell, viewers, waiting

PAGES = Path(__file__).parent / "pages"


def main() -> None:
    """Streamlit calls this each time that it draws a page."""
    progress.listen(waiting.show)
    # No page icons: Streamlit would fetch one from the web as the favicon.
    shell.show(
        {
            "Open": [st.Page(PAGES / "runs.py", title="Runs")],
            "Shape": [
                st.Page(PAGES / "tune.py", title="Tune", default=True),
                st.Page(PAGES / "breakdown.py", title="Breakdown"),
                st.Page(PAGES / "replay.py", title="Replay"),
            ],
            "Test": [
                st.Page(PAGES / "audit.py", title="Audit"),
                st.Page(PAGES / "hunt.py", title="Hunt"),
                st.Page(PAGES / "train.py", title="Train"),
            ],
            "Decide": [st.Page(PAGES / "fit.py", title="Fit"), st.Page(PAGES / "compare.py", title="Compare")],
            "Show": [st.Page(PAGES / "present.py", title="Present")],
        }
    )


# A callable, because with a plain script a deep link after a cold start bypasses st.navigation.
app = st.App(main, routes=recipe_route.ROUTES, middleware=viewers.MIDDLEWARE, on_script_error=shell.on_error)
