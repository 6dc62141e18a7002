"""Mount the mixer and the player. With `web/adapter.js`, this is all that they know of Streamlit."""

import hashlib
import json
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import ArrayLike

from rewards.ui import actions, session

WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


@dataclass(frozen=True)
class Bulk:
    """The part of a payload that a live knob does not change."""

    facts: dict[str, Any]
    arrays: dict[str, ArrayLike]

    def pack(self) -> bytes:
        """A header's length, the JSON header, then the arrays as float64."""
        arrays = {name: np.ascontiguousarray(values, "<f8") for name, values in self.arrays.items()}
        sizes = {name: values.size for name, values in arrays.items()}
        header = json.dumps({"facts": self.facts, "sizes": sizes}, allow_nan=False).encode()
        return b"".join([struct.pack("<I", len(header)), header, *(it.tobytes() for it in arrays.values())])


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
    if name == "bulk":
        return st.components.v2.component("bulk", js=bundle("bulk.js") + "\nexport default receiveBulk;")
    script = bundle("adapter.js", f"{name}.js") + f"\nexport default adapt({name.capitalize()});"
    style = "\n".join((WEB / f"{part}.css").read_text(encoding="utf-8") for part in ("base", "panel", name))
    return st.components.v2.component(name, js=script, css=style)


def mount(name: str, data: dict[str, Any], bulk: Bulk) -> None:
    """The matrix goes through a component of its own: Streamlit sends an unchanged message only once."""
    packed = bulk.pack()
    digest = hashlib.sha1(packed, usedforsecurity=False).hexdigest()
    data = {**data, "bulk": digest, "applied": st.session_state.get("applied")}
    with st.container(gap=None):
        _component("bulk")(data=digest.encode() + packed, key=f"{name}_bulk", height=0)
        _component(name)(data=data, key=name, on_actions_change=lambda: _receive(st.session_state[name]["actions"]))


def _receive(batch: dict[str, Any] | None) -> None:
    """Apply each action once. The browser sends a batch again if it sees no answer."""
    if not batch or batch["id"] == st.session_state.get("applied"):
        return
    st.session_state["applied"] = batch["id"]
    for action in batch["actions"]:
        if action["type"] == "replay":
            session.open_replay(action["episode"], action["agent"])
        else:
            session.attempt(actions.apply, session.desk(), action)
