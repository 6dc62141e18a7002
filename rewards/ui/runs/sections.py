"""The sections of the Runs page."""

import re
import shlex
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from rewards.analysis.names import amount, noun, number, term_label
from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.core.notes import MATCH
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import match_of
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.domains import Progress
from rewards.io import sources
from rewards.io.options import KNOWN, pairs
from rewards.ui import pickers, session
from rewards.ui.runs import env_settings
from rewards.views.text import markdown
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

_EPISODES = {"trading": 70, "grid": 10}  # to simulate, unless the user says otherwise


def summary(desk: Desk) -> None:
    run, match = desk.run, match_of(desk.run)
    st.subheader(markdown(desk.ref.title), anchor=False)
    if match:
        (st.success if match.good else st.warning)(markdown(match.sentence), title=markdown(match.headline))
    if run.own_spec is None:
        st.warning(
            "There is no reward column to infer a spec from. Open it again with the reader setting "
            "`reward=COLUMN`, or upload a spec on Tune."
        )
    scores = desk.scores(per_agent=True) if desk.work.setting else None
    for note in scores.coded_notes if scores else run.coded_notes:
        if not match or note.code != MATCH:
            st.info(markdown(note.text))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.metric("Episodes", f"{run.index.get_level_values('episode').nunique():,}")
        st.metric("Steps", f"{len(run.store):,}")
        st.metric("Signals", len(run.signals))
        st.button(
            "Refresh", help="Read it again, if it has grown", on_click=session.attempt, args=(desk.open, desk.ref)
        )
        st.button("Tune this run", type="primary", icon=":material/tune:", on_click=session.goto, args=("tune",))
    if scores:
        _terms(scores)
    st.caption(markdown(run.origin + (f". From {library.path_of(desk.ref.ref)}" if library.is_private() else "")))


def _terms(scores: Scores) -> None:
    spec, means, rows = scores.spec, scores.terms[scores.run.ranked].mean(), []
    for name in scores.term_buckets:
        term = spec.model.terms.get(name)
        pays = f"{number(spec.knobs[name])} × ({term.formula})".removesuffix(" × (1)") if term else ""
        pays = re.sub(r"× \((\w+(\([^()]*\))?)\)$", r"× \1", pays) + (
            f" when {term.when}" if term and term.when else ""
        )
        rows.append((term_label(spec, name), pays, amount(means[name])))
    table = pd.DataFrame(rows, columns=["Term", "Pays", f"Mean per {noun(scores.run)}"]).map(markdown)
    st.table(table, hide_index=True, border="horizontal", height=440 if len(rows) > 12 else "content")


def open_own(desk: Desk) -> None:
    st.subheader("Open your own", anchor=False)
    st.caption("Step tables, trade lists, recordings, and the logs of TRL, verl, SB3, Minari, Isaac Lab and RLRLGym.")
    if library.is_private():
        with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Path to a file or a run folder", key="open_path", placeholder="~/logs/steps.csv")
            st.form_submit_button("Open", on_click=session.attempt, args=(_open_path, desk))
    st.file_uploader(
        "Or upload one or more files" if library.is_private() else "Upload one or more files",
        key="open_upload",
        accept_multiple_files=True,
        on_change=session.attempt,
        args=(_open_upload, desk),
    )
    with st.expander("Reader settings"):
        st.text_input(
            "Only for what a file leaves unclear. Press Enter to read it again.",
            key="open_read",
            placeholder="capital=25000 reward=r",
            on_change=session.attempt,
            args=(_read_again, desk),
        )
        st.caption("  \n".join(f"`{key}=` {meaning}" for key, meaning in KNOWN.items()))


def reader_settings() -> tuple[tuple[str, str], ...]:
    return tuple(typed_pairs(st.session_state.get("open_read", ""), "--read", "the reader settings").items())


def typed_pairs(text: str, flag: str, what: str) -> dict[str, str]:
    """KEY=VALUE words, which may have been pasted from a command with their `flag`."""
    try:
        words = shlex.split(text)
    except ValueError:
        raise RewardError(f"a quote in {what} is not closed.") from None
    return pairs([word for word in words if word != flag])


def _open_path(desk: Desk) -> None:
    st.session_state["open_again"] = _open_path
    path = st.session_state["open_path"].strip().strip("\"'")
    if not path:
        raise RewardError("type the path of a file or a run folder.")
    library.check_allowed(path)
    desk.open(RunRef(library.ref_for(path), reader_settings()))


def _open_upload(desk: Desk) -> None:
    uploads = st.session_state.get("open_upload")
    if not uploads:
        return
    st.session_state["open_again"] = _open_upload
    known = {it.ref for it in library.stored_runs()}
    ref = library.store_files({it.name: it.getvalue() for it in uploads})
    try:
        desk.open(RunRef(ref, reader_settings()))
    except RewardError:
        if ref not in known:
            library.discard(ref)
        raise


def _read_again(desk: Desk) -> None:
    """Retry the last file that was asked for, or else the one that is open."""
    if "open_again" in st.session_state:
        st.session_state["open_again"](desk)
    else:
        desk.open(RunRef(desk.ref.ref, reader_settings()))


def samples(desk: Desk) -> None:
    earlier = library.stored_runs()[:5] if library.is_private() else []
    for ref in [*map(RunRef, sources.samples()), *earlier]:
        if earlier and ref is earlier[0]:
            st.caption("Recently uploaded, simulated or trained")
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            about = f"  \n:gray[{domains()[ref.ref].about}]" if ref.ref in domains() else ""
            st.markdown(markdown(ref.title) + about, width="stretch")
            is_open = ref.ref == desk.ref.ref
            st.button(
                "Showing" if is_open else "Show",
                key=f"show_{ref.ref}",
                disabled=is_open,
                on_click=session.attempt,
                args=(desk.open, ref),
            )


def simulate(desk: Desk) -> None:
    titles = {name: domains()[name].title for name in _EPISODES}
    style: dict[str, Any] = {"widget": st.segmented_control, "required": True, "label_visibility": "collapsed"}
    domain = pickers.one(desk, "simulate", "Domain", titles, desk.run.domain, **style)
    with st.form("simulate", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            episodes = st.number_input("Episodes", 1, 2000, _EPISODES[domain], width=140)
            seed = st.number_input("Seed", 0, 2**31, 1, width=140)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            env_settings.show(domain, "simulate")
        started = st.form_submit_button("Simulate")
    if started:
        bar = st.progress(0.0, "Starting")
        run = _simulated(
            domain, episodes, seed, lambda done, total: bar.progress(done / total, f"Episode {done} of {total}")
        )
        desk.open(RunRef(library.store_run(f"{domain.capitalize()}, {episodes} episodes, seed {seed}", run)))
        st.rerun()


def _simulated(domain: str, episodes: int, seed: int, progress: Progress) -> Run:
    settings = env_settings.chosen(domain, "simulate")
    if domain == "trading":
        from rewards.domains.trading import TradingEnv
        from rewards.domains.trading import simulate as trading

        return trading.simulate(TradingEnv(**settings), episodes, seed, progress)
    from rewards.domains.grid import simulate as grid

    return grid.simulate(Spec.load("grid"), replace(grid.SAMPLE, **settings), episodes, seed, progress)
