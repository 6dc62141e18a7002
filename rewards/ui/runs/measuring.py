"""The text domain's own forms on the Runs page: measure a table of texts, or score one typed pair."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import streamlit as st

from rewards.analysis.names import amount, signal_label, term_label
from rewards.core.errors import RewardError
from rewards.core.models.batches import Report
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec
from rewards.domains.text import reader as text_table
from rewards.domains.text.choices import CURVATURE, Choices, Detector
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet
from rewards.ui import acting, job_watch
from rewards.ui.runs import reader_settings
from rewards.views.text import markdown, sentence, without_flags
from rewards.workspace import jobs
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.jobs import Job, JobKind, JobReporter

MEASUREMENT = JobKind("measurement", page="runs")
MOST_AT_ONCE = 2  # on the server
MOST_CHARACTERS = 20_000  # in a typed text
_DOWNLOAD = "The first use downloads gpt2 and e5-small-v2 (about 700 MB) from huggingface.co."


def measure_table(desk: Desk) -> None:
    """Draw the form. Sending it starts a job, which measures the table and stores the run."""
    st.caption(f"A table with original and completion columns, and optionally is_esl, group and labels. {_DOWNLOAD}")
    with st.form("measure", border=False):
        st.file_uploader("Table of texts", label_visibility="collapsed", key="measure_upload")
        if server.is_private():  # a visitor may not make the server read its disk or download other models
            st.text_input("Or its path", key="measure_path")
            _model_inputs()
        is_busy = jobs.under_way(desk.folder, MEASUREMENT) is not None
        is_sent = acting.button("Measure", disabled=is_busy, widget=st.form_submit_button)
    job_watch.under_form(desk, MEASUREMENT, partial(_start, desk) if is_sent else None)


def _model_inputs() -> None:
    defaults = Choices()
    with st.container(horizontal=True):
        st.text_input("Language model", defaults.language_model, key="measure_language_model")
        st.text_input("Encoder", defaults.encoder, key="measure_encoder")
        st.text_input(
            "Detectors",
            CURVATURE,
            key="measure_detectors",
            help="curvature, MODEL:AI_LABEL or column:NAME, with commas between. Add =WEIGHT to weight one.",
        )


def _typed_models() -> Choices:
    state = st.session_state
    detectors = tuple(Detector.parse(text.strip()) for text in state["measure_detectors"].split(","))
    return Choices(state["measure_language_model"].strip(), state["measure_encoder"].strip(), detectors)


def _start(desk: Desk) -> Job:
    upload = st.session_state["measure_upload"]
    path = st.session_state["measure_path"].strip().strip("\"'") if server.is_private() else ""
    if not upload and not path:
        raise RewardError("choose a table of texts first.", code="missing-data")
    choices = _typed_models() if server.is_private() else Choices()
    read = reader_settings.take_for_next_file()
    if upload:
        work = partial(_measure_upload, data_folder.safe_name(upload.name), upload.getvalue(), choices, read)
    else:
        work = partial(_measure, Path(path).expanduser(), choices, read)
    return jobs.start(desk.folder, MEASUREMENT, desk.ref.ref, work, most_running=MOST_AT_ONCE)


def _measure_upload(name: str, data: bytes, choices: Choices, read: Options, reporter: JobReporter) -> str:
    """The run holds the texts, so the table itself is not kept."""
    with TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_bytes(data)
        return _measure(file, choices, read, reporter)


def _measure(file: Path, choices: Choices, read: Options, reporter: JobReporter) -> str:
    def report(task: str, done: int, total: int) -> None:
        reporter.progress(f"{task}: {done:,} of {total:,} texts", done / total)

    run = text_table.measure_file(file, choices, read, report, file.name)
    return data_folder.store_run(f"{file.stem}, measured", run)


def score_pair(desk: Desk) -> None:
    """Draw the form. When it is sent, show what the pair is paid: by the edited reward, if a text run is open."""
    spec = desk.spec if desk.run.domain == "text" else Spec.load("text")
    st.caption(markdown(f"Scored under “{spec.name}”, with your edits. {_DOWNLOAD}"))
    with st.form("pair", border=False):
        with st.container(horizontal=True):
            original = st.text_area("Original", max_chars=MOST_CHARACTERS)
            completion = st.text_area("Completion", max_chars=MOST_CHARACTERS)
        with st.container(horizontal=True, vertical_alignment="center"):
            is_sent = acting.button("Score", widget=st.form_submit_button)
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
    st.caption(markdown(without_flags(" ".join(scores.notes))))


def _progress_bar() -> Report:
    """Draw a progress bar. Gives the function that moves it."""
    bar = st.progress(0.0, "Starting")
    return lambda task, done, total: bar.progress(done / total, markdown(f"{task}: {done:,} of {total:,} texts"))
