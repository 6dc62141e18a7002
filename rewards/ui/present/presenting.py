"""The Present page: a story's current scene, and the row that chooses, saves and opens stories."""

import hashlib
from dataclasses import dataclass
from typing import Any

import streamlit as st

from rewards.core.errors import RewardError, located
from rewards.io.options import number, pairs
from rewards.reports.story import catalog, slides
from rewards.reports.story.model import MAX_BYTES, Scene, Story
from rewards.ui import components, session
from rewards.ui.toolbar import toolbar
from rewards.views.data import last_value
from rewards.views.text import file_name
from rewards.workspace.desk import Desk


@dataclass(frozen=True)
class Showing:
    """The story on the page, the `ref` that names it in the URL, and the `index` of its current scene."""

    desk: Desk
    ref: str
    story: Story
    index: int

    @classmethod
    def on(cls, desk: Desk) -> "Showing":
        """What the desk's view asks for. A story that can't be opened is reported, and the draft takes its place."""
        ref = catalog.chosen(desk)
        try:
            story = catalog.story_at(desk, ref)
        except RewardError as error:
            session.report(str(error))
            ref = catalog.DRAFT
            catalog.choose(desk, ref)
            story = catalog.story_at(desk, ref)
        asked = last_value(catalog.view(desk), "scene") or "1"
        index = int(asked[:9]) - 1 if asked.isdecimal() else 0
        return cls(desk, ref, story, min(max(index, 0), len(story.scenes) - 1))

    @property
    def scene(self) -> Scene:
        """The current scene."""
        return self.story.scenes[self.index]

    @property
    def moved(self) -> dict[str, float]:
        """The viewer's sliders. They belong to the scene, and leave the desk's reward alone."""
        given = pairs(catalog.view(self.desk).get("slider", []), "KNOB=VALUE")
        return {name: number(value, f"the slider '{name}'") for name, value in given.items()}

    @property
    def version(self) -> str:
        """A short text that changes whenever the run or the story does."""
        return hashlib.sha256(repr((self.desk.ref, self.story)).encode()).hexdigest()[:16]


def chooser(showing: Showing) -> None:
    """Show the list of stories to choose from."""
    desk = showing.desk
    stories = catalog.options(desk)
    toolbar.select("Story", ":material/co_present:", stories, showing.ref, lambda ref: catalog.choose(desk, ref), 380)


def edit_switch(showing: Showing) -> bool:
    """Show the switch for the editing form, and give whether it is on."""
    view = catalog.view(showing.desk)
    editing = bool(view.get("edit"))
    st.session_state["editing_story"] = editing
    st.toggle("Edit story", key="editing_story", on_change=lambda: view.update(edit=[] if editing else ["1"]))
    return editing


def file_menu(showing: Showing) -> None:
    """Show the menu that saves the story, starts a new one or opens a file."""
    with st.popover("Story file", type="tertiary"):
        st.download_button(
            "Save this story",
            showing.story.to_toml(),
            f"{file_name(showing.story.title)}.story.toml",
            "application/toml",
            icon=":material/download:",
            on_click="ignore",
            width="stretch",
        )
        st.button(
            "Start a new story",
            icon=":material/add:",
            width="stretch",
            on_click=session.attempt,
            args=(_start_story, showing.desk),
        )
        # A new key after each upload empties the widget, so that a mended file can be sent again.
        key = f"story_upload_{st.session_state.setdefault('story_uploads', 0)}"
        st.file_uploader(
            "Open a story",
            key=key,
            max_upload_size=MAX_BYTES // 1_000_000,
            on_change=session.attempt,
            args=(_open_upload, showing.desk, key),
        )


def deck(showing: Showing) -> None:
    """Show the current scene, with the controls that lead to the others."""
    story, index = showing.story, showing.index
    data: dict[str, Any] = {"story": showing.version, "index": index, "count": len(story.scenes)}
    try:
        data["scene"], bulk = slides.payload(showing.desk.run, story, index, showing.moved)
    except RewardError as error:  # the other scenes stay within reach
        data["fault"] = f"This can't be shown: {error}"
        bulk = {}
    components.mount("deck", data, bulk, apply=lambda action: _apply(Showing.on(showing.desk), action))


def _apply(showing: Showing, action: components.Action) -> None:
    """Turn to a scene, or move the viewer's sliders. A move that was meant for another scene is dropped."""
    match action:
        case {"type": "scene", "index": int(index)}:
            catalog.view(showing.desk).update(scene=[str(index + 1)], slider=[])
        case {"type": "set", "knobs": dict(knobs), "scene": showing.index}:
            moved = showing.moved | knobs
            slides.payload(showing.desk.run, showing.story, showing.index, moved)  # so that a bad value is refused
            catalog.view(showing.desk)["slider"] = [f"{name}={value!r}" for name, value in moved.items()]


def _start_story(desk: Desk) -> None:
    catalog.keep(desk, Story(scenes=catalog.story_at(desk, catalog.DRAFT).scenes[:1]), 0)
    catalog.view(desk)["edit"] = ["1"]


def _open_upload(desk: Desk, key: str) -> None:
    if (upload := st.session_state[key]) is not None:
        st.session_state["story_uploads"] += 1
        story = Story.parse(upload.getvalue(), upload.name).with_code(desk.code)
        session.attempt(_open_story, desk, story, upload.name)  # so that it can be repeated when the widget is gone


def _open_story(desk: Desk, story: Story, name: str) -> None:
    with located(f"{name} does not fit the open run"):
        slides.check(desk.run, story)
    catalog.keep(desk, story, 0)
