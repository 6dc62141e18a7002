"""What a workspace holds, as plain data. These classes are the stored format.

A workspace is a folder in `workspaces/` of the data folder: `local` on a private server, and a digest of the browser's
cookie on a shared one. It holds:

    workspace.json        a `WorkspaceIndex`
    runs/ID.json          a `SavedRun`. ID is the first 20 hex digits of the SHA-256 of its `run`
    rewards/NAME.toml     a named reward, as a spec
    stories/ID.toml       a story. Once deleted it is ID.deleted, and can be brought back
    stories/ID.undo.json  the story that it was copied from (`source`), and its texts `past` and `future`
    jobs/ID/job.json      a `jobs.JobRecord`
    jobs/ID/details.json  a training's `plan`, curves (`points`), `results` and where its episodes were `kept`, or a
                          hunt's `env`, `settings`, `seed`, Mend's `rounds` and its result (`kept`)
    jobs/ID/seen, stop, cancel   empty files: its end has been shown, or was asked for
    owned/ID              an empty file for each stored run that this workspace uploaded or made

The index, runs and jobs have `"format": 1`. A key that has its default may be left out. Edits and views are spelt as
URL parameters, as in `{"own": {"set": ["exit=2.0"], "mute": ["risk"]}}`, and a reward is named as in the parameter
`spec`. In `past` and `future` the nearest step is last.

A file is replaced whole. One that is damaged, or from a later release, is renamed to NAME.ID.kept and never written
over.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from rewards.views.data import Params
from rewards.workspace.drafts import OWN

FORMAT = 1
MAIN = "main"  # the version of a run's work that no link has led away from
UNEDITED = "unedited:"  # before a reference in Compare's view: that reward without the edits that wait on it

Views = dict[str, Params]  # what each page shows, as URL parameters

# These pages' views say only where a tab is looking. Any other is work, which no link or tab may replace.
SEARCH = "search"  # the view that holds the filter, which is on every page
NOTICES = "notices"  # and the one that holds which lasting notices have been hidden
_POSITION_PAGES = (
    "tune",
    "breakdown",
    "replay",
    "audit",
    "compare",
    "hunt",
    "train",
    "present",
    "runs",
    SEARCH,
    NOTICES,
)


@dataclass(frozen=True)
class Step:
    """A run's mapping and rewards at one moment. Undo goes from one step to another."""

    read: dict[str, str] = field(default_factory=dict)
    reward: str = OWN
    edits: dict[str, Params] = field(default_factory=dict)  # by reward. Those that don't fit it now are among them
    baseline: str = OWN
    baseline_edits: Params = field(default_factory=dict)
    baseline_code: str | None = None  # which save of the code file the baseline calls
    views: Views = field(default_factory=dict)  # in the history: the work on the pages that this step restores

    def with_edits(self, reward: str, edits: Params) -> "Step":
        """A copy in which a reward has exactly these edits."""
        return replace(self, edits={ref: params for ref, params in (self.edits | {reward: edits}).items() if params})

    def renamed(self, old: str, new: str) -> "Step":
        """A copy in which a reward has another reference."""
        moved = self.with_edits(old, {}).with_edits(new, self.edits[old]) if old in self.edits else self
        reward, baseline = (new if ref == old else ref for ref in (self.reward, self.baseline))
        return replace(moved, reward=reward, baseline=baseline)


@dataclass(frozen=True)
class Version:
    """One line of work on a run, with its history."""

    now: Step = field(default_factory=Step)
    past: list[Step] = field(default_factory=list)
    future: list[Step] = field(default_factory=list)
    views: Views = field(default_factory=dict)
    borrowed: bool = False  # its rewards came along from another run, and have not been touched here

    @property
    def is_untouched(self) -> bool:
        """Whether its rewards have neither edits nor a history."""
        return not (self.past or self.future or self.now.edits or self.now.baseline_edits)

    def is_untouched_since(self, earlier: "Version | None") -> bool:
        """Whether the user has done no more than look around, at other pages or rewards."""
        if earlier is None:
            return False
        return replace(self.now, reward=earlier.now.reward) == earlier.now and work_in(self.views) == work_in(
            earlier.views
        )

    def renamed(self, old: str, new: str) -> "Version":
        """A copy in which a reward has another reference, in every step and in Compare's choice of rewards."""
        views = copied(self.views)
        if compared := views.get("compare", {}).get("reward"):
            references = {old: new, UNEDITED + old: UNEDITED + new}
            compared[:] = [references.get(ref, ref) for ref in compared]
        return replace(self.rewritten(lambda step: step.renamed(old, new)), views=views)

    def rewritten(self, change: Callable[[Step], Step]) -> "Version":
        """A copy with every step changed, past and future too."""
        past, future = list(map(change, self.past)), list(map(change, self.future))
        return replace(self, now=change(self.now), past=past, future=future)


@dataclass(frozen=True)
class SavedRun:
    """The file of one run: the main version of its work, and those that began with a link."""

    run: str = ""
    versions: dict[str, Version] = field(default_factory=dict)
    latest: str = MAIN  # the one that was last worked on


@dataclass(frozen=True)
class WorkspaceIndex:
    """The file of the workspace itself."""

    run: str | None = None  # with `page` and `per`, where the start address leads
    page: str = "tune"
    per: str = "agent"
    runs: list[str] = field(default_factory=list)  # all that have been opened, oldest first
    titles: dict[str, str] = field(default_factory=dict)  # those that the user has given to runs
    specs: list[str] = field(default_factory=list)  # the specs that have been chosen


def work_in(views: Mapping[str, Params]) -> Views:
    """A copy of the views with only those that hold work."""
    return copied({page: view for page, view in views.items() if page not in _POSITION_PAGES})


def copied(views: Mapping[str, Params]) -> Views:
    """A copy that shares no list with `views`, and has nothing empty."""
    copies = {page: {key: list(values) for key, values in view.items() if values} for page, view in views.items()}
    return {page: view for page, view in copies.items() if view}
