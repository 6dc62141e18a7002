"""One browser tab's desk: the open run, the work on it, and the way to all that its workspace has saved."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.run.pooling import pooled, units
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec
from rewards.views.data import Params, last_value
from rewards.workspace import library
from rewards.workspace.editing import RewardEditing
from rewards.workspace.filtering import Filtered, filtered
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef
from rewards.workspace.saving import links, store, switching
from rewards.workspace.saving.run_work import RunWork
from rewards.workspace.saving.saved import MAIN, SEARCH, SavedRun, Version, WorkspaceIndex, work_in
from rewards.workspace.saving.store import Workspace


class Desk(RewardEditing):
    """What a link to `page` shows of the run `ref`. Each change is saved in the `workspace`, if one is given.

    >>> desk = Desk(RunRef("trading"))
    >>> desk.edit(desk.spec.set({"exit": 2.0}))
    >>> desk.params
    {'run': ['trading'], 'set': ['exit=2.0']}
    >>> desk.undo()
    >>> desk.params
    {'run': ['trading']}
    """

    def __init__(
        self,
        ref: RunRef | RunWork,
        params: Mapping[str, list[str]] | None = None,
        workspace: Workspace | None = None,
        page: str = "tune",
    ) -> None:
        params = params or {}
        workspace = workspace or Workspace(store.folder_of(None), on_disk=False)
        super().__init__(ref if isinstance(ref, RunWork) else links.opened(workspace, ref, params, page))
        self.page = page
        self.per = last_value(params, "per") or "agent"  # what Tune and Breakdown add agents up to
        self._versions: dict[str, str] = {}  # for each run that this tab has left, the version that it was on
        self._visits: dict[str, Version] = {}  # and that version, where it is a link's and was never saved
        self._place: object = None  # where the start address was last pointed

    @classmethod
    def at(cls, params: Mapping[str, list[str]], workspace: Workspace | None = None, page: str = "tune") -> "Desk":
        """The desk that a URL describes. Raises only if its run can't be opened."""
        ref, unread = links.run_ref(params)
        desk = cls(ref, params, workspace, page)
        if unread:
            desk.tell(f"This link was opened without read={listed(unread)}: a setting is KEY=VALUE.", stays=True)
        return desk

    @classmethod
    def resume(cls, workspace: Workspace) -> "Desk":
        """The desk where its user left it. A server that was started with a path opens that first."""
        index, first = workspace.index, library.offered()[0]
        is_named = bool(server.started_with().refs) and first.ref not in workspace.started
        ref = first if is_named or index.run is None else RunRef(index.run)
        try:
            work = switching.resumed(workspace, ref)
        except RewardError as error:
            if isinstance(error, ModelNotRun) or ref == library.first_sample():
                raise
            work = switching.resumed(workspace, library.first_sample())
            work.notices.append(f"{quoted(workspace.title(ref.ref))} can't be opened. Its work is kept. {error}")
        if work.ref.ref != index.run:
            return cls(work)
        return cls(work, {"per": [index.per]}, page=index.page)

    @property
    def workspace(self) -> Workspace:
        return self.work.workspace

    @property
    def folder(self) -> Path:
        """The viewer's own folder. It may not exist yet."""
        return self.workspace.folder

    @property
    def title(self) -> str:
        """What the open run is called."""
        return self.workspace.title(self.ref.ref)

    @property
    def spec_refs(self) -> list[str]:
        """The uploaded specs that have been used in this workspace, then any other reward that has edits here."""
        return list(dict.fromkeys([*self.workspace.index.specs, *self.edited_rewards]))

    @property
    def pooling(self) -> str | None:
        """`per`, if that adds up this run's agents."""
        return self.per if self.per in units(self.run)[1:] else None  # the first unit is the agent

    @property
    def params(self) -> Params:
        """The URL parameters that reproduce this desk and the current page's view."""
        params = links.params_of(self.ref.ref, self.state)
        params["per"] = [self.pooling] if self.pooling else []
        params["where"] = [self.where] if self.where else []
        return {key: values for key, values in (params | self.view).items() if values}

    @property
    def is_stale(self) -> bool:
        """Whether the run's files have changed since it was opened, as a growing recording's do."""
        return library.stamp(self.ref) != self.work.stamp

    @property
    def view(self) -> Params:
        return self.view_of(self.page)

    def view_of(self, page: str) -> Params:
        """What a page shows of this run, as URL parameters. Pages change it in place, and `sync` saves it."""
        return self.work.views.setdefault(page, {})

    @property
    def where(self) -> str:
        """The filter on this run's episodes, as it was typed; empty if there is none."""
        return last_value(self.work.views.get(SEARCH, {}), "where") or ""

    @where.setter
    def where(self, text: str) -> None:
        self.view_of(SEARCH)["where"] = [text.strip()] if text.strip() else []

    @property
    def filtered(self) -> Filtered:
        """What the filter comes to under the reward as it stands."""
        setting = self.work.setting
        return filtered(self.run, setting.current.spec, self.where) if setting else Filtered(self.run)

    @property
    def shown_run(self) -> Run:
        """The run as pages show it: narrowed by the filter, if that finds any episode."""
        return self.filtered.run

    def scores(self, *, per_agent: bool = False) -> Scores:
        """The shown run under the reward as it stands, with its agents added up as `per` says, unless `per_agent`."""
        return score(pooled(self.shown_run, "agent" if per_agent else self.per), self.spec)

    def baseline_scores(self, *, per_agent: bool = False) -> Scores:
        """As `scores`, under the baseline."""
        return score(pooled(self.shown_run, "agent" if per_agent else self.per), self.setting.baseline.spec)

    def sync(self) -> None:
        """Save the views and the place, and take in what other tabs have done."""
        if self.work.is_deleted:
            self.tell(f"{quoted(self.ref.title)} has been deleted.", stays=True)
            self.work = switching.resumed(self.workspace, library.first_sample())
        self.workspace.flush()
        self.work.sync()
        run = self.ref.ref

        def with_place(index: WorkspaceIndex) -> WorkspaceIndex:
            runs = index.runs if run in index.runs else [*index.runs, run]
            return replace(index, run=run, page=self.page, per=self.per, runs=runs)

        place = run, self.page, self.per, self.state
        if place != self._place and with_place(self.workspace.index) != self.workspace.index:
            self.workspace.change_index(with_place)
        self._place = place

    def runs(self) -> dict[RunRef, str]:
        """The runs on offer and those that have been opened, with their titles."""
        refs = [*(offer.ref for offer in library.offered()), *self.workspace.runs(), self.ref.ref]
        return {self.ref if ref == self.ref.ref else RunRef(ref): self.workspace.title(ref) for ref in refs}

    def work_on(self, run: str) -> list[str]:
        """Phrases for what `forget` would drop, such as "edits to 2 rewards"."""
        return switching.summary(self.workspace, run)

    def open(self, ref: RunRef) -> None:
        """Turn to a run as it was left, reading its files anew. Reader settings in `ref` replace its mapping.

        Edits follow to a run with the same reward, unless that has work of its own.
        """
        if ref.ref != self.ref.ref:
            self.work.sync()
            work = self._work_on(ref)
            switching.bring_along(self.work, work)
            self._turn_to(work)
        elif ref.read and ref != self.ref:
            self.remap(dict(ref.read))
        else:
            self.work.rebuild(reread=True)
        self.sync()

    def use_upload(self, name: str, content: bytes) -> None:
        """Keep an uploaded spec, and switch to it."""
        spec = Spec.parse(content, name, code=self.code)
        self.use(data_folder.store_file(name.removesuffix(".toml") + ".toml", spec.to_toml().encode()))

    def forget(self, run: str) -> None:
        """Drop the saved work on a run. If it is the open one, turn to a sample."""
        self.workspace.forget(run)
        if run == self.ref.ref:
            self.work = switching.resumed(self.workspace, library.first_sample())
        self._visits.pop(run, None)
        self.sync()

    def rename_reward(self, old: str, new: str) -> None:
        """A reward's file has been renamed: its edits, its place as baseline and its history follow, on every run."""
        self.sync()
        self.workspace.rename_reward(old, new)
        self._visits = {run: version.renamed(old, new) for run, version in self._visits.items()}
        self.sync()

    @contextmanager
    def visiting(self, run: RunRef, reward: str | None = None) -> Iterator[None]:
        """Inside, the desk is on another run or reward, for an edit that arrives late. The switch is no undo step."""
        home = self.work
        work = home if run.ref == home.ref.ref else self._work_on(RunRef(run.ref))
        chosen = work.now.reward
        try:
            self.work = work
            if reward is not None and (work.setting is None or reward != work.setting.current.ref):
                work.glance_at(self.draft_of(reward).ref)
            yield
        finally:
            work.glance_at(chosen)
            work.sync()
            self._turn_to(home)

    @property
    def is_from_link(self) -> bool:
        """Whether this tab shows a version of the work that began with a link, beside the saved one."""
        return self.work.name != MAIN

    @property
    def link_versions(self) -> list[str]:
        """The saved versions of this run's work that began with a link, oldest first."""
        return [name for name in self.workspace.saved(self.ref.ref).versions if name != MAIN]

    def open_version(self, name: str = MAIN) -> None:
        """Turn to another version of the work on this run. The one that is left stays as it is."""
        self.work.sync()
        self._turn_to(switching.resumed(self.workspace, RunRef(self.ref.ref), name))
        self.workspace.change_saved(self.ref.ref, lambda saved: replace(saved, latest=self.work.name))

    def keep_version(self) -> None:
        """Make this link's version the saved work, which is then one Undo away. Edits to other rewards stay."""
        link, name = self.work.version, self.work.name
        if name == MAIN:
            return
        main = switching.resumed(self.workspace, RunRef(self.ref.ref), MAIN)
        step = replace(link.now, edits=main.now.edits, views=work_in(link.views))
        for reward in dict.fromkeys([link.now.reward, *(it.reward for it in link.past + link.future)]):
            step = step.with_edits(reward, link.now.edits.get(reward, {}))
        main.accept(step)
        self._turn_to(main)
        self.discard_version(name)
        self.tell("This is now the saved work. Undo brings back what it was.")

    def discard_version(self, name: str) -> None:
        """Delete a version that began with a link."""

        def without_it(saved: SavedRun) -> SavedRun:
            versions = {other: version for other, version in saved.versions.items() if other != name}
            return replace(saved, versions=versions, latest=MAIN if saved.latest == name else saved.latest)

        if name != MAIN:
            self.workspace.change_saved(self.ref.ref, without_it)

    def _work_on(self, ref: RunRef) -> RunWork:
        name = self._versions.get(ref.ref)
        if name and ref.ref in self._visits and not ref.read:
            with suppress(RewardError):
                return RunWork(self.workspace, ref.ref, name, self._visits[ref.ref], is_visit=True)
        return switching.resumed(self.workspace, ref, name)

    def _turn_to(self, work: RunWork) -> None:
        left = self.work
        self._notices = self.notices  # which takes those of the work that is left
        self._versions[left.ref.ref] = left.name
        self._visits.pop(left.ref.ref, None)
        if left.is_visit:
            self._visits[left.ref.ref] = left.version
        self.work = work
