"""Put the browser's views on a page, and take in their actions. The browser's half is `web/adapter.js`."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import streamlit as st

from rewards.ui import acting, recipe_route, session
from rewards.ui.toolbar import editor
from rewards.views import assets
from rewards.views.drag.following import RowSource
from rewards.workspace import actions

Action = acting.Action


def mount(
    name: str,
    data: dict[str, Any],
    bulk: dict[str, Any],
    *,
    key: str | None = None,
    height: int | None = None,
    apply: Callable[[Action], None] | None = None,
    about: object = None,
) -> None:
    """Show the view `web/entries/NAME.js` with `data` and `bulk`.

    `bulk`, which a live knob does not change, goes by itself: Streamlit sends an unchanged message only once.
    Views that share a page each need a `key`. Without a `height` in pixels, a view takes the rest of the window.
    `apply` gets the view's actions in place of the desk. A late one goes to the `apply` that was given with the
    same `about`, so that should name the item on show.
    """
    slot = key or name
    sources: list[RowSource] = []
    packed = assets.pack(bulk, sources)
    digest = hashlib.sha1(slot.encode() + packed, usedforsecurity=False).hexdigest()
    if apply is None:
        apply, about = partial(_apply_to_desk, _reward()), (about, _reward())
    target = acting.receiver(slot, apply, about)
    data = {**data, "bulk": digest, "height": height, "target": target, "applied": acting.receipt()["done"]}
    data["recipes"] = recipe_route.address(slot, sources)
    with st.container(gap=None):
        script("bulk")(data=digest.encode() + packed, key=f"{slot}_bulk", height=0)
        _view(name)(data=data, key=slot)


def run_page_scripts() -> None:
    """Run the scripts that every page has, before anything else of it.

    One carries the user's actions. The other has the Back button leave the page, and not step through each edit.
    """
    acting.catch_up()
    with st.container(key="hidden"):
        script("history")(key="history")
        script("acting")(data=acting.receipt(), key=acting.OUTBOX, on_sent_change=acting.catch_up)


@cache
def script(name: str) -> Callable[..., object]:
    """`web/entries/NAME.js` as a Streamlit component that shows nothing. Call the result to run it on the page."""
    return st.components.v2.component(name, js=assets.bundle(name))


@cache
def _view(name: str) -> Callable[..., object]:
    return st.components.v2.component(name, js=assets.bundle(name), css=assets.styles(name))


def _apply_to_desk(reward: str | None, action: Action) -> None:
    """An edit goes to the `reward` that the view showed, though another may have been chosen since."""
    desk = session.desk()
    if action["type"] == "replay":
        session.open_replay(action["episode"], action["agent"])
    elif action["type"] == "write_terms":
        editor.open_on_tune()
    elif action["type"] == "view" or reward == _reward():
        actions.apply(desk, action)
    else:
        with desk.visiting(desk.ref, reward):
            actions.apply(desk, action)


def _reward() -> str | None:
    setting = session.desk().work.setting
    return setting.current.ref if setting else None
