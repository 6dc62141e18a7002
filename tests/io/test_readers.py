"""The list of readers and all that follows from it, and the codes of notes along the way to a run."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, load, score
from rewards.core.notes import CAVEAT, MATCH, Note
from rewards.io import building, reader
from rewards.io.building import Log
from rewards.io.options import known_settings
from rewards.io.reader import Reader, ReaderSetting


def read_laps(source, options):
    steps = source.sheet.table.rename_columns(["episode", "seconds"])
    spec = Spec.parse("terms.slow = { formula = 'seconds' }").set({"slow": -float(options.get("fine", 1))})
    return Log(Run(steps, name=source.name), spec)


LAPS = Reader(
    "laps",
    lambda source: source.sheet.has("lap", "lap_time"),
    read_laps,
    settings={"fine": ReaderSetting("what a second costs")},
    text_columns=("lap",),
)


@pytest.fixture
def laps(monkeypatch):
    """The one line that registers a reader."""
    monkeypatch.setattr(reader, "_READERS", (*reader._READERS, f"{__name__}:LAPS"))
    reader.all_readers.cache_clear()
    yield
    reader.all_readers.cache_clear()


def test_a_new_reader_brings_its_settings_and_its_text_columns(laps, write):
    run = load(write("laps.csv", "Lap,Lap time\n007,30\n7,40\n"), {"fine": 2})
    assert score(run).returns.to_dict() == {"007": -60, "7": -80}
    assert known_settings()["fine"].about == "what a second costs"


def test_a_new_readers_json_is_no_stray(laps, write, tmp_path):
    write("a.csv", "lap,lap_time\n1,30\n")
    write("b.json", json.dumps([{"lap": 1, "lap_time": 40}]))
    write("config.json", json.dumps({"track": "oval"}))
    run = load(tmp_path)
    assert score(run).returns.to_dict() == {"a.csv/1": -30, "b.json/1": -40}
    assert run.coded_notes == (Note("files-left-out", "Left out, as no log: config.json."),)


def test_a_new_readers_files_are_not_taken_for_parts_of_a_step_table(laps, tmp_path):
    for part in (0, 1):
        pd.DataFrame({"lap": [part], "lap_time": [30.0 + part]}).to_parquet(tmp_path / f"part-{part}.parquet")
    assert score(load(tmp_path)).returns.tolist() == [-30, -31]


def test_a_setting_that_no_reader_takes_is_refused(write):
    with pytest.raises(RewardError, match="there is no reader setting 'fine'"):
        load(write("steps.csv", "reward\n1\n"), {"fine": 2})


MONITOR = {"r": [1.0, 2.0], "l": [5, 5], "t": [0.1, 0.2]}
TRADES = {"pnl": [1.0, 2.0], "cost": [10.0, 10.0]}
MEASURED = {"completion": ["a", "b"], "p_ai": [0.1, 0.2], "similarity": [0.9, 0.8], "perplexity": [9.0, 8.0]}
VERL = {"input": ["q", "q"], "output": ["a", "b"], "score": [1.0, 0.0]}
TRL = {"prompt": ["q", "q"], "completion": ["a", "b"], "advantage": [0.7071, -0.7071]}


@pytest.mark.parametrize(
    ("columns", "read", "origin"),
    [
        (TRL | VERL, {}, "TRL"),
        (VERL | MEASURED, {}, "verl"),
        (MEASURED | MONITOR, {}, "Measured texts"),
        (MONITOR | TRADES, {}, "SB3 Monitor"),
        (TRADES, {}, "Trade list"),
        (TRADES, {"reward": "pnl"}, "Step table"),
    ],
)
def test_which_reader_takes_a_table_that_two_could(columns, read, origin):
    assert load(pd.DataFrame(columns), read).origin.split(":")[0] == origin


def modules_loaded_by(source):
    script = f"import sys, rewards; rewards.load({str(source)!r}); print(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_a_plain_log_loads_no_simulator_and_a_stored_run_no_reader(write):
    heavy = {"gymnasium", "pettingzoo", "h5py", "tensorboard", "rewards.domains.grid.state", "rewards.domains.trading"}
    assert not heavy & modules_loaded_by(write("steps.csv", "reward_a,reward\n1,1\n"))
    assert not {"rewards.io.readers.step_table", "rewards.io.tables"} & modules_loaded_by("trading")


def test_notes_keep_their_codes_when_runs_are_combined(tmp_path):
    caveat = Note(CAVEAT, "Made up.")
    for name, notes in {"a": [caveat, Note("odd", "Short.")], "b": [caveat]}.items():
        Run(pd.DataFrame({"x": [1.0]}), notes=notes).save(tmp_path / name)
    assert load([tmp_path / "a", tmp_path / "b"]).coded_notes == (caveat, Note("odd", "a: Short."))


def test_a_runs_notes_come_in_order():
    spec = Spec.parse("terms.x = { formula = 'x' }")
    log = Log(
        Run(pd.DataFrame({"x": [1.0], "reward": [1.0]}), notes=[Note("read", "A.")]),
        infer=lambda run: building.Inferred(spec, [Note("inferred", "B.")]),
        review=lambda run: [Note("reviewed", f"{run.spec.knobs['x']}.")],
    ).with_closing_note(Note("closing", "D."))
    codes = [note.code for note in building.build_run(log).coded_notes]
    assert codes == [MATCH, "read", "inferred", "reviewed", "closing"]
