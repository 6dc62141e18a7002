"""A page with one of everything that `streamlit_hooks.HOOKS` lists, and none of our styles or scripts."""

import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import plotly.graph_objects as go
import streamlit as st

from rewards.ui.streamlit_hooks import is_drawing_a_page, state_without_interruptions

PROBE = """export default ({ parentElement, data }) => {
  parentElement.seen ??= [];
  parentElement.seen.push(data);
  Object.assign((globalThis.probe ??= { cleanups: 0 }), { root: parentElement, seen: parentElement.seen });
  return () => { globalThis.probe.cleanups += 1 };
};"""


@st.cache_resource
def forced_collections():
    """The files that have called `gc.collect` in this process."""
    callers, collect = [], gc.collect

    def recording(*args):
        callers.append(sys._getframe(1).f_code.co_filename)
        return collect(*args)

    gc.collect = recording
    return callers


def count_slowly():
    with state_without_interruptions():
        time.sleep(1)
        st.session_state["counted"] = st.session_state.get("counted", 0) + 1


@st.dialog("Dialog")
def dialog():
    st.button("In a dialog")


def page():
    st.session_state["runs"] = st.session_state.get("runs", 0) + 1
    with st.container(horizontal=True, key="row"):
        st.selectbox("Choice", ["a", "b"])
        st.segmented_control("Side", ["Either", "Or"])
        again = st.button("Again", key="again")
        slow = st.button("Slow")
        st.popover("Menu").text("Inside")
    if again:
        st.query_params["runs"] = st.session_state["runs"]
    if slow:
        bar = st.bottom.empty()
        bar.progress(0.5, "Half")
        time.sleep(3)
        bar.empty()
    st.subheader("Heading")
    st.caption("A caption")
    if st.toggle("Probe", value=True):
        st.components.v2.component("probe", js=PROBE)(data=st.session_state["runs"], key="probe")
    if st.toggle("Large", value=True):
        st.components.v2.component("large", js="export default () => {};")(data=b"LARGE" * 20_000, key="large")
    with ThreadPoolExecutor() as pool:
        st.text(f"page: {is_drawing_a_page()}, thread: {pool.submit(is_drawing_a_page).result()}")
    st.text(f"collections: {sum('streamlit' in caller for caller in forced_collections())}")
    st.metric("Runs", st.session_state["runs"])
    st.error("An error")
    st.container(horizontal=True, key="spaced").space("stretch")
    st.slider("Slider", 0, 100, 0, key="slider")
    if "charts" in st.query_params:  # its script is slow to load
        st.plotly_chart(go.Figure(go.Bar(y=[1])))
    if "acting" in st.query_params:
        st.button(f"Counted {st.session_state.get('counted', 0)}", key="count", on_click=count_slowly)
        st.toast("A toast", duration="infinite")
        st.form("form").form_submit_button("In a form")
    if "dialog" in st.query_params:
        dialog()
    st.container(height=1000, border=False).text("Tall")
    st.text("The end")


st.navigation([st.Page(page), st.Page(lambda: None, title="Other", url_path="other")], position="top").run()
