"""A fit's result on the page: how well it ranks, and the change to accept.

Each section takes what `propose` gives: a `Proposal`, or the sentence that says why there is none.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256

import streamlit as st

from rewards.analysis.fit import Fit, fit
from rewards.analysis.fit.fitting import outcome_values
from rewards.analysis.names import fixed, number, percent, readable, signal_label
from rewards.analysis.ranking import perfection
from rewards.analysis.sensitivity import policies
from rewards.core.errors import RewardError, counted
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec
from rewards.ui import acting
from rewards.ui.cards import table
from rewards.ui.fit import charts
from rewards.ui.fit.preferences import Request, describe, knob_names
from rewards.views.text import markdown, sentence
from rewards.workspace.desk import Desk

_MOST_POLICIES_CHARTED = 30
_FIT_BYTES = 100_000  # about: its spec shares the program
_UNFITTED = "unfitted"  # the view's key for the reward from which the first accepted fit started
_ALIGNMENT = "Kendall's tau-b: 1 if every pair is in the wanted order, 0 for chance, −1 if all are reversed."
_HELD_OUT = (
    "On what the fit did not see, by five-fold cross-validation. "
    "Pairs are offered because they are in doubt, so on those it is lower than it would be on pairs at random."
)


@dataclass(frozen=True)
class Proposal:
    """The fit that was `found` for a `request`, and the scores that it started from."""

    request: Request
    before: Scores
    found: Fit

    def scores_after(self) -> Scores:
        """The run's scores under the fitted spec."""
        return score(self.before.run, self.found.spec)

    def answers(self, request: Request, scores: Scores) -> bool:
        """Whether this is the fit for `request` on `scores`, which may be from before it was accepted or after."""
        same_question = self.request == request and self.before.run is scores.run
        return same_question and scores.spec in (self.before.spec, self.found.spec)


def propose(scores: Scores, request: Request) -> Proposal | str:
    """The fit, or why there is none. One that was just accepted stays on show, instead of a fit to itself."""
    if request.is_empty:
        return "Say what the reward should prefer, and the smallest change that does it appears here."
    last: Proposal | None = st.session_state.get("fit_proposal")
    if last and last.answers(request, scores):
        return last
    try:
        # Kept with the run, for another tab, a reload, and a question that is asked again.
        key = "fit", scores.spec, scores.matrix_key, request
        found = scores.run.cached(key, lambda: _fitted(scores, request), lambda _: _FIT_BYTES)
    except RewardError as error:
        return sentence(str(error))
    proposal = Proposal(request, scores, found)
    st.session_state["fit_proposal"] = proposal
    return proposal


def _fitted(scores: Scores, request: Request) -> Fit:
    with st.spinner("Fitting…"):
        return fit(scores.run, scores.spec, outcome=request.outcome, prefer=request.prefer, lock=request.lock)


def alignment(desk: Desk, proposal: Proposal | str) -> None:
    """Show the alignment before the fit, after it, and on data that it did not see."""
    st.subheader("Does the fit rank better?", anchor=False)
    if isinstance(proposal, str):
        st.caption(proposal)
        return
    aligned = proposal.found.alignment
    against = describe(proposal.request, proposal.before.spec)
    interval = None
    if aligned.held_out is not None and _starts_from_a_fit(desk, proposal):
        aligned, interval = replace(aligned, held_out=None, interval=None), "The start was fitted on these"
    if aligned.interval:
        low, high = aligned.interval
        interval = f"95%: {_two_decimals(low)} to {_two_decimals(high)}"
    st.caption(markdown(f"Alignment with {against}. {perfection(aligned.ceiling)}."), help=_ALIGNMENT)
    before, after, held_out = st.columns([1, 1, 1.7], gap="xsmall")
    before.metric("Before", _two_decimals(aligned.before))
    after.metric("After", _two_decimals(aligned.after))
    held_out.metric(
        "Held out", _two_decimals(aligned.held_out), interval, delta_color="off", delta_arrow="off", help=_HELD_OUT
    )


def outcome_chart(proposal: Proposal | str) -> None:
    """For a fit to an outcome, chart the returns against it, before and after."""
    if isinstance(proposal, str) or proposal.request.outcome is None:
        return
    outcome = proposal.request.outcome
    before = proposal.before
    after = proposal.scores_after()
    charts.against_outcome(
        outcome_values(before, outcome),
        before.matrix @ before.coefficients,
        after.matrix @ after.coefficients,
        signal_label(before.spec, outcome),
    )


def policy_chart(proposal: Proposal | str) -> None:
    """For a run with a few policies, chart each one's mean return before and after."""
    if isinstance(proposal, str):
        return
    policy_sets = policies(proposal.before.run)
    if not policy_sets or len(policy_sets.names) > _MOST_POLICIES_CHARTED:
        return
    before_and_after = proposal.before, proposal.scores_after()
    means = [policy_sets.feature_means(scores) @ scores.coefficients for scores in before_and_after]
    charts.policy_moves([readable(name) for name in policy_sets.names], *means)


def change(desk: Desk, proposal: Proposal | str) -> None:
    """Show the knobs that would move and the fit's notes, with a button to accept the change or put it back."""
    if isinstance(proposal, str):
        st.subheader("What would change?", anchor=False)
        st.caption("Locks, ranges and signs are kept, and the overall scale is held. Nothing changes until you accept.")
        return
    found = proposal.found
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _change_heading(desk, proposal)
    notes = found.notes
    if found.conflicts:
        st.warning("\n\n".join(markdown(note) for note in notes))
    if found.changes:
        change_table(found.spec, found.changes)
    elif not notes:
        st.caption("No change to the unlocked sliders would rank them better.")
    if not found.conflicts and notes:
        st.caption(markdown(" ".join(notes)))
    if found.changes:
        st.caption("These are recorded episodes, re-scored. An agent trained on the new reward may find another way.")


def _change_heading(desk: Desk, proposal: Proposal) -> None:
    found = proposal.found
    knobs = counted(len(found.changes), "slider")
    if not found.changes:
        st.subheader("No change can do it" if found.conflicts else "Nothing to change", anchor=False)
    elif desk.spec == found.spec:
        st.subheader(f"{knobs} changed", anchor=False)
        st.badge("Accepted", icon=":material/check:", color="green")
        acting.button("Put back", desk.edit, proposal.before.spec, about=proposal.before.spec, saw=lambda: desk.spec)
    else:
        st.subheader(f"{knobs} to change", anchor=False)
        acting.button("Accept", _accept, desk, proposal, about=found.spec, saw=lambda: desk.spec, type="primary")


def _accept(desk: Desk, proposal: Proposal) -> None:
    desk.edit(proposal.found.spec)
    desk.view_of("fit").setdefault(_UNFITTED, [_digest(proposal.before.spec)])


def _starts_from_a_fit(desk: Desk, proposal: Proposal) -> bool:
    """Once a fit on this run is accepted, any reward but the one before it and the original may have seen the run."""
    start, unfitted = proposal.before.spec, desk.view_of("fit").get(_UNFITTED)
    return bool(unfitted) and unfitted != [_digest(start)] and start != desk.run.own_spec


def _digest(spec: Spec) -> str:
    return sha256(spec.to_toml().encode()).hexdigest()[:8]


def change_table(spec: Spec, changes: Mapping[str, tuple[float, float]]) -> None:
    """Show each of a spec's knobs that moves, from and to."""
    labels = knob_names(spec, list(changes))
    rows = [
        (labels[name], number(before), number(after), _change_in_words(spec, name, before, after))
        for name, (before, after) in changes.items()
    ]
    table(["Slider", "From", "To", "Change"], rows, most_height=300, numbers=["From", "To", "Change"])


def _two_decimals(value: float | None) -> str:
    return "–" if value is None else fixed(value, 2)


def _change_in_words(spec: Spec, name: str, before: float, after: float) -> str:
    """An amount's change is relative. A threshold or param has a place on a scale, and zero does not turn it off."""
    if name in spec.model.params or (name.endswith(".threshold") and name not in spec.model.terms):
        return ("+" if after > before else "") + number(after - before)
    if not after:
        return "turned off"
    if not before:
        return "turned on"
    ratio = after / before
    if ratio >= 10:
        return f"× {fixed(ratio, 0)}"
    if ratio >= 2:
        return f"× {fixed(ratio, 1)}"
    return ("−" if ratio < 1 else "+") + percent(abs(ratio - 1))
