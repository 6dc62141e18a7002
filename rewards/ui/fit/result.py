"""A fit's result on the page: how well it ranks, and the change to accept."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from rewards.analysis.fit import Fit, fit
from rewards.analysis.fit.fitting import outcome_values
from rewards.analysis.names import number, readable, signal_label
from rewards.analysis.sensitivity import policies
from rewards.core.errors import RewardError, counted
from rewards.core.scoring.scoring import Scores, score
from rewards.ui import session
from rewards.ui.cards import chart
from rewards.ui.fit.preferences import Request, describe, knob_names
from rewards.views.figures import fit as fit_figures
from rewards.views.text import markdown, sentence
from rewards.workspace.desk import Desk

_MOST_ROWS = 30
_ALIGNMENT = "Kendall's tau-b: 1 if every pair is in the wanted order, 0 for chance, −1 if all are reversed."
_HELD_OUT = (
    "On what the fit did not see, by five-fold cross-validation. "
    "Pairs are offered because they are in doubt, so on those it is lower than it would be on pairs at random."
)


@dataclass(frozen=True)
class Proposal:
    request: Request
    before: Scores
    found: Fit


def propose(scores: Scores, request: Request) -> Proposal | str:
    """The fit, or why there is none. One that was just accepted stays on show, instead of a fit to itself."""
    if request.is_empty:
        return "Say what the reward should prefer, and the smallest change that does it appears here."
    last: Proposal | None = st.session_state.get("fit_proposal")
    same = last and last.request == request and last.before.run is scores.run
    if last and same and scores.spec in (last.before.spec, last.found.spec):
        return last
    try:
        found = fit(scores.run, scores.spec, outcome=request.outcome, prefer=request.prefer, lock=request.lock)
    except RewardError as error:
        return sentence(str(error))
    st.session_state["fit_proposal"] = proposal = Proposal(request, scores, found)
    return proposal


def alignment(proposal: Proposal | str) -> None:
    st.subheader("Does the fit rank better?", anchor=False)
    if isinstance(proposal, str):
        st.caption(proposal)
        return
    aligned = proposal.found.alignment
    against = describe(proposal.request, proposal.before.spec)
    interval = aligned.interval and "95%: {} to {}".format(*map(_figure, aligned.interval))
    st.caption(markdown(f"Alignment with {against}, from −1 to 1."), help=_ALIGNMENT)
    before, after, held_out = st.columns([1, 1, 1.7], gap="xsmall")
    before.metric("Before", _figure(aligned.before))
    after.metric("After", _figure(aligned.after))
    held_out.metric(
        "Held out", _figure(aligned.held_out), interval, delta_color="off", delta_arrow="off", help=_HELD_OUT
    )


def outcome_chart(proposal: Proposal | str) -> None:
    if isinstance(proposal, Proposal) and (outcome := proposal.request.outcome) is not None:
        before = proposal.before
        was, now = (it.matrix @ it.coefficients for it in (before, score(before.run, proposal.found.spec)))
        title = signal_label(before.spec, outcome)
        chart(fit_figures.against_outcome(outcome_values(before, outcome), was, now, title), "fit_outcome")


def policy_chart(proposal: Proposal | str) -> None:
    if isinstance(proposal, Proposal) and (found := policies(proposal.before.run)) and len(found.names) <= _MOST_ROWS:
        both = proposal.before, score(proposal.before.run, proposal.found.spec)
        means = [found.feature_means(it) @ it.coefficients for it in both]
        chart(fit_figures.policy_moves([readable(name) for name in found.names], *means), "fit_policies")


def change(desk: Desk, proposal: Proposal | str) -> None:
    if isinstance(proposal, str):
        st.subheader("What would change?", anchor=False)
        st.caption("Locks, ranges and signs are kept, and the overall scale is held. Nothing changes until you accept.")
        return
    found = proposal.found
    accepted = bool(found.changes) and desk.spec == found.spec
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        nothing = "No weights can do it" if found.conflicts else "Nothing to change"
        count = counted(len(found.changes), "knob")
        st.subheader(f"{count} {'changed' if accepted else 'to change'}" if found.changes else nothing, False)
        if accepted:
            st.badge("Accepted", icon=":material/check:", color="green")
            st.button("Put back", on_click=session.attempt, args=(desk.edit, proposal.before.spec))
        elif found.changes:
            st.button("Accept", type="primary", on_click=session.attempt, args=(desk.edit, found.spec))
    notes = found.notes
    if found.conflicts:
        st.warning("\n\n".join(markdown(note) for note in notes))
    if found.changes:
        labels = knob_names(found.spec, list(found.changes))
        rows = [
            (labels[name], number(was), number(now), _ratio(was, now)) for name, (was, now) in found.changes.items()
        ]
        numbers = {name: st.column_config.TextColumn(alignment="right") for name in ("From", "To", "Change")}
        table = pd.DataFrame(rows, columns=["Knob", *numbers])
        st.dataframe(table, hide_index=True, column_config=numbers, row_height=28, height=min(len(rows) * 28, 266) + 37)
    elif not notes:
        st.caption("No change to the unlocked knobs would rank them better.")
    if not found.conflicts and notes:
        st.caption(markdown(" ".join(notes)))
    if found.changes:
        st.caption("These are recorded episodes, re-scored. An agent trained on the new reward may find another way.")


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2) + 0.0:.2f}".replace("-", "−")


def _ratio(was: float, now: float) -> str:
    if not was or not now:
        return "turned on" if now else "turned off"
    ratio = now / was
    return f"× {ratio:,.{int(ratio < 10)}f}" if ratio >= 2 else f"{ratio - 1:+.0%}".replace("-", "−")
