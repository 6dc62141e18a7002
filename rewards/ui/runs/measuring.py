"""The text domain's own forms on the Runs page: measure a table of texts, or score one typed pair."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import streamlit as st
from streamlit.typing import UploadedFile

from rewards.analysis.names import amount, signal_label, term_label
from rewards.core.errors import RewardError
from rewards.core.models.batches import Report
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec
from rewards.domains.text import reader as text_table
from rewards.domains.text.choices import CURVATURE, Choices, Detector
from rewards.io.tables.sheet import Sheet
from rewards.ui.runs.opening import reader_settings
from rewards.views.text import markdown, sentence
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

MOST_CHARACTERS = 20_000  # in a typed text
_DOWNLOAD = "The first use downloads gpt2 and e5-small-v2 (about 700 MB) from huggingface.co."


class _TypedModels(NamedTuple):
    language_model: str
    encoder: str
    detectors: str  # with commas between

    def parse(self) -> Choices:
        detectors = tuple(Detector.parse(text.strip()) for text in self.detectors.split(","))
        return Choices(self.language_model.strip(), self.encoder.strip(), detectors)


def measure_table(desk: Desk) -> None:
    """Draw the form. When it is sent, measure the table, and store and open the new run."""
    st.caption(f"A table with original and completion columns, and optionally is_esl, group and labels. {_DOWNLOAD}")
    path = ""
    models = None
    with st.form("measure", border=False):
        upload = st.file_uploader("Table of texts", label_visibility="collapsed")
        if library.is_private():  # a visitor may not make the server read its disk or download other models
            path = st.text_input("Or its path").strip().strip("\"'")
            models = _model_inputs()
        if not st.form_submit_button("Measure"):
            return
    try:
        choices = models.parse() if models else Choices()
        file = _chosen_file(upload, path)
        run = text_table.measure_file(file, choices, dict(reader_settings()), _progress_bar(), file.name)
        desk.open(RunRef(library.store_run(f"{file.stem}, measured", run)))
    except RewardError as error:
        st.error(sentence(str(error)))
    else:
        st.rerun()


def _model_inputs() -> _TypedModels:
    defaults = Choices()
    with st.container(horizontal=True):
        language_model = st.text_input("Language model", defaults.language_model)
        encoder = st.text_input("Encoder", defaults.encoder)
        detectors = st.text_input(
            "Detectors",
            CURVATURE,
            help="curvature, MODEL:AI_LABEL or column:NAME, with commas between. Add =WEIGHT to weight one.",
        )
    return _TypedModels(language_model, encoder, detectors)


def _chosen_file(upload: UploadedFile | None, path: str) -> Path:
    if upload:
        return library.path_of(library.store_file(upload.name, upload.getvalue()))
    if not path:
        raise RewardError("choose a table of texts first.", code="missing-data")
    return Path(path).expanduser()


def score_pair(desk: Desk) -> None:
    """Draw the form. When it is sent, show what the pair is paid: by the edited reward, if a text run is open."""
    spec = desk.spec if desk.run.domain == "text" else Spec.load("text")
    st.caption(markdown(f"Scored under “{spec.name}”, with your edits. {_DOWNLOAD}"))
    with st.form("pair", border=False):
        with st.container(horizontal=True):
            original = st.text_area("Original", max_chars=MOST_CHARACTERS)
            completion = st.text_area("Completion", max_chars=MOST_CHARACTERS)
        with st.container(horizontal=True, vertical_alignment="center"):
            is_sent = st.form_submit_button("Score")
            is_esl = st.checkbox("Written by a learner of English")
    if not is_sent:
        return
    sheet = Sheet(pa.table({"original": [original], "completion": [completion], "is_esl": [is_esl]}))
    area = st.empty()  # holds the progress bar, and then what replaces it
    try:
        with area:
            scores = score(text_table.measure_sheet(sheet, Choices(), {}, _progress_bar(), "this pair"), spec)
    except RewardError as error:
        area.error(sentence(str(error)))
        return
    with area.container():
        _pair_result(scores, spec)


def _pair_result(scores: Scores, spec: Spec) -> None:
    signals = scores.run.steps.to_pylist()[0]
    with st.container(horizontal=True):
        st.metric("Reward", amount(scores.returns.iloc[0]))
        for name in text_table.MEASURED:
            value = signals[name]
            st.metric(markdown(signal_label(spec, name)), "missing" if value is None else amount(value))
    paid = {markdown(term_label(spec, str(name))): [amount(value)] for name, value in scores.terms.iloc[0].items()}
    st.table(pd.DataFrame(paid), hide_index=True, border="horizontal")
    st.caption(markdown(" ".join(scores.notes)))


def _progress_bar() -> Report:
    """Draw a progress bar. Gives the function that moves it."""
    bar = st.progress(0.0, "Starting")
    return lambda task, done, total: bar.progress(done / total, markdown(f"{task}: {done:,} of {total:,} texts"))
