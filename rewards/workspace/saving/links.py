"""A run's work as URL parameters, and opening those without harm to what is saved."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from rewards.core.errors import RewardError, listed
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.run.run import Run
from rewards.io.options import pairs
from rewards.views.data import Params, last_value
from rewards.workspace import code_file, drafts, library, settings
from rewards.workspace.drafts import OWN
from rewards.workspace.edits import keyed, spelt
from rewards.workspace.library import RunRef
from rewards.workspace.saving.run_work import RunWork
from rewards.workspace.saving.saved import MAIN, SEARCH, SavedRun, Step, Version, copied, work_in
from rewards.workspace.saving.store import Workspace

_BASE = "base_"  # before the baseline's keys
_REWARD_KEYS = ("spec", *drafts.EDIT_KEYS)
SHARED_KEYS = ("run", "read", "per", "where", *_REWARD_KEYS, *(_BASE + key for key in _REWARD_KEYS), "base_code")
_MOST_DOUBTED = 8  # reader settings. The log is read once without each


def params_of(run: str, step: Step) -> Params:
    """The link to a step. Where the command line names a reward, that is the default, so the run's own is spelt out."""
    params = {"run": [run], "read": [f"{key}={value}" for key, value in step.read.items()]}
    rewards = {"": (step.reward, step.edits.get(step.reward, {})), _BASE: (step.baseline, step.baseline_edits)}
    for prefix, (ref, edits) in rewards.items():
        if ref != OWN or settings.named_reward():
            params[prefix + "spec"] = [ref]
        params |= {prefix + key: list(values) for key, values in edits.items()}
    if step.baseline_code:
        params["base_code"] = [step.baseline_code]
    return {key: values for key, values in params.items() if values}


def opened(workspace: Workspace, ref: RunRef, params: Mapping[str, list[str]], page: str) -> RunWork:
    """The work that a link to `page` shows. Raises if the run can't be opened; other bad parts are left out.

    If the link says what a saved version does, as on a reload, that version carries on. If it would replace
    anything in the saved work, it begins a version of its own.
    """
    saved = workspace.saved(ref.ref)
    if any(version.now.read == dict(ref.read) for version in saved.versions.values()):
        library.allow_join(ref)  # it was saved, so it had been allowed
    ref, run, notices = _readable(ref)
    step = _step_of(params, ref, run)
    view = {key: list(values) for key, values in params.items() if key not in SHARED_KEYS}
    story = view.pop("story", None)  # which any page's link may name

    name = _version_with(saved, step, page, view)
    if name is None:
        mapped = settings.under_mapping_of(step.reward, ref, run)
        step = _normal(replace(step, read=dict(mapped.read)), ref.ref)
        name = _version_with(saved, step, page, view)
    main = saved.versions.get(MAIN, Version())
    if name is not None:
        version = saved.versions[name]
        version = replace(version, now=replace(version.now, reward=step.reward))
    else:
        is_harmless = main.is_untouched and main.now.read in ({}, step.read) and not _replaces_work(main, page, view)
        name = MAIN if is_harmless else secrets.token_hex(4)
        now = replace(step, edits=main.now.edits).with_edits(step.reward, step.edits.get(step.reward, {}))
        version = Version(now, views=main.views)

    views = copied(version.views)
    views[page] = view or work_in(views).get(page, {})
    views[SEARCH] = {"where": [where.strip() for where in params.get("where", [])[-1:]]}
    if story:
        views.setdefault("present", {})["story"] = story
    is_visit = name != MAIN and name not in saved.versions
    work = RunWork(workspace, ref.ref, name, replace(version, views=copied(views)), is_visit=is_visit)
    work.notices += notices
    return work


def run_ref(params: Mapping[str, list[str]]) -> tuple[RunRef, list[str]]:
    """The run that a URL names, or else the first on offer. Then its `read` parameters that are no settings."""
    if not params.get("run"):
        return library.offered()[0], []
    words = params.get("read", [])
    read = pairs([word for word in words if "=" in word])
    return RunRef(params["run"][-1], tuple(read.items())), [word for word in words if "=" not in word]


def _readable(ref: RunRef) -> tuple[RunRef, Run, list[str]]:
    """The run, under as many of the reader settings as it opens with, and a sentence on any others."""
    try:
        return ref, library.open_run(ref), []
    except ModelNotRun:
        raise
    except RewardError as error:
        for read in _fewer(ref.read):
            with suppress(RewardError):
                run = library.open_run(RunRef(ref.ref, read))
                left_out = listed(f"read={key}={value}" for key, value in ref.read if (key, value) not in read)
                return RunRef(ref.ref, read), run, [f"This link was opened without {left_out}. {error}"]
        raise


def _fewer(read: tuple[tuple[str, str], ...]) -> Iterator[tuple[tuple[str, str], ...]]:
    if 1 < len(read) <= _MOST_DOUBTED:
        yield from (read[:at] + read[at + 1 :] for at in range(len(read)))
    if read:
        yield ()


def _step_of(params: Mapping[str, list[str]], ref: RunRef, run: Run) -> Step:
    def edits(prefix: str) -> Params:
        return spelt(keyed({key: params.get(prefix + key, []) for key in drafts.EDIT_KEYS}))

    default = OWN if params.get("spec") else settings.opening_reward(ref.ref, run)
    reward = last_value(params, "spec") or default
    usual = reward if run.own_spec is None else settings.opening_baseline(default, run)
    baseline = last_value(params, "base_spec") or usual
    step = Step(dict(ref.read), reward, {}, baseline, edits(_BASE), last_value(params, "base_code"))
    return step.with_edits(reward, edits(""))


def _normal(step: Step, run: str) -> Step:
    """The step as a desk would spell it: a link may write 2 for 2.0, or call the run's own reward by another name."""
    built = settings.built(library.open_run(RunRef(run, tuple(step.read.items()))), step, settings.Built())
    if built.setting is None or built.reward_remarks:
        return step
    step = settings.with_current(replace(step, edits={}), built.setting.current, built.set_aside)
    if built.baseline_remarks:
        return step
    normal = settings.with_baseline(step, built.setting.baseline)
    return replace(normal, baseline_code=step.baseline_code or normal.baseline_code)


def _version_with(saved: SavedRun, step: Step, page: str, view: Params) -> str | None:
    """The saved version that shows what the link says, once it is turned to the link's reward."""

    file = code_file.named()
    has_its_code = file and step.baseline_code and file.version(step.baseline_code)

    def shown(it: Step) -> object:
        baseline = it.baseline, keyed(it.baseline_edits), has_its_code and it.baseline_code
        return it.read, keyed(it.edits.get(step.reward, {})), baseline

    for name in dict.fromkeys([saved.latest, *saved.versions]):
        version = saved.versions.get(name)
        if version and shown(version.now) == shown(step) and not _replaces_work(version, page, view):
            return name
    return None


def _replaces_work(version: Version, page: str, view: Params) -> bool:
    """A link with no work for its page leaves what is there."""
    brought, there = (work_in(views).get(page, {}) for views in ({page: view}, version.views))
    return bool(brought) and any(brought.get(key) != values for key, values in there.items())
