"""Keep prompts and completions out of a report, unless its author asks for them."""

from typing import Any

from rewards.core.run import Run

_COLUMNS = ("original", "prompt", "completion")
_LEFT_OUT = "The author left the texts out of this report."


def has_texts(run: Run) -> bool:
    return any(name in run.columns for name in _COLUMNS)


def remove_texts(run: Run, figure: dict[str, Any], clip: dict[str, Any]) -> None:
    """From a scene's data."""
    if "cards" in clip and has_texts(run):
        clip |= {"original": None, "cards": [card | {"words": None} for card in clip["cards"]]}
        figure["caveats"] = [_LEFT_OUT, *figure["caveats"]]
    if "findings" in figure:
        figure["findings"] = without_texts(run, figure["findings"])
    if _groups_are_texts(run):
        figure["title"] = "One group"
        if groups := figure.get("groups"):
            groups["spreads"] = [it | {"name": str(at)} for at, it in enumerate(groups["spreads"], 1)]


def without_texts(run: Run, findings: list[dict[str, str]]) -> list[dict[str, str]]:
    hidden = _groups_are_texts(run)
    return [it | {"message": _LEFT_OUT} if hidden and it["rule"] == "flat-groups" else it for it in findings]


def _groups_are_texts(run: Run) -> bool:
    """A table may name each group by its prompt."""
    return run.groups is not None and run.one_step and any(" " in name for name in run.groups[1])
