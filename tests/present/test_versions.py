import os

import pytest

from rewards.core.errors import RewardError
from rewards.core.files import HOME_VARIABLE
from rewards.reports.story import versions
from rewards.reports.story.model import Scene, Story


def titled(title):
    return Story(title=title, scenes=[Scene(view="parts")])


def test_only_replaced_versions_that_nobody_opens_are_deleted(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path))
    refs = {name: versions.store(titled(name)) for name in ("stale", "opened", "undone", "retyped", "last")}
    for name in ("stale", "opened", "undone", "retyped"):
        versions.retire(refs[name])
    assert versions.latest() == [refs["last"]]
    for path in tmp_path.glob("*/*"):
        os.utime(path, (0, 0))
    versions.load(refs["opened"])
    versions.revive(refs["undone"])
    versions.store(titled("retyped"))
    with pytest.raises(RewardError, match="not stored"):
        versions.load(refs.pop("stale"))
    assert [versions.load(ref).title for ref in refs.values()] == list(refs)
    assert set(versions.latest()) == {refs[name] for name in ("undone", "retyped", "last")}
