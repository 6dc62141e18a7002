import json

import pandas as pd
import pytest

import rewards
from tests.present.helpers import driving, embedded, marked_up

LOGS = [
    "logs/backtesting/goog_sma_cross_trades.csv",
    "logs/highway/highway_fast.jsonl",
    "logs/isaac_tensorboard",
    "logs/minari/halfcheetah/mixed-v0",
    "logs/mo_gymnasium/mo_hopper.npz",
    "logs/mujoco/ant_steps.csv",
    "logs/pettingzoo/simple_spread_n3.csv",
    "logs/sb3_monitor/summed.monitor.csv",
    "logs/trl_grpo",
    "rlrlgym/replays",
]


@pytest.fixture
def report(cli, tmp_path):
    def run(*words):
        code, out, err = cli("report", *words, "-o", tmp_path / "report.html", "--overwrite")
        assert (code, out) == (0, ""), err
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return run


@pytest.fixture
def folder(tmp_path):
    driving().save(tmp_path / "driving")
    return tmp_path / "driving"


@pytest.mark.parametrize(
    ("name", "title"),
    [("trading", "pays for the wrong thing"), ("grid", "A farmer beside"), ("text", "Three ceilings")],
)
def test_a_sample_gets_its_story_in_under_8_mb(report, name, title):
    page = report(name, "--texts")
    assert title in page
    assert len(page.encode()) < 8_000_000


def test_it_reads_without_scripts_and_names_its_run_and_spec(report, folder):
    page = report(folder, "--set", "speeding=-3")
    assert "in the run <b>driving</b>, and re-scores it under the reward <b>Driving</b>" in page
    assert "<td>Speeding</td><td>−1</td><td><b>−3</b></td>" in page
    assert "<b>Slow</b> is paid most" in page
    assert "<td>Safety</td><td>−3.00</td>" in page


def test_it_holds_the_audits_findings(report):
    page = report("trading", "--spec", "trading-as-written")
    assert "A term has the wrong sign" in page
    assert "A tier can never match" in page


@pytest.mark.parametrize("log", LOGS)
def test_logs_of_every_kind_and_no_trace_of_their_folder(report, real, log):
    page = report(real / log)
    assert json.loads(embedded(page))["scenes"][0]["data"]["view"] == "parts"
    assert str(real) not in page + embedded(page)


def test_texts_are_left_out_unless_asked_for(report, tmp_path):
    prompts = ["private question"] * 2 + ["private matter"] * 2
    steps = pd.DataFrame(
        {"episode": list("abcd"), "group": prompts, "prompt": prompts, "completion": "secret", "x": [1, 1, 2, 0]}
    )
    rewards.Run(steps, rewards.Spec.parse("terms.x.formula = 'x'")).save(tmp_path / "run")
    story = tmp_path / "story.toml"
    story.write_text("scenes = [{view = 'groups'}, {view = 'findings'}, {view = 'replay', episode = 'a'}]")
    without, whole = (
        page + embedded(page)
        for flags in ([], ["--texts"])
        for page in [report(tmp_path / "run", "--story", story, *flags)]
    )
    for text in ("private question", "private matter", "secret"):
        assert text in whole
        assert text not in without


def test_markup_is_escaped_in_the_file(report, tmp_path):
    page = report(marked_up(tmp_path / "run"), "--texts")
    assert "<img" not in page
    assert page.count("</script>") == 3


def test_it_replaces_no_file_unasked(cli, folder, write):
    earlier, log = write("old.html", "mine"), write("log.csv", "mine")
    for words, cause in [
        ([earlier], "already exists"),
        ([log, "--overwrite"], "only an HTML file"),
        ([folder, "--overwrite"], "a folder"),
    ]:
        code, _, err = cli("report", folder, "-o", *words)
        assert code == 2 and cause in err
    assert earlier.read_text() == log.read_text() == "mine"


def test_a_story_that_does_not_fit_writes_nothing(cli, folder, write, tmp_path):
    story = write("story.toml", "[[scenes]]\nview = 'replay'\nepisode = 'z'")
    code, _, err = cli("report", folder, "--story", story, "-o", tmp_path / "new.html")
    assert code == 2 and "story.toml: scene 1: this run has no episode 'z'" in err
    assert not (tmp_path / "new.html").exists()
