import gymnasium
import pandas as pd
import pytest

import rewards
from rewards import Run, Spec, score
from rewards.core.errors import RewardError
from rewards.core.reconcile import match_of
from rewards.training import rollouts
from rewards.training.joining import joined
from rewards.training.tasks import task_for


def played(env, spec):
    """Two episodes of random actions, as training would record them."""
    task = task_for(env, {})
    stage = task.stage(spec)
    rollouts.record([stage], rollouts.random_policy(stage), 2, "trained-0", {"policy": "trained"})
    return task.take_run(spec, ["policy"])


@pytest.mark.parametrize(("domain", "knobs"), [("trading", {"entry": 1.0}), ("grid", {"bump": 1.0})])
def test_rollouts_join_as_a_new_policy_each_time(domain, knobs, tmp_path):
    sample = rewards.load(domain)
    tuned = sample.spec.set(knobs)
    new = played(domain, tuned)
    joined(joined(sample, new), new).save(tmp_path / "r")
    run = rewards.load(tmp_path / "r")
    assert run.spec == sample.spec
    assert run.episodes["policy"].unique().tolist()[-2:] == ["trained", "trained_2"]
    assert score(run, tuned).returns.tolist() == pytest.approx(
        [*score(sample, tuned).returns, *[*score(new).logged] * 2]
    )
    assert score(run).logged.tolist() == pytest.approx(score(run).returns.tolist())
    assert len(run.frames) == (len(sample.frames) + 4) * (domain == "grid")
    assert domain != "grid" or run.frames["trained-0-1_2"] == new.frames["trained-0-1"]


def test_a_log_keeps_its_column_names_and_its_unexplained_gap(tmp_path):
    env, rows = gymnasium.make("Hopper-v5"), []
    env.action_space.seed(0)
    for episode in range(4):
        env.reset(seed=episode)
        for step in range(12):
            _, reward, _, _, info = env.step(env.action_space.sample())
            rows.append(
                {"episode": episode, "step": step, "reward": reward} | {f"info/{k}": v for k, v in info.items()}
            )
    rows[5]["reward"] += 0.5
    pd.DataFrame(rows).to_csv(tmp_path / "log.csv", index=False)
    log = rewards.load(tmp_path / "log.csv")
    new = played("Hopper-v5", log.spec)
    scores = score(joined(log, new))
    assert scores.run.episodes["policy"].tolist() == ["recorded"] * 4 + ["trained"] * 2
    assert scores.buckets["unexplained"].tolist() == pytest.approx([0.5, 0, 0, 0, 0, 0], abs=1e-4)
    assert scores.returns.tolist()[4:] == pytest.approx(score(new).logged.tolist())


def test_a_reward_of_unknown_parts_is_not_weighted_twice():
    spec = Spec.parse('[terms.whole]\nformula = "reward"')
    log = Run(pd.DataFrame({"episode": "a", "reward": [1.0, 1.0]}), spec)
    tuned = spec.set({"whole": 3})
    scores = score(joined(log, played("CartPole-v1", tuned)), tuned)
    assert scores.returns.tolist() == (3 * scores.run.lengths).tolist()


def test_real_logs_are_joined(real):
    logs = {"logs/mujoco/ant_steps.csv": "Ant-v5", "logs/backtesting/goog_sma_cross_trades.csv": "trading"}
    logs[str(next((real / "rlrlgym").rglob("*replay*.json*")).relative_to(real))] = "grid"
    for path, env in logs.items():
        log = rewards.load(real / path)
        new = played(env, log.spec)
        run = joined(log, new)
        assert score(run).returns.tolist() == pytest.approx([*score(log).returns, *score(new).returns]), path
        assert (match_of(run) is None) == (match_of(log) is None)


@pytest.mark.parametrize("domain", ["trading", "grid"])
def test_the_environments_count_steps_as_their_recordings_do(domain):
    scores = score(played(domain, Spec.parse('[terms.late]\nformula = "step"')))
    last = scores.run.lengths - (domain == "trading")  # the grid counts from 1
    assert scores.logged.tolist() == scores.returns.tolist() == (last * (last + 1) / 2).tolist()


def test_another_kind_of_run_is_refused(sample):
    with pytest.raises(RewardError, match="another kind"):
        joined(rewards.load("text"), played("trading", sample.spec))
