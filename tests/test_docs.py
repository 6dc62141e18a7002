"""The examples in the docs run."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from statistics import mean

import pytest

from rewards import Spec

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = ROOT / "docs" / "guides"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def result_of(page):
    """A page's Python runs as one program, and ends in an expression."""
    *setup, last = "".join(blocks(page, "python")).strip().split("\n")
    names = {}
    exec("\n".join(setup), names)
    return eval(last, names)


@pytest.mark.parametrize("code", [pytest.param(it, id=page.name) for page in PAGES for it in blocks(page, "toml")])
def test_specs(code):
    assert Spec.parse(code).to_toml() == code


@pytest.mark.parametrize("page", [pytest.param(it, id=it.name) for it in PAGES if blocks(it, "python")])
def test_python(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(result_of(page)) > 0


def test_the_guide_ends_in_a_tuned_environment(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    guide = ROOT / "docs/own-environment.md"
    assert result_of(guide)["reward_survive"] == 0.25
    code, out, _ = cli(*blocks(guide, "sh")[0].split()[1:])
    assert code == 0
    assert "healthy_reward=0.25," in out
    assert "forward_reward_weight=2.0," in out


def write_files(guide):
    """Each of a guide's Python blocks is a file, which its first line names."""
    for code in blocks(guide, "python"):
        Path(code.split("\n")[0].removeprefix("# ")).write_text(code)


def last_command(guide):
    return blocks(guide, "sh")[-1].split(">")[0].split()[1:]


def test_the_control_guide_ends_in_a_reward_that_runs(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    write_files(guide := GUIDES / "control.md")
    runpy.run_path("record.py")
    code, exported, _ = cli(*last_command(guide))
    assert code == 0
    Path("reward.py").write_text(exported)
    shown = subprocess.run([sys.executable, "train.py"], capture_output=True, text=True, check=True).stdout
    assert float(shown) == pytest.approx(-0.05, abs=0.03)  # the delay, and a tenth of a first step's small speed


def test_the_language_guide_s_grader_stops_paying_for_hedges(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    write_files(guide := GUIDES / "language-models.md")
    runpy.run_path(str(ROOT / "docs/examples/grpo_log.py"))
    rows = [json.loads(line) for line in Path("grpo.jsonl").read_text().splitlines()]
    logged = mean(row["correct"] for row in rows)
    honest = mean(row["completion"] == f"It is {row['answer']}." for row in rows)
    _, out, _ = cli(*last_command(guide), "--format", "json")
    assert [it["mean"] for it in json.loads(out)["rewards"]] == pytest.approx([logged, honest])
    assert f"from {logged:.2f} to {honest:.2f}" in guide.read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, *GUIDES.glob("*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
