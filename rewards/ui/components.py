"""Put the browser's views on a page, and take in their actions. The browser's half is `web/adapter.js`."""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from rewards.ui import session
from rewards.ui.toolbar import editor
from rewards.views import assets
from rewards.workspace import actions

Action = dict[str, Any]


def mount(
    name: str,
    data: dict[str, Any],
    bulk: dict[str, Any],
    *,
    key: str | None = None,
    height: int | None = None,
    apply: Callable[[Action], None] | None = None,
) -> None:
    """Show the view `web/entries/NAME.js` with `data` and `bulk`.

    `bulk`, which a live knob does not change, goes by itself: Streamlit sends an unchanged message only once.
    Views that share a page each need a `key`. Without a `height` in pixels, a view takes the rest of the window.
    `apply` gets the view's actions in place of the desk.
    """
    slot = key or name
    packed = assets.pack(bulk)
    digest = hashlib.sha1(slot.encode() + packed, usedforsecurity=False).hexdigest()
    data = {**data, "bulk": digest, "height": height, "applied": st.session_state.get(f"{slot}_applied")}
    with st.container(gap=None):
        script("bulk")(data=digest.encode() + packed, key=f"{slot}_bulk", height=0)
        _view(name)(data=data, key=slot, on_actions_change=lambda: _receive(slot, apply or _apply_to_desk))


def keep_history_clean() -> None:
    """Have the browser's Back button leave the page, and not step through each edit in its address."""
    with st.container(key="hidden"):
        script("history")(key="history")


@cache
def script(name: str) -> Callable[..., object]:
    """`web/entries/NAME.js` as a Streamlit component that shows nothing. Call the result to run it on the page."""
    return st.components.v2.component(name, js=assets.bundle(name))


@cache
def _view(name: str) -> Callable[..., object]:
    return st.components.v2.component(name, js=assets.bundle(name), css=assets.styles(name))


def _receive(slot: str, apply: Callable[[Action], None]) -> None:
    """Apply each action once. The browser sends a batch again if it sees no answer.

    A rerun can interrupt long work at its progress bar, so the batch is answered only when all of it is done.
    """
    state = st.session_state
    batch = (state.get(slot) or {}).get("actions")  # it is gone if the page has just changed
    if not batch:
        return
    begun_batch, pending = state.get(f"{slot}_left", (None, []))
    if begun_batch != batch["id"]:
        pending = list(batch["actions"])
        state[f"{slot}_left"] = batch["id"], pending
    while pending:
        session.attempt(apply, pending[0])
        del pending[:1]
    state[f"{slot}_applied"] = batch["id"]


def _apply_to_desk(action: Action) -> None:
    if action["type"] == "replay":
        session.open_replay(action["episode"], action["agent"])
    elif action["type"] == "write_terms":
        editor.open_on_tune()
    else:
        actions.apply(session.desk(), action)
