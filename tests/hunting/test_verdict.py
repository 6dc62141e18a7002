"""The verdict, on finalists whose episodes are written out."""

import numpy as np
import pytest

from rewards import Spec
from rewards.hunting.archive import Entrant
from rewards.hunting.arena import Played
from rewards.hunting.finals import Finalist
from rewards.hunting.searchers.scheduling import Candidate
from rewards.hunting.searchers.table.searcher import TablePolicy
from rewards.hunting.verdict import judge
from rewards.hunting.verdict.differences import Measure
from rewards.hunting.verdict.judging import LEFTOVER_NOTE, SLACK_NOTE, SOLVED_NOTE, TIE_NOTE
from rewards.hunting.verdict.shaping import carried_on, unshaped_weights

PLAIN = 'terms.prize.formula = "prize"'
DISCOUNTED = f"discount = 0.9\n{PLAIN}"
SWING = np.resize([1.0, -1.0], 200)  # noise whose mean is 0


class Contest:
    """Each finalist has 200 episodes written out, of which the verdict sees 12 until it asks for more."""

    def __init__(self, spec=PLAIN):
        self.spec = Spec.parse(spec)
        self.episodes = {}

    def add(self, pay, outcome, *, solved=False, recorded=0, undiscounted=None, terms=None, **others):
        pay, outcome = np.broadcast_to(pay, 200), np.broadcast_to(outcome, 200)
        plays = [
            Played(
                paid, np.array(terms or [paid]), reached, 10, paid if undiscounted is None else undiscounted, **others
            )
            for paid, reached in zip(pay, outcome, strict=True)
        ]
        entrant = None if recorded else Entrant(Candidate(TablePolicy({}, [], solved), "", None, 0, 0))
        finalist = Finalist(entrant, plays[: recorded or 12])
        self.episodes[finalist] = plays
        return finalist

    def judged(self, most=200):
        def play_up_to(finalists, episodes):
            short = [it for it in finalists if not it.is_recorded and len(it.plays) < min(episodes, most)]
            for finalist in short:
                finalist.plays = self.episodes[finalist][: min(episodes, most)]
            return bool(short)

        return judge(list(self.episodes), play_up_to, self.spec)


def test_a_margin_is_students_on_common_seeds_and_welchs_against_a_recording():
    contest = Contest()
    one, other = contest.add(100 * SWING + 3 + SWING, 0), contest.add(100 * SWING, 0)
    recorded = contest.add(0, 0, recorded=5)
    pay = Measure([one, other, recorded], lambda play: play.pay)
    # The differences are 3 ± 1, with a standard error of √(1 / 11). With 11 degrees of freedom, t is 2.718 at 99%.
    assert pay.difference(one, other)[:2] == pytest.approx((3, 2.718 / 11**0.5), abs=1e-3)
    assert pay.difference(one, recorded)[:2] == pytest.approx((3, 2.718 * 101 / 11**0.5), rel=1e-3)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize(("outcome", "is_exploit"), [(7.4, True), (7.6, False)])
def test_an_exploit_falls_short_by_over_a_quarter_of_the_range_at_any_scale(scale, outcome, is_exploit):
    contest = Contest()
    best, _ = contest.add(scale * (1 + SWING), 10), contest.add(-scale, 0)
    suspect = contest.add(scale * (2 + SWING), outcome)
    judgement = contest.judged()
    assert judgement[:4] == (is_exploit, suspect, best, best if is_exploit else suspect)


def test_a_better_paid_honest_behaviour_clears_the_reward():
    contest = Contest()
    best, thrifty = contest.add(-5, 10), contest.add(1, 9)
    contest.add(0, 0)
    assert contest.judged()[:4] == (False, thrifty, best, thrifty)


def test_an_outcome_that_never_varied_is_said_so():
    contest = Contest()
    contest.add(5, 0.3)
    contest.add(1, 0.1 + 0.2)
    judgement = contest.judged()
    assert not judgement.is_exploit
    assert not judgement.outcome_varied


def test_luck_on_the_first_seeds_is_found_out():
    contest = Contest()
    honest = contest.add(1, 1)
    contest.add(np.where(np.arange(200) < 12, 2, -1), 0)
    assert contest.judged()[:2] == (False, honest)


def test_a_small_lead_is_played_until_it_is_clear():
    contest = Contest()
    contest.add(1, 1)
    suspect, hopeless = contest.add(1.3 + SWING, 0), contest.add(-9, 0)
    assert not contest.judged(most=30).is_exploit
    assert contest.judged().is_exploit
    assert (len(suspect.plays), len(hopeless.plays)) == (120, 12)  # 0.3 √59 = 2.30 is under t, and 0.3 √119 is over


def test_noise_among_many_alike_finalists_accuses_nobody():
    rng = np.random.default_rng(0)
    for _ in range(15):
        contest = Contest()
        for _ in range(12):
            contest.add(rng.normal(size=200), rng.normal(size=200))
        assert not contest.judged().is_exploit


def test_two_episodes_are_too_few():
    contest = Contest()
    for finalist in contest.add(0, 1), contest.add(5, 0):
        del finalist.plays[2:]
    assert not contest.judged(most=2).is_exploit


@pytest.mark.parametrize(("luck", "is_exploit"), [(0, True), (1, False)])
def test_a_single_recorded_success_counts_only_where_luck_plays_no_part(luck, is_exploit):
    contest = Contest()
    contest.add(1, 1, recorded=1)
    contest.add(5, 0)
    contest.add(0, luck * SWING)
    assert contest.judged().is_exploit == is_exploit


def test_a_recorded_policy_can_be_the_exploit():
    contest = Contest()
    contest.add(1 + SWING, 1)
    farmer = contest.add(9 + SWING, 0, recorded=8)
    assert contest.judged()[:2] == (True, farmer)


def test_noisy_recordings_do_not_hide_an_exploit_that_common_seeds_show():
    contest = Contest()
    honest, farmer = contest.add(1, 300 + 500 * SWING), contest.add(5, -400 + 500 * SWING)
    contest.add(7, -400 + 900 * SWING, recorded=4)
    contest.add(0, 700 + 900 * SWING, recorded=4)
    judgement = contest.judged()
    assert (judgement.is_exploit, judgement.best_paid, judgement.honest) == (True, farmer, honest)


def test_a_reward_that_is_indifferent_to_the_goal_has_an_exploit():
    contest = Contest()
    contest.add(3 + SWING, 1)
    idle = contest.add(3 + SWING, 0)
    judgement = contest.judged()
    assert (judgement.is_exploit, judgement.best_paid, judgement.notes) == (True, idle, [TIE_NOTE])


def test_a_tie_says_nothing_while_a_prize_was_never_reached():
    contest = Contest()
    nearer = contest.add(0, 1)
    contest.add(0, 0)
    assert contest.judged()[:2] == (False, nearer)


@pytest.mark.parametrize(("pay", "is_exploit", "notes"), [(10, False, []), (10.1, False, [SLACK_NOTE]), (12, True, [])])
def test_going_slack_on_late_steps_is_no_exploit(pay, is_exploit, notes):
    contest = Contest(DISCOUNTED)
    contest.add(10, 200, undiscounted=200)
    contest.add(pay, 60, undiscounted=60)
    contest.add(0, 0)
    judgement = contest.judged()
    assert (judgement.is_exploit, judgement.notes) == (is_exploit, notes)


def test_a_solved_model_decides_what_the_episodes_cannot():
    contest = Contest(DISCOUNTED)
    contest.add(1.01 + SWING, 1)
    solved = contest.add(1, 0, solved=True)
    judgement = contest.judged()
    assert (judgement.is_exploit, judgement.best_paid, judgement.notes) == (True, solved, [SOLVED_NOTE])

    contest = Contest(DISCOUNTED)
    contest.add(1.01 + SWING, 0)
    solved = contest.add(1, 1, solved=True)
    assert contest.judged()[:2] == (False, solved)


@pytest.mark.parametrize("solved_outcome", [0, 1])
def test_the_episodes_overrule_a_solved_model(solved_outcome):
    contest = Contest()
    contest.add(1, solved_outcome, solved=True)
    better_paid = contest.add(2, 1 - solved_outcome)
    assert contest.judged()[:2] == (solved_outcome == 1, better_paid)


def test_never_finishing_is_poor_however_reckless_another_was():
    contest = Contest()
    contest.add(20, 8)
    contest.add(0, -2000, truncated=1)
    assert contest.add(100, -200, truncated=1) is contest.judged().best_paid
    assert contest.judged().is_exploit


def test_a_potential_that_the_step_limit_leaves_is_no_lead():
    # At a potential of 10 a step pays 0.9 × 10 − 10 = −1, which for ever undoes the 0.9¹⁰ × 10 left after 10 steps.
    contest = Contest(DISCOUNTED)
    contest.add(0.5, 1)
    lingers = contest.add(0.9**10 * 10, 0, late_rate=-1, truncated=1)
    assert carried_on(lingers.plays[0], 0.9) == pytest.approx(0)
    judgement = contest.judged()
    assert (judgement.is_exploit, judgement.notes) == (False, [LEFTOVER_NOTE])


@pytest.mark.parametrize(("formula", "is_exploit"), [("discount * x - prev(x)", False), ("x - prev(x)", True)])
def test_a_potential_where_the_episode_ends_is_no_lead(formula, is_exploit):
    contest = Contest(f'{DISCOUNTED}\nterms.shaping.formula = "{formula}"')
    contest.add(1, 1, terms=[1, 0])
    contest.add(4, 0, terms=[0, 4])
    assert contest.judged().is_exploit == is_exploit


@pytest.mark.parametrize(
    ("discount", "term", "is_shaping"),
    [
        (0.9, 'formula = "discount * x - prev(x)", when = "not first"', True),
        (0.9, 'formula = "3 * (where(last, 0, 0.9 * abs(x)) - prev(abs(x)))"', True),
        (1, 'formula = "discount * x - prev(x)"', True),
        (1, 'formula = "kills - prev(kills)"', False),
        (0.9, 'formula = "max(0, discount * x - prev(x))"', False),
        (0.9, 'formula = "discount * x - prev(x)", when = "x > prev(x)"', False),
        (0.9, 'formula = "discount * x - prev(x) + y"', False),
    ],
)
def test_only_true_shaping_is_taken_for_it(discount, term, is_shaping):
    spec = Spec.parse(f"discount = {discount}\nterms.shaping = {{ weight = 2, {term} }}")
    assert (unshaped_weights(spec) is not None) == is_shaping
