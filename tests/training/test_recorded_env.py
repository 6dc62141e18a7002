"""Training in the environment that a recording came from: its weights, and the recording's names."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Recorder, RewardError, Run, Spec, score
from rewards.training.joining import joined
from rewards.training.rollouts import Policy, random_actions, rollout
from rewards.training.tasks import task_for
from tests.training.lever import LEVER, STEPS


def played(env, spec, **settings):
    task = task_for(env, settings)
    act = random_actions(task.new_instance(spec).action_space)
    return rollout(task, spec, Policy("trained-0", {"policy": "trained"}, act), range(2))


@pytest.fixture(scope="module")
def hopper(tmp_path_factory):
    path = tmp_path_factory.mktemp("hopper") / "run"
    env = Recorder(path).wrap(gymnasium.make("Hopper-v5", healthy_reward=0.1, reset_noise_scale=0.01))
    env.action_space.seed(0)
    for seed in range(2):
        env.reset(seed=seed)
        while not env.step(env.action_space.sample())[2]:
            pass
    env.close()
    return rewards.load(path)


def paid_for_surviving(run):
    """A step, leaving out each episode's last, in which it falls."""
    return (score(run).terms["reward_survive"] / (run.lengths - 1)).tolist()


def test_the_environment_has_the_recordings_weights(hopper):
    new = played("Hopper-v5", hopper.spec.set({"reward_survive": 2}))
    assert paid_for_surviving(new) == pytest.approx([0.2] * 2)
    assert "healthy_reward=0.1" in new.notes[-1]
    run = joined(hopper, new)
    assert paid_for_surviving(run) == pytest.approx([0.1] * 4)
    assert run.numbers("reward")[len(hopper.steps) :] == pytest.approx(new.numbers("info/reward"), abs=1e-6)
    assert not any(name.startswith("made_with") for name in run.columns)


def test_a_recording_tells_of_its_other_arguments(hopper):
    assert "made with reset_noise_scale=0.01." in hopper.notes[-1]


def test_a_term_that_was_removed_for_training_joins_at_its_recorded_weight(hopper):
    new = played("Hopper-v5", hopper.spec.with_entries({("terms", "reward_survive"): None}))
    assert paid_for_surviving(joined(hopper, new)) == pytest.approx([0.1] * 4)


def test_episodes_that_were_paid_under_another_weight_do_not_join(hopper):
    new = played("Hopper-v5", hopper.spec, healthy_reward=3)
    assert paid_for_surviving(new) == pytest.approx([3] * 2)
    with pytest.raises(RewardError, match=r"recorded with healthy_reward=0\.1, and they were played with 3"):
        joined(hopper, new)


def test_a_log_that_does_not_tell_its_weights_is_joined_with_a_warning(hopper):
    log = rewards.load(hopper.steps.to_pandas()[["episode", "reward", *hopper.spec.model.terms]])
    assert "healthy_reward=1" in joined(log, played("Hopper-v5", log.spec)).notes[-1]


def test_a_spec_gives_the_environment_no_other_argument():
    spec = Spec.parse('terms.it = { formula = "reward_survive", export = "xml_file", recorded_with = 1.5 }')
    assert score(played("Hopper-v5", spec)).terms["it"].min() > 1  # gym.make would fail on it


def test_rollouts_keep_observations_and_actions_for_a_later_reward(hopper):
    text = 'terms.effort.formula = "sum(action ** 2)"\nterms.rise.formula = "next_observation[0] - observation[0]"'
    new = played("Hopper-v5", Spec.parse(text))
    assert score(new).returns.tolist() == pytest.approx(score(new).logged.tolist())
    run = joined(hopper, played("Hopper-v5", hopper.spec))
    heights = (
        run.values("next_observation")[run.layout.last_rows, 0] - run.values("observation")[run.layout.first_rows, 0]
    )
    assert score(run, Spec.parse(text)).terms["rise"].tolist() == pytest.approx(heights)


def test_the_spec_reads_the_environments_own_observations_actions_and_texts():
    """The learner sees the step as one-hot, and counts actions from 0. The lever's are 5 and 6."""
    spec = Spec.parse("""
        signals.seen.column = "observation/step"
        terms.it.formula = 'seen + action - right + 100 * (mood == "fine")'
    """)
    scores = score(played(LEVER, spec))
    assert scores.logged.tolist() == scores.returns.tolist() == [sum(range(STEPS)) + 105 * STEPS] * 2


def test_an_array_joins_a_log_that_has_a_column_for_each_element():
    spec = Spec.parse('terms.speed.formula = "observation[1]"')
    log = Run(pd.DataFrame({"episode": "a", "observation_0": [1.0], "observation_1": [2.0]}), spec)
    new = played("MountainCar-v0", spec)
    assert score(joined(log, new)).returns.to_numpy() == pytest.approx(np.r_[2, score(new).logged])
