"""Write scenes: first words for each view, and a whole story for any run."""

from pathlib import Path
from typing import Any

import numpy as np

from rewards.analysis.circular_outcome import return_as_outcome
from rewards.analysis.names import signal_label
from rewards.analysis.ranking import NEARLY_PERFECT, alignment_ceiling
from rewards.core.errors import counted, quoted
from rewards.core.run.run import Run
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED
from rewards.core.spec.spec import Spec
from rewards.reports.story import comparing, filters
from rewards.reports.story.captions import literal
from rewards.reports.story.earlier import earlier_rewards
from rewards.reports.story.model import MAX_SLIDERS, Reward, Scene, Story, View
from rewards.reports.story.subjects import ScoredScene
from rewards.views import lineup

Words = tuple[str, str]  # a title and a caption

_BLANK = Story(scenes=[Scene(view="parts")])
_EXTRA_PARTS = {
    ADJUSTMENT: " “Adjustment” is what a last rule, such as a rescaling or a limit, adds to their sum.",
    UNEXPLAINED: " “Unexplained” is logged reward that none of them accounts for.",
}
_EXTREMES = {"best": "The best-paid episode", "worst": "The worst-paid episode"}
_OF_ONE_EPISODE = "One episode, up close"
WINNERS = "Paid most before: {baseline winner}\nPaid most now: {winner}"
_LARGEST_PARTS = "\n\nLargest gain: {top gain}\nLargest cost: {top cost}"


def draft(run: Run, spec: Spec, baseline: Spec, original: Spec | None = None) -> Story:
    """A story of what is rewarded, which behaviour wins, the best and the worst episode, and what changed.

    `original` is `spec` as it was opened. Each of the `earlier_rewards` gets a scene. If a filter narrows `run`, the
    scenes keep it, since their episodes and words were chosen under it.
    """
    reward = Reward.of(spec, run).as_role("current")
    scored = score_scene(run, Scene(view="parts", reward=reward))
    has_episodes = run.row_kind != "iteration"
    views: list[View] = ["parts"]
    if _has_several(run) or not has_episodes:
        views.append("ranking")
        if has_episodes and scored.scores.outcome is not None:
            views.append("goal")
    scenes = [worded(run, scored.scene.model_copy(update={"view": view})) for view in views]
    if has_episodes and _has_several(run):
        scenes += [_extreme_episode(scored, pick, title + _matching(run)) for pick, title in _EXTREMES.items()]
    elif run.has_steps:
        scenes.append(_extreme_episode(scored, "best", ""))
    for earlier in earlier_rewards(run, spec, original or spec, baseline):
        scene = scene_of(run, "changes", spec, earlier.spec, title=literal(earlier.heading))
        scenes.append(scene.model_copy(update={"reward": reward}))
    return Story(title=title_for(run), scenes=[filters.kept_in(scene, run) for scene in scenes])


def title_for(run: Run) -> str:
    """The first title of a story about `run`."""
    return f"What does the reward pay for in {Path(run.name).name[:120]}?"


def scene_of(run: Run, view: View, spec: Spec, baseline: Spec, **shown: Any) -> Scene:
    """A view under `spec`, with first words and sliders. `shown` are more of the scene's fields."""
    before = Reward.of(baseline, run) if baseline != spec else None
    return worded(run, Scene(view=view, reward=Reward.of(spec, run), baseline=before, **shown))


def score_scene(run: Run, scene: Scene) -> ScoredScene:
    """Score a scene that is in no story yet."""
    return ScoredScene(run, _BLANK, scene)


def worded(run: Run, scene: Scene) -> Scene:
    """`scene` with a title, a caption and sliders wherever it has none."""
    scored = score_scene(run, scene)
    title, caption = _words(scored)
    sliders = scene.sliders or _sliders(scored)
    return scene.model_copy(
        update={"title": scene.title or title, "caption": scene.caption or caption, "sliders": sliders}
    )


def picked_again(run: Run, old: Scene, new: Scene) -> Scene:
    """`new`, which is `old` under another reward. A drafted best or worst episode is picked again under that.

    One whose words the user has touched stays, since they may be about it, and loses a drafted title that is now false.
    """
    for pick, title in _EXTREMES.items():
        if old.episode is not None and old.title.startswith(title):
            blank = Scene(view="parts", reward=new.reward, where=new.where)
            scored = score_scene(run, blank)
            fresh = _extreme_episode(scored, pick, title + _matching(scored.run))
            if (fresh.title, fresh.caption) == (old.title, old.caption):
                return new.model_copy(update={"episode": fresh.episode, "agent": fresh.agent})
            if fresh.title == old.title and false_pick(run, new):
                return new.model_copy(update={"title": _OF_ONE_EPISODE})
    return new


def false_pick(run: Run, scene: Scene) -> str | None:
    """ "best" or "worst", if the scene's title says so of its episode, and under its reward another one is."""
    for pick, title in _EXTREMES.items():
        if scene.episode is not None and scene.title.startswith(title):
            scored = score_scene(run, scene)
            paid, extreme = (scored.subject(which).total(scored.scores) for which in (None, pick))
            return None if np.isclose(paid, extreme) else pick
    return None


def _has_several(run: Run) -> bool:
    """Whether there are episodes to compare."""
    return bool(run.ranked.sum() > 1)


def _matching(run: Run) -> str:
    """The end of a title about an episode that was picked under a filter."""
    return f" that matches {literal(quoted(run.where)[:70])}" if run.where else ""


def _extreme_episode(scored: ScoredScene, pick: str, title: str) -> Scene:
    """A scene about the "best" or the "worst" episode. It stays with that episode when a slider moves."""
    run = scored.run
    episode, agent = run.ids[scored.subject(pick).at]
    fields = {"view": "replay" if run.has_steps else "parts", "episode": episode, "agent": agent, "title": title}
    scene = worded(run, scored.scene.model_copy(update=fields))
    if _has_several(run) and scene.sliders:
        among = " from the matches" if run.where else ""
        caption = scene.caption + f"\n\nIt was picked{among} before any slider moved, and now ranks {{rank}}."
        return scene.model_copy(update={"caption": caption})
    return scene


def _sliders(scored: ScoredScene) -> list[str]:
    """The knobs that differ from the baseline, those that were edited, then the largest terms' weights, live first."""
    scores, knobs = scored.scores, scored.scores.spec.knobs
    if scored.scene.view in ("groups", "findings", "compare"):
        return []
    sizes = scores.terms[scored.focus.rows(scored.run)].abs().mean().sort_values(ascending=False, kind="stable")
    changed = [name for name, value in knobs.items() if scored.baseline.spec.knobs.get(name, value) != value]
    paying = [str(name) for name in sizes.index[np.asarray(sizes > 0)] if name in scores.spec.model.terms]
    mixer_data, _ = scored.mixer_payload
    locked = {knob["name"] for knob in mixer_data["panel"]["knobs"] if knob["locked"]}
    edited = [name for name in scored.scene.reward.set if name in knobs]
    paying.sort(key=lambda name: name in scores.plan.fixed_knobs)
    return [name for name in dict.fromkeys([*changed, *edited, *paying]) if name not in locked][:MAX_SLIDERS]


def _words(scored: ScoredScene) -> Words:
    """Every number and name in them is a field, so that they stay true when a slider moves."""
    run, scene = scored.run, scored.scene
    goal = _goal(scored)
    match scene.view:
        case "replay" | "parts" if scene.episode is not None:
            return _episode_words(scored, goal)
        case "parts" if scene.policy is not None:
            return "What is {name} paid for?", "It earns {return} on average." + _LARGEST_PARTS
        case "parts":
            return _reward_words(scored)
        case "ranking" if run.row_kind == "iteration":
            return "How did the reward change in training?", f"{_last_iterations(run)} {{return}}."
        case "ranking":
            return _ranking_words(scored, goal)
        case "goal" if goal and (same := return_as_outcome(scored.scores)):
            return (
                "Does the reward rank episodes as the log did?",
                f"The outcome is just {same}, so this is no test of the reward. Alignment with it is {{alignment}}.",
            )
        case "goal" if goal:
            return (
                "Does the reward track the goal?",
                f"{outcome_is(goal)}Each mark is one episode, and a good reward lines them up from bottom left to "
                f"top right.\n\nAlignment is {{alignment}}, where {_scale(scored)}.",
            )
        case "goal":
            return "How are rewards spread?", "Episodes earn from {return of worst} to {return of best}."
        case "changes":
            reward = "The reward at the end of training" if run.lines else "The average reward"
            caption = reward + " was {baseline} and is now {return}."
            if run.row_kind != "iteration" and _has_several(run):
                if scored.by is None and run.one_step:
                    what = "answers" if lineup.applies(run) else "episodes"
                    caption += f"\nOf {{episodes}} {what}, {{paid less}} lost pay and {{paid more}} gained."
                elif not scored.has_one_behaviour:
                    caption += f"\n{WINNERS}"
                if goal:
                    caption += f"\n\nAlignment with {goal} was {{baseline alignment}} and is now {{alignment}}."
            return "What changed?", caption
        case "compare":
            return comparing.words(scored)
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
    recorded = "logged curves" if run.lines else "recorded episodes"
    return "What is wrong with this reward?", f"Automatic checks look for known faults in the {recorded}."


def _scale(scored: ScoredScene) -> str:
    """How to read an alignment."""
    outcome = np.asarray(scored.scores.outcome, float)[scored.run.ranked]
    if (alignment_ceiling(np.arange(len(outcome)), outcome) or 1) >= NEARLY_PERFECT:
        return "1 is perfect and 0 is chance"
    return "0 is chance. Many episodes share an outcome, so even a perfect reward stays below 1"


def outcome_is(goal: str) -> str:
    """A sentence that names the outcome, and a space; nothing if its label is just that word.

    >>> outcome_is("Profit"), outcome_is("Outcome")
    ('The outcome is Profit. ', '')
    """
    return "" if goal.lower() == "outcome" else f"The outcome is {goal}. "


def _on_outcome(goal: str) -> str:
    """What leads up to a figure of the outcome."""
    return f"{outcome_is(goal)}There," if outcome_is(goal) else "On the outcome,"


def _last_iterations(run: Run) -> str:
    """The start of a sentence that ends with their return."""
    if len(run.lines) > 1:
        return f"The last iterations of the {len(run.lines)} training runs earn on average"
    return "The last training iteration earns"


def _goal(scored: ScoredScene) -> str | None:
    """The outcome's label, fit to stand in a caption; None if there is no outcome."""
    if scored.scores.outcome is None:
        return None
    spec = scored.scores.spec
    return literal(signal_label(spec, str(spec.model.outcome))[:80])


def _episode_words(scored: ScoredScene, goal: str | None) -> Words:
    caption = "{name} earns {return} in all."
    if scored.scene.view == "replay" and lineup.applies(scored.run) and scored.run.groups is not None:
        caption += " It is listed with the other answers to its prompt."
    caption += _LARGEST_PARTS
    if goal:
        caption += f"\n{goal}: {{outcome}}"
    return _OF_ONE_EPISODE, caption


def _reward_words(scored: ScoredScene) -> Words:
    run = scored.run
    size = counted(len(scored.scores.spec.model.terms), "part")
    extras = "".join(words for name, words in _EXTRA_PARTS.items() if name in scored.scores.term_buckets)
    which = "An average" if _has_several(run) else "The recorded"
    earns = _last_iterations(run) if run.lines else f"{which} episode, which is one attempt at the task, earns"
    each = " for each agent" if "agent" in run.keys else ""
    return (
        "What is rewarded?",
        f"A reward is the score that training pushes up. This one has {size}.{extras} "
        f"{earns} {{return}}{each}.{_LARGEST_PARTS}",
    )


def _ranking_words(scored: ScoredScene, goal: str | None) -> Words:
    if scored.has_one_behaviour or not _has_several(scored.run):
        average = " on average" if _has_several(scored.run) else ""
        caption = f"It earns {{return of winner}}{average}, and there is no other here to rank it against."
        if goal:
            caption += f"\n\n{_on_outcome(goal)} it gets {{outcome of winner}}."
        return "What does {winner} earn?", caption
    if scored.run.groups is None:
        caption = "Training pushes towards whatever is paid most. Here that is"
    else:
        caption = "Training compares attempts at the same task. Across all tasks, first comes"
    caption += " {winner}, with {return of winner}"
    if scored.by is not None:
        caption += " on average"
    caption += ". Last comes {loser}, with {return of loser}."
    if goal:
        caption += f"\n\n{_on_outcome(goal)}"
        caption += " the winner gets {outcome of winner}, and the average is {outcome}."
    return "{winner} is paid most", caption
