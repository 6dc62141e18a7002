"""However a log holds an array, it reads as the same one."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import rewards
from rewards import RewardError, Spec
from rewards.core.run import storage
from rewards.core.run.parts import pieces
from rewards.io.large import text_file
from tests.scale.conftest import large, on_disk, small_blocks  # noqa: F401

STEPS = 6
BLANK = 2  # the row that has no array
SHAPES = [(3,), (37,), (4, 3), (32, 32)]


def values_of(shape):
    """Eighths, which every format writes exactly."""
    return np.random.default_rng(len(shape)).integers(-80, 80, (STEPS, *shape)) / 8


def frame_of(cells, name="torques"):
    speed = np.arange(STEPS) / 2 + [0, 1, 0, 2, 0, 5]
    rewards = {"reward_speed": speed, "reward_alive": 1.0, "reward": speed + 1}
    return pd.DataFrame({"episode": [0, 0, 0, 1, 1, 1], **rewards, name: pd.Series(cells)})


def codes(run):
    return [note.code for note in run.coded_notes]


def note_of(run, code):
    (text,) = (note.text for note in run.coded_notes if note.code == code)
    return text


def score(run, formula):
    return rewards.score(run, Spec.parse(f"terms.t.formula = '{formula}'")).returns.tolist()


def lists(values):
    return [None if row == BLANK else cell.tolist() for row, cell in enumerate(values)]


def printed(values, write):
    with np.printoptions(threshold=2000):
        return ["" if row == BLANK else write(cell) for row, cell in enumerate(values)]


def fixed_size(values):
    kind = pa.float32()
    for size in reversed(values.shape[1:]):
        kind = pa.list_(kind, size)
    return pa.Table.from_pandas(frame_of([0] * STEPS)).set_column(4, "torques", pa.array(lists(values), kind))


def tensors(values):
    flat = pa.array(lists(values.reshape(STEPS, -1)), pa.list_(pa.float64(), values[0].size))
    column = pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.float64(), values.shape[1:]), flat)
    return pa.Table.from_pandas(frame_of([0] * STEPS)).set_column(4, "torques", column).replace_schema_metadata()


def with_nan(values):
    values = values.copy()
    values[BLANK] = np.nan
    return values


def npz(values, path):
    with path.open("wb") as file:
        np.savez(file, **{**frame_of([0] * STEPS).to_dict("list"), "torques": with_nan(values)})


def in_info(values, path):
    cells = printed(values, lambda cell: repr({"torques": cell.astype(np.float32)}))
    frame_of(cells, "info").to_csv(path, index=False)


WRITERS = {
    "parquet": lambda values, path: frame_of(lists(values)).to_parquet(path),
    "fixed-size parquet": lambda values, path: pq.write_table(fixed_size(values), path, row_group_size=2),
    "tensor parquet": lambda values, path: pq.write_table(tensors(values), path),
    "feather": lambda values, path: pyarrow.feather.write_feather(fixed_size(values), path),
    "json in csv": lambda values, path: frame_of(printed(values, lambda x: json.dumps(x.tolist()))).to_csv(path),
    "numpy in csv": lambda values, path: frame_of(printed(values, str)).to_csv(path, index=False),
    "repr in csv": lambda values, path: frame_of(printed(values, repr)).to_csv(path, index=False),
    "scalars in csv": lambda values, path: frame_of(printed(values, lambda x: str(list(x)))).to_csv(path, sep=";"),
    "info in csv": in_info,
    "jsonl": lambda values, path: frame_of(lists(values)).to_json(path, orient="records", lines=True),
    "json columns": lambda values, path: frame_of(lists(values)).to_json(path),
    "npz": npz,
}


def check(run, values):
    np.testing.assert_array_equal(run.sample().values("torques"), with_nan(values))
    known = np.nan_to_num(with_nan(values)).reshape(2, 3, -1)
    assert score(run, "sum(sum(torques ** 2))") == (known**2).sum(axis=(1, 2)).tolist()
    assert score(run, "torques_1") == known[:, :, 1].sum(axis=1).tolist()


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_array(tmp_path, form, shape):
    values = values_of(shape)
    WRITERS[form](values, tmp_path / "log")
    run = rewards.load(tmp_path / "log")
    check(run, values)
    assert list(run.spec.model.terms) == ["reward_speed", "reward_alive"]
    assert set(codes(run)) <= {"match", "tied-columns"}


@pytest.mark.parametrize("shape", [(37,), (4, 3)], ids=str)
@pytest.mark.parametrize("form", ["parquet", "fixed-size parquet", "tensor parquet", "numpy in csv", "jsonl"])
def test_a_large_log_stays_on_disk_and_is_stored_with_its_arrays(tmp_path, monkeypatch, on_disk, form, shape):  # noqa: F811
    values = values_of(shape)
    WRITERS[form](values, tmp_path / "log")
    monkeypatch.setattr(text_file, "LARGE_BYTES", 0)
    monkeypatch.setattr(text_file, "BLOCK_BYTES", 400)
    run = rewards.load(tmp_path / "log")
    assert not run.in_memory
    assert run.arrays == {"torques": shape}
    check(run, values)
    run.save(tmp_path / "run")
    check(rewards.load(tmp_path / "run"), values)


def test_an_arrays_elements_count_towards_a_logs_size(tmp_path, monkeypatch):
    WRITERS["parquet"](values_of((37,)), tmp_path / "log")
    monkeypatch.setattr(pieces, "MEMORY_CELLS", 100)  # 6 rows of 5 columns are 30 cells, and 5 × 37 elements 185
    run = rewards.load(tmp_path / "log")
    assert not run.in_memory
    run.save(tmp_path / "run")
    assert not rewards.load(tmp_path / "run").in_memory


def test_wide_rows_are_stored_in_smaller_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_ARRAY_BYTES", 20_000)  # a row has 1,024 × 8 bytes, so three fill a group
    rewards.load(frame_of(list(values_of((1024,))))).save(tmp_path / "run")
    assert pq.read_metadata(tmp_path / "run" / storage.STEPS).num_row_groups == 2


@pytest.mark.parametrize("shape", [(3,), (4, 3)], ids=str)
@pytest.mark.parametrize("cell", [lambda x: x, np.ndarray.tolist, tuple, str], ids=["array", "list", "tuple", "text"])
def test_a_dataframes_cells(shape, cell):
    values = values_of(shape)
    check(rewards.load(frame_of([np.nan if row == BLANK else cell(x) for row, x in enumerate(values)])), values)


def test_logs_of_unlike_formats_are_combined(tmp_path):
    values = values_of((4, 3))
    for form in ("fixed-size parquet", "numpy in csv", "npz"):
        WRITERS[form](values, tmp_path / form)
    frame_of(lists(values > 0)).to_parquet(tmp_path / "flags")
    run = rewards.load([tmp_path / form for form in ("fixed-size parquet", "numpy in csv", "npz", "flags")])
    expected = np.concatenate([with_nan(values)] * 3 + [with_nan(1.0 * (values > 0))])
    np.testing.assert_array_equal(run.values("torques"), expected)


def test_logs_whose_arrays_differ_in_width_get_a_note(tmp_path):
    for width in (3, 4):
        WRITERS["parquet"](values_of((width,)), tmp_path / f"{width}.parquet")
    assert "'torques' as an array: its lists have from 3 to 4" in note_of(rewards.load(tmp_path), "ragged-array")


@pytest.mark.parametrize("form", ["parquet", "json in csv", "jsonl"])
def test_a_ragged_array_gets_a_note_and_an_error_only_if_it_is_read(tmp_path, form):
    WRITERS[form]([np.ones(row % 2 + 2) for row in range(STEPS)], tmp_path / "log")
    run = rewards.load(tmp_path / "log")
    assert "from 2 to 3 entries" in note_of(run, "ragged-array")
    with pytest.raises(RewardError, match="torques"):
        score(run, "sum(torques)")


@pytest.mark.parametrize(("shape", "words"), [((1025,), "torques (1,025)"), ((4, 4, 3), "torques (4 × 4 × 3)")])
@pytest.mark.parametrize("form", ["parquet", "npz"])
def test_an_array_that_is_too_large_gets_a_note(tmp_path, form, shape, words):
    WRITERS[form](values_of(shape), tmp_path / "log")
    assert words in note_of(rewards.load(tmp_path / "log"), "array-too-large")


def test_a_dataframes_pictures_are_left_out_with_a_note():
    run = rewards.load(frame_of(list(values_of((8, 8, 3))), "pixels"))
    assert "pixels (8 × 8 × 3)" in note_of(run, "array-too-large")


@pytest.mark.parametrize(
    ("odd", "cause"),
    [("[1, oops]", "'[1, oops]' is not a list"), ("[1 2 ... 9]", "'...'"), ("[0,5 1,5]", "'[0,5 1,5]' is not")],
)
@pytest.mark.parametrize("blocks", [False, True])
def test_a_cell_that_spoils_an_array_is_named(tmp_path, request, odd, cause, blocks):
    if blocks:
        request.getfixturevalue("small_blocks")
    cells = [*["[1, 2]"] * 59, odd]
    pd.DataFrame({"episode": 0, "reward": range(60), "torques": cells}).to_csv(tmp_path / "log.csv", index=False)
    run = rewards.load(tmp_path / "log.csv")
    assert run.sample().steps["torques"].to_pylist() == cells
    assert cause in note_of(run, "lists-as-text")


def test_arrays_of_another_length_get_a_note(tmp_path):
    episode = {"rewards": [1.0, 2.0], "dones": [False, True], "states": [[0, 1], [1, 1], [2, 1]]}
    np.savez(tmp_path / "log.npz", **episode)
    (tmp_path / "one.json").write_text(json.dumps(episode))
    (tmp_path / "two.json").write_text(json.dumps([episode, episode]))
    for path in tmp_path.iterdir():
        assert note_of(rewards.load(path), "array-left-out").endswith("one entry a step: states.")


def test_a_short_list_that_describes_an_episode_is_still_a_label(tmp_path):
    frame_of(["[64]"] * 3 + ["[64, 64]"] * 3, "layers").to_csv(tmp_path / "log.csv", index=False)
    assert rewards.load(tmp_path / "log.csv").episodes["layers"].tolist() == ["[64]", "[64, 64]"]


@pytest.mark.parametrize("form", ["fixed-size parquet", "numpy in csv", "npz"])
@pytest.mark.parametrize("shape", [(3,), (4, 3)], ids=str)
def test_units_apply_to_an_array_and_to_its_elements(tmp_path, large, form, shape):  # noqa: F811
    values = values_of(shape)
    WRITERS[form](values, tmp_path / "log")
    run = rewards.load(tmp_path / "log", {"unit.torques": 0.5, "unit.torques_1": 8})
    expected = values * 0.5
    expected.reshape(STEPS, -1)[:, 1] *= 8
    check(run, expected)
    with pytest.raises(RewardError, match=r"torques_12|no element 12"):
        rewards.load(tmp_path / "log", {"unit.torques_12": 2})


def test_a_vector_reward_stays_on_disk(tmp_path, large):  # noqa: F811
    pd.DataFrame({"episode": [0, 0, 1], "reward": [[1, 2], [3, 4], [5, 6]]}).to_parquet(tmp_path / "log")
    run = rewards.load(tmp_path / "log", {"unit.reward_0": 2})
    assert run.in_memory != large
    assert rewards.score(run).terms.to_dict("list") == {"reward_0": [8.0, 10.0], "reward_1": [6.0, 6.0]}


def test_an_arrays_elements_can_be_named_as_terms():
    parts = np.array([[1.0, 0], [2, 1], [0, 3], [4, 4], [1, 7]])
    run = rewards.load(pd.DataFrame({"parts": list(parts), "reward": parts @ [2, -1]}), {"terms": "parts_0,parts_1"})
    assert (run.spec.knobs["parts_0"], run.spec.knobs["parts_1"]) == (2, -1)


def test_a_transition_is_no_term_or_label():
    speed = np.array([1.0, 3, 2, 5, 4, 7])
    log = {"episode": range(6), "observation_0": speed, "next_observation/x": -speed, "action": list("ababab")}
    run = rewards.load(pd.DataFrame({**log, "reward": 2 * speed}))
    assert list(run.spec.model.terms) == ["reward"]
    assert not run.labels
    chosen = rewards.load(pd.DataFrame({**log, "reward": 2 * speed}), {"terms": "observation_0"})
    assert chosen.spec.knobs["observation_0"] == 2


def test_minari_has_the_names_of_a_recording(tmp_path):
    h5py = pytest.importorskip("h5py")
    states, forces = np.arange(8.0).reshape(4, 2), values_of((4, 3))[:4]
    with h5py.File(tmp_path / "main_data.hdf5", "w") as file:
        episode = file.create_group("episode_0")
        episode.update(rewards=[0.0, 2, 1], terminations=[False, False, True], truncations=[False] * 3)
        episode.update({"observations": states, "actions": [0, 2, 1], "infos/forces": forces})
        episode["infos/pixels"] = np.zeros((4, 8, 8, 3))
    run = rewards.load(tmp_path / "main_data.hdf5")
    assert run.values("observation").tolist() == run.values("observations").tolist() == states[:3].tolist()
    assert run.values("next_observation").tolist() == states[1:].tolist()
    assert run.values("action").tolist() == [0, 2, 1]
    assert run.values("terminated").tolist() == [0, 0, 1]
    assert run.values("forces").tolist() == forces[1:].tolist()
    assert not {"action", "actions"} & set(run.spec.model.terms)  # though they equal the reward
    assert "infos/pixels (8 × 8 × 3)" in note_of(run, "array-too-large")
