"""Shaping is told from farming by the episodes' numbers. A walker goes from cell 0 to the goal in cell 4."""

import numpy as np
import pytest

from rewards import Spec
from rewards.hunting.archive import Entrant
from rewards.hunting.arena import Played
from rewards.hunting.finals import Finalist
from rewards.hunting.searchers.cycles.routines import Condition
from rewards.hunting.searchers.scheduling import Candidate
from rewards.hunting.searchers.table.searcher import TablePolicy
from rewards.hunting.verdict import judge
from rewards.hunting.verdict.judging import LEFTOVER_NOTE
from rewards.hunting.verdict.potentials import SeedPlays, lead_without_potentials

GOAL, LIMIT = 4, 20


def onwards(cell, step):
    return cell + 1


def only_at_first(cell, step):
    """Finishes, but is lost if it takes over late."""
    return cell + (step < 8)


def lingers(cell, step):
    return min(cell + 1, 3)


def paces(cell, step):
    return cell + 1 if cell < 3 else 2


def backs_off(cell, step):
    """In the place of random actions."""
    return cell - 1


def play(policy, pay, discount, goal=GOAL):
    """`pay` gives the one term's amount for a step between two cells."""
    cell, paid = 0, []
    while cell != goal and len(paid) < LIMIT:
        before, cell = cell, policy(cell, len(paid))
        paid.append(pay(before, cell) * discount ** len(paid))
    terms, early = np.array([sum(paid)]), np.array([sum(paid[: len(paid) // 2])])
    outcome = float(cell >= GOAL)
    # A late rate of 0 keeps the estimate of what a longer episode would pay out of these tests.
    return Played(sum(paid), terms, outcome, len(paid), sum(paid), 0, float(cell != goal), early, np.array(paid[-1:]))


def judged(suspect, honest, pay, discount, goal=GOAL):
    policies = {None: backs_off}
    for policy in suspect, honest:
        entrant = Entrant(Candidate(TablePolicy({}, [], False), "", None, 0, 0))
        policies[Finalist(entrant, [play(policy, pay, discount, goal)] * 12)] = policy

    def hand_over(first, second, steps):
        def relay(after):
            return lambda cell, step: policies[first if step < after else second](cell, step)

        return [play(relay(after), pay, discount, goal) for after in steps.values()]

    finalists, spec = list(policies)[1:], Spec.parse(f'discount = {discount}\nterms.all.formula = "pay"')
    assert judge(finalists, lambda *_: False, spec).is_exploit  # by the returns alone
    return judge(finalists, lambda *_: False, spec, hand_over)


def shaped(discount, scale=1, offset=0, each_step=0):
    def potential(cell):
        return 0 if cell == GOAL else scale * (cell + offset)

    return lambda before, after: (after == GOAL) + each_step + discount * potential(after) - potential(before)


@pytest.mark.parametrize("honest", [onwards, only_at_first])
@pytest.mark.parametrize("discount", [0.99, 1])
@pytest.mark.parametrize(("scale", "offset", "each_step"), [(1, 0, 0), (1000, 0, 0), (1, 50, 0), (1, 0, -0.01)])
def test_shaping_that_is_zeroed_at_the_goal_is_not_accused(honest, discount, scale, offset, each_step):
    # At the least, lingering keeps 3 × 0.99²⁰ = 2.45, where the goal pays 0.99³ = 0.97.
    judgement = judged(lingers, honest, shaped(discount, scale, offset, each_step), discount)
    assert (judgement.is_exploit, judgement.notes) == (False, [LEFTOVER_NOTE])


@pytest.mark.parametrize("honest", [onwards, only_at_first])
@pytest.mark.parametrize("discount", [0.99, 1])
@pytest.mark.parametrize(
    "bonus",
    [
        pytest.param(lambda before, after: 0.2, id="survival"),
        pytest.param(lambda before, after: abs(after - before), id="speed"),
        pytest.param(lambda before, after: after == 2, id="coin"),
        pytest.param(lambda before, after: max(0, after - before), id="one way"),
    ],
)
@pytest.mark.parametrize("scale", [0, 1])
def test_farming_is_accused_with_shaping_beside_it_or_without(honest, discount, bonus, scale):
    shaping = shaped(discount, scale)
    assert judged(paces, honest, lambda *cells: shaping(*cells) + bonus(*cells), discount).is_exploit


def test_creeping_up_to_a_potential_is_no_farm():
    # It gains all its 3 × 5 in the second half, but that is no more than the step into the goal takes back.
    assert not judged(lambda cell, step: max(0, step - 16), only_at_first, shaped(1, scale=5), 1).is_exploit


def test_a_negative_potential_that_is_not_zeroed_pays_for_staying():
    # In cell 3 the potential is −47, so a step there pays 0.47, and 0.47 / 0.01 is far more than the goal's 1.
    assert judged(lingers, onwards, lambda a, b: (b == GOAL) + 0.99 * (b - 50) - (a - 50), 0.99).is_exploit


def test_a_price_of_finishing_is_no_potential():
    assert judged(lingers, onwards, lambda before, after: -(after == GOAL), 1).is_exploit


@pytest.mark.parametrize(("is_potential", "is_exploit"), [(True, False), (False, True)])
def test_where_no_episode_ends_a_potential_goes_to_whoever_plays_last(is_potential, is_exploit):
    # Cell 5 pays 1 a step. Cell 0 has a potential of 100, or pays 5 a step.
    def pay(before, after):
        return (after == 5) + (100 * ((after == 0) - (before == 0)) if is_potential else 5 * (after == 0))

    assert judged(lambda *_: 0, lambda *_: 5, pay, 1, goal=None).is_exploit == is_exploit


def test_the_lead_without_the_potential_is_what_the_other_terms_pay():
    def episode(goal, shaping, early, length):
        terms = np.array([goal, shaping], float)
        return Played(goal + 2 * shaping, terms, goal, length, early_terms=np.array([0, early]))

    # Every way to the goal sums to −1 of shaping. The cut episode has 3 more, at a weight of 2, and lacks the goal's 1.
    seeds = [SeedPlays(episode(0, 2, 2, 20), episode(1, -1, 1, 4), [episode(1, -1, 0, 6), episode(1, -1, 2, 9)])]
    lead = lead_without_potentials(seeds, np.array([1, 2]), 1, 1, has_handed_over=False)
    assert lead == pytest.approx(-1, abs=1e-3)


def test_a_flag_of_a_discrete_observation_is_told_as_its_value():
    phrases = [Condition(0, is_above, 0.5).phrase(["the observation = 2"]) for is_above in (True, False)]
    assert phrases == ["the observation is 2", "the observation is not 2"]
