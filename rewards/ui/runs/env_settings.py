"""Controls for a built-in environment's settings, for simulating and for training."""

from typing import Any, NamedTuple

import streamlit as st


class _Control(NamedTuple):
    label: str
    default: Any  # the sample's
    low: Any = None
    high: Any = None
    step: Any = None
    about: str | None = None


def _controls(domain: str) -> dict[str, _Control]:
    if domain == "trading":
        return {
            "spread": _Control("Bid-ask spread", 0.01, 0.0, 1.0, 0.01),
            "hard_stop": _Control("Hard stop at −15%", False),
        }
    from rewards.domains.grid.simulate import SAMPLE

    return {
        "size": _Control("Map size", SAMPLE.size, 7, 50),
        "max_steps": _Control("Step limit", SAMPLE.max_steps, 1, 2000, 50),
        "monster_share": _Control(
            "Monsters", SAMPLE.monster_share, 0.0, 0.4, 0.01, "The share of walkable cells that start with one."
        ),
    }


def show(domain: str, key: str) -> None:
    for name, it in _controls(domain).items():
        style: dict[str, Any] = {"key": f"{key}_{name}", "help": it.about, "persist_state": "session"}
        if isinstance(it.default, bool):
            with st.container(height=40, width="content", border=False, vertical_alignment="center"):
                st.checkbox(it.label, it.default, **style)
        else:
            st.number_input(it.label, it.low, it.high, it.default, it.step, width=140, **style)


def chosen(domain: str, key: str) -> dict[str, Any]:
    """The settings that differ from the sample's."""
    controls = _controls(domain)
    values = {name: st.session_state[f"{key}_{name}"] for name in controls}
    # A number's − and + buttons leave rounding errors.
    values = {name: round(it, 9) if isinstance(it, float) else it for name, it in values.items()}
    return {name: it for name, it in values.items() if it != controls[name].default}
