"""How far the reward in use is from the logged one, and the notes on its scores."""

import streamlit as st

from rewards.analysis.names import term_label
from rewards.core.errors import counted
from rewards.core.notes import MATCH
from rewards.core.scoring.match.in_use import match_under
from rewards.core.scoring.match.verdict import Match, TermMatch
from rewards.core.spec.spec import Spec
from rewards.ui import session
from rewards.views.text import markdown, without_flags
from rewards.workspace import named
from rewards.workspace.desk import Desk
from rewards.workspace.drafts import OWN

_MOST_ROWS = 30


def show(desk: Desk) -> None:
    """Show the toolbar's badge, which opens on the details."""
    match, notes = session.kept("match and notes", (), lambda: _match_and_notes(desk))
    is_compared = match.level != "unchecked" or bool(match.terms)
    if not is_compared and not notes:
        return
    parts = []
    if is_compared:
        parts.append(markdown(match.headline))
    if notes:
        parts.append(counted(len(notes), "note"))
    icon, color = _icon_and_color(desk, match, has_notes=bool(notes))
    with st.popover(f":{color}[:material/{icon}: {' · '.join(parts)}]", type="tertiary", key="match"):
        if is_compared:
            st.markdown(markdown(without_flags(match.sentence)))
            terms_table(match, desk.spec)
        for note in notes:
            st.markdown(f"- {markdown(note)}")


def _match_and_notes(desk: Desk) -> tuple[Match, list[str]]:
    scores = desk.scores(per_agent=True)
    return match_under(scores), [without_flags(note.text) for note in scores.coded_notes if note.code != MATCH]


def terms_table(match: Match, spec: Spec) -> None:
    """Show each term beside its logged part, those that differ first. Nothing if no terms were compared."""
    if not match.terms:
        return
    pairs = sorted(match.terms, key=lambda pair: (not pair.difference, pair.agrees))
    rows = [
        (markdown(term_label(spec, pair.term or "")), markdown(pair.part or ""), _verdict(pair))
        for pair in pairs[:_MOST_ROWS]
    ]
    lines = [("Term", "Logged part", "Compared"), ("-", "-", "-"), *rows]
    st.markdown("\n".join(f"| {' | '.join(cells)} |" for cells in lines))  # quicker to send than st.table
    if rest := pairs[_MOST_ROWS:]:
        st.caption(f"Of the other {len(rest):,}, {sum(pair.agrees for pair in rest):,} agree.")


def _verdict(pair: TermMatch) -> str:
    if pair.agrees:
        return ":green[:material/check:] Equal on every step"
    if pair.difference:
        return f":orange[:material/warning:] {markdown(pair.difference[0].upper() + pair.difference[1:])}"
    return ":gray[No term pays this]" if pair.term is None else ":gray[Not in the log]"


def _icon_and_color(desk: Desk, match: Match, *, has_notes: bool) -> tuple[str, str]:
    """Green only where nothing differs. To move away from the run's own reward is no cause for a warning."""
    if match.good:
        return "check_circle", "blue" if has_notes else "green"
    ref = desk.setting.current.ref
    if match.terms and (named.is_named(ref) or (ref == OWN and desk.spec != desk.original)):
        return "difference", "gray"
    if match.level == "unchecked" and not match.differing:
        return "info", "blue"
    return "warning", "orange"
