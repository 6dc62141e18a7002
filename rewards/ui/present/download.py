"""The report's download button."""

from functools import partial
from typing import Any

import streamlit as st

from rewards.analysis.comparing.request import CompareRequest
from rewards.core.errors import RewardError, listed
from rewards.core.run import storage
from rewards.reports.offline import document, privacy
from rewards.reports.offline.commands import RunSource, SpecDownload
from rewards.reports.story.model import Story
from rewards.ui import acting, session
from rewards.ui.hunt import exploits
from rewards.ui.present import behind
from rewards.views.text import file_name, markdown, sentence
from rewards.workspace import compare_choice, library
from rewards.workspace.desk import Desk

_TICKS = "report_ticks"  # in the session: the menu's checkboxes, by run and name


def ask_with_comparison(desk: Desk) -> None:
    """From a callback: go to the open menu, with the comparison ticked."""
    st.session_state["wants_report"] = True
    st.session_state.setdefault(_TICKS, {})[desk.ref.ref, "compare"] = True
    session.goto("present")


def is_wanted() -> bool:
    """Whether another page has just sent its user here for a report."""
    return bool(st.session_state.get("wants_report"))


def menu(desk: Desk, story: Story) -> None:
    """Show the menu that downloads a report on the desk's run and reward, told by `story`."""
    if st.session_state.pop("wants_report", False):
        st.session_state["report_menu"] = True
    popover = st.popover("Report", icon=":material/download:", key="report_menu", on_change="rerun")
    if not popover.open:
        return
    with popover, st.container(width=340):
        st.caption("One file with this story, the reward as it is now and working sliders. It opens offline.")
        behind.notice(desk, story, "report")
        if desk.shown_run.where:
            st.caption("It covers only the episodes that the filter leaves, and quotes the filter as it was typed.")
        if any(scene.where and scene.where != desk.shown_run.where for scene in story.scenes):
            st.caption("A scene with its own filter goes by that one, and quotes it as it was typed.")
        texts = False
        if privacy.has_texts(desk.run):
            texts = _ticked(desk, "texts", "Include prompts and completion texts", default=False)
        compare = _comparison(desk)
        try:  # here, since the download itself runs apart from the page and can't show an error
            document.check(desk.shown_run, story, texts=texts)
        except RewardError as error:
            st.error(sentence(str(error)))
            return
        run = desk.shown_run
        setting = desk.setting
        source = source_of(desk)
        specs = setting.current.spec, setting.current.original, setting.baseline.spec
        steps = _wants_step_data(desk, document.step_data_in(run, *specs, story, texts=texts, compare=compare))
        exploit_in = partial(exploits.sentence_on, desk)
        st.download_button(
            "Download the report",
            lambda: document.html(
                run, *specs, story, texts=texts, source=source, compare=compare, step_data=steps, exploit_in=exploit_in
            ),
            f"{file_name(story.title)}.html",
            "text/html",
            type="primary",
            on_click="ignore",
            width="stretch",
        )
        if not texts:
            _offer_withheld(document.withheld_specs(run, desk.spec, story, source, compare))


def _ticked(desk: Desk, name: str, label: str, *, default: bool, **style: Any) -> bool:
    """A checkbox that is as it was left on this run when the menu opens again. No link carries it."""
    ticks = st.session_state.setdefault(_TICKS, {})
    key = desk.ref.ref, name
    is_ticked = bool(ticks.get(key, default))
    acting.field(st.checkbox, label, is_ticked, lambda on: ticks.update({key: on}), key=f"report_{name}", **style)
    return is_ticked


def _wants_step_data(desk: Desk, sentence: str | None) -> bool:
    """If the report would hold any, say what, and let the user leave it out."""
    if sentence is None:
        return True
    is_ticked = _ticked(desk, "steps", "Include per-step data", default=True)
    st.caption(markdown(sentence) if is_ticked else "The sliders that need it, such as thresholds, will be fixed.")
    return is_ticked


def _comparison(desk: Desk) -> CompareRequest | None:
    """What the Compare page shows, if the user wants it. They do by default if they chose or came from there."""
    request = compare_choice.choice_on(desk).request
    if request is None:
        return None
    label = f"Include the comparison of {len(request.specs)} rewards"
    is_chosen = bool(desk.view_of(compare_choice.PAGE).get("reward"))
    return request if _ticked(desk, "compare", label, default=is_chosen, help="As on the Compare page") else None


def source_of(desk: Desk) -> RunSource:
    """How a report's commands name the desk's run. Files that were uploaded together are one folder."""
    path = library.path_of(desk.ref.ref)
    remark = ""
    if desk.ref.is_stored and storage.is_run(path):
        remark = f"{path.name} is a run's folder, in the data folder of the author's Reward Desk."
    elif desk.ref.is_stored and path.is_dir():
        remark = f"{path.name} is a folder with {listed(sorted(entry.name for entry in path.iterdir()))}."
    return RunSource.of([path], dict(desk.ref.read), remark)


def _offer_withheld(specs: list[SpecDownload]) -> None:
    if specs:
        st.caption("The report's commands need a spec that quotes texts, and so is left out. Pass it on if you wish.")
    for spec in specs:
        st.download_button(markdown(spec.name), spec.text, spec.name, "application/toml", on_click="ignore")
