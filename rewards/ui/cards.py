"""The parts of a page's cards."""

from typing import Any

import streamlit as st

from rewards.views.text import markdown


def chart(figure: Any, key: str) -> None:
    """Show a Plotly figure that fills the rest of its card, with no toolbar."""
    st.plotly_chart(figure, key=key, height="stretch", config={"displayModeBar": False})


def heading(title: str, caption: str) -> None:
    """Start a card. `caption` is plain text, so it may hold names from the user's files."""
    st.subheader(title, anchor=False)
    st.caption(markdown(caption))
