"""A desk on a server that was started with a code file."""

import pytest

from rewards.reports.story import versions
from rewards.workspace import code_file
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.hosting.server import CommandLine
from tests.code_file import BARE_LOG


@pytest.fixture
def serve(write, monkeypatch):
    """Give a function that starts a server afresh, with nothing of the last one in memory."""
    monkeypatch.setenv(server.START_VARIABLE, "{}")

    def serve(code, log=BARE_LOG):
        versions._held.clear()
        code_file._code_file.cache_clear()
        path = log if not isinstance(log, str) else write("log.csv", log)
        server.start_with(CommandLine([str(path)], {}, None, str(write("walk.py", code))))
        return Desk.at({})

    return serve


@pytest.fixture
def save(write):
    def save(desk, text):
        write("walk.py", text)
        desk.try_again()

    return save
