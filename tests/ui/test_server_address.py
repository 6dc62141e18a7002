"""Only a server that no other machine can reach may open any path on its disk."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from rewards import RewardError
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server


@pytest.fixture(autouse=True)
def untold(monkeypatch):
    monkeypatch.setattr(server, "_server_address", None)


@pytest.fixture
def log(write):
    return str(write("log.csv", "episode,reward\n0,1\n1,2\n"))


def test_a_workspace_that_was_told_nothing_is_shared(log):
    with pytest.raises(RewardError) as refusal:
        Desk.at({"run": [log]})
    assert refusal.value.code == "not-allowed"


@pytest.mark.parametrize(
    ("address", "private"),
    [("127.0.0.1", True), ("localhost", True), ("::1", True), ("0.0.0.0", False), ("", False), (None, False)],
)
def test_a_page_tells_the_workspace_before_it_opens_a_link_and_every_thread_knows(address, private, log, monkeypatch):
    app = AppTest.from_string("from rewards.ui import session\nsession.begin('tune')", default_timeout=60)
    app.query_params["run"] = log
    monkeypatch.setattr(st, "get_option", {"server.address": address}.__getitem__)
    app.run()
    assert not app.exception
    assert app.session_state["desk"].ref.ref == (log if private else "trading")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(server.is_private).result() is private
