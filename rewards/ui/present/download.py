"""The report's download button."""

import streamlit as st

from rewards.core.errors import RewardError
from rewards.reports.offline import document, privacy
from rewards.reports.story.model import Story
from rewards.views.text import file_name, sentence
from rewards.workspace.desk import Desk


def menu(desk: Desk, story: Story) -> None:
    """Show the menu that downloads a report on the desk's run and reward, told by `story`."""
    if st.session_state.pop("wants_report", False):
        st.session_state["report_menu"] = True
    popover = st.popover("Report", icon=":material/download:", key="report_menu", on_change="rerun")
    if not popover.open:
        return
    with popover, st.container(width=340):
        st.caption("One file with this story, the reward as it is now and working sliders. It opens offline.")
        texts = False
        if privacy.has_texts(desk.run):
            texts = st.checkbox("Include prompts and completion texts")
        try:  # here, since the download itself runs apart from the page and can't show an error
            document.check(desk.run, story, texts=texts)
        except RewardError as error:
            st.error(sentence(str(error)))
            return
        run = desk.run
        setting = desk.setting
        specs = setting.current.spec, setting.current.original, setting.baseline.spec
        st.download_button(
            "Download the report",
            lambda: document.html(run, *specs, story, texts=texts),
            f"{file_name(story.title)}.html",
            "text/html",
            type="primary",
            on_click="ignore",
            width="stretch",
        )
