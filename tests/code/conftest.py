import sys
from textwrap import dedent

import pytest

from tests.scale.conftest import cut, on_disk  # noqa: F401


@pytest.fixture
def code(tmp_path, monkeypatch):
    """Write a Python file, and give its path."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def code(text, name="my_reward.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"))
        return path

    return code
