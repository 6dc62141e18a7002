"""The Runs page's account of the run that is open."""

import re

import streamlit as st

from rewards.analysis.names import column_format, noun, number, term_label
from rewards.core.notes import MATCH, UNPROVED
from rewards.core.run.columns import LENGTH
from rewards.core.run.run import Run
from rewards.core.scoring.match.in_use import match_under
from rewards.core.scoring.match.verdict import Match
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.ui import acting, cards, session
from rewards.ui.runs import asking
from rewards.ui.toolbar import editor, status
from rewards.views.text import markdown, without_flags
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server

_NEEDS_NO_BRACKETS = re.compile(r"\w+(\([^()]*\))?")  # a name, a number or one plain call


def show(desk: Desk) -> None:
    """How well the reward in use matches the logged one, and the run's notes, size, terms and origin."""
    run = desk.run
    st.subheader(markdown(desk.title), anchor=False)
    scores = desk.scores(per_agent=True) if desk.work.setting else None
    if scores is not None:
        _match(match_under(scores), scores.spec, is_unproved=any(note.code == UNPROVED for note in run.coded_notes))
    elif desk.work.waiting is None:
        st.warning(
            "There is no reward column to infer a spec from. Choose one, upload a spec here, or start Reward Desk "
            "with `--code FILE.py`."
        )
    notes = scores.coded_notes if scores else run.coded_notes
    for position, note in enumerate(notes):
        if note.question:
            asking.ask(desk, asking.the_open_log(desk, dict(desk.ref.read)), note.question, str(position))
    for note in notes:
        if note.code != MATCH and not note.question:
            st.info(markdown(without_flags(note.text)))
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, count in _counts(run).items():
            st.metric(label, f"{count:,}")
        acting.button("Refresh", desk.open, desk.ref, key="read_anew", help="Read it again, if it has grown")
        if scores and editor.lacks_terms(scores):
            acting.button("Write terms", editor.open_on_tune, type="primary", icon=":material/edit:")
        else:
            acting.button("Tune this run", session.goto, "tune", type="primary", icon=":material/tune:")
    if scores:
        _terms_table(scores)
    _origin(desk)


def _origin(desk: Desk) -> None:
    """What was read and, on one's own machine, from where. The app's own copy has a path that few need."""
    origin, kept_at = desk.run.origin, None
    if server.is_private():
        path = library.path_of(desk.ref.ref)
        if desk.ref.is_stored:
            kept_at = markdown(f"Kept at {path}")
        else:
            origin = f"{origin}. From {path}" if origin else f"From {path}"
    st.caption(markdown(origin), help=kept_at)


def _counts(run: Run) -> dict[str, int]:
    if run.row_kind == "iteration":
        return {"Iterations": len(run.store), "Runs": len(run.lines), "Signals": len(run.signals)}
    counts = {"Episodes": run.index.get_level_values("episode").nunique()}
    if run.has_steps:
        counts["Steps"] = len(run.store)
    elif not run.store.ends([LENGTH])[0].null_count:
        counts["Steps"] = int(run.lengths.sum())
    return {**counts, "Signals": len(run.signals)}


def _match(match: Match, spec: Spec, *, is_unproved: bool) -> None:
    if match.level != "unchecked" or is_unproved:
        alert = st.success if match.good else st.warning
        alert(markdown(without_flags(match.sentence)), title=markdown(match.headline))
    status.terms_table(match, spec)


def _terms_table(scores: Scores) -> None:
    spec = scores.spec
    means = scores.terms[scores.run.ranked].mean()
    write = column_format(means.tolist())
    rows = [(term_label(spec, name), _what_it_pays(spec, name), write(means[name])) for name in scores.term_buckets]
    paid = "At the last iteration" if scores.run.row_kind == "iteration" else f"Mean per {noun(scores.run)}"
    cards.table(["Term", "Pays", paid], rows, most_height=440, numbers=[paid])


def _what_it_pays(spec: Spec, name: str) -> str:
    """Such as "0.5 × (a + b) when c". Empty for a part of the reward that is not one of the spec's terms."""
    term = spec.model.terms.get(name)
    if term is None:
        return ""
    weight = number(spec.knobs[name])
    if term.formula == "1":
        pays = weight
    elif _NEEDS_NO_BRACKETS.fullmatch(term.formula):
        pays = f"{weight} × {term.formula}"
    else:
        pays = f"{weight} × ({term.formula})"
    return f"{pays} when {term.when}" if term.when else pays
