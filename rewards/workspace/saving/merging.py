"""Join what two tabs have done to one run, each measured against what this tab last saw."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from rewards.views.data import Params
from rewards.workspace.edits import Edits, edits_from, entries, subject_of
from rewards.workspace.saving.saved import Step, Version, Views, copied, work_in

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

# Lists that grow at their end, by page. Those of one page grow together, as the columns of a table.
_GROWING = {"fit": ("a", "b", "verdict")}
_WHOLE = {"read": "the mapping", "baseline": "the baseline"}


class Merged(NamedTuple):
    """A version with both tabs' changes, and the things that both changed."""

    version: Version
    clashes: list[str]


def merged(seen: Version, mine: Version, theirs: Version, lists: Mapping[str, Params]) -> Merged:
    """Where both changed one thing, mine is in use and theirs is one Undo away.

    The history is this tab's with their changes in every step, so that Undo takes back only what was done here.
    Which reward is in use, and where each page is looking, stay this tab's own.
    `lists` has each edited reward's own mutes and audit entries, to tell what a tab has taken out of those.
    """
    before, other = _parts(seen.now, lists), _parts(theirs.now, lists)

    def rebased(step: Step) -> Step:
        if before == other:
            return step
        return _with_parts(step, _three_way(before, _parts(step, lists), other)[0], lists)

    now, past = rebased(mine.now), [rebased(step) for step in mine.past]
    _, keys = _three_way(before, _parts(mine.now, lists), other)
    views, their_views = _merged_views(seen.views, mine.views, theirs.views)
    if keys or their_views:
        their_parts = _parts(now, lists) | {key: other.get(key) for key in keys}
        past.append(replace(_with_parts(now, their_parts, lists), views=their_views))
    future = [rebased(step) for step in mine.future]
    version = Version(now, _trimmed(past, now), _trimmed(future, now), views, mine.borrowed and theirs.borrowed)
    clashes = [_WHOLE[key[0]] if len(key) == 1 else subject_of(key[1:]) for key in keys]
    return Merged(version, clashes + [f"your work on {page.capitalize()}" for page in their_views])


def _three_way(seen: Mapping[K, V], mine: Mapping[K, V], theirs: Mapping[K, V]) -> tuple[dict[K, V | None], list[K]]:
    """The changed value of each key, mine first, with None for one that was removed. Then the keys that clash."""
    values: dict[K, V | None] = {}
    clashes = []
    for key in {**mine, **theirs}:
        before, my, their = seen.get(key), mine.get(key), theirs.get(key)
        values[key] = their if my == before else my
        if before != my != their != before:
            clashes.append(key)
    return values, clashes


def _parts(step: Step, lists: Mapping[str, Params]) -> dict[tuple[str, ...], Any]:
    """Each thing that a tab can change without the others. An edit's key follows its reward's reference."""
    parts: dict[tuple[str, ...], Any] = {
        ("read",): step.read,
        ("baseline",): (step.baseline, step.baseline_edits, step.baseline_code),
    }
    for reward in {**step.edits, **lists}:
        found = entries(step.edits.get(reward, {}), lists.get(reward, {}))
        parts |= {(reward, *key): text for key, text in found.items()}
    return parts


def _with_parts(step: Step, parts: Mapping[tuple[str, ...], Any], lists: Mapping[str, Params]) -> Step:
    edits: dict[str, Edits] = {reward: {} for reward in lists}
    for key, text in parts.items():
        if len(key) > 1 and text is not None:
            edits.setdefault(key[0], {})[key[1:]] = text
    baseline, baseline_edits, baseline_code = parts["baseline",]
    spelt_edits = {reward: edits_from(found, lists.get(reward, {})) for reward, found in edits.items()}
    spelt_edits = {reward: params for reward, params in spelt_edits.items() if params}
    return Step(parts["read",], step.reward, spelt_edits, baseline, baseline_edits, baseline_code, step.views)


def _trimmed(steps: Iterable[Step], now: Step) -> list[Step]:
    """Without the steps that would now change nothing."""
    distinct = [step for step, _ in groupby(steps)]
    return distinct[:-1] if distinct and distinct[-1] == now else distinct


def _merged_views(seen: Views, mine: Views, theirs: Views) -> tuple[Views, Views]:
    """All the views. Then, for each page on which the tabs clash, its work with their side of that."""
    sides = [work_in(views) for views in (seen, mine, theirs)]
    views = dict(mine)
    clashing: Views = {}
    for page in {**sides[1], **sides[2]}:
        before, my, their = (side.get(page, {}) for side in sides)
        values, keys = _three_way(before, my, their)
        columns = _GROWING.get(page, ())
        tables = [[view.get(column, []) for column in columns] for view in (before, my, their)]
        if tables[0] != tables[1] != tables[2] != tables[0]:
            keys = [key for key in keys if key not in columns]
            values |= _joined(columns, *tables)
        views[page] = {key: found for key, found in values.items() if found}
        if keys:
            their_side = views[page] | {key: their.get(key, []) for key in keys}
            clashing[page] = {key: found for key, found in their_side.items() if found}
    return copied(views), clashing


def _joined(columns: tuple[str, ...], *tables: list[list[str]]) -> Params:
    """The rows that neither tab removed, then those that either added."""
    before, mine, theirs = (list(zip(*table, strict=False)) for table in tables)
    rows = [row for row in theirs if row in mine or row not in before]
    rows += [row for row in mine if row not in before and row not in theirs]
    return {column: [row[at] for row in rows] for at, column in enumerate(columns)}
