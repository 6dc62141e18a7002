"""One tab's work on one run: its steps, what they build, and keeping both level with the saved file."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from rewards.core.code import Code
from rewards.core.errors import RewardError, listed
from rewards.core.run.run import Run
from rewards.workspace import drafts, library, settings
from rewards.workspace.drafts import Draft
from rewards.workspace.library import RunRef
from rewards.workspace.saving.merging import merged
from rewards.workspace.saving.saved import SavedRun, Step, Version, Views, copied, work_in
from rewards.workspace.saving.store import Workspace
from rewards.workspace.settings import Built, DeskSetting

MAX_UNDO = 200
_MOST_SAVED_EDITS = 20_000  # in the history on disk, so that a drag stays quick after a fit of a thousand knobs
_BASELINE_MOVED = (
    "The baseline was taken with an earlier version of your code, which this server can no longer run. "
    "It now calls the file as it stands, so that edit has no before and after."
)


class RunWork:
    """Opens the run under the mapping of `version`, which the workspace keeps as `name`. Raises if it can't.

    Work that `is_visit` came with a link, and is saved only once it is changed.
    """

    def __init__(self, workspace: Workspace, run: str, name: str, version: Version, *, is_visit: bool = False) -> None:
        self.workspace, self.name, self.is_visit = workspace, name, is_visit
        self.ref = RunRef(run, tuple(version.now.read.items()))
        self.stamp = library.stamp(self.ref)
        self.run: Run = library.open_run(self.ref)
        self.now, self.past, self.future = version.now, list(version.past), list(version.future)
        self.views = copied(version.views)  # pages change these in place
        self.borrowed = version.borrowed
        self.built = settings.built(self.run, self.now, Built())
        self.notices: list[str] = []
        self._gesture: object = None  # that of the last edit
        self._renames = len(workspace.renames)  # how many of them it has followed
        self._found = workspace.saved(run).versions.get(name)  # in the file, when this tab last looked
        self._seen = version if is_visit else self._found  # this tab's own work at that time
        self._note_baselines_code()

    @property
    def setting(self) -> DeskSetting | None:
        """None until a run with no spec of its own is given one, and while the reward is `waiting`."""
        return self.built.setting

    @property
    def waiting(self) -> Step | None:
        """In place of `setting`, rewards that can't be scored until a model has run or the code is mended."""
        return self.now if self.built.is_waiting else None

    @property
    def problem(self) -> RewardError | None:
        """Why the code's last save is not in use, or what `waiting` waits for."""
        return self.built.problem

    @property
    def code(self) -> Code | None:
        return self.built.code

    @property
    def is_deleted(self) -> bool:
        """Whether the run was a stored one, and is gone with its work."""
        return self.ref.is_stored and not self.workspace.saved(self.ref.ref).versions and not library.stamp(self.ref)

    @property
    def version(self) -> Version:
        return Version(self.now, list(self.past), list(self.future), copied(self.views), self.borrowed)

    def accept(self, step: Step, built: Built | None = None, gesture: object = None, *, borrowed: bool = False) -> None:
        """Go to `step`, building it unless that is done, so that Undo comes back. Steps of a `gesture` are one."""
        before = replace(self.now, views=self._views_of(step.views))
        if built is None:
            self._show(step)
        else:
            self.now, self.built = step, built
        if step != before:
            self.remember(before, gesture)
            self.borrowed = borrowed
        self.sync()

    def remember(self, before: Step, gesture: object = None) -> None:
        """Make `before` the step that Undo leads to."""
        if gesture is None or gesture != self._gesture or not self.past:
            self.past = [*self.past, before][-MAX_UNDO:]
        self.future, self._gesture = [], gesture

    def undo(self) -> None:
        self._restore(self.past, self.future)

    def redo(self) -> None:
        self._restore(self.future, self.past)

    def rebuild(self, *, reread: bool = False) -> None:
        """Build the rewards from their files and the code as they stand. With `reread`, read the run's files too."""
        self._show(self.now, reread=reread)

    def glance_at(self, reward: str) -> None:
        """Turn to another reward, without an undo step."""
        if reward != self.now.reward:
            self._show(replace(self.now, reward=reward))

    def rewrite(self, change: Callable[[Step], Step]) -> None:
        """Change every step, past and future too. This is no step itself."""
        version = self.version.rewritten(change)
        self._show(version.now)
        self.past, self.future = version.past, version.future
        self.sync()

    def sync(self) -> None:
        """Save what this tab has changed, and take in what others have."""
        self._follow_renames()
        mine = self.version
        if self.is_visit and mine.is_untouched_since(self._seen):
            return
        has_changed = mine != self._seen
        theirs = self.workspace.saved(self.ref.ref).versions.get(self.name)
        if (not has_changed and theirs == self._found) or self.is_deleted:
            return
        joined, clashes = self._merged(mine, theirs) if not has_changed else (mine, [])

        def with_mine(saved: SavedRun) -> SavedRun:
            nonlocal joined, clashes, theirs
            joined, clashes = self._merged(mine, saved.versions.get(self.name))
            theirs = replace(joined, past=_newest(joined.past), future=_newest(joined.future))
            return replace(saved, versions=saved.versions | {self.name: theirs}, latest=self.name)

        if has_changed:
            self.workspace.change_saved(self.ref.ref, with_mine)
        if clashes:
            self.notices.append(
                f"Another tab also changed {listed(clashes)}. This tab's change is in use, and Undo gives the other's."
            )
        if joined is mine or self._take(joined):
            self._found, self._seen, self.is_visit = theirs, joined, False

    def _merged(self, mine: Version, theirs: Version | None) -> tuple[Version, list[str]]:
        if theirs is None or theirs == self._found:
            return mine, []
        seen = self._seen or Version(Step(baseline=mine.now.baseline))
        lists = {}
        for reward in {**seen.now.edits, **mine.now.edits, **theirs.now.edits}:
            with suppress(RewardError):
                lists[reward] = drafts.lists_of(Draft.open(reward, self.run, self.code).spec)
        return merged(seen, mine, theirs, lists)

    def _follow_renames(self) -> None:
        for old, new in self.workspace.renames[self._renames :]:
            self._renames += 1
            self._seen, self._found = (it and it.renamed(old, new) for it in (self._seen, self._found))
            version = self.version.renamed(old, new)
            self._take(version)
            self._put(version.views)

    def _take(self, version: Version) -> bool:
        """Show what another tab has done. False if the run can't be read under its mapping."""
        if version.now != self.now:
            try:
                self._show(version.now)
            except RewardError as error:
                self.notices.append(f"Another tab changed the mapping, and this one can't follow. {error}")
                return False
            self._gesture = None
        self.past, self.future, self.borrowed = list(version.past), list(version.future), version.borrowed
        self._put({page: version.views.get(page, {}) for page in {**work_in(self.views), **work_in(version.views)}})
        return True

    def _restore(self, take_from: list[Step], leave_in: list[Step]) -> None:
        if take_from:
            left = replace(self.now, views=self._views_of(take_from[-1].views))
            self._show(take_from[-1])
            del take_from[-1]
            leave_in.append(left)
            self._gesture, self.borrowed = None, False
            self.sync()

    def _show(self, step: Step, *, reread: bool = False) -> None:
        """Nothing is changed until all is built, since a page's rerun may interrupt slow code."""
        ref, stamp, run = RunRef(self.ref.ref, tuple(step.read.items())), self.stamp, self.run
        if reread or ref != self.ref:
            stamp, run = library.stamp(ref), library.open_run(ref)
        # A baseline keeps the functions that it was taken with, and the spec that went with them.
        held = self.setting.baseline if self.setting and run is self.run and step.baseline_code else None
        if held and settings.with_baseline(step, held) != step:
            held = None
        is_retry = step == self.now and run is self.run
        built = settings.built(run, step, self.built, is_retry=is_retry, baseline=held)
        self.ref, self.stamp, self.run, self.built = ref, stamp, run, built
        self.now = replace(step, views={})
        self._put(step.views)
        self._note_baselines_code()

    def _note_baselines_code(self) -> None:
        """Have the step say which save of the code its baseline calls, if it named none or one that is gone."""
        if self.setting is None or self.built.baseline_remarks or self.built.problem:
            return
        was, now = self.now.baseline_code, settings.with_baseline(self.now, self.setting.baseline).baseline_code

        def noted(step: Step) -> Step:
            return replace(step, baseline_code=now) if step.baseline_code == was else step

        self.now = noted(self.now)
        if was not in (None, now):
            self.past[:], self.future[:] = map(noted, self.past), map(noted, self.future)
            self.notices.append(_BASELINE_MOVED)

    def _views_of(self, pages: Iterable[str]) -> Views:
        views = copied(self.views)
        return {page: views.get(page, {}) for page in pages}

    def _put(self, views: Views) -> None:
        """Replace some pages' views. It is done in place, since a page may hold its view."""
        for page, params in views.items():
            view = self.views.setdefault(page, {})
            view.clear()
            view.update({key: list(values) for key, values in params.items()})


def _newest(steps: list[Step]) -> list[Step]:
    """As many of the last steps as are quick to write."""
    room = _MOST_SAVED_EDITS
    for count, step in enumerate(reversed(steps)):
        room -= sum(len(texts) for params in (step.baseline_edits, *step.edits.values()) for texts in params.values())
        if room < 0 and count:
            return steps[-count:]
    return steps
