import gymnasium
import pandas as pd
import pytest

import rewards
from rewards import Run, Spec, score
from rewards.core.errors import RewardError
from rewards.core.run.parts import pieces
from rewards.core.scoring.reconcile import match_of
from rewards.training.joining import joined
from rewards.training.rollouts import Policy, random_actions, rollout
from rewards.training.tasks import task_for
from rewards.ui.train import jobs as train_jobs
from rewards.workspace import library
from rewards.workspace.hosting import server
from tests.training.lever import LEVER


def played(env, spec):
    """Two episodes of random actions, as training would record them."""
    task = task_for(env, {})
    act = random_actions(task.new_instance(spec).action_space)
    return rollout(task, spec, Policy("trained-0", {"policy": "trained"}, act), range(2))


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


def test_a_log_keeps_its_column_names_and_its_unexplained_reward(tmp_path):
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


@pytest.fixture
def on_disk(monkeypatch, tmp_path):
    """A log that stays on disk, with `room` steps for a sample. Each step of episode N pays N, and one 0.5 more."""
    monkeypatch.setenv("REWARD_DESK_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(server, "is_private", lambda: True)
    monkeypatch.setattr(pieces, "MEMORY_CELLS", 0)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 1)
    monkeypatch.setattr("rewards.core.run.steps.SAMPLE_STRETCHES", 4)

    def opened(lengths, room):
        monkeypatch.setattr("rewards.core.run.run.SAMPLE_STEPS", room)
        rows = [
            {"episode": episode, "step": step, "right": episode, "reward": float(episode)}
            for episode, length in enumerate(lengths)
            for step in range(length)
        ]
        rows[5]["reward"] += 0.5
        pd.DataFrame(rows).to_parquet(tmp_path / "log.parquet", row_group_size=64)
        log = rewards.load(tmp_path / "log.parquet", {"terms": "right"})
        assert not log.in_memory
        return library.RunRef(str(tmp_path / "log.parquet")), log

    return opened


@pytest.mark.parametrize(
    ("lengths", "room", "kept"), [([10] * 40, 10_000, 40), ([10] * 40, 120, 12), ([10, 10, 370, 10], 120, 3)]
)
def test_a_run_on_disk_is_joined_whole_or_says_what_is_left_out(lengths, room, kept, on_disk):
    ref, log = on_disk(lengths, room)
    new = played(LEVER, log.spec)

    stored = train_jobs.store(ref.title, log, new)
    run = rewards.load(library.path_of(stored.ref))
    scores = score(run)
    assert run.episodes["policy"].tolist() == ["recorded"] * kept + ["trained"] * 2
    wanted = [10 * int(episode) + 0.5 * (episode == "0") for episode in run.index[:kept]]
    assert scores.returns.tolist() == pytest.approx([*wanted, *score(new).returns])
    assert not any("400 steps" in note for note in run.notes)
    if kept == 40:
        assert (stored.remark, library.RunRef(stored.ref).title) == (None, "log.parquet + trained")
    else:
        assert f"{kept} of {len(lengths)} episodes" in stored.remark
        assert stored.remark in run.notes
        assert library.RunRef(stored.ref).title == "log.parquet (a sample) + trained"


def test_a_second_training_knows_the_name_that_it_got(sample, monkeypatch, tmp_path):
    monkeypatch.setenv("REWARD_DESK_HOME", str(tmp_path))
    new = played("trading", sample.spec)
    assert train_jobs.store("Trading", joined(sample, new), new).policy == "trained_2"


def test_rollouts_stay_apart_from_a_run_whose_episodes_would_all_be_cut(on_disk):
    ref, log = on_disk([100] * 4, 120)
    stored = train_jobs.store(ref.title, log, played(LEVER, log.spec))
    assert "too long to copy" in stored.remark
    assert rewards.load(library.path_of(stored.ref)).episodes["policy"].tolist() == ["trained"] * 2


def test_another_kind_of_run_is_refused(sample):
    with pytest.raises(RewardError, match="another kind"):
        joined(rewards.load("text"), played("trading", sample.spec))
