"""The stories that a desk can show, and which one it does. The user's own are stored, so that a URL can name them.

A story's reference is `DRAFT`, the name of a domain that ships one, or a stored file's reference in the library.
"""

from contextlib import suppress

from rewards.core.errors import RewardError, quoted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.story import versions
from rewards.reports.story.drafting import draft
from rewards.reports.story.model import Story, shipped
from rewards.views.data import Params
from rewards.workspace import library
from rewards.workspace.desk import Desk

DRAFT = "draft"
MOST_EARLIER = 10


def default_ref(run_ref: str, run: Run, spec: Spec, baseline: Spec) -> str:
    """A sample's own story, until its reward is changed. For anything else, the draft."""
    return run_ref if run_ref in shipped() and spec == baseline == run.own_spec else DRAFT


def is_stored(ref: str) -> bool:
    """Whether the story is a user's, as opposed to a shipped one or the draft."""
    return ref.startswith("stored:")


def view(desk: Desk) -> Params:
    """The Present page's parameters, from whichever page is showing."""
    return desk.view_of("present")


def chosen(desk: Desk) -> str:
    """The reference of the story that the desk shows."""
    named = view(desk).get("story")
    return named[-1] if named else default_ref(desk.ref.ref, desk.run, desk.spec, desk.setting.baseline.spec)


def choose(desk: Desk, ref: str, scene: int = 0) -> None:
    """Turn to a story, at the scene with this index, with its sliders where they start."""
    _own_refs(desk)  # so that a story that a URL has brought stays on offer
    view(desk).update(story=[ref], scene=[str(scene + 1)], slider=[])


def story_at(desk: Desk, ref: str) -> Story:
    """The story with this reference. The draft is of the desk's run and rewards as they stand."""
    if is_stored(ref):
        return versions.load(ref).with_code(desk.code)
    if ref in shipped():
        return Story.load(ref)
    if ref != DRAFT:
        raise RewardError(f"there is no story {quoted(ref)}. Choose one, or open its file.", code="not-found")
    specs = desk.spec, desk.setting.baseline.spec
    return desk.run.cached(("story", *specs), lambda: draft(desk.run, *specs), lambda _: 100_000)


def options(desk: Desk) -> dict[str, str]:
    """The stories to offer, from reference to title. A shared server does not offer those of earlier visits."""
    titles = {}
    for ref in _own_refs(desk):
        with suppress(RewardError):
            titles[ref] = f"Yours: {story_at(desk, ref).title}"
    for ref in dict.fromkeys([desk.ref.ref, chosen(desk)]):
        if ref in shipped():
            titles[ref] = Story.load(ref).title
    titles[DRAFT] = "Drafted for this run and reward"
    if library.is_private():
        for ref in versions.latest()[:MOST_EARLIER]:
            with suppress(RewardError):
                titles.setdefault(ref, f"Earlier: {versions.load(ref).title}")
    return titles


def latest_own(desk: Desk) -> str | None:
    """The story that a new scene joins: the one that is showing if it is the user's, or else their last."""
    showing = chosen(desk)
    return showing if is_stored(showing) else next(reversed(_own_refs(desk)), None)


def keep(desk: Desk, story: Story, scene: int, replacing: str | None = None) -> None:
    """Store `story` as one of the user's own, and turn to one of its scenes. `undo` goes back to `replacing`."""
    ref = versions.store(story)
    own = _own_refs(desk)
    if replacing and replacing != ref:
        _edited_from(desk)[ref] = [replacing]
        if is_stored(replacing):
            versions.retire(replacing)
    own[:] = [other for other in own if other not in (replacing, ref)] + [ref]
    view(desk)["story"] = [ref]  # first, or `choose` would put the replaced story back among the user's own
    choose(desk, ref, scene)


def can_undo(desk: Desk) -> bool:
    """Whether the story that is showing is an edit of another."""
    return bool(_edited_from(desk).get(chosen(desk)))


def undo(desk: Desk, scene: int) -> None:
    """Go back to the story that the one showing was edited from, if there is one."""
    ref = chosen(desk)
    own = _own_refs(desk)
    if not can_undo(desk):
        return
    (earlier,) = _edited_from(desk).pop(ref)
    own.remove(ref)
    versions.retire(ref)
    if is_stored(earlier):
        versions.revive(earlier)
    view(desk)["story"] = [earlier]  # first, as in `keep`
    choose(desk, earlier, scene)


def _edited_from(desk: Desk) -> Params:
    """For each stored story, the one that it was edited from."""
    return desk.view_of("story edits")


def _own_refs(desk: Desk) -> list[str]:
    """The desk's own list of the user's stories, oldest first. One that a URL has brought is added to it."""
    own = desk.view_of("stories").setdefault("refs", [])
    own += [ref for ref in view(desk).get("story", []) if is_stored(ref) and ref not in own]
    return own
