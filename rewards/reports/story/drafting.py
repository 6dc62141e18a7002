"""Write scenes: first words for each view, and a whole story for any run."""

from pathlib import Path
from typing import Any

import numpy as np

from rewards.analysis.changes import changes
from rewards.analysis.names import signal_label
from rewards.core.errors import counted
from rewards.core.run.run import Run
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED
from rewards.core.spec.spec import Spec
from rewards.reports.story.captions import literal
from rewards.reports.story.model import MAX_SLIDERS, Reward, Scene, Story, View
from rewards.reports.story.subjects import Scored
from rewards.views import lineup

_BLANK = Story(scenes=[Scene(view="parts")])
_EXTRA_PARTS = {
    ADJUSTMENT: " “Adjustment” is what a last rule, such as a rescaling or a limit, adds to their sum.",
    UNEXPLAINED: " “Unexplained” is logged reward that none of them accounts for.",
}


def draft(run: Run, spec: Spec, baseline: Spec) -> Story:
    """What is rewarded, which behaviour wins, the best and the worst episode, and what changed."""
    scored = score_scene(run, Scene(view="parts", reward=Reward.of(spec, run)))
    several, curves = run.ranked.sum() > 1, run.row_kind == "iteration"
    views: list[View] = ["parts"]
    views += ["ranking"] if several else []
    views += ["goal"] if several and scored.scores.outcome is not None and not curves else []
    scenes = [worded(run, scored.scene.model_copy(update={"view": view})) for view in views]
    extremes = {"best": "The best-paid episode", "worst": "The worst-paid episode"} if several else {"best": ""}
    for pick, title in extremes.items() if not curves and (several or run.has_steps) else ():
        episode, agent = run.ids[scored.subject(pick).at]
        fields = {"view": "replay" if run.has_steps else "parts", "episode": episode, "agent": agent, "title": title}
        scene = worded(run, scored.scene.model_copy(update=fields))
        still = "\n\nIt was picked before any slider moved, and now ranks {rank}." * bool(several and scene.sliders)
        scenes.append(scene.model_copy(update={"caption": scene.caption + still}))
    if changes(baseline, spec):
        scenes.append(scene_of(run, "changes", spec, baseline))
    return Story(title=title_for(run), scenes=scenes)


def title_for(run: Run) -> str:
    return f"What does the reward pay for in {Path(run.name).name[:120]}?"


def scene_of(run: Run, view: View, spec: Spec, baseline: Spec, **shown: Any) -> Scene:
    """A view under `spec`, with first words and sliders."""
    before = Reward.of(baseline, run) if baseline != spec else None
    return worded(run, Scene(view=view, reward=Reward.of(spec, run), baseline=before, **shown))


def score_scene(run: Run, scene: Scene) -> Scored:
    return Scored(run, _BLANK, scene)


def worded(run: Run, scene: Scene) -> Scene:
    """`scene` with a title, a caption and sliders wherever it has none."""
    scored = score_scene(run, scene)
    title, caption = _words(scored)
    sliders = scene.sliders or _sliders(scored)
    return scene.model_copy(
        update={"title": scene.title or title, "caption": scene.caption or caption, "sliders": sliders}
    )


def _sliders(scored: Scored) -> list[str]:
    """The knobs that differ from the baseline, then the weights of the largest terms; live ones first."""
    scores, knobs = scored.scores, scored.scores.spec.knobs
    if scored.scene.view in ("groups", "findings"):
        return []
    sizes = scores.terms[scored.focus.rows(scored.run)].abs().mean().sort_values(ascending=False, kind="stable")
    changed = [name for name, value in knobs.items() if scored.baseline.spec.knobs.get(name, value) != value]
    paying = [str(name) for name in sizes.index[np.asarray(sizes > 0)] if name in scores.spec.model.terms]
    locked = {knob["name"] for knob in scored.mix[0]["panel"]["knobs"] if knob["locked"]}
    names = [name for name in dict.fromkeys([*changed, *paying]) if name not in locked]
    return sorted(names, key=lambda name: name in scores.plan.fixed_knobs)[:MAX_SLIDERS]


def _words(scored: Scored) -> tuple[str, str]:
    """Every number and name in them is a field, so that they stay true when a slider moves."""
    run, scene, spec = scored.run, scored.scene, scored.scores.spec
    goal = None if scored.scores.outcome is None else literal(signal_label(spec, str(spec.model.outcome))[:80])
    parts = "\n\nLargest gain: {top gain}\nLargest cost: {top cost}"
    match scene.view:
        case "replay" | "parts" if scene.episode is not None:
            beside = " It is listed with the other answers to its prompt." * (
                scene.view == "replay" and lineup.applies(run) and run.groups is not None
            )
            result = f"\n{goal}: {{outcome}}" if goal else ""
            return "One episode, up close", f"{{name}} earns {{return}} in all.{beside}{parts}{result}"
        case "parts" if scene.policy is not None:
            return "What is {name} paid for?", f"It earns {{return}} on average.{parts}"
        case "parts":
            size = counted(len(spec.model.terms), "part")
            extras = "".join(words for name, words in _EXTRA_PARTS.items() if name in scored.scores.term_buckets)
            one = "training iteration" if run.row_kind == "iteration" else "episode, which is one attempt at the task,"
            each = " for each agent" * ("agent" in run.keys)
            which = "An average" if run.ranked.sum() > 1 else "The recorded"
            return (
                "What is rewarded?",
                f"A reward is the score that training pushes up. This one has {size}.{extras} "
                f"{which} {one} earns {{return}}{each}.{parts}",
            )
        case "ranking" if run.row_kind == "iteration":
            return "How did the reward change in training?", "It ranges from {return of worst} to {return of best}."
        case "ranking":
            average = " on average" * (scored.by is not None)
            result = (
                f"\n\nThe goal is {goal}. There, the winner gets {{outcome of winner}}, and the average is {{outcome}}."
                if goal
                else ""
            )
            lead = (
                "Training pushes towards whatever is paid most. Here that is"
                if run.groups is None
                else "Training compares attempts at the same task. Across all tasks, first comes"
            )
            return (
                "{winner} is paid most",
                f"{lead} {{winner}}, with {{return of winner}}"
                f"{average}. Last comes {{loser}}, with {{return of loser}}.{result}",
            )
        case "goal" if goal:
            return (
                "Does the reward track the goal?",
                f"The goal is {goal}. Each mark is one episode, and a good reward lines them up from bottom left to "
                "top right.\n\nAgreement is {alignment}, where 1 is perfect and 0 is chance.",
            )
        case "goal":
            return "How are rewards spread?", "Episodes earn from {return of worst} to {return of best}."
        case "changes":
            first = "" if run.row_kind == "iteration" or run.ranked.sum() < 2 else " {winner} is now paid most."
            return "What changed?", f"The average reward was {{baseline}} and is now {{return}}.{first}"
        case "ceiling":
            return (
                "The reward can reach {ceiling}",
                "That is every part at its best. The best seen is {return of best}.",
            )
        case "groups":
            return (
                "Which prompts teach nothing?",
                "A model learns by comparing its answers to one prompt. Where all are paid the same, it learns "
                "nothing. That holds for {flat groups} of {groups}.",
            )
    return "What is wrong with this reward?", "Automatic checks look for known faults in the recorded episodes."
