"""What a training loop printed, such as `Episode 3: reward = 12.5, steps = 40`, as a row for each record.

A record is a line, a line that counts with the lines below it, or a box of names and values. A line joins its record if
most records have one like it, none has two, and none comes before the first record.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.notes import Note
from rewards.io.infer import names
from rewards.io.options import Options
from rewards.io.tables.delimited import header_of
from rewards.io.tables.loose.printed_fields import Fields, fields_of, numbers_in, without_colours
from rewards.io.tables.loose.printed_records import boxed_records, count_box_rows, gathered
from rewards.io.tables.records import check_width
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.text import sheet_of_cells

Kind = tuple[str, str]  # what a line counts, and what it calls its reward

_NO_PRINTED_LINE = re.compile(r'\s*+(\[\s*+)?(\{\s*+)?"|\s*+[\[{]\s*+$')  # JSON, or a quoted cell
_NAMED_NUMBER = re.compile(r"[^\W\d][\w /]*+[:=] *+[-+.\de/]++|[^\W\d]++ [\d/]++")  # no cell of a table
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d")  # as a logger starts each line, and no header does
_HEAD = 50_000  # characters, in which the first rewards have to come


def printed_sheet(text: str, options: Options) -> Sheet | None:
    """The records of the commonest kind that gives a reward. None unless the text is of such, with no header."""
    head = text[:_HEAD]
    if _NO_PRINTED_LINE.match(head):
        return None
    if _are_figures(boxed_records(head.splitlines())):
        return _sheet(*_boxes_of(text.splitlines()), options)
    if _has_header(head):
        return None
    first_lines = [fields_of(line) for line in set(head.splitlines())]
    for kind_of in (_paid_kind, _episodes_kind):
        if sum(kind_of(fields) is not None for fields in first_lines) > 1:
            return _sheet(*_rows_of(text.splitlines(), kind_of), options)
    return None


def _are_figures(boxes: list[Fields]) -> bool:
    """A table of two columns may be drawn in a box too, but its first column doesn't come again."""
    return len(boxes) > 1 and any(
        count > 1 and name[:1].isalpha() for name, count in Counter(name for box in boxes for name in box).items()
    )


def _boxes_of(lines: list[str]) -> tuple[list[Fields], str]:
    """The rows, and what to say of them."""
    boxes = boxed_records(lines)
    said = "A row is each box of figures."
    if strays := count_box_rows(lines) - sum(map(len, boxes)):
        said += f" Left out: {counted(strays, 'figure')}, in a box that is cut off or that repeats a name."
    return boxes, said


def _rows_of(lines: list[str], kind_of: Callable[[Fields], Kind | None]) -> tuple[list[Fields], str]:
    """The rows, and what to say of them."""
    fields = [fields_of(line) for line in lines]
    kinds = {at: kind for at, own in enumerate(fields) if (kind := kind_of(own))}
    counts = Counter(kinds.values())
    chosen = max(counts, key=lambda kind: (counts[kind] > 1 and names.is_episode_id(kind[0]), counts[kind]))
    paid = [at for at, kind in kinds.items() if kind == chosen]
    rows, joined = gathered(fields, paid)
    said = f"A row is each line like {_shown(lines[paid[0]])}"
    said += ", with the lines of its record." if joined.difference(paid) else "."
    if chosen[1] not in lines[paid[0]] and chosen[1] == "reward":
        said += " Its last number is taken as the reward."
    if others := [at for at, kind in kinds.items() if kind != chosen and at not in joined]:
        said += f" Left out: {counted(len(others), 'other line')} with a reward, such as {_shown(lines[others[0]])}."
    return rows, said


def _shown(line: str) -> str:
    return quoted(without_colours(line).strip())


def _sheet(rows: list[Fields], said: str, options: Options) -> Sheet:
    columns = dict.fromkeys(name for row in rows for name in row)
    check_width(len(columns))
    sheet = sheet_of_cells(pa.table({name: [row.get(name, "") for row in rows] for name in columns}), options)
    return replace(sheet, notes=(Note("printed-lines", f"The file is printed text. {said}"), *sheet.notes))


def _has_header(head: str) -> bool:
    try:
        header = header_of(head)
    except RewardError:
        return False
    is_table = len(header.names) > 1 or (names.REWARD_NAME.search(header.names[0]) and " " not in header.names[0])
    fields = fields_of(" | ".join(header.names))
    if not is_table or _TIME_OF_DAY.search(header.names[0]) or _paid_kind(fields) or _episodes_kind(fields):
        return False
    first_row = head[header.end :].lstrip().partition("\n")[0]
    if header.separator == " ":  # any sentence has spaces, but a row has more than a name to each number
        return 2 * len(re.findall(r"(?<!\S)[-+]?\.?\d\S*", first_row)) > len(first_row.split())
    return not all(_NAMED_NUMBER.fullmatch(cell.strip()) for cell in first_row.split(header.separator))


def _paid_kind(fields: Fields) -> Kind | None:
    """None if the line has no reward. A bare `R` is one only beside an episode's number."""
    numbers = numbers_in(fields)
    episode = next(filter(names.is_episode_id, numbers), None)
    words = names.REWARD_WORDS if episode else names.REWARD_WORDS - {"r"}
    rewards = [name for name in numbers if not words.isdisjoint(names.words(name))]
    if not rewards:
        return None
    return episode or numbers[0], next(filter(names.is_total, rewards), rewards[0])


def _episodes_kind(fields: Fields) -> Kind | None:
    """For a file that names no reward: a line of an episode's figures, among which the user may choose."""
    numbers = numbers_in(fields)
    return (numbers[0], numbers[1]) if len(numbers) > 1 and names.is_episode_id(numbers[0]) else None
