"""Mount the mixer and the player. With `web/adapter.js`, this is all that they know of Streamlit."""

import hashlib
import json
import re
import struct
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import ArrayLike

from rewards.ui import session
from rewards.workspace import actions

WEB = Path(__file__).parent / "web"
_SLIDE = ("mixer", "player", "arena", "lineup", "slide", "bars")
_BUILT_ON = {"arena": ("player",), "deck": _SLIDE, "offline": _SLIDE}
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def pack(bulk: dict[str, Any]) -> bytes:
    """A header's length, the JSON header, then the NumPy arrays that stood anywhere in it, as float64, each once."""
    places: dict[bytes, tuple[int, int]] = {}

    def stand_in(array: ArrayLike) -> dict[str, tuple[int, int]]:
        numbers, start = np.ascontiguousarray(array, "<f8"), next(reversed(places.values()), (0, 0))[1]
        return {"$floats": places.setdefault(numbers.tobytes(), (start, start + numbers.size))}

    header = json.dumps(bulk, default=stand_in, allow_nan=False, separators=(",", ":")).encode()
    return b"".join([struct.pack("<I", len(header)), header, *places])


def bundle(*entries: str) -> str:
    """ES modules and their imports as one script. Their top-level names must differ."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            text = (WEB / name).read_text(encoding="utf-8")
            for needed in _IMPORT.findall(text):
                add(needed)
            sources[name] = _IMPORT.sub("", text)

    for entry in entries:
        add(entry)
    return "\n".join(sources.values())


def styles(name: str) -> str:
    """The style sheets of a view, after those of the views that it is built on."""
    parts = ("base", "panel", *_BUILT_ON.get(name, ()), name)
    return "\n".join((WEB / f"{part}.css").read_text(encoding="utf-8") for part in parts)


@cache
def _component(name: str) -> Callable[..., object]:
    if name in ("bulk", "history"):
        return st.components.v2.component(name, js=bundle(f"{name}.js"))
    script = bundle("adapter.js", f"{name}.js") + f"\nexport default adapt({name.capitalize()});"
    return st.components.v2.component(name, js=script, css=styles(name))


def mount(
    name: str,
    data: dict[str, Any],
    bulk: dict[str, Any],
    *,
    key: str | None = None,
    height: int | None = None,
    apply: Callable[[dict[str, Any]], None] | None = None,
) -> None:
    """`bulk`, which a live knob does not change, goes by itself: Streamlit sends an unchanged message only once.

    Views that share a page each need a `key`. Without a `height` in pixels, a view takes the rest of the window.
    `apply` gets the view's actions in place of the desk.
    """
    slot, packed = key or name, pack(bulk)
    digest = hashlib.sha1(slot.encode() + packed, usedforsecurity=False).hexdigest()
    data = {**data, "bulk": digest, "height": height, "applied": st.session_state.get(f"{slot}_applied")}
    with st.container(gap=None):
        _component("bulk")(data=digest.encode() + packed, key=f"{slot}_bulk", height=0)
        _component(name)(data=data, key=slot, on_actions_change=lambda: _receive(slot, apply or _apply_to_desk))


def keep_history_clean() -> None:
    with st.container(key="hidden"):
        _component("history")(key="history")


def _receive(slot: str, apply: Callable[[dict[str, Any]], None]) -> None:
    """Apply each action once. The browser sends a batch again if it sees no answer.

    A rerun can interrupt long work at its progress bar, so the batch is answered only when all of it is done.
    """
    state = st.session_state
    batch = (state.get(slot) or {}).get("actions")  # it is gone if the page has just changed
    if not batch:
        return
    if state.get(f"{slot}_left", (None,))[0] != batch["id"]:
        state[f"{slot}_left"] = batch["id"], list(batch["actions"])
    left = state[f"{slot}_left"][1]
    while left:
        session.attempt(apply, left[0])
        del left[:1]
    state[f"{slot}_applied"] = batch["id"]


def _apply_to_desk(action: dict[str, Any]) -> None:
    if action["type"] == "replay":
        session.open_replay(action["episode"], action["agent"])
    else:
        actions.apply(session.desk(), action)
