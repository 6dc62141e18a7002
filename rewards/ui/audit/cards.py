"""The findings on the Audit page: each with its evidence, its fix, and a way to silence it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from rewards.analysis.audit import remarks
from rewards.analysis.audit.engine import Verdict, verdicts
from rewards.analysis.audit.finding import Evidence, agent_name
from rewards.analysis.audit.merging import Cause, causes
from rewards.analysis.audit.section import silencing
from rewards.analysis.audit.subject import Subject
from rewards.analysis.changes import Change, changes
from rewards.core.errors import RewardError, counted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.ui import acting, session
from rewards.views.evidence import sketch
from rewards.views.evidence.pictures import picture
from rewards.views.text import markdown, sentence, without_flags
from rewards.workspace.desk import Desk

MOST_CARDS = 60


@dataclass(frozen=True)
class Card:
    """Findings with one cause, with the spec after their fix (None if there is none) and what that fix changes."""

    cause: Cause
    picture: str | None
    mended: Spec | None
    changes: list[Change]


@dataclass(frozen=True)
class Review:
    """The audit of `spec` on `run`: every verdict, silenced or not, and cards for the first of those that are not."""

    run: Run
    spec: Spec
    verdicts: list[Verdict]
    cards: list[Card]
    notes: list[str]
    distance_from_log: list[str]


def review(desk: Desk) -> Review:
    """The audit of the desk's spec. A viewer's last one is kept, so that typing a reason does not repeat it."""
    kept: Review | None = st.session_state.get("audit_review")
    if kept is None or kept.run is not desk.shown_run or kept.spec != desk.spec:
        with st.spinner("Checking the reward, and trying fixes…"):
            subject = Subject(desk.shown_run, desk.spec)
            found = verdicts(subject)
            cards = [_card(subject, cause) for cause in causes(subject, found, MOST_CARDS)]
            notes = [*remarks.limits(subject), *remarks.on_the_run(subject)]
            kept = Review(subject.run, desk.spec, found, cards, notes, remarks.distance_from_log(subject))
            st.session_state["audit_review"] = kept
    return kept


def summary(desk: Desk, review: Review, *, hunt_found_exploit: bool) -> None:
    """Show the count of findings, the audit's limits, and an offer to take back the page's last edit."""
    severities = [verdict.rule.severity for verdict in review.verdicts if not verdict.silenced]
    counts = [counted(severities.count(level), level) for level in ("error", "warning") if level in severities]
    silenced = counted(len(review.verdicts) - len(severities), "finding")
    if counts:
        title = f"This reward has {' and '.join(counts)}"
        if len(review.cards) < len(severities) <= MOST_CARDS:
            title += f" from {counted(len(review.cards), 'cause')}"
        title += f", and {silenced} silenced" if len(review.verdicts) > len(severities) else ""
    elif review.verdicts:
        title = f"This reward has {silenced} silenced, and no others"
    elif hunt_found_exploit:
        title = "The audit's rules find nothing, but Hunt found an exploit in this reward"
    else:
        title = "The audit finds nothing wrong with this reward"
    st.subheader(title, anchor=False)
    limits = ["It sees only the behaviour recorded in this run.", *review.notes]
    if len(severities) > MOST_CARDS:
        limits.append(f"The first {MOST_CARDS} are shown.")
    st.caption(markdown(without_flags(" ".join(limits))))
    st.caption(markdown(without_flags(" ".join(review.distance_from_log))))
    # The slot is always there, so that the cards below keep their place.
    with st.container(horizontal=True, vertical_alignment="center"):
        setting_after_edit, confirmation = st.session_state.get("audit_done", (None, ""))
        if setting_after_edit is desk.setting:
            st.markdown(f":green[:material/check_circle:] {markdown(confirmation)}", width="content")
            acting.button("Take it back", desk.undo, saw=lambda: desk.setting, icon=":material/undo:", type="tertiary")


def show(desk: Desk, review: Review) -> None:
    """Show each card: the finding on the left, a picture of it, and what can be done about it on the right."""
    for index, card in enumerate(review.cards):
        with st.container(border=True, key=f"finding_{index}"):
            left, middle, right = st.columns([11, 5, 5], gap="medium")
            with left:
                _show_finding(desk, card, index)
            if card.picture:
                middle.image(card.picture, width=sketch.WIDTH, alt="A small chart of this finding")
            with right:
                _show_remedies(desk, card, index)


def edit(desk: Desk, spec: Spec, confirmation: str) -> None:
    """Put `spec` on the desk. The page shows `confirmation`, and offers to take the edit back."""
    desk.edit(spec)
    st.session_state["audit_done"] = desk.setting, confirmation


def submit(label: str, action: Callable[[], object], key: str) -> None:
    """A form's button. `show_refusal` tells of bad input beside it, since the top of a long page is out of sight."""

    def attempt() -> None:
        try:
            action()
        except RewardError as error:
            st.session_state["audit_refused"] = key, str(error)

    acting.button(label, attempt, key=key, widget=st.form_submit_button)


def show_refusal(key: str) -> None:
    """Say once why the press of that `submit` button was refused, if it was."""
    slot = st.empty()  # always there, so that the form's fields keep their places
    if st.session_state.get("audit_refused", (None,))[0] == key:
        slot.error(sentence(st.session_state.pop("audit_refused")[1]))


def _card(subject: Subject, cause: Cause) -> Card:
    mended = cause.fix.apply(subject.spec) if cause.fix else None
    return Card(cause, picture(subject, cause), mended, changes(subject.spec, mended) if mended else [])


def _show_finding(desk: Desk, card: Card, index: int) -> None:
    finding, title = card.cause.findings[0], card.cause.verdicts[0].rule.title
    badge = ":red-badge[:material/error: Error]" if finding.severity == "error" else ":orange-badge[Warning]"
    with st.container(gap="xsmall"):
        st.markdown(f"{badge} **{markdown(title)}**")
        st.markdown(markdown(without_flags(finding.message)))
        for other in card.cause.findings[1:]:
            also = "An error" if other.severity == "error" else "A warning"
            st.caption(f"**{also} with the same cause and fix:** {markdown(without_flags(other.message))}")
        if finding.evidence and desk.run.has_steps:
            with st.container(horizontal=True, gap="small"):
                for number, evidence in enumerate(finding.evidence):
                    acting.button(
                        f":violet[:material/play_circle: {markdown(_evidence_label(desk.run, evidence))}]",
                        _replay,
                        desk,
                        evidence,
                        about=evidence,
                        type="tertiary",
                        key=f"evidence_{index}_{number}",
                    )


def _evidence_label(run: Run, evidence: Evidence) -> str:
    parts = [f"Episode {evidence.episode}"]
    if evidence.agent:
        parts.append(agent_name(evidence.agent).replace("_", " "))
    if not run.one_step:
        parts.append(f"step {evidence.step}")
    return ", ".join(parts)


def _show_remedies(desk: Desk, card: Card, index: int) -> None:
    with st.container(gap="xsmall"):
        for change in card.changes:
            before = "  \n" if len(change.before) > 20 else f":gray[{markdown(change.before)}] → "
            st.markdown(f"{markdown(change.what)}: {before}**{markdown(change.after)}**")
        try_fit = card.cause.verdicts[0].rule.fit_may_mend and bool(card.cause.findings[0].terms)
        if not card.mended:
            st.caption(
                "No simple change mends this. Fit tries all the weights." if try_fit else "No slider mends this."
            )
        with st.container(horizontal=True, gap="xsmall"):
            if card.mended:
                applied = "; ".join(f"{change.what} is now {change.after}" for change in card.changes)
                args = edit, desk, card.mended, f"Applied: {applied}."
                acting.button("Apply fix", *args, key=f"fix_{index}", saw=lambda: desk.spec, type="primary")
            elif try_fit:
                acting.button("Open Fit", session.goto, "fit", key=f"fit_{index}")
            _silence_menu(desk, card, index)


def _silence_menu(desk: Desk, card: Card, index: int) -> None:
    # Keys of the finding's own, so that an open menu and its reason never pass to another finding.
    finding = [(verdict.rule.id, verdict.flaw.about, verdict.flaw.terms) for verdict in card.cause.verdicts]
    key = f"silence_{index}_{hash(repr(finding)):x}"
    with st.popover("Silence", key=key), st.form(f"{key}_form", border=False, width=340):
        st.text_input("Why is this acceptable?", key=f"{key}_why", max_chars=300)
        rules = ", ".join(dict.fromkeys(f"`{verdict.rule.id}`" for verdict in card.cause.verdicts))
        st.caption(f"The reason is kept in the spec, under \\[audit\\], for {rules}.")
        submit("Silence it", partial(_silence, desk, card, f"{key}_why"), f"{key}_submit")
        show_refusal(f"{key}_submit")


def _silence(desk: Desk, card: Card, reason_key: str) -> None:
    spec = desk.spec
    for verdict in card.cause.verdicts:
        spec = silencing(spec, verdict, st.session_state[reason_key])
    edit(desk, spec, f"Silenced: {card.cause.verdicts[0].rule.title}.")


def _replay(desk: Desk, evidence: Evidence) -> None:
    """Open Replay at the evidence's step. That page finds the part of a long episode that holds it."""
    session.open_replay(evidence.episode, evidence.agent)
    desk.view_of("replay")["step"] = [str(evidence.step)]
