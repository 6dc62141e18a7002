"""Present knows what the workspace's hunts have found."""

from functools import partial

from rewards.core.files import HOME_VARIABLE
from rewards.hunting.result import Effort, FoundBehaviour, HuntSummary
from rewards.ui.hunt import exploits
from rewards.ui.hunt.hunted_reward import HuntedReward
from rewards.ui.hunt.jobs import HUNT, HuntDetails, StoredHunt
from rewards.workspace import jobs
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef


def test_an_exploit_is_held_only_against_the_reward_and_the_run_that_were_hunted(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path))
    desk = Desk(RunRef("trading"))
    farmer = FoundBehaviour(policy="farmer_1", description="trims all day", pay=9, outcome=0, episodes=5)
    summary = HuntSummary(
        verdict="exploit",
        sentence="",
        best_paid=farmer,
        best_outcome=farmer,
        honest=farmer,
        behaviours=[farmer],
        outcome_label="Profit",
        outcome_varied=True,
        effort=Effort(steps=1, tried=1, searchers=[], seconds=1),
    )
    kept = StoredHunt(ref="trading", summary=summary, reward=HuntedReward.of(desk.spec, desk.spec), pairs={})
    details = HuntDetails(env="trading", seed=0, kept=kept)
    jobs.start(desk.folder, HUNT, "trading", lambda _: None, most_running=9, details=details).wait(60)

    exploit_in = partial(exploits.sentence_on, desk)
    assert exploit_in(desk.spec) == "Hunt found an exploit, “Farmer 1”: it trims all day."
    assert exploit_in(desk.spec.set({"trim": 0.2})) is None
    assert exploits.sentence_on(Desk(RunRef("grid")), desk.spec) is None
