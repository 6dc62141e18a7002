"""The parts of a page's cards."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from html import escape
from typing import Any

import streamlit as st

from rewards.views.text import markdown


def chart(figure: Any, key: str) -> None:
    """Show a Plotly figure that fills the rest of its card, with no toolbar."""
    st.plotly_chart(figure, key=key, height="stretch", config={"displayModeBar": False})


def heading(title: str, caption: str) -> None:
    """Start a card. `caption` is plain text, so it may hold names from the user's files."""
    st.subheader(title, anchor=False)
    st.caption(markdown(caption))


def steps(texts: Mapping[str, str]) -> None:
    """Show a row of cards, one for each step of a page's work. Titles and texts are Markdown."""
    for column, (title, text) in zip(st.columns(len(texts), border=True), texts.items(), strict=True):
        column.markdown(f"**{title}**  \n{text}")


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    most_height: int,
    numbers: Collection[str] = (),
    wraps: bool = True,
) -> None:
    """Show plain texts as a table, which scrolls past `most_height` pixels. Columns of `numbers` are set to the right.

    It is HTML, since `st.table` parses each cell as Markdown, and `st.dataframe` takes as long to start as a page.
    """
    styles = [' class="number"' if name in numbers else "" for name in headings]

    def line(tag: str, texts: Sequence[str]) -> str:
        cells = (f"<{tag}{style}>{escape(text)}</{tag}>" for style, text in zip(styles, texts, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    box_style = f"max-height: {most_height}px; white-space: {'normal' if wraps else 'nowrap'}"
    st.html(
        f'<div class="plain-table" style="{box_style}" tabindex="0">'
        f"<table><thead>{line('th', headings)}</thead><tbody>{body}</tbody></table></div>"
    )


def has_been_open(key: str, is_open: bool | None) -> bool:
    """Whether to fill a tab or an expander: from its first opening on, so that closing it loses nothing typed in it."""
    opened = st.session_state.setdefault("opened_parts", set())
    if is_open:
        opened.add(key)
    return key in opened
