"""The parts of a page's cards."""

from typing import Any

import streamlit as st

from rewards.views.text import markdown


def chart(figure: Any, key: str) -> None:
    st.plotly_chart(figure, key=key, height="stretch", config={"displayModeBar": False})


def heading(title: str, caption: str) -> None:
    st.subheader(title, anchor=False)
    st.caption(markdown(caption))
