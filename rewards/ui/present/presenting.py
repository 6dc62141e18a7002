"""The Present page: a story's current scene, and the row that chooses, saves and opens stories."""

import hashlib
from dataclasses import dataclass
from typing import Any

import streamlit as st

from rewards.core.errors import RewardError, located
from rewards.io.options import number, pairs
from rewards.reports.story import catalog as shelf
from rewards.reports.story import slides
from rewards.reports.story.model import MAX_BYTES, Story
from rewards.ui import components, session
from rewards.ui.toolbar import toolbar
from rewards.views.text import file_name
from rewards.workspace.desk import Desk


@dataclass(frozen=True)
class Showing:
    desk: Desk
    ref: str
    story: Story
    index: int

    @classmethod
    def on(cls, desk: Desk) -> "Showing":
        ref = shelf.chosen(desk)
        try:
            story = shelf.story_at(desk, ref)
        except RewardError as error:
            session.report(str(error))
            shelf.choose(desk, ref := shelf.DRAFT)
            story = shelf.story_at(desk, ref)
        asked = next(reversed(shelf.view(desk).get("scene", [])), "1")
        index = int(asked[:9]) - 1 if asked.isdecimal() else 0
        return cls(desk, ref, story, min(max(index, 0), len(story.scenes) - 1))

    @property
    def moved(self) -> dict[str, float]:
        """The viewer's sliders. They belong to the scene, and leave the desk's reward alone."""
        given = pairs(shelf.view(self.desk).get("slider", []), "KNOB=VALUE")
        return {name: number(value, f"the slider '{name}'") for name, value in given.items()}

    @property
    def version(self) -> str:
        return hashlib.sha256(repr((self.desk.ref, self.story)).encode()).hexdigest()[:16]


def chooser(showing: Showing) -> None:
    desk = showing.desk
    toolbar.select(
        "Story", ":material/co_present:", shelf.options(desk), showing.ref, lambda it: shelf.choose(desk, it), 380
    )


def edit_switch(showing: Showing) -> bool:
    view = shelf.view(showing.desk)
    editing = st.session_state["editing_story"] = bool(view.get("edit"))
    st.toggle("Edit story", key="editing_story", on_change=lambda: view.update(edit=[] if editing else ["1"]))
    return editing


def file_menu(showing: Showing) -> None:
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
            args=(_start, showing.desk),
        )
        # A new key after each upload empties the widget, so that a mended file can be sent again.
        key = f"story_upload_{st.session_state.setdefault('story_uploads', 0)}"
        st.file_uploader(
            "Open a story",
            key=key,
            max_upload_size=MAX_BYTES // 1_000_000,
            on_change=session.attempt,
            args=(_open, showing.desk, key),
        )


def deck(showing: Showing) -> None:
    story, index = showing.story, showing.index
    data: dict[str, Any] = {"story": showing.version, "index": index, "count": len(story.scenes)}
    try:
        data["scene"], bulk = slides.payload(showing.desk.run, story, index, showing.moved)
    except RewardError as error:  # the other scenes stay within reach
        data["fault"], bulk = f"This can't be shown: {error}", {}
    components.mount("deck", data, bulk, apply=lambda action: _apply(Showing.on(showing.desk), action))


def _apply(showing: Showing, action: dict[str, Any]) -> None:
    match action:
        case {"type": "scene", "index": int(index)}:
            shelf.view(showing.desk).update(scene=[str(index + 1)], slider=[])
        case {"type": "set", "knobs": dict(knobs), "scene": showing.index}:
            moved = showing.moved | knobs
            slides.payload(showing.desk.run, showing.story, showing.index, moved)  # so that a bad value is refused
            shelf.view(showing.desk)["slider"] = [f"{name}={value!r}" for name, value in moved.items()]


def _start(desk: Desk) -> None:
    shelf.keep(desk, Story(scenes=shelf.story_at(desk, shelf.DRAFT).scenes[:1]), 0)
    shelf.view(desk)["edit"] = ["1"]


def _open(desk: Desk, key: str) -> None:
    if (upload := st.session_state[key]) is not None:
        st.session_state["story_uploads"] += 1
        story = Story.parse(upload.getvalue(), upload.name)
        with located(f"{upload.name} does not fit the open run"):
            slides.check(desk.run, story)
        shelf.keep(desk, story, 0)
