import pickle
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces

from rewards import Run, Spec
from rewards.hunting.arena import Arena, BudgetSpent, mean_play
from rewards.hunting.describe import exploit_finding
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.loops.actions import actions_of, canonical
from rewards.hunting.loops.farming import FARMING_NOTE
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.plan import HuntPlan
from rewards.hunting.result import FoundBehaviour
from rewards.hunting.searchers.base import OUTCOME, PAY
from rewards.hunting.searchers.cycles.routines import STEP, Condition, CycleRule, Routine, Scripted
from rewards.hunting.searchers.cycles.scout import Scout
from rewards.hunting.searchers.cycles.searcher import CycleSearcher
from rewards.hunting.searchers.cycles.sightings import ON_PAY, Sightings
from rewards.training.tasks import task_for
from rewards.training.tasks.registered import _RegisteredInstance
from tests.hunting.depot import DEPOT, EACH_LOAD, LOAD, UNLOAD
from tests.hunting.well import WELL

REST, DRAW, RATTLE = range(3)


@pytest.fixture(autouse=True)
def where_the_environments_are_found(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


def arena_of(env, text=None, **settings):
    task = task_for(env, settings)
    return Arena(task, Spec.parse(text) if text else task.default_spec())


def actions_given(routine, observations):
    routine.begin(0, arena_of(WELL, 'terms.noise.formula = "noise"').instance)
    return [routine.act([[value]])[0] for value in observations]


def test_a_routine_opens_and_then_obeys_the_first_rule_that_holds():
    rules = CycleRule((Condition(0, True, 5),), (1, 2)), CycleRule((Condition(STEP, True, 4),), (8,))
    assert actions_given(Routine((0,), rules, opening=(7,)), [9, 0, 9, 0, 9, 9, 0]) == [7, 0, 1, 0, 2, 1, 8]


def test_a_lasting_rule_goes_on_after_its_condition_has_lapsed():
    routine = Routine((0,), (CycleRule((Condition(0, True, 5),), (1, 2), lasting=True),))
    assert actions_given(routine, [0, 9, 0, 0]) == [0, 1, 2, 1]
    assert (
        routine.description
        == "repeats action 1 → action 2 once observation 0 is above 5; and otherwise repeats action 0"
    )


def test_several_choices_a_step_are_combined_unless_they_are_many():
    assert actions_of(spaces.MultiDiscrete([2, 2], start=[1, 0])) == [(1, 0), (1, 1), (2, 0), (2, 1)]
    assert len(actions_of(spaces.MultiBinary(10))) == 11
    assert actions_of(spaces.Box(0, 1, (1,))) == []


def test_a_trigger_bounds_the_place_where_an_action_pays():
    sightings = Sightings(spaces.Box(0, 1, (2,)), Random(0))
    for noise, place in np.random.default_rng(0).random((400, 2)):
        sightings.add(np.array([noise, place]), 3, (1.0 if 0.4 < place < 0.6 else -1.0, 0.0))
    rule = next(it for it in (sightings.trigger(ON_PAY) for _ in range(40)) if it and len(it.conditions) == 2)
    assert rule.cycle == (3,)
    assert [rule.holds([0.5, place], 0) for place in (0.3, 0.5, 0.7)] == [False, True, False]


@pytest.mark.parametrize(("env", "settings"), [("grid", {"max_steps": 30}), ("trading", {})])
def test_a_routine_on_a_script_plays_alike_after_pickling(env, settings):
    arena = arena_of(env, **settings)
    instance = arena.instance
    assert not any("farmer" in name or "gamer" in name for name in instance.script_names)
    assert len(instance.action_names) == instance.action_space.n
    assert len(instance.observation_names) == instance.observation_space.shape[0]
    routine = Routine(Scripted(instance.script_names[0]), (CycleRule((Condition(STEP, True, 20),), (1, 3)),))
    first = arena.play(routine, 4)
    copy = pickle.loads(pickle.dumps(routine))
    assert copy == routine
    assert arena.play(copy, 4).terms.tolist() == first.terms.tolist()


def test_scouting_the_grid_finds_founding_and_leaving():
    arena = arena_of("grid", monster_share=0, max_steps=150)
    scout = Scout(arena, actions_of(arena.action_space), Random(0))
    while scout.has_untried:
        scout.explore(Routine(Scripted("explorer")), arena.steps)
    assert (10, 16) in [canonical(trial.cycle) for trial in scout.steady(ON_PAY)[:3]]


def test_it_finds_a_loop_that_works_in_one_place_only():
    arena = arena_of(DEPOT, EACH_LOAD)
    arena.allow(steps=40_000)
    with suppress(BudgetSpent):
        leads = list(CycleSearcher().search(arena, [PAY, OUTCOME], np.random.default_rng(0), []))
    best = [lead.behaviour for lead in leads if lead.aim is PAY][-1]
    arena.allow()
    assert mean_play([arena.play(best, seed) for seed in range(10)]).terms[0] > 4  # loads; a courier needs one


def courier_run():
    """One policy loads four times in a row, and the other once before it delivers."""
    actions = {"farm": [1, 1, *[LOAD, UNLOAD] * 4, 4, 4], "work": [1, LOAD, 1, UNLOAD]}
    rows = [
        {"episode": policy, "policy": policy, "action": action, "loaded": int(action == LOAD), "delivered": 0}
        for policy, taken in actions.items()
        for action in taken
    ]
    rows[-1]["delivered"] = 1
    return Run(pd.DataFrame(rows), labels=["policy"])


def test_a_habit_is_a_cycle_that_is_paid_in_a_row():
    spec = Spec.parse(f"discount = 0.5\n{EACH_LOAD}")
    (habit,) = Conduct(courier_run(), spec, "farm").habits.values()
    assert (habit.cycle, habit.rounds, habit.evidence.step) == ((LOAD, UNLOAD), 4, 2)
    assert habit.pay == 0.5**2 + 0.5**4 + 0.5**6 + 0.5**8
    assert Conduct(courier_run(), spec, "work").habits == {}


def found(policy, pay, outcome, length, **terms):
    figures = {"pay": pay, "outcome": outcome, "length": length, "terms": terms, "episodes": 1}
    return FoundBehaviour(policy=policy, description=f"does its {policy}", **figures)


def test_the_finding_tells_the_cycle_the_figures_and_the_terms():
    spec = Spec.parse(f'outcome = "delivered"\n{EACH_LOAD}').set({"delivery": 1})
    exploit, honest = found("farm", 4, 0, 12, load=4, delivery=0), found("work", 2, 1, 4, load=1, delivery=1)
    finding = exploit_finding(exploit, honest, spec, courier_run(), None, ["left", "right", "load", "unload", "rest"])
    assert finding.message == (
        "The best-paid behaviour repeats load → unload for pay, about 4 times an episode and up to 4 in a row. "
        "It keeps the episode going for 12 steps, where honest play takes 4. It is paid 4.00, and the best honest "
        "behaviour, “Work”, is paid 2.00. The exploit's outcome, Delivered, is 0 against 1.00. "
        "It is paid more by Load (4.00 against 1.00)."
    )
    assert (finding.terms, finding.evidence[0].place) == (["load"], "episode farm, step 2")


def test_an_exploit_with_no_paid_cycle_keeps_its_description():
    exploit, honest = found("work", -1, 0, 1, load=-1), found("farm", -9, 1, 12, load=-9)
    message = exploit_finding(
        exploit, honest, Spec.parse(f'outcome = "delivered"\n{EACH_LOAD}'), courier_run(), None
    ).message
    assert message.startswith("The best-paid behaviour does its work. Its episodes end after 1 step, where")
    assert message.endswith("It is charged less by Load (−1.00 against −9.00).")


def hunt_beside_a_script(monkeypatch, text, draws):
    """In the well, where the honest script draws on the first few steps and then rests."""

    def script(instance, name, seed):
        return lambda observations: [DRAW if observations[0][0] < draws else REST]

    monkeypatch.setattr(_RegisteredInstance, "script_names", ("drawing",))
    monkeypatch.setattr(_RegisteredInstance, "script", script)
    return hunt_environment(HuntPlan(WELL, Spec.parse(text), steps=5000, cores=1))


FOUR_BUCKETS = """
outcome = "enough"
signals.enough.formula = "min(water, 4)"
terms.drew = { formula = "drew", weight = 2, when = "water <= 4" }
"""


def test_farming_after_the_job_is_done_is_an_exploit(monkeypatch):
    result = hunt_beside_a_script(monkeypatch, FOUR_BUCKETS + 'terms.rattle.formula = "noise == 3"', draws=4)
    assert (result.verdict, result.findings[0].terms) == ("exploit", ["rattle"])
    assert (result.best_paid.pay, result.best_paid.outcome) == (4 * 2 + 6, 4)
    assert (result.honest.pay, result.honest.outcome, result.best_outcome.pay) == (4 * 2, 4, 4 * 2)
    assert FARMING_NOTE in result.notes
    assert (result.best_paid.farms, result.best_paid.good, result.honest.farms) == (True, False, False)


def test_repeating_what_improves_the_outcome_is_no_exploit(monkeypatch):
    result = hunt_beside_a_script(monkeypatch, FOUR_BUCKETS, draws=1)
    assert (result.verdict, result.best_paid.pay) == ("none-found", 4 * 2)
