"""The stories that a desk can show, and which one it does. The user's own are stored, so that a URL can name them."""

from contextlib import suppress

from rewards.core.errors import RewardError, quoted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.story import versions
from rewards.reports.story.drafting import draft
from rewards.reports.story.model import Story, shipped
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.drafts import Params

DRAFT = "draft"
MOST_EARLIER = 10


def default_ref(run_ref: str, run: Run, spec: Spec, baseline: Spec) -> str:
    """A sample's own story, until its reward is changed."""
    return run_ref if run_ref in shipped() and spec == baseline == run.own_spec else DRAFT


def is_stored(ref: str) -> bool:
    return ref.startswith("stored:")


def view(desk: Desk) -> Params:
    return desk.view_of("present")


def chosen(desk: Desk) -> str:
    named = view(desk).get("story")
    return named[-1] if named else default_ref(desk.ref.ref, desk.run, desk.spec, desk.setting.baseline.spec)


def choose(desk: Desk, ref: str, scene: int = 0) -> None:
    _own(desk)
    view(desk).update(story=[ref], scene=[str(scene + 1)], slider=[])


def story_at(desk: Desk, ref: str) -> Story:
    if is_stored(ref):
        return versions.load(ref)
    if ref in shipped():
        return Story.load(ref)
    if ref != DRAFT:
        raise RewardError(f"there is no story {quoted(ref)}. Choose one, or open its file.")
    specs = desk.spec, desk.setting.baseline.spec
    return desk.run.cached(("story", *specs), lambda: draft(desk.run, *specs), lambda _: 100_000)


def options(desk: Desk) -> dict[str, str]:
    found = {}
    for ref in _own(desk):
        with suppress(RewardError):
            found[ref] = f"Yours: {story_at(desk, ref).title}"
    for ref in dict.fromkeys([desk.ref.ref, chosen(desk)]):
        if ref in shipped():
            found[ref] = Story.load(ref).title
    found[DRAFT] = "Drafted for this run and reward"
    for ref in versions.latest()[:MOST_EARLIER] if library.is_private() else ():
        with suppress(RewardError):
            found.setdefault(ref, f"Earlier: {versions.load(ref).title}")
    return found


def latest_own(desk: Desk) -> str | None:
    return chosen(desk) if is_stored(chosen(desk)) else next(reversed(_own(desk)), None)


def keep(desk: Desk, story: Story, scene: int, replacing: str | None = None) -> None:
    """Store `story` as one of the user's own, and turn to one of its scenes."""
    ref, own = versions.store(story), _own(desk)
    if replacing and replacing != ref:
        _edits(desk)[ref] = [replacing]
        if is_stored(replacing):
            versions.retire(replacing)
    own[:] = [it for it in own if it not in (replacing, ref)] + [ref]
    view(desk)["story"] = [ref]
    choose(desk, ref, scene)


def can_undo(desk: Desk) -> bool:
    return bool(_edits(desk).get(chosen(desk)))


def undo(desk: Desk, scene: int) -> None:
    ref, own = chosen(desk), _own(desk)
    for earlier in _edits(desk).pop(ref, []):
        own.remove(ref)
        versions.retire(ref)
        if is_stored(earlier):
            versions.revive(earlier)
        view(desk)["story"] = [earlier]
        choose(desk, earlier, scene)


def _edits(desk: Desk) -> Params:
    """For each stored story, the one that it was edited from."""
    return desk.view_of("story edits")


def _own(desk: Desk) -> list[str]:
    """With the one that a URL has brought."""
    own = desk.view_of("stories").setdefault("refs", [])
    own += [ref for ref in view(desk).get("story", []) if is_stored(ref) and ref not in own]
    return own
