"""JSON Lines in which a logger wrote several kinds of event, of which only some are paid steps or episodes.

A record's kind is its set of fields. No name of an event is read.
"""

from collections import defaultdict
from functools import cache
from math import isclose
from typing import Any

from rewards.core.errors import counted, listed, quoted
from rewards.core.notes import Note
from rewards.io.infer import names
from rewards.io.tables.json_shapes import Record, flat

Kind = frozenset[str]

_STEPS = ("step", "timestep")
_EVALUATION = frozenset({"eval", "evaluation", "test"})


def without_events(records: list[Record]) -> tuple[list[Any], tuple[Note, ...]] | None:
    """The records less those such as settings, updates and summaries, and notes. None if there are none."""
    kinds: dict[Kind, list[Record]] = defaultdict(list)
    for record in records:
        kinds[frozenset(record)].append(record)
    rewards = {kind: _rewards_in(members[0]) for kind, members in kinds.items()}
    paid = [kind for kind in kinds if rewards[kind]]
    if len(kinds) < 2 or not paid:
        return None
    main = max(paid, key=lambda kind: (len(kinds[kind]), not kind.isdisjoint(_STEPS)))
    episode = [key for key in names.EPISODE_COLUMNS if key in main][:1]
    step = [key for key in _STEPS if key in main][:1]
    if not episode and (not step or main.isdisjoint(names.END_FLAGS)):
        return None  # as in a trainer's history, whose reader takes each series by itself
    keys = [*episode, *step]
    placed = [kind for kind in paid if kind.issuperset(keys)]
    rows = [record for kind in placed for record in kinds[kind]]
    own_fields, own_rewards = set().union(*placed), {name for kind in placed for name in rewards[kind]}
    places = cache(lambda: {_place(record, keys) for record in rows})

    def is_another_event(kind: Kind) -> bool:
        """A step that was paid nothing may lack the reward. It has the other steps' fields, or a place of its own."""
        if not kind.issuperset(keys):
            return not (rewards[kind] and kind.issuperset(episode))
        if rewards[kind] or kind <= own_fields or not episode:
            return False
        if not step:
            return not kind.isdisjoint(_STEPS) and own_fields.isdisjoint(_STEPS)
        return any(_place(record, keys) in places() for record in kinds[kind])

    events = list(filter(is_another_event, kinds))
    summaries = [kind for kind in paid if not kind.issuperset(keys) and kind.issuperset(episode)]
    if any(not own_rewards.isdisjoint(flat(record)) for kind in events for record in kinds[kind]):
        return None
    if not all(_are_summaries(kinds[kind], rows, episode) for kind in summaries):
        return None
    notes = []
    if events:
        count = counted(sum(len(kinds[kind]) for kind in events), "record")
        text = f"Left out as other events, without the reward: {count}, such as {quoted(kinds[events[0]][0])}."
        notes.append(Note("rows-left-out", text))
    if summaries:
        count = counted(sum(len(kinds[kind]) for kind in summaries), "record")
        totals = listed(dict.fromkeys(quoted(name) for kind in summaries for name in rewards[kind]))
        notes.append(Note("rows-left-out", f"Left out as episodes' summaries, with {totals} and no step: {count}."))
    left_out = {*events, *summaries}
    return ([[record for record in records if frozenset(record) not in left_out]], tuple(notes)) if notes else None


def _rewards_in(record: Record) -> list[str]:
    """The fields that hold what training was paid."""
    fields = (name for name in flat(record) if _EVALUATION.isdisjoint(names.words(name)))
    return [name for name in fields if names.is_total(name) or names.is_part(name)]


def _place(record: Record, keys: list[str]) -> tuple[str, ...]:
    return tuple(str(record[key]) for key in keys)


def _are_summaries(records: list[Record], steps: list[Record], episode: list[str]) -> bool:
    """Whether records of one kind only restate the steps' rewards, and so pay nothing further.

    A total under the steps' own name may be a last payment, unless it is their sum.
    """
    totals = _rewards_in(records[0])
    if not all(map(names.is_total, totals)):
        return False
    for name in set(totals) & set(flat(steps[0])):
        sums: dict[tuple[str, ...], float] = defaultdict(float)
        for step in steps:
            sums[_place(step, episode)] += _number(step, name)
        pairs = ((_number(record, name), sums[_place(record, episode)]) for record in records)
        if not all(isclose(total, summed, rel_tol=1e-3, abs_tol=1e-6) for total, summed in pairs):
            return False
    return True


def _number(record: Record, name: str) -> float:
    value = flat(record).get(name)
    return value if isinstance(value, int | float) and abs(value) < 1e300 else 0.0
