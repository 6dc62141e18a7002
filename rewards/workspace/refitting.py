"""Put saved edits back on a reward whose mapping, file or code may have changed, and say which no longer fit."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from rewards.core.code import Code
from rewards.core.errors import RewardError, did_you_mean, listed, quoted
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.program import row_knob
from rewards.views.data import Params
from rewards.workspace import drafts
from rewards.workspace.drafts import Draft
from rewards.workspace.edits import EditKey, Edits, keyed, parsed, spelt, subject_of

_MOST_TRIES = 300  # each compiles the reward
_MOST_REMARKS = 5
_ORDER = ("define", "audit", "rows")  # the edits that others may need
_NOT_TRIED = RewardError("too many other edits don't fit.", code="too-large")


class Refit(NamedTuple):
    """A reward with those of its edits that fit, the others, and sentences on those."""

    draft: Draft
    set_aside: Edits
    remarks: list[str]


def refitted(unedited: Draft, params: Params, run: Run, code: Code | None) -> Refit:
    """Raises if the reward can't score the run, with the edits or without, and if it waits for a model."""

    def scored(edits: Edits) -> Draft:
        draft = drafts.with_edits(unedited, spelt(edits), code)
        score(run, draft.spec)
        return draft

    edits = keyed(params)
    try:
        return Refit(scored(edits), {}, [])
    except ModelNotRun:
        raise
    except RewardError:
        if not edits:
            raise
    draft = scored({})
    fitting: set[EditKey] = set()
    faults: dict[EditKey, RewardError] = {}
    tries = 0
    waiting = sorted(edits, key=lambda key: _ORDER.index(key[0]) if key[0] in _ORDER else len(_ORDER))
    while True:  # an edit may fit once a later one is in, as a term does with its parameter
        count, groups = len(fitting), [waiting]
        while groups and tries < _MOST_TRIES:
            group = groups.pop()
            tried = fitting.union(group, *(_numbers_of(key, edits) for key in group))
            tries += 1
            try:
                draft, fitting = scored({key: text for key, text in edits.items() if key in tried}), tried
            except ModelNotRun:
                raise
            except RewardError as error:
                if len(group) == 1:
                    faults[group[0]] = error
                else:
                    groups += [group[len(group) // 2 :], group[: len(group) // 2]]
            if not any(key[0] in _ORDER for group in groups for key in group):
                groups = _without_unknown_knobs(groups, draft, faults)
        waiting = [key for key in waiting if key not in fitting]
        if len(fitting) == count or not any(key[0] in _ORDER for key in waiting):
            break
    set_aside = {key: text for key, text in edits.items() if key not in fitting}
    return Refit(draft, set_aside, list(_remarks(set_aside, faults, draft.spec.knobs)))


def _without_unknown_knobs(
    groups: list[list[EditKey]], draft: Draft, faults: dict[EditKey, RewardError]
) -> list[list[EditKey]]:
    """Those need no try, however many there are. They are added to `faults`."""
    unknown = {key for group in groups for key in group if key[0] == "set" and key[1] not in draft.spec.knobs}
    faults |= dict.fromkeys(unknown, RewardError(code="unknown-name"))
    return [rest for group in groups if (rest := [key for key in group if key not in unknown])]


def _numbers_of(key: EditKey, edits: Edits) -> list[EditKey]:
    """The rows of a tier table take their numbers from `set`, so they are tried together."""
    if key[0] != "rows":
        return []
    rows = [row.partition(":")[0] for row in edits[key].partition(":")[2].split(",")]
    knobs = [("set", row_knob(key[1], row, part)) for row in rows for part in ("threshold", "value")]
    return [knob for knob in knobs if knob in edits]


def _remarks(set_aside: Edits, faults: dict[EditKey, RewardError], knobs: Collection[str]) -> Iterator[str]:
    defined = {key[-1] for key in set_aside if key[0] == "define"}
    homeless, others = [], []
    for key, text in set_aside.items():
        fault = faults.get(key, _NOT_TRIED)
        if key[0] not in ("set", "mute") or fault.code != "unknown-name":
            others.append(f"{_described(key, text)} is set aside: {fault.cause}")
        elif key[1] not in defined:
            homeless.append(text[:80])
    yield from others[:_MOST_REMARKS]
    if others[_MOST_REMARKS:]:
        yield f"So are {len(others) - _MOST_REMARKS:,} more edits."
    if homeless:
        hint = did_you_mean(homeless[0].partition("=")[0], knobs) if len(homeless) == 1 else ""
        yield f"The reward has no slider or term for these edits: {listed(homeless)}.{hint}"


def _described(key: EditKey, text: str) -> str:
    match parsed(text) if key[0] == "define" else None:
        case ["terms", str(name), {"formula": formula}]:
            return f"What was written in Edit for the term {quoted(name)}, {quoted(formula, 200)},"
    return f"The edit {quoted(text)}" if key[0] == "set" else f"The change of {subject_of(key)}"
