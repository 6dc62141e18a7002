"""Installed away from the checkout, `rewards` opens the app with its samples."""

import shutil
import subprocess
import sys

import pytest

from scripts.browser import ROOT, serving
from tests.browser.driver import App


def run(*words, cwd=None):
    done = subprocess.run([str(word) for word in words], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a fresh repository, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("source") / "reward-desk"
    shutil.copytree(
        ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv", "node_modules", ".*_cache", "__pycache__")
    )
    run("git", "init", "-q", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Test", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """An empty environment. It gets only what the package itself declares."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_opens_the_app_with_its_samples(source, repository, programs, page, tmp_path):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, repository)  # through the sdist
    target = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{repository.as_uri()}"
    run(programs / "pip", "uninstall", "-y", "reward-desk")
    run(programs / "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", target)
    assert "trim_farmer" in run(programs / "rewards", "score", "trading", cwd=tmp_path)
    (tmp_path / "pairs.csv").write_text("original,completion\nOne text.,Another text.\n")
    needs = {"models": "measure pairs.csv -o new", "train": "train trading -o new", "dask": "score text --dask here:1"}
    for extra, words in needs.items():
        refused = subprocess.run([programs / "rewards", *words.split()], cwd=tmp_path, capture_output=True, text=True)
        assert refused.returncode == 2 and "pip install" in refused.stderr and f".[{extra}]" in refused.stderr
    run(programs / "rewards", "report", "grid", "-o", "report.html", cwd=tmp_path)  # its template and story are there
    assert "farmer" in (tmp_path / "report.html").read_text()
    assert "off_topic" in run(programs / "rewards", "score", "text", cwd=tmp_path)  # a recorded run needs no model
    assert "checkpoint_36" in run(programs / "rewards", "score", "robot", cwd=tmp_path)  # nor MuJoCo
    with serving(command=[str(programs / "rewards")]) as address:
        app = App(page, address)
        app.open("breakdown")  # a deep link, on a cold start
        app.go("Tune")
        assert len(app.returns) == 196
        page.goto("about:blank")
