"""Below the findings: what the spec expects, what it silences, and what was checked."""

import streamlit as st

from rewards.analysis.audit.engine import RULES
from rewards.analysis.audit.section import expecting, heeding
from rewards.core.spec.schema import Ignored
from rewards.ui import session
from rewards.ui.audit.cards import Review, edit
from rewards.views.text import markdown
from rewards.workspace.desk import Desk


def expectations(desk: Desk, review: Review) -> None:
    st.subheader("What should this reward prefer?", anchor=False)
    st.caption("State an order of policies. If a change breaks it, that is an error, here and in `rewards audit`.")
    lines = desk.spec.model.audit.expect
    broken = {it.flaw.about for it in review.verdicts if it.rule.id == "broken-expectation"}
    for index, line in enumerate(lines):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{':red-badge[Fails]' if line in broken else ':green-badge[Holds]'} {markdown(line)}")
            rest = [it for it in lines if it != line]
            st.button("Remove", type="tertiary", key=f"unexpect_{index}", on_click=_expect, args=(desk, rest))
    names = desk.run.episodes["policy"].unique()[:2] if "policy" in desk.run.labels else []
    example = " > ".join(names) if len(names) == 2 else "success > idle > crash"
    with (
        st.form("expect", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Expectation", placeholder=example, key="audit_expect", label_visibility="collapsed")
        st.form_submit_button("Expect it", on_click=lambda: _expect(desk, [*lines, st.session_state["audit_expect"]]))


def silenced(desk: Desk, review: Review) -> None:
    st.subheader("What is silenced?", anchor=False)
    alike: dict[tuple[str, str], list[Ignored]] = {}
    for entry in desk.spec.model.audit.ignore:
        alike.setdefault((entry.rule, entry.why), []).append(entry)
    if not alike:
        st.caption("Nothing. A finding that you silence is listed here, with your reason.")
    titles = {rule.id: rule.title for rule in RULES}
    for index, ((rule, why), entries) in enumerate(alike.items()):
        hidden = [it.flaw.message for it in review.verdicts if it.silenced in entries]
        more = [f"And {len(hidden) - 2} more."] * (len(hidden) > 2)
        with st.container(gap=None):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{markdown(titles[rule])}**: “{markdown(why)}”")
                st.button("Restore", type="tertiary", key=f"heed_{index}", on_click=_heed, args=(desk, entries))
            st.caption(markdown(" ".join([*hidden[:2], *more]) or "It hides nothing in this run."))


def checked(review: Review) -> None:
    raised = {it.rule for it in review.verdicts}
    quiet = [rule for rule in RULES if rule not in raised]
    with st.expander(f"{len(quiet)} of the {len(RULES)} rules found nothing, or don't apply to this run"):
        for column, start in zip(st.columns(3), range(3), strict=True):
            column.markdown("  \n".join(f"{it.title} :gray[:small[{markdown(it.id)}]]" for it in quiet[start::3]))


def _expect(desk: Desk, lines: list[str]) -> None:
    session.attempt(lambda: desk.edit(expecting(desk.spec, [line.strip() for line in lines])))


def _heed(desk: Desk, entries: list[Ignored]) -> None:
    session.attempt(lambda: edit(desk, heeding(desk.spec, entries), "The finding is no longer silenced."))
