from contextlib import closing

import pytest

from rewards import Spec, score
from rewards.training.rollouts import Policy, rollout
from rewards.training.tasks import task_for
from tests.training.lever import LEVER, SPEC, STEPS


def always(action):
    return Policy("fixed", {"policy": "always"}, lambda observations: [action] * len(observations))


def test_each_seed_is_one_episode_paid_by_the_spec_that_was_given():
    """Eleven seeds are more than the eight instances. Action 1 pulls right, which pays -1 a step, and then 3."""
    spec, seeds = Spec.parse(SPEC), range(20, 31)
    with closing(task_for(LEVER, {})) as task:
        run = rollout(task, spec, always(1), seeds)
        changed = rollout(task, spec.set({"right": 3}), always(1), [5])
    assert run.index.tolist() == [f"fixed-{seed}" for seed in seeds]
    assert run.episodes["policy"].tolist() == ["always"] * 11
    assert score(run).logged.tolist() == [-STEPS] * 11
    assert score(changed).logged.tolist() == [3 * STEPS]


def test_a_seed_starts_alike_wherever_it_stands(sample):
    """Seed 1 is the sample's second day, which its first policy trades after all seven have traded the first."""
    with closing(task_for("trading", {})) as task:
        alone = rollout(task, sample.spec, always(0), [1])
        second = rollout(task, sample.spec, always(0), [3, 1])
    second_day = sample.numbers("price")[7 * 390 : 8 * 390].tolist()
    assert alone.numbers("price").tolist() == second.numbers("price")[390:].tolist() == pytest.approx(second_day)
