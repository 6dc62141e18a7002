"""Scenes that were made with the reward in use, once that has changed: how they are marked, and brought up to date.

A scene never changes by itself. `now` is the reward in use on the desk, or that of the report.
"""

from contextlib import suppress

from rewards.analysis.changes import changes
from rewards.analysis.comparing.comparison import numbered
from rewards.core.errors import RewardError, counted, listed
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.story import cautions, changed_code, drafting, slides
from rewards.reports.story.earlier import earlier_rewards
from rewards.reports.story.model import Reward, Role, Scene, Story

_EARLIER = "earlier version"
_CAUTION = "This scene shows an earlier version of the reward, so its numbers may differ from the current one's."
_OTHER_BASELINE = (
    "This scene's “before” is an earlier baseline, so its figures differ from those against the current one."
)


def tracked(scene: Scene, run: Run, now: Spec, name: str) -> Scene:
    """A new scene that remembers which of its rewards is `now`. A comparison calls that `name`."""
    if scene.rewards:
        return (
            _with_column(scene, name, name, scene.rewards[name].as_role("current")) if name in scene.rewards else scene
        )
    return scene if _differs(scene.reward, run, now) else _with_role(scene, "current")


def kept(scene: Scene) -> Scene:
    """`scene` as a deliberate "before". It is still labelled as an earlier version, but is never `behind`."""
    if column := _column(scene):
        return _with_column(scene, column, column, scene.rewards[column].as_role("before"))
    return _with_role(scene, "before")


def is_behind(scene: Scene, run: Run, now: Spec) -> bool:
    """Whether the scene was made with the reward in use, and shows another than `now`."""
    if not scene.rewards:
        return scene.reward.role == "current" and _differs(scene.reward, run, now)
    column = _column(scene)
    if column is None:
        return False
    reward = scene.rewards[column]
    # A user who has only turned to another of the compared rewards still has the same comparison.
    has_turned = not reward.outdated and any(not _differs(it, run, now) for it in scene.rewards.values())
    with suppress(RewardError):
        if has_turned and reward.on(run).name != now.name:
            return False
    return bool(reward.lost_on(run)) or _differs(reward, run, now)


def behind(story: Story, run: Run, now: Spec) -> list[int]:
    """The numbers of the scenes that are behind, from 1."""
    return [number for number, scene in enumerate(story.scenes, 1) if is_behind(scene, run, now)]


def notice(numbers: list[int]) -> str:
    """A sentence on the scenes that are `behind`.

    >>> notice([2, 5])
    '2 scenes show an earlier version of the reward: 2, 5.'
    """
    if len(numbers) == 1:
        return f"Scene {numbers[0]} shows an earlier version of the reward."
    which = listed(list(map(str, numbers)))
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        which = f"{numbers[0]} to {numbers[-1]}"
    return f"{counted(len(numbers), 'scene')} show an earlier version of the reward: {which}."


def with_columns_marked(story: Story, run: Run, now: Spec) -> Story:
    """`story` for showing: a compared reward that has changed since, or whose code has, says so in its name."""

    def marked(scene: Scene) -> Scene:
        shown = scene
        for name, reward in scene.rewards.items():
            is_before = reward.role == "before" and _differs(reward, run, now)
            if is_before or (reward.role == "current" and is_behind(scene, run, now)):
                shown = _with_column(shown, name, f"{name} ({_EARLIER})", reward)
            elif reward.outdated and "earlier" not in name:
                shown = _with_column(shown, name, f"{name} (earlier code)", reward)
        return shown

    return story.with_scenes([marked(scene) for scene in story.scenes])


def marks(
    run: Run, scene: Scene, specs: tuple[Spec, Spec, Spec], label: str, exploit_in: cautions.ExploitIn | None
) -> dict[str, str]:
    """A slide's "caution", and its "reward": the `label` that it has by itself, told apart from that of `now`.

    `specs` are `now`, that reward as it was opened, and the baseline in use.
    """
    now = specs[0]
    if not scene.rewards and _differs(scene.reward, run, now):
        if scene.reward.role:
            label += f" ({_EARLIER})"
        elif label == slides.reward_label(Reward.of(now, run), now):
            label += " (another version)"
    warnings = [
        _CAUTION if is_behind(scene, run, now) else "",
        _OTHER_BASELINE if _has_another_baseline(scene, run, *specs) else "",
        cautions.of(run, scene, exploit_in),
    ]
    return {"reward": label, "caution": " ".join(filter(None, warnings))}


def updated(story: Story, run: Run, now: Spec, name: str) -> Story:
    """`story`, in which the scenes that are behind show `now`, except any that could not be shown under it."""
    reward = Reward.of(now, run).as_role("current")
    scenes = list(story.scenes)
    for number in behind(story, run, now):
        with suppress(RewardError):
            scene = _under(scenes[number - 1], reward, run, name)
            slides.payload(run, story.with_scenes([scene]), 0, faults=[])
            scenes[number - 1] = scene
    return story.with_scenes(scenes)


def with_baseline(scene: Scene, story: Story, run: Run, in_use: Spec) -> Scene:
    """`scene` with a baseline, if it was made with the reward in use, and has come to speak of one that it lacks.

    It takes one that the story shows changes from, so that its scenes agree, or else the one `in_use` on the desk.
    """
    if scene.baseline or scene.rewards or not scene.reward.role or not changed_code.shows_baseline(scene):
        return scene
    told = [it.baseline for it in story.scenes if it.view == "changes" and it.reward.role and it.baseline]
    if told:
        baseline = next((it for it in told if not _differs(it, run, in_use)), told[0])
        return scene.model_copy(update={"baseline": baseline})
    if _differs(scene.reward, run, in_use):
        return scene.model_copy(update={"baseline": Reward.of(in_use, run)})
    return scene


def _has_another_baseline(scene: Scene, run: Run, now: Spec, original: Spec, baseline: Spec) -> bool:
    """Whether a scene of the reward in use has a "before" that is none of those which changes are now shown from."""
    if scene.rewards or not scene.reward.role or not scene.baseline or not _differs(scene.baseline, run, baseline):
        return False
    if not (changed_code.shows_baseline(scene) or scene.view == "ranking"):  # a ranking draws it too
        return False
    return all(_differs(scene.baseline, run, it.spec) for it in earlier_rewards(run, now, original, baseline))


def _under(scene: Scene, reward: Reward, run: Run, name: str) -> Scene:
    if column := _column(scene):
        new = _with_column(scene, column, name, reward)
    else:
        baseline = scene.baseline
        if baseline is None and changed_code.shows_baseline(scene):  # which was its own reward
            baseline = scene.reward.as_role(None)
        new = scene.model_copy(update={"reward": reward, "baseline": baseline})
    knobs = new.reward.on(run).knobs
    new = new.model_copy(update={"sliders": [knob for knob in scene.sliders if knob in knobs]})
    return drafting.picked_again(run, scene, new)


def _with_role(scene: Scene, role: Role) -> Scene:
    return scene.model_copy(update={"reward": scene.reward.as_role(role)})


def _column(scene: Scene) -> str | None:
    """The name of the compared reward that was in use, if any was."""
    return next((name for name, reward in scene.rewards.items() if reward.role == "current"), None)


def _with_column(scene: Scene, old_name: str, name: str, reward: Reward) -> Scene:
    """`scene` with one compared reward replaced. If that was also the scene's own, so is the new one."""
    names = numbered([name if it == old_name else it for it in scene.rewards])
    rewards = [reward if it == old_name else other for it, other in scene.rewards.items()]
    was_own = scene.reward.model_dump() == scene.rewards[old_name].model_dump()
    update = {"rewards": dict(zip(names, rewards, strict=True)), "reward": reward if was_own else scene.reward}
    return scene.model_copy(update=update)


def _differs(reward: Reward, run: Run, now: Spec) -> bool:
    """Whether it is another reward than `now`, in anything that can change a score or the outcome."""

    def differs() -> bool:
        try:
            spec = reward.on(run)
        except RewardError:
            return True
        return spec != now and (spec.model.outcome != now.model.outcome or bool(changes(spec, now)))

    key = "differs", reward.model_dump_json(), tuple(reward.lost_on(run)), bool(reward.stand_in(run)), now, now.code
    return run.cached(key, differs, lambda _: 1000)
