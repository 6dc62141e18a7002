import json

import pandas as pd
import pytest

from rewards import RewardError, load, score

# With reward_b halved, episode 0 returns 1 + 2 - 0.5 and episode 1 returns 4 - 1.5.
LOG = pd.DataFrame({"episode": [0, 0, 1], "reward_a": [1, 2, 4], "reward_b": [-1, 0, -3], "reward": [0, 2, 1]})
PARTS = [rows.drop(columns="episode") for _, rows in LOG.groupby("episode")]
NESTED = [{"total_reward": 9, "steps": part.to_dict("records")} for part in PARTS]


def halved(run, term="reward_b"):
    return list(score(run, run.spec.set({term: 0.5})).returns)


def written(folder, text, name="log.json"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        *(LOG.to_json(orient=orient) for orient in ("columns", "index", "split", "table")),
        json.dumps(LOG.to_dict("list")),
        json.dumps({"episodes": NESTED}),
        "\n".join(map(json.dumps, NESTED)),
        "\n".join(json.dumps(it.to_dict("list")) for it in PARTS),
    ],
)
def test_json_shapes(tmp_path, text):
    assert halved(load(written(tmp_path, text))) == [2.5, 2.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({f"c{at}": 1 for at in range(2001)}), "2,001 columns"),
        ('{"reward": [1, 2], "reward_a": [1]}', "'reward_a' is 1 long"),
        ('{"columns": ["a", "b"], "data": [[1]]}', "row 1 of 'data'"),
    ],
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(RewardError, match=cause):
        load(written(tmp_path, text))


def test_a_vector_is_the_whole_reward(tmp_path):
    text = '{"episode": 0, "reward": [1, 2], "reward_forward": 1}\n' * 2
    assert halved(load(written(tmp_path, text)), "reward_1") == [4]


def test_the_only_part_that_pays_is_a_term():
    run = load(LOG[["episode", "reward"]].assign(speed=LOG.reward, reward_forward=LOG.reward, reward_ctrl=0.0))
    assert halved(run, "reward_forward") == [1, 0.5]


def test_named_columns_plus_a_constant():
    a, b = pd.Series([1.0, 2, 4, 7, 3, 9]), pd.Series([0.0, -1, -3, 0, -2, -5])
    run = load(pd.DataFrame({"height": a / 2 - 1, "reward_a": a, "reward_b": b, "reward": a + b + 1}))
    assert {name: run.spec.knobs[name] for name in run.spec.model.terms} == {"reward_a": 1, "reward_b": 1}
    assert "a constant 1 a step" in " ".join(run.notes)


def test_interleaved_environments_are_found_or_refused():
    log = pd.DataFrame({"global_step": [0, 0, 1, 1], "slot": [0, 1, 0, 1], "reward": [1, 10, 2, 20]})
    assert halved(load(log), "reward") == [1.5, 15]
    with pytest.raises(RewardError, match="--read env="):
        load(log.drop(columns="slot"))
    assert halved(load(log.drop(columns="slot"), {"env": "none"}), "reward") == [16.5]


def test_settings_beside_logs_are_left_out(tmp_path):
    LOG.to_csv(tmp_path / "a.csv", index=False)
    written(tmp_path, '{"lr": 1, "reward_scale": 2}', "config.json")
    run = load(tmp_path)
    assert halved(run) == [2.5, 2.5]
    assert "config.json" in run.notes[-1]


def test_files_recorded_with_different_weights(tmp_path):
    for name, weight in (("a", 0.1), ("b", 0.5)):
        load(LOG, {"weight.reward_a": 2, "weight.reward_b": weight}).save(tmp_path / name)
    run = load([tmp_path / "a", tmp_path / "b"])
    assert [term.recorded_with for term in run.spec.model.terms.values()] == [2, "unknown"]
    assert "0.5 in b" in " ".join(run.notes)


@pytest.mark.parametrize(
    "cell",
    [
        '{"reward_a": %s, "reward_b": %s}',
        "{'reward_a': np.float64(%s), 'reward_b': %s, 'ok': np.True_, 'x': array([1., nan]), 'env': <Env at 0x1>}",
    ],
)
def test_dicts_in_cells(tmp_path, cell):
    info = [cell % pair for pair in zip(LOG.reward_a, LOG.reward_b, strict=True)]
    text = LOG[["episode", "reward"]].assign(info=info).to_csv(index=False)
    assert halved(load(written(tmp_path, text, "log.csv"))) == [2.5, 2.5]


@pytest.mark.parametrize(
    ("keys", "total", "hinted"),
    [
        ({}, "reward", True),
        ({"agent": "a", "episode": 0}, "reward", False),
        ({"input": "q", "output": "a"}, "score", False),
    ],
)
def test_a_time_step_is_suggested_only_where_there_may_be_one(keys, total, hinted):
    notes = " ".join(load(pd.DataFrame({**keys, "x": [1.0, 2, 4, 8], total: [3.0, 6, 12, 24]})).notes)
    assert "x 3" in notes
    assert ("dt=" in notes) == hinted
