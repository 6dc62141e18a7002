"""The half of a desk that reads and changes the open run's rewards."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from rewards.core.code import Code
from rewards.core.errors import RewardError, quoted
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec, presets
from rewards.views.data import Params
from rewards.workspace import code_file, drafts, library, named, settings
from rewards.workspace.drafts import CODE, OWN, Draft
from rewards.workspace.edits import keyed
from rewards.workspace.library import RunRef
from rewards.workspace.refitting import refitted
from rewards.workspace.saving.run_work import RunWork
from rewards.workspace.saving.saved import Step, copied
from rewards.workspace.settings import DeskSetting


class Notice(NamedTuple):
    """Plain text to show once. One that `stays` is shown until it is closed."""

    text: str
    stays: bool = False


class RewardEditing:
    """Every change is scored before it is accepted, so bad input leaves the work as it was. Each is one undo step."""

    def __init__(self, work: RunWork) -> None:
        self.work = work
        self._notices: list[Notice] = []

    @property
    def ref(self) -> RunRef:
        return self.work.ref

    @property
    def run(self) -> Run:
        return self.work.run

    @property
    def state(self) -> Step:
        """The mapping, the rewards and their edits, as a value that can be kept and compared."""
        return self.work.now

    @property
    def setting(self) -> DeskSetting:
        """The two rewards. Raises if the run has no spec yet."""
        if self.work.waiting is not None:
            raise RewardError(str(self.work.problem), code="missing-data")
        if self.work.setting is None:
            raise RewardError(
                f"{self.run.name} has no logged reward to infer a spec from. Upload a spec on Runs, start "
                "Reward Desk with --code FILE.py, or open it again on Runs with the reader setting reward=COLUMN.",
                code="missing-data",
            )
        return self.work.setting

    @property
    def spec(self) -> Spec:
        """The reward as it stands."""
        return self.setting.current.spec

    @property
    def original(self) -> Spec:
        """The reward as it was opened."""
        return self.setting.current.original

    @property
    def original_ref(self) -> str | None:
        """The run's own reward, or for a run with none, the command line's."""
        return OWN if self.run.own_spec is not None else settings.named_reward()

    @property
    def code(self) -> Code | None:
        """The user's functions, as the last save that could score this run had them."""
        return self.work.code

    @property
    def baseline_has_earlier_code(self) -> bool:
        """Whether the baseline calls code, and the file has been changed since it was taken."""
        baseline = self.setting.baseline.spec
        return drafts.calls_code(baseline) and baseline.code != self.code

    @property
    def sets_code_against_own(self) -> bool:
        """Whether the reward is the code file's, and the baseline is the run's own, unedited."""
        baseline = self.setting.baseline
        return self.setting.current.ref == CODE and baseline.ref == OWN and baseline.spec == baseline.original

    @property
    def waiting_draft(self) -> Draft | None:
        """The reward that can't be scored yet, if it can at least be read."""
        if step := self.work.waiting:
            with suppress(RewardError):
                return drafts.with_edits(self.unedited(step.reward), step.edits.get(step.reward, {}), self.code)
        return None

    @property
    def is_behind(self) -> bool:
        """Whether there is a code file, and it has not been tried as it stands."""
        save = self.work.built.save
        return code_file.named() is not None and (save is None or save.is_stale)

    @property
    def edited_rewards(self) -> list[str]:
        """The references of the rewards that have edits on this run."""
        return list(self.state.edits)

    @property
    def unsaved_rewards(self) -> list[str]:
        """Those of them with something to save. The reward in use has nothing if all its edits are set aside."""
        current = self.work.setting.current if self.work.setting else None
        return [
            ref for ref in self.state.edits if not (current and ref == current.ref and current.spec == current.original)
        ]

    @property
    def remarks(self) -> list[str]:
        """Sentences on what is kept, but can't be applied as things stand."""
        built = self.work.built
        return [*built.reward_remarks, *built.remarks, *built.baseline_remarks]

    @property
    def notices(self) -> list[Notice]:
        """What the viewer is yet to be told. Whoever shows these clears the list."""
        self._notices += [Notice(text, stays=True) for text in self.work.notices + self.work.workspace.take_notices()]
        self.work.notices.clear()
        return self._notices

    def tell(self, text: str, *, stays: bool = False) -> None:
        """Tell the viewer something, once."""
        self._notices.append(Notice(text, stays))

    def unedited(self, ref: str) -> Draft:
        """Any reward, as it opens on this run."""
        return Draft.open(ref, self.run, self.code)

    def draft_of(self, ref: str) -> Draft:
        """Any reward, with those of its edits that fit. Raises if it can't score the run."""
        if self.work.setting and ref == self.work.setting.current.ref:
            return self.work.setting.current
        draft = self.unedited(ref)
        return refitted(draft, self.state.edits.get(draft.ref, {}), self.run, self.code).draft

    def try_again(self) -> None:
        """Rebuild the rewards, edits and all, from their files and the code. If that fails, only note the problem."""
        self.work.rebuild()

    def edit(self, spec: Spec, gesture: object = None) -> None:
        """Make `spec` the reward. Edits that share a `gesture`, such as the commits of a drag, are undone together."""
        score(self.run, spec)
        built, current = self.work.built, replace(self.setting.current, spec=spec)
        step = settings.with_current(self.state, current, built.set_aside)
        replaces_one_set_aside = built.set_aside and built.set_aside.keys() & keyed(drafts.edits_of(current))
        if replaces_one_set_aside or built.reward_remarks:
            self.work.accept(step, gesture=gesture)  # so that the remarks are made anew
            return
        built = replace(built, setting=replace(self.setting, current=current))
        # The problem may have been the last setting's alone. A drag does not wait to find out.
        if built.problem and gesture is None and not (built.save and built.save.problem):
            built = replace(built, problem=None, save=None)
        self.work.accept(step, built, gesture)

    def use(self, ref: str) -> None:
        """Switch to another reward, and to the mapping in its [read] table. The baseline stays.

        The reward that is left keeps its edits. A preset with none takes over the user's changes to the knobs
        on which it agrees with the spec before it, and the advantage rule and outcome that the user chose.
        """
        draft = self.unedited(ref)
        mapped = self.ref if draft.ref == OWN else named.read_under(self.ref, draft.spec)
        if mapped != self.ref:
            self.remap(dict(mapped.read), draft.ref)
            self.tell(f"The log was read again with the [read] table of {quoted(draft.spec.name)}.")
            return
        step = replace(self.state, reward=draft.ref)
        if draft.ref not in step.edits and self.work.setting and ref in (OWN, *presets()):
            step = settings.with_current(step, replace(draft, spec=self._with_my_changes(draft.spec)))
        self._choose(step, self.run)

    def remap(self, read: Mapping[str, str] | None = None, spec: str | None = None) -> None:
        """Read the run with exactly the settings `read`, and turn to the reward `spec`. None leaves either as it is."""
        step = self.state if read is None else replace(self.state, read=dict(read))
        run = library.open_run(RunRef(self.ref.ref, tuple(step.read.items())))
        if spec is None:
            self.work.accept(step)
        else:
            self._choose(replace(step, reward=Draft.open(spec, run, self.code).ref), run)

    def reset(self) -> None:
        """Go back to the baseline. No save is taken back: its numbers and edits apply to the code as it stands.

        If it `sets_code_against_own`, it stays on the code, and goes back to the file's numbers.
        """
        baseline = self.setting.baseline
        if self.sets_code_against_own:
            self.work.accept(self.state.with_edits(CODE, {}))
            return
        if baseline.ref != self.setting.current.ref and baseline.ref in self.state.edits:
            self.tell(f"The baseline has replaced your edits to {quoted(baseline.spec.name)}. Undo brings them back.")
        if not self.baseline_has_earlier_code:
            setting = DeskSetting(baseline, baseline)
            built = replace(self.work.built, setting=setting, set_aside={}, remarks=[], reward_remarks=[])
            self.work.accept(settings.with_current(self.state, baseline), built)
            return
        draft, set_aside, _ = refitted(self.unedited(baseline.ref), drafts.edits_of(baseline), self.run, self.code)
        knobs = {name: value for name, value in baseline.spec.knobs.items() if name in draft.spec.knobs}
        draft = replace(draft, spec=draft.spec.set(knobs))
        score(self.run, draft.spec)
        self.work.accept(settings.with_current(self.state, draft, set_aside))

    def pin(self) -> None:
        """Make the reward as it stands the baseline."""
        self._compare_with(self.setting.current)

    def set_baseline(self, ref: str, *, edited: bool = True) -> None:
        """Make any reward the baseline, with the edits that it has now unless not `edited`."""
        self._compare_with(self.draft_of(ref) if edited else self.unedited(ref))

    def restore_original(self) -> None:
        """Make the run's original both the reward and the baseline, unedited."""
        draft = self.unedited(self.original_ref or self.setting.current.ref)
        score(self.run, draft.spec)
        if draft.ref in self.state.edits or self.state.baseline_edits:
            self.tell("This is the run's original reward. Undo brings back your edits and baseline.")
        self.work.accept(settings.with_baseline(settings.with_current(self.state, draft), draft))

    def discard_set_aside(self) -> None:
        """Drop what `remarks` tells of."""
        if setting := self.work.setting:
            self.work.accept(
                settings.with_baseline(settings.with_current(self.state, setting.current), setting.baseline)
            )
        else:
            self.work.accept(replace(self.state.with_edits(self.state.reward, {}), reward=OWN, baseline=OWN))

    def saved_as(self, ref: str) -> None:
        """The reward as it stands has been written to `ref`: turn to that, and drop the edits that it now holds."""
        was, saved, set_aside = self.setting.current, self.unedited(ref), self.work.built.set_aside
        if was.ref == ref:
            self.work.rewrite(_Rebasing(was, saved, self.run, self.code).step)
        self.work.accept(settings.with_current(self.state.with_edits(was.ref, {}), saved, set_aside))

    def drop_reward(self, ref: str) -> None:
        """A reward has been deleted: drop its edits, and have the run's original take its places."""
        step, original = self.state.with_edits(ref, {}), self.original_ref or OWN
        if step.reward == ref:
            step = replace(step, reward=original)
        if step.baseline == ref:
            step = replace(step, baseline=original, baseline_edits={}, baseline_code=None)
        self.work.accept(step)

    def undo(self) -> None:
        self.work.undo()

    def redo(self) -> None:
        self.work.redo()

    @contextmanager
    def undoable(self, *pages: str) -> Iterator[None]:
        """What is changed inside, in the views of `pages`, is one undo step."""
        work, before = self.work, copied(self.work.views)
        yield
        after = copied(work.views)
        if changed := {page: before.get(page, {}) for page in pages if before.get(page) != after.get(page)}:
            work.remember(replace(work.now, views=changed))
            work.sync()

    def _choose(self, step: Step, run: Run) -> None:
        """Go to a step with another reward. Raises if that can't score `run`."""
        draft = Draft.open(step.reward, run, self.code)
        refitted(draft, step.edits.get(step.reward, {}), run, self.code)
        if self.work.setting is None and not step.baseline_edits:
            step = settings.with_baseline(step, draft)
        left = [self.work.setting.current.ref] if self.work.setting else []
        self.work.accept(step)
        for ref in (*left, step.reward):
            if RunRef(ref).is_stored:
                self.work.workspace.add_spec(ref)

    def _compare_with(self, baseline: Draft) -> None:
        score(self.run, baseline.spec)
        built = replace(self.work.built, setting=replace(self.setting, baseline=baseline), baseline_remarks=[])
        self.work.accept(settings.with_baseline(self.state, baseline), built)

    def _with_my_changes(self, preset: Spec) -> Spec:
        agreed = self.original.knobs.items() & preset.knobs.items()
        spec = preset.set({name: self.spec.knobs.get(name, value) for name, value in agreed})
        for key in drafts.CHOICES:
            chosen = getattr(self.spec.model, key)
            if chosen != getattr(self.original.model, key):
                with suppress(RewardError):
                    spec = spec.with_choice(key, chosen)
        return spec


class _Rebasing(NamedTuple):
    """A reward's file has been written over. Each step is spelt anew, so that it keeps its numbers."""

    before: Draft
    after: Draft
    run: Run
    code: Code | None

    def step(self, step: Step) -> Step:
        ref = self.after.ref
        if step.reward == ref or ref in step.edits:
            step = step.with_edits(ref, self.edits(step.edits.get(ref, {})))
        return replace(step, baseline_edits=self.edits(step.baseline_edits)) if step.baseline == ref else step

    def edits(self, edits: Params) -> Params:
        unedited = replace(self.before, spec=self.before.original)
        try:
            return drafts.edits_of(replace(self.after, spec=drafts.with_edits(unedited, edits, self.code).spec))
        except RewardError:
            draft, set_aside, _ = refitted(unedited, edits, self.run, self.code)
            return settings.with_current(Step(), replace(self.after, spec=draft.spec), set_aside).edits.get(
                draft.ref, {}
            )
