"""Records that were printed over several lines: in a box, or below a line that counts them."""

import re
from collections import defaultdict
from itertools import pairwise

from rewards.io.infer import names
from rewards.io.tables.loose.printed_fields import Fields, numbers_in, without_colours

_BOX_ROW = re.compile(r"\|( *+)([^|]++)\|([^|]*+)\|\s*+")
_COUNTED = frozenset({"step", "timestep", "t", "iteration", "iter", "epoch", "update", "generation", "round", "turn"})


def boxed_records(lines: list[str]) -> list[Fields]:
    """The boxes of `| name | value |` that Stable-Baselines3, Baselines and Spinning Up print between rules.

    >>> boxed_records(["------", "| time/  |   |", "|    fps | 9 |", "------"])
    [{'time/fps': '9'}]
    """
    records = []
    box: Fields | None = None
    section = ""
    for line in map(without_colours, lines):
        if line.startswith("-----") and not line.strip("- "):
            records += [box] if box else []
            box, section = {}, ""
        elif box is not None and (row := _BOX_ROW.fullmatch(line)):
            name, value = row[2].strip(), row[3].strip()
            if name.endswith("/") and not value:
                section = name
            else:
                box[section + name if len(row[1]) > 1 else name] = value
        elif line.strip():
            box = None
    return records


def count_box_rows(lines: list[str]) -> int:
    """How many lines have a name and a value, in a whole box or not."""
    rows = (_BOX_ROW.fullmatch(without_colours(line)) for line in lines)
    return sum(1 for row in rows if row and (row[3].strip() or not row[2].strip().endswith("/")))


def gathered(lines: list[Fields], paid: list[int]) -> tuple[list[Fields], set[int]]:
    """A record for each of the lines numbered `paid`, and the numbers of the other lines that went into them.

    A record runs from a line that counts it, such as `Step 3`, to the next. Counters above that, such as `Episode 1`,
    hold for all the records below them.
    """
    rows = [dict(lines[at]) for at in paid]
    counters = _counters(lines, paid)
    own = next((name for name, starts in counters.items() if _parts_all(starts, paid)), None)
    if own is None:
        return rows, set()
    starts = counters[own]
    seen_before = {name for fields in lines[: starts[0]] for name in fields}  # which may belong to the record below
    is_paid = set(paid)
    blocks = [range(start, end) for start, end in pairwise([*starts, len(lines)])]
    blocks = [block for block in blocks if not is_paid.isdisjoint(block)]
    joined = _once_in_most(lines, blocks, is_paid)
    used = set()
    for number, block in enumerate(blocks):
        for at in block:
            fields = lines[at]
            if at == block.start or (tuple(fields) in joined and seen_before.isdisjoint(fields)):
                used.add(at)
                rows[number] = fields | rows[number] if at < paid[number] else rows[number] | fields | rows[number]
    for name in list(counters)[: list(counters).index(own)]:
        _carry_down(name, {at: lines[at][name] for at in counters[name]}, rows, paid)
    return rows, used


def _counters(lines: list[Fields], paid: list[int]) -> dict[str, list[int]]:
    """The counters that lead a line by the time of the first reward, outermost first, and the lines that they lead."""
    leads = {at: numbers[0] for at, fields in enumerate(lines) if (numbers := numbers_in(fields))}
    first = dict.fromkeys(name for at, name in leads.items() if at <= paid[0] and _counts(name))
    found = {name: [at for at, lead in leads.items() if lead == name] for name in first}
    return {name: starts for name, starts in found.items() if len({lines[at][name] for at in starts}) > 1}


def _counts(name: str) -> bool:
    words = names.words(name)
    is_a_count = names.is_episode_id(name) or not _COUNTED.isdisjoint(words[-1:]) or words[-1:] == ("timesteps",)
    return is_a_count and names.REWARD_WORDS.isdisjoint(words)


def _parts_all(starts: list[int], paid: list[int]) -> bool:
    """Whether one of `starts` comes between each two of `paid`."""
    is_start = set(starts)
    return all(not is_start.isdisjoint(range(before + 1, at + 1)) for before, at in pairwise(paid))


def _once_in_most(lines: list[Fields], blocks: list[range], paid: set[int]) -> set[tuple[str, ...]]:
    """The kinds of line, by their names, that most blocks have, and none has twice. A line with a count is its own."""
    found: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, block in enumerate(blocks):
        for at in block[1:]:
            if at not in paid and lines[at]:
                found[tuple(lines[at])].append(number)
    joined = set()
    for kind, numbers in found.items():
        is_regular = len(set(numbers)) == len(numbers) > len(blocks) / 2
        has_gaps = len(numbers) < max(numbers[-1] + 1, len(blocks) - 1) - numbers[0]
        is_a_rival = has_gaps and any(map(_names_the_reward, kind))  # such as that of a new best model
        is_counted = any(names.is_episode_id(name) or name.lower() in _COUNTED for name in kind)
        if is_regular and not is_a_rival and not is_counted:
            joined.add(kind)
    return joined


def _names_the_reward(name: str) -> bool:
    return names.is_total(name) or (names.is_statistic(name) and not names.REWARD_WORDS.isdisjoint(names.words(name)))


def _carry_down(name: str, values: dict[int, str], rows: list[Fields], paid: list[int]) -> None:
    """Give each row the last of `values`, which are by line, that came before it."""
    above = iter(sorted(values, reverse=True))
    start = next(above)
    for number in reversed(range(len(rows))):
        while start > paid[number]:
            start = next(above)
        rows[number] = {name: values[start]} | rows[number]
