"""What a training loop printed, such as `Episode 3: reward = 12.5, steps = 40`, as a row a line."""

import re
from collections import Counter
from dataclasses import replace

import pyarrow as pa

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.notes import Note
from rewards.io.infer import names
from rewards.io.options import Options
from rewards.io.tables.delimited import header_of
from rewards.io.tables.records import check_width
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.text import sheet_of_cells

_FIELD = re.compile(
    r"""(?<![\w/.])(?!(?:finished|ended|with|after|got|and|at|in|of|is|INFO|DEBUG)\b)
    (?P<name>[^\W\d][\w/]*+(?:\ [^\W\d][\w/]*+){0,3}?(?:\ ?\([\w ]++\))?)'?
    (?:(?:\s*+[:=]\s*+|(?:\ (?:is|of))?\ ++\#?)(?:(?:np\.float\d\d|tensor|array)\(\[?)?
        (?P<number>[-+]?(?:\.?\d(?:\d|[.,](?=\d))*+(?:e[-+]?\d++)?(?!:\d|-\d)|(?:nan|inf)\b))
      |(?:=|\s*+[:=]\s*+(?='?[\w-]++'?\s*+(?:[,|;}]|$)))'?(?P<word>[^\W\d][\w-]*+))""",
    re.VERBOSE,
)
_NO_PRINTED_LINE = re.compile(r'\s*+(\[\s*+)?(\{\s*+)?"|\s*+[\[{]\s*+$')  # JSON, or a quoted cell
_HEAD = 50_000  # characters, in which the first rewards have to come
_LONGEST_LINE = 2_000


def printed_sheet(text: str, options: Options) -> Sheet | None:
    """The lines of the commonest kind that gives a reward. None unless the text is of such lines, with no header."""
    head = text[:_HEAD]
    if _NO_PRINTED_LINE.match(head) or _has_header(head):
        return None
    if len({line for line in head.splitlines() if _kind(_fields(line))}) < 2:
        return None
    lines = [(line, fields, kind) for line in text.splitlines() if (kind := _kind(fields := _fields(line)))]
    counts = Counter(kind for _, _, kind in lines)
    chosen = max(counts, key=lambda kind: (counts[kind] > 1 and names.is_episode_id(kind[0]), counts[kind]))
    rows = [fields for _, fields, kind in lines if kind == chosen]
    columns = dict.fromkeys(name for row in rows for name in row)
    check_width(len(columns))
    sheet = sheet_of_cells(pa.table({name: [row.get(name, "") for row in rows] for name in columns}), options)
    first = next(line for line, _, kind in lines if kind == chosen)
    said = f"The file is printed text. A row is each line like {quoted(first.strip())}."
    if others := [line for line, _, kind in lines if kind != chosen]:
        said += f" Left out: {counted(len(others), 'other line')} with a reward, such as {quoted(others[0].strip())}."
    return replace(sheet, notes=(Note("printed-lines", said), *sheet.notes))


def _has_header(head: str) -> bool:
    try:
        header = header_of(head)
    except RewardError:
        return False
    is_table = len(header.names) > 1 or (names.REWARD_NAME.search(header.names[0]) and " " not in header.names[0])
    return bool(is_table) and not _kind(_fields(" | ".join(header.names)))


def _fields(line: str) -> dict[str, str]:
    """The first value of each name."""
    found = list(_FIELD.finditer(line)) if len(line) <= _LONGEST_LINE else []
    fields: dict[str, str] = {}
    for field in found:
        fields.setdefault(field["name"], field["number"] or field["word"])
    return fields


def _kind(fields: dict[str, str]) -> tuple[str, str] | None:
    """What a line counts, and what it calls its reward. None if it has none."""
    numbers = [name for name, value in fields.items() if not value[0].isalpha() or value in ("nan", "inf")]
    rewards = [name for name in numbers if not (names.REWARD_WORDS - {"r"}).isdisjoint(names.words(name))]
    if not rewards:
        return None
    return next(filter(names.is_episode_id, numbers), numbers[0]), next(filter(names.is_total, rewards), rewards[0])
