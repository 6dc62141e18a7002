"""The Present page: a story's current scene, and the row that chooses, saves and opens stories."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from rewards.core.errors import RewardError, located
from rewards.io.options import number, pairs
from rewards.reports.story import captions, catalog, saving, slides, updating
from rewards.reports.story.model import MAX_BYTES, Scene, Story
from rewards.reports.story.subjects import ScoredScene
from rewards.ui import acting, components, session
from rewards.ui.hunt import exploits
from rewards.ui.toolbar import toolbar
from rewards.views.text import file_name, markdown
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
        return cls(desk, ref, story, catalog.scene_index(desk, story))

    @property
    def scene(self) -> Scene:
        """The current scene."""
        return self.story.scenes[self.index]

    @property
    def origin(self) -> str:
        """What actions name the story by. It holds when a first edit makes a copy, so no box loses its typing."""
        return catalog.saved(self.desk).history(self.ref).source or self.ref

    @property
    def moved(self) -> dict[str, float]:
        """The viewer's sliders. They belong to the scene, and leave the desk's reward alone."""
        given = pairs(catalog.view(self.desk).get("slider", []), "NAME=VALUE")
        return {name: number(value, f"the slider '{name}'") for name, value in given.items()}

    @property
    def field_faults(self) -> list[str]:
        """What is wrong with the fields in the current scene's title and caption."""
        faults: list[str] = []
        with suppress(RewardError):  # the scene itself says that
            scored = ScoredScene(self.desk.shown_run, self.story, self.scene, self.moved)
            for words in self.scene.title, self.scene.caption:
                captions.fill(words, scored, faults)
        return list(dict.fromkeys(faults))

    @property
    def version(self) -> str:
        """A short text that changes whenever the run or the story does."""
        return hashlib.sha256(repr((self.desk.ref, self.story)).encode()).hexdigest()[:16]


def chooser(showing: Showing) -> None:
    """Show the open run, and the list of stories to choose from."""
    desk = showing.desk
    acting.receiver("undo", lambda action: _undo(desk, action))
    with st.container(horizontal=True, gap="xsmall", width="content", key="story_choice"):
        toolbar.select("Run", ":material/database:", desk.runs(), desk.ref, desk.open, any_run=True)
        stories = catalog.options(desk)
        toolbar.select("Story", ":material/co_present:", stories, showing.ref, lambda ref: _choose(desk, ref), 380)


def edit_switch(showing: Showing) -> bool:
    """Show the switch for the editing form, and give whether it is on."""
    desk = showing.desk
    editing = bool(catalog.view(desk).get("edit"))
    acting.field(st.toggle, "Edit story", editing, lambda on: catalog.view(desk).update(edit=["1"] if on else []))
    return editing


def file_menu(showing: Showing) -> None:
    """Show the menu that saves the story as a file, deletes it, starts a new one or opens a file."""
    desk, stories = showing.desk, catalog.saved(showing.desk)
    with st.popover("Story file", type="tertiary"):
        st.download_button(
            "Save this story",
            showing.story.to_toml,
            f"{file_name(showing.story.title)}.story.toml",
            "application/toml",
            icon=":material/download:",
            on_click="ignore",
            width="stretch",
        )
        acting.button("Start a new story", _start_story, desk, icon=":material/add:", width="stretch")
        if stories.owns(showing.ref):
            icon = ":material/delete:"
            acting.button("Delete this story", _delete, showing, about=showing.ref, icon=icon, width="stretch")
        if deleted := stories.last_deleted():
            label, icon = markdown(f"Bring back “{deleted.title[:40]}”"), ":material/restore_from_trash:"
            acting.button(label, _undelete, desk, key="undelete_story", icon=icon, width="stretch")
        megabytes = MAX_BYTES // 1_000_000
        acting.take(st.file_uploader, "Open a story", _open_upload, desk, key="story_upload", max_upload_size=megabytes)


def deck(showing: Showing) -> None:
    """Show the current scene, with the controls that lead to the others."""
    desk, story, index = showing.desk, showing.story, showing.index
    ids = [scene.id for scene in story.scenes]
    data: dict[str, Any] = {"story": showing.version, "index": index, "ids": ids, "run": desk.title}
    try:
        run, marked = desk.shown_run, updating.with_columns_marked(story, desk.run, desk.spec)
        slide, bulk = slides.payload(run, marked, index, showing.moved, faults=[])
        specs = desk.spec, desk.original, desk.setting.baseline.spec
        data["scene"] = slide | updating.marks(
            run, showing.scene, specs, slide["reward"], partial(exploits.sentence_on, desk)
        )
    except RewardError as error:  # the other scenes stay within reach
        data["fault"] = f"This can't be shown: {error}"
        bulk = {}
    if not catalog.view(desk).get("edit"):  # the form shows them under the caption
        for fault in showing.field_faults:
            session.report(f"Scene {index + 1} has a field that can't be filled in. {fault}")
    components.mount("deck", data, bulk, apply=partial(_apply, desk, showing.origin), about=showing.origin)


def _apply(desk: Desk, origin: str, action: components.Action) -> None:
    """Turn to a scene, or move the viewer's sliders. What was meant for another story or scene is dropped."""
    showing = Showing.on(desk)
    if showing.origin != origin:
        return
    match action:
        case {"type": "scene", "id": str(scene_id)}:
            catalog.turn_to(desk, scene_id)
        case {"type": "set", "knobs": dict(knobs), "scene": showing.scene.id}:
            moved = showing.moved | knobs
            slides.payload(desk.run, showing.story, showing.index, moved, faults=[])  # so that a bad value is refused
            catalog.view(desk)["slider"] = [f"{name}={value!r}" for name, value in moved.items()]


def _undo(desk: Desk, action: components.Action) -> None:
    """Ctrl+Z belongs to the story while that is being edited. It never changes the reward, which is not on show."""
    if catalog.view(desk).get("edit"):
        catalog.restore(desk, "past" if action["type"] == "undo" else "future")


def _choose(desk: Desk, ref: str) -> None:
    """A story of the first release names no run, so the page asks before it shows that on this one."""
    catalog.choose(desk, ref)
    if saving.is_saved(ref) and catalog.story_at(desk, ref).run is None:
        catalog.view(desk)["confirm"] = ["1"]


def _start_story(desk: Desk) -> None:
    catalog.keep(desk, Story(scenes=catalog.story_at(desk, catalog.DRAFT).scenes[:1]))
    catalog.view(desk)["edit"] = ["1"]


def _delete(showing: Showing) -> None:
    desk = showing.desk
    catalog.saved(desk).delete(showing.ref)
    catalog.view(desk).update(story=[], scene=[], slider=[])
    desk.tell(f"“{showing.story.title}” was deleted. “Story file” can bring it back.")


def _undelete(desk: Desk) -> None:
    if ref := catalog.saved(desk).undelete():
        catalog.choose(desk, ref)


def _open_upload(desk: Desk, upload: Any) -> None:
    """A file that names no run is taken to be about the open one, if it fits that."""
    if upload is None:
        return
    story = Story.parse(upload.getvalue(), upload.name).with_code(desk.code)
    if story.run is None:
        with located(f"{upload.name} does not fit the open run"):
            slides.check(desk.run, story, faults=[])
    catalog.keep(desk, story)
