"""What Present shows in place of a story that was not made on the open run."""

import streamlit as st

from rewards.core.errors import RewardError, counted
from rewards.reports.story import catalog, slides
from rewards.reports.story.model import Story
from rewards.ui import acting
from rewards.ui.present.presenting import Showing
from rewards.views.text import markdown
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef


def applies(showing: Showing) -> bool:
    """Whether the story may be about another run. One that names none is shown if a link brought it and it fits."""
    desk, run = showing.desk, showing.story.run
    if run is not None:
        return not run.is_of(desk.ref.ref)
    return bool(catalog.view(desk).get("confirm") or _misfits(desk, showing.story))


def show(showing: Showing) -> None:
    """Say which run the story was made on, and offer to open that one or to copy the story to this one."""
    desk, story = showing.desk, showing.story
    its_run, name = catalog.find_run(desk, story.run) if story.run else (None, None)
    with st.container(horizontal_alignment="center"), st.container(border=True, width=720, key="other_run"):
        st.subheader(markdown(story.title), anchor=False)
        if name is None:
            st.markdown("This story doesn't say which run it was made on.")
        else:
            which = "another run called " if name == desk.title else ""
            absent = "" if its_run else ", which is not among your runs. Open that on Runs, and choose the story again"
            st.markdown(f"This story was made on {which}**{markdown(name)}**{absent}.")
        caution = f"On {desk.title}, its captions would stand over other data."
        if misfits := _misfits(desk, story):
            caution += f" {misfits} of its {counted(len(story.scenes), 'scene')} can't be shown there."
        st.caption(markdown(caution))
        with st.container(horizontal=True):
            if its_run:
                label = markdown(f"Open {name}")
                acting.button(label, _open, showing, its_run, key="open_its_run", about=showing.ref, type="primary")
            acting.button("Copy the story to this run", _copy, showing, about=showing.ref)


def leave_for_report(showing: Showing) -> Showing:
    """A report is about the open run, so turn to a story of that."""
    desk = showing.desk
    _back_to_own_story(desk)
    desk.tell(f"The story that was open is not about {desk.title}, so the report has one that is.")
    return Showing.on(desk)


def _back_to_own_story(desk: Desk) -> None:
    view = catalog.view(desk)
    view.update(story=[], scene=[], slider=[], confirm=[])
    view["story"] = list(filter(None, [catalog.open_for_scenes(desk)]))


def _misfits(desk: Desk, story: Story) -> int:
    """How many scenes name something that the run lacks."""

    def count() -> int:
        misfits = 0
        for index in range(len(story.scenes)):
            try:
                slides.payload(desk.run, story, index, faults=[])
            except RewardError:
                misfits += 1
        return misfits

    return desk.run.cached(("misfits", repr(story), desk.code), count, lambda _: 100_000)


def _open(showing: Showing, run: RunRef) -> None:
    """The run that is left goes back to a story of its own."""
    desk = showing.desk
    _back_to_own_story(desk)
    desk.open(run)
    catalog.choose(desk, showing.ref, showing.index)


def _copy(showing: Showing) -> None:
    catalog.keep(showing.desk, showing.story.on(catalog.this_run(showing.desk)), source=showing.ref)
