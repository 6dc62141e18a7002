"""The Runs page's list of the viewer's own runs, with search, rename and delete."""

from datetime import datetime

import streamlit as st

from rewards.core.errors import counted, listed
from rewards.reports.story import catalog
from rewards.ui import acting, session
from rewards.ui.runs import opening
from rewards.views.text import markdown, sentence
from rewards.workspace import jobs, stored_runs
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef
from rewards.workspace.stored_runs import ListedRun

MOST_ROWS_UNSCROLLED = 5
FIRST_ROWS = 40  # the rest are drawn on request
MOST_TITLE_CHARACTERS = 100
_ASKED = "run_dialog"  # the dialog that is open, and its run


def show(desk: Desk) -> None:
    """Draw the list, if there is anything in it, and the dialog that one of its buttons has opened."""
    runs = stored_runs.listed(desk.folder, desk.workspace.runs())
    if not runs:
        return
    with st.container(border=True, key="your_runs"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.subheader("Your runs", anchor=False)
            search = st.text_input(
                "Search your runs",
                key="run_search",
                placeholder="Search",
                icon=":material/search:",
                label_visibility="collapsed",
                live=True,
                width=260,
            )
        found = [run for run in runs if _matches(desk, run, search)]
        if not found:
            st.caption(markdown(f"None of your {counted(len(runs), 'run')} has “{search}” in its name."))
        _rows(desk, [run for run in found if run.problem is None])
        if broken := [run for run in found if run.problem]:
            with st.expander(f"{len(broken):,} that can't be opened"):
                for run in broken:
                    _row(desk, run)
    if _ASKED in st.session_state:
        dialog, run = st.session_state[_ASKED]
        dialog(desk, run)


def _matches(desk: Desk, run: ListedRun, search: str) -> bool:
    """Every word must be in its title, or in the name or path that it came with."""
    names = f"{desk.workspace.title(run.ref)} {RunRef(run.ref).title if run.is_stored else run.ref}".casefold()
    return all(word in names for word in search.casefold().split())


def _rows(desk: Desk, runs: list[ListedRun]) -> None:
    if not runs:
        return
    shown = runs if st.session_state.get("all_runs") else runs[:FIRST_ROWS]
    with st.container(height=300 if len(runs) > MOST_ROWS_UNSCROLLED else "content", border=False, gap="xsmall"):
        for run in shown:
            _row(desk, run)
        if len(shown) < len(runs):
            acting.button(f"List all {len(runs):,}", st.session_state.update, {"all_runs": True}, key="list_all")


def _row(desk: Desk, run: ListedRun) -> None:
    title = markdown(desk.workspace.title(run.ref))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="small", key=f"run {run.ref}"):
        st.markdown(f"{title}  \n:small[:gray[{_about(desk, run)}]]", width="stretch")
        if run.problem is None:
            acting.button("Rename", _ask, _rename_dialog, run, key=f"rename_{run.ref}", type="tertiary")
        acting.button("Delete", _ask, _delete_dialog, run, key=f"delete_{run.ref}", type="tertiary")
        if run.problem is None:
            opening.show_button(desk, run.ref)


def _about(desk: Desk, run: ListedRun) -> str:
    """Markdown that tells two runs of one name apart."""
    if run.problem:
        return sentence(run.problem)
    if not run.is_stored:
        return markdown(run.ref)
    when = datetime.fromtimestamp(run.changed).astimezone()
    stored_as = RunRef(run.ref).title
    origin = "Stored" if stored_as == desk.workspace.title(run.ref) else f"{stored_as}, stored"
    return markdown(f"{origin} {when.day} {when:%b %Y, %H:%M}")


def _ask(dialog: object, run: ListedRun) -> None:
    st.session_state[_ASKED] = dialog, run


def _close() -> None:
    st.session_state.pop(_ASKED, None)


@st.dialog("Rename this run", on_dismiss=_close)
def _rename_dialog(desk: Desk, run: ListedRun) -> None:
    with st.form(f"rename {run.ref}", border=False):
        title = st.text_input("Name", desk.workspace.title(run.ref), max_chars=MOST_TITLE_CHARACTERS).strip()
        st.caption("Its files and links stay as they are.")
        is_sent = acting.button("Rename", about=run.ref, widget=st.form_submit_button, type="primary")
    if is_sent and not title:
        st.error("Type a name.")
    elif is_sent:
        _close()
        session.attempt(desk.workspace.rename_run, run.ref, title)
        st.rerun()


@st.dialog("Delete this run?", on_dismiss=_close)
def _delete_dialog(desk: Desk, run: ListedRun) -> None:
    title = markdown(desk.workspace.title(run.ref))
    if run.is_stored:
        st.markdown(f"Reward Desk's copy of **{title}** will be deleted, and links to it will stop working.")
    else:
        st.markdown(f"**{title}** will leave this list. Your own files at {markdown(run.ref)} are not touched.")
    if work := _work_on(desk, run.ref):
        st.markdown("This work goes with it:\n" + "\n".join(f"- {markdown(phrase)}" for phrase in work))
    else:
        st.markdown("You have no work on it.")
    if stories := catalog.made_on(desk, run.ref):
        titles = listed([f"“{story.title}”" for story in stories])
        st.markdown(markdown(f"What you made on Present is kept, but needs this run or a copy to another: {titles}."))
    st.caption("Named rewards stay. This can't be undone.")
    with st.container(horizontal=True, horizontal_alignment="right"):
        is_kept = acting.button("Keep it")
        is_confirmed = acting.button("Delete", key="destroy_run", about=run.ref)
    if is_confirmed:
        session.attempt(_delete, desk, run.ref)
    if is_kept or is_confirmed:
        _close()
        st.rerun()


def _work_on(desk: Desk, ref: str) -> list[str]:
    work = desk.work_on(ref)
    for job in jobs.of_run(desk.folder, ref):
        if job.running:
            work.append(f"the {job.record.kind} that is under way")
        elif job.record.works_on_run:
            work.append(f"the results of a {job.record.kind}")
    return work


def _delete(desk: Desk, ref: str) -> None:
    title = desk.workspace.title(ref)
    for job in jobs.of_run(desk.folder, ref):
        job.delete()
    desk.forget(ref)
    stored_runs.delete(desk.folder, ref)
    desk.tell(f"Deleted “{title}”." if RunRef(ref).is_stored else f"“{title}” has left the list. Its files stay.")
