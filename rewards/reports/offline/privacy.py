"""Keep prompts and completions out of a report, unless its author asks for them."""

import re
from typing import Any

from rewards.core.errors import RewardError, quoted
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.reports.story.model import Story

_SHOWN = ("original", "prompt", "completion")  # the columns that a replay prints
# A reader takes any other column that repeats for a label, and a replay prints labels too.
_TEXT_NAME = re.compile(
    r"(.*[_ ])?(original|prompt|completion|question|query|instruction|answer|response|input|output|text|message)s?"
)
_ID = re.compile(r"[\w.:/-]{1,40}", re.ASCII)
_LONGEST_LABEL = 60


def has_texts(run: Run) -> bool:
    return any(name in run.columns for name in _SHOWN) or without_texts(run) is not run


def without_texts(run: Run) -> Run:
    """`run` with no text as a label or a group's name, so that no chart or finding can quote one."""

    def stripped() -> Run:
        labels, numbered = tuple(it for it in run.labels if not _holds_texts(run, it)), _groups_are_texts(run)
        if labels == run.labels and not numbered:
            return run
        bare = run.with_steps(run.store, run.own_spec)
        bare.labels, bare.unexplained_id, bare.own_spec = labels, run.unexplained_id, run.own_spec
        if numbered and run.groups:
            bare.groups = run.groups[0], [f"#{at + 1}" for at in range(len(run.groups[1]))]
        return bare

    return run.cached("without texts", stripped, lambda it: 0 if it is run else 100 * run.layout.count)


def check(run: Run, story: Story) -> None:
    """Raise if the story can't be told without texts."""
    for number, scene in enumerate(story.scenes, 1):
        if scene.by in run.labels and scene.by not in without_texts(run).labels:
            cause = f"it compares by {quoted(scene.by)}, which holds texts"
            raise RewardError(f"scene {number}: {cause}. Include the texts (--texts), or remove the scene.")


def blank(scene: dict[str, Any]) -> None:
    """Take what a replay prints out of a scene's data."""
    figure, clip = scene["data"]["figure"], scene["bulk"]["clip"]
    if "cards" in clip and (clip["original"] is not None or any(it["words"] is not None for it in clip["cards"])):
        clip |= {"original": None, "cards": [card | {"words": None} for card in clip["cards"]]}
        figure["caveats"] = ["The author left the texts out of this report.", *figure["caveats"]]


def _holds_texts(run: Run, label: str) -> bool:
    if label in ("policy", "file"):
        return False
    named = _TEXT_NAME.fullmatch(leaf(label).lower()) is not None
    return named or any(len(it) > _LONGEST_LABEL for it in run.episodes[label].unique())


def _groups_are_texts(run: Run) -> bool:
    """A table may name each group by its prompt, even a prompt of one word."""
    if run.groups is None:
        return False
    (first,) = run.last_steps([int((run.groups[0] >= 0).argmax())])
    prompts = [first.get(name) for name in _SHOWN]
    return first["group"] in prompts or not all(map(_ID.fullmatch, run.groups[1]))
