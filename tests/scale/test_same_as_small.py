"""A large log reads exactly as a small one."""

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, load, score
from rewards.core.run.parts import pieces
from rewards.io.large import reshaped, text_file
from tests.scale.generated_logs import written


def reading(path, settings):
    """All that a user can see of a log, or the kind of its refusal."""
    try:
        run = load(path, settings)
        scores = score(run)
    except RewardError as error:
        return {"refused": error.code}, None
    rows = [row for table in run.store.tables() for row in table.to_pylist()]
    return {
        "episodes": run.episodes.reset_index().to_dict("list"),
        "returns": scores.returns.round(9).tolist(),
        "labels": sorted(run.labels),
        "spec": run.spec.to_toml(),
        "notes": [note.code for note in run.coded_notes if note.code != "held-in-memory"],
        "cells": {name: [row[name] for row in rows] for name in run.columns},
    }, run


def both_ways(seed, folder):
    """The run that was read as a large one, once it has proved equal to the small one."""
    path, settings = written(seed, folder)
    small, _ = reading(path, settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "MEMORY_CELLS", 0)
        patch.setattr(pieces, "PIECE_ROWS", 1)
        patch.setattr(text_file, "LARGE_BYTES", 0)
        patch.setattr(text_file, "BLOCK_BYTES", 600)
        large, run = reading(path, settings)
    assert large == small, f"seed {seed}"
    return run


@pytest.mark.parametrize("batch", range(3))
def test_generated_logs_read_alike(batch, tmp_path):
    runs = [both_ways(seed, tmp_path) for seed in range(10 * batch, 10 * batch + 10)]
    assert sum(run is not None and not run.in_memory for run in runs) >= 6


def vector_log(envs=4, episodes=3, length=20):
    """Each step pays 1, and each episode but an environment's first starts with a row that is only the reset."""
    tick, env = np.divmod(np.arange(envs * (episodes * (length + 1) - 1)), envs)
    number, step = np.divmod(tick + 1, length + 1)
    frame = pd.DataFrame({"env_id": env, "episode": number * envs + env, "step": step, "done": step == length})
    return frame.assign(reward=np.where(step == 0, 0.0, 1.0))


@pytest.mark.parametrize("dropped", [[], ["episode"], ["episode", "step"]])
def test_autoreset_rows_after_the_first_piece_are_left_out(on_disk, cut, dropped):
    folder = cut(vector_log().drop(columns=dropped), 50)
    for _ in ("made", "reopened"):
        run = load(folder)
        assert not run.in_memory
        assert run.lengths.tolist() == score(run).returns.tolist() == [20] * 12
        assert "Left out as autoreset rows, which belong to no episode: 8 rows." in run.notes
    assert load(folder, {"autoreset": "same-step"}).lengths.tolist() == [20] * 4 + [21] * 8


def test_a_vector_log_without_resets_needs_no_copy(on_disk, cut):
    folder = cut(vector_log().assign(reward=1.0), 50)
    assert {piece.path.parent for piece in load(folder).store.pieces} == {folder}
    assert load(folder, {"autoreset": "next-step"}).lengths.tolist() == [20] * 12


def test_too_many_keys_for_a_copy(on_disk, cut, monkeypatch):
    monkeypatch.setattr(reshaped, "MOST_KEY_CELLS", 10)
    run = load(cut(vector_log(), 50))
    assert (run.in_memory, run.lengths.tolist()) == (True, [20] * 12)
    assert "held-in-memory" in [note.code for note in run.coded_notes]
