"""Tune's three charts and 100 sliders, in plain Streamlit, pandas and Plotly Express."""

import sys
from itertools import groupby

import pandas as pd
import plotly.express as px
import streamlit as st

from benchmarks.terms import KNOBS, OUTCOME, TERMS, THRESHOLD_RANGE, pandas_dialect, pay


@st.cache_resource  # cache_data would copy the steps on every run
def load() -> tuple[pd.DataFrame, pd.DataFrame]:
    steps = pd.read_parquet(sys.argv[1])
    episodes = steps.groupby("episode")[["policy", OUTCOME]].last()
    episodes["baseline"] = by_bucket(steps, KNOBS).sum(axis=1)
    return steps, episodes


def by_bucket(steps: pd.DataFrame, knobs: dict[str, float]) -> pd.DataFrame:
    paid = {name: pay(terms, knobs, pandas_dialect(steps)) for name, terms in groupby(TERMS, lambda it: it.bucket)}
    return pd.DataFrame(paid, copy=False).groupby(steps["episode"]).sum()


def slider(name: str, value: float) -> float:
    low, high = THRESHOLD_RANGE if name.endswith("_limit") else (-3.0, 3.0)
    return st.sidebar.slider(name, low, high, value, 0.01, key=name)


st.set_page_config(layout="wide")
steps, episodes = load()
buckets = by_bucket(steps, {name: slider(name, value) for name, value in KNOBS.items()})
episodes = episodes.assign(reward=buckets.sum(axis=1))
episodes["moved"] = episodes["baseline"].rank(ascending=False) - episodes["reward"].rank(ascending=False)
movers = episodes.loc[episodes["moved"].abs().nlargest(10).index].rename(index=str)

st.plotly_chart(px.bar(buckets.groupby(episodes["policy"]).mean(), orientation="h", height=340))
left, right = st.columns(2)
# SVG, since WebGL is slower without a graphics card.
left.plotly_chart(px.scatter(episodes, OUTCOME, "reward", color="policy", render_mode="svg", height=340))
right.plotly_chart(px.bar(movers, x="moved", height=340).update_yaxes(type="category"))
