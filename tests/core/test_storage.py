import json

import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, load, score
from rewards.core.notes import CAVEAT, MATCH, REMARK, Note
from rewards.core.run import storage


@pytest.fixture
def saved(tmp_path):
    steps = pd.DataFrame({"episode": [1, 1, 2], "policy": ["a", "a", "b"], "x": [1.0, 2.0, 5.0]})
    spec = Spec.parse('# mine\nterms.t.formula = "x"').set({"t": 2})
    Run(steps, spec, labels=["policy"], outcomes=["x"], origin="a test").save(tmp_path / "run")
    return tmp_path / "run"


def test_a_run_comes_back_whole(saved):
    run = load(saved)
    assert score(run).returns.to_dict() == {"1": 6, "2": 10}
    assert run.episodes[["steps", "policy", "x"]].to_numpy().tolist() == [[2, "a", 2], [1, "b", 5]]
    assert run.origin == "a test"
    assert "# mine" in run.spec.to_toml()


def test_the_unexplained_reward_is_stored(write, tmp_path):
    load(write("log.csv", "reward_a,reward\n1,1.5\n")).save(tmp_path / "run")
    assert score(load(tmp_path / "run")).buckets.iloc[0].to_dict() == {"reward_a": 1, "unexplained": 0.5}


def test_nothing_is_replaced_unasked_and_only_a_run_when_asked(saved, tmp_path):
    run = load(saved)
    with pytest.raises(RewardError, match="already exists"):
        run.save(saved)
    run.save(saved, overwrite=True)
    (saved / "thesis.txt").write_text("precious")
    with pytest.raises(RewardError, match=r"also holds 'thesis\.txt'"):
        run.save(saved, overwrite=True)
    with pytest.raises(RewardError, match="is not a run"):
        run.save(tmp_path, overwrite=True)
    assert (saved / "thesis.txt").read_text() == "precious"


def test_a_failed_write_leaves_the_old_run_and_no_litter(saved, monkeypatch):
    run = load(saved)

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(storage.pq.ParquetWriter, "write_table", full_disk)
    with pytest.raises(RewardError, match="No space left"):
        run.save(saved, overwrite=True)
    assert len(load(saved).steps) == 3
    assert [path.name for path in saved.parent.iterdir()] == ["run"]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("run.json", lambda _: json.dumps({"format": 2}).encode(), "format 2, and this version reads up to 1"),
        ("run.json", lambda data: data[:20], "cut short or damaged"),
        ("run.json", lambda _: b'{"format": 1, "labels": 3}', "'labels' is damaged"),
        ("steps.parquet", lambda data: data[:200], "cut short or damaged"),
        ("steps.parquet", lambda _: b"", "cut short or damaged"),
        ("spec.toml", lambda _: b"", "the spec is empty"),
    ],
)
def test_a_damaged_run_names_its_file(saved, name, damage, message):
    (saved / name).write_bytes(damage((saved / name).read_bytes()))
    with pytest.raises(RewardError, match=f"{name}: .*{message}"):
        load(saved)


def test_a_stored_spec_with_no_name_takes_its_runs(tmp_path):
    Run(pd.DataFrame({"x": [1]}), Spec.parse('[terms.t]\nformula = "x"')).save(tmp_path / "robot")
    assert load(tmp_path / "robot").spec.name == "robot"


def with_manifest(folder, **fields):
    (folder / "run.json").write_text(json.dumps({"format": 1, **fields}))
    return load(folder)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("The run's own spec reproduces the logged reward on all 3 steps.", MATCH),
        ("The run's own spec misses the stored advantages of 2 of 8 completions, by up to 0.5.", MATCH),
        ("No set of columns adds up to the logged reward, so it is one term. Log each part in its own column.", MATCH),
        ("A detector's score is no evidence of who wrote a text.", CAVEAT),
        ("This sample's texts are model-written, and its ESL flags are illustrative.", CAVEAT),
        ("The column 'Ep' is taken as the episode.", REMARK),
    ],
)
def test_a_note_that_was_stored_without_a_code_gets_one(saved, text, code):
    assert with_manifest(saved, notes=[text]).coded_notes == (Note(code, text),)


def test_a_stored_code_holds_whatever_the_wording(saved, tmp_path):
    notes = (Note(MATCH, "All is well."), Note("mine", "The run's own spec misses nothing."))
    load(saved).with_notes(notes).save(tmp_path / "coded")
    manifest = json.loads((tmp_path / "coded" / "run.json").read_text())
    assert (manifest["format"], manifest["notes"]) == (1, ["All is well.", "The run's own spec misses nothing."])
    assert load(tmp_path / "coded").coded_notes == notes


def test_codes_that_no_longer_line_up_with_edited_notes_are_not_used(saved):
    run = with_manifest(saved, notes=["Added by hand.", "Also."], note_codes=[MATCH])
    assert [note.code for note in run.coded_notes] == [REMARK, REMARK]


def test_training_iterations_are_stored_as_the_domain_curves(saved, tmp_path):
    run = with_manifest(saved, domain="curves")
    assert (run.domain, run.row_kind, run.has_steps) == (None, "iteration", False)
    run.save(tmp_path / "again")
    assert json.loads((tmp_path / "again" / "run.json").read_text())["domain"] == "curves"
