"""The Runs page's forms for texts: measure a table of them, or score one typed pair."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import streamlit as st

from rewards.analysis.names import amount, signal_label, term_label
from rewards.core.errors import RewardError
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.domains.text import reader as text_table
from rewards.domains.text.batches import Report
from rewards.domains.text.choices import CURVATURE, Choices, Detector
from rewards.io.tables.sheet import Sheet
from rewards.ui.runs import sections as runs
from rewards.views.text import markdown, sentence
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

_DOWNLOAD = "The first use downloads gpt2 and e5-small-v2 (about 700 MB) from huggingface.co."


def measure_table(desk: Desk) -> None:
    st.caption(f"A table with original and completion columns, and optionally is_esl, group and labels. {_DOWNLOAD}")
    with st.form("measure", border=False):
        upload = st.file_uploader("Table of texts", label_visibility="collapsed")
        path, choices = "", Choices()
        if library.is_private():  # a visitor may not make the server read its disk or download other models
            path = st.text_input("Or its path").strip().strip("\"'")
            with st.container(horizontal=True):
                language = st.text_input("Language model", choices.language_model)
                encoder = st.text_input("Encoder", choices.encoder)
                detectors = st.text_input(
                    "Detectors",
                    CURVATURE,
                    help="curvature, MODEL:AI_LABEL or column:NAME, with commas between. Add =WEIGHT to weight one.",
                )
        if not st.form_submit_button("Measure"):
            return
    try:
        if library.is_private():
            choices = Choices(
                language.strip(), encoder.strip(), tuple(Detector.parse(it.strip()) for it in detectors.split(","))
            )
        if not upload and not path:
            raise RewardError("choose a table of texts first.")
        file = (
            library.path_of(library.store_file(upload.name, upload.getvalue())) if upload else Path(path).expanduser()
        )
        run = text_table.measure_file(file, choices, dict(runs.reader_settings()), _progress(), file.name)
        desk.open(RunRef(library.store_run(f"{file.stem}, measured", run)))
    except RewardError as error:
        st.error(sentence(str(error)))
    else:
        st.rerun()


def score_pair(desk: Desk) -> None:
    spec = desk.spec if desk.run.domain == "text" else Spec.load("text")
    st.caption(markdown(f"Scored under “{spec.name}”, with your edits. {_DOWNLOAD}"))
    with st.form("pair", border=False):
        with st.container(horizontal=True):
            texts = [st.text_area(label, max_chars=20_000) for label in ("Original", "Completion")]
        with st.container(horizontal=True, vertical_alignment="center"):
            asked, is_esl = st.form_submit_button("Score"), st.checkbox("Written by a learner of English")
    if not asked:
        return
    sheet = Sheet(pa.table({"original": texts[:1], "completion": texts[1:], "is_esl": [is_esl]}))
    area = st.empty()
    try:
        with area:
            scores = score(text_table.measure_sheet(sheet, Choices(), {}, _progress(), "this pair"), spec)
    except RewardError as error:
        area.error(sentence(str(error)))
        return
    row = scores.run.steps.to_pylist()[0]
    with area.container():
        with st.container(horizontal=True):
            st.metric("Reward", amount(scores.returns.iloc[0]))
            for name in text_table.MEASURED:
                st.metric(markdown(signal_label(spec, name)), "missing" if row[name] is None else amount(row[name]))
        paid = {markdown(term_label(spec, str(name))): [amount(value)] for name, value in scores.terms.iloc[0].items()}
        st.table(pd.DataFrame(paid), hide_index=True, border="horizontal")
        st.caption(markdown(" ".join(scores.notes)))


def _progress() -> Report:
    bar = st.progress(0.0, "Starting")
    return lambda stage, done, total: bar.progress(done / total, markdown(f"{stage}: {done:,} of {total:,} texts"))
