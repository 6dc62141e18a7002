"""Controls for a domain's settings, for simulating and for training. They are drawn from its simulator's settings."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from rewards.training.catalog import simulated_domains, simulator_of
from rewards.training.simulator import FormField, OfferedSetting


def show(domain: str, form: str, start: Mapping[str, Any] | None = None) -> None:
    """Draw a control for each setting. `form` starts the widgets' keys, so that two forms keep their own values.

    A new session's controls begin at `start`, where that has the setting.
    """
    for setting in _form_settings(domain):
        field, value = setting.offer, (start or {}).get(setting.name, setting.default)
        common: dict[str, Any] = {"key": _key(form, setting.name), "help": field.help, "persist_state": "session"}
        if setting.annotation is bool:
            with st.container(height=40, width="content", border=False, vertical_alignment="center"):
                st.checkbox(field.label, value, **common)
        else:
            st.number_input(field.label, field.low, field.high, value, field.step, width=140, **common)


def chosen(domain: str, form: str) -> dict[str, Any]:
    """The values in the controls that `show` drew, by the setting's name, where they differ from the sample's."""
    changed = {}
    for setting in _form_settings(domain):
        value = st.session_state[_key(form, setting.name)]
        if isinstance(value, float):
            value = round(value, 9)  # a number's − and + buttons leave rounding errors
        if value != setting.default:
            changed[setting.name] = value
    return changed


def _form_settings(domain: str) -> list[OfferedSetting[FormField]]:
    if domain not in simulated_domains():  # it can be trained in, but has no scripted policies
        return []
    return simulator_of(domain).offered(FormField)


def _key(form: str, setting: str) -> str:
    return f"{form}_{setting}"
