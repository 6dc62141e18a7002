"""The dialog that exports the tuned reward to a trainer."""

import re

import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.export import TARGETS, Export, export, written_for
from rewards.io.export.support import own_part
from rewards.io.export.trainers import UnknownWeights
from rewards.ui import acting
from rewards.views.data import last_value
from rewards.views.text import markdown, sentence
from rewards.workspace.desk import Desk

_CODE_HEIGHT = 480


def _close() -> None:
    st.session_state.pop("exporting", None)


@st.dialog("Export to a trainer", width="large", on_dismiss=_close)
def show(desk: Desk) -> None:
    """Open the dialog, with the desk's spec as code for the trainer that the user picks, and how it was checked."""
    target = st.segmented_control(
        "Export to",
        list(TARGETS),
        default=_likely_target(desk.spec, desk.run),
        format_func=lambda name: TARGETS[name].title,
        required=True,
        label_visibility="collapsed",
    )
    try:
        result = _export(desk, str(target))
    except RewardError as error:
        st.warning(sentence(_with_titles(str(error))))
        return
    if result is None:
        return
    icon = ":green[:material/check_circle:]" if result.check.passed else ":gray[:material/info:]"
    st.markdown(f"{icon} {markdown(result.check.text)}")
    if result.notes:
        st.caption(markdown(_with_titles(" ".join(result.notes))))
    code = result.code
    if excerpt := own_part(code):
        own, whole = st.tabs(["Weights and terms", "The whole file, with how to call it"])
        own.code(excerpt, height=_CODE_HEIGHT)
        whole.code(code, height=_CODE_HEIGHT)
    else:
        st.code(code, height=_CODE_HEIGHT if code.count("\n") > 20 else "content")
    st.download_button("Download", code, "reward.py", "text/x-python", icon=":material/download:", on_click="ignore")


def _with_titles(message: str) -> str:
    """`message` with each target named as on its button, and not by its flag. A whole command stays as it is.

    >>> _with_titles("Export it with --to trl or --to python.")
    'Export it with “TRL” or “Python function”.'
    """
    if "rewards export" in message:
        return message
    return re.sub(f"--to ({'|'.join(TARGETS)})", lambda flag: f"“{TARGETS[flag[1]].title}”", message)


def _likely_target(spec: Spec, run: Run) -> str:
    """The trainer that the run came from, or Python if that trainer can't take the reward."""
    trainer = spec.model.trainer.kind
    has_named_weights = any(term.recorded_with is not None and term.export for term in spec.model.terms.values())
    if not trainer and not has_named_weights:
        return "python"
    target = trainer if trainer in TARGETS else "gymnasium"
    try:
        written_for(spec, target, run)
    except UnknownWeights:
        return target  # they are asked for
    except RewardError:
        return "torch" if target == "isaaclab" else "python"
    return target


def _export(desk: Desk, target: str) -> Export | None:
    """The export, or None while it waits for weights that only the user knows."""
    spec, run = desk.spec, desk.run
    try:
        with st.spinner("Checking the export against the scores"):
            return export(spec, target, run)
    except UnknownWeights as unknown:
        weights = _ask_for_weights(desk, unknown)
    if None in weights.values():
        return None
    terms = spec.entries("terms")
    entries = {("terms", name): {**terms[name], "recorded_with": weight} for name, weight in weights.items()}
    return export(spec.with_entries(entries), target, run)


def _ask_for_weights(desk: Desk, unknown: UnknownWeights) -> dict[str, float | None]:
    """What is typed stays with the run."""
    typed = desk.view_of("export")

    def keep(name: str, weight: float | None) -> None:
        desk.view_of("export")[f"weight.{name}"] = [] if weight is None else [repr(weight)]

    weights = {name: float(text) if (text := last_value(typed, f"weight.{name}")) else None for name in unknown.terms}
    st.markdown(
        "These columns were logged already weighted, so their sliders are multipliers. What were the weights? "
        ":gray[To keep them with the spec, enter them in the mapping on Runs.]"
    )
    with st.container(horizontal=True):
        for name, known_as in unknown.terms.items():
            label, key = markdown(known_as), f"recorded {name}"
            acting.field(st.number_input, label, weights[name], keep, name, key=key, format="%g", width=220)
    return weights
