"""Two pages with one metric each: the least that opening a Streamlit page can cost."""

import streamlit as st


def first() -> None:
    st.container(key="first").metric("Steps", 1)


def second() -> None:
    st.container(key="second").metric("Episodes", 2)


st.navigation([st.Page(first, title="First"), st.Page(second, title="Second")], position="top").run()
