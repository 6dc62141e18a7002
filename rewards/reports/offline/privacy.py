"""Keep prompts and completions out of a report, unless its author asks for them.

That means the columns `prompt`, `original` and `completion`, any label with a long value or a text's name, and groups'
names unless they are short ids. Episode ids, `policy` and `file` stay. A spec that quotes texts is not offered for
download.
"""

import re
from collections.abc import Sequence
from typing import Any

from rewards.core.errors import RewardError, quoted
from rewards.core.formula.arrays import Ints
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.reports.story.model import Story

_SHOWN = ("original", "prompt", "completion")  # the columns that a replay prints
# A reader takes any other column that repeats for a label, and a replay prints labels too.
_TEXT_NAME = re.compile(
    r"(.*[_ ])?(original|prompt|completion|question|query|instruction|answer|response|input|output|text|message"
    r"|solution|ground_truth|gt|gold)s?"
)
_ID = re.compile(r"[\w.:/-]{1,40}", re.ASCII)
_LONGEST_LABEL = 60


def has_texts(run: Run) -> bool:
    """Whether a report could show any of the run's prompts or completions."""
    return any(name in run.columns for name in _SHOWN) or without_texts(run) is not run


def without_texts(run: Run) -> Run:
    """`run` with no text as a label or a group's name, so that no chart or finding can quote one."""

    def stripped() -> Run:
        labels = tuple(label for label in run.labels if not _holds_texts(run, label))
        group_names = None
        if run.groups is not None and _groups_are_texts(run, *run.groups):
            group_names = [f"#{index + 1}" for index in range(len(run.groups[1]))]
        if labels == run.labels and group_names is None:
            return run
        return run.replace(labels=labels, group_names=group_names)

    return run.cached("without texts", stripped, lambda bare: 0 if bare is run else 100 * run.layout.count)


def check(run: Run, story: Story) -> None:
    """Raise if the story can't be told without texts."""
    for number, scene in enumerate(story.scenes, 1):
        if scene.by in run.labels and scene.by not in without_texts(run).labels:
            raise RewardError(
                f"it compares by {quoted(scene.by)}, which holds texts. "
                "Include the texts (--texts), or remove the scene.",
                code="unsupported",
                place=f"scene {number}",
            )


def blank(scene: dict[str, Any]) -> None:
    """Take the texts that a line-up prints out of a `payloads.scene_view`, in place, and say so on its slide."""
    figure, clip = scene["data"]["figure"], scene["bulk"]["clip"]
    if "cards" not in clip:
        return
    if clip["original"] is not None or any(card["words"] is not None for card in clip["cards"]):
        clip["original"] = None
        clip["cards"] = [card | {"words": None} for card in clip["cards"]]
        figure["caveats"] = ["The author left the texts out of this report.", *figure["caveats"]]


def _holds_texts(run: Run, label: str) -> bool:
    if label in ("policy", "file"):
        return False
    is_named_as_text = _TEXT_NAME.fullmatch(leaf(label).lower()) is not None
    return is_named_as_text or any(len(value) > _LONGEST_LABEL for value in run.episodes[label].unique())


def _groups_are_texts(run: Run, group_of: Ints, names: Sequence[str]) -> bool:
    """A table may name each group by its prompt, even a prompt of one word."""
    first_in_a_group = int((group_of >= 0).argmax())
    (row,) = run.last_steps([first_in_a_group])
    texts = [row.get(column) for column in _SHOWN]
    return row["group"] in texts or not all(map(_ID.fullmatch, names))
