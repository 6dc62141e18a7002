"""The notice on scenes that show an earlier version of the reward, with the button that updates them."""

import streamlit as st

from rewards.core.errors import counted
from rewards.reports.story import catalog, updating
from rewards.reports.story.model import Story
from rewards.ui import acting
from rewards.workspace.desk import Desk

_UPDATED = "story_as_updated"  # in the session: the `_state` after the last update


def notice(desk: Desk, story: Story, place: str) -> None:
    """Show it if any scene is behind, or else Undo if they have just been updated. `place` tells two notices apart."""
    ref = catalog.chosen(desk)
    numbers = updating.behind(story, desk.run, desk.spec)
    is_just_updated = _UPDATED in st.session_state and st.session_state[_UPDATED] == _state(desk, story)
    if not (numbers or is_just_updated):
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if numbers:
            st.markdown(f":orange[:material/history:] **{updating.notice(numbers)}**", width="content")
            label = "Update it" if len(numbers) == 1 else "Update them"
            tip = "Titles, captions, filters and baselines stay. To leave a scene as a “before”, see Edit story."
            acting.button(label, _update, desk, ref, key=f"update_in_{place}", about=ref, help=tip)
        else:
            st.caption("The scenes now show the current reward. Check that their words still hold.", width="content")
            acting.button("Undo the update", _undo, desk, key=f"undo_update_in_{place}", about=ref, type="tertiary")


def _state(desk: Desk, story: Story) -> tuple[str, int, str]:
    """Another edit or a turn of the scene changes it, which leaves Undo to the editing form."""
    return catalog.chosen(desk), catalog.scene_index(desk, story), story.to_toml()


def _update(desk: Desk, ref: str) -> None:
    story = catalog.update(desk, ref)
    st.session_state[_UPDATED] = _state(desk, story)
    if left := updating.behind(story, desk.run, desk.spec):
        cause = "can't be shown under the current reward, as when a filter finds nothing there"
        desk.tell(f"{counted(len(left), 'scene')} {cause}. Edit, keep or remove what is left.", stays=True)


def _undo(desk: Desk) -> None:
    if st.session_state.pop(_UPDATED, None):
        catalog.restore(desk, "past")
