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

from rewards.ui import actions, session

WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def pack(bulk: dict[str, Any]) -> bytes:
    """A header's length, the JSON header, then the NumPy arrays that stood anywhere in it, as float64."""
    arrays: list[bytes] = []

    def stand_in(array: ArrayLike) -> dict[str, int]:
        arrays.append(np.ascontiguousarray(array, "<f8").tobytes())
        return {"$floats": len(arrays[-1]) // 8}

    header = json.dumps(bulk, default=stand_in, allow_nan=False, separators=(",", ":")).encode()
    return b"".join([struct.pack("<I", len(header)), header, *arrays])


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


@cache
def _component(name: str) -> Callable[..., object]:
    if name in ("bulk", "history"):
        return st.components.v2.component(name, js=bundle(f"{name}.js"))
    script = bundle("adapter.js", f"{name}.js") + f"\nexport default adapt({name.capitalize()});"
    style = "\n".join(
        (WEB / f"{part}.css").read_text(encoding="utf-8")
        for part in ("base", "panel", *["player"] * (name == "arena"), name)
    )
    return st.components.v2.component(name, js=script, css=style)


def mount(name: str, data: dict[str, Any], bulk: dict[str, Any]) -> None:
    """`bulk`, which a live knob does not change, goes by itself: Streamlit sends an unchanged message only once."""
    packed = pack(bulk)
    digest = hashlib.sha1(packed, usedforsecurity=False).hexdigest()
    data = {**data, "bulk": digest, "applied": st.session_state.get("applied")}
    with st.container(gap=None):
        _component("bulk")(data=digest.encode() + packed, key=f"{name}_bulk", height=0)
        _component(name)(data=data, key=name, on_actions_change=lambda: _receive(name))


def keep_history_clean() -> None:
    with st.container(key="hidden"):
        _component("history")(key="history")


def _receive(name: str) -> None:
    """Apply each action once. The browser sends a batch again if it sees no answer."""
    batch = (st.session_state.get(name) or {}).get("actions")  # it is gone if the page has just changed
    if not batch or batch["id"] == st.session_state.get("applied"):
        return
    st.session_state["applied"] = batch["id"]
    for action in batch["actions"]:
        if action["type"] == "replay":
            session.open_replay(action["episode"], action["agent"])
        else:
            session.attempt(actions.apply, session.desk(), action)
