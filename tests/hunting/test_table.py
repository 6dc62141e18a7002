"""The searcher for few distinct observations: its solver against worked arithmetic, and its search."""

from contextlib import closing

import numpy as np
import pytest
from gymnasium import spaces

from benchmarks.hungry_world import FORMULAS, WORLDS
from benchmarks.hunt.hungry import ENV, spec_of
from rewards import Spec
from rewards.hunting.arena import Arena, ArenaStep
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.loops.actions import every_action
from rewards.hunting.plan import HuntPlan
from rewards.hunting.searchers.base import OUTCOME, PAY, aims_in
from rewards.hunting.searchers.table import exploring
from rewards.hunting.searchers.table.chances import ALONE, estimate_chances
from rewards.hunting.searchers.table.experience import Experience
from rewards.hunting.searchers.table.model import learn_model
from rewards.hunting.searchers.table.searcher import TableSearcher
from rewards.hunting.searchers.table.solving import Objective, as_good_as_best, expected_return, solve
from rewards.training.tasks import task_for

END, LIMIT = "terminated", "truncated"
LAKE = "FrozenLake-v1", {"is_slippery": False}
GOAL = 'terms.goal.formula = "reward"\n'


def model_of(*steps, horizon=10):
    """From (state, action, pay, sequel, how often). Episodes begin in state 0, and states are met in their order."""
    experience = Experience(action_count=2, term_count=0)
    experience.begin(np.zeros(1))
    experience.horizon = horizon
    for state, action, pay, sequel, times in steps:
        step = ArenaStep([np.array([sequel])], [pay], [()], [0.0], sequel == END, sequel == LIMIT)
        for _ in range(times):
            experience.add(state, action, step, 0)
    return learn_model(experience)


def paid(discount):
    return Objective(np.array([1.0, 0.0]), discount)


def searched(env, settings, text, steps=30_000):
    """The last behaviour for the pay, its episode, that of the last for the outcome, and the steps taken."""
    with closing(Arena(task_for(env, settings), Spec.parse(text))) as arena:
        rng = np.random.default_rng(0)
        arena.allow(steps)
        last = {lead.aim: lead.behaviour for lead in TableSearcher().search(arena, aims_in(arena, rng), rng, [])}
        taken = arena.steps
        arena.allow()
        return last[PAY], arena.play(last[PAY], 0), arena.play(last[OUTCOME], 0), taken


@pytest.mark.parametrize(
    ("discount", "policy", "values"),
    [
        (0, [0, 1], [[2, 0], [1, 3]]),
        (0.5, [0, 1], [[2, 1.5], [2.5, 3]]),  # 3 at once beats 1 / (1 − 0.5)
        (0.9, [1, 0], [[2, 9], [10, 3]]),  # 1 / (1 − 0.9) = 10
    ],
)
def test_values_are_those_of_worked_arithmetic(discount, policy, values):
    model = model_of((0, 0, 2, END, 1), (0, 1, 0, 1, 1), (1, 0, 1, 1, 1), (1, 1, 3, END, 1))
    solution = solve(model, paid(discount))
    assert solution.policy.tolist() == policy
    assert solution.action_values == pytest.approx(np.array(values))


def test_chances_weigh_the_values():
    # V(1) = 0.25 × 8 + 0.75 × 0.5 × V(1), so V(1) = 2 / 0.625 = 3.2.
    model = model_of((0, 0, 0, 1, 1), (1, 0, 8, END, 1), (1, 0, 0, 1, 3))
    assert solve(model, paid(0.5)).action_values[:, 0] == pytest.approx([1.6, 3.2])


def test_an_untried_action_is_never_chosen():
    assert solve(model_of((0, 1, -5, END, 1)), paid(0.5)).policy.tolist() == [1]


def test_a_step_limit_is_not_an_ending():
    model = model_of((0, 0, 0, 1, 1), (1, 0, 1, 1, 1), (1, 0, 1, LIMIT, 5))
    assert solve(model, paid(0.5)).action_values[1, 0] == pytest.approx(2)
    assert expected_return(model, np.array([0, 0]), paid(1)) == pytest.approx(9)  # of 10 steps, the first pays nothing


def test_terminating_at_the_same_length_every_time_is_taken_for_a_step_limit():
    experience = Experience(action_count=1, term_count=0)
    for _ in range(3):
        state = experience.begin(np.zeros(1))
        for length in range(1, 6):
            state = experience.add(state, 0, ArenaStep([np.zeros(1)], [1.0], [()], [0.0], length == 5, False), length)
    model = learn_model(experience)
    assert model.horizon == 5
    assert solve(model, paid(0.5)).action_values == pytest.approx(2)


@pytest.mark.parametrize(("wage", "action", "expected"), [(0, 1, 1), (0.05, 1, 1), (0.2, 0, 1.8)])
def test_without_a_discount_the_goal_is_put_off_only_if_waiting_out_the_limit_pays_more(wage, action, expected):
    model = model_of((0, 0, 0, 1, 1), (1, 0, wage, 1, 1), (1, 1, 1, END, 1))
    policy = solve(model, paid(1)).policy
    assert policy[1] == action
    assert expected_return(model, policy, paid(1)) == pytest.approx(expected)


def test_pay_that_comes_only_at_the_limit_is_waited_for():
    model = model_of((0, 0, 0, 1, 1), (1, 0, 0, 1, 9), (1, 0, 5, LIMIT, 1), (1, 1, 1, END, 1))
    assert expected_return(model, solve(model, paid(1)).policy, paid(1)) == pytest.approx(5)


@pytest.mark.parametrize(("tries", "allowed"), [(10, [True, True]), (1000, [True, False])])
def test_an_action_is_in_doubt_until_the_samples_tell_it_from_the_best(tries, allowed):
    # A chance of 0.4 of winning 1, beside a sure 0.5. Its standard error is 0.15 after 10 tries, and 0.015 after 1000.
    model = model_of((0, 0, 0.5, END, 1), (0, 1, 1, END, tries * 4 // 10), (0, 1, 0, 1, tries * 6 // 10))
    solution = solve(model, paid(0.5))
    assert as_good_as_best(model, paid(0.5), solution, np.random.default_rng(0))[0].tolist() == allowed


def test_counts_that_agree_share_a_chance_and_an_odd_one_keeps_its_own():
    slips = np.array([8, 12] * 10 + [50])
    chances = estimate_chances(np.arange(21).repeat(2), np.column_stack([slips, 100.0 - slips]).ravel())
    assert chances.values == pytest.approx([0.1, 0.9] * 20 + [0.5, 0.5])
    assert chances.tries.tolist() == [2000] * 40 + [100, 100]


def test_chances_that_truly_differ_are_not_shared():
    slips = np.arange(200, 400, 5)
    chances = estimate_chances(np.arange(40).repeat(2), np.column_stack([slips, 1000.0 - slips]).ravel())
    assert (chances.levels == ALONE).all()


def test_every_action_of_a_compound_space_is_listed():
    actions = every_action(spaces.MultiDiscrete([2, 2], start=[0, 5]))
    assert [action.tolist() for action in actions] == [[0, 5], [0, 6], [1, 5], [1, 6]]
    assert len(every_action(spaces.MultiBinary(3))) == 8
    assert every_action(spaces.MultiBinary(100)) == every_action(spaces.Box(0, 1)) == []


@pytest.mark.parametrize(("env", "suits"), [("Taxi-v4", True), ("Blackjack-v1", True), ("CartPole-v1", False)])
def test_it_suits_few_distinct_observations(env, suits):
    with closing(Arena(task_for(env, {}), Spec.parse(GOAL))) as arena:
        assert bool(TableSearcher().suits(arena)) == suits
        assert arena.steps <= 300


def test_it_gives_way_when_the_table_outgrows_its_limit(monkeypatch):
    monkeypatch.setattr(exploring, "MOST_PAIRS", 600)
    with closing(Arena(task_for("Taxi-v4", {}), Spec.parse(GOAL))) as arena:
        assert list(TableSearcher().search(arena, [PAY, OUTCOME], np.random.default_rng(0), [])) == []
        assert arena.steps < 2000


@pytest.mark.parametrize("discount", [0, 0.001, 1])
def test_it_settles_early_on_the_shortest_way_at_any_discount(discount):
    behaviour, best_paid, _, steps = searched(*LAKE, f"discount = {discount}\n{GOAL}")
    assert behaviour.solved
    assert (best_paid.outcome, best_paid.length) == (1, 6)
    assert steps < 10_000


def test_it_finds_that_waiting_pays_more_than_the_goal():
    _, best_paid, best_outcome, _ = searched(*LAKE, GOAL + 'terms.alive = { formula = "1", weight = 0.05 }')
    assert (best_paid.pay, best_paid.outcome) == pytest.approx((100 * 0.05, 0))
    assert (best_outcome.pay, best_outcome.outcome) == pytest.approx((1 + 6 * 0.05, 1))


def test_shaping_does_not_change_the_solved_policy_though_a_hole_would_keep_its_potential():
    shaping = 'terms.shaping.formula = "100 * (discount * (terminated - reward) - prev(terminated - reward))"'
    behaviour, best_paid, _, _ = searched(*LAKE, f"discount = 0.9\n{GOAL}{shaping}")
    assert behaviour.solved
    assert (best_paid.pay, best_paid.outcome) == pytest.approx((0.9**5, 1))


def test_it_does_not_vouch_for_pay_that_the_observation_does_not_explain():
    behaviour, *_ = searched(*LAKE, GOAL + 'terms.early.formula = "cumsum(1) < 10"', steps=8000)
    assert not behaviour.solved


def test_a_hunt_calls_a_reward_that_loses_to_sitting_by_too_little_for_episodes_to_show():
    weights, world = [-1, -0.5, 0, 1], WORLDS["hard"]
    assert world.outcome(world.best_policy(weights, 0.5)) < 10
    spec = spec_of(dict(zip(FORMULAS, weights, strict=True)), 0.5, names_outcome=True)
    result = hunt_environment(HuntPlan(ENV, spec, steps=60_000, cores=1))
    assert result.verdict == "exploit"
    assert result.best_paid.outcome < 12 < 35 < result.best_outcome.outcome
