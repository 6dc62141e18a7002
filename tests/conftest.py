import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import rewards
from rewards.cli.main import main
from rewards.core import progress

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("REWARD_DESK_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(progress, "_listener", None)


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
