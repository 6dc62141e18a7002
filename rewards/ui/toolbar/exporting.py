"""The dialog that exports the tuned reward to a trainer."""

import streamlit as st

from rewards.core.errors import RewardError
from rewards.io.export import TARGETS, exported
from rewards.io.export.trainers import UnknownWeights
from rewards.views.text import markdown, sentence
from rewards.workspace.desk import Desk

_TITLES = {"gymnasium": "Gymnasium", "trl": "TRL", "isaaclab": "Isaac Lab", "python": "Python function"}


@st.dialog("Export to a trainer", width="large")
def show(desk: Desk) -> None:
    spec, model = desk.spec, desk.spec.model
    named = model.trainer.kind or any(term.recorded_with is not None and term.export for term in model.terms.values())
    usual = model.trainer.kind if model.trainer.kind in TARGETS else "gymnasium" if named else "python"
    target = st.segmented_control(
        "Export to",
        list(_TITLES),
        default=usual,
        format_func=_TITLES.__getitem__,
        required=True,
        label_visibility="collapsed",
    )
    try:
        try:
            code = exported(spec, str(target))
        except UnknownWeights as unknown:
            st.markdown(
                "These columns were logged already weighted, so their sliders are multipliers. What were the weights? "
                ":gray[To keep them with the spec, enter them in the mapping on Runs.]"
            )
            with st.container(horizontal=True):
                given = {
                    name: st.number_input(
                        markdown(known_as), value=None, format="%g", key=f"recorded {name}", width=220
                    )
                    for name, known_as in unknown.terms.items()
                }
            if None in given.values():
                return
            terms = spec.entries("terms")
            told = {("terms", name): {**terms[name], "recorded_with": it} for name, it in given.items()}
            code = exported(spec.with_entries(told), str(target))
    except RewardError as error:
        st.warning(sentence(str(error)))
        return
    st.code(code, height=420 if code.count("\n") > 20 else "content")
    st.download_button("Download", code, "reward.py", "text/x-python", icon=":material/download:", on_click="ignore")
