"""Installed away from the checkout, `rewards` opens the app with its samples."""

import shutil
import subprocess
import sys
from zipfile import ZipFile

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


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, repository)  # through the sdist
    return next(folder.glob("*.whl"))


def files_in(wheel):
    with ZipFile(wheel) as archive:
        return {file.filename: file.CRC for file in archive.infolist()}


def test_an_install_from_git_gets_the_files_of_the_wheel(repository, wheel, programs, tmp_path):
    run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+{repository.as_uri()}")
    assert files_in(tmp_path / wheel.name) == files_in(wheel)


def test_an_install_opens_the_app_with_its_samples(wheel, programs, page, tmp_path):
    run(programs / "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel)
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
