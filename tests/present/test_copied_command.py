"""A report's command, run in a folder that has only what the report names and offers, gives the report's numbers."""

import html
import json
import random
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import rewards
from rewards.analysis.audit.section import expecting
from rewards.core.files import HOME_VARIABLE
from rewards.core.run.pooling import pooled
from rewards.core.spec.schema import TierRow
from rewards.io.sources import samples
from rewards.reports.offline.commands import CommandWriter, RunSource
from rewards.ui.present import download
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder
from rewards.workspace.library import RunRef
from rewards.workspace.named import NamedRewards
from tests.present.helpers import SPEC, driving, embedded

LOG = "-it's a $log.csv"
ODD = "-a b's=$c"  # a term's name


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """The reader's folder, which is the current one."""
    (tmp_path / "reader").mkdir()
    monkeypatch.chdir(tmp_path / "reader")
    return tmp_path / "reader"


def team_log(folder):
    """Its terms explain only part of either total, and `paid=net` can't be said with --read."""
    rng = random.Random(0)
    rows = [
        {"trial": episode, "agent": agent, "step": step, "policy": "pq"[episode % 2], "group": episode // 2}
        | {"rew_pace": rng.randint(0, 9), "rew_fuel": -rng.randint(0, 5), "height": rng.random()}
        for episode in range(4)
        for agent in "xy"
        for step in range(3)
    ]
    table = pd.DataFrame(rows)
    table["paid out"] = table["rew_pace"] + table["rew_fuel"] + [rng.random() for _ in rows]
    table["paid=net"] = table["paid out"] - 0.25 * table["height"] ** 2
    table.to_csv(folder / LOG, index=False)
    return folder / LOG


TIERS = {"rows": [{"id": "high", "op": ">", "threshold": 0.5, "value": 2.0}]}
EDITS = [
    lambda spec, rng: spec.set({rng.choice([it for it in spec.knobs if it != "discount"]): rng.uniform(-3, 3)}),
    lambda spec, rng: spec.set({"discount": rng.random()}),
    lambda spec, rng: spec.mute(rng.sample(sorted(spec.program.buckets), 1)),
    lambda spec, rng: spec.mute(["unexplained"] if spec.unexplained_id else []),
    lambda spec, rng: expecting(spec, ["p > q"]),
    lambda spec, rng: spec.with_choice("outcome", "height"),
    lambda spec, rng: spec.with_choice("advantage", rng.choice(["none", "rloo", "batch"])),
    lambda spec, rng: spec.with_entries({("terms", ODD): {"formula": "height", "weight": 1e-7}}),
    lambda spec, rng: spec.with_entries({("tiers", "level"): TIERS, ("terms", "tall"): {"formula": "level(height)"}}),
    lambda spec, rng: (
        spec.with_rows("level", [TierRow(id="top", op=">", threshold=0.8, value=5), *spec.rows("level")[-1:]])
        if "level" in spec.model.tiers
        else spec
    ),
]
# A file from another mapping, whose [read] table the dashboard did not apply.
OTHER = "mute = ['b']\nread.'unit.height' = '100'\nterms.a.formula = 'height'\nterms.b.formula = 'rew_pace'\n"


@pytest.mark.parametrize("total", ["paid out", "paid=net"])
def test_seeded_edits_of_a_mapped_log(total, reader, scored):
    read = {"episode": "trial", "reward": total, "unit.rew_fuel": "1.0"}
    path = team_log(reader)
    run = rewards.load(path, read)
    assert run.unexplained_id
    writer, lines = CommandWriter(run, RunSource.of([path], read)), []
    for seed in range(24):
        rng = random.Random(seed)
        spec = run.spec if seed % 4 else rewards.Spec.parse(OTHER, "other.toml")
        for edit in rng.choices(EDITS, k=seed % 6):
            spec = edit(spec, rng)
        per = rng.choice([None, None, "team", "team_mean", "policy"])
        command = writer.command(spec, per)
        if command.download:
            Path(command.download.name).write_text(command.download.text)
        episodes = scored(*shlex.split(command.line)[2:])["episodes"]
        expected = rewards.score(pooled(run, per or "agent"), spec)
        for key, values in ("return", expected.returns), ("advantage", expected.advantages):
            wanted = [None] * len(episodes) if values is None else values.tolist()
            assert [it[key] for it in episodes] == pytest.approx(wanted, abs=1e-12), (seed, command.line)
        if expected.outcome is not None:
            assert [it["outcome"] for it in episodes] == expected.outcome.tolist()
        lines.append(command.line)
    assert any("--per" in line for line in lines) and any("--spec" in line for line in lines)


def test_a_named_reward_on_an_upload_of_two_mapped_files(reader, scored, tmp_path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path / "home"))
    logs = {"a.csv": b"trial,metres,paid\n1,4,4\n1,3,3\n", "b's.csv": b"trial,metres,paid\n1,1,1\n"}
    desk = Desk(RunRef(data_folder.store_files(logs), (("episode", "trial"), ("reward", "paid"))))
    desk.use(NamedRewards(desk.folder.with_name("viewer")).add("Far & wide", "terms.far.formula = 'metres ** 2'"))
    desk.edit(desk.spec.set({"far": 2}))
    command = CommandWriter(desk.run, download.source_of(desk)).command(desk.spec)
    assert "2 files is a folder with a.csv, b's.csv." in command.hint
    Path("2 files").mkdir()
    for name, data in logs.items():
        Path("2 files", name).write_bytes(data)
    Path(command.download.name).write_text(command.download.text)
    assert [it["return"] for it in scored(*shlex.split(command.line)[2:])["episodes"]] == [2 * (16 + 9), 2]


def test_flags_say_what_they_can(sample):
    writer = CommandWriter(sample, RunSource.of([samples()["trading"]], {}))
    edited = expecting(rewards.Spec.load("trading-as-written"), ["momentum > idle"]).set({"trim": 0.5}).mute(["risk"])
    command = writer.command(edited)
    assert command.line == "rewards score trading --spec trading-as-written --mute risk --set trim=0.5"
    assert (command.download, command.hint) == (None, "")


@pytest.fixture
def rerun(cli, scored, reader, tmp_path):
    """Writes a report, and gives its mixer's command, the returns that running that prints, and the page."""

    def run(*words, needs=()):
        code, _, err = cli("report", *words, "-o", tmp_path / "report.html", "--overwrite")
        assert code == 0, err
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert str(tmp_path) not in page + embedded(page)
        command = json.loads(embedded(page))["mixer"]["command"]
        for path in needs:
            assert path.name in command["hint"]
            (shutil.copytree if path.is_dir() else shutil.copy)(path, reader / path.name)
        if command["download"]:
            Path(command["download"]["name"]).write_text(command["download"]["text"])
        line = html.unescape(re.search("<dt>Command</dt><dd><code>(.*)</code>", page)[1])
        return command, [it["return"] for it in scored(*shlex.split(line)[2:])["episodes"]], page

    return run


def test_the_mapping_in_the_authors_spec_and_a_joined_file(rerun, write):
    log = write("log.csv", "trial,item,metres\na,1,4\na,1,3\nb,2,1\n")
    bonus = write("bonus.csv", "item,extra\n1,10\n2,20\n")
    spec = write("mine.toml", "read.episode = 'trial'\nterms.pay.formula = 'metres + extra'\n")
    _, returns, _ = rerun(log, "--spec", spec, "--read", f"join={bonus}", "--set", "pay=2", needs=[log, bonus])
    assert returns == [2 * (14 + 13), 2 * 21]


def test_code_alone_and_under_a_spec(rerun, write, tmp_path, reader):
    driving().save(tmp_path / "run")
    code = write("my code.py", "def far(metres, scale=2):\n    return metres * scale\n")
    command, returns, _ = rerun(
        tmp_path / "run", "--code", code, "--set", "far.scale=3", needs=[tmp_path / "run", code]
    )
    assert (returns, command["download"]) == ([24, 18, 12, 6], None)
    spec = write("calls.toml", "terms.pay.formula = 'far(metres) + 1'\n")
    assert rerun(tmp_path / "run", "--code", code, "--spec", spec)[1] == [18, 14, 10, 6]


def test_logs_of_one_name_keep_the_folders_that_tell_them_apart(tmp_path):
    source = RunSource.of([tmp_path / "a/log.csv", tmp_path / "b/log.csv", tmp_path / "trading"], {})
    assert source.paths == ["a/log.csv", "b/log.csv", "./trading"]


def test_a_spec_that_quotes_texts_is_offered_only_with_the_texts(rerun, write, tmp_path):
    log = write("log.csv", "group,prompt,completion,reward\n0,p,SECRET,1\n0,p,no,0\n")
    spec = write("mine.toml", "terms.right.formula = '\"SECRET\" in completion'\n")
    command, returns, page = rerun(log, "--spec", spec, "--set", "right=3", needs=[log, spec])
    assert returns == [3, 0]
    assert "Ask the author for mine.toml" in command["hint"] and "SECRET" not in page + embedded(page)
    Path("mine.toml").unlink()
    assert rerun(log, "--spec", spec, "--texts")[1] == [1, 0]


def test_an_unknown_unit_is_refused(cli, write, tmp_path):
    driving().save(tmp_path / "run")
    code, _, err = cli("score", tmp_path / "run", "--spec", write("s.toml", SPEC), "--per", "team")
    assert code == 2 and "has no results per 'team'" in err


def test_a_scene_that_compares_rewards_has_a_command_for_each(rerun, write, tmp_path):
    driving().save(tmp_path / "run")
    story = write("story.toml", "[[scenes]]\nview = 'compare'\nrewards = { Own = {}, Lax = { mute = ['safety'] } }")
    page = rerun(tmp_path / "run", "--story", story, needs=[tmp_path / "run"])[2]
    commands = json.loads(embedded(page))["scenes"][0]["commands"]
    assert [(it["label"], it["words"][2:], it["follows"]) for it in commands] == [
        ("Own", ["run"], True),
        ("Lax", ["run", "--mute", "safety"], False),
    ]
