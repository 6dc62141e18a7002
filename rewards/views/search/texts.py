"""The matches of a search in words, and as excerpts of their texts with the hits marked."""

from html import escape

import pyarrow as pa
import pyarrow.compute as pc

from rewards.analysis.names import amount, readable
from rewards.analysis.search.contrast import Contrast
from rewards.analysis.search.finding import Matches
from rewards.analysis.search.reading import Search, pattern_of
from rewards.core.formula.nodes import columns_read, walk

BEFORE, LENGTH = 70, 260  # of an excerpt: the characters before its first hit, and in all
MOST_TEXTS = 2  # for each episode
_USUAL_TEXTS = ("completion", "prompt")
_MARK = "\0"


def contrast_sentence(contrast: Contrast) -> str:
    """As in 'Mean return 3 against 1 for the rest: +2 (95% interval 1.5 to 2.5).'"""
    lead = contrast.lead
    interval = "too few for an interval"
    if lead.low is not None and lead.high is not None:
        interval = f"95% interval {amount(lead.low)} to {amount(lead.high)}"
    means = f"Mean {contrast.measure} {amount(contrast.matches)} against {amount(contrast.rest)} for the rest"
    return f"{means}: {'+' if lead.mean > 0 else ''}{amount(lead.mean)} ({interval})."


def texts_html(matches: Matches, position: int, place: int) -> str:
    """The texts of one step of an episode: those with hits, or else those that the search reads, or the usual ones."""
    run, search = matches.whole, matches.search
    read = [run.find(column.name) for column in columns_read(search.root)]
    sought = {column: _patterns(search, column, matches) for column in run.texts if column in read}
    columns = list(dict.fromkeys([*(name for name in _USUAL_TEXTS if name in run.texts), *sought]))
    if not columns:
        return ""
    (row,) = run.episode(position, columns).slice(place, 1).to_pylist()
    pieces = {column: _split(row[column], sought.get(column, [])) for column in columns if row[column]}
    always = {*_USUAL_TEXTS, *(sought.keys() - run.groupings.keys() if search.words is None else ())}
    shown = [column for column in pieces if len(pieces[column]) > 1 or column in always]
    shown.sort(key=lambda column: len(pieces[column]) == 1)
    lines = [f"<b>{escape(readable(column))}</b> {excerpt(pieces[column])}" for column in shown[:MOST_TEXTS]]
    return "".join(f'<p class="search-text">{line}</p>' for line in lines)


def excerpt(pieces: list[str]) -> str:
    """HTML for the part of a text around its first hit. Every second piece is a hit.

    >>> excerpt(["a <b> ", "hit", " c"])
    'a &lt;b&gt; <mark>hit</mark> c'
    """
    if len(pieces) > 1 and len(pieces[0]) > BEFORE:
        pieces = ["…" + pieces[0][-BEFORE:], *pieces[1:]]
    html, room = "", LENGTH
    for index, piece in enumerate(pieces):
        shown = escape(piece[:room])
        html += f"<mark>{shown}</mark>" if index % 2 and shown else shown
        room -= len(piece)
        if room < 0:
            return html + "…"
    return html


def _patterns(search: Search, column: str, matches: Matches) -> list[str]:
    """What the search looks for in a column, as patterns."""
    patterns = []
    for item in walk([search.root]):
        if not item.args or item.args[-1].op != "signal" or matches.whole.find(item.args[-1].data.name) != column:
            continue
        if item.definition.takes_pattern:
            patterns.append(str(item.data))
        elif item.op == "contains" and item.args[0].op == "text":
            patterns.append(pattern_of(item.args[0].data).removeprefix("(?i)"))
    return patterns


def _split(text: str, patterns: list[str]) -> list[str]:
    """`text` in pieces, of which every second is a hit of the first pattern that has any. It is RE2 that finds them."""
    text = text.replace(_MARK, " ")
    for pattern in patterns:
        marked = pc.replace_substring_regex(pa.array([text]), pattern, rf"{_MARK}\0{_MARK}")[0].as_py()
        if _MARK in marked:
            return list(marked.split(_MARK))
    return [text]
