"""One behaviour is one policy, through any number of hunts, and a lucky few of its episodes set no bar."""

import numpy as np
import pytest

from rewards import hunt, score
from rewards.domains.trading.env import TradingEnv
from rewards.domains.trading.simulate import simulate
from rewards.hunting.arena import Played
from rewards.hunting.finals import Finalist
from rewards.hunting.mend import loop
from rewards.hunting.mend_result import MendRound
from rewards.hunting.pooling import key_of, known_policies
from rewards.hunting.recordings import joined_hunt
from rewards.hunting.searchers.cycles.routines import Routine, Scripted
from rewards.hunting.verdict.differences import Measure
from rewards.training.tasks import task_for
from rewards.ui.hunt.mending import next_step
from tests.hunting.test_again import BUILT, SMALL, judged
from tests.hunting.test_mend import WORKSHOP, mended, reward


def assert_figures_are_the_runs(result, run):
    scores, policies = score(run, result.spec), run.episodes["policy"]
    assert len({it.key for it in known_policies(run).values()}) == len(known_policies(run))
    for found in result.behaviours:
        is_its = policies == found.policy
        assert found.episodes == is_its.sum()
        assert (found.pay, found.outcome) == pytest.approx(
            (scores.returns[is_its].mean(), scores.outcome[is_its].mean())
        )


def test_hunting_again_adds_episodes_to_the_same_policies_and_repeats_none():
    spec = reward(BUILT, built=1, polished=3)
    first = hunt(WORKSHOP, spec, **SMALL)
    same = hunt(WORKSHOP, spec, recorded=first.run, **SMALL)
    assert joined_hunt(first.run, same.run).ids == first.run.ids
    other = hunt(WORKSHOP, spec, recorded=first.run, seed=1, **SMALL)
    assert_figures_are_the_runs(other, joined_hunt(first.run, other.run))
    before, after = ({it.policy: it for it in found.behaviours} for found in (first, other))
    new = (other.run.episodes["policy"] == "random_actions").sum()
    assert after["random_actions"].episodes == before["random_actions"].episodes + new > new > 0
    assert "random_actions_2" not in after
    assert all(after[policy].description == it.description for policy, it in before.items() if policy != "exploit")


def test_a_new_verdict_is_kept_though_no_episode_is_new():
    first = hunt(WORKSHOP, reward(BUILT, built=1, polished=0.5), **SMALL)
    second = hunt(WORKSHOP, reward(BUILT, built=1, polished=3), recorded=first.run, **SMALL)
    episodes = joined_hunt(first.run, second.run).episodes
    assert set(episodes["verdict_on_total_built"][episodes["policy"] == second.best_paid.policy]) == {"exploit"}


def test_mend_pools_its_rounds_and_tells_of_the_honest_behaviour_that_the_chart_shows(monkeypatch):
    monkeypatch.setattr(loop, "_LEAST_STEPS", 2000)
    result = mended(reward(built=1, polished=3))
    assert_figures_are_the_runs(result, result.run)
    found = {it.policy: it for it in result.behaviours}
    seeds = known_policies(result.run)["random_actions"].seeds.values()
    assert len({seed // 1000 for seed in seeds}) == len(result.mend.rounds)  # each hunt's seeds are far apart
    assert all(found[hunt.policy].outcome == hunt.best_paid_outcome for hunt in result.mend.rounds)
    assert result.honest == next(it for it in result.behaviours if it.good)
    assert not any("round" in policy for policy in found)


def test_the_simulated_momentum_trader_is_the_momentum_script():
    run = simulate(TradingEnv(task_for("trading", {}).default_spec()), episodes=28, seed=0)  # four days each
    result = hunt(run, steps=6000, cores=1)
    (momentum,) = (it for it in result.behaviours if "momentum" in it.policy)
    assert (momentum.policy, momentum.description) == ("momentum", "follows the momentum script")
    both = joined_hunt(run, result.run)
    assert_figures_are_the_runs(result, both)
    assert both.episodes["day"][both.episodes["policy"] == "momentum"].is_unique
    assert not task_for("trading", {"spread": 0.5}).scripted_episodes(run)


def test_a_key_tells_behaviours_and_environments_apart():
    task, wide = task_for("trading", {}), task_for("trading", {"spread": 0.5})
    keys = [key_of(it, task) for it in (Scripted("momentum"), Scripted("disciplined"), Routine((0,)), Routine((1,)))]
    assert len({*keys, key_of(Scripted("momentum"), wide)}) == 5
    assert key_of(Routine((1,)), task) == keys[-1]


def test_earlier_episodes_count_once():
    """Seed 6 is played again, so the mean is of 1, 2 and 9."""
    plays = {seed: Played(pay, np.zeros(1), 0, 1) for seed, pay in {5: 1, 6: 2, 99: 9}.items()}
    finalist = Finalist(object(), [plays[5], plays[6]], earlier={6: plays[6], 99: plays[99]}, first_seed=5)
    assert Measure([finalist], lambda play: play.pay).means[finalist] == 4


def test_a_lucky_mean_of_few_episodes_sets_no_bar():
    """Seven of 100 and one of 2,500 average 400. The steady 300 is within a quarter of that, but not surely."""
    field = {"steady": (1, [290, 310] * 15), "near": (1, [270, 290] * 15), "idle": (0, [0] * 30)}
    _, standings = judged(lucky=(2, [100] * 7 + [2500]), **field)
    assert (standings["steady"], standings["near"], standings["idle"]) == ("good", "unsure", "poor")
    _, standings = judged(better=(2, [590, 610] * 4), **field)
    assert (standings["better"], standings["steady"]) == ("good", "poor")


def test_each_round_says_why_mend_went_on():
    figures = {"description": "", "best_paid_return": 0, "best_paid_outcome": 0, "best_outcome": 0, "steps": 1}
    one, two = {"a": (1, 0.5)}, {"a": (1, 0.1)}
    hunts = [({}, "exploit"), (one, "none-found"), (one, "none-found"), (two, "none-found")]
    rounds = [MendRound(changes=changes, verdict=verdict, **figures) for changes, verdict in hunts]
    told = list(map(next_step, rounds, [*rounds[1:], None]))
    assert told == ["A fit", "A longer look", "A new fit, as that outcome fell short", ""]
