import json

import pandas as pd
import pytest

import rewards
from tests.present.helpers import SPEC, driving, embedded, marked_up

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
    [
        ("trading", "pays for the wrong thing"),
        ("grid", "A farmer beside"),
        ("text", "Three ceilings"),
        ("robot", "a walking robot"),
        ("car", "found and mended"),
    ],
)
def test_a_sample_gets_its_story_in_under_8_mb(report, name, title):
    page = report(name, "--texts")
    assert title in page
    assert len(page.encode()) < 8_000_000
    mixer = json.loads(embedded(page))["mixer"]
    assert not mixer["recipe"]["sampled"]
    assert not any(knob["locked"] for knob in mixer["data"]["panel"]["knobs"])


def test_it_reads_without_scripts_and_names_its_run_and_spec(report, folder):
    page = report(folder, "--set", "speeding=-3")
    assert "in the run <b>driving</b>, and re-scores it under the reward <b>Driving</b>" in page
    assert "<td>Speeding</td><td>−1</td><td><b>−3</b></td>" in page
    assert "<b>Slow</b> is paid most" in page
    assert "<td>Safety</td><td>−3</td>" in page


def test_it_holds_the_audits_findings(report):
    page = report("trading", "--spec", "trading-as-written")
    assert "A term has the wrong sign" in page
    assert "A tier can never match" in page
    assert "A fix: change “Drawdown” from 0.5 to −0.5." in page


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
    assert "<img" not in page.replace('<img src="data:image/svg+xml;base64,', "")  # a finding's picture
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


@pytest.mark.parametrize(
    "columns",
    [
        {"group": ["secret秘密"] * 2 + ["secret问题"] * 2, "completion": "x"},
        {"group": ["secret"] * 2 + ["secrets"] * 2, "prompt": ["secret"] * 2 + ["secrets"] * 2},
        {"group": [1, 1, 2, 2], "question": ["a secret"] * 2 + ["a secret too"] * 2, "model_response": "secret"},
        {"group": [1, 1, 2, 2], "task": ["a long secret " * 5] * 2 + ["short"] * 2},
    ],
)
@pytest.mark.parametrize("steps", [1, 2])
def test_texts_that_serve_as_labels_or_name_groups_are_left_out(report, tmp_path, columns, steps):
    table = pd.DataFrame({"episode": list("abcd"), "x": [1, 1, 2, 0], **columns})
    labels = [name for name in columns if name not in ("group", "prompt", "completion")]
    run = rewards.Run(table.loc[table.index.repeat(steps)], rewards.Spec.parse("terms.x.formula = 'x'"), labels=labels)
    run.save(tmp_path / "run")
    page = report(tmp_path / "run")
    assert "secret" not in (page + embedded(page)).lower()
    assert "Some groups teach nothing" in page


def test_a_scene_that_compares_texts_needs_them(cli, report, write, tmp_path):
    table = pd.DataFrame({"episode": list("ab"), "question": ["why", "how"], "x": [1, 2]})
    rewards.Run(table, rewards.Spec.parse("terms.x.formula = 'x'"), labels=["question"]).save(tmp_path / "run")
    story = write("story.toml", "scenes = [{view = 'ranking', by = 'question', title = '{winner}'}]")
    code, _, err = cli("report", tmp_path / "run", "--story", story, "-o", tmp_path / "new.html")
    assert code == 2 and "scene 1: it compares by 'question', which holds texts" in err
    assert "<b>How</b>" in report(tmp_path / "run", "--story", story, "--texts")


def test_a_storys_labels_hold_throughout_but_not_in_the_spec(report, folder, write):
    story = write("story.toml", "labels.speeding = 'Fines'\nscenes = [{view = 'parts'}]")
    page = report(folder, "--story", story, "--set", "speeding=-3")
    assert "<td>Fines</td><td>−1</td>" in page and "<td>Fines</td><td>37.5%</td>" in page  # 12 of 20 + 12
    assert "Speeding" not in page + embedded(page)
    assert "Fines" not in page.partition("<pre>")[2].partition("</pre>")[0]


def test_with_every_knob_fixed_it_does_not_invite_a_drag(report, folder, write):
    page = report(folder, "--spec", write("capped.toml", "total = 'min(sum, 2)'\n" + SPEC), "--no-step-data")
    assert "Try it yourself" not in page and "follows the sliders" not in page
    assert "has 2 parts. “Adjustment” is" in page


def test_a_reward_of_penalties_leads_with_its_largest_cost_and_says_whose_it_is(report, tmp_path):
    table = pd.DataFrame({"episode": list("aabb"), "agent": list("pqpq"), "x": [1, 2, 3, 6]})
    rewards.Run(table, rewards.Spec.parse("terms.fuel = {formula = 'x', weight = -1}")).save(tmp_path / "run")
    page = report(tmp_path / "run")
    assert "<dt>Largest cost</dt><dd><b>Fuel</b>" in page
    assert "earns <b>−3.00</b> for each agent." in page


def test_a_term_that_is_its_own_bucket_takes_the_storys_label(report, folder, write):
    page = report(folder, "--story", write("story.toml", "labels.progress = 'Distance'\nscenes = [{view = 'parts'}]"))
    assert "<td>Distance</td><td>5</td>" in page
    assert [bucket["label"] for bucket in json.loads(embedded(page))["mixer"]["data"]["panel"]["buckets"]] == [
        "Distance",
        "Safety",
    ]


def test_edits_to_a_spec_are_listed_apart_from_its_difference_to_the_log(cli, write, tmp_path):
    log = write("walk.csv", "episode,step,speed,reward\n0,0,1,7\n0,1,2,1\n1,0,3,4\n1,1,5,4\n")
    spec = write("mine.toml", 'name = "Mine"\nterms.pace = { formula = "speed", weight = 2 }\n')
    cli("report", log, "--spec", spec, "--set", "pace=3", "-o", tmp_path / "r.html")
    edits, difference = (tmp_path / "r.html").read_text().split('<section id="changes">')[1].split("</table>")[:2]
    assert "What changed in “Mine”?" in edits
    assert edits.count("<tr><td>") == 1
    assert "<td>2</td><td><b>3</b></td>" in edits
    assert "How does it differ from the reward that was logged?" in difference
