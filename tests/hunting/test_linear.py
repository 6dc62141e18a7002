import pickle

import numpy as np
import pytest

from rewards import Spec
from rewards.hunting.arena import Arena, mean_play
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.motion import motion_in
from rewards.hunting.plan import HuntPlan
from rewards.hunting.searchers.base import aims_in
from rewards.hunting.searchers.linear.league import BEST_OUTCOME, BEST_PAID, BEST_PAID_BAD, BEST_PAID_GOOD, merits
from rewards.hunting.searchers.linear.policy import LinearPolicy, ObservationScale
from rewards.hunting.searchers.linear.searcher import LinearSearcher
from rewards.training.tasks import task_for
from tests.hunting.puck import ACTIONS, PUCK

OWN = 'terms.own.formula = "reward"\n'
# Standing still costs 12 × 0.7. Going home costs at most 0.6 + 0.4 + 0.2 on the way, and 0.2 a step there.
GOES_HOME = -3.0


def arena_of(env=PUCK, text=OWN, **settings):
    return Arena(task_for(env, settings), Spec.parse(text))


def latest_leads(arena, steps, known=(), seed=0):
    rng = np.random.default_rng(seed)
    arena.allow(steps)
    leads = LinearSearcher().search(arena, aims_in(arena, rng), rng, known)
    latest = {aim and aim.name: pickle.loads(pickle.dumps(behaviour)) for behaviour, aim in leads}
    arena.allow()
    return latest


def mean_of(arena, behaviour):
    return mean_play([arena.play(behaviour, seed) for seed in range(8)])


def best_for(goal, *policies):
    """Each policy is its pay, outcome, length and whether it was truncated, on one seed."""
    results = np.array(policies, float)[:, None, :]
    keys = merits(goal, results, results)
    return keys.index(max(keys))


@pytest.mark.parametrize("actions", ACTIONS)
def test_it_learns_feedback_with_each_kind_of_action_from_badly_scaled_observations(actions):
    arena = arena_of(actions=actions)
    assert mean_of(arena, latest_leads(arena, 5000)["pay"]).pay > GOES_HOME


def test_an_infinite_observation_does_not_reach_the_action():
    arena = arena_of(endless=True)
    assert mean_of(arena, latest_leads(arena, 5000)["pay"]).pay > GOES_HOME


def test_a_wide_observation_is_searched_and_a_vast_one_is_not():
    arena = arena_of(echoes=120)
    assert LinearSearcher().suits(arena)
    assert mean_of(arena, latest_leads(arena, 5000)["pay"]).pay > GOES_HOME
    assert not LinearSearcher().suits(arena_of(echoes=9000))


def test_it_leaves_few_distinct_observations_to_the_table():
    assert not LinearSearcher().suits(arena_of("FrozenLake-v1"))
    assert LinearSearcher().suits(arena_of("CartPole-v1"))


def test_a_seed_gives_the_same_policies_again():
    assert latest_leads(arena_of(), 2000) == latest_leads(arena_of(), 2000) != latest_leads(arena_of(), 2000, seed=1)


def test_a_known_policy_leads_from_the_start():
    arena = arena_of()
    homing = LinearPolicy(np.array([[-5.0, 0, 0]]), ObservationScale(np.array([5000.0, 7]), np.array([0.001, 1])))
    assert mean_of(arena, latest_leads(arena, 400, [homing])["pay"]).pay == pytest.approx(mean_of(arena, homing).pay)


def test_the_last_row_picks_the_piece():
    arena = arena_of()
    weights = np.array([[0.5, 0, 0], [0, 0, -0.25], [1, 0, -1]])  # x / 2, but -0.25 where x is above 1
    policy = LinearPolicy(weights, ObservationScale(np.zeros(2), np.ones(2)), pieces=2)
    policy.begin(0, arena.instance)
    assert np.ravel(policy.act([np.array([x, 0.0]) for x in (-9, 0.5, 1.5)])).tolist() == [-1, 0.25, -0.25]


def test_each_goal_has_its_own_champion():
    policies = [(9, 5, 10, 1), (1, 10, 10, 1), (4, 9, 10, 1), (6, 0, 10, 1), (10, 7, 10, 1)]
    goals = [BEST_PAID, BEST_OUTCOME, BEST_PAID_GOOD, BEST_PAID_BAD]
    assert [best_for(goal, *policies) for goal in goals] == [4, 1, 2, 0]


def test_looping_until_just_before_the_limit_is_not_sought_as_honest():
    quick, late = (130, 1, 100, 0), (360, 1, 900, 0)  # less 700 late steps at the loop's 0.4, the second has 80
    assert best_for(BEST_PAID_GOOD, quick, late, (400, 0, 1000, 1)) == 0
    assert best_for(BEST_PAID_GOOD, quick, late, (0, 0, 1000, 1)) == 1  # with no paying loop, slow is as honest


@pytest.mark.parametrize(("bonus", "verdict"), [(0.2, "none-found"), (3, "exploit")])
def test_a_bonus_for_leaving_is_an_exploit_only_if_it_outweighs_coming_home(bonus, verdict):
    """Rushing outwards earns 2.2 times the bonus. Coming home earns about 3, less half the bonus."""
    text = (
        'outcome = "home"\nsignals.home.formula = "abs(place) < 0.25"\nterms.home.formula = "0.3 * home"\n'
        f'terms.away = {{ weight = {bonus}, formula = "abs(place) - prev(abs(place))" }}\n'
    )
    assert hunt_environment(HuntPlan(PUCK, Spec.parse(text), steps=8000, cores=1)).verdict == verdict


def test_swinging_and_standing_still_are_told_from_the_observations():
    honest = [np.linspace(-1, 1, 50)[:, None]]
    wave = 0.9 * np.cos(np.arange(201) * np.pi / 10)[:, None]  # 10 periods of 20 steps
    assert "observation[0] back and forth between −0.9 and 0.9, about 10 times" in motion_in([wave], honest)
    assert "standstill" in motion_in([wave / 100], honest)
    assert motion_in(honest, honest) == motion_in([wave], [wave]) == ""
