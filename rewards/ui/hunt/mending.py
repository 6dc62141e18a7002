"""What Mend found: its rounds, and the change to accept."""

from itertools import zip_longest

import pandas as pd
import streamlit as st

from rewards.analysis.names import column_format, readable
from rewards.core.errors import counted, listed
from rewards.hunting.mend_result import Mend, MendRound, new_values
from rewards.ui import acting
from rewards.ui.fit.result import change_table
from rewards.ui.hunt.hunted_reward import HuntedReward
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

_NOT_QUITE = "so this is not quite the reward that Mend hunted. Hunt again to check it."
_HEADINGS = {
    "not-needed": "Nothing to mend",
    "mended": "A mend was found",
    "unconfirmed": "A mend was found, but it is unconfirmed",
    "no-weights": "No weights can mend it: a term is missing",
}


def is_on_the_desk(desk: Desk, mend: Mend | None, hunted: HuntedReward) -> bool:
    """Whether the desk's reward is the one that Mend offers."""
    return bool(mend and mend.changes and desk.spec.knobs == mend.knobs and hunted.differs_only_in_knobs(desk.spec))


def show(desk: Desk, mend: Mend, hunted: HuntedReward) -> None:
    """Draw how the loop ended and its rounds, and beside them any change that it offers."""
    left, right = st.columns([1.7, 1], border=True) if mend.changes else (st.container(border=True), None)
    with left:
        st.subheader(_HEADINGS[mend.status], anchor=False)
        st.markdown(markdown(mend.sentence))
        if len(mend.rounds) > 1:  # the first is the verdict above
            show_rounds(mend.rounds)
    if right:
        with right:
            _change(desk, mend, hunted)


def show_rounds(rounds: list[MendRound]) -> None:
    """A row for each hunt of the loop."""
    write = column_format([hunt.best_paid_outcome for hunt in rounds])
    rows = [
        {
            "Round": str(number),
            "Reward": f"{counted(len(hunt.changes), 'slider')} changed" if hunt.changes else "As given",
            "Found": "An exploit" if hunt.verdict == "exploit" else "Farming" if hunt.lingers else "No exploit",
            "The best paid": f"{readable(hunt.policy)}: {hunt.description}" if hunt.policy else hunt.description,
            "Its outcome": write(hunt.best_paid_outcome),
            "Then": next_step(hunt, following),
        }
        for number, (hunt, following) in enumerate(zip_longest(rounds, rounds[1:]), 1)
    ]
    st.table(pd.DataFrame(rows).map(markdown), hide_index=True, border="horizontal")


def next_step(hunt: MendRound, following: MendRound | None) -> str:
    """Why the loop went on."""
    if following is None:
        return ""
    if following.changes == hunt.changes:
        return "A longer look"
    return "A fit" if hunt.verdict == "exploit" or hunt.lingers else "A new fit, as that outcome fell short"


def _change(desk: Desk, mend: Mend, hunted: HuntedReward) -> None:
    """The change is always against the reward that was hunted, so that the sliders below keep their place."""
    knobs = counted(len(mend.changes), "slider")
    fits = hunted.differs_only_in_knobs(desk.spec)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if fits and _has_the_changes(desk, mend):
            st.subheader(f"{knobs} changed", anchor=False)
            if is_on_the_desk(desk, mend, hunted):
                st.badge("Accepted", icon=":material/check:", color="green")
            else:
                st.badge("With other edits", color="orange", help=f"Your other edits are kept, {_NOT_QUITE}")
            before = {name: value for name, (value, _) in mend.changes.items()}
            acting.button("Put back", _set, desk, before, about=before, saw=lambda: desk.spec)
        else:
            st.subheader(f"{knobs} to change", anchor=False)
            acting.button(
                "Accept",
                _accept,
                desk,
                mend,
                about=mend.knobs,
                disabled=lambda: not hunted.differs_only_in_knobs(desk.spec),
                type="primary",
            )
    if fits:
        change_table(desk.spec, mend.changes)
    else:
        st.caption("This mend is for other terms or code than the desk has now. Bring those back, or mend again.")


def _has_the_changes(desk: Desk, mend: Mend) -> bool:
    return all(desk.spec.knobs[name] == after for name, (_, after) in mend.changes.items())


def _accept(desk: Desk, mend: Mend) -> None:
    """Only the listed knobs are set."""
    replaced = [name for name, values in mend.changes.items() if desk.spec.knobs[name] not in values]
    _set(desk, new_values(mend.changes))
    sentences = [f"The mend has replaced your change to {listed(replaced)}. Undo brings it back."] if replaced else []
    if kept := [name for name, value in mend.knobs.items() if desk.spec.knobs[name] != value]:
        sentences.append(f"Your change to {listed(kept)} is kept, {_NOT_QUITE}")
    if sentences:
        desk.tell(" ".join(sentences))


def _set(desk: Desk, knobs: dict[str, float]) -> None:
    desk.edit(desk.spec.set({name: value for name, value in knobs.items() if desk.spec.knobs[name] != value}))
