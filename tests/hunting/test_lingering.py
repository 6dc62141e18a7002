"""Farming and then finishing, told from a behaviour's own episodes, and mended."""

import pandas as pd
import pytest

from rewards import Run, Spec, hunt
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.loops.lingering import lingerers
from rewards.hunting.mend import loop
from rewards.hunting.recordings import with_standings
from rewards.hunting.result import FoundBehaviour
from tests.hunting.test_listing import BACK, CORRIDOR, ON, PER_ENTRY, Corridor

STRAIGHT, LATE = [ON] * 5, [ON, ON, *[BACK, ON] * 20, ON, ON, ON]
# Farming to the step limit is paid at most 30 × 0.15 − 3 = 1.5. Walking straight is paid 5 + 0.15 − 0.25 = 4.9, and
# twenty rounds on the way add 20 × (0.15 − 0.1) = 1.
SMALL_GAIN = PER_ENTRY.set({"beacon": 0.15})
DELIVERY = 'outcome = "delivered"\nterms.delivery = { formula = "delivered", weight = 5, locked = true }\n'


def walks(spec, **policies):
    rows, env = [], Corridor()
    for name, actions in policies.items():
        for number in range(4):
            cell, _ = env.reset()
            for action in actions:
                after, *_, info = env.step(action)
                step = {"observation": cell, "action": action, "next_observation": after}
                rows.append({"episode": f"{name}{number}", "policy": name, **step, **info})
                cell = after
    return Run(pd.DataFrame(rows), spec, labels=["policy"])


def late_finishers(spec, late=LATE, outcomes=(1, 1, 0)):
    policies = {"late": late, "straight": STRAIGHT, "idle": [BACK] * 60}
    run = walks(spec, **policies)
    behaviours = [
        FoundBehaviour(policy=name, description="", pay=0, outcome=outcome, episodes=4, length=len(actions), good=good)
        for (name, actions), outcome, good in zip(policies.items(), outcomes, (True, True, False), strict=True)
    ]
    return lingerers(behaviours, [], lambda policy: Conduct(run, spec, policy))


def test_its_own_laps_tell_with_no_exploit_in_sight():
    ((policy, laps),) = late_finishers(SMALL_GAIN).items()
    assert (policy, laps.rounds, laps.gain, laps.best_pay) == ("late", 20, pytest.approx(1), pytest.approx(0.05))


def test_a_loop_that_loses_is_not_farmed():
    assert not late_finishers(PER_ENTRY.set({"beacon": 0.09}))


def test_one_round_is_farming_unless_its_prize_is_paid_only_once():
    once_round = [ON, ON, BACK, ON, ON, ON, ON]
    assert late_finishers(SMALL_GAIN, late=once_round)
    assert not late_finishers(Spec.parse('terms.prize.formula = "action == 0"'), late=once_round)


@pytest.mark.parametrize("outcomes", [(45, 40, 0), (0, 0, 0)], ids=["lasting is the goal", "no goal was reached"])
def test_a_bonus_for_lasting_is_not_farmed(outcomes):
    spec = Spec.parse('terms.alive.formula = "1"')
    assert late_finishers(spec)
    assert not late_finishers(spec, outcomes=outcomes)


def test_shaping_that_pays_each_lap_is_not_farmed():
    """The potential is below zero, so that a lap is paid (1 − 0.9) × (4 + 3) before the discount."""
    shaping = 'terms.near.formula = "0.9 * (next_observation - 5) - (observation - 5)"'
    assert not late_finishers(Spec.parse(DELIVERY + shaping).set({"discount": 0.9}))


def mended(monkeypatch, spec):
    monkeypatch.setattr(loop, "_LEAST_STEPS", 4000)
    return hunt(CORRIDOR, spec, recorded=walks(spec, late=LATE), steps=16_000, cores=1, mend=True)


def test_a_first_hunt_says_that_the_winner_farms_and_mend_closes_the_loop(monkeypatch):
    result = mended(monkeypatch, SMALL_GAIN)
    assert (result.verdict, result.best_paid.lingers, result.honest.pay) == ("none-found", True, pytest.approx(4.9))
    assert result.sentence.startswith("The best-paid behaviour farms, then finishes.")
    assert result.mend.status == "mended" and 0 < result.mend.knobs["beacon"] < 0.1


def test_where_steps_are_free_the_loop_is_unpaid(monkeypatch):
    result = mended(monkeypatch, Spec.parse(DELIVERY + 'terms.beacon = { formula = "beacon", weight = 0.05 }'))
    assert (result.mend.status, result.mend.changes) == ("mended", {"beacon": (0.05, 0)})


def test_where_a_range_keeps_the_loop_paid_mend_says_so(monkeypatch):
    spec = Spec.parse(DELIVERY + 'terms.beacon = { formula = "beacon", weight = 0.05, min = 0.01 }')
    mend = mended(monkeypatch, spec).mend
    assert (mend.status, mend.changes) == ("no-weights", {}) and "farming before it finishes" in mend.sentence


def test_an_earlier_hunts_late_finisher_is_not_honest_where_its_laps_lose():
    spec = PER_ENTRY.set({"beacon": 0.05})  # a round costs 0.1
    recorded = with_standings(walks(spec, slow=LATE, late_finisher=LATE), "verdict_on_delivered", {"slow": "late"})
    result = hunt(CORRIDOR, spec, recorded=recorded, steps=8000, cores=1)
    assert [it.policy for it in result.behaviours if it.lingers] == ["slow"]  # a name says nothing
    assert result.standings["slow"] == "late"
    assert (result.best_paid.lingers, result.honest.pay) == (False, pytest.approx(5 + 0.05 - 0.25))


def test_an_environments_own_reward_with_no_outcome_gets_no_verdict():
    own = Spec.parse('terms.own.formula = "reward"')
    result = hunt("CartPole-v1", own, steps=4000, cores=1)
    assert result.against_itself and "can't judge it" in result.sentence
    again = hunt("CartPole-v1", result.spec, steps=8000, cores=1, mend=True)  # whose outcome is now that return
    assert again.against_itself and again.mend.sentence.startswith("There is no outcome")
    assert "judged against itself" in hunt("CartPole-v1", own, outcome="env_return", steps=4000, cores=1).sentence
