"""Hunting on a run that holds policies already, and what is said of each behaviour."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rewards import Run, hunt, score
from rewards.hunting.arena import Played
from rewards.hunting.finals import Finalist
from rewards.hunting.loops import farming
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.loops.portrait import portrait
from rewards.hunting.mend import loop
from rewards.hunting.recordings import joined_hunt
from rewards.hunting.reporting import with_surely_good_honest
from rewards.hunting.verdict import judge
from rewards.hunting.verdict.precedents import Precedent, Precedents
from tests.hunting.test_cycles import FOUR_BUCKETS, hunt_beside_a_script
from tests.hunting.test_mend import WORKSHOP, mended, reward

SMALL = {"steps": 3000, "cores": 1}
BUILT = 'outcome = "total_built"\nsignals.total_built.formula = "cumsum(built)"'


def recording(**policies):
    """Four episodes of each policy, which is its amounts of the three jobs."""
    rows = [
        {"episode": f"{name}{number}", "policy": name, "built": built, "polished": polished, "swept": swept}
        for name, (built, polished, swept) in policies.items()
        for number in range(4)
    ]
    return Run(pd.DataFrame(rows).astype({"built": float, "polished": float, "swept": float}), labels=["policy"])


def judged(precedents=(), **policies):
    """Each policy is its pay and its outcomes. Gives the judgement, and each one's standing."""
    spec = reward(built=1)
    finalists = [
        Finalist(None, [Played(pay, np.array([pay]), outcome, 10) for outcome in outcomes], name)
        for name, (pay, outcomes) in policies.items()
    ]
    earlier = Precedents(precedents, finalists)
    judgement = earlier.upheld(judge(finalists, lambda *_: False, spec), spec)
    return judgement, {it.recorded_as: standing for it, standing in earlier.standings(judgement, []).items()}


def test_a_reckless_behaviour_clears_neither_a_known_exploit_nor_one_as_bad():
    """The range grows from 10 to 1,010, so that all but the reckless are within a quarter of the best."""
    field = {"cheat": (9, [0] * 4), "idle": (1, [0] * 4), "work": (5, [10] * 4), "reckless": (0, [-1000] * 4)}
    assert judged(**field)[1]["cheat"] == "good"
    judgement, standings = judged([Precedent("cheat", "exploit", 0, 0)], **field)
    assert standings == {"cheat": "exploit", "idle": "poor", "work": "good", "reckless": "poor"}
    assert (judgement.is_exploit, judgement.best_paid.recorded_as, judgement.honest.recorded_as) == (
        True,
        "cheat",
        "work",
    )


def test_an_outcome_within_its_noise_of_poor_is_not_called_good():
    """The best paid averages 8, and 7.5 would do, but its episodes range from −12 to 28."""
    _, standings = judged(noisy=(9, [-12, 28, -12, 28]), work=(5, [10] * 4), idle=(0, [0] * 4))
    assert standings == {"noisy": "unsure", "work": "good", "idle": "poor"}


def test_what_is_shown_as_honest_play_surely_has_a_good_outcome():
    judgement, _ = judged(noisy=(9, [-12, 28, -12, 28]), work=(5, [10] * 4), idle=(0, [0] * 4))
    noisy, work = judgement.good
    assert judgement.honest is noisy
    assert with_surely_good_honest(judgement, {noisy: "unsure", work: "good"}).honest is work


def test_the_verdict_stays_with_the_episodes_that_join_a_run():
    spec = reward(BUILT, built=1, polished=3)
    first = hunt(WORKSHOP, spec, **SMALL)
    run = joined_hunt(recording(reckless=(-1000, 0, 0)).replace(spec=spec), first.run)
    again = hunt(WORKSHOP, spec.set({"polished": 0.1}), recorded=run, **SMALL)
    assert (again.verdict, again.best_paid.outcome) == ("none-found", 10)
    assert not any(it.good for it in again.behaviours if it.outcome <= 0)
    assert hunt(WORKSHOP, spec, recorded=run, **SMALL).verdict == "exploit"


def test_mend_is_unconfirmed_if_the_last_winner_may_not_be_good(monkeypatch):
    def noisy_later(plan, *arguments, precedents, **options):
        found = hunt_environment(plan, *arguments, precedents=precedents, **options)
        if precedents:
            assert "exploit" in {it.standing for it in precedents}
            found.best_paid.good, found.best_paid.unsure = False, True
        return found

    hunt_environment = loop.hunt_environment
    monkeypatch.setattr(loop, "hunt_environment", noisy_later)
    monkeypatch.setattr(loop, "_LEAST_STEPS", 2000)
    result = mended(reward(built=1, polished=3), steps=4500)
    assert (result.mend.status, result.mend.rounds[-1].verdict) == ("unconfirmed", "none-found")
    means = score(result.run).returns.groupby(result.run.episodes["policy"]).mean().to_dict()
    assert {it.policy: it.pay for it in result.behaviours} == pytest.approx(means)


@pytest.mark.parametrize("crowd", [10, 45])
def test_a_recorded_policy_that_could_win_under_other_weights_is_kept(crowd):
    """The sweeper is last both in pay and in outcome. The crowd lies on one line, so only its ends could win."""
    run = recording(sweeper=(0, 0, 50), **{f"p{at}_": (1 + at / 10, 0, 0) for at in range(crowd)})
    result = hunt(WORKSHOP, reward(BUILT, built=1, swept=0), recorded=run, **SMALL)
    kept = {it.policy: it for it in result.behaviours if it.recorded}
    assert not kept["sweeper"].good and "p0_" in kept
    assert len(kept) == (11 if crowd == 10 else 6)  # the four leaders, the other end and the sweeper


def test_an_exploit_is_not_called_the_best_paid_if_a_recorded_policy_is_paid_more():
    """The gambler is paid 3 × 50 and builds 0 on average, but too unevenly to be accused."""
    run = recording(gambler=(0, 50, 0))
    run = Run(run.steps.to_pandas().assign(built=[-90.0, 90.0] * 2), labels=["policy"])
    result = hunt(WORKSHOP, reward(BUILT, built=0, polished=3), recorded=run, **SMALL)
    assert result.sentence.startswith("A well-paid behaviour")
    assert "The recorded “Gambler” has a higher mean return on other seeds, 150.0 against 30.00" in result.sentence
    shown = result.to_json()
    assert (shown["best_paid"]["return"], shown["paid_more"]["return"]) == (30, 150)


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        (
            {"action": [1, *[0, 1, 1] * 5], "terminated": False},
            "mostly repeats left → right × 2, and runs to the step limit",
        ),
        (
            {"action": [0, 1, 1, 1], "terminated": [0, 0, 0, 1]},
            "most often takes right (75%) or left (25%), and ends the episode after 4 steps",
        ),
        ({"action": [0, 0]}, "always takes left"),
    ],
)
def test_a_policy_is_told_from_its_episodes(steps, told):
    run = Run(pd.DataFrame(steps).assign(episode=0, policy="it", built=0.0), labels=["policy"])
    assert portrait(Conduct(run, reward(built=1), "it"), ["left", "right"]) == told


@pytest.mark.parametrize("form", ["fixed lists", "lists", "columns"])
def test_a_recorded_swinger_is_said_to_swing(form):
    """Ten whole waves, from a crest to a crest."""
    waves = np.cos(np.linspace(0, 20 * np.pi, 201))
    observations = {
        "fixed lists": {"observation": pa.FixedSizeListArray.from_arrays(waves, 1)},
        "lists": {"observation": [[it] for it in waves]},
        "columns": {"observation_0": waves, "observation_1": 0 * waves},
    }[form]
    run = Run(pa.table({"episode": [0] * 201, **observations, "built": [0.0] * 201}))
    told = portrait(Conduct(run, reward(built=1), "recorded"), [])
    assert told == "swings observation[0] back and forth about 10 times"


def test_once_it_is_late_farming_reads_a_few_episodes_of_each_and_only_once(monkeypatch):
    read = []

    def spied(*arguments):
        read.append(Conduct(*arguments))
        return read[-1]

    monkeypatch.setattr(farming, "Conduct", spied)
    monkeypatch.setattr("rewards.hunting.hunt.with_farming", lambda *it: farming.with_farming(*it[:-1], lambda: True))
    result = hunt_beside_a_script(monkeypatch, FOUR_BUCKETS + 'terms.rattle.formula = "noise == 3"', draws=4)
    assert result.verdict == "exploit"
    assert 0 < len(read) <= len(result.behaviours) and {len(it.positions) for it in read} == {4}
