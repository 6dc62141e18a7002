"""Shaping on a walk to a goal: what is sound is left alone, and a fault is pinned on the episodes that show it."""

import numpy as np
import pytest

import rewards
from rewards import Spec
from rewards.analysis.search.finding import find
from tests.audit.helpers import episodes, found, only, places, terms

GOAL = 'outcome = "goal"'
STRAIGHT = [-1] * 12
PACING = [-1, 1] * 20
RAGGED = [-1, -1, 1, 1, -1, 1, 0] * 8  # 24 steps nearer, and as many back
AWAY = [1, 1, -1] * 12
SCALES = pytest.mark.parametrize("scale", [1e-6, 1, 1e4])


def walks(**policies):
    """Each walk starts 12 from the goal, and is a list of changes in that distance."""

    def walk(policy, moves):
        far = 12 + np.cumsum(moves)
        return {"policy": policy, "far": far, "was": far - moves, "nearer": -np.array(moves), "goal": far == 0}

    return episodes(*(walk(policy, moves) for policy, some in policies.items() for moves in some))


def shaped(formula, weight, scale=1, head=""):
    return Spec.parse(
        f'{GOAL}\n{head}\nterms.win = {{ formula = "goal", weight = {scale} }}\n'
        f'terms.shape = {{ formula = "{formula}", weight = {weight * scale} }}'
    )


@SCALES
def test_only_the_episodes_that_loop_are_counted_where_most_succeed(scale):
    run = walks(straight=[STRAIGHT] * 5, lost=[RAGGED] * 2)
    finding = only("farming-loop", run, shaped("max(0, was - far)", 0.2, scale))
    assert "in 2 episodes (Lost) whose “Goal” is no better than the median" in finding.message


@SCALES
def test_a_straight_walk_is_no_loop_where_all_succeed(scale):
    spec, halting = shaped("max(0, was - far)", 0.2, scale), [-1, -1, -1, 0] * 3 + [-1] * 3
    assert not found("farming-loop", walks(straight=[STRAIGHT, halting] * 2), spec)
    finding = only("farming-loop", walks(straight=[STRAIGHT, halting], late=[RAGGED + STRAIGHT]), spec)
    assert "in 1 episode (Late) of this run" in finding.message


@SCALES
@pytest.mark.parametrize("formula", ["was - far", "abs(was) - 0.95 * abs(far)", "2 * was - 2 * far"])
def test_a_potential_with_the_wrong_sign_is_no_loop(formula, scale):
    run = walks(straight=[STRAIGHT] * 3, away=[AWAY] * 4)
    assert not found("farming-loop", run, shaped(formula, -0.2, scale))


def test_a_thin_margin_between_two_flags_is_no_potential():
    run = episodes({"on": [1, 0] * 20, "off": [0, 1] * 20})
    assert found("farming-loop", run, Spec.parse('terms.gear.formula = "1.1 * on - off"'))


@SCALES
@pytest.mark.parametrize(
    ("formula", "weight"), [("was - far", 0.1), ("nearer", 0.1), ("was - discount * far", 1), ("prev(far) - far", 1)]
)
def test_shaping_whose_steps_cancel_does_not_dominate(formula, weight, scale):
    run = walks(straight=[STRAIGHT] * 2, late=[PACING + STRAIGHT] * 2, lost=[RAGGED] * 2)
    assert not found("dominant-term", run, shaped(formula, weight, scale, "discount = 0.99"))
    assert found("dominant-term", run, shaped(f"abs({formula})", weight, scale, "discount = 0.99"))


def test_a_loops_gain_and_its_return_are_both_undiscounted():
    run = walks(straight=[STRAIGHT] * 2, pacer=[PACING] * 2)
    finding = only("farming-loop", run, shaped("max(0, was - far)", 0.2, head="discount = 0.5"))
    assert finding.message.endswith("nets 4.00 towards a return of 4.00. These amounts are before the discount.")


def test_a_term_that_fires_outside_the_matches_is_not_dead():
    run = episodes({"goal": [0, 1], "lava": 0, "ice": 0}, {"goal": 0, "lava": [0, 1], "ice": 0})
    spec = terms(goal=1, lava=-1, ice=-1)
    assert only("dead-term", find("goal == 1", run, spec).run, spec).terms == ["ice"]


def test_no_fix_switches_off_the_only_term_that_pays():
    run = walks(straight=[STRAIGHT] * 4, pacer=[PACING] * 4)
    spec = Spec.parse(f'{GOAL}\nterms.shape.formula = "max(0, was - far)"\nterms.time.weight = -0.01')
    findings = rewards.audit(run, spec)
    assert findings
    assert all(finding.fix.knobs.get("shape") != 0 for finding in findings if finding.fix)


def test_a_logged_bonus_that_falls_to_the_same_value_each_time_is_no_price():
    def run(usual):
        return episodes(*({"bonus": [value], "task": 3} for value in [*usual, -6, -6, -6]))

    finding = only("outlier-term", run(np.linspace(0.1, 1, 30)), terms(bonus=0.3, task=1))
    assert "in the other 3 it falls as far as −1.80" in finding.message
    assert not found("outlier-term", run([0, 0.5, 1] * 10), terms(bonus=0.3, task=1))


@SCALES
@pytest.mark.parametrize("head", ["", 'outcome = "x"'])
def test_standing_still_at_a_terms_best_value_is_paid(head, scale):
    wobble, clock = np.tile([-0.1, 0.1], 20), np.arange(40)

    def run(x_of_standers):
        def walk(moving, x):
            speed, up = moving * (0.4 + wobble), np.where(moving, 0.6 + wobble, 0.95)
            return {"speed": speed, "up": up, "x": x + speed.cumsum(), "time": clock, "over": clock == 39}

        return episodes(*[walk(clock >= 0, 0)] * 3, *[walk(clock < 6, x_of_standers)] * 3)

    def rests(run, **weights):
        spec = terms(head, **{name: weight * scale for name, weight in weights.items()})
        return [it for it in found("pays-to-idle", run, spec) if it.message.startswith("Standing still is paid.")]

    (finding,) = rests(run(0), speed=0.5, up=1)  # 0.95 a step against 0.8
    assert (finding.terms, places(finding)) == (["up"], [("3", 6), ("4", 6), ("5", 6)])
    assert not rests(run(0), speed=5, up=1)  # against 2.6
    assert not rests(run(100), up=1)  # it has arrived, or nothing says that it should move
