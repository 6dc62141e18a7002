"""What a viewer does with named rewards, and how their desk follows a file that something else has changed."""

from collections.abc import Mapping
from contextlib import suppress

from rewards.analysis.changes import ABSENT, Change, changes
from rewards.core.errors import RewardError, listed, quoted
from rewards.core.files import Stamp
from rewards.core.spec.spec import Spec
from rewards.workspace import named, reward_files
from rewards.workspace.desk import Desk
from rewards.workspace.drafts import Draft
from rewards.workspace.named import NamedRewards

_MOST_TOLD = 3  # files at once, as after a checkout


def has_unsaved_changes(desk: Desk) -> bool:
    """Whether the reward in use has edits that no file holds, or has lost its file."""
    ref = desk.setting.current.ref
    return ref in desk.unsaved_rewards or (named.is_named(ref) and not named.path_of(ref).exists())


def save(desk: Desk, seen: Spec) -> None:
    """Write the reward in use over its file, if that is still as the user has `seen` it."""
    ref = desk.setting.current.ref
    NamedRewards(desk.folder).save(ref, named.file_text(desk.ref, desk.run, desk.spec), seen)
    _take_saved(desk, ref)


def save_as(desk: Desk, name: str) -> None:
    """Write the reward in use to a new file, and go on with that."""
    _take_saved(desk, NamedRewards(desk.folder).add(name, named.file_text(desk.ref, desk.run, desk.spec)))


def duplicate(desk: Desk, ref: str) -> str:
    """Copy a reward as it was saved, and give the copy's reference."""
    rewards = NamedRewards(desk.folder)
    return rewards.add(rewards.unused_name(f"{named.name_of(ref)} copy"), reward_files.read(named.path_of(ref)))


def rename(desk: Desk, ref: str, name: str) -> None:
    """Give a reward another name. Its edits follow, and stay unsaved."""
    _keep_copy(desk, ref)  # for other tabs, and for links
    new_ref = NamedRewards(desk.folder).rename(ref, name)
    _keep_copy(desk, new_ref)
    desk.rename_reward(ref, new_ref)


def delete(desk: Desk, ref: str, seen: Stamp) -> None:
    """Remove a reward's file, if it still has the stamp `seen`, and drop its edits."""
    _keep_copy(desk, ref)  # for Undo
    NamedRewards(desk.folder).delete(ref, seen)
    desk.drop_reward(ref)


def follow(desk: Desk) -> None:
    """Take up the files of the named rewards in use as they stand, under the user's edits, and say what changed."""
    shown = {ref: draft.original for ref, draft in named_in_use(desk).items()}
    usable = [ref for ref in shown if named.fault_of(ref, desk.run, desk.code) is None]
    if any(not named.is_as_on_disk(ref, shown[ref]) for ref in usable):
        desk.try_again()
    for ref, draft in named_in_use(desk).items():
        last_seen = named.keep_copy(ref, draft.original)
        is_new = ref in shown and shown[ref].to_toml() != draft.original.to_toml()
        if earlier := shown[ref] if is_new else last_seen:
            _tell_change(desk, draft, earlier)
            if ref == desk.setting.current.ref and earlier.model.read != draft.spec.model.read:
                desk.remap(dict(named.read_under(desk.ref, draft.spec).read))


def tell_of_other_files(desk: Desk, before: Mapping[str, Stamp], now: Mapping[str, Stamp]) -> None:
    """Say what has become of the project's rewards that are not in use, between two looks at their stamps."""
    in_use = named_in_use(desk)
    news = []
    for ref in {**before, **now}:
        if before.get(ref) == now.get(ref) or ref in in_use or not named.is_in_project(ref):
            continue
        verb = "removed" if ref not in now else "changed" if ref in before else "added"
        fault = named.fault_of(ref, desk.run, desk.code) if ref in now else None
        cause = f", and can't be used here. {fault}" if fault else "."
        news.append(f"{named.path_of(ref).name} was {verb} on disk{cause}")
    if len(news) > _MOST_TOLD:
        news = [f"{len(news)} rewards were added, changed or removed on disk."]
    for text in news:
        desk.tell(text)


def named_in_use(desk: Desk) -> dict[str, Draft]:
    """Those of the reward and the baseline that are named, by reference."""
    setting = desk.work.setting
    drafts = (setting.baseline, setting.current) if setting else ()
    return {draft.ref: draft for draft in drafts if named.is_named(draft.ref)}


def _take_saved(desk: Desk, ref: str) -> None:
    _keep_copy(desk, ref)
    desk.saved_as(ref)
    where = f"{named.path_of(ref).name} in the project folder" if named.is_in_project(ref) else "your workspace"
    join = " A spec can't hold the run's join, so give a command that with --read." if desk.ref.join else ""
    aside = " What is set aside is not in it." if desk.work.built.set_aside else ""
    desk.tell(f"Saved {quoted(named.name_of(ref))} to {where}.{aside}{join}")


def _keep_copy(desk: Desk, ref: str) -> None:
    with suppress(RewardError):
        named.keep_copy(ref, named.open_reward(ref, desk.run, desk.code))


def _tell_change(desk: Desk, draft: Draft, earlier: Spec) -> None:
    """What became of the user's edits comes first, since a long notice is folded."""
    edits = ""
    if draft is desk.setting.current and desk.work.built.set_aside:
        edits = " Your changes that no longer fit are set aside."
    elif draft is desk.setting.current and draft.spec != draft.original:
        edits = " Your unsaved changes still apply on top of it."
    differences = [_in_words(change) for change in changes(earlier, draft.original)]
    details = f" {listed(differences, 6)}." if differences else ""
    desk.tell(f"{quoted(named.name_of(draft.ref))} has changed on disk.{edits}{details}", stays=bool(edits))


def _in_words(change: Change) -> str:
    if change.before == ABSENT:
        return f"{change.what} added"
    if change.after == ABSENT:
        return f"{change.what} removed"
    return f"{change.what} from {change.before} to {change.after}"
