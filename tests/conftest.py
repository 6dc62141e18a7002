import json
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import rewards
from rewards.cli.main import main
from rewards.core import progress
from rewards.core.models import reward_models

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"

# What `--quick` leaves out: each test with one of these markers. A test can carry its own, or get it here, by its
# folder, its file or the start of its id.
LEFT_OUT = {
    "browser": ["tests/browser"],
    "model": [
        "tests/domains/test_measuring.py",
        "tests/test_benchmarks.py::test_a_row_runs_and_agrees_with_its_baseline[measure-",
    ],
    "training": [
        "tests/training/test_trainer.py",
        "tests/training/test_jobs.py",
        "tests/real_trl",
    ],
    # These need none of the above, and are left out only for time.
    "slow": [
        "tests/scale/test_dask.py",
        "tests/notebook/test_example.py",
        "tests/test_benchmarks.py::test_a_row_runs_and_agrees_with_its_baseline[scale-",
        "tests/test_benchmarks.py::test_the_command_prints_what_the_api_gives",
        "tests/audit/test_engine.py::test_random_rewards_on_odd_runs[1]",
        *(f"tests/core/test_three_paths.py::test_the_three_paths_agree[{seed}]" for seed in range(2, 8)),
    ],
}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out browser, model, training and slow tests")


def markers_of(test_id):
    return [marker for marker, starts in LEFT_OUT.items() if test_id.startswith(tuple(starts))]


def pytest_ignore_collect(collection_path, config):
    """A file that is left out whole is not even imported, which for torch takes seconds."""
    if config.getoption("quick") and markers_of(collection_path.relative_to(config.rootpath).as_posix()):
        return True
    return None


@pytest.hookimpl(tryfirst=True)  # before -m selects by marker
def pytest_collection_modifyitems(config, items):
    for item in items:
        for marker in markers_of(item.nodeid):
            item.add_marker(marker)
    if config.getoption("quick"):
        items[:] = [item for item in items if not any(item.get_closest_marker(marker) for marker in LEFT_OUT)]


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which a later test's spawned process would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("REWARD_DESK_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(progress, "_listener", None)
    monkeypatch.setattr(reward_models, "_waits_for_request", False)  # a page sets it for its whole process


@pytest.fixture(scope="session")
def real():
    if not SHARED.is_dir():
        pytest.skip("the real logs are kept outside the repository, in ../shared, which is absent")
    return SHARED / "real"


@pytest.fixture(scope="session")
def expected(real):
    """Each library's own totals, by file."""
    return json.loads((real / "logs" / "expected.json").read_text())


@pytest.fixture(scope="session")
def sample():
    return rewards.load("trading")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(capsys):
    """Run the command. Gives its exit code, standard output and standard error."""

    def run(*words):
        return main([str(word) for word in words]), *capsys.readouterr()

    return run


@pytest.fixture
def scored(cli):
    """The JSON of `rewards score`."""

    def run(*words):
        code, out, err = cli("score", *words, "--format", "json")
        assert code == 0, err
        return json.loads(out)

    return run
