"""What a later hunt, the Hunt page and the Audit page say of an exploit that was found."""

import re
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from rewards import hunt
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.loops.portrait import portrait, tells_length
from rewards.hunting.loops.still_paid import gaining_loop
from rewards.hunting.mend_result import Mend
from rewards.hunting.recordings import joined_hunt
from rewards.hunting.result import Effort, FoundBehaviour, HuntSummary
from rewards.ui.hunt.hunted_reward import HuntedReward
from rewards.ui.hunt.jobs import HUNT, HuntDetails, StoredHunt
from rewards.workspace import jobs
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef
from tests.hunting.test_lingering import STRAIGHT, walks
from tests.hunting.test_listing import BACK, CORRIDOR, ON, PER_ENTRY, STAY

AUDIT = str(Path(__file__).parents[2] / "pages" / "audit.py")
VERDICT = """
import streamlit as st
from rewards.ui import session
from rewards.ui.hunt import results
details = st.session_state["details"]
results._heading(session.desk(), details, details.kept, True)
results._sentence(details.kept.summary, False, has_new_outcome=False)
"""


@pytest.fixture(scope="module")
def hunted_run():
    first = hunt(CORRIDOR, PER_ENTRY, steps=5000, cores=1)
    assert first.verdict == "exploit"
    return first.run


def test_a_later_hunt_says_that_the_loop_still_gains_until_it_does_not(hunted_run):
    """A round is paid the beacon less 2 × 0.05. Under a discount, the goal is worth more than a delay gains."""
    half_fixed = PER_ENTRY.set({"beacon": 0.105, "discount": 0.99})
    again = hunt(CORRIDOR, half_fixed, recorded=hunted_run, steps=5000, cores=1)
    assert (again.verdict, again.best_paid.lingers, again.loop_gains) == ("none-found", False, True)
    assert "an earlier exploit's loop" in again.sentence
    names = joined_hunt(hunted_run, again.run).episodes["policy"].unique()
    assert not [name for name in names if re.search(r"_[a-z](_|$)|\d_\d", name)]
    fixed = hunt(CORRIDOR, half_fixed.set({"beacon": 0.09}), recorded=hunted_run, steps=5000, cores=1)
    assert not fixed.loop_gains and "still gains" not in fixed.sentence


def test_a_charge_for_not_finishing_does_not_hide_that_the_loop_gains():
    """Each round gains 0.2 − 2 × 0.05, about 3 in all, and the last step is charged 9."""
    spec = PER_ENTRY.set({"beacon": 0.2}).with_entries({("terms", "late"): {"formula": "action == 1", "weight": -9}})
    run = walks(spec, farmer=[ON, ON, *[BACK, ON] * 28, BACK, STAY], walker=STRAIGHT)
    farmer, walker = (
        FoundBehaviour(policy=name, description="", pay=0, outcome=0, episodes=4, length=length)
        for name, length in [("farmer", 60), ("walker", 5)]
    )
    loop = gaining_loop(farmer, walker, spec, run, None)
    assert loop.pay / loop.rounds == pytest.approx(0.1)


def test_a_length_that_varies_is_told_as_about():
    run = walks(PER_ENTRY, quick=STRAIGHT, slow=[STAY, *STRAIGHT])
    assert portrait(Conduct(run, PER_ENTRY, "quick"), ()).endswith("plays for 5 steps")
    both = run.replace(steps=run.steps.drop_columns("policy"), labels=[])
    told = portrait(Conduct(both, PER_ENTRY, "recorded"), ())
    assert told.endswith("plays for about 6 steps") and tells_length(told)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """Nothing in its recording shows the exploit."""
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    walks(PER_ENTRY, walker=STRAIGHT).save(tmp_path / "walks")
    return Desk(RunRef(str(tmp_path / "walks")))


def exploit_found(desk, mend=None):
    farmer = FoundBehaviour(policy="exploit", description="circles the beacon", pay=12, outcome=0, episodes=5)
    summary = HuntSummary(
        verdict="exploit",
        sentence="It circles",
        **dict.fromkeys(["best_paid", "best_outcome", "honest"], farmer),
        behaviours=[farmer],
        outcome_label="Delivered",
        outcome_varied=True,
        effort=Effort(steps=1, tried=1, searchers=[], seconds=1),
        mend=mend,
    )
    kept = StoredHunt(ref=desk.ref.ref, summary=summary, reward=HuntedReward.of(desk.spec, desk.spec), pairs={})
    return HuntDetails(env=CORRIDOR, seed=0, kept=kept)


def test_the_audit_leads_to_an_exploit_in_that_very_reward(desk):
    job = jobs.start(desk.folder, HUNT, desk.ref.ref, lambda _: None, most_running=9, details=exploit_found(desk))
    job.wait(60)
    page = AppTest.from_file(AUDIT, default_timeout=60)
    page.session_state["desk"] = desk
    assert page.run().subheader[0].value.endswith("but Hunt found an exploit in this reward")
    next(it for it in page.button if it.label == "Open Hunt").click().run()
    assert (page.session_state["goto"], desk.view_of("hunt")["job"]) == ("hunt", [job.id])
    desk.edit(desk.spec.set({"beacon": 0.05}))
    assert page.run().subheader[0].value == "The audit finds nothing wrong with this reward"
    assert "Open Hunt" not in [it.label for it in page.button]


@pytest.mark.parametrize(
    ("status", "heading"),
    [("mended", "No exploit was found in the mended reward"), ("unconfirmed", "The mended reward is unconfirmed")],
)
def test_once_a_mend_is_accepted_the_heading_is_about_it(desk, status, heading):
    knobs = dict(desk.spec.knobs) | {"beacon": 0.05}
    mend = Mend(status=status, sentence="", changes={"beacon": (0.5, 0.05)}, knobs=knobs, rounds=[])
    page = AppTest.from_string(VERDICT, default_timeout=60)
    page.session_state["desk"], page.session_state["details"] = desk, exploit_found(desk, mend)
    assert page.run().subheader[0].value.endswith("An exploit was found")
    desk.edit(mend.apply(desk.spec))
    assert page.run().subheader[0].value.endswith(heading)
    assert page.markdown[-1].value == "**Before the mend:** It circles"
