"""What becomes of a scene once the user's functions have changed, and what it says of that.

Its rewards keep their versions while those are loaded, or the log pays the same. Failing that, its own reward calls
the code as it stands, under a warning. A baseline or a compared reward never does: that would be a false "before".
"""

import re
from collections.abc import Iterable

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.run.run import Run
from rewards.reports.story.model import Reward, Scene, Story

_BASELINE_FIELD = re.compile(r"\{\s*(baseline|paid\s+(less|more))\b")


def baseline_of(scene: Scene, run: Run) -> Reward | None:
    """The scene's baseline, unless its code is gone. Raises if it needs a baseline or compared reward that is."""
    for name, reward in scene.rewards.items() if scene.view == "compare" else ():
        if lost := reward.lost_on(run):
            raise _gone(quoted(name), lost)
    lost = scene.baseline.lost_on(run) if scene.baseline else []
    if lost and shows_baseline(scene):
        raise _gone("its baseline", lost)
    return None if lost else scene.baseline


def shows_baseline(scene: Scene) -> bool:
    """Whether the scene's view or its words make no sense without its baseline."""
    is_drawn = scene.view == "changes" or (scene.view == "compare" and not scene.rewards)
    return is_drawn or bool(_BASELINE_FIELD.search(f"{scene.title} {scene.caption}".replace("{{", "")))


def caution(scene: Scene, run: Run) -> str:
    """The warning on a scene whose numbers are not those that it was made with; empty for any other."""
    if lost := scene.reward.lost_on(run):
        return (
            f"The code of {_functions(lost)} has changed since this scene was made. "
            "Its numbers are of the code as it stands, so its words may no longer hold."
        )
    return ""


def remarks(scene: Scene, run: Run) -> list[str]:
    """What else a reader should know of the versions in a scene."""
    said = []
    if scene.reward.outdated and not scene.reward.lost_on(run) and not scene.rewards:
        said.append(
            f"This scene shows {_functions(scene.reward.outdated)} as it was before a later change of the code."
        )
    rewards = [scene.reward, *filter(None, [scene.baseline]), *scene.rewards.values()]
    if logged := [name for reward in rewards if reward.stand_in(run) for name in reward.outdated]:
        said.append(f"Logged values stand in for {_functions(logged)}, which paid the same when the scene was made.")
    if scene.baseline and (lost := scene.baseline.lost_on(run)):
        said.append(f"The baseline is left out: the code of {_functions(lost)} has changed since.")
    return said


def can_update(scene: Scene) -> bool:
    """Whether `updated` would change the scene. A comparison names its rewards, so each keeps its version."""
    return bool(scene.reward.outdated) and not scene.rewards


def updated(story: Story, like: Scene) -> Story:
    """`story`, in which each scene that calls the versions that `like` does calls the code as it stands.

    So does a baseline that shares its scene's versions, and so differs from it in something else.
    """
    scenes = []
    for scene in story.scenes:
        if (
            can_update(scene)
            and scene.reward.role == like.reward.role
            and scene.reward.functions == like.reward.functions
        ):
            baseline = scene.baseline
            if baseline and baseline.functions == scene.reward.functions:
                baseline = baseline.with_latest_code()
            scene = scene.model_copy(update={"reward": scene.reward.with_latest_code(), "baseline": baseline})
        scenes.append(scene)
    return story.with_scenes(scenes)


def _gone(which: str, functions: list[str]) -> RewardError:
    cause = (
        f"the code has changed since this scene was made, and {which} calls the earlier {_functions(functions)}. "
        "A story holds no code. Put that version back in the file, or remove the scene and add it again."
    )
    return RewardError(cause, code="missing-code")


def _functions(names: Iterable[str]) -> str:
    return listed([f"{name}()" for name in dict.fromkeys(names)])
