"""The rows that sum up a table at its foot, such as "Total" or "mean", and are no data."""

import re

import pyarrow as pa

from rewards.core.errors import listed, quoted
from rewards.core.notes import Note

_LAST_ROWS = 40
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_NUMBER_OR_DATE = re.compile(r"((ep|episode|trial|game|step)[ _#-]?|[-+(])?\d[\d\sTZe.,:/+)-]*", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(?<![a-z])((sub)?totals?|sum|summary|overall|all|means?|averages?|avg|median|min(imum)?|max(imum)?|best|worst"
    r"|std|stde?v|stddev|sd|sem|stderr|standard|var|variance|count|summe|gesamt|mittelwert|moyenne|promedio|media)"
    r"(?![a-z])|^\d+%$",
    re.IGNORECASE,
)


def without_summary(texts: pa.Table) -> tuple[pa.Table, tuple[Note, ...]]:
    """A table of text without its closing rows, and a note that names them.

    Such a row's label is its first cell that has anything in it. Where the rows above have names in that column, "max"
    may be one more, and only a closing "Total" is left out.
    """
    columns = (map(_bare, column[-_LAST_ROWS:].to_pylist()) for column in texts.columns)
    rows = list(zip(*columns, strict=True))
    labels: list[str] = []
    places = set()
    kept = len(rows)
    while kept:
        place, label = next(((place, cell) for place, cell in enumerate(rows[kept - 1]) if cell), (0, ""))
        if label and not _SUMMARY.search(label):
            break
        kept -= 1
        if label:
            labels.insert(0, label)
            places.add(place)
    above = [row[place] for row in rows[:kept] for place in places]
    if not _stand_out(labels, above):
        kept = max((number for number, row in enumerate(rows) if any(row)), default=0)
        labels = [row[0] for row in rows[kept : kept + 1] if _TOTAL.fullmatch(row[0]) and row[0] not in above]
    if not labels:
        return texts, ()
    text = f"Left out, as a summary at the foot of the table: {listed(map(quoted, labels), 12)}."
    return texts[: len(texts) - len(rows) + kept], (Note("summary-rows", text),)


def _bare(cell: str | None) -> str:
    """Without the spaces around it. A rule of dashes is blank."""
    return cell.strip() if cell and cell.strip(" -–—") else ""


def _stand_out(labels: list[str], above: list[str]) -> bool:
    """Whether labels stand under numbers or dates. Under blanks they may be remarks, unless each is only the word."""
    if filled := [cell for cell in above if cell]:
        return all(map(_NUMBER_OR_DATE.fullmatch, filled[-3:]))
    return bool(above) and all(_SUMMARY.fullmatch(label.rstrip(":")) for label in labels)
