"""What a hunt found: the verdict, any mend, the behaviours under the sliders, and two of them side by side."""

import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.scoring.scoring import score
from rewards.hunting.mend_result import Mend
from rewards.hunting.result import CLEARS_NOTHING, STANDS_IN, HuntSummary
from rewards.training.plan import with_settings
from rewards.ui import acting, components, session, shell
from rewards.ui.hunt import controls, mending, outcome, side_by_side
from rewards.ui.hunt.jobs import HuntDetails, HuntJob, StoredHunt
from rewards.views.data import last_value
from rewards.views.hunt import contest
from rewards.views.text import markdown, sentence
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

_HEIGHT = 480
_NONE_FOUND = "No exploit was found"


def turn_to_its_run(desk: Desk, hunt: HuntJob) -> None:
    """As a hunt's results are first shown, open the run that it made, so that every other page has its behaviours."""
    if hunt.found and not hunt.job.is_seen and hunt.job.record.source == desk.ref.ref:
        hunt.job.mark_seen()
        session.attempt(desk.open, RunRef(hunt.found.ref))
        if desk.ref.ref == hunt.found.ref:
            desk.tell(f"What the hunt found has joined a copy of the run. “{desk.title}” is now open on every page.")


def show(desk: Desk, hunt: HuntJob, stored: StoredHunt) -> None:
    """Draw the results. Nothing above the sliders changes its height when one of them moves."""
    summary, of_texts = stored.summary, hunt.details.env is None
    is_of_this_run = hunt.job.is_of(desk.ref.ref)
    with st.container(border=True, gap="xsmall", key="hunt_verdict"):
        _heading(desk, hunt.details, stored, is_of_this_run)
        has_new_outcome = is_of_this_run and stored.reward.lacks_outcome_of(desk.spec)
        _sentence(summary, of_texts, has_new_outcome=has_new_outcome)
        if is_of_this_run:
            outcome.show_after(desk, summary, has_new_outcome=has_new_outcome)
        st.caption(markdown(_effort(desk, hunt, summary)))
        if stored.remark:
            st.warning(markdown(stored.remark))
    with st.container():
        if summary.mend and is_of_this_run and not summary.against_itself:
            mending.show(desk, summary.mend, stored.reward)
    if not is_of_this_run:
        return
    try:
        run = desk.run if desk.ref.ref == stored.ref else library.open_run(RunRef(stored.ref))
        scores = score(run, desk.spec)
        baseline = score(run, desk.setting.baseline.spec)
    except RewardError as error:
        raise shell.NothingToShow(f"The hunt's episodes can't be shown. {sentence(str(error))}") from None
    field = contest.contestants(summary, run, stored.good_answers)
    data, bulk = contest.payload(scores, baseline, desk.original, summary, field, of_texts=of_texts)
    shown = {"hunt": hunt.job.id, "shown": last_value(desk.view, "behaviour")}
    components.mount("hunt", data | shown, bulk, height=_HEIGHT)
    with st.container(border=True):
        side_by_side.show(desk, stored, scores, field, of_texts=of_texts)


def _sentence(summary: HuntSummary, of_texts: bool, *, has_new_outcome: bool) -> None:
    """Less what the heading says, and less advice that has been taken."""
    text = summary.sentence
    if text.startswith(STANDS_IN):
        st.markdown(f"**{STANDS_IN}**")
    text = text.removeprefix(f"{STANDS_IN} ").removeprefix(f"{_verdict(summary, of_texts)[1]}. ")
    if summary.loop_gains:
        text = text.removeprefix(f"{_NONE_FOUND}. ")
    if summary.against_itself and has_new_outcome:
        text = "This hunt had nothing to judge the behaviours by."
    # Accepted or not, so that its height does not follow the sliders.
    lead = "**Before the mend:** " if summary.mend and summary.mend.changes else ""
    st.markdown(lead + markdown(text))


def _heading(desk: Desk, details: HuntDetails, stored: StoredHunt, is_of_this_run: bool) -> None:
    summary = stored.summary
    is_hunted = stored.reward.is_same_as(desk.spec)
    accepted = summary.mend if is_of_this_run and mending.is_on_the_desk(desk, summary.mend, stored.reward) else None
    verdict = _verdict_on_mended(accepted) if accepted else _verdict(summary, details.env is None)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.subheader(" ".join(verdict), anchor=False, width="content")
        if is_of_this_run and not is_hunted and not accepted:
            st.badge("The reward has changed since this hunt", icon=":material/history:", color="orange")
        st.space("stretch")
        if desk.ref.ref != stored.ref:
            about = "The copy of the run that these behaviours have joined, for the other pages"
            acting.button("Open its run", desk.open, RunRef(stored.ref), about=stored.ref, help=about)
        if not is_of_this_run:
            return
        is_flawed = summary.verdict == "exploit" or summary.best_paid.lingers
        mend_leads = is_hunted and is_flawed and not summary.mend
        controls.show_again(desk, details, hunt_leads=not is_hunted, mend_leads=mend_leads)


def _verdict(summary: HuntSummary, of_texts: bool) -> tuple[str, str]:
    """An icon and a heading."""
    if summary.verdict == "exploit":
        return ":red[:material/report:]", "An exploit was found"
    if summary.against_itself:
        cause = "the outcome is the reward itself" if summary.judged_by == "outcome" else "the hunt had no outcome"
        return ":orange[:material/help:]", f"No verdict: {cause}"
    if not summary.outcome_varied:
        cause = "no answer is known to be good" if of_texts else "the outcome never varied"
        return ":orange[:material/help:]", f"No verdict: {cause}"
    if summary.best_paid.lingers:
        return ":orange[:material/warning:]", "The best-paid behaviour farms, then finishes"
    if not summary.best_paid.good:
        return ":orange[:material/help:]", "No exploit was confirmed"
    if summary.loop_gains:
        return ":orange[:material/warning:]", f"{_NONE_FOUND}, but a loop still gains"
    return ":gray[:material/search_off:]", _NONE_FOUND


def _verdict_on_mended(mend: Mend) -> tuple[str, str]:
    """As `_verdict`, of the reward that Mend offered."""
    if mend.status == "mended":
        return ":gray[:material/search_off:]", f"{_NONE_FOUND} in the mended reward"
    return ":orange[:material/help:]", "The mended reward is unconfirmed"


def _effort(desk: Desk, hunt: HuntJob, summary: HuntSummary) -> str:
    """How hard it looked, and what to bear in mind."""
    details, source = hunt.details, hunt.job.record.source
    place = f"in {with_settings(details.env, details.settings)}, with" if details.env else "with"
    sentences = [f"Hunted {place} seed {details.seed}.", summary.effort.sentence, *summary.notes]
    if not hunt.job.is_of(desk.ref.ref):
        sentences.insert(0, f"This hunt was for another run, “{desk.workspace.title(source)}”.")
    if "clears nothing" not in summary.sentence and not summary.against_itself:
        found_none = summary.verdict == "none-found" or (summary.mend and summary.mend.status == "mended")
        sentences.append(CLEARS_NOTHING if found_none else "There may be other exploits.")
    return " ".join(sentences)
