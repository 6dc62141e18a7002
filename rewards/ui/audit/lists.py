"""Below the findings: what the spec expects, what it silences, and what was checked."""

import re
from functools import partial

import streamlit as st

from rewards.analysis.audit.engine import RULES, rule_titles
from rewards.analysis.audit.intents.expectations import filtered_out, is_settled
from rewards.analysis.audit.section import expecting, heeding, requiring
from rewards.analysis.audit.subject import Subject
from rewards.core.spec.schema import Ignored
from rewards.ui import acting
from rewards.ui.audit.cards import Review, edit, show_refusal, submit
from rewards.views.text import markdown, without_flags
from rewards.workspace.desk import Desk


def expectations(desk: Desk, review: Review) -> None:
    """List what the spec expects and requires, and whether each line holds, with a form to add one."""
    st.subheader("What must hold?", anchor=False)
    st.caption(
        "State an order of policies, or a condition such as `alignment > 0.5`, `share(TERM) < 0.5` or `matches_log`. "
        "If a change breaks it, that is an error, here and in `rewards audit`."
    )
    audit, subject = desk.spec.model.audit, Subject(desk.shown_run, desk.spec)
    broken = {verdict.flaw.about for verdict in review.verdicts if verdict.rule.on_lines}
    for index, line in enumerate([*audit.expect, *audit.require]):
        badge = ":red-badge[Fails]" if line in broken else ":green-badge[Holds]"
        if line in audit.expect and desk.run.row_kind == "iteration":
            badge = ":gray-badge[Needs episodes]"
        elif line in audit.expect and line not in broken and filtered_out(subject, line):
            badge = ":gray-badge[Filtered out]"
        elif line in audit.expect and line not in broken and not is_settled(subject, line):
            badge = ":orange-badge[Holds, perhaps by chance]"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{badge} {markdown(line)}")
            acting.button("Remove", _unexpect, desk, line, key=f"unexpect_{index}", about=line, type="tertiary")
    policies = desk.run.episodes["policy"].unique()[:2] if "policy" in desk.run.labels else []
    example = " > ".join(policies) if len(policies) == 2 else "success > idle > crash"
    with st.form("expect", border=False):
        show_refusal("expect_it")  # above the field, which may be at the window's lower edge
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Expectation", placeholder=example, key="audit_expect", label_visibility="collapsed")
            submit("Expect it", partial(_expect, desk), "expect_it")


def silenced(desk: Desk, review: Review) -> None:
    """List what the spec silences, one row for each rule and reason, with the findings that the row hides."""
    st.subheader("What is silenced?", anchor=False)
    by_rule_and_reason: dict[tuple[str, str], list[Ignored]] = {}
    for entry in desk.spec.model.audit.ignore:
        by_rule_and_reason.setdefault((entry.rule, entry.why), []).append(entry)
    if not by_rule_and_reason:
        st.caption("Nothing. A finding that you silence is listed here, with your reason.")
    titles = rule_titles()
    for index, ((rule, why), entries) in enumerate(by_rule_and_reason.items()):
        hidden = [verdict.flaw.message for verdict in review.verdicts if verdict.silenced in entries]
        sentences = hidden[:2]
        if len(hidden) > 2:
            sentences.append(f"And {len(hidden) - 2} more.")
        with st.container(gap=None):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{markdown(titles[rule])}**: “{markdown(why)}”")
                acting.button("Restore", _restore, desk, entries, key=f"heed_{index}", about=entries, type="tertiary")
            st.caption(markdown(without_flags(" ".join(sentences)) or "It hides nothing in this run."))


def checked(review: Review) -> None:
    """List the rules that raised nothing, folded away."""
    raised = {verdict.rule for verdict in review.verdicts}
    quiet = [rule for rule in RULES if rule not in raised]
    label = f"{len(quiet)} of the {len(RULES)} rules found nothing, or don't apply to this run"
    expander = st.expander(label, key="quiet_rules", on_change="rerun")
    if expander.open:
        for start, column in enumerate(expander.columns(3)):
            column.markdown("  \n".join(rule.title for rule in quiet[start::3]))


def _expect(desk: Desk) -> None:
    line, audit = st.session_state["audit_expect"].strip(), desk.spec.model.audit
    if re.search(r"\b(alignment|matches_log)\b|\bshare\(", line):
        desk.edit(requiring(desk.spec, [*audit.require, line]))
    else:
        desk.edit(expecting(desk.spec, [*audit.expect, line]))
    st.session_state["audit_expect"] = ""  # a line that is refused stays, to be mended


def _unexpect(desk: Desk, line: str) -> None:
    audit = desk.spec.model.audit
    spec = expecting(desk.spec, [other for other in audit.expect if other != line])
    desk.edit(requiring(spec, [other for other in audit.require if other != line]))


def _restore(desk: Desk, entries: list[Ignored]) -> None:
    edit(desk, heeding(desk.spec, entries), "The finding is no longer silenced.")
