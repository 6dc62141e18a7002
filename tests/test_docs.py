"""The examples in the docs run."""

import re
from pathlib import Path

import pytest

from rewards import Spec
from scripts import grid_terms

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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


def test_the_table_of_grid_terms_is_up_to_date():
    assert grid_terms.PAGE.read_text() == grid_terms.page(), "run: make docs"
