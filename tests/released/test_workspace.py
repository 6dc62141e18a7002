"""A data folder with a workspace in format 1 still opens, whole. Never change or remake it."""

import shutil
from pathlib import Path

from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder
from rewards.workspace.saving import store


def test_workspace_1():
    """The log's two rows have reward_a 1 and 3, and reward_b 2 and 1."""
    shutil.copytree(Path(__file__).parent / "files" / "workspace-1", data_folder.home())
    desk = Desk.resume(store.Workspace(store.folder_of(None)))
    assert (desk.title, desk.page, desk.view, desk.notices) == ("Laps", "replay", {"episode": ["1"]}, [])
    assert desk.scores().returns.tolist() == [2 * 1 + 10, 2 * 3 + 10]
    assert desk.baseline_scores().returns.tolist() == [2 * 1 + 2, 2 * 3 + 1]
    assert desk.spec.model.audit.expect == ["careful > bold"]
    assert [desk.draft_of(ref).spec.knobs["b"] for ref in desk.workspace.index.specs] == [3]
    assert desk.view_of("fit") == {"a": ["0"], "b": ["1"], "verdict": ["b"]}
    desk.redo()
    assert desk.view_of("fit") == {}
    while desk.work.past:
        desk.undo()
    assert desk.scores().returns.tolist() == [3 + 4]
    desk.open_version(*desk.link_versions)
    assert desk.scores().returns.tolist() == [5 * 1, 5 * 3]
