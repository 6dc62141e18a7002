"""The stories that a desk can show, which one it does, and how they are edited.

A story's reference is `DRAFT`, the name of a domain that ships one, or that of a saved story.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from rewards.core.errors import RewardError, quoted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.story import saving, updating
from rewards.reports.story.drafting import draft
from rewards.reports.story.model import Scene, Story, StoryRun, shipped
from rewards.reports.story.saving import SavedStories
from rewards.views.data import Params, last_value
from rewards.workspace.compare_choice import choice_on
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef

DRAFT = "draft"
_FILTER_KEPT = "This story was drafted under the filter, and its scenes keep it. “Scene filter” changes that."
_FILTER_LOST = "This story was drafted under a filter that its scenes can't keep. Check them once it is cleared."


def default_ref(run_ref: str, run: Run, spec: Spec, baseline: Spec) -> str:
    """A sample's own story, until its reward is changed or a search narrows it. For anything else, the draft."""
    return run_ref if run_ref in shipped() and spec == baseline == run.own_spec and not run.where else DRAFT


def view(desk: Desk) -> Params:
    """The Present page's parameters, from whichever page is showing."""
    return desk.view_of("present")


def saved(desk: Desk) -> SavedStories:
    """The stories of the desk's workspace, on whichever run."""
    return SavedStories(desk.workspace.folder)


def this_run(desk: Desk) -> StoryRun:
    """The open run, as a story names it."""
    return StoryRun.of(desk.ref.ref, desk.title)


def find_run(desk: Desk, run: StoryRun) -> tuple[RunRef | None, str]:
    """A story's run, if the workspace knows it, and what it is called now."""
    return next(((ref, title) for ref, title in desk.runs().items() if run.is_of(ref.ref)), (None, run.name))


def chosen(desk: Desk) -> str:
    """The reference of the story that the desk shows."""
    return last_value(view(desk), "story") or _default_on(desk, desk.shown_run)


def _default_on(desk: Desk, run: Run) -> str:
    return default_ref(desk.ref.ref, run, desk.spec, desk.setting.baseline.spec)


def choose(desk: Desk, ref: str, scene: int = 0) -> None:
    """Turn to a story, at the scene with this index, with its sliders where they start."""
    view(desk).update(story=[ref], scene=[str(scene + 1)], slider=[], confirm=[])


def scene_index(desk: Desk, story: Story) -> int:
    """Which of the story's scenes the desk shows."""
    asked = last_value(view(desk), "scene") or "1"
    index = int(asked[:9]) - 1 if asked.isdecimal() else 0
    return min(max(index, 0), len(story.scenes) - 1)


def turn_to(desk: Desk, scene_id: str) -> None:
    """Show a scene of the chosen story, wherever it now is. Another scene's sliders are left behind."""
    story = story_at(desk, chosen(desk))
    index = story.index_of(scene_id)
    if index is not None and index != scene_index(desk, story):
        view(desk).update(scene=[str(index + 1)], slider=[])


def story_at(desk: Desk, ref: str) -> Story:
    """The story with this reference. The draft is of the desk's run and rewards as they stand."""
    if saving.is_saved(ref):
        return saved(desk).load(ref).with_code(desk.code)
    if ref in shipped():
        return Story.load(ref).with_ids().on(StoryRun.of(ref, RunRef(ref).title))
    if ref != DRAFT:
        raise RewardError(f"there is no story {quoted(ref)}. Choose one, or open its file.", code="not-found")
    return _draft_of(desk, desk.shown_run)


def _draft_of(desk: Desk, run: Run) -> Story:
    specs = desk.spec, desk.setting.baseline.spec, desk.original
    drafted = run.cached(("story", *specs), lambda: draft(run, *specs).with_ids(), lambda _: 100_000)
    return drafted.on(this_run(desk))


def options(desk: Desk) -> dict[str, str]:
    """The stories to offer, from reference to title: the open run's first, and then those of other runs."""
    here, elsewhere = {}, {}
    for ref, story in _own_stories(desk).items():
        if story.run is None or story.run.is_of(desk.ref.ref):
            here[ref] = f"Yours: {story.title}"
        else:
            elsewhere[ref] = f"On {find_run(desk, story.run)[1]}: {story.title}"
    if desk.ref.ref in shipped():
        here[desk.ref.ref] = Story.load(desk.ref.ref).title
    titles = here | {DRAFT: "Drafted for this run and reward"} | elsewhere
    if server.is_private() and (earlier := saving.of_first_release()):
        copied = {saved(desk).history(ref).source for ref in (*here, *elsewhere)}
        for ref in earlier:
            with suppress(RewardError):
                if ref not in copied:
                    titles[ref] = f"Earlier: {saved(desk).load(ref).title}"
    if (showing := chosen(desk)) not in titles:
        titles[showing] = story_at(desk, showing).title
    return titles


def open_for_scenes(desk: Desk) -> str | None:
    """A saved story about this run: the chosen one if it is such, or else this user's last."""
    ref = last_value(view(desk), "story")
    if ref and saving.is_saved(ref):
        with suppress(RewardError):
            run = saved(desk).load(ref).run
            if run.is_of(desk.ref.ref) if run else not view(desk).get("confirm"):
                return ref
    return next((ref for ref, story in _own_stories(desk).items() if story.run and story.run.is_of(desk.ref.ref)), None)


def taking_scenes(desk: Desk) -> str:
    """The story that a scene is added to: the chosen one, or else the user's last, or else Present's first."""
    ref = last_value(view(desk), "story")
    if ref == DRAFT or (ref == desk.ref.ref and ref in shipped()):
        return ref
    return open_for_scenes(desk) or _default_on(desk, desk.run)


def add_scene(desk: Desk, scene: Scene) -> Story:
    """Add a scene to the end of the story that is `taking_scenes`, turn to it, and give the story.

    A draft is then of the whole run, since a filter belongs to the added scene alone.
    """
    ref = taking_scenes(desk)
    if ref == DRAFT:
        ref = saved(desk).add(_draft_of(desk, desk.run), source=DRAFT)
    scene = updating.tracked(scene, desk.run, desk.spec, _name_in(desk, [scene]))
    choose(desk, ref)
    story = edit(desk, ref, lambda story: story.with_added(scene))
    turn_to(desk, story.scenes[-1].id)
    return story


def update(desk: Desk, ref: str) -> Story:
    """Bring the scenes of a story that are behind the desk's reward up to date, as one edit, and give the story."""
    name = _name_in(desk, story_at(desk, ref).scenes)
    return edit(desk, ref, lambda story: updating.updated(story, desk.run, desk.spec, name))


def _name_in(desk: Desk, scenes: list[Scene]) -> str:
    """What a comparison among `scenes` calls the reward in use."""
    titles = choice_on(desk).titles if any(scene.rewards for scene in scenes) else {}
    return titles.get(desk.setting.current.ref, desk.spec.name)


def made_on(desk: Desk, run_ref: str) -> list[Story]:
    """The user's stories about a run."""
    return [story for story in _own_stories(desk).values() if story.run and story.run.is_of(run_ref)]


def keep(desk: Desk, story: Story, source: str | None = None) -> str:
    """Save a story as the user's own, unless they have the very same, and turn to it. Gives its reference.

    One that names no run is taken to be of the open one.
    """
    story = story.with_ids().on(story.run or this_run(desk))
    text = story.to_toml()
    same = next((ref for ref, own in _own_stories(desk).items() if own.to_toml() == text), None)
    ref = same or saved(desk).add(story, source)
    choose(desk, ref)
    return ref


def edit(desk: Desk, ref: str, change: Callable[[Story], Story]) -> Story:
    """Change the story that the user saw at `ref`, as it now stands, and give the result.

    A story that is not theirs is copied first, once: a later edit that still names it lands on that copy. The desk
    stays at its scene, wherever that has moved.
    """
    stories, showing = saved(desk), chosen(desk)
    if not stories.owns(ref) and stories.history(showing).source == ref:
        ref = showing
    before = story_at(desk, ref)
    change(before)  # so that a refused edit makes no copy
    is_showing = ref == showing
    if not stories.owns(ref):
        if ref == DRAFT and desk.shown_run.where:
            desk.tell(_FILTER_KEPT if all(scene.where for scene in before.scenes) else _FILTER_LOST)
        ref = stories.add(before.on(before.run or this_run(desk)), source=ref)
    stories.change(ref, lambda story: change(story.with_code(desk.code)))
    after = story_at(desk, ref)
    if is_showing:
        view(desk)["story"] = [ref]
        _stay_at_scene(desk, before, after)
    return after


def restore(desk: Desk, side: Literal["past", "future"]) -> None:
    """Undo or redo an edit of the chosen story."""
    ref = chosen(desk)
    before = story_at(desk, ref)
    saved(desk).restore(ref, side)
    _stay_at_scene(desk, before, story_at(desk, ref))


def _stay_at_scene(desk: Desk, before: Story, after: Story) -> None:
    """If the scene is gone, the one that took its place is shown."""
    old_index = scene_index(desk, before)
    old = before.scenes[old_index]
    index = after.index_of(old.id)
    if index is None or (after.scenes[index].reward, after.scenes[index].sliders) != (old.reward, old.sliders):
        view(desk)["slider"] = []
    view(desk)["scene"] = [str(1 + (min(old_index, len(after.scenes) - 1) if index is None else index))]


def _own_stories(desk: Desk) -> dict[str, Story]:
    """By reference, the last edited first."""
    stories = {}
    for ref in saved(desk).refs():
        with suppress(RewardError):
            stories[ref] = saved(desk).load(ref)
    return stories
