"""The findings on the Audit page: each with its evidence, its fix, and a way to silence it."""

from dataclasses import dataclass

import streamlit as st

from rewards.analysis.audit.engine import Verdict, finding_of, verdicts
from rewards.analysis.audit.finding import Evidence, Finding, agent_name
from rewards.analysis.audit.section import silencing
from rewards.analysis.audit.subject import Subject
from rewards.analysis.changes import Change, changes
from rewards.core.errors import counted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.ui import session
from rewards.views import player
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

MOST_CARDS = 60


@dataclass(frozen=True)
class Card:
    verdict: Verdict
    finding: Finding
    mended: Spec | None
    changes: list[Change]


@dataclass(frozen=True)
class Review:
    run: Run
    spec: Spec
    verdicts: list[Verdict]
    cards: list[Card]
    notes: list[str]


def review(desk: Desk) -> Review:
    """The audit of the desk's spec. A viewer's last one is kept, so that typing a reason does not repeat it."""
    kept: Review | None = st.session_state.get("audit_review")
    if kept is None or kept.run is not desk.run or kept.spec != desk.spec:
        with st.spinner("Checking the reward, and trying fixes…"):
            subject = Subject(desk.run, desk.spec)
            found = verdicts(subject)
            cards = [_card(subject, it, found) for it in [it for it in found if not it.silenced][:MOST_CARDS]]
            kept = st.session_state["audit_review"] = Review(desk.run, desk.spec, found, cards, subject.notes)
    return kept


def summary(desk: Desk, review: Review) -> None:
    severities = [it.rule.severity for it in review.verdicts if not it.silenced]
    counts = [counted(severities.count(it), it) for it in ("error", "warning") if it in severities]
    title = f"This reward has {' and '.join(counts)}" if counts else "The audit finds nothing wrong with this reward"
    st.subheader(title, anchor=False)
    cut = [f"The first {MOST_CARDS} are shown."] * (len(severities) > MOST_CARDS)
    st.caption(markdown(" ".join(["It sees only the behaviour recorded in this run.", *review.notes, *cut])))
    # The slot is always there, so that the cards below keep their place.
    with st.container(horizontal=True, vertical_alignment="center"):
        setting, done = st.session_state.get("audit_done", (None, ""))
        if setting is desk.setting:
            st.markdown(f":green[:material/check_circle:] {markdown(done)}", width="content")
            st.button("Take it back", icon=":material/undo:", type="tertiary", on_click=desk.undo)


def cards(desk: Desk, review: Review) -> None:
    for index, card in enumerate(review.cards):
        with st.container(border=True, key=f"finding_{index}"):
            told, mend = st.columns([5, 2], gap="medium")
            with told:
                _told(desk, card, index)
            with mend:
                _mend(desk, card, index)


def edit(desk: Desk, spec: Spec, done: str) -> None:
    """Make an edit that the page offers to take back."""
    desk.edit(spec)
    st.session_state["audit_done"] = desk.setting, done


def _card(subject: Subject, verdict: Verdict, found: list[Verdict]) -> Card:
    finding = finding_of(subject, verdict, found)
    mended = finding.fix.apply(subject.spec) if finding.fix else None
    return Card(verdict, finding, mended, changes(subject.spec, mended) if mended else [])


def _told(desk: Desk, card: Card, index: int) -> None:
    finding = card.finding
    badge = ":red-badge[:material/error: Error]" if finding.severity == "error" else ":orange-badge[Warning]"
    with st.container(gap="xsmall"):
        st.markdown(f"{badge} **{markdown(card.verdict.rule.title)}** &nbsp;:gray[:small[{markdown(finding.rule)}]]")
        st.markdown(markdown(finding.message))
        if finding.evidence and desk.run.has_steps:
            with st.container(horizontal=True, gap="small"):
                for at, it in enumerate(finding.evidence):
                    parts = [
                        f"Episode {it.episode}",
                        agent_name(it.agent).replace("_", " ") if it.agent else "",
                        f"step {it.step}" * (not desk.run.one_step),
                    ]
                    st.button(
                        f":primary[:material/play_circle: {markdown(', '.join(filter(None, parts)))}]",
                        type="tertiary",
                        key=f"evidence_{index}_{at}",
                        on_click=_replay,
                        args=(desk, it),
                    )


def _mend(desk: Desk, card: Card, index: int) -> None:
    with st.container(gap="xsmall"):
        for it in card.changes:
            was = "  \n" if len(it.before) > 20 else f":gray[{markdown(it.before)}] → "
            st.markdown(f"{markdown(it.what)}: {was}**{markdown(it.after)}**")
        by_fit = not card.mended and card.finding.rule in ("misaligned", "broken-expectation") and card.finding.terms
        if not card.mended:
            st.caption("No simple change mends this. Fit tries all the weights." if by_fit else "No knob mends this.")
        with st.container(horizontal=True, gap="xsmall"):
            if card.mended:
                done = "Applied: " + "; ".join(f"{it.what} is now {it.after}" for it in card.changes) + "."
                args = edit, desk, card.mended, done
                st.button("Apply fix", type="primary", key=f"fix_{index}", on_click=session.attempt, args=args)
            elif by_fit:
                st.button("Open Fit", key=f"fit_{index}", on_click=session.goto, args=("fit",))
            # New keys after each silencing close the menu and empty it, or it would pass to the next finding.
            key = f"silence_{index}_{st.session_state.get('audit_silenced', 0)}"
            with st.popover("Silence", key=key), st.form(f"{key}_form", border=False, width=340):
                st.text_input("Why is this acceptable?", key=f"{key}_why", max_chars=300)
                st.caption("The reason is kept in the spec, under \\[audit\\].")
                st.form_submit_button("Silence it", on_click=session.attempt, args=(_silence, desk, card, f"{key}_why"))


def _silence(desk: Desk, card: Card, key: str) -> None:
    edit(desk, silencing(desk.spec, card.verdict, st.session_state[key]), f"Silenced: {card.verdict.rule.title}.")
    st.session_state["audit_silenced"] = st.session_state.get("audit_silenced", 0) + 1


def _replay(desk: Desk, evidence: Evidence) -> None:
    session.open_replay(evidence.episode, evidence.agent)
    steps = desk.scores(per_agent=True).steps(evidence.episode, evidence.agent).index
    part = int((steps < evidence.step).sum()) // player.WINDOW_STEPS
    desk.view_of("replay").update(step=[str(evidence.step)], part=[str(part + 1)] * bool(part))
