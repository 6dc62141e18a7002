"""A run on disk gives what the same rows give in memory."""

import gc
import os
import random

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, audit, load, score
from rewards.analysis.tier_usage import tier_usage
from rewards.core import progress
from rewards.core.run.parts import disk_cache, pieces, tasks, workers
from rewards.core.run.parts.pieces import OpenPiece
from rewards.core.run.pooling import pooled
from rewards.io.large import parts
from tests.core.reference import Reference
from tests.core.test_three_paths import random_rows, random_spec

X = Spec.parse('[terms.t]\nformula = "x"')


def log(episodes=6, length=10):
    """Each step pays 2·speed − cost."""
    rng = np.random.default_rng(0)
    episode, step = np.divmod(np.arange(episodes * length), length)
    frame = pd.DataFrame({"episode": episode, "step": step, "policy": np.where(episode % 2, "odd", "even")})
    frame = frame.assign(speed=rng.normal(size=len(step)), cost=rng.random(len(step)), done=step == length - 1)
    return frame.assign(reward=2 * frame["speed"] - frame["cost"])


@pytest.fixture
def calls(monkeypatch):
    """The task and the file of each piece of work."""
    seen = []

    def perform(task, piece, *rest):
        seen.append((task.__name__, piece.path.name))
        return tasks.perform(task, piece, *rest)

    monkeypatch.setattr(workers, "perform", perform)
    return seen


@pytest.mark.parametrize("batch", range(2))
def test_random_specs_agree_with_the_reference_across_parts(batch, on_disk, cut):
    for seed in range(20 * batch, 20 * batch + 20):
        rng = random.Random(seed)
        rows, spec = random_rows(rng, seed % 2), Spec.parse(random_spec(rng))
        run = load(cut(pd.DataFrame(rows), rng.randint(2, 5), str(seed)), {"parts": "yes", "rows": "steps"})
        assert not run.in_memory
        reference, scores = Reference(spec.to_toml(), rows), score(run, spec)
        steps = pd.DataFrame([reference.step(at) for at in range(len(rows))])
        for key in run.ids:
            own = steps[[(row["episode"], row["agent"]) == key for row in rows]].to_numpy()
            sums = spec.knobs["discount"] ** np.arange(len(own)) @ own
            assert scores.terms.loc[key].to_numpy() == pytest.approx(sums, abs=1e-7), seed
        assert scores.steps(*key).to_numpy() == pytest.approx(own, abs=1e-7), seed
        assert scores.notes == score(Run(pd.DataFrame(rows)), spec).notes, seed


def test_an_episode_may_span_parts(large, cut):
    frame = log()
    run = load(cut(frame, 7))
    assert (run.in_memory, run.labels) == (not large, ("policy",))
    assert dict(run.spec.knobs) == {"speed": 2, "cost": -1, "discount": 1}
    assert run.episodes[["steps", "finished", "policy"]].values.tolist() == [[10, True, "even"], [10, True, "odd"]] * 3
    assert score(run).returns.to_dict() == pytest.approx(
        frame.groupby(frame["episode"].astype(str))["reward"].sum().to_dict()
    )
    assert "9 files are read as parts of one log" in run.notes[-1]


def test_an_episode_is_read_alike_from_anywhere_in_a_piece(on_disk, monkeypatch, tmp_path):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 100)  # so one piece has all the row groups
    frame = log().assign(pose=[[at, -at] for at in range(60)], info=[{"fuel": at / 2} for at in range(60)])
    frame.astype({"policy": "category"}).to_parquet(tmp_path / "log.parquet", row_group_size=7)
    run = load(tmp_path / "log.parquet")
    assert not run.in_memory
    for position in range(6):
        rows = range(10 * position, 10 * position + 10)
        assert run.episode(position, ["pose", "info/fuel", "policy"]).to_pylist() == [
            {"pose": [at, -at], "info/fuel": at / 2, "policy": "odd" if position % 2 else "even"} for at in rows
        ]


def test_parts_may_come_in_any_order_but_not_overlap(on_disk, cut):
    frame = pd.DataFrame({"episode": 0, "step": [2, 3, 0, 1], "x": [4.0, 8, 1, 2]})
    rises = Spec.parse('discount = 0.5\n[terms.t]\nformula = "x - prev(x)"')
    assert score(load(cut(frame, 2)), rises).returns.tolist() == [0 + 1 / 2 + 2 / 4 + 4 / 8]
    with pytest.raises(RewardError, match=r"episode 0 has steps 0 to 2 in .*part-0.parquet, and from 1 in .*part-1"):
        load(cut(frame.assign(step=[0, 2, 1, 3]), 2, "mixed"))


def test_what_the_spec_misses_is_found_in_any_part_and_is_stored(on_disk, cut, tmp_path):
    frame = log()
    frame.loc[57, "reward"] += 5
    run = load(cut(frame, 7))
    assert "misses the logged reward on 1 of 60 steps" in run.notes[0]
    assert "largest gap is 5, at episode 5, step 7" in run.notes[0]
    run.save(tmp_path / "stored")
    for opened in (run, load(tmp_path / "stored")):
        scores = score(opened, opened.spec.set({"speed": 0}))
        assert scores.terms["unexplained"].tolist() == pytest.approx([0, 0, 0, 0, 0, 5])
        assert scores.steps("5")["unexplained"].tolist() == pytest.approx([0] * 7 + [5, 0, 0])
        assert "unexplained-reward" in [it.rule for it in audit(opened)]


def test_renamed_nested_scaled_and_absent_columns(on_disk, tmp_path):
    (folder := tmp_path / "log").mkdir()
    first = pd.DataFrame({"Ep": [7, 7], "timestep": [0, 1], "info": [{"x": 100}, {"x": 200}]})
    first.to_parquet(folder / "a.parquet")
    pd.DataFrame({"Ep": [7, 8], "timestep": [2, 0], "y": [1.0, 2.0]}).to_parquet(folder / "b.parquet")
    scores = score(load(folder, {"unit.info/x": 0.01}), X)
    assert scores.returns.to_dict() == {"7": 3, "8": 0}
    assert "missing or not finite on 2 steps, first at episode 7, step 2" in scores.notes[-1]


def test_a_fault_in_a_later_part_is_named(on_disk, cut):
    frame = pd.DataFrame({"episode": [0, 0, 1, 1], "step": [0, 1, 0, 1], "x": [1.0, 2, 3, 4]})
    folder = cut(frame, 2)
    frame[2:].assign(x=["3", "oops"]).to_parquet(folder / "part-1.parquet")
    with pytest.raises(
        RewardError, match=r"part-1.parquet: the column 'x' should hold numbers, but data row 2 has 'oops'"
    ):
        score(load(folder), X)
    frame[2:].assign(episode=[1, None]).to_parquet(folder / "part-1.parquet")
    with pytest.raises(RewardError, match=r"part-1.parquet: data row 2 has no episode"):
        load(folder)
    (folder / "part-1.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(RewardError, match=r"part-1.parquet: the Parquet file is cut short"):
        load(folder)


def test_reopening_reads_no_steps_and_a_changed_file_is_noticed(on_disk, cut, calls):
    frame = pd.DataFrame({"episode": [0, 0, 1, 1], "step": [0, 1, 0, 1], "x": [1.0, 2, 3, 4]})
    folder = cut(frame, 2)
    before = load(folder)
    assert score(before, X).returns.tolist() == [3, 7]
    calls.clear()
    assert score(load(folder), X).returns.tolist() == [3, 7]
    assert calls == []
    for kept in disk_cache.root().iterdir():
        kept.write_bytes(kept.read_bytes()[:40])
    assert score(load(folder), X).returns.tolist() == [3, 7]

    file = folder / "part-1.parquet"
    was = file.stat()
    frame[2:].assign(x=[5.0, 6]).to_parquet(file, index=False)
    with pytest.raises(RewardError, match=r"part-1.parquet: it has changed since the run was opened"):
        score(before, Spec.parse('[terms.t]\nformula = "abs(x)"'))
    os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert file.stat().st_size == was.st_size
    assert score(load(folder), X).returns.tolist() == [3, 11]


def test_one_pass_checks_and_scores_unless_that_takes_much_memory(on_disk, cut, calls, monkeypatch):
    expected = log().groupby("episode")["reward"].sum().tolist()
    assert score(load(cut(log(), 30))).returns.tolist() == pytest.approx(expected)
    assert calls.count(("reduce", "part-1.parquet")) == 1
    calls.clear()
    monkeypatch.setattr("rewards.core.run.parts.steps._PREFETCH_PIECE_CELLS", 30 * 3 - 1)
    assert score(load(cut(log(), 30, "wide"))).returns.tolist() == pytest.approx(expected)
    assert calls.count(("reduce", "part-1.parquet")) == 3


def test_a_run_in_memory_is_checked_in_blocks_as_it_is_whole(monkeypatch):
    monkeypatch.setattr("rewards.core.run.steps._BLOCK_ROWS", 7)
    frame = log()
    frame.loc[[12, 45, 57], "reward"] += [1, 5, 2]
    frame.loc[[23, 58], "reward"] = np.nan
    scores = score(load(frame))
    assert "misses the logged reward on 3 of 58 steps" in scores.notes[0]
    assert "largest gap is 5, at episode 4, step 5" in scores.notes[0]
    assert "not finite on 2 steps, first at episode 2, step 3" in scores.notes[-1]


def test_the_cache_on_disk_is_bounded_and_optional(on_disk, cut, monkeypatch, tmp_path):
    folder = cut(log(), 7)
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 3000)
    total = score(load(folder)).returns.sum()
    assert 0 < sum(it.stat().st_size for it in disk_cache.root().iterdir()) <= 3000
    (tmp_path / "file").touch()
    monkeypatch.setenv("REWARD_DESK_HOME", str(tmp_path / "file"))
    assert score(load(folder)).returns.sum() == total == pytest.approx(log()["reward"].sum())


def test_a_replay_reads_only_its_own_parts_and_long_work_reports(on_disk, cut, calls, monkeypatch):
    heard = []
    monkeypatch.setattr(progress, "_listener", lambda *it: heard.append(it))
    scores = score(load(cut(log(), 7)))
    assert heard[-9:] == [("Summing 6 values", done, 9) for done in range(1, 10)]  # 2 for each term, and 2 to check
    calls.clear()
    assert scores.steps("3").sum(axis=1).tolist() == pytest.approx(log()["reward"][30:40].tolist())
    assert sorted(calls) == [("rows", "part-4.parquet"), ("rows", "part-5.parquet")]  # rows 28 to 41


@pytest.mark.parametrize("name", ["trading", "grid", "text", "robot"])
def test_the_samples_score_alike_from_disk(name, request):
    whole = load(name)
    request.getfixturevalue("on_disk")
    run = load(name)
    assert not run.in_memory
    for unit in ("agent", "faction", "team"):
        ours, theirs = (score(pooled(it, unit)) for it in (run, whole))
        pd.testing.assert_frame_equal(ours.terms, theirs.terms)
        pd.testing.assert_frame_equal(ours.run.episodes, theirs.run.episodes)
        assert ours.notes == theirs.notes
    for table in run.spec.model.tiers:
        assert tier_usage(run, run.spec, table).counts.tolist() == tier_usage(whole, run.spec, table).counts.tolist()


def test_a_sample_is_whole_episodes_from_all_over_the_run(large, cut):
    run = load(cut(log(320), 900))
    sample = run.sample(640)
    assert [int(episode) for episode, _ in sample.ids] == [at + it for at in range(0, 320, 10) for it in (0, 1)]
    assert score(sample).returns.tolist() == pytest.approx(score(run).returns[sample.index].tolist())


def test_a_log_that_needs_all_its_rows_is_held_in_memory_if_it_can_be(on_disk, cut, monkeypatch):
    folder = cut(log().assign(info=[None] * 59 + ["{'lives': 2}"]), 7)
    run = load(folder)
    assert (run.steps["info/lives"][-1].as_py(), run.in_memory) == (2, True)
    assert "The log is held in memory, since it has columns of printed dicts." in run.notes
    monkeypatch.setattr(parts, "MOST_CELLS", 10)
    with pytest.raises(RewardError, match="60 rows can't be read in parts: it has columns of printed dicts"):
        load(folder)


def test_a_rare_term_is_not_lost_to_the_quick_inference():
    frame = log(1200, 100).assign(crash=0.0)
    frame.loc[2950, ["crash", "reward"]] += [1, -7]
    assert load(frame).spec.knobs["crash"] == -7


def test_a_piece_is_freed_as_soon_as_it_is_done(on_disk, cut):
    gc.collect()
    gc.disable()
    try:
        score(load(cut(log(), 7))).steps("3")
        assert not [it for it in gc.get_objects() if type(it) is OpenPiece]
    finally:
        gc.enable()
