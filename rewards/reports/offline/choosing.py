"""What `rewards report` and `rewards.report` put in a report: its story and its comparison."""

from collections.abc import Sequence

from rewards.analysis.comparing.comparison import check_count, numbered
from rewards.analysis.comparing.request import CompareRequest
from rewards.core.code import Code
from rewards.core.errors import listed, located
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.offline import document
from rewards.reports.story import catalog, drafting, updating
from rewards.reports.story.earlier import is_another_reward
from rewards.reports.story.model import Story


def story(
    run: Run, specs: tuple[Spec, Spec, Spec], named: str | None, *, code: Code | None, texts: bool, sample: str = ""
) -> Story:
    """The story that is `named`, which is checked here, or else the unchanged `sample`'s own, or else a draft.

    `specs` are the reward, the same as it was opened, and the baseline.
    """
    spec, original, baseline = specs
    ref = named or catalog.default_ref(sample, run, spec, baseline)
    told = drafting.draft(run, spec, baseline, original) if ref == catalog.DRAFT else Story.load(ref)
    # The baseline's functions first, so that a reward that was made with those keeps them.
    told = told.with_code(baseline.code).with_code(code)
    if named:
        with located(named):
            document.check(run, told, texts=texts)
    return told


def story_notes(run: Run, told: Story, spec: Spec) -> list[str]:
    """What to tell the author of a story whose reward or code has changed since it was made. `spec` is the report's."""
    notes = []
    if behind := updating.behind(told, run, spec):
        advice = "The report says so. Give it the story's reward, or update the story on Present."
        notes.append(f"{updating.notice(behind)} {advice}")
    numbers = [str(number) for number, scene in enumerate(told.scenes, 1) if scene.reward.lost_on(run)]
    if not numbers:
        return notes
    which = f"scene{'s' * (len(numbers) > 1)} {listed(numbers)}"
    return [*notes, f"The code has changed since the story was made. The report warns of that in {which}."]


def comparison(names: Sequence[str], specs: Sequence[Spec]) -> CompareRequest | None:
    """Of the report's reward, which is the first, with the others; None if there are no others."""
    if len(specs) == 1:
        return None
    check_count(len(specs))
    return CompareRequest(tuple(zip(numbered(names), specs, strict=True)))


def baseline_notes(baseline: Spec, original: Spec, *, how: str) -> list[str]:
    """What to tell an author who named no baseline. `how` is their way to name one."""
    if not is_another_reward(baseline, original):
        return []
    return [f"Changes are shown from the run's own reward, {baseline.name}. For another, {how}."]
