"""Take up the saved work on a run, as a tab does when it starts or turns to another."""

from dataclasses import replace

from rewards.core.errors import RewardError, counted
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.run.run import Run
from rewards.workspace import library, settings
from rewards.workspace.drafts import OWN
from rewards.workspace.library import RunRef
from rewards.workspace.saving.run_work import RunWork
from rewards.workspace.saving.saved import MAIN, Step, Version, work_in
from rewards.workspace.saving.store import Workspace


def resumed(workspace: Workspace, ref: RunRef, name: str | None = None) -> RunWork:
    """The work on a run as it was left: the version `name`, or else the latest. Raises if the run can't be opened.

    Reader settings in `ref` take the saved mapping's place, and so does the command line once in a server's life.
    Undo leads back from either.
    """
    saved = workspace.saved(ref.ref)
    name = next((it for it in (name, saved.latest) if it in saved.versions), MAIN)
    offer = next((offer for offer in library.offered() if offer.ref == ref.ref), RunRef(ref.ref))
    asked = {} if ref == offer else dict(ref.read)
    is_first = ref.ref not in workspace.started
    if name in saved.versions:
        work = _reopened(workspace, ref.ref, name, saved.versions[name], asked or dict(offer.read if is_first else ()))
        if is_first:
            _apply_named_reward(work)
    else:
        work = _new(workspace, ref if asked else offer)
    workspace.started.add(ref.ref)
    return work


def bring_along(source: RunWork, target: RunWork) -> None:
    """Have the rewards follow to a run with the same reward, if they fit it and nothing has been done there."""
    under_named_reward = source.now.reward == target.now.reward == settings.named_reward()
    if not (under_named_reward or _have_one_reward(source.run, target.run)):
        return
    if target.borrowed or target.version.is_untouched:
        step = replace(source.now, read=target.now.read)
        built = settings.built(target.run, step, source.built)
        fits = not built.reward_remarks and built.set_aside.keys() <= source.built.set_aside.keys()
        if fits and (built.setting or isinstance(built.problem, ModelNotRun) or target.waiting):
            target.accept(step, built, borrowed=True)


def summary(workspace: Workspace, run: str) -> list[str]:
    """Phrases for the work that is saved on a run, such as "edits to 2 rewards"."""
    versions = workspace.saved(run).versions.values()
    rewards = {reward for version in versions for reward in version.now.edits}
    pages = {page for version in versions for page in work_in(version.views)}
    found = {
        "its mapping": any(version.now.read for version in versions),
        f"edits to {counted(len(rewards), 'reward')}": bool(rewards),
        "its baseline": any(version.now.baseline_edits for version in versions),
        "its verdicts and wishes on Fit": "fit" in pages,
        "its undo history": any(version.past or version.future for version in versions),
    }
    return [phrase for phrase, is_there in found.items() if is_there]


def _new(workspace: Workspace, ref: RunRef) -> RunWork:
    run = library.open_run(ref)
    reward = settings.opening_reward(ref.ref, run)
    ref = settings.under_mapping_of(reward, ref, run)
    step = Step(dict(ref.read), reward, baseline=settings.opening_baseline(reward, run))
    return RunWork(workspace, ref.ref, MAIN, Version(step))


def _reopened(workspace: Workspace, run: str, name: str, version: Version, read: dict[str, str]) -> RunWork:
    """Under `read` if there is any, and else under the saved mapping if the log can still be read so."""

    def under(read: dict[str, str]) -> RunWork:
        work = RunWork(workspace, run, name, replace(version, now=replace(version.now, read=read)))
        work.remember(version.now)
        return work

    for step in (version.now, *version.past, *version.future):
        library.allow_join(RunRef(run, tuple(step.read.items())))  # it was saved, so it had been allowed
    if read and read != version.now.read:
        work = under(read)
        if version.now.read:
            work.notices.append("These reader settings have taken the place of the saved mapping. Undo brings it back.")
        return work
    try:
        return RunWork(workspace, run, name, version)
    except RewardError as error:
        if not version.now.read or isinstance(error, ModelNotRun):
            raise
        try:
            work = under({})
        except RewardError:
            raise error from None
        work.notices.append(f"The log no longer opens with its saved mapping, which is kept under Undo. {error}")
        return work


def _apply_named_reward(work: RunWork) -> None:
    """A baseline that the user has edited or chosen stays."""
    reward, now = settings.opening_reward(work.ref.ref, work.run), work.now
    if reward in (OWN, now.reward):
        return
    step = replace(now, reward=reward)
    if not now.baseline_edits and now.baseline in (OWN, now.reward):
        step = replace(step, baseline=settings.opening_baseline(reward, work.run), baseline_code=None)
    work.accept(step)
    if now.reward in now.edits:
        work.notices.append("The command line's reward is in use. Your edits to the one before wait with it.")


def _have_one_reward(run: Run, other: Run) -> bool:
    """Compared as text, since specs that were inferred from two logs also differ in their unexplained reward."""
    if run.own_spec is None or other.own_spec is None:
        return False
    spec, others = run.own_spec, other.own_spec
    if spec.model.outcome is None and others.model.outcome is not None:  # as a hunt gives the run that it joins
        added = others.model.signals.keys() - spec.model.signals.keys()
        less_outcome = others.model.model_dump(exclude={"outcome": True, "signals": added})
        return spec.knobs == others.knobs and spec.model.model_dump(exclude={"outcome"}) == less_outcome
    return spec.to_toml() == others.to_toml()
