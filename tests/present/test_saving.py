"""A story is one file in its author's workspace, and belongs to a run."""

from pathlib import Path

import pytest

from rewards.core.errors import RewardError
from rewards.core.files import HOME_VARIABLE
from rewards.core.spec.spec import Spec
from rewards.reports.story import catalog, slides
from rewards.reports.story.model import Reward, Scene, Story
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder
from rewards.workspace.library import RunRef
from rewards.workspace.saving.store import Workspace

RELEASED = Path(__file__).parents[1] / "released" / "files"


@pytest.fixture
def desk_of(tmp_path, monkeypatch):
    """A new tab, on a server that has just started."""
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path))

    def opened(viewer="local", run="trading"):
        return Desk(RunRef(run), workspace=Workspace(tmp_path / "workspaces" / viewer))

    return opened


def titled(title):
    return lambda story: story.model_copy(update={"title": title})


def showing(desk):
    return catalog.story_at(desk, catalog.chosen(desk))


def test_edits_that_still_name_the_shipped_story_land_on_its_one_copy(desk_of, tmp_path):
    desk = desk_of()
    count = len(showing(desk).scenes)
    catalog.edit(desk, "trading", titled("Mine"))
    catalog.edit(desk, "trading", lambda story: story.with_scenes(story.scenes[1:]))
    assert (showing(desk).title, len(showing(desk).scenes)) == ("Mine", count - 1)
    assert len(list(tmp_path.rglob("*.toml"))) == 1


def test_undo_and_redo_survive_a_restart(desk_of):
    desk = desk_of()
    ref = catalog.keep(desk, Story(scenes=[Scene(view="parts", title=title) for title in "ABC"]))
    catalog.edit(desk, ref, lambda story: story.with_scenes(story.scenes[:2]))
    later = desk_of()
    catalog.choose(later, ref)
    catalog.restore(later, "past")
    assert [scene.title for scene in showing(later).scenes] == ["A", "B", "C"]
    catalog.restore(later, "future")
    assert [scene.title for scene in showing(later).scenes] == ["A", "B"]


def test_two_tabs_keep_each_others_edits_and_their_own_scene(desk_of):
    first, second = desk_of(), desk_of()
    ref = catalog.keep(first, Story(scenes=[Scene(view="parts", title=title) for title in "AB"]))
    catalog.choose(second, ref)
    catalog.edit(first, ref, titled("Ours"))
    story = catalog.edit(second, ref, lambda story: story.with_scenes(story.scenes[::-1]))
    assert (story.title, [scene.title for scene in story.scenes]) == ("Ours", ["B", "A"])
    assert story.scenes[catalog.scene_index(second, story)].title == "A"


def test_another_viewer_reads_a_linked_story_and_edits_a_copy(desk_of):
    author, reader = desk_of("author"), desk_of("reader")
    ref = catalog.keep(author, Story(title="Hers", scenes=[Scene(view="parts")]))
    assert ref not in catalog.options(reader)
    catalog.choose(reader, ref)
    catalog.edit(reader, ref, titled("His"))
    catalog.saved(reader).delete(ref)
    assert (showing(author).title, showing(reader).title) == ("Hers", "His")


def test_a_scene_joins_only_a_story_of_its_run(desk_of):
    desk = desk_of()
    ref = catalog.keep(desk, Story(title="Trades", scenes=[Scene(view="parts")]))
    desk.open(RunRef("text"))
    catalog.choose(desk, ref)
    assert catalog.options(desk)[ref] == f"On {RunRef('trading').title}: Trades"
    assert catalog.open_for_scenes(desk) is None
    desk.open(RunRef("trading"))
    assert catalog.open_for_scenes(desk) == ref


def test_the_same_file_is_kept_once_and_a_deleted_story_comes_back(desk_of):
    desk = desk_of()
    story, stories = Story(title="Once", scenes=[Scene(view="parts")]), catalog.saved(desk)
    ref = catalog.keep(desk, story)
    assert catalog.keep(desk, story) == ref
    stories.delete(ref)
    assert (stories.refs(), stories.last_deleted().title) == ([], "Once")
    with pytest.raises(RewardError, match="has been deleted"):
        stories.load(ref)
    assert stories.undelete() == ref and stories.refs() == [ref]


def test_a_stored_story_of_the_first_release_opens_and_is_never_written(desk_of):
    desk = desk_of()
    data = (RELEASED / "story-1.toml").read_bytes()
    ref = data_folder.store_file("story.toml", data)
    catalog.choose(desk, ref)
    assert (showing(desk).title, showing(desk).run) == ("Why we slow down", None)
    assert catalog.edit(desk, ref, titled("Edited")).run.is_of("trading")
    assert library.path_of(ref).read_bytes() == data


def test_a_scene_keeps_the_name_of_a_reward_that_had_only_its_files(sample):
    spec = Spec.parse("terms.still.formula = '1'", "specs/v1.2.toml")
    story = Story(scenes=[Scene(view="parts", reward=Reward.of(spec, sample))])
    assert slides.payload(sample, Story.parse(story.to_toml().encode(), "story"), 0)[0]["reward"] == "v1.2"


def test_scenes_with_one_id_or_none_get_their_own():
    story = Story(scenes=[Scene(view="parts", id=it) for it in ("", "1", "1", "x")]).with_ids()
    assert [scene.id for scene in story.scenes] == ["2", "1", "3", "x"]
